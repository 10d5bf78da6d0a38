"""One replay of a finished table: its results are hidden, and the real loop asks for them."""

import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from coflab.acquisition.pareto import gains_of
from coflab.domain.properties import Named, Quantity
from coflab.domain.rates import Rate
from coflab.loop.options import Settings
from coflab.loop.propose.propose import propose
from coflab.loop.records.record import Extras, store_finding
from coflab.loop.records.remarks import confirm
from coflab.loop.state.transactions import Transactions, start
from coflab.pool.loading import Draft

HIT_QUANTILE = 0.98
METHODS: dict[str, Settings | None] = {
    "coflab": Settings(),
    "greedy": Settings(acquisition="greedy"),
    "nets": Settings(model="nets"),  # The paper's ten networks alone.
    "random": None,
}


@dataclass(frozen=True)
class Backtest:
    """A table and the protocol: one random batch, the same for every method at a seed, and then `rounds`."""

    pool: Draft
    values: np.ndarray  # (size,) the true results, of the first objective
    batch: int = 8
    rounds: int = 7
    noise: float = 0.0  # The relative standard deviation of what the loop is told.
    others: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # (size, objectives - 1)

    @property
    def maximize(self) -> bool:
        return self.pool.problem.objective.maximize

    @property
    def gain(self) -> np.ndarray:
        return self.values if self.maximize else -self.values

    @property
    def is_hit(self) -> np.ndarray:
        return self.gain >= np.quantile(self.gain, HIT_QUANTILE)

    def told(self, seed: int) -> np.ndarray:
        return self.values * (
            1 + self.noise * np.random.default_rng([seed, 1]).standard_normal(len(self.values))
        )

    @property
    def gains(self) -> np.ndarray:
        """(size, objectives) each on a scale from the table's median (0) to its best (1)."""
        signed = gains_of(self.pool.problem.objectives, np.column_stack([self.values, self.others]))
        above = signed - np.median(signed, axis=0)
        return above / np.where(above.max(axis=0) > 0, above.max(axis=0), 1.0)

    def front(self, picks: list[int]) -> list[float]:
        """After each batch: the hypervolume that the picks dominate, as a share of the whole table's."""
        from coflab.acquisition.hypervolume import volume

        gains, ends = self.gains, np.arange(1, self.rounds + 2) * self.batch
        return (np.array([volume(gains[picks[:end]]) for end in ends]) / volume(gains)).tolist()

    def told_too(self, seed: int) -> np.ndarray:
        return self.others * (
            1 + self.noise * np.random.default_rng([seed, 3]).standard_normal(self.others.shape)
        )

    def first_batch(self, seed: int) -> list[int]:
        return np.random.default_rng(seed).choice(len(self.values), self.batch, replace=False).tolist()

    def curves(self, picks: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """After each batch: the hits so far, and the best, from the median (0) to the table's best (1)."""
        ends = np.minimum(np.arange(1, self.rounds + 2) * self.batch, len(picks)) - 1
        median = np.median(self.gain)
        best = (np.maximum.accumulate(self.gain[picks]) - median) / (self.gain.max() - median or 1.0)
        return np.cumsum(self.is_hit[picks])[ends], best[ends]


class Run(NamedTuple):
    picks: list[int]  # rows of the table, from 0, in the order asked for
    held: list[bool]  # for each pick that had an interval, whether it held


def run_method(backtest: Backtest, task: tuple[str, int]) -> Run:
    method, seed = task
    options = METHODS[method]
    if options is None:
        first = backtest.first_batch(seed)
        rest = np.random.default_rng([seed, 2]).permutation(
            np.setdiff1d(np.arange(len(backtest.values)), first)
        )
        return Run(first + rest[: backtest.batch * backtest.rounds].tolist(), [])
    with tempfile.TemporaryDirectory() as folder:
        transactions = Transactions(start(Path(folder) / "replay.db", backtest.pool, None))
        return run_loop(transactions, backtest, seed, replace(options, n=backtest.batch))


def run_loop(transactions: Transactions, backtest: Backtest, seed: int, settings: Settings) -> Run:
    pool, told = transactions.pool, backtest.told(seed)
    batch = backtest.first_batch(seed)
    run, too = Run(list(batch), []), backtest.told_too(seed)
    measured = {
        Named(one.name): too[:, at]
        for at, one in enumerate(pool.problem.objectives[1:])
        if pool.known(one.name, pool.numbers) is None
    }
    for _ in range(backtest.rounds):
        for row in batch:
            also = [Quantity(named, Rate(float(some[row])), "") for named, some in measured.items()]
            store_finding(transactions, pool.label(row + 1), Rate(float(told[row])), extras=Extras(also))
        if transactions.read().slips:  # A finished table has none, however skewed it is.
            confirm(transactions, all=True)
        proposed = propose(transactions, replace(settings, seed=seed)).batch
        batch = [one.number - 1 for one in proposed]
        run.picks.extend(batch)
        for row, expected in zip(batch, (one.prediction for one in proposed), strict=True):
            if expected.low is not None and expected.high is not None:
                run.held.append(bool(expected.low <= told[row] <= expected.high))
    return run


def mean_and_error(values: Any) -> tuple[Any, Any]:
    """Over the first axis, which is the seeds. With one seed there is no standard error."""
    values = np.asarray(values, dtype=float)
    error = (
        values.std(axis=0, ddof=1) / np.sqrt(len(values))
        if len(values) > 1
        else np.full(values.shape[1:], None)
    )
    return values.mean(axis=0).tolist(), error.tolist()
