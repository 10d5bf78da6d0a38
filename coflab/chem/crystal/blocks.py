"""The pieces of a layer: each monomer once it has linked, the nets that it allows, and its arms.

`block_of` gives a monomer's `Block`, `possible_nets` says which nets a COF can be built on, and `stored_arms`
measures blocks for the estimate of a pore.

A block ends in a `*` wherever it joins the next. The cuts are those of the repeat unit, so one side's blocks
hold the links whole. A point in the plane is a complex number, in Å.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdCoordGen, rdDepictor, rdForceFieldHelpers
from rdkit.Chem.rdMolDescriptors import CalcNumBridgeheadAtoms
from rdkit.ForceField import rdForceField  # noqa: F401 (RDKit 2025.3 cannot return a force field without it)

from coflab.chem.chemical_rules import MOST_MISFIT
from coflab.chem.condensation import capped, groups_of, shape_of, with_groups
from coflab.chem.crystal.arms import NO_ARMS, Arms
from coflab.chem.feature_cache import for_each, one_by_one
from coflab.chem.linkages import CHAIN, DRAWN, ROLES, ROUTES, SQL_OR_KGM, UNKNOWN, net_of, sides
from coflab.chem.molecules import dummies, find, holds, read_smiles
from coflab.chem.monomers import Monomer, read_monomer, split_ions
from coflab.errors import LabError

TRIAZINE_RING = "*c1nc(*)nc(*)n1"
BOND = 1.42  # Å, between conjugated atoms.
TOUCHING = 3.1  # Å: heavy atoms that are closer than this are in each other's way.
MOST_ROTAMERS = 256
MOST_POSES = 4
TWIST = 0.45  # The slope at which a ring starts to turn out of the plane.
PUCKER = 0.5  # Å, by which a saturated centre starts out of the plane.
_TURNING = Chem.MolFromSmarts("[!D1]-,=;!@[!D1]")
_HYDROGEN_BOND = Chem.MolFromSmarts("[$([OH]c),$(O=[#6;R])]~[#6]~[#6]~[#6;!R]~[#7;!R]")
_LONE_RING = Chem.MolFromSmarts("[!D1]-!@[a;x2]")
_OXYGEN_ON_BORON = Chem.MolFromSmarts("[OX2;$(O[BX3])]")
_HELD_METAL = Chem.MolFromSmarts("[R;!$([#6,#7,#8,#5,#14,#15,#16,#34]);!$(*~[!#7])]~[#7]")
_SATURATED_CENTRE = Chem.MolFromSmarts("[X4;D3,D4]")

# For choosing a net.
PLANE_NETS = ("hcb", "sql", "kgm", "hxl", "kgd")
# The girth in Å of the widest linker that fits round kgm's triangles. A hydroxyl fits, but not a methoxy.
SMALL_TRIANGLE, LARGE_TRIANGLE = 3.0, 99.0
FORKED = 0.3  # See `_fork`.
BARE_CHAIN = 0.6  # Å: the girth of a link with no linker, as in an azine.
NOT_FLAT = ("tetrahedral", "prismatic", "other")


class Pose(NamedTuple):
    """A block lying flat. Its k ends are listed anticlockwise, around the origin."""

    points: np.ndarray  # (n,) the heavy atoms
    order: np.ndarray  # (k,) places in `Block.ends`
    joints: np.ndarray  # (k,) the middle of each cut bond
    directions: np.ndarray  # (k,) along each cut bond, outwards
    sides: np.ndarray  # (k,) 1 if a chain comes to that bond from the left, -1 from the right, 0 for a ring
    strain: float  # Crowding and lack of symmetry, on a scale where 1 is a clear fault.


@dataclass(frozen=True, eq=False)
class Block:
    """A monomer once it has linked, with its counter-ions apart."""

    mol: Chem.Mol
    ions: tuple[Chem.Mol, ...] = ()
    is_drawn: bool = False  # A whole repeat unit, which joins copies of itself.

    @cached_property
    def ends(self) -> np.ndarray:
        """The (k, 2) atom that bears each `*`, and the `*`."""
        return np.array([(star.GetNeighbors()[0].GetIdx(), star.GetIdx()) for star in dummies(self.mol)])

    @property
    def arms(self) -> int:
        """The number of bonds to other blocks."""
        return len(self.ends)

    @cached_property
    def is_real(self) -> np.ndarray:
        """An (n,) mask of the atoms that are not a `*`."""
        return ~np.isin(np.arange(self.mol.GetNumAtoms()), self.ends[:, 1])

    @cached_property
    def steps(self) -> np.ndarray:
        """The (n, n) number of bonds between atoms."""
        return Chem.GetDistanceMatrix(self.mol)

    @cached_property
    def poses(self) -> list[Pose]:
        """The best few flat rotamers, the most open and symmetric first."""
        rotamers = _rotamers(self)
        _, joints, directions = _ends_of(self, rotamers)
        strains = _crowding(self, rotamers) + _asymmetry(self, rotamers, joints, directions)
        _, distinct = np.unique(strains.round(2), return_index=True)
        return [self.pose(rotamers[index], float(strains[index])) for index in distinct[:MOST_POSES]]

    @property
    def bend(self) -> float:
        """The angle in degrees by which a linker turns, in its straightest pose."""
        return min(
            abs(float(np.angle(-pose.directions[0] / pose.directions[1], deg=True))) for pose in self.poses
        )

    @property
    def girth(self) -> float:
        """How far the heavy atoms stand out from the line of the nearest arm, in the best pose."""
        pose = self.poses[0]
        points = pose.points[self.is_real, None]
        if self.arms == 2:
            return float(np.abs((points * np.abs(pose.joints[0]) / pose.joints[0]).imag).max())
        # Only the outer half of an arm is near enough to the middle of an edge to narrow the pore.
        offsets = (points - pose.joints) / pose.directions
        own = offsets[np.arange(len(points)), np.abs(offsets).argmin(axis=1)]
        return float(np.abs(own.imag[own.real > -np.abs(pose.joints).mean() / 2]).max(initial=0))

    def pose(self, points: np.ndarray, strain: float) -> Pose:
        """Describe the block with its atoms at these (n,) points."""
        (order,), (joints,), (directions,) = _ends_of(self, points[None])
        bearers = self.ends[order, 0]
        behind = points[self._behind_ends[order]] - points[bearers]
        sides = np.sign((behind / directions).imag.round(1))
        return Pose(points - joints.mean(), order, joints - joints.mean(), directions, sides, strain)

    @cached_property
    def _behind_ends(self) -> np.ndarray:
        """The (k,) atom that comes before each end's bearer in its chain, or the bearer if in a ring."""
        atoms = []
        for bearer, star in self.ends.tolist():
            if self.mol.GetAtomWithIdx(bearer).IsInRing():
                atoms.append(bearer)
            else:
                atoms.append(_onward(self, bearer, star))
        return np.array(atoms)

    def in_space(self, points: np.ndarray) -> Chem.Mol:
        """Return the block at these (n,) points, with its hydrogens last, and nudged out of the plane."""
        return with_hydrogens(self.mol, points, _twists(self, points))


