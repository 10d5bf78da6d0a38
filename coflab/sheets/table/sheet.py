"""One worksheet whose columns have meanings: what every reader works on."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from coflab import limits
from coflab.domain import spelling
from coflab.domain.spelling import is_blank, quoted
from coflab.errors import LabError, Line
from coflab.sheets.formats.grid import Grid, StoredNumber, Unusable
from coflab.sheets.table.header_and_rows import STAMP, Body, DataRow, Header
from coflab.sheets.table.layout import FROM_OPTION, IGNORE, Column, Layout, meaning
from coflab.sheets.table.questions import ColumnReading, ReadingOptions, WorksheetReading, words_of

RowT = TypeVar("RowT")

# Only labels, so that of two such columns the first will do.
_LABELS = {"note", "name", "abbreviation", "by", "recipe", "pxrd", "reason", "date"}
_CAMPAIGN = re.compile(r"coflab campaign:? (\S+)", re.IGNORECASE)
_AUTHOR = re.compile(r"\A[^:\n]{1,40}:\n")  # Excel starts a comment with who wrote it.
# A heading in words that is not that of a counter.
_A_QUANTITY = re.compile(r"(?i)(?!(no|nr|n|index|row|entry|round|rep\w*|run|day|week|year|page)\b).*[^\W\d_]")
_A_NUMBER = re.compile(r"[<~-]? ?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?( ?±.*| ?[^-\d.,/: ]\S*)?")
_SAMPLED = 200  # Cells that say whether a column holds numbers.
_ELSEWHERE = 200  # Texts taken from each other worksheet: a page of notes, or a table's header.


@dataclass(frozen=True)
class Page:
    """One table's grid and header: a worksheet, a part of one, or all of a text file."""

    grid: Grid
    header: Header
    skipped: str = ""  # Why it is not read.


@dataclass(frozen=True)
class Source:
    """An opened file, with every table that was found in it."""

    name: str
    format: str
    pages: list[Page]
    encoding: str | None = None
    refusal: LabError | None = None  # Why it cannot be read as it is. A preview still shows the pages.


@dataclass(slots=True)
class FilledRow:
    """One row's filled cells and their decimal marks, by key. A workbook's comments are under "comment"."""

    line: Line
    cells: dict[str, str]
    decimals: dict[str, str | None]
    section: str = ""
    result: str = "rate"  # In a row of several results, the key of the one that is being read.

    def stated(self, key: str) -> str:
        """Return the cell, or "" if it is missing or holds only a mark such as "n/a"."""
        if (text := self.cells.get(key)) and not is_blank(text):
            return text
        return ""


class Remark(NamedTuple):
    """Words outside the table's cells that may bear on how it is read."""

    where: str
    text: str
    # A title or a footnote speaks for the whole table, an aside for some rows, and others for other tables.
    scope: Literal["title", "footnote", "aside", "elsewhere"]
    line: int = 0  # Only if it stands on a line of its own.
    cell: tuple[int, str] | None = None  # The line and the key, for a comment on one of several results.


