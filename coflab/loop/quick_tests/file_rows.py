"""Working out which well and candidate each row of a file of quick results is about, and its value.

`match_rows` finds the wells and the candidates, and a `Conversion` turns each cell into a result.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from coflab.arguments import Typed
from coflab.db.rows import Plate, Tier, Well
from coflab.domain.plates import BLANK, QuickResult, parse_format, parse_quick, says_no_solid, well_or_none
from coflab.domain.raw_assay import (
    MARGIN,
    SATURATED,
    CalibrationCurve,
    choose_curve,
    parse_absorbance,
    parse_dilution,
)
from coflab.domain.spelling import as_text, counts_up, keyword, quoted
from coflab.domain.units import MASS, RATE_UNIT, TIME, VOLUME, in_moles, product_unit, split_rate
from coflab.errors import BadRow, LabError
from coflab.loop.quick_tests.plating import find_plate
from coflab.loop.records.quick_records import reaction_of
from coflab.loop.records.raw_readings import curves_of
from coflab.loop.state.quick_tests import (
    find_tier,
    is_called,
    quick_results,
    result_of,
    waiting_wells,
    wells_of,
)
from coflab.loop.state.snapshot import Snapshot
from coflab.pool.base import Pool
from coflab.sheets.formats.grid import Unusable
from coflab.sheets.quick_results import Block, QuickFile, QuickRow, is_reading, is_unread
from coflab.wording import counted, listed_lines

# For turning cells into results.
ABSORBANCE = "absorbance"
DARKEST = 4.0  # No plate reader reports a higher absorbance.
# A value that is below zero by no more than this share of the file's largest is a blank's scatter.
SCATTER = 0.05
_ABSORBANCE_UNIT = re.compile(r"(a|abs|absorbances?|od|a\.?u|optical density) ?([2-9][0-9]{2}( ?nm)?)?")


class Located(NamedTuple):
    """A row, with the candidate and the well that it is about."""

    row: QuickRow
    candidate: int | None  # None for a blank.
    well: Well | None

    @property
    def plate(self) -> int | None:
        """The number of its plate, if it is on one."""
        return self.well.plate if self.well else None


class Matched(NamedTuple):
    """The rows of a file that could be placed, those that could not, and what the user should know."""

    located: list[Located]
    bad: list[BadRow]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Assayed:
    """What the user said of how the wells were assayed. Whatever is None was not given."""

    unit: str | None = None  # Of the file's numbers, or "absorbance".
    calibration: str = ""
    blank: Typed = None
    dilution: Typed = None
    time: Typed = None
    volume: Typed = None
    mass: Typed = None


class Converted(NamedTuple):
    """One row's result, with what it was worked out from."""

    result: QuickResult
    dilution: float = 1.0
    working: str = ""
    is_clipped: bool = False  # It came out below zero, and is taken as 0.
    is_beyond_curve: bool = False


def tier_of(snapshot: Snapshot, file: QuickFile, name: str | None, plate: int | None) -> Tier:
    """Return the tier that was named, or else that of the plate, or else the one that the file names."""
    if name is None and plate is not None:
        name = find_plate(snapshot, plate).tier
    if name is None:
        named = {keyword(row.tier) for row in file.rows if row.tier}
        if len(named) == 1:
            name = named.pop()
    return find_tier(snapshot, name)


def rows_of_tier(file: QuickFile, tier: Tier, *, was_named: bool) -> tuple[list[QuickRow], list[str]]:
    """Return the rows that are of this tier, and a note on any others.

    In a table of a whole batch, the full experiments are the rows with no tier.
    """
    if not any(row.tier for row in file.rows):
        return file.rows, []
    ours = [row for row in file.rows if is_called(tier, row.tier or "")]
    others = [
        row.line for row in file.rows if not is_called(tier, row.tier or "") and not is_unread(row.text)
    ]
    if not others:
        return ours, []
    count = counted(len(others), "result")
    cause = f"{file.name} has {count} of another tier or of none ({listed_lines(others)})"
    if not was_named:
        fix = f"Give $tier {tier.name} to read only its rows. Full results need a file with no quick ones."
        raise LabError(f"{cause}.", fix)
    return ours, [f"{cause}, which are left out."]