@lru_cache(maxsize=256)
def block_of(smiles: str, role: str, route: str) -> Block | None:
    """Return a monomer's block, or None if the links take all its atoms, as they do hydrazine's."""
    mol, ions = split_ions(read_smiles(smiles))
    linkage = ROUTES[route]
    partner = linkage.roles[linkage.cut]
    if role == partner:
        core = with_groups(mol, "*")
        if not core:
            return None
        return Block(core, tuple(ions))
    # Each stand-in is cut where a real partner would be. Its bearer is marked to find that bond again.
    stand_in = Chem.MolFromSmiles(ROLES[partner].stand_in)
    mark = 999
    stand_in.GetAtomWithIdx(groups_of(stand_in, partner)[0].bearer).SetAtomMapNum(mark)
    linked = Chem.RWMol(capped(mol, role, route, Chem.MolToSmiles(stand_in)))
    rings = linked.GetRingInfo().AtomRings()
    bearers = {atom.GetIdx() for atom in linked.GetAtoms() if atom.GetAtomMapNum() == mark}
    spent = {atom for ring in rings if not bearers.isdisjoint(ring) for atom in ring} - bearers
    for bearer in bearers:
        linked.ReplaceAtom(bearer, Chem.Atom(0))
    for atom in sorted(spent, reverse=True):
        linked.RemoveAtom(atom)
    Chem.SanitizeMol(linked)
    return Block(linked.GetMol(), tuple(ions))


