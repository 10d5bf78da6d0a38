"""Repeat units: building one from its monomers, and reading one that a user gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from coflab.chem.cleavage import monomers_of
from coflab.chem.linking import linkages
from coflab.chem.linking.condensation import Group, capped, groups_of, mixed, react, sites_of
from coflab.chem.linking.linkages import DRAWN, ROUTES, linkage_among, route_among, sides
from coflab.chem.molecules import dummies, matches, quoted, read_smiles
from coflab.chem.monomers import mass_of, read_monomer, split_ions
from coflab.errors import LabError

FEWEST_UNIT_ATOMS = 3  # *c1nc(*)nc(*)n1 and its like have six; fewer than three is a slip.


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
    return monomers_of(Chem.MolFromSmiles(Chem.MolToSmiles(read_smiles(repeat_unit))))
