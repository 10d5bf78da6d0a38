"""Opening a file, choosing its tables and reading them: the one way in for every kind of file."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, islice
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from coflab import limits
from coflab.domain.spelling import QUOTED_LENGTH, UNSETTLED, infer_decimal, keyword, parse_number, quoted
from coflab.errors import BadRow, LabError, Line
from coflab.sheets.formats import text as texts
from coflab.sheets.formats.grid import HIDDEN, SKIPPED, Grid, decimal_mark
from coflab.sheets.table.header_and_rows import NO_HEADER, STAMP, Header, find_header
from coflab.sheets.table.layout import Layout, mapped_fields, recognise
from coflab.sheets.table.questions import (
    KNOWN_ROWS,
    Answers,
    LeftOut,
    Reading,
    ReadingOptions,
    WorksheetReading,
    answer_option,
)
from coflab.sheets.table.sheet import Page, Sheet, Source
from coflab.sheets.writing import file_beside

LISTED = 20  # How many rows that were left out a note names.
RowT = TypeVar("RowT")

HOLDS_A_TABLE = "it holds another kind of table, or an earlier copy"
ATTACHED = "it is read with the results"
ALTERED = "its header has been changed"
UNDECIDED = "the worksheets to read are not settled"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")
_EXPORT_START = re.compile(r'(?:^|[\r\n])"?campaign"? *([,;\t|])')  # Its header, up to the separator.
_EXPORT_HEAD = 5_000  # Characters in which that is sought, since someone may have added a title.
_RECALLED_BYTES = 2_000_000
_GZIP_SIGNATURE = b"\x1f\x8b"
# Worksheets that restate the others, or whose numbers were not measured here.
_SET_ASIDE = re.compile(
    r"(?i)\b(summary|overview|old(?! [a-z]{3,}\))|backup|copy|template|example|plots?|charts?|figures?"
    r"|pivot|literature|predict\w+|calibration)\b"
)


class AttachedRow(NamedTuple):
    """A row of a table that goes with an export's results. coflab wrote its headings, so they are known."""

    line: Line
    cells: dict[str, str]  # The filled ones, by heading.
    decimal: str | None

    def text(self, heading: str) -> str:
        """Return a cell, or "" if it is empty."""
        return str(self.cells.get(heading, ""))

    def mark(self, heading: str) -> str | None:
        """Return the decimal mark of a cell."""
        return decimal_mark(self.cells.get(heading, ""), self.decimal)

    def number(self, heading: str) -> float:
        """Return the number in a cell that must be filled."""
        if heading not in self.cells:
            raise LabError(f"There is nothing under {quoted(heading)}.", "Export the campaign again.")
        return parse_number(self.cells[heading], self.mark(heading))

    def optional(self, heading: str) -> float | None:
        """Return the number in a cell, or None if it is empty."""
        if heading not in self.cells:
            return None
        return self.number(heading)

    def whole(self, heading: str) -> int:
        """Return the whole number, such as that of a record, in a cell that must be filled."""
        number = self.number(heading)
        if not (number.is_integer() and 0 <= number < 2**53):
            cause = f"{quoted(self.text(heading))} under {quoted(heading)} is not a whole number."
            raise LabError(cause, "Export the campaign again.")
        return int(number)


@dataclass(frozen=True)
class Table(Generic[RowT]):
    """A file's good rows, and everything that its owner should hear about the rest."""

    name: str
    rows: list[RowT]
    problems: list[BadRow]
    warnings: list[str]
    reading: Reading
    campaign: str | None = None
    is_export: bool = False
    attached: Mapping[str, list[AttachedRow]] = field(default_factory=dict)  # By the names of the tables.

    @property
    def notes(self) -> list[str]:
        """The warnings and the rows left out, for where the reading is not shown."""
        left_out = [row for sheet in self.reading.worksheets for row in sheet.left_out]
        if not left_out:
            return list(self.warnings)
        listed = "; ".join(f"line {row.line} ({row.reason})" for row in left_out[:LISTED])
        if len(left_out) > LISTED:
            listed += "; …"
        return [*self.warnings, f"Left out of {self.name}: {listed}."]