@lru_cache(maxsize=256)
def drawn_block(smiles: str) -> Block:
    """Return the block of a SMILES that has its `*` already."""
    mol, ions = split_ions(read_smiles(smiles))
    return Block(mol, tuple(ions), is_drawn=True)


def not_built(reason: str) -> LabError:
    """Return the error for a COF whose structure coflab cannot build."""
    fix = f"coflab builds flat layers on the {', '.join(PLANE_NETS[:-1])} and {PLANE_NETS[-1]} nets."
    return LabError(f"Its structure is not built: {reason}.", fix)


def possible_nets(smiles: Sequence[str], route: str) -> list[str]:
    """Return the nets on which a COF can be built, the likelier first, or raise an error if there is none."""
    if route == DRAWN:
        return [_drawn_net(smiles[0])]
    monomers = [read_monomer(text) for text in smiles]
    net = net_of(route, monomers)
    if net == CHAIN:
        raise not_built("monomers with two groups each give a chain, not a framework")
    if net not in (*PLANE_NETS, SQL_OR_KGM, UNKNOWN):
        raise not_built(f"its likely net, {net}, is three-dimensional")
    node = max(monomers, key=lambda monomer: monomer.groups)
    partners = [monomer for monomer in monomers if monomer.role != node.role]
    block = block_of(node.smiles, node.role, route)
    if block and partners and all(partner.groups == 2 for partner in partners):
        if net in ("sql", "kgm", SQL_OR_KGM):
            return _with_four_arms(block, node.shape, net, partners, route)
        if node.groups == 6 and _is_three_forks(block):
            net = "hcb"
        elif node.groups == 6:
            net = "hxl"
    if net == UNKNOWN:
        raise not_built("these monomers have no one usual net")
    cores = (block_of(monomer.smiles, monomer.role, route) for monomer in monomers)
    if any(core and _is_cage(core) for core in cores):
        raise not_built("a node that is a cage cannot lie flat")
    return [net]


def _with_four_arms(node: Block, shape: str, net: str, linkers: Sequence[Monomer], route: str) -> list[str]:
    cores = [core for linker in linkers if (core := block_of(linker.smiles, linker.role, route))]
    if any(core.bend / 2 > MOST_MISFIT for core in cores):
        raise not_built("a four-armed node and so sharply bent a linker close into ribbons, not a layer")
    # A bent linker turns every other node, which kgm's triangles do not allow.
    if net == "sql" or any(linker.shape == "bent" for linker in linkers):
        return ["sql"]
    if max((core.girth for core in cores), default=0) < _kagome_room(node, shape):
        return ["kgm", "sql"]
    return ["sql", "kgm"]


def _kagome_room(node: Block, shape: str) -> float:
    """Return the girth of straight linker up to which a four-armed node is likelier to form kgm than sql.

    Nodes whose arms fork in two wide pairs have mostly been reported as kgm. Tetraphenylethene and its kin
    are the smallest of those, and bulky linkers turn them to sql.
    """
    if shape == "rhombic":
        return SMALL_TRIANGLE
    if shape != "rectangular":
        return 0.0
    pose = node.poses[0]
    stars = node.ends[pose.order, 1]
    nearest = node.steps[stars, np.roll(stars, -1)].argmin()
    is_wide = (np.roll(pose.directions, -1) / pose.directions)[nearest].real < 0
    if is_wide:
        return LARGE_TRIANGLE
    return 0.0


