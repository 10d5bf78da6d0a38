"""How much of the exact top 100 the per-monomer shortlist keeps. All rates are simulated."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from processes import pairs_of, write_results
from scale import write_monomers

from coflab import Campaign
from coflab.acquisition.rules import exploration
from coflab.acquisition.shortlist import KEPT, shortlist
from coflab.db.file import CampaignFile
from coflab.loop.desk import Desk
from coflab.loop.predictions.forecast import Forecast
from coflab.progress import untracked

TOP = 100


def recall(folder: Path, side: int | None, measurements: int) -> float:
    campaign = Campaign.create(folder / "lab.db", monomers=write_monomers(folder, side) if side else None)
    amines, aldehydes = map(len, pairs_of(campaign))
    write_results(folder / "results.csv", amines, aldehydes, measurements)
    campaign.import_file(folder / "results.csv")
    notebook = Desk(CampaignFile.open(campaign.path)).read()
    forecast = Forecast(notebook, untracked)
    numbers = forecast.numbers[notebook.eligible[forecast.numbers - 1]]
    mean, sd = forecast.model.moments(forecast.encoding.rows(numbers))
    exact = mean + exploration(measurements, None) * sd
    kept = shortlist(
        exact.__getitem__, notebook.pool.members(numbers), np.zeros(len(numbers)), int(KEPT * len(numbers))
    )
    return float(np.isin(np.argsort(-exact)[:TOP], kept).mean())


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(f"| Library | Measurements | Of the exact top {TOP}, in a shortlist of {KEPT:.0%} |\n|---|---|---|")
    for side, measurements in [(None, 16), (None, 100), (None, 1000), (1000, 100)]:
        with tempfile.TemporaryDirectory() as scratch:
            share = recall(Path(scratch), side, measurements)
        print(
            f"| {f'{side:,} × {side:,}' if side else 'built-in'} | {measurements:,} | {share:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