class Opened(NamedTuple):
    """A file split into tables, with the layout and the answers under which it was."""

    source: Source
    layout: Layout  # With the columns that the user mapped.
    asked: ReadingOptions  # With the answers that are remembered for this file.


def open_file(path: str | Path, layout: Layout, asked: ReadingOptions | None) -> Opened:
    """Split a file into tables and find their headers. Reading a file and previewing it both start here."""
    if asked:
        asked = ReadingOptions(asked.now, asked.before, asked.remembered)
    else:
        asked = ReadingOptions()
    contents = load(Path(path))
    if layout.exported and contents.format == "text":
        contents = _with_tables_beside(contents, layout, asked)
    if asked.remembered:
        asked.recall(contents.lines())
    layout = replace(layout, fields=[*mapped_fields(asked.columns, layout.fields), *layout.fields])
    return Opened(_source(contents, layout, asked), layout, asked)


def read_table(
    path: str | Path, layout: Layout, asked: ReadingOptions | None, read: Callable[[Sheet], list[RowT]]
) -> Table[RowT]:
    """Read a file of the kind that `layout` describes, with the user's answers in `asked`.

    `read` gives the rows of one worksheet. An answer that turns out to apply to nothing is refused.
    """
    source, layout, asked = open_file(path, layout, asked)
    if source.refusal:
        raise source.refusal
    pages = [page for page in source.pages if not page.skipped]
    sheets = [Sheet(source, page, layout, asked) for page in pages]
    attached = [_read_attached(page.grid, asked) for page in source.pages if page.skipped == ATTACHED]
    mapped = _applied_mappings(source, asked)
    _check_skipped(source, asked)
    rows = [row for sheet in sheets for row in read(sheet)]
    problems = [problem for sheet in sheets for problem in sorted(sheet.problems)]
    unasked = asked.now.words.keys() - asked.explained.keys()
    if unasked and not problems:
        cause = f"Nothing was asked about {quoted(min(unasked))} in {source.name}."
        raise LabError(cause, f"Leave out {answer_option(min(unasked), asked.now.words[min(unasked)])}.")
    stamps = {sheet.campaign for sheet in sheets if sheet.campaign}
    for _, attached_rows in attached:
        stamps.update(filter(STAMP.fullmatch, {row.text("campaign") for row in attached_rows}))
    campaign, *others = stamps or [None]
    if others:
        raise LabError(
            f"{source.name} holds worksheets of different campaigns.", "Choose those of one with $sheet."
        )
    warnings = [warning for sheet in sheets for warning in sheet.warnings]
    warnings += [
        f"Worksheet {quoted(page.grid.title)} was not read, though it holds a table. To read it, choose it "
        "with --sheet."
        for page in source.pages
        if page.skipped == HOLDS_A_TABLE and not campaign
    ]
    warnings += [
        f"Warning: the export's table {quoted(page.grid.title)} was not read, since its header is not as "
        "coflab wrote it."
        for page in source.pages
        if page.skipped == ALTERED
    ]
    if asked.now.unit and "unit" not in asked.applied:
        raise LabError(f"{source.name} has no column of results for a unit to apply to.", "Leave out $unit.")
    reading = _reading(source, sheets, [account for account, _ in attached], asked, mapped)
    is_export = any(page.header.headings[0] == "campaign" for page in pages)
    for sheet in sheets:
        sheet.close()
    return Table(
        name=source.name,
        rows=rows,
        problems=problems,
        warnings=list(dict.fromkeys(warnings)),
        reading=reading,
        campaign=campaign,
        is_export=is_export,
        attached={account.name: table_rows for account, table_rows in attached},
    )


