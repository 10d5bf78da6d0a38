"""The Gaussian process member: its posterior, with bounds taken as bounds."""

import math

import numpy as np
import torch
from linear_operator.utils.cholesky import psd_safe_cholesky

from coflab.surrogate.kernel import Kernel, Points
from coflab.surrogate.marginal import BOUND_NOISE, Noise, learn_kernel
from coflab.surrogate.training import Prepared, Training, telling_rows
from coflab.surrogate.trends import NO_TRENDS, clear_trends

MOST_LEARNING_ROWS = 400  # Enough to settle a few dozen hyperparameters.
SWEEPS = 4


class Process:
    def __init__(self, points: Points, prepared: Prepared) -> None:
        training = prepared.training
        noise = Noise(training.source, prepared.assay_scatter, prepared.sample_scatter)
        some = telling_rows(training.target, training.source, MOST_LEARNING_ROWS, best_share=0)
        self.kernel = _learn(points.take(some), training[some], noise)
        self.points, self.noise = points, noise.of_new_sample()
        agreement = noise.agreement(training).detach().numpy()
        # Each row's worth beside one value from this lab.
        self.trust: np.ndarray = agreement**2 * self.noise / noise(training).detach().numpy()
        covariance = _covariance(self.kernel, points, training, noise)
        target, doubt = _within_bounds(covariance, training)
        whitener = _whitener(covariance + np.diag(doubt))
        self._whitener, self._whitened = agreement[:, None] * whitener, target @ whitener
        self._weights = self._whitener @ self._whitened

    def mean(self, points: Points) -> np.ndarray:
        return self.kernel(points, self.points) @ self._weights

    def posterior(self, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Means, variances, and (n, rows) the E for which the covariance is the kernel less E @ E.T."""
        explained = self.kernel(points, self.points) @ self._whitener
        variance = self.kernel.diagonal(points) - np.einsum("ij,ij->i", explained, explained)
        return explained @ self._whitened, np.maximum(variance, 1e-9), explained


def _learn(points: Points, training: Training, noise: Noise) -> Kernel:
    """The kernel, learned a second time if some fragments turn out to deserve trends of their own."""
    kernel = learn_kernel(points, training, noise, NO_TRENDS)
    trends = clear_trends(points.counts(), training.target, _covariance(kernel, points, training, noise))
    return learn_kernel(points, training, noise, trends) if len(trends.fragments) else kernel


def _covariance(kernel: Kernel, points: Points, training: Training, noise: Noise) -> np.ndarray:
    """(n, n) of the training rows' targets."""
    return noise.covariance(torch.tensor(kernel(points, points)), training).detach().numpy()


def _whitener(covariance: np.ndarray) -> np.ndarray:
    """The W for which W @ W.T is the inverse of `covariance`."""
    root = psd_safe_cholesky(torch.tensor(covariance), upper=True)
    return torch.linalg.solve_triangular(root, torch.eye(len(root), dtype=root.dtype), upper=True).numpy()


def _within_bounds(covariance: np.ndarray, training: Training) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the value and extra noise that tell the process as much as its bound does.

    This is expectation propagation (Minka, 2001). A bound that the other rows already imply tells nothing.
    """
    bounded = training.side != 0
    target, doubt = training.target.copy(), BOUND_NOISE * bounded
    side, bound = training.side[bounded], training.bound[bounded]
    for _ in range(SWEEPS if bounded.any() else 0):
        whitener = _whitener(covariance + np.diag(doubt))
        precision = (whitener[bounded] ** 2).sum(axis=1)
        mean = target[bounded] - whitener[bounded] @ (target @ whitener) / precision
        sd = np.sqrt(1 / precision - doubt[bounded])
        room = (side * (mean - bound) / sd).clip(-30, 4)
        log_tail = torch.special.log_ndtr(torch.tensor(room)).numpy()
        hazard = np.exp(-(room**2) / 2 - log_tail) / math.sqrt(2 * math.pi)
        shrinkage = hazard * (hazard + room)
        value, weight = mean + side * sd / (hazard + room), shrinkage / ((1 - shrinkage) * sd**2)
        # Half steps, since bounds on like structures are updated at once and would overshoot together.
        before = 1 / doubt[bounded]
        target[bounded] = (before * target[bounded] + weight * value) / (before + weight)
        doubt[bounded] = 2 / (before + weight)
    return target, doubt
