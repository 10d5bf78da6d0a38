"""A periodic structure as plain arrays and as a CIF, and what can be measured on one. Lengths are in Å."""

from collections import Counter
from dataclasses import astuple, dataclass, replace
from itertools import product
from typing import NamedTuple

import gemmi
import numpy as np
from scipy.spatial import KDTree

CLOSEST_LAYERS = 3.4  # As in graphite.
GRID_STEP = 0.7  # Of the first search for a pore's centre. A finer one follows.
NEAREST = 8  # The nearest surface belongs to one of this many nearest atoms.

DISPLACEMENT = 0.05  # U_iso in Å², a usual value for an organic solid at room temperature.


@dataclass(frozen=True)
class Cell:
    """The edges of a unit cell in Å, and its angles in degrees."""

    a: float
    b: float
    c: float
    alpha: float
    beta: float
    gamma: float


class Pore(NamedTuple):
    """The widest channel through the layers: its centre, and its width between van der Waals surfaces."""

    x: float
    y: float
    width: float


class Pairs(NamedTuple):
    """Pairs of atoms. The second of each lies in the cell that is `images` (p, 3) cells away."""

    first: np.ndarray
    second: np.ndarray
    images: np.ndarray

    def spans(self, positions: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return (p, 3) the vector from the first atom of each pair to the second."""
        return positions.take(self.second, 0) - positions.take(self.first, 0) + self.images @ vectors

    def where(self, kept: np.ndarray) -> "Pairs":
        """Return the pairs that the (p,) mask keeps."""
        return Pairs(self.first[kept], self.second[kept], self.images[kept])


@dataclass(frozen=True, eq=False)
class Crystal:
    """One unit cell of flat layers, which lie in the xy plane with `a` along x."""

    net: str
    elements: np.ndarray  # (n,) atomic numbers
    positions: np.ndarray  # (n, 3)
    vectors: np.ndarray  # (3, 3), with a, b and c as rows
    bonds: Pairs
    layers: int = 1

    @property
    def cell(self) -> Cell:
        """The cell's edges and angles."""
        a, b, c = np.linalg.norm(self.vectors, axis=1).round(3).tolist()
        gamma = float(np.degrees(np.arctan2(self.vectors[1, 1], self.vectors[1, 0])))
        return Cell(a=a, b=b, c=c, alpha=90.0, beta=90.0, gamma=round(gamma, 2))

    @property
    def symbols(self) -> list[str]:
        """Each atom's element."""
        return [gemmi.Element(number).name for number in self.elements.tolist()]

    @property
    def radii(self) -> np.ndarray:
        """The (n,) van der Waals radii."""
        return np.array([gemmi.Element(number).vdw_r for number in self.elements.tolist()])


def neighbours(positions: np.ndarray, vectors: np.ndarray, cutoff: float) -> Pairs:
    """Return every pair of atoms within `cutoff` of each other, once, across the cell's faces too."""
    inverse = np.linalg.inv(vectors)
    home, fractions = np.divmod(positions @ inverse, 1)
    margin = cutoff * np.linalg.norm(inverse, axis=0)
    images = np.array(list(product(*(range(-cells, cells + 1) for cells in np.ceil(margin).astype(int)))))
    tiled = fractions + images[:, None]
    image, atom = np.nonzero((np.abs(tiled - 0.5) <= 0.5 + margin).all(axis=2))
    close = KDTree(fractions @ vectors).sparse_distance_matrix(
        KDTree(tiled[image, atom] @ vectors), cutoff, output_type="ndarray"
    )
    first, second, image = close["i"], atom[close["j"]], image[close["j"]]
    is_once = (first < second) | ((first == second) & (image > len(images) // 2))
    return Pairs(first, second, images[image] + home[first] - home[second]).where(is_once)


def clearance(points: np.ndarray, atoms: np.ndarray, radii: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return (m,) how far each of the (m, 2) points is from the nearest atom's surface, seen along c."""
    plane = vectors[:2, :2]
    inverse = np.linalg.inv(plane)
    images = np.array(list(product((-1, 0, 1), repeat=2)))
    tiled = (atoms[:, :2] @ inverse % 1 + images[:, None]).reshape(-1, 2) @ plane
    distances, nearest = KDTree(tiled).query(points @ inverse % 1 @ plane, NEAREST)
    return (distances - radii[nearest % len(atoms)]).min(axis=1)


def square_grid(half_width: float, count: int) -> np.ndarray:
    """Return (count², 2) evenly spaced points around the origin."""
    steps = np.linspace(-half_width, half_width, count)
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)


def widest_pore(crystal: Crystal) -> Pore:
    """Return the widest circle that touches no atom when the crystal is seen along c."""
    walls = crystal.positions, crystal.radii, crystal.vectors
    count = int(max(crystal.cell.a, crystal.cell.b) / GRID_STEP)
    points = (square_grid(0.5, count) + 0.5) @ crystal.vectors[:2, :2]
    points = points[clearance(points, *walls).argmax()] + square_grid(GRID_STEP, 21)
    room = clearance(points, *walls)
    x, y = points[room.argmax()].tolist()
    return Pore(x=x, y=y, width=max(2 * float(room.max()), 0.0))


def staggered(layer: Crystal, shift: np.ndarray) -> Crystal:
    """Return the AB stack, in which every other layer is moved by the (3,) `shift` in its plane.

    The layers are rigid, and as close as they can be without their atoms overlapping.
    """
    count = len(layer.elements)
    both = np.vstack([layer.positions, layer.positions + shift])
    radii = np.tile(layer.radii, 2) * 0.9  # Atoms in a crystal are pressed a little inside their radii.
    far_apart = np.vstack([layer.vectors[:2], [0, 0, 100]])
    pairs = neighbours(both * [1, 1, 0], far_apart, 2 * radii.max())
    pairs = pairs.where((pairs.first < count) & (pairs.second >= count))
    spans = pairs.spans(both, far_apart)
    overlap = (radii[pairs.first] + radii[pairs.second]) ** 2 - (spans[:, :2] ** 2).sum(axis=1)
    needed = np.sqrt(overlap[overlap > 0]) + np.abs(spans[overlap > 0, 2])
    spacing = needed.max(initial=CLOSEST_LAYERS)
    both[count:, 2] += spacing
    first, second, images = layer.bonds
    return replace(
        layer,
        elements=np.tile(layer.elements, 2),
        positions=both,
        vectors=np.vstack([layer.vectors[:2], [0, 0, 2 * spacing]]),
        bonds=Pairs(np.r_[first, first + count], np.r_[second, second + count], np.vstack([images, images])),
        layers=2,
    )


def small_structure(crystal: Crystal) -> gemmi.SmallStructure:
    """Return the crystal in space group P1, with its atoms inside the cell."""
    structure = gemmi.SmallStructure()
    structure.cell = gemmi.UnitCell(*astuple(crystal.cell))
    structure.spacegroup_hm = "P 1"
    structure.determine_and_set_spacegroup("H2")
    # The first layer is lifted off the cell's face, so that viewers do not cut it in two.
    lifted = crystal.positions @ np.linalg.inv(crystal.vectors) + [0, 0, 0.5 / crystal.layers]
    seen: Counter[str] = Counter()
    for symbol, fractions in zip(crystal.symbols, (lifted.round(6) % 1).tolist(), strict=True):
        seen[symbol] += 1
        site = gemmi.SmallStructure.Site()
        site.label = f"{symbol}{seen[symbol]}"
        site.type_symbol = symbol
        site.element = gemmi.Element(symbol)
        site.fract = gemmi.Fractional(*fractions)
        site.u_iso = DISPLACEMENT
        structure.add_site(site)
    return structure


def cell_contents(crystal: Crystal) -> str:
    """Return the formula of one cell in Hill order, spaced as a CIF has it: "C36 H24 N6"."""
    counts = Counter(crystal.symbols)
    order = sorted(counts, key=lambda symbol: (symbol != "C", symbol != "H", symbol))
    terms = []
    for symbol in order:
        if counts[symbol] > 1:
            terms.append(f"{symbol}{counts[symbol]}")
        else:
            terms.append(symbol)
    return " ".join(terms)


def cif_text(crystal: Crystal, name: str, description: str) -> str:
    """Return a CIF whose data block is called `name`, which must have no spaces."""
    structure = small_structure(crystal)
    structure.name = name
    block = structure.make_cif_block()
    # Version 1.1 of the format, which most programs read, allows only ASCII.
    plain = " ".join(description.encode("ascii", "replace").decode().split())
    block.set_pair("_chemical_name_common", gemmi.cif.quote(plain))
    block.set_pair("_audit_creation_method", gemmi.cif.quote("coflab: an idealised model, not a refinement"))
    block.set_pair("_chemical_formula_sum", gemmi.cif.quote(cell_contents(crystal)))
    block.set_pair("_cell_formula_units_Z", "1")
    block.set_pair("_space_group_IT_number", "1")
    block.init_loop("_space_group_symop_", ["operation_xyz"]).add_row(["x,y,z"])
    return block.as_string()
