"""COF ids as people type them."""

import re
from collections.abc import Sequence

from coflab.domain.spelling import keyword

_ID = re.compile(r"(?:cof ?[-_]? ?)?#? ?([0-9]{1,18})(?:[.,]0{1,2})?")


def cof_number(text: str) -> int | None:
    """Return 343 for `cof-343`, `COF 343`, `343` or a spreadsheet's `343.0`, and None for any other form."""
    match = _ID.fullmatch(keyword(text))
    return int(match[1]) if match else None


def counts_up(numbers: Sequence[int | None]) -> bool:
    """Return whether the numbers go 1, 2, 3, or 0, 1, 2, as those of rows do."""
    return any(list(numbers) == list(range(first, first + len(numbers))) for first in (0, 1))
