"""COF ids as people type them."""

import re

from coflab.tables.spelling import keyword

_ID = re.compile(r"(?:cof ?[-_]? ?)?#? ?([0-9]{1,18})(?:[.,]0{1,2})?")


def cof_number(text: str) -> int | None:
    """343 for `cof-343`, `COF 343`, `343` or a spreadsheet's `343.0`. None for text of any other form."""
    match = _ID.fullmatch(keyword(text))
    return int(match[1]) if match else None
