"""The trade-off front of what has been measured. It needs no model."""

import numpy as np

from coflab.acquisition.pareto import gains_of, is_beaten, meets
from coflab.db.rows import Objective
from coflab.loop.objectives.scores import Scores
from coflab.loop.results.objectives import Front, Goal, Placed
from coflab.wording import exact


def described(scores: Scores, objective: Objective) -> Goal:
    limits = {"at least": objective.at_least, "at most": objective.at_most}
    words = " and ".join(f"{side} {exact(limit)}" for side, limit in limits.items() if limit is not None)
    is_known = scores.known(objective, np.array([1])) is not None
    goal = words or ("max" if objective.maximize else "min")
    unit, count = scores.unit(objective), len(scores.means(objective))
    return Goal(objective.name, unit, goal, objective.at_least, objective.at_most, count, is_known)


def table(scores: Scores) -> tuple[list[int], np.ndarray]:
    """The candidates that have a value of the first objective, best first, and (n, objectives) with NaN."""
    means = [scores.means(one) for one in scores.problem.objectives]
    values = [[one.get(number, np.nan) for one in means] for number in means[0]]
    return list(means[0]), np.array(values, dtype=float).reshape(-1, len(means))


def front(scores: Scores) -> Front:
    objectives, (numbers, values) = scores.problem.objectives, table(scores)
    gains, allowed = gains_of(objectives, values), meets(objectives, values)
    is_whole = ~np.isnan(values).any(axis=1)
    rivals = gains[is_whole & allowed]
    stands = allowed & ~is_beaten(gains, rivals)

    def placed(which: np.ndarray) -> list[Placed]:
        return [
            Placed(
                scores.notebook.pool.candidate(numbers[at]),
                {
                    one.name: value if value == value else None
                    for one, value in zip(objectives, values[at].tolist(), strict=True)
                },
                numbers[at],
            )
            for at in np.flatnonzero(which).tolist()
        ]

    members, goals = stands & is_whole, [described(scores, one) for one in objectives]
    beaten = ~members & ~np.isnan(gains).any(axis=1) & (is_whole | ~allowed)
    return Front(goals, placed(members), placed(stands & ~is_whole), placed(beaten))
