"""The Gaussian process's kernel: a product over components, properties and conditions.

Each factor is a mixture of base kernels, one of them constant. So the product holds every part's own
effect and every interaction, and learning the mixtures is learning what matters. The base kernels are
fixed, which makes a fit a few dozen numbers and a prediction a look-up.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from coflab.arrays import Rows
from coflab.surrogate.grouping import groups
from coflab.surrogate.similarity import Slot, matern, squared_distances
from coflab.surrogate.trends import Trends

# Constant, smooth and straight-line shares before any data, as in `similarity.MOLECULE_SHARES`.
PROPERTY_SHARES = (0.75, 0.15, 0.1)
SETTING_SHARES = (0.85, 0.15)  # A ranking mostly carries over to other conditions, but not wholly.
PROPERTY_LENGTHSCALE = 1.5
SLOPE_SHARE = 0.15  # Beside the product. It makes a molecule with extreme descriptors worth an early try.
LEVEL_VARIANCE = 1.0  # The rows measured are no fair sample, so their mean is not the pool's.
SHIFT_VARIANCE = 1.0  # Of what the alignment left of a source's or a condition's effect.
FARTHEST = 4.0  # Standard deviations of a property beyond which a trend is not followed.


class Points(NamedTuple):
    """Rows as the models take them."""

    slots: tuple[Slot, ...]
    parts: np.ndarray  # (n, c) rows of the slots
    properties: np.ndarray  # (n, p) scaled
    settings: np.ndarray  # (n, 2k) from `Alignment.settings`

    def take(self, which: np.ndarray | slice) -> Points:
        return Points(self.slots, self.parts[which], self.properties[which], self.settings[which])

    def counts(self) -> csr_array:
        """(n, F) the fragment counts of whole candidates."""
        slots = zip(self.slots, self.parts.T, strict=True)
        counts = [slot.fragments[at] for slot, at in slots if slot.fragments is not None]
        return sum(counts[1:], counts[0]) if counts else csr_array((len(self.parts), 0))

    def counts_of(self, fragments: np.ndarray) -> np.ndarray:
        """(n, t) some columns of `counts`, without building the others."""
        counts = np.zeros((len(self.parts), len(fragments)))
        for slot, at in zip(self.slots, self.parts.T, strict=True):
            if slot.fragments is not None and len(fragments):
                counts += slot.fragments[:, fragments][at].toarray()
        return counts


class PropertyScale:
    """Centres properties and scales them to a mean squared distance of 1 between training rows."""

    def __init__(self, rows: Rows) -> None:
        known = np.ma.masked_invalid(rows.properties)
        self._centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        self._spread = np.where(spread > 1e-9 * np.abs(self._centre), spread, np.inf)

    def __call__(self, properties: np.ndarray) -> np.ndarray:
        scores = np.nan_to_num((properties - self._centre) / self._spread).clip(-FARTHEST, FARTHEST)
        return scores / np.sqrt(2 * max(properties.shape[1], 1))


def default_shares(points: Points) -> list[np.ndarray]:
    """For each factor, the mixture before any data."""
    count = points.properties.shape[1]
    constant, smooth, straight = PROPERTY_SHARES
    of_properties = [constant, smooth, *[straight / count] * count] if count else [constant, 1 - constant]
    return [*(slot.shares for slot in points.slots), np.array(of_properties), np.array(SETTING_SHARES)]


def base_kernels(points: Points) -> list[np.ndarray]:
    """For each factor, its (J, n, n) base kernels among `points`, for learning the mixtures."""
    chosen = [slot[at] for slot, at in zip(points.slots, points.parts.T, strict=True)]
    ones, properties = np.ones((len(points.parts),) * 2), points.properties
    count, of_properties = properties.shape[1], [ones, _smooth(properties, properties)]
    of_properties += [2 * count * np.outer(column, column) for column in properties.T]
    of_settings = [ones, matern(squared_distances(points.settings, points.settings))]
    return [*(slot.kernels(slot) for slot in chosen), np.array(of_properties), np.array(of_settings)]


def lines(points: Points, trends: Trends) -> np.ndarray:
    """(n, l) inputs with a plain linear effect, added to the product: the level, conditions and trends."""
    level = np.full((len(points.parts), 1), LEVEL_VARIANCE**0.5)
    of_trends = trends.inputs(points.counts_of(trends.fragments))
    return np.hstack([level, SHIFT_VARIANCE**0.5 * points.settings, of_trends])


def slopes(points: Points) -> np.ndarray:
    """(n, n) among `points`, each molecule's own linear effect, which is added to the product."""
    molecules = [
        slot.descriptors[at]
        for slot, at in zip(points.slots, points.parts.T, strict=True)
        if _is_molecule(slot)
    ]
    return sum((_slope_share(points) * one @ one.T for one in molecules), np.zeros((len(points.parts),) * 2))


@dataclass(frozen=True)
class Kernel:
    """`variance` × (the product of the mixtures + the slopes) + the lines."""

    shares: list[np.ndarray]
    variance: float
    trends: Trends

    def __call__(self, points: Points, others: Points) -> np.ndarray:
        """(n, n'), for `others` few enough to compare with every distinct part of `points`."""
        *of_slots, of_properties, of_settings = self.shares
        product = np.full((len(points.parts), len(others.parts)), self.variance)
        added = lines(points, self.trends) @ lines(others, self.trends).T
        for index, shares in enumerate(of_slots):
            these, at = points.slots[index].covering(points.parts[:, index])
            distinct, where = np.unique(others.parts[:, index], return_inverse=True)
            those = others.slots[index][distinct]
            product *= np.tensordot(shares, these.kernels(those), 1).take(where, axis=1)[at]
            if _is_molecule(these):
                weighted = self.variance * _slope_share(points) * those.descriptors
                added += (these.descriptors @ weighted.T).take(where, axis=1)[at]
        if count := points.properties.shape[1]:
            factor = _smooth(points.properties, others.properties)
            factor *= of_properties[1]
            factor += 2 * count * of_properties[2:] * points.properties @ others.properties.T
            factor += of_properties[0]
            product *= factor
        if points.settings.any() or others.settings.any():
            where, first = groups(*points.settings.T)
            alike = matern(squared_distances(points.settings[first], others.settings))
            product *= (of_settings[0] + of_settings[1] * alike)[where]
        product += added
        return product

    def diagonal(self, points: Points) -> np.ndarray:
        *of_slots, of_properties, _ = self.shares
        straight = 2 * points.properties.shape[1] * points.properties**2 @ of_properties[2:]
        product, added = of_properties[:2].sum() + straight, np.zeros(len(straight))
        for slot, values, shares in zip(points.slots, points.parts.T, of_slots, strict=True):
            these, at = slot.covering(values)
            product *= these.variances(shares)[at]
            if _is_molecule(these):
                added += _slope_share(points) * (these.descriptors**2).sum(axis=1)[at]
        return self.variance * (product + added) + (lines(points, self.trends) ** 2).sum(axis=1)


def _is_molecule(slot: Slot) -> bool:
    return slot.fragments is not None


def _slope_share(points: Points) -> float:
    return SLOPE_SHARE / len(points.slots)


def _smooth(properties: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.exp(squared_distances(properties, others) / (-2 * PROPERTY_LENGTHSCALE**2))
