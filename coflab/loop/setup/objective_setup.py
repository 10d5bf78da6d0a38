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
from coflab.loop.outputs.setup_outputs import Goal, Goals
from coflab.loop.records.property_records import Properties, name_and_unit
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.sheets.candidate_table import heads
from coflab.surrogate.readiness import FEWEST_CANDIDATES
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
        problem = snapshot.problem
        typed, unit = _read_name_and_unit(snapshot, name, unit)
        named = read_name(typed, known=bool(problem.conditions))
        old = _find_objective(snapshot, typed)
        if not old and any(heads(column, typed) for column in [*problem.roles, *problem.categorical]):
            raise LabError(f"{typed} is an input, and no number.", "Name something that is measured.")
        new = Objective(
            name=old.name if old else typed,
            unit=_unit(snapshot, named, old, unit),
            maximize=not minimize,
            at_least=low,
            at_most=high,
        )
        if old == problem.objective:
            if minimize and old.maximize:
                raise LabError(
                    f"The direction of {old.name} was fixed when the campaign began.", "Leave out $minimize."
                )
            new = new._replace(maximize=problem.objective.maximize)
        if new == old:
            raise LabError(f"{new.name} is set so already.", "`lab objectives` lists them all.")
        others = [objective for objective in problem.objectives if objective != old]
        _check_count([*others, new])
        transactions.log(store, "objective", f"{new.name}: {described(Scores(snapshot), new).goal}", reason)
        store.append([new])
    goals = _listed(transactions.read())
    if old and old.is_goal and not old.maximize and new.is_goal and new.maximize:
        goals.notes.insert(0, f"Warning: {new.name} was minimised until now, and is maximised from here on.")
    return goals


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
            fix = f"`lab objectives add {old.name}` makes it a goal, or with $at_least a threshold."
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


def _limit(value: object, field: str) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise LabError(f"Cannot use {value!r}.", f"Give ${field} a finite number.")
    return float(value)


def _unit(snapshot: Snapshot, named: Named, old: Objective | None, given: str) -> str:
    """Return the unit that a property is kept in already, or else the `given` one. They must not differ."""
    kept = old.unit if old and old == snapshot.problem.objective else Properties(snapshot).unit_of(named)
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
        notes.append(f"Warning: the highest {goal.name} is taken as best. `{command}` turns that round.")
    if goal.known:
        notes.append(f"{goal.name} is known beforehand, so it is not modelled.")
    elif goal.measured < FEWEST_CANDIDATES:
        notes.append(
            f"{goal.name} has values for {counted(goal.measured, snapshot.pool.noun)}, and steers "
            f"batches from {FEWEST_CANDIDATES}. Enter one with `lab record ID --also "
            f'"{goal.name}=VALUE"`.'
        )
    wavelengths = {
        record.wavelength for record in snapshot.of_kind(Property) if record.named.key == named.key
    }
    if len(wavelengths) > 1:
        which = f"at {named.wavelength:g} nm" if named.wavelength else "with no wavelength"
        notes.append(f"Of {named.name}, only the values {which} count.")
    if named.key == CRYSTALLINITY and goal.unit in ("", GRADE) and snapshot.problem.linkages:
        notes.append(f"Its grades are: {', '.join(f'{at} {word}' for at, word in enumerate(GRADES))}.")
    lowest = min(scores.means(objective).values(), default=0)
    if goal.unit == "%" and goal.at_least and goal.at_least <= 1 < lowest:
        notes.append(f"Warning: {goal.name} is in percent, so this threshold is {exact(goal.at_least)}%.")
    return notes
