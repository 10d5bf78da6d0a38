"""One replay of a finished table: its results are hidden, and the real loop asks for them."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from coflab.acquisition.pareto import gains_of
from coflab.domain.properties import Named, Quantity
from coflab.domain.rates import Rate
from coflab.domain.records import QuickTest, Sample
from coflab.loop.outputs.round_outputs import Batch
from coflab.loop.propose.propose import propose
from coflab.loop.quick_tests.tiers import add_tier
from coflab.loop.records.quick_records import placed
from coflab.loop.records.record import Extras, store_finding
from coflab.loop.records.remarks import confirm
from coflab.loop.round_settings import Settings
from coflab.loop.state.transactions import Transactions, start
from coflab.pool.loading import Draft

HIT_QUANTILE = 0.98
TIERS = "tiers"  # The method that may spend its effort on quick tests too.
METHODS: dict[str, Settings | None] = {
    TIERS: Settings(),
    "coflab": Settings(),
    "greedy": Settings(acquisition="greedy"),
    "nets": Settings(model="nets"),  # The paper's ten networks alone.
    "random": None,
}


class QuickColumn(NamedTuple):
    """The results of one quick test, for every row of a finished table."""

    name: str
    cost: float
    values: np.ndarray  # (size,)


@dataclass(frozen=True)
class Backtest:
    """A finished table, and the protocol for replaying it.

    A run starts with one random batch, which is the same for every method at a given seed. Then it proposes
    `rounds` more batches. Where there are `tiers`, each batch is an effort of that many full experiments, and
    every method is told how much is left.
    """

    pool: Draft
    values: np.ndarray  # (size,) the true results, of the first objective
    batch: int = 8
    rounds: int = 7
    noise: float = 0.0  # The relative standard deviation of what the loop is told.
    others: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # (size, objectives - 1)
    tiers: tuple[QuickColumn, ...] = ()

    @property
    def maximize(self) -> bool:
        """Whether higher values of the first objective are better."""
        return self.pool.problem.objective.maximize

    @property
    def gain(self) -> np.ndarray:
        """The (size,) values of the first objective, signed so that higher is better."""
        if self.maximize:
            return self.values
        return -self.values

    @property
    def is_hit(self) -> np.ndarray:
        """A (size,) mask of the rows at or above the 98th percentile."""
        return self.gain >= np.quantile(self.gain, HIT_QUANTILE)

    def told(self, seed: int) -> np.ndarray:
        """Return the (size,) values that the loop is told: the true ones with this seed's noise."""
        return self._noisy(self.values, np.random.default_rng([seed, 1]))

    @property
    def gains(self) -> np.ndarray:
        """The (size, objectives) values, each scaled from the table's median (0) to its best (1)."""
        signed = gains_of(self.pool.problem.objectives, np.column_stack([self.values, self.others]))
        above = signed - np.median(signed, axis=0)
        return above / np.where(above.max(axis=0) > 0, above.max(axis=0), 1.0)

    def front(self, picks: list[int], ends: Sequence[int] = ()) -> list[float]:
        """Return the share of the table's hypervolume that the picks dominate after each batch."""
        from coflab.acquisition.hypervolume import volume

        gains = self.gains
        return [float(volume(gains[picks[:end]]) / volume(gains)) for end in self._ends(picks, ends)]

    def told_others(self, seed: int) -> np.ndarray:
        """Return the same as `told` for the other objectives, as (size, objectives - 1)."""
        return self._noisy(self.others, np.random.default_rng([seed, 3]))

    def told_quick(self, seed: int) -> list[np.ndarray]:
        """Return the same as `told` for each tier. Its noise is independent of the full results'."""
        random = np.random.default_rng([seed, 4])
        return [self._noisy(tier.values, random) for tier in self.tiers]

    def _noisy(self, values: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return values * (1 + self.noise * random.standard_normal(values.shape))

    def first_batch(self, seed: int) -> list[int]:
        """Return the rows of the random batch that every method starts from."""
        return np.random.default_rng(seed).choice(len(self.values), self.batch, replace=False).tolist()

    def curves(self, picks: list[int], ends: Sequence[int] = ()) -> tuple[np.ndarray, np.ndarray]:
        """Return the number of hits and the best value found, after each batch.

        The best value is scaled from the table's median (0) to its best (1).
        """
        last = self._ends(picks, ends) - 1
        median = np.median(self.gain)
        best = (np.maximum.accumulate(self.gain[picks]) - median) / (self.gain.max() - median or 1.0)
        return np.cumsum(self.is_hit[picks])[last], best[last]

    def _ends(self, picks: list[int], ends: Sequence[int]) -> np.ndarray:
        """Return how many of the picks there were after each batch. Without `ends`, every batch was full."""
        return np.minimum(ends or np.arange(1, self.rounds + 2) * self.batch, len(picks))


class Run(NamedTuple):
    """What one method did at one seed."""

    picks: list[int]  # The rows of the table, from 0, in the order that they were asked for in full.
    held: list[bool]  # For each pick that had an interval, whether it held.
    ends: Sequence[int] = ()  # How many picks there were after each batch.
    tests: Sequence[int] = ()  # How many quick tests each tier ran.


def run_method(backtest: Backtest, task: tuple[str, int]) -> Run:
    """Replay the table once in a temporary campaign. `task` is a name in `METHODS` and a seed."""
    method, seed = task
    options = METHODS[method]
    if options is None:
        first = backtest.first_batch(seed)
        others = np.setdiff1d(np.arange(len(backtest.values)), first)
        rest = np.random.default_rng([seed, 2]).permutation(others)
        return Run(picks=first + rest[: backtest.batch * backtest.rounds].tolist(), held=[])
    with tempfile.TemporaryDirectory() as folder:
        transactions = Transactions(start(Path(folder) / "replay.db", backtest.pool, None))
        if method == TIERS:
            for index, tier in enumerate(backtest.tiers):
                add_tier(transactions, _tier_name(index), cost=tier.cost)
            options = replace(options, effort=backtest.batch)
        return run_loop(transactions, backtest, seed, replace(options, n=backtest.batch))


def run_loop(transactions: Transactions, backtest: Backtest, seed: int, settings: Settings) -> Run:
    """Alternate recording and proposing in a fresh campaign, with the table as the lab."""
    pool = transactions.pool
    told = backtest.told(seed)
    told_others = backtest.told_others(seed)
    batch = backtest.first_batch(seed)
    told_quick = backtest.told_quick(seed)
    picks = list(batch)
    ends = [len(batch)]
    held = []
    tests = [0] * len(told_quick)
    # The other objectives, apart from those that are known without an experiment.
    measured = {
        Named(objective.name): told_others[:, at]
        for at, objective in enumerate(pool.problem.objectives[1:])
        if pool.known(objective.name, pool.numbers) is None
    }
    for left in range(backtest.rounds, 0, -1):
        for row in batch:
            also = [Quantity(named, Rate(float(column[row])), unit="") for named, column in measured.items()]
            store_finding(transactions, pool.label(row + 1), Rate(float(told[row])), extras=Extras(also))
        if transactions.read().slips:  # A finished table has none, however skewed it is.
            confirm(transactions, all=True)
        if backtest.tiers:
            settings = replace(settings, experiments_left=left * backtest.batch)
        proposed = propose(transactions, replace(settings, seed=seed))
        batch = [pick.number - 1 for pick in proposed.experiments]
        picks.extend(batch)
        ends.append(len(picks))
        for row, expected in zip(batch, (pick.prediction for pick in proposed.experiments), strict=True):
            if expected.low is not None and expected.high is not None:
                held.append(bool(expected.low <= told[row] <= expected.high))
        for index, values in enumerate(told_quick):
            tests[index] += _run_tests(transactions, proposed, _tier_name(index), values)
    return Run(picks=picks, held=held, ends=ends, tests=tests)


def _tier_name(index: int) -> str:
    """Return a tier's name in the temporary campaign, since not every heading will do as one."""
    return f"tier {index + 1}"


def _run_tests(transactions: Transactions, proposed: Batch, tier: str, values: np.ndarray) -> int:
    """Store the results of a round's tests of one tier, in one change, and return how many there were."""
    numbers = [test.number for test in proposed.tests.get(tier, [])]
    if numbers:
        with transactions.write() as (snapshot, store):
            results = [
                QuickTest(sample=Sample(number), tier=tier, value=float(values[number - 1]))
                for number in numbers
            ]
            records = [
                placed(snapshot, test, at) for at, test in enumerate(results, len(snapshot.versions) + 1)
            ]
            store.append_records(records, transactions.log(store, "import", tier))
    return len(numbers)


def mean_and_error(values: Any) -> tuple[Any, Any]:
    """Return the mean and the standard error over the first axis, which is the seeds.

    With one seed, the errors are None.
    """
    values = np.asarray(values, dtype=float)
    if len(values) > 1:
        error = values.std(axis=0, ddof=1) / np.sqrt(len(values))
    else:
        error = np.full(values.shape[1:], None)
    return values.mean(axis=0).tolist(), error.tolist()
