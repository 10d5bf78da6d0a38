"""A table whose columns have meanings: what every reader starts from, and what it returns."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from coflab import limits
from coflab.errors import LabError, Problem
from coflab.tables.grid import StoredNumber, UnsavedFormula
from coflab.tables.headings import Column
from coflab.tables.numbers import SPREADSHEET_ERROR, UNSETTLED, decimal_marks, not_a_number, settled_mark
from coflab.tables.source import Layout, open_table
from coflab.tables.spelling import keyword, quoted

RowT = TypeVar("RowT")

_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|average|mean):?", re.IGNORECASE)
# Only labels, so that of two such columns the first will do.
_LABELS = {"note", "name", "abbreviation", "by", "recipe", "pxrd", "bet", "reason"}
_BROKEN_START = re.compile("\0(?:[#=]|Err:)")
_CAMPAIGN = re.compile(r"coflab campaign:? (\S+)", re.IGNORECASE)
# What can stand before and after the comma of 12.978,7 or 1360 ± 30,5.
_WHOLE_NUMBER = re.compile(r"(?:.*± ?|[<~−$€£-]? ?)(?:[0-9]+|[1-9][0-9]{0,2}(?:[. ][0-9]{3})+)")
_DECIMALS = re.compile(r"[0-9][0-9.]*(?: ?(?:±|\+/?-|%|[eE][-+]?[0-9]|[µμumn]?mol|[µμum]M|[€$£]).*)?")


@dataclass(frozen=True)
class Table(Generic[RowT]):
    """A file's good rows, and everything that its owner should hear about the rest."""

    name: str
    rows: list[RowT]
    problems: list[Problem]
    ignored: list[str]
    warnings: list[str]
    campaign: str | None = None


@dataclass(slots=True)
class Record:
    """One row's filled cells and their decimal marks, by key."""

    line: int
    cells: dict[str, str]
    decimals: dict[str, str | None]


