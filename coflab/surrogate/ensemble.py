"""The surrogate: the paper's networks and a Gaussian process, blended by how well each predicts.

A literature table has enough rows to test both members before a single proposal has been made. Whole papers
are held out, since the COFs of one paper are close relatives that were measured on one bench.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

from coflab.arguments import one_of
from coflab.arrays import Joint, Observations, Rows, Space
from coflab.errors import LabError
from coflab.fitted import Memo, Summary
from coflab.surrogate import target_transform
from coflab.surrogate.calibration import BlendEvidence, calibrate, nets_share, small_sample_widening
from coflab.surrogate.gaussian_process import Process
from coflab.surrogate.grouping import groups
from coflab.surrogate.kernel import NO_TRENDS
from coflab.surrogate.model_inputs import Points, PropertyScale
from coflab.surrogate.networks import Networks, Recipe
from coflab.surrogate.posterior import GaussianModel
from coflab.surrogate.readiness import FEWEST_CANDIDATES, MODELS, Z80, enough_to_predict
from coflab.surrogate.similarity import Prior
from coflab.surrogate.training_rows import Training, prepare, telling_rows

FOLDS = 3  # Each costs one more training of the ten networks.
FEWEST_OUTSIDE_ROWS = 20  # With fewer, the test could hardly move the weight.
MOST_ROWS = 300


def cross_validate_blend(
    process: Process, train_networks: Callable[[np.ndarray], Networks], points: Points, training: Training
) -> BlendEvidence:
    """Test on held-out papers how far the truth lies from the process towards the networks.

    `train_networks` is given the indices of the rows to learn from. The process keeps its hyperparameters.
    """
    if np.count_nonzero(training.source) < FEWEST_OUTSIDE_ROWS:
        return BlendEvidence()
    rows = telling_rows(training.target, training.source, MOST_ROWS, best_share=0)
    folds = _folds(training[rows])
    agreement = process.kernel.agreement(training.source).numpy()
    products = squares = 0.0
    for fold in np.unique(folds):
        held, rest = rows[folds == fold], rows[folds != fold]
        if len(rest) < FEWEST_OUTSIDE_ROWS // 2:
            continue
        of_process, misses, covariance = process.held_out(held, rest)
        of_networks = agreement[held] * train_networks(rest).members(points.take(held)).mean(axis=1)
        # Only the order matters, and each member has its own idea of the overall level.
        gaps = of_networks - of_process
        gaps -= gaps.mean()
        weighted_gaps = np.linalg.solve(covariance, gaps)
        products += weighted_gaps @ misses
        squares += weighted_gaps @ gaps
    return BlendEvidence(products, squares, len(rows))


def _folds(training: Training) -> np.ndarray:
    """Return (n,) each row's fold. Rows go by paper, or by structure where there are too few papers."""
    paper = training.groups[:, 1]
    if np.count_nonzero(np.unique(paper)) < 2 * FOLDS:
        return groups(training.candidate)[0] % FOLDS
    return groups(paper, np.where(paper == 0, training.candidate, 0))[0] % FOLDS


CHUNK = 4096  # Rows predicted at a time.
UNKNOWN = -1.0  # Stands for NaN among the conditions in BoTorch's inputs, which must equal themselves.
OUTSIDE_WEIGHT = 0.5  # Of another lab's row, when no Gaussian process has estimated its noise.
FIT_FAILURES = (RuntimeError, ArithmeticError, ValueError)  # The libraries' own all derive from these.
CONTENDERS, DRAWS = 500, 4000  # For the chance of beating a value.
PAPER = Recipe()


class Prediction(NamedTuple):
    """Each (n,). `mean` and `sd` are on the working scale, and the others in real units."""

    mean: np.ndarray
    sd: np.ndarray
    predicted: np.ndarray  # the median of a new measurement
    low: np.ndarray  # the 80% interval for a new measurement
    high: np.ndarray
    deviation: np.ndarray  # the standard deviation of a normal distribution with an interval as wide


