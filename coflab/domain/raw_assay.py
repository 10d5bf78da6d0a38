"""The rate or the quantum yield of a raw assay: readings over time, a volume, a mass and the light.

`fit_assay` fits the line that gives a rate. `calibrated` first turns absorbances into concentrations by a
calibration `CalibrationCurve`, and a `Beam` turns a rate into an apparent quantum yield.
"""

import math
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

from coflab.domain.lists import split_numbers
from coflab.domain.properties import WAVELENGTHS
from coflab.domain.reactions import H2O2, Reaction
from coflab.domain.spelling import (
    NUMBER,
    infer_decimal,
    keyword,
    only_mark,
    parse_number,
    plain,
    quoted,
    split_quantity,
)
from coflab.domain.units import MASS, TIME, VOLUME, Rate, exact, in_moles, product_unit, scaled, within_limit
from coflab.errors import LabError
from coflab.wording import rounded

# A curve has levelled off when its later slope is under this share of its initial one.
LEVELLED = 0.7
# Two points always lie on a line, so they are the initial part only if the rest is much flatter.
LEVELLED_AFTER_TWO = 0.45
# The initial part must hold this share of the whole rise, or noise would set its slope.
INITIAL_RISE = 0.3
# A short series cannot show its own scatter, so this much (as a share of its span) is assumed...
USUAL_SCATTER = 0.04
# ...with the weight of this many points.
USUAL_SCATTER_WEIGHT = 2
# A bend must remove this many variances of misfit. It is high because the best of all bends is tested.
BEND_EVIDENCE = 16
# A drop of this share of the rise, from one reading to the next, is neither a plateau nor decomposition.
COLLAPSE = 1 / 3
# A reading is off the others' line if it misses by this many standard errors, and this share of their span.
OFF_LINE_ERRORS = 7
OFF_LINE_SHARE = 0.2
# A curve that levels off never sags below its neighbours. It may seem to by this many times its scatter.
SAG = 2
POOR_FIT = 0.9  # R² below which the slope deserves a second look.
LARGEST_READING = 1e12  # In any of the four units; keeps the sums of squares finite.
AUTOMATIC = "auto"  # The word for leaving out whichever reading is off the line.

ABSORBANCES = (-0.5, 10.0)  # Beyond these, a number is a concentration or a transmittance in percent.
SATURATED = 2.0  # Where most spectrophotometers stop being linear.
MARGIN = 0.02  # Of the standards' range: a reading this far beyond it is within their scatter.
SAME_BAND = 2.0  # nm
HOW_TO_STORE = (
    'Store one with `lab calibration $standards "0 50 100" $absorbance "0 0.4 0.8"`, or with $slope.'
)

MOLAR_PHOTON = 6.62607015e-34 * 299_792_458 * 6.02214076e23  # h c N_A in J m/mol, exact in the SI.

# The size of each unit, as a multiple of the first in its table. Units are spelt without spaces and carets.
_POWERS = {"mW": 1.0, "W": 1e3, "uW": 1e-3}
_AREAS = {"cm2": 1.0, "mm2": 1e-2, "m2": 1e4}
_INTENSITIES = {
    power + per: size / extent
    for power, size in _POWERS.items()
    for area, extent in _AREAS.items()
    for per in (f"/{area}", f"{area[:-1]}-2")
}


@dataclass(frozen=True)
class Assay:
    """The raw readings of one run: the product's concentration at each time, and what was in the vessel."""

    minutes: tuple[float, ...]
    micromolar: tuple[float, ...]
    volume_ml: float
    mass_mg: float
    # Where the concentrations were worked out from absorbances: those, and the curve as it then was.
    absorbances: tuple[float, ...] = ()
    blanks: tuple[float | None, ...] = ()
    dilutions: tuple[float, ...] = ()
    curve: str = ""
    slope: float | None = None
    intercept: float | None = None
    # The readings that someone chose to leave out, numbered from 1. None leaves out one that is off the line.
    left_out: tuple[int, ...] | None = None

    @property
    def loading(self) -> float:
        """The catalyst's loading in g/L."""
        return self.mass_mg / self.volume_ml


