"""Finding the best of very many pairs, while scoring few of them.

A table of scores is close to an effect for each monomer, plus a few products of a trait of one monomer and a
trait of the other. Those are fitted to the pairs scored so far, the pairs that they rank highest are scored
next, and so on. benchmarks/shortlist.py measures what this loses.

Shapes: `members` (n, c) holds each row's monomers, of which the first and the last count.
"""

from collections.abc import Callable, Sequence

import numpy as np

EXACT_UP_TO = 100_000  # Rows that are all scored, in a few seconds.
PARTNERS = 10  # That each monomer is first scored with, at least and on average.
STEPS, FEWEST_A_STEP = 3, 5000
TRAITS, SWEEPS = 3, 8
RIDGE = 1.0  # On a monomer's traits, where the scores scatter by 1 about the effects.
BLOCK = 2**16  # Rows estimated at a time, which then stay in the processor's cache.


def is_large(count: int) -> bool:
    return count > EXACT_UP_TO


def shortlist(
    score: Callable[[np.ndarray], np.ndarray],
    members: np.ndarray,
    size: int,
    groups: Sequence[np.ndarray] = (),
) -> np.ndarray:
    """The `size` rows with the highest `score(rows)` that were found, in their own order.

    `groups` of rows each get a list of their own.
    """
    groups = [one for one in groups if len(one)] or [np.arange(len(members))]
    scores, is_scored = np.zeros(len(members), np.float32), np.zeros(len(members), bool)
    scored = first_sample(members)
    scores[scored], is_scored[scored] = score(scored), True
    step = max(FEWEST_A_STEP // len(groups), -(-size // STEPS))
    for _ in range(STEPS):
        table, wanted = Table(members[scored], scores[scored]), []
        for rows in groups:
            # None is ruled out for good: the first fits miss interactions that the later ones find.
            hope = np.where(is_scored[rows], -np.inf, table.estimate(members, rows))
            best = rows[_highest(hope, step)]
            wanted.append(best[~is_scored[best]])
        if len(fresh := np.sort(np.concatenate(wanted))):
            scores[fresh], is_scored[fresh], scored = score(fresh), True, np.append(scored, fresh)
    found = [rows[is_scored[rows]] for rows in groups]
    return np.sort(np.concatenate([rows[_highest(scores[rows], size)] for rows in found]))


def first_sample(members: np.ndarray) -> np.ndarray:
    """Random rows that hold every monomer several times, however few partners it has."""
    random, ends, rows = np.random.default_rng(0), (members[:, 0], members[:, -1]), np.empty(0, int)
    counts = [np.bincount(end) for end in ends]
    luck = random.random(len(members), np.float32)
    shares = [np.zeros(len(count), np.float32) for count in counts]
    for _ in range(2):  # The second makes up for bad luck in the first.
        for share, end, count in zip(shares, ends, counts, strict=True):
            lacking = np.maximum(PARTNERS - np.bincount(end[rows], minlength=len(count)), 0)
            share += lacking / np.maximum(count, 1)
        rows = np.flatnonzero((luck < shares[0][ends[0]]) | (luck < shares[1][ends[1]]))
    return rows


class Table:
    """Fitted to the `scores` of some pairs by alternating least squares, it estimates those of the others."""

    def __init__(self, members: np.ndarray, scores: np.ndarray) -> None:
        ends, self._level = (members[:, 0], members[:, -1]), float(scores.mean())
        count, left = int(members.max()) + 2, scores - self._level  # The last is for any that was not seen.
        effects = np.zeros((2, count))
        for side in (0, 1) * SWEEPS:
            at = ends[side]
            change = np.bincount(at, left, count) / np.maximum(np.bincount(at, minlength=count), 1)
            effects[side] += change
            left = left - change[at]
        self._scale = float(left.std()) or 1.0
        # For each side, the monomers' effects and then their traits.
        self._terms = np.random.default_rng(0).normal(0, 0.3, (2, 1 + TRAITS, count))
        self._terms[:, 0] = effects / self._scale
        for side in (0, 1) * SWEEPS:
            partner = self._terms[1 - side][:, ends[1 - side]]
            target = (scores - self._level) / self._scale - partner[0]
            partner[0] = 1
            self._terms[side] = _regressions(ends[side], partner, target, count)

    def estimate(self, members: np.ndarray, rows: np.ndarray) -> np.ndarray:
        terms, found = self._terms.transpose(0, 2, 1).astype(np.float32, order="C"), []
        for start in range(0, len(rows), BLOCK):
            some = rows[start : start + BLOCK]
            first, last = (
                terms[side].take(members[:, -side][some], axis=0, mode="clip").T for side in (0, 1)
            )
            found.append(sum(map(np.multiply, first[1:], last[1:]), first[0] + last[0]))
        return self._level + self._scale * np.concatenate(found)


def _regressions(owner: np.ndarray, inputs: np.ndarray, target: np.ndarray, count: int) -> np.ndarray:
    """(k, count) each owner's coefficients of its own rows' `inputs` (k, n). The first is left free."""
    normal = np.tile(np.diag([1e-6, *[RIDGE] * TRAITS]), (count, 1, 1))
    for one, other in zip(*np.triu_indices(len(inputs)), strict=True):
        normal[:, one, other] += np.bincount(owner, inputs[one] * inputs[other], count)
        normal[:, other, one] = normal[:, one, other]
    moments = np.column_stack([np.bincount(owner, one * target, count) for one in inputs])
    return np.linalg.solve(normal, moments[..., None])[..., 0].T


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """Their places, in order of place. Of those that tie for the last, the first are taken."""
    if len(values) <= count:
        return np.arange(len(values))
    bar = np.partition(values, -count)[-count]
    is_above = values > bar
    is_above[np.flatnonzero(values == bar)[: count - is_above.sum()]] = True
    return np.flatnonzero(is_above)