def match_rows(
    snapshot: Snapshot, tier: Tier, file: QuickFile, rows: list[QuickRow], number: int | None
) -> Matched:
    """Find the well and the candidate of each row. `number` is that of the plate, if it was given."""
    wells = {(well.plate, well.well): well for well in wells_of(snapshot, tier.name)}
    rows = _ids_or_wells(snapshot, file.name, rows, {name for _, name in wells})
    _refuse_counting(snapshot, file.name, rows)
    without_plate = [row for row in rows if row.well and not row.plate]
    plate, notes = _plate_of(snapshot, tier, file.name, without_plate, number)
    if plate and file.block:
        _check_shape(file.name, file.block, plate)
    located, bad, unused = [], [], []
    for row in rows:
        try:
            # A row's plate counts only if this tier has plates. An export's row goes by its record.
            row_plate = plate
            if row.plate and wells and not row.record:
                row_plate = _stated_plate(snapshot, tier, row, number)
            well = None
            if row_plate and not row.record:
                well = wells.get((row_plate.number, row.well))
            if well:
                _check_id(snapshot.pool, row, well)
                located.append(Located(row, well.candidate, well))
            elif row.id or row.monomers or row.record:
                located.append(Located(row, _candidate(snapshot.pool, row), None))
            elif not is_unread(row.text):
                _check_is_on_plate(row, row_plate)
                unused.append(row.well)
        except LabError as error:
            bad.append(error.at(row.line))
    if unused:
        notes.append(f"Passed over the readings of {counted(len(unused), 'well')} that the map leaves empty.")
    return Matched(located, bad, notes)


def _check_is_on_plate(row: QuickRow, plate: Plate | None) -> None:
    """Refuse a reading that names no candidate, unless it is of a well that the plate has."""
    if not (plate and row.well):
        raise LabError("It has no id.", "Check the row.")
    if row.well not in parse_format(plate.format).wells:
        raise LabError(f"Plate {plate.number} has no well {row.well}.", "Check the row.")


def _ids_or_wells(snapshot: Snapshot, name: str, rows: list[QuickRow], wells: set[str]) -> list[QuickRow]:
    """Settle what the first column of a list with no header holds, since an id such as R7 reads as a well."""
    doubtful = [row for row in rows if row.well and well_or_none(row.id) == row.well]
    if not doubtful or any(row.plate for row in rows):
        return rows
    are_ids = all(_is_id(snapshot.pool, row.id) for row in doubtful)
    if are_ids and all(row.well in wells for row in doubtful):
        cause = f"In {name}, {quoted(doubtful[0].id)} could be an id or a well."
        raise LabError(cause, 'Put a header above the list: "id" or "well", and then "value".')
    if are_ids:
        settled = {id(row): replace(row, well="") for row in doubtful}
    else:
        settled = {id(row): replace(row, id="") for row in doubtful}
    return [settled.get(id(row), row) for row in rows]


def _refuse_counting(snapshot: Snapshot, name: str, rows: list[QuickRow]) -> None:
    """Refuse ids that only count the rows or the vials, and so would be taken for the first COFs."""
    numbers = [_as_count(row.id) for row in rows]
    if snapshot.pool.is_library and len(numbers) > 2 and counts_up(numbers):
        raise LabError(
            f"The ids in {name} count 1, 2, 3, as rows or vials do.",
            "Give each one's well, or write the ids in full, as in COF-1.",
        )


def _as_count(text: str) -> int | None:
    if text.isdecimal() and len(text) < 9:
        return int(text)
    return None


def _is_id(pool: Pool, text: str) -> bool:
    try:
        return bool(pool.find(text))
    except LabError:
        return False


def _plate_of(
    snapshot: Snapshot, tier: Tier, name: str, rows: list[QuickRow], number: int | None
) -> tuple[Plate | None, list[str]]:
    """Return the plate of the `rows`, which name a well and no plate, and a note on how it was chosen."""
    if number is not None:
        return _checked_plate(snapshot, tier, number), []
    plates = [plate for plate in snapshot.plates.values() if plate.tier == tier.name]
    if not rows:
        return None, []
    if all(row.id or row.monomers for row in rows):
        fitting = [plate for plate in plates if _has_these_ids(snapshot, plate, rows)]
        return next(reversed(fitting), None), []
    if not plates:
        raise LabError(
            f"{name} goes by wells, and no plate of {tier.name} tests has been laid out.",
            "Lay one out with `lab plate`, or give a list with an id in each row.",
        )
    # A file that comes again must go to its own plate, and never to the next one that waits.
    for plate in plates:
        if _was_read_as(snapshot, plate, rows):
            return plate, [f"It was read as plate {plate.number}, which has these readings already."]
    waiting = sorted({well.plate for well in waiting_wells(snapshot, tier.name)})
    if len(waiting) == 1:
        return snapshot.plates[waiting[0]], [f"It was read as plate {waiting[0]}, the only one that waited."]
    if len(plates) == 1:
        return plates[0], []
    listed = ", ".join(map(str, waiting or [plate.number for plate in plates]))
    raise LabError(f"{name} does not say which plate it is of.", f"Give $plate one of: {listed}.")


