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
        return self._solved(self._residuals)

    @cached_property
    def precision(self) -> np.ndarray:
        """Return (n, n) the inverse of the observations' covariance."""
        return self._solved(np.eye(len(self._residuals)))

    def log_likelihood(self) -> float:
        """Return the log marginal likelihood, less a constant that depends only on n."""
        return float(-self._residuals @ self.weights / 2 - np.log(self._root.diagonal()).sum())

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

    @cached_property
    def _root(self) -> np.ndarray:
        """The lower triangle L for which L @ L.T is the covariance."""
        return np.linalg.cholesky(self._covariance)

    def _solved(self, values: np.ndarray) -> np.ndarray:
        """Return the inverse of the covariance times `values`."""
        from scipy.linalg import cho_solve  # Many a command imports this module, and fits nothing.

        return cho_solve((self._root.T, False), values, check_finite=False)
