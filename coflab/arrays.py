"""The arrays that pass between chemistry, the surrogate and acquisition, and small functions on them.

Shapes: n rows, c components in a candidate, m distinct values of one component, F fragments.

The models are fitted to a transformed target (see `TargetTransform`), which has mean 0 and standard deviation
1, and on which more is always better. "The transformed scale" is that target's scale, and "real units" are
those that the chemist measures in.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from coflab.model_summary import Memo

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The families of a molecule's descriptors that the surrogate also compares on their own.
LEVELS, LAYOUT = "frontier levels", "layout"

MODELS = ("ensemble", "nets", "gp")
FEWEST_CANDIDATES = 4  # With fewer, a prediction would be little more than the prior.
Z80 = 1.2815515655446004  # An 80% interval reaches this many standard deviations either way.


@dataclass(frozen=True, eq=False)
class Component:
    """The values that one slot of a candidate can take: the amines, say, or the temperatures."""

    name: str
    descriptors: np.ndarray  # (m, d) unscaled; a numeric slot has its number as the one column
    fragments: csr_array | None  # (m, F) counts, or None for a number or a category
    families: Mapping[str, Sequence[int]] = field(default_factory=dict)  # columns of `descriptors`
    is_category: bool = False  # If so, `descriptors` is the identity matrix: a one-hot encoding.
    span: tuple[float, float] | None = None  # the bounds of a continuous parameter


@dataclass(frozen=True)
class Space:
    """What candidates are made of. A candidate's fragment counts are the sum over its parts."""

    components: tuple[Component, ...]
    fragment_names: tuple[str, ...]  # (F,) each a substructure, as SMILES or SMARTS
    property_names: tuple[str, ...] = ()
    condition_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rows:
    """The inputs of n candidates, each under its own assay conditions: what BoTorch calls X."""

    parts: np.ndarray  # (n, c) the row of each component that the candidate is made of
    properties: np.ndarray  # (n, p) whole-candidate descriptors such as the bands; p may be 0
    conditions: np.ndarray  # (n, k) each from 0 to 1, NaN where unknown; k may be 0

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, which: np.ndarray | slice) -> Rows:
        return Rows(self.parts[which], self.properties[which], self.conditions[which])

    def __add__(self, other: Rows) -> Rows:
        if not len(self):
            return other
        if not len(other):
            return self
        return Rows(
            parts=np.vstack([self.parts, other.parts]),
            properties=np.vstack([self.properties, other.properties]),
            conditions=np.vstack([self.conditions, other.conditions]),
        )


@dataclass(frozen=True)
class Cuts:
    """Fragment counts of equivalent cuts of the observed repeat units: the networks' augmentation."""

    fragments: csr_array  # (r, F) on the scale of a candidate's summed counts
    candidate: np.ndarray  # (r,) the value of `Observations.candidate` that each cut belongs to


@dataclass(frozen=True)
class Observations:
    """The training data: measured values with their inputs, one row for each assay."""

    rows: Rows
    values: np.ndarray  # (n,) in real units
    below: np.ndarray  # (n,) bool: left-censored, so the true value lies below this one
    candidate: np.ndarray  # (n,) int: equal for assays of one structure, whoever made it
    sample: np.ndarray  # (n,) int: equal for assays of one synthesis
    source: np.ndarray  # (n,) int: 0 for this lab; any other source gets its own slope and noise
    round: np.ndarray  # (n,) int: the round that the value belongs to, 0 for outside rows
    memos: tuple[Memo | None, ...]  # (n,) the prediction that was stored when the row was proposed
    cuts: Cuts | None = None
    maximize: bool = True
    floor: float | None = None  # no prediction goes below this: 0 for a rate
    by_power: bool = False  # as in `TargetTransform`
    # (n, j) int: an outside row's paper, and then each part of its set-up, such as its lamp. 0 is not stated.
    origin: np.ndarray | None = None
    quick: tuple[QuickResults, ...] = ()  # what each tier of quick tests has given
    are_rough: bool = False  # These are quick values themselves, much of which is peculiar to a candidate.

    @property
    def groups(self) -> np.ndarray:
        """Return (n, 1 + j) the source and the `origin`. Rows that share a nonzero code share an offset."""
        if self.origin is None:
            return np.column_stack([self.source, np.zeros_like(self.source)])
        return np.column_stack([self.source, self.origin])

    def among(self, kept: np.ndarray) -> Observations:
        """Return the rows that `kept` (n,) marks."""
        columns = ("rows", "values", "below", "candidate", "sample", "source", "round")
        memos = tuple(compress(self.memos, kept))
        return replace(
            self,
            **{name: getattr(self, name)[kept] for name in columns},
            memos=memos,
            origin=self.groups[kept, 1:],
        )


