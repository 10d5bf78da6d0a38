"""Building a COF's idealised crystal, and relaxing it with the Universal Force Field.

Start at `build_layer`. Each monomer is laid flat in its best few rotamers (blocks.py), these are fitted to
the net (nets.py), and the layer that closes best is relaxed as an eclipsed stack. stk's periodic honeycomb
put the strongest peak within 5% for 1 of 29 published COFs, where this does for 25. pyCOFBuilder builds only
from its own prepared cores, and takes no SMILES.

`_Stack` does the relaxing. RDKit gives UFF's bonded terms (Rappé et al., JACS 1992, 114, 10024), but knows
nothing of cells. So its van der Waals repulsion is summed here over neighbouring cells, and one smooth term
pulls the layers together. Energies are in kcal/mol.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import gemmi
import numpy as np
from rdkit import Chem
from rdkit.Chem import rdForceFieldHelpers
from scipy.optimize import minimize

from coflab.chem.chemical_rules import MOST_MISFIT
from coflab.chem.crystal import nets
from coflab.chem.crystal.blocks import (
    TRIAZINE_RING,
    block_of,
    correct_types,
    drawn_block,
    flat_points,
    not_built,
    with_hydrogens,
)
from coflab.chem.crystal.lattice import Crystal, Pairs, clearance, neighbours, square_grid
from coflab.chem.crystal.nets import Layout, Mixture
from coflab.chem.linkages import DRAWN, sides
from coflab.chem.molecules import find
from coflab.chem.monomers import read_monomer

MOST_ATOMS = 1_000  # Heavy atoms in one layer's cell, which take some seconds to relax.
# The spacing that the layers start from at each attempt, and the random nudge to each atom, in Å.
ATTEMPTS = ((4.2, 0.03), (5.5, 0.15), (7.0, 0.3))
ION_ROOM = 3.2  # Å, from a counter-ion's atoms to the layer's.
LONG_ARM = 1.15  # An arm that is this many times the length of the others is the odd one out.
SAME_EDGE, SAME_ANGLE = 0.02, 1.5  # A cell that is this near to hexagonal or square is made exactly so.

# For the relaxation.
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


def build_layer(
    smiles: Sequence[str], route: str, shares: Sequence[int], net: str
) -> tuple[Crystal, np.ndarray]:
    """Return the eclipsed crystal on one of its `possible_nets`, and the (3,) shift that staggers it.

    `shares` are the molar amounts of the monomers, or empty if no two share a role.
    """
    nodes, partners = _mixtures(smiles, route, shares)
    wiring = _wiring(net, nodes, partners)
    plans = list(nets.plans(wiring, nodes, partners))
    small = [plan for plan in plans if sum(block.is_real.sum() for block in plan.blocks) <= MOST_ATOMS]
    if not small:
        reason = f"its cell would hold more than {MOST_ATOMS:,} heavy atoms"
        if shares:
            reason += "; a simpler ratio, such as 1:2, needs fewer"
        raise not_built(reason)
    layouts = [layout for plan in small for layout in nets.layouts(plan)]
    closed = sorted(filter(_closes, layouts), key=lambda layout: round(layout.cost, 6))
    if not closed:
        raise not_built(f"its arms point the wrong ways to close a flat {net} net")
    for attempt, (spacing, nudge) in enumerate(ATTEMPTS):
        layout = closed[min(attempt // 2, len(closed) - 1)]
        mol, start = _assembled(layout, net, spacing)
        start, is_regular = _regular(start)
        noise = np.random.default_rng(attempt).normal(0, nudge, start.positions.shape)
        stack = _Stack(mol, replace(start, positions=start.positions + noise))
        crystal = stack.relaxed(keep_shape=is_regular)
        if stack.is_sound(crystal):
            return _conventional(crystal, layout, is_drawn_honeycomb=(net, wiring) == ("hcb", "sql"))
    raise not_built(f"its atoms are too crowded to fit into a flat {net} layer")


def _mixtures(smiles: Sequence[str], route: str, shares: Sequence[int]) -> tuple[Mixture, Mixture]:
    """Return the blocks with the most arms, and their partners."""
    if route == DRAWN:
        return [(drawn_block(smiles[0]), 1)], [(None, 1)]
    monomers = list(zip(map(read_monomer, smiles), shares or [1] * len(smiles), strict=True))
    by_side: list[Mixture] = []
    for role in sides(route):
        own = [(monomer, share) for monomer, share in monomers if monomer.role == role]
        if len({monomer.groups for monomer, _ in own}) > 1:
            raise not_built("it mixes monomers of one role that have different numbers of arms")
        by_side.append([(block_of(monomer.smiles, role, route), share) for monomer, share in own])
    if len(by_side) == 1:
        by_side.append([(drawn_block(TRIAZINE_RING), 1)])
    nodes, partners = sorted(by_side, key=nets.arms_of, reverse=True)
    return nodes, partners


def _wiring(net: str, nodes: Mixture, partners: Mixture) -> str:
    """Return the name of the entry in `NETS` that joins these blocks into the net."""
    node = nodes[0][0]
    if net != "hcb" or not node:
        return net
    if node.arms == 4:
        return "sql"  # A drawn cell of a honeycomb has four ends, which join as those of a square net do.
    pose = node.poses[0]
    *_, middle, longest = np.sort(np.abs(pose.joints))
    is_even = node.arms == 3 and abs(pose.directions.sum()) < 0.1  # Its arms are at 120° to each other.
    if len(nodes) == 1 and nets.arms_of(partners) == 2 and is_even and longest > LONG_ARM * middle:
        return nets.TWO_PORES
    return net


def _joined_ends(layout: Layout, joint: nets.Edge) -> list[tuple[int, ...]]:
    """Return the site, the bearer and the `*` on each side of a joint."""
    return [
        (site, *layout.plan.blocks[site].ends[layout.orders[site][arm]].tolist())
        for site, arm in ((joint.site, joint.arm), (joint.other, joint.other_arm))
    ]


def _bond_types(layout: Layout, joint: nets.Edge) -> set[Chem.BondType]:
    return {
        layout.plan.blocks[site].mol.GetBondBetweenAtoms(bearer, star).GetBondType()
        for site, bearer, star in _joined_ends(layout, joint)
    }


def _closes(layout: Layout) -> bool:
    """Return whether no joint is bent too far, and the two halves of each are bonds of one order."""
    return layout.bend <= MOST_MISFIT and all(
        len(_bond_types(layout, joint)) == 1 for joint in layout.plan.joints
    )


def _assembled(layout: Layout, net: str, spacing: float) -> tuple[Chem.Mol, Crystal]:
    """Return a layout as one molecule whose bonds wrap round the cell, and as a crystal."""
    a, b = layout.a, layout.b
    vectors = np.array([[a.real, a.imag, 0], [b.real, b.imag, 0], [0, 0, spacing]])
    pieces = [block.in_space(points) for block, points in zip(layout.plan.blocks, layout.points, strict=True)]
    starts = np.cumsum([0, *(piece.GetNumAtoms() for piece in pieces)]).tolist()
    for block, piece in zip(layout.plan.blocks, list(pieces), strict=True):
        for ion in block.ions:
            pieces.append(_placed_ion(ion, piece, pieces, vectors))
    draft = Chem.RWMol(reduce(Chem.CombineMols, pieces))
    stars = []
    for place, joint in enumerate(layout.plan.joints):
        ends = _joined_ends(layout, joint)
        bearers = [starts[site] + bearer for site, bearer, _ in ends]
        stars += [starts[site] + star for site, _, star in ends]
        draft.AddBond(*bearers, _bond_types(layout, joint).pop())
        draft.GetBondBetweenAtoms(*bearers).SetIntProp("joint", place)
    for star in sorted(stars, reverse=True):
        draft.RemoveAtom(star)
    # Aromaticity is left as the blocks had it: the bonds that wrap round close rings that are not real.
    draft.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(draft)
    Chem.SetConjugation(draft)
    Chem.SetHybridization(draft)
    ends_and_images = [
        (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), *_image(layout, bond), 0) for bond in draft.GetBonds()
    ]
    table = np.array(ends_and_images)
    return draft.GetMol(), Crystal(
        net=net,
        elements=np.array([atom.GetAtomicNum() for atom in draft.GetAtoms()]),
        positions=draft.GetConformer().GetPositions(),
        vectors=vectors,
        bonds=Pairs(table[:, 0], table[:, 1], table[:, 2:]),
    )


def _image(layout: Layout, bond: Chem.Bond) -> tuple[int, int]:
    if bond.HasProp("joint"):
        return layout.plan.joints[bond.GetIntProp("joint")].image
    return (0, 0)


def _placed_ion(ion: Chem.Mol, owner: Chem.Mol, others: Sequence[Chem.Mol], vectors: np.ndarray) -> Chem.Mol:
    """Return a counter-ion in the free space that is nearest to its owner's opposite charge."""
    points = flat_points(ion)
    points -= points.mean()
    charge = min(owner.GetAtoms(), key=lambda atom: atom.GetFormalCharge() * Chem.GetFormalCharge(ion))
    offsets = square_grid(12, 49)
    spots = owner.GetConformer().GetPositions()[charge.GetIdx(), :2] + offsets
    atoms = np.vstack([other.GetConformer().GetPositions() for other in others])
    lacking = ION_ROOM + np.abs(points).max() - clearance(spots, atoms, np.zeros(len(atoms)), vectors)
    x, y = spots[np.lexsort([np.linalg.norm(offsets, axis=1), lacking.clip(0)])[0]]
    return with_hydrogens(ion, points + complex(x, y), np.zeros(len(points)))


