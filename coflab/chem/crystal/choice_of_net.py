"""Which plane net a COF is built on, or why it is built on none."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from coflab.chem.crystal.blocks import Block, block_of, drawn_block
from coflab.chem.linking.condensation import shape_of
from coflab.chem.linking.linkages import CHAIN, DRAWN, SQL_OR_KGM, UNKNOWN, net_of
from coflab.chem.monomers import read_monomer
from coflab.errors import LabError

PLANE_NETS = ("hcb", "sql", "kgm", "hxl", "kgd")
RIBBON_BEND = 50  # Degrees. Two such linkers, like isophthalaldehyde, join the same two nodes.
FORKED = 0.3  # See `_fork`.


def not_built(reason: str) -> LabError:
    """Return the error for a COF whose structure coflab cannot build."""
    return LabError(
        f"Its structure is not built: {reason}.",
        "coflab builds flat layers on the hcb, sql, kgm, hxl and kgd nets.",
    )


def possible_nets(smiles: Sequence[str], route: str) -> list[str]:
    """Return the nets on which a COF can be built, the likelier first, or raise an error if there is none."""
    if route == DRAWN:
        return [_drawn_net(smiles[0])]
    monomers = [read_monomer(text) for text in smiles]
    net = net_of(route, monomers)
    node = max(monomers, key=lambda monomer: monomer.groups)
    linkers = [monomer for monomer in monomers if monomer.groups == 2]
    block = block_of(node.smiles, node.role, route)
    if block and len(linkers) == sum(monomer.role != node.role for monomer in monomers) > 0:
        cores = [block_of(linker.smiles, linker.role, route) for linker in linkers]
        if net in (SQL_OR_KGM, "sql") and any(core and core.bend > RIBBON_BEND for core in cores):
            raise not_built("a four-armed node and so sharply bent a linker close into ribbons, not a layer")
        if net in (SQL_OR_KGM, "kgm"):
            if any(linker.shape == "bent" for linker in linkers):
                return ["sql"]  # A bent linker turns every other node, which kgm's triangles do not allow.
            return ["kgm", "sql"] if prefers_kagome(block, node.shape) else ["sql", "kgm"]
        if node.groups == 6 and node.shape != "prismatic":
            return ["hcb" if is_three_forks(block) else "hxl"]
    if net == CHAIN:
        raise not_built("monomers with two groups each give a chain, not a framework")
    if net == UNKNOWN:
        raise not_built("these monomers have no one usual net")
    if net not in PLANE_NETS:
        raise not_built(f"its likely net, {net}, is three-dimensional")
    return [net]


def prefers_kagome(block: Block, shape: str) -> bool:
    """Return whether a four-armed node with straight linkers is likelier to form kgm than sql.

    Nodes whose arms fork in two wide pairs, as tetraphenylethene's do, have mostly been reported as kgm.
    """
    if shape != "rectangular":
        return shape == "rhombic"
    pose = block.poses[0]
    stars = block.ends[pose.order, 1]
    nearest = block.steps[stars, np.roll(stars, -1)].argmin()
    return bool((np.roll(pose.directions, -1) / pose.directions)[nearest].real < 0)


def is_three_forks(block: Block) -> bool:
    """Return whether a six-armed node's arms lie in three parallel pairs, as 3,5-diformylphenyl groups give."""
    directions = block.poses[0].directions
    return bool((np.abs(directions - np.roll(directions, 1)) < 0.3).sum() == 3)


def _drawn_net(unit: str) -> str:
    block = drawn_block(unit)
    if block.arms not in (3, 4):
        raise not_built(f"a drawn layer needs a * on three or four cut bonds, and this has {block.arms}")
    stars = block.ends[:, 1].tolist()
    if shape_of(block.mol, stars) == "tetrahedral":
        raise not_built("its tetrahedral centre gives a three-dimensional net")
    return "hcb" if block.arms == 3 or _fork(block.steps, stars) > FORKED else "sql"


def _fork(steps: np.ndarray, stars: list[int]) -> float:
    """Return the share of the way across a four-ended unit that lies between its two branching points.

    It is near a half for the two nodes of a honeycomb's cell, and near zero for one four-armed node.
    """
    sums = [steps[pair] + steps[tuple(set(stars) - set(pair))] for pair in combinations(stars, 2)]
    return float(1 - min(sums) / max(sums))
