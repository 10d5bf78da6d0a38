"""What quick tests add at equal effort: four rounds, each worth eight full experiments.

Two tables have a real second tier. On the others, and in the simulated COF labs, the quick test is simulated,
and its cost and its agreement are assumptions. Only full experiments count as finds.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import norm, rankdata

from benchmarks.claims.search import run_baybe_side
from benchmarks.shared.labs import LABS, Lab
from benchmarks.shared.public_tables import TASKS, PublicTable, spread
from benchmarks.shared.scratch import Bench
from benchmarks.tuning.harness import Scores
from coflab import Campaign

EFFORT, ROUNDS, COST = 8, 4, 0.1
SHELF = 24
TIER = "quick"
XE_KR_INPUTS = slice(1, 15)  # The columns that describe a COF's pores and elements.


class Tiered(NamedTuple):
    """A table with the cost of its quick test, and the column of that test if it is a real one."""

    table: PublicTable
    cost: float = COST
    column: str = ""


TABLES = {name: Tiered(TASKS[name]) for name in ("ir", "her", "aryl", "amide", "deoxyf", "buchwald")} | {
    "xekr": Tiered(
        PublicTable("cof_xe_kr_two_tiers.csv", "selectivity_full", []), 0.065, "selectivity_quick"
    ),
    "hydration": Tiered(
        PublicTable("hydration_two_tiers.csv", "measured_kcal_mol", ["smiles"], maximize=False),
        column="computed_kcal_mol",
    ),
}


def simulated_test(
    values: np.ndarray, parts: Sequence[np.ndarray], agreement: float, seed: int
) -> np.ndarray:
    """Return (n,) quick values, whose error is half an offset for each part and half chance.

    They are the full values, dealt out again in the order that the test sees.
    """
    random = np.random.default_rng([seed, 1])
    offsets = np.sum([random.normal(size=codes.max() + 1)[codes] for codes in parts], axis=0)
    error = (_standard(offsets) + random.normal(size=len(values))) / 2**0.5
    scores = norm.ppf((rankdata(values) - 0.5) / len(values))
    reading = agreement * scores / scores.std() + (1 - agreement**2) ** 0.5 * error
    return np.sort(values)[reading.argsort(kind="stable").argsort()]


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def run_rounds(
    campaign: Campaign,
    cost: float | None,
    seed: int,
    carry_out: Callable[[pd.DataFrame], None],
    monomer_cost: float | None = None,
) -> pd.DataFrame:
    """Run a planned campaign, with a tier of this cost unless it is None, and return all its proposals."""
    campaign.plan(EFFORT * ROUNDS)
    if cost:
        campaign.add_tier(TIER, cost)
    batches = []
    for _ in range(ROUNDS):
        batches.append(campaign.propose(effort=EFFORT, seed=seed, monomer_cost=monomer_cost))
        carry_out(batches[-1])
    return pd.concat(batches)


class Replay:
    """One table, with its quick values for each seed."""

    def __init__(self, data: Path, tiered: Tiered, agreement: float) -> None:
        self.tiered = tiered
        self.frame = pd.read_csv(data / tiered.table.file)
        self.smiles = tiered.table.smiles
        self.numeric = list(tiered.table.numeric if self.smiles else self.frame.columns[XE_KR_INPUTS])
        self.full = self.frame[tiered.table.target].to_numpy(float)
        self.sign = 1 if tiered.table.maximize else -1
        self._agreement = agreement

    def quick(self, seed: int) -> np.ndarray:
        """Return (n,) each row's quick value."""
        if self.tiered.column:
            return self.frame[self.tiered.column].to_numpy(float)
        parts = [pd.factorize(self.frame[name])[0] for name in self.smiles + self.numeric]
        return simulated_test(self.full, parts, self._agreement, seed)

    def by_coflab(self, seed: int, *, uses_tier: bool) -> list[int]:
        """Return the rows that coflab gives a full experiment."""
        quick = self.quick(seed)
        pool = self.frame[self.smiles + self.numeric].assign(id=[f"R{row}" for row in self.frame.index])
        with tempfile.TemporaryDirectory() as folder:
            campaign = Campaign.create(
                Path(folder) / "lab.db",
                pool=pool.sample(frac=1, random_state=seed),
                smiles=self.smiles,
                numeric=self.numeric,
                maximize=self.sign > 0,
            )

            def carry_out(batch: pd.DataFrame) -> None:
                for id in batch.id[batch.tier.notna()]:
                    campaign.record(id, quick[int(id[1:])], tier=TIER)
                for id in batch.id[batch.tier.isna()]:
                    campaign.record(id, self.full[int(id[1:])])

            proposed = run_rounds(campaign, self.tiered.cost if uses_tier else None, seed, carry_out)
        return [int(id[1:]) for id in proposed.id[proposed.tier.isna()]]

    def by_baybe(self, python: str, seeds: range) -> list[list[int]]:
        """Return for each seed the rows that BayBE, under this Python, gives a full experiment."""
        job = {
            "molecules": {name: self.frame[name].tolist() for name in self.smiles},
            "numbers": {name: self.frame[name].astype(float).tolist() for name in self.numeric},
            "batch": EFFORT,
            "rounds": ROUNDS,
            "cost": self.tiered.cost,
            "runs": [
                {
                    "seed": seed,
                    "told": (self.sign * self.full).tolist(),
                    "quick": (self.sign * self.quick(seed)).tolist(),
                }
                for seed in seeds
            ],
        }
        return run_baybe_side(python, job)


