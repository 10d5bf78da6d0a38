"""Choosing a batch jointly: pick one, shrink the uncertainty of its relatives, pick the next.

A pick's result is not known yet, but how much it will teach is (Desautels et al., JMLR 2014). Pending work
enters in the same way.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coflab.acquisition.conditioning import LEAST_SD, MOST_PENDING, Belief, ConditionedPosterior
from coflab.acquisition.feasibility import attempted
from coflab.acquisition.rules import HOPEFUL_WEIGHT, RULES, Outlook
from coflab.arguments import one_of
from coflab.arrays import Joint, Rows

SHORTLIST = 20_000
# With no model: the charge for each earlier use of a part, and the seeded variety, in standard deviations.
REPEAT_CHARGE, COLD_VARIETY = 1.0, 0.15
TIE_BREAK = 1e-6  # Far above rounding error, so that the seed settles ties and the thread count does not.

Draw = Callable[[], np.ndarray]
Charge = Callable[[list[int], np.ndarray], np.ndarray]


class Pick(NamedTuple):
    index: int  # type: ignore[assignment]  # Hides tuple.index, which nobody needs here.
    mean: float
    sd: float  # given the pending rows and the earlier picks
    score: float  # by the rule, net of charges, when it was picked


def choose_batch(
    belief: Belief,
    rows: Rows,
    n: int,
    *,
    pending: Rows,
    rule: str,
    explore: float | np.ndarray,
    bonus: np.ndarray,
    seed: int,
    charge: Charge | None = None,
    chance: np.ndarray | None = None,
    most_sd: float = np.inf,
    reserved: np.ndarray | None = None,
) -> list[Pick]:
    """`n` of `rows`, or fewer if no more are allowed.

    `bonus` is added to each row's mean and `charge(picked, among)` taken from it, inf forbidding the row.
    `explore` weighs the sd in UCB, for all picks or for each. A prior has nothing to exploit, so takes UCB.
    `chance` is that of getting a result at all, which scales a row's gain and its sd. A row that starts out
    less certain than `most_sd` earns no more for that. `reserved` marks rows that later charges will favour,
    so they get a shortlist of their own.
    """
    rule = one_of(rule, "acquisition rule", RULES)
    random, cold = np.random.default_rng(seed), belief.best is None
    bonus = bonus + random.normal(0, COLD_VARIETY if cold else TIE_BREAK, len(rows))
    moments = belief.moments(rows) if len(rows) > SHORTLIST else None
    chances = np.ones(len(rows)) if chance is None else chance
    weights = np.broadcast_to(explore, n)
    picks: list[Pick] = []

    def merit(among: np.ndarray) -> np.ndarray:
        picked = [pick.index for pick in picks]
        worth = bonus[among] - charge(picked, among) if charge else bonus[among]
        if cold:
            used = np.vstack([pending.parts, rows.parts[picked]])
            worth = worth - REPEAT_CHARGE * _uses(rows.parts[among], used)
        return np.where(np.isin(among, picked), -np.inf, worth)

    def score(
        joint: Joint, first_sd: np.ndarray, among: np.ndarray, worth: np.ndarray, draw: Draw
    ) -> np.ndarray:
        net = net_of(joint, first_sd, chances[among], worth, most_sd)
        return RULES["ucb" if cold else rule].score(
            Outlook(net, belief.noise, belief.best or 0.0, float(weights[len(picks)]), draw)
        )

    while len(picks) < n:
        worth, picked = merit(np.arange(len(rows))), np.array([pick.index for pick in picks], int)
        among = np.flatnonzero(worth > -np.inf)
        if not len(among):
            break
        if moments is None:
            among = np.delete(np.arange(len(rows)), picked)
        else:
            apart = independent(moments[0][among], moments[1][among])
            rough = score(apart, apart.sd, among, worth[among], lambda: np.array(HOPEFUL_WEIGHT))
            ranked = among[np.argsort(-rough)]
            favoured = ranked[:0] if reserved is None else ranked[reserved[ranked]]
            among = np.union1d(ranked[:SHORTLIST], favoured[:SHORTLIST])
        awaited = pending[-MOST_PENDING:] + rows[picked]
        shortlist = ConditionedPosterior(belief, rows[among], awaited, n - len(picks), worth[among], random)
        while len(picks) < n and (allowed := (worth := merit(among)) > -np.inf).any():
            joint = Joint(shortlist.mean, shortlist.sd, shortlist.covariance)
            scores = score(joint, shortlist.first_sd, among, np.where(allowed, worth, 0), shortlist.draw)
            top = int(np.where(allowed, scores, -np.inf).argmax())
            picks.append(Pick(int(among[top]), *(float(one[top]) for one in (joint.mean, joint.sd, scores))))
            shortlist.expect(np.array([top]))
    return picks


def net_of(
    joint: Joint, first_sd: np.ndarray, chance: np.ndarray, worth: np.ndarray, most_sd: float
) -> Joint:
    """The belief about the attempts, where `joint` is about the materials."""
    credit = chance * np.minimum(most_sd / np.maximum(first_sd, LEAST_SD), 1)
    return Joint(
        attempted(joint.mean, chance) + worth,
        np.maximum(credit * joint.sd, LEAST_SD),
        lambda which: np.outer(credit, credit[which]) * joint.covariance(which),
    )


def independent(mean: np.ndarray, sd: np.ndarray) -> Joint:
    return Joint(mean, sd, lambda which: (np.arange(len(sd))[:, None] == which) * sd[which] ** 2)


def _uses(parts: np.ndarray, used: np.ndarray) -> np.ndarray:
    """(n,) how often each row's parts occur in `used`, summed over the components."""
    counts = np.zeros(len(parts))
    for column, taken in zip(parts.T, used.T, strict=True):
        counts += np.bincount(taken.astype(int), minlength=column.max(initial=0) + 1)[column]
    return counts
