"""A pore width and a misfit for any pair of monomers, from their arms alone, with no structure built.

Each monomer is reduced to a few lengths and angles. A pair's net is then a figure of straight edges, so
NumPy can do a million pairs at once. Nothing here needs RDKit.
"""

from typing import NamedTuple

import numpy as np

SKIN = 1.9  # Å, from a wall's outermost heavy atom to its surface, over any hydrogen.


class Arms(NamedTuple):
    """One monomer's arms, in Å and degrees. Each field can also be an array over monomers."""

    arms: float
    length: float  # From the centre to the middle of a joint.
    girth: float  # How far its heavy atoms stand out sideways.
    bend: float = 0.0  # Of a linker. For a four-armed node, how far opposite arms are from lining up.
    spread: float = 0.0  # How far a node's arms are from evenly spaced.
    opening: float = 90.0  # Between the tips of a four-armed node's nearest arms, seen from the centre.
    # For a four-armed node, the girth of linker up to which it forms kgm. For a linker, 1 if it is straight.
    kagome: float = 0.0


NO_ARMS = Arms(*[np.nan] * len(Arms._fields))


def _node_and_partner(first: np.ndarray, second: np.ndarray) -> tuple[Arms, Arms]:
    """Return two (fields, ...) arrays as the arms of the monomers that have more, and of their partners."""
    is_first = first[0] >= second[0]
    return Arms(*np.where(is_first, first, second)), Arms(*np.where(is_first, second, first))


def _is_pair(node: Arms, partner: Arms, arms: int, partner_arms: int) -> np.ndarray:
    return np.logical_and(node.arms == arms, partner.arms == partner_arms)


def misfit(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return by how many degrees each link is off what a flat net needs, or NaN where no such net is usual.

    `first` and `second` are (fields, ...) arrays of `Arms`. A linker's bend is shared between its two links,
    and a honeycomb takes up half of that by turning its nodes.
    """
    node, partner = _node_and_partner(first, second)
    mismatch = np.abs(node.spread - partner.spread)
    by_pair = {
        (3, 2): partner.bend / 4,
        (4, 2): np.maximum(node.bend, partner.bend) / 2,
        (6, 2): np.maximum(node.spread, partner.bend / 2),
        (3, 3): mismatch,
        (4, 4): np.maximum(mismatch, np.maximum(node.bend, partner.bend) / 2),
        (6, 3): np.maximum(node.spread, partner.spread),
    }
    return np.select([_is_pair(node, partner, *pair) for pair in by_pair], list(by_pair.values()), np.nan)


def pore_width(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the width in nm of the widest pore when eclipsed, or NaN. The arguments are as for `misfit`."""
    node, partner = _node_and_partner(first, second)
    has_linker = partner.arms == 2
    half_bend = np.radians(partner.bend * has_linker) / 2
    edge = (node.length * np.cos(half_bend) + partner.length) * (1 + has_linker)
    wall = np.maximum(node.girth, partner.girth + node.length * np.sin(half_bend)) + SKIN
    # An edge of a square net, as a complex number. A rhombus with such edges is `rhombus` wide.
    along_partner = np.where(has_linker, 90 - 2 * node.spread, partner.opening)
    side = node.length * np.exp(0.5j * np.radians(node.opening))
    side = (side + partner.length * np.exp(0.5j * np.radians(along_partner))) * (1 + has_linker)
    rhombus = np.abs(side) * np.sin(2 * np.angle(side))
    is_kagome = (partner.kagome == 1) & (partner.girth < node.kagome)
    by_pair = {
        (3, 2): np.sqrt(3) * edge,
        (3, 3): np.sqrt(3) * edge,
        (4, 2): np.where(is_kagome, _kagome_hexagon(node, partner), rhombus),
        (4, 4): rhombus,
        (6, 2): edge / np.sqrt(3),
        (6, 3): edge * np.sqrt(3) / 2,
    }
    across = np.select([_is_pair(node, partner, *pair) for pair in by_pair], list(by_pair.values()), np.nan)
    return np.maximum(across - 2 * wall, 0) / 10


def _kagome_hexagon(node: Arms, linker: Arms) -> np.ndarray:
    """Return the distance between opposite walls of the hexagon, whose corners are the wide pairs of arms."""
    arm = node.length * np.cos(np.radians(node.opening) / 2) / np.sin(np.pi / 3)
    return np.sqrt(3) * 2 * (arm + linker.length)
