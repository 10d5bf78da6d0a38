"""Repeat units: building one from its monomers, reading one, and cleaving it into its monomers.

`condense` builds a unit, `read_unit` checks one that was drawn, and `cleave` takes one apart. To do so, it
hydrolyses every link, and then rejoins the pieces at their `*` until they make copies of one amine and one
aldehyde. That works wherever the unit was cut, and needs no numbers on the `*`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, count, filterfalse, islice, product
from typing import NamedTuple

from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from coflab.chem import linkages
from coflab.chem.condensation import Group, capped, groups_of, mixed, react, sites_of
from coflab.chem.linkages import ALDEHYDE, AMINE, DRAWN, ROUTES, linkage_among, route_among, sides
from coflab.chem.molecules import (
    dummies,
    editable,
    find,
    identity,
    matches,
    quoted,
    read_smiles,
    reset_hydrogens,
)
from coflab.chem.monomers import mass_of, read_monomer, split_ions
from coflab.errors import LabError

FEWEST_UNIT_ATOMS = 3  # *c1nc(*)nc(*)n1 and its like have six; fewer than three is a slip.

_CARBON, _OXYGEN = 6, 8
# Matches begin with the N and the C of a link.
_LINK_PATTERNS = (
    Chem.MolFromSmarts("[NX2;$(N-[#6,#7,#0])]=!@[CH1;$(C-[#6,#0])]"),
    Chem.MolFromSmarts("[NX3H1;D2]-!@[CH1;$(C=!@[#6]-,:[#6]=O)]"),
)
# A link that the cut runs through: its amine half and its aldehyde half, each beginning with the `*`.
_HALF_LINKS = tuple(
    (Chem.MolFromSmarts(amine), Chem.MolFromSmarts(aldehyde))
    for amine, aldehyde in (
        ("[#0]=[NX2]", "[#0]=[CH1;!$(C-N)]"),
        ("[#0]-[NX3H1;!$(N-[CH1]=[#6,#0])]", "[#0]-[CH1;$(C=[#6]-[#6]=O)]"),
        ("[#0]=[CH1;$(C-[NX3H1])]", "[#0]=[#6;$([#6]-[#6]=O)]"),
    )
)
_ALPHA_CARBON = Chem.MolFromSmarts("[#6;$([#6](=[#0])-[#6]=O)]")
# Bounds on the search for monomers, which only a unit that is no clean condensation comes near.
MOST_READINGS = 300
MOST_BALANCINGS = 20
MOST_JOINS = 3_000

Pair = tuple[str, str]  # The SMILES of the amine and of the aldehyde.
# The `*` and its neighbour in each link that a cut runs through: on the amine side, then the aldehyde side.
Halves = tuple[list[tuple[int, ...]], list[tuple[int, ...]]]


@dataclass(frozen=True)
class Framework:
    """A COF's repeat unit, which is made of `amounts` of its monomers and weighs `mass` g/mol."""

    linkage: str
    net: str
    formula: str
    repeat_unit: str
    amounts: tuple[int, ...]
    mass: float


class _Join(NamedTuple):
    """The partner and its arm that one linking group joins, and whether the repeat unit is cut there."""

    node: int
    arm: int
    is_cut: bool


@lru_cache(maxsize=1024)
def condense(*smiles: str, route: str | None = None, shares: tuple[int, ...] = ()) -> Framework:
    """Build the framework of these monomers, in the molar `shares` if it is a mixture.

    The repeat unit is cut just behind the links, so that each link shows whole.
    """
    monomers = [read_monomer(text) for text in smiles]
    route = route_among(monomers, route)
    linkage = linkage_among(monomers, route)
    amounts = linkages.amounts(route, monomers, shares)
    parts = [
        (monomer, read_smiles(monomer.smiles))
        for monomer, amount in zip(monomers, amounts, strict=True)
        for _ in range(amount)
    ]
    mixture = mixed([mol for _, mol in parts])
    nodes: dict[str, list[list[Group]]] = {role: [] for role in sides(route)}
    start = 0
    for monomer, mol in parts:
        nodes[monomer.role].append([group.shifted(start) for group in groups_of(mol, monomer.role)])
        start += mol.GetNumAtoms()
    links, cut = _links_and_cuts(route, list(nodes.values()))
    sites = sites_of(mixture, route, links)
    bonds = [mixture.GetBondBetweenAtoms(group.atom, group.bearer).GetIdx() for group in cut]
    opened = Chem.FragmentOnBonds(mixture, bonds, dummyLabels=[(0, 0)] * len(bonds))
    Chem.SanitizeMol(opened)
    return _framework(react(opened, route, sites), linkage, linkages.net_of(route, monomers), amounts)