class Point(NamedTuple):
    """One reading of an assay, and what the fit made of it."""

    minutes: float
    micromolar: float
    number: int  # Its place as it was typed, from 1.
    is_off_line: bool = False
    is_left_out: bool = False
    is_fitted: bool = False  # Neither left out, nor after the curve has levelled off.


@dataclass(frozen=True)
class Fit:
    """The straight line through the readings of an assay, and the rate that it gives."""

    assay: Assay
    rate: Rate
    points: list[Point]  # In order of time.
    line: list[tuple[float, float]]  # Its two ends, each as minutes and µM.
    notes: list[str]


class _Line(NamedTuple):
    slope: float
    misfit: float  # Sum of squared residuals.
    spread: float  # Sum of squared deviations of the times.


class _Stray(NamedTuple):
    """A reading that is far from the line through the others."""

    point: Point
    expected: float  # That line's level at the reading's time, in µM.


@dataclass(frozen=True)
class CalibrationCurve:
    """A calibration curve: absorbance = slope × µM + intercept."""

    name: str
    wavelength: float | None
    slope: float
    intercept: float
    standards: Sequence[Sequence[float]] = ()  # Each as µM and absorbance.

    @property
    def zero(self) -> float:
        """What the standard with no product read, which is the blank of the curve's own day."""
        blanks = [absorbance for level, absorbance in self.standards if level == 0]
        if blanks:
            return fmean(blanks)
        # Where the product bleaches a reagent, the line cannot have been drawn through blanked readings.
        if self.slope < 0:
            return self.intercept
        return 0.0

    @property
    def r_squared(self) -> float | None:
        """How well the standards fit a line, or None if there are fewer than three."""
        if len(self.standards) < 3:
            return None
        return statistics.correlation(*zip(*self.standards, strict=True)) ** 2

    def micromolar(self, absorbance: float, blank: float | None = None) -> float:
        """Return the concentration in the cuvette.

        A `blank` replaces the curve's own, so that none is subtracted twice.
        """
        if blank is not None:
            absorbance = absorbance - blank + self.zero
        return (absorbance - self.intercept) / self.slope


class Beam(NamedTuple):
    """The light of one wavelength that falls on a sample."""

    nanometres: float
    milliwatts: float

    @property
    def photons(self) -> float:
        """The photon flux, in µmol/h."""
        return self.milliwatts * 1e-3 * 3600 * self.nanometres * 1e-9 / MOLAR_PHOTON * 1e6

    def quantum_yield(self, micromoles_an_hour: float, electrons: float) -> float:
        """Return the AQY in percent, for a product that takes this many `electrons` a molecule."""
        return 100 * electrons * micromoles_an_hour / self.photons


def assay_rate(assay: Assay, product: str = H2O2.product) -> tuple[Rate, list[str]]:
    """Return the rate in µmol h⁻¹ g⁻¹, and any warnings."""
    fit = fit_assay(assay, product)
    return fit.rate, fit.notes