def _rebased(crystal: Crystal, basis: np.ndarray, vectors: np.ndarray) -> Crystal:
    """Return the crystal in the cell whose edges are the (3, 3) whole multiples `basis` of its own.

    That cell is then turned or strained into `vectors`.
    """
    images = (crystal.bonds.images @ np.linalg.inv(basis)).round()
    return replace(
        crystal,
        positions=crystal.positions @ np.linalg.inv(basis @ crystal.vectors) @ vectors,
        vectors=vectors,
        bonds=crystal.bonds._replace(images=images),
    )


def _reduced(vectors: np.ndarray) -> tuple[np.ndarray, float, float, float]:
    """Return the basis of the cell with the shortest edges and an obtuse angle, and its a, b and gamma."""
    basis = np.eye(3)
    while True:
        first, second = basis[:2] @ vectors
        if first @ first > second @ second + 1e-9:
            basis[:2] = basis[1], -basis[0]
        elif abs(ratio := first @ second / (first @ first)) > 0.5 + 1e-9:
            basis[1] -= round(ratio) * basis[0]
        else:
            break
    if first @ second > 1e-9:
        basis[:2] = basis[1], -basis[0]
    a, b = (complex(x, y) for x, y, _ in basis[:2] @ vectors)
    return basis, abs(a), abs(b), float(np.angle(b / a, deg=True))


