"""The plane nets, and fitting rigid flat blocks together on one.

Every combination of the blocks' poses is scored at once. Least squares gives each block's turn and place, and
the cell, so what is left over says how badly that combination fails to close.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from math import gcd, lcm, prod
from typing import NamedTuple

import numpy as np

from coflab.chem.crystal.blocks import TOUCHING, Block, Pose
from coflab.chem.crystal.lattice import neighbours

TWO_PORES = "hcb with two pores"
MOST_COMBINATIONS = 5_000
SHORTLIST = 16  # The combinations that are also checked for blocks that overlap.
# What a fault at one joint costs, on the scale of `Pose.strain`.
PER_RADIAN_SQUARED, PER_ANGSTROM_SQUARED, CIS_CHAIN = 30.0, 1.0, 3.0


class Edge(NamedTuple):
    """An arm of one site that meets an arm of another, `image` cells away. Arms count anticlockwise."""

    site: int
    arm: int
    other: int
    other_arm: int
    image: tuple[int, int] = (0, 0)


class Net(NamedTuple):
    """One cell of a plane net."""

    name: str
    kinds: tuple[int, ...]  # Of each node. Nodes of one kind share a pose, which keeps the symmetry.
    edges: tuple[Edge, ...]
    stagger: tuple[float, float]  # How far the second layer of an AB stack is moved, along a and b.


def _net(name: str, kinds: tuple[int, ...], stagger: tuple[float, float], *edges: tuple[int, ...]) -> Net:
    joined = tuple(Edge(site, arm, other, its, (a, b)) for site, arm, other, its, a, b in edges)
    return Net(name, kinds, joined, stagger)


# The hexagonal nets are written for a cell of 60°.
_THIRD = (1 / 3, 1 / 3)
# fmt: off
NETS = (
    _net("hcb", (0, 1), _THIRD, (0, 0, 1, 0, 0, 0), (0, 1, 1, 1, -1, 0), (0, 2, 1, 2, 0, -1)),
    # For a node with one long arm. Its short arms close a small ring, and the large pores lie between.
    _net(TWO_PORES, (0,) * 6, _THIRD,
         (0, 1, 1, 2, 0, 0), (1, 1, 2, 2, 0, 0), (2, 1, 3, 2, 0, 0),
         (3, 1, 4, 2, 0, 0), (4, 1, 5, 2, 0, 0), (5, 1, 0, 2, 0, 0),
         (0, 0, 3, 0, 1, 0), (1, 0, 4, 0, 0, 1), (2, 0, 5, 0, -1, 1)),
    # For a node of three forks. Each fork is a corner of the honeycomb too, and neighbours are joined twice.
    _net("hcb", (0, 1), _THIRD,
         (0, 0, 1, 1, 0, 0), (0, 2, 1, 3, -1, 0), (0, 4, 1, 5, 0, -1),
         (0, 1, 1, 0, 0, 0), (0, 3, 1, 2, -1, 0), (0, 5, 1, 4, 0, -1)),
    _net("sql", (0,), (0.5, 0.5), (0, 0, 0, 2, 1, 0), (0, 1, 0, 3, 0, 1)),
    # A chequerboard, for two different nodes, or for a bent linker, which turns every other node.
    _net("sql", (0, 1), (0.5, 0.0),
         (0, 0, 1, 0, 0, 0), (0, 1, 1, 1, -1, 0), (0, 2, 1, 2, -1, -1), (0, 3, 1, 3, 0, -1)),
    _net("kgm", (0, 0, 0), _THIRD,
         (0, 0, 1, 1, 0, 0), (1, 0, 2, 1, 0, 0), (2, 0, 0, 1, 0, 0),
         (0, 2, 1, 3, -1, 0), (1, 2, 2, 3, 1, -1), (2, 2, 0, 3, 0, 1)),
    _net("hxl", (0,), _THIRD, (0, 0, 0, 3, 1, 0), (0, 1, 0, 4, 0, 1), (0, 2, 0, 5, -1, 1)),
    _net("kgd", (0, 1, 1), _THIRD,
         (0, 0, 1, 0, 0, 0), (0, 2, 1, 1, -1, 0), (0, 4, 1, 2, 0, -1),
         (0, 3, 2, 0, 0, 0), (0, 5, 2, 1, 1, 0), (0, 1, 2, 2, 0, 1)),
)
# fmt: on

Mixture = Sequence[tuple[Block | None, int]]  # Blocks with equal numbers of arms, and their molar shares.


class Plan(NamedTuple):
    """Which block goes on each site of a net, whose cell is repeated `cells` times along a."""

    net: Net
    cells: int
    blocks: list[Block]
    kinds: list[int]  # Of each site, as in `Net`. Linkers are -1.
    joints: list[Edge]


class Layout(NamedTuple):
    """A plan with every block in place."""

    plan: Plan
    points: list[np.ndarray]  # Of each site's atoms.
    orders: list[np.ndarray]  # For each site, the block's end that each arm is.
    a: complex
    b: complex
    bend: float  # Degrees, at the worst joint.
    cost: float


def arms_of(mixture: Mixture) -> int:
    """Return how many arms a mixture's blocks have. A missing block is a linker of no length."""
    block = mixture[0][0]
    if not block:
        return 2
    return block.arms


