"""Finding a molecule's linking groups, and carrying out a linkage's reaction on them."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdDepictor

from coflab.chem.linkages import ALDEHYDE, AMINE, GROUPS, IMINE, ROLES, ROUTES
from coflab.chem.molecules import DOUBLE, EVERY_MATCH, SINGLE, atoms_of, editable, find, reset_hydrogens
from coflab.errors import LabError

ORIGIN = "origin"  # The property that holds an atom's index from before the reaction.

PATTERNS = [(role, kind, Chem.MolFromSmarts(smarts)) for role, kind, smarts in GROUPS]
_OTHER_ROLES = list(dict.fromkeys(role for role, *_ in GROUPS if role not in (AMINE, ALDEHYDE)))
# Aldehydes whose imines turn to the keto form, with the (CHO, its carbon, C-OH, O) atoms of each such link.
KETO_ENOLS = tuple(
    (Chem.MolFromSmarts(smarts), links)
    for smarts, links in (
        ("O=[CH]c1c([OH])c([CH]=O)c([OH])c([CH]=O)c1[OH]", ((1, 2, 3, 4), (6, 5, 8, 9), (11, 10, 13, 14))),
        ("O=[CH]c1c([OH])c([CH]=O)c([OH])c([CH]=O)c1", ((1, 2, 3, 4), (6, 5, 8, 9))),
        ("O=[CH]c1c([OH])c([CH]=O)c([OH])cc1[OH]", ((1, 2, 3, 4), (6, 5, 8, 9))),
        ("O=[CH]C=C[OH]", ((1, 2, 3, 4),)),
    )
)


# Arms at 155° or more count as straight: a 2,5-thiophene (144° as drawn) does not.
STRAIGHT_TURN = 25
HINGE_TURN = 60  # Degrees, at a lone atom between two rings: an ether, a CH2, even a sulfone.
# Four ortho substituents hold the rings of a biaryl at right angles.
_TWISTED_BIARYL = Chem.MolFromSmarts("[$(c(:[cD3]):[cD3])]-!@[$(c(:[cD3]):[cD3])]")
_BENZENE = "c1ccccc1"
# Arms at 60° and 120° fit both the sql and the kgm net, so only a core's record can tell which it forms.
# Each pattern starts with its central bond. The first fits tetraphenylethene and dibenzo[g,p]chrysene.
_KNOWN_CORES = tuple(
    (shape, Chem.MolFromSmarts(smarts))
    for shape, smarts in (
        ("rhombic", f"[#6](=,:[#6](~{_BENZENE})~{_BENZENE})(~{_BENZENE})~{_BENZENE}"),
        ("oblong", "c12c3c4cccc3ccc1cccc2cc4"),  # pyrene
        ("oblong", "C1(=C2SC=CS2)SC=CS1"),  # tetrathiafulvalene
    )
)


class Group(NamedTuple):
    """One linking group, such as an NH2 or a CHO."""

    role: str
    kind: str
    atom: int  # the N or the C, say
    bearer: int
    others: tuple[int, ...] = ()  # the rest of a catechol or an anhydride

    def shifted(self, by: int) -> "Group":
        """Return the group as it is numbered once `by` other atoms come before its molecule."""
        others = tuple(atom + by for atom in self.others)
        return Group(self.role, self.kind, self.atom + by, self.bearer + by, others)


def groups_of(mol: Chem.Mol, *roles: str) -> list[Group]:
    """Return the molecule's groups of these roles, in the order of their atoms."""
    groups: dict[int, Group] = {}
    taken: set[int] = set()
    for role, kind, pattern in PATTERNS:
        if role in roles:
            for atom, bearer, *others in mol.GetSubstructMatches(pattern, uniquify=False):
                if taken.isdisjoint([atom, *others]):
                    taken.update([atom, *others])
                    groups[atom] = Group(role, kind, atom, bearer, tuple(others))
    return [groups[atom] for atom in sorted(groups)]


def linking_groups(mol: Chem.Mol) -> list[Group]:
    """Return the groups by which a molecule links.

    These are its NH2 and CHO groups, which would react first. If it has none, they are the groups of the
    first role of which it has two.
    """
    if found := groups_of(mol, AMINE, ALDEHYDE):
        return found
    by_role = [groups_of(mol, role) for role in _OTHER_ROLES]
    return max(by_role, key=lambda groups: min(len(groups), 2))


def spent_atoms(mol: Chem.Mol, groups: list[Group]) -> set[int]:
    """Return the atoms of these groups that leave, or that become the link."""
    ends = [end for group in groups for end in mol.GetAtomWithIdx(group.atom).GetNeighbors()]
    ends += [mol.GetAtomWithIdx(atom) for group in groups for atom in group.others]
    outer = {end.GetIdx() for end in ends if end.GetDegree() == 1 and end.GetAtomicNum()}
    return outer | {group.atom for group in groups}


