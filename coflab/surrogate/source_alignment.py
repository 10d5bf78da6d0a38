"""Putting values from other labs and other conditions on this lab's scale, before any model sees them.

Another lamp or a sacrificial agent multiplies a rate, often tenfold. Left in, such factors would decide the
ranks and so the transformed scale. They are estimated by a mixed model of the logarithms, whose kernel allows
for the fact that each paper chose different structures.
"""

import numpy as np

from coflab.arrays import Rows
from coflab.surrogate.grouping import group_means
from coflab.surrogate.mixed_model import MixedModel
from coflab.surrogate.readiness import Z80
from coflab.surrogate.similarity import Prior

SOFTENING = 0.03  # This share of a source's typical value is added, so that a zero has a logarithm.
FEWEST_TO_STRETCH = 6  # Fewer values than this say too little about the spread of their source.
FEWEST_TO_TEST = 20  # A source needs this many rows to show whether it follows structure at all.
UNSEEN_LAB_VARIANCE = 0.5  # How far a new lab may be from the published ones, beyond how they differ.
USUAL_CONTRAST = 0.67  # One less the mean correlation of unrelated candidates, where a signal of 1 fits.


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
        self.source_evidence: dict[int, float] = {}  # As in `MixedModel.evidence_of_use`.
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
        model = MixedModel(kernel, levels / self._unit, design, groups)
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
