"""Band edges and gap: a straight line through Hückel levels, corrected by forests where there is data.

The model predicts the middle of the gap and its width, so that the gap is always VB − CB. Computed rows
correct the line first, and measured rows then correct that. Each prediction is thus on one scale, the same
for every row. Shapes: n rows, q inputs.

The line takes the Hückel HOMO and LUMO and the hydrogens per heavy atom. Hückel theory knows no
electrostatics, and the last stands in for it: a lining of C–H dipoles lifts both bands.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from coflab.domain.reactions import H2O2, Reaction
from coflab.wording import counted

Lines = Sequence[Sequence[float]]

# The leading inputs. The rest are the shares of each kind of atom in `electrons.COMPOSITION`.
INPUT_NAMES = (
    *("HOMO", "LUMO", "hydrogens per heavy atom", "gap"),
    *(f"{role} {level}" for role in ("amine", "aldehyde") for level in ("HOMO", "LUMO", "gap")),
    *("heavy atoms per link", "MolLogP per heavy atom", "most positive charge", "most negative charge"),
)
LINE_COLUMNS = [INPUT_NAMES.index(name) for name in ("HOMO", "LUMO", "hydrogens per heavy atom")]
# A constant and three slopes, for the middle of the gap in V against NHE (4.44 eV below vacuum) and for
# its width in eV. Fitted to the corrected DFT edges of 175 COFs by Mourino et al., 2023
# (github.com/bmourino/cof_photocatalysis); benchmarks/claims/bands.py refits them.
LINES = ((0.629, -1.649, -2.502, -1.867), (0.995, -1.872, 0.948, 0.868))
LINE_ERRORS = (0.34, 0.43, 0.39)  # RMSE of CB, VB and gap on papers left out of the fit
LINE_RANGES = ((-0.703, -0.112), (0.048, 0.489), (0.2, 1.0))  # Of its three inputs, over those COFs.
NARROWEST_GAP = 0.3  # eV: a far extrapolation must not put the VB above the CB.

RIDGE = 100.0  # Strong, so that a trend counts in full only once about this many COFs show it.
TREES = 32
CHECKING_TREES = 12  # Fewer, for the forests that cross-validation fits.
FEWEST_FOR_FOREST = 5  # Below this a tree cannot split; at this number a forest counts for half.
MOST_STRUCTURES = 4_000  # Ten times the largest public table. More would only make each command slower.
FOLDS = 5
BLOCK_ROWS = 16_384  # Few enough to stay in the processor's cache while every tree reads them.
PRIOR_ROWS = 5  # The stated error stays near the line's own until more rows than this say otherwise.

# V against SHE, from table 2 of doi:10.1039/d2ra05385c. Each takes one proton for each electron.
CO2_AT_PH_7 = {"CO": -0.53, "HCOOH": -0.61, "HCHO": -0.50, "CH3OH": -0.39, "CH4": -0.25, "C2H4": -0.38}

NERNST_SLOPE = 0.05916  # V for each unit of pH, at 25 °C
VERDICT_Z = 1.645  # With an edge this many RMSEs from a couple, a verdict is right 19 times in 20.
NO_VERDICT = "no verdict on the DFT scale"


@dataclass(frozen=True)
class BandData:
    """The bands that are known for some COFs: edges in V against NHE and gaps in eV, NaN where not given."""

    inputs: np.ndarray  # (n, q)
    cb: np.ndarray  # (n,)
    vb: np.ndarray  # (n,)
    gap: np.ndarray  # (n,)
    computed: np.ndarray  # (n,) bool: from DFT, not measured
    group: np.ndarray  # (n,) int: equal for rows of one structure

    def __getitem__(self, which: np.ndarray) -> BandData:
        columns = (self.inputs, self.cb, self.vb, self.gap, self.computed, self.group)
        return BandData(*(column[which] for column in columns))

    @property
    def widths(self) -> np.ndarray:
        """The (n,) gaps. Where a gap and both edges are given, it is their least-squares compromise."""
        apart = self.vb - self.cb
        both = (2 * self.gap + apart) / 3
        return np.where(np.isfinite(both), both, np.where(np.isfinite(apart), apart, self.gap))

    @property
    def has_edge(self) -> np.ndarray:
        """The (n,) mask of the rows that give a CB or a VB."""
        return np.isfinite(self.cb) | np.isfinite(self.vb)


class _Correction:
    """A model of an estimate's residuals: an offset, a ridge trend and extremely randomised trees."""

    def __init__(self, inputs: np.ndarray, residuals: np.ndarray, group: np.ndarray, trees: int) -> None:
        _, first, structure, repeats = np.unique(
            group, return_index=True, return_inverse=True, return_counts=True
        )
        # Each structure counts once, with its mean residual. A very large table is thinned evenly.
        step = math.ceil(len(first) / MOST_STRUCTURES)
        inputs = inputs[first][::step]
        residuals = (np.bincount(structure, residuals) / repeats)[::step]
        self.low, self.high = inputs.min(axis=0), inputs.max(axis=0)
        middle = inputs.mean(axis=0)
        spread = np.where(self.high - self.low > 1e-6, inputs.std(axis=0), np.inf)
        scaled = (inputs - middle) / spread
        penalised = scaled.T @ scaled + RIDGE * np.eye(len(middle))
        self.slopes = np.linalg.solve(penalised, scaled.T @ (residuals - residuals.mean())) / spread
        self.offset = residuals.mean() - middle @ self.slopes
        self.forest: Any = None
        self.forest_weight = len(residuals) / (len(residuals) + FEWEST_FOR_FOREST)
        if len(residuals) >= FEWEST_FOR_FOREST:
            from sklearn.ensemble import ExtraTreesRegressor

            forest = ExtraTreesRegressor(trees, max_features=1 / 3, min_samples_leaf=2, random_state=0)
            self.forest = forest.fit(inputs, residuals - self(inputs))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        trend = self.offset + inputs.clip(self.low, self.high) @ self.slopes  # No trend runs past the data.
        if self.forest is None:
            return trend
        return trend + self.forest_weight * self.forest.predict(inputs)


