"""The public tables that the benchmarks replay. None is of COF H2O2 rates: all are proxies."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from coflab.learned import Learned
from coflab.pool.plan import Plan
from coflab.simulation.one_run import Backtest, mean_and_error
from coflab.simulation.replay import read_backtest

LEFT_OUT_FILE = Path(__file__).with_name("left_out.json")


class Task(NamedTuple):
    file: str
    target: str
    smiles: list[str]
    numeric: list[str]
    maximize: bool


def _yields(file: str, *reagents: str) -> Task:
    return Task(file, "yield_pct", [f"{one}_smiles" for one in reagents], [], True)


TASKS = {
    "ir": Task(
        "ir_photocatalyst_rates.csv",
        "rate_constant_unit_unstated",
        ["cn_ligand_smiles", "nn_ligand_smiles"],
        [],
        True,
    ),
    "copoly": Task(
        "copolymer_ip_ea.csv", "ip_minus_ea_eV", ["monomer_a_smiles", "monomer_b_smiles"], [], False
    ),
    "her": Task("molecular_her.csv", "her_umol_per_h", ["smiles"], [], True),
    "dye": Task(
        "dye_lasers.csv", "fluorescence_rate_per_ns", ["cap_smiles", "bridge_smiles", "core_smiles"], [], True
    ),
    "aryl": Task(
        "direct_arylation.csv",
        "yield_pct",
        ["base_smiles", "ligand_smiles", "solvent_smiles"],
        ["concentration_M", "temperature_C"],
        True,
    ),
    "amide": _yields("amide_coupling.csv", "base", "solvent", "activator", "nucleophile"),
    "deoxyf": _yields("deoxyfluorination.csv", "base", "fluoride", "substrate"),
    "buchwald": _yields("buchwald_hartwig.csv", "aryl_halide", "additive", "base", "ligand"),
    "switch": Task("photoswitches.csv", "e_pi_pi_star_nm", ["smiles"], [], True),
}


def left_out(source: str) -> Learned:
    """The constants that were fitted without this source."""
    return Learned(**json.loads(LEFT_OUT_FILE.read_text(encoding="utf-8"))[source])


def arguments(description: str | None, tasks: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public tables")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=tasks)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    return parser


def seeds_of(options: argparse.Namespace) -> range:
    return range(options.first_seed, options.first_seed + options.seeds)


def load(data: Path, name: str, noise: float = 0.0) -> Backtest:
    """Only the task's own columns: one of words would become a category, which BayBE is not given."""
    task = TASKS[name]
    plan = Plan.of(task.smiles, task.numeric, (), (), None, task.target, maximize=task.maximize)
    table = pd.read_csv(data / task.file, usecols=[*task.smiles, *task.numeric, task.target], dtype=str)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder) / task.file, index=False)
        return read_backtest(file, plan, noise=noise)


def spread(values: list[float], places: int = 1) -> str:
    mean, error = mean_and_error(values)
    return f"{mean:.{places}f}" + ("" if error is None else f" ± {error:.{places}f}")
