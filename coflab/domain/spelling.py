"""One spelling for the many ways in which people type the same thing."""

import re
import unicodedata
from collections.abc import Sequence

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_SUPERSCRIPT = re.compile(f"[{_RAISED}]+")
_SAME = str.maketrans(
    dict.fromkeys("−‐‑‒–—―˗﹣➖", "-")
    | dict.fromkeys("μΜ", "u")  # The capital is what upper-casing a heading makes of µ.
    | dict.fromkeys("’‘ʼ′", "'")
    | dict.fromkeys("∙⋅•・", "·")
    | dict.fromkeys("∕⁄", "/")
    | dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff\xad", "")
)
_NOT_STATED = re.compile(r"-{0,3}|[/?]|n/?a|n\.a\.?|nan|unknown|not (stated|given)|tbd")
_ID = re.compile(r"(?:cof ?[-_]? ?)?#? ?([0-9]{1,18})(?:[.,]0{1,2})?")
QUOTED_LENGTH = 60  # Enough to find the cell by.


def plain(text: str) -> str:
    """Return the text with ordinary digits, minus signs and spaces, `u` for µ and `^` before a power."""
    if not text.isascii():
        # Marked first, or normalising would turn 10³ into 103.
        text = unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"^\g<0>", text)).translate(_SAME)
    return " ".join(text.split())


def keyword(text: str) -> str:
    """Return the text as it is looked up in a list of words: plain, in lower case, with no closing stop."""
    return plain(text).casefold().rstrip(".! ")


def is_blank(text: str) -> bool:
    """Return whether the text is empty, or a mark such as "-" or "n/a" that stands for nothing."""
    return not text or (not text[-1].isdigit() and bool(_NOT_STATED.fullmatch(plain(text).casefold())))


def is_doi(citation: str) -> bool:
    """Return whether a citation is a DOI. Any other, such as "[12]", has meaning only in its own table."""
    return re.match(r"10\.[0-9]{4,9}/", citation) is not None


def quoted(text: str) -> str:
    """Quote a user's text for a message: on one line, cut short, and with no control characters."""
    start = text.strip()[: QUOTED_LENGTH + 1]
    shown = "".join(char if char.isprintable() else " " for char in start)
    if len(shown) > QUOTED_LENGTH:
        return f'"{shown[:QUOTED_LENGTH]}…"'
    return f'"{shown}"'


def as_text(value: str | float | None) -> str:
    """Return an option that was given as text or as a number, as text. None, NaN and NA give ""."""
    if value is None:
        return ""
    if not isinstance(value, str) and str(value) in ("nan", "NaN", "NaT", "<NA>"):
        return ""
    return str(value).strip()


def cof_number(text: str) -> int | None:
    """Return 343 for `cof-343`, `COF 343`, `343` or a spreadsheet's `343.0`, and None for any other form."""
    if match := _ID.fullmatch(keyword(text)):
        return int(match[1])
    return None


def counts_up(numbers: Sequence[int | None]) -> bool:
    """Return whether the numbers go 1, 2, 3, or 0, 1, 2, as those of rows do."""
    return any(list(numbers) == list(range(first, first + len(numbers))) for first in (0, 1))
