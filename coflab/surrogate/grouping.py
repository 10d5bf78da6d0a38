"""Grouping rows without pandas."""

import numpy as np


def groups(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group the rows that are equal in every column. Return (n,) their groups, and each one's first row."""
    group = first = np.zeros(len(columns[0]), int)
    for column in columns:
        codes = np.unique(column, return_inverse=True)[1]
        _, first, group = np.unique(group * len(group) + codes, return_index=True, return_inverse=True)
    return group, first


def group_means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Return (g,) the mean of the `values` (n,) in each group. Groups are numbered from 0, with no gaps."""
    return np.bincount(group, values) / np.bincount(group)


def same_group(codes: np.ndarray) -> np.ndarray:
    """Return (n, n) 1 where two rows share a group, and otherwise 0. The code 0 stands for no group."""
    return ((codes[:, None] == codes) & (codes != 0)).astype(float)
