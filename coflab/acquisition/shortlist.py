"""Narrowing a very large pool before it is scored exactly.

A score is close to a sum of one effect for each monomer. So a sample is scored, the effects are fitted to it,
and only the pairs that they rank highest go on. benchmarks/shortlist.py measures what this loses.
"""

from collections.abc import Callable

import numpy as np

from coflab.acquisition.availability import attempted

EXACT_UP_TO = 100_000  # Rows that are all scored, in a few seconds.
KEPT = 0.1  # The share of a larger pool that goes on, if that is more than half of the above.
SAMPLES_PER_PART = 20
SWEEPS = 5


def shortlist(
    score: Callable[[np.ndarray], np.ndarray],
    members: np.ndarray,
    bonus: np.ndarray,
    size: int,
    chance: np.ndarray | None = None,
) -> np.ndarray:
    """The `size` rows most likely to have the highest `score(rows) + bonus`, in their own order.

    `members` (n, c) holds each row's monomers, and `bonus` (n,) the part of the score that is already known.
    `chance` (n,) discounts the rest, as in `attempted`.
    """
    count = members.max() + 1
    sample = np.random.default_rng(0).permutation(len(members))[
        : SAMPLES_PER_PART * count // members.shape[1]
    ]
    exact = score(sample)
    residual, estimate = exact - exact.mean(), np.full(len(members), exact.mean())
    for column in [*members.T] * SWEEPS:
        seen = np.bincount(column[sample], minlength=count)
        effect = np.bincount(column[sample], residual, count) / np.maximum(seen, 1)
        residual -= effect[column[sample]]
        estimate += effect[column]
    estimate[sample] = exact
    if chance is not None:
        estimate = attempted(estimate, chance)
    for column in members.T:  # Nothing speaks against a monomer that the sample missed.
        estimate[~np.isin(column, column[sample])] = np.inf
    return np.sort(np.argsort(-(estimate + bonus), kind="stable")[:size])
