"""What quick tests say about full results: recursive co-kriging (Le Gratiet and Garnier, 2014).

Each tier has a Gaussian process of its own. On the transformed scale, a full result is a slope times that
process, plus a rest that the main model learns. Both scales follow ranks, so the relation may be any rising
or falling curve, and the rest follows structure, so a test's errors may follow the monomers.

The slope comes from the tier's agreement: its correlation with full results over the whole pool. The pairs
that a campaign measures are few and mostly from the top, so their own correlation would understate that.

`QuickTrend` is that slope times the process. `QuickGuide` stands in for the main model until there is one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Protocol

import numpy as np

from coflab.arrays import Joint, Observations, QuickResults, Rows
from coflab.surrogate.similarity import Prior
from coflab.surrogate.small_gp import SmallGP
from coflab.surrogate.source_alignment import USUAL_CONTRAST
from coflab.surrogate.training_rows import Prepared, TargetTransform, Training, subsample_rows

# The prior chance of each agreement. A group rarely declares a test that it has no faith in, and a few
# tests read lower for a better material.
AGREEMENTS = {
    -0.9: 0.015,
    -0.7: 0.015,
    -0.4: 0.01,
    0.0: 0.2,
    0.15: 0.02,
    0.3: 0.04,
    0.5: 0.1,
    0.65: 0.14,
    0.78: 0.17,
    0.88: 0.14,
    0.95: 0.09,
    0.98: 0.06,
}
USUAL_AGREEMENT = 0.6  # What a tier is expected to reach before it has any result.
QUIRK_SHARE = 0.15  # The share of the rest's variance that is peculiar to a candidate.
NOISE = 0.03
MOST_PAIRS = 150  # Far more than it takes to settle an agreement.


class Scale(NamedTuple):
    """One hypothesis of how full results are spread over the pool, on their transformed scale."""

    sd: float
    level_variance: float  # of their mean, about that of the quick values
    chance: float


# Full experiments go to the promising few, so the pool is often spread more widely than they are.
OWN_SCALES = tuple(Scale(sd, level_variance=2 * sd, chance=0.25) for sd in (1.0, 1.4, 2.0, 3.0))
# A test that reads in the same range may well read on the same scale. Then a few full results are enough to
# show whether its leaders really lead.
SHARED_SCALES = (Scale(1.0, 0.05, 0.6), Scale(0.6, 2.0, 0.13), Scale(1.0, 2.0, 0.14), Scale(1.6, 2.0, 0.13))


class TierProcess(Protocol):
    """A model of one tier's own values, on their transformed scale."""

    noise: float
    transform: TargetTransform

    @property
    def is_costly(self) -> bool:
        """Whether exact sds should be asked for few rows only."""

    def moments(self, rows: Rows, *, rough: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) each row's posterior mean, and (n,) its sd, or with `rough` an upper bound on that."""

    def joint(self, rows: Rows) -> Joint:
        """Return the joint posterior of the rows."""


@dataclass(frozen=True)
class FittedTier:
    """A tier's results, with the model of them."""

    results: QuickResults
    process: TierProcess

    @cached_property
    def pool_moments(self) -> tuple[float, float]:
        """The mean and the sd that its values would have over the whole pool, on their transformed scale."""
        mean, sd = self.process.moments(self.results.pool_sample)
        return float(mean.mean()), float(np.sqrt(mean.var() + (sd**2).mean() + self.process.noise))

    @property
    def values(self) -> np.ndarray:
        """The (n,) values of its tests, in real units."""
        return self.results.observations.values

    def shares_scale_with(self, observations: Observations) -> bool:
        """Return whether this lab's full results lie among the quick values, and are fewer."""
        full = observations.values[observations.source == 0]
        if self.results.has_other_unit or not 0 < len(full) < len(self.values):
            return False
        return bool(self.values.min() <= np.median(full) <= self.values.max())


class Agreement(NamedTuple):
    """The posterior of how one tier relates to the full result."""

    mean: float  # of the correlation
    low: float  # The ends of its 80% interval.
    high: float
    slope: float  # of the transformed full result on the tier's process
    rest_variance: float  # of what that leaves, over the pool