def tables(options: argparse.Namespace, seeds: range) -> None:
    """Print a row for each table."""
    print("| Task | Hits | Best | Full experiments |\n|---|---|---|---|")
    for name in options.tasks:
        replay = Replay(options.data, TABLES[name], options.agreement)
        if options.baybe:
            runs = replay.by_baybe(options.baybe, seeds)
        else:
            runs = [replay.by_coflab(seed, uses_tier=not options.plain) for seed in seeds]
        scores = Scores(replay.sign * replay.full)
        hits = spread([scores.is_hit[rows].sum() for rows in runs], 2)
        best = spread([scores.best[rows].max() for rows in runs], 3)
        print(f"| {name} | {hits} | {best} | {np.mean([*map(len, runs)]):.1f} |", flush=True)


def lab_campaign(
    bench: Bench, kind: str, seed: int, cost: float | None, options: argparse.Namespace
) -> dict[str, float]:
    """Run one campaign in a simulated lab with a shelf, and return what it found and what it bought."""
    monomers = bench.monomers
    lab = Lab(monomers, kind, seed)
    sides = np.nonzero(np.ones_like(lab.rates))
    quick = simulated_test(lab.rates.ravel(), sides, options.agreement, seed).reshape(lab.rates.shape)
    shelf = monomers.commonest(SHELF)
    campaign = bench.library(None)
    campaign.set_stock(*monomers.ids[sorted(shelf)], status="shelf")

    def carry_out(batch: pd.DataFrame) -> None:
        for id, tier, *pair in zip(batch.id, batch.tier, *bench.pairs(batch), strict=True):
            at = tuple(pair)
            if tier:
                campaign.record(id, float(quick[at]) if lab.forms[at] else "no solid", tier=tier)
            elif lab.forms[at]:
                campaign.record(id, float(lab.assays[at]), confirm=True)
            else:
                campaign.fail(id, outcome="amorphous")

    proposed = run_rounds(campaign, cost, seed, carry_out, options.monomer_cost)
    found = (lab.rates * lab.forms)[bench.pairs(proposed[proposed.tier.isna()])]
    return {
        "Best rate, as a multiple of the library's mean": found.max() / lab.average,
        "COFs in the library's top 2%": (found >= np.quantile(lab.rates[monomers.frameworks], 0.98)).sum(),
        "Monomers bought": len(np.setdiff1d(bench.pairs(proposed), shelf)),
        "Full experiments": len(found),
    }


def labs(options: argparse.Namespace, seeds: range) -> None:
    """Print what the simulated COF labs find with and without a tier."""
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        plain, tiered = (
            pd.DataFrame(lab_campaign(bench, kind, seed, cost, options) for kind in LABS for seed in seeds)
            for cost in (None, COST)
        )
    print("| | Without tests | With | Difference |\n|---|---|---|---|")
    for figure in plain:
        columns = plain[figure], tiered[figure], tiered[figure] - plain[figure]
        print(f"| {figure} | {' | '.join(spread(column.tolist()) for column in columns)} |")


def main() -> None:
    """Replay the tables, or with `--labs` the simulated labs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds the public tables")
    parser.add_argument("--tasks", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--labs", action="store_true", help="run the simulated COF labs instead")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--agreement", type=float, default=0.8, help="of a simulated test")
    parser.add_argument("--monomer-cost", type=float, help="as for `lab propose`, in the labs")
    parser.add_argument("--plain", action="store_true", help="declare no tier")
    parser.add_argument("--baybe", metavar="PYTHON", help="run BayBE's funnel in this environment instead")
    options = parser.parse_args()
    if not (options.labs or options.data):
        parser.error("give --data or --labs")
    run = labs if options.labs else tables
    run(options, range(options.first_seed, options.first_seed + options.seeds))


if __name__ == "__main__":
    main()
