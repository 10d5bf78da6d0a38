"""Turning the records of a results sheet into results."""

import gc
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import unquote

from coflab.domain.conditions import Conditions
from coflab.domain.numbers import split_quantity
from coflab.domain.rates import Rate, says_undetected, within_limit
from coflab.domain.raw_assay import (
    Assay,
    Curve,
    assay_rate,
    calibrated,
    choose_curve,
    parse_absorbance,
    wavelength_in,
)
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.domain.units import TIME, exact, scaled
from coflab.errors import LabError
from coflab.sheets.formats.grid import SUMMARY
from coflab.sheets.monomers import checked_smiles
from coflab.sheets.results import labels, values
from coflab.sheets.results import statements as doubts
from coflab.sheets.results.blanks import settle_blanks
from coflab.sheets.results.columns import NO_RESULT, results_layout, settle_columns
from coflab.sheets.results.context import Context
from coflab.sheets.results.extras import Extras
from coflab.sheets.results.fields import ABSORBANCE, BANDS, MONOMERS, Expected, PoolColumns
from coflab.sheets.results.heading import Part
from coflab.sheets.results.measured import Result, two_results
from coflab.sheets.results.repeats import Repeats, Run
from coflab.sheets.results.result_row import Restated, ResultRow
from coflab.sheets.results.series import Point, Series, group_readings
from coflab.sheets.results.unit_clues import ASSUMED
from coflab.sheets.results.values import Units, Vessel
from coflab.sheets.table.reading import SKIP, Asked, answer_option, question
from coflab.sheets.table.sheet import FilledRow, Sheet
from coflab.sheets.table.table import Table, read_table
from coflab.sheets.values import outcomes
from coflab.sheets.values.conditions import AMOUNTS, CONDITIONS
from coflab.sheets.values.ids import cof_number
from coflab.sheets.values.outcomes import Failure
from coflab.sheets.values.potentials import Bands, is_computed, read_bands

# A row with nothing but these is a template's, filled in ahead of its COF.
_OF_AN_ASSAY = ("time", "volume", "mass", "dilution", "blank", "conditions", *CONDITIONS, *AMOUNTS)
_SETTING = {"campaign", "unit", "by", "date", "comment", *_OF_AN_ASSAY}
_ONCE_A_ROW = {"failed", "status", *BANDS}
_DOI = re.compile(r"10\.[0-9]{4,9}/\S+")
_MEAN_OF = re.compile(r"(mean|average|avg)( of (the )?(\w+ )?(above|rows|runs above)|$)")
_UNDER_LIMIT = re.compile(r"(below |under |< ?)(the )?(lod|loq|dl|detection limit)|bdl")
_NO_PART, _USUAL = Part(), Expected()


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
    path: str | Path,
    asked: Asked | None = None,
    *,
    pool: PoolColumns | None = None,
    literature: bool = False,
    expected: Expected = _USUAL,
) -> Table[ResultRow]:
    """A row for each value of a replicate, and one for all the readings of a raw assay."""
    restated, repeats = Restated(), Repeats()

    def rows(sheet: Sheet) -> list[ResultRow]:
        reader = _Reader(sheet, pool, literature=literature, expected=expected)
        fresh = restated.fresh(sheet, reader.rows())
        if not (pool or sheet.problems):
            repeats.check(sheet, reader.runs(fresh))
        return fresh

    return read_table(path, results_layout(pool, expected), asked, rows)


