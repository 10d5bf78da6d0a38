"""Results sheets: rates, raw assays, failures and band data, from this lab or from papers."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from coflab import limits
from coflab.conditions import Conditions
from coflab.errors import LabError, Problem
from coflab.tables import outcomes
from coflab.tables.assay import Assay, assay_rate, parse_concentration
from coflab.tables.conditions import is_percent, read_conditions
from coflab.tables.numbers import split_quantity
from coflab.tables.potentials import Bands, is_computed, read_bands
from coflab.tables.rates import Rate, parse_rate, parse_value, split_rate
from coflab.tables.result_columns import (
    BANDS,
    CONDITIONS,
    FOLDED,
    no_result_column,
    open_results,
    two_results,
)
from coflab.tables.series import Reading, Series, group_readings
from coflab.tables.sheet import Record, Sheet, Table
from coflab.tables.spelling import is_blank, keyword, quoted
from coflab.tables.units import MASS, TIME, VOLUME, exact, parse_unit, scaled

_FRESH = ("fresh", "first", "initial")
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
    conditions: Conditions = Conditions()  # noqa: RUF009 (it is frozen)
    sample: str = ""
    note: str = ""
    cycle: int | None = None
    failure: str = ""
    bands: Bands | None = None
    doi: str = ""
    by: str = ""


def read_results(
    path: str | Path, *, pool: bool = False, literature: bool = False, value_column: str | None = None
) -> Table[ResultRow]:
    """The rows of a results sheet, with each raw assay's readings joined into one row."""
    sheet = open_results(path, pool, value_column)
    reader = _Reader(sheet, pool, literature)
    # A merged result is one measurement, not one for each row that it spans.
    records = sheet.read(lambda record: record if record.cells else None, unmerged=("rate", "h2o2"))
    readings = []
    rows = []
    for record in records:
        try:
            if reader.is_reading(record):
                readings.append(reader.reading(record))
            elif row := reader.row(record):
                rows.append(row)
        except LabError as error:
            sheet.problems.append(Problem(record.line, str(error)))
    if reader.clash:
        raise two_results(sheet, sheet.columns["rate"].heading, sheet.columns["h2o2"].heading)
    for series in group_readings(readings):
        try:
            rows.append(reader.assay_row(series))
        except LabError as error:
            sheet.problems.append(Problem(series.line, str(error)))
    if not sheet.columns.keys() & {"rate", "h2o2"}:
        if not any(row.bands or row.failure for row in rows) and not sheet.columns.keys() & set(BANDS):
            raise no_result_column(sheet)
        if sheet.table([]).ignored:
            sheet.warnings.append(
                "No column was recognised as the rate. If there is one, name it with --column."
            )
    return sheet.table(sorted(rows, key=lambda row: row.line))


