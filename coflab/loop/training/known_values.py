"""Remembering what has been predicted for each candidate, so that nothing is predicted twice."""

from collections.abc import Callable

import numpy as np


class KnownValues:
    """A row of `width` values for each candidate that has been asked about."""

    def __init__(self, width: int) -> None:
        self._known = np.empty(0, int), np.empty((0, width))

    def of(self, numbers: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return (n, width) the values of these candidates. `compute` gets the new ids, in rising order."""
        known, values = self._known
        is_new = np.searchsorted(known, numbers) == np.searchsorted(known, numbers, "right")
        fresh = np.sort(numbers[is_new])
        if len(fresh):
            known = np.append(known, fresh)
            order = np.argsort(known, kind="stable")
            known, values = known[order], np.vstack([values, compute(fresh)])[order]
            self._known = known, values  # In one assignment, since the pages' threads share it.
        return values[np.searchsorted(known, numbers)]