@contextmanager
def _one_thread() -> Iterator[None]:
    """Threads change the order of sums and so the fit, and torch's only fight NumPy's for the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def fit(space: Space, observations: Observations, *, model: str = "ensemble", seed: int = 0) -> "Model":
    if not enough_to_predict(observations):
        raise LabError(
            f"A model needs values for {FEWEST_CANDIDATES} candidates, not all equal.", "Record more."
        )
    return Model(space, observations, one_of(model, "model", MODELS), seed)


class Model(GaussianModel):
    """A fitted surrogate. It predicts for this lab, under each row's own conditions.

    The mean is the weighted mean of the process and each network. The covariance is the process's, plus the
    weighted covariance of those eleven predictions: the networks' spread and their gap to the process.
    """

    def __init__(
        self, space: Space, observations: Observations, kind: str, seed: int, recipe: Recipe = PAPER
    ) -> None:
        super().__init__()
        self.space, self._seed, self._assays = space, seed, len(observations.values)
        self._prior = Prior(space)
        self._prepared = prepare(self._prior, observations)
        self.data, self._alignment, self._warp = self._prepared[:3]
        self._scale, self._calibration = (
            PropertyScale(self.data.rows),
            calibrate(observations, self._prepared),
        )
        self._few_values = small_sample_widening(len(self.data))
        self.dropped_sources, self.source_evidence = (
            self._prepared.dropped_sources,
            self._alignment.source_evidence,
        )
        self.notes: list[str] = []
        self.process: Process | None = None
        self.networks: Networks | None = None
        self._cross_validation = BlendEvidence()
        self._fit_members(kind, observations, recipe)
        self._nets_share: float = 0.0 if self.process else 1.0
        if self.process and self.networks:
            self._nets_share = nets_share(self._calibration.record, self._cross_validation)
        self.noise = self.process.noise if self.process else self.networks.noise if self.networks else 0.0
        self.skew = self._warp.skew  # Of the values, positive where the good ones stand far out.
        own = self.data.target[self.data.source == 0]
        self.best: float | None = float(own.max() if len(own) else np.median(self.data.target))

    @_one_thread()
    @torch.enable_grad()
    def _fit_members(self, kind: str, observations: Observations, recipe: Recipe) -> None:
        points, failed = self.points(self.data.rows)._replace(source=self.data.source), []

        def train_networks(rows: np.ndarray) -> Networks:
            weights = np.where(self.data.source == 0, 1.0, OUTSIDE_WEIGHT)
            if self.process:
                weights = np.minimum(2 * self.process.trust, 1.0)
            return Networks(
                points.take(rows), self.data[rows], weights[rows], observations.cuts, recipe, self._seed
            )

        for member in ("nets", "gp") if kind == "nets" else ("gp", "nets"):
            try:
                if member == "gp":
                    self.process = Process(points, self._prepared)
                else:
                    self.networks = train_networks(np.arange(len(self.data)))
                    if self.process:
                        self._cross_validation = cross_validate_blend(
                            self.process, train_networks, points, self.data
                        )
            except FIT_FAILURES:
                failed.append(member)
            if kind != "ensemble" and not failed:
                break
        if len(failed) == 2:
            raise LabError("No model could be fitted to these values.", "Look for a wild one in the history.")
        if failed:
            lost, kept = ("Gaussian process", "networks")[:: 1 if failed == ["gp"] else -1]
            self.notes = [f"The {lost} could not be fitted, so the predictions come from the {kept} alone."]

    @staticmethod
    def inputs(rows: Rows) -> torch.Tensor:
        """(n, c + p + k) for `posterior`. They are unscaled, so every model of one space can share them."""
        return torch.tensor(
            np.hstack([rows.parts, rows.properties, np.nan_to_num(rows.conditions, nan=UNKNOWN)])
        )

    def joint_at(self, inputs: np.ndarray) -> Joint:
        ends = np.cumsum([len(self.space.components), len(self.space.property_names)])
        parts, properties, conditions = np.split(inputs.astype(float), ends, axis=1)
        conditions[conditions == UNKNOWN] = np.nan
        return self.joint(Rows(parts.astype(int), properties, conditions))

    def points(self, rows: Rows) -> Points:
        scaled = self._scale(rows.properties), self._alignment.settings(rows.conditions)
        return Points(self._prior.slots, rows.parts, *scaled, np.zeros(len(rows), int))

    def predict(self, rows: Rows) -> Prediction:
        columns = np.empty((len(Prediction._fields), len(rows)))
        for chunk in _chunks(len(rows)):
            mean, sd = self.moments(rows[chunk])
            reach = Z80 * self._calibration.widening * self._spread(sd)
            predicted, *ends = (self.real(mean + step, rows.conditions[chunk]) for step in (0, -reach, reach))
            low, high = np.sort(ends, axis=0)
            low, high = self._alignment.with_unknown_level(low, predicted, high)
            columns[:, chunk] = mean, sd, predicted, low, high, (high - low) / (2 * Z80)
        return Prediction(*columns)

    def moments(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The mean and sd on the working scale."""
        mean, sd = np.empty((2, len(rows)))
        for chunk in _chunks(len(rows)):
            mean[chunk], sd[chunk] = self._belief(self.points(rows[chunk]))[:2]
        return mean, sd

    def joint(self, rows: Rows) -> Joint:
        if not (process := self.process):
            # Ten networks alone cannot estimate a covariance, so their spread takes the prior's correlations.
            (mean, sd), alike = self.moments(rows), self._prior.joint(rows).covariance
            return Joint(mean, sd, lambda which: np.outer(sd, sd[which]) * alike(which))
        points, (mean, sd) = self.points(rows), np.empty((2, len(rows)))
        known = np.empty((len(rows), len(self.data)))
        apart = np.empty((len(rows), 1 + (self.networks.recipe.members if self.networks else 1)))
        for chunk in _chunks(len(rows)):
            mean[chunk], sd[chunk], known[chunk], apart[chunk] = self._belief(points.take(chunk))

        @_one_thread()
        def covariance(which: np.ndarray) -> np.ndarray:
            prior = process.covariance(points, points.take(which))
            return prior - known @ known[which].T + apart @ apart[which].T

        return Joint(mean, sd, covariance)

    @_one_thread()
    def memos(self, rows: Rows) -> list[Memo]:
        points, (mean, sd) = self.points(rows), self.moments(rows)
        reach = Z80 * self._spread(sd)
        levels = [mean, mean - reach, mean + reach]
        if self.process and self.networks and len(rows):
            levels += [self.process.mean(points), self.networks.members(points).mean(axis=1)]
        real = [self._alignment.under(self._warp.back(one), rows.conditions) for one in levels]
        return [Memo(*values) for values in np.transpose(real).tolist()]

    def chance_to_beat(self, rows: Rows, best: float) -> float:
        """The chance that at least one of `rows`, once measured, is better than `best` in real units."""
        floor = self._alignment.floor
        if not len(rows) or (floor is not None and best <= floor and self._warp.sign < 0):
            return 0.0
        bar = self._warp(self._alignment.aligned(np.full(len(rows), float(best)), rows.conditions))
        mean, sd = self.moments(rows)
        likeliest = np.argsort((bar - mean) / self._spread(sd))[:CONTENDERS]
        covariance = self.joint(rows[likeliest]).covariance(np.arange(len(likeliest)))
        root = np.linalg.cholesky(covariance + self.noise * np.eye(len(likeliest)))
        draws = np.random.default_rng(self._seed).standard_normal((DRAWS, len(likeliest))) @ root.T
        widening = self._calibration.widening * self._few_values
        return float((widening * draws > (bar - mean)[likeliest]).any(axis=1).mean())

    @property
    def summary(self) -> Summary:
        shares = {"gp": 1 - self._nets_share, "nets": self._nets_share}
        weights = {name: round(share, 3) for name, share in shares.items() if share}
        networks, trends = self.networks, self.process.kernel.trends if self.process else NO_TRENDS
        return Summary(
            members=list(weights),
            weights=weights,
            networks=networks.recipe.members if networks else 0,
            network_shape=networks.shape if networks else [],
            fragments=len(networks.fragments) if networks else 0,
            cuts=networks.cuts if networks else 0,
            trends=[self.space.fragment_names[fragment] for fragment in trends.fragments],
            transform=target_transform.NAME,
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
        )

    @_one_thread()
    def _belief(self, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Means, sds, the E of `Process.moments` and the D of `_blend`."""
        of_process, variance, known = (
            self.process.moments(points) if self.process else (0.0, 1e-12, np.empty(0))
        )
        mean, apart = self._blend(points, of_process)
        return mean, np.sqrt(variance + (apart**2).sum(axis=1)), known, apart

    def _blend(self, points: Points, of_process: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The members' mean, and (n, members) the D for which their covariance is D @ D.T."""
        nets = self.networks.members(points) if self.networks else np.zeros((len(points.parts), 1))
        levels = np.insert(nets, 0, of_process, axis=1)
        weights = np.append(1 - self._nets_share, np.full(nets.shape[1], self._nets_share / nets.shape[1]))
        mean = levels @ weights
        return mean, (levels - mean[:, None]) * np.sqrt(weights)

    def _spread(self, sd: np.ndarray) -> np.ndarray:
        """The sd of a new measurement, before calibration."""
        return self._few_values * np.sqrt(sd**2 + self.noise)

    def real(self, levels: np.ndarray, conditions: np.ndarray) -> np.ndarray:
        """Levels on the working scale, as this lab's values under `conditions`."""
        values, floor = self._alignment.under(self._warp.back(levels), conditions), self._alignment.floor
        return values if floor is None else np.maximum(values, floor)


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, count, CHUNK)]
