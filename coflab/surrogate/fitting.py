"""What both members of the ensemble are fitted with: their scaled inputs, and PyTorch's Adam.

`minimise` uses Adam's functional form, since the class imports torch._dynamo. benchmarks/claims/numerics.py
times that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.optim.adam import adam

from coflab.arrays import Rows, distinct_indices
from coflab.surrogate.similarity import Slot

FARTHEST = 4.0  # A property is clipped at this many standard deviations from its mean.
SCREENED = 4  # For each fragment that is wanted, this many of the strongest are checked for duplicates.


class Points(NamedTuple):
    """The inputs of the kernel and the networks: n `Rows` after scaling, with the source of each."""

    slots: tuple[Slot, ...]
    parts: np.ndarray  # (n, c) rows of the slots
    properties: np.ndarray  # (n, p) scaled
    settings: np.ndarray  # (n, 2k) from `Alignment.settings`
    source: np.ndarray  # (n,) as in `Observations`

    def take(self, which: np.ndarray | slice) -> Points:
        """Return only these points."""
        return Points(self.slots, *(column[which] for column in self[1:]))

    def compact(self) -> Points:
        """Return the same points, on slots that hold only the values that they use."""
        slots, parts = [], []
        for slot, column in zip(self.slots, self.parts.T, strict=True):
            used, places = distinct_indices(column)
            slots.append(slot[used])
            parts.append(places)
        return self._replace(slots=tuple(slots), parts=np.column_stack(parts))

    def identities(self) -> np.ndarray:
        """Return (n, c) numbers that are all equal for points of the same candidate."""
        return np.column_stack(
            [slot.identities[at] for slot, at in zip(self.slots, self.parts.T, strict=True)]
        )

    def counts(self, fragments: np.ndarray | slice = slice(None)) -> csr_array:
        """Return (n, F) the fragment counts of whole candidates, or some columns of those."""
        slots = zip(self.slots, self.parts.T, strict=True)
        counts = [slot.fragments[:, fragments][at] for slot, at in slots if slot.fragments is not None]
        if counts:
            return sum(counts[1:], counts[0])
        return csr_array((len(self.parts), 0))


class PropertyScale:
    """A scaler that centres properties, and gives training rows a mean squared distance of 1."""

    def __init__(self, rows: Rows) -> None:
        known = np.ma.masked_invalid(rows.properties)
        self._centre = known.mean(axis=0).filled(0)
        spread = known.std(axis=0).filled(0)
        self._spread = np.where(spread > 1e-9 * np.abs(self._centre), spread, np.inf)

    def __call__(self, properties: np.ndarray) -> np.ndarray:
        """Return (n, p) the scaled properties. One that is unknown takes the mean."""
        scores = np.nan_to_num((properties - self._centre) / self._spread).clip(-FARTHEST, FARTHEST)
        return scores / np.sqrt(2 * max(properties.shape[1], 1))


def informative_fragments(counts: csr_array, target: np.ndarray, most: int) -> np.ndarray:
    """Return the columns of `counts` (n, F) that correlate best with `target`, strongest first.

    Of fragments that always occur together, the data cannot tell which matters, so the first stands for all.
    """
    rows = counts.shape[0]
    scatter = counts.power(2).sum(axis=0) - counts.sum(axis=0) ** 2 / rows
    varying = np.flatnonzero(scatter > 1e-9)
    strength = np.abs((target - target.mean()) @ counts)[varying] / np.sqrt(scatter[varying])
    strongest = varying[np.argsort(-strength.round(8), kind="stable")][: SCREENED * most]
    if not len(strongest):
        return strongest
    columns = counts[:, strongest].toarray(order="F")
    patterns = (columns / columns.max(axis=0)).round(8).T
    first: dict[bytes, int] = {}
    for fragment, pattern in zip(strongest.tolist(), patterns, strict=True):
        first.setdefault(pattern.tobytes(), fragment)
    return np.array(list(first.values())[:most])


def common_fragments(counts: csr_array, most: int) -> np.ndarray:
    """Return the columns of `counts` (n, F) that most rows have: a fingerprint with no selection."""
    present = (counts > 0).sum(axis=0)
    return np.argsort(-present, kind="stable")[: min(most, np.count_nonzero(present))]


def minimise(
    loss: Callable[[], torch.Tensor],
    parameters: list[torch.Tensor],
    *,
    steps: int,
    rate: float,
    momentum: float,
    damping: float,
    decays: Sequence[float] = (),
) -> None:
    """Minimise `loss` by changing the `parameters` in place, and raise an error if they diverge.

    It takes a fixed number of steps with a rate that falls to zero, so that rounding cannot change the path.
    Gradients smaller than `damping` take steps in proportion to their size. Each of the `decays` adds that
    multiple of half a parameter's sum of squares to the loss.
    """
    # Adam's state: the running means of the gradients and of their squares, and the number of steps taken.
    means = [torch.zeros_like(parameter) for parameter in parameters]
    squares = [torch.zeros_like(parameter) for parameter in parameters]
    counts = [torch.zeros(()) for _ in parameters]
    update = partial(adam, beta1=momentum, beta2=0.95, eps=damping, weight_decay=0, amsgrad=False)
    for step in range(steps):
        gradients = list(torch.autograd.grad(loss(), parameters))
        size = rate * (1 - step / steps)
        with torch.no_grad():
            for gradient, parameter, decay in zip(gradients, parameters, decays, strict=False):
                gradient.add_(parameter, alpha=decay)
            update(parameters, gradients, means, squares, [], counts, lr=size, maximize=False, fused=True)
    if not all(parameter.isfinite().all() for parameter in parameters):
        raise FloatingPointError("the fit diverged")
