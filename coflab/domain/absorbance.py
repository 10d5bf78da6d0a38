"""From an absorbance to a concentration, by a calibration curve."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from coflab.domain.assay import Assay
from coflab.domain.numbers import parse_number
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError

ABSORBANCES = (-0.5, 10.0)  # Beyond these, a number is a concentration or a transmittance in percent.
SATURATED = 2.0  # Where most spectrophotometers stop being linear.
MARGIN = 0.02  # Of the standards' range: a reading this far beyond it is within their scatter.
SAME_BAND = 2.0  # nm
HOW_TO_STORE = (
    'Store one with `lab calibration $standards "0 50 100" $absorbance "0 0.4 0.8"`, or with $slope.'
)


@dataclass(frozen=True)
class Curve:
    """Absorbance = slope × µM + intercept."""

    name: str
    wavelength: float | None
    slope: float
    intercept: float
    standards: Sequence[Sequence[float]] = ()  # Each as µM and absorbance.

    @property
    def zero(self) -> float:
        """What the standard with no product read, which is the blank of the curve's own day."""
        blanks = [absorbance for level, absorbance in self.standards if level == 0]
        # Where the product bleaches a reagent, the line cannot have been drawn through blanked readings.
        return statistics.fmean(blanks) if blanks else self.intercept * (self.slope < 0)

    @property
    def r_squared(self) -> float | None:
        return statistics.correlation(*zip(*self.standards, strict=True)) ** 2 if self.standards[2:] else None

    def micromolar(self, absorbance: float, blank: float | None = None) -> float:
        """In the cuvette. A blank takes the place of the curve's own, so that none is subtracted twice."""
        net = absorbance if blank is None else absorbance - blank + self.zero
        return (net - self.intercept) / self.slope


def fit_line(standards: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The least-squares slope and intercept."""
    if len({level for level, _ in standards}) < 2:
        raise LabError("A curve needs standards of at least two concentrations.", "Add more, or give $slope.")
    if not all(0 <= level < 1e9 for level, _ in standards):
        raise LabError("A standard's concentration is negative or far too large.", "Check it and its unit.")
    slope, intercept = statistics.linear_regression(*zip(*standards, strict=True))
    return float(f"{slope:.12g}"), round(intercept, 12) + 0.0


def wavelength_in(heading: str) -> float | None:
    found = re.search(r"(?<![0-9])[2-9][0-9]{2}(?![0-9])", heading)
    return float(found[0]) if found else None


def parse_absorbance(text: str) -> float:
    # No absorbance is in the thousands, so the mark in 1.050 or 1,050 can only start the decimals.
    value = parse_number(text, "," if "," in text else ".")
    if not ABSORBANCES[0] <= value <= ABSORBANCES[1]:
        raise LabError(
            f"{quoted(text)} cannot be an absorbance.", "Give it in absorbance units, such as 0.45."
        )
    return value


def choose_curve(curves: Sequence[Curve], name: str = "", wavelength: float | None = None) -> Curve:
    """By its name or its wavelength, or the only one that could be meant."""
    if not curves:
        raise LabError("An absorbance needs a calibration curve, and none is stored.", HOW_TO_STORE)
    if name:
        found = [one for one in curves if keyword(one.name) == keyword(name)]
        found = found or [one for one in curves if f"{one.wavelength or 0:g}" == keyword(name).strip("anm ")]
    else:
        found = list(curves)
    if wavelength:
        near = [one for one in found if one.wavelength and abs(one.wavelength - wavelength) <= SAME_BAND]
        found = near or [one for one in found if not one.wavelength]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(quoted(one.name) for one in found or curves)
    if found:
        raise LabError(f"Several calibration curves could be meant: {listed}.", "Name one with $calibration.")
    wanted = f" called {quoted(name)}" * bool(name) + (f" for {wavelength:g} nm" if wavelength else "")
    raise LabError(f"There is no calibration curve{wanted}. Those stored are {listed}.", HOW_TO_STORE)


def calibrated(
    curve: Curve,
    minutes: Sequence[float],
    absorbances: Sequence[float],
    blanks: Sequence[float | None],
    dilutions: Sequence[float],
    vessel: tuple[float, float],
) -> tuple[Assay, list[str]]:
    """The assay with its raw readings, and warnings."""
    cuvette = [curve.micromolar(*reading) for reading in zip(absorbances, blanks, strict=True)]
    levels = tuple(float(f"{one * factor:.12g}") for one, factor in zip(cuvette, dilutions, strict=True))
    raw = tuple(absorbances), tuple(blanks), tuple(dilutions)
    assay = Assay(
        tuple(minutes), levels, vessel[0], vessel[1], *raw, curve.name, curve.slope, curve.intercept
    )
    if not curve.standards:
        outside = [one for one in absorbances if one > SATURATED]
        limit = f"above {SATURATED:g}, where few instruments are linear"
    else:
        low, high = (end(level for level, _ in curve.standards) for end in (min, max))
        margin = MARGIN * (high - low)
        outside = [
            absorbance
            for minute, absorbance, level in zip(minutes, absorbances, cuvette, strict=True)
            if level > high + margin or (minute > 0 and level < low - margin)
        ]
        limit = f"outside the calibrated range of {low:g} to {high:g} µM"
    listed = ", ".join(f"{one:g}" for one in outside[:8])
    warning = f"Warning: absorbance {listed} is {limit}. Change the dilution, or add standards."
    return assay, [warning] * bool(outside) + _on_blank(curve, minutes, blanks, cuvette)


def _on_blank(
    curve: Curve, minutes: Sequence[float], blanks: Sequence[float | None], cuvette: Sequence[float]
) -> list[str]:
    """With no standard of 0 µM, the intercept may be a blank already. A series' slope does not care."""
    is_known = curve.slope < 0 or any(level == 0 for level, _ in curve.standards)
    if is_known or blanks[0] is None or len(set(minutes)) > 1:
        return []
    warning = (
        f"Warning: both the blank and the curve's intercept ({curve.intercept:g}) were subtracted. If the "
        "standards were not corrected for a blank, leave the blank out."
    )
    return [warning] * (abs(curve.intercept / curve.slope) > MARGIN * abs(cuvette[0]))
