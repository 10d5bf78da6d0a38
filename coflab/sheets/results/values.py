"""The numbers in a row of a results sheet, each in the unit of its cell, its row or its column."""

import re
from collections.abc import Mapping
from functools import lru_cache

from coflab.domain.numbers import split_quantity
from coflab.domain.rates import RATE_UNIT, Rate, parse_rate, parse_value, rate_factor, split_rate
from coflab.domain.raw_assay import parse_concentration, parse_dilution
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.domain.units import MASS, VOLUME, Measure, exact, parse_unit, scaled
from coflab.errors import LabError
from coflab.sheets.table.sheet import FilledRow
from coflab.sheets.values.conditions import is_percent

Units = Mapping[str, str]  # Of the headings, by key.
Vessel = tuple[float | None, float | None]  # The volume in mL and the catalyst mass in mg.

_CYCLE = re.compile(r"(?:cycle|run)? ?#?([1-9][0-9]{0,3})(?:[.,]0|st|nd|rd|th)?(?: cycle| run)?")


def read_vessel(record: FilledRow, units: Units) -> Vessel:
    get, marks = record.cells.get, record.decimals
    volume = _vessel_part(VOLUME, get("volume", ""), units.get("volume", ""), marks.get("volume"))
    return volume, _vessel_part(MASS, get("mass", ""), units.get("mass", ""), marks.get("mass"))


@lru_cache(maxsize=1024)
def _vessel_part(measure: Measure, text: str, unit: str, decimal: str | None) -> float | None:
    return None if is_blank(text) else measure.parse_positive(text, unit, decimal)


def read_rate(record: FilledRow, units: Units, vessel: Vessel, reaction: Reaction) -> Rate:
    """The rate in µmol h⁻¹ g⁻¹, with the row's error and bound."""
    text, decimal, unit = record.cells["rate"], record.decimals["rate"], _result_unit(record, units, "rate")
    rate = parse_rate(
        text, unit=unit, decimal=decimal, volume_ml=vessel[0], mass_mg=vessel[1], reaction=reaction
    )
    if not (stated := _stated_error(record, units)):
        return _completed(record, rate, None)
    error, error_unit = stated
    if is_percent(error_unit):
        return _completed(record, rate, scaled(error, exact(rate.value) / 100))
    if not error_unit:
        own = "" if text.replace(".", "").isdigit() else split_rate(text, decimal)[1]
        if own and unit and parse_unit(own) != parse_unit(unit):
            raise LabError(f"The error {error:g} may be in the rate's unit or the column's.", "Add its unit.")
        error_unit = own or unit
    return _completed(record, rate, scaled(error, rate_factor(error_unit or RATE_UNIT, *vessel, reaction)))


def read_value(record: FilledRow, units: Units) -> Rate:
    """A pool's result, which is never converted. A cell may repeat its column's unit: under %, 45% is 45."""
    text, in_percent = record.cells["rate"], is_percent(units["rate"])
    number = text.removesuffix("%" if in_percent else units["rate"]).strip()
    rate = parse_value(number, decimal=record.decimals["rate"])
    error, unit = _stated_error(record, units) or (None, "")
    if error and is_percent(unit) and not in_percent:
        error = scaled(error, abs(exact(rate.value)) / 100)
    return _completed(record, rate, error)


def read_micromolar(record: FilledRow, units: Units, volume_ml: float, reaction: Reaction) -> float:
    unit = _result_unit(record, units, "h2o2")
    return parse_concentration(record.cells["h2o2"], unit, record.decimals["h2o2"], volume_ml, reaction)


def read_dilution(record: FilledRow) -> float | None:
    return parse_dilution(text, record.decimals["dilution"]) if (text := record.stated("dilution")) else None


def read_cycle(record: FilledRow) -> int | None:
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


def _completed(record: FilledRow, rate: Rate, error: float | None) -> Rate:
    """The rate with what the error and bound columns add to its own cell."""
    if error is not None:
        if rate.error not in (None, error):
            shown = quoted(record.cells["rate"])
            raise LabError(f"{shown} has an error, and the error column gives another.", "Keep one.")
        rate = Rate(rate.value, error, rate.bound)
    if (bound := record.stated("bound")) in ("", "="):
        return rate
    if keyword(bound) not in ("<", "<=", "≤"):
        raise LabError(f"The bound {quoted(bound)} is not known.", 'Write "<", or leave it blank.')
    return Rate(rate.value, rate.error, "<")


def _result_unit(record: FilledRow, units: Units, key: str) -> str:
    """The unit from the sheet's unit column if it has one, and otherwise from the heading."""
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
