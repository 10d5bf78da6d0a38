"""What one monomer, or one drawn repeat unit, brings to every framework that it is part of.

A monomer is condensed with small stand-in partners, and a unit is joined to a copy of itself. All that
follows is read from that molecule.
"""

from functools import cache
from itertools import combinations
from typing import NamedTuple

from rdkit import Chem

from coflab.chem import linkages
from coflab.chem.condensation import ORIGIN, Group, capped, groups_of, linking_groups, with_groups
from coflab.chem.features.descriptors import figures_of, graph_of, log_p
from coflab.chem.features.fragments import (
    ENAMINE,
    IMINE,
    SIDES,
    Bond,
    Cell,
    Environments,
    Graph,
    Half,
    Piece,
    Share,
    backbone,
)
from coflab.chem.frameworks import read_unit
from coflab.chem.linkages import AMINE, ROLES, ROUTES
from coflab.chem.molecules import atoms_of, dummies, in_canonical_order, read_smiles
from coflab.chem.monomers import read_as, split_ions

_STAND_INS = {IMINE: "", ENAMINE: "O=CC(C(C)=O)=C(C)O"}
# Without monomers there are no links to count, so size stands in: about the built-in library's median.
ATOMS_PER_LINK = 16.5
_KEEP_RINGS = Chem.SANITIZE_PROPERTIES | Chem.SANITIZE_SETCONJUGATION | Chem.SANITIZE_SETHYBRIDIZATION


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
    size = mol.GetNumAtoms()
    partner = _STAND_INS[link]
    linked = capped(mol, role, linkages.IMINE, partner)
    own = sum(atom.GetIntProp(ORIGIN) < size for atom in atoms_of(linked))
    whole = graph_of(linked)
    links = {min(begin, end): symbol for begin, end, symbol, _ in whole.bonds if (begin < own) != (end < own)}
    graph = whole.own(own)
    ports = [
        (atom, links[atom], bearer, symbol)
        for begin, end, symbol, _ in graph.bonds
        for atom, bearer in ((begin, end), (end, begin))
        if atom in links
    ]
    figures = figures_of(linked, whole, own, links=len(ports))
    if role == AMINE:  # The caps of both halves are subtracted here.
        figures = figures._replace(log_p=figures.log_p - _log_p_of_caps(linkages.IMINE, partner))
    return Half(graph, sorted(ports), figures)


def share_of(piece: Piece) -> Share:
    """Return what a piece brings to a framework.

    Its fragments see the first two atoms of a stand-in, which are those of any aromatic partner.
    """
    route, side, smiles = piece
    roles = ROUTES[route].roles
    role = roles[side]
    links_to_itself = roles[0] == roles[1]
    is_ring = links_to_itself and side == 0
    if is_ring:
        mol = Chem.MolFromSmiles(ROLES[role].stand_in)
    else:
        mol = plain_monomer(role, smiles)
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
    if side == 0:  # The caps of both sides are subtracted here.
        figures = figures._replace(log_p=figures.log_p - _log_p_of_caps(route, ""))
    if role in SIDES:
        core = smiles
    elif is_ring:
        core = Chem.MolToSmiles(linked)
    else:
        core = Chem.MolToSmiles(with_groups(mol, ROLES[SIDES[side]].written) or mol)
    return Share(
        counts={name: count / len(groups) for name, count in counts.items()},
        figures=figures,
        core=core,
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


class _End(NamedTuple):
    """A `*` of a repeat unit, the atom that bears it, and the bond between them."""

    star: int
    atom: int
    bond: str


def cell_of(repeat_unit: str) -> Cell:
    """Close a repeat unit by bonding it to a copy of itself. A unit with no `*` is taken as it stands."""
    unit, _ = split_ions(read_smiles(read_unit(repeat_unit)))
    graph = graph_of(unit)
    stars = [atom.GetIdx() for atom in dummies(unit)]
    kept = [atom for atom in range(unit.GetNumAtoms()) if atom not in stars]
    first = {atom: place for place, atom in enumerate(kept)}
    second = {atom: place + len(kept) for atom, place in first.items()}

    half = Chem.RWMol(unit)
    for star in reversed(stars):
        half.RemoveAtom(star)
    mol = Chem.RWMol(Chem.CombineMols(half, half))
    closures: list[Bond] = []
    for near, far in _pair_ends(graph, stars):
        order = unit.GetBondBetweenAtoms(near.star, near.atom).GetBondType()
        for begin, end in ((first[near.atom], second[far.atom]), (first[far.atom], second[near.atom])):
            if mol.GetBondBetweenAtoms(begin, end) is None:
                mol.AddBond(begin, end, order)
                closures.append((begin, end, near.bond, False))
    Chem.SanitizeMol(mol, _KEEP_RINGS, catchErrors=True)
    Chem.FastFindRings(mol)

    copies = (first, second)
    inner = [bond for bond in graph.bonds if bond[0] in first and bond[1] in first]
    bonds = [(copy[near], copy[far], bond, ring) for copy in copies for near, far, bond, ring in inner]
    tight = [copy[atom] for copy in copies for atom in graph.tight]
    closed = Graph([graph.labels[atom] for atom in kept] * 2, bonds + closures, tight)
    ring_atoms = [atom for begin, end, _, in_ring in graph.bonds if in_ring for atom in (begin, end)]
    ends = stars or ring_atoms or [0]
    spine = [(near, far) for near, far in backbone(graph, ends) if near in first and far in first]
    seams = [(copy[near], copy[far]) for copy in copies for near, far in spine] + [b[:2] for b in closures]
    figures = figures_of(mol, closed, len(closed.labels), links=len(closed.labels) / ATOMS_PER_LINK)
    return Cell(graph=closed, backbone=seams, cuts=len(closures) or 2, figures=figures)


def _pair_ends(graph: Graph, stars: list[int]) -> list[tuple[_End, _End]]:
    """Decide which `*` continues at which. A cut bond is likely to resemble an uncut one in the unit."""
    around = Environments(graph)
    ends = [_End(star, *around.neighbours[star][0]) for star in stars]
    uncut = {
        (bond, *sorted([around.shell(first, second), around.shell(second, first)]))
        for first, second, bond, ring in graph.bonds
        if not ring
    }
    sides = {end: around.shell(end.atom, end.star) for end in ends}

    def fit(pair: tuple[_End, _End]) -> tuple[bool, bool, bool]:
        first, second = pair
        seen = (first.bond, *sorted([sides[first], sides[second]])) in uncut
        return seen, graph.labels[first.atom] != graph.labels[second.atom], sides[first] != sides[second]

    pairs = []
    free = set(ends)
    for first, second in sorted(combinations(ends, 2), key=fit, reverse=True):
        if first.bond == second.bond and first in free and second in free:
            pairs.append((first, second))
            free -= {first, second}
    return pairs + [(end, end) for end in sorted(free)]  # An odd one out meets its own mirror image.
