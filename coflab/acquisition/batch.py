"""Sequential greedy batch selection: pick the best candidate, condition on it, and pick the next.

Start at `choose_batch`. A pick's result is not known yet, but how much it will shrink the variance is
(GP-BUCB: Desautels et al., JMLR 2014). `ConditionedPosterior` does that shrinking, for earlier picks and
pending experiments alike.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from coflab.acquisition.feasibility import attempted
from coflab.acquisition.rules import (
    HOPEFUL_WEIGHT,
    RULES,
    UCB_WITHOUT_TORCH,
    AcquisitionInputs,
    Rule,
    upper_bound,
)
from coflab.arguments import one_of
from coflab.arrays import Joint, Rows

MOST_PENDING = 1000  # Each costs a column as long as the shortlist.
THOMPSON_ANCHORS = 400  # The draw is exact among these most hopeful rows, and nearly so for their relatives.
LEAST_SD = 1e-6

SHORTLIST = 20_000  # Of more rows than this, only the most promising enter the joint posterior.
# Where exact sds are costly, the shortlist has this many rows, and this many more for each pick.
ROUGH_SHORTLIST, ROUGH_PER_PICK = 400, 20
# That shortlist is drawn up again once it lacks one of the leading rows, which number this share of its size.
LEADING_SHARE = 0.1
# With no model: the charge for each earlier use of a part, and the seeded variety, in standard deviations.
REPEAT_CHARGE, COLD_VARIETY = 1.0, 0.15
TIE_BREAK = 1e-6  # Far above rounding error, so that the seed settles ties and the thread count does not.

Draw = Callable[[], np.ndarray]
# From the indices of the picks so far and those of k rows, to (k,) the cost of picking each of these next.
Charge = Callable[[list[int], np.ndarray], np.ndarray]


class Surrogate(Protocol):
    """What acquisition needs of a model or a prior. All is on the transformed scale."""

    noise: float  # the variance of a measurement about the truth
    best: float | None  # the best value so far, or None for a prior

    def moments(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) each row's posterior mean, and (n,) its sd."""

    def joint(self, rows: Rows) -> Joint:
        """Return the joint posterior of the rows."""


class FittedSurrogate(Surrogate, Protocol):
    """A surrogate that has learned from values, which may be so many that an exact sd takes long."""

    @property
    def is_costly(self) -> bool:
        """Whether exact sds should be asked for few rows only."""

    def moments(self, rows: Rows, *, rough: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) each row's posterior mean, and (n,) its sd, or with `rough` an upper bound on that."""


class Pick(NamedTuple):
    """One chosen row, with its posterior mean and sd on the transformed scale."""

    index: int  # type: ignore[assignment]  # Hides tuple.index, which nobody needs here.
    mean: float
    sd: float  # given the pending rows and the earlier picks
    score: float  # by the rule, net of charges, when it was picked


