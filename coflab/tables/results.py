"""Results sheets: rates, raw assays, failures and band data, from this lab or from papers."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from coflab.conditions import Conditions
from coflab.errors import LabError, Problem
from coflab.tables import outcomes
from coflab.tables.assay import Assay, assay_rate
from coflab.tables.conditions import read_conditions
from coflab.tables.monomers import checked_smiles
from coflab.tables.potentials import Bands, is_computed, read_bands
from coflab.tables.rates import Rate
from coflab.tables.result_columns import NO_RESULT, open_results, two_results
from coflab.tables.result_fields import BANDS, CONDITIONS, FOLDED
from coflab.tables.result_values import (
    Vessel,
    read_cycle,
    read_micromolar,
    read_rate,
    read_value,
    read_vessel,
)
from coflab.tables.series import Reading, Series, group_readings
from coflab.tables.sheet import Record, Sheet, Table
from coflab.tables.spelling import is_blank, quoted
from coflab.tables.units import TIME, exact, scaled

# A row with nothing but these is a template's, filled in ahead of its COF.
_SETTING = {"campaign", "result_unit", "time", "volume", "mass", "by", *CONDITIONS}
# Such a column may describe the synthesis, but if it is the assay's, missing it would flatter a rate.
_ABOUT_THE_LIQUID = re.compile(
    r"(?i)((reaction|assay|test)[ _])?(solvent|solution|medium|additive|condition|sacrificial|ethanol|etoh)"
)
_DOI = re.compile(r"10\.[0-9]{4,9}/\S+")


@dataclass(frozen=True)
class ResultRow:
    """One result. With no rate, failure or bands, its COF is still pending."""

    line: int
    id: str = ""
    amine: str = ""
    aldehyde: str = ""
    unit: str = ""
    name: str = ""
    rate: Rate | None = None
    assay: Assay | None = None
    conditions: Conditions = field(default_factory=Conditions)
    sample: str = ""
    note: str = ""
    cycle: int | None = None
    failure: str = ""
    bands: Bands | None = None
    doi: str = ""
    by: str = ""


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows form no cycles, and looking for some takes a quarter of a long sheet's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def read_results(
    path: str | Path, *, pool: bool = False, literature: bool = False, value_column: str | None = None
) -> Table[ResultRow]:
    """The rows of a results sheet, with each raw assay's readings joined into one row."""
    sheet = open_results(path, pool, literature, value_column)
    reader = _Reader(sheet, pool)
    # A merged result is one measurement, not one for each row that it spans.
    entries = sheet.read(reader.entry, unmerged=("rate", "h2o2"))
    rows = [entry for entry in entries if isinstance(entry, ResultRow)]
    readings = [entry for entry in entries if isinstance(entry, Reading)]
    if any("h2o2" in reading.record.cells and "rate" in reading.record.cells for reading in readings):
        raise two_results(sheet, sheet.columns["rate"].heading, sheet.columns["h2o2"].heading)
    for series in group_readings(readings):
        try:
            if row := reader.assay_row(series):
                rows.append(row)
        except LabError as error:
            sheet.problems.append(Problem(series.line, str(error)))
    table = sheet.table(sorted(rows, key=lambda row: row.line))
    if not sheet.columns.keys() & {"rate", "h2o2"}:
        if not (reader.band_units or any(row.failure for row in rows)):
            raise LabError(f"{sheet.name} {NO_RESULT}")
        if table.ignored:
            table.warnings.append(
                "No column was recognised as the rate. If there is one, name it with --column."
            )
    for heading in [] if pool else filter(_ABOUT_THE_LIQUID.match, table.ignored):
        table.warnings.append(
            f'The column {quoted(heading)} was not read. If it gives the sacrificial agent, head it "agent" '
            'and write it like "10% ethanol".'
        )
    return table


