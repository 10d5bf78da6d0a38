"""How often the verdict on a powder pattern is right. Every pattern here is SIMULATED, but for --measured.

python -m benchmarks.claims.patterns --data DIR [--first-seed 0] [--measured ILCOF-1.xy]

A scan is a model's reflections with peaks 0.2° to 1.1° wide, intensities off by about 30%, a falling
background, a halo, counting noise and a zero offset. The "published cell" moves the peaks to where the
published structure has its strongest, so that row includes the error of coflab's own cell.

The constants were chosen with seeds from 100 on, which use the other half of the COFs.
"""

import argparse
import csv
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coflab import Campaign, LabError
from coflab.chem.crystal.blocks import possible_nets
from coflab.chem.crystal.reflections import first_peak, reflections
from coflab.chem.crystal.stored import crystal_of
from coflab.chem.linkages import IMINE
from coflab.domain.curves import CU_K_ALPHA, Curve
from coflab.domain.diffraction import profile_of
from coflab.loop.characterisation.patterns import AMORPHOUS, MATCH, OTHER_PHASE, UNCLEAR, judge
from coflab.loop.crystal_structure import STACKINGS
from coflab.loop.outputs.characterisation_outputs import Simulated

VERDICTS = (MATCH, UNCLEAR, OTHER_PHASE, AMORPHOUS)
FIRST_TUNING_SEED = 100
APART = 0.15


class Cof(NamedTuple):
    """A published COF: coflab's models of it, and the published strongest peak over the likeliest model's."""

    models: list[Simulated]
    published_scale: float

    @property
    def expected(self) -> float:
        """Where coflab expects the first peak."""
        return first_peak(self.models[0].lines).two_theta


def published_cofs(folder: Path, *, is_tuning: bool) -> list[Cof]:
    """Return every other distinct pair of monomers in the table of published cells, if it is built."""
    with (folder / "cof_cells.csv").open(encoding="utf-8") as file:
        rows = {(row["amine_smiles"], row["aldehyde_smiles"]): row for row in csv.DictReader(file)}
    cofs = []
    for smiles, row in list(rows.items())[int(is_tuning) :: 2]:
        try:
            models = [
                Simulated(net, stacking, reflections(crystal_of(smiles, IMINE, (), net, stacking)))
                for net in possible_nets(smiles, IMINE)
                for stacking in STACKINGS
            ]
        except LabError:
            continue
        strongest = max(
            (line for line in models[0].lines if line.two_theta < 16), key=lambda line: line.intensity
        )
        cofs.append(Cof(models, float(row["strongest_two_theta"]) / strongest.two_theta))
    return cofs


def peaks_at(
    angles: np.ndarray, positions: np.ndarray, heights: np.ndarray, widths: np.ndarray
) -> np.ndarray:
    """Return a sum of pseudo-Voigt peaks, which are half Gaussian and half Lorentzian."""
    squared = (2 * (angles[:, None] - positions) / widths) ** 2
    return (0.5**squared + 1 / (1 + squared)) / 2 @ heights


def scan(
    random: np.random.Generator,
    model: Simulated | None = None,
    scale: float = 1.0,
    *,
    start: float = 1.5,
    monomer: bool = False,
) -> Curve:
    """Simulate a laboratory scan of a framework whose angles are `scale` times a model's, or of none."""
    angles = np.arange(start, 35, random.choice([0.01, 0.02, 0.05]))
    seen = angles - random.normal(0, 0.05)  # The zero offset.
    level = 10 ** random.uniform(1.5, 3.5)  # Counts at high angles.
    halo = random.uniform(0, 2) * np.exp(
        -0.5 * ((angles - random.uniform(19, 26)) / random.uniform(3, 6)) ** 2
    )
    beam = random.uniform(1, 15) * (3 / angles) ** random.uniform(1, 3)
    counts = level * (1 + halo + beam)
    if model:
        positions, heights = np.array([(line.two_theta * scale, line.intensity) for line in model.lines]).T
        first = first_peak(model.lines).two_theta * scale
        # Disorder weakens and broadens the higher orders, and no model has the intensities right.
        heights *= np.exp(-((positions / 14) ** 2)) * random.lognormal(0, 0.3, len(heights))
        widths = random.uniform(0.2, 1.1) * (1 + positions / 40)
        height = np.interp(first, angles, counts) * 10 ** random.uniform(-0.3, 1.3)
        counts = counts + peaks_at(seen, positions, height * heights / heights.max(), widths)
    if monomer:
        positions = random.uniform(random.uniform(6, 13), 35, 25)
        heights = level * random.uniform(2, 20) * random.lognormal(0, 0.9, 25)
        counts = counts + peaks_at(seen, positions, heights, np.full(25, random.uniform(0.08, 0.2)))
    if random.random() < 0.25:  # A beam stop cuts off the lowest angles.
        counts = counts / (1 + np.exp((random.uniform(1.3, 1.8) - angles) / 0.1))
    return Curve(angles, random.poisson(counts).astype(float))