def choose_batch(
    surrogate: Surrogate,
    rows: Rows,
    n: int,
    *,
    pending: Rows,
    rule: str | Rule,
    explore: float | np.ndarray,
    bonus: np.ndarray,
    seed: int,
    charge: Charge | None = None,
    chance: np.ndarray | None = None,
    most_sd: float = np.inf,
    reserved: np.ndarray | None = None,
    rough: np.ndarray | None = None,
) -> list[Pick]:
    """Return `n` picks from the N `rows` in the order chosen, or fewer if no more are allowed.

    Args:
        surrogate: The fitted model, or the prior. A prior has nothing to exploit, so it always takes UCB.
        pending: Experiments that are under way, like BoTorch's `X_pending`.
        rule: The acquisition function, or its name in `RULES`.
        explore: UCB's weight on the sd, as one number or (n,) for each pick.
        bonus: (N,) is added to each row's mean.
        charge: Gives the cost that is taken from each row's mean. An infinite cost forbids the row.
        chance: (N,) is the chance of getting a result at all, which scales a row's gain and its sd.
        most_sd: A row that starts out less certain than this earns no more for it.
        reserved: (N,) marks rows that later charges will favour, so they get a shortlist of their own.
        rough: (N, 2) has each row's mean and an upper bound on its sd, if the exact sds would take long.
    """
    if not isinstance(rule, Rule):
        rule = RULES[one_of(rule, "acquisition rule", RULES)]
    is_prior = surrogate.best is None
    jitter = TIE_BREAK
    if is_prior:
        rule, jitter = UCB_WITHOUT_TORCH, COLD_VARIETY
    if chance is None:
        chance = np.ones(len(rows))
    random = np.random.default_rng(seed)
    scorer = _Scorer(
        surrogate,
        rule=rule,
        rows=rows,
        pending=pending,
        weights=np.broadcast_to(explore, n),
        bonus=bonus + random.normal(0, jitter, len(rows)),
        charge=charge,
        # With nothing to hold it back, a bonus would draw a whole first batch to a few favoured parts.
        charges_repeats=bool(is_prior and len(bonus) and np.ptp(bonus) > 0),
        chance=chance,
        most_sd=most_sd,
    )
    return _pick_in_turn(scorer, n, reserved, rough, random)


def _pick_in_turn(
    scorer: "_Scorer",
    n: int,
    reserved: np.ndarray | None,
    rough: np.ndarray | None,
    random: np.random.Generator,
) -> list[Pick]:
    """Return up to `n` picks, each conditioned on those before it. The arguments are as in `choose_batch`."""
    surrogate, rows = scorer.surrogate, scorer.rows
    size, marginals = _shortlist_size_and_marginals(surrogate, rows, n, rough)
    picks: list[Pick] = []

    # This loop runs again only if the shortlist is used up or outdated before the batch is full.
    while len(picks) < n:
        ranked = scorer.ranked(picks, marginals)
        if not len(ranked):
            break
        picked = np.array([pick.index for pick in picks], int)
        if marginals is None:
            among = np.delete(np.arange(len(rows)), picked)
        else:
            among = leading_rows(ranked, reserved, size)
        awaited = scorer.pending[-MOST_PENDING:] + rows[picked]
        posterior = ConditionedPosterior(
            surrogate.joint(rows[among] + awaited),
            surrogate.noise,
            pending=len(awaited),
            room=n - len(picks),
            bonus=scorer.net_bonus(picks, among),
            random=random,
        )
        while pick := scorer.best(picks, posterior, among):
            picks.append(pick)
            if len(picks) == n:
                break
            if rough is not None:
                # A pick changes what the others cost, which can bring forward rows that the list lacks.
                leaders = scorer.ranked(picks, rough)[: int(LEADING_SHARE * size)]
                if not np.isin(leaders, among).all():
                    break
            posterior.condition_on(np.flatnonzero(among == pick.index))
    return picks


def _shortlist_size_and_marginals(
    surrogate: Surrogate, rows: Rows, n: int, rough: np.ndarray | None
) -> tuple[int, np.ndarray | None]:
    """Return the shortlist's size, and (N, 2) the means and sds to draw it up by, or None if all rows fit."""
    size = SHORTLIST
    if rough is not None:
        size = ROUGH_SHORTLIST + ROUGH_PER_PICK * n
    if len(rows) <= size:
        return size, None
    if rough is not None:
        return size, rough
    return size, np.column_stack(surrogate.moments(rows))


