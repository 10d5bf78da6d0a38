"""Which known monomers a drawn repeat unit may be made of, where it does not cleave into an imine's pair."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import isclose

from rdkit import Chem

from coflab.chem.features.fragments import cell_counts, cell_of
from coflab.chem.features.graphs import Environments, graph_of
from coflab.chem.features.half_units import Piece, share_of
from coflab.chem.frameworks import condense
from coflab.chem.linking.condensation import ORIGIN, capped, groups_of
from coflab.chem.linking.linkages import IMINE, ROLES, ROUTES, sides
from coflab.chem.monomers import read_monomer
from coflab.errors import LabError

MOST_TRIED = 1000  # Monomers of one role, and combinations.


def lookalikes(repeat_unit: str, monomers: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each route and monomers whose framework has the same fragments. Distant isomers do too."""
    counts = cell_counts(cell_of(repeat_unit))
    rough = set(map(_roughly, counts))
    for route in (route for route in ROUTES if route != IMINE and _roughly(_link_fragment(route)) in rough):
        able: list[list[str]] = []
        for role in sides(route):
            side = len(able) or int(len(sides(route)) == 1)
            of_role = islice((one for one in monomers if read_monomer(one).role == role), MOST_TRIED)
            able.append([one for one in of_role if _lies_in(Piece(route, side, one), rough)])
        for combination in islice(product(*able), MOST_TRIED):
            try:
                built = cell_counts(cell_of(condense(*combination, route=route).repeat_unit))
            except LabError:
                continue
            if built.keys() == counts.keys() and all(isclose(built[one], counts[one]) for one in built):
                yield route, combination


def _link_fragment(route: str) -> str:
    role = ROUTES[route].roles[0]
    mol = Chem.MolFromSmiles(ROLES[role].stand_in)
    linked, start = capped(mol, role, route), groups_of(mol, role)[0].atom
    atom = next(one.GetIdx() for one in linked.GetAtoms() if one.GetIntProp(ORIGIN) == start)
    return Environments(graph_of(linked)).name((atom, 1))


def _roughly(fragment: str) -> str:
    """Blind to aromaticity, which RDKit finds in one imide ring and not in the next."""
    return "".join(sorted(re.sub("R0?", "", fragment).lower().replace(":", "-")))


def _lies_in(piece: Piece, rough: set[str]) -> bool:
    try:
        return set(map(_roughly, share_of(piece).counts)) <= rough
    except LabError:
        return False
