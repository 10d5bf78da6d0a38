"""Making a property a goal or a threshold, at any point of a campaign."""

import math
import re
import shlex
from numbers import Real

from coflab import limits
from coflab.arguments import Typed, checked_text
from coflab.arrays import FEWEST_CANDIDATES
from coflab.db.rows import Objective
from coflab.domain.inventory import currencies_in, parse_typed_price
from coflab.domain.lists import split_lists
from coflab.domain.properties import CRYSTALLINITY, KNOWN, Named, read_name, unit_factor, unit_key
from coflab.domain.recipes import GRADES
from coflab.domain.records import Property
from coflab.domain.spelling import currency_last, quoted, split_quantity
from coflab.domain.units import parse_rate, scaled
from coflab.errors import Conflict, LabError
from coflab.loop.objectives.objective_values import GRADE, Scores, described
from coflab.loop.outputs.common import Goal
from coflab.loop.outputs.setup_outputs import Goals
from coflab.loop.records.new_records import Properties, name_and_unit
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.sheets.pool_file import heads
from coflab.wording import counted, exact

_LESS_IS_BETTER = re.compile(r"\b(costs?|price|waste|impurit(y|ies)|toxicity|loss|e factor|pmi)$")


def objectives(transactions: Transactions) -> Goals:
    """List the goals and thresholds. A value that is recorded without a name is of the first."""
    return _listed(transactions.read())


def add_objective(
    transactions: Transactions,
    name: str,
    *,
    unit: str | None = None,
    minimize: bool = False,
    at_least: Typed = None,
    at_most: Typed = None,
    reason: str = "",
    only_new: bool = False,
) -> Goals:
    """Make a property a goal, or with a limit a threshold. `name` may be a list, as in "BET, retention".

    One that is there already is set afresh, or with `only_new` refused.
    """
    has_limit = at_least is not None or at_most is not None
    if minimize and has_limit:
        raise LabError(
            "A threshold is met or not, so it has no direction.", "Leave out the limit, or $minimize."
        )
    warnings = []
    with transactions.write() as (snapshot, store):
        names = _names(snapshot, name)
        if len(names) > 1 and (unit or has_limit):
            raise LabError("A unit or a limit belongs to one objective.", "Add them one at a time.")
        planned = list(snapshot.problem.objectives)
        for typed in names:
            old, new = _read_objective(snapshot, typed, unit, minimize=minimize)
            if old and only_new:
                raise Conflict(f"{old.name} is an objective already.", "Edit it in the list.")
            new = _with_limits(snapshot, new, at_least, at_most)
            if new == old:
                raise LabError(f"{new.name} is set so already.", "`lab objectives` lists them all.")
            planned = [*(objective for objective in planned if objective not in (old, new)), new]
            _check_count(planned)
            goal = described(Scores(snapshot), new).goal
            transactions.log(store, "objective", f"{new.name}: {goal}", reason)
            store.append([new])
            if old and old.is_goal and not old.maximize and new.is_goal and new.maximize:
                warnings.append(
                    f"Warning: {new.name} was minimised until now, and is maximised from here on."
                )
    goals = _listed(transactions.read())
    goals.notes[:0] = warnings
    return goals


def _names(snapshot: Snapshot, text: str) -> list[str]:
    """Return the names in a list. One that the campaign uses already is taken whole, commas and all."""
    text = checked_text(text, "name")
    problem = snapshot.problem
    in_use = [*(objective.name for objective in problem.objectives), *problem.numeric, *problem.known]
    in_use += [record.quantity for record in snapshot.of_kind(Property)]
    if Named(text).key in {Named(name).key for name in in_use}:
        return [text]
    return split_lists([text]) or [text]


