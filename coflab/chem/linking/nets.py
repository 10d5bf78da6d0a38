"""What follows from the monomers' connectivity alone. Light commands use this, so it needs no RDKit."""

from collections.abc import Sequence
from itertools import product
from math import gcd, lcm
from typing import NamedTuple, Protocol

from coflab.chem.linking.linkages import ROUTES, sides
from coflab.errors import LabError

CHAIN = "chain"
UNKNOWN = "unknown"
SQL_OR_KGM = "sql or kgm"
MOST_LINKS = 240  # In the repeat unit of a mixture: enough for 1:19 in a honeycomb.

_RODS = ("linear", "bent")
_PLANAR = ("square", "oblong", "rectangular", "rhombic")
# By its three-letter RCSR symbol, each net with the nodes and the partners that most often form it, and its
# precedent: a model's judgement of how routinely it has been crystallised, not a measured rate.
_NETS = {
    "hcb": (("trigonal",), (*_RODS, "trigonal"), 1.0),
    "kgm": (("rhombic",), ("linear",), 0.8),
    SQL_OR_KGM: (("rhombic", "rectangular"), _RODS, 0.85),
    "sql": (_PLANAR, (*_RODS, *_PLANAR), 0.9),
    "dia": (("tetrahedral",), ("linear", "tetrahedral"), 0.7),
    "ctn": (("tetrahedral",), ("trigonal",), 0.45),
    "pts": (("tetrahedral",), _PLANAR, 0.55),
    "hxl": (("hexagonal",), ("linear",), 0.5),
    "kgd": (("hexagonal",), ("trigonal",), 0.5),
    "acs": (("prismatic",), ("linear",), 0.35),
    "ceq": (("prismatic",), ("trigonal",), 0.35),
    "stp": (("prismatic",), _PLANAR, 0.4),
}
_PRECEDENT = {name: precedent for name, (_, _, precedent) in _NETS.items()} | {UNKNOWN: 0.25, CHAIN: 0.0}


class Node(Protocol):
    @property
    def role(self) -> str: ...
    @property
    def groups(self) -> int: ...
    @property
    def shape(self) -> str: ...


class _Ring(NamedTuple):
    """The ring that a monomer's own groups close, as a node of the net."""

    groups: int
    role: str = ""
    shape: str = "trigonal"


def net_of(route: str, monomers: Sequence[Node]) -> str:
    """The likely net: "chain" where all are ditopic, "unknown" where no one net is usual."""
    if route not in ROUTES:
        return UNKNOWN
    by_side: list[list[Node]] = [[one for one in monomers if one.role == role] for role in sides(route)]
    ring: list[Node] = [_Ring(len(ROUTES[route].roles))]
    nets = {_net(*pair) for pair in product(*[*by_side, ring][:2])}
    return nets.pop() if len(nets) == 1 else UNKNOWN


def _net(one: Node, other: Node) -> str:
    if one.groups == other.groups == 2:
        return CHAIN
    for name, (nodes, partners, _) in _NETS.items():
        for node, partner in ((one, other), (other, one)):
            if node.shape in nodes and partner.shape in partners:
                return name
    return UNKNOWN


def net_precedent(net: str) -> float:
    """From 0 for a chain to 1 for the honeycomb, the net of most COFs."""
    return _PRECEDENT.get(net, _PRECEDENT[UNKNOWN])


def amounts(route: str, monomers: Sequence[Node], shares: Sequence[int] = ()) -> tuple[int, ...]:
    """The fewest of each monomer that leave no group over. `shares` are molar, and compare within a role."""
    if route not in ROUTES:
        return (1,)
    parts, roles = list(zip(monomers, shares or [1] * len(monomers), strict=True)), ROUTES[route].roles
    common = {role: gcd(*(share for one, share in parts if one.role == role)) for role in roles}
    parts = [(one, share // common[one.role]) for one, share in parts]
    groups = {role: sum(one.groups * share for one, share in parts if one.role == role) for role in roles}
    links = lcm(*(groups[role] // gcd(groups[role], roles.count(role)) for role in roles))
    if len(monomers) > len(groups) and links > MOST_LINKS:
        raise LabError(
            f"That ratio needs a repeat unit of {links:,} links, and the limit is {MOST_LINKS}.",
            "Round it to small whole numbers, such as 1:5 for 17:83.",
        )
    return tuple(share * links * roles.count(one.role) // groups[one.role] for one, share in parts)
