"""From assays to training rows: replicates are pooled, sources aligned and values transformed.

Start at `prepare`. `TargetTransform` maps values to the scale that the models are fitted on, and back.
"""

from dataclasses import dataclass, fields, replace
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from coflab.arrays import Observations, Rows, enough_to_predict, group_means, groups
from coflab.search_defaults import LEARNED
from coflab.surrogate.similarity import Prior
from coflab.surrogate.source_alignment import Alignment

MOST_ROWS = 2000  # An exact Gaussian process is cubic in these to fit, and quadratic to predict.
USELESS_LOG_ODDS = -1.0  # Below this, a source's values are taken for noise.
NO_VALUES = np.zeros(0)

# For `TargetTransform`.
POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)  # The exponents that the Box–Cox transform chooses among.
FLOOR = 0.01  # Within this share of the values' size from their floor, a logarithm is softened.
FARTHEST = 50.0  # On the logarithmic axis. It only keeps a value finite.
MOST_KNOTS = 200
STEEPEST = 4.0  # Standard deviations beyond which the scale bends no further.
TRANSFORM_NAME = "a blend of the standardised value and the normal score of its rank"


class Scatter(NamedTuple):
    """A variance on the transformed scale, as repeats show it, and its degrees of freedom."""

    variance: float
    freedom: int


@dataclass(frozen=True)
class Training:
    """One row for each structure, origin and set of conditions, with its bounds apart from its values."""

    rows: Rows
    target: np.ndarray  # (n,) the mean on the transformed scale; a first guess for a bound
    bound: np.ndarray  # (n,) on the transformed scale; NaN for a value
    side: np.ndarray  # (n,) -1 where the truth is under the bound, 1 where over it, 0 for a value
    candidate: np.ndarray  # (n,)
    groups: np.ndarray  # (n, g) as in `Observations`
    offset: np.ndarray  # (n,) the random effects that were taken out of the transformed target
    samples: np.ndarray  # (n,) syntheses behind the mean
    assays: np.ndarray  # (n,) assays behind the mean
    trend_variance: np.ndarray  # (n,) of the quick tests' trend, if that was taken out of the target

    @property
    def source(self) -> np.ndarray:
        """Return (n,) each row's source, which is 0 for this lab."""
        return self.groups[:, 0]

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, which: np.ndarray) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[which] for field in fields(self)})


