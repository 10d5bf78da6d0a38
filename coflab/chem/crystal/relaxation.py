"""Relaxing an eclipsed stack of layers, atoms and cell together, with the Universal Force Field.

RDKit gives UFF's bonded terms (Rappé et al., JACS 1992, 114, 10024), but knows nothing of cells. So its
van der Waals repulsion is summed here over neighbouring cells, and one smooth term pulls the layers together.
Energies are in kcal/mol.
"""

from dataclasses import replace

import gemmi
import numpy as np
from rdkit import Chem
from rdkit.Chem import rdForceFieldHelpers
from scipy.optimize import minimize

from coflab.chem.crystal.blocks import correct_types
from coflab.chem.crystal.lattice import Crystal, Pairs, neighbours
from coflab.chem.molecules import find

MOST_STEPS = 600
SETTLED = 2e-7  # The relative fall in energy at which a step is not worth another.
SKIN = 1.2  # Å. The list of neighbours reaches this much further than the forces, so that it lasts.
SOFT_CORE = 0.6  # Inside this share of its range the repulsion stops growing, so atoms may start overlapped.
# With no attraction to balance it, the full repulsion would stretch the bonds and open the angles of a layer.
# At this share of its range, atoms touch at about their van der Waals radii, and benzene's bonds are 1.38 Å.
WITHIN_LAYER = 0.85
HYDROGEN_BOND = 2.1  # Å: the range of the repulsion between an N–H or O–H and an N or O.
OTHER_ATOM = (3.0, 0.05)  # The range and depth for an atom that UFF has no type for.
# The attraction for each heavy atom at the usual spacing, set so that flat aromatic layers settle there.
USUAL_SPACING, COHESION = 3.5, 1.3
LEAST_SPACING = 3.0  # Å. The attraction stops growing there, or it could crush the stack.
BOND_STIFFNESS = 500.0  # kcal/mol/Å², for a bond that UFF has no type for.
BOND_TOLERANCE = 0.2  # Å, from UFF's length for that bond.
CLOSEST_HEAVY, CLOSEST_ANY = 2.3, 1.6  # Å, between atoms that are not bonded. Any closer is a clash.
_POLAR_HYDROGEN = Chem.MolFromSmarts("[#1;$(*[#7,#8])]")
# The (modes, 2, 2) ways in which the cell may deform in its plane.
_EVEN_STRAIN = np.eye(2)[None]
_ANY_STRAIN = np.array([[[1, 0], [0, 0]], [[0, 0], [0, 1]], [[0, 1], [1, 0]]], dtype=float)