def _is_three_forks(node: Block) -> bool:
    """Return whether a node has six arms in three parallel pairs, as 3,5-diformylphenyl groups give."""
    directions = node.poses[0].directions
    return node.arms == 6 and bool((np.abs(directions - np.roll(directions, 1)) < 0.3).sum() == 3)


def _is_cage(block: Block) -> bool:
    """Return whether a block is a node with a bridged, saturated core, such as adamantane or triptycene."""
    return block.arms > 2 and holds(block.mol, "[X4;x3;#6]") and CalcNumBridgeheadAtoms(block.mol) > 0


def _drawn_net(unit: str) -> str:
    block = drawn_block(unit)
    if block.arms not in (3, 4):
        raise not_built(f"a drawn layer needs a * on three or four cut bonds, and this has {block.arms}")
    if holds(block.mol, "[$([#0]~*~[#0]),$([#0]~a:a~[#0])]"):
        raise not_built("two * that close together may have cut a ring, so it is unclear how the units join")
    stars = block.ends[:, 1].tolist()
    if shape_of(block.mol, stars) == "tetrahedral" or _is_cage(block):
        raise not_built("its tetrahedral centre gives a three-dimensional net")
    if block.arms == 3 or _fork(block.steps, stars) > FORKED:
        return "hcb"
    return "sql"


def _fork(steps: np.ndarray, stars: list[int]) -> float:
    """Return the share of the way across a four-ended unit that lies between its two branching points.

    It is near a half for the two nodes of a honeycomb's cell, and near zero for one four-armed node.
    """
    sums = [steps[pair] + steps[tuple(set(stars) - set(pair))] for pair in combinations(stars, 2)]
    return float(1 - min(sums) / max(sums))


def stored_arms(smiles: Sequence[str], *, is_whole_list: bool = True) -> list[Arms]:
    """Return each monomer's arms, from the cache where they are there."""
    if is_whole_list:
        stored = for_each("arms", smiles, arms_of)
    else:
        stored = one_by_one("arms", smiles, arms_of, in_process=False)
    return [Arms(*fields) for fields in stored]


def arms_of(smiles: str) -> Arms:
    """Measure a monomer, as linked by its commonest route. One that cannot lie flat has `NO_ARMS`."""
    monomer = read_monomer(smiles)
    if monomer.shape in NOT_FLAT:
        return NO_ARMS
    block = block_of(smiles, monomer.role, next(route for route in ROUTES if monomer.role in sides(route)))
    if not block:
        return Arms(arms=2, length=0.0, girth=BARE_CHAIN, kagome=1.0)
    if _is_cage(block) or _is_three_forks(block):
        return NO_ARMS
    return _measured(block, monomer.shape)


def triazine_ring() -> Arms:
    """Return the arms of the ring that nitriles close, which stands in for their partner."""
    return _measured(drawn_block(TRIAZINE_RING), "trigonal")


def _measured(block: Block, shape: str) -> Arms:
    pose = block.poses[0]
    size = Arms(arms=block.arms, length=float(np.abs(pose.joints).mean()), girth=block.girth)
    if block.arms == 2:
        return size._replace(bend=block.bend, kagome=float(shape == "linear"))
    gaps = np.angle(
        np.roll(pose.directions, -1) / pose.directions / np.exp(2j * np.pi / block.arms), deg=True
    )
    size = size._replace(spread=float(np.abs(gaps).max() / 2))
    if block.arms != 4:
        return size
    return size._replace(
        bend=float(np.abs(gaps[:2] + gaps[1:3]).max()),
        opening=float(np.angle(np.roll(pose.joints, -1) / pose.joints, deg=True)[gaps.argmin()]),
        kagome=_kagome_room(block, shape),
    )


