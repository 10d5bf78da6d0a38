"""Which measured candidate to put first. Thresholds rule some out, and several goals call for a balance."""

import numpy as np

from coflab.acquisition.pareto import meets
from coflab.loop.objectives.objective_values import Scores, front, place, settled, table
from coflab.loop.outputs.headline_outputs import Basis, Headline, Standing
from coflab.loop.state.snapshot import Snapshot


def headline(snapshot: Snapshot, through_round: int | None = None) -> Headline:
    """Return the candidate that leads today, or as of `through_round`."""
    objectives = snapshot.problem.objectives
    best = snapshot.best(through_round)
    if best is None:
        rounds = [run.round for run in snapshot.measurements if snapshot.ranks(run)]
        if any(through_round is None or number <= through_round for number in rounds):
            return Headline(Basis.ONLY_LIMITS, lead=None, highest=None)
        return Headline(Basis.NOTHING, lead=None, highest=None)
    if len(objectives) == 1:
        name = objectives[0].name
        upper_limits = [name] if best.bound else []
        only = Standing(best, {name: best.value}, upper_limits=upper_limits, misses=[])
        return Headline(Basis.BEST, lead=only, highest=None)

    scores = Scores(snapshot, through_round)
    found = front(scores)
    numbers, values = table(scores)
    is_complete = ~np.isnan(settled(scores, numbers, values)).any(axis=1)
    if found.members and sum(objective.is_goal for objective in objectives) > 1:
        is_member = np.isin(numbers, [member.number for member in found.members])
        basis = Basis.BALANCED
        lead = numbers[_best_balanced(scores, values, is_member, is_complete)]
    elif found.members:
        basis = Basis.WITHIN_THRESHOLDS
        lead = found.members[0].number
    elif found.contenders:
        basis = Basis.INCOMPLETE
        lead = found.contenders[0].number
    else:
        basis = Basis.NONE_QUALIFIES
        lead = None
    leader = highest = None
    if lead is not None:
        leader = _standing(scores, lead)
    if lead != best.number:
        highest = _standing(scores, best.number)
    return Headline(
        basis, lead=leader, highest=highest, compared=int(is_complete.sum()), objectives=found.objectives
    )


def _best_balanced(scores: Scores, values: np.ndarray, is_member: np.ndarray, is_complete: np.ndarray) -> int:
    """Return the row of `values` (n, k) for the front's member whose weakest goal is the least weak.

    Each goal counts as a share of the front's best in it. A rate of 5,600 that keeps 20% has the shares
    1 and 0.22 beside a rate of 3,000 that keeps 90%, with 0.54 and 1, so the second leads.
    """
    shares = np.column_stack(
        [
            _shares(column[is_member], column[is_complete], maximize=objective.maximize)
            for objective, column in zip(scores.problem.objectives, values.T, strict=True)
            if objective.is_goal
        ]
    )
    order = np.lexsort([-shares.sum(axis=1), -shares.min(axis=1)])
    return int(np.flatnonzero(is_member)[order[0]])


def _shares(members: np.ndarray, measured: np.ndarray, *, maximize: bool) -> np.ndarray:
    """Return (m,) how near each member comes to the best of them in one goal, from 0 to 1."""
    if maximize:
        best, worst = members.max(), measured.min()
    else:
        best, worst = members.min(), measured.max()
    if measured.min() >= 0 and best > 0:
        if maximize:
            return members / best
        return best / members
    # A ratio means nothing across zero, so the scale runs from the worst that was measured instead.
    if best == worst:
        return np.ones(len(members))
    return (members - worst) / (best - worst)


def _standing(scores: Scores, number: int) -> Standing:
    """Return a candidate's value of each objective, and the thresholds that it surely misses."""
    objectives = scores.problem.objectives
    placed = place(scores, number)
    (values,) = settled(scores, [number], np.array([[*placed.values.values()]], dtype=float))
    misses = [
        objective.name
        for objective, value in zip(objectives, values, strict=True)
        if not meets([objective], np.array([[value]]))[0]
    ]
    mean = scores.snapshot.mean(scores.first_runs[number])
    return Standing(mean, placed.values, placed.upper_limits, misses)
