"""Many replays of one task side by side, under the protocol of `Backtest`, and what each found."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor

from coflab.acquisition import exploring
from coflab.learned import Learned
from coflab.simulation.one_run import HIT_QUANTILE
from harness.catalogue import Task
from harness.process import Pool, Processes, standard, tensor

BATCH = 8
FORESEEN_ROWS, FORESEEN_STEPS = 500, 60
SHARPNESS = 5  # Of the edge between a near miss and a hit.


class Protocol(NamedTuple):
    experiments: int = 64
    noise: float = 0.0
    is_planned: bool = False
    # These two give what no campaign has, to show how much a better rule or prior could gain.
    awaited: int = BATCH  # Picks between two fits, after the first batch.
    foresees: bool = False  # The priors are fitted to many of the table's own values.


class Round(NamedTuple):
    """What is known as a batch is chosen. Shapes are as in `Processes`."""

    model: Processes
    top: Tensor  # (b, 1) the level at which the top is thought to start
    explore: Tensor  # (b, BATCH)
    is_open: Tensor  # (b, N)


# It looks on, and may return a bonus (b, N) for the scores.
Adviser = Callable[[Round], Tensor | None]
Family = Callable[[str], np.ndarray]  # From a SMILES to further descriptors.


class Table:
    def __init__(self, task: Task, trial: Family | None = None) -> None:
        further = [np.array([*map(trial, smiles)]) for smiles in task.smiles] if trial else []
        self.task, self.pool, gain = task, Pool(task.space, task.rows, further), task.gain
        self.is_hit = gain >= np.quantile(gain, HIT_QUANTILE)
        self.best = (gain - np.median(gain)) / (gain.max() - np.median(gain) or 1.0)
        # Half a hit at the edge, which makes a count less a matter of luck.
        behind = (rankdata(-gain, "min") - 0.5) / len(gain)
        self.worth = 1 / (1 + (behind / (1 - HIT_QUANTILE)) ** SHARPNESS)

    def replay(
        self,
        constants: Sequence[Learned],
        seeds: Sequence[int],
        protocol: Protocol,
        adviser: Adviser | None = None,
    ) -> np.ndarray:
        """(b, experiments) the rows picked."""
        size, gain = self.pool.size, self.task.gain / np.abs(self.task.gain).max()
        luck = tensor([np.random.default_rng([seed, 1]).standard_normal(size) for seed in seeds])
        told, model = tensor(gain) * (1 + protocol.noise * luck), Processes(self.pool, constants)
        picks = torch.tensor(np.array([np.random.default_rng(s).choice(size, BATCH, False) for s in seeds]))
        if protocol.foresees:
            seen = torch.tensor(np.random.default_rng(0).permutation(size)[None, :FORESEEN_ROWS])
            (seer := Processes(self.pool, constants[:1])).tell(seen, told[0, seen], FORESEEN_STEPS)
            model.centre_on(seer)
        while (started := picks.shape[1]) < protocol.experiments:
            model.tell(picks, values := told.gather(1, picks))
            left = protocol.experiments - started if protocol.is_planned else None
            round = _round(model, values, left)
            bonus = adviser(round) if adviser else None
            batch = _batch(round, 1e-5 * luck + (0 if bonus is None else bonus))
            picks = torch.cat([picks, batch[:, : protocol.awaited]], 1)
        return picks.numpy()


def _round(model: Processes, values: Tensor, left: int | None) -> Round:
    mean, sd, started = model.mean, model.variance.sqrt(), values.shape[1]
    is_open = torch.ones_like(mean, dtype=torch.bool).scatter_(1, model.rows, False)
    top = torch.full((len(mean), 1), 3.0)
    for step in 2.0 ** -np.arange(-1, 7):
        top += step * (torch.special.ndtr((mean - top) / sd).mean(1, True) - exploring.TOP).sign()
    nearest = 1 + round(exploring.NEAREST * (mean.shape[1] - started))
    distances = ((top - mean) / sd).where(is_open, torch.inf).topk(nearest, largest=False)[0][:, -1]
    signs = zip(model.constants, distances.tolist(), (standard(values) ** 3).mean(1).tolist(), strict=True)
    weights = []
    for one, distance, skew in signs:
        explore = exploring.exploration(
            distance, skew, exploring.still_to_come(started, BATCH, left, one), one
        )
        weights.append(exploring.by_pick(explore, started, BATCH, one))
    return Round(model, top, tensor(weights), is_open)


def _batch(round: Round, bonus: Tensor) -> Tensor:
    model, variance = round.model, round.model.variance
    worth, picks = (model.mean + bonus).where(round.is_open, -torch.inf), []
    taught = torch.zeros(len(worth), BATCH, worth.shape[1])
    for turn in range(BATCH):
        picks.append(pick := (worth + round.explore[:, turn, None] * variance.sqrt()).argmax(1, True))
        worth.scatter_(1, pick, -torch.inf)
        if turn + 1 < BATCH:
            column = model.covariance(pick) - taught.take_along_dim(pick[:, None], 2).mT @ taught
            taught[:, turn] = column[:, 0] / (variance.gather(1, pick) + model.fit.noise).sqrt()
            variance = (variance - taught[:, turn] ** 2).clamp_min(1e-6)
    return torch.cat(picks, 1)
