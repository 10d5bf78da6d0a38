"""Explaining predictions: which named features the values bear out, and each one's share of a prediction.

The model sees thousands of fragments and descriptors, which mostly come together, so many explanations fit
its predictions equally well. The measured values choose among them (`weigh`), and the predictions then set
the size of each share (`LinearExplainer`).

`weigh` is Bayesian variable selection. A few terms have an effect, each molecule has one of its own, and the
rest is noise. The sets of terms are searched with a beam, and each is weighed by its marginal likelihood,
with the noise integrated out. Shapes: n rows, t terms, s sets of terms, m molecules.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

# Variances, in units of the noise. Each is as likely as the others.
OWN_EFFECTS = (0.0, 0.3, 1.5, 6.0, 30.0)  # Of a molecule: its repeats are not fresh evidence for its groups.
EFFECTS = (6.0, 80.0)  # Of a term that has one.
OFFSET = 100.0  # Of a source.
MOST_TERMS, BEAM, KEPT = 12, 16, 600
HOPELESS = 5.0  # Larger sets are not tried once their log weight has fallen this far.
NONE = -1

SOFTENING = 0.03  # Of the mean, added before taking logarithms so that zeros stay finite.
IDLE_SOFTENING = 4.0  # More, times the share of the values that lie below that.
# Variances in the linear model of the predictions, as shares of the variance of the measured values' levels.
ANY_EFFECT = 0.02  # Of a term at even odds that the values say nothing for.
OWN_EFFECT = 0.01  # Of a molecule.
LEEWAY = 0.2  # Of a term's own variance: how far the model's use of it may differ from one row to another.
MISFIT, UNTRIED_MISFIT = 0.02, 0.3  # A prediction that no value pins down has less say.


class Effects(NamedTuple):
    """The posterior over which sets of terms have an effect."""

    sets: np.ndarray  # (s, MOST_TERMS) of terms, padded with NONE
    weights: np.ndarray  # (s,) they sum to 1
    squares: np.ndarray  # (t,) each term's expected squared effect
    log_evidence: float

    def chance(self, terms: np.ndarray) -> float:
        """Return the chance that at least one of these terms has an effect."""
        return min(float(self.weights[np.isin(self.sets, terms).any(axis=1)].sum()), 1.0)

    @property
    def chances(self) -> np.ndarray:
        """Return (t,) each term's chance of having an effect."""
        return _by_term(self.sets, self.weights[:, None], len(self.squares))


def effects(
    terms: np.ndarray, odds: np.ndarray, values: np.ndarray, shared: np.ndarray, source: np.ndarray
) -> Effects:
    """Return the posterior over sets of `terms` (n, t), given their prior `odds` and the `values` (n,).

    `shared` (n, n) counts the molecules that two rows have in common, and `source` is as in `Observations`.
    """
    from scipy.linalg import solve_triangular  # `lab validate` imports this module, and explains nothing.

    unexplained = np.diag(np.where(source == 0, 1.0, 2.0)) + OFFSET * (source[:, None] == source)
    found = []
    for own in OWN_EFFECTS:
        root = np.linalg.cholesky(unexplained + own * shared)
        white = solve_triangular(root, np.column_stack([terms, values - values.mean()]), lower=True)
        for variance in EFFECTS:
            for sets, logs, sizes in _search(white[:, :-1], white[:, -1], np.log(odds), variance):
                padding = ((0, 0), (0, MOST_TERMS - sets.shape[1]))
                padded = np.pad(sets, padding, constant_values=NONE), np.pad(sizes, padding)
                found.append((*padded, logs - np.log(root.diagonal()).sum()))
    sets, sizes, logs = map(np.concatenate, zip(*found, strict=True))
    total = float(np.logaddexp.reduce(logs))
    weights = np.exp(logs - total)
    likely = weights > 1e-8
    squares = _by_term(sets, weights[:, None] * sizes**2, len(odds))
    return Effects(sets=sets[likely], weights=weights[likely], squares=squares, log_evidence=total)


