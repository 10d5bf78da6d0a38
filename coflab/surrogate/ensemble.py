"""The surrogate: a Gaussian process and the paper's ten networks, blended and calibrated by their record.

`fit` returns a `Model`, which is a BoTorch model. `Model.joint` is the posterior that acquisition uses, and
`Model.predict` gives the predictions and intervals in real units that the chemist sees.

`_calibrate` sets the width of those intervals from the results of past proposals. Proposals are the rows on
which the model is most hopeful and least sure, so its errors there are larger than cross-validation suggests.
Only past proposals are a fair sample of the next ones.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from coflab.arguments import one_of
from coflab.arrays import (
    FEWEST_CANDIDATES,
    MODELS,
    Z80,
    Joint,
    Observations,
    QuickResults,
    Rows,
    Space,
    enough_to_predict,
    group_means,
    groups,
    is_same,
    slices,
)
from coflab.errors import LabError
from coflab.model_summary import Memo, Summary
from coflab.search_defaults import LEARNED
from coflab.surrogate.fitting import Points, PropertyScale
from coflab.surrogate.gaussian_process import MOST_LEARNING_ROWS, Process, ProcessPosterior
from coflab.surrogate.kernel import NO_TRENDS
from coflab.surrogate.networks import NetworkDesign, Networks
from coflab.surrogate.posterior import GaussianModel
from coflab.surrogate.quick_trend import FittedTier, QuickGuide, QuickTrend
from coflab.surrogate.similarity import Prior
from coflab.surrogate.training_rows import (
    NO_VALUES,
    TRANSFORM_NAME,
    Prepared,
    Training,
    prepare,
    subsample_rows,
)

# For `_cross_validate_blend`.
FOLDS = 3  # Each costs one more training of the ten networks.
FEWEST_OUTSIDE_ROWS = 20  # With fewer, the test could hardly move the weight.
MOST_ROWS = 300

CHUNK = 8192  # Rows predicted at a time.
UNKNOWN = -1.0  # Stands for NaN among the conditions in BoTorch's inputs, which must equal themselves.
OUTSIDE_WEIGHT = 0.5  # The weight of another lab's row, when no Gaussian process has estimated its noise.
FIT_FAILURES = (RuntimeError, ArithmeticError, ValueError)  # The libraries' own all derive from these.
CONTENDERS, DRAWS = 500, 4000  # The rows and the posterior samples that `chance_to_beat` uses.
PAPER = NetworkDesign()  # All three of the paper's steps.
# Beside a process, the networks train for at most STEPS_PER_SHARE times their weight in the blend, or for
# FEW_STEPS if that is more. That takes effect from about 320 rows. See benchmarks/claims/many_values.py.
STEPS_PER_SHARE, FEW_STEPS = 1000, 150
# The model of each tier. Every fold of a validation has the same quick values, and so do most refits.
_TIER_MODELS: WeakKeyDictionary[QuickResults, Model] = WeakKeyDictionary()
_BLAS = ThreadpoolController().select(user_api="blas")

# For the calibration.
USUAL_WIDENING = 1.15  # The factor on the intervals before any proposal has a result.
WIDENING_ROWS = 8  # That factor has as much weight as this many results.
MOST_EXTRA_WIDTH = 0.4  # The share by which an interval that rests on no values is widened further.
HALVING_COUNT = 32  # The number of values at which that share is halved.
SHARE_EVIDENCE = 16.0  # What the networks' usual share is worth, in squared disagreement.
NETS_SHARES = (0.05, 0.5)  # Neither member is ever dropped.
FADING = 0.75  # A round's weight beside the next one's: the model that made it is older.


class Prediction(NamedTuple):
    """Predictions, each (n,). `mean` and `sd` are on the transformed scale, and the rest in real units."""

    mean: np.ndarray
    sd: np.ndarray
    predicted: np.ndarray  # the median of a new measurement
    low: np.ndarray  # the 80% interval for a new measurement
    high: np.ndarray
    deviation: np.ndarray  # the standard deviation of a normal distribution with an interval as wide


class EarlierFit(NamedTuple):
    """What a model hands on to one of nearly the same observations. It lacks the members' large arrays."""

    prepared: Prepared
    trend: QuickTrend | None
    process: Process | None
    cross_validation: BlendEvidence


