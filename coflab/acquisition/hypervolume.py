"""Choosing a batch for several objectives, by expected hypervolume improvement (EHVI).

Picks are made in turn. Each is scored against a few fantasies of the pending experiments and the earlier
picks, as in qEHVI (Daulton et al., 2020), with the last step analytic. Start at `TradeOff.choose`.
Shapes: n rows, m measured candidates, k objectives, of which g are goals and the rest are constraints.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from botorch.acquisition.multi_objective.analytic import ExpectedHypervolumeImprovement
from botorch.utils.multi_objective.box_decompositions.dominated import DominatedPartitioning
from scipy.special import ndtr

from coflab.acquisition.batch import (
    LEAST_SD,
    MOST_PENDING,
    ROUGH_PER_PICK,
    ROUGH_SHORTLIST,
    TIE_BREAK,
    Charge,
    ConditionedPosterior,
    FittedSurrogate,
    Pick,
    leading_rows,
)
from coflab.acquisition.pareto import ObjectiveLike, gains_of, is_beaten, meets
from coflab.arrays import Rows
from coflab.surrogate.posterior import MarginalModel

LEVELS = np.linspace(-12, 12, 481)  # A grid on the transformed scale, for turning it into real units.
FANTASIES = 8
LEADING = 50  # The shortlist is drawn up again once it lacks one of so many leading rows.
SHORTLIST = 3000  # The rows that enter the joint posterior, unless exact sds are costly.
SCORED = 200  # Those of them that BoTorch scores for each pick.
# A posterior is skewed in real units. Its normal stand-in matches it at the median and this many standard
# deviations above, since that is where a gain lies.
OPTIMISM = 2.0
EFFORT = 2.0  # A cost of one standard deviation divides the gain by e to this power.
NO_GAIN = 1e-9  # Below this, candidates go by how near the front they might come.
EHVI_LEAST_SD = 1e-9**0.5  # BoTorch raises any smaller sd to this.
CHUNK = 2000


@dataclass(frozen=True)
class Target:
    """One objective. It has a `surrogate`, or its values are known in advance, as a price is."""

    objective: ObjectiveLike
    surrogate: FittedSurrogate | None
    # In real units: at each of `LEVELS`, or if known, for each row and then each pending one.
    values: np.ndarray
    most_sd: float = np.inf  # Uncertainty beyond this earns nothing.

    def real(self, levels: np.ndarray) -> np.ndarray:
        """Return transformed values in real units. Those of a known objective are in real units already."""
        if not self.surrogate:
            return levels
        return np.interp(levels, LEVELS, self.values)

    def chance(self, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """Return (n,) the chance of meeting the threshold, from means and sds on the transformed scale.

        For a known objective, `mean` holds its values, and each either meets the threshold or does not.
        """
        if not self.surrogate:
            return meets([self.objective], mean[:, None])
        inside = LEVELS[meets([self.objective], self.values[:, None])]
        if not len(inside):
            threshold = self.objective.at_least or self.objective.at_most or 0
            inside = LEVELS[[np.abs(self.values - threshold).argmin()]]
        half = (LEVELS[1] - LEVELS[0]) / 2
        low, high = (inside[0] - half - mean) / sd, (inside[-1] + half - mean) / sd
        return ndtr(-low) - ndtr(-high)


class Baseline(NamedTuple):
    """What an improvement is measured against, in real units."""

    measured: np.ndarray  # (m, k) with predictions for what was not measured
    reference: np.ndarray  # (k,) the reference point. Only what is better in every goal has any volume.
    spread: np.ndarray  # (k,) the unit of each objective


@dataclass(frozen=True)
class TradeOff:
    """The acquisition function for several objectives. Bonuses and charges are in standard deviations."""

    targets: Sequence[Target]
    baseline: Baseline
    explore: float  # A factor on every goal's standard deviation.

    def choose(
        self,
        rows: Rows,
        n: int,
        pending: Rows,
        bonus: np.ndarray,
        charge: Charge,
        reserved: np.ndarray,
        seed: int,
    ) -> list[Pick]:
        """Return `n` picks, or fewer if no more are allowed. The arguments are as in `choose_batch`."""
        random = np.random.default_rng(seed)
        bonus = bonus + random.normal(0, TIE_BREAK, len(rows))
        margin = self._unconditioned(rows, rough=True).margin
        pending_rows = list(range(len(rows), len(rows) + len(pending)))[-MOST_PENDING:]
        size = SHORTLIST
        if any(target.surrogate and target.surrogate.is_costly for target in self.targets):
            size = min(size, ROUGH_SHORTLIST + ROUGH_PER_PICK * n)
        draws = random.standard_normal((len(self.targets), FANTASIES // 2, len(pending_rows) + n))
        base_samples = np.hstack([draws, -draws])  # In antithetic pairs.
        picks: list[Pick] = []

        def net_bonus(among: np.ndarray) -> np.ndarray:
            picked = [pick.index for pick in picks]
            return np.where(np.isin(among, picked), -np.inf, bonus[among] - charge(picked, among))

        def ranked() -> np.ndarray:
            rough = margin + net_bonus(np.arange(len(rows)))
            return np.argsort(-rough)[: np.isfinite(rough).sum()]

        # This loop runs again only if the shortlist is used up or outdated before the batch is full.
        while len(picks) < n and len(allowed := ranked()):
            among = leading_rows(allowed, reserved, size)
            awaited = np.array(pending_rows + [pick.index for pick in picks], dtype=int)
            fantasies = _Fantasies(self, rows + pending, among, awaited, base_samples, random)
            while len(picks) < n:
                net = net_bonus(among)
                if not np.isfinite(net.max()):
                    break
                posteriors = fantasies.posteriors()
                margins = np.mean([posterior.margin for posterior in posteriors], axis=0)
                best = np.argsort(-(margins + net))[: min(SCORED, np.isfinite(net).sum())]
                gains = np.mean([posterior.take(best).improvement for posterior in posteriors], axis=0)
                scores = _log_scores(gains, margins[best], net[best])
                top = int(best[scores.argmax()])
                mean, sd = fantasies.condition_on(top)
                picks.append(Pick(index=int(among[top]), mean=mean, sd=sd, score=float(scores.max())))
                # A pick changes what the others cost, which can bring forward rows that the list lacks.
                if not np.isin(ranked()[:LEADING], among).all():
                    break
        return picks

    def first_scores(self, rows: Rows, bonus: np.ndarray) -> np.ndarray:
        """Return (n,) each row's score as if it were the first pick, and nothing were pending."""
        posterior = self._unconditioned(rows)
        return _log_scores(posterior.improvement, posterior.margin, bonus)

    def goal_posterior(
        self, means: Sequence[np.ndarray], sds: Sequence[np.ndarray], fantasised: np.ndarray
    ) -> _GoalPosterior:
        """Return the rows' posterior in the space where hypervolume is measured.

        `means` and `sds` hold an (n,) array for each objective: on the transformed scale, or in real units
        where the objective is known. The `fantasised` results (f, k) join the measured ones.
        """
        middle, lucky = np.empty((2, len(means[0]), len(self.targets)))
        chance = np.ones(len(middle))
        objectives = [target.objective for target in self.targets]
        for at, (target, mean, sd) in enumerate(zip(self.targets, means, sds, strict=True)):
            middle[:, at] = lucky[:, at] = mean
            if target.surrogate and target.objective.is_goal:
                middle[:, at] = target.real(mean)
                lucky[:, at] = target.real(mean + OPTIMISM * self.explore * sd)
            elif not target.objective.is_goal:
                chance *= target.chance(mean, sd)

        def gains(values: np.ndarray) -> np.ndarray:
            return gains_of(objectives, (values - self.baseline.reference) / self.baseline.spread)

        points = np.vstack([self.baseline.measured, fantasised])
        points = gains(points[meets(objectives, points)])
        front = points[(points > 0).all(axis=1) & ~is_beaten(points, points)]
        return _GoalPosterior(
            mean=gains(middle), sd=(gains(lucky) - gains(middle)) / OPTIMISM, chance=chance, front=front
        )

    def _unconditioned(self, rows: Rows, *, rough: bool = False) -> _GoalPosterior:
        """Return the rows' posterior with nothing pending. With `rough`, its sds may be upper bounds."""
        means, sds = [], []
        for target in self.targets:
            if target.surrogate:
                mean, sd = target.surrogate.moments(rows, rough=rough)
            else:
                mean, sd = target.values[: len(rows)], np.zeros(len(rows))
            means.append(mean)
            sds.append(np.minimum(sd, target.most_sd))
        return self.goal_posterior(means, sds, self.baseline.measured[:0])