def _read_objective(
    snapshot: Snapshot, name: str, unit: str | None, *, minimize: bool
) -> tuple[Objective | None, Objective]:
    """Return the objective of this name, if there is one, and the goal that is to take its place."""
    problem = snapshot.problem
    typed, unit = _read_name_and_unit(snapshot, name, unit)
    named = read_name(typed, known=bool(problem.conditions))
    old = _find_objective(snapshot, typed)
    if not old and any(heads(column, typed) for column in [*problem.roles, *problem.categorical]):
        raise LabError(f"{typed} is an input, and no number.", "Name something that is measured.")
    new = Objective(name=typed, unit=_unit(snapshot, named, old, unit), maximize=not minimize)
    if old:
        new = new._replace(name=old.name)
    if old == problem.objective:
        if minimize and old.maximize:
            raise LabError(
                f"The direction of {old.name} was fixed when the campaign began.", "Leave out $minimize."
            )
        new = new._replace(maximize=problem.objective.maximize)
    return old, new


def _with_limits(snapshot: Snapshot, objective: Objective, at_least: Typed, at_most: Typed) -> Objective:
    low = _limit(snapshot, objective, at_least, "at_least")
    high = _limit(snapshot, objective, at_most, "at_most")
    if low is not None and high is not None and low > high:
        raise LabError(f"Nothing is at least {low:g} and at most {high:g}.", "Swap $at_least and $at_most.")
    return objective._replace(at_least=low, at_most=high)


def remove_objective(transactions: Transactions, name: str, *, reason: str = "") -> Goals:
    """Stop optimising a property. Its values stay."""
    with transactions.write() as (snapshot, store):
        problem = snapshot.problem
        typed, _ = name_and_unit(snapshot, checked_text(name, "name"))
        old = _find_objective(snapshot, typed)
        if not old:
            names = ", ".join(objective.name for objective in problem.objectives)
            raise LabError(f"'{name[:80]}' is not an objective. They are: {names}.", "Name one of them.")
        if old == problem.objective:
            fix = f"Make it a goal with `lab objectives add {old.name}`, or a threshold with $at_least."
            raise LabError(f"{old.name} is the first objective, which stays.", fix)
        _check_count([objective for objective in problem.objectives if objective != old])
        transactions.log(store, "objective", f"{old.name}: removed", reason)
        store.append([old._replace(removed=True)])
    return _listed(transactions.read())


def _read_name_and_unit(snapshot: Snapshot, name: str, unit: str | None) -> tuple[str, str]:
    """Return an objective's name and its unit, which may be given apart or at the end of the name."""
    name, in_name = name_and_unit(snapshot, " ".join(checked_text(name, "name").split()))
    unit = checked_text(unit, "unit")
    if in_name and unit and unit_key(in_name) != unit_key(unit):
        raise LabError(f"{name} is given two units.", "Leave out $unit.")
    return name, unit or in_name


def _find_objective(snapshot: Snapshot, name: str) -> Objective | None:
    def identity(text: str) -> tuple[str, float | None]:
        named = read_name(text, known=bool(snapshot.problem.conditions))
        return named.key, named.wavelength

    for objective in snapshot.problem.objectives:
        if identity(objective.name) == identity(name):
            return objective
    return None


def _limit(snapshot: Snapshot, objective: Objective, value: object, field: str) -> float | None:
    """Return a limit in the objective's unit, from a number or from text such as "80%" or "€500"."""
    if value is None:
        return None
    if isinstance(value, str):
        return _typed_limit(snapshot, objective, value.strip(), field)
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise LabError(f"Cannot use {value!r}.", f"Give ${field} a finite number.")
    return float(value)


def _typed_limit(snapshot: Snapshot, objective: Objective, text: str, field: str) -> float:
    """Read a limit from text, and convert it to the objective's unit."""
    problem = snapshot.problem
    currencies = currencies_in(text)
    if currencies and (not objective.unit or currencies == currencies_in(objective.unit)):
        return parse_typed_price(text)
    try:
        number, unit = split_quantity(currency_last(text))
    except LabError as error:
        raise LabError(error.cause, f"Give ${field} a number, such as 80 or 80%.") from None
    if unit_key(unit) in ("", unit_key(objective.unit)):
        return number
    if problem.conditions and objective.name == problem.objective.name:
        return parse_rate(text, reaction=problem.reaction).value
    named = read_name(objective.name, known=bool(problem.conditions))
    if problem.conditions and named.name in KNOWN:
        return scaled(number, unit_factor(named, unit))
    if unit != "%" or objective.unit:
        if objective.unit:
            how = f"in {objective.unit}"
        else:
            how = "with no unit"
        raise LabError(f"{objective.name} is kept {how}, unlike {quoted(text)}.", f"Give ${field} that way.")
    values = Scores(snapshot).means(objective).values()
    if values and max(values) <= 1 < number:
        raise LabError(
            f"No {objective.name} so far is above 1, so {quoted(text)} could mean {number / 100:g}.",
            f"Give ${field} as {number / 100:g} or as {number:g}, with no sign.",
        )
    return number