def fit_assay(assay: Assay, product: str = H2O2.product) -> Fit:
    """Fit a line to an assay's readings.

    One time point is read as a line from zero. A series gives its initial slope, with an intercept, and the
    slope's standard error. A falling concentration gives a rate of 0 and a warning.
    """
    _check(assay)
    readings = zip(assay.minutes, assay.micromolar, strict=True)
    points = sorted(Point(*reading, number) for number, reading in enumerate(readings, 1))
    course = _TimeCourse(points)
    stray = course.off_line()
    off_line = set()
    if stray:
        off_line.add(stray.point.number)
    left_out = assay.left_out
    if left_out is None:
        left_out = tuple(off_line)
    if left_out:
        course = _TimeCourse([point for point in points if point.number not in left_out])
    if assay.left_out:  # What is left out by choice needs no warning, but another reading may.
        stray = course.off_line()
    notes = []
    if stray:
        off_line.add(stray.point.number)
        notes.append(_on_stray(stray, is_kept=assay.left_out is not None))

    count = len(course.times)
    if course.times[0] == course.times[-1]:
        intercept, slope, error = 0.0, fmean(course.levels) / course.times[0], None
    else:
        if off_line <= set(left_out):  # A stray reading would pass for a bend.
            count = course.initial()
        slope, error, warnings = _initial_slope(course, count, product)
        intercept = fmean(course.levels[:count]) - slope * fmean(course.times[:count])
        if slope < 0:
            falls = f"The {product} falls by {-60 * slope:.3g} µM/h"
            warnings = [f"{falls}, so the rate is taken as 0. Check the blank."]
        notes += warnings

    def rate(per_minute: float) -> float:
        # µM × mL / mg is µmol/g. Twelve digits drop the rounding noise of the fit.
        return float(f"{per_minute * 60 * assay.volume_ml / assay.mass_mg:.12g}")

    rate_error = rate(error) if error else None
    fitted = {point.number for point in course.points[:count]}
    return Fit(
        assay=assay,
        rate=within_limit(Rate(rate(max(0.0, slope)), rate_error)),
        points=[
            Point(
                minutes,
                level,
                number,
                is_off_line=number in off_line,
                is_left_out=number in left_out,
                is_fitted=number in fitted,
            )
            for minutes, level, number, *_ in points
        ],
        line=[(time, intercept + slope * time) for time in (0.0, course.times[count - 1])],
        notes=notes,
    )


def _on_stray(stray: _Stray, *, is_kept: bool) -> str:
    """Return the warning about a reading that is off the line."""
    point, expected = stray
    if is_kept:
        fate = "It is kept in the rate, as was asked."
    else:
        fate = "It is left out of the rate."
    return (
        f"Warning: reading {point.number} ({point.micromolar:g} µM at {point.minutes:g} min) is far off the "
        f"line through the others, which gives {rounded(round(expected, 6))} µM there. {fate}"
    )


