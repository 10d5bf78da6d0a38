"""The model's predictions, shared out among terms that a chemist can name.

The model sees thousands of fragments and descriptors, which mostly come together, so many accounts fit its
predictions equally well. The measured values choose among them (`weigh`), and the predictions then set the
size of each share (`share_out`). Shapes: n rows, t terms, m molecules.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from coflab.surrogate.effects import Effects, effects

SOFTENING = 0.03  # Of the mean, added before taking logarithms so that zeros stay finite.
IDLE_SOFTENING = 4.0  # More, times the share of the values that lie below that.
# Variances in the account of the predictions, as shares of the variance of the measured values' levels.
ANY_EFFECT = 0.02  # Of a term at even odds that the values say nothing for.
OWN_EFFECT = 0.01  # Of a molecule.
LEEWAY = 0.2  # Of a term's own variance: how far the model's use of it may differ from one row to another.
MISFIT, UNTRIED_MISFIT = 0.02, 0.3  # A prediction that no value pins down has less say.


class Levels(NamedTuple):
    """The scale on which effects add up: logarithms, or with no `offset` the values themselves."""

    offset: float | None

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values if self.offset is None else np.log(np.maximum(values, 0) + self.offset)

    def back(self, level: float) -> float:
        return level if self.offset is None else float(np.exp(level) - self.offset)

    def log_slope(self, values: np.ndarray) -> float:
        return 0.0 if self.offset is None else -float(self(values).sum())


class Evidence(NamedTuple):
    """Terms that rise and fall together in every measured row are of one kind, and are weighed as one."""

    kinds: np.ndarray  # (t,) -1 for a term that is the same in every row
    effects: Effects  # of the kinds
    steps: np.ndarray  # (t,) a typical difference in each term, the unit of its effect
    levels: Levels


class Shares(NamedTuple):
    """In real units. The baseline and a row's shares add up to its prediction."""

    baseline: float
    terms: np.ndarray  # (n, t)
    molecules: csr_array  # (n, m) what is peculiar to each of the row's molecules
    rest: np.ndarray  # (n,)


def weigh(
    terms: np.ndarray, odds: np.ndarray, values: np.ndarray, molecules: csr_array, source: np.ndarray
) -> Evidence:
    """What measured `values` say of `terms` (n, t). `molecules` (n, m) marks what each row is made of."""
    centred, steps = terms - terms.mean(axis=0), typical_steps(terms)
    varies = np.isfinite(steps)
    scaled = centred[:, varies] / steps[varies]
    leading = scaled[np.argmax(np.abs(scaled) > 1e-6, axis=0), np.arange(scaled.shape[1])]
    shapes = (scaled * np.sign(leading)).round(6) + 0.0
    _, first, which = np.unique(shapes, axis=1, return_index=True, return_inverse=True)
    kinds = np.full(len(odds), -1)
    kinds[varies] = which.ravel()
    pooled = np.bincount(kinds[varies], odds[varies])
    shared, unit = (molecules @ molecules.T).toarray(), float(np.abs(values).max())
    fits = []
    for levels in _scales(values):
        spread = (unit * float((levels(values) / unit).std())) or 1.0
        found = effects(scaled[:, first], pooled, levels(values) / spread, shared, source)
        merit = found.log_evidence + levels.log_slope(values) - len(values) * np.log(spread)
        fits.append((merit, Evidence(kinds, found, steps, levels)))
    return max(fits, key=lambda fit: fit[0])[1]


def _scales(values: np.ndarray) -> list[Levels]:
    if values.min() < 0:
        return [Levels(None)]
    # Where many values are next to nothing, their logarithms would drown the differences among the good ones.
    idle = np.mean(values < SOFTENING * values.mean())
    return [Levels(None), Levels(float(values.mean() * (SOFTENING + IDLE_SOFTENING * idle)))]


def typical_steps(terms: np.ndarray) -> np.ndarray:
    """(t,) the mean of the high rows less that of the low: 1 for a presence, inf for a constant."""
    centred = terms - terms.mean(axis=0)
    varies = np.ptp(terms, axis=0) > 1e-9 * np.abs(terms).max(axis=0)
    high = (centred > 0).mean(axis=0)
    steps = np.full(terms.shape[1], np.inf)
    steps[varies] = np.maximum(centred, 0).mean(axis=0)[varies] / (high * (1 - high))[varies]
    return steps


class Account:
    """A linear account of `predicted`, around the `usual` rows. Its shares are that account's SHAP values.

    `squares` (t,) is the expected square of each term's effect, by the evidence, and `odds` its prior odds.
    """

    def __init__(
        self,
        evidence: Evidence,
        squares: np.ndarray,
        odds: np.ndarray,
        terms: np.ndarray,
        molecules: csr_array,
        predicted: np.ndarray,
        usual: np.ndarray,
    ) -> None:
        self._levels, levels = evidence.levels, evidence.levels(predicted)
        self._centre, self._level = terms[usual].mean(axis=0), float(levels[usual].mean())
        self._steps = np.where(np.isfinite(evidence.steps), evidence.steps, typical_steps(terms))
        scaled, self._variances = (terms - self._centre) / self._steps, squares + ANY_EFFECT * odds
        covariance = (
            (scaled * self._variances) @ scaled.T + OWN_EFFECT * (molecules @ molecules.T).toarray() + 1
        )
        covariance += np.diag(np.where(usual, MISFIT, UNTRIED_MISFIT + LEEWAY * scaled**2 @ self._variances))
        weights = np.linalg.solve(covariance, levels - self._level)
        self._slopes, self._own = self._variances * (weights @ scaled), OWN_EFFECT * (molecules.T @ weights)

    def usual_effects(self, terms: np.ndarray) -> np.ndarray:
        """(n, t) each term's usual effect on these rows, on the scale of the levels."""
        return (terms - self._centre) / self._steps * self._slopes

    def share_out(self, terms: np.ndarray, molecules: csr_array, predicted: np.ndarray) -> Shares:
        baseline, apart = self._levels.back(self._level), self._levels(predicted) - self._level
        of_terms = self.usual_effects(terms)
        # Where the model makes less of a group in this row than it usually does, so does the account.
        leeway = LEEWAY * ((terms - self._centre) / self._steps) ** 2 * self._variances
        missed = apart - of_terms.sum(axis=1) - molecules @ self._own
        of_terms += leeway * (missed / (leeway.sum(axis=1) + UNTRIED_MISFIT))[:, None]
        # One factor for all of a row's shares turns them into real units, and keeps their proportions.
        tangent = np.full(len(apart), 1.0 if self._levels.offset is None else np.exp(self._level))
        factor = np.divide(predicted - baseline, apart, out=tangent, where=np.abs(apart) > 1e-9)[:, None]
        of_terms, of_molecules = factor * of_terms, csr_array(molecules * self._own * factor)
        rest = predicted - baseline - of_terms.sum(axis=1) - of_molecules.sum(axis=1)
        return Shares(baseline, of_terms, of_molecules, rest)
