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
from coflab.tables.numbers import SPREADSHEET_ERROR, UNSETTLED, decimal_marks, infer_decimal, not_a_number
from coflab.tables.source import Layout, open_table
from coflab.tables.spelling import keyword, quoted

RowT = TypeVar("RowT")

_CAMPAIGN = re.compile(r"coflab campaign:? (\S+)", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(?:^|[<± ])[-−]?[0-9.]*[0-9]$")
_DECIMALS = re.compile(r"[0-9][0-9.]*(?: ?(?:±|\+/?-|%|[eE][-+]?[0-9]|[µμumn]mol).*)?")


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
        self.warnings = list(source.grid.warnings)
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
        merged = self._source.grid.merged
        is_workbook = self._source.grid.separator is None
        suspects = self._split_suspects(numeric.values())
        for line, row in self._rows:
            cells = {key: row[place] for key, place in places if row[place]}
            if merged and cells:
                cells |= {
                    k: merged[line, p] for k, p in places if k not in unmerged and merged.get((line, p))
                }
            try:
                _check_split(row, suspects)
                self._check_cells(cells)
            except LabError as error:
                self.problems.append(Problem(line, str(error)))
                continue
            if is_workbook:
                stored = {key: "." for key, text in cells.items() if type(text) is StoredNumber}
                yield Record(line, {key: str(text) for key, text in cells.items()}, decimals | stored)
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
        used = {column.place for column in self.columns.values()}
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
        self._width = width if grid.separator else max(len(cells) for _, cells in grid.rows)
        self._shortest = min((len(cells) for _, cells in body), default=width)
        probe = header.columns[0].place
        repeats = [cells + [""] * self._width for _, cells in grid.rows[: header.stop]]
        starts = {cells[probe].casefold() for cells in repeats}
        rows = []
        for line, cells in body:
            if len(cells) > self._width and self._overflows(cells, self._shortest > width):
                self.problems.append(Problem(line, _ragged(cells, width, grid.separator)))
                continue
            if len(cells) != self._width:
                cells = (cells + [""] * self._width)[: self._width]
            if cells[probe].casefold() in starts and any(_same(cells, other) for other in repeats):
                continue
            if not (cells[probe].endswith("---") and all(set(cell) <= set("-:") for cell in cells)):
                rows.append((line, cells))
        return rows

    def _overflows(self, cells: list[str], all_do: bool) -> bool:
        if any(cells[self._width :]):
            return True
        if self._source.grid.separator != ",":
            return False
        # Spare empty cells are harmless, unless a number that was cut at its comma made them.
        numeric = [column.place for column in self._source.header.columns if column.field.takes]
        return not (
            all_do and len(cells) == self._shortest and len(self._source.grid.rows) > 2 + self._width
        ) and any(
            _WHOLE_NUMBER.search(cells[place]) and _DECIMALS.fullmatch(cells[place + 1]) for place in numeric
        )

    def _split_suspects(self, numeric: Collection[Column]) -> list[int]:
        """Numeric columns whose decimals, if cut off at a comma, would land unnoticed in the next one."""
        if self._source.grid.separator != ",":
            return []
        keys = {column.place: key for key, column in self.columns.items()}
        headings, suspects = self._source.header.headings, []
        for place in (column.place for column in numeric if column.place + 1 < self._width):
            after = place + 1
            wordy = keys.get(after) in ("note", "by", "name", "status", "failed") or not headings[after]
            left_off = after >= self._shortest and not any(column.place == after for column in numeric)
            if wordy or left_off:
                suspects.append(place)
        return suspects

    def _decimals(self, numeric: dict[str, Column]) -> dict[str, str | None]:
        typed = {
            key: {cell for cell in self.values(column) if type(cell) is not StoredNumber}
            for key, column in numeric.items()
        }
        separator = self._source.grid.separator
        elsewhere = decimal_marks(cell for cells in typed.values() for cell in cells)
        # A column that proves nothing follows the other columns, but only if the separator agrees.
        otherwise: str | None = UNSETTLED
        if separator == "," and "," not in elsewhere:
            otherwise = None
        elif (separator, elsewhere) in ((";", {","}), ("\t", {"."}), ("\t", {","}), ("|", {"."})):
            otherwise = elsewhere.pop()
        return {key: infer_decimal(cells, otherwise) for key, cells in typed.items()}

    def _check_cells(self, cells: dict[str, str]) -> None:
        for key, text in cells.items():
            if len(text) > limits.TEXT_LENGTH:
                raise LabError(f"{quoted(text)} is over {limits.TEXT_LENGTH:,} characters long. Shorten it.")
            if text[0] in "#=E" and key != "note":
                if type(text) is UnsavedFormula or SPREADSHEET_ERROR.fullmatch(text):
                    raise not_a_number(text)

    def _refuse_twins(self) -> None:
        for key, column in self.columns.items():
            for other in self.candidates.get(key, [])[1:]:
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


def _check_split(row: list[str], suspects: list[int]) -> None:
    for place in suspects:
        if (
            row[place + 1]
            and _DECIMALS.fullmatch(row[place + 1])
            and re.fullmatch(r"[<-]?[0-9]+|[0-9]{1,3}\.[0-9]{3}|.*± ?[0-9]+", row[place])
        ):
            whole, tail = row[place : place + 2]
            raise LabError(
                f"{quoted(f'{whole},{tail}')} may be one number that was cut at its comma. If it is, "
                f"put it in quotation marks; if not, write {whole}.0 for the first."
            )