class _TimeCourse:
    """Concentrations over time, with a least-squares line through any run of them in constant time."""

    def __init__(self, points: Sequence[Point]) -> None:
        self.points = list(points)
        self.times = [point.minutes for point in points]
        self.levels = [point.micromolar for point in points]
        self.span = max(self.levels) - min(self.levels)
        shifted = [(point.minutes - self.times[0], point.micromolar - self.levels[0]) for point in points]
        terms = zip(*[(x, y, x * x, x * y, y * y) for x, y in shifted], strict=True)
        self._sums = [list(accumulate(term, initial=0.0)) for term in terms]

    def line(self, start: int, stop: int) -> _Line:
        """Fit the points from `start` up to, but not including, `stop`."""
        x, y, xx, xy, yy = (sums[stop] - sums[start] for sums in self._sums)
        count = stop - start
        xx, xy, yy = xx - x * x / count, xy - x * y / count, yy - y * y / count
        slope = 0.0
        if xx > 0 and self.times[start] != self.times[stop - 1]:
            slope = xy / xx
        return _Line(slope, misfit=max(yy - slope * xy, 0.0), spread=xx)

    def initial(self) -> int:
        """Return how many points come before the first bend."""
        count = len(self.times)
        while split := self.bend(count):
            count = split
        return count

    def bend(self, count: int) -> int | None:
        """Return how many of the first `count` points come before they level off, or None if they do not."""
        line = self.line(0, count)
        usual = USUAL_SCATTER * (max(self.levels[:count]) - min(self.levels[:count]))
        weight = max(count - 4, 0) + USUAL_SCATTER_WEIGHT

        def is_better(misfit: float) -> bool:
            return line.misfit - misfit > BEND_EVIDENCE * (misfit + USUAL_SCATTER_WEIGHT * usual**2) / weight

        if not is_better(0):
            return None
        misfits: dict[int, float] = {}
        for split in range(2, count):
            if not self.times[0] < self.times[split - 1] < self.times[split]:
                continue
            if split == 2 and self.collapses_at(split):  # The second reading is a spike, and no slope.
                continue
            early, late = self.line(0, split), self.line(split - 1, count)
            share = LEVELLED if split > 2 else LEVELLED_AFTER_TWO
            rise = early.slope * (self.times[split - 1] - self.times[0])
            if rise > INITIAL_RISE * self.span and late.slope < share * early.slope:
                misfits[split] = round(early.misfit + self.line(split, count).misfit, 9)
        if not misfits:
            return None
        # Of equally good bends, take the latest.
        best = min(misfits, key=lambda split: (misfits[split], -split))
        if is_better(misfits[best]):
            return best
        return None

    def collapses_at(self, index: int) -> bool:
        """Return whether this reading has lost much of all that was made before it."""
        before = self.levels[index - 1]
        return before - self.levels[index] > COLLAPSE * abs(before - self.levels[0])

    def off_line(self) -> _Stray | None:
        """Return the one reading that is far from a line through the rest, if there is one.

        The test is that of the externally studentised residual. A reading that a plateau explains is not off
        the line, and three readings are too few to say which is wrong.
        """
        count = len(self.times)
        whole = self.line(0, count)
        if len(set(self.times)) < 4 or whole.spread <= 0:
            return None
        middle, level = fmean(self.times), fmean(self.levels)
        residuals = [y - level - whole.slope * (x - middle) for x, y, *_ in self.points]
        # One minus the leverage, which is near 0 for a reading so remote that the others cannot judge it.
        free = [max(1 - 1 / count - (time - middle) ** 2 / whole.spread, 1e-9) for time in self.times]
        worst = max(range(count), key=lambda index: residuals[index] ** 2 / free[index])
        miss = residuals[worst] / free[worst]
        others = self.levels[:worst] + self.levels[worst + 1 :]
        span = max(others) - min(others)
        if not 0 < OFF_LINE_SHARE * span < abs(miss):
            return None
        misfit = max(whole.misfit - miss * residuals[worst], 0.0)
        assumed = USUAL_SCATTER_WEIGHT * (USUAL_SCATTER * span) ** 2
        scatter = math.sqrt((misfit + assumed) / (count - 3 + USUAL_SCATTER_WEIGHT))
        if abs(miss) * math.sqrt(free[worst]) < OFF_LINE_ERRORS * scatter:
            return None
        inner = range(max(worst - 1, 1), min(worst + 2, count - 1))
        sags = any(self._sag(index) > SAG * scatter for index in inner)
        if sags or (worst == count - 1 and self.collapses_at(worst)):
            return _Stray(self.points[worst], expected=self.levels[worst] - miss)
        return None

    def _sag(self, index: int) -> float:
        """Return how far a reading lies below the chord between its two neighbours."""
        start, time, end = self.times[index - 1 : index + 2]
        before, level, after = self.levels[index - 1 : index + 2]
        share = 0.5
        if end > start:
            share = (time - start) / (end - start)
        return before + share * (after - before) - level


def _initial_slope(course: _TimeCourse, count: int, product: str) -> tuple[float, float | None, list[str]]:
    """Return the slope of the first `count` points and its standard error, in µM/min, and any warnings."""
    warnings = []
    if count < len(course.times):
        if course.collapses_at(count):
            bends = "drops sharply"
        else:
            bends = "levels off"
        warnings.append(
            f"The {product} {bends} after {course.times[count - 1]:g} min, so the rate is the initial "
            f"slope, from the first {count} of {len(course.times)} points."
        )
    line = course.line(0, count)
    total = line.misfit + line.slope**2 * line.spread
    if count < 3 or line.spread <= 0 or line.misfit <= 1e-12 * total:
        return line.slope, None, warnings
    if (fit := 1 - line.misfit / total) < POOR_FIT:
        warnings.append(f"The points lie far from a straight line (R² = {fit:.2f}): the rate is uncertain.")
    return line.slope, math.sqrt(line.misfit / (count - 2) / line.spread), warnings


