"""What is typed in place of a finished rate: readings over time, absorbances, and the light of an AQY."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from coflab.arguments import Typed, checked_text
from coflab.domain.absorbance import Curve, calibrated, choose_curve, parse_absorbance
from coflab.domain.assay import Assay, assay_rate, parse_assay, parse_dilution, typed_list
from coflab.domain.numbers import parse_number
from coflab.domain.photons import Beam, parse_beam
from coflab.domain.properties import AQY, KNOWN, Named, Quantity
from coflab.domain.rates import Rate, parse_rate, parse_value, split_rate
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import as_text
from coflab.domain.units import MASS, TIME, VOLUME, exact, product_unit, scaled
from coflab.errors import LabError
from coflab.loop.desk import Desk
from coflab.loop.notebook import Notebook
from coflab.loop.slips import is_small
from coflab.pool.problem import Problem
from coflab.wording import rounded

Series = str | float | Sequence[float] | None
# For an AQY from an amount in the whole vessel, the volume and the mass cancel out.
_ANY_VESSEL = "1"


class Reading(NamedTuple):
    rate: Rate
    assay: Assay | None = None
    loading: float | None = None  # g/L, if the volume and the mass give it.
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Raw:
    """As typed. Blank is not given."""

    times: str
    made: str
    absorbance: str
    blank: str
    dilution: str
    calibration: str
    volume: str
    mass: str

    @property
    def has_readings(self) -> bool:
        return bool(
            self.times or self.made or self.absorbance or self.blank or self.dilution or self.calibration
        )


def as_list(readings: object) -> str:
    return "; ".join(as_text(one) for one in np.atleast_1d(np.asarray(readings)).tolist())


def curves_of(notebook: Notebook) -> list[Curve]:
    return [Curve(*row[:-1]) for row in notebook.calibrations.values()]


def read_value(
    problem: Problem, value: object, volume_ml: float | None = None, mass_mg: float | None = None
) -> Rate:
    """A number, or text as a paper would print it."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        text, decimal = repr(float(value)), "."
    elif isinstance(value, str):
        text, decimal = checked_text(value, "value"), None
    else:
        raise LabError(f"{value!r} is not a measured value.", "Give a finite number.")
    if not problem.quantity.has_units:
        return parse_value(text, decimal=decimal)
    return parse_rate(text, decimal=decimal, volume_ml=volume_ml, mass_mg=mass_mg, reaction=problem.reaction)


def is_meant_to_be_low(problem: Problem, typed: object, rate: Rate) -> bool:
    """Whether a very low rate was typed with its unit, which leaves no need to ask if it is in mmol."""
    usual = problem.quantity.usual
    if not (usual and isinstance(typed, str) and is_small(rate.value, usual)):
        return False
    return bool(split_rate(typed)[1])


def read_reading(desk: Desk, value: object, raw: Raw) -> Reading:
    """A value, or the rate of a raw assay."""
    problem = desk.pool.problem
    volume_ml = VOLUME.parse_positive(raw.volume) if raw.volume else None
    mass_mg = MASS.parse_positive(raw.mass) if raw.mass else None
    loading = mass_mg / volume_ml if mass_mg and volume_ml else None
    made = "$h2o2" if problem.reaction.name == "h2o2" else "$made"
    if not raw.has_readings:
        if value is None:
            raise LabError(
                "There is no value.", f"Give it, or a raw assay with $times, {made}, $volume and $mass."
            )
        return Reading(read_value(problem, value, volume_ml, mass_mg), None, loading)
    if value is not None:
        raise LabError("A record has a rate or a raw assay, not both.", "Leave one out.")
    if raw.made and (raw.absorbance or raw.blank or raw.calibration):
        raise LabError(
            "A raw assay has concentrations or absorbances, not both.", f"Give {made} or $absorbance."
        )
    if not (raw.times and (raw.made or raw.absorbance) and volume_ml and mass_mg):
        fix = f"Give all of $times, {made} (or $absorbance), $volume and $mass."
        raise LabError("The raw assay is incomplete.", fix)
    minutes = [TIME.parse(*one) for one in typed_list(raw.times)]
    dilutions = [parse_dilution(one) for one in _for_each(raw.dilution or "1", minutes, "dilution")]
    if raw.absorbance:
        curve = choose_curve(curves_of(desk.read()), raw.calibration)
        readings = [parse_absorbance(one) for one in _for_each(raw.absorbance, minutes, "absorbance", False)]
        blanks = [parse_absorbance(one) if one else None for one in _for_each(raw.blank, minutes, "blank")]
        assay, notes = calibrated(curve, minutes, readings, blanks, dilutions, (volume_ml, mass_mg))
    else:
        diluted, notes = parse_assay(raw.times, raw.made, raw.volume, raw.mass, problem.reaction), []
        levels = tuple(map(scaled, diluted.micromolar, map(exact, dilutions)))
        assay = Assay(diluted.minutes, levels, volume_ml, mass_mg)
    rate, warnings = assay_rate(assay, problem.reaction.product)
    return Reading(rate, assay, loading, warnings + notes)


