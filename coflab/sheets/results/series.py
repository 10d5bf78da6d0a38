"""Joining a sheet's raw readings into assays."""

from dataclasses import dataclass, field

from coflab.domain.conditions import Conditions
from coflab.errors import LabError, Line
from coflab.sheets.results.fields import MONOMERS
from coflab.sheets.table.sheet import FilledRow
from coflab.sheets.values.ids import cof_number

_IDENTITY = ("amine", "aldehyde", *MONOMERS, "ratio", "linkage", "repeat_unit", "doi", "sample")
_REMARKS = ("note", "recipe", "pxrd")


@dataclass
class Point:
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
        """What tells this reading's assay from others, with None for each blank."""
        cells = self.record.cells
        cof = cof_number(cells.get("id", "")) or cells.get("id")
        return (cof, *map(cells.get, _IDENTITY), self.cycle, *vars(self.conditions).values())


@dataclass
class Series:
    """The readings of one assay, and the volume, mass and dilution that hold for it if it gives none."""

    readings: list[Point]
    inherited: tuple[float | None, float | None, float | None]
    blank: float | None = None
    times: set[float] = field(default_factory=set)

    @property
    def line(self) -> Line:
        return self.readings[0].record.line

    def continues_at(self, minutes: float) -> bool:
        """False once the clock has restarted. A series may be out of order, or listed backwards."""
        first, last = self.readings[0].minutes, self.readings[-1].minutes
        return minutes == last or not (minutes in self.times or minutes < first < last)

    def assays(self) -> "list[Series]":
        """Readings that share their one time are repeats of a one-point assay."""
        return (
            [self]
            if len(self.times) > 1
            else [Series([one], self.inherited, self.blank) for one in self.readings]
        )

    def vessel(self) -> tuple[float, float]:
        """The volume in mL and the catalyst mass in mg."""
        volume = _one([point.volume_ml for point in self.readings], self.inherited[0], "volume", "mL")
        mass = _one([point.mass_mg for point in self.readings], self.inherited[1], "catalyst mass", "mg")
        return volume, mass

    def dilutions(self) -> list[float]:
        """The factor of each reading. One that only the first row gives holds for them all."""
        given = [reading.dilution for reading in self.readings if "h2o2" in reading.record.cells]
        if not any(reading.dilution for reading in self.readings[1:]):
            given = [self.readings[0].dilution or self.inherited[2]] * len(given)
        if None in given:
            raise LabError("Some readings of this assay have no dilution factor.", "Write 1 if undiluted.")
        return [factor or 1.0 for factor in given]

    def blanks(self) -> list[float | None]:
        """The absorbance of each reading's blank. One that is left out is the one above it."""
        found, latest = [], self.blank
        for reading in self.readings:
            latest = latest if reading.blank is None else reading.blank
            found += [latest] * ("h2o2" in reading.record.cells)
        if None in found and set(found) != {None}:
            raise LabError("The first readings of this assay have no blank.", "Give it on the first row.")
        return found

    def as_record(self) -> FilledRow:
        """The rows as one: each cell from the first row that fills it, and the remarks of them all."""
        records = [reading.record for reading in self.readings]
        joined = FilledRow(self.line, {}, dict(records[0].decimals), records[0].section)
        for record in reversed(records):
            joined.cells |= record.cells
            joined.decimals |= {key: record.decimals[key] for key in record.cells if key in record.decimals}
        for key in joined.cells.keys() & set(_REMARKS):
            joined.cells[key] = "; ".join(dict.fromkeys(r.cells[key] for r in records if key in r.cells))
        return joined


def group_readings(readings: list[Point]) -> list[Series]:
    """A series for each COF, sample, cycle and set of conditions, and another when its time restarts."""
    found: list[Series] = []
    latest: dict[tuple[object, ...], Series] = {}
    volume, mass = _only_on_top([r.volume_ml for r in readings]), _only_on_top([r.mass_mg for r in readings])
    dilutions = [reading.dilution for reading in readings]
    dilution = (None if any(dilutions[1:]) else dilutions[0]) if any(dilutions) else 1.0
    blank = _only_on_top([reading.blank for reading in readings])
    above: tuple[object, ...] | None = None
    for reading in readings:
        label = reading.label()
        series = latest.get(label)
        if above and (not series or reading.minutes <= series.readings[-1].minutes):
            # People fill in the COF and its conditions on a series' first row only.
            is_ditto = all(own in (None, other) for own, other in zip(label, above, strict=True))
            if is_ditto and reading.minutes > latest[above].readings[-1].minutes:
                label, series = above, latest[above]
        if not series or not series.continues_at(reading.minutes):
            series = latest[label] = Series([], (volume, mass, dilution), blank)
            found.append(series)
        series.readings.append(reading)
        series.times.add(reading.minutes)
        above = label
    return [assay for series in found for assay in series.assays()]


def _only_on_top(values: list[float | None]) -> float | None:
    """A value given on the sheet's first row and never changed, which then holds for every assay."""
    return values[0] if values and set(values) <= {values[0], None} else None


def _one(values: list[float | None], inherited: float | None, name: str, unit: str) -> float:
    stated = [value for value in dict.fromkeys(values) if value is not None]
    if len(stated) > 1:
        cause = f"The {name} changes within this assay, from {stated[0]:g} to {stated[1]:g} {unit}."
        raise LabError(cause, "Give the starting value throughout, or name the samples if the assays differ.")
    if value := stated[0] if stated else inherited:
        return value
    raise LabError(f"The assay has no {name}.", f'Give it on this row, in a column "{name} ({unit})".')
