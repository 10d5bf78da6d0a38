"""Which of many possible effects the values bear out: Bayesian variable selection in a linear model.

A few terms have an effect, each molecule has one of its own, and the rest is noise. The sets of terms are
searched with a beam, and each is weighed by its marginal likelihood, with the noise integrated out.
Shapes: n values, t terms, s sets.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

# Variances, in units of the noise. Each is as likely as the others.
OWN_EFFECTS = (0.0, 0.3, 1.5, 6.0, 30.0)  # Of a molecule: its repeats are not fresh evidence for its groups.
EFFECTS = (6.0, 80.0)  # Of a term that has one.
OFFSET = 100.0  # Of a source.
MOST_TERMS, BEAM, KEPT = 12, 16, 600
HOPELESS = 5.0  # Larger sets are not tried once their log weight has fallen this far.
NONE = -1


class Effects(NamedTuple):
    sets: np.ndarray  # (s, MOST_TERMS) of terms, padded with NONE
    weights: np.ndarray  # (s,) they sum to 1
    squares: np.ndarray  # (t,) each term's expected squared effect
    log_evidence: float

    def chance(self, terms: np.ndarray) -> float:
        """That at least one of these has an effect."""
        return min(float(self.weights[np.isin(self.sets, terms).any(axis=1)].sum()), 1.0)

    @property
    def chances(self) -> np.ndarray:
        """(t,)"""
        return _by_term(self.sets, self.weights[:, None], len(self.squares))


def effects(
    terms: np.ndarray, odds: np.ndarray, values: np.ndarray, shared: np.ndarray, source: np.ndarray
) -> Effects:
    """`terms` is (n, t), with prior `odds`. `shared` (n, n) counts two rows' common molecules."""
    unexplained = np.diag(np.where(source == 0, 1.0, 2.0)) + OFFSET * (source[:, None] == source)
    found = []
    for own in OWN_EFFECTS:
        root = np.linalg.cholesky(unexplained + own * shared)
        white = np.linalg.solve(root, np.column_stack([terms, values - values.mean()]))
        for variance in EFFECTS:
            for sets, logs, sizes in _search(white[:, :-1], white[:, -1], np.log(odds), variance):
                padding = ((0, 0), (0, MOST_TERMS - sets.shape[1]))
                padded = np.pad(sets, padding, constant_values=NONE), np.pad(sizes, padding)
                found.append((*padded, logs - np.log(root.diagonal()).sum()))
    sets, sizes, logs = map(np.concatenate, zip(*found, strict=True))
    weights = np.exp(logs - (total := float(logsumexp(logs))))
    likely = weights > 1e-8
    squares = _by_term(sets, weights[:, None] * sizes**2, len(odds))
    return Effects(sets[likely], weights[likely], squares, total)


def _search(
    terms: np.ndarray, values: np.ndarray, log_odds: np.ndarray, variance: float
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each size k, the best sets (s, k), their log weights (s,), and their terms' effects (s, k)."""
    power, total = (len(values) - 1) / 2, values @ values + 1e-12
    lengths, overlaps = (terms**2).sum(axis=0) + 1 / variance, values @ terms
    codes = np.random.default_rng(0).integers(2**56, size=len(log_odds))  # A set's sum identifies it.
    sets, sizes = np.zeros((1, 0), int), np.zeros((1, 0))
    logs, misfits, best = np.array([-power * np.log(total)]), np.array([total]), -np.inf
    while True:
        yield sets, logs, sizes
        best, size = max(best, logs[0]), sets.shape[1]
        if logs[0] < best - HOPELESS or size >= min(MOST_TERMS, len(log_odds), len(values) // 3):
            return
        sets, logs, misfits, sizes = sets[:BEAM], logs[:BEAM], misfits[:BEAM], sizes[:BEAM]
        across = terms.T[sets] @ terms
        within = np.take_along_axis(across, sets[:, None, :], axis=2) + np.eye(size) / variance
        taken = np.linalg.inv(within) @ across
        information = np.maximum(lengths - (across * taken).sum(axis=1), 1 / variance)
        added = (overlaps - (across * sizes[:, :, None]).sum(axis=1)) / information
        left = np.maximum(misfits[:, None] - added**2 * information, 1e-9 * total)
        grown = logs[:, None] - power * np.log(left / misfits[:, None]) - np.log(variance * information) / 2
        grown += log_odds
        np.put_along_axis(grown, sets, -np.inf, axis=1)
        order = np.argsort(-grown, axis=None)[: min(KEPT, grown.size - sets.size)]
        parent, term = np.unravel_index(order, grown.shape)
        first = np.sort(np.unique(codes[sets].sum(axis=1)[parent] + codes[term], return_index=True)[1])
        parent, term = parent[first], term[first]
        new = added[parent, term][:, None]
        sizes = np.hstack([sizes[parent] - taken[parent, :, term] * new, new])
        sets, logs, misfits = np.column_stack([sets[parent], term]), grown[parent, term], left[parent, term]


def _by_term(sets: np.ndarray, amounts: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(sets.ravel() + 1, np.broadcast_to(amounts, sets.shape).ravel(), count + 1)[1:]
