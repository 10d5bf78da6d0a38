"""Time every command, page and `Campaign` method on simulated campaigns. It needs Linux.

Each figure is CPU time on one thread, over that of `import botorch` in the same run. A command is a whole
process. Methods and pages run in this process, whose imports are done, and their memory is what they add.
Each result goes to standard error as it comes, and the tables go to standard output, in Markdown.
"""

import argparse
import compileall
import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from statistics import median

from threadpoolctl import threadpool_limits

from benchmarks.claims.speed.campaigns import FILE, Campaigns, Simulation
from benchmarks.claims.speed.jobs import Command, Runner
from benchmarks.claims.speed.rows import GROUPS, USUAL, Row
from benchmarks.shared.labs import LABS, Monomers
from benchmarks.shared.timing import PRINTED, Timing, time_processes, working_in
from coflab import Campaign

SIZES = [30, 300, 3000]
BETWEEN_IMPORTS = 20  # CPU seconds of jobs, after which the import is timed again, since machines drift.
SLOWEST = 10  # How many jobs without a target are listed.


class Results:
    """The timings so far, by a row's title and its number of values, and those of the import."""

    def __init__(self) -> None:
        self.imports: list[float] = []
        self.timings: dict[tuple[str, int], list[tuple[Timing, int]]] = defaultdict(list)
        self.failures: dict[tuple[str, int], str] = {}

    def add(self, row: Row, values: int, timing: Timing) -> None:
        """Keep a timing, with the number of imports that came before it."""
        self.timings[row.title, values].append((timing, len(self.imports)))

    def ratio(self, seconds: float, imports_before: int | None = None) -> float:
        """Return a CPU time over the median of the two imports before it and the two after."""
        place = len(self.imports) if imports_before is None else imports_before
        return seconds / median(self.imports[max(place - 2, 0) : place + 2])

    def of(self, row: Row) -> Iterator[tuple[int, float, float]]:
        """Yield each number of values that a row was timed with, its median ratio and its peak memory."""
        for (title, values), timings in self.timings.items():
            if title == row.title:
                ratios = [self.ratio(timing.seconds, place) for timing, place in timings]
                yield values, median(ratios), max(timing.megabytes for timing, _ in timings)


def has_target(row: Row) -> bool:
    """Return whether a row has a target for its time, or is there for its memory alone."""
    return row.target is not None or row in GROUPS["server"]


def chosen(options: argparse.Namespace) -> dict[str, list[Row]]:
    """Return the rows that the options ask for, by group."""
    groups = {}
    for name in options.groups:
        rows = [row for row in GROUPS[name] if any(text in row.title for text in options.rows)]
        rows = [row for row in rows if not any(text in row.title for text in options.without)]
        if rows := [row for row in rows if has_target(row) or not options.targets]:
            groups[name] = rows
    return groups


def time_import(campaigns: Campaigns, results: Results) -> None:
    """Time a process that only imports BoTorch."""
    timing = time_processes([[sys.executable, "-c", "import botorch"]], campaigns.new_folder())
    results.imports.append(timing.seconds)
    print(f"{timing.seconds:7.3f} s  import botorch", file=sys.stderr)


def measure(rows: Sequence[Row], sizes: Sequence[int], campaigns: Campaigns, results: Results) -> None:
    """Time each row once at each size, and then those whose campaign has a size of its own."""
    runner, spent = Runner(campaigns), 0.0
    for size in [*sizes, None]:
        for row in rows:
            if (size is None) == (row.setup.values is None):
                continue
            values = size or row.setup.values or 0
            try:
                timing = runner.time(row.job, row.setup, values)
            except Exception as error:  # One job that fails should not cost the whole run.
                results.failures[row.title, values] = f"{type(error).__name__}: {error}"
                print(f"FAILED: {_where(row.title, values)}: {error}", file=sys.stderr)
                continue
            results.add(row, values, timing)
            figures = (
                f"{timing.seconds:7.3f} s {results.ratio(timing.seconds):6.2f}× {timing.megabytes:5.0f} MB"
            )
            print(f"{figures}  {_where(row.title, values)}", file=sys.stderr)
            spent += timing.seconds
            if spent > BETWEEN_IMPORTS:
                time_import(campaigns, results)
                spent = 0.0
        runner.close()


