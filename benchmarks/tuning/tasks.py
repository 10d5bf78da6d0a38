"""The tasks for tuning: every target of every public table, and simulated COF labs, as the model's arrays."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.shared.labs import LABS, Lab, Monomers
from benchmarks.shared.public_tables import TASKS
from benchmarks.shared.regression_tables import cof_gaps, single_assays
from coflab import Campaign
from coflab.arguments import untracked
from coflab.arrays import Observations, Rows, Space
from coflab.chem.features.pool_space import pool_space
from coflab.db.file import CampaignFile
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast

LEARNED_FILE = Path(__file__).parents[2] / "coflab" / "data" / "learned.json"
CREDIT = {
    "ir": "Mdluli et al., ACS Catal. 2020",
    "copoly": "Aldeghi and Coley, Chem. Sci. 2022",
    "her": "Li et al., Chem. Sci. 2021",
    "dye": "Seifrid et al., ACS Cent. Sci. 2022",
    "aryl": "Shields et al., Nature 2021",
    "amide": "The Doyle group's ochem-data, CC BY 4.0",
    "deoxyf": "Nielsen et al., JACS 2018, from the Doyle group's ochem-data, CC BY 4.0",
    "buchwald": "Ahneman et al., Science 2018",
    "switch": "Griffiths et al., the Photoswitch data set",
    "suzuki": "Garrido Torres et al., JACS 2022",
    "polymer": "Burger et al., Nature 2020",
    "bands": "Mourino et al., 2023",
    "simulated labs": "Simulated by benchmarks/shared/labs.py",
}
BANDS, SIMULATED = "bands", "simulated labs"
# Besides the target in `TASKS`, each with its sign.
OTHER_TARGETS = {
    "copoly": {"ea_vs_she_V": 1, "ip_vs_she_V": -1, "ip_minus_ea_eV": 1},
    "her": {"dft_ea_V": 1, "dft_ea_star_V": -1, "dft_s1_eV": -1},
    "dye": {"peak_score_fraction": 1, "spectral_overlap_unitless": -1},
    "switch": {"e_pi_pi_star_nm": -1},
}
FEWEST_ROWS, MOST_ROWS = 150, 2800  # Of a slice.
LAB_SEEDS = range(100, 104)
TASK_STRIDE = (
    5  # One more than the seeds of a simulated lab, so that successive slices come from different labs.
)


class Task(NamedTuple):
    """One target of one table, with the true value of every row."""

    source: str  # What is left out together.
    target: str
    space: Space
    rows: Rows
    gain: np.ndarray  # (n,) more is better

    def observations(self, picks: np.ndarray, values: np.ndarray) -> Observations:
        """Return these rows and their values as one lab's single assays."""
        return single_assays(self.rows, picks, values)

    def among(self, kept: np.ndarray) -> "Task":
        """Return these rows as a pool of their own, in which molecules are scaled against each other."""
        rows = self.rows[kept]
        levels = [np.unique(column, return_inverse=True) for column in rows.parts.T]
        components = tuple(
            replace(
                component,
                descriptors=component.descriptors[used],
                fragments=None if component.fragments is None else component.fragments[used],
            )
            for component, (used, _) in zip(self.space.components, levels, strict=True)
        )
        rows = replace(rows, parts=np.column_stack([index for _, index in levels]))
        return self._replace(
            space=replace(self.space, components=components), rows=rows, gain=self.gain[kept]
        )

    def sliced(self, random: np.random.Generator) -> "Task":
        """Return the task without some of its molecules, which moves the best rows and the bar for a hit."""
        size = min(MOST_ROWS, random.uniform(0.55, 0.95) * len(self.gain))
        kept = np.arange(len(self.gain))
        for _ in range(100):
            if len(kept) <= size:
                break
            parts = self.rows.parts[kept]
            counts = np.array([len(np.unique(column)) for column in parts.T])
            slot = random.choice(len(counts), p=(counts - 1.0) ** 0.5 / ((counts - 1.0) ** 0.5).sum())
            dropped = random.choice(np.unique(parts[:, slot]), 1 + counts[slot] // 12)
            if len(fewer := kept[~np.isin(parts[:, slot], dropped)]) >= max(0.7 * size, FEWEST_ROWS):
                kept = fewer
        return self.among(kept)


class Slice(NamedTuple):
    """A random part of a task, and the seeds of the campaigns to replay on it."""

    task: Task
    seeds: list[int]


def slices_of(tasks: list[Task], count: int, seeds: int, random: np.random.Generator) -> list[Slice]:
    """Draw `count` slices of one source's tasks, each with this many seeds."""
    slices = []
    for turn in range(count):
        task = tasks[TASK_STRIDE * turn % len(tasks)].sliced(random)
        slices.append(Slice(task, draw_seeds(seeds, random)))
    return slices


def draw_seeds(count: int, random: np.random.Generator) -> list[int]:
    """Draw seeds for tuning. The low ones are kept for the final score."""
    return random.integers(1000, 10**9, count).tolist()


@cache
def sources(data: Path) -> dict[str, list[Task]]:
    """Return the tasks of each source. The first of a source in `TASKS` is the one scored against BayBE."""
    found = {}
    for name, table in TASKS.items():
        targets = [(table.target, 1 if table.maximize else -1), *OTHER_TARGETS.get(name, {}).items()]
        found[name] = _table(
            name, pd.read_csv(data / table.file), table.smiles, targets, numeric=table.numeric
        )
    found["suzuki"] = _table(
        "suzuki",
        pd.read_csv(data / "suzuki_conversion_selectivity.csv"),
        smiles=["ligand_smiles", "solvent_smiles"],
        targets=[("conversion_pct", 1), ("selectivity_pct", 1)],
        labels=["base"],
        numeric=["ligand_equiv"],
    )
    polymer = pd.read_csv(data / "polymer_her_conditions.csv")
    found["polymer"] = _table(
        "polymer", polymer, smiles=[], targets=[("h2_umol_per_h", 1)], numeric=list(polymer.columns[:-1])
    )
    bands = cof_gaps(data)
    found[BANDS] = [Task(BANDS, "gap", bands.space, bands.rows, sign * bands.values) for sign in (-1, 1)]
    return found | {SIMULATED: list(simulated_labs())}


def _table(
    source: str,
    table: pd.DataFrame,
    smiles: list[str],
    targets: list[tuple[str, int]],
    *,
    labels: Sequence[str] = (),
    numeric: Sequence[str] = (),
) -> list[Task]:
    """Return a task for each of `targets`, which are a column and the sign that makes more better."""
    coded = {name: pd.factorize(table[name], sort=name in numeric) for name in [*smiles, *labels, *numeric]}
    space = pool_space(
        {name: list(coded[name][1]) for name in smiles},
        {name: list(coded[name][1]) for name in numeric},
        categories={name: len(coded[name][1]) for name in labels},
    )
    nothing = np.empty((len(table), 0))
    rows = Rows(np.column_stack([codes for codes, _ in coded.values()]), nothing, nothing)
    tasks = [Task(source, name, space, rows, sign * table[name].to_numpy(float)) for name, sign in targets]
    return [task.among(np.flatnonzero(np.isfinite(task.gain))) for task in tasks]


def simulated_labs() -> Iterator[Task]:
    """Yield the simulated labs on the built-in imines, with the features that `lab propose` gives them."""
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign.create(Path(folder) / "lab.db")
        monomers = Monomers(campaign.monomers())
        forecast = Forecast(Transactions(CampaignFile(campaign.path)).read(), untracked)
        pool, encoding = forecast.pool, forecast.encoding
        place = np.array([monomers.index.get(monomer.smiles, -1) for monomer in pool.monomers])
        pairs = place[pool.indices(forecast.numbers)]
        rows = encoding.rows(forecast.numbers)
    for kind in LABS:
        for seed in LAB_SEEDS:
            yield Task(SIMULATED, kind, encoding.space, rows, Lab(monomers, kind, seed).rates[*pairs.T])