class _Reader:
    """Turns the records of one sheet into rows."""

    def __init__(self, sheet: Sheet, pool: bool) -> None:
        self.sheet, self.pool, self.units = sheet, pool, sheet.units
        # "DFT gap (eV)" says in its name what other headings say beside the unit.
        self.band_units = {
            key: column.unit + (" computed" if is_computed(column.heading) else "")
            for key in BANDS
            if (column := sheet.columns.get(key))
        }
        self._stated = [key for key in CONDITIONS if key in sheet.columns]
        self._folded = [key for key in FOLDED if key in sheet.columns]
        self._has_vessel = bool(sheet.columns.keys() & {"volume", "mass"})
        self._known: dict[tuple[str | None, ...], Conditions] = {}

    def entry(self, record: Record) -> ResultRow | Reading | None:
        cells = record.cells
        for key in ("rate", "h2o2"):
            # A result cell may hold words in place of a number.
            if key in cells and not cells[key][0].isdigit():
                if outcomes.is_pending(cells[key]):
                    del cells[key]
                elif outcomes.names_failure(cells[key]):
                    cells["failed_result"] = cells.pop(key)
        if "h2o2" in cells:
            read_micromolar(record, self.units, 1.0)  # So that a bad reading is reported on its own line.
            if "time" not in cells:
                raise LabError(f"The H2O2 reading {quoted(cells['h2o2'])} has no time. Fill it in.")
        elif is_blank(cells.get("time", "")) or "rate" in cells or outcomes.failure(cells, False):
            return self._row(record)
        # A time with no reading yet may still carry its series' COF and conditions.
        minutes = TIME.parse(cells["time"], self.units["time"], record.decimals["time"])
        vessel = read_vessel(record, self.units)
        return Reading(record, minutes, self._conditions(record), read_cycle(record), *vessel)

    def assay_row(self, series: Series) -> ResultRow | None:
        readings = [reading for reading in series.readings if "h2o2" in reading.record.cells]
        if not readings:
            return self._row(series.as_record())
        volume, mass = series.vessel()
        levels = tuple(read_micromolar(reading.record, self.units, volume) for reading in readings)
        assay = Assay(tuple(reading.minutes for reading in readings), levels, volume, mass)
        rate, warnings = assay_rate(assay)
        row = self._described(series.as_record(), rate, (volume, mass))
        self.sheet.warnings += [f"line {row.line} ({row.id or row.name or 'assay'}): {w}" for w in warnings]
        return replace(row, assay=assay)

    def _row(self, record: Record) -> ResultRow | None:
        if record.cells.keys() <= _SETTING:
            return None
        vessel = read_vessel(record, self.units) if self._has_vessel else (None, None)
        rate = None
        if "rate" in record.cells:
            rate = read_value(record, self.units) if self.pool else read_rate(record, self.units, vessel)
        return self._described(record, rate, vessel)

    def _described(self, record: Record, rate: Rate | None, vessel: Vessel) -> ResultRow:
        get = record.cells.get
        amine, aldehyde, unit = _molecule(get("amine")), _molecule(get("aldehyde")), _molecule(get("unit"))
        if not (get("id") or unit or (amine and aldehyde)):
            others = "" if self.pool else ", both monomers or a repeat unit"
            raise LabError(f"The row does not say what was measured. Give an id{others}, or delete the row.")
        conditions, (volume, mass) = self._conditions(record), vessel
        if volume and mass and conditions.loading is None:
            conditions = _loaded(conditions, volume, mass)
        return ResultRow(
            line=record.line,
            id=get("id", ""),
            amine=amine,
            aldehyde=aldehyde,
            unit=unit,
            name=get("name", ""),
            rate=rate,
            conditions=conditions,
            sample=get("sample", ""),
            note=self._note(record) if self._folded else get("note", ""),
            cycle=read_cycle(record),
            failure=outcomes.failure(record.cells, rate is not None),
            bands=self._bands(record) if self.band_units else None,
            doi=_doi(get("doi", "")),
            by=get("by", ""),
        )

    def _conditions(self, record: Record) -> Conditions:
        # A long sheet has few different conditions.
        written = (*map(record.cells.get, self._stated), *map(record.decimals.get, self._stated))
        if written not in self._known:
            cells = {key: record.cells.get(key, "") for key in self._stated}
            self._known[written] = read_conditions(cells, self.units, record.decimals)
        return self._known[written]

    def _note(self, record: Record) -> str:
        parts = [record.cells["note"]] if "note" in record.cells else []
        for key in self._folded:
            if not is_blank(text := record.cells.get(key, "")):
                unit = (
                    f" {self.units[key].replace('^2', '²')}" if self.units[key] and text[-1].isdigit() else ""
                )
                parts.append(f"{FOLDED[key]}: {text}{unit}")
        return "; ".join(parts)

    def _bands(self, record: Record) -> Bands | None:
        flag = record.cells.get("computed", "")
        method = {"method": "computed"} if outcomes.is_yes(flag) or is_computed(flag) else {}
        return read_bands(record.cells | method, self.band_units, record.decimals)


@lru_cache(maxsize=256)
def _loaded(conditions: Conditions, volume_ml: float, mass_mg: float) -> Conditions:
    return replace(conditions, loading=scaled(mass_mg, 1 / exact(volume_ml)))


@lru_cache(maxsize=1024)
def _molecule(text: str | None) -> str:
    return checked_smiles(text, "SMILES") if text and not is_blank(text) else ""


def _doi(text: str) -> str:
    """The DOI alone and in lower case. Other citations are kept, since they still tell sources apart."""
    if is_blank(text):
        return ""
    doi = _DOI.search(unquote(text))
    return doi[0].rstrip(".,;").casefold() if doi else " ".join(text.split())
