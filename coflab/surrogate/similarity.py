"""How alike the values of one component are: the base kernels that every model here is built from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from coflab.arrays import Component

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# In units of the typical distance between two values of the component.
LENGTHSCALES = (1.0, 3.0)
# The share that each base kernel has before any data: the constant, the lengthscales, then the fragments.
MOLECULE_SHARES = (0.5, 0.18, 0.18, 0.14)
NUMBER_SHARES = (0.5, 0.25, 0.25)
REDUNDANCY_POWER = 6  # Two descriptors count as half the same at |r| = 0.89.


@dataclass(frozen=True)
class Slot:
    """A component, scaled for comparing its values. Shapes are as in `Component`."""

    descriptors: np.ndarray  # (m, d) centred, with a mean squared distance of 1 between rows
    fragments: csr_array | None  # (m, F) counts

    @classmethod
    def of(cls, component: Component) -> Slot:
        return cls(_scaled(component.descriptors), component.fragments)

    @property
    def shares(self) -> np.ndarray:
        return np.array(NUMBER_SHARES if self.fragments is None else MOLECULE_SHARES)

    def __getitem__(self, values: np.ndarray) -> Slot:
        return Slot(self.descriptors[values], None if self.fragments is None else self.fragments[values])

    def kernels(self, other: Slot) -> np.ndarray:
        """(J, m, m') the base kernels between these values and `other`'s. Each is 1 for equal values."""
        distances = squared_distances(self.descriptors, other.descriptors)
        kernels = [np.ones_like(distances), *(matern(distances / length**2) for length in LENGTHSCALES)]
        if self.fragments is not None and other.fragments is not None:
            kernels.append(_tanimoto(self.fragments.sqrt(), other.fragments.sqrt()))
        return np.array(kernels)

    def similarity(self, these: np.ndarray, other: Slot, shares: np.ndarray) -> np.ndarray:
        """(n, m') the base kernels mixed by `shares`, worked out once for each distinct one of `these`."""
        distinct, where = np.unique(these, return_inverse=True)
        return np.tensordot(shares, self[distinct].kernels(other), 1)[where]


def squared_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.maximum((left**2).sum(1)[:, None] + (right**2).sum(1) - 2 * left @ right.T, 0)


def matern(squared: np.ndarray) -> np.ndarray:
    """The Matérn 5/2 kernel of squared distances."""
    r = np.sqrt(5 * squared)
    return (1 + r * (1 + r / 3)) * np.exp(-r)


def _tanimoto(left: csr_array, right: csr_array) -> np.ndarray:
    shared = (left @ right.T).toarray()
    either = left.power(2).sum(axis=1)[:, None] + right.power(2).sum(axis=1) - shared
    return np.divide(shared, either, out=np.ones_like(shared, float), where=either > 0)


def _scaled(descriptors: np.ndarray) -> np.ndarray:
    """Columns scaled by their range, with a family of near copies weighing as much as one."""
    spread = np.ptp(descriptors, axis=0)
    varies = spread > 1e-9 * np.abs(descriptors).max(axis=0)
    if not varies.any():
        return np.zeros((len(descriptors), 0))
    scaled = (descriptors[:, varies] - descriptors[:, varies].min(axis=0)) / spread[varies]
    scaled -= scaled.mean(axis=0)
    unit = scaled / np.linalg.norm(scaled, axis=0)
    scaled /= np.sqrt((np.abs(unit.T @ unit) ** REDUNDANCY_POWER).sum(axis=0))
    return scaled / np.sqrt(2 * scaled.var(axis=0).sum())
