"""The acquisition functions for one objective, and the weight that UCB puts on the sd.

To add a function, give it an entry in `RULES`. torch and BoTorch are imported only when a rule runs, so that
a first batch and `--help` need neither.

`exploration` gives UCB's weight. It is higher while the top looks far off, and lower as the experiments run
out. The terms for distance and skew and the long shots earn their place: without them, the replays found 5%
fewer hits.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from coflab.search_defaults import LEARNED, Learned

if TYPE_CHECKING:
    from coflab.arrays import Joint

HOPEFUL_WEIGHT = 3.2  # The weight on the sd where no candidate with a chance may be passed over.
# With several objectives, the factor on every standard deviation. A gain then needs luck in all at once,
# which at full weight draws a batch to what is least known.
FRONT_WEIGHT = 0.7
# With several objectives, this takes the place of the rules below. It lives in hypervolume.py.
HYPERVOLUME = "hypervolume"
HYPERVOLUME_TITLE = "BoTorch's expected gain in hypervolume"

# For UCB's weight.
TOP = 0.02  # The share of the candidates that count as finds.
NEAREST = 0.004  # The quantile of the open candidates' distances that stands for the most hopeful.
DISTANCES, MOST_SKEW = (-1.0, 2.0), 2.0  # The distance to the top and the skew are clipped to these.
LONG_SHOT_EVERY = 8
# In a library most of what is unknown has to be bought first, and the strangest monomers are the least known.
LIBRARY_SHARE = 0.5
LEVELS = 64  # The size of the grid on which `top_level` is found.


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


def top_level(mean: np.ndarray, sd: np.ndarray) -> float:
    """Return the level that the share `TOP` of the candidates is expected to exceed.

    Each array is (n,), over a sample of the pool.
    """
    from scipy.special import ndtr

    levels = np.linspace(np.quantile(mean, 1 - TOP) - sd.max(), (mean + 3 * sd).max(), LEVELS)
    below = ndtr((levels[:, None] - mean) / sd).mean(axis=1)
    return float(np.interp(1 - TOP, below, levels))


def distance_to_top(mean: np.ndarray, sd: np.ndarray, is_open: np.ndarray) -> float:
    """Return how many of their own sds the most promising open candidates fall short of the `top_level`."""
    distances = (top_level(mean, sd) - mean) / sd
    if is_open.any():
        distances = distances[is_open]
    return float(np.quantile(distances, NEAREST))


def still_to_come(started: int, n: float, left: int | None, learned: Learned = LEARNED) -> float:
    """Return the experiments that follow a batch of `n`. With no plan, the usual length is assumed."""
    if left is None:
        return max(learned.usual_length - started - n, learned.usual_rest)
    return max(left - n, 0)


def patience(to_come: float, learned: Learned = LEARNED) -> float:
    """Return the share, from 0 to 1, of full exploration that this many more experiments can repay."""
    return float(1 - (1 - learned.last_share) * np.exp(-to_come / learned.payback))


def exploration(distance: float, skew: float, to_come: float, learned: Learned = LEARNED) -> float:
    """Return UCB's weight on the sd. A `skew` towards good values hints that far better ones exist."""
    log_factor = learned.by_distance * min(max(distance, DISTANCES[0]), DISTANCES[1])
    log_factor += learned.by_skew * min(max(skew, -MOST_SKEW), MOST_SKEW)
    return float(learned.ucb_weight * np.exp(log_factor) * patience(to_come, learned))


def weights_by_pick(explore: float, started: int, n: int, learned: Learned = LEARNED) -> np.ndarray:
    """Return (n,) each pick's weight. Every eighth is a long shot, to escape a local optimum."""
    is_long_shot = (started + 1 + np.arange(n)) % LONG_SHOT_EVERY == 0
    return explore * np.where(is_long_shot, learned.long_shot, 1.0)
