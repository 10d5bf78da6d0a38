"""Molecules as plain graphs, and the fragment counts of a framework that is made of them.

Start at `monomer_counts`. A fragment is an atom's environment of radius 0 to 2. Its name is built from sorted
atom labels, so it is the same in every RDKit release and for every way of writing the molecule, and two
environments never share one. Nothing here needs RDKit.

An environment of radius 2 sees at most two atoms of the partner: its N or CH and the atom that bears it.
Partners that show the same two atoms are of one class, and a monomer is counted once for each class.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest
from math import lcm
from typing import NamedTuple

from coflab.chem.linkages import ALDEHYDE, AMINE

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

IMINE, ENAMINE = "=", "-"  # The bond from N to C in each kind of link.
SIDES = (AMINE, ALDEHYDE)  # A monomer of another role takes the side that it has in its reaction.
MOST_CUTS = 6  # The published method trains on a handful of representations of each COF.
# The three bonds of a link: from N to its bearer, from N to C, and from C to its bearer.
_BEHIND_N, _LINK, _BEHIND_C = "N-X", "N=C", "C-Y"

Counts = dict[str, float]
Port = tuple[int, str, int, str]  # the N or CH, its bond to the partner, the atom that bears it, that bond
End = tuple[str, str, str, str]  # the link's bond, the N or CH's label, its next bond, the bearer's label
# The distinct ends of a monomer, each in every form that the monomer has, and their shares of its groups.
PartnerClass = tuple[tuple[tuple[End, ...], float], ...]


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


class Seam(NamedTuple):
    """A class of equivalent bonds at which a framework can be cut. Amounts are per link."""

    bonds: float
    fragments: dict[tuple[str, int], float]  # by name, and by how many of these bonds it holds

    def lost(self, share_cut: float) -> Iterator[tuple[str, float]]:
        """Yield each fragment and how much of it breaks, on average, if this share of the bonds is cut."""
        for (name, held), count in self.fragments.items():
            yield name, count * (1 - (1 - share_cut) ** held)


class Seams(NamedTuple):
    """A monomer's seams: the three bonds of the link, by name, and its backbone's, by number."""

    by_key: dict[Hashable, Seam]
    groups: int  # its linking groups


class Half(NamedTuple):
    """An amine or an aldehyde as it sits in a framework, with a port for each of its links."""

    graph: Graph
    ports: list[Port]
    figures: Figures


class Piece(NamedTuple):
    """One side of a framework of another route. Where a monomer links to itself, side 0 is the new ring."""

    route: str
    side: int
    smiles: str


class Share(NamedTuple):
    """The fragment counts and the figures that a piece brings to a framework, per link."""

    counts: dict[str, float]
    figures: Figures
    core: str  # With NH2 or CHO for its linking groups, so that it is described alike in every linkage.


class Cell(NamedTuple):
    """Two copies of a unit, each bonded to the other wherever it was cut."""

    graph: Graph
    backbone: list[tuple[int, int]]  # the bonds where it could be cut
    cuts: int  # how many of them must be
    figures: Figures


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


def monomer_counts(forms: Sequence[Half], classes: Sequence[PartnerClass]) -> list[Counts]:
    """Count the environments centred in this monomer, per link, for each class of partner."""
    cores: dict[int, Counter[str]] = {}  # Atoms too deep to see a partner are counted once for each form.
    variants = []
    for partners in classes:
        counts: Counts = defaultdict(float)
        for half, around, weight in _linked(forms, partners):
            outer = {atom for port in half.ports for atom in (port[0], port[2])}
            if id(half) not in cores:
                cores[id(half)] = around.around(set(range(len(half.graph.labels))) - outer)
            for part in (cores[id(half)], around.around(outer)):
                for name, count in part.items():
                    counts[name] += count * weight
        variants.append(counts)
    return variants


def cell_counts(cell: Cell) -> Counts:
    """Count the environments of a closed unit, per link."""
    atoms = len(cell.graph.labels)
    counts = Environments(cell.graph).around(range(atoms))
    return {name: count * cell.figures.atoms / atoms for name, count in counts.items()}


def partner_class(forms: Sequence[Half]) -> PartnerClass:
    """Return all that a partner's fragments can see of this monomer."""
    tally = Counter(zip(*map(_ends, forms), strict=True))
    return tuple((end, count / tally.total()) for end, count in sorted(tally.items()))


def _ends(half: Half) -> list[End]:
    labels = half.graph.labels
    return [(link, labels[atom], bond, labels[bearer]) for atom, link, bearer, bond in half.ports]


def form_for(forms: Sequence[Half], end: Sequence[End]) -> Half:
    """Return the form that a monomer takes when it is linked to this end."""
    link = end[0][0]
    if link == IMINE:
        return forms[0]
    return forms[-1]


