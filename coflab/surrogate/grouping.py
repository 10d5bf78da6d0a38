"""Grouping rows without pandas."""

import numpy as np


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
