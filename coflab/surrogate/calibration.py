"""Calibrating the width of the intervals and the weight of the networks by the results of past proposals.

Proposals are the rows on which the model is most hopeful and least sure, so its errors there are larger
than cross-validation suggests. Only past proposals are a fair sample of the next ones.
"""

from dataclasses import dataclass

import numpy as np

from coflab.arrays import Observations
from coflab.search_defaults import LEARNED
from coflab.surrogate.grouping import group_means
from coflab.surrogate.training_rows import Prepared

USUAL_WIDENING = 1.15  # The factor on the intervals before any proposal has a result.
WIDENING_ROWS = 8  # That factor has as much weight as this many results.
MOST_EXTRA_WIDTH = 0.4  # The share by which an interval that rests on no values is widened further.
HALVING_COUNT = 32  # The number of values at which that share is halved.
SHARE_EVIDENCE = 16.0  # What the networks' usual share is worth, in squared disagreement.
NETS_SHARES = (0.05, 0.5)  # Neither member is ever dropped.
FADING = 0.75  # A round's weight beside the next one's: the model that made it is older.


@dataclass(frozen=True)
class BlendEvidence:
    """Sums for the least-squares weight of the networks.

    A gap is the networks' prediction less the process's, and a miss is the value less the process's.
    """

    gaps_by_misses: float = 0.0
    squared_gaps: float = 0.0
    rows: int = 0


@dataclass(frozen=True)  # Dask would hand a cluster a named tuple of numbers as a plain one.
class Calibration:
    """The factor on the width of the intervals, and the evidence for the weight of the networks."""

    widening: float
    record: BlendEvidence  # From the results of past proposals.


def small_sample_widening(count: int) -> float:
    """Return how much wider an 80% interval must be because it rests on only `count` values.

    Few values say little about the spread, and miss the rare groups that matter most. Student's t allows for
    the first alone, and its intervals hold only 60% of the time with 16 values.
    """
    return 1 + MOST_EXTRA_WIDTH / (1 + (count / HALVING_COUNT) ** 2)


def nets_share(*evidence: BlendEvidence) -> float:
    """Return the networks' weight: the least-squares blend, drawn towards the usual share."""
    products = SHARE_EVIDENCE * LEARNED.nets_share + sum(sums.gaps_by_misses for sums in evidence)
    squares = SHARE_EVIDENCE + sum(sums.squared_gaps for sums in evidence)
    return float(np.clip(products / squares, *NETS_SHARES))


def calibrate(observations: Observations, prepared: Prepared) -> Calibration:
    """Compare the results of past proposals with the predictions that were stored with them.

    Those are stored in real units, so that they can be put on the transformed scale as it now stands.
    """
    at = np.flatnonzero(np.array([memo is not None for memo in observations.memos]) & ~observations.below)
    if not len(at):
        return Calibration(USUAL_WIDENING, BlendEvidence())
    memos = [memo for row in at if (memo := observations.memos[row])]

    def levels(values: np.ndarray) -> np.ndarray:
        return prepared.transform(prepared.alignment.aligned(values, observations.rows.conditions[at]))

    noted = np.array(
        [(stored.centre, stored.under, stored.over, stored.gp, stored.nets) for stored in memos], float
    ).T
    noted = np.where(np.isnan(noted), noted[0], noted)  # With one member, both take the `centre`.
    centre, under, over, gp, nets = map(levels, noted)
    rounds = np.unique(observations.round[at], return_inverse=True)[1]
    weights = FADING ** (rounds.max() - rounds)
    measured = levels(observations.values[at])
    half_width = np.abs(np.where(measured > centre, over, under) - centre)
    widening = _widening(np.abs(measured - centre) / np.maximum(half_width, 1e-9), weights)

    # Picks tend to fall short of the member that chose them, which would favour any more pessimistic one.
    # So the gaps are centred within each round.
    gap, miss = nets - gp, measured - gp
    gap -= group_means(gap, rounds)[rounds]
    record = BlendEvidence(gaps_by_misses=weights @ (gap * miss), squared_gaps=weights @ gap**2, rows=len(at))
    return Calibration(widening, record)


def _widening(misses: np.ndarray, weights: np.ndarray) -> float:
    """Return the factor at which the intervals would have held 80% of the time, drawn to the usual one.

    `misses` (n,) are the errors in half-widths of their intervals, and have these (n,) `weights`.
    """
    order = np.argsort(misses)
    reached = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    needed = np.clip(np.interp(0.8, reached, misses[order]), 0.3, 5.0)
    trust = weights.sum() / (weights.sum() + WIDENING_ROWS)
    return float(needed**trust * USUAL_WIDENING ** (1 - trust))
