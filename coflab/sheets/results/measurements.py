"""Reading the numbers in the rows of a results sheet, and joining raw readings into assays.

Each number is in the unit of its cell, or else of its row, or else of its column.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.raw_assay import parse_concentration, parse_dilution
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import cof_number, is_blank, keyword, quoted, split_quantity
from coflab.domain.units import (
    MASS,
    RATE_UNIT,
    VOLUME,
    Measure,
    Rate,
    exact,
    parse_rate,
    parse_unit,
    parse_value,
    rate_factor,
    scaled,
    split_rate,
)
from coflab.errors import LabError, Line
from coflab.sheets.results.fields import MONOMERS
from coflab.sheets.table.sheet import FilledRow
from coflab.sheets.values.assay_conditions import is_percent

Units = Mapping[str, str]  # Of the headings, by key.
Vessel = tuple[float | None, float | None]  # The volume in mL and the catalyst mass in mg.

_CYCLE = re.compile(r"(?:cycle|run)? ?#?([1-9][0-9]{0,3})(?:[.,]0|st|nd|rd|th)?(?: cycle| run)?")

_OF_A_SERIES = ("amine", "aldehyde", *MONOMERS, "ratio", "linkage", "repeat_unit", "doi", "sample")
_REMARKS = ("note", "recipe", "pxrd")


def read_vessel(record: FilledRow, units: Units) -> Vessel:
    """Return the row's volume in mL and catalyst mass in mg, each None if it is not given."""
    get = record.cells.get
    marks = record.decimals
    volume = _vessel_part(VOLUME, get("volume", ""), units.get("volume", ""), marks.get("volume"))
    return volume, _vessel_part(MASS, get("mass", ""), units.get("mass", ""), marks.get("mass"))


@lru_cache(maxsize=1024)
def _vessel_part(measure: Measure, text: str, unit: str, decimal: str | None) -> float | None:
    if is_blank(text):
        return None
    return measure.parse_positive(text, unit, decimal)


def read_rate(record: FilledRow, units: Units, vessel: Vessel, reaction: Reaction) -> Rate:
    """Return the rate in µmol h⁻¹ g⁻¹, with the row's error and bound."""
    text = record.cells["rate"]
    decimal = record.decimals["rate"]
    unit = _result_unit(record, units, "rate")
    rate = parse_rate(
        text, unit=unit, decimal=decimal, volume_ml=vessel[0], mass_mg=vessel[1], reaction=reaction
    )
    if not (stated := _stated_error(record, units)):
        return _with_error_and_bound(record, rate, None)
    error, error_unit = stated
    if is_percent(error_unit):
        return _with_error_and_bound(record, rate, scaled(error, exact(rate.value) / 100))
    if not error_unit:
        own = ""
        if not text.replace(".", "").isdigit():
            own = split_rate(text, decimal)[1]
        if own and unit and parse_unit(own) != parse_unit(unit):
            raise LabError(f"The error {error:g} may be in the rate's unit or the column's.", "Add its unit.")
        error_unit = own or unit
    factor = rate_factor(error_unit or RATE_UNIT, *vessel, reaction)
    return _with_error_and_bound(record, rate, scaled(error, factor))


def read_value(record: FilledRow, units: Units) -> Rate:
    """Return a pool's result, which is never converted. A cell may repeat its unit: under %, 45% is 45."""
    text = record.cells["rate"]
    in_percent = is_percent(units["rate"])
    suffix = "%" if in_percent else units["rate"]
    number = text.removesuffix(suffix).strip()
    rate = parse_value(number, decimal=record.decimals["rate"])
    error, unit = _stated_error(record, units) or (None, "")
    if error and is_percent(unit) and not in_percent:
        error = scaled(error, abs(exact(rate.value)) / 100)
    return _with_error_and_bound(record, rate, error)


def read_micromolar(record: FilledRow, units: Units, volume_ml: float, reaction: Reaction) -> float:
    """Return the row's raw reading as a concentration in µM."""
    unit = _result_unit(record, units, "h2o2")
    return parse_concentration(record.cells["h2o2"], unit, record.decimals["h2o2"], volume_ml, reaction)


