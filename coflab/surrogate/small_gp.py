"""Exact Gaussian process regression in NumPy, for the side models that should not wait for torch to load.

Each model brings its own kernel. The algebra is that of Rasmussen and Williams (2006), chapter 2.
Shapes: n observations, q rows to predict.
"""

from functools import cached_property

import numpy as np

from coflab.arrays import Joint


class SmallGP:
    """A Gaussian process conditioned on n observations.

    `covariance` (n, n) is their kernel plus their noise, and `residuals` (n,) are their values less the
    prior mean. Nothing is factorised until it is needed.
    """

    def __init__(self, covariance: np.ndarray, residuals: np.ndarray) -> None:
        self._covariance = covariance
        self._residuals = residuals

    @cached_property
    def weights(self) -> np.ndarray:
        """Return (n,) the w for which the posterior mean is the prior mean plus `cross_covariance @ w`."""
        return np.linalg.solve(self._covariance, self._residuals)

    @cached_property
    def precision(self) -> np.ndarray:
        """Return (n, n) the inverse of the observations' covariance."""
        return np.linalg.inv(self._covariance)

    def log_likelihood(self) -> float:
        """Return the log marginal likelihood, less a constant that depends only on n."""
        root = np.linalg.cholesky(self._covariance)
        return float(-self._residuals @ self.weights / 2 - np.log(root.diagonal()).sum())

    def log_likelihood_gradient(self, derivatives: np.ndarray) -> np.ndarray:
        """Return (p,) its gradient, given (p, n, n) the covariance's derivative in each parameter."""
        return np.tensordot(derivatives, np.outer(self.weights, self.weights) - self.precision, 2) / 2

    def posterior(self, prior: Joint, cross_covariance: np.ndarray) -> Joint:
        """Return the posterior of q rows, from their `prior` and their (q, n) kernel with the data."""
        gain = cross_covariance @ self.precision
        variance = prior.sd**2 - (gain * cross_covariance).sum(axis=1)
        return Joint(
            mean=prior.mean + gain @ self._residuals,
            sd=np.sqrt(variance),
            covariance=lambda which: prior.covariance(which) - gain @ cross_covariance[which].T,
        )