def _read_attached(grid: Grid, asked: ReadingOptions) -> tuple[WorksheetReading, list[AttachedRow]]:
    """Return the account of an attached table, and its rows without those that are hidden or struck out."""
    (top, headings), *lines = dropwhile(lambda row: row[1][0] != "campaign", grid.rows)
    reasons = dict.fromkeys(grid.hidden_lines, HIDDEN) | {line: why for (line, _), why in grid.void.items()}
    if asked.now.skip_rows or asked.before.skipped:
        reasons |= dict.fromkeys(asked.lines_to_skip(grid.title, lines), SKIPPED)
    decimal = asked.now.decimal or None
    if grid.separator != "," and not decimal:
        numbers = {cell for _, cells in lines for cell in cells if type(cell) is str and cell[-1:].isdigit()}
        decimal = infer_decimal((cell for cell in numbers if cell[0] in "<-0123456789"), UNSETTLED)
    rows = []
    left_out = []
    for line, cells in lines:
        if line in reasons:
            left_out.append(LeftOut(line, reasons[line], ", ".join(filter(None, cells[1:]))[:QUOTED_LENGTH]))
        else:
            filled = {heading: cell for heading, cell in zip(headings, cells, strict=False) if cell}
            rows.append(AttachedRow(Line(line, grid.title), filled, decimal))
    return WorksheetReading(grid.title, header_rows=[top], rows=len(rows), left_out=left_out), rows


def _reading(
    source: Source,
    sheets: list[Sheet],
    attached: list[WorksheetReading],
    asked: ReadingOptions,
    mapped: dict[str, str],
) -> Reading:
    """Return the account of how the file was read, with the answers that were applied."""
    named = []
    if "sheets" in asked.given_for:
        named = list(dict.fromkeys(sheet.title for sheet in sheets))
    answers = Answers(
        sheets=named,
        columns=mapped,
        unit=asked.applied.get("unit", ""),
        decimal=asked.applied.get("decimal", ""),
        encoding=asked.applied.get("encoding", ""),
        given_for=asked.given_for,
        words=asked.explained,
        skipped=list(asked.skipped.values()),
    )
    readings = (sheet.reading() for sheet in sheets)
    accounts = {account.name: account for account in attached}
    worksheets = []
    for page in source.pages:
        if page.skipped:
            title = page.grid.title
            worksheets.append(accounts.get(title, WorksheetReading(title, skipped=page.skipped)))
        else:
            worksheets.append(next(readings))
    known_by = list(islice((row for sheet in sheets for row in sheet.identifying_rows()), KNOWN_ROWS))
    return Reading(
        format=source.format,
        encoding=source.encoding,
        separator=source.pages[0].grid.separator,
        worksheets=worksheets,
        answers=answers,
        remembered=_uses_remembered(answers, asked),
        recalled=asked.recalled,
        known_by=known_by,
    )


def _uses_remembered(applied: Answers, asked: ReadingOptions) -> bool:
    """Return whether any answer that was applied, or any skipped row, came from an earlier reading."""
    for part in ("sheets", "columns", "unit", "decimal", "encoding", "words"):
        answer = getattr(applied, part)
        if answer and answer != getattr(asked.now, part) and getattr(asked.before, part):
            return True
    return len(asked.skipped) > len(set(asked.now.skip_rows))


def _check_skipped(source: Source, asked: ReadingOptions) -> None:
    """Refuse a line to skip that is no row of data, or that could be on several worksheets."""
    titles = list(dict.fromkeys(page.grid.title for page in source.pages if page.skipped in ("", ATTACHED)))
    skipped = {Line(line.number, keyword(line.worksheet)) for line in asked.skipped}
    for line in asked.now.skip_rows:
        if len(titles) > 1 and not line.worksheet:
            cause = f"Several worksheets of {source.name} are read, and {line} could be on any of them."
            raise LabError(cause, f'Put the worksheet first, as in "{titles[0]}:{line.number}".')
        if Line(line.number, keyword(line.worksheet or titles[0])) not in skipped:
            raise LabError(f"In {source.name}, {line} is no row that would be read.", "Do not skip it.")