class _Reader:
    """Turns the records of one worksheet into rows."""

    def __init__(
        self, sheet: Sheet, pool: PoolColumns | None, *, literature: bool, expected: Expected
    ) -> None:
        self.sheet, self.pool, self.literature = sheet, pool, literature
        self.results = settle_columns(sheet, pool=pool is not None, literature=literature, expected=expected)
        self.reaction, self._curve = expected.reaction, _curve_for(sheet, expected)
        self.units = {
            key: "" if column.unit_from == ASSUMED else column.unit for key, column in sheet.columns.items()
        }
        self.context = None if pool else Context(sheet, literature=literature)
        if self.context:
            settle_blanks(sheet, self.context, expected.standard, literature=literature)
        # "DFT gap (eV)" says in its name what other headings say beside the unit.
        self.band_units = {
            key: column.unit + (" computed" if is_computed(column.heading) else "")
            for key in BANDS
            if (column := sheet.columns.get(key))
        }
        self._extras = Extras(sheet, pool=pool is not None, expected=expected)
        self._monomers = [key for key in MONOMERS if key in sheet.columns]
        self._parts = [key for key in sheet.columns if key.startswith(":")]
        self._template = _SETTING | {key for key in sheet.columns if key.startswith(("conditions", "remark"))}
        self._may_skip = SKIP in [*sheet.asked.now.words.values(), *sheet.asked.before.words.values()]
        self._points: list[Point] = []
        self._check_section = cache(lambda title: doubts.check_section(sheet, title, self.reaction))
        self._seen: Counter[str | None] = Counter()
        self._has_vessel = bool(sheet.columns.keys() & {"volume", "mass"})

    def rows(self) -> list[ResultRow]:
        sheet = self.sheet
        # A merged result is one measurement, not one for each row that it spans.
        read = sheet.read(self._entries, unmerged=["h2o2", *(result.key for result in self.results)])
        rows = [entry for entries in read for entry in entries if isinstance(entry, ResultRow)]
        points = self._points = [entry for entries in read for entry in entries if isinstance(entry, Point)]
        if any("h2o2" in point.record.cells and "rate" in point.record.cells for point in points):
            raise two_results(sheet, sheet.columns["rate"], sheet.columns["h2o2"])
        for series in group_readings(points):
            try:
                rows += self._assay(series)
            except LabError as error:
                sheet.problems.append(error.at(series.line))
        if not sheet.columns.keys() & {"rate", "h2o2"}:
            if not (self.band_units or self._extras.has_columns or any(row.failure for row in rows)):
                lack, fix = NO_RESULT
                raise LabError(f"{sheet.name} {lack}", fix)
            if any(texts for _, texts in sheet.unused()) and not sheet.is_export:
                sheet.warnings.append("No column was recognised as the rate. Name it, if any, with --column.")
        return sorted(rows, key=lambda row: row.line)

    def runs(self, rows: list[ResultRow]) -> Iterator[Run]:
        """The results and raw readings, each with what another must share to be its repeat."""
        for row in rows:
            if row.rate and not (row.control or row.conditions.control):
                cof = cof_number(row.id) or row.id.casefold(), row.amine, row.aldehyde, row.monomers, row.unit
                assay = cof, row.ratio, row.linkage, row.doi, row.conditions, row.cycle or 1
                yield Run(row.line, assay, row.rate.value)
        for point in self._points:
            if "id" in point.record.cells:
                yield Run(point.record.line, (point.label(), point.minutes), None)

    def _entries(self, record: FilledRow) -> list[ResultRow] | list[Point]:
        cells = record.cells
        if self.context:
            self.context.surroundings.take_marks(record)
        # Words that hold for just one of several results are looked at with that result.
        if self._may_skip and self._is_skipped(replace(record, result="") if self.results[1:] else record):
            return []
        if "quantity" in cells and not labels.names_the_rate(cells["quantity"], self.reaction):
            self.sheet.leave_out(record.line, f"not a rate of {self.reaction.product}", cells.values())
            return []
        if "named" in cells:
            self._extras.take_named(record)
        _take_words(cells, "h2o2")
        if "h2o2" in cells:
            self._reading(record, 1.0)  # A bad reading is reported on its own line.
            if "time" not in cells:
                raise LabError(f"The reading {quoted(cells['h2o2'])} has no time.", "Fill it in.")
        elif not record.stated("time") or self._given(record) or outcomes.failure(cells, has_result=False):
            return self._rates(record)
        # A time with no reading yet may still carry its series' COF and conditions.
        minutes = TIME.parse(cells["time"], self.units["time"], record.decimals["time"])
        setting = self._setting(record, _NO_PART, is_result=False)
        dilution = values.read_dilution(record)
        blank = parse_absorbance(cells["blank"]) if record.stated("blank") else None
        return [Point(record, minutes, *setting, *values.read_vessel(record, self.units), dilution, blank)]

    def _is_skipped(self, record: FilledRow) -> bool:
        """Whether the user has answered that such a result is left out, which the reading then says."""
        statements = self.context.statements(record) if self.context and self._may_skip else []
        if not any(statement.skips for statement in statements):
            return False
        self.sheet.leave_out(record.line, "skipped, as answered", record.cells.values())
        return True

    def _reading(self, record: FilledRow, volume_ml: float) -> float:
        """An absorbance, or µM."""
        if self._curve:
            return parse_absorbance(record.cells["h2o2"])
        return values.read_micromolar(record, self.units, volume_ml, self.reaction)

    def _given(self, record: FilledRow) -> list[Result]:
        given = [one for one in self.results if not outcomes.is_pending(record.cells.get(one.key, ""))]
        return [result for result in given if not result.is_mean] or given

    def _rates(self, record: FilledRow) -> list[ResultRow]:
        if len(self.results) <= 1:
            _take_words(record.cells, "rate")
            return self._row(record, self.units, self.results[0].part if self.results else _NO_PART)
        shared = {key: text for key, text in record.cells.items() if not key.startswith(("rate", "error"))}
        rows: list[ResultRow] = []
        for result in self._given(record):
            own = {"rate": result.key} | ({"error": result.error} if result.error in record.cells else {})
            cells = shared | {key: record.cells[column] for key, column in own.items()}
            marks = record.decimals | {key: record.decimals[column] for key, column in own.items()}
            units = self.units | {key: self.units[column] for key, column in own.items()}
            _take_words(cells, "rate")
            alone = FilledRow(record.line, cells, marks, record.section, result.key)
            found = [] if self._is_skipped(alone) else self._row(alone, units, result.part)
            rows += [row for row in found if row.rate or row not in rows]
            shared = {key: text for key, text in shared.items() if key not in _ONCE_A_ROW}
        return rows or self._row(replace(record, cells=shared), self.units, _NO_PART)

    def _assay(self, series: Series) -> list[ResultRow]:
        points = [point for point in series.readings if "h2o2" in point.record.cells]
        if not points:
            return self._row(series.as_record(), self.units, _NO_PART)
        volume, mass = series.vessel()
        minutes, dilutions = tuple(point.minutes for point in points), series.dilutions()
        readings = [self._reading(point.record, volume) for point in points]
        if self._curve:
            assay, doubted = calibrated(
                self._curve, minutes, readings, series.blanks(), dilutions, (volume, mass)
            )
        else:
            levels = tuple(map(scaled, readings, map(exact, dilutions)))
            assay, doubted = Assay(minutes, levels, volume, mass), []
        rate, warnings = assay_rate(assay, self.reaction.product)
        warnings += doubted
        row = self._described(series.as_record(), rate, (volume, mass), _NO_PART)
        self.sheet.warnings += [f"{row.line} ({row.id or row.name or 'assay'}): {one}" for one in warnings]
        return [replace(row, assay=assay)]

    def _row(self, record: FilledRow, units: Units, part: Part) -> list[ResultRow]:
        if record.cells.keys() <= self._template:
            return []
        vessel = values.read_vessel(record, units) if self._has_vessel else (None, None)
        try:
            if not self.pool and says_undetected(record.cells.get("rate", "")):
                self._settle_undetected(record)
            rate = self._rate(record, units, vessel) if "rate" in record.cells else None
        except LabError:
            if not self._control(record):
                raise
            rate = None
        remarks = [keyword(text) for text in self.context.labels(record)] if self.context else []
        status = record.cells.get("status", "")
        if rate and rate.value == 0 and any(map(outcomes.says_pending, [status, *remarks])):
            rate = None  # A placeholder.
        elif rate and any(map(_MEAN_OF.match, remarks)) and self._seen[record.cells.get("id")] > 1:
            self.sheet.leave_out(record.line, SUMMARY, record.cells.values())
            return []
        elif rate and rate.value and any(map(_UNDER_LIMIT.fullmatch, remarks)):
            rate = replace(rate, bound="<")
        self._seen[record.cells.get("id")] += 1
        row = self._described(record, rate, vessel, part)
        if row.control and (not rate or self.literature):
            reason = "another lab's control" if rate else "a control with no rate"
            self.sheet.leave_out(record.line, reason, record.cells.values())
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

    def _rate(self, record: FilledRow, units: Units, vessel: Vessel) -> Rate:
        if self.pool:
            return values.read_value(record, units)
        rate = values.read_rate(record, units, vessel, self.reaction)
        dilution = values.read_dilution(record)
        return within_limit(rate.times(exact(dilution))) if dilution else rate

    def _control(self, record: FilledRow) -> str:
        get = record.cells.get
        label = get("id") or get("name") or get("sample", "")
        if self.pool and (self.pool.has_id(label) or any(map(get, self._parts))):
            return ""
        if self.sheet.is_export:
            return "" if self.literature or get("amine") or label.removeprefix("COF-").isdigit() else label
        for text in filter(labels.is_blank_run, self.context.labels(record) if self.context else []):
            return text if text == label else f"{text} for {label}"
        is_cof = label.removeprefix("COF-").isdigit() or any(
            map(get, ("amine", "repeat_unit", *self._monomers))
        )
        return label if not is_cof and labels.is_control(label) else ""

    def _described(self, record: FilledRow, rate: Rate | None, vessel: Vessel, part: Part) -> ResultRow:
        get = record.cells.get
        amine, aldehyde, unit = map(_molecule, (get("amine"), get("aldehyde"), get("repeat_unit")))
        control, parts = self._control(record), self._pool_parts(record)
        id, monomers = get("id", ""), self._other_monomers(record, has_pair=bool(amine and aldehyde))
        pair = [key for key, smiles in (("amine", amine), ("aldehyde", aldehyde)) if smiles]
        # A name that looks like an id is never taken for one. In a literature table it becomes a question.
        is_name_usable = "name" in record.cells and (
            self.literature or cof_number(record.cells["name"]) is None
        )
        if is_name_usable and not (id or unit or amine or aldehyde or monomers):
            id = record.cells["name"]
        if not (id or unit or amine or aldehyde or monomers or control or parts):
            fix = f"Give an id{'' if self.pool else ', its monomers or a repeat unit'}, or delete the row."
            raise LabError("The row does not say what was measured.", fix)
        (conditions, cycle), (volume, mass) = (
            self._setting(record, part, is_result=bool(rate and not control)),
            vessel,
        )
        if volume and mass and conditions.loading is None:
            conditions = _loaded(conditions, volume, mass)
        if control and not self.pool:
            conditions = conditions.over(labels.named_in(control))
        elif rate and not (self.literature or self.reaction.control(conditions)):
            self._refuse_doubt(record, conditions)
        if rate and rate.value and "status" in record.cells and not self.pool:
            self._extras.take_amorphous(record)
        failure = self._failure(record, rate)
        properties, recipe, pxrd, note = self._extras.read(record, is_failure=failure is not None)
        return ResultRow(
            line=record.line,
            id="" if control else id if self.pool else labels.split_id(id)[0],
            amine=amine,
            aldehyde=aldehyde,
            monomers=tuple(monomers.values()),
            places=tuple(self.sheet.columns[key].place for key in (*pair, *monomers)),
            ratio=record.stated("ratio"),
            unit=unit,
            linkage=record.stated("linkage"),
            name=record.stated("name"),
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
            bands=self._bands(record) if self.band_units else None,
            doi=_doi(record.stated("doi")),
            by=get("by", ""),
            date=get("date", ""),
            record=int(number) if re.fullmatch("[0-9]{1,9}", number := get("record", "")) else None,
        )

    def _other_monomers(self, record: FilledRow, *, has_pair: bool) -> dict[str, str]:
        """A cell of all the monomers only restates the columns of each."""
        cells = {key: text for key in self._monomers if (text := record.stated(key))}
        if has_pair or len(cells) > 1:
            cells.pop("monomers", None)
        return cells

    def _refuse_doubt(self, record: FilledRow, conditions: Conditions) -> None:
        if not self.context:
            return
        for statement in self.context.statements(record):
            if statement.disowns:
                raise statement.disowns.with_traceback(None)
        # A section of scavenger tests is in order once its rows name their agent.
        if not (conditions.agent_fraction or conditions.agent_molarity):
            self._check_section(record.section or self.sheet.title)

    def _setting(self, record: FilledRow, part: Part, *, is_result: bool) -> Part:
        cycle = values.read_cycle(record)
        if not self.context:
            return Part(cycle=cycle)
        return self.context.setting(record, part, cycle, is_result=is_result)

    def _pool_parts(self, record: FilledRow) -> dict[str, str | float]:
        parts: dict[str, str | float] = {}
        for key in self._parts:
            if text := record.stated(key):
                is_number = self.sheet.columns[key].field.takes
                parts[key[1:]] = split_quantity(text, record.decimals[key])[0] if is_number else text
        return parts

    def _failure(self, record: FilledRow, rate: Rate | None) -> Failure | None:
        if self.sheet.is_export and record.cells.keys() >= {"status", "reason"}:
            return outcomes.parse_outcome(record.cells["status"])._replace(reason=record.cells["reason"])
        return outcomes.failure(record.cells, has_result=rate is not None)

    def _bands(self, record: FilledRow) -> Bands | None:
        flag = record.cells.get("computed", "")
        method = {"method": "computed"} if outcomes.is_yes(flag) or is_computed(flag) else {}
        return read_bands(record.cells | method, self.band_units, record.decimals)


def _curve_for(sheet: Sheet, expected: Expected) -> Curve | None:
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


def _take_words(cells: dict[str, str], key: str) -> None:
    """A result's cell may hold words in place of a number."""
    if key in cells and not cells[key][0].isdigit():
        if outcomes.is_pending(cells[key]):
            del cells[key]
        elif outcomes.names_failure(cells[key]):
            cells["failed_result"] = cells.pop(key)


@lru_cache(maxsize=256)
def _loaded(conditions: Conditions, volume_ml: float, mass_mg: float) -> Conditions:
    return replace(conditions, loading=scaled(mass_mg, 1 / exact(volume_ml)))


@lru_cache(maxsize=1024)
def _molecule(text: str | None) -> str:
    return checked_smiles(text, "SMILES") if text and not is_blank(text) else ""


def _doi(text: str) -> str:
    """The DOI alone and in lower case. Other citations are kept, since they still tell sources apart."""
    doi = _DOI.search(unquote(text)) if text else None
    return doi[0].rstrip(".,;").casefold() if doi else " ".join(text.split())
