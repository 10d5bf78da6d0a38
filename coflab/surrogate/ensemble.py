"""The surrogate: the paper's networks and a Gaussian process, blended by their track record."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch

from coflab.arrays import Joint, Observations, Rows, Space
from coflab.errors import LabError
from coflab.surrogate import warp
from coflab.surrogate.kernel import Points, PropertyScale
from coflab.surrogate.networks import Networks, Recipe
from coflab.surrogate.prior import Prior
from coflab.surrogate.process import Process
from coflab.surrogate.readiness import FEWEST_CANDIDATES, MODELS, Z80, checked_model, enough_to_predict
from coflab.surrogate.record import track_record
from coflab.surrogate.training import prepare
from coflab.surrogate.trends import NO_TRENDS

__all__ = ["MODELS", "Model", "Prediction", "enough_to_predict", "fit"]

CHUNK = 4096  # Rows predicted at a time.
OUTSIDE_WEIGHT = 0.5  # Of another lab's row, when no Gaussian process has estimated its noise.
FIT_FAILURES = (
    RuntimeError,
    ArithmeticError,
    ValueError,
)  # torch's, NumPy's and GPyTorch's all derive from these.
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


def fit(space: Space, observations: Observations, *, model: str = "ensemble", seed: int = 0) -> "Model":
    if not enough_to_predict(observations):
        raise LabError(
            f"A model needs values for {FEWEST_CANDIDATES} candidates, not all equal. Record more."
        )
    return Model(space, observations, checked_model(model), seed)


class Model:
    """A fitted surrogate. It predicts for this lab, under each row's own conditions."""

    def __init__(
        self, space: Space, observations: Observations, kind: str, seed: int, recipe: Recipe = PAPER
    ) -> None:
        self.space, self._seed, self._assays = space, seed, len(observations.values)
        prior = Prior(space)
        self._prepared = prepare(prior, observations)
        self.training, self._alignment, self._warp = self._prepared[:3]
        self._slots, self._scale = prior.slots, PropertyScale(self.training.rows)
        self._record = track_record(observations, self._prepared)
        self.notes: list[str] = []
        self.process: Process | None = None
        self.networks: Networks | None = None
        with _one_thread():
            self._fit_members(kind, observations, recipe)
        self._nets_share = (
            self._record.nets_share if self.process and self.networks else float(not self.process)
        )
        self.noise = self.process.noise if self.process else self.networks.noise if self.networks else 0.0
        own = self.training.target[self.training.source == 0]
        self.best: float | None = float(own.max() if len(own) else np.median(self.training.target))

    def _fit_members(self, kind: str, observations: Observations, recipe: Recipe) -> None:
        points, failed = self.points(self.training.rows), []
        for member in ("nets", "gp") if kind == "nets" else ("gp", "nets"):
            try:
                if member == "gp":
                    self.process = Process(points, self._prepared)
                else:
                    weights = np.where(self.training.source == 0, 1.0, OUTSIDE_WEIGHT)
                    if self.process:
                        weights = np.minimum(2 * self.process.trust, 1.0)
                    self.networks = Networks(
                        points, self.training, weights, observations.cuts, recipe, self._seed
                    )
            except FIT_FAILURES:
                failed.append(member)
            if kind != "ensemble" and not failed:
                break
        if len(failed) == 2:
            raise LabError(
                "No model could be fitted to these values. Look for a wild one with `lab history`."
            )
        if failed:
            names = ["Gaussian process", "networks"]
            lost, kept = names if failed == ["gp"] else names[::-1]
            self.notes.append(
                f"The {lost} could not be fitted, so the predictions come from the {kept} alone."
            )

    def points(self, rows: Rows) -> Points:
        return Points(
            self._slots, rows.parts, self._scale(rows.properties), self._alignment.settings(rows.conditions)
        )

    def predict(self, rows: Rows) -> Prediction:
        columns = np.empty((len(Prediction._fields), len(rows)))
        for chunk in _chunks(len(rows)):
            mean, sd = self._posterior(self.points(rows[chunk]))[:2]
            reach = Z80 * self._record.widening * self._spread(sd)
            predicted, *ends = (
                self._real(mean + step, rows.conditions[chunk]) for step in (0, -reach, reach)
            )
            low, high = np.sort(ends, axis=0)
            columns[:, chunk] = mean, sd, predicted, low, high, (high - low) / (2 * Z80)
        return Prediction(*columns)

    def predict_points(self, points: Points, conditions: np.ndarray) -> np.ndarray:
        """`Prediction.predicted` alone, for points whose parts need not be real molecules."""
        mean = np.zeros(len(conditions))
        for chunk in _chunks(len(mean)):
            if self.process:
                mean[chunk] += (1 - self._nets_share) * self.process.mean(points.take(chunk))
            if self.networks:
                mean[chunk] += self._nets_share * self.networks.members(points.take(chunk)).mean(axis=1)
        return self._real(mean, conditions)

    def moments(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The mean and sd on the working scale."""
        mean, sd = np.empty((2, len(rows)))
        for chunk in _chunks(len(rows)):
            mean[chunk], sd[chunk] = self._posterior(self.points(rows[chunk]))[:2]
        return mean, sd

    def joint(self, rows: Rows) -> Joint:
        points = self.points(rows)
        mean, sd = np.empty((2, len(rows)))
        factors = np.empty((len(rows), len(self.training) if self.process else 0))
        for chunk in _chunks(len(rows)):
            mean[chunk], sd[chunk], factors[chunk] = self._posterior(points.take(chunk))
        if self.process:
            kernel = self.process.kernel
            return Joint(
                mean, sd, lambda which: kernel(points, points.take(which)) - factors @ factors[which].T
            )
        # Ten networks are too few to estimate a covariance, so their spread takes the prior's correlations.
        prior = Prior(self.space)
        return Joint(mean, sd, lambda which: np.outer(sd, sd[which]) * prior.covariance(rows, rows[which]))

    def memos(self, rows: Rows) -> list[dict[str, float]]:
        """For `Observations.memos`: the uncalibrated interval and each member's prediction, in real units."""
        points = self.points(rows)
        mean, sd = self.moments(rows)
        reach = Z80 * self._spread(sd)
        levels = {"centre": mean, "under": mean - reach, "over": mean + reach}
        if self.process and self.networks and len(rows):
            levels |= {"gp": self.process.mean(points), "nets": self.networks.members(points).mean(axis=1)}
        real = [self._alignment.under(self._warp.back(one), rows.conditions) for one in levels.values()]
        return [dict(zip(levels, values, strict=True)) for values in np.transpose(real).tolist()]

    def chance_to_beat(self, rows: Rows, best: float) -> float:
        """The chance that at least one of `rows`, once measured, is better than `best` in real units."""
        floor = self._alignment.floor
        if not len(rows) or (floor is not None and best <= floor and self._warp.sign < 0):
            return 0.0
        here = np.zeros(len(rows), int)
        bar = self._warp(self._alignment.aligned(np.full(len(rows), float(best)), rows.conditions, here))
        mean, sd = self.moments(rows)
        likeliest = np.argsort((bar - mean) / self._spread(sd))[:CONTENDERS]
        covariance = self.joint(rows[likeliest]).covariance(np.arange(len(likeliest)))
        root = np.linalg.cholesky(covariance + self._alignment.doubt + self.noise * np.eye(len(likeliest)))
        draws = np.random.default_rng(self._seed).standard_normal((DRAWS, len(likeliest))) @ root.T
        return float((self._record.widening * draws > (bar - mean)[likeliest]).any(axis=1).mean())

    @property
    def summary(self) -> dict[str, Any]:
        """What was really fitted, for a methods section."""
        weights = {"gp": 1 - self._nets_share, "nets": self._nets_share}
        networks, trends = self.networks, self.process.kernel.trends if self.process else NO_TRENDS
        return {
            "members": [name for name, weight in weights.items() if weight],
            "weights": {name: round(weight, 3) for name, weight in weights.items() if weight},
            "networks": networks.recipe.members if networks else 0,
            "network_shape": networks.shape if networks else [],
            "fragments": len(networks.fragments) if networks else 0,
            "cuts": networks.cuts if networks else 0,
            "trends": [self.space.fragment_names[fragment] for fragment in trends.fragments],
            "transform": warp.NAME,
            "assays": self._assays,
            "training_rows": len(self.training),
            "rows_left_out": self._prepared.distinct - len(self.training),
            "bounds": int(np.count_nonzero(self.training.side)),
            "outside_sources": int(np.count_nonzero(np.unique(self.training.source))),
            "interval_widening": round(self._record.widening, 3),
            "calibration_results": self._record.results,
        }

    def _posterior(self, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Means, sds, and the third result of `Process.posterior`."""
        count = len(points.parts)
        members = self.networks.members(points) if self.networks else np.zeros((count, 1))
        if not self.process:
            return members.mean(axis=1), members.std(axis=1) + 1e-6, np.empty((count, 0))
        mean, variance, explained = self.process.posterior(points)
        return mean + self._nets_share * (members.mean(axis=1) - mean), np.sqrt(variance), explained

    def _spread(self, sd: np.ndarray) -> np.ndarray:
        """The sd of a new measurement, before calibration."""
        return np.sqrt(sd**2 + self.noise + self._alignment.doubt)

    def _real(self, levels: np.ndarray, conditions: np.ndarray) -> np.ndarray:
        values, floor = self._alignment.under(self._warp.back(levels), conditions), self._alignment.floor
        return values if floor is None else np.maximum(values, floor)


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, count, CHUNK)]


@contextmanager
def _one_thread() -> Iterator[None]:
    """Threads change the order of sums and so the fit, and gain nothing on tensors this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
