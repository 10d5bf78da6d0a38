"""Built structures against published ones, their soundness, and the quick pore width against the built one.

python -m benchmarks.claims.structures --data DIR [--sample 200]
"""

import argparse
import csv
import re
import tempfile
import time
from collections import Counter
from pathlib import Path

import gemmi
import numpy as np

from coflab import Campaign, LabError
from coflab.chem.crystal.blocks import possible_nets
from coflab.chem.crystal.building import build_layer
from coflab.chem.crystal.reflections import reflections
from coflab.chem.frameworks import condense
from coflab.chem.linkages import IMINE, ROUTES
from coflab.loop.crystal_structure import as_cif

HIGHEST_ANGLE = 16  # The table's strongest reflection was sought below this.
TOLERANCE = 0.05
BOND_SLACK = 0.35  # Å. Atoms that are within this of the sum of their covalent radii count as bonded.
SHORTEST_BOND = 0.72  # As a share of that sum. A nitrile's is 0.79.
MOST_BONDS = {"H": 1, "B": 3, "C": 4, "N": 4, "O": 2, "F": 1, "Cl": 1, "Br": 1}
FEWEST_BONDS = {"H": 1, "B": 3, "C": 2, "N": 1, "O": 1, "F": 1}


def against_published(path: Path) -> None:
    """Print how many published COFs are built, how many have the right strongest peak, and the time taken."""
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    errors: dict[str, list[float]] = {}
    seconds = []
    refusals: Counter[str] = Counter()
    for row in rows:
        smiles = [row["amine_smiles"], row["aldehyde_smiles"]]
        started = time.process_time()
        try:
            crystal, _ = build_layer(smiles, IMINE, (), possible_nets(smiles, IMINE)[0])
        except LabError as error:
            refusals[re.sub("'.*' ", "A monomer ", error.cause)] += 1
            continue
        low = [line for line in reflections(crystal) if line.two_theta < HIGHEST_ANGLE]
        seconds.append(time.process_time() - started)
        strongest = max(low, key=lambda line: line.intensity).two_theta
        errors.setdefault(crystal.net, []).append(abs(strongest / float(row["strongest_two_theta"]) - 1))
    print(f"built: {len(seconds)} of {len(rows)} ({len(seconds) / len(rows):.1%}); the target is 90%")
    for cause, count in refusals.most_common():
        print(f"  {count}: {cause}")
    print(f"strongest reflection within {TOLERANCE:.0%}; the target for all nets is 80%")
    every = [error for of_net in errors.values() for error in of_net]
    for net, some in {"all nets": every, **errors}.items():
        near = sum(error <= TOLERANCE for error in some)
        print(f"  {net}: {near} of {len(some)} ({near / len(some):.1%}), median error {np.median(some):.1%}")
    print(
        f"processor time: median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s; the target is 2 s"
    )


def faults_of(cif: str, formula: str) -> list[str]:
    """Return what is wrong with a CIF, going only by what gemmi reads from it and by the unit's formula."""
    structure = gemmi.make_small_structure_from_block(gemmi.cif.read_string(cif).sole_block())
    found = Counter(site.element.name for site in structure.sites)
    wanted = {symbol: int(count or 1) for symbol, count in re.findall(r"([A-Z][a-z]?)(\d*)", formula)}
    faults = []
    if {symbol: count * wanted["C"] / found["C"] for symbol, count in found.items()} != wanted:
        faults.append("wrong formula")
    search = gemmi.NeighborSearch(structure, 3).populate(include_h=True)
    for site in structure.sites:
        bonds = 0
        # In a cell this thin, one atom can be found twice: in its own layer and in the next.
        marks = search.find_site_neighbors(site, min_dist=0.01, max_dist=2.9)
        for other in {mark.atom_idx: mark.to_site(structure) for mark in marks}.values():
            ends = site.orth(structure.cell), other.orth(structure.cell)
            distance = structure.cell.find_nearest_pbc_image(*ends, 0).dist()
            touching = site.element.covalent_r + other.element.covalent_r
            bonds += distance < touching + BOND_SLACK
            if distance < SHORTEST_BOND * touching:
                faults.append("atoms overlap")
        if not FEWEST_BONDS.get(site.element.name, 0) <= bonds <= MOST_BONDS.get(site.element.name, 6):
            faults.append(f"wrong number of bonds at {site.element.name}")
    return sorted(set(faults))


def on_the_library(campaign: Campaign, size: int) -> None:
    """Build a random sample of flat COFs, half of them imines and their kin, and print what is amiss."""
    pool = campaign.transactions.read().pool
    is_flat = np.isin(pool.geometries(pool.numbers)["net"], ["hcb", "sql", "kgm", "sql or kgm"])
    random = np.random.default_rng(0)
    routes = pool.routes(pool.numbers)
    counts = dict.fromkeys(ROUTES, size // 2 // (len(ROUTES) - 1)) | {IMINE: size // 2}
    outcomes: Counter[str] = Counter()
    widths = []
    for route, count in counts.items():
        for place, number in enumerate(random.permutation(pool.numbers[is_flat & (routes == route)])[:count]):
            id, numbers = pool.label(number), np.array([number])
            estimate = pool.pore_widths(numbers)[0]
            try:
                built = campaign.structure(id, stacking="AB" if place % 4 == 3 else "AA").typed
            except LabError as error:
                outcomes[error.cause.partition("): ")[2]] += 1
                continue
            smiles = [monomer.smiles for monomer in pool.made_of(number)]
            faults = faults_of(as_cif(built), condense(*smiles, route=route).formula)
            outcomes[", ".join(faults) or "sound"] += 1
            if faults:
                print(f"  {built.candidate}, {built.stacking}: {faults}")
            if built.stacking == "AA" and not np.isnan(estimate):
                widths.append((estimate, built.pore_nm))
    print(f"a sample of {outcomes.total()} from the built-in library:")
    for outcome, count in outcomes.most_common():
        print(f"  {count}: {outcome}")
    quick, slow = np.transpose(widths)
    off = np.abs(quick - slow)
    print(
        f"quick pore width against {len(off)} built: median error {np.median(off):.2f} nm, "
        f"{np.mean(off <= 0.3):.0%} within 0.3 nm, correlation {np.corrcoef(quick, slow)[0, 1]:.2f}"
    )
    million = random.choice(pool.numbers, 10**6)
    for name, measure in (("pore widths", pool.pore_widths), ("misfits", pool.misfits)):
        started = time.process_time()
        measure(million)
        print(f"a million {name}: {time.process_time() - started:.2f} s")


def main() -> None:
    """Run the checks that were asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder with cof_cells.csv")
    parser.add_argument("--sample", type=int, default=200, help="COFs to draw from the built-in library")
    options = parser.parse_args()
    if options.data:
        against_published(options.data / "cof_cells.csv")
    if options.sample:
        with tempfile.TemporaryDirectory() as folder:
            campaign = Campaign.create(Path(folder, "lab.db"))
            campaign.linkages(add=list(ROUTES))
            on_the_library(campaign, options.sample)


if __name__ == "__main__":
    main()