@dataclass(frozen=True)
class BlendEvidence:
    """Sums for the least-squares weight of the networks.

    A gap is the networks' prediction less the process's, and a miss is the value less the process's.
    """

    gaps_by_misses: float = 0.0
    squared_gaps: float = 0.0
    rows: int = 0


@dataclass(frozen=True)  # Dask would hand a cluster a named tuple of numbers as a plain one.
class _Calibration:
    """The factor on the width of the intervals, and the evidence for the weight of the networks."""

    widening: float
    record: BlendEvidence  # From the results of past proposals.


def fit(space: Space, observations: Observations, *, model: str = "ensemble", seed: int = 0) -> Model:
    """Fit the surrogate to the observations. `model` is "ensemble", or "gp" or "nets" for one member."""
    if not enough_to_predict(observations):
        raise LabError(
            f"A model needs values for {FEWEST_CANDIDATES} candidates, not all equal.", "Record more."
        )
    return Model(space, observations, one_of(model, "model", MODELS), seed)


def fit_guide(space: Space, observations: Observations) -> QuickGuide:
    """Return the surrogate that rests on the quick tests alone, for when `fit` has too few full results."""
    prior = Prior(space)
    tiers, shared = _fit_tiers(space, observations)
    prepared, training = None, None
    if len(observations.values) and (shared or np.ptp(observations.values)):
        prepared = prepare(prior, observations, _landmarks(shared))
        training = prepared.training
    return QuickGuide(prior, QuickTrend(prior, tiers, prepared, shared), training)


def _fit_tiers(space: Space, observations: Observations) -> tuple[list[FittedTier], FittedTier | None]:
    """Return each tier with its model, and the first that reads on the scale of the full results."""
    for results in observations.quick:
        known = _TIER_MODELS.get(results)
        if known is None or not is_same(known.space, space):
            _TIER_MODELS[results] = fit(space, results.observations, model="gp")
    tiers = [FittedTier(results, _TIER_MODELS[results]) for results in observations.quick]
    return tiers, next((tier for tier in tiers if tier.shares_scale_with(observations)), None)


def _landmarks(shared: FittedTier | None) -> np.ndarray:
    """Return the quick values that help to shape the target transform: those on the full results' scale."""
    if shared is None:
        return NO_VALUES
    return shared.values


