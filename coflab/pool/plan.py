"""What a user says of their own pool at the start: its columns, ranges and objectives."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from string import ascii_uppercase

from coflab import limits
from coflab.arguments import checked_text, several
from coflab.db.rows import Objective, Parameter
from coflab.domain.numbers import parse_number
from coflab.domain.properties import Named, read_name
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.pool.candidates import RESERVED
from coflab.pool.problem import NUMBER
from coflab.sheets.pool import Columns

# Each name with its goal, or words such as "yield" and "cost:min".
Goals = Mapping[str, str] | Sequence[str]
# Each name with its ends, or words such as "temperature=20..120".
Ranges = Mapping[str, Sequence[float]] | Sequence[str]
MOST_RANGES = 30
NARROWEST = 1e-9  # Of a range, as a share of its ends. Points are told apart by twelve digits.
_IS_MAX = {word + ending: word == "max" for word in ("max", "min") for ending in ("", "imize", "imise")}


@dataclass(frozen=True)
class Plan:
    columns: Columns
    objectives: tuple[Objective, ...]
    ranges: tuple[Parameter, ...]
    maximize: bool
    # Whether it says more than SMILES and numbers. If not, a pool of molecules takes no number unasked.
    is_detailed: bool

    @classmethod
    def of(
        cls,
        smiles: Sequence[str],
        numeric: Sequence[str],
        categorical: Sequence[str],
        known: Sequence[str],
        ranges: Ranges | None,
        objectives: Goals | None,
        *,
        maximize: bool,
    ) -> "Plan":
        columns = Columns(several(smiles), several(numeric), several(categorical), several(known))
        goals, spans = read_goals(objectives, maximize=bool(maximize)), read_ranges(ranges)
        check_columns(columns, spans)
        return cls(columns, goals, spans, bool(maximize), bool(goals or spans or categorical or known))


def check_columns(columns: Columns, ranges: Sequence[Parameter]) -> None:
    if len(columns.smiles) > len(ascii_uppercase):
        raise LabError(f"A pool can have at most {len(ascii_uppercase)} SMILES columns.", "Use fewer.")
    names = [*columns.inputs, *columns.known, *(one.name for one in ranges)]
    for name in names:
        if not isinstance(name, str) or name in RESERVED or not name.strip():
            raise LabError(f"A pool's column cannot be called '{name}'.", "Rename it.")
        if names.count(name) > 1:
            raise LabError(f"The column '{name}' is named twice.", "Name it once.")


def read_ranges(given: Ranges | None) -> tuple[Parameter, ...]:
    fix = 'Write it as in $range temperature=20..120, or in Python {"temperature": (20, 120)}.'
    if not isinstance(given, Iterable | None):
        raise LabError(f"{given!r} names no range.", fix)
    typed = [] if isinstance(given, Mapping) else [str(word).rpartition("=") for word in several(given)]
    pairs = [(name, re.split(r"\.{2,3}", ends)) for name, _, ends in typed]
    found: dict[str, Parameter] = {}
    for label, ends in given.items() if isinstance(given, Mapping) else pairs:
        name = " ".join(checked_text(label, "name").split())
        two = list(ends) if isinstance(ends, Iterable) and not isinstance(ends, str) else []
        if len(two) != 2 or not name or re.search("[=,;]", name):
            raise LabError(f"The range {quoted(name)} needs a name without = , or ; and two ends.", fix)
        low, high = map(_end, two)
        if not high - low > NARROWEST * max(abs(low), abs(high), NARROWEST):
            cause = f"The range of {name}, from {low:g} to {high:g}, holds nothing."
            raise LabError(cause, "Give the low end first, and a higher one after it.")
        if keyword(name) in found:
            raise LabError(f"{name} has two ranges.", "Give it one.")
        found[keyword(name)] = Parameter(name, NUMBER, low, high)
    if len(found) > MOST_RANGES:
        raise LabError(f"{len(found)} ranges are over the limit of {MOST_RANGES}.", "Use fewer.")
    return tuple(found.values())


def _end(given: object) -> float:
    end = parse_number(given.strip()) if isinstance(given, str) else given
    if isinstance(end, bool) or not isinstance(end, Real) or not abs(float(end)) <= limits.VALUE:
        raise LabError(f"{given!r} cannot be the end of a range.", "Give a finite number.")
    return float(end)


def read_goals(given: Goals | None, *, maximize: bool) -> tuple[Objective, ...]:
    """In the order given, or none. `maximize` is the direction of a first one that states none."""
    if not isinstance(given, Iterable | None):
        raise LabError(f"{given!r} names no objective.", 'Give them as in {"yield": "max", "cost": "min"}.')
    pairs = list(given.items()) if isinstance(given, Mapping) else [*map(_split, several(given))]
    found: dict[str, Objective] = {}
    for typed, goal in pairs:
        name = read_name(checked_text(typed, "name"), known=False).name
        is_max = _IS_MAX.get(str(goal).strip().casefold()) if goal != "" else maximize or bool(found)
        if is_max is None:
            raise LabError(f"The goal of {name} is {quoted(str(goal))}.", "Make it max or min.")
        if (key := Named(name).key) in found:
            raise LabError(
                f"{quoted(found[key].name)} and {quoted(name)} are one objective.", "Name it once."
            )
        if is_max and not (maximize or found):
            raise LabError(f"{name} is to be both maximised and minimised.", "Leave out $minimize.")
        found[key] = Objective(name, "", is_max)
    if len(found) > limits.GOALS:
        fix = "Leave some out. `lab objectives add` can make them thresholds later."
        raise LabError(f"{len(found)} goals are over the limit of {limits.GOALS}.", fix)
    return tuple(found.values())


def _split(word: object) -> tuple[str, str]:
    """A colon inside a name, as in "E:Z ratio", is no goal."""
    name, colon, goal = str(word).rpartition(":")
    is_goal = colon and (goal.strip().casefold() in _IS_MAX or (goal.strip().isalpha() and goal.islower()))
    return (name, goal) if is_goal else (str(word), "")
