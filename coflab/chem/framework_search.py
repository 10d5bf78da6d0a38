"""Finding a substructure in many frameworks at once, without building any of them.

Every link has one single bond at which a framework can be cut, as its repeat unit is. That leaves pieces of
two sorts: the bare core of one monomer, and its partner with the whole links on it. Neither depends on the
other, so a million frameworks have only a few thousand pieces. A framework holds a substructure if that can
be cut, at none or some of its own bonds, into fragments that fit the two sorts in turn.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np
from rdkit import Chem

from coflab.chem.condensation import capped, groups_of
from coflab.chem.linkages import ROLES, ROUTES, sides
from coflab.chem.molecules import find, read_pattern, read_smiles
from coflab.errors import LabError

CORE, LINKED = 0, 1  # The sorts of piece.
MOST_FRAGMENTS = 2000  # Of one substructure. Only one that is mostly wildcards can be cut in so many ways.
_STAND_IN = "[99c]1({})ccncc1"  # A marked pyridine, on which every linking group is active.
_STAND_IN_BOND = Chem.MolFromSmarts("[99c]-!@*")
_CUT_END = Chem.AtomFromSmarts("[#0]")
_REAL_ATOM = Chem.AtomFromSmarts("[!#0]")


class Monomer(Protocol):
    """What decides the pieces that a monomer gives."""

    @property
    def smiles(self) -> str:
        """Its structure."""

    @property
    def role(self) -> str:
        """A key of `ROLES`."""


class Frameworks:
    """The pieces of n frameworks, which are given by their (n,) `routes` and (n, w) indices of `monomers`."""

    def __init__(self, monomers: Sequence[Monomer], routes: np.ndarray, indices: np.ndarray) -> None:
        self.size = len(routes)
        self._pieces = [(Chem.Mol(), Chem.Mol())]  # A COF that was drawn whole has none.
        self._places = np.zeros(indices.T.shape, dtype=np.int32)  # (w, n) indices of `_pieces`
        for route in ROUTES:
            rows = np.flatnonzero(routes == route)
            places = np.zeros(len(monomers), dtype=np.int32)
            for index in np.flatnonzero(np.bincount(indices[rows].ravel())).tolist():
                places[index] = len(self._pieces)
                self._pieces.append(_pieces_of(monomers[index].smiles, monomers[index].role, route))
            self._places[:, rows] = places[indices[rows]].T
        self.has_core = self.fitting(Chem.MolFromSmarts("[#0]"), CORE)

    def containing(self, pattern: str) -> np.ndarray:
        """Return (n,) whether each framework holds this SMILES or SMARTS, which may cross its links."""
        found = np.zeros(self.size, dtype=bool)
        for query in read_pattern(pattern):
            parts = Chem.GetMolFrags(query, asMols=True, sanitizeFrags=False)
            found |= np.all([_Search(self, part).found() for part in parts], axis=0)
        return found

    def fitting(self, fragment: Chem.Mol, sort: int) -> np.ndarray:
        """Return (n,) whether each framework has a piece of this sort that holds the fragment."""
        fits = np.array([pieces[sort].HasSubstructMatch(fragment) for pieces in self._pieces])
        if not fits.any():  # This saves indexing every framework.
            return np.zeros(self.size, dtype=bool)
        return np.asarray(fits[self._places].any(axis=0))


class _Branch(NamedTuple):
    """The atoms of a query that lie beyond the bond from `near` to `far`, as seen from its first atom."""

    near: int
    far: int
    atoms: frozenset[int]


class _Search:
    """The search for one connected query, which works inwards from its smallest branches."""

    def __init__(self, frameworks: Frameworks, query: Chem.Mol) -> None:
        self._frameworks = frameworks
        self._query = query
        self._fragments_tried = count()
        # For each sort of piece, the branches that can hang from it, with the frameworks in which they do.
        self._hanging: tuple[dict[_Branch, np.ndarray], ...] = ({}, {})

    def found(self) -> np.ndarray:
        """Return (n,) whether each framework holds the whole query."""
        for branch in _branches(self._query):
            ends = {sort: self._fitting({branch.near}, {branch.far}, sort) for sort in (CORE, LINKED)}
            if not any(fits.any() for fits in ends.values()):
                continue
            as_core = self._starting_in(CORE, branch.atoms, {branch.near})
            as_linked = self._starting_in(LINKED, branch.atoms, {branch.near})
            # Hydrazine and glyoxal have no core, so two links are joined directly.
            beyond = {CORE: as_linked, LINKED: np.where(self._frameworks.has_core, as_core, as_linked)}
            for sort in (CORE, LINKED):
                if (fits := ends[sort] & beyond[sort]).any():
                    self._hanging[sort][branch] = fits
        atoms = frozenset(range(self._query.GetNumAtoms()))
        return np.logical_or(self._starting_in(CORE, atoms, set()), self._starting_in(LINKED, atoms, set()))

    def _starting_in(self, sort: int, atoms: frozenset[int], ends: set[int]) -> np.ndarray:
        """Return (n,) whether `atoms` fit a piece of this sort, once any of their branches are cut off."""
        hanging = self._hanging[sort]
        found = self._fitting(atoms, ends, sort)
        choices: list[list[_Branch]] = [[]]
        for branch in hanging:
            for others in choices.copy():
                if branch.atoms < atoms and all(branch.atoms.isdisjoint(other.atoms) for other in others):
                    cuts = [*others, branch]
                    choices.append(cuts)
                    left = atoms.difference(*(cut.atoms for cut in cuts))
                    fits = self._fitting(left, ends | {cut.far for cut in cuts}, sort)
                    found |= np.all([fits, *(hanging[cut] for cut in cuts)], axis=0)
        return found

    def _fitting(self, atoms: Collection[int], ends: set[int], sort: int) -> np.ndarray:
        """Return (n,) whether these atoms fit one piece, with a cut bond to each of `ends`."""
        if next(self._fragments_tried) > MOST_FRAGMENTS:
            raise LabError("That substructure is too large or too general.", "Give a smaller part of it.")
        fragment = Chem.RWMol(self._query)
        for index in reversed(range(fragment.GetNumAtoms())):
            if index in ends:
                fragment.ReplaceAtom(index, _CUT_END)
            elif index not in atoms:
                fragment.RemoveAtom(index)
            elif isinstance(atom := fragment.GetAtomWithIdx(index), Chem.QueryAtom):
                atom.ExpandQuery(_REAL_ATOM)  # Or [!c] would match the end of a cut bond.
        return self._frameworks.fitting(fragment, sort)


def _branches(query: Chem.Mol) -> list[_Branch]:
    """Return the branch beyond each bond that is in no ring, smallest first."""
    branches = []
    for bond in query.GetBonds():
        near, far = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        cut = Chem.RWMol(query)
        cut.RemoveBond(near, far)
        for atoms in Chem.GetMolFrags(cut):
            if 0 not in atoms:
                if near in atoms:
                    near, far = far, near
                branches.append(_Branch(near, far, frozenset(atoms)))
    return sorted(branches, key=lambda branch: len(branch.atoms))


@lru_cache(maxsize=16_384)
def _pieces_of(smiles: str, role: str, route: str) -> tuple[Chem.Mol, Chem.Mol]:
    """Return the core and the linked piece that a monomer gives. The one that it does not give is empty."""
    cut_role = ROUTES[route].roles[ROUTES[route].cut]
    stand_in = _STAND_IN.format(ROLES[cut_role].written)
    mol = read_smiles(smiles)
    core = Chem.Mol()
    if role == cut_role:
        core = _cut_off(mol, [(group.atom, group.bearer) for group in groups_of(mol, role)])
        if len(sides(route)) > 1:
            return core, Chem.Mol()
        mol = read_smiles(stand_in)  # Nitriles need no partner, so the ring that they close is a piece.
    linked = capped(mol, role, route, stand_in)
    return core, _cut_off(linked, find(linked, _STAND_IN_BOND))


def _cut_off(mol: Chem.Mol, bonds: Sequence[tuple[int, ...]]) -> Chem.Mol:
    """Return the molecule with a `*` in place of all that is on the side of each bond's first atom."""
    indices = list({mol.GetBondBetweenAtoms(*bond).GetIdx() for bond in bonds})
    opened = Chem.RWMol(Chem.FragmentOnBonds(mol, indices, dummyLabels=[(0, 0)] * len(indices)))
    outer = {bond[0] for bond in bonds}
    gone = [atom for atoms in Chem.GetMolFrags(opened) if outer.intersection(atoms) for atom in atoms]
    for atom in sorted(gone, reverse=True):
        opened.RemoveAtom(atom)
    Chem.SanitizeMol(opened)
    return opened.GetMol()