def read_dilution(record: FilledRow) -> float | None:
    """Return the row's dilution factor, or None if it gives none."""
    if text := record.stated("dilution"):
        return parse_dilution(text, record.decimals["dilution"])
    return None


def read_cycle(record: FilledRow) -> int | None:
    """Return the row's cycle, which is 1 for the fresh run, or None if it gives none."""
    if not (text := record.stated("cycle")):
        return None
    if number := _CYCLE.fullmatch(text) or _CYCLE.fullmatch(keyword(text)):
        return int(number[1])
    if keyword(text) in ("fresh", "first", "initial"):
        return 1
    raise LabError(f"The cycle {quoted(text)} is not a run number.", "Write 1 for the fresh run, then 2, 3…")


def _stated_error(record: FilledRow, units: Units) -> tuple[float, str] | None:
    if not (text := record.stated("error")):
        return None
    error, unit = split_quantity(text.removeprefix("+/-").lstrip("± "), record.decimals["error"])
    if error < 0:
        raise LabError(f"The error {quoted(text)} is negative.", "Check its sign.")
    return error, unit or units["error"]


def _with_error_and_bound(record: FilledRow, rate: Rate, error: float | None) -> Rate:
    """Return the rate with what the error and bound columns add to its own cell."""
    if error is not None:
        if rate.error not in (None, error):
            shown = quoted(record.cells["rate"])
            raise LabError(f"{shown} has an error, and the error column gives another.", "Keep one.")
        rate = Rate(rate.value, error=error, bound=rate.bound)
    if (bound := record.stated("bound")) in ("", "="):
        return rate
    if keyword(bound) not in ("<", "<=", "≤"):
        raise LabError(f"The bound {quoted(bound)} is not known.", 'Write "<", or leave it blank.')
    return Rate(rate.value, error=rate.error, bound="<")


def _result_unit(record: FilledRow, units: Units, key: str) -> str:
    """Return the unit from the sheet's unit column if it has one, and otherwise from the heading."""
    heading = units[key]
    if "unit" not in units:
        return heading
    if not (own := record.stated("unit")):
        if not heading and not split_rate(record.cells[key], record.decimals[key])[1]:
            raise LabError(f"{quoted(record.cells[key])} has nothing in the unit column.", "Fill it in.")
        return heading
    if heading and parse_unit(own) != parse_unit(heading):
        raise LabError(f"The row's unit is {quoted(own)}, but the heading's {quoted(heading)}.", "Keep one.")
    return own


@dataclass
class RawReading:
    """One row of a raw assay."""

    record: FilledRow
    minutes: float
    conditions: Conditions
    cycle: int | None
    volume_ml: float | None
    mass_mg: float | None
    dilution: float | None
    blank: float | None = None  # An absorbance.

    def label(self) -> tuple[object, ...]:
        """Return what tells this reading's assay from others, with None for each blank."""
        cells = self.record.cells
        cof = cof_number(cells.get("id", "")) or cells.get("id")
        return (cof, *map(cells.get, _OF_A_SERIES), self.cycle, *vars(self.conditions).values())


class _SheetDefaults(NamedTuple):
    """What the top of a sheet gives for every assay that does not give its own."""

    volume_ml: float | None
    mass_mg: float | None
    dilution: float | None
    blank: float | None