class TargetTransform:
    """A monotone map from values to a scale with mean 0 and sd 1, which goes on beyond the values seen.

    `by_power` takes a power of the values, and leaves out their ranks. That keeps the sizes of the
    differences among poor values, which matter once they are traded against another objective.
    """

    def __init__(
        self, values: np.ndarray, *, maximize: bool, by_power: bool = False, floor: float | None = None
    ) -> None:
        self.sign = 1.0 if maximize else -1.0
        self._unit = float(np.abs(values).max()) or 1.0  # So that squares neither overflow nor vanish.
        self._floor = None if by_power else floor
        gains = (self.sign * values / self._unit).round(12)
        knots, where, counts = np.unique(gains, return_inverse=True, return_counts=True)
        if len(knots) == 1:
            self.skew = 0.0
            self._knots = self._along(values[:1]) + np.array([-1.0, 1.0])
            self._levels = np.array([-1.0, 1.0])
            self._slopes = np.ones(2)
            return
        self.skew = float(np.mean(_standard(knots, where)[where] ** 3))
        scores = np.array([NormalDist().inv_cdf(p) for p in (counts.cumsum() - counts / 2) / len(gains)])
        share = LEARNED.rank_share
        bend = LEARNED.convexity
        levels = _standard((1 - share) * _standard(knots, where) + share * _standard(scores, where), where)
        levels = np.expm1(bend * np.minimum(levels, STEEPEST)) / bend + np.maximum(levels - STEEPEST, 0)
        if by_power:
            levels = self.sign * _box_cox(self.sign * knots, where)
        kept = np.linspace(0, len(knots) - 1, min(len(knots), MOST_KNOTS)).round().astype(int)
        self._knots = self._along(self.sign * self._unit * knots[kept])
        self._levels = _standard(levels, where)[kept]
        self._slopes = _end_slopes(self._knots, self._levels)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return values in real units on the transformed scale."""
        return _through(self._along(values), self._knots, self._levels, self._slopes)

    def back(self, levels: np.ndarray) -> np.ndarray:
        """Return transformed values in real units: the inverse of calling the transform."""
        positions = self.sign * _through(levels, self._levels, self._knots, 1 / self._slopes)
        if self._floor is None:
            return self._unit * positions
        return self._floor + self._unit * FLOOR * np.sinh(positions.clip(-FARTHEST, FARTHEST))

    def _along(self, values: np.ndarray) -> np.ndarray:
        """Return where values lie on the axis along which the map is made of straight lines.

        Heights above a floor vary by factors, so theirs is logarithmic, turning linear next to the floor.
        """
        if self._floor is None:
            return self.sign * values / self._unit
        return self.sign * np.arcsinh((values - self._floor) / (FLOOR * self._unit))


class Prepared(NamedTuple):
    """The training rows, with the alignment and the target transform that made them."""

    training: Training
    alignment: Alignment
    transform: TargetTransform
    assay_scatter: Scatter
    sample_scatter: Scatter
    distinct: int  # training rows before the cap
    dropped_sources: tuple[int, ...] = ()


def prepare(
    prior: Prior, observations: Observations, landmarks: np.ndarray = NO_VALUES, like: Prepared | None = None
) -> Prepared:
    """Return the training rows. A source that follows no structure is left out, if the rest will do.

    As noise it would do little to the means, but it would still shape the transform and sway the kernel.
    `landmarks` are further values on the same scale, which only help to shape the transform. What was
    learned about the sources for `like` is taken over.
    """
    if like:
        kept = observations.among(~np.isin(observations.source, like.dropped_sources))
        if enough_to_predict(kept):
            prepared = _prepare(prior, kept, landmarks, like.alignment)
            return prepared._replace(dropped_sources=like.dropped_sources)
    prepared = _prepare(prior, observations, landmarks)
    evidence = prepared.alignment.source_evidence
    useless = tuple(source for source in evidence if evidence[source] < USELESS_LOG_ODDS)
    if not useless:
        return prepared
    rest = observations.among(~np.isin(observations.source, useless))
    if not enough_to_predict(rest):
        return prepared
    return _prepare(prior, rest, landmarks)._replace(dropped_sources=useless)


def _prepare(
    prior: Prior, observations: Observations, landmarks: np.ndarray, like: Alignment | None = None
) -> Prepared:
    """Return the training rows of all these observations, whatever their source."""
    conditions = observations.rows.conditions
    source = observations.source
    below = observations.below
    origins = observations.groups
    # A group of assays becomes one training row.
    group, first = groups(*origins.T, observations.candidate, below, *np.nan_to_num(conditions, nan=-1.0).T)
    guesses = _first_guesses(observations)
    means = group_means(guesses, group)
    sign = 1 if observations.maximize else -1
    kept = subsample_rows(sign * means, source[first], MOST_ROWS, best_share=0.3)
    rows = observations.rows[first[kept]]
    sources = origins[first[kept]]

    # The shifts and the transform are fitted to the means, and then applied to every assay.
    alignment = Alignment(prior, rows, means[kept], sources, observations.floor, like)
    transform = TargetTransform(
        np.append(alignment.aligned(means[kept], rows.conditions, sources), landmarks),
        maximize=observations.maximize,
        by_power=observations.by_power,
        floor=observations.floor,
    )
    levels = transform(alignment.aligned(guesses, conditions, origins))
    bounds = transform(
        alignment.aligned(group_means(observations.values, group)[kept], rows.conditions, sources)
    )
    sample, first_of_sample = groups(group, observations.sample)
    group_of_sample = group[first_of_sample]
    sample_levels = group_means(levels, sample)
    bounded = below[first[kept]]
    training = Training(
        rows=rows,
        target=group_means(sample_levels, group_of_sample)[kept],
        bound=np.where(bounded, bounds, np.nan),
        side=-sign * bounded,
        candidate=observations.candidate[first[kept]],
        groups=sources,
        offset=alignment.offsets(sources),
        samples=np.bincount(group_of_sample)[kept],
        assays=np.bincount(group)[kept],
        trend_variance=np.zeros(len(kept)),
    )
    exact = (source == 0) & ~below
    assays = _scatter(levels[exact], sample[exact])
    samples = _scatter(sample_levels[exact[first_of_sample]], group_of_sample[exact[first_of_sample]])
    return Prepared(
        training, alignment, transform, assay_scatter=assays, sample_scatter=samples, distinct=len(first)
    )


def subsample_rows(gains: np.ndarray, source: np.ndarray, most: int, best_share: float) -> np.ndarray:
    """Return the indices of a subsample of at most `most` rows, in rising order.

    Three quarters are this lab's, if it has so many. Of those, `best_share` have the highest `gains` (n,),
    and the rest are spread evenly.
    """
    own, outside = np.flatnonzero(source == 0), np.flatnonzero(source != 0)
    own = own[np.argsort(-gains[own], kind="stable")]
    room = min(len(own), max(most - len(outside), 3 * most // 4))
    best = int(best_share * room)
    chosen = [own[:best], _evenly(own[best:], room - best), _evenly(outside, most - room)]
    return np.sort(np.concatenate(chosen))


def _evenly(indices: np.ndarray, count: int) -> np.ndarray:
    """Return at most `count` of the `indices`, evenly spaced."""
    return indices[np.linspace(0, len(indices) - 1, min(count, len(indices))).round().astype(int)]


def _scatter(levels: np.ndarray, group: np.ndarray) -> Scatter:
    """Return the pooled variance of `levels` (n,) within their groups."""
    distinct, member = np.unique(group, return_inverse=True)
    freedom = len(levels) - len(distinct)
    if not freedom:
        return Scatter(0.0, 0)
    return Scatter(float(((levels - group_means(levels, member)[member]) ** 2).sum() / freedom), freedom)


def _first_guesses(observations: Observations) -> np.ndarray:
    """Return (n,) the values, with each bound replaced by the mean of its source's values under it."""
    values = observations.values.astype(float)
    below = observations.below
    floor = observations.floor
    guesses = values.copy()
    for source in np.unique(observations.source[below]):
        here = observations.source == source
        exact = np.sort(values[here & ~below])
        bounds = values[here & below]
        count = np.searchsorted(exact, bounds)
        if floor is None:
            otherwise = bounds - values[here].std() / 2
        else:
            otherwise = (bounds + floor) / 2
        under = np.append(0, exact.cumsum())[count] / np.maximum(count, 1)
        guesses[here & below] = np.where(count > 0, under, otherwise)
    return guesses


