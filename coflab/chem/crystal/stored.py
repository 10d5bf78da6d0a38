"""Crystals from the cache on disk, so that a page or a sheet does not build the same one twice."""

from collections.abc import Sequence

import numpy as np

from coflab.cache import Arrays, cached
from coflab.chem.crystal.lattice import Crystal, Pairs, staggered
from coflab.chem.feature_cache import RDKIT_VERSION

VERSION = "2"  # Part of the key: raise it whenever a structure would come out differently.


def crystal_of(smiles: Sequence[str], route: str, shares: Sequence[int], net: str, stacking: str) -> Crystal:
    """Return a COF's crystal, stacked "AA" or "AB". The other arguments are those of `build_layer`."""

    def build() -> Arrays:
        from coflab.chem.crystal.building import build_layer

        layer, shift = build_layer(smiles, route, shares, net)
        atoms = {"elements": layer.elements, "positions": layer.positions, "vectors": layer.vectors}
        return {**atoms, "bonds": np.column_stack(layer.bonds).astype(int), "shift": shift}

    found = cached("crystals", [RDKIT_VERSION, VERSION, route, net, *smiles, *map(str, shares)], build)
    layer = Crystal(
        net=net,
        elements=found["elements"],
        positions=found["positions"],
        vectors=found["vectors"],
        bonds=Pairs(found["bonds"][:, 0], found["bonds"][:, 1], found["bonds"][:, 2:]),
    )
    if stacking == "AA":
        return layer
    return staggered(layer, found["shift"])
