"""A file as rows of text, before any column has a meaning."""

import re
from dataclasses import dataclass, field

# Spreadsheets run a cell that starts with one of these. An apostrophe in front keeps it text.
FORMULA_START = re.compile(r"'*[=+\-@]")

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.


class StoredNumber(str):
    """A workbook's numeric cell. Its decimal mark is a point, whatever the text cells around it use."""


class UnsavedFormula(str):
    """A workbook's formula whose value was never worked out."""


@dataclass(frozen=True)
class Grid:
    """One worksheet, or a text file split at one separator. Empty rows are left out."""

    rows: list[Row]
    separator: str | None = None
    # For a cell under the top of a merged range, by (line, column): the top cell's text.
    merged: dict[tuple[int, int], str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u2060\ufeff\ufffe\uffff](?:(?<=\x1b)\[[0-9;]*m)?"
)


def printable(text: str) -> str:
    """The text without control characters, colour codes and invisible marks. Tabs and line ends stay."""
    return _UNPRINTABLE.sub("", text)
