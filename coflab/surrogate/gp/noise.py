"""The noise: of a mean over syntheses and assays, and the offsets that the rows of one paper share."""

import math
from typing import Any

import gpytorch
import numpy as np
import torch
from linear_operator import LinearOperator, to_linear_operator

from coflab.learned import LEARNED
from coflab.surrogate.data.grouping import same_group
from coflab.surrogate.data.training import Prepared, Scatter, Training
from coflab.surrogate.gp.kernel import learn

# Priors on logarithms, as an sd or as (mean, sd). The target has a variance of 1.
NOISE_SD = 1.5
OUTSIDE_PRIOR = (math.log(0.15), 1.0)  # What other labs' values have on top of that,
SOURCE_SD = 0.8  # and how far one source's may be from the others'.
GROUP_SD = 0.3  # How far the variance between papers or set-ups may be from what the alignment found.
OUTSIDE_LEVEL = 1.0  # The variance of what the alignment left of the gap between this lab and all others.
LEAST_NOISE = 2e-3
MOST_FREEDOM = 40  # Repeats of a few COFs never pin down the noise of all the others.


class Noise(gpytorch.Module):
    """Of `rows`, which the process sets to those that it holds. `doubt` is what a bound adds to each."""

    rows: Training
    doubt: torch.Tensor

    def __init__(self, prepared: Prepared) -> None:
        super().__init__()
        priors = _informed(prepared.assay_scatter), _informed(prepared.sample_scatter), OUTSIDE_PRIOR
        learn(self, "kinds", *np.array(priors).T.copy())
        learn(self, "by_source", np.zeros(prepared.training.source.max() + 1), SOURCE_SD)
        learn(self, "by_group", np.log(prepared.alignment.group_variances + LEAST_NOISE), GROUP_SD)

    def forward(self, *_: Any, **__: Any) -> LinearOperator:
        return to_linear_operator(self.covariance() + self.doubt.diag())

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
        (assay, sample, outside), rows = self.kinds.exp(), self.rows
        own = assay * torch.tensor(1 / rows.assays) + sample * torch.tensor(1 / rows.samples)
        return (
            LEAST_NOISE + own + outside * self.by_source[rows.source].exp() * torch.tensor(rows.source != 0)
        )

    def of_new_sample(self) -> float:
        return LEAST_NOISE + self.kinds[:2].exp().sum().item()


def _informed(scatter: Scatter) -> tuple[float, float]:
    """The prior on a log variance after repeats, whose own estimate has a variance near 2 / freedom."""
    mean, sd = math.log(LEARNED.noise), NOISE_SD
    weight = min(scatter.freedom, MOST_FREEDOM) / 2
    precision = sd**-2 + weight
    return (mean / sd**2 + weight * math.log(scatter.variance + LEAST_NOISE)) / precision, precision**-0.5