def plans(name: str, nodes: Mixture, partners: Mixture) -> Iterator[Plan]:
    """Yield the ways to share out these blocks over the net. The `partners` are linkers or other nodes."""
    has_linkers = arms_of(partners) == 2
    for net in NETS:
        arms = sum((edge.site == 0) + (edge.other == 0) for edge in net.edges)
        if net.name != name or arms != arms_of(nodes) or not (has_linkers or 1 in net.kinds):
            continue
        if has_linkers:
            slots = (len(net.kinds), len(net.edges))
        else:
            slots = (net.kinds.count(0), net.kinds.count(1))
        cells = lcm(*(_cells_for(side, count) for side, count in zip((nodes, partners), slots, strict=True)))
        on_nodes, on_partners = _fill_slots(nodes, slots[0] * cells), _fill_slots(partners, slots[1] * cells)
        if not has_linkers:
            yield _plan(net, cells, on_nodes + on_partners, [None] * (len(net.edges) * cells))
            continue
        shifts = [0]
        if len(partners) > 1:
            # Linkers of two lengths close only if the edges that alternate are those along a.
            shifts = list(range(0, len(on_partners), cells))
        for shift in shifts:
            yield _plan(net, cells, on_nodes, on_partners[shift:] + on_partners[:shift])


def _cells_for(mixture: Mixture, slots: int) -> int:
    """Return the fewest cells, with so many slots in each, that hold a mixture in its exact ratio."""
    shares = [share for _, share in mixture]
    total = sum(shares) // gcd(*shares)
    return total // gcd(total, slots)


