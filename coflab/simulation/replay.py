"""Backtesting on a finished table: its results are hidden, and the real loop asks for them.

`read_backtest` reads the table, `replay` runs every method at every seed, and `run_method` is one such run.
"""

import hashlib
import json
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from coflab import limits
from coflab.acquisition.pareto import gains_of
from coflab.arguments import LARGEST_SEED, Track, Typed, amount, one_of, several, whole_number
from coflab.db.rows import Parameter
from coflab.domain.properties import Named, Quantity
from coflab.domain.records import QuickTest, Sample
from coflab.domain.spelling import quoted
from coflab.domain.units import Rate
from coflab.errors import BadRow, LabError
from coflab.loop.outputs.batch_outputs import Batch
from coflab.loop.outputs.model_outputs import End, Point, Replayed
from coflab.loop.parallel import run_all
from coflab.loop.propose.propose import propose
from coflab.loop.quick_tests.tiers import add_tier, check_no_tier_column, checked_cost
from coflab.loop.records.quick_records import placed
from coflab.loop.records.record import Extras, store_finding
from coflab.loop.records.remarks import confirm
from coflab.loop.round_settings import Settings
from coflab.loop.state.transactions import Transactions, start
from coflab.plain_values import plain
from coflab.pool.declaration import Plan
from coflab.pool.loading import Draft, table_draft
from coflab.report.figures.replay_figure import plot_curves
from coflab.sheets.pool_file import CandidateRow
from coflab.sheets.table.questions import ReadingOptions
from coflab.sheets.table.read_table import Table
from coflab.sheets.writing import check_replaceable, holds_work, make_folder, replacing, write_tables
from coflab.version import __version__
from coflab.wording import counted

HIT_QUANTILE = 0.98
TIERS = "tiers"  # The method that may spend its effort on quick tests too.
METHODS: dict[str, Settings | None] = {
    TIERS: Settings(),
    "coflab": Settings(),
    "greedy": Settings(acquisition="greedy"),
    "nets": Settings(model="nets"),  # The paper's ten networks alone.
    "random": None,
}

MOST_SEEDS = MOST_ROUNDS = 1000
# The default methods for a table that has quick tests, and for one that has none.
WITH_TIERS = (TIERS, "coflab", "random")
NO_TIERS = tuple(method for method in METHODS if method != TIERS)


class QuickColumn(NamedTuple):
    """The results of one quick test, for every row of a finished table."""

    name: str
    cost: float
    values: np.ndarray  # (size,)


class Run(NamedTuple):
    """What one method did at one seed."""

    picks: list[int]  # The rows of the table, from 0, in the order that they were asked for in full.
    held: list[bool]  # For each pick that had an interval, whether it held.
    ends: Sequence[int] = ()  # How many picks there were after each batch.
    tests: Sequence[int] = ()  # How many quick tests each tier ran.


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


def replay(
    backtest: Backtest,
    methods: Sequence[str],
    first_seed: int,
    seeds: int,
    folder: Path,
    scheduler: str | None,
    track: Track,
    *,
    force: bool = False,
) -> Replayed:
    """Run each method at each seed, and write the curves to `folder` as a table and a picture.

    Each run is saved as it ends, so an interrupted replay resumes where it stopped.
    """
    usual = WITH_TIERS if backtest.tiers else NO_TIERS
    methods = list(dict.fromkeys(one_of(method, "method", METHODS) for method in methods or usual))
    if TIERS in methods and not backtest.tiers:
        raise LabError("No column of quick results is named.", "Give one with $tier, as in plate=0.1.")
    seeds = whole_number(seeds, "seeds", 1, MOST_SEEDS)
    first_seed = whole_number(first_seed, "first_seed", 0, LARGEST_SEED - seeds)
    table, picture = folder / "curves.csv", folder / "curves.png"
    make_folder(folder)
    check_replaceable([table, picture], force=force)
    # Runs are filed under all that they depend on, so a changed table or protocol never resumes from them.
    saved = folder / "runs" / _fingerprint(backtest)
    make_folder(saved)
    files = {
        (method, seed): saved / f"{method}-{seed}.json"
        for seed in range(first_seed, first_seed + seeds)
        for method in methods
    }
    runs = {task: run for task, file in files.items() if (run := _load(file))}
    resumed = len(runs)
    waiting = [task for task in files if task not in runs]
    finished = run_all(run_method, backtest, waiting, scheduler)
    for _, (index, run) in zip(track(waiting, "Replaying"), finished, strict=True):
        runs[waiting[index]] = run
        _save(run, files[waiting[index]], force=force)
    by_method = {method: [runs[task] for task in files if task[0] == method] for method in methods}
    curves = [point for method, its_runs in by_method.items() for point in _curve(backtest, method, its_runs)]
    ends = {point.method: point for point in curves}
    result = Replayed(
        rows=len(backtest.values),
        hits_in_table=int(backtest.is_hit.sum()),
        seeds=seeds,
        noise=backtest.noise,
        resumed=resumed,
        ignored=backtest.pool.contents.ignored,
        summary=[_end(backtest, ends[method], by_method[method]) for method in methods],
        curves=curves,
        written=[str(table), str(picture)],
        targets=[objective.name for objective in backtest.pool.problem.objectives],
        notes=backtest.pool.contents.notes,
        tiers={tier.name: tier.cost for tier in backtest.tiers},
    )
    with replacing(picture, force=force) as draft:
        plot_curves(result, draft)
        write_tables(table, {"curves": plain(curves)}, force=force)
    return result


