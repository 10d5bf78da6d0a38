"""Making a property a goal or a threshold, at any point of a campaign."""

import math
import re
import shlex
from numbers import Real

from coflab import limits
from coflab.arguments import checked_text
from coflab.db.rows import Objective
from coflab.domain.properties import CRYSTALLINITY, Named, read_name, unit_key
from coflab.domain.recipes import GRADES
from coflab.domain.records import Property
from coflab.errors import LabError
from coflab.loop.objectives.objective_values import GRADE, Scores, described
from coflab.loop.objectives.property_records import Properties, name_and_unit
from coflab.loop.outputs.setup_outputs import Goals
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.sheets.pool import heads
from coflab.surrogate.readiness import FEWEST_CANDIDATES
from coflab.wording import counted, exact

_LESS_IS_BETTER = re.compile(r"\b(costs?|price|waste|impurit(y|ies)|toxicity|loss|e factor|pmi)$")


def objectives(transactions: Transactions) -> Goals:
    """The goals and thresholds. The first is the one that a plain value is of."""
    return _listed(transactions.read())


def add_objective(
    transactions: Transactions,
    name: str,
    *,
    unit: str | None = None,
    minimize: bool = False,
    at_least: float | None = None,
    at_most: float | None = None,
    reason: str = "",
) -> Goals:
    """Make a property a goal, or with a limit a threshold. One that is there already is set afresh."""
    low, high = _limit(at_least, "at_least"), _limit(at_most, "at_most")
    if low is not None and high is not None and low > high:
        raise LabError(f"Nothing is at least {low:g} and at most {high:g}.", "Swap $at_least and $at_most.")
    if minimize and (low, high) != (None, None):
        raise LabError(
            "A threshold is met or not, so it has no direction.", "Leave out $minimize, or the limit."
        )
    with transactions.write() as (snapshot, store):
        problem, whole = snapshot.problem, " ".join(checked_text(name, "name").split())
        (typed, own), unit = name_and_unit(snapshot, whole), checked_text(unit, "unit")
        if own and unit and unit_key(own) != unit_key(unit):
            raise LabError(f"{typed} is given two units.", "Leave out $unit.")
        named, old = read_name(typed, known=bool(problem.conditions)), _found(snapshot, typed)
        if not old and any(heads(one, typed) for one in [*problem.roles, *problem.categorical]):
            raise LabError(f"{typed} is an input, and no number.", "Name something that is measured.")
        new = Objective(
            old.name if old else typed,
            _unit(snapshot, named, old, unit or own),
            not minimize,
            low,
            high,
        )
        if old == problem.objective:
            if minimize and old.maximize:
                raise LabError(
                    f"The direction of {old.name} was fixed when the campaign began.", "Leave out $minimize."
                )
            new = new._replace(maximize=problem.objective.maximize)
        if new == old:
            raise LabError(f"{new.name} is set so already.", "`lab objectives` lists them all.")
        _check([new if one == old else one for one in problem.objectives] + [new] * (not old))
        transactions.log(store, "objective", f"{new.name}: {described(Scores(snapshot), new).goal}", reason)
        store.append([new])
    goals = _listed(transactions.read())
    if old and old.is_goal and not old.maximize and new.is_goal and new.maximize:
        goals.notes.insert(0, f"Warning: {new.name} was minimised until now, and is maximised from here on.")
    return goals


def remove_objective(transactions: Transactions, name: str, *, reason: str = "") -> Goals:
    """Stop optimising a property. Its values stay."""
    with transactions.write() as (snapshot, store):
        problem, old = (
            snapshot.problem,
            _found(snapshot, name_and_unit(snapshot, checked_text(name, "name"))[0]),
        )
        if not old:
            names = ", ".join(one.name for one in problem.objectives)
            raise LabError(f"'{name[:80]}' is not an objective. They are: {names}.", "Name one of them.")
        if old == problem.objective:
            fix = f"`lab objectives add {old.name}` makes it a goal, or with $at_least a threshold."
            raise LabError(f"{old.name} is the first objective, which stays.", fix)
        _check([one for one in problem.objectives if one != old])
        transactions.log(store, "objective", f"{old.name}: removed", reason)
        store.append([old._replace(removed=True)])
    return _listed(transactions.read())


def _found(snapshot: Snapshot, name: str) -> Objective | None:
    def identity(text: str) -> tuple[str, float | None]:
        named = read_name(text, known=bool(snapshot.problem.conditions))
        return named.key, named.wavelength

    return next((one for one in snapshot.problem.objectives if identity(one.name) == identity(name)), None)


def _limit(value: object, field: str) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise LabError(f"Cannot use {value!r}.", f"Give ${field} a finite number.")
    return float(value)


def _unit(snapshot: Snapshot, named: Named, old: Objective | None, given: str) -> str:
    kept = old.unit if old and old == snapshot.problem.objective else Properties(snapshot).unit_of(named)
    if given and kept and unit_key(given) != unit_key(kept):
        raise LabError(f"{named} is kept in {kept} here, and not in '{given[:80]}'.", "Leave out $unit.")
    return kept or given


def _check(wanted: list[Objective]) -> None:
    goals = sum(one.is_goal for one in wanted)
    if not goals:
        raise LabError("That would leave only thresholds, and nothing to improve.", "Add another goal first.")
    if goals > limits.GOALS or len(wanted) > limits.OBJECTIVES:
        cause = f"That is over the limit of {limits.GOALS} goals, or {limits.OBJECTIVES} with the thresholds."
        raise LabError(cause, "Remove one, or make a goal a threshold with $at_least or $at_most.")


def _listed(snapshot: Snapshot) -> Goals:
    scores, problem, notes = Scores(snapshot), snapshot.problem, []
    goals = [described(scores, one) for one in problem.objectives]
    for objective, goal in zip(problem.objectives[1:], goals[1:], strict=True):
        named, means = scores.named(objective), scores.means(objective).values()
        if goal.goal == "max" and _LESS_IS_BETTER.search(named.key):
            command = shlex.join(["lab", "objectives", "add", goal.name, "--minimize"])
            notes.append(f"Warning: the highest {goal.name} is taken as best. `{command}` turns that round.")
        if goal.known:
            notes.append(f"{goal.name} is known beforehand, so it is not modelled.")
        elif goal.measured < FEWEST_CANDIDATES:
            notes.append(
                f"{goal.name} has values for {counted(goal.measured, snapshot.pool.noun)}, and steers "
                f"batches from {FEWEST_CANDIDATES}. Enter one with `lab record ID --also "
                f'"{goal.name}=VALUE"`.'
            )
        if len({one.wavelength for one in snapshot.of_kind(Property) if one.named.key == named.key}) > 1:
            notes.append(
                f"Of {named.name}, only the values "
                f"{f'at {named.wavelength:g} nm' if named.wavelength else 'with no wavelength'} count."
            )
        if named.key == CRYSTALLINITY and goal.unit in ("", GRADE) and problem.linkages:
            notes.append(f"Its grades are: {', '.join(f'{at} {word}' for at, word in enumerate(GRADES))}.")
        if goal.unit == "%" and goal.at_least and goal.at_least <= 1 < min(means, default=0):
            notes.append(f"Warning: {goal.name} is in percent, so this threshold is {exact(goal.at_least)}%.")
    taken = {str(scores.named(one)).casefold() for one in problem.objectives}
    return Goals(goals, [name for name in scores.measured if name.casefold() not in taken], notes)
