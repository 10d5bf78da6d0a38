"""Turning the rows of a results sheet into results."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from coflab.domain.conditions import Conditions
from coflab.domain.raw_assay import (
    Assay,
    CalibrationCurve,
    assay_rate,
    calibrated,
    choose_curve,
    parse_absorbance,
    wavelength_in,
)
from coflab.domain.spelling import cof_number, is_blank, keyword, quoted, split_quantity
from coflab.domain.units import TIME, Rate, exact, says_undetected, scaled, within_limit
from coflab.errors import BadRow, LabError
from coflab.sheets.formats.grid import SUMMARY
from coflab.sheets.monomer_list import checked_smiles
from coflab.sheets.results.column_meanings import NO_RESULT, results_layout, settle_columns
from coflab.sheets.results.fields import (
    ABSORBANCE,
    BANDS,
    MONOMERS,
    CampaignFacts,
    PoolColumns,
    RunSetting,
    is_blank_run,
    is_control,
    named_in,
    names_the_rate,
    split_id,
)
from coflab.sheets.results.measurements import (
    RawReading,
    Series,
    Units,
    Vessel,
    group_readings,
    read_cycle,
    read_dilution,
    read_micromolar,
    read_rate,
    read_value,
    read_vessel,
)
from coflab.sheets.results.repeats import CopiedResults, Repeats, Run
from coflab.sheets.results.result_columns import ASSUMED, Result, two_results
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.results.row_conditions import RowConditions, settle_blanks
from coflab.sheets.results.sample_details import SampleDetailsReader
from coflab.sheets.results.surrounding_text import check_section
from coflab.sheets.table.questions import SKIP, ReadingOptions, answer_option, question
from coflab.sheets.table.read_table import Table, read_table
from coflab.sheets.table.sheet import FilledRow, Sheet
from coflab.sheets.values import outcomes
from coflab.sheets.values.assay_conditions import AMOUNTS, CONDITIONS
from coflab.sheets.values.outcomes import Failure
from coflab.sheets.values.potentials import Bands, is_computed, read_bands

_OF_AN_ASSAY = ("time", "volume", "mass", "dilution", "blank", "conditions", *CONDITIONS, *AMOUNTS)
_OF_A_MATERIAL = ("id", "name", "amine", "aldehyde", *MONOMERS, "repeat_unit", "ratio", "linkage", "doi")
# A row with nothing but these is a template's, filled in ahead of its COF.
_SETTING = {"campaign", "unit", "by", "date", "comment", *_OF_AN_ASSAY}
# In a row of several results, these go with the first alone.
_ONCE_A_ROW = {"failed", "status", *BANDS}
_RECORD = re.compile(r"[0-9]{1,9}")
_DOI = re.compile(r"10\.[0-9]{4,9}/\S+")
# A note that calls its row the mean of others.
_MEAN_OF = re.compile(r"(mean|average|avg)( of (the )?(\w+ )?(above|rows|runs above)|$)")
# A note that makes its row's number a detection limit.
_UNDER_LIMIT = re.compile(r"(below |under |< ?)(the )?(lod|loq|dl|detection limit)|bdl")
_NO_SETTING = RunSetting()
_NO_PARTS: Mapping[str, str | float] = {}
_USUAL = CampaignFacts()


def read_results(
    path: str | Path,
    asked: ReadingOptions | None = None,
    *,
    pool: PoolColumns | None = None,
    literature: bool = False,
    expected: CampaignFacts = _USUAL,
) -> Table[ResultRow]:
    """Read a sheet of results, with a row for each replicate and one for all the readings of a raw assay.

    `pool` describes a user's own table, and is None for COFs. `literature` says that the results come from
    papers. A bad row becomes one of the table's `problems`, and a fault of the whole file is raised.
    """
    restated = CopiedResults()
    repeats = Repeats()

    def rows(sheet: Sheet) -> list[ResultRow]:
        reader = _Reader(sheet, pool, literature=literature, expected=expected)
        fresh = restated.fresh(sheet, reader.rows())
        if not (pool or sheet.problems):
            repeats.check(sheet, reader.runs(fresh))
        return fresh

    layout = results_layout(pool, expected)
    if literature:  # Controls, curves, quick tests and raw readings are kept only if they are this lab's.
        layout = replace(
            layout, exported=[name for name in layout.exported if name != "controls"], attached=()
        )
    return read_table(path, layout, asked, rows)


class _Material(NamedTuple):
    """What a row says of the material that was measured, as in the `ResultRow` fields of these names."""

    id: str
    amine: str
    aldehyde: str
    monomers: tuple[str, ...]
    places: tuple[int, ...]
    ratio: str
    unit: str
    linkage: str
    name: str
    doi: str


class _Reader:
    """Turns the filled rows of one worksheet into results."""

    def __init__(
        self, sheet: Sheet, pool: PoolColumns | None, *, literature: bool, expected: CampaignFacts
    ) -> None:
        self.sheet = sheet
        self.pool = pool
        self.literature = literature
        self.results = settle_columns(sheet, pool=pool is not None, literature=literature, expected=expected)
        self.reaction = expected.reaction
        self._curve = _curve_for(sheet, expected)
        # An assumed unit is left blank, so that a unit in a cell or a row does not conflict with it.
        assumed = [key for key, column in sheet.columns.items() if column.unit_from == ASSUMED]
        self.units = sheet.units | dict.fromkeys(assumed, "")
        self._units_by_result = {result.key: self._units_of(result) for result in self.results}
        self.context: RowConditions | None = None
        if not pool:
            self.context = RowConditions(sheet, literature=literature)
            with sheet.with_skipped_rows():
                settle_blanks(sheet, self.context, expected.standard, literature=literature)
        self.band_units = _band_units(sheet)
        self._details = SampleDetailsReader(sheet, pool=pool is not None, expected=expected)
        self._monomers = [key for key in MONOMERS if key in sheet.columns]
        self._structures = [key for key in ("amine", "repeat_unit", *MONOMERS) if key in sheet.columns]
        # A long sheet names each material many times, and those cells are read once.
        self._naming = [key for key in _OF_A_MATERIAL if key in sheet.columns]
        self._materials: dict[tuple[str | None, ...], _Material] = {}
        self._parts = [key for key in sheet.columns if key.startswith(":")]
        self._template_keys = _SETTING | {
            key for key in sheet.columns if key.startswith(("conditions", "remark"))
        }
        self._may_skip = SKIP in [*sheet.asked.now.words.values(), *sheet.asked.before.words.values()]
        self._points: list[RawReading] = []
        self._check_section = cache(lambda title: check_section(sheet, title, expected.reaction))
        self._seen: Counter[str | None] = Counter()
        self._has_vessel = bool(sheet.columns.keys() & {"volume", "mass"})

    def _units_of(self, result: Result) -> Units:
        """Return the columns' units, with those of one of several results under "rate" and "error"."""
        units = self.units | {"rate": self.units[result.key]}
        if result.error:
            units["error"] = self.units[result.error]
        return units

    def rows(self) -> list[ResultRow]:
        """Return the worksheet's results in the order of their lines."""
        sheet = self.sheet
        # A merged result is one measurement, not one for each row that it spans.
        unmerged = ["h2o2", *(result.key for result in self.results)]
        entries: list[ResultRow | RawReading] = []
        sheet.read(lambda record: entries.extend(self._read_row(record)), unmerged)
        rows = [entry for entry in entries if isinstance(entry, ResultRow)]
        points = self._points = [entry for entry in entries if isinstance(entry, RawReading)]
        if points and sheet.skipped_rows:
            _check_skipped_readings(sheet)
        if any("h2o2" in point.record.cells and "rate" in point.record.cells for point in points):
            raise two_results(sheet, sheet.columns["rate"], sheet.columns["h2o2"])
        for series in group_readings(points):
            try:
                rows += self._assay(series)
            except LabError as error:
                sheet.problems.append(error.at(series.line))
        if not sheet.columns.keys() & {"rate", "h2o2"}:
            if not (self.band_units or self._details.has_columns or any(row.failure for row in rows)):
                lack, fix = NO_RESULT
                raise LabError(f"{sheet.name} {lack}", fix)
            if any(texts for _, texts in sheet.unused()) and not sheet.is_export:
                sheet.warnings.append(
                    "No column was recognised as the rate. If there is one, name it with --column."
                )
        return sorted(rows, key=lambda row: row.line)

    def runs(self, rows: list[ResultRow]) -> Iterator[Run]:
        """Yield the results and raw readings, each with what another must share to be its repeat."""
        for row in rows:
            if row.rate and not (row.control or row.conditions.control):
                cof = cof_number(row.id) or row.id.casefold(), row.amine, row.aldehyde, row.monomers, row.unit
                assay = cof, row.ratio, row.linkage, row.doi, row.conditions, row.cycle or 1
                yield Run(row.line, assay, row.rate.value)
        for point in self._points:
            if "id" in point.record.cells:
                yield Run(point.record.line, (point.label(), point.minutes), None)

    def _read_row(self, record: FilledRow) -> list[ResultRow] | list[RawReading]:
        """Return a row's finished results, or else the raw reading that it holds."""
        cells = record.cells
        if self.context:
            self.context.surroundings.take_marks(record)
        if self._may_skip and self._is_whole_row_skipped(record):
            return []
        if "quantity" in cells and not names_the_rate(cells["quantity"], self.reaction):
            self.sheet.leave_out(record.line, f"not a rate of {self.reaction.product}", cells.values())
            return []
        if "named" in cells:
            self._details.take_named(record)
        _move_words_from_result(cells, "h2o2")
        if "h2o2" in cells:
            self._reading(record, 1.0)  # A bad reading is reported on its own line.
            if "time" not in cells:
                raise LabError(f"The reading {quoted(cells['h2o2'])} has no time.", "Fill it in.")
        elif (
            not record.stated("time")
            or self._filled_results(record)
            or outcomes.failure(cells, has_result=False)
        ):
            return self._results_in_row(record)
        # A time with no reading yet may still carry its series' COF and conditions.
        minutes = TIME.parse(cells["time"], self.units["time"], record.decimals["time"])
        conditions, cycle = self._setting(record, _NO_SETTING, is_result=False)
        dilution = read_dilution(record)
        blank = None
        if record.stated("blank"):
            blank = parse_absorbance(cells["blank"])
        volume, mass = read_vessel(record, self.units)
        return [
            RawReading(
                record=record,
                minutes=minutes,
                conditions=conditions,
                cycle=cycle,
                volume_ml=volume,
                mass_mg=mass,
                dilution=dilution,
                blank=blank,
            )
        ]

    def _is_whole_row_skipped(self, record: FilledRow) -> bool:
        # Words that hold for just one of several results are looked at with that result.
        if len(self.results) > 1:
            record = replace(record, result="")
        return self._is_skipped(record)

    def _is_skipped(self, record: FilledRow) -> bool:
        """Leave the result out if the user has answered so, and return whether it was left out."""
        if not (self.context and self._may_skip):
            return False
        if not any(statement.skips for statement in self.context.statements(record)):
            return False
        self.sheet.leave_out(record.line, "skipped, as answered", record.cells.values())
        return True

    def _reading(self, record: FilledRow, volume_ml: float) -> float:
        """Return the row's absorbance if there is a calibration curve, and otherwise its µM."""
        if self._curve:
            return parse_absorbance(record.cells["h2o2"])
        return read_micromolar(record, self.units, volume_ml, self.reaction)

    def _filled_results(self, record: FilledRow) -> list[Result]:
        """Return the columns of results that the row fills. A mean counts only if it stands alone."""
        given = [
            result for result in self.results if not outcomes.is_pending(record.cells.get(result.key, ""))
        ]
        return [result for result in given if not result.is_mean] or given

    def _results_in_row(self, record: FilledRow) -> list[ResultRow]:
        """Return a result for each of the row's filled columns of results."""
        if len(self.results) <= 1:
            _move_words_from_result(record.cells, "rate")
            if self.results:
                return self._single_result(record, self.units, self.results[0].part)
            return self._single_result(record, self.units, _NO_SETTING)
        shared = {key: text for key, text in record.cells.items() if not key.startswith(("rate", "error"))}
        rows: list[ResultRow] = []
        for result in self._filled_results(record):
            own = {"rate": result.key}
            if result.error in record.cells:
                own["error"] = result.error
            cells = shared | {key: record.cells[column] for key, column in own.items()}
            marks = record.decimals | {key: record.decimals[column] for key, column in own.items()}
            _move_words_from_result(cells, "rate")
            alone = FilledRow(
                line=record.line, cells=cells, decimals=marks, section=record.section, result=result.key
            )
            if not self._is_skipped(alone):
                found = self._single_result(alone, self._units_by_result[result.key], result.part)
                rows += [row for row in found if row.rate or row not in rows]
            shared = {key: text for key, text in shared.items() if key not in _ONCE_A_ROW}
        return rows or self._single_result(replace(record, cells=shared), self.units, _NO_SETTING)

    def _assay(self, series: Series) -> list[ResultRow]:
        """Return the result that a series of raw readings gives."""
        points = [point for point in series.readings if "h2o2" in point.record.cells]
        if not points:
            return self._single_result(series.as_record(), self.units, _NO_SETTING)
        volume, mass = series.vessel()
        minutes = tuple(point.minutes for point in points)
        dilutions = series.dilutions()
        readings = [self._reading(point.record, volume) for point in points]
        if self._curve:
            assay, curve_warnings = calibrated(
                self._curve, minutes, readings, series.blanks(), dilutions, (volume, mass)
            )
        else:
            levels = tuple(map(scaled, readings, map(exact, dilutions)))
            assay = Assay(minutes, levels, volume_ml=volume, mass_mg=mass)
            curve_warnings = []
        rate, warnings = assay_rate(assay, self.reaction.product)
        warnings += curve_warnings
        row = self._build_result(series.as_record(), rate, (volume, mass), _NO_SETTING)
        self.sheet.warnings += [
            f"{row.line} ({row.id or row.name or 'assay'}): {warning}" for warning in warnings
        ]
        return [replace(row, assay=assay)]

    def _single_result(self, record: FilledRow, units: Units, part: RunSetting) -> list[ResultRow]:
        """Return the result of a row that has at most one, or nothing if the row is left out."""
        if record.cells.keys() <= self._template_keys:
            return []
        vessel: Vessel = (None, None)
        if self._has_vessel:
            vessel = read_vessel(record, units)
        rate = self._rate(record, units, vessel)
        remarks = []
        if self.context:
            remarks = list(map(keyword, self.context.labels(record)))
        status = record.cells.get("status", "")
        if rate and rate.value == 0 and any(map(outcomes.says_pending, [status, *remarks])):
            rate = None  # A placeholder.
        elif rate and remarks:
            if any(map(_MEAN_OF.match, remarks)) and self._seen[record.cells.get("id")] > 1:
                self.sheet.leave_out(record.line, SUMMARY, record.cells.values())
                return []
            if rate.value and any(map(_UNDER_LIMIT.fullmatch, remarks)):
                rate = replace(rate, bound="<")
        self._seen[record.cells.get("id")] += 1
        row = self._build_result(record, rate, vessel, part)
        if row.control and not rate:
            self.sheet.leave_out(record.line, "a control with no rate", record.cells.values())
            return []
        if row.control and self.literature:
            self.sheet.leave_out(record.line, "another lab's control", record.cells.values())
            return []
        return [row]

    def _settle_undetected(self, record: FilledRow) -> None:
        """Put the answer in place of "n.d.", which some write for not detected and some for not done."""
        words = record.cells["rate"]
        meaning = self.sheet.asked.meaning_of(words)
        if meaning == SKIP:
            self.sheet.leave_out(record.line, "no rate, as answered", record.cells.values())
            del record.cells["rate"]
        elif meaning and meaning.startswith("<"):
            record.cells["rate"] = meaning
            record.decimals = record.decimals | {"rate": None}  # It was typed, and not saved with the sheet.
        else:
            fix = (
                f"If none was found, pass {answer_option(words, '<…')}, with the detection limit in the "
                f"column's unit in place of the dots. If it was not measured, pass "
                f"{answer_option(words, SKIP)}."
            )
            raise question(words, f"{quoted(words)} gives no number.", fix)

    def _rate(self, record: FilledRow, units: Units, vessel: Vessel) -> Rate | None:
        """Return the row's rate, or None if it has none. An unreadable one is refused, except a control's."""
        try:
            if not self.pool and says_undetected(record.cells.get("rate", "")):
                self._settle_undetected(record)
            if "rate" not in record.cells:
                return None
            if self.pool:
                return read_value(record, units)
            rate = read_rate(record, units, vessel, self.reaction)
            if dilution := read_dilution(record):
                return within_limit(rate.times(exact(dilution)))
            return rate
        except LabError:
            if self._control(record):
                return None
            raise

    def _control(self, record: FilledRow) -> str:
        """Return what was run in place of a candidate, or "" for an ordinary row."""
        get = record.cells.get
        label = get("id") or get("name") or get("sample", "")
        if self.pool and (self.pool.has_id(label) or any(map(get, self._parts))):
            return ""
        if self.sheet.is_export:
            if self.literature or get("amine") or label.removeprefix("COF-").isdigit():
                return ""
            return label
        if self.context and (blank := next(filter(is_blank_run, self.context.labels(record)), "")):
            if blank == label:
                return blank
            return f"{blank} for {label}"
        if any(map(get, self._structures)) or label.removeprefix("COF-").isdigit():
            return ""
        return label if is_control(label) else ""

    def _build_result(
        self, record: FilledRow, rate: Rate | None, vessel: Vessel, part: RunSetting
    ) -> ResultRow:
        """Return the result, with all that its row says of the candidate, the conditions and the sample."""
        get = record.cells.get
        written = tuple(map(get, self._naming))
        material = self._materials.get(written)
        if material is None:
            material = self._materials[written] = self._material(record)
        control = self._control(record)
        parts = self._pool_parts(record)
        has_structure = material.unit or material.amine or material.aldehyde or material.monomers
        if not (material.id or has_structure or control or parts):
            fix = "Give an id, its monomers or a repeat unit, or delete the row."
            if self.pool:
                fix = "Give an id, or delete the row."
            raise LabError("The row does not say what was measured.", fix)
        conditions, cycle = self._setting(record, part, is_result=bool(rate and not control))
        volume, mass = vessel
        if volume and mass and conditions.loading is None:
            conditions = _with_loading(conditions, volume, mass)
        if control and not self.pool:
            conditions = conditions.over(named_in(control))
        elif rate and not (self.literature or self.reaction.control(conditions)):
            self._ask_if_doubted(record, conditions)
        if rate and rate.value and "status" in record.cells and not self.pool:
            self._details.take_amorphous(record)
        failure = self._failure(record, rate)
        properties, recipe, pxrd, note = self._details.read(record, is_failure=failure is not None)
        bands = None
        if self.band_units:
            bands = self._bands(record)
        record_number = None
        if "record" in record.cells and _RECORD.fullmatch(record.cells["record"]):
            record_number = int(record.cells["record"])
        candidate_id = "" if control else material.id
        return ResultRow(
            line=record.line,
            id=candidate_id,
            amine=material.amine,
            aldehyde=material.aldehyde,
            monomers=material.monomers,
            places=material.places,
            ratio=material.ratio,
            unit=material.unit,
            linkage=material.linkage,
            name=material.name,
            control=control,
            parts=parts,
            rate=rate,
            conditions=conditions,
            sample=get("sample", ""),
            note=note,
            cycle=cycle,
            failure=failure,
            properties=properties,
            recipe=recipe,
            pxrd=pxrd,
            bands=bands,
            doi=material.doi,
            by=get("by", ""),
            date=get("date", ""),
            record=record_number,
        )

    def _material(self, record: FilledRow) -> _Material:
        get = record.cells.get
        amine, aldehyde, unit = map(_molecule, (get("amine"), get("aldehyde"), get("repeat_unit")))
        id = get("id", "")
        monomers = self._other_monomers(record, has_pair=bool(amine and aldehyde))
        # A name that looks like an id is never taken for one. In a literature table it becomes a question.
        is_name_usable = "name" in record.cells and (
            self.literature or cof_number(record.cells["name"]) is None
        )
        if is_name_usable and not (id or unit or amine or aldehyde or monomers):
            id = record.cells["name"]
        if not self.pool:
            id, _ = split_id(id)
        cells = {"amine": amine, "aldehyde": aldehyde, **monomers}
        return _Material(
            id=id,
            amine=amine,
            aldehyde=aldehyde,
            monomers=tuple(monomers.values()),
            places=tuple(self.sheet.columns[key].place for key, text in cells.items() if text),
            ratio=record.stated("ratio"),
            unit=unit,
            linkage=record.stated("linkage"),
            name=record.stated("name"),
            doi=_doi(record.stated("doi")),
        )

    def _other_monomers(self, record: FilledRow, *, has_pair: bool) -> dict[str, str]:
        """Return the other monomers by key, without a cell of all the monomers that restates them."""
        cells = {key: text for key in self._monomers if (text := record.stated(key))}
        if has_pair or len(cells) > 1:
            cells.pop("monomers", None)
        return cells

    def _ask_if_doubted(self, record: FilledRow, conditions: Conditions) -> None:
        """Ask about a rate if some text says that it may not be an ordinary result."""
        if not self.context:
            return
        for statement in self.context.statements(record):
            if statement.objection:
                raise statement.objection.with_traceback(None)
        # A section of scavenger tests is in order once its rows name their agent.
        if not (conditions.agent_fraction or conditions.agent_molarity):
            self._check_section(record.section or self.sheet.title)

    def _setting(self, record: FilledRow, part: RunSetting, *, is_result: bool) -> RunSetting:
        cycle = read_cycle(record)
        if not self.context:
            return RunSetting(cycle=cycle)
        return self.context.setting(record, part, cycle, is_result=is_result)

    def _pool_parts(self, record: FilledRow) -> Mapping[str, str | float]:
        if not self._parts:
            return _NO_PARTS
        parts: dict[str, str | float] = {}
        for key in self._parts:
            if text := record.stated(key):
                is_number = self.sheet.columns[key].field.accepts_unit
                if is_number:
                    parts[key[1:]] = split_quantity(text, record.decimals[key])[0]
                else:
                    parts[key[1:]] = text
        return parts

    def _failure(self, record: FilledRow, rate: Rate | None) -> Failure | None:
        if self.sheet.is_export and record.cells.keys() >= {"status", "reason"}:
            return outcomes.parse_outcome(record.cells["status"])._replace(reason=record.cells["reason"])
        return outcomes.failure(record.cells, has_result=rate is not None)

    def _bands(self, record: FilledRow) -> Bands | None:
        flag = record.cells.get("computed", "")
        cells = record.cells
        if outcomes.is_yes(flag) or is_computed(flag):
            cells = cells | {"method": "computed"}
        return read_bands(cells, self.band_units, record.decimals)


