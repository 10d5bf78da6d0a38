"""Learning the Gaussian process's mixtures and noise, by the marginal likelihood under priors."""

import math
from typing import Any

import gpytorch
import numpy as np
import torch
from gpytorch.distributions import MultivariateNormal
from gpytorch.priors import NormalPrior
from linear_operator.operators import DenseLinearOperator

from coflab.surrogate import kernel
from coflab.surrogate.descent import minimise
from coflab.surrogate.kernel import Kernel, Points
from coflab.surrogate.training import Scatter, Training
from coflab.surrogate.trends import Trends

# Priors on logarithms, as (mean, sd). The target has a variance of 1.
SHARE_SD, SIGNAL_SD = 0.8, 0.7
NOISE_PRIOR = (math.log(0.04), 1.3)  # Each of an assay's noise and a synthesis's.
OUTSIDE_PRIOR = (math.log(0.3), 1.0)  # What other labs' values have on top of that,
SOURCE_SD = 0.8  # and how far one source's may be from the others'.
AGREEMENT_PRIOR = (2.0, 1.5)  # On the logit of the share of this lab's differences that a source sees.
LEAST_NOISE = 2e-3
MOST_FREEDOM = 40  # Repeats of a few COFs never pin down the noise of all the others.
BOUND_NOISE = 0.2  # For the first guess at a value under a bound.
JITTER = 1e-5  # GPyTorch refuses a fixed noise of 0.
STEPS, RATE = 25, 0.3


class Noise(gpytorch.Module):
    """The variance of a mean over syntheses and assays, and how far each outside source can be trusted."""

    def __init__(self, sources: np.ndarray, assay: Scatter, sample: Scatter) -> None:
        super().__init__()
        self.sources = np.unique(sources)
        means, sds = zip(_informed(assay), _informed(sample), OUTSIDE_PRIOR, strict=True)
        _learn(self, "kinds", np.array(means), np.array(sds))
        _learn(self, "by_source", np.zeros(len(self.sources)), SOURCE_SD)
        _learn(self, "log_odds", np.full(len(self.sources), AGREEMENT_PRIOR[0]), AGREEMENT_PRIOR[1])

    def forward(self, training: Training) -> torch.Tensor:
        assay, sample, outside = self.kinds.exp()
        by_source = self.by_source[np.searchsorted(self.sources, training.source)].exp()
        own = assay * torch.tensor(1 / training.assays) + sample * torch.tensor(1 / training.samples)
        return LEAST_NOISE + own + outside * by_source * torch.tensor(training.source != 0)

    def agreement(self, training: Training) -> torch.Tensor:
        """(n,) the slope of each row's source against this lab: near 0 for one that tells us nothing."""
        slopes = self.log_odds[np.searchsorted(self.sources, training.source)].sigmoid()
        return torch.where(torch.tensor(training.source != 0), slopes, 1.0)

    def covariance(self, of_truth: torch.Tensor, training: Training) -> torch.Tensor:
        """(n, n) of what was measured, from that of the truth in this lab. Each source has an offset."""
        source = training.source
        if source.any():
            offsets = kernel.SHIFT_VARIANCE * ((source[:, None] == source) & (source != 0))
            agreement = self.agreement(training)
            of_truth = agreement.outer(agreement) * of_truth + torch.tensor(offsets)
        return of_truth + self(training).diag()

    def of_new_sample(self) -> float:
        return LEAST_NOISE + self.kinds[:2].exp().sum().item()


class MixtureKernel(gpytorch.kernels.Kernel):
    """`kernel.Kernel` with learnable mixtures. Its inputs are the indices of the training rows."""

    def __init__(self, points: Points, trends: Trends) -> None:
        super().__init__()
        lines = kernel.lines(points, trends)
        self.bases = [torch.tensor(base) for base in kernel.base_kernels(points)]
        self.fixed = torch.tensor(lines @ lines.T)
        _learn(self, "log_shares", np.log(np.concatenate(kernel.default_shares(points))), SHARE_SD)
        _learn(self, "log_variance", np.zeros(1), SIGNAL_SD)

    def shares(self) -> list[torch.Tensor]:
        return [one.softmax(0) for one in self.log_shares.split([len(base) for base in self.bases])]

    def forward(self, x1: torch.Tensor, x2: torch.Tensor, **_: Any) -> torch.Tensor:
        product = self.log_variance.exp()
        for shares, bases in zip(self.shares(), self.bases, strict=True):
            product = product * torch.tensordot(shares, bases, 1)
        return (product + self.fixed)[x1[:, 0].long()][:, x2[:, 0].long()]


class _Process(gpytorch.models.ExactGP):
    def __init__(self, points: Points, training: Training, noise: Noise, trends: Trends) -> None:
        guessed = torch.tensor(JITTER + BOUND_NOISE * (training.side != 0))
        likelihood = gpytorch.likelihoods.FixedNoiseGaussianLikelihood(guessed)
        indices = torch.arange(len(training), dtype=torch.float64)[:, None]
        super().__init__(indices, torch.tensor(training.target), likelihood)
        self.covariance, self.noise, self.rows = (
            MixtureKernel(points, trends),
            noise,
            training,
        )

    def forward(self, indices: torch.Tensor) -> MultivariateNormal:
        covariance = self.noise.covariance(self.covariance(indices).to_dense(), self.rows)
        return MultivariateNormal(torch.zeros_like(indices[:, 0]), DenseLinearOperator(covariance))


def learn_kernel(points: Points, training: Training, noise: Noise, trends: Trends) -> Kernel:
    """The most probable kernel given `training`. `noise` is fitted along with it, in place."""
    process = _Process(points, training, noise, trends).train()
    marginal = gpytorch.mlls.ExactMarginalLogLikelihood(process.likelihood, process)

    def loss() -> torch.Tensor:
        return -len(training) * marginal(process(*process.train_inputs), process.train_targets)

    with (
        gpytorch.settings.fast_computations(False, False, False),
        gpytorch.settings.lazily_evaluate_kernels(False),
        gpytorch.settings.debug(False),
    ):
        minimise(loss, list(process.parameters()), steps=STEPS, rate=RATE, momentum=0.7, damping=0.1)
    learned = process.covariance
    shares = [one.detach().numpy() for one in learned.shares()]
    return Kernel(shares, learned.log_variance.exp().item(), trends)


def _informed(scatter: Scatter) -> tuple[float, float]:
    """The prior on a log variance after repeats, whose own estimate has a variance near 2 / freedom."""
    mean, sd = NOISE_PRIOR
    weight = min(scatter.freedom, MOST_FREEDOM) / 2
    precision = sd**-2 + weight
    return (mean / sd**2 + weight * math.log(scatter.variance + LEAST_NOISE)) / precision, precision**-0.5


def _learn(module: gpytorch.Module, name: str, mean: np.ndarray, sd: np.ndarray | float) -> None:
    """Give `module` a parameter with a normal prior, starting at the prior's mean."""
    module.register_parameter(name, torch.nn.Parameter(torch.tensor(mean)))
    prior = NormalPrior(torch.tensor(mean), torch.tensor(sd, dtype=torch.float64))
    module.register_prior(f"{name}_prior", prior, name)
