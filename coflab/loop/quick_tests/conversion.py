"""Turning a file's cell into a result in its tier's unit: as it stands, or from an absorbance."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from coflab.arguments import Typed
from coflab.db.rows import Tier
from coflab.domain.quick_values import QuickResult, parse_quick, says_no_solid
from coflab.domain.rates import RATE_UNIT, split_rate
from coflab.domain.raw_assay import MARGIN, SATURATED, Curve, choose_curve, parse_absorbance, parse_dilution
from coflab.domain.spelling import as_text, keyword, quoted
from coflab.domain.units import MASS, TIME, VOLUME, in_moles, product_unit
from coflab.errors import LabError
from coflab.loop.records.quick_records import reaction_of
from coflab.loop.records.raw_readings import curves_of
from coflab.loop.state.quick_tests import quick_results
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.formats.grid import Unusable
from coflab.sheets.plates.reader import QuickFile, QuickRow

ABSORBANCE = "absorbance"
DARKEST = 4.0  # No plate reader reports a higher absorbance.
# A value that is below zero by no more than this share of the file's largest is a blank's scatter.
SCATTER = 0.05
_ABSORBANCE_UNIT = re.compile(r"(a|abs|absorbances?|od|a\.?u|optical density) ?([2-9][0-9]{2}( ?nm)?)?")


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


def is_absorbance_unit(unit: str) -> bool:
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
        return is_absorbance_unit(assayed.unit)
    if any(row.record for row in file.rows):  # An export has the finished values.
        return False
    if assayed.calibration or assayed.blank is not None or is_absorbance_unit(tier.unit):
        return True
    if any(row.is_absorbance or is_absorbance_unit(row.unit) for row in file.rows):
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
        self.curve: Curve | None = None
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
        if is_absorbance_unit(self.unit):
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

    def _curve_for(self, snapshot: Snapshot, file: QuickFile) -> Curve:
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