def _curve(backtest: Backtest, method: str, runs: list[Run]) -> list[Point]:
    """Return a method's mean and standard error over its runs, after each batch."""
    curves = [backtest.curves(run.picks, run.ends) for run in runs]
    hits, hits_error = mean_and_error([run_hits for run_hits, _ in curves])
    best, best_error = mean_and_error([run_best for _, run_best in curves])
    front = front_error = [None] * len(hits)
    if backtest.others.size:
        front, front_error = mean_and_error([backtest.front(run.picks, run.ends) for run in runs])
    return [
        Point(
            method=method,
            experiments=(step + 1) * backtest.batch,
            hits=hits[step],
            hits_error=hits_error[step],
            best=best[step],
            best_error=best_error[step],
            front=front[step],
            front_error=front_error[step],
        )
        for step in range(len(hits))
    ]


def _end(backtest: Backtest, last: Point, runs: list[Run]) -> End:
    """Return a method's last point, with how often its intervals held and what it spent its effort on."""
    held = [inside for run in runs for inside in run.held]
    coverage = None
    if held:
        coverage = sum(held) / len(held)
    counts = np.mean([run.tests or [0] * len(backtest.tiers) for run in runs], axis=0)
    return End(
        **vars(last),
        coverage=coverage,
        full=float(np.mean([len(run.picks) for run in runs])),
        tests={tier.name: float(count) for tier, count in zip(backtest.tiers, counts, strict=True)},
    )


def _fingerprint(backtest: Backtest) -> str:
    """Return a short hash of the table, the protocol and the version of coflab."""
    contents = backtest.pool.contents
    protocol = (backtest.maximize, backtest.batch, backtest.rounds, backtest.noise)
    facts = [__version__, protocol, contents.monomers, contents.ids, backtest.values.tolist()]
    if backtest.others.size:
        facts += [
            backtest.pool.problem.objectives,
            backtest.pool.problem.parameters,
            backtest.others.tolist(),
        ]
    if backtest.tiers:
        facts += [(tier.cost, tier.values.tolist()) for tier in backtest.tiers]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:12]


def _save(run: Run, file: Path, *, force: bool) -> None:
    # Whatever is there could not be loaded. Leaving it only means that this run is made again next time.
    if force or not holds_work(file):
        with replacing(file, force=force) as draft:
            draft.write_text(json.dumps(run._asdict()), encoding="utf-8")


def _load(file: Path) -> Run | None:
    with suppress(OSError, ValueError, TypeError):
        return Run(**json.loads(file.read_text(encoding="utf-8")))
    return None


