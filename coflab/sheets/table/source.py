"""Opening a file, and finding the tables in it."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from coflab import limits
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.sheets.formats import text as texts
from coflab.sheets.formats.grid import Grid
from coflab.sheets.table.header import NO_HEADER, Header, find_header
from coflab.sheets.table.headings import Layout, recognise
from coflab.sheets.table.reading import Asked, parse_answers

HOLDS_A_TABLE = "it holds another kind of table, or an earlier copy"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")
_RECALLED_BYTES = 2_000_000
_GZIP_SIGNATURE = b"\x1f\x8b"
# Worksheets that restate the others, or whose numbers were not measured here.
_SET_ASIDE = re.compile(
    r"(?i)\b(summary|overview|old(?! [a-z]{3,}\))|backup|copy|template|example|plots?|charts?|figures?"
    r"|pivot|literature|predict\w+|calibration)\b"
)


@dataclass(frozen=True)
class Page:
    """A worksheet, or all of a text file."""

    grid: Grid
    header: Header
    skipped: str = ""  # Why it is not read.


@dataclass(frozen=True)
class Source:
    name: str
    format: str
    pages: list[Page]
    encoding: str | None = None


@dataclass(frozen=True)
class Contents:
    """A file before any answer is applied: a workbook's grids, or a text's bytes."""

    path: Path
    format: str
    grids: Sequence[Grid] = ()
    data: bytes = b""
    detected: str = ""  # The encoding that the text seems to have.

    def lines(self) -> Iterable[str]:
        if self.grids:
            return (" ".join(cells) for grid in self.grids for _, cells in grid.rows)
        return self.data[:_RECALLED_BYTES].decode(self.detected or "ascii", errors="ignore").splitlines()


def load(path: Path) -> Contents:
    data = _read(path)
    if data.startswith(_WORKBOOK_SIGNATURES):
        from coflab.sheets.formats.workbook import read_workbook

        return Contents(path, *read_workbook(path.name, data))
    return Contents(path, "text", data=data, detected=texts.detect_encoding(data) or "")


def open_source(contents: Contents, layout: Layout, asked: Asked) -> Source:
    name, encoding = contents.path.name, None
    if contents.format != "text":
        pages = _worksheets(name, contents.grids, layout, asked)
    elif asked.now.sheets:
        raise LabError(f"{name} is a text file, which has no worksheets.", "Leave out $sheet.")
    else:
        encoding = asked.answer("encoding", contents.detected) or contents.detected
        pages = [_text(contents, encoding, layout)]
        if not layout.usable(pages[0].header.keys):
            raise _no_header(name, pages[0].header, layout)
    return Source(
        name, contents.format, [table for page in pages for table in _tables(page, layout)], encoding
    )


def all_pages(path: Path, layout: Layout, encoding: str | None) -> list[Page]:
    """Also those that lack the columns which `layout` needs."""
    contents = load(path)
    if contents.format != "text":
        return [Page(grid, find_header(grid, layout)) for grid in contents.grids]
    return [_text(contents, parse_answers(encoding=encoding).encoding or contents.detected, layout)]


def _tables(page: Page, layout: Layout) -> list[Page]:
    """The page, cut wherever another header starts another table. Each keeps the titles and the footnotes."""
    # Where any words will do as headings, every row would start a table.
    if page.skipped or all(column.field.vague for column in page.header.columns):
        return [page]
    grid, header, rows = page.grid, page.header, page.grid.rows
    naming = [column for column in header.columns if column.field.key in layout.identities]
    probe = (naming or header.columns)[0].place
    starts = {
        heading.casefold() for _, cells in rows[header.start : header.stop] for heading in cells if heading
    }
    for index in range(header.stop, len(rows)):
        cells = rows[index][1]
        if probe >= len(cells) or cells[probe].casefold() not in starts:
            continue
        below = find_header(replace(grid, rows=rows[index : index + 3]), layout)
        if below.start == 0 and layout.usable(below.keys) and not _has_headings(below, header):
            break
    else:
        return [page]
    cut, end = index, len(rows)
    while cut > header.stop and _is_remark(rows[cut - 1][1]):
        cut -= 1
    while end > index + 1 and _is_remark(rows[end - 1][1]):
        end -= 1
    upper = Page(replace(grid, rows=rows[:cut] + rows[end:]), header)
    start = header.start + index - cut
    lower = replace(below, start=start, stop=start + below.stop)
    return [upper, *_tables(Page(replace(grid, rows=rows[: header.start] + rows[cut:]), lower), layout)]


def _has_headings(header: Header, first: Header) -> bool:
    """Whether a header only repeats the first, or the top row of it."""
    pairs = zip(header.headings, first.headings, strict=False)
    if first.stop - first.start > 1:
        return all(keyword(heading) in keyword(whole) for heading, whole in pairs)
    return all(keyword(heading) == keyword(twin) for heading, twin in pairs)


def _is_remark(cells: list[str]) -> bool:
    return bool(cells[0]) and not any(cells[1:]) and " " in cells[0]


def _read(path: Path) -> bytes:
    if path.is_dir():
        raise LabError(f"{path} is a folder.", "Name a CSV or xlsx file.")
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


def _text(contents: Contents, encoding: str, layout: Layout) -> Page:
    path = contents.path
    if not encoding:
        fix = "Save it as CSV (UTF-8) or xlsx, or name its encoding with $encoding."
        raise LabError(f"{path.name} is not a table that can be read.", fix)
    text = texts.decode(path.name, contents.data, encoding)
    trials = [texts.split(path.name, text, mark, limits.HEADER_ROWS) for mark in texts.separators(text)]
    best = max(
        (Page(trial, find_header(trial, layout)) for trial in trials),
        key=lambda page: page.header.merit(layout),
    )
    is_table = layout.usable(best.header.keys) and len(best.header.headings) > 1
    suffixes = {".smi", ".smiles", ".cxsmiles"} | (set() if best.header.columns else {".txt"})
    if layout.smi and suffixes & set(map(str.lower, path.suffixes)) and not is_table:
        grid = texts.split_smiles(path.name, text, list(layout.smi))
        return Page(grid, find_header(grid, layout))
    if layout.bare and not is_table and (listed := texts.split_list(path.name, text)):
        return _page(listed, layout)
    if not layout.usable(best.header.keys):
        return best
    return Page(texts.split(path.name, text, best.grid.separator or ","), best.header)


def _page(grid: Grid, layout: Layout) -> Page:
    """A single column with no heading is given one, where the layout takes a bare list."""
    header = find_header(grid, layout)
    if layout.bare and not layout.usable(header.keys):
        places = {place for _, cells in grid.rows for place, cell in enumerate(cells) if cell}
        if len(places) == 1:
            headings = [""] * places.pop() + [layout.bare]
            grid = replace(grid, rows=[(0, headings), *grid.rows])
            header = find_header(grid, layout)
    return Page(grid, header)


def _worksheets(name: str, grids: Sequence[Grid], layout: Layout, asked: Asked) -> list[Page]:
    pages = [_page(grid, layout) for grid in grids]
    titles = {keyword(grid.title) for grid in grids}
    for title in asked.now.sheets:
        if keyword(title) not in titles:
            present = ", ".join(quoted(grid.title) for grid in grids)
            cause = f"{name} has no worksheet {quoted(title)}. It has {present}."
            raise LabError(cause, "Name one of those with $sheet.")
    if named := titles & set(map(keyword, asked.now.sheets or asked.before.sheets)):
        chosen = [page for page in pages if keyword(page.grid.title) in named]
        # A worksheet that was added since the choice was made is read too, if it is of the same kind.
        added = set() if asked.now.sheets else titles - set(asked.before.given_for.get("sheets", titles))
        kinds = {_kind(page) for page in chosen}
        new = [page for page in pages if keyword(page.grid.title) in added]
        chosen += [page for page in new if _kind(page) in kinds and not _set_aside(page)]
        asked.given_for["sheets"] = sorted(titles)
    else:
        chosen = _likeliest(name, [page for page in pages if not page.grid.hidden], layout)
    for page in chosen:
        if not layout.usable(page.header.keys):
            raise _no_header(f"Worksheet {quoted(page.grid.title)} of {name}", page.header, layout)
    read = {page.grid.title for page in chosen}

    def why_not(page: Page) -> str:
        if page.grid.hidden and not named:
            return "it is hidden"
        if not layout.usable(page.header.keys) or len(page.grid.rows) <= page.header.stop:
            return "it holds no such table"
        return "it was not named with --sheet" if named else HOLDS_A_TABLE

    return [page if page.grid.title in read else replace(page, skipped=why_not(page)) for page in pages]


def _likeliest(name: str, pages: list[Page], layout: Layout) -> list[Page]:
    """The worksheets to read where none is named: all that are of one kind, such as one for each round."""
    usable = [page for page in pages if layout.usable(page.header.keys)]
    if not usable:
        nearest = max((page.header for page in pages), key=lambda one: one.merit(layout), default=NO_HEADER)
        raise _no_header(name, nearest, layout)
    meant = [page for page in usable if re.match(rf"(?i)({layout.worksheets})\b", page.grid.title)]
    if any(page.header.headings[0] == "campaign" for page in meant):
        return meant  # An export, whose other worksheets restate these rows.
    filled = [page for page in usable if len(page.grid.rows) > page.header.stop] or usable[:1]
    filled = [page for page in filled if not _set_aside(page)] or filled
    sure = [page for page in filled if page in meant or layout.certain(page.header.columns)]
    kinds = {_kind(page) for page in sure or filled}
    if not sure and len(kinds) > 1:
        titles = ", ".join(quoted(page.grid.title) for page in filled)
        cause = f"{name} has tables on several worksheets ({titles}), and their headings differ."
        raise LabError(cause, "Name each one to read with $sheet.")
    return [page for page in filled if _kind(page) in kinds]


def _set_aside(page: Page) -> bool:
    return page.grid.hidden or bool(_SET_ASIDE.search(page.grid.title.replace("_", " ")))


def _kind(page: Page) -> frozenset[str]:
    return frozenset(keyword(column.heading) for column in page.header.columns)


def _no_header(name: str, nearest: Header, layout: Layout) -> LabError:
    headings = [quoted(heading) for heading in nearest.headings if heading.strip(texts.SEPARATORS + " ")]
    if not headings:
        return LabError(f"{name} is empty.", "Save the table again.")
    shown = ", ".join(headings[:20]) + (", …" if len(headings) > 20 else "")
    lack, fix = layout.advice(nearest.keys)
    # A column of ids may have been found by its cells, which leaves nothing to ask about its heading.
    headings = list(nearest.headings)
    for column in nearest.columns:
        if column.field.key == "id" and not recognise(column.place, column.heading, layout.fields):
            headings[column.place] = "id"
    return LabError(f"{name} {lack} Its headings seem to be {shown}.{layout.hint(headings)}", fix)
