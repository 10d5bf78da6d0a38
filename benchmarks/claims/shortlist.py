"""What searching a large library loses beside scoring every pair. All rates are simulated."""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.shared.labs import Lab, Monomers
from benchmarks.shared.large_library import write_monomers
from coflab import Campaign
from coflab.acquisition import shortlist
from coflab.db.file import CampaignFile
from coflab.loop.predict.ranking import TOP_MONOMERS, Ranking
from coflab.loop.propose.selection import choose, with_defaults
from coflab.loop.round_settings import Settings
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast, forecast_for

TOP = 100
ORDERS = ("mean", "score", "deviation")
# The first adds up over monomers. In the others, what a monomer is worth depends on its partner.
KINDS = ("motifs", "pairs", "bottleneck")


def measured(folder: Path, side: int, kind: str, count: int, seed: int) -> tuple[Forecast, np.ndarray]:
    """Return a model of `count` random frameworks, and the logarithm of every pair's true rate."""
    campaign = Campaign.create(folder / "lab.db", monomers=write_monomers(folder, side))
    monomers = Monomers(campaign.monomers())
    lab = Lab(monomers, kind, seed)
    pairs = np.random.default_rng(seed).choice(np.argwhere(monomers.frameworks), count, replace=False)
    lines = [f"{monomers.ids[a]}+{monomers.ids[b]},{lab.assays[a, b]:.1f}" for a, b in pairs]
    (folder / "results.csv").write_text("\n".join(["id,rate", *lines]), encoding="utf-8")
    campaign.import_file(folder / "results.csv")
    transactions = Transactions(CampaignFile(campaign.path))
    return forecast_for(transactions, transactions.read()), np.log(lab.rates[:side, side:])


def answers(ranking: Ranking) -> list[set[object]]:
    """Return the top COFs in each order, the top monomers, and the batch."""
    forecast, numbers = ranking.forecast, ranking.numbers
    means = ranking.monomer_means(numbers)
    batch = choose(forecast, with_defaults(Settings(), forecast)).proposals
    return [
        *(set(ranking.best(numbers, order, TOP).tolist()) for order in ORDERS),
        {(role, position) for role, some in means.items() for position in list(some)[:TOP_MONOMERS]},
        {proposal.candidate for proposal in batch},
    ]


def interaction(table: np.ndarray) -> float:
    """Return the share of the variance that no effect of single monomers accounts for."""
    return float((table - table.mean(axis=0) - table.mean(axis=1, keepdims=True)).var() / table.var())


def compare(side: int, kind: str, count: int, seed: int) -> str:
    """Return the row that sets the search against scoring every pair, for one simulated lab."""
    with tempfile.TemporaryDirectory() as scratch:
        forecast, truth = measured(Path(scratch), side, kind, count, seed)
    ranking = Ranking(forecast, forecast.numbers)
    assert ranking.is_searched(ranking.numbers, TOP), "a library this small is scored whole"
    found = answers(ranking)
    with patch.object(shortlist, "EXACT_UP_TO", np.inf):
        exact = answers(ranking)
    predicted = ranking.predicted(forecast.pool.numbers, "mean").reshape(side, side)
    pairs = zip(found, exact, strict=True)
    kept = " | ".join(f"{len(ours & theirs)} of {len(theirs)}" for ours, theirs in pairs)
    shares = f"{interaction(truth):.0%} | {interaction(predicted):.0%}"
    return f"| {kind} | {count:,} | {seed} | {shares} | {kept} |"


def main() -> None:
    """Print a row for each lab, number of values and seed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=1000, help="made-up amines, and as many aldehydes")
    parser.add_argument("--labs", nargs="+", default=KINDS, help="of benchmarks/shared/labs.py")
    parser.add_argument("--measurements", nargs="+", type=int, default=[100, 400])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    options = parser.parse_args()
    headings = ["Lab", "Values", "Seed", "Interaction: in the lab", "in the model"]
    headings += [*(f"Top {TOP} by {order}" for order in ORDERS), "Top monomers", "The batch"]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for kind in options.labs:
        for count in options.measurements:
            for seed in options.seeds:
                print(compare(options.side, kind, count, seed), flush=True)


if __name__ == "__main__":
    main()
