"""Molecules as plain graphs and figures, and their Morgan environments spelled out as SMARTS.

An environment's name is built from sorted atom labels, so it is the same in every RDKit release and for
every way of writing the molecule, and two environments never share one.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# The kinds of atom that `Figures` counts, as SMARTS.
COMPOSITION = {
    "nitrogen": "[#7]",
    "oxygen": "[#8]",
    "sulfur": "[#16,#34]",
    "halogen": "[F,Cl,Br,I]",
    "saturated": "[CX4,SiX4]",
    "aromatic": "a",
    "ring nitrogen": "[nX2]",
    "ketone": "[OX1]=[#6]([#6])[#6]",
    "acceptor": "[$([N+](=O)[O-]),$([SX4](=O)=O),$(N#C),$([#6](=O)[#7])]",
    "ether or phenol": "[OX2]",
    "tertiary nitrogen": "[#7X3H0+0]",
    "hydrogen bond donor": "[#7,#8;!H0]",
}

Bond = tuple[int, int, str, bool]  # two atoms, a SMARTS bond, and whether it is in a ring
Environment = tuple[int, int]  # centre and radius


class Graph(NamedTuple):
    """A molecule's heavy atoms and their bonds, in plain values that can be cached as JSON."""

    labels: list[str]  # SMARTS for each atom: element, hydrogens, degree, ring and charge
    bonds: list[Bond]
    tight: list[int]  # atoms of 3- and 4-rings, whose second shell would meet itself

    def own(self, atoms: int) -> "Graph":
        """Return the graph of the first `atoms` atoms, with the labels that they have in the whole."""
        return Graph(
            self.labels[:atoms],
            [bond for bond in self.bonds if bond[0] < atoms and bond[1] < atoms],
            [atom for atom in self.tight if atom < atoms],
        )


class Figures(NamedTuple):
    """The size, polarity, levels and composition of a framework or of one half of it.

    Amounts are per link. Levels are in units of |β|, upwards from a carbon p orbital.
    """

    atoms: float
    log_p: float
    most_positive: float
    most_negative: float
    homo: float
    lumo: float
    hydrogens: float
    composition: list[float]


class Environments:
    """The environments of radius 0 to 2 in a graph."""

    def __init__(self, graph: Graph) -> None:
        self._labels = graph.labels
        self._tight = set(graph.tight)
        self._names: dict[Environment, str] = {}
        self.neighbours: list[list[tuple[int, str]]] = [[] for _ in graph.labels]
        for begin, end, symbol, _ in graph.bonds:
            self.neighbours[begin].append((end, symbol))
            self.neighbours[end].append((begin, symbol))

    def around(self, centres: Iterable[int]) -> Counter[str]:
        """Count each environment that is centred on one of these atoms."""
        return Counter(self.name((atom, radius)) for atom in centres for radius in self._radii(atom))

    def holding(self, begin: int, end: int) -> Iterator[Environment]:
        """Yield the environments that hold the bond between two atoms, which must not be in a ring."""
        for atom, across in ((begin, end), (end, begin)):
            yield from ((atom, radius) for radius in self._radii(atom)[1:])
            for neighbour, _ in self.neighbours[atom]:
                if neighbour != across and 2 in self._radii(neighbour):
                    yield neighbour, 2

    def name(self, environment: Environment) -> str:
        """Return the environment as SMARTS that begins with its centre."""
        if environment not in self._names:
            atom, radius = environment
            if radius == 2:
                shell = [f"({bond}{self.shell(other, atom)})" for other, bond in self.neighbours[atom]]
                self._names[environment] = self._labels[atom] + "".join(sorted(shell))
            elif radius == 1:
                self._names[environment] = self.shell(atom, atom)
            else:
                self._names[environment] = self._labels[atom]
        return self._names[environment]

    def shell(self, atom: int, behind: int) -> str:
        """Return SMARTS for an atom and its neighbours, other than the one `behind` it."""
        labels = self._labels
        shell = [f"({bond}{labels[other]})" for other, bond in self.neighbours[atom] if other != behind]
        return labels[atom] + "".join(sorted(shell))

    def _radii(self, atom: int) -> tuple[int, ...]:
        """Return the radii that count. As in a Morgan fingerprint, one that adds nothing is left out."""
        near = self.neighbours[atom]
        if len(near) > 1 and atom not in self._tight:
            for other, _ in near:
                if len(self.neighbours[other]) > 1:
                    return 0, 1, 2
        if near:
            return 0, 1
        return (0,)


def backbone(graph: Graph, ends: list[int]) -> list[tuple[int, int]]:
    """Return the bonds outside rings that lie between two of `ends`, where a framework can be cut."""
    neighbours: list[list[tuple[int, bool]]] = [[] for _ in graph.labels]
    for begin, end, _, ring in graph.bonds:
        neighbours[begin].append((end, ring))
        neighbours[end].append((begin, ring))
    # A breadth-first search from the first end, and then the way back from each of the others.
    came_from = {ends[0]: (ends[0], True)}
    queue = [ends[0]]
    for atom in queue:
        for other, ring in neighbours[atom]:
            if other not in came_from:
                came_from[other] = atom, ring
                queue.append(other)
    bonds = {}
    for atom in ends[1:]:
        while atom != ends[0]:
            previous, ring = came_from[atom]
            if not ring:
                bonds[previous, atom] = True
            atom = previous
    return list(bonds)
