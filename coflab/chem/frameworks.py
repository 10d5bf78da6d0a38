"""Repeat units: building one from its monomers, and reading one that a user gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from coflab.chem.linking import linkages
from coflab.chem.linking.cleavage import monomers_of
from coflab.chem.linking.condensation import Group, capped, groups_of, mixed, react, sites_of
from coflab.chem.linking.linkages import DRAWN, ROUTES, linkage_among, route_among, sides
from coflab.chem.molecules import dummies, matches, quoted, read_smiles
from coflab.chem.monomers import mass_of, read_monomer, split_ions
from coflab.errors import LabError

FEWEST_UNIT_ATOMS = 3  # *c1nc(*)nc(*)n1 and its like have six; fewer than three is a slip.


@dataclass(frozen=True)
class Framework:
    """One repeat unit, made of `amounts` of its monomers and weighing `mass` g/mol."""

    linkage: str
    net: str
    formula: str
    repeat_unit: str
    amounts: tuple[int, ...]
    mass: float


@lru_cache(maxsize=1024)
def condense(*smiles: str, route: str | None = None, shares: tuple[int, ...] = ()) -> Framework:
    """The framework of these monomers. Its unit is cut just behind the links, so that each shows whole."""
    monomers = [read_monomer(one) for one in smiles]
    route = route_among(monomers, route)
    linkage, amounts = linkage_among(monomers, route), linkages.amounts(route, monomers, shares)
    parts = [
        (one, read_smiles(one.smiles)) for one, n in zip(monomers, amounts, strict=True) for _ in range(n)
    ]
    mixture = mixed([mol for _, mol in parts])
    nodes: dict[str, list[list[Group]]] = {role: [] for role in sides(route)}
    start = 0
    for monomer, mol in parts:
        nodes[monomer.role].append([group.shifted(start) for group in groups_of(mol, monomer.role)])
        start += mol.GetNumAtoms()
    links, cut = _links(route, list(nodes.values()))
    sites = sites_of(mixture, route, links)
    bonds = [mixture.GetBondBetweenAtoms(group.atom, group.bearer).GetIdx() for group in cut]
    opened = Chem.FragmentOnBonds(mixture, bonds, dummyLabels=[(0, 0)] * len(bonds))
    Chem.SanitizeMol(opened)
    return _framework(react(opened, route, sites), linkage, linkages.net_of(route, monomers), amounts)


def drawn(repeat_unit: str, linkage: str = DRAWN) -> Framework:
    return _framework(read_smiles(repeat_unit), linkage, linkages.UNKNOWN, ())


def _framework(unit: Chem.Mol, linkage: str, net: str, amounts: tuple[int, ...]) -> Framework:
    formula = re.sub(r"\*\d*", "", rdMolDescriptors.CalcMolFormula(unit))
    return Framework(linkage, net, formula, Chem.MolToSmiles(unit), amounts, mass_of(unit))


def _links(route: str, by_side: list[list[list[Group]]]) -> tuple[list[list[Group]], list[Group]]:
    """The groups of each link, and those behind which the unit is cut."""
    linkage, (first, *second) = ROUTES[route], by_side
    # Where a monomer links to itself, each ring that it closes stands in for a partner.
    size, total = len(linkage.roles), sum(map(len, first))
    partners = list(map(len, second[0])) if second else [size] * (total // size)
    joins = _dealt(list(map(len, first)), partners)
    groups = [group for node in first for group in node]
    if second:
        links = [[group, second[0][node][arm]] for group, (node, arm, _) in zip(groups, joins, strict=True)]
        return links, [link[linkage.cut] for link, (*_, is_cut) in zip(links, joins, strict=True) if is_cut]
    ordered = [group for _, group in sorted(zip(joins, groups, strict=True))]
    cut = [group for group, (*_, is_cut) in zip(groups, joins, strict=True) if is_cut]
    return [ordered[start : start + size] for start in range(0, total, size)], cut


def _dealt(these: Sequence[int], those: Sequence[int]) -> list[tuple[int, int, bool]]:
    """For each arm of `these` nodes, the node and arm of `those` that it joins, and whether that is a cut.

    A tree holds the unit together. Any other link would close a loop, so it belongs to a neighbouring cell.
    """
    fresh, joins = count(), []
    free: list[tuple[int, int]] = []
    for place, arms in enumerate(these):
        for arm in range(arms):
            is_tie = bool(place) and not arm  # It ties this node to the tree.
            if not is_tie and (node := next(fresh)) < len(those):
                free = sorted(free + [(other, node) for other in range(1, those[node])])
                joins.append((node, 0, False))
            else:
                other, node = free.pop(0)
                joins.append((node, other, not is_tie))
    return joins


def usually_forms(smiles: str, route: str) -> bool:
    """Whether a monomer of the right kind has what the route's first group needs."""
    linkage, monomer = ROUTES[route], read_monomer(smiles)
    if not linkage.converts or monomer.role != linkage.roles[0]:
        return True
    try:
        capped(read_smiles(smiles), monomer.role, route)
    except LabError:
        return False
    return bool(linkage.recipe or (linkage.closing and matches([smiles], linkage.closing.amine)[0]))


def read_unit(smiles: str) -> str:
    """The canonical SMILES of a repeat unit of any linkage, cut at `*` or capped."""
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
    """The amine and the aldehyde that condense to this unit, or None if no one pair does."""
    return monomers_of(Chem.MolFromSmiles(Chem.MolToSmiles(read_smiles(repeat_unit))))
