"""What xlsx, xls and ods have in common. Each format is read into these, and treated alike from there."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from string import ascii_lowercase
from typing import NamedTuple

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