def _check(assay: Assay) -> None:
    """Refuse an assay from which no rate can be worked out."""
    times, levels = len(assay.minutes), len(assay.micromolar)
    if times != levels or not times:
        fix = "Give one concentration for each time, and write decimals with a point."
        raise LabError(f"The assay has {times} time(s) and {levels} concentration(s).", fix)
    numbers = (*assay.minutes, *assay.micromolar, assay.volume_ml, assay.mass_mg)
    if not all(abs(number) < LARGEST_READING for number in numbers):
        raise LabError("The assay holds a number far too large to be real.", "Check its units.")
    if min(assay.minutes) < 0 or min(assay.volume_ml, assay.mass_mg) <= 0:
        raise LabError("An assay needs a volume and a mass above zero, and no negative time.", "Check them.")
    if max(assay.minutes) == 0:
        raise LabError("A reading at time 0 alone gives no rate.", "Add a later one.")
    if not assay.left_out:
        return
    if max(assay.left_out) > times:
        cause = f"There is no reading {max(assay.left_out)}: the assay has {times}."
        raise LabError(cause, "Give $leave_out a reading's place in the list, and not its time.")
    kept = [minute for number, minute in enumerate(assay.minutes, 1) if number not in assay.left_out]
    if not any(kept):
        raise LabError("That leaves no reading after time 0.", "Name fewer with $leave_out.")


def parse_left_out(text: str) -> tuple[int, ...] | None:
    """Read the readings to leave out, as in "2 5". "none" keeps all, and "auto" or a blank gives None."""
    words = re.findall(r"[^\s,;]+", keyword(text))
    if words in ([], [AUTOMATIC]):
        return None
    if words == ["none"]:
        return ()
    if not all(re.fullmatch(r"[1-9][0-9]{0,5}(\.0)?", word) for word in words):
        fix = f"Give $leave_out their places in the list, from 1, or else none or {AUTOMATIC}."
        raise LabError(f"{quoted(text)} does not number readings.", fix)
    return tuple(sorted({int(float(word)) for word in words}))


def is_concentration_unit(unit: str, reaction: Reaction = H2O2) -> bool:
    """Return whether the unit is a concentration of the product, or an amount of it in the whole vessel."""
    parsed = product_unit(unit, reaction)
    return parsed is not None and parsed.per <= {"volume"}


def parse_concentration(
    text: str, unit: str, decimal: str | None, volume_ml: float | None, reaction: Reaction = H2O2
) -> float:
    """Read the product's concentration in µM. It may be a little negative, once a blank is subtracted."""
    value, own = split_quantity(text, decimal)
    return scaled(value, _to_micromolar(own or unit or "µM", volume_ml, reaction))


@lru_cache(maxsize=1024)
def _to_micromolar(unit: str, volume_ml: float | None, reaction: Reaction) -> Fraction:
    parsed = product_unit(unit, reaction)
    if not parsed or not is_concentration_unit(unit, reaction) or not (parsed.per or volume_ml):
        cause = f"{quoted(unit)} is not a unit of {reaction.product} concentration."
        if volume_ml:
            raise LabError(cause, "Use µM, mM, mg/L or µmol.")
        raise LabError(cause, "Use µM, mM or mg/L.")
    micromoles = in_moles(parsed, reaction) * 10**6
    if parsed.per:
        return micromoles
    litres = exact(volume_ml or 0) / 1000  # The amount is that in the whole vessel.
    return micromoles / litres


def parse_assay(times: str, concentrations: str, volume: str, mass: str, reaction: Reaction = H2O2) -> Assay:
    """Read an assay from typed options. The units are min, µM, mL and mg unless others are written."""
    volume_ml, mass_mg = VOLUME.parse_positive(volume), MASS.parse_positive(mass)
    minutes = tuple(TIME.parse(*reading) for reading in typed_list(times))
    micromolar = tuple(parse_concentration(*item, volume_ml, reaction) for item in typed_list(concentrations))
    assay = Assay(minutes, micromolar, volume_ml, mass_mg)
    _check(assay)
    return assay


def parse_dilution(text: str, decimal: str | None = None) -> float:
    """Read a dilution factor: "10", "10×", "1:10" and "10-fold" all give 10."""
    if keyword(text) in ("none", "no", "neat", "undiluted"):
        return 1.0
    factor = parse_number(re.sub(r"^1 ?(:|/|in) ?|^[x×] ?| ?([x×]|-?fold)$", "", keyword(text)), decimal)
    if factor < 1 or (factor == 1 and ":" in text):
        raise LabError(f"The dilution {quoted(text)} is unclear.", "Write the factor: 10 for tenfold.")
    return factor


