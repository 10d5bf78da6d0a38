"""What the shapes of a COF's monomers decide: the plane net that it is built on, if any, and their arms."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from rdkit.Chem.rdMolDescriptors import CalcNumBridgeheadAtoms

from coflab.chem.chemical_rules import MOST_MISFIT
from coflab.chem.crystal.arms import NO_ARMS, Arms
from coflab.chem.crystal.blocks import TRIAZINE_RING, Block, block_of, drawn_block
from coflab.chem.feature_cache import for_each, one_by_one
from coflab.chem.linking.condensation import shape_of
from coflab.chem.linking.linkages import CHAIN, DRAWN, ROUTES, SQL_OR_KGM, UNKNOWN, net_of, sides
from coflab.chem.molecules import holds
from coflab.chem.monomers import Monomer, read_monomer
from coflab.errors import LabError

PLANE_NETS = ("hcb", "sql", "kgm", "hxl", "kgd")
# The girth in Å of the widest linker that fits round kgm's triangles. A hydroxyl fits, but not a methoxy.
SMALL_TRIANGLE, LARGE_TRIANGLE = 3.0, 99.0
FORKED = 0.3  # See `_fork`.
BARE_CHAIN = 0.6  # Å: the girth of a link with no linker, as in an azine.
NOT_FLAT = ("tetrahedral", "prismatic", "other")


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
        if node.groups == 6 and is_three_forks(block):
            net = "hcb"
        elif node.groups == 6:
            net = "hxl"
    if net == UNKNOWN:
        raise not_built("these monomers have no one usual net")
    cores = (block_of(monomer.smiles, monomer.role, route) for monomer in monomers)
    if any(core and is_cage(core) for core in cores):
        raise not_built("a node that is a cage cannot lie flat")
    return [net]


def _with_four_arms(node: Block, shape: str, net: str, linkers: Sequence[Monomer], route: str) -> list[str]:
    cores = [core for linker in linkers if (core := block_of(linker.smiles, linker.role, route))]
    if any(core.bend / 2 > MOST_MISFIT for core in cores):
        raise not_built("a four-armed node and so sharply bent a linker close into ribbons, not a layer")
    # A bent linker turns every other node, which kgm's triangles do not allow.
    if net == "sql" or any(linker.shape == "bent" for linker in linkers):
        return ["sql"]
    if max((core.girth for core in cores), default=0) < kagome_room(node, shape):
        return ["kgm", "sql"]
    return ["sql", "kgm"]


def kagome_room(node: Block, shape: str) -> float:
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


def is_three_forks(node: Block) -> bool:
    """Return whether a node has six arms in three parallel pairs, as 3,5-diformylphenyl groups give."""
    directions = node.poses[0].directions
    return node.arms == 6 and bool((np.abs(directions - np.roll(directions, 1)) < 0.3).sum() == 3)


def is_cage(block: Block) -> bool:
    """Return whether a block is a node with a bridged, saturated core, such as adamantane or triptycene."""
    return block.arms > 2 and holds(block.mol, "[X4;x3;#6]") and CalcNumBridgeheadAtoms(block.mol) > 0


def _drawn_net(unit: str) -> str:
    block = drawn_block(unit)
    if block.arms not in (3, 4):
        raise not_built(f"a drawn layer needs a * on three or four cut bonds, and this has {block.arms}")
    if holds(block.mol, "[$([#0]~*~[#0]),$([#0]~a:a~[#0])]"):
        raise not_built("two * that close together may have cut a ring, so it is unclear how the units join")
    stars = block.ends[:, 1].tolist()
    if shape_of(block.mol, stars) == "tetrahedral" or is_cage(block):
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
        return Arms(arms=2, reach=0.0, girth=BARE_CHAIN, kagome=1.0)
    if is_cage(block) or is_three_forks(block):
        return NO_ARMS
    return _measured(block, monomer.shape)


def triazine_ring() -> Arms:
    """Return the arms of the ring that nitriles close, which stands in for their partner."""
    return _measured(drawn_block(TRIAZINE_RING), "trigonal")


def _measured(block: Block, shape: str) -> Arms:
    pose = block.poses[0]
    size = Arms(arms=block.arms, reach=float(np.abs(pose.joints).mean()), girth=block.girth)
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
        kagome=kagome_room(block, shape),
    )
