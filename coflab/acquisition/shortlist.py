"""Finding the best of very many pairs, while scoring few of them.

A table of scores is close to an effect for each monomer, plus a few products of a trait of one monomer and a
trait of the other. Those are fitted to the pairs scored so far, the pairs that they rank highest are scored
next, and so on. benchmarks/claims/shortlist.py measures what this loses.

Shapes: `members` (n, c) holds each row's monomers, of which the first and the last count.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

EXACT_UP_TO = 100_000  # Rows that are all scored, in a few seconds.
PARTNERS = 10  # Each monomer is first scored with at least this many partners, on average.
STEPS, FEWEST_A_STEP = 3, 5000  # The refits of the low-rank model, and the fewest rows scored after each.
TRAITS, SWEEPS = 3, 8  # The rank of the interactions, and the passes of alternating least squares.
RIDGE = 1.0  # The penalty on a monomer's traits, where the scores scatter by 1 about the effects.
BLOCK = 2**16  # Rows estimated at a time, which then stay in the processor's cache.


def is_large(count: int) -> bool:
    """Return whether this many rows are too many to score them all."""
    return count > EXACT_UP_TO


def shortlist(
    score: Callable[[np.ndarray], np.ndarray],
    members: np.ndarray,
    size: int,
    groups: Sequence[np.ndarray] = (),
) -> np.ndarray:
    """Return the `size` rows with the highest `score(rows)` that the search found, in rising order.

    Each of the `groups` of rows gets a list of that size of its own.
    """
    groups = [group for group in groups if len(group)] or [np.arange(len(members))]
    scores = np.zeros(len(members), np.float32)
    is_scored = np.zeros(len(members), bool)
    scored = first_sample(members)
    scores[scored] = score(scored)
    is_scored[scored] = True
    step = max(FEWEST_A_STEP // len(groups), math.ceil(size / STEPS))
    for _ in range(STEPS):
        table = LowRankModel(members[scored], scores[scored])
        to_score = []
        for rows in groups:
            # None is ruled out for good: the first fits miss interactions that the later ones find.
            estimates = np.where(is_scored[rows], -np.inf, table.estimate(members, rows))
            best = rows[_highest(estimates, step)]
            to_score.append(best[~is_scored[best]])
        fresh = np.sort(np.concatenate(to_score))
        if len(fresh):
            scores[fresh] = score(fresh)
            is_scored[fresh] = True
            scored = np.append(scored, fresh)
    found = [rows[is_scored[rows]] for rows in groups]
    return np.sort(np.concatenate([rows[_highest(scores[rows], size)] for rows in found]))


def first_sample(members: np.ndarray) -> np.ndarray:
    """Return random rows that hold every monomer several times, however few partners it has."""
    random = np.random.default_rng(0)
    ends = members[:, 0], members[:, -1]
    rows = np.empty(0, int)
    counts = [np.bincount(end) for end in ends]
    luck = random.random(len(members), np.float32)
    shares = [np.zeros(len(count), np.float32) for count in counts]
    for _ in range(2):  # The second makes up for bad luck in the first.
        for share, end, count in zip(shares, ends, counts, strict=True):
            lacking = np.maximum(PARTNERS - np.bincount(end[rows], minlength=len(count)), 0)
            share += lacking / np.maximum(count, 1)
        rows = np.flatnonzero((luck < shares[0][ends[0]]) | (luck < shares[1][ends[1]]))
    return rows


class LowRankModel:
    """A low-rank model of the table of scores, fitted to some pairs by alternating least squares."""

    def __init__(self, members: np.ndarray, scores: np.ndarray) -> None:
        ends = members[:, 0], members[:, -1]
        self._level = float(scores.mean())
        count = int(members.max()) + 2  # The last is for any monomer that was not seen.
        residuals = scores - self._level
        effects = np.zeros((2, count))
        for side in (0, 1) * SWEEPS:
            at = ends[side]
            change = np.bincount(at, residuals, count) / np.maximum(np.bincount(at, minlength=count), 1)
            effects[side] += change
            residuals = residuals - change[at]
        self._scale = float(residuals.std()) or 1.0
        # For each side, the monomers' effects and then their traits.
        self._terms = np.random.default_rng(0).normal(0, 0.3, (2, 1 + TRAITS, count))
        self._terms[:, 0] = effects / self._scale
        for side in (0, 1) * SWEEPS:
            partner = self._terms[1 - side][:, ends[1 - side]]
            target = (scores - self._level) / self._scale - partner[0]
            partner[0] = 1
            self._terms[side] = _regressions(ends[side], partner, target, count)

    def estimate(self, members: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return (k,) the estimated scores of these k `rows` of `members`."""
        terms = self._terms.transpose(0, 2, 1).astype(np.float32, order="C")
        found = []
        for start in range(0, len(rows), BLOCK):
            some = rows[start : start + BLOCK]
            first = terms[0].take(members[:, 0][some], axis=0, mode="clip").T
            last = terms[1].take(members[:, -1][some], axis=0, mode="clip").T
            total = first[0] + last[0]
            for trait in range(1, 1 + TRAITS):
                total += first[trait] * last[trait]
            found.append(total)
        return self._level + self._scale * np.concatenate(found)


def _regressions(owner: np.ndarray, inputs: np.ndarray, target: np.ndarray, count: int) -> np.ndarray:
    """Return (k, count) a ridge regression of `target` on `inputs` (k, n) for each owner of rows.

    The first coefficient is not penalised.
    """
    normal = np.tile(np.diag([1e-6, *[RIDGE] * TRAITS]), (count, 1, 1))
    for i, j in zip(*np.triu_indices(len(inputs)), strict=True):
        normal[:, i, j] += np.bincount(owner, inputs[i] * inputs[j], count)
        normal[:, j, i] = normal[:, i, j]
    moments = np.column_stack([np.bincount(owner, column * target, count) for column in inputs])
    return np.linalg.solve(normal, moments[..., None])[..., 0].T


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of the `count` highest values, in rising order. Ties go to the earliest."""
    if len(values) <= count:
        return np.arange(len(values))
    bar = np.partition(values, -count)[-count]
    is_above = values > bar
    is_above[np.flatnonzero(values == bar)[: count - is_above.sum()]] = True
    return np.flatnonzero(is_above)
