"""Fragment counts of a framework: from its two monomers, or from a repeat unit joined to itself.

An environment of radius 2 sees at most two atoms of the partner: its N or CH and the atom that bears it.
Partners that show the same two atoms are of one class, and a monomer is counted once for each class.
Nothing here needs RDKit.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from coflab.chem.features.graphs import Environments, Figures, Graph, backbone
from coflab.chem.linking.linkages import ALDEHYDE, AMINE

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


class Seam(NamedTuple):
    """A class of equivalent bonds at which a framework can be cut. Amounts are per link."""

    bonds: float
    fragments: dict[tuple[str, int], float]  # by name, and by how many of these bonds it holds

    def lost(self, share_cut: float) -> Iterator[tuple[str, float]]:
        """Yield each fragment and how much of it breaks, on average, if this share of the bonds is cut."""
        for (name, held), count in self.fragments.items():
            yield name, count * (1 - (1 - share_cut) ** held)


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


def monomer_seams(role: str, forms: Sequence[Half], partners: PartnerClass) -> dict[Hashable, Seam]:
    """Return a monomer's seams: the three bonds of the link, by name, and its backbone's, by number."""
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
    return seams


def pair_losses(
    amine: dict[Hashable, Seam], aldehyde: dict[Hashable, Seam], cuts_per_link: float
) -> list[list[tuple[str, float]]]:
    """Return, for each way to cut a pair's framework, the fragments that the repeat unit then lacks."""
    ways: list[tuple[Seam, ...]] = [
        (amine[_BEHIND_N], aldehyde[_BEHIND_N]),
        (amine[_LINK], aldehyde[_LINK]),
        (aldehyde[_BEHIND_C], amine[_BEHIND_C]),
    ]
    inner = [[seam for key, seam in seams.items() if isinstance(key, int)] for seams in (amine, aldehyde)]
    ways += [(seam,) for both in zip_longest(*inner) for seam in both if seam]
    return _losses(ways, cuts_per_link)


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