def _applied_mappings(source: Source, asked: ReadingOptions) -> dict[str, str]:
    """Return the mappings that found their column. Columns move, so a unique heading replaces a number."""
    headers = [page.header for page in source.pages if not page.skipped]
    found = {}  # For each column as the user named it: its heading, or "" if that is not unique.
    for header in headers:
        for column in header.columns:
            if column.field.is_literal:
                is_unique = header.headings.count(column.heading) == 1
                found[column.field.names] = column.heading if is_unique else ""
    if missing := asked.now.columns.keys() - found:
        heading = min(missing)
        present = ", ".join(map(quoted, filter(None, headers[0].headings[:20])))
        cause = f"{source.name} has no column {quoted(heading)}. Its headings are {present}."
        raise LabError(cause, "Name one of those with $map.")
    mapped = {}
    for heading, name in asked.columns.items():
        if heading not in found:
            continue
        is_numbered = re.fullmatch(r"column \d+", keyword(heading))
        if not (is_numbered and found[heading]):
            mapped[heading] = name
        elif heading in asked.now.columns:
            mapped[found[heading]] = name
        else:
            raise LabError(f"The columns of {source.name} have moved since being mapped.", "Pass $forget.")
    return mapped


@dataclass(frozen=True)
class Contents:
    """A file before any answer is applied: a workbook's grids, or a text's bytes."""

    path: Path
    format: str
    grids: Sequence[Grid] = ()
    data: bytes = b""
    detected: str = ""  # The encoding that the text seems to have.

    def lines(self) -> Iterable[str]:
        """Return the file's rows as plain lines, by which a remembered sheet can be recognised."""
        if self.grids:
            return (" ".join(cells) for grid in self.grids for _, cells in grid.rows)
        return self.data[:_RECALLED_BYTES].decode(self.detected or "ascii", errors="ignore").splitlines()


def load(path: Path) -> Contents:
    """Read a file, which may be compressed, and tell from its first bytes whether it is a workbook."""
    data = read_bytes(path)
    if data.startswith(_WORKBOOK_SIGNATURES):
        from coflab.sheets.formats.workbook import read_workbook

        return Contents(path, *read_workbook(path.name, data))
    return Contents(path, "text", data=data, detected=texts.detect_encoding(data) or "")


def _with_tables_beside(contents: Contents, layout: Layout, asked: ReadingOptions) -> Contents:
    """If a text file is an export, take the files of its other tables for further worksheets."""
    files = {name: file_beside(contents.path, name) for name in (*layout.exported, *layout.attached)}
    # A table that has lost its rows is left as a file with only a line end.
    beside = {name: path for name, path in files.items() if path.is_file() and path.stat().st_size > 10}
    if not beside:
        return contents
    first = _exported_grid("measurements", contents, asked)
    if not first.separator:
        return contents
    others = [_exported_grid(name, load(path), asked) for name, path in beside.items()]
    return replace(contents, grids=[first, *others])


def _exported_grid(title: str, contents: Contents, asked: ReadingOptions) -> Grid:
    """Return a text file as a worksheet with this title. Unless it is an export's, it holds just its name."""
    name = contents.path.name
    encoding = asked.answer("encoding", contents.detected) or contents.detected
    text = ""
    if encoding:
        text = texts.decode(name, contents.data, encoding)
    start = _EXPORT_START.search(text, endpos=_EXPORT_HEAD)
    if not start:
        return Grid([(1, [name])], title=title)
    return replace(texts.split(name, text, start[1]), title=title)