class Sheet:
    """An open table. A reader settles its columns, walks its records and asks for the `table`."""

    def __init__(self, path: str | Path, layout: Layout) -> None:
        source = open_table(path, layout)
        self.name = source.name
        self.problems: list[Problem] = []
        self.warnings: list[str] = list(source.grid.warnings)
        self.title = [cell for _, row in source.grid.rows[: source.header.start] for cell in row if cell]
        self.columns: dict[str, Column] = {}
        self.candidates: dict[str, list[Column]] = {}
        self._source = source
        self._rows = self._body()
        rank = {field: place for place, field in enumerate(layout.fields)}
        for column in source.header.columns:
            self.candidates.setdefault(column.field.key, []).append(column)
        self._merit = lambda c: (not c.field.exact, not self.is_filled(c), not c.understood, rank[c.field])
        for key, columns in self.candidates.items():
            columns.sort(key=self._merit)
            self.columns[key] = columns[0]

    def values(self, column: Column) -> list[str]:
        return [cells[column.place] for _, cells in self._rows]

    def is_filled(self, column: Column) -> bool:
        return any(cells[column.place] for _, cells in self._rows)

    def drop(self, *keys: str) -> None:
        for key in keys:
            self.columns.pop(key, None)

    @property
    def units(self) -> dict[str, str]:
        return {key: column.unit for key, column in self.columns.items()}

    def records(self, unmerged: Collection[str] = ()) -> Iterator[Record]:
        """Each sound row. A merged cell counts for all of its rows, except under the keys `unmerged`."""
        self._refuse_twins()
        places = [(key, column.place) for key, column in self.columns.items()]
        numeric = {key: column for key, column in self.columns.items() if column.field.takes}
        decimals = self._decimals(numeric)
        notes = sorted(column.place for column in self.candidates.get("note", []))
        merged = self._source.grid.merged
        is_workbook = self._source.grid.separator is None
        suspects = self._cut_suspects(numeric.values())
        for line, row in self._rows:
            cells = {key: text for key, place in places if (text := row[place])}
            if len(notes) > 1 and (note := "; ".join(row[place] for place in notes if row[place])):
                cells["note"] = note
            if merged and cells:
                cells |= {
                    k: merged[line, p] for k, p in places if k not in unmerged and merged.get((line, p))
                }
            try:
                _check_row(row, cells, suspects)
            except LabError as error:
                self.problems.append(Problem(line, str(error)))
                continue
            if is_workbook:
                stored = {key: "." for key, text in cells.items() if type(text) is StoredNumber}
                yield Record(line, cells | {key: str(cells[key]) for key in stored}, decimals | stored)
            else:
                yield Record(line, cells, decimals)

    def read(self, parse: Callable[[Record], RowT | None], unmerged: Collection[str] = ()) -> list[RowT]:
        """What `parse` makes of each record. Its refusals become problems, and None skips a row."""
        rows = []
        for record in self.records(unmerged):
            try:
                if (row := parse(record)) is not None:
                    rows.append(row)
            except LabError as error:
                self.problems.append(Problem(record.line, str(error)))
        return rows

    def table(self, rows: list[RowT]) -> Table[RowT]:
        used = {column.place for column in [*self.columns.values(), *self.candidates.get("note", [])]}
        headings = self._source.header.headings
        ignored = [
            " ".join(heading.split()) or f"column {place + 1} (no heading)"
            for place, heading in enumerate(headings + [""] * (self._width - len(headings)))
            if place not in used and (heading or any(cells[place] for _, cells in self._rows))
        ]
        ignored += self._source.other_worksheets
        return Table(self.name, rows, sorted(self.problems), ignored, self.warnings, self._campaign())

    def _body(self) -> list[tuple[int, list[str]]]:
        """The rows under the header, all of one width, without repeats of the header."""
        grid, header = self._source.grid, self._source.header
        body, width = grid.rows[header.stop :], len(header.headings)
        # In a workbook a cell beyond the header is a remark. In a text file it has pushed others aside.
        self._width = width if grid.separator else max(width, *(len(cells) for _, cells in grid.rows))
        if self._width * len(body) > limits.FILE_BYTES:
            raise LabError(
                f"{self.name} has {self._width:,} columns, which is too many. Delete the unused ones."
            )
        self._shortest = min((len(cells) for _, cells in body), default=width)
        probe = header.columns[0].place
        repeats = [cells + [""] * self._width for _, cells in grid.rows[: header.stop]]
        starts = {cells[probe].casefold() for cells in repeats}
        rows = []
        for line, cells in body:
            if len(cells) > self._width and self._overflows(cells):
                self.problems.append(Problem(line, _ragged(cells, width, grid.separator)))
                continue
            if len(cells) != self._width:
                cells = (cells + [""] * self._width)[: self._width]
            if cells[probe].casefold() in starts and any(_same(cells, other) for other in repeats):
                continue
            if cells[probe].strip("-:") or "".join(cells).strip("-:"):  # A row of dashes is a rule.
                rows.append((line, cells))
        while rows and _SUMMARY.fullmatch(label := next(filter(None, rows[-1][1]))):
            self.warnings.append(
                f"line {rows.pop()[0]}: {quoted(label)} sums up the others, so it is left out."
            )
        return rows

    def _overflows(self, cells: list[str]) -> bool:
        """Spare empty cells are harmless, unless a number that was cut at its comma made them."""
        numeric = (column.place for column in self._source.header.columns if column.field.takes)
        is_cut = self._source.grid.separator == "," and any(_looks_cut(cells, place) for place in numeric)
        return is_cut or any(cells[self._width :])

    def _cut_suspects(self, numeric: Collection[Column]) -> list[int]:
        """Numeric columns whose decimals, if cut off at a comma, would land unnoticed in the next one."""
        if self._source.grid.separator != "," or "campaign" in self.columns:
            return []  # Where there is a campaign column, coflab wrote the file.
        keys = {column.place: key for key, column in self.columns.items()}
        numeric_places = {column.place for column in numeric}
        suspects = []
        for after in sorted(place + 1 for place in numeric_places if place + 1 < self._width):
            key = keys.get(after)
            # Some rows stop short of that column, so a row that fills it may have a cell too many.
            is_optional = after >= self._shortest and (after not in numeric_places or key == "error")
            holds_words = key in ("note", "by", "name") or (
                key is None and any(c[after] and not _DECIMALS.fullmatch(c[after]) for _, c in self._rows)
            )
            if is_optional or holds_words or not self._source.header.headings[after]:
                suspects.append(after - 1)
        return suspects

    def _decimals(self, numeric: dict[str, Column]) -> dict[str, str | None]:
        typed = {
            key: {cell for cell in self.values(column) if type(cell) is not StoredNumber}
            for key, column in numeric.items()
        }
        separator = self._source.grid.separator
        marks = {key: decimal_marks(cells) for key, cells in typed.items()}
        elsewhere = {mark for proved in marks.values() for mark in proved}
        # A column that proves nothing follows the other columns, but only if the separator agrees.
        otherwise: str | None = UNSETTLED
        if separator == "," and "," not in elsewhere:
            otherwise = None
        elif (separator, elsewhere) in ((";", {","}), ("\t", {"."}), ("\t", {","}), ("|", {"."})):
            otherwise = elsewhere.pop()
        return {key: settled_mark(proved, otherwise) for key, proved in marks.items()}

    def _refuse_twins(self) -> None:
        for key, column in self.columns.items():
            for other in [] if key in _LABELS else self.candidates.get(key, [])[1:]:
                if self._merit(other) == self._merit(column) and self.values(other) != self.values(column):
                    raise LabError(
                        f"{self.name} has two columns with the same meaning, {quoted(column.heading)} and "
                        f"{quoted(other.heading)}. Rename or delete one."
                    )

    def _campaign(self) -> str | None:
        named = {match[1] for cell in self.title if (match := _CAMPAIGN.match(cell))}
        if "campaign" in self.columns:
            named |= {str(cell) for cell in self.values(self.columns["campaign"]) if cell}
        if len(named) > 1:
            first, second = sorted(named)[:2]
            raise LabError(
                f"{self.name} holds rows of different campaigns, {quoted(first)} and {quoted(second)}. "
                "Keep only the rows of one."
            )
        return named.pop() if named else None


