"""Refusals: what the user did that cannot be carried out, and how to put it right."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

LISTED_ROWS = 200  # More than anyone mends in one sitting; the rest are counted.
OR_SKIP = "or leave a row out with $skip_row"  # For `refuse_rows`.
_FIELD = re.compile(r"(?<![^\s(])\$([a-z][a-z0-9_]*)")  # Not inside a word, such as a user's path.


class Line(NamedTuple):
    """Where a row stands in its file. The worksheet is named only where several are read."""

    number: int
    worksheet: str = ""

    def __str__(self) -> str:
        if self.worksheet:
            return f'line {self.number} of "{self.worksheet}"'
        return f"line {self.number}"


class UnclearName(NamedTuple):
    """A name in a file that was not understood, with the meanings that the user may choose from."""

    name: str = ""
    meanings: tuple[str, ...] = ()
    is_of_sheet: bool = False  # The words are not a name, and the answer holds only for this sheet.


NOTHING_UNCLEAR = UnclearName()


class BadRow(NamedTuple):
    """A row of a file that was refused, with why and how to mend it."""

    line: Line
    cause: str
    fix: str = ""
    unclear: UnclearName = NOTHING_UNCLEAR


def as_flag(field: str) -> str:
    """Return the command-line flag for an input: `dry_run` gives `--dry-run`."""
    return f"--{field.replace('_', '-')}"


class LabError(ValueError):
    """A refusal. Nothing was stored.

    The `fix` names an input as `$name`, with any value after it, and a command in backticks. The terminal
    words an input as a flag. A page words it as its own control, and a command as a link (`web/messages.py`).
    """

    def __init__(
        self,
        cause: object = "",
        fix: object = "",
        rows: Sequence[BadRow] = (),
        unclear: UnclearName = NOTHING_UNCLEAR,
    ) -> None:
        self.cause = str(cause)
        self.fix = str(fix)
        self.rows = rows
        self.unclear = unclear
        super().__init__(self.worded(as_flag))

    @property
    def fields(self) -> list[str]:
        """The names of the inputs that the fixes mention, in order."""
        return list(dict.fromkeys(_FIELD.findall(" ".join([self.fix, *(row.fix for row in self.rows)]))))

    def worded(self, name: Callable[[str], str]) -> str:
        """Return the whole message, with each `$input` in a fix written as `name(input)`."""

        def sentences(cause: str, fix: str) -> str:
            return f"{cause} {_FIELD.sub(lambda field: name(field[1]), fix)}".rstrip()

        lines = [f"  {row.line}: {sentences(row.cause, row.fix)}" for row in self.rows[:LISTED_ROWS]]
        if len(self.rows) > LISTED_ROWS:
            lines.append(f"  and {len(self.rows) - LISTED_ROWS:,} more")
        return "\n".join([sentences(self.cause, self.fix), *lines])

    def at(self, line: Line) -> BadRow:
        """Return this refusal as the fault of one line of a file."""
        return BadRow(line, self.cause, self.fix, self.unclear)


class Conflict(LabError):
    """A refusal because someone else changed the campaign first."""


class Unconfirmed(LabError):
    """A value looks like a slip, and there is someone to ask before it is stored."""


def refuse_rows(name: str, bad: Iterable[BadRow], otherwise: str = "") -> None:
    """Raise one error that lists every bad line of the file `name`, if there is any.

    `otherwise` is a clause that offers an alternative to mending the rows.
    """
    rows = sorted(set(bad), key=lambda row: (row.line.worksheet, row))
    if not rows:
        return
    count = len({row.line for row in rows})
    noun = "row" if count == 1 else "rows"
    cause = f"{name} has {count:,} bad {noun}, so nothing was stored."
    choices = ["Mend and try again"]
    if otherwise:
        choices.append(otherwise)
    if rows[0].line.worksheet:
        choices.append("or choose the worksheets to read with $sheet")
    raise LabError(cause, f"{', '.join(choices)}:", rows)