def keto_links(mol: Chem.Mol) -> list[tuple[int, ...]]:
    """Return the (CHO, its carbon, C-OH, O) atoms of each group that condenses to a β-ketoenamine."""
    links: list[tuple[int, ...]] = []
    taken: set[int] = set()
    for pattern, places in KETO_ENOLS:
        for match in find(mol, pattern):
            if taken.isdisjoint(match):
                taken.update(match)
                links += [tuple(match[place] for place in link) for link in places]
    return links


def with_groups(mol: Chem.Mol, written: str) -> Chem.Mol | None:
    """Replace each linking group by `written`, a SMILES. Return None if the groups are fused to the core."""
    groups = linking_groups(mol)
    if not all(ROLES[group.role].written for group in groups):
        return None
    draft = Chem.RWMol(mol)
    new = Chem.MolFromSmiles(written)
    for group in groups:
        draft.RemoveBond(group.atom, group.bearer)
    bearers = {group.bearer for group in groups}
    gone = [atom for atoms in Chem.GetMolFrags(draft) if bearers.isdisjoint(atoms) for atom in atoms]
    if not bearers.isdisjoint(group.atom for group in groups):  # Hydrazine and glyoxal have no core.
        return None
    for group in groups:
        start = draft.GetNumAtoms()
        draft.InsertMol(new)
        draft.AddBond(group.bearer, start, Chem.BondType.SINGLE)
    ions = [atom for atoms in Chem.GetMolFrags(mol) if bearers.isdisjoint(atoms) for atom in atoms]
    for atom in sorted(set(gone) - set(ions), reverse=True):
        draft.RemoveAtom(atom)
    Chem.SanitizeMol(draft)
    return draft.GetMol()


def shape_of(mol: Chem.Mol, ends: list[int]) -> str:
    """Name the shape of a molecule whose arms end at the atoms `ends`.

    It is linear, bent, trigonal, tetrahedral, hexagonal, prismatic, other, or one of the flat four-armed
    shapes: square, rhombic (which forms kgm), oblong (sql) or rectangular (either).
    """
    if len(ends) == 2:
        if _is_straight(mol, *ends):
            return "linear"
        return "bent"
    if len(ends) == 3:
        return "trigonal"
    distances = Chem.GetDistanceMatrix(mol)
    to_farthest_end = distances[ends].max(axis=0)
    centre = {int(atom) for atom in np.flatnonzero(to_farthest_end == to_farthest_end.min())}
    is_3d = any(_is_tetrahedral(mol.GetAtomWithIdx(atom)) for atom in centre)
    if len(ends) == 6:
        if not is_3d:
            return "hexagonal"
        # A triptycene holds its arms on a prism. Those of a cyclophosphazene swing, and have given layers.
        if all(mol.GetAtomWithIdx(atom).GetSymbol() == "C" for atom in centre):
            return "prismatic"
        return "other"
    if len(ends) != 4:
        return "other"
    if is_3d or any(centre == set(bond) for bond in find(mol, _TWISTED_BIARYL)):
        return "tetrahedral"
    return _flat_four_armed_shape(mol, ends, centre)


def _flat_four_armed_shape(mol: Chem.Mol, ends: list[int], centre: set[int]) -> str:
    """Return "square", "rhombic", "oblong" or "rectangular", for a flat node with these central atoms."""
    distances = Chem.GetDistanceMatrix(mol)
    apart = np.sort(distances[np.ix_(ends, ends)], axis=1)  # (4, 4), each row from itself to the farthest
    if (apart[:, 1] == apart[:, 2]).all():
        return "square"
    for shape, core in _KNOWN_CORES:
        if any(centre == set(match[:2]) for match in mol.GetSubstructMatches(core, uniquify=False)):
            return shape
    return "rectangular"


def _is_tetrahedral(atom: Chem.Atom) -> bool:
    return atom.GetTotalDegree() == 4 and atom.GetSymbol() in ("B", "C", "N", "Si", "P", "Ge", "Sn")


def _is_straight(mol: Chem.Mol, first: int, last: int) -> bool:
    """Return whether some flat rotamer points the two arms opposite ways, as anti-bithiophene does."""
    path = Chem.GetShortestPath(mol, first, last)
    systems: list[list[int]] = []  # The places along the path of each set of fused rings.
    for place, atom in enumerate(path[1:], 1):
        if mol.GetBondBetweenAtoms(path[place - 1], atom).IsInRing():
            systems[-1].append(place)
        elif mol.GetAtomWithIdx(atom).IsInRing():
            systems.append([place])
    flat = Chem.Mol(mol)
    rdDepictor.Compute2DCoords(flat)
    bonds = np.diff(flat.GetConformer().GetPositions()[list(path), :2] @ [1, 1j])
    turns = [round(np.angle(bonds[system[-1]] / bonds[system[0] - 1], deg=True)) for system in systems]
    turns += [HINGE_TURN for before, after in pairwise(systems) if (after[0] - before[-1]) % 2 == 0]
    totals = {0}
    for turn in turns:  # Which way each turn goes in a drawing differs between RDKit releases.
        totals = {total + way for total in totals for way in (turn, -turn)}
    return min(map(abs, totals)) <= STRAIGHT_TURN