def flat_points(mol: Chem.Mol) -> np.ndarray:
    """Return (n,) the points of RDKit's drawing of a molecule, with UFF's bond lengths and angles.

    A macrocycle is laid out empty and its metal is put in the middle, however a SMILES bonds the two.
    """
    draft = Chem.RWMol(mol)
    for star in dummies(draft):
        star.SetAtomicNum(6)
        star.SetHybridization(Chem.HybridizationType.SP2)
    correct_types(draft)
    emptied = Chem.RWMol(draft)
    held = dict(mol.GetSubstructMatches(_HELD_METAL))  # Each with one of its nitrogens.
    for metal, nitrogen in mol.GetSubstructMatches(_HELD_METAL):
        emptied.RemoveBond(metal, nitrogen)
    macrocycles = [list(ring) for ring in Chem.GetSymmSSSR(emptied) if len(ring) > 8]
    if macrocycles:
        draft = emptied
    if macrocycles and not held:
        rdCoordGen.AddCoords(draft)  # It folds a crown ether well, but distorts a ring beside a loose atom.
    else:
        rdDepictor.Compute2DCoords(draft, useRingTemplates=bool(held))
    first, second = np.nonzero(Chem.GetAdjacencyMatrix(draft))
    if len(first):
        drawn = draft.GetConformer().GetPositions()
        scale = BOND / np.median(np.linalg.norm(drawn[first] - drawn[second], axis=1))
        # The minimiser cannot start from a drawing's exactly straight angles.
        nudge = np.random.default_rng(0).normal(0, 0.01, drawn.shape) * [1, 1, 0]
        draft.GetConformer().SetPositions(drawn * scale + nudge)
        # With no van der Waals terms and every atom at z = 0, no force leads out of the plane.
        field = rdForceFieldHelpers.UFFGetMoleculeForceField(
            draft, vdwThresh=-1, ignoreInterfragInteractions=False
        )
        field.Minimize(1000, 1e-4, 1e-5)
    points = draft.GetConformer().GetPositions()[:, :2] @ [1, 1j]
    for ring in macrocycles:
        points[[metal for metal, nitrogen in held.items() if nitrogen in ring]] = points[ring].mean()
    return points


def correct_types(mol: Chem.Mol) -> None:
    """Change the marks from which RDKit picks UFF's atom types, where its choice would buckle a layer."""
    # The oxygen of a boroxine or a boronate is flat and trigonal, and not like an ether's.
    for (oxygen,) in find(mol, _OXYGEN_ON_BORON):
        mol.GetAtomWithIdx(oxygen).SetHybridization(Chem.HybridizationType.SP2)
        for bond in mol.GetAtomWithIdx(oxygen).GetBonds():
            bond.SetIsConjugated(False)  # noqa: FBT003 (RDKit takes no keywords here.)
    # A metal is left with no type, since UFF's one geometry for each would fold a porphyrin.
    # So is the middle of an ion such as PF6.
    for atom in mol.GetAtoms():
        if _is_metal(atom) or atom.GetDegree() > 4:
            atom.SetHybridization(Chem.HybridizationType.OTHER)


def _is_metal(atom: Chem.Atom) -> bool:
    """Return whether an atom is one that complexes are built around."""
    return atom.GetAtomicNum() not in (*range(11), *range(14, 19), *range(32, 37), 52, 53)


def with_hydrogens(mol: Chem.Mol, points: np.ndarray, heights: np.ndarray) -> Chem.Mol:
    """Return a molecule at these (n,) points and heights, with its hydrogens and puckered centres."""
    positions = np.column_stack([points.real, points.imag, heights])
    for (centre,) in find(mol, _SATURATED_CENTRE):
        atom = mol.GetAtomWithIdx(centre)
        around = [bond.GetOtherAtomIdx(centre) for bond in atom.GetBonds()]
        first, second, third = points[around[:3]]
        sense = np.sign(((third - first) * np.conj(second - first)).imag)
        if atom.GetChiralTag() == Chem.ChiralType.CHI_TETRAHEDRAL_CCW:
            sense = -sense
        positions[centre, 2] += sense * PUCKER
        positions[around[3:], 2] += 3 * sense * PUCKER
    placed = Chem.Mol(mol)
    conformer = Chem.Conformer(len(points))
    conformer.SetPositions(positions)
    placed.RemoveAllConformers()
    placed.AddConformer(conformer)
    return Chem.AddHs(placed, addCoords=True)


