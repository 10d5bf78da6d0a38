"""Screens of recipes, as `lab retry` lays them out, against random choice. A proxy: perovskites, not COFs.

Each organic cation stands for a COF, and its rows for the recipes on offer. A campaign takes the cations in
a random order. Each has just failed once, and gets screens of four until one recipe gives large crystals.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.shared.public_tables import spread
from coflab.surrogate.success import RecipeModel, RecipePrior, Trials

SCREEN, MOST_SCREENS, ON_OFFER = 4, 3, 24
FEWEST_ROWS = 20
METHODS = ("random", "no memory of other cations", "coflab")
SETTINGS = ["organic_molarity", "solvent_molarity", "inorganic_molarity", "acid_molarity"]
SETTINGS += ["alpha_vial_volume_L", "beta_vial_volume_L", "time_s", "temperature_C"]


class Table(NamedTuple):
    """The perovskite crystallisations, each graded from 0 to 1."""

    trials: Trials
    grades: np.ndarray
    cations: dict[str, np.ndarray]  # The rows of each that has both failures and successes.


class Rescue(NamedTuple):
    """How the screens went for one cation."""

    cation: str
    first: bool  # Whether the first screen had a success.
    screens: int  # One more than the most, if none had.
    forecasts: list[tuple[float, float, bool]]  # The chance printed, the campaign's rate so far, the outcome.


def load(data: Path) -> Table:
    """Read the table from the data folder."""
    frame = pd.read_csv(data / "crystallisation_outcomes.csv")
    numbers = (frame[SETTINGS] - frame[SETTINGS].mean()) / frame[SETTINGS].std()
    recipes = np.hstack([numbers, pd.get_dummies(frame.solvent_name, dtype=float)])
    grades = (frame.crystal_score.to_numpy() - 1) / 3
    groups = frame.groupby("organic_name").indices
    cations = {
        str(name): np.asarray(rows)
        for name, rows in sorted(groups.items())
        if len(rows) >= FEWEST_ROWS and grades[rows].max() == 1 and grades[rows].min() < 0.5
    }
    return Table(Trials(pd.get_dummies(frame.organic_name, dtype=float).to_numpy(), recipes), grades, cations)


def campaign(table: Table, names: list[str], method: str, seed: int, prior: RecipePrior) -> Iterator[Rescue]:
    """Yield each cation's rescue. At one seed, every method meets the same order, failures and offers."""
    setting, choosing = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1])
    grades, made = table.grades, list[int]()
    for name in setting.permutation(names).tolist():
        rows = table.cations[name]
        failure = int(setting.choice(rows[grades[rows] < 0.5]))
        offered = setting.permutation(rows[rows != failure])[:ON_OFFER]
        if grades[offered].max() < 1:
            continue
        made = [*made, failure] if method == "coflab" else [failure]
        screens, forecasts = 1, []
        while screens <= MOST_SCREENS:
            if method == "random":
                picks = choosing.permutation(offered)[:SCREEN]
            else:
                model = RecipeModel(table.trials.take(np.array(made)), grades[made], prior)
                picks = offered[model.screen(table.trials.take(offered), SCREEN)]
                if model.ready:
                    chances, rate = model.chances(table.trials.take(picks)), float(np.mean(grades[made] == 1))
                    forecasts += [(c, rate, g == 1) for c, g in zip(chances, grades[picks], strict=True)]
            made, offered = [*made, *picks], offered[~np.isin(offered, picks)]
            if grades[picks].max() == 1:
                break
            screens += 1
        yield Rescue(name, screens == 1, screens, forecasts)


def tune(table: Table, names: list[str], seeds: range) -> None:
    """Print the screens needed and the Brier score for each prior of a grid."""
    for pairing, noise, lengthscale in product(
        (0.03, 0.06, 0.12, 0.24), (0.02, 0.05, 0.1, 0.2), (1.0, 2.0, 4.0)
    ):
        prior = RecipePrior(pairing=pairing, noise=noise, lengthscale=lengthscale)
        runs = [run for seed in seeds for run in campaign(table, names, "coflab", seed, prior)]
        chance, _, outcome = np.array([forecast for run in runs for forecast in run.forecasts]).T
        screens, brier = np.mean([run.screens for run in runs]), np.mean((chance - outcome) ** 2)
        print(f"{prior}: {screens:.3f} screens, Brier score {brier:.3f}")


def report(table: Table, names: list[str], seeds: range) -> None:
    """Print how each method does, and how well coflab's chances are calibrated."""
    print(f"A proxy (perovskites): {len(names)} cations, {len(seeds)} seeds. ± is the standard error.")
    for method in METHODS:
        runs = [list(campaign(table, names, method, seed, RecipePrior())) for seed in seeds]
        first = [100 * float(np.mean([rescue.first for rescue in run])) for run in runs]
        screens = [float(np.mean([rescue.screens for rescue in run])) for run in runs]
        print(f"{method}: first screen succeeds {spread(first)}%, screens needed {spread(screens, 2)}")
        each = (
            np.mean([rescue.first for run in runs for rescue in run if rescue.cation == name])
            for name in names
        )
        print("  by cation:", " ".join(f"{share:.0%}" for share in each))
    chance, rate, outcome = np.array([f for run in runs for rescue in run for f in rescue.forecasts]).T
    brier = [np.mean((forecast - outcome) ** 2) for forecast in (chance, rate)]
    print(f"Brier score of the chances {brier[0]:.3f}, of the campaign's rate so far {brier[1]:.3f}")
    for low, high in ((0, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 1)):
        if (among := (low <= chance) & (chance < high)).any():
            print(f"  said {chance[among].mean():.0%}, found {outcome[among].mean():.0%} of {among.sum()}")


def main() -> None:
    """Tune on one half of the cations, or report on the other."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public tables")
    parser.add_argument(
        "--tune", action="store_true", help="compare settings, on the other half of the cations"
    )
    parser.add_argument("--seeds", type=int, default=200)
    options = parser.parse_args()
    table = load(options.data)
    names = list(table.cations)
    if options.tune:
        tune(table, names[::2], range(options.seeds))
    else:
        report(table, names[1::2], range(1000, 1000 + options.seeds))


if __name__ == "__main__":
    main()
