"""Which column of a results sheet holds the result, which the COF, and which do not apply."""

import re
from pathlib import Path

from coflab.errors import LabError
from coflab.tables.assay import is_concentration_unit
from coflab.tables.conditions import is_percent
from coflab.tables.headings import Column, Field
from coflab.tables.ids import cof_number
from coflab.tables.potentials import names_reference
from coflab.tables.rates import RATE_UNIT, is_rate_unit
from coflab.tables.result_fields import BANDS, COF_FIELDS, POOL_FIELDS, any_unit
from coflab.tables.sheet import Sheet
from coflab.tables.source import Layout
from coflab.tables.spelling import keyword, plain, quoted
from coflab.tables.units import MASS, parse_unit

NO_RESULT = 'has no column that is recognised as the result. Head it "rate", or name it with --column.'
_STRUCTURES = ' (or "amine SMILES" and "aldehyde SMILES", or "repeat unit")'
_DEFAULT_UNITS = {"time": "min", "h2o2": "µM", "volume": "mL", "mass": "mg"}


def open_results(path: str | Path, pool: bool, literature: bool, value_column: str | None) -> Sheet:
    """The sheet, with one column for each meaning and no column that does not apply."""
    sheet = Sheet(path, _layout(pool, value_column))
    _settle_result(sheet, pool, value_column)
    if not pool:
        _check_rate_unit(sheet)
        _settle_identity(sheet, literature)
        _settle_context(sheet)
        _warn_of_assumed_units(sheet)
    return sheet


def two_results(sheet: Sheet, first: str, second: str) -> LabError:
    return LabError(
        f"{sheet.name} has two columns that could be the result, {quoted(first)} and {quoted(second)}. "
        "Name the right one with --column."
    )


def _layout(pool: bool, value_column: str | None) -> Layout:
    fields = POOL_FIELDS if pool else COF_FIELDS
    if value_column:
        fields = [Field("rate", value_column, any_unit if pool else _is_result_unit, exact=True), *fields]
    identities = {"id"} if pool else {"id", "unit", "amine", "name", "sample"}

    def usable(keys: set[str]) -> bool:
        has_result = {"time", "h2o2"} <= keys or keys & {"rate", "failed", "status", *BANDS}
        return bool(keys & identities and has_result)

    def advice(keys: set[str]) -> str:
        if not keys & identities:
            others = "" if pool else _STRUCTURES
            return f'has no header row with a column "id"{others} and one for the result. Add one.'
        if value_column:
            return _not_found(value_column)
        if "h2o2" in keys:
            return f'has H2O2 but no times. Add a column "time (min)", or head a rate "rate ({RATE_UNIT})".'
        return NO_RESULT

    return Layout(fields, usable, advice, "measurements|results|bench sheet")


def _not_found(value_column: str) -> str:
    return f"has no column {quoted(value_column)}. Check the name given to --column."


def _is_result_unit(unit: str) -> bool:
    return is_rate_unit(unit) or (is_concentration_unit(unit) and not MASS.accepts(unit))


def _settle_result(sheet: Sheet, pool: bool, value_column: str | None) -> None:
    rates, levels = sheet.candidates.pop("rate", []), sheet.candidates.pop("h2o2", [])
    sheet.drop("rate", "h2o2")
    if value_column:
        rates, levels = [column for column in rates if column.field.exact], []
        if not rates:
            raise LabError(f"{sheet.name} {_not_found(value_column)}")
        if "time" in sheet.columns and _is_raw(rates[0]):
            rates, levels = [], rates
    else:
        rates = [column for column in rates if "predict" not in keyword(column.unit)]
        if not pool:
            # A yield in % or mg is that of the synthesis.
            rates = [c for c in rates if not (is_percent(c.unit) or MASS.accepts(c.unit))]
            levels = [c for c in levels if "time" in sheet.columns and not _is_product_mass(c)]
    for key, columns in (("rate", rates), ("h2o2", levels)):
        rivals = [column for column in columns if sheet.is_filled(column)]
        if len(rivals) > 1 and "status" not in sheet.columns:
            # Beside a rate, a "result" that holds only words is the outcome.
            worded = [c for c in rivals if keyword(c.heading) == "result" and not _has_digits(sheet, c)]
            for column in worded[:1]:
                rivals.remove(column)
                sheet.columns["status"] = column._replace(field=Field("status", "result"))
        if len(rivals) > 1:
            raise two_results(sheet, rivals[0].heading, rivals[1].heading)
        if columns:
            sheet.columns[key] = (rivals or columns)[0]
    if not levels:
        sheet.drop("time")
    if not rates:
        sheet.drop("error", "bound")