def _linked(forms: Sequence[Half], partners: PartnerClass) -> Iterator[tuple[Half, Environments, float]]:
    """Link each kind of end to all of the monomer's groups in turn.

    Yield the monomer's form, the environments of the result, and the weight of one atom per link.
    """
    for end, share in partners:
        half = form_for(forms, end)
        by_link = {form_end[0]: form_end for form_end in end}
        labels, bonds = list(half.graph.labels), list(half.graph.bonds)
        for atom, link, _, _ in half.ports:
            _, near, bond, far = by_link[link]
            bonds += [(atom, len(labels), link, False), (len(labels), len(labels) + 1, bond, False)]
            labels += [near, far]
        yield half, Environments(Graph(labels, bonds, half.graph.tight)), share / len(half.ports)


def _seam(around: Environments, bonds: Sequence[tuple[int, int]], own: int, weight: float) -> Seam:
    held = Counter(found for bond in bonds for found in around.holding(*bond) if found[0] < own)
    fragments: dict[tuple[str, int], float] = defaultdict(float)
    for environment, times in held.items():
        fragments[around.name(environment), times] += weight
    return Seam(len(bonds) * weight, fragments)


def _by_symmetry(around: Environments, bonds: Sequence[Sequence[int]]) -> list[list[tuple[int, int]]]:
    """Group the bonds that no fragment can tell apart."""
    classes = defaultdict(list)
    for begin, end in bonds:
        classes[tuple(sorted([around.name((begin, 2)), around.name((end, 2))]))].append((begin, end))
    return [classes[key] for key in sorted(classes)]


def monomer_seams(role: str, forms: Sequence[Half], partners: PartnerClass) -> Seams:
    """Return a monomer's seams, when it is linked to this class of partner."""
    first = forms[0]
    ends = [port[0] for port in first.ports]
    inner = [bond for bond in backbone(first.graph, ends) if not set(bond) & set(ends)]
    classes: dict[Hashable, list[tuple[int, int]]] = {}
    classes.update(enumerate(_by_symmetry(Environments(first.graph), inner)))
    if role == AMINE:
        near, far = _BEHIND_N, _BEHIND_C
    else:
        near, far = _BEHIND_C, _BEHIND_N
    own = len(first.graph.labels)
    classes[near] = sorted({(min(port[0], port[2]), max(port[0], port[2])) for port in first.ports})
    classes[_LINK] = [(atom, own + 2 * place) for place, atom in enumerate(ends)]
    classes[far] = [(own + 2 * place, own + 2 * place + 1) for place in range(len(ends))]

    seams: dict[Hashable, Seam] = {}
    for _, around, weight in _linked(forms, partners):
        for key, bonds in classes.items():
            seam = _seam(around, bonds, own, weight)
            if key in seams:
                for fragment, count in seams[key].fragments.items():
                    seam.fragments[fragment] += count
                seam = Seam(seam.bonds + seams[key].bonds, seam.fragments)
            seams[key] = seam
    return Seams(seams, groups=len(ends))


def pair_losses(of_amine: Seams, of_aldehyde: Seams) -> list[list[tuple[str, float]]]:
    """Return, for each way to cut a pair's framework, the fragments that the repeat unit then lacks."""
    links = lcm(of_amine.groups, of_aldehyde.groups)
    monomers = links // of_amine.groups + links // of_aldehyde.groups
    open_links = links - (monomers - 1)  # The rest hold the unit together.
    amine, aldehyde = of_amine.by_key, of_aldehyde.by_key
    ways: list[tuple[Seam, ...]] = [
        (amine[_BEHIND_N], aldehyde[_BEHIND_N]),
        (amine[_LINK], aldehyde[_LINK]),
        (aldehyde[_BEHIND_C], amine[_BEHIND_C]),
    ]
    inner = [[seam for key, seam in seams.items() if isinstance(key, int)] for seams in (amine, aldehyde)]
    ways += [(seam,) for both in zip_longest(*inner) for seam in both if seam]
    return _losses(ways, open_links / links)


def cell_losses(cell: Cell) -> list[list[tuple[str, float]]]:
    """Return, for each way to cut a closed unit, the fragments that the repeat unit then lacks."""
    around = Environments(cell.graph)
    atoms = len(cell.graph.labels)
    weight = cell.figures.atoms / atoms
    seams = [_seam(around, bonds, atoms, weight) for bonds in _by_symmetry(around, cell.backbone)]
    return _losses([(seam,) for seam in seams], cell.cuts * weight)


def _losses(ways: list[tuple[Seam, ...]], cuts_per_link: float) -> list[list[tuple[str, float]]]:
    # A class with fewer bonds than the unit needs cuts cannot free it from its neighbours.
    enough = [way for way in ways if way[0].bonds >= cuts_per_link - 1e-9][:MOST_CUTS]
    shares = [(way, min(cuts_per_link / way[0].bonds, 1)) for way in enough]
    return [[loss for seam in way for loss in seam.lost(share)] for way, share in shares]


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
