"""Libraries of made-up monomers, of any size."""

import itertools
from collections.abc import Iterator
from functools import cache
from pathlib import Path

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
    """Yield distinct monomers with this linking group, which is written as SMILES."""
    seen = set()
    for substituents in (SUBSTITUENTS, SUBSTITUENTS + MORE_SUBSTITUENTS):
        for first, second, spacer, core in itertools.product(substituents, substituents, SPACERS, CORES):
            smiles = core.format(f"{spacer}c2cc({first})c({group})cc2{second}")
            if (key := identity(smiles)) not in seen:
                seen.add(key)
                yield smiles


@cache
def made_up_library(side: int) -> list[str]:
    """Return `side` amines, and then as many aldehydes."""
    return [smiles for group in ("N", "C=O") for smiles in itertools.islice(made_up_monomers(group), side)]


def write_monomers(folder: Path, side: int) -> Path:
    """Write `made_up_library` as a monomer file, and return its path."""
    (folder / "monomers.csv").write_text("\n".join(["smiles", *made_up_library(side)]), encoding="utf-8")
    return folder / "monomers.csv"