@contextmanager
def _one_thread() -> Iterator[None]:
    """Keep torch and NumPy to one thread in a caller's program. More are slower, and reorder the sums."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _BLAS.limit(limits=1):
            yield
    finally:
        torch.set_num_threads(threads)


class Model(GaussianModel):
    """A fitted surrogate. It predicts for this lab, under each row's own conditions.

    The mean is the weighted mean of the process and each network. The covariance is the process's, plus the
    weighted covariance of those eleven predictions. If the process predicts g with variance σ², and the
    networks m with variance s² and weight w, the variance is σ² + w s² + w (1 − w) (m − g)². Disagreement
    only adds variance, because a network has no uncertainty of its own.

    Where there are quick tests, the members learn only what their `trend` leaves.

    `like` is from a model of nearly the same observations. If those are so many that it learned its
    hyperparameters from a subsample, they are taken over with the trend, and only the values are fitted
    again. benchmarks/claims/many_values.py measures what that does to a validation without quick tests.
    """

    @_one_thread()
    def __init__(
        self,
        space: Space,
        observations: Observations,
        kind: str,
        seed: int,
        design: NetworkDesign = PAPER,
        like: EarlierFit | None = None,
    ) -> None:
        super().__init__()
        self.space = space
        self._seed = seed
        self._assays = len(observations.values)
        if like and len(like.prepared.training) <= MOST_LEARNING_ROWS:
            like = None

        # Pool the replicates, align the sources and transform the target.
        self._prior = Prior(space)
        tiers, shared = _fit_tiers(space, observations)
        prepared_before = like.prepared if like else None
        self._prepared: Prepared = prepare(self._prior, observations, _landmarks(shared), prepared_before)
        self.data: Training = self._prepared.training
        self._alignment = self._prepared.alignment
        self.transform = self._prepared.transform
        self._scale = PropertyScale(self.data.rows)
        self.dropped_sources = self._prepared.dropped_sources
        self.source_evidence = self._alignment.source_evidence
        self.skew = self.transform.skew  # This is positive where the good values stand far out.
        self.best: float | None = _incumbent(self.data)

        # Set the width of the intervals by how past predictions came out.
        self._calibration = _calibrate(observations, self._prepared)
        self._few_values = _small_sample_widening(len(self.data))

        # Take out what the quick tests account for.
        self.trend: QuickTrend | None = None
        self._level = 0.0
        self._rest = self.data
        if tiers:
            trend_before = like.trend if like else None
            self.trend = trend_before or QuickTrend(self._prior, tiers, self._prepared, shared)
            mean, variance = self.trend.training_moments(self.data.rows)
            self._level = float((self.data.target - mean).mean())
            mean += self._level
            self._rest = replace(
                self.data,
                target=self.data.target - mean,
                bound=self.data.bound - mean,
                trend_variance=variance,
            )

        # Fit the members, and weigh them.
        self.notes: list[str] = []
        self.gp: ProcessPosterior | None = None
        self.networks: Networks | None = None
        self._cross_validation: BlendEvidence = BlendEvidence()
        self._nets_share = 0.0
        self._fit_members(kind, observations, design, like)
        member = self.process or self.networks
        self.noise = member.noise if member else 0.0

    @torch.enable_grad()
    def _fit_members(
        self, kind: str, observations: Observations, design: NetworkDesign, like: EarlierFit | None
    ) -> None:
        """Fit the members that `kind` asks for. If one fails, the other stands in, and a note says so."""
        points = self.points(self.data.rows)._replace(source=self.data.source)
        failed = []
        order = ["gp", "nets"]
        if kind == "nets":
            order.reverse()
        for member in order:
            try:
                if member == "gp":
                    self._fit_process(points, observations, like)
                else:
                    self._fit_networks(points, observations, design, like)
            except FIT_FAILURES:
                failed.append(member)
            if kind != "ensemble" and not failed:
                break
        if len(failed) == 2:
            raise LabError("No model could be fitted to these values.", "Look for a wild one in the history.")
        if failed:
            names = {"gp": "Gaussian process", "nets": "networks"}
            lost = names.pop(failed[0])
            (kept,) = names.values()
            self.notes = [f"The {lost} could not be fitted, so the predictions come from the {kept} alone."]

    def _fit_process(self, points: Points, observations: Observations, like: EarlierFit | None) -> None:
        """Fit the Gaussian process to what the quick tests leave of the target."""
        signal = 1.0
        if self.trend:
            signal = self.trend.rest_variance
        fitted_before = like.process if like else None
        prepared = self._prepared._replace(training=self._rest)
        process = Process(
            points, prepared, signal=signal, has_quirks=observations.are_rough, like=fitted_before
        )
        self.gp = ProcessPosterior(process)

    def _fit_networks(
        self, points: Points, observations: Observations, design: NetworkDesign, like: EarlierFit | None
    ) -> None:
        """Train the networks. If there is a process, first find their weight beside it."""
        if self.process:
            weights = np.minimum(2 * self.process.trust, 1.0)
        else:
            weights = np.where(self.data.source == 0, 1.0, OUTSIDE_WEIGHT)

        def train(rows: np.ndarray, design: NetworkDesign = design) -> Networks:
            return Networks(
                points.take(rows), self._rest[rows], weights[rows], observations.cuts, design, self._seed
            )

        share, tested = 1.0, BlendEvidence()
        if self.gp:
            if like:
                tested = like.cross_validation
            else:
                tested = _cross_validate_blend(self.gp, train, points, self.data)
            share = nets_share(self._calibration.record, tested)
            design = design._replace(most_steps=max(round(STEPS_PER_SHARE * share), FEW_STEPS))
        self.networks = train(np.arange(len(self.data)), design)
        self._nets_share, self._cross_validation = share, tested

    @staticmethod
    def inputs(rows: Rows) -> torch.Tensor:
        """Return (n, c + p + k) the X for `posterior`. It is unscaled, so models can share it."""
        return torch.tensor(
            np.hstack([rows.parts, rows.properties, np.nan_to_num(rows.conditions, nan=UNKNOWN)])
        )

    def joint_at(self, inputs: np.ndarray) -> Joint:
        """Return the joint posterior at (n, c + p + k) rows of `inputs`."""
        ends = np.cumsum([len(self.space.components), len(self.space.property_names)])
        parts, properties, conditions = np.split(inputs.astype(float), ends, axis=1)
        conditions[conditions == UNKNOWN] = np.nan
        return self.joint(Rows(parts.astype(int), properties, conditions))

    def points(self, rows: Rows) -> Points:
        """Return the rows scaled for the members, as this lab would measure them."""
        return Points(
            slots=self._prior.slots,
            parts=rows.parts,
            properties=self._scale(rows.properties),
            settings=self._alignment.settings(rows.conditions),
            source=np.zeros(len(rows), int),
        )

    @property
    def process(self) -> Process | None:
        """The Gaussian process as GPyTorch's model, if it is a member."""
        return self.gp.process if self.gp else None

    @property
    def learned(self) -> EarlierFit:
        """What another model takes as `like`, so that this one can be freed first."""
        return EarlierFit(self._prepared, self.trend, self.process, self._cross_validation)

    @property
    def is_costly(self) -> bool:
        """Whether it rests on so many values that exact sds should be asked for few rows only."""
        return bool((self.gp and self.gp.is_costly) or (self.trend and self.trend.is_costly))

    def predict(self, rows: Rows) -> Prediction:
        """Return the prediction and the calibrated 80% interval for a new measurement of each row."""
        columns = np.empty((len(Prediction._fields), len(rows)))
        for chunk in slices(len(rows), CHUNK):
            mean, sd = self.moments(rows[chunk])
            half_width = Z80 * self._calibration.widening * self._measurement_sd(sd)
            conditions = rows.conditions[chunk]
            predicted = self.real(mean, conditions)
            ends = self.real(mean - half_width, conditions), self.real(mean + half_width, conditions)
            low, high = np.sort(ends, axis=0)  # The transform reverses the order of a minimised target.
            low, high = self._alignment.with_unknown_level(low, predicted, high)
            columns[:, chunk] = mean, sd, predicted, low, high, (high - low) / (2 * Z80)
        return Prediction(*columns)

    def predicted(self, rows: Rows) -> np.ndarray:
        """Return (n,) the predictions in real units, without the work that their intervals take."""
        return self.real(self.means(rows), rows.conditions)

    @_one_thread()
    def means(self, rows: Rows) -> np.ndarray:
        """Return (n,) the posterior mean on the transformed scale."""
        mean = np.full(len(rows), self._level)
        for chunk in slices(len(rows), CHUNK):
            points = self.points(rows[chunk])
            if self.gp:
                mean[chunk] += (1 - self._nets_share) * self.gp.mean(points)
            if self.networks:
                mean[chunk] += self._nets_share * self.networks.members(points).mean(axis=1)
            if self.trend:
                mean[chunk] += self.trend.moments(rows[chunk], rough=True)[0]
        return mean

    @_one_thread()
    def moments(self, rows: Rows, *, rough: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) the posterior mean and (n,) the sd on the transformed scale, without the noise.

        With `rough`, a model that `is_costly` gives an upper bound in place of the sd.
        """
        mean, sd = np.empty((2, len(rows)))
        for chunk in slices(len(rows), CHUNK):
            points = self.points(rows[chunk])
            if self.gp:
                of_process, variance = self.gp.moments(points, rough=rough)
            else:
                of_process, variance = np.zeros(len(points.parts)), np.full(len(points.parts), 1e-12)
            mean[chunk], sd[chunk], _ = self._blend(points, of_process, variance)
            if self.trend:
                of_trend, variance = self.trend.moments(rows[chunk], rough=rough)
                mean[chunk] += of_trend
                sd[chunk] = np.sqrt(sd[chunk] ** 2 + variance)
        return mean, sd

    @_one_thread()
    def joint(self, rows: Rows) -> Joint:
        """Return the joint posterior of the rows on the transformed scale, without the noise."""
        if not self.gp:
            # Ten networks alone cannot estimate a covariance, so their spread takes the prior's correlations.
            mean, sd = self.moments(rows)
            correlation = self._prior.joint(rows).covariance
            return Joint(mean, sd, lambda which: np.outer(sd, sd[which]) * correlation(which))
        points = self.points(rows)
        process = self.gp.process
        of_process, variance, explained = self.gp.joint(points)
        mean, sd, disagreement = self._blend(points, of_process, variance)
        compact = points.compact()

        @_one_thread()
        def covariance(which: np.ndarray) -> np.ndarray:
            prior = process.covariance(compact, compact.take(which))
            return prior - explained @ explained[which].T + disagreement @ disagreement[which].T

        rest = Joint(mean, sd, covariance)
        if self.trend:
            return self.trend.added_to(rest, rows)
        return rest

    @_one_thread()
    def memos(self, rows: Rows) -> list[Memo]:
        """Return what to store with a proposal of each row, so that its result can calibrate later models."""
        points = self.points(rows)
        mean, sd = self.moments(rows)
        half_width = Z80 * self._measurement_sd(sd)
        levels = [mean, mean - half_width, mean + half_width]
        if self.gp and self.networks and len(rows):
            trend = np.zeros(len(rows))
            if self.trend:
                trend = self._level + self.trend.moments(rows)[0]
            levels += [trend + self.gp.mean(points), trend + self.networks.members(points).mean(axis=1)]
        real = [self._alignment.under(self.transform.back(level), rows.conditions) for level in levels]
        return [Memo(*values) for values in np.transpose(real).tolist()]

    def chance_to_beat(self, rows: Rows, best: float) -> float:
        """Return the chance that at least one of `rows`, once measured, beats `best` in real units."""
        floor = self._alignment.floor
        is_unbeatable = floor is not None and best <= floor and self.transform.sign < 0
        if not len(rows) or is_unbeatable:
            return 0.0
        bar = self.transform(self._alignment.aligned(np.full(len(rows), float(best)), rows.conditions))
        mean, sd = self.moments(rows)
        likeliest = np.argsort((bar - mean) / self._measurement_sd(sd))[:CONTENDERS]
        covariance = self.joint(rows[likeliest]).covariance(np.arange(len(likeliest)))
        root = np.linalg.cholesky(covariance + self.noise * np.eye(len(likeliest)))
        draws = np.random.default_rng(self._seed).standard_normal((DRAWS, len(likeliest))) @ root.T
        widening = self._calibration.widening * self._few_values
        return float((widening * draws > (bar - mean)[likeliest]).any(axis=1).mean())

    @property
    def summary(self) -> Summary:
        """Return what was fitted, which is stored with the round."""
        shares = {"gp": 1 - self._nets_share, "nets": self._nets_share}
        weights = {name: round(share, 3) for name, share in shares.items() if share}
        trends = NO_TRENDS
        if self.process:
            trends = self.process.kernel.trends
        agreements = self.trend.agreements if self.trend else {}
        summary = Summary(
            members=list(weights),
            weights=weights,
            network_shape=[],
            trends=[self.space.fragment_names[fragment] for fragment in trends.fragments],
            transform=TRANSFORM_NAME,
            assays=self._assays,
            training_rows=len(self.data),
            rows_left_out=self._prepared.distinct - len(self.data),
            bounds=int(np.count_nonzero(self.data.side)),
            outside_sources=int(np.count_nonzero(np.unique(self.data.source))),
            papers=int(np.count_nonzero(np.unique(self.data.groups[:, 1]))),
            cross_validated_rows=self._cross_validation.rows,
            interval_widening=round(self._calibration.widening, 3),
            calibration_results=self._calibration.record.rows,
            disagreement=len(weights) > 1,
            agreements={name: round(agreement.mean, 2) for name, agreement in agreements.items()},
        )
        if self.networks is None:
            return summary
        return replace(
            summary,
            networks=self.networks.design.members,
            network_shape=self.networks.shape,
            fragments=len(self.networks.fragments),
            cuts=self.networks.cuts,
        )

    def _blend(
        self, points: Points, of_process: np.ndarray, variance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Join the networks to the process's (n,) means and (n,) variances.

        Returns (n,) the members' weighted mean, (n,) its sd, and (n, members) a root of their covariance.
        """
        if self.networks:
            nets = self.networks.members(points)
        else:
            nets = np.zeros((len(points.parts), 1))
        levels = np.column_stack([of_process, nets])
        weights = np.append(1 - self._nets_share, np.full(nets.shape[1], self._nets_share / nets.shape[1]))
        mean = levels @ weights
        disagreement = (levels - mean[:, None]) * np.sqrt(weights)
        sd = np.sqrt(variance + np.einsum("ij,ij->i", disagreement, disagreement))
        return self._level + mean, sd, disagreement

    def _measurement_sd(self, sd: np.ndarray) -> np.ndarray:
        """Return (n,) the sd of a new measurement, before calibration."""
        return self._few_values * np.sqrt(sd**2 + self.noise)

    def real(self, levels: np.ndarray, conditions: np.ndarray) -> np.ndarray:
        """Return (n,) transformed values in real units, as this lab would measure them under `conditions`."""
        values = self._alignment.under(self.transform.back(levels), conditions)
        floor = self._alignment.floor
        if floor is None:
            return values
        return np.maximum(values, floor)