def _same(cells: list[str], other: list[str]) -> bool:
    return all(keyword(cell) == keyword(twin) for cell, twin in zip(cells, other, strict=False))


def _ragged(cells: list[str], width: int, separator: str | None) -> str:
    cause = "a number or a text" if separator == "," else "a text"
    return (
        f"{quoted((separator or '').join(cells))} has {len(cells)} cells, but the header has {width}. "
        f'If {cause} holds "{separator}", put it in quotation marks.'
    )


def _looks_cut(row: list[str], place: int) -> bool:
    return bool(_DECIMALS.fullmatch(row[place + 1]) and _WHOLE_NUMBER.fullmatch(row[place]))


def _check_row(row: list[str], cells: dict[str, str], suspects: list[int]) -> None:
    for place in suspects:
        if _looks_cut(row, place):
            whole, tail = row[place : place + 2]
            settled = whole + ("0" if "." in whole else ".0")
            raise LabError(
                f"{quoted(f'{whole},{tail}')} may be one number that was cut at its comma. If it is, "
                f"put it in quotation marks; if not, write {settled} for the first."
            )
    joined = "\0".join(cells.values())
    if len(joined) <= limits.TEXT_LENGTH and not _BROKEN_START.search(f"\0{joined}"):
        return
    for key, text in cells.items():
        if len(text) > limits.TEXT_LENGTH:
            raise LabError(f"{quoted(text)} is over {limits.TEXT_LENGTH:,} characters long. Shorten it.")
        is_broken = type(text) is UnsavedFormula or SPREADSHEET_ERROR.fullmatch(text)
        if is_broken and key != "note":
            raise not_a_number(text)