def _box_cox(distinct: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Return the `distinct` values under the likeliest of `POWERS` (Box and Cox, 1964).

    All the values are `distinct[where]`. The floor keeps a value of 0 from standing far apart.
    """
    if distinct.min() <= 0:
        distinct = distinct - distinct.min() + FLOOR * np.ptp(distinct)
    logs = np.log(distinct)

    def powered(power: float) -> np.ndarray:
        if power == 0:
            return logs
        return np.expm1(power * logs) / power

    def log_likelihood(power: float) -> float:
        return power * logs[where].mean() - np.log(powered(power)[where].std())

    return powered(max(POWERS, key=log_likelihood))


def _standard(distinct: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Standardise the `distinct` values by the mean and sd of all the values, `distinct[where]`."""
    return (distinct - distinct[where].mean()) / distinct[where].std()


def _end_slopes(knots: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return how fast the level changes with the value, below the worst value and above the best.

    Each is the slope of the outer quarter of the knots, or of the whole range if that is less. Ranks make
    the scale steep between close values, and going on like that would leave no room beyond them.
    """
    quarter = max(len(knots) // 4, 1)
    last = len(knots) - 1
    starts, ends = [0, last - quarter], [quarter, last]
    outer = (levels[ends] - levels[starts]) / (knots[ends] - knots[starts])
    return np.minimum(outer, np.ptp(levels) / np.ptp(knots))


def _through(x: np.ndarray, xs: np.ndarray, ys: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Interpolate, and go on in a straight line with one of the two `slopes` past either end."""
    return np.interp(x, xs, ys) + slopes[0] * np.minimum(x - xs[0], 0) + slopes[1] * np.maximum(x - xs[-1], 0)