def _for_each(text: str, minutes: Sequence[float], noun: str, shared: bool = True) -> list[str]:
    items = [item for item, _, _ in typed_list(text)]
    if len(items) != len(minutes) and not (shared and len(items) == 1):
        fix = f"Give one for each time{', or one for them all' * shared}, and write decimals with a point."
        raise LabError(f"The assay has {len(minutes)} time(s) and {len(items)} {noun}(s).", fix)
    return items * (len(minutes) // len(items))


class Yield(NamedTuple):
    quantity: Quantity
    working: str  # All that went into it, for the record's note.
    loading: float | None
    notes: Sequence[str]


def read_yield(desk: Desk, value: Typed, raw: Raw, light: Sequence[str], electrons: Typed) -> Yield:
    """`light` is the wavelength, power, intensity and area as typed."""
    problem = desk.pool.problem
    problem.need_conditions()
    beam, count = parse_beam(*light), _electrons(problem.reaction, as_text(electrons))
    written = typed_list(raw.made)[-1][1] if raw.made else split_rate(as_text(value) or "0")[1]
    unit = product_unit(written, problem.reaction)
    if not raw.mass and (raw.has_readings or (unit and "mass" not in unit.per)):
        stand_in = {"mass": _ANY_VESSEL}
    elif raw.mass or value is None:
        stand_in = {}
    else:
        raise LabError(
            "A rate per gram does not say how much was made.", "Give $mass, or the rate in µmol/h."
        )
    if not raw.volume and unit and "volume" not in unit.per:
        stand_in["volume"] = _ANY_VESSEL
    complete = Raw(**vars(raw) | stand_in)
    reading, grams = read_reading(desk, value, complete), MASS.parse(complete.mass) / 1000
    made = reading.rate.times(exact(grams))
    percent = Rate(
        float(f"{beam.quantum_yield(made.value, count):.6g}"),
        made.error and float(f"{beam.quantum_yield(made.error, count):.6g}"),
        made.bound,
    )
    working = _working(problem.reaction, beam, made.value, count, reading.assay, bool(stand_in))
    if percent.value > KNOWN[AQY].most:
        raise LabError(f"That is an AQY of {rounded(percent.value)}%: {working}.", "Check the units.")
    notes = [*reading.notes, "This run was under light of one wavelength, so it is not stored as a rate."]
    notes += ["Warning: that is more electrons than photons. Check the power."] * (percent.value > 100)
    return Yield(
        Quantity(Named(AQY, beam.nanometres), percent, "%"),
        working,
        None if stand_in else reading.loading,
        notes,
    )


def _electrons(reaction: Reaction, typed: str) -> float:
    count = parse_number(typed) if typed else reaction.electrons
    if not count or not 0 < count <= 50:
        cause = f"An AQY needs the number of electrons that go into one {reaction.product}."
        raise LabError(cause, "Give it with $electrons, from 1 to 50.")
    return count


def _working(
    reaction: Reaction, beam: Beam, made: float, count: float, assay: Assay | None, whole: bool
) -> str:
    working = (
        f"{count:g} electron{'s' * (count != 1)} per {reaction.product} × {made:.4g} µmol/h, over "
        f"{beam.photons:.4g} µmol/h of photons ({beam.milliwatts:.4g} mW at {beam.nanometres:g} nm)"
    )
    if not assay or whole:
        return working
    readings = assay.absorbances or assay.micromolar
    levels, minutes = (" ".join(f"{one:g}" for one in some) for some in (readings, assay.minutes))
    unit = f"absorbance (curve {assay.curve})" if assay.absorbances else "µM"
    return f"{working}; from {levels} {unit} at {minutes} min in {assay.volume_ml:g} mL"
