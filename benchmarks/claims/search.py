"""Search quality: coflab, and BayBE from its own environment, on the same tables, first batches and noise.

BayBE has its defaults: Mordred descriptors, a Gaussian process and qLogEI. With `--noise`, each value that an
optimiser is told is multiplied by a normal factor, the same for both, and hits are judged on the true values.
"""

import json
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.shared.public_tables import TASKS, arguments, left_out, load, seeds_of, spread, using
from coflab.db.rows import PoolRow
from coflab.search_defaults import LEARNED
from coflab.simulation.replay import METHODS, Backtest, Run, run_method

BAYBE = "baybe"
SCORES = {"hits32": "Hits after 32", "hits": "Hits at the end", "best": "Best found"}


def run_baybe(python: str, backtest: Backtest, seeds: range) -> list[Run]:
    """Run BayBE under this Python, with the same first batches and noise as coflab."""
    _, problem, contents = backtest.pool
    sign = 1 if backtest.maximize else -1
    smiles = {(m.role, m.position): m.smiles for m in contents.monomers}
    parts = zip(*(row.parts for row in contents.ids if isinstance(row, PoolRow)), strict=True)
    columns = dict(zip(problem.roles + problem.numeric, parts, strict=True))
    job = {
        "molecules": {role: [smiles[role, position] for position in columns[role]] for role in problem.roles},
        "numbers": {name: columns[name] for name in problem.numeric},
        "batch": backtest.batch,
        "rounds": backtest.rounds,
        "runs": [
            {"seed": s, "first": backtest.first_batch(s), "told": (sign * backtest.told(s)).tolist()}
            for s in seeds
        ],
    }
    return [Run(picks, []) for picks in run_baybe_side(python, job)]


def run_baybe_side(python: str, job: Mapping[str, object]) -> list[list[int]]:
    """Hand a job to baybe_side.py under this Python, and return the rows that each run picked."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "job.json"
        file.write_text(json.dumps(job), encoding="utf-8")
        command = [python, str(Path(__file__).with_name("baybe_side.py")), str(file)]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line)["picks"] for line in printed.splitlines()]


def scored(backtest: Backtest, run: Run) -> list[float]:
    """Return a run's `SCORES`, and the share of its intervals that held."""
    hits, best = backtest.curves(run.picks)
    return [hits[3], hits[-1], best[-1], float(np.mean(run.held)) if run.held else np.nan]


def comparison(runs: pd.DataFrame) -> str:
    """Compare each method with BayBE, by geometric means over the tasks and the mean lead in the best."""
    means, lines = runs.groupby(["peer", "task"])[[*SCORES, "held"]].mean(), []
    for method in means.index.unique("peer").drop(BAYBE):
        ours, theirs = means.loc[method], means.loc[BAYBE]
        early, late = np.exp(np.log(ours[["hits32", "hits"]] / theirs[["hits32", "hits"]]).mean())
        lines.append(
            f"{method}: {early:.2f}× BayBE's hits after 32, {late:.2f}× at the end, and a best value "
            f"{(ours.best - theirs.best).mean():+.3f} higher. Its 80% intervals held {ours.held.mean():.0%}."
        )
    return "\n".join(lines)


def main() -> None:
    """Replay each task, and print the table."""
    parser = arguments(__doc__, list(TASKS))
    parser.add_argument("--noise", type=float, default=0.0, help="relative, such as 0.2")
    parser.add_argument("--rounds", type=int, default=7, help="after the first batch; 3 or more")
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=["coflab"])
    parser.add_argument("--left-out", action="store_true", help="use constants fitted without each table")
    parser.add_argument("--baybe", metavar="PYTHON", help="the Python of an environment with baybe[chem]")
    parser.add_argument("--save", type=Path, help="write each run's figures to this CSV file")
    parser.add_argument("--against", type=Path, nargs="*", default=[], help="such files, with BayBE's runs")
    options = parser.parse_args()
    seeds, rows = seeds_of(options), []
    for name in options.tasks:
        backtest = replace(load(options.data, name, options.noise), rounds=options.rounds)
        with using(left_out(name) if options.left_out else LEARNED):
            done = {
                method: [run_method(backtest, (method, seed)) for seed in seeds] for method in options.methods
            }
        if options.baybe:
            done[BAYBE] = run_baybe(options.baybe, backtest, seeds)
        for method, some in done.items():
            rows += [
                [method, name, seed, *scored(backtest, run)] for seed, run in zip(seeds, some, strict=True)
            ]
        runs = pd.DataFrame(rows, columns=["peer", "task", "seed", *SCORES, "held"])
        if options.save:
            runs.to_csv(options.save, index=False)
    stored = map(pd.read_csv, options.against)
    runs = pd.concat(
        [runs, *(saved[(saved.peer == BAYBE) & saved.task.isin(options.tasks)] for saved in stored)]
    )
    print(f"| Task | Method | {' | '.join(SCORES.values())} | 80% intervals held |\n{'|---' * 6}|")
    for (name, method), found in runs.groupby(["task", "peer"]):
        cells = []
        for key in SCORES:
            values = found[key].dropna().tolist()
            places = 2 if key == "best" else 1
            cells.append(spread(values, places) if values else "")
        held = f"{found.held.mean():.0%}" if found.held.notna().any() else ""
        print(f"| {name} | {method} | {' | '.join(cells)} | {held} |")
    if BAYBE in set(runs.peer):
        print(f"\n{comparison(runs)}")


if __name__ == "__main__":
    main()