def _fill_slots(mixture: Mixture, slots: int) -> list[Block | None]:
    """Return a block for each slot, in the mixture's ratio."""
    total = sum(share for _, share in mixture)
    return [block for block, share in mixture for _ in range(share * slots // total)]


def _plan(net: Net, cells: int, nodes: list[Block | None], linkers: list[Block | None]) -> Plan:
    """Join up the sites. Both lists have the copies of one node or edge together, cell after cell."""
    blocks = [block for block in nodes if block]
    kinds = [kind for kind in net.kinds for _ in range(cells)]
    joints = []
    for (edge, cell), linker in zip(product(net.edges, range(cells)), linkers, strict=True):
        along_a, other_cell = divmod(cell + edge.image[0], cells)
        site, arm = edge.site * cells + cell, edge.arm
        if linker:
            joints.append(Edge(site, arm, len(blocks), 0))
            site, arm = len(blocks), 1
            blocks.append(linker)
            kinds.append(-1)
        joints.append(
            Edge(site, arm, edge.other * cells + other_cell, edge.other_arm, (along_a, edge.image[1]))
        )
    return Plan(net, cells, blocks, kinds, joints)


def _placings(block: Block) -> list[Pose]:
    """Return a block's poses, either way up and with each arm first in turn, without repeats."""
    found: list[Pose] = []
    marks: list[np.ndarray] = []
    for flat in block.poses:
        for pose, first in product((flat, block.pose(flat.points.conj(), flat.strain)), range(block.arms)):
            order, joints, directions, sides = (np.roll(values, -first) for values in pose[1:5])
            mark = np.r_[np.r_[joints, 3 * directions, pose.points.mean()] / directions[0], sides]
            if not any(np.abs(mark - other).max() < 0.1 for other in marks):
                marks.append(mark)
                found.append(Pose(pose.points, order, joints, directions, sides, pose.strain))
    return found


def layouts(plan: Plan) -> list[Layout]:
    """Return the best few ways to lay out a plan."""
    site_classes = list(dict.fromkeys(zip(plan.kinds, plan.blocks, strict=True)))
    placings = {block: _placings(block) for block in set(plan.blocks)}
    options = [list(placings[block]) for _, block in site_classes]
    if plan.net.name == TWO_PORES:
        options[0] = [pose for pose in options[0] if np.abs(pose.joints).argmax() == 0]
    while prod(map(len, options)) > MOST_COMBINATIONS:
        max(options, key=len).pop()
    chosen = np.indices([*map(len, options)]).reshape(len(site_classes), -1)
    class_of = [site_classes.index(site_class) for site_class in zip(plan.kinds, plan.blocks, strict=True)]

    def at_joints(field: str) -> np.ndarray:
        """Return (2, joints, combinations) a field of the poses on both sides of each joint."""
        values = [
            np.array([getattr(pose, field) for pose in choices])[picks]
            for choices, picks in zip(options, chosen, strict=True)
        ]
        near = [values[class_of[joint.site]][:, joint.arm] for joint in plan.joints]
        far = [values[class_of[joint.other]][:, joint.other_arm] for joint in plan.joints]
        return np.array([near, far])

    turns, bends = _turns(plan, at_joints("directions"))
    places, gaps = _places(plan, at_joints("joints"), turns)
    a, b = places[-2:]
    strains = [
        np.array([pose.strain for pose in choices])[picks]
        for choices, picks in zip(options, chosen, strict=True)
    ]
    faults = PER_RADIAN_SQUARED * bends**2 + PER_ANGSTROM_SQUARED * gaps**2
    faults += CIS_CHAIN * (at_joints("sides").prod(axis=0) < 0)
    nodes = len(plan.net.kinds) * plan.cells
    area = np.maximum((a.conj() * b).imag / nodes, 1e-9)
    # Of layouts that close equally well, the most open and regular is taken, and then the smaller cell.
    total_strain = sum(strains[site_class] for site_class in class_of)
    costs = (faults.sum(axis=0) + total_strain) / nodes - 3 * np.log(area)
    costs += 10 * _unevenness(plan, places) + 0.3 * len(plan.net.kinds)
    found = []
    for best in np.argsort(costs.round(6), kind="stable")[:SHORTLIST]:
        poses = [options[site_class][chosen[site_class, best]] for site_class in class_of]
        layout = Layout(
            plan=plan,
            points=[pose.points * turns[site, best] + places[site, best] for site, pose in enumerate(poses)],
            orders=[pose.order for pose in poses],
            a=a[best],
            b=b[best],
            bend=float(np.degrees(np.abs(bends[:, best]).max())),
            cost=costs[best],
        )
        if area[best] > 1:
            found.append(layout._replace(cost=layout.cost + _overlap(layout) / nodes))
    return found


def _incidence(plan: Plan) -> np.ndarray:
    """Return (joints, sites), with 1 at the far site of each joint and -1 at the near one."""
    sites = np.eye(len(plan.blocks))
    return np.array([sites[joint.other] - sites[joint.site] for joint in plan.joints])


def _turns(plan: Plan, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (sites, combinations) each block's turn as a unit complex number, and the bend at each joint."""
    relative_turns = -directions[0] / directions[1]  # The far block's turn, relative to the near one's.
    known = {0: np.ones(relative_turns.shape[1], complex)}
    while len(known) < len(plan.blocks):
        for joint, relative in zip(plan.joints, relative_turns, strict=True):
            if joint.site in known:
                known.setdefault(joint.other, known[joint.site] * relative)
            elif joint.other in known:
                known[joint.site] = known[joint.other] / relative
    turns = np.array([known[site] for site in range(len(known))])
    near, far = [joint.site for joint in plan.joints], [joint.other for joint in plan.joints]
    bends = np.angle(relative_turns * turns[near] / turns[far])
    incidence = _incidence(plan)
    shared = np.linalg.pinv(incidence) @ bends
    return turns * np.exp(1j * shared), bends - incidence @ shared


def _places(plan: Plan, joints: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (sites + 2, combinations) each block's place and then a and b, and the gap at each joint."""
    near, far = [joint.site for joint in plan.joints], [joint.other for joint in plan.joints]
    offsets = joints[0] * turns[near] - joints[1] * turns[far]
    equations = np.hstack([_incidence(plan), [joint.image for joint in plan.joints]])
    places = np.linalg.pinv(equations) @ offsets
    return places, np.abs(equations @ places - offsets)


def _unevenness(plan: Plan, places: np.ndarray) -> np.ndarray:
    """Return (combinations,) the squared relative spread of the distances between joined blocks."""
    equations = np.hstack([_incidence(plan), [joint.image for joint in plan.joints]])
    lengths = np.abs(equations @ places)
    return lengths.var(axis=0) / lengths.mean(axis=0) ** 2


def _overlap(layout: Layout) -> float:
    """Return how far the atoms of different blocks overlap. Those that are bonded add a constant."""
    real = [points[block.is_real] for points, block in zip(layout.points, layout.plan.blocks, strict=True)]
    sites = np.repeat(np.arange(len(real)), [*map(len, real)])
    points = np.concatenate(real)
    positions = np.column_stack([points.real, points.imag, np.zeros(len(points))])
    vectors = np.array([[layout.a.real, layout.a.imag, 0], [layout.b.real, layout.b.imag, 0], [0, 0, 100]])
    pairs = neighbours(positions + np.array([0, 0, 50]), vectors, TOUCHING)
    pairs = pairs.where((sites[pairs.first] != sites[pairs.second]) | pairs.images.any(axis=1))
    return float(((TOUCHING - np.linalg.norm(pairs.spans(positions, vectors), axis=1)) ** 2).sum())