def _band_units(sheet: Sheet) -> dict[str, str]:
    """Return the unit of each column of band data, by key."""
    units = {}
    for key in BANDS:
        if column := sheet.columns.get(key):
            units[key] = column.unit
            # "DFT gap (eV)" says in its name what other headings say beside the unit.
            if is_computed(column.heading):
                units[key] += " computed"
    return units


def _check_skipped_readings(sheet: Sheet) -> None:
    """Refuse to skip a raw reading whose row gives the COF, mass or conditions of the readings under it."""
    shared = [
        column
        for key, column in sheet.columns.items()
        if key not in ("time", "h2o2") and not key.startswith(("note", "remark"))
    ]
    for skipped in sheet.skipped_rows:
        below = next((row for row in sheet.rows if row.line > skipped.line), None)
        if not below:
            continue
        filled = [column for column in shared if skipped.cells[column.place]]
        lost = [quoted(column.name) for column in filled if not below.cells[column.place]]
        if lost:
            cause = f"The readings under this row rely on it for {', '.join(lost)}, so it cannot be skipped."
            fix = "Skip the whole assay, or empty just this reading's cell in the file."
            sheet.problems.append(BadRow(sheet.line(skipped.line), cause, fix))


def _curve_for(sheet: Sheet, expected: CampaignFacts) -> CalibrationCurve | None:
    """Return the calibration curve for a sheet of absorbances, and note it on their column."""
    column = sheet.columns.get("h2o2")
    if not column or column.field.key != ABSORBANCE:
        return None
    try:
        curve = choose_curve(expected.curves, expected.curve, wavelength_in(column.heading))
    except LabError as error:
        raise LabError(
            f"{sheet.name} has a column {quoted(column.heading)}. {error.cause}", error.fix
        ) from None
    shown = replace(column.field, shown=ABSORBANCE)
    sheet.columns["h2o2"] = column._replace(field=shown, unit="", part=f"curve {quoted(curve.name)}")
    return curve


def _move_words_from_result(cells: dict[str, str], key: str) -> None:
    """Take words that stand in place of a result out of its cell: it is pending, or it failed."""
    if key in cells and not cells[key][0].isdigit():
        if outcomes.is_pending(cells[key]):
            del cells[key]
        elif outcomes.names_failure(cells[key]):
            cells["failed_result"] = cells.pop(key)


@lru_cache(maxsize=256)
def _with_loading(conditions: Conditions, volume_ml: float, mass_mg: float) -> Conditions:
    return replace(conditions, loading=scaled(mass_mg, 1 / exact(volume_ml)))


@lru_cache(maxsize=1024)
def _molecule(text: str | None) -> str:
    if text and not is_blank(text):
        return checked_smiles(text, "SMILES")
    return ""


def _doi(text: str) -> str:
    """Return the DOI alone and in lower case. Other citations are kept, since they tell sources apart."""
    if doi := _DOI.search(unquote(text)):
        return doi[0].rstrip(".,;").casefold()
    return " ".join(text.split())
