"""Reading a typed value or a raw assay into a rate or an AQY, and storing calibration curves."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coflab.arguments import File, Series, Typed, checked_text
from coflab.db.rows import Calibration
from coflab.domain.lists import with_first_cell
from coflab.domain.properties import AQY, KNOWN, Named, Quantity
from coflab.domain.raw_assay import (
    AUTOMATIC,
    Assay,
    Beam,
    CalibrationCurve,
    Fit,
    assay_rate,
    calibrated,
    choose_curve,
    fit_assay,
    fit_line,
    parse_absorbance,
    parse_assay,
    parse_beam,
    parse_concentration,
    parse_dilution,
    parse_left_out,
    parse_wavelength,
    typed_list,
)
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import as_text, keyword, parse_number, quoted, split_quantity
from coflab.domain.units import (
    MASS,
    TIME,
    VOLUME,
    Rate,
    exact,
    parse_rate,
    parse_value,
    product_unit,
    scaled,
    split_rate,
)
from coflab.errors import LabError
from coflab.loop.outputs.record_outputs import Calibrations, Fitted
from coflab.loop.state.likely_slips import is_small
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.problem import Problem
from coflab.wording import rounded

# For an AQY from an amount in the whole vessel, the volume and the mass cancel out.
_ANY_VESSEL = "1"

GOOD_FIT = 0.99  # R²
STEEPEST = 1.0  # Per µM. The strongest dyes reach a quarter of this in a 1 cm cell.
UNNAMED = "default"


class Reading(NamedTuple):
    """A rate, with the raw assay that it came from, if any, and notes for the user."""

    rate: Rate
    assay: Assay | None = None
    loading: float | None = None  # g/L, if the volume and the mass give it.
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Raw:
    """The options of a raw assay, as they were typed. A blank one was not given."""

    times: str = ""
    made: str = ""
    absorbance: str = ""
    blank: str = ""
    dilution: str = ""
    calibration: str = ""
    volume: str = ""
    mass: str = ""
    leave_out: str = ""

    @property
    def has_readings(self) -> bool:
        """Whether there is more than a volume and a mass, which a finished rate may need too."""
        return replace(self, volume="", mass="") != Raw()


RAW_FIELDS = tuple(field.name for field in fields(Raw))
_OF_ABSORBANCES = ("absorbance", "blank", "dilution", "calibration")


def as_list(readings: object) -> str:
    """Return a number, a sequence or text as the text of a typed list. None gives ""."""
    if isinstance(readings, str):
        return with_first_cell(readings).strip()
    return "; ".join(as_text(reading) for reading in np.atleast_1d(np.asarray(readings)).tolist())


def as_left_out(numbers: Series) -> str:
    """Return the readings to leave out as they would be typed. An empty list leaves none out."""
    if isinstance(numbers, list | tuple) and not numbers:
        return "none"
    return as_list(numbers)


def curves_of(snapshot: Snapshot) -> list[CalibrationCurve]:
    """Return the campaign's current calibration curves."""
    return [
        CalibrationCurve(
            name=row.name,
            wavelength=row.wavelength,
            slope=row.slope,
            intercept=row.intercept,
            standards=row.points,
        )
        for row in snapshot.calibrations.values()
    ]


