"""Plates and racks for quick tests: their wells, what goes into each, and how a well's result is written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from string import ascii_uppercase
from typing import NamedTuple

from coflab import limits
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import keyword, quoted
from coflab.domain.units import RATE_UNIT, in_moles, is_rate_unit, product_unit, says_undetected, split_rate
from coflab.errors import LabError

# What a well is for.
TEST = "test"
REFERENCE = "reference"
BLANK = "blank"

ROW_LETTERS = ascii_uppercase
MOST_COLUMNS = 48
_WELL = re.compile(r"([a-z])[ :_-]?0*([1-9][0-9]?)")
_RACK = re.compile(r"(?:rack )?([0-9]{1,2}) ?[x×*] ?([0-9]{1,2})(?: rack)?")

NO_SOLID = "no solid"
_NO_SOLID = re.compile(r"no[-_ ]?(solids?|precipitate|ppt|powder|cof)( formed)?|clear solution|n\.?s")


class Format(NamedTuple):
    """The size of a plate or a rack, with the scale that suits it."""

    name: str
    rows: int
    columns: int
    holds_ul: float | None  # A well's usual working volume. The vials of a rack may be of any size.
    scale: str

    @property
    def wells(self) -> list[str]:
        """The names of its wells, down each column in turn."""
        return [well_name(row, column) for column in range(self.columns) for row in range(self.rows)]

    @property
    def title(self) -> str:
        """What it is called in a sentence."""
        if self.holds_ul:
            return f"{self.name}-well plate"
        return f"rack of {self.rows} × {self.columns}"


FORMATS = {
    "96": Format("96", 8, 12, holds_ul=300, scale="5 µmol"),
    "48": Format("48", 6, 8, holds_ul=800, scale="15 µmol"),
    "24": Format("24", 4, 6, holds_ul=2000, scale="30 µmol"),
    "rack": Format("4x6", 4, 6, holds_ul=None, scale="30 µmol"),
}


@dataclass(frozen=True)
class Aliquot:
    """A volume of one stock solution."""

    monomer: str  # Its id, such as A3.
    name: str
    ul: float

    def __str__(self) -> str:
        return f"{self.ul:g} µL {self.name}"


@dataclass(frozen=True)
class StockSolution:
    """One monomer's stock solution: what to weigh, and the volume to make it up to."""

    monomer: str
    name: str
    smiles: str
    mg: float
    ml: float
    millimolar: float
    wells: int  # How many wells take some.
    remark: str  # The form that is weighed, or whether it has to be bought.


@dataclass(frozen=True)
class MappedWell:
    """One well of a plate's map, with what goes into it and what came of it."""

    well: str
    role: str
    id: str | None  # None for a blank.
    title: str
    aliquots: Sequence[Aliquot]
    solvent_ul: float | None  # What brings it to the same volume as the others.
    result: str | None  # As it is stored. For a blank, this is what was read.

    @property
    def label(self) -> str:
        """What the map calls it."""
        return self.id or BLANK


@dataclass(frozen=True)
class PlateMap:
    """A plate or a rack as the bench needs it."""

    plate: int
    tier: str
    unit: str
    format: str  # In words.
    rows: int
    columns: int
    seed: int
    basis: str  # The scale and the concentration that the volumes rest on. Blank if there are no volumes.
    waiting: int  # How many of its tests have no result yet.
    drift: str | None  # The correction that its references give its values, in words.
    wells: Sequence[MappedWell]
    stocks: Sequence[StockSolution]

    @property
    def title(self) -> str:
        """Its number, its tier and its format, as a heading."""
        tests = sum(well.role == TEST for well in self.wells)
        noun = "test" if tests == 1 else "tests"
        return f"Plate {self.plate}: {tests} {self.tier} {noun} on a {self.format}"

    def grid(self) -> list[tuple[str, list[MappedWell | None]]]:
        """Return each row's letter and its wells from the left, with None for one that stays empty."""
        by_name = {well.well: well for well in self.wells}
        return [
            (ROW_LETTERS[row], [by_name.get(well_name(row, column)) for column in range(self.columns)])
            for row in range(self.rows)
        ]


