"""The posterior over some candidates, conditioned on experiments whose results are still to come."""

from functools import cached_property
from typing import Protocol

import numpy as np

from coflab.acquisition.rules import HOPEFUL_WEIGHT, upper_bound
from coflab.arrays import Joint, Rows

MOST_PENDING = 1000  # Each costs a column as long as the shortlist.
THOMPSON_ANCHORS = 400  # The draw is exact among these most hopeful rows, and nearly so for their relatives.
LEAST_SD = 1e-6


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

    def moments(self, rows: Rows, *, rough: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) each row's posterior mean, and (n,) its sd, or with `rough` an upper bound on that."""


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
