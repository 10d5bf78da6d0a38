"""What xlsx, xls and ods have in common. Each format is read into these, and treated alike from there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from itertools import product
from string import ascii_lowercase
from typing import NamedTuple

from openpyxl.utils import get_column_letter, range_boundaries

from coflab.domain.numbers import SPREADSHEET_ERROR
from coflab.sheets.formats.grid import Place, Unusable, printable
from coflab.sheets.formats.number_formats import shown_number

_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_GREEK = "αβχδεφγηιϕκλµνοπθρστυϖωξψζ"
_SYMBOL_FONT = str.maketrans(ascii_lowercase + "\uf06d\uf06c³£", _GREEK + "µλ≥≤")


class Run(NamedTuple):
    """A stretch of a cell's text in one font."""

    text: str
    struck: bool = False
    raised: bool = False
    font: str = ""

    def shown(self) -> str:
        """In plain letters: an m in the Symbol font is µ, and a raised 1 is no digit of a number."""
        text = (
            self.text.translate(_SYMBOL_FONT)
            if re.fullmatch(r"(?i)symbol ?(mt)?\d*", self.font)
            else self.text
        )
        if self.raised and re.fullmatch(r"\[?[a-z]]?", text):
            return f"^{text}"
        return text.translate(_RAISED) if self.raised else text


class Cell(NamedTuple):
    """`value` is None for a formula that was never worked out. Words struck out of a text are gone."""

    value: object
    format: str = ""  # In Excel's notation, as is the formula.
    formula: str = ""
    struck: bool = False


@dataclass
class Worksheet:
    title: str
    hidden: bool
    cells: dict[Place, Cell] = field(default_factory=dict)
    hidden_lines: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # The first and last cell of each range.
    comments: dict[Place, str] = field(default_factory=dict)


def shown(cell: Cell) -> str:
    """The cell as text. A number keeps all its digits, and gains the words and the scale of its format."""
    value = cell.value
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float | int) and not isinstance(value, bool):
        return shown_number(value, cell.format)
    if isinstance(value, Unusable):
        return value
    return "" if value is None else printable(str(value)).replace("\r\n", "\n").strip()


def from_runs(runs: list[Run]) -> Cell:
    """A cell from the runs of its text, without those that are struck through."""
    kept = "".join(run.shown() for run in runs if not run.struck)
    return Cell(kept) if kept.strip() else Cell("".join(run.text for run in runs), struck=True)


_ADDRESS = r"\$?[A-Z]{1,3}\$?[0-9]+"
_REFERENCE = re.compile(
    rf"\"[^\"]*\"|(?:'?(?P<title>(?<=')[^']+|[\w.]+)'?!)?(?<!\w)(?P<range>{_ADDRESS}(?::{_ADDRESS})?)(?![\w(])"
    r"|\[(?:\[#This Row],\s*|@)\[?(?P<heading>[^]]+)"
)
_TESTS_INPUT = re.compile(r"\b(IFS?|ISBLANK|ISNUMBER)\(", re.IGNORECASE)
_SKIPS_BLANKS = re.compile(r"\b(SUM|AVERAGE|MEDIAN|MIN|MAX|STDEV[.\w]*)\(", re.IGNORECASE)
_DEEPEST = 30  # Formulas followed through one another, which also ends a circular reference.


class Verdict(NamedTuple):
    empty: bool = False  # The cell holds nothing, or a formula over nothing.
    doubt: str = ""  # An empty cell that was taken for 0 on the way to a value that looks real.


class Formulas:
    def __init__(self, worksheets: list[Worksheet]) -> None:
        self._sheets = {sheet.title: sheet for sheet in worksheets}
        self._known: dict[tuple[str, Place], Verdict] = {}
        self._extent = cache(self._last_place)
        self._columns = cache(self._columns_by_text)

    def verdict(self, title: str, place: Place, depth: int = 0) -> Verdict:
        cell = self._sheets[title].cells.get(place)
        if cell is None or cell.value == "":
            return Verdict(empty=True)
        if not cell.formula or depth > _DEEPEST:
            return Verdict()
        if (title, place) not in self._known:
            self._known[title, place] = self._judge(title, place, depth + 1)
        return self._known[title, place]

    def sums_its_column(self, title: str, place: Place) -> bool:
        formula = self._sheets[title].cells[place].formula
        if not _SKIPS_BLANKS.search(formula):
            return False
        inputs = self._inputs(title, place[0], formula)
        return {(source, one[1], other[1]) for source, one, other in inputs} == {(title, place[1], place[1])}

    def _judge(self, title: str, place: Place, depth: int) -> Verdict:
        value, _, formula, _ = self._sheets[title].cells[place]
        lacking, in_row, doubt = "", [], ""
        for source, first, last in self._inputs(title, place[0], formula):
            bottom, right = map(min, last, self._extent(source))
            cells = product(range(first[0], bottom + 1), range(first[1], right + 1))
            verdicts = (self.verdict(source, cell, depth) for cell in cells)
            found = next((verdict for verdict in verdicts if not verdict.empty), Verdict(empty=True))
            doubt = doubt or found.doubt
            if found.empty:
                lacking = lacking or f"{get_column_letter(first[1] + 1)}{first[0]}"
            if first[0] == place[0] or source != title:
                in_row.append(found.empty)
        if not lacking:
            return Verdict(doubt=doubt)
        is_number = isinstance(value, int | float)
        if (isinstance(value, int | float) and value <= 0) or SPREADSHEET_ERROR.fullmatch(str(value)):
            return Verdict(empty=True)
        if _TESTS_INPUT.search(formula):
            return Verdict()
        if in_row and all(in_row):
            return Verdict(empty=True)
        return Verdict(doubt=lacking if is_number and not _SKIPS_BLANKS.search(formula) else doubt)

    def _inputs(self, title: str, line: int, formula: str) -> Iterator[tuple[str, Place, Place]]:
        """The worksheet and the corners of each range that the formula names."""
        for reference in _REFERENCE.finditer(formula):
            source = reference["title"] or title
            if reference["range"] and source in self._sheets:
                left, top, right, bottom = range_boundaries(reference["range"])
                yield source, (top, left - 1), (bottom, right - 1)
            elif reference["heading"] and reference["heading"] in self._columns(title):
                place = line, self._columns(title)[reference["heading"]]
                yield title, place, place

    def _last_place(self, title: str) -> tuple[int, ...]:
        return tuple(map(max, zip((0, 0), *self._sheets[title].cells, strict=True)))

    def _columns_by_text(self, title: str) -> dict[object, int]:
        return {cell.value: column for (_, column), cell in reversed(self._sheets[title].cells.items())}
