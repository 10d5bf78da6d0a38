"""The chance that a synthesis works, learned from the syntheses that did and did not.

A Gaussian process classifier by Laplace's method (Rasmussen and Williams, 2006, chapter 3). The log odds
are a sum over the parts, since a COF most often fails because one monomer is insoluble or unreactive.
"""

from collections.abc import Callable

import numpy as np

from coflab.arrays import Rows, Space
from coflab.surrogate.similarity import Slot
from coflab.surrogate.small_gp import SmallGP

USUAL_LOG_ODDS = 1.75  # Before any evidence, 85% of syntheses work.
# Variances of the log odds: the lab's own rate, a monomer's own effect, and what like monomers share.
LAB_VARIANCE, OWN_VARIANCE, SHARED_VARIANCE = 0.5, 1.2, 1.0
# A well of a quick test is made in an hour and not checked by PXRD, so it counts as this much of a synthesis.
WELL_WEIGHT = 0.3
# Wells have a rate of their own, which may be far from the lab's. A poor quick recipe then blames no monomer.
WELL_VARIANCE = 9.0
MOST_SYNTHESES = 1500  # The fit is cubic in these; past it, an even sample keeps the failure rate.
NEWTON_STEPS = 30
CHUNK = 2000  # Values of one component compared at a time, to bound memory.


def fit_success(
    space: Space, tried: Rows, worked: np.ndarray, in_well: np.ndarray | None = None
) -> Callable[[Rows], np.ndarray]:
    """Return a function from n rows to (n,) their chances, given which of the k syntheses `tried` worked.

    `in_well` (k,) marks those that were only quick tests, where working means that a solid formed.
    """
    if not len(tried):
        return lambda rows: _logistic(np.full(len(rows), USUAL_LOG_ODDS))
    kept = np.linspace(0, len(tried) - 1, min(len(tried), MOST_SYNTHESES)).round().astype(int)
    parts = tried.parts[kept].T
    slots = [Slot.of(component) for component in space.components]
    if in_well is None:
        in_well = np.zeros(len(tried), dtype=bool)
    quick = in_well[kept]
    kernel = LAB_VARIANCE * np.outer(~quick, ~quick) + WELL_VARIANCE * np.outer(quick, quick)
    kernel += sum(_kernel(slot, at, at) for slot, at in zip(slots, parts, strict=True))
    weights = _weights(kernel, np.asarray(worked, float)[kept], np.where(quick, WELL_WEIGHT, 1.0))
    level = USUAL_LOG_ODDS + LAB_VARIANCE * weights[~quick].sum()
    effects = []  # For each component, (m,) what each of its values adds to the log odds.
    for slot, at in zip(slots, parts, strict=True):
        values = np.arange(len(slot))
        chunks = np.split(values, values[CHUNK::CHUNK])
        effects.append(np.concatenate([_kernel(slot, chunk, at) @ weights for chunk in chunks]))

    def chance(rows: Rows) -> np.ndarray:
        log_odds = np.full(len(rows), level)
        for of_slot, values in zip(effects, rows.parts.T, strict=True):
            log_odds += of_slot.take(values)
        return _logistic(log_odds)

    return chance


def _kernel(slot: Slot, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Return (n, n') the covariance of the log odds that `these` values of a slot and `those` bring."""
    alike = slot.correlation(these, those)
    # The power keeps a failure from tainting monomers that are only loosely like it.
    return OWN_VARIANCE * (these[:, None] == those) + SHARED_VARIANCE * np.square(alike**2)


def _weights(kernel: np.ndarray, worked: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return (n,) the weights w at which `kernel @ w` is the most probable change in the log odds.

    Each outcome's log likelihood is multiplied by its entry in `counts` (n,).
    """
    weights = np.zeros(len(worked))
    for _ in range(NEWTON_STEPS):
        chance = _logistic(USUAL_LOG_ODDS + kernel @ weights)
        # A Newton step is a regression whose noise is the inverse of the likelihood's curvature.
        noise = 1 / (counts * chance * (1 - chance))
        step = SmallGP(kernel + np.diag(noise), noise * (counts * (worked - chance) - weights)).weights
        largest = np.abs(kernel @ step).max()
        # A full step overshoots where the chance is near 0 or 1, so no log odds move by more than 1.
        weights += step / max(largest, 1.0)
        if largest < 1e-4:
            break
    return weights


def _logistic(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
