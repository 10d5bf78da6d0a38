"""The public tables that the benchmarks replay. None is of COF H2O2 rates: all are proxies."""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from coflab.pool.declaration import Plan
from coflab.search_defaults import LEARNED, Learned
from coflab.simulation.replay import Backtest, mean_and_error, read_backtest

LEFT_OUT_FILE = Path(__file__).with_name("left_out.json")


class PublicTable(NamedTuple):
    """A table's file, the column to optimise, and the columns of molecules and of numbers."""

    file: str
    target: str
    smiles: list[str]
    numeric: Sequence[str] = ()
    maximize: bool = True


def _yields(file: str, *reagents: str) -> PublicTable:
    return PublicTable(file, "yield_pct", [f"{reagent}_smiles" for reagent in reagents])


TASKS = {
    "ir": PublicTable(
        "ir_photocatalyst_rates.csv", "rate_constant_unit_unstated", ["cn_ligand_smiles", "nn_ligand_smiles"]
    ),
    "copoly": PublicTable(
        "copolymer_ip_ea.csv", "ip_minus_ea_eV", ["monomer_a_smiles", "monomer_b_smiles"], maximize=False
    ),
    "her": PublicTable("molecular_her.csv", "her_umol_per_h", ["smiles"]),
    "dye": PublicTable(
        "dye_lasers.csv", "fluorescence_rate_per_ns", ["cap_smiles", "bridge_smiles", "core_smiles"]
    ),
    "aryl": PublicTable(
        "direct_arylation.csv",
        "yield_pct",
        ["base_smiles", "ligand_smiles", "solvent_smiles"],
        numeric=["concentration_M", "temperature_C"],
    ),
    "amide": _yields("amide_coupling.csv", "base", "solvent", "activator", "nucleophile"),
    "deoxyf": _yields("deoxyfluorination.csv", "base", "fluoride", "substrate"),
    "buchwald": _yields("buchwald_hartwig.csv", "aryl_halide", "additive", "base", "ligand"),
    "switch": PublicTable("photoswitches.csv", "e_pi_pi_star_nm", ["smiles"]),
}


def left_out(source: str) -> Learned:
    """Return the constants that were fitted without this source."""
    return Learned(**json.loads(LEFT_OUT_FILE.read_text(encoding="utf-8"))[source])


@contextmanager
def using(constants: Learned) -> Iterator[None]:
    """Run coflab with these constants in place of those that it ships with.

    Every module holds the same `LEARNED` object, so its fields are overwritten, and put back afterwards.
    """
    shipped = dict(vars(LEARNED))
    vars(LEARNED).update(vars(constants))
    try:
        yield
    finally:
        vars(LEARNED).update(shipped)


def arguments(description: str | None, tasks: list[str]) -> argparse.ArgumentParser:
    """Return a parser with the options for the data folder, the tasks and the seeds."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public tables")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=tasks)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    return parser


def seeds_of(options: argparse.Namespace) -> range:
    """Return the seeds that `--first-seed` and `--seeds` ask for."""
    return range(options.first_seed, options.first_seed + options.seeds)


def load(data: Path, name: str, noise: float = 0.0) -> Backtest:
    """Read a task's own columns. A column of words would become a category, which BayBE is not given."""
    task = TASKS[name]
    plan = Plan.of(task.smiles, list(task.numeric), (), (), None, task.target, maximize=task.maximize)
    table = pd.read_csv(data / task.file, usecols=[*task.smiles, *task.numeric, task.target], dtype=str)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder) / task.file, index=False)
        return read_backtest(file, plan, noise=noise)


def spread(values: list[float], places: int = 1) -> str:
    """Format the mean, with its standard error if there are several values."""
    mean, error = mean_and_error(values)
    if error is None:
        return f"{mean:.{places}f}"
    return f"{mean:.{places}f} ± {error:.{places}f}"
