"""What a user says of their own pool at the start: its columns, ranges and objectives."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from string import ascii_uppercase

from coflab import limits
from coflab.arguments import checked_text, several
from coflab.db.rows import Objective, Parameter
from coflab.domain.properties import Named, read_name
from coflab.domain.spelling import keyword, parse_number, quoted
from coflab.errors import LabError
from coflab.pool.candidates import RESERVED
from coflab.pool.problem import NUMBER
from coflab.sheets.pool_file import Columns

# Each name with its goal, or words such as "yield" and "cost:min".
Goals = Mapping[str, str] | Sequence[str]
# Each name with its ends, or words such as "temperature=20..120".
Ranges = Mapping[str, Sequence[float]] | Sequence[str]
MOST_RANGES = 30
NARROWEST = 1e-9  # Of a range, as a share of its ends. Points are told apart by twelve digits.
_IS_MAX = {word + ending: word == "max" for word in ("max", "min") for ending in ("", "imize", "imise")}


@dataclass(frozen=True)
class Plan:
    """The columns, objectives and ranges that a user named for a new pool."""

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
        """Check the options of `lab init` or `Campaign.create`, and build the plan from them."""
        columns = Columns(
            smiles=several(smiles),
            numeric=several(numeric),
            categorical=several(categorical),
            known=several(known),
        )
        goals = read_goals(objectives, maximize=bool(maximize))
        spans = read_ranges(ranges)
        check_columns(columns, spans)
        return cls(
            columns=columns,
            objectives=goals,
            ranges=spans,
            maximize=bool(maximize),
            is_detailed=bool(goals or spans or categorical or known),
        )


def check_columns(columns: Columns, ranges: Sequence[Parameter]) -> None:
    """Refuse too many SMILES columns, and any name that is blank, reserved or used twice."""
    if len(columns.smiles) > len(ascii_uppercase):
        raise LabError(f"A pool can have at most {len(ascii_uppercase)} SMILES columns.", "Use fewer.")
    names = [*columns.inputs, *columns.known, *(span.name for span in ranges)]
    for name in names:
        if not isinstance(name, str) or name in RESERVED or not name.strip():
            raise LabError(f"A pool's column cannot be called '{name}'.", "Rename it.")
        if names.count(name) > 1:
            raise LabError(f"The column '{name}' is named twice.", "Name it once.")


def read_ranges(given: Ranges | None) -> tuple[Parameter, ...]:
    """Return a numeric parameter for each range, given as a mapping or as "temperature=20..120"."""
    fix = 'Write it as in $range temperature=20..120, or in Python {"temperature": (20, 120)}.'
    if not isinstance(given, Iterable | None):
        raise LabError(f"{given!r} names no range.", fix)
    pairs: Iterable[tuple[object, object]]
    if isinstance(given, Mapping):
        pairs = given.items()
    else:
        pairs = [_split_range(word) for word in several(given)]
    found: dict[str, Parameter] = {}
    for label, ends in pairs:
        name = " ".join(checked_text(label, "name").split())
        both_ends = []
        if isinstance(ends, Iterable) and not isinstance(ends, str):
            both_ends = list(ends)
        if len(both_ends) != 2 or not name or re.search("[=,;]", name):
            raise LabError(f"The range {quoted(name)} needs a name without = , or ; and two ends.", fix)
        low, high = map(_end, both_ends)
        if not high - low > NARROWEST * max(abs(low), abs(high), NARROWEST):
            cause = f"The range of {name}, from {low:g} to {high:g}, holds nothing."
            raise LabError(cause, "Give the low end first, and a higher one after it.")
        if keyword(name) in found:
            raise LabError(f"{name} has two ranges.", "Give it one.")
        found[keyword(name)] = Parameter(name, NUMBER, low, high)
    if len(found) > MOST_RANGES:
        raise LabError(f"{len(found)} ranges are over the limit of {MOST_RANGES}.", "Use fewer.")
    return tuple(found.values())


def _split_range(word: object) -> tuple[str, list[str]]:
    name, _, ends = str(word).rpartition("=")
    return name, re.split(r"\.{2,3}", ends)


def _end(given: object) -> float:
    end = given
    if isinstance(given, str):
        end = parse_number(given.strip())
    if isinstance(end, bool) or not isinstance(end, Real) or not abs(float(end)) <= limits.VALUE:
        raise LabError(f"{given!r} cannot be the end of a range.", "Give a finite number.")
    return float(end)


def read_goals(given: Goals | None, *, maximize: bool) -> tuple[Objective, ...]:
    """Return the objectives in the order given.

    `maximize` is the direction of the first, if that states none. Any later one is maximised unless it says
    otherwise.
    """
    if not isinstance(given, Iterable | None):
        raise LabError(f"{given!r} names no objective.", 'Give them as in {"yield": "max", "cost": "min"}.')
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        pairs = [*map(_split_goal, several(given))]
    found: dict[str, Objective] = {}
    for typed, goal in pairs:
        name = read_name(checked_text(typed, "name"), known=False).name
        is_max: bool | None
        if goal == "":
            is_max = maximize or bool(found)
        else:
            is_max = _IS_MAX.get(str(goal).strip().casefold())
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


def _split_goal(word: object) -> tuple[str, str]:
    """Split "cost:min" into its name and goal. A colon inside a name, as in "E:Z ratio", starts no goal."""
    name, colon, goal = str(word).rpartition(":")
    is_goal = colon and (goal.strip().casefold() in _IS_MAX or (goal.strip().isalpha() and goal.islower()))
    if is_goal:
        return name, goal
    return str(word), ""
