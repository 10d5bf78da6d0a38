"""What one monomer brings to every framework that it is part of.

The monomer is condensed with small stand-in partners, and all that follows is read from that molecule.
"""

from functools import cache
from typing import NamedTuple

from rdkit import Chem

from coflab.chem.features.electrons import Figures, figures_of, log_p
from coflab.chem.features.graphs import Environments, Graph, graph_of
from coflab.chem.linking import linkages
from coflab.chem.linking.condensation import ORIGIN, Group, capped, groups_of, linking_groups, with_groups
from coflab.chem.linking.linkages import ALDEHYDE, AMINE, ROLES, ROUTES
from coflab.chem.molecules import in_canonical_order
from coflab.chem.monomers import read_as, split_ions

IMINE, ENAMINE = "=", "-"  # The bond from N to C in each kind of link.
_STAND_INS = {IMINE: "", ENAMINE: "O=CC(C(C)=O)=C(C)O"}
SIDES = (AMINE, ALDEHYDE)  # A monomer of another role takes the side that it has in its reaction.

Port = tuple[int, str, int, str]  # the N or CH, its bond to the partner, the atom that bears it, that bond


class Half(NamedTuple):
    """An amine or an aldehyde as it sits in a framework, with a port for each of its links."""

    graph: Graph
    ports: list[Port]
    figures: Figures


def plain_monomer(role: str, smiles: str) -> Chem.Mol:
    """Return the monomer without counter-ions, with its atoms in canonical order."""
    mol, _ = split_ions(in_canonical_order(smiles)[1])
    roles = [group.role for group in linking_groups(mol)]
    if len(roles) < 2 or set(roles) != {role} or "*" in smiles:
        read_as(role, smiles)  # Says what is wrong; too slow to call on every monomer.
    return mol


def half_of(role: str, link: str, smiles: str) -> Half:
    """Return a monomer as it sits in a framework of the imine route.

    An amine has a form for each kind of `link`. An aldehyde has one form, and settles the kind itself.
    """
    mol = plain_monomer(role, smiles)
    partner = _STAND_INS[link]
    linked = capped(mol, role, linkages.IMINE, partner)
    own = sum(atom.GetIntProp(ORIGIN) < mol.GetNumAtoms() for atom in linked.GetAtoms())
    whole = graph_of(linked)
    links = {min(bond[:2]): bond[2] for bond in whole.bonds if min(bond[:2]) < own <= max(bond[:2])}
    graph = whole.own(own)
    ports = [
        (atom, links[atom], bearer, symbol)
        for begin, end, symbol, _ in graph.bonds
        for atom, bearer in ((begin, end), (end, begin))
        if atom in links
    ]
    figures = figures_of(linked, whole, own, links=len(ports))
    caps = _log_p_of_caps(linkages.IMINE, partner) if role == AMINE else 0.0
    return Half(graph, sorted(ports), figures._replace(log_p=figures.log_p - caps))


class Piece(NamedTuple):
    """One side of a framework of another route. Where a monomer links to itself, side 0 is the new ring."""

    route: str
    side: int
    smiles: str


class Share(NamedTuple):
    """The fragment counts and the figures that a piece brings to a framework, per link."""

    counts: dict[str, float]
    figures: Figures
    core: str  # With NH2 or CHO for its linking groups, so that it is described alike in every linkage.


def share_of(piece: Piece) -> Share:
    """Return what a piece brings to a framework.

    Its fragments see the first two atoms of a stand-in, which are those of any aromatic partner.
    """
    route, side, smiles = piece
    roles = ROUTES[route].roles
    role = roles[side]
    links_to_itself = roles[0] == roles[1]
    is_ring = links_to_itself and side == 0
    mol = Chem.MolFromSmiles(ROLES[role].stand_in) if is_ring else plain_monomer(role, smiles)
    linked = capped(mol, role, route)
    groups = groups_of(mol, role)
    own = [atom.GetIntProp(ORIGIN) < mol.GetNumAtoms() for atom in linked.GetAtoms()]
    if links_to_itself:
        rings = _new_rings(linked, groups)
        own = [mine and (index in rings) == is_ring for index, mine in enumerate(own)]
    linked = Chem.RenumberAtoms(linked, sorted(range(len(own)), key=lambda index: not own[index]))
    graph = graph_of(linked)
    figures = figures_of(linked, graph, sum(own), links=len(groups))
    counts = Environments(graph).around(range(sum(own)))
    core = linked if is_ring else (with_groups(mol, ROLES[SIDES[side]].written) or mol)
    caps = _log_p_of_caps(route, "") if side == 0 else 0.0
    return Share(
        counts={name: count / len(groups) for name, count in counts.items()},
        figures=figures._replace(log_p=figures.log_p - caps),
        core=smiles if role in SIDES else Chem.MolToSmiles(core),
    )


def _new_rings(linked: Chem.Mol, groups: list[Group]) -> set[int]:
    """Return the atoms of the rings that these groups have closed."""
    starts = {group.atom for group in groups}
    linking = {atom.GetIdx() for atom in linked.GetAtoms() if atom.GetIntProp(ORIGIN) in starts}
    return {atom for ring in Chem.GetSymmSSSR(linked) if linking & set(ring) for atom in ring}


@cache
def _log_p_of_caps(route: str, partner: str) -> float:
    """Return the MolLogP of both halves' caps. It adds up over atoms, so it is that of the caps joined."""
    role = ROUTES[route].roles[0]
    return log_p(capped(Chem.MolFromSmiles(ROLES[role].stand_in), role, route, partner))