def read_backtest(
    path: Path,
    plan: Plan,
    batch: int = 8,
    rounds: int = 7,
    noise: float = 0.0,
    tiers: Mapping[str, Typed] | Sequence[str] = (),
) -> Backtest:
    """Read a finished table for replaying, and refuse one that is too small or has nothing to find.

    A table cannot answer for a point between its rows, so a range only keeps the rows inside it. `tiers`
    gives the column of each quick test its cost, as a mapping or in words such as "plate=0.1".
    """
    batch = whole_number(batch, "n", 1, limits.BATCH)
    rounds = whole_number(rounds, "rounds", 1, MOST_ROUNDS)
    targets = [objective.name for objective in plan.objectives]
    if not targets:
        raise LabError("No result column is named.", "Give $target.")
    numeric = list(dict.fromkeys([*plan.columns.numeric, *(span.name for span in plan.ranges)]))
    known = [name for name in targets[1:] if name in (*numeric, *plan.columns.known)]
    costs = _read_costs(tiers)
    results = [*(name for name in targets if name not in known), *costs]
    columns = replace(plan.columns, numeric=numeric, results=results)
    rows: list[CandidateRow] = []

    def finished(table: Table[CandidateRow]) -> Table[CandidateRow]:
        inside = [row for row in table.rows if all(_is_within(row, span) for span in plan.ranges)]
        blank = _rows_without_results(inside, results)
        warnings = list(table.warnings)
        if outside := len(table.rows) - len(inside):
            warnings.append(f"Left out: {counted(outside, 'row')} outside the ranges.")
        # Every row was made, so none is held back as unavailable.
        rows.extend(replace(row, availability=None) for row in inside)
        return replace(table, rows=rows, problems=table.problems + blank, warnings=warnings)

    is_detailed = bool(targets[1:] or columns.categorical or columns.known)
    read = replace(plan, columns=columns, ranges=(), is_detailed=is_detailed)
    pool = table_draft(path, read, ReadingOptions(), finished)
    every = np.array([[(row.numbers | row.results)[name] for name in targets] for row in rows])
    values = every[:, 0]
    if len(values) < batch * (rounds + 1):
        raise LabError(
            f"{path.name} has {counted(len(values), 'row')}, fewer than the {batch * (rounds + 1)} that "
            "this replay asks for.",
            "Lower $n or $rounds.",
        )
    for target, column in zip(targets, every.T, strict=True):
        if column.min() == column.max():
            raise LabError(
                f"Every value of '{target}' is the same, so there is nothing to find.", "Check the column."
            )
    quick = [
        QuickColumn(name, cost, np.array([row.results[name] for row in rows])) for name, cost in costs.items()
    ]
    if quick:
        check_no_tier_column(pool.problem)
    backtest = Backtest(
        pool,
        values,
        batch=batch,
        rounds=rounds,
        noise=amount(noise, "noise", 1),
        others=every[:, 1:],
        tiers=tuple(quick),
    )
    if targets[1:] and not (backtest.gains > 0).all(axis=1).any():
        cause = "No row is better than the median in every target at once, so there is no front to score."
        raise LabError(cause, "Replay with fewer of them.")
    return backtest


def _rows_without_results(rows: list[CandidateRow], results: list[str]) -> list[BadRow]:
    """Return a refusal of each row that has no value in one of the columns of `results`."""
    bad = []
    for row in rows:
        if lacking := [name for name in results if name not in row.results]:
            cause = f"it has no result under {quoted(lacking[0])}."
            bad.append(BadRow(row.line, cause, "Fill it in, or delete the row."))
    return bad


def _read_costs(tiers: Mapping[str, Typed] | Sequence[str]) -> dict[str, float]:
    """Return the cost of each quick test, by the name of its column."""
    fix = (
        "Write it as in $tier plate=0.1, where 0.1 is one test's cost as a share of a full experiment's, "
        "from 0.001 to below 1."
    )
    if isinstance(tiers, Mapping):
        pairs = [(str(name), cost) for name, cost in tiers.items()]
    else:
        parts = (str(word).rpartition("=") for word in several(tiers))
        pairs = [(name, cost) for name, _, cost in parts]
    if len(pairs) > limits.TIERS:
        raise LabError(f"{len(pairs)} tiers are over the limit of {limits.TIERS}.", "Leave some out.")
    costs: dict[str, float] = {}
    for name, cost in pairs:
        name = name.strip()
        if not name:
            raise LabError(f"{quoted(str(cost))} is not a column and its cost.", fix)
        if name in costs:
            raise LabError(f"The tier {quoted(name)} is given twice.", "Give it once.")
        try:
            costs[name] = checked_cost(cost)
        except LabError as error:
            raise LabError(error.cause, fix) from None
    return costs


def _is_within(row: CandidateRow, span: Parameter) -> bool:
    return (span.low or 0.0) <= row.numbers[span.name] <= (span.high or 0.0)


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