Link = Sequence[Group]  # One for each of the linkage's roles.


class Site(NamedTuple):
    """One link, matched to its reaction."""

    product: Chem.Mol
    atoms: dict[int, int]  # By their numbers in the reaction.
    leaving: list[int]
    anchor: int  # The atom whose `ORIGIN` any atom from a reagent takes.


@cache
def _templates(route: str) -> list[tuple[list[Chem.Mol], Chem.Mol]]:
    """Return the reactant patterns and the product pattern of each of the route's reactions."""
    halves = (reaction.split(">>") for reaction in ROUTES[route].reaction)
    return [
        ([*map(Chem.MolFromSmarts, left.split("."))], Chem.MolFromSmarts(right)) for left, right in halves
    ]


def sites_of(mixture: Chem.Mol, route: str, links: Sequence[Link]) -> list[Site]:
    """Match each link to a reaction of the route, or raise an error if one fits none.

    No atom serves two links. Two rings on one benzene close as far apart as they can.
    """
    options = [
        (reactants, product, [_by_first_atom(mixture, pattern) for pattern in reactants])
        for reactants, product in _templates(route)
    ]
    sites: list[Site] = []
    taken: set[int] = set()
    ends: list[int] = []

    def merit(group: Group, match: tuple[int, ...]) -> tuple[int, float]:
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
                if len(matches) > 1:
                    match = max(matches, key=partial(merit, group))
                else:
                    match = matches[0]
                numbered += zip((atom.GetAtomMapNum() for atom in atoms_of(reactant)), match, strict=True)
                taken.update(match)
                ends.append(match[-1])
            leaving = [atom for number, atom in numbered if not number]
            sites.append(Site(product=product, atoms=dict(numbered), leaving=leaving, anchor=link[0].atom))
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
    """Carry out the reaction at every site, and return the product.

    The atoms keep their order, and those from a reagent come last. Each has its `ORIGIN`.
    """
    draft = editable(mixture)
    for index, atom in enumerate(atoms_of(draft)):
        atom.SetIntProp(ORIGIN, index)
    enamines: set[int] = set()
    if route == IMINE:
        enamines = _to_keto_form(mixture, draft)
    for site in sites:
        atoms = [_place_atom(draft, site, template) for template in atoms_of(site.product)]
        for bond in site.product.GetBonds():
            ends = atoms[bond.GetBeginAtomIdx()], atoms[bond.GetEndAtomIdx()]
            draft.RemoveBond(*ends)
            if enamines.isdisjoint(ends):
                draft.AddBond(*ends, bond.GetBondType())
            else:
                draft.AddBond(*ends, SINGLE)
        for atom in map(draft.GetAtomWithIdx, atoms):  # An isotope's brackets would hold on to the hydrogens.
            reset_hydrogens(atom)
    draft.BeginBatchEdit()
    for site in sites:
        for index in site.leaving:
            draft.RemoveAtom(index)
    draft.CommitBatchEdit()
    Chem.SanitizeMol(draft)
    return draft.GetMol()


def _place_atom(draft: Chem.RWMol, site: Site, template: Chem.Atom) -> int:
    """Return the index in `draft` of an atom of the product, and add it first if a reagent brings it."""
    if number := template.GetAtomMapNum():
        return site.atoms[number]
    added = Chem.Atom(template.GetAtomicNum())
    added.SetIntProp(ORIGIN, site.anchor)
    return draft.AddAtom(added)


def capped(mol: Chem.Mol, role: str, route: str, stand_in: str = "") -> Chem.Mol:
    """Return the monomer with a small stand-in partner linked to each of its groups.

    An atom of the result is the monomer's own if its `ORIGIN` is an index in `mol`.
    """
    roles = ROUTES[route].roles
    place = roles.index(role)
    size = mol.GetNumAtoms()
    parts = [mol]
    links = []
    for group in groups_of(mol, role):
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
    """Combine molecules into one, with their atoms in the order given."""
    mixture = Chem.RWMol()
    for part in parts:
        mixture.InsertMol(part)
    mixture.UpdatePropertyCache()
    Chem.GetSymmSSSR(mixture)  # The parts are sanitised, so only their rings have to be found again.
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
        bond = draft.GetBondBetweenAtoms(begin, end)
        if begin in keto_atoms or end in keto_atoms:
            bond.SetBondType(SINGLE)
        else:
            bond.SetBondType(DOUBLE)
