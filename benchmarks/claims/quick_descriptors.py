"""What the model loses without the slow descriptors, which a very large library leaves out.

Each simulated lab is fitted twice to the same values, with those descriptors and without. With `--data`, the
public tables are replayed both ways instead.
"""

import argparse
import shutil
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.stats import sem, spearmanr

from benchmarks.shared.labs import Lab, Monomers
from benchmarks.shared.large_library import write_monomers
from benchmarks.shared.public_tables import TASKS, load, spread
from coflab import Campaign
from coflab.chem.features import cof_features, pool_space
from coflab.chem.features.descriptors import describe
from coflab.db.file import CampaignFile
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import forecast_for
from coflab.simulation.replay import run_method

KINDS = ("motifs", "properties", "pairs", "bottleneck")
SIDE = 400  # Made-up amines, and as many aldehydes.
SCORED, TOP = 2000, 20  # Random pairs that were not measured, and the leaders among them.
MEASURES = ("Rank correlation", f"True percentile of the top {TOP}")


def judged(path: Path, names: list[str], truth: np.ndarray, fully_described: float) -> list[float]:
    """Fit the campaign's model, and return the `MEASURES` of its predictions for the pairs `names`."""
    transactions = Transactions(CampaignFile(path))
    with patch.object(cof_features, "FULLY_DESCRIBED", fully_described):
        forecast = forecast_for(transactions, transactions.read())
        numbers = np.array([*map(forecast.pool.find, names)])
        predicted = forecast.model.means(forecast.encoding.rows(numbers))
    percentiles = 100 * truth.argsort().argsort() / len(truth)
    return [spearmanr(predicted, truth).statistic, percentiles[np.argsort(-predicted)[:TOP]].mean()]


def compare(blank: Path, monomers: Monomers, kind: str, count: int, seed: int) -> list[list[float]]:
    """Return the `MEASURES` with all descriptors and with the quick ones, in a copy of a blank campaign."""
    lab = Lab(monomers, kind, seed)
    random = np.random.default_rng(seed)
    pairs = random.choice(np.argwhere(monomers.frameworks), count + SCORED, replace=False)
    names = ["+".join(monomers.ids[pair]) for pair in pairs]
    lines = [f"{name},{lab.assays[a, b]:.1f}" for name, (a, b) in zip(names[:count], pairs, strict=False)]
    sheet = blank.with_name("results.csv")
    sheet.write_text("\n".join(["id,rate", *lines]), encoding="utf-8")
    path = blank.with_name(f"{kind}-{seed}.db")
    shutil.copy(blank, path)
    Campaign.open(path).import_file(sheet)
    truth = lab.rates[tuple(pairs[count:].T)]
    return [judged(path, names[count:], truth, most) for most in (np.inf, 0)]


def replayed_hits(data: Path, task: str, seeds: int, *, quick: bool) -> list[float]:
    """Return the hits at the end of each seed's replay of a public table."""
    with patch.object(pool_space, "describe", partial(describe, quick=quick)):
        backtest = load(data, task)
        runs = [run_method(backtest, ("coflab", seed)) for seed in range(seeds)]
    return [backtest.curves(run.picks)[0][-1] for run in runs]


def print_replays(data: Path, seeds: int) -> None:
    """Print each table's hits with all descriptors and with the quick ones, and their mean ratio."""
    print("| Task | All descriptors | Quick ones |\n|---|---|---|")
    logs = []
    for task in TASKS:
        full, quick = (replayed_hits(data, task, seeds, quick=is_quick) for is_quick in (False, True))
        logs.append(np.log(np.mean(quick) / np.mean(full)))
        print(f"| {task} | {spread(full)} | {spread(quick)} |", flush=True)
    print(f"\nThe quick ones find {np.exp(np.mean(logs)):.3f} ± {sem(logs):.3f} times the hits.")


def main() -> None:
    """Print the means over labs and seeds, for the built-in library and a made-up one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measurements", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--data", type=Path, help="the folder that holds the public tables")
    options = parser.parse_args()
    if options.data:
        print_replays(options.data, options.seeds)
        return
    print("| Library | Measure | All descriptors | Quick ones | Difference ± its standard error |")
    print("|---" * 5 + "|")
    for library in ("built-in", "made-up"):
        with tempfile.TemporaryDirectory() as scratch:
            listed = write_monomers(Path(scratch), SIDE) if library == "made-up" else None
            blank = Campaign.create(Path(scratch) / "blank.db", monomers=listed)
            monomers = Monomers(blank.monomers())
            labs = product(KINDS, range(options.seeds))
            runs = [compare(blank.path, monomers, kind, options.measurements, seed) for kind, seed in labs]
        for measure, (full, quick) in zip(MEASURES, np.transpose(runs), strict=True):
            change = f"{np.mean(quick - full):+.3f} ± {sem(quick - full):.3f}"
            print(
                f"| {library} | {measure} | {full.mean():.3f} | {quick.mean():.3f} | {change} |", flush=True
            )


if __name__ == "__main__":
    main()
