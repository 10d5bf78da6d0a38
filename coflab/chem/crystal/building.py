"""Building a COF's idealised crystal from its monomers, or from a repeat unit that was drawn.

Each monomer is laid flat in its best few rotamers (blocks.py), these are fitted to the net (nets.py), and the
layer that closes best is relaxed as an eclipsed stack (relaxation.py).

stk's periodic honeycomb put the strongest peak within 5% for 1 of 29 published COFs, where this does for 25.
pyCOFBuilder builds only from its own prepared cores, and takes no SMILES.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from rdkit import Chem

from coflab.chem.chemical_rules import MOST_MISFIT
from coflab.chem.crystal import nets
from coflab.chem.crystal.blocks import TRIAZINE_RING, block_of, drawn_block, flat_points, with_hydrogens
from coflab.chem.crystal.choice_of_net import not_built
from coflab.chem.crystal.lattice import Crystal, Pairs, clearance, square_grid
from coflab.chem.crystal.nets import Layout, Mixture
from coflab.chem.crystal.relaxation import Stack
from coflab.chem.linking.linkages import DRAWN, sides
from coflab.chem.monomers import read_monomer

MOST_ATOMS = 1_000  # Heavy atoms in one layer's cell, which take some seconds to relax.
# The spacing that the layers start from at each attempt, and the random nudge to each atom, in Å.
ATTEMPTS = ((4.2, 0.03), (5.5, 0.15), (7.0, 0.3))
ION_ROOM = 3.2  # Å, from a counter-ion's atoms to the layer's.
LONG_ARM = 1.15  # An arm that is this many times the length of the others is the odd one out.
SAME_EDGE, SAME_ANGLE = 0.02, 1.5  # A cell that is this near to hexagonal or square is made exactly so.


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
        stack = Stack(mol, replace(start, positions=start.positions + noise))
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
