"""The base kernels that every model here is built from, and the prior that they give before any data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from coflab.arrays import LAYOUT, LEVELS, Component, Joint, Rows, Space, distinct_indices
from coflab.search_defaults import LEARNED, Learned

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The base kernels that follow the constant, in the order of `Slot.kernels`, by their names in `Learned`.
SMOOTH = ("descriptors", "layout", "levels")
MOLECULE_KERNELS = (*SMOOTH, "fragments", "linear_descriptors", "linear_fragments")
FAR = 3.0  # A number has two Matérn kernels, and the second has this many times the lengthscale.
CATEGORY_ODDS = 0.8  # Two labels are taken to be about as alike as two unrelated molecules.
LAYOUT_SLOPES = 0.3  # The layout's part in a molecule's own linear effect; the descriptors have the rest.
REDUNDANCY_POWER = 7  # Two descriptors count as half the same at |r| = 0.9.
FIRST_SLOPES = 0.04  # The variance of the linear effects in choosing a first batch.
DENSE_CELLS = 4_000_000  # Up to this size, a dense copy of the other side's counts is the quicker way.

# Every fold of a validation scales the same components.
_SLOTS: WeakKeyDictionary[Component, Slot] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Slot:
    """A component, scaled for comparing its values. Shapes are as in `Component`."""

    # Each (m, d) and centred, with a mean squared distance of 1 between rows: for a molecule, its
    # descriptors, its layout and its frontier levels; for a number, that number; for a label, one-hot.
    families: tuple[np.ndarray, ...]
    fragments: csr_array | None  # (m, F) counts
    usual: np.ndarray  # (F,) the component's mean counts
    scatter: float  # the mean squared distance of its counts from `usual`
    is_category: bool = False

    @classmethod
    def of(cls, component: Component) -> Slot:
        """Return the component's slot, which is scaled once and remembered."""
        if component not in _SLOTS:
            _SLOTS[component] = cls._scaled(component)
        return _SLOTS[component]

    @classmethod
    def _scaled(cls, component: Component) -> Slot:
        values = component.descriptors
        if component.is_category:
            one_hot = (values - values.mean(axis=0)) / 2**0.5
            return cls((one_hot,), fragments=None, usual=np.zeros(0), scatter=1.0, is_category=True)
        if component.span:
            # As if the values were spread evenly, so that the scale does not follow those tried so far.
            low, high = component.span
            scaled = 6**0.5 * (values - (low + high) / 2) / (high - low)
            return cls((scaled,), fragments=None, usual=np.zeros(0), scatter=1.0)
        if component.fragments is None:
            return cls((_scaled(values),), fragments=None, usual=np.zeros(0), scatter=1.0)
        layout, levels = component.families[LAYOUT], component.families[LEVELS]
        families = np.delete(values, layout, axis=1), values[:, layout], values[:, levels]
        usual = component.fragments.sum(axis=0) / len(values)
        scatter = component.fragments.power(2).sum() / len(values) - usual @ usual
        if scatter <= 1e-9:  # Every value has the same counts.
            scatter = 1.0
        return cls(tuple(map(_scaled, families)), fragments=component.fragments, usual=usual, scatter=scatter)

    def __len__(self) -> int:
        return len(self.families[0])

    def __getitem__(self, values: np.ndarray) -> Slot:
        families = tuple(family[values] for family in self.families)
        if self.fragments is None:
            return replace(self, families=families)
        return replace(self, families=families, fragments=self.fragments[values])

    def covering(self, values: np.ndarray) -> tuple[Slot, np.ndarray]:
        """Return a slot that holds all of `values` (n,) without repeats, and (n,) where they are in it."""
        distinct, where = distinct_indices(values)
        if 2 * len(distinct) > len(self):  # What was worked out for the whole slot then serves again.
            return self, values.astype(int)
        return self[distinct], where

    def shares(self, learned: Learned = LEARNED) -> np.ndarray:
        """Return (J,) each base kernel's weight in the mixture, before any data."""
        if self.fragments is not None:
            return mixture(learned.molecule_odds, [getattr(learned, name) for name in MOLECULE_KERNELS])
        if self.is_category:
            return mixture(CATEGORY_ODDS, [1])
        return mixture(learned.number_odds, [1, 1])

    def lengths(self, learned: Learned = LEARNED) -> list[float]:
        """Return the lengthscales of the Matérn kernels."""
        if self.fragments is None:
            return [learned.number_length, FAR * learned.number_length]
        return [getattr(learned, f"{name}_length") for name in SMOOTH]

    @cached_property
    def descriptors(self) -> np.ndarray:
        """Return (m, d) the inputs of a linear effect, with a mean square of 1 for a row."""
        if self.fragments is None:
            return 2**0.5 * self.families[0]
        general, layout, _ = self.families
        return np.hstack([(2 - 2 * LAYOUT_SLOPES) ** 0.5 * general, (2 * LAYOUT_SLOPES) ** 0.5 * layout])

    @cached_property
    def axes(self) -> np.ndarray:
        """Return (d, r) the principal axes of `descriptors`, the leading first, each with a fixed sign."""
        variances, axes = np.linalg.eigh(self.descriptors.T @ self.descriptors)
        axes = axes[:, variances > 1e-6 * variances.max(initial=0)][:, ::-1]
        # An eigenvector's sign is arbitrary, so each is turned to point along one fixed direction.
        direction = np.sqrt(np.arange(1, len(axes) + 1))
        return axes * np.where(direction @ axes < 0, -1, 1)

    @cached_property
    def identities(self) -> np.ndarray:
        """Return (m,) a number for each value, which is the same only where the descriptors are."""
        descriptors = self.families[0]
        return (descriptors @ np.cos(np.arange(descriptors.shape[1]))).round(9)

    def kernels(self, other: Slot, *, diag: bool = False) -> Iterator[np.ndarray]:
        """Yield (m, m') each of the J base kernels against `other`'s values. `diag` is as in `products`.

        The first is constant. A molecule's others are in the order of `MOLECULE_KERNELS`.
        """
        yield np.broadcast_to(1.0, self._table_shape(other, diag=diag))
        if self.fragments is None:
            apart = squared_distances(self.families[0], other.families[0], diag=diag)
            if self.is_category:
                yield (apart < 0.5).astype(float)
            else:
                yield from (matern(apart / length**2) for length in self.lengths())
            return
        pairs = list(zip(self._molecules[0].families, other._molecules[0].families, strict=True))
        for pair, length in zip(pairs, self.lengths(), strict=True):
            yield self._by_value(matern(squared_distances(*pair, diag=diag) / length**2), other, diag=diag)
        # The Tanimoto kernel, on square roots so that a tenth phenyl adds less than a first.
        roots, totals, overlaps = zip(self._counts, other._counts, strict=True)
        shared = products(roots[0], roots[1], diag=diag)
        either = _sums(totals, diag=diag) - shared
        yield np.divide(shared, either, out=np.ones_like(shared), where=either > 0)
        # The linear kernel of the descriptors.
        yield self._by_value(2 * products(*pairs[0], diag=diag), other, diag=diag)
        # The linear kernel of the counts, which are centred after the product so that they stay sparse.
        uncentred = products(self.fragments, other.fragments, diag=diag)
        yield (uncentred - _sums(overlaps, diag=diag)) / self.scatter

    def mixed(self, other: Slot, shares: np.ndarray, *, diag: bool = False) -> np.ndarray:
        """Return (m, m') the sum of the base kernels, weighted by their `shares` (J,)."""
        total = np.zeros(self._table_shape(other, diag=diag))
        for share, kernel in zip(shares, self.kernels(other, diag=diag), strict=True):
            total += share * kernel
        return total

    def slopes(self, other: Slot, *, diag: bool = False) -> np.ndarray:
        """Return (m, m') the kernel of a molecule's own linear effect. A number or a label has none."""
        if self.fragments is None:
            return np.zeros(self._table_shape(other, diag=diag))
        table = products(self._molecules[0].descriptors, other._molecules[0].descriptors, diag=diag)
        return self._by_value(table, other, diag=diag)

    def correlation(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        """Return (n, n') the prior correlation of `these` values with `those`, less linear kernels."""
        shares = self.shares()
        slot, row = self.covering(these)
        other, column = self.covering(those)
        if self.fragments is not None:
            shares[1:] *= [not name.startswith("linear") for name in MOLECULE_KERNELS]
        return slot.mixed(other, shares / shares.sum()).take(column, axis=1)[row]

    def _table_shape(self, other: Slot, *, diag: bool) -> tuple[int, int]:
        """Return the shape of a kernel between the two slots: (m, m'), or (m, 1) with `diag`."""
        if diag:
            return len(self), 1
        return len(self), len(other)

    @cached_property
    def _molecules(self) -> tuple[Slot, np.ndarray]:
        """Return a slot of the descriptors without their repeats, and (m,) where each value is in it.

        A monomer has a run of values, one for each class of partner, which differ only in their fragments.
        """
        is_first = np.arange(len(self)) == 0
        for family in self.families:
            is_first[1:] |= (family[1:] != family[:-1]).any(axis=1)
        return self[np.flatnonzero(is_first)], is_first.cumsum() - 1

    def _by_value(self, table: np.ndarray, other: Slot, *, diag: bool) -> np.ndarray:
        """Turn a table between the two slots' `_molecules` into (m, m') one between their values."""
        if not diag:
            table = table.take(other._molecules[1], axis=1)
        return table[self._molecules[1]]

    @cached_property
    def _counts(self) -> tuple[csr_array, np.ndarray, np.ndarray]:
        """Return the counts' square roots, their totals, and what centring takes from a product."""
        assert self.fragments is not None
        overlap = self.fragments @ self.usual - self.usual @ self.usual / 2
        return self.fragments.sqrt(), self.fragments.sum(axis=1), overlap


def mixture(odds: float, weights: Sequence[float]) -> np.ndarray:
    """Return shares that sum to 1: the constant's, then the others', which have these `odds` against it."""
    return np.append(1, odds * np.divide(weights, sum(weights))) / (1 + odds)


def products(left: Any, right: Any, *, diag: bool = False) -> Any:
    """Return (m, m') the inner products of the rows of two dense, sparse or torch matrices.

    With `diag`, return (m, 1) those of like-numbered rows only.
    """
    if diag:
        return (left * right).sum(1)[:, None]
    if not hasattr(right, "toarray"):
        return left @ right.T
    if right.shape[0] * right.shape[1] <= DENSE_CELLS:
        return left @ right.T.toarray()
    return (left @ right.T).toarray()


def squared_distances(left: np.ndarray, right: np.ndarray, *, diag: bool = False) -> np.ndarray:
    """Return (m, m') the squared distances between rows. `diag` is as in `products`."""
    lengths = [np.einsum("ij,ij->i", side, side) for side in (left, right)]
    return np.maximum(_sums(lengths, diag=diag) - products(left, 2 * right, diag=diag), 0)


def _sums(pair: Sequence[np.ndarray], *, diag: bool) -> np.ndarray:
    """Return (m, m') the outer sum of a pair of vectors. `diag` is as in `products`."""
    left, right = pair
    if diag:
        return (left + right)[:, None]
    return left[:, None] + right


def matern(squared: np.ndarray) -> np.ndarray:
    """Return the Matérn 5/2 kernel of squared distances, which are in units of the lengthscale."""
    r = np.sqrt(5 * squared)
    return (1 + r * (1 + r / 3)) * np.exp(-r)


def _scaled(descriptors: np.ndarray) -> np.ndarray:
    """Return the columns scaled by their range, with a set of near copies weighing as much as one."""
    spread = np.ptp(descriptors, axis=0)
    varies = spread > 1e-9 * np.abs(descriptors).max(axis=0)
    if not varies.any():
        return np.zeros((len(descriptors), 0))
    scaled = (descriptors[:, varies] - descriptors[:, varies].min(axis=0)) / spread[varies]
    scaled -= scaled.mean(axis=0)
    unit = scaled / np.linalg.norm(scaled, axis=0)
    scaled /= np.sqrt((np.abs(unit.T @ unit) ** REDUNDANCY_POWER).sum(axis=0))
    return scaled / np.sqrt(2 * scaled.var(axis=0).sum())


class Prior:
    """The surrogate before any data, which chooses the first batch without torch.

    Every candidate has mean 0 and variance 1, and candidates with like parts vary together.
    """

    noise = 0.1
    best: float | None = None

    def __init__(self, space: Space) -> None:
        self.slots = tuple(Slot.of(component) for component in space.components)

    def moments(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) means of 0 and (n,) sds of 1."""
        return np.zeros(len(rows)), np.ones(len(rows))

    def joint(self, rows: Rows) -> Joint:
        """Return the joint prior of the rows."""
        return Joint(*self.moments(rows), lambda which: self.covariance(rows, rows[which]))

    def covariance(self, rows: Rows, others: Rows) -> np.ndarray:
        """Return (n, n') the Gaussian process's kernel over the components, before any fitting."""
        covariance = np.ones((len(rows), len(others)))
        for slot, these, those in zip(self.slots, rows.parts.T, others.parts.T, strict=True):
            covariance *= slot.correlation(these, those)
        return covariance


class ProspectingPrior(Prior):
    """The prior for a pool's first batch. It also allows each molecule a linear effect.

    That makes the extremes of a pool the least certain, and the best is often among them.
    """

    def moments(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) means of 0 and (n,) sds of 1 or more."""
        slots = zip(self.slots, rows.parts.T, strict=True)
        slopes = sum(slot.slopes(slot, diag=True)[parts, 0] for slot, parts in slots)
        return np.zeros(len(rows)), np.sqrt(1 + FIRST_SLOPES / len(self.slots) * slopes)

    def covariance(self, rows: Rows, others: Rows) -> np.ndarray:
        """Return (n, n') the kernel of `Prior`, plus that of the linear effects."""
        covariance = super().covariance(rows, others)
        for slot, these, those in zip(self.slots, rows.parts.T, others.parts.T, strict=True):
            covariance += FIRST_SLOPES / len(self.slots) * slot.slopes(slot[those])[these]
        return covariance
