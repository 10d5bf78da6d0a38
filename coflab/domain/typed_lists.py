"""Splitting a list of numbers, as it is typed on one line or pasted from a spreadsheet."""

import math
import re
from itertools import pairwise

from coflab import limits
from coflab.domain.spelling import counts_up, plain, quoted
from coflab.errors import LabError

# Marks that part the items beyond doubt, the strongest first. Inside such an item, a space groups digits.
_SEPARATORS = (r"\r\n|[\r\n]", ";", r"\t", r",\s")
# A space starts a new item if a number follows that is no error, exponent or part of a unit.
_SPACE = re.compile(r"(?<![-/^±(<≤~≈]) (?=[<≤~≈]|-?[.,]?[0-9])(?!10 ?\^)(?<![^\W\d] (?=-1(?: |$)))")
_GROUPED = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?: [0-9]{3})+(?![0-9])")
_THREE_DIGITS = re.compile(r"[0-9]{3}(?![0-9])")
_LEADING_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
# A list is asked about if reading its spaces as thousands marks takes this factor out of its ups and downs.
# It lets "0 10 100" pass, and stops "1 500".
SMOOTHER = 15.0


def split_numbers(text: str) -> list[str]:
    """Return the items of a list in plain spelling. An empty cell gives "", and so does an empty list.

    A list that could be read in two ways, as "1 500 1 480" can, is refused.
    """
    if len(text) > limits.TEXT_LENGTH:
        raise LabError(f"The list {quoted(text)} is too long to type.", "Import it from a file.")
    text = text.strip().rstrip(";,").strip()
    for separator in _SEPARATORS:
        if re.search(separator, text):
            return _cells(text, separator)
    # Commas part the items only where nothing else does: in "0 12,5 25" they are decimal marks.
    line = plain(text)
    if _SPACE.search(line):
        items = _SPACE.split(line)
    else:
        items = line.split(",")
    _check_for_thousands(line, items)
    return items


def with_first_cell(text: str) -> str:
    """Rewrite a pasted row or column with semicolons if its first cell is empty, so trimming keeps it."""
    if not (re.match(r"\t|\r?\n", text) and re.search(r"[\t\n]", text.strip())):
        return text
    is_column = "\n" in text.strip()
    separator = r"\r?\n" if is_column else r"\t"
    return "; ".join(re.split(separator, text.rstrip()))


def _cells(text: str, separator: str) -> list[str]:
    """Split the text at `separator`, and refuse it if it is a table rather than one row or column."""
    cells = [cell.strip().rstrip(";,") for cell in re.split(separator, text)]
    for cell in cells:
        ungrouped = _GROUPED.sub("0", plain(cell))
        if re.search("[\t;]", cell) or _SPACE.search(ungrouped):
            raise LabError(
                f"{quoted(cell)} is more than one number, where the list should have one.",
                "Paste one column or one row, or put a semicolon after every number.",
            )
    items = [plain(cell) for cell in cells]
    if counts_up([_first_group(item) for item in items]):
        joined = "; ".join(item.replace(" ", "") for item in items)
        raise LabError(
            f"In {quoted('; '.join(items))}, the 1, 2 and so on may be thousands, or may number the rows.",
            f"Write {quoted(joined)}, or leave out the numbers of the rows.",
        )
    return items


def _first_group(item: str) -> int | None:
    """Return the 2 of "2 480", or None if the item's digits are not grouped by spaces."""
    if _GROUPED.fullmatch(item):
        return int(item.split()[0])
    return None


def _check_for_thousands(line: str, items: list[str]) -> None:
    """Refuse a list in which a space or a comma may be a thousands mark, and offer both readings."""
    joined = min((_with_thousands(items, digits) for digits in (1, 2)), key=_roughness)
    has_stray_zero = any(re.fullmatch("0[0-9]{2}", item) for item in items)
    if has_stray_zero:
        joined = _with_thousands(items, 2)
    is_smoother = _roughness(items) - _roughness(joined) > math.log(SMOOTHER)
    if joined != items and (has_stray_zero or is_smoother):
        raise LabError(
            f"{quoted(line)} could be {len(joined)} or {len(items)} numbers.",
            f"Write {quoted('; '.join(joined))} or {quoted('; '.join(items))}, whichever you mean.",
        )


def _with_thousands(items: list[str], digits: int) -> list[str]:
    """Join each number of at most so many `digits` to three digits that follow it."""
    joined: list[str] = []
    for item in items:
        if joined and re.fullmatch(f"[1-9][0-9]{{0,{digits - 1}}}", joined[-1]) and _THREE_DIGITS.match(item):
            joined[-1] += item
        else:
            joined.append(item)
    return joined


def _roughness(items: list[str]) -> float:
    """Return the sum of the steps from each positive number to the next, on a log scale."""
    sizes = [float(number[0]) for item in items if (number := _LEADING_NUMBER.match(item))]
    logs = [math.log(size) for size in sizes if 0 < size < math.inf]
    return sum(abs(after - before) for before, after in pairwise(logs))