class _Estimator:
    """The straight line, with a correction for the computed rows and then one for the measured rows."""

    def __init__(self, data: BandData | None, lines: Lines, trees: int) -> None:
        self.lines = lines
        self.middle_corrections: list[_Correction] = []
        self.gap_corrections: list[_Correction] = []
        if data:
            self._add_corrections(data[data.computed], trees)
            self._add_corrections(data[~data.computed], trees)

    def _add_corrections(self, data: BandData, trees: int) -> None:
        """Correct the gap first, since a row with only one edge needs it to find the middle."""
        known = data[np.isfinite(data.widths)]
        if len(known.group):
            residuals = known.widths - self._gap(known.inputs)
            self.gap_corrections.append(_Correction(known.inputs, residuals, known.group, trees))
        known = data[data.has_edge]
        if len(known.group):
            half = np.where(np.isfinite(known.widths), known.widths, self._gap(known.inputs)) / 2
            residuals = np.nanmean([known.cb + half, known.vb - half], axis=0) - self._middle(known.inputs)
            self.middle_corrections.append(_Correction(known.inputs, residuals, known.group, trees))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        middle, gap = self._middle(inputs), self._gap(inputs)
        cb, vb = middle - gap / 2, middle + gap / 2
        return np.column_stack([cb, vb, vb - cb])

    def _middle(self, inputs: np.ndarray) -> np.ndarray:
        return _corrected(self.lines[0], self.middle_corrections, inputs)

    def _gap(self, inputs: np.ndarray) -> np.ndarray:
        return np.maximum(_corrected(self.lines[1], self.gap_corrections, inputs), NARROWEST_GAP)


def _corrected(line: Sequence[float], corrections: list[_Correction], inputs: np.ndarray) -> np.ndarray:
    straight = line[0] + inputs[:, LINE_COLUMNS] @ line[1:]
    return sum((correction(inputs) for correction in corrections), straight)


@dataclass(frozen=True)
class BandModel:
    """A fitted model of the band edges and the gap, with its errors and a phrase that says how it works.

    `scale` is the scale of the edges. Measured gaps alone correct the gap, and leave the edges on DFT's
    scale.
    """

    errors: tuple[float, float, float]  # the RMSE to expect of CB, VB and gap
    scale: Literal["DFT", "measured"]
    method: str
    _estimator: _Estimator

    def estimate(self, inputs: np.ndarray) -> np.ndarray:
        """Return (n, 3) the CB and VB in V against NHE, and the gap in eV."""
        starts = range(0, len(inputs), BLOCK_ROWS)
        blocks = [self._estimator(inputs[start : start + BLOCK_ROWS]) for start in starts]
        return np.vstack([np.empty((0, 3)), *blocks])


def fit_bands(data: BandData | None, lines: Lines = LINES) -> BandModel:
    """Fit the best model that the data allows. With no data, that is the straight line alone.

    The same data always gives the same model. Cross-validation on the table behind `LINES` passes its own
    `lines`, so that no test row has been seen.
    """
    if data:
        data = data[data.has_edge | np.isfinite(data.gap)]
    if not data or not len(data.group):
        return BandModel(
            errors=LINE_ERRORS,
            scale="DFT",
            method="Hückel levels, scaled to published DFT",
            _estimator=_Estimator(None, lines, trees=0),
        )
    estimator = _Estimator(data, lines, TREES)
    has_measured_edges = bool((data.has_edge & ~data.computed).any())
    method = _describe_method(data, estimator)
    scale: Literal["DFT", "measured"] = "DFT"
    if has_measured_edges:
        scale = "measured"
    elif not data.computed.all():
        method += " (gaps only, so the edges stay on the DFT scale)"
    return BandModel(
        errors=_errors(data, lines),
        scale=scale,
        method=method,
        _estimator=estimator,
    )


def _describe_method(data: BandData, estimator: _Estimator) -> str:
    counts = []
    for origin, rows in (("computed", data.computed), ("measured", ~data.computed)):
        if count := len(set(data.group[rows].tolist())):
            counts.append(counted(count, f"{origin} COF"))
    cofs = " and ".join(counts)
    corrections = estimator.gap_corrections + estimator.middle_corrections
    if any(correction.forest is not None for correction in corrections):
        return f"Hückel levels, with forests trained on {cofs}"
    return f"Hückel levels, shifted to fit {cofs}"