class Sheet:
    """One table, whose columns a reader first settles and whose rows it then goes through with `read`.

    `candidates` lists, by key, every column whose heading could have that meaning, the best first. `columns`
    holds the one that is used, and a reader may change it. Further columns of one kind have keys such as
    "rate#2", and a pool's own columns have keys that start with a colon.
    """

    def __init__(self, source: Source, page: Page, layout: Layout, asked: ReadingOptions) -> None:
        self.title = page.grid.title
        self.asked = asked
        titles = {other.grid.title for other in source.pages if not other.skipped}
        self._title_in_messages = ""
        self.name = source.name
        if self.title and len(titles) > 1:  # Messages name a worksheet only among several.
            self._title_in_messages = self.title
            self.name = f"Worksheet {quoted(self.title)} of {source.name}"
        self._source = source
        self._page = page
        self._layout = layout
        self._body = Body(self.name, page.grid, page.header, layout)
        self._body.skip(asked)
        self.headings = page.header.headings
        self._all_columns = [Column(place, heading) for place, heading in enumerate(self.headings)]
        self.is_export = self._body.is_export
        self.has_comments = bool(page.grid.comments)
        self.decimal = asked.answer("decimal", page.grid.separator or "")
        self.problems = [fault._replace(line=self.line(fault.line.number)) for fault in self._body.faults]
        self.warnings: list[str] = []
        self.columns: dict[str, Column] = {}
        self.candidates: dict[str, list[Column]] = {}
        self._marks: dict[str, str | None] = {}
        self._rank = {field: place for place, field in enumerate(layout.fields)}
        for column in self._of_one_table(page.header):
            self.candidates.setdefault(column.field.key, []).append(column)
        self._ignored_places = {column.place for column in self.candidates.pop(IGNORE, [])}
        for key, columns in self.candidates.items():
            columns.sort(key=self._merit)
            self.columns[key] = columns[0]
        self.campaign = self._campaign()

    def line(self, number: int) -> Line:
        """Return a line of this sheet, as messages name it."""
        return Line(number, self._title_in_messages)

    def values(self, column: Column) -> list[str]:
        """Return the column's cell in each row of data, with "" for a blank."""
        return [row.cells[column.place] for row in self._body.rows]

    @property
    def rows(self) -> list[DataRow]:
        """The rows of data, whose cells a reader may fill in."""
        return self._body.rows

    @property
    def skipped_rows(self) -> list[DataRow]:
        """The rows that the user wants left out. The rows under them may still rely on their cells."""
        return self._body.skipped

    @contextmanager
    def with_skipped_rows(self) -> Iterator[None]:
        """Put the skipped rows back for a while, so that a blank or a ditto is filled from the right row."""
        kept = self._body.rows
        self._body.rows = sorted([*kept, *self._body.skipped], key=lambda row: row.line)
        try:
            yield
        finally:
            self._body.rows = kept

    def is_merged(self, row: DataRow, column: Column) -> bool:
        """Return whether the cell lies in a merged range."""
        return (row.line, column.place) in self._page.grid.merged

    def identifying_rows(self) -> Iterator[list[str]]:
        """Yield the words of each row's identity and result, by which the sheet can be known again."""
        naming = [column.place for key, column in self.columns.items() if key in self._layout.identities]
        results = [column.place for key, column in self.columns.items() if key.startswith(("rate", "h2o2"))]
        rows: Iterable[DataRow] = self.rows
        if any(self.is_filled(self._all_columns[place]) for place in results):
            rows = (row for row in self.rows if any(row.cells[place] for place in results))
        for row in rows:
            if words := words_of(" ".join(row.cells[place] for place in naming + results)):
                yield words

    def is_hidden(self, column: Column) -> bool:
        """Return whether the workbook hides the column."""
        return column.place in self._page.grid.hidden_columns

    def is_filled(self, column: Column) -> bool:
        """Return whether any row of data has something in the column."""
        return any(row.cells[column.place] for row in self._body.rows)

    def drop(self, *keys: str) -> None:
        """Take these meanings away, so that their columns count as unused."""
        for key in keys:
            self.columns.pop(key, None)

    def leave_out(self, line: Line, reason: str, cells: Iterable[str]) -> None:
        """Note that a line is not read, and why, so that the user is told."""
        self._body.leave_out(line.number, reason, list(cells))

    @property
    def units(self) -> dict[str, str]:
        """The unit of each column that is used, by key."""
        return {key: column.unit for key, column in self.columns.items()}

    def unused(self) -> list[tuple[Column, set[str]]]:
        """Return each column that has no meaning and was not mapped to ignore, with its texts."""
        taken = self._used().keys() | self._ignored_places
        return [
            (column, set(self.values(column)) - {""})
            for column in self._all_columns
            if column.place not in taken
        ]

    def remarks(self) -> list[Remark]:
        """Return the titles, subtitles, footnotes and comments, and the texts of other worksheets."""
        grid = self._page.grid
        header = self._page.header
        first_line = last_line = 0
        if self.rows:
            first_line = self.rows[0].line
            last_line = self.rows[-1].line
        found = []
        for line, cells in grid.rows[: header.start]:
            found.append(Remark(f"line {line}", " ".join(filter(None, cells)), "title", line))
        is_divided = any(first_line < line < last_line for line, _ in self._body.asides)
        for line, text in self._body.asides:
            if is_divided and line < last_line:
                found.append(Remark(f"line {line}", text, "aside", line))
            else:
                found.append(Remark(f"line {line}", text, "footnote", line))
        found += self._comments(first_line)
        if self.title:
            found.append(Remark("the worksheet's name", self.title, "title"))
        for page in self._source.pages:
            if page.grid.title != self.title:
                found += _texts_elsewhere(page)
        return found

    def _comments(self, first_line: int) -> Iterator[Remark]:
        """Yield a workbook's comments. Above `first_line`, those over columns of no results are left out."""
        results = self._several_results()
        others = {column.place for column in self._page.header.columns if not column.field.read_heading} - {0}
        for (line, place), text in self._page.grid.comments.items():
            remark = Remark(f"the comment on line {line}", _AUTHOR.sub("", text), "aside")
            if place in results:
                remark = remark._replace(cell=(line, results[place]))
            if line >= first_line:
                yield remark
            elif place not in others:
                yield remark._replace(scope="title")

    def notes_elsewhere(self) -> list[Remark]:
        """Return the lines of other worksheets that hold prose or labelled values, and no table."""
        found = []
        for page in self._source.pages:
            if not page.skipped or page.grid.hidden or page.header.keys & set(self._layout.identities):
                continue
            for _, cells in page.grid.rows[:_ELSEWHERE]:
                filled = [cell for cell in cells if cell]
                if len(filled) <= 2:
                    found.append(
                        Remark(f"worksheet {quoted(page.grid.title)}", " ".join(filled), "elsewhere")
                    )
        return found

    def read(self, parse: Callable[[FilledRow], RowT | None], unmerged: Collection[str] = ()) -> list[RowT]:
        """Return what `parse` makes of each row. Its refusals become problems, and None skips a row.

        A merged cell counts for all of its rows, except under the keys `unmerged`.
        """
        rows = []
        for record in self._records(unmerged):
            try:
                _check_cells(record.cells)
                if (row := parse(record)) is not None:
                    rows.append(row)
            except LabError as error:
                # A question about some words is put once, however many rows they bear on.
                if not (error.unclear.is_of_sheet and error.unclear in self.asked.raised):
                    self.problems.append(error.at(record.line))
                self.asked.raised.add(error.unclear)
        return rows

    def reading(self) -> WorksheetReading:
        """Return the account of how the sheet was read. Call it after `read`."""
        grid = self._page.grid
        header = self._page.header
        used = self._used()
        columns = []
        for place, heading in enumerate(" ".join(heading.split()) for heading in header.headings):
            key = used.get(place, "")
            if key in self.columns:
                columns.append(self._column_reading(place, heading, key))
            elif heading or self.is_filled(self._all_columns[place]):
                columns.append(
                    ColumnReading(place + 1, heading, meaning=None, could_keep=self._could_keep(place))
                )
        lines = [line for line, _ in grid.rows[header.start : header.stop] if line]
        left_out = sorted(self._body.left_out, key=lambda row: row.line)
        return WorksheetReading(
            name=self.title,
            skipped="",
            header_rows=lines,
            columns=columns,
            rows=len(self._body.rows),
            left_out=left_out,
        )

    def close(self) -> None:
        """Free the rows. A reader's caches keep the sheet itself alive for long after it has been read."""
        self._body.rows.clear()
        self._page.grid.rows.clear()

    def _column_reading(self, place: int, heading: str, key: str) -> ColumnReading:
        column = self.columns[key]
        name = column.field.shown or meaning(key.partition("#")[0])
        if column.part:
            name += f" ({column.part})"
        mark = self._marks.get(key)
        if mark == spelling.UNSETTLED:
            mark = None
        unit_from = column.unit_from if column.unit else ""
        return ColumnReading(
            number=place + 1,
            heading=heading,
            meaning=name,
            unit=column.unit,
            unit_from=unit_from,
            decimal=mark,
        )

    def _merit(self, column: Column) -> tuple[bool, bool, bool, int]:
        """Return a key that sorts the best of several columns with one meaning first."""
        field = column.field
        return not field.is_literal, not self.is_filled(column), not column.understood, self._rank[field]

    def _could_keep(self, place: int) -> str:
        """Return the option that would keep an unused column of numbers as a property, or ""."""
        column = self._all_columns[place]
        if self.campaign or place in self._ignored_places or not _A_QUANTITY.match(column.heading):
            return ""
        cells = [text for text in self.values(column) if text][:_SAMPLED]
        is_numeric = 2 * sum(bool(_A_NUMBER.fullmatch(text)) for text in cells) > len(cells)
        if not is_numeric:
            return ""
        return column.mapped_to("property").replace("$", "--", 1)

    def _of_one_table(self, header: Header) -> list[Column]:
        """Return the table's own columns. Beyond an empty column may stand a second table, or constants."""
        first = header.columns[0].place
        gaps = (
            column.place
            for column in self._all_columns[first + 1 :]
            if not (column.heading or self.is_filled(column))
        )
        gap = next(gaps, len(header.headings))
        near = [column for column in header.columns if column.place <= gap]
        far = [column for column in header.columns if column.place > gap]
        if not self._layout.is_usable({column.field.key for column in near}):
            return header.columns
        if self._layout.is_usable({column.field.key for column in far}):
            fix = "Put one under the other, or on its own worksheet."
            raise LabError(f"{self.name} holds two tables side by side.", fix)
        has_constants = any(re.fullmatch(r"[0-9.,]+", heading) for heading in header.headings[gap:])
        if has_constants:
            return near
        return header.columns

    def _several_results(self) -> dict[int, str]:
        """Return the key of each column of results by its place, if there is more than one."""
        results = {column.place: key for key, column in self.columns.items() if column.field.read_heading}
        if len(results) < 2:
            return {}
        return results

    def _used(self) -> dict[int, str]:
        """Return the key of each column that is used, by its place. All columns of notes are used."""
        used = {}
        if "note" in self.columns:
            used = {column.place: "note" for column in self.candidates.get("note", [])}
        return used | {column.place: key for key, column in self.columns.items()}

    def _records(self, unmerged: Collection[str]) -> Iterator[FilledRow]:
        """Yield each row's filled cells by key, with its notes joined and its merged cells filled in."""
        self._refuse_rival_columns()
        grid = self._page.grid
        places = [(key, column.place) for key, column in self.columns.items()]
        self._marks = self._decimals()
        notes = sorted(place for place, key in self._used().items() if key == "note")
        comments: dict[int, list[str]] = {}
        results = self._several_results()
        for (line, place), text in grid.comments.items():
            if place not in results:
                comments.setdefault(line, []).append(_AUTHOR.sub("", text))
        for row in self._body.rows:
            line, written = row.line, row.cells
            cells = {key: text for key, place in places if (text := written[place])}
            if len(notes) > 1 and (note := "; ".join(written[place] for place in notes if written[place])):
                cells["note"] = note
            if grid.merged and cells:
                cells |= self._merged_cells(line, places, unmerged)
            if cells and line in comments:
                cells["comment"] = "; ".join(comments[line])[: limits.TEXT_LENGTH]
            marks = self._marks
            if grid.separator is None:
                stored = {key: "." for key, text in cells.items() if type(text) is StoredNumber}
                cells |= {key: self._number(key, cells[key]) for key in stored}
                marks = marks | stored
            yield FilledRow(self.line(line), cells, marks, row.section)

    def _merged_cells(
        self, line: int, places: list[tuple[str, int]], unmerged: Collection[str]
    ) -> dict[str, str]:
        """Return, by key, the text of each merged range that covers this line and starts in that column."""
        grid = self._page.grid
        cells = {}
        for key, place in places:
            left, text = grid.merged.get((line, place), (place, ""))
            if text and left == place and key not in unmerged and (line, place) not in grid.void:
                cells[key] = text
        return cells

    def _number(self, key: str, text: str) -> str:
        """Return a stored number as plain text. A unit that the user gave overrules the cell's format."""
        if self.columns[key].unit_from == FROM_OPTION:
            return text.partition(" ")[0]
        return str(text)

    def _decimals(self) -> dict[str, str | None]:
        """Return the decimal mark of each column of numbers, by key."""
        numeric = {key: column for key, column in self.columns.items() if column.field.accepts_unit}
        if self.decimal:
            return dict.fromkeys(numeric, self.decimal)
        typed = {
            key: {cell for cell in self.values(column) if type(cell) is str}
            for key, column in numeric.items()
        }
        marks = {key: spelling.decimal_marks(cells) for key, cells in typed.items()}
        separator = self._page.grid.separator
        elsewhere = {mark for proved in marks.values() for mark in proved}
        # A column that proves nothing follows the other columns, but only if the separator agrees.
        otherwise: str | None = spelling.UNSETTLED
        if separator == "," and "," not in elsewhere:
            otherwise = None
        elif (separator, elsewhere) in ((";", {","}), ("\t", {"."}), ("\t", {","}), ("|", {"."})):
            otherwise = elsewhere.pop()
        return {key: spelling.settled_mark(proved, otherwise) for key, proved in marks.items()}

    def _refuse_rival_columns(self) -> None:
        """Refuse two columns that have an equal claim to one meaning and differ in their cells."""
        for key, column in self.columns.items():
            if key in _LABELS:
                continue
            for other in self.candidates.get(key, [])[1:]:
                if self._merit(other) == self._merit(column) and self.values(other) != self.values(column):
                    both = f"{quoted(column.heading)} and {quoted(other.heading)}"
                    fix = f'Set one aside, as with $map "column {other.place + 1}=ignore".'
                    raise LabError(f"{self.name} has two columns with the same meaning, {both}.", fix)

    def _campaign(self) -> str | None:
        """Return the campaign that wrote the sheet, if any. A column "campaign" may be the user's own."""
        self.drop("campaign")
        above = (cell for _, cells in self._page.grid.rows[: self._page.header.stop] for cell in cells)
        named = {match[1] for cell in above if (match := _CAMPAIGN.match(cell))}
        for column in self._page.header.columns:
            is_ours = column.heading.casefold().startswith("campaign")
            if is_ours and (stamps := set(filter(STAMP.fullmatch, set(self.values(column))))):
                named |= stamps
                self.drop(column.field.key)
                self.columns["campaign"] = column
        if len(named) > 1:
            both = " and ".join(map(quoted, sorted(named)[:2]))
            raise LabError(f"{self.name} holds rows of different campaigns, {both}.", "Keep those of one.")
        return named.pop() if named else None