def drawn(repeat_unit: str, linkage: str = DRAWN) -> Framework:
    """Return the framework of a repeat unit that was drawn whole, with no monomers and no known net."""
    return _framework(read_smiles(repeat_unit), linkage, linkages.UNKNOWN, ())


def _framework(unit: Chem.Mol, linkage: str, net: str, amounts: tuple[int, ...]) -> Framework:
    formula = re.sub(r"\*\d*", "", rdMolDescriptors.CalcMolFormula(unit))
    return Framework(
        linkage=linkage,
        net=net,
        formula=formula,
        repeat_unit=Chem.MolToSmiles(unit),
        amounts=amounts,
        mass=mass_of(unit),
    )


def _links_and_cuts(route: str, by_side: list[list[list[Group]]]) -> tuple[list[list[Group]], list[Group]]:
    """Return the groups of each link, and the groups behind which the unit is cut.

    `by_side` has the linking groups of each molecule of each role.
    """
    linkage = ROUTES[route]
    arms = [len(node) for node in by_side[0]]
    groups = [group for node in by_side[0] for group in node]
    if len(by_side) > 1:
        partners = by_side[1]
        joins = _join_arms(arms, [len(node) for node in partners])
        links = [[group, partners[join.node][join.arm]] for group, join in zip(groups, joins, strict=True)]
        return links, [link[linkage.cut] for link, join in zip(links, joins, strict=True) if join.is_cut]
    # Where a monomer links to itself, each ring that it closes stands in for a partner.
    size = len(linkage.roles)
    joins = _join_arms(arms, [size] * (len(groups) // size))
    ordered = [group for _, group in sorted(zip(joins, groups, strict=True))]
    cut = [group for group, join in zip(groups, joins, strict=True) if join.is_cut]
    return [ordered[start : start + size] for start in range(0, len(groups), size)], cut


def _join_arms(node_arms: Sequence[int], partner_arms: Sequence[int]) -> list[_Join]:
    """Join each arm of each node to an arm of a partner, given how many arms each has.

    A tree holds the unit together. Any other link would close a loop, so it belongs to a neighbouring cell.
    """
    unused_partners = count()
    free_arms: list[tuple[int, int]] = []  # The arm and its partner, for the partners in the tree.
    joins = []
    for node, arms in enumerate(node_arms):
        for arm in range(arms):
            ties_to_tree = node > 0 and arm == 0
            if not ties_to_tree and (partner := next(unused_partners)) < len(partner_arms):
                free_arms = sorted(
                    free_arms + [(other, partner) for other in range(1, partner_arms[partner])]
                )
                joins.append(_Join(node=partner, arm=0, is_cut=False))
            else:
                free_arm, partner = free_arms.pop(0)
                joins.append(_Join(node=partner, arm=free_arm, is_cut=not ties_to_tree))
    return joins


def usually_forms(smiles: str, route: str) -> bool:
    """Return whether a monomer is usually taken along this route, which only a conversion can deny.

    An azole, for example, needs a free or suitably substituted position next to each NH2.
    """
    linkage = ROUTES[route]
    monomer = read_monomer(smiles)
    if not linkage.converts or monomer.role != linkage.roles[0]:
        return True
    try:
        capped(read_smiles(smiles), monomer.role, route)
    except LabError:
        return False
    if linkage.recipe:
        return True
    return bool(linkage.closing and matches([smiles], linkage.closing.amine)[0])


def read_unit(smiles: str) -> str:
    """Check a repeat unit of any linkage, cut at `*` or capped, and return its canonical SMILES."""
    mol = read_smiles(smiles)
    name = quoted(smiles.strip())
    if any(atom.GetDegree() != 1 or atom.GetNeighbors()[0].GetAtomicNum() == 0 for atom in dummies(mol)):
        raise LabError(f"{name} has a * that does not end a bond.", "Put one * on each cut bond.")
    main, rest = split_ions(mol)
    if any(not Chem.GetFormalCharge(part) for part in rest):
        fix = "Give one connected repeat unit, or give the monomers separately."
        raise LabError(f"{name} is several molecules.", fix)
    if main.GetNumHeavyAtoms() < FEWEST_UNIT_ATOMS:
        raise LabError(f"{name} is too small to be a repeat unit.", "Give the whole unit.")
    return Chem.MolToSmiles(mol)


@lru_cache(maxsize=4096)
def cleave(repeat_unit: str) -> tuple[str, str] | None:
    """Return the amine and the aldehyde that condense to this unit, or None if no single pair does."""
    return _monomers_of(Chem.MolFromSmiles(Chem.MolToSmiles(read_smiles(repeat_unit))))


def _monomers_of(unit: Chem.Mol) -> Pair | None:
    """Return the canonical SMILES of the amine and the aldehyde, if the unit is made of just those two."""
    main, ions = split_ions(unit)
    if any(dummies(ion) or not Chem.GetFormalCharge(ion) for ion in ions):
        return None
    links = _links(main)
    assembly = _Assembly(ions)
    readings = _half_link_readings(main)
    attempts = ((cut, halves) for cut in _links_to_cut(main, links) for halves in readings)
    for cut, halves in islice(attempts, MOST_READINGS):
        pairs = set(assembly.finish(_hydrolyse(main, cut, halves), {}))
        if len(cut) < len(links):
            pairs = set(filterfalse(_is_half_condensed, pairs))
        if pairs:
            return min(pairs, key=lambda pair: (sum(map(_distinct_atoms, pair)), pair))
    return None


def holds_link(smiles: str) -> bool:
    """Return whether a molecule holds an imine or a β-ketoenamine link."""
    return bool(_links(Chem.MolFromSmiles(smiles)))


def _links(mol: Chem.Mol) -> list[tuple[int, ...]]:
    return [match for pattern in _LINK_PATTERNS for match in find(mol, pattern)]


def _links_to_cut(unit: Chem.Mol, links: list[tuple[int, ...]]) -> Iterator[tuple[tuple[int, ...], ...]]:
    """Yield the sets of links to try cutting, starting with all of them.

    A monomer may hold a C=N of its own, so one class of links is then spared, then two, and so on. A capped
    fragment is only cut at every link, or a monomer could be made up from any framework of three.
    """
    if dummies(unit):
        classes = _link_classes(unit, links)
        for size in range(len(classes), 0, -1):
            for chosen in combinations(classes, size):
                yield sum(chosen, ())
    elif links:
        yield tuple(links)


def _link_classes(mol: Chem.Mol, links: list[tuple[int, ...]]) -> list[tuple[tuple[int, ...], ...]]:
    """Group the links by the two pieces that they join."""
    draft = Chem.RWMol(mol)
    for link in links:
        draft.RemoveBond(*link)
    piece: dict[int, str] = {}
    for atoms in Chem.GetMolFrags(draft):
        piece |= dict.fromkeys(atoms, Chem.MolFragmentToSmiles(mol, atoms, isomericSmiles=False))
    classes = defaultdict(list)
    for nitrogen, carbon in links:
        classes[piece[nitrogen], piece[carbon]].append((nitrogen, carbon))
    return [tuple(classes[key]) for key in sorted(classes)]


def _is_half_condensed(pair: Pair) -> bool:
    """Return whether one monomer holds the other, as when a COF of three monomers is read as one of two."""
    for monomer, partner in (pair, pair[::-1]):
        mol = Chem.MolFromSmiles(monomer)
        if identity(partner) in map(identity, _hydrolyse(mol, tuple(_links(mol)), ([], []))):
            return True
    return False


def _distinct_atoms(smiles: str) -> int:
    """Count the symmetry classes of atoms. Of several readings, the most symmetric is the one meant."""
    return len(set(Chem.CanonicalRankAtoms(Chem.MolFromSmiles(smiles), breakTies=False)))


def _half_link_readings(unit: Chem.Mol) -> list[Halves]:
    """Return the choices of which `*` lie in the middle of a link, likeliest first.

    There is a choice because `*=N` could also be half of an azo group.
    """
    found = [(list(find(unit, amine)), list(find(unit, aldehyde))) for amine, aldehyde in _HALF_LINKS]
    balanced = []
    for amine, aldehyde in found:
        size = min(len(amine), len(aldehyde))
        choices = (list(islice(combinations(side, size), MOST_BALANCINGS)) for side in (amine, aldehyde))
        balanced.append(list(product(*choices)))
    readings: list[Halves] = [
        ([end for amine, _ in way for end in amine], [end for _, aldehyde in way for end in aldehyde])
        for way in islice(product(*balanced), MOST_BALANCINGS)
    ]
    # The last suits a node drawn with all its partners, whose far ends are all of one kind.
    unpaired: list[Halves] = [([], []), found[0]]
    for reading in unpaired:
        if reading not in readings:
            readings.append(reading)
    return readings


def _hydrolyse(unit: Chem.Mol, links: tuple[tuple[int, ...], ...], halves: Halves) -> list[str]:
    """Add water across these links and half links, and return the SMILES of the pieces."""
    draft = editable(unit)
    spent = []
    for nitrogen, carbon in links:
        order = draft.GetBondBetweenAtoms(nitrogen, carbon).GetBondType()
        draft.RemoveBond(nitrogen, carbon)
        draft.AddBond(carbon, draft.AddAtom(Chem.Atom(_OXYGEN)), order)
        reset_hydrogens(draft.GetAtomWithIdx(nitrogen))
    for star, atom in halves[0]:
        spent.append(star)
        if draft.GetAtomWithIdx(atom).GetAtomicNum() == _CARBON:
            spent.append(atom)
    for star, atom in halves[1]:
        if (atom,) in find(unit, _ALPHA_CARBON):  # The CH went with the amine half.
            draft.ReplaceAtom(star, Chem.Atom(_CARBON))
            draft.AddBond(star, draft.AddAtom(Chem.Atom(_OXYGEN)), Chem.BondType.SINGLE)
        else:
            draft.ReplaceAtom(star, Chem.Atom(_OXYGEN))
    for index in sorted(set(spent), reverse=True):
        draft.RemoveAtom(index)
    for bond in draft.GetBonds():
        if bond.GetStereo() and len(bond.GetStereoAtoms()) < 2:
            bond.SetStereo(Chem.BondStereo.STEREONONE)
    Chem.SanitizeMol(draft)
    # Whole monomers first, then the largest pieces: they settle soonest what the rest must become.
    return sorted(Chem.MolToSmiles(draft).split("."), key=lambda piece: ("*" in piece, -len(piece), piece))


class _Assembly:
    """A depth-first search for a way to rejoin pieces into one amine and one aldehyde."""

    def __init__(self, ions: list[Chem.Mol]) -> None:
        self.ions = sorted({(Chem.MolToSmiles(ion), Chem.GetFormalCharge(ion)) for ion in ions})
        self.joins = count()

    def finish(self, pieces: list[str], found: dict[str, str]) -> Iterator[Pair]:
        """Yield every way to use up `pieces`, given the monomers `found` so far, by role."""
        while pieces and "*" not in pieces[0]:
            try:
                monomer = read_monomer(self._with_ions(pieces[0]))
            except LabError:
                return
            earlier = read_monomer(found.get(monomer.role, monomer.smiles))
            if monomer.role not in (AMINE, ALDEHYDE) or earlier.key != monomer.key:
                return
            pieces = pieces[1:]
            found = {monomer.role: monomer.smiles, **found}
        if not pieces:
            if len(found) == 2:
                yield found[AMINE], found[ALDEHYDE]
            return
        growing, *rest = pieces
        for other in dict.fromkeys(reversed(rest)):
            left = list(rest)
            left.remove(other)
            for joined in _joinings(growing, other):
                if next(self.joins) > MOST_JOINS:
                    return
                yield from self.finish([joined, *left], found)

    def _with_ions(self, piece: str) -> str:
        """Return the SMILES of a piece with the counter-ions that balance its charge."""
        if not self.ions:
            return piece
        charge = Chem.GetFormalCharge(Chem.MolFromSmiles(piece))
        for ion, ion_charge in self.ions:
            if charge * ion_charge < 0:
                return ".".join([piece, *[ion] * (-charge // ion_charge)])
        return piece


@lru_cache(maxsize=4096)
def _joinings(growing: str, other: str) -> tuple[str, ...]:
    """Return every way to bond the first `*` of one piece to a `*` of another, without mixing NH2 and CHO."""
    results = {}
    for marked, marked_other in _marked_ends(Chem.MolFromSmiles(growing), Chem.MolFromSmiles(other)):
        joined = Chem.molzip(marked, marked_other)
        Chem.SanitizeMol(joined)
        if len({group.role for group in groups_of(joined, AMINE, ALDEHYDE)}) < 2:
            results[Chem.MolToSmiles(joined)] = True
    return tuple(results)


def _marked_ends(growing: Chem.Mol, other: Chem.Mol) -> Iterator[tuple[Chem.Mol, Chem.Mol]]:
    """Yield the two pieces with each pair of matching `*` marked in turn, for `Chem.molzip`."""
    end = dummies(growing)[0]
    end.SetAtomMapNum(1)
    for partner in dummies(other):
        if end.GetDegree() == partner.GetDegree() == 1 and _order(partner) == _order(end):
            partner.SetAtomMapNum(1)
            yield growing, other
            partner.SetAtomMapNum(0)


def _order(star: Chem.Atom) -> float:
    return star.GetBonds()[0].GetBondTypeAsDouble()