class QuickTrend:
    """The part of the full result that the tiers account for, on the full result's transformed scale.

    `full` holds the full results, or is None if there are none. `shared` is the tier whose values also shaped
    their transform, if any. Tiers are taken in turn, the best first, each on what the earlier ones leave.
    """

    def __init__(
        self, prior: Prior, tiers: Sequence[FittedTier], full: Prepared | None, shared: FittedTier | None
    ) -> None:
        self._tiers = {tier.results.name: tier for tier in tiers}
        self.is_costly = any(tier.process.is_costly for tier in tiers)
        self._known: dict[bytes, np.ndarray] = {}
        own = _own_rows(full)

        def scales(tier: FittedTier) -> list[Scale]:
            if tier is not shared:
                return list(OWN_SCALES)
            sd = tier.pool_moments[1]
            return [
                Scale(sd * scale.sd, sd**2 * scale.level_variance, scale.chance) for scale in SHARED_SCALES
            ]

        def centred(tier: FittedTier) -> Training | None:
            """Return the full results. On a shared scale, they are centred on the tier's typical value."""
            if own is None or full is None or tier is not shared:
                return own
            typical = tier.process.transform.back(np.array([tier.pool_moments[0]]))
            return replace(own, target=own.target - full.transform(typical))

        self.agreements = {
            name: _agreement(prior, tier, centred(tier), scales(tier)) for name, tier in self._tiers.items()
        }
        first, *others = sorted(self.agreements, key=lambda name: -abs(self.agreements[name].mean))
        self.slopes = {first: self.agreements[first].slope}
        self.rest_variance = self.agreements[first].rest_variance
        for name in others:
            rest = None
            if own is not None:
                rest = replace(own, target=own.target - self.moments(own.rows)[0])
            scale = Scale(self.rest_variance**0.5, level_variance=2.0, chance=1.0)
            further = _agreement(prior, self._tiers[name], rest, [scale])
            self.slopes[name] = further.slope
            self.rest_variance = further.rest_variance

    def moments(self, rows: Rows, *, rough: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) the trend's mean at each row, and (n,) its variance, or with `rough` a bound on it."""
        mean, variance = np.zeros((2, len(rows)))
        for name, slope in self.slopes.items():
            tier = self._tiers[name]
            of_tier, sd = tier.process.moments(rows, rough=rough)
            mean += slope * (of_tier - tier.pool_moments[0])
            variance += (slope * sd) ** 2
        return mean, variance

    def training_moments(self, rows: Rows) -> np.ndarray:
        """Return (2, n) the exact `moments`, which are kept because a validation's folds share most rows."""
        keys = [row.tobytes() for row in np.hstack([rows.parts, rows.properties, rows.conditions])]
        is_fresh = np.array([key not in self._known for key in keys])
        found = np.column_stack(self.moments(rows[is_fresh]))
        self._known.update(zip(compress(keys, is_fresh), found, strict=True))
        return np.transpose([self._known[key] for key in keys])

    def of_tier(self, name: str, rows: Rows) -> tuple[Joint, float]:
        """Return the posterior of one tier's part of the trend, and the noise with which a test shows it."""
        tier, slope = self._tiers[name], self.slopes[name]
        joint = tier.process.joint(rows)
        mean = slope * (joint.mean - tier.pool_moments[0])
        scaled = Joint(mean, abs(slope) * joint.sd, lambda which: slope**2 * joint.covariance(which))
        return scaled, slope**2 * tier.process.noise

    def added_to(self, rest: Joint, rows: Rows) -> Joint:
        """Return the posterior of the full result at these rows, given that of the rest."""
        parts = [rest, *(self.of_tier(name, rows)[0] for name in self.slopes)]
        return Joint(
            mean=np.sum([part.mean for part in parts], axis=0),
            sd=np.sqrt(np.sum([part.sd**2 for part in parts], axis=0)),
            covariance=lambda which: np.sum([part.covariance(which) for part in parts], axis=0),
        )