def read_value(
    problem: Problem, value: object, volume_ml: float | None = None, mass_mg: float | None = None
) -> Rate:
    """Read a value of the first objective from a number, or from text as a paper would print it."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        text, decimal = repr(float(value)), "."
    elif isinstance(value, str):
        text, decimal = checked_text(value, "value"), None
    else:
        raise LabError(f"{value!r} is not a measured value.", "Give a finite number.")
    if not problem.quantity.has_units:
        return parse_value(text, decimal=decimal, own_unit=problem.objective.unit or "%")
    return parse_rate(text, decimal=decimal, volume_ml=volume_ml, mass_mg=mass_mg, reaction=problem.reaction)


def is_meant_to_be_low(problem: Problem, typed: object, rate: Rate) -> bool:
    """Return whether a very low rate was typed with its unit, so that it cannot be a slip for mmol."""
    usual = problem.quantity.usual
    if not (usual and isinstance(typed, str) and is_small(rate.value, usual)):
        return False
    return bool(split_rate(typed)[1])


def read_reading(
    transactions: Transactions, value: object, raw: Raw, problem: Problem | None = None
) -> Reading:
    """Return the rate that was given as a `value`, or else work it out from the `raw` assay.

    A caller that has the campaign's `problem` passes it, which saves opening the file.
    """
    curves = []
    if raw.absorbance:
        curves = curves_of(transactions.read())
    return work_out(problem or transactions.pool.problem, curves, value, raw)


def work_out(problem: Problem, curves: Sequence[CalibrationCurve], value: object, raw: Raw) -> Reading:
    """Do what `read_reading` does, for a caller that has read the campaign already."""
    volume_ml = mass_mg = loading = None
    if raw.volume:
        volume_ml = VOLUME.parse_positive(raw.volume)
    if raw.mass:
        mass_mg = MASS.parse_positive(raw.mass)
    if mass_mg and volume_ml:
        loading = mass_mg / volume_ml
    if not raw.has_readings:
        if value is None:
            fix = f"Give it, or a raw assay with $times, {_made_option(problem)}, $volume and $mass."
            raise LabError("There is no value.", fix)
        return Reading(read_value(problem, value, volume_ml, mass_mg), loading=loading)
    if value is not None:
        raise LabError("A record has a rate or a raw assay, not both.", "Leave one out.")
    return _fitted(problem, *_read_assay(problem, curves, raw))


def _read_assay(problem: Problem, curves: Sequence[CalibrationCurve], raw: Raw) -> tuple[Assay, list[str]]:
    """Return the assay that was typed, and any warnings about its absorbances."""
    made = _made_option(problem)
    if raw.made and (raw.absorbance or raw.blank or raw.calibration):
        raise LabError(
            "A raw assay has concentrations or absorbances, not both.", f"Give {made} or $absorbance."
        )
    if not (raw.times and (raw.made or raw.absorbance) and raw.volume and raw.mass):
        fix = f"Give all of $times, {made} (or $absorbance), $volume and $mass."
        raise LabError("The raw assay is incomplete: it needs times, readings, volume and mass.", fix)
    volume_ml, mass_mg = VOLUME.parse_positive(raw.volume), MASS.parse_positive(raw.mass)
    minutes = [TIME.parse(*item) for item in typed_list(raw.times)]
    dilutions = [parse_dilution(item) for item in _for_each(raw.dilution or "1", minutes, "dilution")]
    if raw.absorbance:
        curve = choose_curve(curves, raw.calibration)
        readings = [
            parse_absorbance(item) for item in _for_each(raw.absorbance, minutes, "absorbance", shared=False)
        ]
        blanks = [_read_blank(item) for item in _for_each(raw.blank, minutes, "blank")]
        assay, notes = calibrated(curve, minutes, readings, blanks, dilutions, (volume_ml, mass_mg))
    else:
        notes = []
        diluted = parse_assay(raw.times, raw.made, raw.volume, raw.mass, problem.reaction)
        levels = tuple(map(scaled, diluted.micromolar, map(exact, dilutions)))
        assay = Assay(diluted.minutes, levels, volume_ml, mass_mg)
    return replace(assay, left_out=parse_left_out(raw.leave_out)), notes


def _read_blank(text: str) -> float | None:
    if not text:
        return None
    return parse_absorbance(text)


def _made_option(problem: Problem) -> str:
    """Return the input that takes the product's concentrations, as a message names it."""
    if problem.reaction.name == "h2o2":
        return "$h2o2"
    return "$made"


def _fitted(problem: Problem, assay: Assay, notes: Sequence[str]) -> Reading:
    rate, warnings = assay_rate(assay, problem.reaction.product)
    return Reading(rate, assay, assay.loading, [*warnings, *notes])


def fit_of(reading: Reading) -> Fit:
    """Return the line through the raw assay behind a reading, with that reading's notes."""
    assert reading.assay
    return replace(fit_assay(reading.assay), notes=list(reading.notes))


def as_typed(assay: Assay) -> dict[str, str]:
    """Return a stored assay as the options of `Raw` that would give it."""

    def listed(numbers: Sequence[float]) -> str:
        # After a space, "-1" would be read as the exponent of a unit.
        separator = "; " if min(numbers) < 0 else " "
        return separator.join(f"{number:.12g}" for number in numbers)

    def shared(numbers: Sequence[float]) -> str:
        """List the numbers, or give only one if they are all equal."""
        if not numbers:
            return ""
        if len(set(numbers)) == 1:
            return listed(numbers[:1])
        return listed(numbers)

    typed = {"times": listed(assay.minutes)}
    if assay.absorbances:
        blanks = [blank for blank in assay.blanks if blank is not None]
        typed["absorbance"] = listed(assay.absorbances)
        typed["blank"] = shared(blanks)
        typed["dilution"] = shared(assay.dilutions)
        typed["calibration"] = assay.curve
    else:
        typed["made"] = listed(assay.micromolar)
    typed["volume"] = listed([assay.volume_ml])
    typed["mass"] = listed([assay.mass_mg])
    if assay.left_out is None:
        typed["leave_out"] = AUTOMATIC
    else:
        typed["leave_out"] = " ".join(map(str, assay.left_out)) or "none"
    return typed