def _errors(data: BandData, lines: Lines) -> tuple[float, float, float]:
    """Return the cross-validated RMSEs on the model's own scale, shrunk to the line's while rows are few."""
    truth = np.column_stack([data.cb, data.vb, data.widths])
    truth[:, 0] = np.where(np.isfinite(data.cb), data.cb, data.vb - data.widths)
    truth[:, 1] = np.where(np.isfinite(data.vb), data.vb, data.cb + data.widths)
    anchors = np.column_stack([data.has_edge, data.has_edge, np.isfinite(data.widths)])
    measured = anchors & ~data.computed[:, None]
    anchors = np.where(measured.any(axis=0), measured, anchors)  # (n, 3) the rows that set each scale

    structure = np.unique(data.group, return_inverse=True)[1]
    residuals = np.full_like(truth, np.nan)
    for fold in range(min(FOLDS, structure.max() + 1)):
        held_out = structure % FOLDS == fold
        checkable = anchors[held_out] & anchors[~held_out].any(axis=0)
        estimates = _Estimator(data[~held_out], lines, CHECKING_TREES)(data.inputs[held_out])
        residuals[held_out] = np.where(checkable, estimates - truth[held_out], np.nan)

    errors = []
    for prior, residual, anchor in zip(LINE_ERRORS, residuals.T, anchors.T, strict=True):
        checked = np.isfinite(residual)
        rows = len(set(structure[checked]))
        structures = len(set(structure[anchor]))
        expected = prior**2
        if structures:  # An offset taken from few structures carries their error too.
            expected *= 1 + 1 / structures
        observed = 0.0
        if rows:
            observed = np.mean(residual[checked] ** 2)
        errors.append(float(np.sqrt((PRIOR_ROWS * expected + rows * observed) / (PRIOR_ROWS + rows))))
    return errors[0], errors[1], errors[2]


def unlike_training(inputs: np.ndarray, given: np.ndarray) -> list[str]:
    """Return a reason for each input of the line that lies outside the range of the training COFs.

    `inputs` (q,) is one COF. The range covers the COFs behind `LINES` and the user's own, `given` (n, q).
    """
    reasons = []
    for column, ends in zip(LINE_COLUMNS, LINE_RANGES, strict=True):
        seen = np.append(given[:, column], ends)
        if seen.min() <= inputs[column] <= seen.max():
            continue
        if inputs[column] > seen.max():
            side = "above"
        else:
            side = "below"
        reasons.append(f"its {INPUT_NAMES[column]} figure lies {side} that of every COF they were fitted to")
    return reasons


class Couple(NamedTuple):
    """A redox couple at one pH, the band that must drive it, and whether it can."""

    name: str
    potential: float  # V against NHE
    band: str
    verdict: str


def _couples(reaction: Reaction, ph: float) -> list[tuple[str, float, str]]:
    """Return the name, potential and driving band of each couple that bears on the reaction.

    We know no couple for a product of the user's own, so it gets those of water.
    """
    ph_shift = -NERNST_SLOPE * ph
    hydrogen = ("H⁺/H2", ph_shift + 0.0, "CB")  # Adding 0.0 keeps pH 0 from printing as -0.
    oxygen = ("O2/H2O", 1.23 + ph_shift, "VB")
    if reaction.name == "co2":
        potential = CO2_AT_PH_7[reaction.product] - NERNST_SLOPE * (ph - 7)
        return [(f"CO2/{reaction.product}", potential, "CB"), hydrogen, oxygen]
    if reaction != H2O2:
        return [hydrogen, oxygen]
    peroxide_anion = NERNST_SLOPE / 2 * max(ph - 11.7, 0)  # Past its pKa, H2O2 is made as HO2⁻.
    hydroperoxyl = NERNST_SLOPE * max(4.8 - ph, 0)  # Below its pKa, superoxide is made as HO2•.
    return [
        ("O2/H2O2", 0.68 + ph_shift + peroxide_anion, "CB"),
        ("O2/O2•⁻", -0.33 + hydroperoxyl, "CB"),
        oxygen,
        ("H2O2/H2O", 1.76 + ph_shift - peroxide_anion, "VB"),
    ]


def verdicts(
    cb: float, vb: float, errors: tuple[float, ...], scale: str, ph: float, reaction: Reaction = H2O2
) -> list[Couple]:
    """Judge whether these edges can drive the reaction's reductions and the oxidations of water."""
    couples = []
    for name, potential, band in _couples(reaction, ph):
        if band == "CB":
            margin, error = potential - cb, errors[0]
        else:
            margin, error = vb - potential, errors[1]
        if scale != "measured":
            verdict = NO_VERDICT
        elif not abs(margin) > VERDICT_Z * error:
            verdict = "too close to call"
        elif margin > 0:
            verdict = "can drive it"
        else:
            verdict = "cannot drive it"
        couples.append(Couple(name, potential, band, verdict))
    return couples
