"""Time of the COF features, from an empty cache and from a full one.

python -m benchmarks.claims.features
"""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path

import numpy as np

from coflab import cache
from coflab.chem.catalogue import builtin_monomers
from coflab.chem.features.cof_features import SIDES, CofFeatures
from coflab.chem.features.monomer_traits import stored_traits
from coflab.chem.monomers import read_monomer

SUBSTITUENTS = ("C", "F", "Cl", "Br", "OC", "O", "C#N", "CC", "SC", "C(F)(F)F")


@contextmanager
def timed(name: str) -> Iterator[None]:
    """Print how long the block takes."""
    start = time.perf_counter()
    yield
    print(f"{name:<56}{time.perf_counter() - start:6.2f} s")


def made_up(group: str, count: int) -> list[str]:
    """Return substituted triphenylbenzenes, about the size of the library's larger monomers."""
    arm = f"c2ccc({group})cc2"
    choices = islice(product(SUBSTITUENTS, repeat=3), count)
    return [f"c1({first})c({arm}{second})c({third})c({arm})cc1{arm}" for first, second, third in choices]


def main() -> None:
    """Time each step."""
    smiles = [monomer.smiles for monomer in builtin_monomers()]
    amines, aldehydes = ([text for text in smiles if read_monomer(text).role == role] for role in SIDES)
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LAB_CACHE"] = folder
        cache.PRECOMPUTED = Path(folder) / "nothing"  # As with another RDKit.
        for state in ("empty", "full"):
            with timed(f"built-in library with descriptors and traits, {state} cache"):
                features = CofFeatures(amines, aldehydes)
                _ = features.space, [*map(stored_traits, SIDES, (amines, aldehydes))]
        with timed("cuts of 100 COFs"):
            a, b = random.integers(len(amines), size=(2, 100))
            features.cuts(a, b, np.arange(100))
        with timed("1,000 + 1,000 monomers without descriptors, empty cache"):
            features = CofFeatures(made_up("N", 1000), made_up("C=O", 1000))
        with timed("properties and band inputs of their million pairs"):
            a, b = np.divmod(np.arange(1_000_000), 1000)
            features.properties(features.parts(a, b))
            features.band_inputs(features.parts(a, b))


if __name__ == "__main__":
    main()
