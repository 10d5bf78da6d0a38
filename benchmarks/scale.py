"""How cost grows with the library, the measurements and the rows of an import. All rates are simulated."""

import argparse
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

from processes import LAB, Timing, timed, write_results

from coflab import Campaign
from coflab.chem.molecules import identity

# Made-up monomers of a realistic size (15 to 50 heavy atoms): a core, and arms that end in the linking group.
CORES = [
    "c1c({0})cc({0})cc1{0}",
    "n1c({0})nc({0})nc1{0}",
    "N({0})({0}){0}",
    "c1cc({0})ccc1{0}",
    "s1c({0})ccc1{0}",
    "c1cc({0})ncc1{0}",
    "c1c({0})c({0})cc({0})c1{0}",
]
SPACERS = ["", "C#C", "C=C", "O"]
SUBSTITUENTS = ["[H]", "F", "Cl", "Br", "C", "OC", "C#N", "SC", "CC"]
MORE_SUBSTITUENTS = ["OCC", "C(F)(F)F"]  # For the largest library only.


def made_up_monomers(group: str) -> Iterator[str]:
    seen = set()
    for substituents in (SUBSTITUENTS, SUBSTITUENTS + MORE_SUBSTITUENTS):
        for first, second, spacer, core in itertools.product(substituents, substituents, SPACERS, CORES):
            smiles = core.format(f"{spacer}c2cc({first})c({group})cc2{second}")
            if (key := identity(smiles)) not in seen:
                seen.add(key)
                yield smiles


def write_monomers(folder: Path, side: int) -> Path:
    monomers = [
        smiles for group in ("N", "C=O") for smiles in itertools.islice(made_up_monomers(group), side)
    ]
    (folder / "monomers.csv").write_text("\n".join(["smiles", *monomers]), encoding="utf-8")
    return folder / "monomers.csv"


def library(folder: Path, side: int) -> Timing:
    """Initialise, import 100 results and propose, all with no cache."""
    write_monomers(folder, side)
    write_results(folder / "results.csv", side, side, 100)
    steps = ["init --monomers monomers.csv", "import results.csv", "propose --n 8"]
    timings = [timed([LAB, *step.split()], folder) for step in steps]
    return Timing([sum(timing.median for timing in timings)], max(timing.megabytes for timing in timings))


def builtin_with_results(folder: Path, count: int) -> None:
    sizes = Campaign.create(folder / "lab.db").status()["molecules"]
    write_results(folder / "results.csv", sizes["amine"], sizes["aldehyde"], count)


def measurements(folder: Path, count: int) -> Timing:
    builtin_with_results(folder, count)
    timed([LAB, "propose", "--dry-run"], folder)  # Fills the cache, as a campaign's first round does.
    timed([LAB, "import", "results.csv"], folder)
    return timed([LAB, "propose", "--n", "8"], folder)


def importing(folder: Path, count: int) -> Timing:
    builtin_with_results(folder, count)
    return timed([LAB, "import", "results.csv"], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    jobs = [
        (library, "{0:,} × {0:,} monomers: init, import 100, propose; no cache", (100, 316, 1000)),
        (measurements, "built-in library, {:,} measurements: propose", (100, 1000)),
        (importing, "import {:,} rows", (10_000, 100_000)),
    ]
    print("| Job | Seconds: median (range) | Peak MB |\n|---|---|---|")
    for job, words, sizes in jobs:
        for size in sizes:
            timings = []
            for _ in range(repeats):
                with tempfile.TemporaryDirectory() as scratch:
                    timings.append(job(Path(scratch), size))
            total = Timing([timing.median for timing in timings], max(timing.megabytes for timing in timings))
            print(f"| {words.format(size)} | {total} |", flush=True)


if __name__ == "__main__":
    main()