def typed_list(text: str) -> list[tuple[str, str, str | None]]:
    """Split a typed list. Each item comes with the unit at the list's end and the list's decimal mark."""
    items = split_numbers(text)
    if items[1:] and "" in items:
        raise LabError(
            f"Cell {items.index('') + 1} of {quoted(text)} is empty.",
            "Fill it in, or take it out of this list and of the one that goes with it.",
        )
    unit = ""
    if last := re.fullmatch(rf"{NUMBER} ?(.*)", items[-1]):
        unit = last[1]
    decimal = infer_decimal(items, None)
    return [(item, unit, decimal) for item in items]


def fit_line(standards: Sequence[Sequence[float]]) -> tuple[float, float]:
    """Return the least-squares slope and intercept of (µM, absorbance) pairs."""
    if len({level for level, _ in standards}) < 2:
        raise LabError("A curve needs standards of at least two concentrations.", "Add more, or give $slope.")
    if not all(0 <= level < 1e9 for level, _ in standards):
        raise LabError("A standard's concentration is negative or far too large.", "Check it and its unit.")
    slope, intercept = statistics.linear_regression(*zip(*standards, strict=True))
    return float(f"{slope:.12g}"), round(intercept, 12) + 0.0


def wavelength_in(heading: str) -> float | None:
    """Return the wavelength in a heading such as "A350", or None if it has none."""
    if found := re.search(r"(?<![0-9])[2-9][0-9]{2}(?![0-9])", heading):
        return float(found[0])
    return None


def parse_absorbance(text: str) -> float:
    """Read an absorbance, with either decimal mark, and refuse a number that cannot be one."""
    # No absorbance is in the thousands, so the mark in 1.050 or 1,050 can only start the decimals.
    value = parse_number(text, only_mark(text))
    if not ABSORBANCES[0] <= value <= ABSORBANCES[1]:
        raise LabError(
            f"{quoted(text)} cannot be an absorbance.", "Give it in absorbance units, such as 0.45."
        )
    return value


def choose_curve(
    curves: Sequence[CalibrationCurve], name: str = "", wavelength: float | None = None
) -> CalibrationCurve:
    """Return the curve of that name or wavelength, or the only one that could be meant."""
    if not curves:
        raise LabError("An absorbance needs a calibration curve, and none is stored.", HOW_TO_STORE)
    if name:
        found = [curve for curve in curves if keyword(curve.name) == keyword(name)]
        found = found or [
            curve for curve in curves if f"{curve.wavelength or 0:g}" == keyword(name).strip("anm ")
        ]
    else:
        found = list(curves)
    if wavelength:
        near = [
            curve for curve in found if curve.wavelength and abs(curve.wavelength - wavelength) <= SAME_BAND
        ]
        found = near or [curve for curve in found if not curve.wavelength]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(quoted(curve.name) for curve in found or curves)
    if found:
        raise LabError(f"Several calibration curves could be meant: {listed}.", "Name one with $calibration.")
    cause = "There is no calibration curve"
    if name:
        cause += f" called {quoted(name)}"
    if wavelength:
        cause += f" for {wavelength:g} nm"
    raise LabError(f"{cause}. Those stored are {listed}.", HOW_TO_STORE)


def calibrated(
    curve: CalibrationCurve,
    minutes: Sequence[float],
    absorbances: Sequence[float],
    blanks: Sequence[float | None],
    dilutions: Sequence[float],
    vessel: tuple[float, float],
) -> tuple[Assay, list[str]]:
    """Turn absorbances into an assay that keeps them, and return it with any warnings.

    `vessel` is the volume in mL and the catalyst's mass in mg.
    """
    cuvette = [curve.micromolar(*reading) for reading in zip(absorbances, blanks, strict=True)]
    undiluted = (level * factor for level, factor in zip(cuvette, dilutions, strict=True))
    assay = Assay(
        minutes=tuple(minutes),
        micromolar=tuple(float(f"{level:.12g}") for level in undiluted),
        volume_ml=vessel[0],
        mass_mg=vessel[1],
        absorbances=tuple(absorbances),
        blanks=tuple(blanks),
        dilutions=tuple(dilutions),
        curve=curve.name,
        slope=curve.slope,
        intercept=curve.intercept,
    )
    warnings = _on_range(curve, minutes, absorbances, cuvette) + _on_blank(curve, minutes, blanks, cuvette)
    return assay, warnings


