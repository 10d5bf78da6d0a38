"""Trade-offs between objectives. Shapes: n candidates, k objectives, of which g are goals."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np


class ObjectiveLike(Protocol):
    """What this module needs of an objective: its direction, and any thresholds."""

    @property
    def maximize(self) -> bool:
        """Return whether more is better."""

    @property
    def at_least(self) -> float | None:
        """Return the lower threshold, if there is one."""

    @property
    def at_most(self) -> float | None:
        """Return the upper threshold, if there is one."""

    @property
    def is_goal(self) -> bool:
        """Return whether it is optimised. With a threshold, it is a constraint instead."""


def gains_of(objectives: Sequence[ObjectiveLike], values: np.ndarray) -> np.ndarray:
    """Return (n, g) the goals among `values` (n, k), signed so that more is better."""
    signed = values * np.where([objective.maximize for objective in objectives], 1, -1)
    return signed[:, [objective.is_goal for objective in objectives]]


def meets(objectives: Sequence[ObjectiveLike], values: np.ndarray) -> np.ndarray:
    """Return (n,) whether each row of `values` (n, k) meets every threshold. NaN breaks none."""
    low, high = np.array([(objective.at_least, objective.at_most) for objective in objectives], dtype=float).T
    return ~((values < low) | (values > high)).any(axis=1)


def is_beaten(gains: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """Return (n,) whether each row of `gains` (n, g) is Pareto-dominated by one of `rivals` (m, g).

    A goal in which the row has NaN is left out of the comparison.
    """
    beaten = np.zeros(len(gains), dtype=bool)
    unknown = np.isnan(gains)
    rivals = rivals[np.lexsort(-rivals.T)]
    while len(rivals):  # The first is beaten by none, and those that it beats have nothing to add.
        beaten |= ((rivals[0] >= gains) | unknown).all(axis=1) & (rivals[0] > gains).any(axis=1)
        rivals = rivals[(rivals > rivals[0]).any(axis=1)]
    return beaten
