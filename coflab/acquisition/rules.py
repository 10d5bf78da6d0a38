"""Acquisition rules: pure functions from (n,) means and sds on the working scale to (n,) scores."""

from types import SimpleNamespace

import numpy as np

RULES = ("ucb", "logei", "thompson", "greedy")

FIRST_WEIGHT, LAST_WEIGHT = 3.2, 0.6
FADING_MEASUREMENTS = 40  # The weight is halfway down after 33, and nearly all the way after 70.
HORIZON = 32  # With fewer experiments left than this, there is little time to use what exploring finds.


def exploration(measured: int, remaining: int | None) -> float:
    """The default weight on the sd. It falls as data grows, and to 0 as the experiments left run out."""
    weight = LAST_WEIGHT + (FIRST_WEIGHT - LAST_WEIGHT) * float(
        np.exp(-((measured / FADING_MEASUREMENTS) ** 2))
    )
    return weight if remaining is None else weight * min(max(remaining, 0) / HORIZON, 1.0)


def upper_bound(mean: np.ndarray, sd: np.ndarray, explore: float) -> np.ndarray:
    return mean + explore * sd


def log_expected_improvement(mean: np.ndarray, sd: np.ndarray, best: float) -> np.ndarray:
    """BoTorch's LogEI (Ament et al., 2023), which still ranks candidates where plain EI rounds to 0."""
    import torch
    from botorch.acquisition.analytic import LogExpectedImprovement

    # The moments are already known, so each candidate's "design point" is just its mean and sd.
    def posterior(X: torch.Tensor, **_: object) -> SimpleNamespace:
        return SimpleNamespace(mean=X[..., :1], variance=X[..., 1:] ** 2)

    rule = LogExpectedImprovement(
        SimpleNamespace(num_outputs=1, posterior=posterior), best_f=torch.tensor(best, dtype=torch.float64)
    )
    return rule(torch.tensor(np.column_stack([mean, sd])[:, None])).numpy()


def thompson(mean: np.ndarray, sd: np.ndarray, draw: np.ndarray) -> np.ndarray:
    """One plausible truth. `draw` is standard normal, and correlated as the candidates are."""
    return mean + sd * draw