def _cell_vectors(a: float, b: float, gamma: float, c: float) -> np.ndarray:
    return np.array([[a, 0, 0], [b * np.cos(np.radians(gamma)), b * np.sin(np.radians(gamma)), 0], [0, 0, c]])


def _regular(crystal: Crystal) -> tuple[Crystal, bool]:
    """Make a nearly hexagonal or square cell exactly so, and also return whether it was one."""
    basis, a, b, gamma = _reduced(crystal.vectors)
    ideal = 120 if gamma > 105 else 90
    if abs(a / b - 1) > SAME_EDGE or abs(gamma - ideal) > SAME_ANGLE:
        return crystal, False
    vectors = _cell_vectors((a + b) / 2, (a + b) / 2, ideal, crystal.vectors[2, 2])
    return _rebased(crystal, np.eye(3), np.linalg.inv(basis) @ vectors), True


def _conventional(
    crystal: Crystal, layout: Layout, *, is_drawn_honeycomb: bool
) -> tuple[Crystal, np.ndarray]:
    """Return the crystal in its reduced cell with its layer at z = 0, and the shift that staggers it."""
    basis, a, b, gamma = _reduced(crystal.vectors)
    along_a, along_b = layout.plan.net.stagger
    stagger = np.array([along_a / layout.plan.cells, along_b, 0]) @ np.linalg.inv(basis)
    if is_drawn_honeycomb:
        stagger = np.array([1 / 3, 2 / 3, 0])
    crystal = _rebased(crystal, basis, _cell_vectors(a, b, gamma, crystal.vectors[2, 2]))
    centred = crystal.positions - [0, 0, crystal.positions[:, 2].mean()]
    return replace(crystal, positions=centred), stagger @ crystal.vectors


class _Stack:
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