def reworked(snapshot: Snapshot, old: Assay, typed: Mapping[str, str]) -> Reading:
    """Return what a stored assay gives once the `typed` options of `Raw` have replaced its own."""
    stored = as_typed(old)
    if "made" in typed:
        stored = {name: text for name, text in stored.items() if name not in _OF_ABSORBANCES}
    elif "absorbance" in typed:
        stored.pop("made", None)
    elif "dilution" in typed and not old.absorbances:
        cause = "The stored concentrations already include any dilution."
        raise LabError(cause, "Give the readings again with $made, beside $dilution.")
    raw = Raw(**stored | dict(typed))
    keeps_levels = not typed.keys() & {"made", *_OF_ABSORBANCES}
    if keeps_levels:  # Their curve may have been replaced since, so they are not worked out again.
        levels = as_typed(replace(old, absorbances=()))["made"]
        raw = replace(raw, made=levels, **dict.fromkeys(_OF_ABSORBANCES, ""))
    assay, notes = _read_assay(snapshot.problem, curves_of(snapshot), raw)
    if keeps_levels:
        kept = {name: getattr(assay, name) for name in ("minutes", "volume_ml", "mass_mg", "left_out")}
        assay = replace(old, **kept)
    if "leave_out" not in typed:
        assay = replace(assay, left_out=_still_left_out(old, assay))
    if keeps_levels and assay.volume_ml != old.volume_ml and not old.absorbances:
        notes.append(
            "The concentrations stay as they were. If you had typed amounts in µmol, give them again."
        )
    is_other_line = (assay.slope, assay.intercept) != (old.slope, old.intercept)
    if old.curve and assay.curve == old.curve and is_other_line:
        notes.append(f"Warning: the curve {quoted(old.curve)} has been replaced since, and today's was used.")
    return _fitted(snapshot.problem, assay, notes)


def _still_left_out(old: Assay, new: Assay) -> tuple[int, ...] | None:
    """Return the choice of readings to leave out, less any that were corrected: those count again."""
    before, after = old.absorbances or old.micromolar, new.absorbances or new.micromolar
    if before == after:
        return old.left_out
    if len(before) != len(after):
        return None
    return tuple(number for number in old.left_out or () if before[number - 1] == after[number - 1]) or None