class ConditionedPosterior:
    """The posterior over n rows, given that some others will be measured with this `noise`.

    `joint` is over the n rows, and then the `pending` others.

    A result that is not known yet leaves the mean as it is, and takes a rank-one term from the covariance.
    Space is kept for `room` more such terms, one for each pick. `bonus` (n,) only helps to choose the rows
    among which a Thompson draw is exact. `first_sd` (n,) is the sd before any conditioning.
    """

    def __init__(
        self,
        joint: Joint,
        noise: float,
        *,
        pending: int,
        room: int,
        bonus: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        self._joint = joint
        self._count = len(joint.mean) - pending
        self._noise = noise
        self._bonus = bonus
        self._random = random
        self._variance = joint.sd**2
        self._factors = np.empty((pending + room, len(self._variance)))
        self._used = 0
        self.mean = joint.mean[: self._count]
        self.first_sd = joint.sd[: self._count]
        if pending:
            self.condition_on(self._count + np.arange(pending))

    @property
    def factors(self) -> np.ndarray:
        """Return (k, n + pending) the F for which the k results so far take F.T @ F from the covariance."""
        return self._factors[: self._used]

    @property
    def sd(self) -> np.ndarray:
        """Return (n,) the sd that is left after the conditioning so far."""
        return np.sqrt(np.maximum(self._variance[: self._count], LEAST_SD**2))

    def covariance(self, which: np.ndarray) -> np.ndarray:
        """Return (n, k) the conditioned covariance between every row and the k rows `which`."""
        return self._covariance_rows(which).T[: self._count]

    def condition_on(self, which: np.ndarray) -> None:
        """Shrink the covariance as a noisy measurement of each of the rows `which` will."""
        factor = self._factor(which, self._noise)
        self._factors[self._used : self._used + len(which)] = factor
        self._used += len(which)
        self._variance = self._variance - (factor**2).sum(axis=0)

    def fantasy_means(self, base_samples: np.ndarray) -> np.ndarray:
        """Return (s, n + pending) the means in s fantasies, from (s, k) a normal draw for each result."""
        return self._joint.mean + base_samples[:, : self._used] @ self.factors

    def draw(self) -> np.ndarray:
        """Return (n,) a fresh standard normal value for each row, correlated as the rows are."""
        shared, own = self._correlations
        normal = self._random.standard_normal
        return normal(len(shared)) @ shared + own * normal(len(own))

    @cached_property
    def _correlations(self) -> tuple[np.ndarray, np.ndarray]:
        """Return (anchors, n) each row's loadings on the most hopeful rows, and (n,) the sd that is left."""
        bounds = upper_bound(self.mean + self._bonus, self.sd, HOPEFUL_WEIGHT)
        anchors = np.argsort(-bounds)[:THOMPSON_ANCHORS]
        shared = self._factor(anchors, noise=1e-6)[:, : self._count] / self.sd
        return shared, np.sqrt(np.maximum(1 - (shared**2).sum(axis=0), 0))

    def _factor(self, which: np.ndarray, noise: float) -> np.ndarray:
        """Return (k, n + pending) the F for which measuring `which` takes F.T @ F from the covariance."""
        covariance = self._covariance_rows(which)
        root = np.linalg.cholesky(covariance[:, which] + noise * np.eye(len(which)))
        return np.linalg.inv(root) @ covariance

    def _covariance_rows(self, which: np.ndarray) -> np.ndarray:
        """Return (k, n + pending) the conditioned covariance between the k rows `which` and all others."""
        factors = self.factors
        return self._joint.covariance(which).T - factors[:, which].T @ factors


@dataclass(frozen=True)
class _Scorer:
    """What each of the rows is worth as the next pick. The fields are as in `choose_batch`."""

    surrogate: Surrogate
    rule: Rule
    rows: Rows
    pending: Rows
    weights: np.ndarray  # (n,) on the sd, for each pick
    bonus: np.ndarray
    charge: Charge | None
    charges_repeats: bool
    chance: np.ndarray
    most_sd: float

    def net_bonus(self, picks: list[Pick], among: np.ndarray) -> np.ndarray:
        """Return each row's bonus less its cost as the next pick, or -inf where it cannot be picked."""
        picked = [pick.index for pick in picks]
        net = self.bonus[among]
        if self.charge:
            net = net - self.charge(picked, among)
        if self.charges_repeats:
            used = np.vstack([self.pending.parts, self.rows.parts[picked]])
            net = net - REPEAT_CHARGE * _uses(self.rows.parts[among], used)
        return np.where(np.isin(among, picked), -np.inf, net)

    def ranked(self, picks: list[Pick], marginals: np.ndarray | None) -> np.ndarray:
        """Return the rows that may be picked next. Given (N, 2) their means and sds, the best come first."""
        net = self.net_bonus(picks, np.arange(len(self.rows)))
        among = np.flatnonzero(net > -np.inf)
        if marginals is None or not len(among):
            return among
        joint = independent(*marginals[among].T)
        attempts = net_posterior(joint, joint.sd, self.chance[among], net[among], self.most_sd)
        # A lucky draw stands in for Thompson sampling's, so that no row with a chance is passed over.
        scores = self._scores(attempts, len(picks), draw=lambda: np.array(HOPEFUL_WEIGHT))
        return among[np.argsort(-scores)]

    def best(self, picks: list[Pick], posterior: ConditionedPosterior, among: np.ndarray) -> Pick | None:
        """Return the next pick from the rows `among`, whose `posterior` is given, unless none is allowed."""
        net = self.net_bonus(picks, among)
        allowed = net > -np.inf
        if not allowed.any():
            return None
        joint = Joint(posterior.mean, posterior.sd, posterior.covariance)
        attempts = net_posterior(
            joint, posterior.first_sd, self.chance[among], np.where(allowed, net, 0), self.most_sd
        )
        scores = self._scores(attempts, len(picks), posterior.draw)
        top = int(np.where(allowed, scores, -np.inf).argmax())
        mean, sd = float(joint.mean[top]), float(joint.sd[top])
        return Pick(index=int(among[top]), mean=mean, sd=sd, score=float(scores[top]))

    def _scores(self, attempts: Joint, place: int, draw: Draw) -> np.ndarray:
        """Return the acquisition function's values for the pick at this place in the batch."""
        inputs = AcquisitionInputs(
            joint=attempts,
            noise=self.surrogate.noise,
            best=self.surrogate.best or 0.0,
            explore=float(self.weights[place]),
            draw=draw,
        )
        return self.rule.score(inputs)


def leading_rows(ranked: np.ndarray, reserved: np.ndarray | None, size: int) -> np.ndarray:
    """Return the first `size` of the `ranked` rows and the first `size` reserved ones, in rising order."""
    if reserved is None:
        return np.unique(ranked[:size])
    favoured = ranked[reserved[ranked]]
    return np.union1d(ranked[:size], favoured[:size])


def net_posterior(
    joint: Joint, first_sd: np.ndarray, chance: np.ndarray, bonus: np.ndarray, most_sd: float
) -> Joint:
    """Turn the posterior of n materials into that of the attempts to make them.

    Each array is (n,). The `chance` of success scales the gain and the sd, and `bonus` is added to the mean.
    Where `first_sd`, the sd before any conditioning, exceeds `most_sd`, the sd shrinks by their ratio.
    """
    credit = chance * np.minimum(most_sd / np.maximum(first_sd, LEAST_SD), 1)
    return Joint(
        mean=attempted(joint.mean, chance) + bonus,
        sd=np.maximum(credit * joint.sd, LEAST_SD),
        covariance=lambda which: np.outer(credit, credit[which]) * joint.covariance(which),
    )


def independent(mean: np.ndarray, sd: np.ndarray) -> Joint:
    """Return the distribution that has these (n,) means and sds, and no correlations."""
    return Joint(mean, sd, lambda which: (np.arange(len(sd))[:, None] == which) * sd[which] ** 2)


def _uses(parts: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Return (n,) how often each row's parts occur in `used`, summed over the components."""
    counts = np.zeros(len(parts))
    for column, taken in zip(parts.T, used.T, strict=True):
        counts += np.bincount(taken.astype(int), minlength=column.max(initial=0) + 1)[column]
    return counts
