"""Learning the Gaussian process's mixtures and noise, by the marginal likelihood under priors."""

import math
from functools import reduce
from typing import Any

import gpytorch
import numpy as np
import torch
from gpytorch.priors import NormalPrior

from coflab.surrogate import kernel
from coflab.surrogate.descent import minimise
from coflab.surrogate.kernel import Kernel, Points
from coflab.surrogate.training import Scatter, Training
from coflab.surrogate.trends import Trends

# Priors on logarithms, as (mean, sd). The target has a variance of 1.
SIGNAL_PRIOR = (0.7, 0.8)
# Relevance is held tighter: a component that a few rows make look irrelevant is never explored again.
RELEVANCE_SD, SHARE_SD = 0.5, 0.7
NOISE_PRIOR = (math.log(0.025), 1.5)  # Each of an assay's noise and a synthesis's.
OUTSIDE_PRIOR = (math.log(0.3), 1.0)  # What other labs' values have on top of that,
SOURCE_SD = 0.8  # and how far one source's may be from the others'.
AGREEMENT_PRIOR = (2.0, 1.5)  # On the logit of the share of this lab's differences that a source sees.
LEAST_NOISE = 2e-3
MOST_FREEDOM = 40  # Repeats of a few COFs never pin down the noise of all the others.
BOUND_NOISE = 0.2  # For the first guess at a value under a bound.
STEPS, RATE = 18, 0.45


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
        lines, defaults = kernel.lines(points, trends), kernel.default_shares(points)
        self.bases = [torch.tensor(base) for base in kernel.base_kernels(points)]
        self.slopes, self.lines = torch.tensor(kernel.slopes(points)), torch.tensor(lines @ lines.T)
        _learn(self, "log_variance", np.array([SIGNAL_PRIOR[0]]), SIGNAL_PRIOR[1])
        _learn(self, "relevance", np.log([(1 - one[0]) / one[0] for one in defaults]), RELEVANCE_SD)
        _learn(self, "log_shares", np.log(np.concatenate([one[1:] for one in defaults])), SHARE_SD)

    def shares(self) -> list[torch.Tensor]:
        """For each factor, the constant takes what the factor's relevance leaves."""
        of_others = self.log_shares.split([len(base) - 1 for base in self.bases])
        factors = zip(self.relevance.sigmoid()[:, None], of_others, strict=True)
        return [torch.cat([1 - relevance, relevance * logs.softmax(0)]) for relevance, logs in factors]

    def forward(self, x1: torch.Tensor, x2: torch.Tensor, **_: Any) -> torch.Tensor:
        factors = [torch.tensordot(*pair, 1) for pair in zip(self.shares(), self.bases, strict=True)]
        covariance = self.log_variance.exp() * (reduce(torch.mul, factors) + self.slopes) + self.lines
        return covariance.index_select(0, x1).index_select(1, x2)


def learn_kernel(points: Points, training: Training, noise: Noise, trends: Trends) -> Kernel:
    """The most probable kernel given `training`. `noise` is fitted along with it, in place.

    GPyTorch's ExactMarginalLogLikelihood gives the same loss, but its first call imports SymPy, which takes
    longer than this whole fit.
    """
    mixture, target = MixtureKernel(points, trends), torch.tensor(training.target)[:, None]
    guessed = torch.tensor(BOUND_NOISE * (training.side != 0)).diag()
    indices = torch.arange(len(training))
    priors = [*mixture.named_priors(), *noise.named_priors()]

    def loss() -> torch.Tensor:
        covariance = noise.covariance(mixture.forward(indices, indices), training) + guessed
        misfit, log_determinant = gpytorch.inv_quad_logdet(covariance, target, logdet=True)
        log_prior = sum(prior.log_prob(value(module)).sum() for _, module, prior, value, _ in priors)
        return (misfit + log_determinant) / 2 - log_prior

    with gpytorch.settings.fast_computations(False, False, False):
        parameters = [*mixture.parameters(), *noise.parameters()]
        minimise(loss, parameters, steps=STEPS, rate=RATE, momentum=0.5, damping=0.3)
    shares = [one.detach().numpy() for one in mixture.shares()]
    return Kernel(shares, mixture.log_variance.exp().item(), trends)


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
