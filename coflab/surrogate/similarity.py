"""How alike the values of one component are: the base kernels that every model here is built from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coflab.arrays import FRONTIER_COLUMNS, LAYOUT_COLUMNS, Component

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Each base kernel's share before any data, in the order of `Slot.kernels`.
MOLECULE_SHARES = {
    "constant": 0.35,
    "descriptors": 0.07,
    "layout": 0.11,
    "frontier levels": 0.02,
    "fragments": 0.31,
    "linear in descriptors": 0.10,
    "linear in fragments": 0.04,
}
LINEAR = slice(-2, None)
NUMBER_SHARES = {"constant": 0.6, "near": 0.2, "far": 0.2}
# For the kernels that follow the constant, in units of the typical distance between two values.
MOLECULE_LENGTHSCALES, NUMBER_LENGTHSCALES = (1.0, 1.5, 1.5), (1.0, 3.0)
LAYOUT_SLOPES = 0.3  # The layout's part in a molecule's own linear effect; the descriptors have the rest.
REDUNDANCY_POWER = 7  # Two descriptors count as half the same at |r| = 0.9.
DENSE_CELLS = 4_000_000  # Up to this size, a dense copy of the other side's counts is the quicker way.


@dataclass(frozen=True)
class Slot:
    """A component, scaled for comparing its values. Shapes are as in `Component`."""

    # Each (m, d) and centred, with a mean squared distance of 1 between rows: for a molecule, its
    # descriptors, its layout and its frontier levels; for a number, that number.
    families: tuple[np.ndarray, ...]
    fragments: csr_array | None  # (m, F) counts
    usual: np.ndarray  # (F,) the component's mean counts
    scatter: float  # and the mean squared distance of its counts from those

    @classmethod
    def of(cls, component: Component) -> Slot:
        values = component.descriptors
        if component.fragments is None:
            return cls((_scaled(values),), None, np.zeros(0), 1.0)
        families = (
            np.delete(values, LAYOUT_COLUMNS, axis=1),
            values[:, LAYOUT_COLUMNS],
            values[:, FRONTIER_COLUMNS],
        )
        usual = component.fragments.sum(axis=0) / len(values)
        scatter = component.fragments.power(2).sum() / len(values) - usual @ usual
        return cls(
            tuple(map(_scaled, families)), component.fragments, usual, scatter if scatter > 1e-9 else 1.0
        )

    def __len__(self) -> int:
        return len(self.families[0])

    def __getitem__(self, values: np.ndarray) -> Slot:
        fragments = None if self.fragments is None else self.fragments[values]
        return replace(self, families=tuple(family[values] for family in self.families), fragments=fragments)

    def covering(self, values: np.ndarray) -> tuple[Slot, np.ndarray]:
        """A slot to work on in place of `self[values]`, without its repeats, and where `values` are in it."""
        if len(values) >= len(self):
            return self, values
        distinct, where = np.unique(values, return_inverse=True)
        return self[distinct], where

    @property
    def shares(self) -> np.ndarray:
        return np.array(list((NUMBER_SHARES if self.fragments is None else MOLECULE_SHARES).values()))

    @cached_property
    def descriptors(self) -> np.ndarray:
        """(m, d) the inputs of a linear effect, with a mean square of 1 for a row."""
        if self.fragments is None:
            return 2**0.5 * self.families[0]
        general, layout, _ = self.families
        return np.hstack([(2 - 2 * LAYOUT_SLOPES) ** 0.5 * general, (2 * LAYOUT_SLOPES) ** 0.5 * layout])

    def kernels(self, other: Slot) -> np.ndarray:
        """(J, m, m') the base kernels between these values and `other`'s."""
        distances = [squared_distances(*pair) for pair in zip(self.families, other.families, strict=True)]
        constant = np.ones_like(distances[0])
        if self.fragments is None:
            return np.array([constant, *(matern(distances[0] / length**2) for length in NUMBER_LENGTHSCALES)])
        smooth = [
            matern(one / length**2) for one, length in zip(distances, MOLECULE_LENGTHSCALES, strict=True)
        ]
        linear = 2 * self.families[0] @ other.families[0].T
        return np.array([constant, *smooth, self._tanimoto(other), linear, self._contributions(other)])

    def variances(self, shares: np.ndarray) -> np.ndarray:
        """(m,) the diagonal of the base kernels mixed by `shares`. All but the linear ones are 1 there."""
        if self.fragments is None:
            return np.ones(len(self))
        of_counts = self.fragments.power(2).sum(axis=1) - 2 * self._counts.overlap
        linear = [2 * (self.families[0] ** 2).sum(axis=1), of_counts / self.scatter]
        return 1 + shares[LINEAR] @ (np.array(linear) - 1)

    def correlation(self, these: np.ndarray, other: Slot) -> np.ndarray:
        """(n, m') between the values `these` and `other`'s before any data, without the linear kernels."""
        shares = self.shares
        if self.fragments is not None:
            shares[LINEAR] = 0
        slot, where = self.covering(these)
        return np.tensordot(shares / shares.sum(), slot.kernels(other), 1)[where]

    @cached_property
    def _counts(self) -> _Counts:
        assert self.fragments is not None
        overlap = self.fragments @ self.usual - self.usual @ self.usual / 2
        return _Counts(self.fragments, self.fragments.sqrt(), self.fragments.sum(axis=1), overlap)

    def _tanimoto(self, other: Slot) -> np.ndarray:
        shared = _products(self._counts.roots, other._counts.roots)
        either = self._counts.totals[:, None] + other._counts.totals - shared
        return np.divide(shared, either, out=np.ones_like(shared, float), where=either > 0)

    def _contributions(self, other: Slot) -> np.ndarray:
        """Products of the centred counts: the kernel of a sum of group contributions."""
        left, right = self._counts, other._counts
        return (_products(left.plain, right.plain) - left.overlap[:, None] - right.overlap) / self.scatter


class _Counts(NamedTuple):
    plain: csr_array
    roots: csr_array  # so that a tenth phenyl adds less than a first
    totals: np.ndarray  # (m,)
    overlap: np.ndarray  # (m,) what centring takes from a product with this row, so that rows stay sparse


def _products(left: csr_array, right: csr_array) -> np.ndarray:
    small = right.shape[0] * right.shape[1] <= DENSE_CELLS
    return left @ right.T.toarray() if small else (left @ right.T).toarray()


def squared_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    lengths = [np.einsum("ij,ij->i", one, one) for one in (left, right)]
    return np.maximum(lengths[0][:, None] + lengths[1] - 2 * (left @ right.T), 0)


def matern(squared: np.ndarray) -> np.ndarray:
    """The Matérn 5/2 kernel of squared distances."""
    r = np.sqrt(5 * squared)
    return (1 + r * (1 + r / 3)) * np.exp(-r)


def _scaled(descriptors: np.ndarray) -> np.ndarray:
    """Columns scaled by their range, with a set of near copies weighing as much as one."""
    spread = np.ptp(descriptors, axis=0)
    varies = spread > 1e-9 * np.abs(descriptors).max(axis=0)
    if not varies.any():
        return np.zeros((len(descriptors), 0))
    scaled = (descriptors[:, varies] - descriptors[:, varies].min(axis=0)) / spread[varies]
    scaled -= scaled.mean(axis=0)
    unit = scaled / np.linalg.norm(scaled, axis=0)
    scaled /= np.sqrt((np.abs(unit.T @ unit) ** REDUNDANCY_POWER).sum(axis=0))
    return scaled / np.sqrt(2 * scaled.var(axis=0).sum())
