"""How numbers and counts are put into words, the same way everywhere."""

import math
from collections.abc import Sequence

from coflab.errors import Line

LISTED_LINES = 20


def exact(value: float, bound: str | None = None) -> str:
    """Write a measured value with all its digits. It has no grouping, so it can be typed back in."""
    return f"{bound or ''}{value:.10g}"


def rounded(value: float, digits: int = 3) -> str:
    """Write an estimate to a few significant digits, with an exponent only if it is tiny or huge."""
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    places = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{round(value, places):.{max(places, 0)}f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun, as in "1 round" or "1,200 rounds"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed_lines(lines: Sequence[Line]) -> str:
    """Write line numbers as in "lines 3, 7, 9". Those after the first `LISTED_LINES` are only counted."""
    lines = list(dict.fromkeys(lines))
    more = f" and {len(lines) - LISTED_LINES:,} more" if len(lines) > LISTED_LINES else ""
    named = ", ".join(str(line).removeprefix("line ") for line in lines[:LISTED_LINES])
    return f"line{'s' if len(lines) > 1 else ''} {named}{more}"
