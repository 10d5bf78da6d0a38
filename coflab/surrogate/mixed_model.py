"""A linear mixed model of values from several sources: structure, conditions, papers, set-ups and noise.

Sources, papers and set-ups are random effects, so the data say how much they differ. A free offset for each
would erase the level of a paper with one COF, and that level is all that such a paper has to tell.
"""

from typing import NamedTuple

import numpy as np

from coflab.surrogate.grouping import shared_groups
from coflab.surrogate.small_gp import SmallGP

# In units of the variance between structures. It is wide, so that when one high value could be put down to
# either its structure or a condition that this lab varied, the condition gets the credit.
WIDE_VARIANCE = 30.0
OWN_NOISE = 0.2
# The variances that are learned start from these, in squared natural logarithms of the rate. Papers are
# taken to differ by a factor of about 1.4, and lamps, loadings and pH values by 1.25 each.
STRUCTURE_VARIANCE, OUTSIDE_NOISE, CONDITION_VARIANCE = 1.0, 0.05, 0.5
SOURCE_VARIANCE, PAPER_VARIANCE, SETUP_VARIANCE = 0.25, 0.1, 0.05
VARIANCE_SD = 0.8  # The sd of the normal prior on the logarithm of each.
# The scatter that structure does not explain: in a source that is rough but sound, and in a useless one.
ROUGH_NOISE, USELESS_NOISE = 0.25, 0.7
MOST_LEARNING_ROWS = 300  # Enough to settle a handful of variances.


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
    is as in `Observations.groups`. The variances are those of structure, of conditions, of each kind of
    group, and then of the noise of outside rows.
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
        self._learning = (
            np.linspace(0, len(levels) - 1, min(len(levels), MOST_LEARNING_ROWS)).round().astype(int)
        )

    def variances(self) -> np.ndarray:
        """Learn the variances and return them."""
        if not self._outside.any():
            return np.ones(3 + self._groups.shape[1])
        return self._likeliest([(self._outside, OUTSIDE_NOISE)])[0]

    def effects(self, variances: np.ndarray) -> Effects:
        """Estimate every effect, given the variances."""
        covariance = self._covariance(variances, slice(None), self._kernel, [self._outside])
        weights = SmallGP(covariance, self._levels).weights

        of_structure, of_conditions, *of_groups, _ = variances
        wide = WIDE_VARIANCE * of_structure
        coefficients = np.diag(wide * self._varied_here) + of_conditions * self._coefficient_covariance
        by_code = []
        for codes, variance in zip(self._groups.T, of_groups, strict=True):
            totals = np.bincount(codes, weights)
            by_code.append({code: variance * totals[code] for code in np.unique(codes).tolist() if code})
        of_outside = 0.0  # With no rows from this lab, there is nothing for the others to differ from.
        if not self._outside.all():
            of_outside = wide * weights[self._outside].sum()
        return Effects(
            of_conditions=coefficients @ (weights @ self._design),
            of_outside=of_outside,
            of_groups=by_code,
            structure_variance=of_structure,
            group_variances=np.array(of_groups),
        )

    def evidence_of_use(self, source: int) -> float:
        """Return the log odds, from the data, that a source's values follow structure and are not noise."""
        rows = self._groups[:, 0] == source
        _, if_sound = self._likeliest([(self._outside, ROUGH_NOISE)])
        noises = [(self._outside & ~rows, ROUGH_NOISE), (rows, USELESS_NOISE)]
        _, if_useless = self._likeliest(noises, structured=~rows)
        return if_sound - if_useless

    def _covariance(
        self, variances: np.ndarray, which: np.ndarray | slice, kernel: np.ndarray, noisy: list[np.ndarray]
    ) -> np.ndarray:
        """Return (k, k) the covariance of the rows `which`, given their `kernel` (k, k).

        It is linear in the `variances`, of which the last are for the rows that each of `noisy` (n,) marks.
        """
        outside, design = self._outside[which], self._design[which]
        of_structure, of_conditions = variances[:2]
        of_groups, of_noise = np.split(variances[2:], [self._groups.shape[1]])
        fixed = np.column_stack([np.ones(len(outside)), outside, design * self._varied_here])
        weighted = WIDE_VARIANCE * of_structure * fixed, of_conditions * design @ self._coefficient_covariance
        covariance = np.hstack(weighted) @ np.hstack([fixed, design]).T
        covariance += of_structure * kernel
        case, kinds = shared_groups(self._groups[which] * (of_groups != 0))
        covariance += (kinds @ of_groups)[case]
        noise = of_structure * OWN_NOISE * ~outside + (of_noise @ np.array(noisy))[which]
        covariance[np.diag_indices_from(covariance)] += noise
        return covariance

    def _likeliest(
        self, noises: list[tuple[np.ndarray, float]], structured: np.ndarray | None = None
    ) -> tuple[np.ndarray, float]:
        """Return the most probable variances under log-normal priors, and their log posterior.

        Each of `noises` marks (n,) some rows, with their usual variance. Where `structured` (n,) is given,
        only those rows follow structure.
        """
        # This is slow to import, and a campaign with no outside rows never needs it.
        from scipy.optimize import minimize

        some = self._learning
        kernel = self._kernel[np.ix_(some, some)]
        if structured is not None:
            kernel *= np.outer(structured[some], structured[some])
        kinds = self._groups.shape[1]
        of_groups = [SOURCE_VARIANCE, PAPER_VARIANCE, *[SETUP_VARIANCE] * kinds][:kinds]
        centres = np.log(
            [STRUCTURE_VARIANCE, CONDITION_VARIANCE, *of_groups, *(usual for _, usual in noises)]
        )
        noisy = [rows for rows, _ in noises]
        parts = np.array([self._covariance(unit, some, kernel, noisy) for unit in np.eye(len(centres))])
        values = self._levels[some]

        def loss_and_gradient(logs: np.ndarray) -> tuple[float, np.ndarray]:
            gp = SmallGP(np.tensordot(np.exp(logs), parts, 1), values)
            departures = (logs - centres) / VARIANCE_SD
            loss = departures @ departures / 2 - gp.log_likelihood()
            return loss, departures / VARIANCE_SD - np.exp(logs) * gp.log_likelihood_gradient(parts)

        bounds = [(centre - 6, centre + 6) for centre in centres]  # Keeps the covariance well conditioned.
        found = minimize(loss_and_gradient, centres, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
        return np.exp(found.x), -float(found.fun)