def _bonded_to(block: Block, atom: int) -> list[int]:
    return np.flatnonzero(block.steps[atom] == 1).tolist()


def _beyond(block: Block, near: int, far: int) -> np.ndarray:
    """Return an (n,) mask of the atoms on the far side of a bond that is in no ring."""
    return block.steps[far] < block.steps[near]


def _onward(block: Block, atom: int, previous: int) -> int:
    """Return the neighbour by which a chain goes on: towards an end if it can, or into its largest branch."""

    def weight(other: int) -> tuple[int, int]:
        branch = _beyond(block, atom, other)
        return (branch & ~block.is_real).sum(), branch.sum()

    return max((other for other in _bonded_to(block, atom) if other != previous), key=weight)


def _is_fork(block: Block, atom: int) -> bool:
    """Return whether three of an atom's branches lead to ends."""
    branches = (_beyond(block, atom, other) for other in _bonded_to(block, atom))
    return sum((branch & ~block.is_real).any() for branch in branches) > 2


def _flipped(rotamers: np.ndarray, near: int, far: int, moved: np.ndarray) -> np.ndarray:
    """Return the (r, n) rotamers with the `moved` atoms turned over, about the bond from `near` to `far`."""
    origin = rotamers[:, [near]]
    axis = rotamers[:, [far]] - origin
    return np.where(moved, origin + np.conj((rotamers - origin) / axis) * axis, rotamers)


def _rotamers(block: Block) -> np.ndarray:
    """Return (r, n) the flat rotamers. Chains are straight; a bond to a ring or fork lies either way."""
    mol = block.mol
    rotamers = flat_points(mol)[None]
    depth = block.steps[block.steps[block.ends[:, 1]].max(axis=0).argmin()]
    free = []
    for pair in sorted(find(mol, _TURNING), key=lambda pair: -depth[list(pair)].max()):
        near, far = sorted(pair, key=depth.__getitem__)
        if mol.GetBondBetweenAtoms(near, far).GetStereo() > Chem.BondStereo.STEREOANY:
            continue
        if any(mol.GetAtomWithIdx(atom).IsInRing() or _is_fork(block, atom) for atom in pair):
            free.append((near, far))
            continue
        chain = [_onward(block, near, far), near, far, _onward(block, far, near)]
        before, start, stop, after = rotamers[0, chain]
        is_cis = ((before - start) / (stop - start)).imag * ((after - stop) / (stop - start)).imag > 0
        if is_cis:
            rotamers = _flipped(rotamers, near, far, _beyond(block, near, far))
    weights = np.array([atom.GetAtomicNum() or 50 for atom in mol.GetAtoms()])
    for near, far in free:
        rotamers = np.vstack([rotamers, _flipped(rotamers, near, far, _beyond(block, near, far))])
        rotamers = rotamers[_distinct(rotamers, weights, block.ends[:, 1])]
        if len(rotamers) > MOST_ROTAMERS:
            rotamers = rotamers[np.argsort(_crowding(block, rotamers), kind="stable")[:MOST_ROTAMERS]]
    return rotamers


def _distinct(rotamers: np.ndarray, weights: np.ndarray, stars: np.ndarray) -> np.ndarray:
    """Return an (r,) mask that leaves out repeats, such as come from turning a phenylene over."""
    centres = rotamers @ weights / 10
    later, earlier = np.nonzero(np.tril(np.abs(centres[:, None] - centres) < 0.2, -1))
    ends = rotamers[:, stars]
    is_alike = (np.abs(ends[later] - ends[earlier]) < 0.2).all(axis=1)
    return np.bincount(later[is_alike], minlength=len(rotamers)) == 0


