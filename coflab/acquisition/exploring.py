"""The schedule of UCB's weight on the standard deviation, which is the square root of BoTorch's beta.

The weight is higher while the top looks far off, and lower as the experiments run out. The terms for distance
and skew and the long shots earn their place: without them, the replays found 5% fewer hits.
"""

import numpy as np

from coflab.search_defaults import LEARNED, Learned

TOP = 0.02  # The share of the candidates that count as finds.
NEAREST = 0.004  # The quantile of the open candidates' distances that stands for the most hopeful.
DISTANCES, MOST_SKEW = (-1.0, 2.0), 2.0  # The distance to the top and the skew are clipped to these.
LONG_SHOT_EVERY = 8
# In a library most of what is unknown has to be bought first, and the strangest monomers are the least known.
LIBRARY_SHARE = 0.5
LEVELS = 64  # The size of the grid on which `top_level` is found.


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


def by_pick(explore: float, started: int, n: int, learned: Learned = LEARNED) -> np.ndarray:
    """Return (n,) each pick's weight. Every eighth is a long shot, to escape a local optimum."""
    is_long_shot = (started + 1 + np.arange(n)) % LONG_SHOT_EVERY == 0
    return explore * np.where(is_long_shot, learned.long_shot, 1.0)
