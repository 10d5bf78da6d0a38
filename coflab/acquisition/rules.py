"""Acquisition rules. To add a rule, give its score an entry in `RULES`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:  # so that help can list the rules without waiting for NumPy
    import numpy as np

    from coflab.arrays import Joint

HOPEFUL_WEIGHT = 3.2  # On the sd, where no candidate with a chance may be passed over.
# With several objectives, the factor on every standard deviation. A gain then needs luck in all at once,
# which at full weight draws a batch to what is least known.
FRONT_WEIGHT = 0.7


class Outlook(NamedTuple):
    """What a rule scores n candidates by, on the working scale."""

    joint: Joint  # the ensemble's, with bonuses in its mean, and narrowed by the measurements on their way
    noise: float  # the variance of a measurement about the truth
    best: float  # so far
    explore: float  # a weight on the sd
    draw: Callable[[], np.ndarray]  # (n,) fresh standard normal values, correlated as the candidates are

    def scored_by(self, function: Callable[..., Any], **options: Any) -> np.ndarray:
        """(n,) what a BoTorch acquisition function makes of each candidate."""
        import torch

        from coflab.surrogate.posterior import Indexed

        indices = torch.arange(len(self.joint.mean), dtype=torch.float64).view(-1, 1, 1)
        return function(Indexed(self.joint, self.noise), **options)(indices).numpy()


class Rule(NamedTuple):
    title: str  # for a methods section
    score: Callable[[Outlook], np.ndarray]


def upper_bound(mean: np.ndarray, sd: np.ndarray, explore: float) -> np.ndarray:
    return mean + explore * sd


def _log_expected_improvement(outlook: Outlook) -> np.ndarray:
    """Ament et al., 2023. It still ranks candidates where plain EI rounds to 0."""
    import torch
    from botorch.acquisition.analytic import LogExpectedImprovement

    return outlook.scored_by(LogExpectedImprovement, best_f=torch.tensor(outlook.best, dtype=torch.float64))


# It takes the place of these where there are several objectives, and lives in hypervolume.py.
HYPERVOLUME, HYPERVOLUME_TITLE = "hypervolume", "BoTorch's expected gain in hypervolume"
RULES = {
    "ucb": Rule(
        "the upper confidence bound", lambda one: upper_bound(one.joint.mean, one.joint.sd, one.explore)
    ),
    "logei": Rule("log expected improvement", _log_expected_improvement),
    "thompson": Rule("Thompson sampling", lambda one: one.joint.mean + one.joint.sd * one.draw()),
    "greedy": Rule("the predicted mean", lambda one: one.joint.mean),
}
