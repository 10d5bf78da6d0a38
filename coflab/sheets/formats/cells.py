"""The cells of a workbook in a form that xlsx, xls and ods share, and the text that each cell shows.

A number is shown with all of its digits. A renderer would round it, so only the words, signs and scale of its
format are applied here.
"""

import operator
import re
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

from coflab.domain.spelling import quoted
from coflab.domain.units import looks_like_unit
from coflab.errors import LabError
from coflab.sheets.formats.grid import Place, StoredNumber, Unusable, printable

# Digits and signs as they look in superscript.
_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_GREEK = "αβχδεφγηιϕκλµνοπθρστυϖωξψζ"
_SYMBOL_FONT = str.maketrans(ascii_lowercase + "\uf06d\uf06c³£", _GREEK + "µλ≥≤")

# One token of an Excel number format: literal text, a test, the end of a section, or a run of digits.
_TOKEN = re.compile(
    r'(?is)"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^]-]*)[^]]*]'
    r"|\[(?P<test><=|>=|<>|[<>=]) ?(?P<limit>-?[0-9.]+)]|[_*].|\[[^]]*]|(?P<end>;)"
    r"|(?P<digits>(?:general|@|[0#?.][0#?.,]*(?:e[-+]0+| [#?]+/[0-9#?]+)?))|(?P<bare>.)"
)
_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}


class TextRun(NamedTuple):
    """A stretch of a cell's text in one font."""

    text: str
    struck: bool = False
    raised: bool = False
    font: str = ""

    def shown(self) -> str:
        """Return the text in plain letters: an m in the Symbol font is µ, and a raised 1 becomes ¹."""
        text = self.text
        if re.fullmatch(r"(?i)symbol ?(mt)?\d*", self.font):
            text = text.translate(_SYMBOL_FONT)
        if self.raised and re.fullmatch(r"\[?[a-z]]?", text):
            return f"^{text}"
        if self.raised:
            return text.translate(_RAISED)
        return text


class Cell(NamedTuple):
    """One cell as it was saved, without any words that were struck out.

    `value` is None for a formula that was never worked out.
    """

    value: object
    format: str = ""  # In Excel's notation, as is the formula.
    formula: str = ""
    struck: bool = False


@dataclass
class Worksheet:
    """The filled cells of one worksheet, with what is hidden, merged and commented on."""

    title: str
    hidden: bool
    cells: dict[Place, Cell] = field(default_factory=dict)
    hidden_lines: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # The first and last cell of each range.
    comments: dict[Place, str] = field(default_factory=dict)


def shown(cell: Cell) -> str:
    """Return the cell as text. A number keeps all its digits, and gains its format's words and scale."""
    value = cell.value
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float | int) and not isinstance(value, bool):
        return shown_number(value, cell.format)
    if isinstance(value, Unusable):
        return value
    if value is None:
        return ""
    return printable(str(value)).replace("\r\n", "\n").strip()


def from_runs(runs: list[TextRun]) -> Cell:
    """Return a cell made of the runs of its text, without those that are struck through."""
    kept = "".join(run.shown() for run in runs if not run.struck)
    if kept.strip():
        return Cell(kept)
    return Cell("".join(run.text for run in runs), struck=True)


class _Section(NamedTuple):
    """One of a format's parts between semicolons."""

    words: tuple[str, ...]  # Those before each run of digits, and those after the last.
    power: int  # Of ten: 2 for a percentage, and -3 for each comma that shows thousands.
    test: tuple[str, float] | None


def shown_number(value: float, code: str) -> str:
    """Return the text of a number under the Excel format `code`, without rounding it."""
    if code in ("", "General"):
        return StoredNumber(repr(value).removesuffix(".0"))
    words, power, _ = _section_for(value, _sections(code))
    if len(words) == 1:  # Words in place of the number, such as "<50" or "not run".
        return words[0].strip()
    if len(words) > 2:
        cause = f"The number format {quoted(code)} puts words among the digits of {value:g}."
        return Unusable.of(LabError(cause, "Format the cell as a plain number, or type what it should say."))
    if value < 0:  # The digits bring their own minus sign.
        before, after = (text.strip("-() ") for text in words)
    else:
        before, after = (text.strip() for text in words)
    if looks_like_unit(before):  # Such as a currency.
        before, after = "", before
    if power:
        digits = f"{Decimal(repr(value)).scaleb(power):f}"
    else:
        digits = repr(value).removesuffix(".0")
    if after in ("", "%"):
        return StoredNumber(f"{before}{digits}{after}")
    return StoredNumber(f"{before}{digits} {after}")


def _section_for(value: float, sections: tuple[_Section, ...]) -> _Section:
    """Return the section of a format that applies to the value.

    Unless they have tests of their own, the sections are for positive numbers, negative ones and zero.
    """
    positive = ">" if len(sections) > 2 else ">="
    usual = [(positive, 0.0), ("<", 0.0)]
    for section, unless_given in zip(sections[:-1], usual, strict=False):
        sign, limit = section.test or unless_given
        if _TESTS[sign](value, limit):
            return section
    last = sections[-1]
    if last.test and not _TESTS[last.test[0]](value, last.test[1]):
        return _Section(words=("", ""), power=0, test=None)
    return last


@lru_cache(maxsize=256)
def _sections(code: str) -> tuple[_Section, ...]:
    sections = []
    words = [""]
    power = 0
    test = None
    for token in _TOKEN.finditer(f"{code};"):
        if token["end"]:
            sections.append(_Section(tuple(words), power, test))
            words = [""]
            power = 0
            test = None
        elif token["test"]:
            test = token["test"], float(token["limit"])
        elif digits := token["digits"]:
            power -= 3 * (len(digits) - len(digits.rstrip(",")))
            if len(words) > 1 and not words[-1].strip():  # A space between digits only groups them.
                words.pop()
            words.append("")
        else:
            words[-1] += token["quoted"] or token["escaped"] or token["currency"] or token["bare"] or ""
            if token["bare"] == "%":
                power += 2
    return tuple(sections[:3])  # A fourth is for text.