def _checked_plate(snapshot: Snapshot, tier: Tier, number: int) -> Plate:
    plate = find_plate(snapshot, number)
    if plate.tier != tier.name:
        raise LabError(
            f"Plate {number} is for {plate.tier} tests, not {tier.name}.", "Check $plate and $tier."
        )
    return plate


def _stated_plate(snapshot: Snapshot, tier: Tier, row: QuickRow, asked: int | None) -> Plate:
    """Return the plate that a row names. For a reader's own label, such as "Plate 1", it is `asked`."""
    if not row.plate.isdecimal():
        if asked is None:
            raise LabError(
                f"{quoted(row.plate)} is not the number of a plate.", "Say which it is with $plate."
            )
        return _checked_plate(snapshot, tier, asked)
    if asked not in (None, int(row.plate)):
        raise LabError(f"The row is of plate {row.plate}.", 'Leave out $plate, or pass $map "plate=ignore".')
    return _checked_plate(snapshot, tier, int(row.plate))


def _has_these_ids(snapshot: Snapshot, plate: Plate, rows: Sequence[QuickRow]) -> bool:
    """Return whether most of the rows agree with a plate's map. If they do not, the layout is the user's."""
    mapped = {well.well: well.candidate for well in snapshot.wells if well.plate == plate.number}
    agreeing = 0
    for row in rows:
        try:
            if row.well in mapped and mapped[row.well] == _candidate(snapshot.pool, row):
                agreeing += 1
        except LabError:
            continue  # The row is refused later.
    return 2 * agreeing > len(rows)


def _was_read_as(snapshot: Snapshot, plate: Plate, rows: Sequence[QuickRow]) -> bool:
    """Return whether most of the rows whose wells have been read say what was read then."""
    wells = {well.well: well for well in snapshot.wells if well.plate == plate.number}
    same = []
    for row in rows:
        reading = snapshot.readings.get((plate.number, row.well))
        if not reading:
            continue
        if says_no_solid(row.text):
            test = result_of(snapshot, wells[row.well])
            same.append(test is None or test.value is None)
        elif reading.reading is not None and (number := number_in(row)) is not None:
            same.append(number == reading.reading)
    return 2 * sum(same) > len(same)


def _check_shape(name: str, block: Block, plate: Plate) -> None:
    """Refuse a grid that is larger than the plate, or whose wells could only be guessed."""
    size = parse_format(plate.format)
    outside = [well for well, cell in block.cells.items() if well not in size.wells and is_reading(cell.text)]
    lacks_rows = not block.has_letters and block.rows != size.rows
    # Columns that are left off at the left would shift every well, and nothing would show it.
    lacks_columns = not block.has_numbers and not block.has_letters and block.columns != size.columns
    if outside or lacks_rows or lacks_columns:
        raise LabError(
            f"The grid in {name} is {block.rows} × {block.columns}; plate {plate.number} is a {size.title}.",
            "Check $plate, or give the grid with its row letters and column numbers.",
        )


def _candidate(pool: Pool, row: QuickRow) -> int | None:
    """Return the candidate that a row names, or None for a blank."""
    if keyword(row.id) in (BLANK, "blk") and not _is_id(pool, row.id):
        return None
    if row.id:
        return pool.find(row.id)
    number = None
    if row.monomers:
        number = pool.candidate_of(pool.find_sample(row.monomers[0], row.monomers[1]))
    if not number:
        raise LabError("The row names no candidate of this campaign.", "Give its id, or `lab add` it first.")
    return number


def _check_id(pool: Pool, row: QuickRow, well: Well) -> None:
    """Refuse a row that names another candidate than the one that the plate's map has in its well."""
    if (row.id or row.monomers) and _candidate(pool, row) != well.candidate:
        if well.candidate:
            holds = pool.label(well.candidate)
        else:
            holds = "a blank"
        raise LabError(
            f"Well {well.well} of plate {well.plate} holds {holds}, not {quoted(row.id or 'this pair')}.",
            'Correct the row. If the wells were filled otherwise than mapped, pass $map "well=ignore".',
        )


