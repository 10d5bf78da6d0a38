"""The calibration curves that turn an absorbance into a concentration."""

import re
from pathlib import Path

from coflab.arguments import File, Typed, checked_text
from coflab.db.rows import Calibration
from coflab.domain.absorbance import Curve, fit_line, parse_absorbance
from coflab.domain.assay import parse_concentration, typed_list
from coflab.domain.numbers import split_quantity
from coflab.domain.photons import parse_wavelength
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import as_text, keyword, quoted
from coflab.errors import LabError
from coflab.loop.desk import Desk
from coflab.loop.measurements.readings import Series, as_list, curves_of
from coflab.loop.results.records import Calibrations, Fitted

GOOD_FIT = 0.99  # R²
STEEPEST = 1.0  # Per µM. The strongest dyes reach a quarter of this in a 1 cm cell.
UNNAMED = "default"


def calibration(
    desk: Desk,
    name: str = "",
    *,
    standards: Series = None,
    absorbance: Series = None,
    file: File | None = None,
    slope: Typed = None,
    intercept: Typed = None,
    wavelength: Typed = None,
    reason: str = "",
) -> Calibrations:
    """List the curves, or store one: from `standards` in µM, a `file` of them, or a `slope` per µM."""
    name, reaction = " ".join(checked_text(name, "name").split()), desk.pool.problem.reaction
    typed = standards is not None or absorbance is not None
    ways = typed + (file is not None) + (slope is not None)
    if not ways and intercept is None and wavelength is None:
        curves = curves_of(desk.read())
        if name and not (curves := [one for one in curves if keyword(one.name) == keyword(name)]):
            raise LabError(f"There is no curve called {quoted(name)}.", "Give its $standards, or its $slope.")
        return Calibrations([_fitted(one) for one in curves], reaction.product)
    if ways != 1 or (intercept is not None and slope is None):
        fix = "Give $standards with $absorbance, or $file, or $slope with any $intercept."
        raise LabError("A curve is given in one way.", fix)
    nanometres = None if wavelength is None else parse_wavelength(as_text(wavelength))
    points, notes = _typed(standards, absorbance, reaction) if typed else [], list[str]()
    if file is not None:
        from coflab.sheets.standards import read_standards

        points, headed, notes = read_standards(Path(file), reaction)
        if headed and nanometres not in (None, headed):
            raise LabError(f"The file's absorbances are at {headed:g} nm.", "Leave out $wavelength.")
        nanometres = nanometres or headed
    line = fit_line(points) if slope is None else _line(as_text(slope), as_text(intercept), reaction)
    if not 1e-12 < abs(line[0]) <= STEEPEST:
        cause = f"No colour test has a slope of {line[0]:g} per µM."
        raise LabError(
            cause, 'Check the unit of concentration, and write it out, as in "26.4 /mM" or "0 1 2 mM".'
        )
    if not nanometres and (called := re.fullmatch(r"(?i)A([2-9][0-9]{2})|([2-9][0-9]{2}) ?nm", name)):
        nanometres = float(called[1] or called[2])
    with desk.write() as (notebook, store):
        notebook.problem.need_frameworks("calibration curves")
        old = _replaced(curves_of(notebook), name, nanometres)
        name = old.name if old else name or (f"{nanometres:g} nm" if nanometres else UNNAMED)
        new = Curve(name, nanometres or (old.wavelength if old else None), *line, points)
        if new == old:
            raise LabError(
                f"The curve {quoted(name)} is stored already.", "`lab calibration` lists them all."
            )
        change = desk.log(store, "calibration", f"{name}: {_fitted(new)}", reason)
        store.append([Calibration(name, new.wavelength, *line, points, change)])
    if old:
        notes.append(
            f"It replaces {_fitted(old)}. Rates that were worked out with that curve stay as they are."
        )
    stored = [_fitted(one) for one in curves_of(desk.read())]
    return Calibrations(stored, reaction.product, name, notes + _doubts(new))


def _typed(standards: Series, absorbance: Series, reaction: Reaction) -> list[list[float]]:
    if standards is None or absorbance is None:
        raise LabError("Each standard needs its absorbance.", "Give both $standards and $absorbance.")
    levels = [parse_concentration(*one, None, reaction) for one in typed_list(as_list(standards))]
    readings = [parse_absorbance(text) for text, _, _ in typed_list(as_list(absorbance))]
    if len(levels) != len(readings):
        cause = f"There are {len(levels)} standard(s) and {len(readings)} absorbance(s)."
        raise LabError(cause, "Give one for each, and write decimals with a point.")
    return [list(point) for point in zip(levels, readings, strict=True)]


def _line(slope: str, intercept: str, reaction: Reaction) -> tuple[float, float]:
    value, unit = split_quantity(slope)
    per = re.sub(r"^(/|per) ?|\^?-1$", "", unit)
    steepness = value / parse_concentration("1", per, None, None, reaction)
    return float(f"{steepness:.12g}"), parse_absorbance(intercept or "0")


def _replaced(curves: list[Curve], name: str, wavelength: float | None) -> Curve | None:
    found = [one for one in curves if keyword(one.name) == keyword(name or UNNAMED)]
    if wavelength and not name:
        found = [one for one in curves if one.wavelength == wavelength]
    if found[1:]:
        raise LabError(f"Several curves are for {wavelength:g} nm.", "Name the one to replace, or a new one.")
    return found[0] if found else None


def _fitted(curve: Curve) -> Fitted:
    levels = [level for level, _ in curve.standards]
    ends = min(levels, default=None), max(levels, default=None)
    return Fitted(**vars(curve), r_squared=curve.r_squared, low=ends[0], high=ends[1])


def _doubts(curve: Curve) -> list[str]:
    notes = []
    if (fit := curve.r_squared) is not None and fit < GOOD_FIT:
        level, _ = max(curve.standards, key=lambda point: abs(curve.micromolar(point[1]) - point[0]))
        notes.append(
            f"Warning: the standards fit a line poorly (R² = {fit:.3f}). {level:g} µM is furthest off."
        )
    if len(curve.standards) == 2:
        notes.append("Two standards cannot show that the response is linear.")
    if curve.slope < 0:
        notes.append(
            "The absorbance falls as the product rises, as in the cerium test. Check that it should."
        )
    return notes