def _incumbent(training: Training) -> float:
    """Return BoTorch's `best_f`: this lab's best target, or the median of the others' if it has none."""
    own = training.target[training.source == 0]
    if len(own):
        return float(own.max())
    return float(np.median(training.target))


def _cross_validate_blend(
    gp: ProcessPosterior, train_networks: Callable[[np.ndarray], Networks], points: Points, training: Training
) -> BlendEvidence:
    """Return the evidence for the networks' weight in the blend, by cross-validation on held-out papers.

    A literature table has enough rows to test both members before a single proposal has been made. Whole
    papers are held out, since the COFs of one paper are close relatives that were measured on one bench.

    `train_networks` is given the indices of the rows to learn from. The process keeps its hyperparameters.
    """
    if np.count_nonzero(training.source) < FEWEST_OUTSIDE_ROWS:
        return BlendEvidence()
    rows = subsample_rows(training.target, training.source, MOST_ROWS, best_share=0)
    folds = _folds(training[rows])
    agreement = gp.process.kernel.agreement(training.source).numpy()
    products = squares = 0.0
    for fold in np.unique(folds):
        held, rest = rows[folds == fold], rows[folds != fold]
        if len(rest) < FEWEST_OUTSIDE_ROWS // 2:
            continue
        of_process, misses, covariance = gp.held_out(held, rest)
        of_networks = agreement[held] * train_networks(rest).members(points.take(held)).mean(axis=1)
        # Only the order matters, and each member has its own idea of the overall level.
        gaps = of_networks - of_process
        gaps -= gaps.mean()
        weighted_gaps = np.linalg.solve(covariance, gaps)
        products += weighted_gaps @ misses
        squares += weighted_gaps @ gaps
    return BlendEvidence(gaps_by_misses=products, squared_gaps=squares, rows=len(rows))