def _texts_elsewhere(page: Page) -> list[Remark]:
    """Return the first texts of another worksheet. If it holds a table, they end with its header."""
    rows = page.grid.rows[:_ELSEWHERE]
    if len(page.header.columns) > 1:
        rows = rows[: page.header.stop]
    texts = [cell for _, cells in rows for cell in cells if cell][:_ELSEWHERE]
    return [Remark(f"worksheet {quoted(page.grid.title)}", text, "elsewhere") for text in texts]


def _check_cells(cells: dict[str, str]) -> None:
    """Refuse a row with an overlong or broken cell. A broken cell that does not matter is dropped."""
    joined = "".join(cells.values())
    # A spreadsheet's errors look like #REF! or Err:502.
    is_plain = len(joined) <= limits.TEXT_LENGTH and "#" not in joined and "Err:" not in joined
    if is_plain and Unusable not in map(type, cells.values()):
        return
    for key, text in list(cells.items()):
        if len(text) > limits.TEXT_LENGTH:
            raise LabError(f"{quoted(text)} is over {limits.TEXT_LENGTH:,} characters long.", "Shorten it.")
        # The spread of a single run is #DIV/0!, and so is a retention with no cycles yet.
        is_unmeasured = key.startswith(("error", "property")) and text == "#DIV/0!"
        is_label = key.startswith(("note", "date", "remark"))
        if (is_label and type(text) is Unusable) or is_unmeasured:
            del cells[key]
        elif isinstance(text, Unusable):
            raise text.refusal
        elif not is_label and spelling.SPREADSHEET_ERROR.fullmatch(text):
            raise spelling.not_a_number(text)
