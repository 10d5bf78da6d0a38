"""The surrogates as BoTorch models. All is on the transformed scale.

`propose` runs BoTorch's analytic acquisition functions on `MarginalModel`, which hands them moments that are
conditioned on the earlier picks. `GaussianModel.posterior` is joint, for its Monte Carlo functions.

Candidates are discrete, so there are no gradients: use `optimize_acqf_discrete`, or score them directly.
There are no fantasy models either, so look-ahead acquisition functions do not run.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from botorch.models.model import Model
from botorch.posteriors import GPyTorchPosterior, Posterior, TorchPosterior
from gpytorch.distributions import MultivariateNormal
from linear_operator import to_linear_operator

from coflab.arrays import Joint

JOINT_ROWS = 1024  # Rows evaluated at a time, since their covariance grows as the square.


class GaussianModel(Model):
    """A single-output BoTorch model whose posterior comes from a `Joint` in NumPy."""

    num_outputs = 1
    batch_shape = torch.Size()
    noise: float  # the variance of a measurement about the truth

    @abstractmethod
    def joint_at(self, inputs: np.ndarray) -> Joint:
        """Return the joint posterior of the candidates that `inputs` (n, d) stand for."""

    def posterior(
        self,
        X: torch.Tensor,
        output_indices: list[int] | None = None,
        *,
        observation_noise: bool | torch.Tensor = False,
        posterior_transform: Callable[..., Posterior] | None = None,
    ) -> Posterior:
        """Return a joint distribution over each set of q candidates in `X` (..., q, d)."""
        *batch, q, width = X.shape
        sets = X.detach().reshape(-1, q, width).split(max(JOINT_ROWS // q, 1))
        means, covariances = zip(*map(self._moments, sets), strict=True)
        mean = torch.tensor(np.concatenate(means)).view(*batch, q)
        covariance = torch.tensor(np.concatenate(covariances)).view(*batch, q, q)
        variances = covariance.diagonal(dim1=-2, dim2=-1)
        if isinstance(observation_noise, torch.Tensor):
            variances.add_(observation_noise[..., 0])
        elif observation_noise:
            variances.add_(self.noise)
        posterior = GPyTorchPosterior(MultivariateNormal(mean, to_linear_operator(covariance)))
        if posterior_transform:
            return posterior_transform(posterior=posterior, X=X)
        return posterior

    def _moments(self, sets: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
        """Return (b, q) means and (b, q, q) covariances. Rows that sets share are worked out once."""
        if sets.shape[1] == 1:
            joint = self.joint_at(sets[:, 0].numpy())
            return joint.mean[:, None], joint.sd[:, None, None] ** 2
        distinct, where = np.unique(sets.flatten(0, 1).numpy(), axis=0, return_inverse=True)
        joint = self.joint_at(distinct)
        at = where.reshape(sets.shape[:2])
        return joint.mean[at], joint.covariance(np.arange(len(distinct)))[at[:, :, None], at[:, None]]


class MarginalModel(Model):
    """A BoTorch model for analytic acquisition functions, which ask only for means and variances.

    Its inputs (n, 1, 2g) are its own posterior's g means and then their sds. A multivariate normal would say
    no more, and making the first one imports SymPy, which takes longer than choosing a batch.
    """

    num_outputs = 1

    def posterior(self, X: torch.Tensor, *_: Any, **__: Any) -> Posterior:
        """Return the independent normal distributions that `X` states."""
        mean, sd = X.chunk(2, dim=-1)
        return TorchPosterior(torch.distributions.Normal(mean, sd, validate_args=False))