def _folds(training: Training) -> np.ndarray:
    """Return (n,) each row's fold. Rows go by paper, or by structure where there are too few papers."""
    paper = training.groups[:, 1]
    if np.count_nonzero(np.unique(paper)) < 2 * FOLDS:
        return groups(training.candidate)[0] % FOLDS
    return groups(paper, np.where(paper == 0, training.candidate, 0))[0] % FOLDS


def _small_sample_widening(count: int) -> float:
    """Return how much wider an 80% interval must be because it rests on only `count` values.

    Few values say little about the spread, and miss the rare groups that matter most. Student's t allows for
    the first alone, and its intervals hold only 60% of the time with 16 values.
    """
    return 1 + MOST_EXTRA_WIDTH / (1 + (count / HALVING_COUNT) ** 2)


def nets_share(*evidence: BlendEvidence) -> float:
    """Return the networks' weight: the least-squares blend, drawn towards the usual share."""
    products = SHARE_EVIDENCE * LEARNED.nets_share + sum(sums.gaps_by_misses for sums in evidence)
    squares = SHARE_EVIDENCE + sum(sums.squared_gaps for sums in evidence)
    return float(np.clip(products / squares, *NETS_SHARES))


def _calibrate(observations: Observations, prepared: Prepared) -> _Calibration:
    """Compare the results of past proposals with the predictions that were stored with them.

    Those are stored in real units, so that they can be put on the transformed scale as it now stands.
    """
    at = np.flatnonzero(np.array([memo is not None for memo in observations.memos]) & ~observations.below)
    if not len(at):
        return _Calibration(USUAL_WIDENING, BlendEvidence())
    memos = [memo for row in at if (memo := observations.memos[row])]

    def levels(values: np.ndarray) -> np.ndarray:
        return prepared.transform(prepared.alignment.aligned(values, observations.rows.conditions[at]))

    noted = np.array(
        [(stored.centre, stored.under, stored.over, stored.gp, stored.nets) for stored in memos], float
    ).T
    noted = np.where(np.isnan(noted), noted[0], noted)  # With one member, both take the `centre`.
    centre, under, over, gp, nets = map(levels, noted)
    rounds = np.unique(observations.round[at], return_inverse=True)[1]
    weights = FADING ** (rounds.max() - rounds)
    measured = levels(observations.values[at])
    half_width = np.abs(np.where(measured > centre, over, under) - centre)
    widening = _widening(np.abs(measured - centre) / np.maximum(half_width, 1e-9), weights)

    # Picks tend to fall short of the member that chose them, which would favour any more pessimistic one.
    # So the gaps are centred within each round.
    gap, miss = nets - gp, measured - gp
    gap -= group_means(gap, rounds)[rounds]
    record = BlendEvidence(gaps_by_misses=weights @ (gap * miss), squared_gaps=weights @ gap**2, rows=len(at))
    return _Calibration(widening, record)


def _widening(misses: np.ndarray, weights: np.ndarray) -> float:
    """Return the factor at which the intervals would have held 80% of the time, drawn to the usual one.

    `misses` (n,) are the errors in half-widths of their intervals, and have these (n,) `weights`.
    """
    order = np.argsort(misses)
    reached = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    needed = np.clip(np.interp(0.8, reached, misses[order]), 0.3, 5.0)
    trust = weights.sum() / (weights.sum() + WIDENING_ROWS)
    return float(needed**trust * USUAL_WIDENING ** (1 - trust))
