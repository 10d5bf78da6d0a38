"""Carrying out a linkage's reaction on chosen groups. RDKit's own would try every group with every other."""

from collections.abc import Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from coflab.chem.linking.linkages import IMINE, ROLES, ROUTES
from coflab.chem.linking.linking_groups import Group, groups_of, keto_links
from coflab.chem.molecules import DOUBLE, EVERY_MATCH, SINGLE, editable
from coflab.errors import LabError

ORIGIN = "origin"  # The property that holds an atom's index from before the reaction.

Link = Sequence[Group]  # One for each of the linkage's roles.


class Site(NamedTuple):
    """One link, matched to its reaction."""

    product: Chem.Mol
    atoms: dict[int, int]  # By their numbers in the reaction.
    leaving: list[int]
    anchor: int


@cache
def _templates(route: str) -> list[tuple[list[Chem.Mol], Chem.Mol]]:
    halves = (reaction.split(">>") for reaction in ROUTES[route].reaction)
    return [
        ([*map(Chem.MolFromSmarts, left.split("."))], Chem.MolFromSmarts(right)) for left, right in halves
    ]


def sites_of(mixture: Chem.Mol, route: str, links: Sequence[Link]) -> list[Site]:
    """No atom serves two links. Two rings on one benzene close as far apart as they can."""
    options = [
        (reactants, product, [_by_first_atom(mixture, one) for one in reactants])
        for reactants, product in _templates(route)
    ]
    sites: list[Site] = []
    taken: set[int] = set()
    ends: list[int] = []

    def merit(match: tuple[int, ...], group: Group) -> tuple[int, float]:
        apart = Chem.GetDistanceMatrix(mixture)[match[-1], ends]
        return len(set(match) & set(group.others)), np.min(apart, initial=np.inf)

    for link in links:
        for reactants, product, found in options:
            free = [
                [match for match in matches.get(group.atom, ()) if taken.isdisjoint(match)]
                for matches, group in zip(found, link, strict=True)
            ]
            if not all(free):
                continue
            numbered: list[tuple[int, int]] = []
            for reactant, matches, group in zip(reactants, free, link, strict=True):
                match = max(matches, key=lambda one: merit(one, group)) if matches[1:] else matches[0]
                numbered += zip((atom.GetAtomMapNum() for atom in reactant.GetAtoms()), match, strict=True)
                taken.update(match)
                ends.append(match[-1])
            leaving = [atom for number, atom in numbered if not number]
            sites.append(Site(product, dict(numbered), leaving, link[0].atom))
            break
        else:
            raise LabError(
                f"The {link[0].role} cannot form a {route} at each of its groups.",
                "It needs a free ring position next to each NH2. Choose another monomer or linkage.",
            )
    return sites


def _by_first_atom(mol: Chem.Mol, pattern: Chem.Mol) -> dict[int, list[tuple[int, ...]]]:
    found: dict[int, list[tuple[int, ...]]] = {}
    for match in mol.GetSubstructMatches(pattern, uniquify=False, maxMatches=EVERY_MATCH):
        found.setdefault(match[0], []).append(match)
    return found


def react(mixture: Chem.Mol, route: str, sites: Sequence[Site]) -> Chem.Mol:
    """Atoms keep their order, and those from a reagent come last. Each has its `ORIGIN`."""
    draft = editable(mixture)
    for atom in draft.GetAtoms():
        atom.SetIntProp(ORIGIN, atom.GetIdx())
    enamines = _to_keto_form(mixture, draft) if route == IMINE else set()
    for site in sites:
        atoms = []
        for one in site.product.GetAtoms():
            if not one.GetAtomMapNum():
                added = Chem.Atom(one.GetAtomicNum())
                added.SetIntProp(ORIGIN, site.anchor)
            atoms.append(site.atoms[one.GetAtomMapNum()] if one.GetAtomMapNum() else draft.AddAtom(added))
        for bond in site.product.GetBonds():
            ends = atoms[bond.GetBeginAtomIdx()], atoms[bond.GetEndAtomIdx()]
            draft.RemoveBond(*ends)
            draft.AddBond(*ends, bond.GetBondType() if enamines.isdisjoint(ends) else SINGLE)
        for atom in map(draft.GetAtomWithIdx, atoms):  # An isotope's brackets would hold on to the hydrogens.
            atom.SetNumExplicitHs(0)
            atom.SetNoImplicit(False)
    draft.BeginBatchEdit()
    for site in sites:
        for index in site.leaving:
            draft.RemoveAtom(index)
    draft.CommitBatchEdit()
    Chem.SanitizeMol(draft)
    return draft.GetMol()


def capped(mol: Chem.Mol, role: str, route: str, stand_in: str = "") -> Chem.Mol:
    """The monomer with stand-ins linked to each group. An atom is its own if its `ORIGIN` lies in `mol`."""
    roles, size = ROUTES[route].roles, mol.GetNumAtoms()
    place, groups = roles.index(role), groups_of(mol, role)
    parts, links = [mol], []
    for group in groups:
        link = []
        for other in roles[:place] + roles[place + 1 :]:
            cap, its_group = _stand_in(other, stand_in or ROLES[other].stand_in)
            link.append(its_group.shifted(size))
            parts.append(cap)
            size += cap.GetNumAtoms()
        links.append([*link[:place], group, *link[place:]])
    mixture = mixed(parts)
    return react(mixture, route, sites_of(mixture, route, links))


def mixed(parts: Sequence[Chem.Mol]) -> Chem.Mol:
    mixture = reduce(Chem.CombineMols, parts, Chem.Mol())
    Chem.SanitizeMol(mixture)
    return mixture


@cache
def _stand_in(role: str, smiles: str) -> tuple[Chem.Mol, Group]:
    mol = Chem.MolFromSmiles(smiles)
    return mol, groups_of(mol, role)[0]


def _to_keto_form(mixture: Chem.Mol, draft: Chem.RWMol) -> set[int]:
    """Move the double bonds of each β-ketoenamine to be, and return the carbons that take its nitrogens."""
    keto = keto_links(mixture)
    for carbon, bearer, ketone, oxygen in keto:
        for ring in map(tuple, Chem.GetSymmSSSR(mixture)):
            if mixture.GetAtomWithIdx(bearer).GetIsAromatic() and bearer in ring:
                _open_ring(draft, ring, {atom for link in keto for atom in link})
        draft.GetBondBetweenAtoms(carbon, bearer).SetBondType(DOUBLE)
        enol = draft.GetBondBetweenAtoms(bearer, ketone)
        enol.SetBondType(SINGLE)
        enol.SetStereo(Chem.BondStereo.STEREONONE)
        draft.GetBondBetweenAtoms(ketone, oxygen).SetBondType(DOUBLE)
    return {link[0] for link in keto}


def _open_ring(draft: Chem.RWMol, ring: tuple[int, ...], keto_atoms: set[int]) -> None:
    """Leave a benzene ring with a double bond only between the carbons that take no part in a link."""
    for begin, end in zip(ring, ring[1:] + ring[:1], strict=True):
        spare = begin not in keto_atoms and end not in keto_atoms
        draft.GetBondBetweenAtoms(begin, end).SetBondType(DOUBLE if spare else SINGLE)
