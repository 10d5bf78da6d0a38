"""Which known monomers a drawn repeat unit may be made of, where it does not cleave into an imine's pair."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import isclose

from rdkit import Chem

from coflab.chem.condensation import ORIGIN, capped, groups_of
from coflab.chem.features.descriptors import graph_of
from coflab.chem.features.fragments import Environments, Piece, cell_counts
from coflab.chem.features.monomer_contributions import cell_of, share_of
from coflab.chem.frameworks import condense
from coflab.chem.linkages import IMINE, ROLES, ROUTES, sides
from coflab.chem.monomers import read_monomer
from coflab.errors import LabError

MOST_TRIED = 1000  # Monomers of one role, and combinations.


def lookalikes(repeat_unit: str, monomers: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each route and set of monomers whose framework has the same fragments as this repeat unit.

    Isomers that differ only beyond the radius of a fragment match too.
    """
    counts = cell_counts(cell_of(repeat_unit))
    rough = set(map(_roughly, counts))
    for route in ROUTES:
        if route == IMINE or _roughly(_link_fragment(route)) not in rough:
            continue
        for combination in islice(product(*_fitting_monomers(route, monomers, rough)), MOST_TRIED):
            try:
                built = cell_counts(cell_of(condense(*combination, route=route).repeat_unit))
            except LabError:
                continue
            if built.keys() == counts.keys() and all(isclose(built[name], counts[name]) for name in built):
                yield route, combination


def _fitting_monomers(route: str, monomers: Sequence[str], rough: set[str]) -> list[list[str]]:
    """Return, for each role of the route, the monomers whose fragments all occur in the unit."""
    roles = sides(route)
    first_side = 1 if len(roles) == 1 else 0  # Where a monomer links to itself, side 0 is the new ring.
    fitting = []
    for side, role in enumerate(roles, first_side):
        of_role = islice((smiles for smiles in monomers if read_monomer(smiles).role == role), MOST_TRIED)
        fitting.append([smiles for smiles in of_role if _lies_in(Piece(route, side, smiles), rough)])
    return fitting


def _link_fragment(route: str) -> str:
    """Return the fragment of radius 1 around the linking atom, which marks this route."""
    role = ROUTES[route].roles[0]
    mol = Chem.MolFromSmiles(ROLES[role].stand_in)
    linked = capped(mol, role, route)
    start = groups_of(mol, role)[0].atom
    centre = next(atom.GetIdx() for atom in linked.GetAtoms() if atom.GetIntProp(ORIGIN) == start)
    return Environments(graph_of(linked)).name((centre, 1))


def _roughly(fragment: str) -> str:
    """Return a fragment's name without aromaticity, which RDKit finds in only some imide rings."""
    return "".join(sorted(re.sub("R0?", "", fragment).lower().replace(":", "-")))


def _lies_in(piece: Piece, rough: set[str]) -> bool:
    try:
        return set(map(_roughly, share_of(piece).counts)) <= rough
    except LabError:
        return False
