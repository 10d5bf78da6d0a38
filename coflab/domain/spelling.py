"""Words and numbers as people write them, brought to one spelling.

`plain` and `keyword` respell words, and `parse_number` reads a number with either decimal mark.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from coflab import limits
from coflab.errors import LabError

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

# Passed as `decimal` where nothing says which mark is meant, so that 3.100 is refused as well as 3,100.
UNSETTLED = "?"

# These match plain text. They are generous, so that a malformed number is refused whole, not cut short.
DIGITS = r"(?:[0-9]|[.,](?=[0-9]))(?:[0-9.,']| (?=[0-9]))*"
POWER = r"(?:[eE][-+]?[0-9]+| ?[x×X*·] ?10 ?(?:\^|\*\*|(?=-))[-+]?[0-9]+)"
NUMBER = rf"(?:[-+] ?)?{DIGITS}{POWER}?"

SPREADSHEET_ERROR = re.compile(
    r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|ERROR!|WERT!|BEZUG!|ZAHL!|NV|#+)|Err:\d{3}"
)
_PARTS = re.compile(rf"([-+]?) ?({DIGITS})({POWER})?")
_SIMPLE = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,30})?")
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_REPEATED = re.compile(r"[.,][0-9]{3}[.,]")
_READINGS = {
    ".": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([, '])[0-9]{3}(?:\2[0-9]{3})*)(?:\.(?P<tail>[0-9]*))?"),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([. '])[0-9]{3}(?:\2[0-9]{3})*)(?:,(?P<tail>[0-9]+))?"),
}
_DATE = re.compile(r"\d{1,4}([-./])\d{1,2}\1\d{1,4}\b.*|\d+:\d\d.*|\d{1,2}[-. ]+[A-Z][a-z]{2}([-. ]+\d+)?")
_FOOTNOTED = re.compile(r"[0-9.,]+\^[1-9a-z]")
_CURRENCY_FIRST = re.compile(rf"^([€$£¥₹₩]) ?({NUMBER})")
_QUANTITY = re.compile(rf"({NUMBER}) ?([^-+:0-9.,± ].*)?")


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


def parse_number(text: str, decimal: str | None = None) -> float:
    """Read a finite number.

    `decimal` is the decimal mark: ".", ",", UNSETTLED, or None for a number that is typed alone, where 3.100
    means 3.1.
    """
    if _SIMPLE.fullmatch(text) and (decimal in (None, ".") or "." not in text):
        return float(text) + 0.0
    if decimal == "," and _SIMPLE.fullmatch(swapped := text.replace(".", "?").replace(",", ".")):
        return float(swapped) + 0.0
    if len(text) > limits.TEXT_LENGTH:
        raise not_a_number(text)
    parts = _PARTS.fullmatch(plain(text))
    if not parts:
        raise not_a_number(text)
    sign, digits, power = parts.groups()
    exponent = "0"
    if power:
        exponent = re.findall(r"[-+]?[0-9]+", power)[-1]
    value = float(f"{sign}{_with_point(digits, decimal, scientific=bool(power))}e{exponent}")
    if not math.isfinite(value):
        raise LabError(f"{quoted(text)} is too large a number.", "Check its exponent.")
    return value + 0.0  # No negative zero.


def split_quantity(text: str, decimal: str | None = None) -> tuple[float, str]:
    """Return the number at the start of the text, and the unit after it ("" if there is none)."""
    if _SIMPLE.fullmatch(text):
        return parse_number(text, decimal), ""
    if len(text) > limits.TEXT_LENGTH:
        raise not_a_number(text)
    parts = _QUANTITY.fullmatch(plain(text))
    if not parts or _DATE.fullmatch(text):
        raise not_a_number(text)
    return parse_number(parts[1], decimal), (parts[2] or "").strip()


def currency_last(text: str) -> str:
    """Rewrite "€500" as "500 €", so that the currency is read as any other unit is."""
    return _CURRENCY_FIRST.sub(r"\2 \1", text)


def only_mark(text: str) -> str:
    """Return the decimal mark of a number that is too small to have a thousands mark."""
    return "," if "," in text else "."


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that the cells prove. 850,5 and 1.234.567 prove a comma, and 3.100 nothing."""
    marks: set[str] = set()
    for cell in cells:
        if "," not in cell and "." not in cell:
            continue
        other_mark = "," if "." in marks else "."
        if len(marks) == 1 and other_mark not in cell and not _REPEATED.search(cell):
            continue  # It cannot prove the other mark.
        # Only the value and its error count: a remark such as "pH 7.0" may follow another habit.
        for part in re.split(r"±|\+/?-", plain(cell[: limits.TEXT_LENGTH])):
            if number := _PARTS.search(part):
                fits = [mark for mark, reading in _READINGS.items() if reading.fullmatch(number[2])]
                if len(fits) == 1 and number[2][-1].isdigit():
                    marks.add(fits[0])
    return marks


