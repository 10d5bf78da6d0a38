"""What a number shows under an Excel format, but with all of its digits.

A renderer would round the number too, so only the words, signs and scale of the format are applied here.
"""

import operator
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from coflab.domain.spelling import quoted
from coflab.domain.units import looks_like_unit
from coflab.errors import LabError
from coflab.sheets.formats.grid import StoredNumber, Unusable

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


class _Section(NamedTuple):
    """One of a format's parts between semicolons."""

    words: tuple[str, ...]  # Those before each run of digits, and those after the last.
    power: int  # Of ten: 2 for a percentage, and -3 for each comma that shows thousands.
    test: tuple[str, float] | None


def shown_number(value: float, code: str) -> str:
    if code in ("", "General"):
        return StoredNumber(repr(value).removesuffix(".0"))
    words, power, _ = _section_for(value, _sections(code))
    if len(words) == 1:  # Words in place of the number, such as "<50" or "not run".
        return words[0].strip()
    if len(words) > 2:
        cause = f"The number format {quoted(code)} puts words among the digits of {value:g}."
        return Unusable.of(LabError(cause, "Format the cell as a plain number, or type what it should say."))
    before, after = (text.strip("-() ") if value < 0 else text.strip() for text in words)
    if looks_like_unit(before):  # Such as a currency.
        before, after = "", before
    digits = f"{Decimal(repr(value)).scaleb(power):f}" if power else repr(value).removesuffix(".0")
    return StoredNumber(f"{before}{digits}{after}" if after in ("", "%") else f"{before}{digits} {after}")


def _section_for(value: float, sections: tuple[_Section, ...]) -> _Section:
    """Unless they have tests of their own, the sections are for positive numbers, negative ones and zero."""
    usual = [(">" if len(sections) > 2 else ">=", 0.0), ("<", 0.0)]
    for section, unless_given in zip(sections[:-1], usual, strict=False):
        sign, limit = section.test or unless_given
        if _TESTS[sign](value, limit):
            return section
    last = sections[-1]
    if last.test and not _TESTS[last.test[0]](value, last.test[1]):
        return _Section(("", ""), 0, None)
    return last


@lru_cache(maxsize=256)
def _sections(code: str) -> tuple[_Section, ...]:
    sections = []
    words, power, test = [""], 0, None
    for token in _TOKEN.finditer(f"{code};"):
        if token["end"]:
            sections.append(_Section(tuple(words), power, test))
            words, power, test = [""], 0, None
        elif token["test"]:
            test = token["test"], float(token["limit"])
        elif digits := token["digits"]:
            power -= 3 * (len(digits) - len(digits.rstrip(",")))
            # A space between digits only groups them.
            words = [*words[:-1], ""] if len(words) > 1 and not words[-1].strip() else [*words, ""]
        else:
            words[-1] += token["quoted"] or token["escaped"] or token["currency"] or token["bare"] or ""
            if token["bare"] == "%":
                power += 2
    return tuple(sections[:3])  # A fourth is for text.
