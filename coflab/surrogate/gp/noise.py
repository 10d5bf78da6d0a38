"""The variance of a mean over syntheses and assays, in this lab and in each outside source."""

import math
from typing import Any

import gpytorch
import numpy as np
import torch
from linear_operator.operators import DiagLinearOperator

from coflab.learned import LEARNED
from coflab.surrogate.data.training import Prepared, Scatter, Training
from coflab.surrogate.gp.kernel import learn

# Priors on logarithms, as an sd or as (mean, sd). The target has a variance of 1.
NOISE_SD = 1.5
OUTSIDE_PRIOR = (math.log(0.3), 1.0)  # What other labs' values have on top of that,
SOURCE_SD = 0.8  # and how far one source's may be from the others'.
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

    def forward(self, *_: Any, **__: Any) -> DiagLinearOperator:
        return DiagLinearOperator(self.variances() + self.doubt)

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
