"""Does a literature table help? Every table here is simulated, by benchmarks/shared/papers.py.

`ranking` imports a table into the built-in library and compares the predictions with the simulated truth.
`cofs` and `pools` run whole campaigns with no table, a sound one, and the same one with its values shuffled.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.shared.labs import BATCH, LABS, Lab
from benchmarks.shared.papers import DOI, LIGHT, LOADING, RATE, Disagreement, cof_table, pool_table
from benchmarks.shared.public_tables import TASKS, load, seeds_of, spread
from benchmarks.shared.scratch import Bench
from coflab import Campaign
from coflab.loop.state.transactions import start
from coflab.simulation.replay import HIT_QUANTILE

PAPERS = (20, 55)  # Each seed draws its number of papers from this range.
ROUNDS = 4
TABLES = ("none", "sound", "shuffled")
# How papers disagree, and the columns that can tell the model about it.
CASES = {
    "Papers agree (log sd 0.1)": (Disagreement(0.1, 0, 0), [DOI]),
    "Papers differ a little (0.3), and so do set-ups (0.15)": (Disagreement(), [DOI, LIGHT, LOADING]),
    "Papers differ (1.5)": (Disagreement(1.5, 0, 0), [DOI]),
    "Set-ups agree (0)": (Disagreement(0.1, 0, 0), [LIGHT, LOADING]),
    "Lamps and loadings differ (1.0 each)": (Disagreement(0.1, 1, 1), [LIGHT, LOADING]),
}
Row = dict[str, object]


def ranking(bench: Bench, options: argparse.Namespace) -> Iterator[Row]:
    """Yield the rank correlations with the truth, over all the COFs that a table's monomers can form."""
    for seed, kind, (case, (apart, columns)) in product(seeds_of(options), LABS, CASES.items()):
        lab, random = Lab(bench.monomers, kind, 2 * seed), np.random.default_rng([seed, 5])
        table = cof_table(bench.monomers, lab, _paper_count(random), apart, random)
        bare = table.drop(columns=[DOI, LIGHT, LOADING])
        informed, row = bench.library(bare.join(table[columns])), Row(group=case)
        for title, campaign, model in (
            ("Without those columns", bench.library(bare), "ensemble"),
            ("With them", informed, "ensemble"),
            ("… --model gp", informed, "gp"),
            ("… --model nets", informed, "nets"),
        ):
            cofs = campaign.screen(model=model)
            cofs = cofs[cofs.amine.isin(table.amine) & cofs.aldehyde.isin(table.aldehyde)]
            truth = pd.Series(lab.rates[bench.pairs(cofs)], cofs.index)
            row[title] = cofs.predicted.corr(truth, method="spearman")
        informed.propose(1)
        yield row | {"The networks' weight": informed.report()["rounds"][-1]["model"]["weights"]["nets"]}


def cofs(bench: Bench, options: argparse.Namespace) -> Iterator[Row]:
    """Yield the scores of campaigns on the built-in library, with no stock list and no failed synthesis."""
    for seed, kind in product(seeds_of(options), LABS):
        lab, random = Lab(bench.monomers, kind, 2 * seed), np.random.default_rng([seed, 5])
        table = cof_table(bench.monomers, lab, _paper_count(random), Disagreement(), random)

        def make(batch: pd.DataFrame, lab: Lab = lab) -> tuple[np.ndarray, np.ndarray]:
            return lab.rates[bench.pairs(batch)], lab.assays[bench.pairs(batch)]

        for name, sheet in _versions(table, RATE, random).items():
            scores = _campaign(bench.library(sheet), seed, make, lab.rates[bench.monomers.frameworks])
            yield Row(group=name, task=kind, seed=seed, **scores)


def pools(bench: Bench, options: argparse.Namespace) -> Iterator[Row]:
    """Yield the scores of campaigns on the public tables, in which coflab chooses the first batch too."""
    for task in options.tasks:
        backtest = load(options.data, task)
        blank = start(bench.new_path(), backtest.pool, None).path
        ids = [f"R{row + 1}" for row in range(len(backtest.values))]
        gains = pd.Series(backtest.gain, ids)
        sign = 1 if backtest.maximize else -1

        def make(
            batch: pd.DataFrame, gains: pd.Series = gains, sign: int = sign
        ) -> tuple[np.ndarray, np.ndarray]:
            return gains[batch.id].to_numpy(), sign * gains[batch.id].to_numpy()

        for seed in seeds_of(options):
            random = np.random.default_rng([seed, 5])
            table = pool_table(ids, backtest.gain, _paper_count(random), random)
            for name, sheet in _versions(table.assign(value=sign * table.value), "value", random).items():
                campaign = bench.with_table(Path(shutil.copy(blank, bench.new_path())), sheet)
                yield Row(group=name, task=task, seed=seed, **_campaign(campaign, seed, make, backtest.gain))


def _paper_count(random: np.random.Generator) -> int:
    return int(random.integers(*PAPERS, endpoint=True))


def _versions(
    table: pd.DataFrame, column: str, random: np.random.Generator
) -> dict[str, pd.DataFrame | None]:
    shuffled = table.assign(**{column: random.permutation(table[column].to_numpy())})
    return dict(zip(TABLES, (None, table, shuffled), strict=True))


def _campaign(
    campaign: Campaign,
    seed: int,
    make: Callable[[pd.DataFrame], tuple[np.ndarray, np.ndarray]],
    every_gain: np.ndarray,
) -> dict[str, float]:
    """Run and score a campaign. `make` gives a batch's true gains, and what the lab would measure."""
    found: list[float] = []
    for _ in range(ROUNDS):
        batch = campaign.propose(BATCH, seed=seed)
        gains, values = make(batch)
        found.extend(gains)
        for id, value in zip(batch.id, values, strict=True):
            campaign.record(id, float(value), confirm=True)
    hits = np.cumsum(np.array(found) >= np.quantile(every_gain, HIT_QUANTILE))
    return {
        "First batch: mean percentile": 100 * float(np.mean([every_gain < gain for gain in found[:BATCH]])),
        "Hits after 16": hits[2 * BATCH - 1],
        "Hits after 32": hits[-1],
    }


def main() -> None:
    """Run one part, and print its table."""
    parts = {"ranking": ranking, "cofs": cofs, "pools": pools}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, help="the folder that holds the public tables, for `pools`")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--save", type=Path, help="write each run's figures to this CSV file")
    options = parser.parse_args()
    if options.part == "pools" and not options.data:
        parser.error("pools needs --data")
    with tempfile.TemporaryDirectory() as folder:
        runs = pd.DataFrame(parts[options.part](Bench(Path(folder)), options))
    if options.save:
        runs.to_csv(options.save, index=False)
    scores = [column for column in runs.columns if column not in ("group", "task", "seed")]
    print(f"| | Runs | {' | '.join(scores)} |\n{'|---' * (len(scores) + 2)}|")
    for group, some in runs.groupby("group", sort=False):
        cells = (spread(some[score].tolist(), 3 if options.part == "ranking" else 2) for score in scores)
        print(f"| {group} | {len(some)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