def _crowding(block: Block, rotamers: np.ndarray) -> np.ndarray:
    """Return (r,) how much each rotamer's atoms overlap, less one for each hydrogen bond that it closes."""
    first, second = np.nonzero(np.triu(block.steps > 3))
    overlaps = np.maximum(TOUCHING - np.abs(rotamers[:, first] - rotamers[:, second]), 0)
    crowding = (overlaps**2).sum(axis=1)
    partners: dict[int, list[int]] = {}
    for oxygen, *_, nitrogen in find(block.mol, _HYDROGEN_BOND):
        partners.setdefault(oxygen, []).append(nitrogen)
    for oxygen, nitrogens in partners.items():
        crowding -= (np.abs(rotamers[:, nitrogens] - rotamers[:, [oxygen]]) < TOUCHING).any(axis=1)
    return crowding


def _ends_of(block: Block, rotamers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the (r, k) order, joints and directions of each rotamer's ends, as in `Pose`."""
    bearers, stars = rotamers[:, block.ends[:, 0]], rotamers[:, block.ends[:, 1]]
    directions = (stars - bearers) / np.abs(stars - bearers)
    joints = bearers + directions * BOND / 2
    order = np.angle(joints - joints.mean(axis=1, keepdims=True)).argsort(axis=1)
    return order, np.take_along_axis(joints, order, 1), np.take_along_axis(directions, order, 1)


def _asymmetry(block: Block, rotamers: np.ndarray, joints: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Return (r,) how far each rotamer is from having a two- or threefold axis, which a net needs."""
    centre = joints.mean(axis=1, keepdims=True)
    joints = joints - centre
    size = np.abs(joints).mean(axis=1)

    def mismatch(fold: int) -> np.ndarray:
        turn, step = np.exp(2j * np.pi / fold), -(block.arms // fold)
        misplaced = np.abs(np.roll(joints, step, 1) - turn * joints).mean(axis=1) / size
        return 4 * misplaced + 4 * np.abs(np.roll(directions, step, 1) - turn * directions).mean(axis=1)

    if block.is_drawn and block.arms == 4:
        # A whole cell may have been cut anywhere. Its opposite ends must line up, at equal distances.
        across = np.abs(joints[:, :2] - joints[:, 2:])
        crooked = np.abs(directions[:, :2] + directions[:, 2:]).mean(axis=1)
        return 4 * crooked + 10 * across.std(axis=1) / size - 0.1 * across.mean(axis=1)
    masses = np.array([atom.GetAtomicNum() for atom in block.mol.GetAtoms()])
    lopsided = np.abs((rotamers - centre) @ masses) / masses.sum()
    needed_fold = 3 if block.arms % 3 == 0 else 2
    # The last two terms only break ties, for the highest symmetry and then for the longest arms.
    return mismatch(needed_fold) + 0.5 * lopsided + 0.1 * mismatch(block.arms) - 0.1 * size


def _twists(block: Block, points: np.ndarray) -> np.ndarray:
    """Return (n,) heights that turn each lone ring about its bond, like the blades of a propeller.

    Crowded rings that started flat would bend instead of turning.
    """
    heights = np.zeros(len(points))
    depth = block.steps[block.ends[:, 1]].max(axis=0)
    rings = block.mol.GetRingInfo()
    for near, far in block.mol.GetSubstructMatches(_LONE_RING, uniquify=False):
        ring = list(rings.AtomRings()[rings.AtomMembers(far)[0]])
        if (depth[near], near) > (depth[far], far) or any(rings.NumAtomRings(atom) > 1 for atom in ring):
            continue
        blade = _beyond(block, near, far) & (block.steps[ring].min(axis=0) <= 1) & block.is_real
        axis = (points[far] - points[near]) / abs(points[far] - points[near])
        heights[blade] += TWIST * ((points[blade] - points[far]) / axis).imag
    return heights
