"""Putting values from other labs and other conditions on this lab's scale, before any model sees them.

Another lamp or a sacrificial agent multiplies a rate, often tenfold. Left in, such factors would decide the
ranks and so the working scale. They are estimated here in a linear mixed model of the logarithms, whose
kernel allows for the fact that each paper chose different structures.

Sources, papers and set-ups are random effects: the data say how much they differ. A free offset for each
would erase the level of a paper with one COF, and that level is all that such a paper has to tell.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from coflab.arrays import Rows
from coflab.surrogate.data.grouping import group_means, same_group
from coflab.surrogate.prior import Prior
from coflab.surrogate.readiness import Z80

# In units of the variance between structures. It is wide, so that when one high value could be put down to
# either its structure or a condition that this lab varied, the condition gets the credit.
WIDE_VARIANCE = 30.0
OWN_NOISE = 0.2
# The variances that are learned start from these, in squared natural logarithms of the rate. Papers are
# taken to differ by a factor of about 1.4, and lamps, loadings and pH values by 1.25 each.
STRUCTURE_VARIANCE, OUTSIDE_NOISE, CONDITION_VARIANCE = 1.0, 0.05, 0.5
SOURCE_VARIANCE, PAPER_VARIANCE, SETUP_VARIANCE = 0.25, 0.1, 0.05
VARIANCE_SD = 0.8  # Of the normal prior on the logarithm of each.
MOST_LEARNING_ROWS = 300  # Enough to settle a handful of variances.
SOFTENING = 0.03  # Of a source's typical value, added before taking logarithms so that zeros stay finite.
FEWEST_TO_STRETCH = 6  # Fewer values than this say too little about the spread of their source.
UNSEEN_LAB_VARIANCE = 0.5  # How far a new lab may be from the published ones, beyond how they differ.
USUAL_CONTRAST = 0.67  # One less the mean correlation of unrelated candidates, where a signal of 1 fits.


class Term(NamedTuple):
    """One part of the covariance of the values, and the variance that its prior is centred on."""

    covariance: np.ndarray  # (n, n) at a variance of 1
    usual_variance: float


class Alignment:
    """Shifts multiply the height above the floor where there is a floor, and add otherwise."""

    def __init__(
        self, prior: Prior, rows: Rows, values: np.ndarray, groups: np.ndarray, floor: float | None
    ) -> None:
        """Fit the shifts. `groups` (n, g) is as in `Observations.groups`."""
        self.floor = floor
        source = groups[:, 0]
        own = source == 0
        self._has_own_values, self._unit = bool(own.any()), 1.0
        self._reference = _commonest(rows.conditions[own] if own.any() else rows.conditions)
        design = self.settings(rows.conditions)
        self._condition_effects = np.zeros(design.shape[1])
        self._outside_shift = 0.0
        self._group_effects: list[dict[int, float]] = [{} for _ in groups.T]
        self._stretches: dict[int, tuple[float, float]] = {}
        self._structure_variance, self._group_variances = 0.0, np.zeros(groups.shape[1])
        self._spread = 1.0  # The standard deviation of the aligned levels, which is 1 on the working scale.
        if own.all() and not design.any():
            return
        if floor is None:
            self._match_spreads(values, source)
            levels = self._stretched(values, source)
            self._unit = float(levels.std()) or 1.0
        else:
            levels = _softened_logs(np.maximum(values - floor, 0), source)
        self._fit(prior.covariance(rows, rows), (levels - levels.mean()) / self._unit, design, groups)
        aligned = levels - design @ self._condition_effects - self._outside_shifts(groups)
        self._spread = float(aligned.std()) or self._unit

    @property
    def signal(self) -> float:
        """The variance between structures on the working scale, if that is more than the usual 1.

        Taking out estimated offsets takes some true differences with them, so the scale comes out too narrow.
        """
        return max(self._structure_variance / self._spread**2, 1.0)

    @property
    def group_variances(self) -> np.ndarray:
        """(g,) how much sources, papers and each kind of set-up differ, on the working scale."""
        return self._group_variances / self._spread**2

    def offsets(self, groups: np.ndarray) -> np.ndarray:
        """Return (n,) the random effects that aligning takes out of each row, on the working scale."""
        return self._group_shifts(groups) / self._spread

    def with_unknown_level(self, low: np.ndarray, middle: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Return (2, n) the ends of intervals, widened if this lab has no value yet to set its own level."""
        if self._has_own_values:
            return np.array([low, high])
        doubt = Z80 * np.sqrt(UNSEEN_LAB_VARIANCE * self._unit**2 + self._group_variances.sum())
        if self.floor is None:
            reach = high - middle
        else:
            least = 1e-9 * (high - self.floor) + 1e-300
            reach = np.log((high - self.floor + least) / (middle - self.floor + least))
        extra = np.hypot(reach, doubt) - reach
        return np.array([self._shifted(low, -extra), self._shifted(high, extra)])

    def settings(self, conditions: np.ndarray) -> np.ndarray:
        """Return (n, 2k) how conditions differ from the usual ones. Unknown is a setting of its own."""
        unknown, usually_unknown = np.isnan(conditions), np.isnan(self._reference)
        # Square roots, since the first few percent of an agent or of oxygen matter most.
        usual = np.sqrt(np.nan_to_num(self._reference))
        known = np.where(unknown, 0.0, np.sqrt(np.nan_to_num(conditions)) - usual)
        return np.hstack([known, 0.5 * (unknown != usually_unknown)])

    def aligned(
        self, values: np.ndarray, conditions: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        """Return what `values` would be in this lab under its usual conditions.

        Without `groups`, they are this lab's own.
        """
        shifts = self.settings(conditions) @ self._condition_effects
        if groups is not None:
            values = self._stretched(values, groups[:, 0])
            shifts = shifts + self._outside_shifts(groups)
        return self._shifted(values, -shifts)

    def under(self, values: np.ndarray, conditions: np.ndarray) -> np.ndarray:
        """Return what this lab's `values` under its usual conditions become under `conditions`."""
        return self._shifted(values, self.settings(conditions) @ self._condition_effects)

    def _group_shifts(self, groups: np.ndarray) -> np.ndarray:
        """Return (n,) the sum of the random effects of each row's source, paper and set-up."""
        shifts = np.zeros(len(groups))
        for effects, codes in zip(self._group_effects, groups.T, strict=True):
            if effects:
                shifts += [effects.get(code, 0.0) for code in codes.tolist()]
        return shifts

    def _outside_shifts(self, groups: np.ndarray) -> np.ndarray:
        return self._outside_shift * (groups[:, 0] != 0) + self._group_shifts(groups)

    def _shifted(self, values: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        if self.floor is None:
            return values + shifts
        return self.floor + (values - self.floor) * np.exp(shifts)

    def _stretched(self, values: np.ndarray, source: np.ndarray) -> np.ndarray:
        stretched = values.astype(float)
        for code, (centre, stretch) in self._stretches.items():
            stretched[source == code] = centre + stretch * (values[source == code] - centre)
        return stretched

    def _match_spreads(self, values: np.ndarray, source: np.ndarray) -> None:
        """Give each source the spread of this lab's values, or else of the largest source's."""
        samples = {code: values[source == code] for code in np.unique(source).tolist()}
        usable = {
            code: sample
            for code, sample in samples.items()
            if len(sample) >= FEWEST_TO_STRETCH and sample.std()
        }
        if usable:
            anchor = usable[0] if 0 in usable else max(usable.values(), key=len)
            for code, sample in usable.items():
                self._stretches[code] = (sample.mean(), anchor.std() / sample.std())

    def _fit(self, kernel: np.ndarray, levels: np.ndarray, design: np.ndarray, groups: np.ndarray) -> None:
        """Learn the variances, and keep each effect's best linear unbiased prediction."""
        outside, unit = groups[:, 0] != 0, self._unit
        varied_here = design[~outside].any(axis=0)
        fixed = np.column_stack([np.ones(len(levels)), outside, design * varied_here])
        # More of an agent, of oxygen or of a cocatalyst mostly acts one way, so they share an effect.
        is_amount = np.arange(design.shape[1]) < design.shape[1] // 2
        coefficients = (
            np.diag(~varied_here) + np.outer(is_amount & ~varied_here, is_amount & ~varied_here) * 1.0
        )
        usual = [SOURCE_VARIANCE, PAPER_VARIANCE, *[SETUP_VARIANCE] * groups.shape[1]]
        terms = [
            Term(
                kernel + np.diag(OWN_NOISE * ~outside) + WIDE_VARIANCE * fixed @ fixed.T, STRUCTURE_VARIANCE
            ),
            Term(np.diag(outside * 1.0), OUTSIDE_NOISE),
            Term(design @ coefficients @ design.T, CONDITION_VARIANCE),
            *(Term(same_group(codes), variance) for codes, variance in zip(groups.T, usual, strict=False)),
        ]
        variances = _likeliest_variances(terms, levels) if outside.any() else np.ones(len(terms))
        covariance = np.zeros_like(kernel)
        for term, variance in zip(terms, variances, strict=True):
            covariance += variance * term.covariance
        weights = unit * np.linalg.solve(covariance, levels)

        of_structure, _, of_conditions, *of_groups = variances
        if outside.any():
            self._structure_variance = of_structure * unit**2 * (1 - kernel.mean()) / USUAL_CONTRAST
        wide = WIDE_VARIANCE * of_structure
        self._condition_effects = (np.diag(wide * varied_here) + of_conditions * coefficients) @ (
            weights @ design
        )
        if not outside.all():
            self._outside_shift = wide * weights[outside].sum()
        self._group_variances = np.array(of_groups) * unit**2
        for effects, codes, variance in zip(self._group_effects, groups.T, of_groups, strict=True):
            totals = np.bincount(codes, weights)
            effects.update({code: variance * totals[code] for code in np.unique(codes).tolist() if code})


def _likeliest_variances(terms: list[Term], levels: np.ndarray) -> np.ndarray:
    """Return the variance of each term that maximises the marginal likelihood under log-normal priors."""
    some = np.linspace(0, len(levels) - 1, min(len(levels), MOST_LEARNING_ROWS)).round().astype(int)
    parts = np.array([term.covariance[np.ix_(some, some)] for term in terms])
    centres = np.log([term.usual_variance for term in terms])
    values, identity = levels[some], np.eye(len(some))

    def loss_and_gradient(logs: np.ndarray) -> tuple[float, np.ndarray]:
        factor = cho_factor(np.tensordot(np.exp(logs), parts, 1))
        precision = cho_solve(factor, identity)
        weights = precision @ values
        departures = (logs - centres) / VARIANCE_SD
        loss = (values @ weights + departures @ departures) / 2 + np.log(np.diag(factor[0])).sum()
        slopes = np.tensordot(parts, precision - np.outer(weights, weights), 2)
        return loss, np.exp(logs) * slopes / 2 + departures / VARIANCE_SD

    bounds = [(centre - 4 * VARIANCE_SD, centre + 4 * VARIANCE_SD) for centre in centres]
    found = minimize(loss_and_gradient, centres, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    return np.exp(found.x)


def _softened_logs(heights: np.ndarray, source: np.ndarray) -> np.ndarray:
    member = np.unique(source, return_inverse=True)[1]
    typical = group_means(np.sqrt(heights), member) ** 2
    typical = np.where(typical > 0, typical, heights.mean() or 1.0)
    return np.log(heights + SOFTENING * typical[member])


def _commonest(conditions: np.ndarray) -> np.ndarray:
    if not conditions.shape[1]:
        return conditions[0]
    marked = np.nan_to_num(conditions, nan=2.0)
    _, first, counts = np.unique(marked, axis=0, return_index=True, return_counts=True)
    return conditions[first[counts.argmax()]]