def _source(contents: Contents, layout: Layout, asked: ReadingOptions) -> Source:
    """Find the tables in a file, and mark those that are not to be read with the reason."""
    name = contents.path.name
    encoding = contents.detected or None
    refusal = None
    if contents.grids or contents.format != "text":
        pages = [_page(grid, layout) for grid in contents.grids]
        try:
            pages = _worksheets(name, pages, layout, asked)
        except LabError as error:
            pages = [replace(page, skipped=UNDECIDED) for page in pages]
            refusal = error
    else:
        encoding = asked.answer("encoding", contents.detected) or contents.detected
        pages = [_text_page(contents, encoding, layout)]
        if asked.now.sheets:
            refusal = LabError(f"{name} is a text file, which has no worksheets.", "Leave out $sheet.")
        elif not layout.is_usable(pages[0].header.keys):
            refusal = _no_header(name, pages[0].header, layout)
            if layout.exported and any(STAMP.fullmatch(cells[0]) for _, cells in pages[0].grid.rows[:2]):
                cause = f"{name} is a table of an export that is not read on its own."
                refusal = LabError(cause, "Import the export's first file, with the others in its folder.")
    if not refusal:
        pages = [table for page in pages for table in _split_tables(page, layout)]
    return Source(name, contents.format, pages, encoding, refusal)


def _split_tables(page: Page, layout: Layout) -> list[Page]:
    """Cut the page wherever another header starts another table. Each keeps the titles and footnotes."""
    # Where any words will do as headings, every row would start a table.
    if page.skipped or all(column.field.is_fallback for column in page.header.columns):
        return [page]
    grid = page.grid
    header = page.header
    rows = grid.rows
    found = _next_header(page, layout)
    if not found:
        return [page]
    index, below = found
    # Remarks just above the next header are its titles, and those at the very end are footnotes to both.
    cut = index
    end = len(rows)
    while cut > header.stop and _is_remark(rows[cut - 1][1]):
        cut -= 1
    while end > index + 1 and _is_remark(rows[end - 1][1]):
        end -= 1
    upper = Page(replace(grid, rows=rows[:cut] + rows[end:]), header)
    start = header.start + index - cut
    lower = replace(below, start=start, stop=start + below.stop)
    return [upper, *_split_tables(Page(replace(grid, rows=rows[: header.start] + rows[cut:]), lower), layout)]


def _next_header(page: Page, layout: Layout) -> tuple[int, Header] | None:
    """Return the index of the first row that heads another table, and its header counted from that row."""
    header = page.header
    rows = page.grid.rows
    naming = [column for column in header.columns if column.field.key in layout.identities]
    probe = (naming or header.columns)[0].place  # Only a row with a known heading here is looked at.
    headings: set[str] = set()
    for _, cells in rows[header.start : header.stop]:
        headings.update(cell.casefold() for cell in cells if cell)
    for index in range(header.stop, len(rows)):
        cells = rows[index][1]
        if probe >= len(cells) or cells[probe].casefold() not in headings:
            continue
        below = find_header(replace(page.grid, rows=rows[index : index + 3]), layout)
        if below.start == 0 and layout.is_usable(below.keys) and not _repeats_header(below, header):
            return index, below
    return None


def _repeats_header(header: Header, first: Header) -> bool:
    """Return whether a header only repeats the first, or the top row of it."""
    pairs = zip(header.headings, first.headings, strict=False)
    if first.stop - first.start > 1:
        return all(keyword(heading) in keyword(whole) for heading, whole in pairs)
    return all(keyword(heading) == keyword(twin) for heading, twin in pairs)


def _is_remark(cells: Sequence[str]) -> bool:
    return bool(cells[0]) and not any(cells[1:]) and " " in cells[0]


