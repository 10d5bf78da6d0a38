"""Refusals: what the user did that cannot be carried out, and how to put it right."""

from collections.abc import Iterable
from typing import NamedTuple

LISTED_PROBLEMS = 200  # More than anyone mends in one sitting; the rest are counted.


class LabError(ValueError):
    """A refusal whose message names the cause and the fix. Nothing was stored."""


class Problem(NamedTuple):
    """What is wrong with one line of a file."""

    line: int
    cause: str


def refuse_rows(name: str, problems: Iterable[Problem]) -> None:
    """Raise one error that lists every bad line of the file `name`, if there is any."""
    ordered = sorted(set(problems))
    if not ordered:
        return
    lines = [f"  line {line}: {cause}" for line, cause in ordered[:LISTED_PROBLEMS]]
    if len(ordered) > LISTED_PROBLEMS:
        lines.append(f"  and {len(ordered) - LISTED_PROBLEMS:,} more")
    count = len({problem.line for problem in ordered})
    bad = "1 bad row" if count == 1 else f"{count:,} bad rows"
    raise LabError("\n".join([f"{name} has {bad}, so nothing was stored. Mend and try again:", *lines]))