@dataclass
class Series:
    """The readings of one assay."""

    readings: list[RawReading]
    defaults: _SheetDefaults
    times: set[float] = field(default_factory=set)

    @property
    def line(self) -> Line:
        """The line of the first reading."""
        return self.readings[0].record.line

    def continues_at(self, minutes: float) -> bool:
        """Return False once the clock has restarted. A series may be out of order, or listed backwards."""
        first = self.readings[0].minutes
        last = self.readings[-1].minutes
        return minutes == last or not (minutes in self.times or minutes < first < last)

    def assays(self) -> "list[Series]":
        """Return the assays in the series. Readings at just one time are repeats of a one-point assay."""
        if len(self.times) > 1:
            return [self]
        return [Series([reading], self.defaults) for reading in self.readings]

    def vessel(self) -> tuple[float, float]:
        """Return the volume in mL and the catalyst mass in mg."""
        volumes = [reading.volume_ml for reading in self.readings]
        masses = [reading.mass_mg for reading in self.readings]
        volume = _constant_value(volumes, self.defaults.volume_ml, "volume", "mL")
        mass = _constant_value(masses, self.defaults.mass_mg, "catalyst mass", "mg")
        return volume, mass

    def dilutions(self) -> list[float]:
        """Return the factor of each reading. One that only the first row gives holds for them all."""
        given = [reading.dilution for reading in self.readings if "h2o2" in reading.record.cells]
        if not any(reading.dilution for reading in self.readings[1:]):
            given = [self.readings[0].dilution or self.defaults.dilution] * len(given)
        if None in given:
            raise LabError("Some readings of this assay have no dilution factor.", "Write 1 if undiluted.")
        return [factor or 1.0 for factor in given]

    def blanks(self) -> list[float | None]:
        """Return the absorbance of each reading's blank. One that is left out is the one above it."""
        found = []
        latest = self.defaults.blank
        for reading in self.readings:
            if reading.blank is not None:
                latest = reading.blank
            if "h2o2" in reading.record.cells:
                found.append(latest)
        if None in found and set(found) != {None}:
            raise LabError("The first readings of this assay have no blank.", "Give it on the first row.")
        return found

    def as_record(self) -> FilledRow:
        """Return the rows as one: each cell from the first row that fills it, and the remarks of them all."""
        records = [reading.record for reading in self.readings]
        joined = FilledRow(self.line, {}, dict(records[0].decimals), records[0].section)
        for record in reversed(records):
            joined.cells |= record.cells
            joined.decimals |= {key: record.decimals[key] for key in record.cells if key in record.decimals}
        for key in joined.cells.keys() & set(_REMARKS):
            remarks = [record.cells[key] for record in records if key in record.cells]
            joined.cells[key] = "; ".join(dict.fromkeys(remarks))
        return joined


def group_readings(readings: list[RawReading]) -> list[Series]:
    """Return a series for each COF, sample, cycle and set of conditions, and another if its time restarts."""
    found: list[Series] = []
    latest: dict[tuple[object, ...], Series] = {}
    defaults = _SheetDefaults(
        volume_ml=_only_on_top([reading.volume_ml for reading in readings]),
        mass_mg=_only_on_top([reading.mass_mg for reading in readings]),
        dilution=_dilution_for_all([reading.dilution for reading in readings]),
        blank=_only_on_top([reading.blank for reading in readings]),
    )
    above: tuple[object, ...] | None = None
    for reading in readings:
        label = reading.label()
        series = latest.get(label)
        if above and (not series or reading.minutes <= series.readings[-1].minutes):
            # People fill in the COF and its conditions on a series' first row only.
            is_ditto = all(own in (None, other) for own, other in zip(label, above, strict=True))
            if is_ditto and reading.minutes > latest[above].readings[-1].minutes:
                label = above
                series = latest[above]
        if not series or not series.continues_at(reading.minutes):
            series = latest[label] = Series([], defaults)
            found.append(series)
        series.readings.append(reading)
        series.times.add(reading.minutes)
        above = label
    return [assay for series in found for assay in series.assays()]


def _dilution_for_all(dilutions: list[float | None]) -> float | None:
    """Return the factor for assays that give none: 1 if no row has one, or the first row's if only it has."""
    if not any(dilutions):
        return 1.0
    if any(dilutions[1:]):
        return None
    return dilutions[0]


def _only_on_top(values: list[float | None]) -> float | None:
    """Return a value that is given on the first row and never changed, so that it holds for every assay."""
    if values and set(values) <= {values[0], None}:
        return values[0]
    return None


def _constant_value(values: list[float | None], default: float | None, name: str, unit: str) -> float:
    """Return the value that holds throughout an assay, or refuse one that changes or is missing."""
    stated = [value for value in dict.fromkeys(values) if value is not None]
    if len(stated) > 1:
        cause = f"The {name} changes within this assay, from {stated[0]:g} to {stated[1]:g} {unit}."
        raise LabError(cause, "Give the starting value throughout, or name the samples if the assays differ.")
    value = stated[0] if stated else default
    if value:
        return value
    raise LabError(f"The assay has no {name}.", f'Give it on this row, in a column "{name} ({unit})".')
