"""Putting values from other labs and conditions on this lab's scale, by a linear mixed model.

Start at `Alignment`. Another lamp or a sacrificial agent multiplies a rate, often tenfold. Left in, such
factors would decide the ranks and so the transformed scale. They are estimated by a mixed model of the
logarithms, whose kernel allows for the fact that each paper chose different structures.

In that model, sources, papers and set-ups are random effects, so the data say how much they differ. A free
offset for each would erase the level of a paper with one COF, and that level is all that such a paper has to
tell.
"""

from typing import NamedTuple

import numpy as np

from coflab.arrays import Z80, Rows, group_means, shared_groups
from coflab.surrogate.similarity import Prior
from coflab.surrogate.small_gp import SmallGP

SOFTENING = 0.03  # This share of a source's typical value is added, so that a zero has a logarithm.
FEWEST_TO_STRETCH = 6  # Fewer values than this say too little about the spread of their source.
FEWEST_TO_TEST = 20  # A source needs this many rows to show whether it follows structure at all.
UNSEEN_LAB_VARIANCE = 0.5  # How far a new lab may be from the published ones, beyond how they differ.
USUAL_CONTRAST = 0.67  # One less the mean correlation of unrelated candidates, where a signal of 1 fits.

# For `_MixedModel`.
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


class _Effects(NamedTuple):
    """Best linear unbiased predictions, and the variances that they were made with."""

    of_conditions: np.ndarray  # (k,) for each column of the design
    of_outside: float  # what all other sources share, against this lab
    of_groups: list[dict[int, float]]  # for each kind of group, by code
    structure_variance: float
    group_variances: np.ndarray  # (g,)


class Alignment:
    """The fitted shifts between this lab's usual conditions and every other source or condition.

    Where the target has a floor, a shift multiplies the height above it. Otherwise it is added.
    """

    def __init__(
        self,
        prior: Prior,
        rows: Rows,
        values: np.ndarray,
        groups: np.ndarray,
        floor: float | None,
        like: "Alignment | None" = None,
    ) -> None:
        """Fit the shifts. `groups` (n, g) is as in `Observations.groups`.

        The mixed model's variances, and the evidence for each source, are those of `like` if it has any.
        """
        self.floor = floor
        source = groups[:, 0]
        own = source == 0
        self._has_own_values = bool(own.any())
        self._unit = 1.0
        if self._has_own_values:
            self._reference = _commonest(rows.conditions[own])
        else:
            self._reference = _commonest(rows.conditions)
        design = self.settings(rows.conditions)
        self._condition_effects = np.zeros(design.shape[1])
        self._outside_shift = 0.0
        self._group_effects: list[dict[int, float]] = [{} for _ in groups.T]
        self._stretches: dict[int, tuple[float, float]] = {}
        self._structure_variance = 0.0
        self._group_variances = np.zeros(groups.shape[1])
        self._spread = 1.0  # The sd of the aligned levels, which is 1 on the transformed scale.
        self.source_evidence: dict[int, float] = {}  # As in `_MixedModel.evidence_of_use`.
        self._variances: np.ndarray | None = None
        if own.all() and not design.any():
            return
        if floor is None:
            self._match_spreads(values, source)
            levels = self._stretched(values, source)
            self._unit = float(levels.std()) or 1.0
        else:
            levels = _softened_logs(np.maximum(values - floor, 0), source)
        kernel = prior.covariance(rows, rows)
        model = _MixedModel(kernel, levels / self._unit, design, groups)
        if like and like._variances is not None:
            self._variances, self.source_evidence = like._variances, like.source_evidence
        else:
            self._variances = model.variances()
            tested = np.flatnonzero(np.bincount(source) >= FEWEST_TO_TEST).tolist()
            self.source_evidence = {code: model.evidence_of_use(code) for code in tested if code}
        effects = model.effects(self._variances)
        unit = self._unit
        self._condition_effects = unit * effects.of_conditions
        self._outside_shift = unit * effects.of_outside
        self._group_effects = [
            {code: unit * effect for code, effect in of_kind.items()} for of_kind in effects.of_groups
        ]
        if not own.all():
            self._group_variances = unit**2 * effects.group_variances
            self._structure_variance = (
                unit**2 * effects.structure_variance * (1 - kernel.mean()) / USUAL_CONTRAST
            )
        aligned = levels - design @ self._condition_effects - self._outside_shifts(groups)
        self._spread = float(aligned.std()) or unit

    @property
    def signal(self) -> float:
        """Return the variance between structures on the transformed scale, or the usual 1 if more.

        Taking out estimated offsets takes some true differences with them, so the scale comes out too narrow.
        """
        return max(self._structure_variance / self._spread**2, 1.0)

    @property
    def group_variances(self) -> np.ndarray:
        """Return (g,) how much sources, papers and each kind of set-up differ, once transformed."""
        return self._group_variances / self._spread**2

    def offsets(self, groups: np.ndarray) -> np.ndarray:
        """Return (n,) the random effects that aligning takes out of each row, on the transformed scale."""
        return self._group_shifts(groups) / self._spread

    def with_unknown_level(self, low: np.ndarray, middle: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Return (2, n) the ends of intervals, widened if this lab has no value yet to set its own level."""
        if self._has_own_values:
            return np.array([low, high])
        level_half_width = Z80 * np.sqrt(UNSEEN_LAB_VARIANCE * self._unit**2 + self._group_variances.sum())
        if self.floor is None:
            half_width = high - middle
        else:
            least = 1e-9 * (high - self.floor) + 1e-300
            half_width = np.log((high - self.floor + least) / (middle - self.floor + least))
        extra = np.hypot(half_width, level_half_width) - half_width
        return np.array([self._shifted(low, -extra), self._shifted(high, extra)])

    def settings(self, conditions: np.ndarray) -> np.ndarray:
        """Return (n, 2k) how conditions differ from the usual ones. Unknown is a setting of its own."""
        unknown = np.isnan(conditions)
        usually_unknown = np.isnan(self._reference)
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
        """Return (n,) the random effects, plus the shift that all outside rows share."""
        return self._outside_shift * (groups[:, 0] != 0) + self._group_shifts(groups)

    def _shifted(self, values: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        if self.floor is None:
            return values + shifts
        return self.floor + (values - self.floor) * np.exp(shifts)

    def _stretched(self, values: np.ndarray, source: np.ndarray) -> np.ndarray:
        """Return (n,) the values, with each source's scaled about its mean by `_match_spreads`."""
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
        if not usable:
            return
        anchor = usable.get(0, max(usable.values(), key=len))
        for code, sample in usable.items():
            self._stretches[code] = (sample.mean(), anchor.std() / sample.std())


def _softened_logs(heights: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Return (n,) logarithms, after adding a small share of the typical value of each row's source."""
    member = np.unique(source, return_inverse=True)[1]
    typical = group_means(np.sqrt(heights), member) ** 2
    typical = np.where(typical > 0, typical, heights.mean() or 1.0)
    return np.log(heights + SOFTENING * typical[member])


def _commonest(conditions: np.ndarray) -> np.ndarray:
    """Return (k,) the row of `conditions` (n, k) that occurs most often."""
    if not conditions.shape[1]:
        return conditions[0]
    marked = np.nan_to_num(conditions, nan=2.0)
    _, first, counts = np.unique(marked, axis=0, return_index=True, return_counts=True)
    return conditions[first[counts.argmax()]]


class _MixedModel:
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

    def effects(self, variances: np.ndarray) -> _Effects:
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
        return _Effects(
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
