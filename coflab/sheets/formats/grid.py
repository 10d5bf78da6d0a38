"""A file as rows of text, before any column has a meaning."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from coflab import limits
from coflab.errors import LabError

# The reasons for which a row or a cell does not count.
HIDDEN = "hidden"
STRUCK = "struck through"
EMPTY_FORMULA = "a formula over empty cells"
SUMMARY = "a summary of other rows"
SKIPPED = "skipped, as asked"

Row = tuple[int, Sequence[str]]  # The line on which it starts, and its cells.
Place = tuple[int, int]  # A line, from 1, and a column, from 0.

# Control characters with any colour code that they start, and marks of no width.
_UNPRINTABLE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u2060\ufeff\ufffe\uffff](?:(?<=\x1b)\[[0-9;]*m)?"


class StoredNumber(str):
    """A workbook's number, with the unit that its format shows. Its decimal mark is always a point."""

    __slots__ = ()


def decimal_mark(cell: str, typed_mark: str | None) -> str | None:
    """Return a cell's decimal mark: a point in a workbook's number, and else that of the typed cells."""
    if isinstance(cell, StoredNumber):
        return "."
    return typed_mark


class Unusable(str):
    """A workbook's cell whose value cannot be trusted. Its text is the cause of the `refusal`."""

    refusal: LabError

    @classmethod
    def of(cls, refusal: LabError) -> "Unusable":
        """Return a cell for which `refusal` is raised if a reader comes to use it."""
        cell = cls(refusal.cause)
        cell.refusal = refusal
        return cell


@dataclass(frozen=True)
class Grid:
    """One worksheet, or a text file split at one separator. Empty rows are left out."""

    rows: list[Row]
    separator: str | None = None
    title: str = ""
    hidden: bool = False
    hidden_lines: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    # For each cell under a merged range: the range's first column, and its text.
    merged: dict[Place, tuple[int, str]] = field(default_factory=dict)
    void: dict[Place, str] = field(default_factory=dict)  # Cells that do not count, and why.
    comments: dict[Place, str] = field(default_factory=dict)


def too_many_rows(name: str) -> LabError:
    """Return the refusal of a file that is over the limit of rows."""
    return LabError(f"{name} has more than {limits.ROWS:,} rows, which is the limit.", "Split it into parts.")


def printable(text: str) -> str:
    """Return the text without control characters, colour codes and invisible marks.

    Tabs and line ends stay.
    """
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, "", text)


def is_formula(text: str) -> bool:
    """Return whether a spreadsheet would run the text, but for any apostrophes in front that keep it text."""
    return text.lstrip("'").startswith(("=", "+", "-", "@"))