class _Reader:
    def __init__(self, sheet: Sheet, pool: bool, literature: bool) -> None:
        self.sheet, self.pool, self.literature = sheet, pool, literature
        self.units = sheet.units
        self.clash = False
        self._known: dict[tuple[object, ...], Conditions] = {}
        self._stated = [key for key in CONDITIONS if key in sheet.columns]
        self._folded = [key for key in FOLDED if key in sheet.columns]
        self._has_bands = any(key in sheet.columns for key in BANDS)
        for key, unit in (("time", "min"), ("h2o2", "µM"), ("volume", "mL"), ("mass", "mg")):
            column = sheet.columns.get(key)
            if column and not column.unit and any(v[-1:].isdigit() for v in sheet.values(column)):
                if key != "h2o2" or "result_unit" not in sheet.columns:
                    sheet.warnings.append(
                        f"The column {quoted(column.heading)} has no unit, so {unit} is assumed."
                    )

    def is_reading(self, record: Record) -> bool:
        cells = record.cells
        if "h2o2" not in cells or outcomes.is_pending(cells["h2o2"]):
            return False
        if outcomes.names_failure(cells["h2o2"]):
            cells.setdefault("failed", cells.pop("h2o2"))
            return False
        self.clash = self.clash or not is_blank(cells.get("rate", ""))
        return True

    def reading(self, record: Record) -> Reading:
        if "time" not in record.cells:
            raise LabError(f"The H2O2 reading {quoted(record.cells['h2o2'])} has no time. Fill it in.")
        minutes = TIME.parse(record.cells["time"], self.units["time"], record.decimals["time"])
        self._micromolar(record, 1.0)  # So that a bad reading is reported on its own line.
        return Reading(record, minutes, self._conditions(record), self._cycle(record), *self._vessel(record))

    def assay_row(self, series: Series) -> ResultRow:
        volume, mass = series.vessel()
        minutes = tuple(reading.minutes for reading in series.readings)
        levels = tuple(self._micromolar(reading.record, volume) for reading in series.readings)
        assay = Assay(minutes, levels, volume, mass)
        rate, warnings = assay_rate(assay)
        row = self._described(series.as_record(), rate, volume, mass)
        self.sheet.warnings += [
            f"line {row.line} ({row.id or row.name or 'assay'}): {text}" for text in warnings
        ]
        return replace(row, assay=assay)

    def row(self, record: Record) -> ResultRow | None:
        cells = record.cells
        if cells.keys() <= {"campaign", "result_unit", "time", "volume", "mass", *CONDITIONS}:
            return None  # A template's row, filled in ahead of its COF.
        volume, mass = self._vessel(record)
        text, rate = cells.get("rate", ""), None
        if text[:1].isdigit() or not (outcomes.is_pending(text) or outcomes.names_failure(text)):
            rate = self._rate(record, volume, mass)
        elif not outcomes.is_pending(text):
            cells.setdefault("failed", text)
        return self._described(record, rate, volume, mass)

    def _described(
        self, record: Record, rate: Rate | None, volume: float | None, mass: float | None
    ) -> ResultRow:
        get = record.cells.get
        amine, aldehyde, unit = _molecule(get("amine")), _molecule(get("aldehyde")), _molecule(get("unit"))
        has_structure = bool(unit or (amine and aldehyde))
        if not (get("id") or has_structure):
            others = "" if self.pool else ", both monomers or a repeat unit"
            raise LabError(f"The row does not say what was measured. Give an id{others}, or delete the row.")
        conditions = self._conditions(record)
        if volume and mass and conditions.loading is None:
            conditions = replace(conditions, loading=scaled(mass, 1 / exact(volume)))
        # A paper's "COF-42" is its own name for the material, and no id of ours.
        renamed = self.literature and has_structure
        return ResultRow(
            line=record.line,
            id="" if renamed else get("id", ""),
            amine=amine,
            aldehyde=aldehyde,
            unit=unit,
            name=get("name") or (get("id", "") if renamed else ""),
            rate=rate,
            conditions=conditions,
            sample=get("sample", ""),
            note=self._note(record),
            cycle=self._cycle(record),
            failure=_failure(record, rate),
            bands=self._bands(record) if self._has_bands else None,
            doi=_doi(get("doi", "")),
            by=get("by", ""),
        )

    def _rate(self, record: Record, volume: float | None, mass: float | None) -> Rate:
        text, decimal = record.cells["rate"], record.decimals["rate"]
        if self.pool:
            # Under a heading in %, a cell formatted as 45% means 45.
            rate = parse_value(
                text.removesuffix("%") if is_percent(self.units["rate"]) else text, decimal=decimal
            )
        else:
            unit = self._result_unit(record, "rate")
            rate = parse_rate(text, unit=unit, decimal=decimal, volume_ml=volume, mass_mg=mass)
        if not is_blank(record.cells.get("error", "")):
            error = self._error(record, rate, volume, mass)
            if rate.error not in (None, error):
                raise LabError(f"{quoted(text)} has an error, and the error column gives another. Keep one.")
            rate = Rate(rate.value, error, rate.bound)
        bound = record.cells.get("bound", "")
        if is_blank(bound) or bound == "=":
            return rate
        if keyword(bound) not in ("<", "<=", "≤"):
            raise LabError(f'The bound {quoted(bound)} is not known. Write "<", or leave it blank.')
        return Rate(rate.value, rate.error, "<")

    def _error(self, record: Record, rate: Rate, volume: float | None, mass: float | None) -> float:
        text, decimal = re.sub(r"^(±|\+/?-) ?", "", record.cells["error"]), record.decimals["error"]
        value, unit = split_quantity(text, decimal)
        unit = unit or self.units["error"]
        if value < 0:
            raise LabError(f"The error {quoted(text)} is negative. Check its sign.")
        if is_percent(unit) and not is_percent(self.units["rate"]):
            return scaled(value, abs(exact(rate.value)) / 100)
        if self.pool:
            return value
        if not unit:
            own, unit = (
                split_rate(record.cells["rate"], record.decimals["rate"])[1],
                self._result_unit(record, "rate"),
            )
            if own and unit and parse_unit(own) != parse_unit(unit):
                raise LabError(
                    f"The error {quoted(text)} could be in the rate's unit or the column's. Add its unit."
                )
            unit = own or unit
        return parse_rate(repr(value), unit=unit, volume_ml=volume, mass_mg=mass).value

    def _result_unit(self, record: Record, key: str) -> str:
        own, heading = record.cells.get("result_unit", ""), self.units[key]
        if is_blank(own):
            if "result_unit" in self.units and not heading and record.cells[key][-1].isdigit():
                if not split_rate(record.cells[key], record.decimals[key])[1]:
                    raise LabError(f"{quoted(record.cells[key])} has nothing in the unit column. Fill it in.")
            return heading
        if heading and parse_unit(own) != parse_unit(heading):
            raise LabError(
                f"The row's unit is {quoted(own)}, but the heading's is {quoted(heading)}. Keep one."
            )
        return own

    def _micromolar(self, record: Record, volume: float) -> float:
        unit = self._result_unit(record, "h2o2")
        return parse_concentration(record.cells["h2o2"], unit, record.decimals["h2o2"], volume)

    def _vessel(self, record: Record) -> tuple[float | None, float | None]:
        """The volume in mL and the catalyst mass in mg."""
        volume, mass = (
            None
            if is_blank(record.cells.get(key, ""))
            else measure.parse_positive(record.cells[key], self.units[key], record.decimals[key])
            for key, measure in (("volume", VOLUME), ("mass", MASS))
        )
        return volume, mass

    def _conditions(self, record: Record) -> Conditions:
        # A long sheet has few different conditions.
        written = tuple((record.cells.get(key), record.decimals.get(key)) for key in self._stated)
        if written not in self._known:
            cells = {key: record.cells.get(key, "") for key in self._stated}
            self._known[written] = read_conditions(cells, self.units, record.decimals)
        return self._known[written]

    def _cycle(self, record: Record) -> int | None:
        text = record.cells.get("cycle", "")
        if is_blank(text):
            return None
        word = "1" if keyword(text) in _FRESH else keyword(text)
        number = re.fullmatch(
            r"(?:cycle|run)? ?#?([1-9][0-9]{0,3})(?:[.,]0|st|nd|rd|th)?(?: cycle| run)?", word
        )
        if not number:
            raise LabError(
                f"The cycle {quoted(text)} is not a run number. Write 1 for the fresh run, then 2, 3…"
            )
        return int(number[1])

    def _note(self, record: Record) -> str:
        parts = [record.cells["note"]] if "note" in record.cells else []
        for key in self._folded:
            if not is_blank(text := record.cells.get(key, "")):
                unit = f" {self.units[key]}" if self.units[key] and text[-1].isdigit() else ""
                parts.append(f"{FOLDED[key]}: {text}{unit}")
        return "; ".join(parts)

    def _bands(self, record: Record) -> Bands | None:
        filled = [self.sheet.columns[key].heading for key in BANDS if not is_blank(record.cells.get(key, ""))]
        flagged = outcomes.from_failed_column(record.cells.get("computed", "")) != ""
        computed = flagged or (bool(filled) and all(map(is_computed, filled)))
        units = {
            key: f"{self.units[key]} computed"
            if is_computed(self.sheet.columns[key].heading)
            else self.units[key]
            for key in BANDS
            if key in self.units
        }
        return read_bands(record.cells | ({"method": "computed"} if computed else {}), units, record.decimals)