def _for_each(text: str, minutes: Sequence[float], noun: str, *, shared: bool = True) -> list[str]:
    """Split a typed list into one item for each time. If it may be `shared`, one item serves for all."""
    items = [item for item, _, _ in typed_list(text)]
    if len(items) != len(minutes) and not (shared and len(items) == 1):
        if shared:
            how_many = "one for each time, or one for them all"
        else:
            how_many = "one for each time"
        fix = f"Give {how_many}, and write decimals with a point."
        raise LabError(f"The assay has {len(minutes)} time(s) and {len(items)} {noun}(s).", fix)
    return items * (len(minutes) // len(items))


class Yield(NamedTuple):
    """An apparent quantum yield that was worked out from a rate and the light."""

    quantity: Quantity
    working: str  # All that went into it, for the record's note.
    loading: float | None
    notes: Sequence[str]


def read_yield(
    transactions: Transactions, value: Typed, raw: Raw, light: Sequence[str], electrons: Typed
) -> Yield:
    """Work out an AQY from a rate or a raw assay. `light` is the wavelength, power, intensity and area."""
    problem = transactions.pool.problem
    problem.need_conditions()
    beam = parse_beam(*light)
    count = _electrons(problem.reaction, as_text(electrons))
    stand_ins = _vessel_stand_ins(problem.reaction, value, raw)
    complete = replace(raw, **stand_ins)
    reading = read_reading(transactions, value, complete)
    grams = MASS.parse(complete.mass) / 1000
    made = reading.rate.times(exact(grams))
    percent = Rate(
        value=float(f"{beam.quantum_yield(made.value, count):.6g}"),
        error=made.error and float(f"{beam.quantum_yield(made.error, count):.6g}"),
        bound=made.bound,
    )
    if stand_ins:  # A made-up volume or mass must not be shown or stored.
        reading = reading._replace(assay=None, loading=None)
    working = _working(problem.reaction, beam, made.value, count, reading.assay)
    if percent.value > KNOWN[AQY].most:
        raise LabError(f"That is an AQY of {rounded(percent.value)}%: {working}.", "Check the units.")
    notes = [*reading.notes, "This run was under light of one wavelength, so it is not stored as a rate."]
    if percent.value > 100:
        notes.append("Warning: that is more electrons than photons. Check the power.")
    return Yield(
        quantity=Quantity(Named(AQY, beam.nanometres), percent, "%"),
        working=working,
        loading=reading.loading,
        notes=notes,
    )


def _vessel_stand_ins(reaction: Reaction, value: Typed, raw: Raw) -> dict[str, str]:
    """Return a made-up mass and volume, each where it was not given and cancels out of the AQY."""
    if raw.made:
        _, written_unit, _ = typed_list(raw.made)[-1]
    else:
        _, written_unit = split_rate(as_text(value) or "0")
    unit = product_unit(written_unit, reaction)
    stand_ins = {}
    if not raw.mass:
        if raw.has_readings or (unit and "mass" not in unit.per):
            stand_ins["mass"] = _ANY_VESSEL
        elif value is not None:
            raise LabError(
                "A rate per gram does not say how much was made.", "Give $mass, or the rate in µmol/h."
            )
    if not raw.volume and unit and "volume" not in unit.per:
        stand_ins["volume"] = _ANY_VESSEL
    return stand_ins


def _electrons(reaction: Reaction, typed: str) -> float:
    """Return the electrons that go into one molecule of product: those typed, or else the reaction's."""
    count = reaction.electrons
    if typed:
        count = parse_number(typed)
    if not count or not 0 < count <= 50:
        cause = f"An AQY needs the number of electrons that go into one {reaction.product}."
        raise LabError(cause, "Give it with $electrons, from 1 to 50.")
    return count


def _working(reaction: Reaction, beam: Beam, made: float, count: float, assay: Assay | None) -> str:
    """Write out the arithmetic of an AQY, from `made` µmol/h of a product that takes `count` electrons."""
    electrons = "electron" if count == 1 else "electrons"
    working = (
        f"{count:g} {electrons} per {reaction.product} × {made:.4g} µmol/h, over "
        f"{beam.photons:.4g} µmol/h of photons ({beam.milliwatts:.4g} mW at {beam.nanometres:g} nm)"
    )
    if not assay:
        return working
    levels = " ".join(f"{level:g}" for level in assay.absorbances or assay.micromolar)
    minutes = " ".join(f"{minute:g}" for minute in assay.minutes)
    if assay.absorbances:
        unit = f"absorbance (curve {assay.curve})"
    else:
        unit = "µM"
    working += f"; from {levels} {unit} at {minutes} min in {assay.volume_ml:g} mL"
    if left_out := [str(point.number) for point in fit_assay(assay).points if point.is_left_out]:
        working += f", without reading {' and '.join(left_out)}"
    return working


def calibration(
    transactions: Transactions,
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
    name = " ".join(checked_text(name, "name").split())
    reaction = transactions.pool.problem.reaction
    is_typed = standards is not None or absorbance is not None
    ways = [is_typed, file is not None, slope is not None].count(True)
    if not ways and intercept is None and wavelength is None:
        return Calibrations(_list_curves(transactions.read(), name), reaction.product)
    if ways != 1 or (intercept is not None and slope is None):
        fix = "Give $standards with $absorbance, or $file, or $slope with any $intercept."
        raise LabError("A curve is given in one way.", fix)

    nanometres = None
    if wavelength is not None:
        nanometres = parse_wavelength(as_text(wavelength))
    points: list[list[float]] = []
    notes: list[str] = []
    if is_typed:
        points = _typed_standards(standards, absorbance, reaction)
    elif file is not None:
        from coflab.sheets.calibration_standards import read_standards

        points, in_heading, notes = read_standards(Path(file), reaction)
        if in_heading and nanometres not in (None, in_heading):
            raise LabError(f"The file's absorbances are at {in_heading:g} nm.", "Leave out $wavelength.")
        nanometres = nanometres or in_heading
    if slope is None:
        line = fit_line(points)
    else:
        line = _typed_line(as_text(slope), as_text(intercept), reaction)
    if not 1e-12 < abs(line[0]) <= STEEPEST:
        cause = f"No colour test has a slope of {line[0]:g} per µM."
        raise LabError(
            cause, 'Check the unit of concentration, and write it out, as in "26.4 /mM" or "0 1 2 mM".'
        )
    nanometres = nanometres or _wavelength_in_name(name)

    old, new = _store_curve(transactions, CalibrationCurve(name, nanometres, *line, standards=points), reason)
    if old:
        notes.append(
            f"It replaces {_summary(old)}. Rates that were worked out with that curve stay as they are."
        )
    stored = _list_curves(transactions.read())
    return Calibrations(stored, reaction.product, new.name, notes + _curve_warnings(new))


def _wavelength_in_name(name: str) -> float | None:
    """Return the wavelength of a curve that is called "A350" or "350 nm", or None for any other name."""
    if found := re.fullmatch(r"(?i)A([2-9][0-9]{2})|([2-9][0-9]{2}) ?nm", name):
        return float(found[1] or found[2])
    return None


def _list_curves(snapshot: Snapshot, name: str = "") -> list[Fitted]:
    """Describe every stored curve, or only the one of that `name`."""
    curves = curves_of(snapshot)
    if name:
        curves = [curve for curve in curves if keyword(curve.name) == keyword(name)]
        if not curves:
            raise LabError(f"There is no curve called {quoted(name)}.", "Give its $standards, or its $slope.")
    return [_summary(curve) for curve in curves]


def _store_curve(
    transactions: Transactions, new: CalibrationCurve, reason: str
) -> tuple[CalibrationCurve | None, CalibrationCurve]:
    """Store a curve. Return the one that it replaces, if any, and the curve with the name that it got."""
    with transactions.write() as (snapshot, store):
        snapshot.problem.need_frameworks("calibration curves")
        old = _replaced(curves_of(snapshot), new.name, new.wavelength)
        if old:
            new = replace(new, name=old.name, wavelength=new.wavelength or old.wavelength)
        elif not new.name and new.wavelength:
            new = replace(new, name=f"{new.wavelength:g} nm")
        elif not new.name:
            new = replace(new, name=UNNAMED)
        if new == old:
            raise LabError(
                f"The curve {quoted(new.name)} is stored already.", "`lab calibration` lists them all."
            )
        change = transactions.log(store, "calibration", f"{new.name}: {_summary(new)}", reason)
        points = [list(point) for point in new.standards]
        store.append([Calibration(new.name, new.wavelength, new.slope, new.intercept, points, change)])
    return old, new


def _typed_standards(standards: Series, absorbance: Series, reaction: Reaction) -> list[list[float]]:
    """Return [µM, absorbance] for each standard in two typed lists."""
    if standards is None or absorbance is None:
        raise LabError("Each standard needs its absorbance.", "Give both $standards and $absorbance.")
    levels = [parse_concentration(*item, None, reaction) for item in typed_list(as_list(standards))]
    readings = [parse_absorbance(text) for text, _, _ in typed_list(as_list(absorbance))]
    if len(levels) != len(readings):
        cause = f"There are {len(levels)} standard(s) and {len(readings)} absorbance(s)."
        raise LabError(cause, "Give one for each, and write decimals with a point.")
    return [list(point) for point in zip(levels, readings, strict=True)]


def _typed_line(slope: str, intercept: str, reaction: Reaction) -> tuple[float, float]:
    """Return the slope per µM and the intercept. The slope may have a unit, as in "26.4 /mM"."""
    value, unit = split_quantity(slope)
    per = re.sub(r"^(/|per) ?|\^?-1$", "", unit)
    steepness = value / parse_concentration("1", per, None, None, reaction)
    return float(f"{steepness:.12g}"), parse_absorbance(intercept or "0")


def _replaced(curves: list[CalibrationCurve], name: str, wavelength: float | None) -> CalibrationCurve | None:
    """Return the curve that a new one replaces: that of its name or, if it has none, of its wavelength."""
    found = [curve for curve in curves if keyword(curve.name) == keyword(name or UNNAMED)]
    if wavelength and not name:
        found = [curve for curve in curves if curve.wavelength == wavelength]
    if len(found) > 1:
        raise LabError(f"Several curves are for {wavelength:g} nm.", "Name the one to replace, or a new one.")
    return next(iter(found), None)


def _summary(curve: CalibrationCurve) -> Fitted:
    levels = [level for level, _ in curve.standards]
    low, high = min(levels, default=None), max(levels, default=None)
    return Fitted(**vars(curve), r_squared=curve.r_squared, low=low, high=high)


def _curve_warnings(curve: CalibrationCurve) -> list[str]:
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