class QuickResult(NamedTuple):
    """What one quick test gave. There is no `value` if it gave no solid."""

    value: float | None
    bound: str | None = None


def parse_format(typed: object) -> Format:
    """Read "96", "48", "24", "rack", or a rack's rows and columns, such as "5x10"."""
    text = re.sub(r"[- ]?(wells?)?( plate)?$", "", keyword(str(typed)))
    if text in FORMATS:
        return FORMATS[text]
    if rack := _RACK.fullmatch(text):
        rows, columns = int(rack[1]), int(rack[2])
        if 1 <= rows <= len(ROW_LETTERS) and 1 <= columns <= MOST_COLUMNS:
            return FORMATS["rack"]._replace(name=f"{rows}x{columns}", rows=rows, columns=columns)
    fix = f"Give $format as 96, 48, 24, rack, or a rack's rows and columns, up to 26x{MOST_COLUMNS}."
    raise LabError(f"{quoted(str(typed))} is not a plate or a rack.", fix)


def well_name(row: int, column: int) -> str:
    """Return "B7" for row 1 and column 6, which both count from 0."""
    return f"{ROW_LETTERS[row]}{column + 1}"


def well_or_none(text: str) -> str | None:
    """Return "B7" for "b7", "B07" or "B-7", and None for text that names no well."""
    found = _WELL.fullmatch(keyword(text))
    if not found:
        return None
    return f"{found[1].upper()}{found[2]}"


def parse_well(text: str) -> str:
    """Return the usual spelling of a well's name, and refuse text that names no well."""
    if well := well_or_none(text):
        return well
    raise LabError(f"{quoted(text)} is not a well.", "Write its row and its column, as in B7.")


def says_no_solid(text: str) -> bool:
    """Return whether the whole text says that nothing formed that could be assayed."""
    return _NO_SOLID.fullmatch(keyword(text)) is not None


def parse_quick(
    text: str, unit: str, reaction: Reaction | None, *, written_in: str = "", decimal: str | None = None
) -> QuickResult:
    """Read a result, and convert it to the tier's `unit`.

    `written_in` is the unit of a number that names none, if that is not the tier's. `reaction` is None for a
    user's own pool, whose values may be negative.
    """
    if says_no_solid(text):
        return QuickResult(None)
    if not (re.search("[0-9]", text) or says_undetected(text)):
        fix = f'Give a number or "{NO_SOLID}". For a test that was lost, give nothing, and it stays pending.'
        raise LabError(f"{quoted(text)} is not the result of a test.", fix)
    found, own_unit = split_rate(text, decimal)
    found = replace(found, error=None).times(_unit_factor(own_unit or written_in, unit, reaction))
    if abs(found.value) > limits.VALUE:
        raise LabError(f"{quoted(text)} is over the limit of {limits.VALUE:g}.", "Check its exponent.")
    if reaction and (found.value < 0 or (found.bound and found.value == 0)):
        fix = f'If no {reaction.product} was found, write 0 or the detection limit, such as "<5".'
        raise LabError(f"The result {quoted(text)} is below zero.", fix)
    return QuickResult(found.value, found.bound)


def _unit_factor(written: str, unit: str, reaction: Reaction | None) -> Fraction:
    """Return the factor from the `written` unit to the tier's, and refuse one that measures another thing."""
    if not written or keyword(written) == keyword(unit):
        return Fraction(1)
    if reaction:
        target = unit
        if not unit and is_rate_unit(written, reaction):
            target = RATE_UNIT  # Here as everywhere, a rate with no unit is in µmol/h/g.
        given, wanted = product_unit(written, reaction), product_unit(target, reaction)
        if given and wanted and given.per == wanted.per:
            return in_moles(given, reaction) / in_moles(wanted, reaction)
    shown = quoted(re.sub(r"\bu(?=[mMg])", "µ", written))
    if unit:
        raise LabError(f"{shown} cannot be converted to {unit}, the tier's unit.", f"Give it in {unit}.")
    fix = "Leave the unit out, or declare it with `lab tiers add NAME $cost C $unit U`."
    raise LabError(f"The tier has no unit, and the result is in {shown}.", fix)