def _search(
    terms: np.ndarray, values: np.ndarray, log_odds: np.ndarray, variance: float
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield for each size k the best sets (s, k), their log weights (s,) and their effects (s, k)."""
    power = (len(values) - 1) / 2
    total = values @ values + 1e-12
    lengths = (terms**2).sum(axis=0) + 1 / variance
    overlaps = values @ terms
    codes = np.random.default_rng(0).integers(2**56, size=len(log_odds))  # A set's sum identifies it.

    @cache
    def products(term: int) -> np.ndarray:
        """Return (t,) a term's inner product with each. The same few terms are in most of the best sets."""
        return terms[:, term] @ terms

    sets = np.zeros((1, 0), int)
    sizes = np.zeros((1, 0))
    logs = np.array([-power * np.log(total)])
    misfits = np.array([total])
    best = -np.inf
    while True:
        yield sets, logs, sizes
        best = max(best, logs[0])
        size = sets.shape[1]
        if logs[0] < best - HOPELESS or size >= min(MOST_TERMS, len(log_odds), len(values) // 3):
            return
        sets, logs, misfits, sizes = sets[:BEAM], logs[:BEAM], misfits[:BEAM], sizes[:BEAM]
        # Try every term in every set of the beam, by a rank-one update of that set's regression.
        across = np.reshape([products(term) for term in sets.flat], (*sets.shape, len(log_odds)))
        within = np.take_along_axis(across, sets[:, None, :], axis=2) + np.eye(size) / variance
        taken = np.linalg.inv(within) @ across
        information = np.maximum(lengths - (across * taken).sum(axis=1), 1 / variance)
        added = (overlaps - (across * sizes[:, :, None]).sum(axis=1)) / information
        left = np.maximum(misfits[:, None] - added**2 * information, 1e-9 * total)
        grown = logs[:, None] - power * np.log(left / misfits[:, None]) - np.log(variance * information) / 2
        grown += log_odds
        np.put_along_axis(grown, sets, -np.inf, axis=1)
        # Keep the best of the grown sets, each only once.
        order = np.argsort(-grown, axis=None)[: min(KEPT, grown.size - sets.size)]
        parent, term = np.unravel_index(order, grown.shape)
        first = np.sort(np.unique(codes[sets].sum(axis=1)[parent] + codes[term], return_index=True)[1])
        parent, term = parent[first], term[first]
        new = added[parent, term][:, None]
        sizes = np.hstack([sizes[parent] - taken[parent, :, term] * new, new])
        sets = np.column_stack([sets[parent], term])
        logs, misfits = grown[parent, term], left[parent, term]


def _by_term(sets: np.ndarray, amounts: np.ndarray, count: int) -> np.ndarray:
    """Return (t,) each term's sum of `amounts` over the sets that it is in."""
    return np.bincount(sets.ravel() + 1, np.broadcast_to(amounts, sets.shape).ravel(), count + 1)[1:]


class Levels(NamedTuple):
    """The scale on which effects add up: logarithms, or with no `offset` the values themselves."""

    offset: float | None

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return values in real units as levels on this scale."""
        if self.offset is None:
            return values
        return np.log(np.maximum(values, 0) + self.offset)

    def back(self, level: float) -> float:
        """Return a level in real units."""
        if self.offset is None:
            return level
        return float(np.exp(level) - self.offset)

    def log_slope(self, values: np.ndarray) -> float:
        """Return the log Jacobian of the scale at `values`, which makes likelihoods comparable."""
        if self.offset is None:
            return 0.0
        return -float(self(values).sum())


class Evidence(NamedTuple):
    """What the measured values say of the terms.

    Terms that rise and fall together in every measured row are of one kind, and are weighed as one.
    """

    kinds: np.ndarray  # (t,) -1 for a term that is the same in every row
    effects: Effects  # of the kinds
    steps: np.ndarray  # (t,) a typical difference in each term, the unit of its effect
    levels: Levels


class Shares(NamedTuple):
    """The contributions to n predictions, in real units. With the baseline, they add up to each one."""

    baseline: float
    terms: np.ndarray  # (n, t)
    molecules: csr_array  # (n, m) what is peculiar to each of the row's molecules
    rest: np.ndarray  # (n,)


def weigh(
    terms: np.ndarray, odds: np.ndarray, values: np.ndarray, molecules: csr_array, source: np.ndarray
) -> Evidence:
    """Return what the measured `values` (n,) say of `terms` (n, t), which have prior `odds` (t,).

    `molecules` (n, m) marks what each row is made of. Effects may add up in the values or in their
    logarithms, whichever has the higher marginal likelihood.
    """
    centred = terms - terms.mean(axis=0)
    steps = typical_steps(terms)
    varies = np.isfinite(steps)
    scaled = centred[:, varies] / steps[varies]
    leading = scaled[np.argmax(np.abs(scaled) > 1e-6, axis=0), np.arange(scaled.shape[1])]
    shapes = (scaled * np.sign(leading)).round(6) + 0.0
    _, first, which = np.unique(shapes, axis=1, return_index=True, return_inverse=True)
    kinds = np.full(len(odds), -1)
    kinds[varies] = which.ravel()
    pooled = np.bincount(kinds[varies], odds[varies])
    shared = (molecules @ molecules.T).toarray()
    unit = float(np.abs(values).max())
    fits = []
    for levels in _scales(values):
        spread = (unit * float((levels(values) / unit).std())) or 1.0
        found = effects(scaled[:, first], pooled, levels(values) / spread, shared, source)
        merit = found.log_evidence + levels.log_slope(values) - len(values) * np.log(spread)
        fits.append((merit, Evidence(kinds, found, steps, levels)))
    return max(fits, key=lambda fit: fit[0])[1]


def _scales(values: np.ndarray) -> list[Levels]:
    """Return the scales to try: the values themselves, and their logarithms unless any is negative."""
    if values.min() < 0:
        return [Levels(None)]
    # Where many values are next to nothing, their logarithms would drown the differences among the good ones.
    idle = np.mean(values < SOFTENING * values.mean())
    return [Levels(None), Levels(float(values.mean() * (SOFTENING + IDLE_SOFTENING * idle)))]


def typical_steps(terms: np.ndarray) -> np.ndarray:
    """Return (t,) the mean of the high rows less that of the low: 1 for a presence, inf for a constant."""
    centred = terms - terms.mean(axis=0)
    varies = np.ptp(terms, axis=0) > 1e-9 * np.abs(terms).max(axis=0)
    high = (centred > 0).mean(axis=0)
    steps = np.full(terms.shape[1], np.inf)
    steps[varies] = np.maximum(centred, 0).mean(axis=0)[varies] / (high * (1 - high))[varies]
    return steps


class LinearExplainer:
    """A linear model of `predicted` (n,), centred on the `usual` rows. Its SHAP values are the shares.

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
        self._levels = evidence.levels
        levels = evidence.levels(predicted)
        self._centre = terms[usual].mean(axis=0)
        self._level = float(levels[usual].mean())
        self._steps = np.where(np.isfinite(evidence.steps), evidence.steps, typical_steps(terms))
        scaled = (terms - self._centre) / self._steps
        self._variances = squares + ANY_EFFECT * odds
        covariance = (
            (scaled * self._variances) @ scaled.T + OWN_EFFECT * (molecules @ molecules.T).toarray() + 1
        )
        covariance += np.diag(np.where(usual, MISFIT, UNTRIED_MISFIT + LEEWAY * scaled**2 @ self._variances))
        weights = np.linalg.solve(covariance, levels - self._level)
        self._slopes = self._variances * (weights @ scaled)
        self._own = OWN_EFFECT * (molecules.T @ weights)

    def usual_effects(self, terms: np.ndarray) -> np.ndarray:
        """Return (n, t) each term's usual effect on these rows, on the scale of the levels."""
        return (terms - self._centre) / self._steps * self._slopes

    def share_out(self, terms: np.ndarray, molecules: csr_array, predicted: np.ndarray) -> Shares:
        """Split (n,) predictions among `terms` (n, t), `molecules` (n, m) and a remainder."""
        baseline = self._levels.back(self._level)
        apart = self._levels(predicted) - self._level
        of_terms = self.usual_effects(terms)
        # Where the model makes less of a group in this row than it usually does, so does its share.
        leeway = LEEWAY * ((terms - self._centre) / self._steps) ** 2 * self._variances
        missed = apart - of_terms.sum(axis=1) - molecules @ self._own
        of_terms += leeway * (missed / (leeway.sum(axis=1) + UNTRIED_MISFIT))[:, None]
        # One factor for all of a row's shares turns them into real units, and keeps their proportions.
        tangent = np.ones(len(apart))
        if self._levels.offset is not None:
            tangent *= np.exp(self._level)
        factor = np.divide(predicted - baseline, apart, out=tangent, where=np.abs(apart) > 1e-9)[:, None]
        of_terms = factor * of_terms
        of_molecules = csr_array(molecules * self._own * factor)
        rest = predicted - baseline - of_terms.sum(axis=1) - of_molecules.sum(axis=1)
        return Shares(baseline, of_terms, of_molecules, rest)