def infer_decimal(cells: Iterable[str], otherwise: str | None = UNSETTLED) -> str | None:
    """Return the decimal mark that a column proves, UNSETTLED if it mixes both, or else `otherwise`."""
    return settled_mark(decimal_marks(cells), otherwise)


def settled_mark(proved: set[str], otherwise: str | None) -> str | None:
    """Return the one mark that was `proved`, UNSETTLED if both were, or `otherwise` if neither was."""
    if len(proved) > 1:
        return UNSETTLED
    return next(iter(proved), otherwise)


def unmistakable(value: float) -> str:
    """Write the number in full, so that nobody can take its point for a thousands mark."""
    text = repr(value)
    if _AMBIGUOUS.fullmatch(text.lstrip("-")):
        return text + "0"
    return text


def not_a_number(text: str) -> LabError:
    """Return the refusal for text that stands where a number should, with the likeliest cause."""
    text = text.strip()
    if not text:
        return LabError("A number is missing.", "Write one, such as 850.5.")
    if SPREADSHEET_ERROR.fullmatch(text):
        return LabError(f"{quoted(text)} is a spreadsheet error.", "Mend the formula, or type the value.")
    if text.startswith("="):
        fix = "Open the file in a spreadsheet program and save it, or type the value."
        return LabError(f"{quoted(text)} is a formula with no saved value.", fix)
    if _FOOTNOTED.fullmatch(plain(text)):
        cause = f"{quoted(text)} ends in a raised mark, and no footnote under the table starts with it."
        return LabError(cause, "Take the mark off, or add its footnote.")
    if _DATE.fullmatch(text):
        cause = f"{quoted(text)} is a date or a clock time, which a spreadsheet may have made of a number."
        return LabError(cause, "Format the cell as a number and type the value again.")
    return LabError(f"{quoted(text)} is not a number.", "Write it like 12978.7.")


def _with_point(digits: str, decimal: str | None, *, scientific: bool) -> str:
    """Return the digits with a decimal point and no grouping."""
    if _AMBIGUOUS.fullmatch(digits):
        if scientific or (decimal is None and "." in digits):
            return digits.replace(",", ".")
        if decimal not in _READINGS:
            cause = f"{quoted(digits)} is ambiguous: its mark could group thousands or start the decimals."
            whole = digits[:-4] + digits[-3:]
            raise LabError(cause, f"Write {whole} or {digits}0, or give a file's mark with $decimal.")
    marks: Iterable[str] = _READINGS
    if decimal in _READINGS:
        marks = [decimal]
    for mark in marks:
        if reading := _READINGS[mark].fullmatch(digits):
            return f"{re.sub('[^0-9]', '', reading[1])}.{reading['tail'] or 0}"
    if decimal in _READINGS and any(reading.fullmatch(digits) for reading in _READINGS.values()):
        raise LabError(f'{quoted(digits)} does not use the decimal mark "{decimal}".', "Write it with that.")
    raise not_a_number(digits)
