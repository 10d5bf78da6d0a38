"""The Gaussian process member of the ensemble, with its noise model and with bounds taken as bounds.

`loss` and `moments` give what GPyTorch's marginal likelihood and predictions give, without its lazy
operators. benchmarks/claims/numerics.py shows what that saves.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import gpytorch
import numpy as np
import torch
from gpytorch.distributions import MultivariateNormal
from gpytorch.likelihoods import GaussianLikelihood
from linear_operator import LinearOperator, to_linear_operator
from linear_operator.utils.cholesky import psd_safe_cholesky

from coflab.search_defaults import LEARNED
from coflab.surrogate.fitting import minimise
from coflab.surrogate.grouping import same_group
from coflab.surrogate.kernel import MixtureKernel, clear_trends, inputs, learn
from coflab.surrogate.model_inputs import Points
from coflab.surrogate.training_rows import Prepared, Scatter, Training, subsample_rows

# Priors on logarithms, as an sd or as (mean, sd). The target has a variance of 1.
NOISE_SD = 1.5
OUTSIDE_PRIOR = (math.log(0.15), 1.0)  # What other labs' values have on top of that,
SOURCE_SD = 0.8  # and how far one source's may be from the others'.
GROUP_SD = 0.3  # How far the variance between papers or set-ups may be from what the alignment found.
OUTSIDE_LEVEL = 1.0  # The variance of what the alignment left of the gap between this lab and all others.
LEAST_NOISE = 2e-3
ROUGH_NOISE = 0.06  # The usual variance of one assay, and again of one synthesis, in a quick test.
MOST_FREEDOM = 40  # Repeats of a few COFs never pin down the noise of all the others.

MOST_LEARNING_ROWS = 400  # Enough to settle a few dozen hyperparameters.
BOUND_NOISE = 0.2  # For the first guess at a value under a bound.
STEPS, RATE = 18, 0.45
SWEEPS = 4  # Of expectation propagation over the bounds.


class Process(gpytorch.models.ExactGP):
    """An exact Gaussian process, which is fitted as it is made. GPyTorch calls it on `kernel.inputs`.

    `signal` is the variance that the target is expected to have. With `has_quirks`, part of that is peculiar
    to each candidate.
    """

    def __init__(
        self, points: Points, prepared: Prepared, *, signal: float = 1.0, has_quirks: bool = False
    ) -> None:
        likelihood = GaussianLikelihood()
        # In place of its one variance for all rows.
        likelihood.noise_covar = Noise(prepared, ROUGH_NOISE if has_quirks else LEARNED.noise)
        super().__init__(None, None, likelihood)
        self.kernel = MixtureKernel(points, signal * prepared.alignment.signal, has_quirks=has_quirks)
        # The process estimates the papers' offsets again, so that their uncertainty reaches its predictions.
        training = prepared.training
        training = replace(
            training, target=training.target + training.offset, bound=training.bound + training.offset
        )
        self._fit_on_subsample(points, training)
        self.requires_grad_(requires_grad=False).eval()
        self._condition_on_all(points, training)

        noise = self.likelihood.noise_covar
        self.noise: float = noise.of_new_sample()
        # (n,) each row's worth beside one value from this lab.
        self.trust = (self.kernel.agreement(training.source) ** 2 * self.noise / noise.variances()).numpy()

    def forward(self, x: torch.Tensor) -> MultivariateNormal:
        """Return the prior at `x` (..., n, d), which has a mean of zero."""
        return MultivariateNormal(x.new_zeros(x.shape[:-1]), self.kernel(x))

    def loss(self) -> Callable[[], torch.Tensor]:
        """Return a function that gives minus the log posterior of the hyperparameters, less a constant."""
        kernel = self.kernel.between(self._own, self._own)
        noise = self.likelihood.noise_covar
        priors = list(self.named_priors())
        target = self.train_targets[:, None]

        def loss() -> torch.Tensor:
            covariance = kernel() + noise.covariance() + noise.extra_variance.diag()
            misfit, log_determinant = gpytorch.inv_quad_logdet(covariance, target, logdet=True)
            log_prior = sum(prior.log_prob(value(module)).sum() for _, module, prior, value, _ in priors)
            return (misfit + log_determinant) / 2 - log_prior

        return loss

    def covariance(self, these: Points, those: Points, *, diag: bool = False) -> np.ndarray:
        """Return (n, n') the prior covariance, or with `diag` its (n, 1) diagonal."""
        return self.kernel.between(these, those, diag=diag)().detach().numpy()

    def mean(self, points: Points) -> np.ndarray:
        """Return (n,) the posterior mean."""
        return self.covariance(points, self._own) @ self._weights

    def moments(self, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return (n,) posterior means, (n,) variances, and (n, training rows) a factor E.

        The posterior covariance is the prior's less E @ E.T.
        """
        across = self.covariance(points, self._own)
        explained = across @ self._whitener
        prior_variance = self.covariance(points, points, diag=True)[:, 0]
        variance = prior_variance - np.einsum("ij,ij->i", explained, explained)
        return across @ self._weights, np.maximum(variance, 1e-9), explained

    def held_out(self, held: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Predict the training rows `held` from the rows `rest`.

        Returns what their structures are expected to give, how far their values are from the whole
        prediction, which includes any offsets shared with the rest, and the covariance of those misses.
        """
        rows = np.append(held, rest)
        noise = self.likelihood.noise_covar
        points = self._own.take(rows)
        count = len(held)
        signal = self.covariance(points, points)
        total = signal + (noise.covariance() + noise.extra_variance.diag()).numpy()[np.ix_(rows, rows)]
        values = self.train_targets.numpy()[rows]
        whitener = _whitener(total[count:, count:])
        explained = total[:count, count:] @ whitener
        whitened = values[count:] @ whitener
        expected = signal[:count, count:] @ whitener @ whitened
        return (
            expected,
            values[:count] - explained @ whitened,
            total[:count, :count] - explained @ explained.T,
        )

    def _fit_on_subsample(self, points: Points, training: Training) -> None:
        """Fit the hyperparameters, and again if some fragments turn out to deserve trends of their own."""
        some = subsample_rows(training.target, training.source, MOST_LEARNING_ROWS, best_share=0)
        self._set_training_rows(points.take(some), training[some])
        self._fit_hyperparameters()
        self.kernel.trends = clear_trends(
            self.points.counts(), training.target[some], self._noisy_covariance()
        )
        if len(self.kernel.trends.fragments):
            self._fit_hyperparameters()

    def _condition_on_all(self, points: Points, training: Training) -> None:
        """Factorise the covariance of all the training rows, with each bound turned into a noisy value."""
        self._set_training_rows(points, training)
        covariance = self._noisy_covariance()
        target, extra_variance = _within_bounds(covariance, training)
        self.train_targets = torch.tensor(target)
        self.likelihood.noise_covar.extra_variance = torch.tensor(extra_variance)
        self._whitener = _whitener(covariance + np.diag(extra_variance))
        self._weights = self._whitener @ (target @ self._whitener)

    def _set_training_rows(self, points: Points, training: Training) -> None:
        self.points = points
        self._own = points.compact()
        noise = self.likelihood.noise_covar
        noise.rows = training
        noise.extra_variance = torch.tensor(BOUND_NOISE * (training.side != 0))
        self.set_train_data(inputs(points), torch.tensor(training.target), strict=False)

    def _fit_hyperparameters(self) -> None:
        with gpytorch.settings.fast_computations(
            covar_root_decomposition=False, log_prob=False, solves=False
        ):
            minimise(self.loss(), list(self.parameters()), steps=STEPS, rate=RATE, momentum=0.5, damping=0.3)

    def _noisy_covariance(self) -> np.ndarray:
        """Return (n, n) the training rows' kernel plus noise, as if none of them were a bound."""
        noise = self.likelihood.noise_covar.covariance().detach().numpy()
        return self.covariance(self._own, self._own) + noise


class Noise(gpytorch.Module):
    """The noise model: scatter between assays and between syntheses, and the offsets of outside sources.

    The process sets `rows` to its n training rows, and `extra_variance` (n,) to what being a bound adds to
    each.
    """

    rows: Training
    extra_variance: torch.Tensor

    def __init__(self, prepared: Prepared, usual: float) -> None:
        super().__init__()
        priors = [
            _informed(usual, prepared.assay_scatter),
            _informed(usual, prepared.sample_scatter),
            OUTSIDE_PRIOR,
        ]
        learn(self, "kinds", *np.array(priors).T.copy())
        learn(self, "by_source", np.zeros(prepared.training.source.max() + 1), SOURCE_SD)
        learn(self, "by_group", np.log(prepared.alignment.group_variances + LEAST_NOISE), GROUP_SD)

    def forward(self, *_: Any, **__: Any) -> LinearOperator:
        """Return (n, n) the whole noise of the training rows, as GPyTorch's likelihood asks for it."""
        return to_linear_operator(self.covariance() + self.extra_variance.diag())

    def covariance(self) -> torch.Tensor:
        """Return (n, n) each row's own variance, plus the offsets that outside rows share."""
        covariance = self.variances().diag()
        if self.rows.source.any():
            covariance = covariance + OUTSIDE_LEVEL * torch.tensor(same_group(self.rows.source != 0))
            for variance, codes in zip(self.by_group.exp(), self.rows.groups.T, strict=True):
                if codes.any():
                    covariance = covariance + variance * torch.tensor(same_group(codes))
        return covariance

    def variances(self) -> torch.Tensor:
        """Return (n,) each row's own variance, which falls with the assays and syntheses behind it."""
        assay, sample, outside = self.kinds.exp()
        rows = self.rows
        own = assay * torch.tensor(1 / rows.assays) + sample * torch.tensor(1 / rows.samples)
        of_source = outside * self.by_source[rows.source].exp() * torch.tensor(rows.source != 0)
        return LEAST_NOISE + own + of_source + torch.tensor(rows.trend_variance)

    def of_new_sample(self) -> float:
        """Return the variance of one assay of one new synthesis in this lab."""
        return LEAST_NOISE + self.kinds[:2].exp().sum().item()


def _informed(usual: float, scatter: Scatter) -> tuple[float, float]:
    """Return the mean and sd of the prior on a log variance, after repeats have shown this scatter.

    The repeats' own estimate has a variance near 2 / freedom.
    """
    mean, sd = math.log(usual), NOISE_SD
    weight = min(scatter.freedom, MOST_FREEDOM) / 2
    precision = sd**-2 + weight
    return (mean / sd**2 + weight * math.log(scatter.variance + LEAST_NOISE)) / precision, precision**-0.5


def _whitener(covariance: np.ndarray) -> np.ndarray:
    """Return (n, n) the W for which W @ W.T is the inverse of `covariance`."""
    root = psd_safe_cholesky(torch.tensor(covariance), upper=True)
    return torch.linalg.solve_triangular(root, torch.eye(len(root), dtype=root.dtype), upper=True).numpy()


def _within_bounds(covariance: np.ndarray, training: Training) -> tuple[np.ndarray, np.ndarray]:
    """Return (n,) values and (n,) extra variances that tell the process as much as the bounds do.

    This is expectation propagation (Minka, 2001). A bound that the other rows already imply tells nothing.
    """
    bounded = training.side != 0
    target = training.target.copy()
    extra_variance = BOUND_NOISE * bounded
    side, bound = training.side[bounded], training.bound[bounded]
    for _ in range(SWEEPS if bounded.any() else 0):
        whitener = _whitener(covariance + np.diag(extra_variance))
        precision = (whitener[bounded] ** 2).sum(axis=1)
        mean = target[bounded] - whitener[bounded] @ (target @ whitener) / precision
        sd = np.sqrt(1 / precision - extra_variance[bounded])
        room = (side * (mean - bound) / sd).clip(-30, 4)
        log_tail = torch.special.log_ndtr(torch.tensor(room)).numpy()
        hazard = np.exp(-(room**2) / 2 - log_tail) / math.sqrt(2 * math.pi)
        shrinkage = hazard * (hazard + room)
        value = mean + side * sd / (hazard + room)
        weight = shrinkage / ((1 - shrinkage) * sd**2)
        # Half steps, since bounds on like structures are updated at once and would overshoot together.
        before = 1 / extra_variance[bounded]
        target[bounded] = (before * target[bounded] + weight * value) / (before + weight)
        extra_variance[bounded] = 2 / (before + weight)
    return target, extra_variance
