"""The Gaussian process member of the ensemble, with its noise model and its censored values.

`Process.loss` and `ProcessPosterior.moments` give what GPyTorch's marginal likelihood and predictions give,
without its lazy operators. benchmarks/claims/numerics.py shows what that saves. A censored value, such as
"<50", is called a bound. GPyTorch's exact models take none, so expectation propagation is written out here.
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

from coflab.arrays import shared_groups, slices
from coflab.search_defaults import LEARNED
from coflab.surrogate.fitting import Points, minimise
from coflab.surrogate.kernel import KeptTables, MixtureKernel, clear_trends, inputs, learn
from coflab.surrogate.training_rows import Prepared, Scatter, Training, subsample_rows

# Priors on logarithms, as an sd or as (mean, sd). The target has a variance of 1.
NOISE_SD = 1.5
OUTSIDE_PRIOR = (math.log(0.15), 1.0)  # The further noise variance of other labs' values.
SOURCE_SD = 0.8  # How far one source's further noise may be from the others'.
GROUP_SD = 0.3  # How far the variance between papers or set-ups may be from what the alignment found.
OUTSIDE_LEVEL = 1.0  # The variance of what the alignment left of the gap between this lab and all others.
LEAST_NOISE = 2e-3
ROUGH_NOISE = 0.06  # The usual variance of one assay, and again of one synthesis, in a quick test.
MOST_FREEDOM = 40  # Repeats of a few COFs never pin down the noise of all the others.

MOST_LEARNING_ROWS = 400  # Enough to settle a few dozen hyperparameters.
BOUND_NOISE = 0.2  # The variance of the first guess at a censored value.
STEPS, RATE = 18, 0.45  # Adam's steps, and its first learning rate.
SWEEPS = 4  # The passes of expectation propagation over the bounds.
# An exact variance is quadratic in the training rows. Past so many, a rough one rests on only a few of them.
COSTLY_ROWS, ROUGH_ROWS = 400, 128
CHUNK_CELLS = 2**20  # Kernel entries worked out at a time, so that no temporary array exceeds 8 MB.


class Process(gpytorch.models.ExactGP):
    """An exact Gaussian process, which is fitted as it is made. GPyTorch calls it on `kernel.inputs`.

    `signal` is the variance that the target is expected to have. With `has_quirks`, part of that is peculiar
    to each candidate. Given a process that is `like` it, the hyperparameters are taken from that.
    """

    def __init__(
        self,
        points: Points,
        prepared: Prepared,
        *,
        signal: float = 1.0,
        has_quirks: bool = False,
        like: Process | None = None,
    ) -> None:
        likelihood = GaussianLikelihood()
        usual_noise = ROUGH_NOISE if has_quirks else LEARNED.noise
        likelihood.noise_covar = Noise(prepared, usual_noise)  # This replaces its homoskedastic noise.
        super().__init__(None, None, likelihood)
        self.kernel = MixtureKernel(points, signal * prepared.alignment.signal, has_quirks=has_quirks)
        # The process estimates the papers' offsets again, so that their uncertainty reaches its predictions.
        training = prepared.training
        training = replace(
            training, target=training.target + training.offset, bound=training.bound + training.offset
        )
        if like and like.kernel.log_odds.shape == self.kernel.log_odds.shape:  # It has the same sources.
            self.load_state_dict(like.state_dict())
            self.kernel.trends = like.kernel.trends
        else:
            self._fit_on_subsample(points, training)
        self.requires_grad_(requires_grad=False).eval()
        self._set_training_rows(points, training)

        noise = self.likelihood.noise_covar
        self.noise: float = noise.of_new_sample()
        # (n,) each row's worth beside one value from this lab.
        self.trust = (self.kernel.agreement(training.source) ** 2 * self.noise / noise.variances()).numpy()

    def forward(self, x: torch.Tensor) -> MultivariateNormal:
        """Return the prior at `x` (..., n, d), which has a mean of zero."""
        return MultivariateNormal(x.new_zeros(x.shape[:-1]), self.kernel(x))

    def loss(self) -> Callable[[], torch.Tensor]:
        """Return a function that gives minus the log posterior of the hyperparameters, less a constant."""
        own = self.points.compact()
        kernel = self.kernel.between(own, own)
        noise = self.likelihood.noise_covar
        _, modules, priors, values, _ = zip(*self.named_priors(), strict=True)
        parameters = [value(module) for module, value in zip(modules, values, strict=True)]
        # The priors are joined into one distribution, which takes far fewer tensor operations.
        means = torch.cat([prior.mean for prior in priors])
        sds = torch.cat([prior.stddev for prior in priors])
        prior = torch.distributions.Normal(means, sds, validate_args=False)

        def loss() -> torch.Tensor:
            misfit = _Misfit.apply(noise.added_to(kernel(), noise.extra_variance), self.train_targets)
            return misfit - prior.log_prob(torch.cat(parameters)).sum()

        return loss

    @torch.no_grad()
    def covariance(
        self, these: Points, those: Points, *, diag: bool = False, kept: KeptTables | None = None
    ) -> np.ndarray:
        """Return (n, n') the prior covariance, or with `diag` its (n, 1) diagonal."""
        return self.kernel.between(these, those, diag=diag, kept=kept).in_tiles().numpy()

    def _fit_on_subsample(self, points: Points, training: Training) -> None:
        """Fit the hyperparameters, and again if some fragments turn out to deserve trends of their own."""
        some = subsample_rows(training.target, training.source, MOST_LEARNING_ROWS, best_share=0)
        self._set_training_rows(points.take(some), training[some])
        self._fit_hyperparameters()
        self.kernel.trends = clear_trends(
            self.points.counts(), training.target[some], lambda: self.noisy_covariance(self.points)
        )
        if len(self.kernel.trends.fragments):
            self._fit_hyperparameters()

    def _set_training_rows(self, points: Points, training: Training) -> None:
        self.points = points
        noise = self.likelihood.noise_covar
        noise.set_rows(training)
        noise.extra_variance = torch.tensor(BOUND_NOISE * (training.side != 0))
        self.set_train_data(inputs(points), torch.tensor(training.target), strict=False)

    def _fit_hyperparameters(self) -> None:
        minimise(self.loss(), list(self.parameters()), steps=STEPS, rate=RATE, momentum=0.5, damping=0.3)

    @torch.no_grad()
    def noisy_covariance(self, own: Points, kept: KeptTables | None = None) -> np.ndarray:
        """Return (n, n) the kernel plus noise of the training rows, `own`, as if none were a bound."""
        signal = torch.from_numpy(self.covariance(self.points, own, kept=kept))
        return self.likelihood.noise_covar.added_to(signal).numpy()


class ProcessPosterior:
    """The posterior of a fitted `process`, from one stored Cholesky factor of its training covariance.

    Making it replaces each bound among the process's training targets by a noisy value. The process must not
    change afterwards. The large arrays are kept here because a GPyTorch module has reference cycles, and so
    is freed only when the garbage collector next runs.
    """

    def __init__(self, process: Process) -> None:
        self.process = process
        self._own = process.points.compact()
        noise = process.likelihood.noise_covar
        self._tables = process.kernel.tables_to_keep(self._own.slots)
        covariance = process.noisy_covariance(self._own, self._tables)
        target, extra_variance = _within_bounds(covariance, noise.rows)
        process.train_targets = torch.tensor(target)
        noise.extra_variance = torch.tensor(extra_variance)
        covariance[np.diag_indices_from(covariance)] += extra_variance
        few = slice(None, None, math.ceil(len(target) / ROUGH_ROWS))
        self._rough_points = self._own.take(few)
        self._rough_root = _root(covariance[few, few].copy())
        self._root = _root(covariance)  # This overwrites the covariance, so it comes last.
        whitened = _whitened(self._root, target[:, None])
        self._weights = _whitened(self._root.T, whitened, upper=True)[:, 0]

    @property
    def is_costly(self) -> bool:
        """Whether it has so many training rows that a `rough` variance is far quicker than the exact one."""
        return len(self._weights) > COSTLY_ROWS

    def mean(self, points: Points) -> np.ndarray:
        """Return (n,) the posterior mean."""
        across = self.process.kernel.between(points, self._own, kept=self._tables)
        return across.times(torch.from_numpy(self._weights)).numpy()

    def moments(self, points: Points, *, rough: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) posterior means and (n,) variances.

        With `rough`, a process that `is_costly` takes the variances from a few evenly spread training rows.
        They are then too high, and the means exact.
        """
        if rough and self.is_costly:
            across = self.process.covariance(points, self._rough_points, kept=self._tables)
            return self.mean(points), self._variance(points, _explained(across, self._rough_root))
        mean, variance = np.empty((2, len(points.parts)))
        for rows in slices(len(mean), CHUNK_CELLS // len(self._weights)):
            mean[rows], variance[rows], _ = self.joint(points.take(rows))
        return mean, variance

    def joint(self, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return (n,) posterior means, (n,) variances, and (n, training rows) a factor E.

        The posterior covariance is the prior's less E @ E.T.
        """
        across = self.process.covariance(points, self._own, kept=self._tables)
        mean = across @ self._weights
        explained = _explained(across, self._root)
        return mean, self._variance(points, explained), explained

    def _variance(self, points: Points, explained: np.ndarray) -> np.ndarray:
        """Return (n,) the posterior variances, given the factor E of `joint`."""
        prior = self.process.covariance(points, points, diag=True, kept=self._tables)[:, 0]
        return np.maximum(prior - np.einsum("ij,ij->i", explained, explained), 1e-9)

    def held_out(self, held: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Predict the h training rows `held` from the rows `rest`.

        Returns (h,) the posterior mean without any offsets, (h,) the residuals from a prediction that
        includes the offsets shared with the rest, and (h, h) the covariance of those residuals.
        """
        rows = np.append(held, rest)
        noise = self.process.likelihood.noise_covar
        count = len(held)
        signal = self.process.covariance(
            self.process.points.take(rows), self._own.take(rows), kept=self._tables
        )
        total = noise.added_to(torch.tensor(signal), noise.extra_variance, rows).numpy()
        values = self.process.train_targets.numpy()[rows]
        root = _root(total[count:, count:].copy())
        explained = _whitened(root, total[count:, :count]).T
        whitened = _whitened(root, values[count:, None])[:, 0]
        expected = whitened @ _whitened(root, signal[count:, :count])
        residuals = values[:count] - explained @ whitened
        return expected, residuals, total[:count, :count] - explained @ explained.T


class _Misfit(torch.autograd.Function):
    """Minus the log density of a `target` (n,) under a `covariance` (n, n) about zero, less a constant.

    Its gradient is equation 5.9 of Rasmussen and Williams (2006), which takes a fraction of the work of
    going back through the factorisation.
    """

    @staticmethod
    def forward(context: Any, covariance: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        root = psd_safe_cholesky(covariance)
        precision = torch.cholesky_inverse(root)
        weights = precision @ target
        context.save_for_backward(precision, weights)
        return target @ weights / 2 + root.diagonal().log().sum()

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        precision, weights = context.saved_tensors
        half = gradients[0].item() / 2
        return torch.addmm(precision.T, weights[:, None], weights[None], beta=half, alpha=-half), None


class Noise(gpytorch.Module):
    """The noise model: scatter between assays and between syntheses, and the offsets of outside sources.

    The process gives it the n training rows, and sets `extra_variance` (n,) to what being a bound adds to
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
        means, sds = np.array(priors).T.copy()
        learn(self, "kinds", means, sds)  # The log variances of an assay, a synthesis and an outside value.
        learn(self, "by_source", np.zeros(prepared.training.source.max() + 1), SOURCE_SD)
        learn(self, "by_group", np.log(prepared.alignment.group_variances + LEAST_NOISE), GROUP_SD)

    def set_rows(self, rows: Training) -> None:
        """Take these as the training rows."""
        self.rows = rows
        if rows.source.any():  # This takes (n, n), and only outside rows share offsets.
            self._case, self._kinds = shared_groups(np.column_stack([rows.source != 0, rows.groups]))

    def forward(self, *_: Any, **__: Any) -> LinearOperator:
        """Return (n, n) the whole noise of the training rows, as GPyTorch's likelihood asks for it."""
        nothing = torch.zeros(len(self.rows), len(self.rows), dtype=torch.float64)
        return to_linear_operator(self.added_to(nothing, self.extra_variance))

    def added_to(
        self, signal: torch.Tensor, extra: torch.Tensor | float = 0.0, which: np.ndarray | slice = slice(None)
    ) -> torch.Tensor:
        """Add the noise of the training rows `which` to their `signal` (k, k), in place, and return it.

        That is each row's own variance with any `extra` (n,), plus the offsets that outside rows share.
        """
        if self.rows.source.any():
            variances = torch.cat([signal.new_tensor([OUTSIDE_LEVEL]), self.by_group.exp()])
            shared = torch.from_numpy(self._kinds) @ variances
            case = torch.from_numpy(self._case[which][:, which])
            for rows in slices(len(case), CHUNK_CELLS // len(case)):
                signal[rows] += shared.index_select(0, case[rows].int().ravel()).view(-1, len(case))
        signal.diagonal().add_((self.variances() + extra)[which])
        return signal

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


def _root(covariance: np.ndarray) -> torch.Tensor:
    """Return (n, n) the lower triangle L for which L @ L.T is `covariance`, which it overwrites."""
    in_place = torch.from_numpy(covariance).T  # LAPACK goes by columns.
    return torch.linalg.cholesky(in_place, out=in_place)


def _explained(across: np.ndarray, root: torch.Tensor) -> np.ndarray:
    """Overwrite each row of `across` (k, n) with the inverse of the triangle `root` (n, n) times it."""
    in_place = torch.from_numpy(across).T
    torch.linalg.solve_triangular(root, in_place, upper=False, out=in_place)
    return across


def _whitened(root: torch.Tensor, values: np.ndarray, *, upper: bool = False) -> np.ndarray:
    """Return (n, k) the inverse of the triangle `root` (n, n) times `values` (n, k)."""
    return torch.linalg.solve_triangular(root, torch.from_numpy(values), upper=upper).numpy()


def _within_bounds(covariance: np.ndarray, training: Training) -> tuple[np.ndarray, np.ndarray]:
    """Return (n,) values and (n,) extra variances that tell the process as much as the bounds do.

    This is expectation propagation (Minka, 2001). A bound that the other rows already imply tells nothing.
    """
    bounded = training.side != 0
    target = training.target.copy()
    extra_variance = BOUND_NOISE * bounded
    if not bounded.any():
        return target, extra_variance
    side, bound = training.side[bounded], training.bound[bounded]

    # The values do not change from sweep to sweep, so the bounded rows are conditioned on them once.
    root = _root(covariance[np.ix_(~bounded, ~bounded)])
    explained = _whitened(root, covariance[np.ix_(~bounded, bounded)])
    expected = _whitened(root, target[~bounded, None])[:, 0] @ explained
    left = covariance[np.ix_(bounded, bounded)] - explained.T @ explained
    for _ in range(SWEEPS):
        precisions = torch.cholesky_inverse(_root(left + np.diag(extra_variance[bounded]))).numpy()
        precision = precisions.diagonal()
        # The cavity distribution: each bounded row's prediction from all the others.
        mean = target[bounded] - precisions @ (target[bounded] - expected) / precision
        sd = np.sqrt(1 / precision - extra_variance[bounded])
        # The value and the precision that would give that distribution the moments of its truncation.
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
