"""Whether a synthesis works, and which recipes suit its monomers, learned from those already tried.

`fit_success` is a Gaussian process classifier by Laplace's method (Rasmussen and Williams, 2006, chapter 3).
The log odds are a sum over the parts, since a COF most often fails because one monomer is insoluble or
unreactive.

`RecipeModel` is a Gaussian process on the grade of a synthesis (chapter 2 of the same). It is a sum of what
the monomers do, what the recipe does, and what that recipe does for those monomers. Its shapes are n
syntheses, m monomers, and d columns that describe a recipe.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from coflab.arrays import Joint, Rows, Space, distinct_indices
from coflab.surrogate.similarity import Slot
from coflab.surrogate.small_gp import SmallGP

# For `fit_success`.
USUAL_LOG_ODDS = 1.75  # Before any evidence, 85% of syntheses work.
# Variances of the log odds: the lab's own rate, a monomer's own effect, and what like monomers share.
LAB_VARIANCE, OWN_VARIANCE, SHARED_VARIANCE = 0.5, 1.2, 1.0
# A well of a quick test is made in an hour and not checked by PXRD, so it counts as this much of a synthesis.
WELL_WEIGHT = 0.3
# Wells have a rate of their own, which may be far from the lab's. A poor quick recipe then blames no monomer.
WELL_VARIANCE = 9.0
MOST_SYNTHESES = 1500  # The fit may be quadratic in these; past it, an even sample keeps the failure rate.
NEWTON_STEPS = 30
CHUNK = 2000  # Values of one component compared at a time, to bound memory.

# For `RecipeModel`.
# Grades run from 0 (no solid) to 1 (crystalline), in thirds.
USUAL_GRADE, AMORPHOUS_GRADE, CRYSTALLINE_ABOVE = 0.6, 1 / 3, 5 / 6
FEWEST_SYNTHESES = 8
MOST_GRADED = 1000  # The fit is cubic in these; past it, the latest are kept.


class RecipePrior(NamedTuple):
    """The kernel's variances and lengthscale.

    benchmarks/claims/recipes.py chose the last three on half its data.
    """

    lab: float = 0.02
    monomers: float = 0.04
    recipe: float = 0.03
    pairing: float = 0.24
    noise: float = 0.2
    lengthscale: float = 1.0  # The distance between two recipes at which their likeness has fallen to 1/e.


RECIPE_PRIOR = RecipePrior()


class Trials(NamedTuple):
    """The inputs of n syntheses, whether they were made or are only being considered."""

    monomers: np.ndarray  # (n, m) 1 for each monomer that it is made of
    recipes: np.ndarray  # (n, d) in units of a change that matters

    def take(self, which: np.ndarray | slice) -> "Trials":
        """Return only these syntheses."""
        return Trials(self.monomers[which], self.recipes[which])


class _Term(NamedTuple):
    """One term of the kernel of n syntheses, which depends only on which of m values each one has."""

    table: np.ndarray  # (m, m)
    places: np.ndarray  # (n,) rows of the table

    def times(self, weights: np.ndarray) -> np.ndarray:
        """Return (n,) this term of the kernel times (n,) `weights`."""
        return (self.table @ np.bincount(self.places, weights, len(self.table)))[self.places]


def fit_success(
    space: Space, tried: Rows, worked: np.ndarray, in_well: np.ndarray | None = None
) -> Callable[[Rows], np.ndarray]:
    """Return a function from n rows to (n,) their chances, given which of the k syntheses `tried` worked.

    `in_well` (k,) marks those that were only quick tests, where working means that a solid formed.
    """
    if not len(tried):
        return lambda rows: _logistic(np.full(len(rows), USUAL_LOG_ODDS))
    kept = np.linspace(0, len(tried) - 1, min(len(tried), MOST_SYNTHESES)).round().astype(int)
    if in_well is None:
        in_well = np.zeros(len(tried), dtype=bool)
    quick = in_well[kept]
    slots = [Slot.of(component) for component in space.components]
    used = [distinct_indices(values) for values in tried.parts[kept].T]
    of_lab = _Term(np.diag([LAB_VARIANCE, WELL_VARIANCE]), places=quick.astype(int))
    of_parts = [
        _Term(_kernel(slot, values, values), places)
        for slot, (values, places) in zip(slots, used, strict=True)
    ]
    counts = np.where(quick, WELL_WEIGHT, 1.0)
    weights = _weights([of_lab, *of_parts], np.asarray(worked, float)[kept], counts)
    level = USUAL_LOG_ODDS + LAB_VARIANCE * weights[~quick].sum()
    effects = []  # For each component, (m,) what each of its values adds to the log odds.
    for slot, (values, places) in zip(slots, used, strict=True):
        totals = np.bincount(places, weights)
        chunks = np.split(np.arange(len(slot)), range(CHUNK, len(slot), CHUNK))
        effects.append(np.concatenate([_kernel(slot, chunk, values) @ totals for chunk in chunks]))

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


def _weights(terms: Sequence[_Term], worked: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return (n,) the weights w at which the kernel times w is the most probable change in the log odds.

    The kernel is the sum of the `terms`. Each outcome's log likelihood is multiplied by its entry in `counts`
    (n,). Conjugate gradients need only products with the kernel, which is never written out.
    """
    # Many a command imports this module, and fits nothing.
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, aslinearoperator, cg

    def times(weights: np.ndarray) -> np.ndarray:
        return np.sum([term.times(weights) for term in terms], axis=0)

    kernel = LinearOperator((len(worked), len(worked)), times, dtype=float)
    weights = np.zeros(len(worked))
    for _ in range(NEWTON_STEPS):
        chance = _logistic(USUAL_LOG_ODDS + kernel @ weights)
        # A Newton step is a regression whose noise is the inverse of the likelihood's curvature.
        noise = 1 / (counts * chance * (1 - chance))
        residuals = noise * (counts * (worked - chance) - weights)
        covariance = kernel + aslinearoperator(diags_array(noise))
        step, _ = cg(covariance, residuals, rtol=1e-10, M=diags_array(1 / noise))
        largest = np.abs(kernel @ step).max()
        # A full step overshoots where the chance is near 0 or 1, so no log odds move by more than 1.
        weights += step / max(largest, 1.0)
        if largest < 1e-4:
            break
    return weights