def cases(random: np.random.Generator, cof: Cof, cofs: list[Cof]) -> dict[str, Curve]:
    """Return one simulated scan of each kind, all to be judged against this COF's models."""
    usual, staggered = cof.models[:2]
    found = {
        "The right COF, with coflab's cell": scan(random, usual),
        "The right COF, with the published cell": scan(random, usual, cof.published_scale),
        "The right COF, with leftover monomer": scan(random, usual, monomer=True),
        "The right COF, stacked AB": scan(random, staggered),
        "The right COF, scanned from above its first peak": scan(random, usual, start=1.2 * cof.expected),
        "Amorphous": scan(random),
        "Monomer alone": scan(random, monomer=True),
    }
    other = cofs[random.integers(len(cofs))]
    exactly = cof.expected * (1 + random.choice([-APART, APART])) / other.expected
    found["Another COF, its first peak moved to 15% from the expected"] = scan(
        random, other.models[0], exactly
    )
    for name, furthest in (("15 to 20%", 0.2), ("15% or more", np.inf)):
        apart = [other for other in cofs if APART <= abs(other.expected / cof.expected - 1) <= furthest]
        if apart:
            other = apart[random.integers(len(apart))]
            label = f"Another COF whose model is {name} off, with its published cell"
            found[label] = scan(random, other.models[0], other.published_scale)
    return found


def report(cofs: list[Cof], seeds: range) -> None:
    """Print the share of each verdict for each kind of scan."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in seeds:
        random = np.random.default_rng(seed)
        for cof in cofs:
            for name, curve in cases(random, cof, cofs).items():
                tallies[name][judge(profile_of(curve, CU_K_ALPHA), cof.models).verdict] += 1
    print(f"SIMULATED scans, from {len(cofs)} published COFs and seeds {seeds[0]} to {seeds[-1]}.\n")
    print(f"| Simulated scan | Scans | {' | '.join(VERDICTS)} |\n|---|---|---|---|---|---|")
    for name, tally in tallies.items():
        shares = " | ".join(f"{tally[verdict] / tally.total():.1%}" for verdict in VERDICTS)
        print(f"| {name} | {tally.total()} | {shares} |")


def measured(path: Path) -> None:
    """Print what the product says of the one measured pattern, which is of ILCOF-1."""
    with tempfile.TemporaryDirectory() as folder:
        found = Campaign.create(Path(folder, "lab.db")).pxrd("ILCOF-1", path, dry_run=True)
    print(f"\nMEASURED, ILCOF-1: {found['verdict']}, {found['width']}° wide. {found['reason']}")


def main() -> None:
    """Run the simulated scans, and the measured one if it is given."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with cof_cells.csv")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--measured", type=Path, help="the measured pattern of ILCOF-1")
    options = parser.parse_args()
    cofs = published_cofs(options.data, is_tuning=options.first_seed >= FIRST_TUNING_SEED)
    report(cofs, range(options.first_seed, options.first_seed + options.seeds))
    if options.measured:
        measured(options.measured)


if __name__ == "__main__":
    main()
