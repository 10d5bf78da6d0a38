"""Would a chemist make these batches, and what do they find? All rates are simulated.

Whole campaigns on the built-in library with default settings, through `Campaign` and a real file. To compare
two versions, `--save` the one's campaigns with it on PYTHONPATH, and run the other `--against` that file.
"""

import argparse
import shutil
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.shared.labs import BATCH, LABS, Lab, Monomers
from benchmarks.shared.public_tables import spread
from coflab import Campaign

SHELVES = {
    "24": lambda monomers: monomers.commonest(24),
    "12+12": lambda monomers: monomers.commonest(12, "amine") + monomers.commonest(12, "aldehyde"),
    "none": lambda _: [],
}
CAMPAIGN = ["shelf", "lab", "seed"]
COUNTS = {
    "on_shelf": "From the shelf",
    "at_hand": "… or bought earlier",
    "bought": "New monomers",
    "brings_unpublished": "Bring in an unpublished one",
    "unpublished": "Use one",
    "made": "Use one that has to be made",
}
GAINS = {"best": "Best rate over a random batch's", "since_first": "… over round 1's", "mean": "Mean rate"}


def run(
    campaign: Campaign, monomers: Monomers, shelf: str, kind: str, seed: int, rounds: int, cost: float | None
) -> pd.Series:
    """Run one campaign, and return its counts and gains.

    The counts are for a round, averaged from round 2. The gains are multiples of the library's mean rate.
    """
    lab, bottles = Lab(monomers, kind, seed), set(SHELVES[shelf](monomers))
    if bottles:
        campaign.set_stock(*monomers.ids[sorted(bottles)], status="shelf")
    had, picks = set(bottles), []
    for round in range(1, rounds + 1):
        batch, before = campaign.propose(BATCH, seed=seed, monomer_cost=cost), set(had)
        for id, amine, aldehyde in zip(batch.id, batch.amine, batch.aldehyde, strict=True):
            pair = monomers.index[amine], monomers.index[aldehyde]
            if lab.forms[pair]:
                campaign.record(id, float(lab.assays[pair]), confirm=True)
            else:
                campaign.fail(id, outcome="amorphous")
            unpublished = {index for index in pair if not monomers.papers[index]}
            picks.append(
                {
                    "round": round,
                    "rate": lab.rates[pair] * lab.forms[pair] / lab.average,
                    "on_shelf": bottles >= set(pair),
                    "at_hand": before >= set(pair),
                    "bought": len(set(pair) - had),
                    "brings_unpublished": bool(unpublished - before),
                    "unpublished": bool(unpublished),
                    "made": bool(monomers.made[list(pair)].any()),
                }
            )
            had |= set(pair)
    made = pd.DataFrame(picks)
    later = made[made["round"] > 1]
    gains = {"best": made.rate.max() - lab.lucky / lab.average, "mean": later.rate.mean() - 1}
    gains["since_first"] = made.rate.max() - made.rate[:BATCH].max()
    counts = {key: later[key].mean() * BATCH for key in COUNTS}
    return pd.Series({"shelf": shelf, "lab": kind, "seed": seed, **counts, **gains})


def table(results: pd.DataFrame, earlier: pd.DataFrame | None) -> str:
    """Return the results as a Markdown table, set against `earlier` ones if there are any."""
    if earlier is not None:
        results = results.merge(earlier, on=CAMPAIGN, suffixes=("", " before"))
    headings = ["Shelf", "Lab", "Campaigns", *COUNTS.values(), *GAINS.values()]
    lines = [headings, ["---"] * len(headings)]
    for shelf, of_shelf in results.groupby("shelf", sort=False):
        for lab, some in [*of_shelf.groupby("lab", sort=False), ("all", of_shelf)]:
            lines.append(
                [str(shelf), str(lab), str(len(some)), *(_cell(some, key) for key in [*COUNTS, *GAINS])]
            )
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def _cell(some: pd.DataFrame, key: str) -> str:
    now, before = some[key].astype(float), some.get(f"{key} before")
    if before is None:
        return spread(now.tolist(), 2)
    if key in COUNTS:
        return f"{before.mean():.1f} → {now.mean():.1f}"
    kept = now.mean() / before.mean()
    error = (now - kept * before).sem() / np.abs(before.mean())
    return f"{before.mean():.2f} → {now.mean():.2f} ({kept:.0%} ± {error:.0%})"


def main() -> None:
    """Run a campaign for each seed, shelf and lab, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labs", nargs="+", choices=LABS, default=[*LABS])
    parser.add_argument("--shelves", nargs="+", choices=SHELVES, default=["24", "none"])
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--monomer-cost", type=float, help="as for `lab propose`")
    parser.add_argument("--save", type=Path, help="write each campaign's figures to this CSV file")
    parser.add_argument("--against", type=Path, help="compare with the campaigns saved in this file")
    options = parser.parse_args()
    seeds, results = range(options.first_seed, options.first_seed + options.seeds), []
    with tempfile.TemporaryDirectory() as folder:
        blank = Campaign.create(Path(folder) / "blank.db")
        monomers = Monomers(blank.monomers())
        for number, (seed, shelf, kind) in enumerate(product(seeds, options.shelves, options.labs)):
            campaign = Campaign.open(shutil.copy(blank.path, Path(folder) / f"{number}.db"))
            results.append(run(campaign, monomers, shelf, kind, seed, options.rounds, options.monomer_cost))
            if options.save:
                pd.DataFrame(results).to_csv(options.save, index=False)
    earlier = pd.read_csv(options.against, dtype={"shelf": str}) if options.against else None
    print(table(pd.DataFrame(results), earlier))


if __name__ == "__main__":
    main()