class _Bonded:
    """UFF's bonded terms for a periodic molecule.

    They are those of the cell with its bonds to other cells cut, plus what each such bond adds: the energy of
    the few atoms around it when joined, less their energy when cut.
    """

    def __init__(self, mol: Chem.Mol, start: Crystal) -> None:
        crossing = start.bonds.where(np.abs(start.bonds.images).sum(axis=1) > 0)
        opened = Chem.RWMol(mol)
        for first, second in zip(crossing.first.tolist(), crossing.second.tolist(), strict=True):
            opened.RemoveBond(first, second)
        count = mol.GetNumAtoms()
        joined, cut = Chem.RWMol(opened), Chem.RWMol()
        self.atoms, images = list(range(count)), [np.zeros(3)] * count
        for first, second, image in zip(*crossing, strict=True):
            ends = []
            for atom, cell in ((int(first), np.zeros(3)), (int(second), image)):
                around, piece = _surroundings(opened, atom)
                ends.append(len(self.atoms) + around.index(atom))
                self.atoms += around
                images += [cell] * len(around)
                joined.InsertMol(piece)
                cut.InsertMol(piece)
            bond = mol.GetBondBetweenAtoms(int(first), int(second))
            joined.AddBond(*ends, bond.GetBondType())
            joined.GetBondBetweenAtoms(*ends).SetIsConjugated(bond.GetIsConjugated())
        self.images = np.array(images)
        self._count = count
        self._mols = joined, cut  # A force field does not keep its molecule alive.
        self.joined, self._cut = _force_field(joined), _force_field(cut)

    def __call__(self, positions: np.ndarray, vectors: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the energy, and (m, 3) its gradient for each of `atoms`."""
        flat = (positions[self.atoms] + self.images @ vectors).ravel().tolist()
        copies = flat[3 * self._count :]
        # The energy must come first: it clears RDKit's table of distances.
        energy = self.joined.CalcEnergy(flat) - self._cut.CalcEnergy(copies)
        gradient = np.array(self.joined.CalcGrad(flat))
        gradient[3 * self._count :] -= self._cut.CalcGrad(copies)
        return energy, gradient.reshape(-1, 3)


def _surroundings(mol: Chem.Mol, centre: int) -> tuple[list[int], Chem.Mol]:
    """Return the atoms within two bonds of one, and those atoms as a molecule."""
    near = mol.GetAtomWithIdx(centre).GetNeighbors()
    atoms = sorted({centre, *(other.GetIdx() for atom in near for other in (atom, *atom.GetNeighbors()))})
    piece = Chem.RWMol()
    for atom in atoms:
        piece.AddAtom(mol.GetAtomWithIdx(atom))
    for place, atom in enumerate(atoms):
        for bond in mol.GetAtomWithIdx(atom).GetBonds():
            if (other := bond.GetOtherAtomIdx(atom)) in atoms[:place]:
                piece.AddBond(place, atoms.index(other), bond.GetBondType())
                piece.GetBondBetweenAtoms(place, atoms.index(other)).SetIsConjugated(bond.GetIsConjugated())
    return atoms, piece


def _force_field(mol: Chem.RWMol) -> "rdForceFieldHelpers.ForceField":
    """Return UFF without its van der Waals terms. Atoms keep the types that they had in the whole layer."""
    mol.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(mol)
    apart = Chem.Conformer(mol.GetNumAtoms())
    apart.SetPositions(np.outer(np.arange(mol.GetNumAtoms()), np.ones(3)))
    mol.RemoveAllConformers()
    mol.AddConformer(apart)
    field = rdForceFieldHelpers.UFFGetMoleculeForceField(mol, vdwThresh=-1, ignoreInterfragInteractions=False)
    field.Initialize()
    return field


class Stack:
    """The energy of a layer and its copies. `mol` has the atoms and bonds of `start`, in the same order."""

    def __init__(self, mol: Chem.Mol, start: Crystal) -> None:
        self.start = start
        mol = Chem.Mol(mol)
        correct_types(mol)
        self._bonded = _Bonded(mol, start)
        count = len(start.elements)
        self._lengths = np.empty(len(start.bonds.first))
        bonded, typed = np.zeros((2, count, count), dtype=np.float32)
        bonds = zip(start.bonds.first.tolist(), start.bonds.second.tolist(), strict=True)
        for place, ends in enumerate(bonds):
            bonded[ends] = bonded[ends[::-1]] = 1
            if stretch := rdForceFieldHelpers.GetUFFBondStretchParams(mol, *ends):
                self._lengths[place] = stretch[1]
                typed[ends] = typed[ends[::-1]] = 1
            else:
                length = sum(gemmi.Element(int(start.elements[atom])).covalent_r for atom in ends)
                self._lengths[place] = length
                self._bonded.joined.AddDistanceConstraint(*ends, length, length, BOND_STIFFNESS)
        self._is_bonded = bonded > 0
        self._is_excluded = bonded + typed @ typed > 0
        # A SMILES may bond a metal to only two of the nitrogens around it. The others are no clash.
        is_metal = np.array([gemmi.Element(number).is_metal for number in start.elements.tolist()])
        holds_metal = np.outer(is_metal, start.elements == 7)
        self._is_excluded |= holds_metal | holds_metal.T
        _, examples, element_of = np.unique(start.elements, return_index=True, return_inverse=True)
        van_der_waals = [
            rdForceFieldHelpers.GetUFFVdWParams(mol, atom, atom) or OTHER_ATOM for atom in examples.tolist()
        ]
        self._root_ranges, self._root_depths = np.sqrt(van_der_waals)[element_of].T
        self._is_donor = np.isin(np.arange(count), find(mol, _POLAR_HYDROGEN))
        self._is_acceptor = np.isin(start.elements, (7, 8))
        self._list_contacts(start.positions, start.vectors)

    def relaxed(self, *, keep_shape: bool) -> Crystal:
        """Return the stack at its nearest minimum. With `keep_shape`, a and b change only together."""
        start = self.start
        count = len(start.elements)
        strains = _ANY_STRAIN
        if keep_shape:
            strains = _EVEN_STRAIN
        # On these scales the cell is about as stiff as one atom's bonds, which speeds the search.
        modes = strains / np.sqrt(count)
        per_step = 8 / np.sqrt(count)

        def unpacked(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            stretch = np.eye(3)
            stretch[:2, :2] += (values[3 * count : -1, None, None] * modes).sum(axis=0)
            vectors = start.vectors @ stretch
            vectors[2, 2] = values[-1] * per_step
            return values[: 3 * count].reshape(-1, 3) @ stretch, vectors, stretch

        def energy(values: np.ndarray) -> tuple[float, np.ndarray]:
            positions, vectors, stretch = unpacked(values)
            total, by_atom, by_vector = self._energy(positions, vectors)
            by_stretch = values[: 3 * count].reshape(-1, 3).T @ by_atom + start.vectors.T @ by_vector
            by_mode = (modes * by_stretch[:2, :2]).sum(axis=(1, 2))
            return total, np.concatenate([(by_atom @ stretch).ravel(), by_mode, [by_vector[2, 2] * per_step]])

        values = np.r_[start.positions.ravel(), np.zeros(len(modes)), start.vectors[2, 2] / per_step]
        options = {"maxiter": MOST_STEPS, "ftol": SETTLED}
        minimum = minimize(energy, values, jac=True, method="L-BFGS-B", options=options)
        positions, vectors, _ = unpacked(minimum.x)
        return replace(start, positions=positions, vectors=vectors)

    def is_sound(self, crystal: Crystal) -> bool:
        """Return whether every bond has a sensible length, and no atoms clash."""
        lengths = np.linalg.norm(crystal.bonds.spans(crystal.positions, crystal.vectors), axis=1)
        pairs = neighbours(crystal.positions, crystal.vectors, CLOSEST_HEAVY)
        distances = np.linalg.norm(pairs.spans(crystal.positions, crystal.vectors), axis=1)
        is_in_layer = pairs.images[:, 2] == 0
        is_heavy = (crystal.elements[pairs.first] > 1) & (crystal.elements[pairs.second] > 1)
        is_far = ~(self._is_excluded[pairs.first, pairs.second] & is_in_layer)
        is_unbonded = ~(self._is_bonded[pairs.first, pairs.second] & is_in_layer)
        clashes = (is_far & is_heavy) | (is_unbonded & (distances < CLOSEST_ANY))
        return bool(np.abs(lengths - self._lengths).max() < BOND_TOLERANCE and not clashes.any())

    def _list_contacts(self, positions: np.ndarray, vectors: np.ndarray) -> None:
        pairs = neighbours(positions, vectors, self._root_ranges.max() ** 2 + SKIN)
        first, second, images = pairs
        ranges = self._root_ranges[first] * self._root_ranges[second]
        ranges[images[:, 2] == 0] *= WITHIN_LAYER
        for donor, acceptor in ((first, second), (second, first)):
            ranges[self._is_donor[donor] & self._is_acceptor[acceptor]] = HYDROGEN_BOND
        kept = np.linalg.norm(pairs.spans(positions, vectors), axis=1) < ranges + SKIN
        kept &= ~(self._is_excluded[first, second] & (images[:, 2] == 0))
        self._contacts: Pairs = pairs.where(kept)
        self._ranges = ranges[kept]
        self._depths = (self._root_depths[first] * self._root_depths[second])[kept]
        self._listed = positions, vectors
        # Where each pair's force goes in the flattened gradient: the second atoms, the first, and the bonded.
        atoms = np.r_[self._contacts.second, self._contacts.first, self._bonded.atoms]
        self._targets = (3 * atoms[:, None] + np.arange(3)).ravel()

    def _energy(self, positions: np.ndarray, vectors: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the energy, its (n, 3) gradient for the atoms, and its (3, 3) gradient for the cell."""
        spacing = max(vectors[2, 2], LEAST_SPACING)
        moved = np.abs(positions - self._listed[0]).max() + np.abs(vectors - self._listed[1]).max() / 2
        if moved > SKIN / 2:
            self._list_contacts(positions, np.vstack([vectors[:2], [0, 0, spacing]]))
        energy, bonded = self._bonded(positions, vectors)
        spans = self._contacts.spans(positions, vectors)
        distances = np.sqrt(np.einsum("ij,ij->i", spans, spans)) + 1e-9
        clipped = distances.clip(SOFT_CORE * self._ranges, self._ranges)
        squared = (self._ranges / clipped) ** 2
        sixth = squared * squared * squared
        slopes = -12 * self._depths * sixth * (sixth - 1) / clipped
        energy += self._depths @ (sixth - 1) ** 2 + slopes @ (distances - clipped)
        forces = spans * (slopes / distances)[:, None]
        by_atom = np.bincount(self._targets, np.concatenate([forces, -forces, bonded]).ravel()).reshape(-1, 3)
        by_vector = self._contacts.images.T @ forces + self._bonded.images.T @ bonded
        # The attraction fades with the spacing, so that bulky groups are not crushed.
        attraction = COHESION * (self.start.elements > 1).sum() * (USUAL_SPACING / spacing) ** 2
        if vectors[2, 2] > LEAST_SPACING:
            by_vector[2, 2] += 2 * attraction / spacing
        return energy - attraction, by_atom, by_vector