def _molecule(text: str | None) -> str:
    if not text or (len(text) < 12 and is_blank(text)):
        return ""
    if len(text) > limits.SMILES_LENGTH:
        raise LabError(f"{quoted(text)} is over {limits.SMILES_LENGTH:,} characters long. Check the SMILES.")
    return text


def _failure(record: Record, rate: Rate | None) -> str:
    cells = record.cells
    if "failed" not in cells and "status" not in cells:
        return ""
    failure = outcomes.from_failed_column(cells.get("failed", ""))
    status = outcomes.from_status_column(cells.get("status", ""), rate is not None or bool(failure))
    reasons = [failure, status, cells.get("reason", "")] if failure or status else []
    failure = next(
        (text for text in reasons if keyword(text) not in ("", "fail", "failed")), failure or status
    )
    if failure and rate is not None:
        raise LabError(
            f"The row has both a result and a failure ({quoted(failure)}). A failed synthesis has no "
            "result, not even 0: delete one, or move the remark to the note."
        )
    return failure


def _doi(text: str) -> str:
    """The DOI alone and in lower case. Other citations are kept, since they still tell sources apart."""
    if is_blank(text):
        return ""
    doi = _DOI.search(unquote(text))
    return doi[0].rstrip(".,;").casefold() if doi else " ".join(text.split())
