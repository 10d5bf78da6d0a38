"""Which recipes suit which monomers, learned from graded syntheses.

A Gaussian process on the grade (Rasmussen and Williams, 2006, chapter 2). It is a sum of what the monomers
do, what the recipe does, and what that recipe does for those monomers. Shapes: n syntheses, m monomers,
d columns that describe a recipe.
"""

import math
from typing import NamedTuple

import numpy as np

# Grades run from 0 (no solid) to 1 (crystalline), in thirds.
USUAL_GRADE, CRYSTALLINE_ABOVE = 0.6, 5 / 6
FEWEST_SYNTHESES = 8
MOST_SYNTHESES = 1000  # The fit is cubic in these; past it, the latest are kept.


class Prior(NamedTuple):
    """Variances of the grade, and a reach. benchmarks/recipes.py chose the last three on half its proxy."""

    lab: float = 0.02
    monomers: float = 0.04
    recipe: float = 0.03
    pairing: float = 0.24
    noise: float = 0.2
    reach: float = 1.0  # The distance between two recipes at which their likeness has fallen to 1/e.


PRIOR = Prior()


class Trials(NamedTuple):
    """Syntheses, made or only thought of."""

    monomers: np.ndarray  # (n, m) 1 for each monomer that it is made of
    recipes: np.ndarray  # (n, d) in units of a change that matters

    def take(self, which: np.ndarray | slice) -> "Trials":
        return Trials(self.monomers[which], self.recipes[which])


class Crystallising:
    def __init__(self, tried: Trials, grades: np.ndarray, prior: Prior = PRIOR) -> None:
        latest = slice(-MOST_SYNTHESES, None)
        self._tried, self._grades, self._prior = tried.take(latest), grades[latest], prior
        noise = prior.noise * np.eye(len(self._grades))
        self._inverse = np.linalg.inv(self._kernel(self._tried, self._tried) + noise)

    @property
    def ready(self) -> bool:
        """Whether a chance means anything: enough syntheses, of both outcomes and several recipes."""
        outcomes = {*(self._grades > CRYSTALLINE_ABOVE).tolist()}
        is_varied = len(outcomes) == 2 and np.ptp(self._tried.recipes, axis=0).any()
        return bool(len(self._grades) >= FEWEST_SYNTHESES and is_varied)

    def chances(self, asked: Trials) -> np.ndarray:
        """(n,) that each comes out crystalline."""
        margins = self._margins(*self._belief(asked))
        return np.array([0.5 * math.erfc(-one / math.sqrt(2)) for one in margins])

    def screen(self, asked: Trials, n: int, favour: np.ndarray | float = 0.0, failed: int = 0) -> list[int]:
        """Up to `n` of `asked`, each the likeliest to crystallise if all before it came out amorphous.

        That spreads a screen out, since one success is enough. `favour` is added to the expected grades.
        The first `failed` rows are not on offer, and are supposed to have come out amorphous too.
        """
        mean, covariance = self._belief(asked)
        mean, taken = mean + favour, list[int]()
        while len(taken) < min(failed + n, len(mean)):
            margins = self._margins(mean, covariance)
            margins[taken] = -np.inf
            taken.append(pick := len(taken) if len(taken) < failed else int(margins.argmax()))
            gain = covariance[pick] / (covariance[pick, pick] + self._prior.noise)
            mean = mean + gain * min(1 / 3 - mean[pick], 0.0)
            covariance = covariance - np.outer(gain, covariance[pick])
        return taken[failed:]

    def _margins(self, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        return (mean - CRYSTALLINE_ABOVE) / np.sqrt(covariance.diagonal() + self._prior.noise)

    def _belief(self, asked: Trials) -> tuple[np.ndarray, np.ndarray]:
        between = self._kernel(asked, self._tried)
        weights = between @ self._inverse
        mean = USUAL_GRADE + weights @ (self._grades - USUAL_GRADE)
        return mean, self._kernel(asked, asked) - weights @ between.T

    def _kernel(self, these: Trials, those: Trials) -> np.ndarray:
        prior = self._prior
        left, right = (one.monomers / np.sqrt(one.monomers.sum(1, keepdims=True)) for one in (these, those))
        shared = left @ right.T
        lengths = [(one.recipes**2).sum(1) for one in (these, those)]
        apart = np.maximum(lengths[0][:, None] + lengths[1] - 2 * these.recipes @ those.recipes.T, 0)
        alike = np.exp(-np.sqrt(apart) / prior.reach)
        return prior.lab + prior.monomers * shared + (prior.recipe + prior.pairing * shared) * alike