@dataclass(frozen=True, eq=False)
class QuickResults:
    """The values of one tier of quick tests."""

    name: str
    observations: Observations
    pool_sample: Rows  # a random sample of the pool, to show how the tested candidates compare
    has_other_unit: bool  # whether its unit differs from that of the full results


@dataclass(frozen=True)
class Joint:
    """A multivariate normal distribution over n rows, on the transformed scale.

    The covariance is worked out a few columns at a time, since the whole matrix is often too large.
    """

    mean: np.ndarray  # (n,)
    sd: np.ndarray  # (n,)
    covariance: Callable[[np.ndarray], np.ndarray]  # from k row indices to those (n, k) columns


def can_be_modelled(candidate: np.ndarray, values: np.ndarray) -> bool:
    """Return whether the (n,) `values` are of enough distinct candidates, and are not all equal."""
    return len(np.unique(candidate)) >= FEWEST_CANDIDATES and bool(values.min() < values.max())


def enough_to_predict(observations: Observations) -> bool:
    """Return whether a model can be fitted to these observations."""
    return can_be_modelled(observations.candidate, observations.values)


def is_same(first: Any, second: Any) -> bool:
    """Return whether two arrays, or any dataclasses or tuples of them, hold exactly the same values."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second, equal_nan=True)
    if hasattr(first, "indptr"):  # A sparse matrix, which is recognised without importing SciPy.
        names = ["shape", "indptr", "indices", "data"]
    elif is_dataclass(first):
        names = [entry.name for entry in fields(first)]
    elif isinstance(first, tuple):
        return len(first) == len(second) and all(map(is_same, first, second))
    else:
        return bool(first == second)
    return all(is_same(getattr(first, name), getattr(second, name)) for name in names)


def groups(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group the rows that are equal in every column. Return (n,) their groups, and each one's first row."""
    group = first = np.zeros(len(columns[0]), int)
    for column in columns:
        codes = np.unique(column, return_inverse=True)[1]
        _, first, group = np.unique(group * len(group) + codes, return_index=True, return_inverse=True)
    return group, first


def distinct_indices(indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct `indices` (n,) in rising order, and (n,) the place of each among those.

    This is `np.unique` for whole numbers from 0, which need no sorting.
    """
    is_used = np.bincount(indices.astype(int)) > 0
    return np.flatnonzero(is_used), (is_used.cumsum() - 1)[indices.astype(int)]


def slices(count: int, size: int) -> list[slice]:
    """Split `count` rows into consecutive runs of at most this size."""
    return [slice(start, start + size) for start in range(0, count, size)]


def group_means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Return (g,) the mean of the `values` (n,) in each group. Groups are numbered from 0, with no gaps."""
    return np.bincount(group, values) / np.bincount(group)


def shared_groups(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Say which kinds of group each pair of rows shares. `codes` are (n, g), and 0 stands for no group.

    Returns (n, n) each pair's case, and (cases, g) 1 for the kinds that are shared in each case. So the
    covariance of random effects with these (g,) `variances` is `(kinds @ variances)[case]`.
    """
    used = np.flatnonzero(codes.any(axis=0))
    case = np.zeros((len(codes), len(codes)), np.min_scalar_type(2 ** len(used) - 1))
    kinds = np.zeros((2 ** len(used), codes.shape[1]))
    for bit, kind in enumerate(used.tolist()):
        column = codes[:, kind].astype(np.int32)
        is_shared = column[:, None] == np.where(column == 0, -1, column)
        # A case is a binary number with one bit for each kind that is in use.
        case += is_shared * case.dtype.type(1 << bit)
        kinds[:, kind] = (np.arange(len(kinds)) >> bit) & 1
    return case, kinds
