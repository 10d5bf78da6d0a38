"""Trade-offs between objectives. Shapes: n candidates, k objectives, of which g are goals."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np


class Aim(Protocol):
    @property
    def maximize(self) -> bool: ...
    @property
    def at_least(self) -> float | None: ...
    @property
    def at_most(self) -> float | None: ...
    @property
    def is_goal(self) -> bool: ...


def gains_of(objectives: Sequence[Aim], values: np.ndarray) -> np.ndarray:
    """(n, g) the goals among `values` (n, k), signed so that more is better."""
    signed = values * [1 if one.maximize else -1 for one in objectives]
    return signed[:, [one.is_goal for one in objectives]]


def meets(objectives: Sequence[Aim], values: np.ndarray) -> np.ndarray:
    """(n,) bool: whether no value breaks a threshold. NaN breaks none."""
    low, high = np.array([(one.at_least, one.at_most) for one in objectives], dtype=float).T
    return ~((values < low) | (values > high)).any(axis=1)


def is_beaten(gains: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """(n,) bool: whether some rival is as good in every goal, and better in one. NaN is left out of it."""
    beaten, unknown = np.zeros(len(gains), dtype=bool), np.isnan(gains)
    rivals = rivals[np.lexsort(-rivals.T)]
    while len(rivals):  # The first is beaten by none, and those that it beats have nothing to add.
        beaten |= ((rivals[0] >= gains) | unknown).all(axis=1) & (rivals[0] > gains).any(axis=1)
        rivals = rivals[(rivals > rivals[0]).any(axis=1)]
    return beaten