def _is_absorbance_unit(unit: str) -> bool:
    """Return whether a unit is a word for absorbance, such as "OD" or "A350"."""
    return _ABSORBANCE_UNIT.fullmatch(keyword(unit)) is not None


def number_in(row: QuickRow) -> float | None:
    """Return the number that a row holds, in whatever unit, or None if it holds none that can be read."""
    try:
        if row.is_absorbance:
            return parse_absorbance(row.text)
        return split_rate(row.text, row.decimal)[0].value
    except LabError:
        return None


def holds_absorbances(snapshot: Snapshot, tier: Tier, file: QuickFile, assayed: Assayed) -> bool:
    """Return whether a file's numbers are absorbances, and refuse a grid that could be either."""
    if assayed.unit:
        return _is_absorbance_unit(assayed.unit)
    if any(row.record for row in file.rows):  # An export has the finished values.
        return False
    if assayed.calibration or assayed.blank is not None or _is_absorbance_unit(tier.unit):
        return True
    if any(row.is_absorbance or _is_absorbance_unit(row.unit) for row in file.rows):
        return True
    reaction = reaction_of(snapshot.problem)
    could_convert = reaction and (snapshot.calibrations or product_unit(tier.unit, reaction))
    numbers = [number for row in file.rows if (number := number_in(row)) is not None]
    if file.block and could_convert and numbers and max(numbers) <= DARKEST:
        raise LabError(
            f"The numbers in {file.name} could be absorbances, and it does not say what they are.",
            f"Give $unit {ABSORBANCE}, or $unit {tier.unit or 'µM'} if they are the results themselves.",
        )
    return False