def volume(gains: np.ndarray) -> float:
    """Return the hypervolume between the origin and `gains` (n, g), where more is better."""
    above = gains[(gains > 0).all(axis=1)]
    if not len(above):
        return 0.0
    front = torch.tensor(above[~is_beaten(above, above)], dtype=torch.float64)
    return float(DominatedPartitioning(torch.zeros_like(front[0]), front).compute_hypervolume())


class _GoalPosterior(NamedTuple):
    """A normal posterior of each goal, and the Pareto front, as gains over the reference point in spreads."""

    mean: np.ndarray  # (n, g)
    sd: np.ndarray  # (n, g)
    chance: np.ndarray  # (n,) of meeting every threshold
    front: np.ndarray  # (m, g)

    def take(self, which: np.ndarray | slice) -> _GoalPosterior:
        return _GoalPosterior(self.mean[which], self.sd[which], self.chance[which], self.front)

    @property
    def margin(self) -> np.ndarray:
        """Return (n,) how far beyond the front a lucky result would lie.

        This is far quicker than EHVI, and still ranks the rows where that rounds to 0.
        """
        lucky = self.mean + OPTIMISM * self.sd
        margin = lucky.min(axis=1)
        for point in self.front:
            margin = np.minimum(margin, (lucky - point).max(axis=1))
        return margin + np.log(self.chance + NO_GAIN) / 4

    @property
    def improvement(self) -> np.ndarray:
        """Return (n,) BoTorch's EHVI, times the chance of meeting the thresholds."""
        # BoTorch needs two goals. A lone goal gets a certain second one, which turns EHVI into its EI.
        pad = ((0, 0), (0, int(self.mean.shape[1] == 1)))
        mean = np.pad(self.mean, pad, constant_values=1.0)
        front = np.pad(self.front, pad, constant_values=1.0)
        sd = np.maximum(np.abs(np.pad(self.sd, pad)), EHVI_LEAST_SD)
        moments = torch.tensor(np.hstack([mean, sd]))[:, None]

        # The gain is all that a result would dominate, less what the front dominates already. That region
        # is several times quicker to cut into boxes than the rest is.
        gain = _expected_volume(mean, sd)
        if len(front):
            origin = torch.zeros(mean.shape[1], dtype=torch.float64)
            cells = DominatedPartitioning(origin, torch.tensor(front))
            within = ExpectedHypervolumeImprovement(MarginalModel(), origin.tolist(), cells)
            gain -= torch.cat([within(chunk) for chunk in moments.split(CHUNK)]).numpy()
        return self.chance * np.maximum(gain, 0)


