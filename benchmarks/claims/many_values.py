"""What the shortcuts for hundreds of values lose, on the larger public tables and in simulated labs.

A campaign is given random rows, and then asked for a batch, for its predictions of the other rows, and for a
validation. That is done once as shipped, and once with exact sds, full training of the networks, the cuts of
every COF, and hyperparameters that are learned afresh in each fold.
"""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import sem, spearmanr

from benchmarks.shared.labs import Lab
from benchmarks.shared.public_tables import TASKS, arguments, seeds_of
from benchmarks.shared.scratch import Bench
from coflab import Campaign
from coflab.pool.cofs import cof_encoding
from coflab.surrogate import ensemble, gaussian_process, networks

LARGE_TABLES = ["copoly", "dye", "aryl", "buchwald"]
KINDS = ("motifs", "properties", "pairs", "bottleneck")
VALUES, BATCH = 1200, 16
MEASURES = (
    "Rank correlation",
    "The batch's mean true percentile",
    "The rank correlation that validation reports",
)
WITHOUT_SHORTCUTS = [
    (gaussian_process, "COSTLY_ROWS", np.inf),
    (ensemble, "FEW_STEPS", networks.MOST_STEPS),
    (ensemble, "MOST_LEARNING_ROWS", np.inf),
    (cof_encoding, "MOST_AUGMENTED", np.inf),
]


class Case(NamedTuple):
    """An empty campaign, with what it would be told of each candidate and the truth, both by id."""

    campaign: Campaign
    told: pd.Series
    truth: pd.Series


@contextmanager
def without_shortcuts() -> Iterator[None]:
    """Run coflab as it would with few values."""
    with ExitStack() as patches:
        for module, name, value in WITHOUT_SHORTCUTS:
            patches.enter_context(patch.object(module, name, value))
        yield


def table_case(bench: Bench, data: Path, name: str) -> Case:
    """Return a public table as a pool, with its target signed so that more is better."""
    task = TASKS[name]
    table = pd.read_csv(data / task.file).dropna(subset=[task.target, *task.smiles])
    table["id"] = [f"R{row}" for row in range(len(table))]
    pool = table[["id", *task.smiles, *task.numeric]]
    campaign = Campaign.create(bench.new_path(), pool, smiles=task.smiles, numeric=list(task.numeric))
    values = table.set_index("id")[task.target]
    if not task.maximize:
        values = -values
    return Case(campaign, told=values, truth=values)


def lab_case(bench: Bench, kind: str, seed: int) -> Case:
    """Return the built-in library, with a simulated lab's rates."""
    campaign = bench.library(None)
    cofs = campaign.screen()
    lab, pairs = Lab(bench.monomers, kind, seed), bench.pairs(cofs)
    told, truth = (pd.Series(rates[pairs], index=cofs.id) for rates in (lab.assays, lab.rates))
    return Case(campaign, told=told.round(1), truth=truth)


def judged(path: Path, untried: pd.Series) -> list[float]:
    """Return the `MEASURES` of a campaign, given the truth about its `untried` candidates."""
    campaign = Campaign.open(path)
    predicted = campaign.screen().set_index("id").predicted[untried.index]
    batch = campaign.propose(BATCH, dry_run=True)
    return [
        spearmanr(predicted, untried).statistic,
        100 * untried.rank(pct=True)[batch.id].mean(),
        campaign.validate()["scores"][-1]["rank_correlation"],
    ]


def compared(case: Case, seed: int) -> list[list[float]]:
    """Tell a campaign some random values. Return its `MEASURES` without the shortcuts, and with them."""
    given = case.told.sample(VALUES, random_state=seed)
    path = case.campaign.path
    given.rename("value").to_csv(sheet := path.with_suffix(".csv"))
    case.campaign.import_file(sheet, column="value", confirm=True)
    untried = case.truth.drop(given.index)
    with without_shortcuts():
        exact = judged(path, untried)
    return [exact, judged(path, untried)]


def print_rows(title: str, runs: list[list[list[float]]]) -> None:
    """Print the mean of each of the `MEASURES` over these runs."""
    for measure, (exact, shipped) in zip(MEASURES, np.transpose(runs), strict=True):
        change = f"{np.mean(shipped - exact):+.3f} ± {sem(shipped - exact):.3f}"
        print(f"| {title} | {measure} | {exact.mean():.3f} | {shipped.mean():.3f} | {change} |", flush=True)


def main() -> None:
    """Print the means over the public tables, and over the simulated labs."""
    options = arguments(__doc__, LARGE_TABLES).parse_args()
    seeds = seeds_of(options)
    print("| Campaigns | Measure | No shortcuts | As shipped | Difference ± its standard error |")
    print("|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        tables = product(options.tasks, seeds)
        print_rows("Public", [compared(table_case(bench, options.data, name), seed) for name, seed in tables])
        labs = product(KINDS, seeds)
        print_rows("Simulated", [compared(lab_case(bench, kind, seed), seed) for kind, seed in labs])


if __name__ == "__main__":
    main()