def _unit(snapshot: Snapshot, named: Named, old: Objective | None, given: str) -> str:
    """Return the unit that a property is kept in already, or else the `given` one. They must not differ."""
    kept: str | None
    if old and old == snapshot.problem.objective:
        kept = old.unit
    else:
        kept = Properties(snapshot).unit_of(named)
    if given and kept and unit_key(given) != unit_key(kept):
        raise LabError(f"{named} is kept in {kept} here, and not in '{given[:80]}'.", "Leave out $unit.")
    return kept or given


def _check_count(planned: list[Objective]) -> None:
    """Refuse a set of objectives that has no goal, or too many."""
    goals = sum(objective.is_goal for objective in planned)
    if not goals:
        raise LabError("That would leave only thresholds, and nothing to improve.", "Add another goal first.")
    if goals > limits.GOALS or len(planned) > limits.OBJECTIVES:
        cause = f"That is over the limit of {limits.GOALS} goals, or {limits.OBJECTIVES} with the thresholds."
        raise LabError(cause, "Remove one, or make a goal a threshold with $at_least or $at_most.")


def _listed(snapshot: Snapshot) -> Goals:
    """Describe the objectives, and name the measured properties that could become one."""
    scores = Scores(snapshot)
    current = snapshot.problem.objectives
    goals = [described(scores, objective) for objective in current]
    notes = []
    for objective, goal in zip(current[1:], goals[1:], strict=True):
        notes += _on_objective(scores, objective, goal)
    taken = {str(scores.named(objective)).casefold() for objective in current}
    return Goals(goals, [name for name in scores.measured if name.casefold() not in taken], notes)


def _on_objective(scores: Scores, objective: Objective, goal: Goal) -> list[str]:
    """Return what a user should know of how a further objective is used."""
    snapshot = scores.snapshot
    named = scores.named(objective)
    notes = []
    if goal.goal == "max" and _LESS_IS_BETTER.search(named.key):
        command = shlex.join(["lab", "objectives", "add", goal.name, "--minimize"])
        notes.append(f"Warning: the highest {goal.name} is taken as best. Turn that round with `{command}`.")
    if goal.known:
        notes.append(f"{goal.name} is known beforehand, so it is not modelled.")
    elif goal.measured < FEWEST_CANDIDATES:
        notes.append(
            f"{goal.name} has values for {counted(goal.measured, snapshot.pool.noun)}, and steers "
            f"batches from {FEWEST_CANDIDATES}. Enter one with `lab record ID --also NAME=VALUE`."
        )
    wavelengths = {
        record.wavelength for record in snapshot.of_kind(Property) if record.named.key == named.key
    }
    if len(wavelengths) > 1:
        if named.wavelength:
            which = f"at {named.wavelength:g} nm"
        else:
            which = "with no wavelength"
        notes.append(f"Of {named.name}, only the values {which} count.")
    if named.key == CRYSTALLINITY and goal.unit in ("", GRADE) and snapshot.problem.linkages:
        notes.append(f"Its grades are: {', '.join(f'{at} {word}' for at, word in enumerate(GRADES))}.")
    lowest = min(scores.means(objective).values(), default=0)
    if goal.unit == "%" and goal.at_least and goal.at_least <= 1 < lowest:
        notes.append(f"Warning: {goal.name} is in percent, so this threshold is {exact(goal.at_least)}%.")
    return notes
