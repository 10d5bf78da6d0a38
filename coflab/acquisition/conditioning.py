"""A belief about some candidates, as the measurements that are on their way will narrow it."""

from functools import cached_property
from typing import Protocol

import numpy as np

from coflab.acquisition.rules import HOPEFUL_WEIGHT, upper_bound
from coflab.arrays import Joint, Rows

MOST_PENDING = 1000  # Each costs a column as long as the shortlist.
THOMPSON_ANCHORS = 400  # The draw is exact among these most hopeful rows, and nearly so for their relatives.
LEAST_SD = 1e-6


class Belief(Protocol):
    """A `Model` or a `Prior`. All is on the working scale."""

    noise: float  # the variance of a measurement about the truth
    best: float | None  # the best value so far, or None for a prior

    def moments(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Each row's mean and sd."""

    def joint(self, rows: Rows) -> Joint: ...


class ConditionedPosterior:
    def __init__(
        self,
        belief: Belief,
        rows: Rows,
        awaited: Rows,
        room: int,
        worth: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        self._joint, self._count = belief.joint(rows + awaited), len(rows)
        self._noise, self._worth, self._random = belief.noise, worth, random
        self._variance = self._joint.sd**2
        self._taught, self._used = np.empty((len(awaited) + room, len(self._variance))), 0
        self.mean, self.first_sd = self._joint.mean[: len(rows)], self._joint.sd[: len(rows)]
        if len(awaited):
            self.expect(len(rows) + np.arange(len(awaited)))

    @property
    def sd(self) -> np.ndarray:
        return np.sqrt(np.maximum(self._variance[: self._count], LEAST_SD**2))

    def covariance(self, which: np.ndarray) -> np.ndarray:
        """(n, k) as in `Joint`."""
        return self._narrowed(which).T[: self._count]

    def expect(self, which: np.ndarray) -> None:
        taught = self._factor(which, self._noise)
        self._taught[self._used : self._used + len(which)] = taught
        self._used += len(which)
        self._variance = self._variance - (taught**2).sum(axis=0)

    def futures(self, luck: np.ndarray) -> np.ndarray:
        """(s, n + awaited) the means in s futures, given a standard normal value (s, k) for each result."""
        return self._joint.mean + luck[:, : self._used] @ self._taught[: self._used]

    def draw(self) -> np.ndarray:
        """A fresh standard normal value for each row, correlated as the rows are."""
        (shared, own), normal = self._correlations, self._random.standard_normal
        return normal(len(shared)) @ shared + own * normal(len(own))

    @cached_property
    def _correlations(self) -> tuple[np.ndarray, np.ndarray]:
        hope = upper_bound(self.mean + self._worth, self.sd, HOPEFUL_WEIGHT)
        shared = self._factor(np.argsort(-hope)[:THOMPSON_ANCHORS], 1e-6)[:, : self._count] / self.sd
        return shared, np.sqrt(np.maximum(1 - (shared**2).sum(axis=0), 0))

    def _factor(self, which: np.ndarray, noise: float) -> np.ndarray:
        """(k, n) the F for which measuring the rows `which` takes F.T @ F from the covariance."""
        covariance = self._narrowed(which)
        root = np.linalg.cholesky(covariance[:, which] + noise * np.eye(len(which)))
        return np.linalg.inv(root) @ covariance

    def _narrowed(self, which: np.ndarray) -> np.ndarray:
        taught = self._taught[: self._used]
        return self._joint.covariance(which).T - taught[:, which].T @ taught