def _has_digits(sheet: Sheet, column: Column) -> bool:
    return any(re.search("[0-9]", cell) for cell in sheet.values(column))


def _is_raw(column: Column) -> bool:
    return is_concentration_unit(column.unit) or keyword(column.heading) in ("h2o2", "concentration")


def _is_product_mass(column: Column) -> bool:
    return MASS.accepts(column.unit) and "h2o2" not in keyword(column.heading)


def _check_rate_unit(sheet: Sheet) -> None:
    column = sheet.columns.get("rate")
    if not column:
        return
    if column.unit and not is_rate_unit(column.unit) and sheet.is_filled(column):
        raise LabError(
            f"In {sheet.name}, the heading {quoted(column.heading)} has no unit of rate. "
            f'Head the column like "rate ({RATE_UNIT})", or name another with --column.'
        )
    if not column.unit and "result_unit" not in sheet.columns:
        for cell in sheet.title:
            if (unit := _rate_unit_in(cell)) and parse_unit(unit) != parse_unit(RATE_UNIT):
                raise LabError(
                    f"In {sheet.name}, the title {quoted(cell)} gives a unit but the heading "
                    f'{quoted(column.heading)} does not. Add it there, as in "rate (mmol/h/g)".'
                )


def _rate_unit_in(title: str) -> str | None:
    start = re.search(r"(?i)(?<![a-z])([umn]?mol|[um][gm])(?![a-z])[^,;]{0,60}", plain(title))
    words = start[0].split() if start else []
    return next(filter(is_rate_unit, (" ".join(words[:count]) for count in range(len(words), 0, -1))), None)


def _settle_identity(sheet: Sheet, literature: bool) -> None:
    """Find the ids. An "ID" may be a row number, a "COF" a published name, and a "sample" the COF."""
    columns = sheet.columns
    has_structure = "unit" in columns or {"amine", "aldehyde"} <= columns.keys()
    headed = [column for column in sheet.candidates.pop("id", []) if sheet.is_filled(column)]
    if has_structure and (literature or len(headed) < 2):
        return
    spelt = [column for column in headed if _spells_ids(sheet, column)]
    if not spelt and not has_structure:
        labels = [key for key in ("name", "sample") if key in columns and _spells_ids(sheet, columns[key])]
        spelt = [*headed[:1], columns.pop(labels[0])] if labels else []
    if not (spelt or headed):
        if "id" not in columns and not has_structure:
            raise LabError(f'{sheet.name} does not say what was measured. Add a column "id"{_STRUCTURES}.')
        return
    columns["id"], *rivals = spelt or headed
    for rival in rivals:
        if list(map(cof_number, sheet.values(rival))) != list(map(cof_number, sheet.values(columns["id"]))):
            raise LabError(
                f"{sheet.name} has two columns that could be the id, {quoted(columns['id'].heading)} and "
                f"{quoted(rival.heading)}. Rename or delete the one that is not."
            )


def _spells_ids(sheet: Sheet, column: Column) -> bool:
    return any(cell[:3].casefold() == "cof" and cof_number(cell) for cell in sheet.values(column))


def _settle_context(sheet: Sheet) -> None:
    """Keep the columns whose meaning depends on the others only where they have it."""
    columns = sheet.columns
    if citation := columns.pop("citation", None):
        # "Reference" is an electrode in one table and a paper in the next.
        cells = {cell for cell in sheet.values(citation) if cell}
        if any(re.search(r"10\.\d{4}", cell) for cell in cells):
            columns.setdefault("doi", citation)
        elif any(names_reference(cell) for cell in cells):
            columns.setdefault("reference", citation)
    if not columns.keys() & set(BANDS):
        sheet.drop("reference", "band_ph", "method", "computed")
    if not columns.keys() & {"failed", "status"}:
        sheet.drop("reason")
    if "h2o2" not in columns:
        sheet.drop(*(key for key in ("volume", "mass") if key in columns and not columns[key].understood))
    elif "mass" not in columns and "name" in columns and "catalyst" in keyword(columns["name"].heading):
        columns["mass"] = columns.pop("name")._replace(field=Field("mass", "catalyst", MASS.accepts))


def _warn_of_assumed_units(sheet: Sheet) -> None:
    for key, unit in _DEFAULT_UNITS.items():
        column = sheet.columns.get(key)
        if not column or column.unit or (key == "h2o2" and "result_unit" in sheet.columns):
            continue
        if any(cell[-1:].isdigit() for cell in sheet.values(column)):
            sheet.warnings.append(f"The column {quoted(column.heading)} has no unit, so {unit} is assumed.")
