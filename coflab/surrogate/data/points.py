"""Rows as both members take them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from coflab.arrays import Rows
from coflab.surrogate.similarity import Slot

FARTHEST = 4.0  # Standard deviations of a property beyond which a trend is not followed.


class Points(NamedTuple):
    slots: tuple[Slot, ...]
    parts: np.ndarray  # (n, c) rows of the slots
    properties: np.ndarray  # (n, p) scaled
    settings: np.ndarray  # (n, 2k) from `Alignment.settings`
    source: np.ndarray  # (n,) as in `Observations`

    def take(self, which: np.ndarray | slice) -> Points:
        return Points(self.slots, *(column[which] for column in self[1:]))

    def compact(self) -> Points:
        """The same points, on slots that hold only their own values."""
        used = [np.unique(column, return_inverse=True) for column in self.parts.T]
        slots = tuple(slot[values] for slot, (values, _) in zip(self.slots, used, strict=True))
        return self._replace(slots=slots, parts=np.column_stack([where for _, where in used]))

    def counts(self, fragments: np.ndarray | slice = slice(None)) -> csr_array:
        """(n, F) the fragment counts of whole candidates, or some columns of those."""
        slots = zip(self.slots, self.parts.T, strict=True)
        counts = [slot.fragments[:, fragments][at] for slot, at in slots if slot.fragments is not None]
        return sum(counts[1:], counts[0]) if counts else csr_array((len(self.parts), 0))


class PropertyScale:
    """Centres properties and scales them to a mean squared distance of 1 between training rows."""

    def __init__(self, rows: Rows) -> None:
        known = np.ma.masked_invalid(rows.properties)
        self._centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        self._spread = np.where(spread > 1e-9 * np.abs(self._centre), spread, np.inf)

    def __call__(self, properties: np.ndarray) -> np.ndarray:
        scores = np.nan_to_num((properties - self._centre) / self._spread).clip(-FARTHEST, FARTHEST)
        return scores / np.sqrt(2 * max(properties.shape[1], 1))
