"""Whether the search gains or loses when the model is also given each COF's estimated pore width.

python -m benchmarks.tuning.pore_feature --data DIR [--pairs 24]

It does neither, so the model goes without. With `--pairs 56`, replays with the width found 2.24 top COFs in a
table of DFT gaps against 2.34 without (standard error 0.05), and 6.78 against 6.69 in the simulated labs
(0.25).
"""

import argparse
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.shared.regression_tables import cof_gaps
from benchmarks.tuning.harness import Protocol, Scores, replay
from benchmarks.tuning.tasks import BANDS, Task, simulated_labs, slices_of
from coflab import Campaign
from coflab.arguments import untracked
from coflab.chem.crystal.arms import pore_width
from coflab.chem.crystal.blocks import stored_arms
from coflab.loop.training.forecast import Forecast
from coflab.search_defaults import LEARNED

EXPERIMENTS = 40


def with_pores(task: Task, widths: np.ndarray) -> Task:
    """Return the task with (n,) pore widths as its last property."""
    space = replace(task.space, property_names=(*task.space.property_names, "pore width"))
    rows = replace(task.rows, properties=np.column_stack([task.rows.properties, widths]))
    return task._replace(space=space, rows=rows)


def without_pores(task: Task) -> Task:
    """Undo `with_pores`."""
    space = replace(task.space, property_names=task.space.property_names[:-1])
    return task._replace(space=space, rows=replace(task.rows, properties=task.rows.properties[:, :-1]))


def lab_tasks() -> list[Task]:
    """Return the simulated labs, with pore widths."""
    with tempfile.TemporaryDirectory() as folder:
        forecast = Forecast(Campaign.create(Path(folder, "lab.db")).transactions.read(), untracked)
        widths = forecast.pool.pore_widths(forecast.numbers)
    return [with_pores(task, widths) for task in simulated_labs()]


def band_tasks(folder: Path) -> list[Task]:
    """Return the searches for the narrowest and the widest DFT gaps, with pore widths."""
    table = pd.read_csv(folder / "cof_dft_band_edges.csv")
    pairs = table.loc[table["suspect_structure"] == 0, ["amine_smiles", "aldehyde_smiles"]].drop_duplicates()
    widths = pore_width(*(np.transpose(stored_arms(list(pairs[side]))) for side in pairs))
    gaps = cof_gaps(folder)
    return [
        with_pores(Task(BANDS, "gap", gaps.space, gaps.rows, sign * gaps.values), widths) for sign in (-1, 1)
    ]


def compare(name: str, tasks: Sequence[Task], pairs: int) -> None:
    """Replay slices of the tasks both ways from the same first batch, and print the mean hits."""
    hits = [
        [
            Scores(task.gain).soft_hit[replay(version, LEARNED, seed, Protocol(EXPERIMENTS))].sum()
            for version in (without_pores(task), task)
        ]
        for task, (seed,) in slices_of(list(tasks), pairs, 1, np.random.default_rng(0))
    ]
    before, after = np.transpose(hits)
    error = np.std(after - before, ddof=1) / np.sqrt(pairs)
    print(
        f"{name}: {before.mean():.2f} hits in {EXPERIMENTS} experiments without the pore, "
        f"and {after.mean():.2f} with it; the difference has a standard error of {error:.2f} ({pairs} pairs)"
    )


def main() -> None:
    """Compare on the band table and on the simulated labs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with cof_dft_band_edges.csv")
    parser.add_argument("--pairs", type=int, default=24, help="of campaigns, for each source")
    options = parser.parse_args()
    compare("DFT gaps", band_tasks(options.data), options.pairs)
    compare("simulated labs", lab_tasks(), options.pairs)


if __name__ == "__main__":
    main()
