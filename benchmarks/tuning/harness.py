"""Replaying a task with coflab's own Gaussian process and batch rule, on arrays alone.

It follows the protocol of `lab replay`, but has no campaign file and trains no networks, so it is quicker.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from benchmarks.shared.public_tables import using
from benchmarks.tuning.tasks import Task
from coflab.acquisition import rules
from coflab.acquisition.batch import choose_batch
from coflab.search_defaults import Learned
from coflab.simulation.replay import HIT_QUANTILE
from coflab.surrogate.ensemble import Model, fit

BATCH = 8
SHARPNESS = 5  # Of the edge between a near miss and a hit.


class Protocol(NamedTuple):
    """How a replayed campaign is run."""

    experiments: int = 64
    noise: float = 0.0  # The relative standard deviation of the values that the model is told.
    is_planned: bool = False  # Whether the search knows how many experiments there will be.
    refit_every: int = BATCH  # Picks between two fits, after the first batch.


class Round(NamedTuple):
    """What is known just before a batch is chosen. The task has N rows."""

    picks: np.ndarray  # (n,) the rows measured so far
    mean: np.ndarray  # (N,)
    sd: np.ndarray  # (N,)
    is_open: np.ndarray  # (N,) bool: not yet measured
    explore: np.ndarray  # (BATCH,) the weight on the sd for each pick


class Scores:
    """What picking each of a task's rows is worth. Every array is (N,)."""

    def __init__(self, gain: np.ndarray) -> None:
        self.is_hit = gain >= np.quantile(gain, HIT_QUANTILE)
        # From the table's median (0) to its best (1).
        self.best = (gain - np.median(gain)) / (gain.max() - np.median(gain) or 1.0)
        # A row at the edge counts as half a hit, which makes a count less a matter of luck.
        share_ahead = (rankdata(-gain, "min") - 0.5) / len(gain)
        self.soft_hit = 1 / (1 + (share_ahead / (1 - HIT_QUANTILE)) ** SHARPNESS)


def replay(
    task: Task,
    constants: Learned,
    seed: int,
    protocol: Protocol,
    watch: Callable[[Round], None] | None = None,
) -> np.ndarray:
    """Run one campaign with these constants, and return the (experiments,) rows that it picked.

    The first batch is random. `watch` is shown each round in which a model chooses.
    """
    size = len(task.gain)
    told = task.gain * (1 + protocol.noise * np.random.default_rng([seed, 1]).standard_normal(size))
    random = np.random.default_rng(seed)
    picks = random.choice(size, BATCH, replace=False)
    with using(constants):
        while len(picks) < protocol.experiments:
            open_rows = np.setdiff1d(np.arange(size), picks)
            count = min(protocol.refit_every, protocol.experiments - len(picks))
            if not np.ptp(told[picks]):  # No model can be fitted to values that are all equal.
                picks = np.append(picks, random.choice(open_rows, count, replace=False))
                continue
            model = fit(task.space, task.observations(picks, told[picks]), model="gp", seed=seed)
            round = _round(model, task, picks, protocol)
            if watch:
                watch(round)
            batch = choose_batch(
                model,
                task.rows[open_rows],
                count,
                pending=task.rows[:0],
                rule="ucb",
                explore=round.explore[:count],
                bonus=np.zeros(len(open_rows)),
                seed=seed,
            )
            picks = np.append(picks, open_rows[[pick.index for pick in batch]])
    return picks


def _round(model: Model, task: Task, picks: np.ndarray, protocol: Protocol) -> Round:
    """Work out how much to explore, as `lab propose` does for a pool."""
    mean, sd = model.moments(task.rows)
    is_open = ~np.isin(np.arange(len(mean)), picks)
    started = len(picks)
    left = protocol.experiments - started if protocol.is_planned else None
    distance = rules.distance_to_top(mean, sd, is_open)
    weight = rules.exploration(distance, model.skew, rules.still_to_come(started, BATCH, left))
    explore = rules.weights_by_pick(weight, started, BATCH)
    return Round(picks=picks, mean=mean, sd=sd, is_open=is_open, explore=explore)