def _expected_volume(mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Return (n,) the expected volume above the origin, which is the product of the (n, g) goals' EIs."""
    score = mean / sd
    density = np.exp(-(score**2) / 2) / np.sqrt(2 * np.pi)
    return (mean * ndtr(score) + sd * density).prod(axis=1)


class _Fantasies:
    """Samples of how the `awaited` rows might come out, and the posterior of the rows `among` in each."""

    def __init__(
        self,
        trade_off: TradeOff,
        rows: Rows,
        among: np.ndarray,
        awaited: np.ndarray,
        base_samples: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        """`base_samples` (k, fantasies, r) has a normal draw for each result that is awaited or to come."""
        self._trade_off = trade_off
        self._base_samples = base_samples
        self._count = len(among)
        self._rows = np.append(among, awaited)
        self._awaited = list(range(len(among), len(self._rows)))  # Indices into `_rows`.

        def conditioned(target: Target) -> ConditionedPosterior | None:
            if not target.surrogate:
                return None
            return ConditionedPosterior(
                target.surrogate.joint(rows[among] + rows[awaited]),
                target.surrogate.noise,
                pending=len(awaited),
                room=base_samples.shape[2] - len(awaited),
                bonus=np.zeros(len(among)),
                random=random,
            )

        self._conditioned = [conditioned(target) for target in trade_off.targets]

    def posteriors(self) -> list[_GoalPosterior]:
        """Return the posterior in each fantasy. While nothing is awaited, there is only one."""
        targets = self._trade_off.targets
        base_samples = self._base_samples
        if not self._awaited:
            base_samples = base_samples[:, :1]
        means, sds = [], []
        for target, posterior, samples in zip(targets, self._conditioned, base_samples, strict=True):
            if posterior:
                means.append(posterior.fantasy_means(samples))
                credit = np.minimum(target.most_sd / np.maximum(posterior.first_sd, LEAST_SD), 1)
                sds.append(posterior.sd * credit)
            else:
                means.append(np.tile(target.values[self._rows], (len(samples), 1)))
                sds.append(np.zeros(self._count))
        posteriors = []
        for fantasy in np.stack(means, axis=1):
            awaited = zip(targets, fantasy[:, self._awaited], strict=True)
            results = [target.real(mean) for target, mean in awaited]
            posteriors.append(
                self._trade_off.goal_posterior(fantasy[:, : self._count], sds, np.column_stack(results))
            )
        return posteriors

    def condition_on(self, index: int) -> tuple[float, float]:
        """Await that row too, and return the mean and sd that it had in the first objective."""
        posteriors = [posterior for posterior in self._conditioned if posterior]
        moments = float(posteriors[0].mean[index]), float(posteriors[0].sd[index])
        for posterior in posteriors:
            posterior.condition_on(np.array([index]))
        self._awaited.append(index)
        return moments


def _log_scores(improvement: np.ndarray, margin: np.ndarray, bonus: np.ndarray) -> np.ndarray:
    """Return (n,) the logarithm of the EHVI, plus the bonus. The `margin` orders rows that have no gain."""
    return np.log(improvement + NO_GAIN * np.exp(margin.clip(-50, 0))) + EFFORT * bonus