class Conversion:
    """The conversion of one file's cells into results.

    `unit` is the unit of the results. A tier that has no unit yet adopts it.
    """

    def __init__(
        self, snapshot: Snapshot, tier: Tier, file: QuickFile, assayed: Assayed, *, is_absorbance: bool
    ) -> None:
        self.is_absorbance = is_absorbance
        self.unit = tier.unit
        self.curve: CalibrationCurve | None = None
        self.needs_mass = False  # Whether `convert` has to be given the mass of each well's solid.
        self.account = ""  # How absorbances become results, in words.
        self._reaction = reaction_of(snapshot.problem)
        self._assayed = assayed
        self._factor = 1.0  # From µM to the unit, apart from any mass that differs between wells.
        self._largest = 0.0
        used: set[str] = set()
        if is_absorbance:
            used = self._set_up_absorbances(snapshot, tier, file)
        else:
            self._set_up_values(snapshot, tier, file.rows)
        for name in ("calibration", "blank", "time", "volume", "mass"):
            if as_text(getattr(assayed, name)) and name not in used:
                if is_absorbance:
                    what = f"Results in {self.unit}"
                else:
                    what = "Results that are no absorbances"
                raise LabError(f"{what} need no {name}.", f"Leave out ${name}.")

    def convert(self, row: QuickRow, blank: float | None, solid_mg: float | None) -> Converted:
        """Return a row's result. `blank` is the absorbance to take off, if there is one."""
        if isinstance(row.text, Unusable):
            raise row.text.refusal
        if says_no_solid(row.text):
            return Converted(QuickResult(None))
        dilution = parse_dilution(row.dilution or as_text(self._assayed.dilution) or "1")
        if not self.is_absorbance:
            return self._value(row, dilution)

        absorbance = parse_absorbance(row.text)
        working = f"absorbance {absorbance:g}"
        if blank is not None:
            working += f", blank {blank:.4g}"
        if self.curve:
            level = self.curve.micromolar(absorbance, blank)
        else:
            level = absorbance - (blank or 0.0)
        value = level * dilution * self._factor
        if self.needs_mass:
            if not solid_mg:
                raise LabError(
                    "A rate needs the mass of the solid, and this row is on no plate.", "Give $mass."
                )
            value /= solid_mg / 1000
            working += f", {solid_mg:.3g} mg"
        if self.account:
            working += f"; {self.account}"
        is_clipped = bool(self._reaction) and value < 0
        if is_clipped:
            value = 0.0
        return Converted(
            result=QuickResult(float(f"{value:.6g}")),
            dilution=dilution,
            working=working,
            is_clipped=is_clipped,
            is_beyond_curve=self._is_beyond_curve(absorbance, level),
        )

    def _value(self, row: QuickRow, dilution: float) -> Converted:
        """Return the result of a row that holds a value, and not an absorbance."""
        if self._reaction and -SCATTER * self._largest <= (number_in(row) or 0.0) < 0:
            return Converted(QuickResult(0.0), dilution, is_clipped=True)
        written_in = self._assayed.unit or row.unit
        if not self._reaction and not self.unit:
            written_in = ""  # As for its full values, a pool's heading may name any unit.
        value, bound = parse_quick(
            row.text, self.unit, self._reaction, written_in=written_in, decimal=row.decimal
        )
        if value:
            value = float(f"{value * dilution:.12g}")
        return Converted(QuickResult(value, bound), dilution)

    def _is_beyond_curve(self, absorbance: float, micromolar: float) -> bool:
        if self.curve and self.curve.standards:
            return micromolar > (1 + MARGIN) * max(level for level, _ in self.curve.standards)
        return absorbance > SATURATED

    def _set_up_values(self, snapshot: Snapshot, tier: Tier, rows: Sequence[QuickRow]) -> None:
        """Note the largest value, and take the file's unit if the tier has neither a unit nor results."""
        self._largest = max((number_in(row) or 0.0 for row in rows), default=0.0)
        stated = self._assayed.unit or next((row.unit for row in rows if row.unit), "")
        if self._reaction and stated and not tier.unit and not quick_results(snapshot, tier.name):
            self.unit = stated

    def _set_up_absorbances(self, snapshot: Snapshot, tier: Tier, file: QuickFile) -> set[str]:
        """Choose the unit, the curve and the factor, and return the names of the options that they take."""
        assayed = self._assayed
        if not tier.unit:
            self.unit = self._unit_for_absorbances(snapshot, tier)
        if _is_absorbance_unit(self.unit):
            return {"blank"}
        wanted = None
        if self._reaction:
            wanted = product_unit(self.unit, self._reaction)
        if not (wanted and self._reaction):
            raise LabError(
                f"{file.name} holds absorbances, which cannot be turned into {quoted(self.unit)}.",
                f'If its numbers are the results themselves, give $unit "{self.unit}".',
            )
        self.curve = self._curve_for(snapshot, file)
        self._factor = 1 / float(in_moles(wanted, self._reaction) * 10**6)
        steps = [f"curve {self.curve.name}"]
        used = {"blank", "calibration"}
        needed = {"time": "time" in wanted.per, "volume": "volume" not in wanted.per}
        required = [name for name, is_needed in needed.items() if is_needed]
        missing = [f"${name}" for name in required if getattr(assayed, name) is None]
        if missing:
            cause = f"Results in {self.unit} do not follow from a concentration alone."
            raise LabError(cause, f"Give {' and '.join(missing)} of the assay in one well.")
        if needed["time"]:
            minutes = TIME.parse_positive(as_text(assayed.time))
            self._factor *= 60 / minutes
            steps.append(f"{minutes:g} min")
        if needed["volume"]:
            ml = VOLUME.parse_positive(as_text(assayed.volume))
            self._factor *= ml / 1000
            steps.append(f"{ml:g} mL")
        if "mass" in wanted.per and assayed.mass is None:
            self.needs_mass = True
            steps.append("each well's mass of COF at full conversion")
        elif "mass" in wanted.per:
            mg = MASS.parse_positive(as_text(assayed.mass))
            self._factor *= 1000 / mg
            steps.append(f"{mg:g} mg")
            used.add("mass")
        self.account = ", ".join(steps)
        return used | set(required)

    def _curve_for(self, snapshot: Snapshot, file: QuickFile) -> CalibrationCurve:
        """Return the calibration curve that was named, or else the one for the file's wavelength."""
        name = self._assayed.calibration
        wavelength = None if name else file.wavelength
        return choose_curve(curves_of(snapshot), name, wavelength)

    def _unit_for_absorbances(self, snapshot: Snapshot, tier: Tier) -> str:
        if quick_results(snapshot, tier.name):
            raise LabError(
                f"The tier {tier.name} has results and no unit, so absorbances cannot be put on their scale.",
                "Declare their unit first, with `lab tiers add NAME $cost C $unit U`.",
            )
        if self._assayed.time is not None:
            return RATE_UNIT
        if snapshot.calibrations or self._assayed.calibration:
            return "µM"
        return ABSORBANCE