def table(rows: Sequence[Row], sizes: Sequence[int], results: Results) -> str:
    """Return a Markdown table with a column for each size, or with one column if no `sizes` are given."""
    headings = [f"{size:,} values" for size in sizes] or ["÷ the import"]
    lines = [["Job (campaign)", *headings, "Peak MB", "Target"], ["---"] * (len(headings) + 3)]
    for row in rows:
        found = list(results.of(row))
        cells = {values: _figure(ratio) for values, ratio, _ in found}
        ratios = [cells.get(values, "failed") for values in sizes or [row.setup.values or 0]]
        peak = max((f"{megabytes:.0f}" for *_, megabytes in found), key=float, default="")
        lines.append([row.title, *ratios, peak, _targets(row)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _where(title: str, values: int) -> str:
    return f"{title}, {values:,} values" if values else title


def _figure(ratio: float) -> str:
    return f"{ratio:.3f}" if ratio < 0.1 else f"{ratio:.2f}"


def _targets(row: Row) -> str:
    parts = []
    if isinstance(row.target, dict):
        parts = [f"{target:g} with {values:,}" for values, target in row.target.items()]
    elif row.target is not None:
        parts = [f"{row.target:g}"]
    if row.megabytes:
        parts.append(f"{row.megabytes:,} MB")
    return "; ".join(parts)


def gaps(rows: Sequence[Row], results: Results) -> list[str]:
    """Return a line for each target that was missed, the worst first."""
    missed = []
    for row in rows:
        for values, ratio, megabytes in results.of(row):
            where = _where(row.title, values)
            if (target := row.target_at(values)) and ratio > target:
                missed.append((ratio / target, f"{where}: {_figure(ratio)} against {target:g}"))
            if row.megabytes and megabytes > row.megabytes:
                missed.append(
                    (megabytes / row.megabytes, f"{where}: {megabytes:.0f} MB against {row.megabytes}")
                )
    return [f"- {factor:.2f} times the target: {said}" for factor, said in sorted(missed, reverse=True)]


def slowest(rows: Sequence[Row], results: Results) -> list[str]:
    """Return a line for each of the slowest jobs that have no target for their time."""
    worst = [
        max((ratio, values, row.title) for values, ratio, _ in found)
        for row in rows
        if row.target is None and (found := list(results.of(row)))
    ]
    worst.sort(reverse=True)
    return [f"- {_figure(ratio)}: {_where(title, values)}" for ratio, values, title in worst[:SLOWEST]]


def beside_baybe(python: str, side: int | None, values: int, campaigns: Campaigns, results: Results) -> str:
    """Time a batch of 8 from coflab and from BayBE, on one library with the same values. Return a table."""
    folder, seed = campaigns.new_folder(), campaigns.simulation.seed
    with working_in(folder):
        if side:
            monomers = Monomers(campaigns.monomers)
            ids = monomers.ids[monomers.commonest(side, "amine") + monomers.commonest(side, "aldehyde")]
            campaigns.monomers.set_index("id").loc[ids, ["smiles"]].to_csv("monomers.csv", index=False)
        campaign = Campaign.create(FILE, monomers="monomers.csv" if side else None)
        pairs = Simulation(campaign.monomers(), campaigns.kind, seed).pairs
        pairs[["id", "rate"]].head(values).to_csv("results.csv", index=False)
        campaign.import_file("results.csv", confirm=True)
    run = {"seed": seed, "first": list(range(values)), "told": pairs.rate.tolist()}
    molecules = pairs[["amine", "aldehyde"]].to_dict("list")
    job = {"molecules": molecules, "numbers": {}, "batch": 8, "rounds": 1, "runs": [run]}
    (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
    ours = Command(["propose --n 8"]).time(folder)
    theirs = time_processes([[python, str(files("benchmarks.claims") / "baybe_side.py"), "job.json"]], folder)
    recommending = json.loads((folder / PRINTED).read_text(encoding="utf-8"))["seconds"]
    time_import(campaigns, results)
    lines = [
        f"A batch of 8 among {len(pairs):,} pairs that form a framework, with {values:,} values.\n",
        "| Job | CPU seconds | ÷ the import | ÷ coflab | Peak MB |\n|---|---|---|---|---|",
    ]
    for title, seconds, peak in [
        ("`lab propose --n 8`", ours.seconds, f"{ours.megabytes:.0f}"),
        ("BayBE, the whole process", theirs.seconds, f"{theirs.megabytes:.0f}"),
        ("BayBE, without its imports and search space", recommending, ""),
    ]:
        figures = f"{seconds:.1f} | {results.ratio(seconds):.2f} | {seconds / ours.seconds:.1f}"
        lines.append(f"| {title} | {figures} | {peak} |")
    return "\n".join(lines)


def summary(groups: dict[str, list[Row]], sizes: Sequence[int], results: Results) -> Iterator[str]:
    """Yield the paragraphs that report the rows: the tables, any failures, and last the gaps."""
    for name, rows in groups.items():
        yield f"## {name.capitalize().replace('-', ' ')}"
        if sized := [row for row in rows if row.setup.values is None]:
            yield table(sized, sizes, results)
        if fixed := [row for row in rows if row.setup.values is not None]:
            yield table(fixed, [], results)
    everything = [row for rows in groups.values() for row in rows]
    failed = [f"- {_where(title, values)}: {why}" for (title, values), why in results.failures.items()]
    for heading, lines in [("Failed", failed), ("The slowest with no target", slowest(everything, results))]:
        if lines:
            yield f"## {heading}\n\n" + "\n".join(lines)
    if everything:
        yield "## The worst gaps\n\n" + (
            "\n".join(gaps(everything, results)) or "No row that ran missed a target."
        )


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    """Read the options."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.claims.speed", description=__doc__)
    add = parser.add_argument
    add("--groups", nargs="*", choices=GROUPS, default=list(USUAL), help=f"Default: {' '.join(USUAL)}")
    add("--rows", nargs="+", default=[""], metavar="TEXT", help="only rows whose title has one of these")
    add("--without", nargs="+", default=[], metavar="TEXT", help="no row whose title has one of these")
    add("--targets", action="store_true", help="only rows with a target for their time, and the server")
    add("--list", action="store_true", help="print the chosen rows' titles, and time nothing")
    add("--sizes", nargs="+", type=int, default=SIZES, metavar="N", help="numbers of values")
    add("--repeats", type=int, default=1, help="the median of these is shown")
    add("--seed", type=int, default=0)
    add("--lab", choices=LABS, default="motifs", help="the kind of simulated lab")
    add("--baybe", metavar="PYTHON", help="the Python of an environment with baybe[chem]. It takes minutes")
    add("--baybe-side", type=int, metavar="N", help="compare on the N commonest amines and aldehydes only")
    add("--baybe-values", type=int, default=100, metavar="N")
    options = parser.parse_args(arguments)
    options.sizes = sorted(set(options.sizes))
    if options.sizes[0] < SIZES[0] or options.sizes[-1] > 2 * SIZES[-1] or options.repeats < 1:
        parser.error(f"give sizes from {SIZES[0]} to {2 * SIZES[-1]}, and at least one repeat")
    if not (chosen(options) or options.baybe):
        parser.error("no row of those groups has such a title. --list shows the titles")
    return options


def main() -> None:
    """Time the rows that were asked for, and print the tables. Exit with 1 if a job failed."""
    options = parse()
    groups, results = chosen(options), Results()
    rows = [row for group in groups.values() for row in group]
    if options.list:
        print("\n".join(row.title for row in rows))
        return
    compileall.compile_dir(str(files("coflab")), quiet=1)  # As installing does.
    with tempfile.TemporaryDirectory() as scratch:
        campaigns = Campaigns(Path(scratch), options.lab, options.seed)
        if rows:
            campaigns.warm_up()
        time_import(campaigns, results)
        with threadpool_limits(1):
            for _ in range(options.repeats if rows else 0):
                measure(rows, options.sizes, campaigns, results)
                time_import(campaigns, results)
        paragraphs = []
        if options.baybe:
            compared = beside_baybe(
                options.baybe, options.baybe_side, options.baybe_values, campaigns, results
            )
            paragraphs = ["## BayBE", compared]
    imports = results.imports
    spread = f"{min(imports):.2f} to {max(imports):.2f} in {len(imports)} runs"
    print(
        f"Simulated values: lab `{options.lab}`, seed {options.seed}. CPU times are multiples of "
        f"`import botorch`, which took {median(imports):.2f} s ({spread}). "
        "The memory of a method or a page is what it adds to a warm process.",
        *paragraphs,
        *summary(groups, options.sizes, results),
        sep="\n\n",
    )
    sys.exit(bool(results.failures))


if __name__ == "__main__":
    main()