def _on_range(
    curve: CalibrationCurve, minutes: Sequence[float], absorbances: Sequence[float], cuvette: Sequence[float]
) -> list[str]:
    """Warn of absorbances that lie where the curve is not known to hold."""
    if curve.standards:
        levels = [level for level, _ in curve.standards]
        low, high = min(levels), max(levels)
        margin = MARGIN * (high - low)
        outside = [
            absorbance
            for minute, absorbance, level in zip(minutes, absorbances, cuvette, strict=True)
            if level > high + margin or (minute > 0 and level < low - margin)
        ]
        limit = f"outside the calibrated range of {low:g} to {high:g} µM"
    else:
        outside = [absorbance for absorbance in absorbances if absorbance > SATURATED]
        limit = f"above {SATURATED:g}, where few instruments are linear"
    if not outside:
        return []
    listed = ", ".join(f"{absorbance:g}" for absorbance in outside[:8])
    return [f"Warning: absorbance {listed} is {limit}. Change the dilution, or add standards."]


def _on_blank(
    curve: CalibrationCurve,
    minutes: Sequence[float],
    blanks: Sequence[float | None],
    cuvette: Sequence[float],
) -> list[str]:
    """Warn if a blank may have been subtracted twice.

    With no standard of 0 µM, the intercept may be a blank already. That does not affect the slope of a
    series.
    """
    is_known = curve.slope < 0 or any(level == 0 for level, _ in curve.standards)
    if is_known or blanks[0] is None or len(set(minutes)) > 1:
        return []
    if abs(curve.intercept / curve.slope) > MARGIN * abs(cuvette[0]):
        return [
            f"Warning: both the blank and the curve's intercept ({curve.intercept:g}) were subtracted. "
            "If the standards were not corrected for a blank, leave the blank out."
        ]
    return []


def parse_beam(wavelength: str, power: str, intensity: str, area: str) -> Beam:
    """Read the light from typed options, in nm, mW, mW/cm² and cm² unless other units are written."""
    if power and "m" in plain(power).partition("W")[2] and not intensity:
        # A power per area, such as "100 mW/cm2", is an intensity.
        intensity = power
        power = ""
    is_by_power = power and not (intensity or area)
    is_by_intensity = intensity and area and not power
    if not (wavelength and (is_by_power or is_by_intensity)):
        cause = "An AQY needs the wavelength, and the light that fell on the sample given in one way."
        raise LabError(cause, "Give $wavelength, and either $power or both $intensity and $area.")
    if power:
        return Beam(parse_wavelength(wavelength), _positive(power, "power", _POWERS))
    milliwatts = _positive(intensity, "intensity", _INTENSITIES) * _positive(area, "area", _AREAS)
    return Beam(parse_wavelength(wavelength), milliwatts)


def parse_wavelength(text: str) -> float:
    """Read a wavelength in nm, from the ultraviolet to the near infrared."""
    value = _positive(text, "wavelength", {"nm": 1.0})
    if not WAVELENGTHS[0] <= value <= WAVELENGTHS[1]:
        raise LabError(f"{value:g} nm is not ultraviolet, visible or near-infrared light.", "Give it in nm.")
    return value


def _positive(text: str, name: str, units: Mapping[str, float]) -> float:
    """Read a positive quantity, and convert it to the first of `units`."""
    value, unit = split_quantity(text)
    usual = next(iter(units))
    # Megawatts are not meant, whatever the case of the letters.
    sizes = {key.casefold(): size for key, size in units.items()}
    size = sizes.get(re.sub(r"[ ^·.]", "", unit or usual).casefold())
    if size is None:
        raise LabError(f"{quoted(unit)} is not a unit of {name}.", f"Give it in {usual}.")
    if not 1e-9 < value * size < 1e9:
        raise LabError(f"The {name} cannot be {quoted(text)}.", f"Give the measured one, in {usual}.")
    return value * size
