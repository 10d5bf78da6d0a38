"""The Gaussian process member, with bounds taken as bounds.

`loss` and `moments` give what GPyTorch's marginal likelihood and predictions give, without its lazy
operators. benchmarks/numerics.py shows what that saves.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import gpytorch
import numpy as np
import torch
from gpytorch.distributions import MultivariateNormal
from gpytorch.likelihoods import _GaussianLikelihoodBase
from linear_operator.utils.cholesky import psd_safe_cholesky

from coflab.surrogate.data.points import Points
from coflab.surrogate.data.training import Prepared, Training, telling_rows
from coflab.surrogate.fitting import minimise
from coflab.surrogate.gp.kernel import MixtureKernel, inputs
from coflab.surrogate.gp.noise import Noise
from coflab.surrogate.gp.trends import clear_trends

MOST_LEARNING_ROWS = 400  # Enough to settle a few dozen hyperparameters.
BOUND_NOISE = 0.2  # For the first guess at a value under a bound.
STEPS, RATE = 18, 0.45
SWEEPS = 4


class Process(gpytorch.models.ExactGP):
    """Fitted as it is made. It is called on `kernel.inputs`."""

    def __init__(self, points: Points, prepared: Prepared) -> None:
        super().__init__(None, None, _GaussianLikelihoodBase(Noise(prepared)))
        self.kernel, training = MixtureKernel(points, prepared.alignment.signal), prepared.training
        # The process estimates the papers' offsets again, so that their uncertainty reaches its predictions.
        training = replace(
            training, target=training.target + training.offset, bound=training.bound + training.offset
        )
        some = telling_rows(training.target, training.source, MOST_LEARNING_ROWS, best_share=0)
        self._hold(points.take(some), training[some])
        self._learn()
        # The kernel is learned a second time if some fragments turn out to deserve trends of their own.
        self.kernel.trends = clear_trends(self.points.counts(), training.target[some], self._measured())
        if len(self.kernel.trends.fragments):
            self._learn()
        self.requires_grad_(False).eval()

        self._hold(points, training)
        covariance, noise = self._measured(), self.likelihood.noise_covar
        target, doubt = _within_bounds(covariance, training)
        self.train_targets, noise.doubt = torch.tensor(target), torch.tensor(doubt)
        self._whitener = _whitener(covariance + np.diag(doubt))
        self._weights = self._whitener @ (target @ self._whitener)
        self.noise: float = noise.of_new_sample()
        # Each row's worth beside one value from this lab.
        self.trust = (self.kernel.agreement(training.source) ** 2 * self.noise / noise.variances()).numpy()

    def forward(self, x: torch.Tensor) -> MultivariateNormal:
        return MultivariateNormal(x.new_zeros(x.shape[:-1]), self.kernel(x))

    def loss(self) -> Callable[[], torch.Tensor]:
        """Minus the log posterior of the parameters as they then stand, less a constant."""
        prior, noise = self.kernel.between(self._own, self._own), self.likelihood.noise_covar
        priors, target = list(self.named_priors()), self.train_targets[:, None]

        def loss() -> torch.Tensor:
            covariance = prior() + noise.covariance() + noise.doubt.diag()
            misfit, log_determinant = gpytorch.inv_quad_logdet(covariance, target, logdet=True)
            log_prior = sum(one.log_prob(value(module)).sum() for _, module, one, value, _ in priors)
            return (misfit + log_determinant) / 2 - log_prior

        return loss

    def covariance(self, these: Points, those: Points, diag: bool = False) -> np.ndarray:
        """Before any data."""
        return self.kernel.between(these, those, diag)().detach().numpy()

    def mean(self, points: Points) -> np.ndarray:
        return self.covariance(points, self._own) @ self._weights

    def moments(self, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Means, variances, and (n, rows) the E for which the covariance is the kernel less E @ E.T."""
        across = self.covariance(points, self._own)
        explained = across @ self._whitener
        variance = self.covariance(points, points, True)[:, 0] - np.einsum("ij,ij->i", explained, explained)
        return across @ self._weights, np.maximum(variance, 1e-9), explained

    def held_out(self, held: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Predict the training rows `held` from the rows `rest`.

        Returns what their structures are expected to give, how far their values are from the whole
        prediction, which includes any offsets shared with the rest, and the covariance of those misses.
        """
        rows, noise = np.append(held, rest), self.likelihood.noise_covar
        points, count = self._own.take(rows), len(held)
        signal = self.covariance(points, points)
        total = signal + (noise.covariance() + noise.doubt.diag()).numpy()[np.ix_(rows, rows)]
        values, whitener = self.train_targets.numpy()[rows], _whitener(total[count:, count:])
        explained, whitened = total[:count, count:] @ whitener, values[count:] @ whitener
        expected = signal[:count, count:] @ whitener @ whitened
        return (
            expected,
            values[:count] - explained @ whitened,
            total[:count, :count] - explained @ explained.T,
        )

    def _hold(self, points: Points, training: Training) -> None:
        self.points, self._own, noise = points, points.compact(), self.likelihood.noise_covar
        noise.rows, noise.doubt = training, torch.tensor(BOUND_NOISE * (training.side != 0))
        self.set_train_data(inputs(points), torch.tensor(training.target), strict=False)

    def _learn(self) -> None:
        with gpytorch.settings.fast_computations(False, False, False):
            minimise(self.loss(), list(self.parameters()), steps=STEPS, rate=RATE, momentum=0.5, damping=0.3)

    def _measured(self) -> np.ndarray:
        """(n, n) the covariance of the rows held, were each a value."""
        noise = self.likelihood.noise_covar.covariance().detach().numpy()
        return self.covariance(self._own, self._own) + noise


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