class QuickGuide:
    """The surrogate while there are quick values, but too few full results for a prediction."""

    best: float | None = 0.0
    noise = NOISE

    def __init__(self, prior: Prior, trend: QuickTrend, full: Training | None) -> None:
        self._prior = prior
        self.trend = trend
        self._full = full
        self._variance = trend.rest_variance / USUAL_CONTRAST
        self.is_costly = trend.is_costly

    def moments(self, rows: Rows, *, rough: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) each row's posterior mean, and (n,) its sd, or with `rough` an upper bound on that."""
        mean, variance = self.trend.moments(rows, rough=rough)
        rest = self._rest(rows)
        return mean + rest.mean, np.sqrt(variance + rest.sd**2)

    def joint(self, rows: Rows) -> Joint:
        """Return the joint posterior of the rows."""
        return self.trend.added_to(self._rest(rows), rows)

    def _rest(self, rows: Rows) -> Joint:
        """Return the posterior of what the trend leaves, under the prior's kernel."""
        unit = self._prior.joint(rows)
        variance = self._variance
        prior = Joint(unit.mean, variance**0.5 * unit.sd, lambda which: variance * unit.covariance(which))
        if (full := self._full) is None:
            return prior
        mean, unsettled = self.trend.moments(full.rows)
        covariance = variance * self._prior.covariance(full.rows, full.rows) + np.diag(unsettled + NOISE)
        process = SmallGP(covariance, full.target - mean - (full.target - mean).mean())
        return process.posterior(prior, variance * self._prior.covariance(rows, full.rows))


def _own_rows(full: Prepared | None) -> Training | None:
    """Return at most `MOST_PAIRS` of this lab's training rows, or None if it has none."""
    if full is None:
        return None
    own = full.training[full.training.source == 0]
    if not len(own):
        return None
    return own[subsample_rows(own.target, own.source, MOST_PAIRS, best_share=0)]


def _agreement(prior: Prior, tier: FittedTier, full: Training | None, scales: Sequence[Scale]) -> Agreement:
    """Return the posterior on a grid of every agreement and every scale, given the `full` results."""
    pool_mean, pool_sd = tier.pool_moments
    agreement = np.repeat(list(AGREEMENTS), len(scales))
    sd, level_variance, scale_chance = np.tile(np.transpose(scales), len(AGREEMENTS))
    weights = np.repeat(list(AGREEMENTS.values()), len(scales)) * scale_chance
    slope = agreement * sd / pool_sd
    rest_variance = sd**2 * (1 - agreement**2)
    if full is not None:
        joint = tier.process.joint(full.rows)
        unsettled = joint.covariance(np.arange(len(full)))
        likeness = _likeness(prior, full.rows, tier.results.pool_sample)
        noise = NOISE * np.eye(len(full))
        log_likelihoods = np.empty(len(weights))
        for at in range(len(weights)):
            covariance = (
                slope[at] ** 2 * unsettled + rest_variance[at] * likeness + level_variance[at] + noise
            )
            residuals = full.target - slope[at] * (joint.mean - pool_mean)
            log_likelihoods[at] = SmallGP(covariance, residuals).log_likelihood()
        weights *= np.exp(log_likelihoods - log_likelihoods.max())
    weights /= weights.sum()
    by_agreement = weights.reshape(len(AGREEMENTS), -1).sum(axis=1)
    low, high = np.interp([0.1, 0.9], by_agreement.cumsum() - by_agreement / 2, list(AGREEMENTS))
    mean_slope = float(weights @ slope)
    # What is not known of the slope goes to the rest: half of it, since the data have shown some already.
    doubt = pool_sd**2 * weights @ (slope - mean_slope) ** 2 / 2
    return Agreement(
        mean=float(weights @ agreement),
        low=float(low),
        high=float(high),
        slope=mean_slope,
        rest_variance=float(weights @ rest_variance + doubt),
    )


def _likeness(prior: Prior, rows: Rows, pool_sample: Rows) -> np.ndarray:
    """Return (n, n) the prior covariance of these rows about the pool's mean, with a variance near 1."""
    overall = prior.covariance(pool_sample, pool_sample).mean()
    with_pool = prior.covariance(rows, pool_sample).mean(axis=1)
    centred = prior.covariance(rows, rows) - with_pool[:, None] - with_pool + overall
    return (1 - QUIRK_SHARE) * centred / max(1 - overall, 1e-6) + QUIRK_SHARE * np.eye(len(rows))
