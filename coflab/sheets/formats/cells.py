"""What xlsx, xls and ods have in common. Each format is read into these, and treated alike from there."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from coflab.domain.units import looks_like_unit
from coflab.sheets.formats.grid import Place, StoredNumber, printable

_FORMAT_TOKEN = re.compile(r'(?is)"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*]|[_*].|\[[^]]*]|general|e[-+]|(.)')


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
    """The cell as text. A number keeps all its digits, and gains the unit or the % of its format."""
    value = cell.value
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) not in (float, int):
        return "" if value is None else printable(str(value)).replace("\r\n", "\n").strip()
    before, power, after = _dressing(cell.format)
    digits = f"{Decimal(repr(value)).scaleb(power):f}" if power else repr(value).removesuffix(".0")
    return StoredNumber(f"{before}{digits}{after}")


def unstruck(runs: list[tuple[str, bool]]) -> Cell:
    """A cell from the runs of its text, each struck through or not."""
    kept = "".join(text for text, struck in runs if not struck)
    return Cell(kept) if kept.strip() else Cell("".join(text for text, _ in runs), struck=True)


@lru_cache(maxsize=256)
def _dressing(code: str) -> tuple[str, int, str]:
    """What a number format puts before a number, the power of ten that it applies, and what it puts after."""
    words = marks = ""
    for *literals, bare in _FORMAT_TOKEN.findall(code):
        if bare == ";":
            break
        if bare in "0#?.,%@":
            marks += bare
            bare = ""
        words += "".join([*literals, bare])
    bound, unit = "<" * words.strip().startswith("<"), words.strip("< ")
    if "%" in marks:
        return bound, 2, "%"
    if not looks_like_unit(unit):
        return bound, 0, ""
    # Each comma after the digits shows the number in thousands.
    return bound, -3 * (len(marks) - len(marks.rstrip(","))), f" {unit}"
