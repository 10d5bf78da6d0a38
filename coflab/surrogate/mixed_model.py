"""A linear mixed model of values from several sources: structure, conditions, papers, set-ups and noise.

Sources, papers and set-ups are random effects, so the data say how much they differ. A free offset for each
would erase the level of a paper with one COF, and that level is all that such a paper has to tell.
"""

from typing import NamedTuple

import numpy as np

from coflab.surrogate.grouping import same_group
from coflab.surrogate.small_gp import SmallGP

# In units of the variance between structures. It is wide, so that when one high value could be put down to
# either its structure or a condition that this lab varied, the condition gets the credit.
WIDE_VARIANCE = 30.0
OWN_NOISE = 0.2
# The variances that are learned start from these, in squared natural logarithms of the rate. Papers are
# taken to differ by a factor of about 1.4, and lamps, loadings and pH values by 1.25 each.
STRUCTURE_VARIANCE, OUTSIDE_NOISE, CONDITION_VARIANCE = 1.0, 0.05, 0.5
SOURCE_VARIANCE, PAPER_VARIANCE, SETUP_VARIANCE = 0.25, 0.1, 0.05
VARIANCE_SD = 0.8  # Of the normal prior on the logarithm of each.
# The scatter that structure does not explain: in a source that is rough but sound, and in a useless one.
ROUGH_NOISE, USELESS_NOISE = 0.25, 0.7
MOST_LEARNING_ROWS = 300  # Enough to settle a handful of variances.


class Term(NamedTuple):
    """One part of the covariance of the values, and the variance that its prior is centred on."""

    covariance: np.ndarray  # (n, n) at a variance of 1
    usual_variance: float


class Effects(NamedTuple):
    """Best linear unbiased predictions, and the variances that they were made with."""

    of_conditions: np.ndarray  # (k,) for each column of the design
    of_outside: float  # what all other sources share, against this lab
    of_groups: list[dict[int, float]]  # for each kind of group, by code
    structure_variance: float
    group_variances: np.ndarray  # (g,)


class MixedModel:
    """The model of n `levels`, which are mostly log rates.

    `kernel` (n, n) compares the structures, `design` (n, k) is from `Alignment.settings`, and `groups` (n, g)
    is as in `Observations.groups`.
    """

    def __init__(
        self, kernel: np.ndarray, levels: np.ndarray, design: np.ndarray, groups: np.ndarray
    ) -> None:
        self._kernel = kernel
        self._levels = levels - levels.mean()
        self._design = design
        self._groups = groups
        self._outside = groups[:, 0] != 0
        self._varied_here = design[~self._outside].any(axis=0)
        # More of an agent, of oxygen or of a cocatalyst mostly acts one way, so they share an effect.
        is_amount = (np.arange(design.shape[1]) < design.shape[1] // 2) & ~self._varied_here
        self._coefficient_covariance = np.diag(1.0 * ~self._varied_here) + np.outer(is_amount, is_amount)

    def effects(self) -> Effects:
        """Learn the variances, and estimate every effect."""
        terms = self._terms(self._kernel, OUTSIDE_NOISE)
        variances = self._likeliest(terms)[0] if self._outside.any() else np.ones(len(terms))
        covariance = np.zeros_like(self._kernel)
        for term, variance in zip(terms, variances, strict=True):
            covariance += variance * term.covariance
        weights = SmallGP(covariance, self._levels).weights

        of_structure, _, of_conditions, *of_groups = variances
        wide = WIDE_VARIANCE * of_structure
        coefficients = np.diag(wide * self._varied_here) + of_conditions * self._coefficient_covariance
        by_code = []
        for codes, variance in zip(self._groups.T, of_groups, strict=True):
            totals = np.bincount(codes, weights)
            by_code.append({code: variance * totals[code] for code in np.unique(codes).tolist() if code})
        return Effects(
            of_conditions=coefficients @ (weights @ self._design),
            of_outside=0.0 if self._outside.all() else wide * weights[self._outside].sum(),
            of_groups=by_code,
            structure_variance=of_structure,
            group_variances=np.array(of_groups),
        )

    def evidence_of_use(self, source: int) -> float:
        """Return the log odds, from the data, that a source's values follow structure and are not noise."""
        rows = self._groups[:, 0] == source
        without_structure = self._kernel * np.outer(~rows, ~rows)
        useless = [*self._terms(without_structure, ROUGH_NOISE), Term(np.diag(1.0 * rows), USELESS_NOISE)]
        useless[1] = Term(np.diag(1.0 * (self._outside & ~rows)), ROUGH_NOISE)
        return self._likeliest(self._terms(self._kernel, ROUGH_NOISE))[1] - self._likeliest(useless)[1]

    def _terms(self, kernel: np.ndarray, outside_noise: float) -> list[Term]:
        """Return the terms for structure, outside noise, conditions, and then each kind of group."""
        outside = self._outside
        design = self._design
        fixed = np.column_stack([np.ones(len(outside)), outside, design * self._varied_here])
        usual = [SOURCE_VARIANCE, PAPER_VARIANCE, *[SETUP_VARIANCE] * self._groups.shape[1]]
        return [
            Term(
                kernel + np.diag(OWN_NOISE * ~outside) + WIDE_VARIANCE * fixed @ fixed.T, STRUCTURE_VARIANCE
            ),
            Term(np.diag(1.0 * outside), outside_noise),
            Term(design @ self._coefficient_covariance @ design.T, CONDITION_VARIANCE),
            *(
                Term(same_group(codes), variance)
                for codes, variance in zip(self._groups.T, usual, strict=False)
            ),
        ]

    def _likeliest(self, terms: list[Term]) -> tuple[np.ndarray, float]:
        """Return the most probable variances under log-normal priors, and their log posterior."""
        # This is slow to import, and a campaign with no outside rows never needs it.
        from scipy.optimize import minimize

        count = len(self._levels)
        some = np.linspace(0, count - 1, min(count, MOST_LEARNING_ROWS)).round().astype(int)
        parts = np.array([term.covariance[np.ix_(some, some)] for term in terms])
        centres = np.log([term.usual_variance for term in terms])
        values = self._levels[some]

        def loss_and_gradient(logs: np.ndarray) -> tuple[float, np.ndarray]:
            gp = SmallGP(np.tensordot(np.exp(logs), parts, 1), values)
            departures = (logs - centres) / VARIANCE_SD
            loss = departures @ departures / 2 - gp.log_likelihood()
            return loss, departures / VARIANCE_SD - np.exp(logs) * gp.log_likelihood_gradient(parts)

        bounds = [(centre - 6, centre + 6) for centre in centres]  # Keeps the covariance well conditioned.
        found = minimize(loss_and_gradient, centres, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
        return np.exp(found.x), -float(found.fun)
