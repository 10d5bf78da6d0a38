"""Backtesting on a user's finished table, over many seeds and methods, saving each run as it ends."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from coflab import limits
from coflab.arguments import LARGEST_SEED, Typed, amount, one_of, several, whole_number
from coflab.db.rows import Parameter
from coflab.domain.spelling import quoted
from coflab.errors import BadRow, LabError
from coflab.loop.outputs.model_outputs import End, Point, Replayed
from coflab.loop.parallel import run_all
from coflab.loop.quick_tests.tiers import check_no_tier_column, checked_cost
from coflab.pool.declaration import Plan
from coflab.pool.loading import table_draft
from coflab.progress import Track
from coflab.report.figures.replay_figure import plot_curves
from coflab.serialising import plain
from coflab.sheets.candidate_table import CandidateRow
from coflab.sheets.export import write_tables
from coflab.sheets.safe_writing import check_replaceable, holds_work, make_folder, replacing
from coflab.sheets.table.questions import ReadingOptions
from coflab.sheets.table.read_table import Table
from coflab.simulation.one_run import METHODS, TIERS, Backtest, QuickColumn, Run, mean_and_error, run_method
from coflab.version import __version__
from coflab.wording import counted

MOST_SEEDS = MOST_ROUNDS = 1000
# The default methods for a table that has quick tests, and for one that has none.
WITH_TIERS = (TIERS, "coflab", "random")
NO_TIERS = tuple(method for method in METHODS if method != TIERS)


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