def read_bytes(path: Path) -> bytes:
    """Return a file's contents, unpacked if it is gzipped. Refuse one that is missing, empty or too large."""
    if path.is_dir():
        raise LabError(f"{path} is a folder.", "Name a file in it.")
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
        if data.startswith(_GZIP_SIGNATURE) and len(data) <= limits.FILE_BYTES:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        raise LabError(f"There is no file {path}.", "Check its name and folder.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise LabError(f"{path.name} is damaged or cut short.", "Copy or compress it again.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise LabError(f"{path} cannot be read ({cause}).", "Check that no program has it locked.") from None
    if len(data) > limits.FILE_BYTES:
        raise LabError(f"{path.name} is over the limit of {limits.FILE_BYTES // 10**6} MB.", "Split it up.")
    if not data.strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe"):
        raise LabError(f"{path.name} is empty.", "Save the table again.")
    return data


def _text_page(contents: Contents, encoding: str, layout: Layout) -> Page:
    """Return the table in a text file, split at the separator that gives the best header."""
    path = contents.path
    if not encoding:
        fix = "Save it as CSV (UTF-8) or xlsx, or name its encoding with $encoding."
        raise LabError(f"{path.name} is not a table that can be read.", fix)
    text = texts.decode(path.name, contents.data, encoding)
    trials = [texts.split(path.name, text, mark, limits.HEADER_ROWS) for mark in texts.separators(text)]
    best = _best_split(trials, layout)
    is_table = layout.is_usable(best.header.keys) and len(best.header.headings) > 1
    suffixes = {".smi", ".smiles", ".cxsmiles"}
    if not best.header.columns:
        suffixes.add(".txt")
    if layout.smi_headings and suffixes & set(map(str.lower, path.suffixes)) and not is_table:
        grid = texts.split_smiles(path.name, text, list(layout.smi_headings))
        return Page(grid, find_header(grid, layout))
    if layout.bare_heading and not is_table and (listed := texts.split_list(path.name, text)):
        return _page(listed, layout)
    if not layout.is_usable(best.header.keys):
        return best
    return Page(texts.split(path.name, text, best.grid.separator or ","), best.header)


def _best_split(trials: list[Grid], layout: Layout) -> Page:
    """Return the first of these ways to split a text whose header is as good as any."""
    widths = [max((len(cells) for _, cells in trial.rows), default=0) for trial in trials]
    widest = trials[widths.index(max(widths))]
    header = find_header(widest, layout)
    pages = []
    for trial, width in zip(trials, widths, strict=True):
        highest_merit = (True, width, width)
        if trial is widest:
            pages.append(Page(trial, header))
        # Looking for a header where there is none is slow, so a split too narrow to win is not searched.
        elif highest_merit >= header.merit(layout):
            pages.append(Page(trial, find_header(trial, layout)))
    return max(pages, key=lambda page: page.header.merit(layout))


def _page(grid: Grid, layout: Layout) -> Page:
    """Find the grid's header. A single column with none is given one, if the layout takes a bare list."""
    header = find_header(grid, layout)
    if layout.bare_heading and not layout.is_usable(header.keys):
        places = {place for _, cells in grid.rows for place, cell in enumerate(cells) if cell}
        if len(places) == 1:
            headings = [""] * places.pop() + [layout.bare_heading]
            grid = replace(grid, rows=[(0, headings), *grid.rows])
            header = find_header(grid, layout)
    return Page(grid, header)


def _worksheets(name: str, pages: list[Page], layout: Layout, asked: ReadingOptions) -> list[Page]:
    """Return the pages of a workbook, with the reason on each that is not to be read."""
    titles = {keyword(page.grid.title) for page in pages}
    for title in asked.now.sheets:
        if keyword(title) not in titles:
            present = ", ".join(quoted(page.grid.title) for page in pages)
            cause = f"{name} has no worksheet {quoted(title)}. It has {present}."
            raise LabError(cause, "Choose one of those with $sheet.")
    if named := titles & set(map(keyword, asked.now.sheets or asked.before.sheets)):
        chosen = [page for page in pages if keyword(page.grid.title) in named]
        if not asked.now.sheets:
            earlier = asked.before.given_for.get("sheets", titles)
            chosen += _added_worksheets(pages, chosen, earlier)
        asked.given_for["sheets"] = sorted(titles)
    else:
        chosen = _default_worksheets(name, [page for page in pages if not page.grid.hidden], layout)
    for page in chosen:
        if not layout.is_usable(page.header.keys):
            raise _no_header(f"Worksheet {quoted(page.grid.title)} of {name}", page.header, layout)
    read = {page.grid.title for page in chosen}
    is_whole_export = not named and any(page.header.headings[0] == "campaign" for page in chosen)
    marked = []
    for page in pages:
        if page.grid.title not in read:
            reason = _why_skipped(page, layout, were_named=bool(named), is_whole_export=is_whole_export)
            page = replace(page, skipped=reason)
        marked.append(page)
    return marked


def _added_worksheets(pages: list[Page], chosen: list[Page], earlier_titles: Collection[str]) -> list[Page]:
    """Return the worksheets that were added since the choice was made, and are of a kind that was chosen."""
    kinds = {_kind(page) for page in chosen}
    added = [page for page in pages if keyword(page.grid.title) not in earlier_titles]
    return [page for page in added if _kind(page) in kinds and not _is_set_aside(page)]


def _why_skipped(page: Page, layout: Layout, *, were_named: bool, is_whole_export: bool) -> str:
    """Return why a worksheet is not read. `were_named` says that the user chose the others."""
    if is_whole_export and page.grid.title in (*layout.exported, *layout.attached) and page.grid.rows:
        return ATTACHED if _is_exported(page) else ALTERED
    if page.grid.hidden and not were_named:
        return "it is hidden"
    if not layout.is_usable(page.header.keys) or len(page.grid.rows) <= page.header.stop:
        return "it holds no such table"
    if were_named:
        return "it was not among those chosen"
    return HOLDS_A_TABLE


def _default_worksheets(name: str, pages: list[Page], layout: Layout) -> list[Page]:
    """Return the worksheets to read if none is named: all of one kind, such as one for each round."""
    usable = [page for page in pages if layout.is_usable(page.header.keys)]
    if not usable:
        nearest = max(
            (page.header for page in pages), key=lambda header: header.merit(layout), default=NO_HEADER
        )
        raise _no_header(name, nearest, layout)
    meant = [page for page in usable if re.match(rf"(?i)({layout.worksheets})\b", page.grid.title)]
    if any(page.header.headings[0] == "campaign" for page in meant):
        # An export's other worksheets restate these rows, or hold no results.
        return [
            page
            for page in pages
            if page in meant or (page.grid.title in layout.exported and _is_exported(page))
        ]
    filled = [page for page in usable if len(page.grid.rows) > page.header.stop] or usable[:1]
    filled = [page for page in filled if not _is_set_aside(page)] or filled
    sure = [page for page in filled if page in meant or layout.is_certain(page.header.columns)]
    kinds = {_kind(page) for page in sure or filled}
    if not sure and len(kinds) > 1:
        titles = ", ".join(quoted(page.grid.title) for page in filled)
        cause = f"{name} has tables on several worksheets ({titles}), and their headings differ."
        raise LabError(cause, "Choose each one to read with $sheet.")
    return [page for page in filled if _kind(page) in kinds]


def _is_exported(page: Page) -> bool:
    """Return whether the page is a table of an export, perhaps under a title that someone has added."""
    return any(cells[0] == "campaign" for _, cells in page.grid.rows[: limits.HEADER_ROWS])


def _is_set_aside(page: Page) -> bool:
    return page.grid.hidden or bool(_SET_ASIDE.search(page.grid.title.replace("_", " ")))


def _kind(page: Page) -> frozenset[str]:
    """Return the page's known headings. Pages that have the same ones hold the same kind of table."""
    return frozenset(keyword(column.heading) for column in page.header.columns)


def _no_header(name: str, nearest: Header, layout: Layout) -> LabError:
    headings = [quoted(heading) for heading in nearest.headings if heading.strip(texts.SEPARATORS + " ")]
    if not headings:
        return LabError(f"{name} is empty.", "Save the table again.")
    shown = ", ".join(headings[:20])
    if len(headings) > 20:
        shown += ", …"
    lack, fix = layout.advice(nearest.keys)
    # A column of ids may have been found by its cells, which leaves nothing to ask about its heading.
    headings = list(nearest.headings)
    for column in nearest.columns:
        if column.field.key == "id" and not recognise(column.place, column.heading, layout.fields):
            headings[column.place] = "id"
    return LabError(f"{name} {lack} Its headings seem to be {shown}.{layout.hint(headings)}", fix)
