"""The objectives that a pool starts with."""

from collections.abc import Iterable, Mapping, Sequence

from coflab import limits
from coflab.arguments import checked_text, several
from coflab.db.rows import Objective
from coflab.errors import LabError
from coflab.tables.values.properties import Named, read_name
from coflab.tables.values.spelling import quoted

# Each name with its goal, or words such as "yield" and "cost:min".
Goals = Mapping[str, str] | Sequence[str]
_IS_MAX = {word + ending: word == "max" for word in ("max", "min") for ending in ("", "imize", "imise")}


def read_goals(given: Goals | None, maximize: bool) -> tuple[Objective, ...]:
    """In the order given, or none. `maximize` is the direction of a first one that states none."""
    if not isinstance(given, Iterable | None):
        raise LabError(f"{given!r} names no objective.", 'Give them as in {"yield": "max", "cost": "min"}.')
    pairs = list(given.items()) if isinstance(given, Mapping) else [*map(_split, several(given))]
    found: dict[str, Objective] = {}
    for typed, goal in pairs:
        name = read_name(checked_text(typed, "name"), False).name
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
