"""How numbers and counts are put into words, the same way everywhere."""

import math
from collections.abc import Sequence

from coflab.errors import Line

LISTED_LINES = 20
LONGEST_TYPED = 9  # Characters.
NOISE = 1e-9  # A relative error this small is what arithmetic leaves of a perfect fit.
# What a chemist calls each kind of change, by the word that the file logs it under.
CHANGE_TAGS = {
    "add": "new candidate",
    "add candidates": "new candidates",
    "add monomers": "new monomers",
    "allow": "allowed again",
    "amend": "correction",
    "bands": "band energies",
    "calibration": "calibration curve",
    "cancel": "work cancelled",
    "claim": "who does it",
    "conditions": "standard conditions",
    "confirm": "value checked",
    "exclude": "excluded",
    "fail": "failed synthesis",
    "forget name": "name removed",
    "import": "from a sheet",
    "init": "campaign started",
    "linkages": "linkages in play",
    "name": "name given",
    "notice": "warning",
    "objective": "objective",
    "pick": "own choice",
    "plan": "experiments planned",
    "plate": "plate layout",
    "propose": "batch proposed",
    "pxrd": "PXRD pattern",
    "recipes": "house recipe",
    "record": "result",
    "restore": "backup restored",
    "retract": "retraction",
    "retry": "another try",
    "rules": "chemical rule",
    "stock": "monomer stock",
    "tier": "kind of quick test",
    "uvvis": "UV-vis spectrum",
    "vary": "conditions to try",
}


def change_tag(action: str) -> str:
    """Return a chemist's words for a kind of change in the history."""
    return CHANGE_TAGS.get(action, action)


def exact(value: float, bound: str | None = None) -> str:
    """Write a measured value with all its digits. It has no grouping, so it can be typed back in."""
    return f"{bound or ''}{value:.10g}"


def exact_or_blank(value: float | None) -> str:
    """Write a value for a field that can be edited, which is blank if there is no value."""
    if value is None:
        return ""
    return exact(value)


def shown(value: float, bound: str | None = None, count: int = 1) -> str:
    """Write a measured value for reading: as it was typed, or to five digits if it was worked out.

    A mean of `count` values was worked out, and so was a value that is longer than anyone types.
    """
    if count > 1 or len(exact(value)) > LONGEST_TYPED:
        value = _to_digits(value, 5)
    return exact(value, bound)


def with_error(value: float, error: float | None, bound: str | None = None) -> str:
    """Write a value with its error to two digits, and no finer than that: 4512.3 and 68.3 give 4512 ± 68."""
    if not error or error < NOISE * abs(value):
        return shown(value, bound)
    return f"{shown(round(value, _places(error, 2)), bound)} ± {exact(_to_digits(error, 2))}"


def _to_digits(value: float, digits: int) -> float:
    if value and math.isfinite(value):
        return round(value, _places(value, digits))
    return value


def _places(value: float, digits: int) -> int:
    """Return the decimal places that give so many significant digits. Whole numbers are never rounded."""
    return max(digits - 1 - math.floor(math.log10(abs(value))), 0)


def rounded(value: float, digits: int = 3) -> str:
    """Write an estimate to a few significant digits, with an exponent only if it is tiny or huge."""
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    places = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{round(value, places):.{max(places, 0)}f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun, as in "1 round" or "1,200 rounds"."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"


def listed_lines(lines: Sequence[Line]) -> str:
    """Write line numbers as in "lines 3, 7, 9". Those after the first `LISTED_LINES` are only counted."""
    lines = list(dict.fromkeys(lines))
    named = ", ".join(str(line).removeprefix("line ") for line in lines[:LISTED_LINES])
    if len(lines) > LISTED_LINES:
        named += f" and {len(lines) - LISTED_LINES:,} more"
    noun = "lines" if len(lines) > 1 else "line"
    return f"{noun} {named}"


def to_the_minute(stored: str) -> str:
    """Return a stored time as people read it, such as "2026-03-01 14:05". It is in UTC."""
    return stored[:16].replace("T", " ")