def _logistic(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


class RecipeModel:
    """A model of the grade of a synthesis, fitted to those `tried` and their (n,) `grades`."""

    def __init__(self, tried: Trials, grades: np.ndarray, prior: RecipePrior = RECIPE_PRIOR) -> None:
        latest = slice(-MOST_GRADED, None)
        self._tried = tried.take(latest)
        self._grades = grades[latest]
        self._prior = prior
        noise = prior.noise * np.eye(len(self._grades))
        self._gp = SmallGP(self._kernel(self._tried, self._tried) + noise, self._grades - USUAL_GRADE)

    @property
    def ready(self) -> bool:
        """Return whether a chance means anything: that takes enough syntheses, outcomes and recipes."""
        is_crystalline = self._grades > CRYSTALLINE_ABOVE
        has_both_outcomes = is_crystalline.any() and not is_crystalline.all()
        is_varied = has_both_outcomes and np.ptp(self._tried.recipes, axis=0).any()
        return bool(len(self._grades) >= FEWEST_SYNTHESES and is_varied)

    def chances(self, asked: Trials) -> np.ndarray:
        """Return (n,) the chance that each comes out crystalline."""
        margins = self._margins(*self._posterior(asked))
        return np.array([0.5 * math.erfc(-margin / math.sqrt(2)) for margin in margins])

    def screen(self, asked: Trials, n: int, favour: np.ndarray | float = 0.0, failed: int = 0) -> list[int]:
        """Return up to `n` rows of `asked`, each the likeliest to crystallise if all before it do not.

        That spreads a screen out, since one success is enough. `favour` is added to the expected grades.
        The first `failed` rows are not on offer, and are supposed to have come out amorphous too.
        """
        mean, covariance = self._posterior(asked)
        mean = mean + favour
        taken: list[int] = []
        while len(taken) < min(failed + n, len(mean)):
            if len(taken) < failed:
                pick = len(taken)
            else:
                margins = self._margins(mean, covariance)
                margins[taken] = -np.inf
                pick = int(margins.argmax())
            taken.append(pick)
            gain = covariance[pick] / (covariance[pick, pick] + self._prior.noise)
            mean = mean + gain * min(AMORPHOUS_GRADE - mean[pick], 0.0)
            covariance = covariance - np.outer(gain, covariance[pick])
        return taken[failed:]

    def _margins(self, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """Return (n,) by how many sds each expected grade is above that of a crystalline solid."""
        return (mean - CRYSTALLINE_ABOVE) / np.sqrt(covariance.diagonal() + self._prior.noise)

    def _posterior(self, asked: Trials) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) the mean of the grades, and (n, n) their covariance."""
        kernel = self._kernel(asked, asked)
        prior = Joint(
            mean=np.full(len(kernel), USUAL_GRADE),
            sd=np.sqrt(kernel.diagonal()),
            covariance=lambda which: kernel[:, which],
        )
        posterior = self._gp.posterior(prior, self._kernel(asked, self._tried))
        return posterior.mean, posterior.covariance(np.arange(len(kernel)))

    def _kernel(self, these: Trials, those: Trials) -> np.ndarray:
        prior = self._prior
        left = these.monomers / np.sqrt(these.monomers.sum(1, keepdims=True))
        right = those.monomers / np.sqrt(those.monomers.sum(1, keepdims=True))
        shared = left @ right.T
        lengths = (these.recipes**2).sum(1)[:, None] + (those.recipes**2).sum(1)
        apart = np.maximum(lengths - 2 * these.recipes @ those.recipes.T, 0)
        alike = np.exp(-np.sqrt(apart) / prior.lengthscale)
        return prior.lab + prior.monomers * shared + (prior.recipe + prior.pairing * shared) * alike
