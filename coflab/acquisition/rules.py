"""The acquisition functions for one objective. To add one, give it an entry in `RULES`.

torch and BoTorch are imported only when a rule runs, so that a first batch and `--help` need neither.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:  # so that help can list the rules without waiting for NumPy
    import numpy as np

    from coflab.arrays import Joint

HOPEFUL_WEIGHT = 3.2  # The weight on the sd where no candidate with a chance may be passed over.
# With several objectives, the factor on every standard deviation. A gain then needs luck in all at once,
# which at full weight draws a batch to what is least known.
FRONT_WEIGHT = 0.7
# With several objectives, this takes the place of the rules below. It lives in hypervolume.py.
HYPERVOLUME = "hypervolume"
HYPERVOLUME_TITLE = "BoTorch's expected gain in hypervolume"


class AcquisitionInputs(NamedTuple):
    """The inputs of an acquisition function for n candidates, on the transformed scale."""

    joint: Joint  # the posterior given the pending rows and earlier picks, with bonuses and costs in its mean
    noise: float  # the variance of a measurement about the truth
    best: float  # the best value so far
    explore: float  # UCB's weight on the sd
    draw: Callable[[], np.ndarray]  # (n,) fresh standard normal values, correlated as the candidates are

    def scored_by(self, function: Callable[..., Any], **options: Any) -> np.ndarray:
        """Return (n,) the value of one of BoTorch's analytic acquisition functions at each candidate."""
        import torch

        from coflab.surrogate.posterior import MarginalModel

        moments = torch.stack([torch.tensor(self.joint.mean), torch.tensor(self.joint.sd)], dim=-1)
        return function(MarginalModel(), **options)(moments[:, None]).numpy()


class Rule(NamedTuple):
    """An acquisition function. `score` returns (n,) values, of which the highest is picked."""

    title: str  # for a methods section
    score: Callable[[AcquisitionInputs], np.ndarray]


def _upper_confidence_bound(inputs: AcquisitionInputs) -> np.ndarray:
    """Score by BoTorch's UCB, which is mean + sqrt(beta) × sd, so that beta is our weight squared."""
    import torch
    from botorch.acquisition.analytic import UpperConfidenceBound

    beta = torch.tensor(inputs.explore**2, dtype=torch.float64)
    return inputs.scored_by(UpperConfidenceBound, beta=beta)


def _log_expected_improvement(inputs: AcquisitionInputs) -> np.ndarray:
    """Score by BoTorch's LogEI (Ament et al., 2023), which still ranks candidates where EI rounds to 0."""
    import torch
    from botorch.acquisition.analytic import LogExpectedImprovement

    return inputs.scored_by(LogExpectedImprovement, best_f=torch.tensor(inputs.best, dtype=torch.float64))


def _thompson_sample(inputs: AcquisitionInputs) -> np.ndarray:
    return inputs.joint.mean + inputs.joint.sd * inputs.draw()


def _posterior_mean(inputs: AcquisitionInputs) -> np.ndarray:
    return inputs.joint.mean


def upper_bound(mean: np.ndarray, sd: np.ndarray, explore: float) -> np.ndarray:
    """Return (n,) the same values as BoTorch's UCB, for callers that have only means and sds."""
    return mean + explore * sd


def _upper_bound_without_torch(inputs: AcquisitionInputs) -> np.ndarray:
    return upper_bound(inputs.joint.mean, inputs.joint.sd, inputs.explore)


RULES = {
    "ucb": Rule("the upper confidence bound", _upper_confidence_bound),
    "logei": Rule("log expected improvement", _log_expected_improvement),
    "thompson": Rule("Thompson sampling", _thompson_sample),
    "greedy": Rule("the predicted mean", _posterior_mean),
}
# For the prior and the assay model, which are plain NumPy: loading torch would take longer than they do.
UCB_WITHOUT_TORCH = Rule(RULES["ucb"].title, _upper_bound_without_torch)
