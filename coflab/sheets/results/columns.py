"""The columns of a results sheet: which holds the COF, and which do not apply."""

import re
import shlex
from collections.abc import Sequence

from coflab.domain.rates import RATE_UNIT
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import is_blank, keyword, plain, quoted
from coflab.domain.units import MASS
from coflab.errors import LabError
from coflab.sheets.results import labels, statements
from coflab.sheets.results.blanks import fill_dittos
from coflab.sheets.results.extras import settle_properties, settle_recipe
from coflab.sheets.results.fields import (
    ABSORBANCE,
    BANDS,
    MONOMERS,
    PROPERTY,
    Expected,
    PoolColumns,
    cof_fields,
    pool_fields,
)
from coflab.sheets.results.heading import read_rate_heading
from coflab.sheets.results.measured import Result, says_rate, settle_results
from coflab.sheets.results.other_columns import settle_other_columns
from coflab.sheets.results.unit_clues import ASSUMED, check_size, settle_units, time_in_title
from coflab.sheets.table.headings import Column, Field, Layout, recognise
from coflab.sheets.table.sheet import Sheet
from coflab.sheets.values.ids import cof_number, counts_up
from coflab.sheets.values.potentials import names_reference

NO_RESULT = "has no column that is recognised as the result.", 'Head it "rate", or name it with $column.'
_STRUCTURES = ' (or "amine SMILES" and "aldehyde SMILES", or "repeat unit")'
_UNDILUTED = re.compile(r"(?i)1([.,]0+)? ?[x×]?|none|no|neat")
_USUAL_UNITS = {
    "time": "min",
    "volume": "mL",
    "mass": "mg",
    "synthesis_time": "h",
    "synthesis_temperature": "°C",
}
_FINDINGS = {"rate", "failed", "status", *BANDS, PROPERTY, "pxrd", "recipe", "synthesis_solvent"}


def results_layout(pool: PoolColumns | None, expected: Expected) -> Layout:
    identities = ["id", "repeat_unit", "amine", "name", "sample", *MONOMERS]
    fields, others = pool_fields(pool, expected) if pool else cof_fields(expected), _STRUCTURES
    if pool:
        identities = ["id", *(f":{name}" for name in [*pool.molecules, *pool.numbers, *pool.categories])]
        others = " (or the pool's own columns)"

    def usable(keys: set[str]) -> bool:
        has_result = _is_raw(keys) or keys & _FINDINGS
        return bool(keys.intersection(identities) and has_result)

    def advice(keys: set[str]) -> tuple[str, str]:
        if not keys.intersection(identities):
            fix = "Add one, or name it with $map HEADING=id."
            if not (_is_raw(keys) or keys & _FINDINGS):
                fix = "Add one, or say which column is which with $map HEADING=id and $column."
            return f'has no header row with a column "id"{others} and one for the result.', fix
        if keys & {"h2o2", ABSORBANCE}:
            fix = (
                'For readings, add a column "time (min)". For finished rates, name their column with $column '
                f"and their unit with $unit, such as mmol/h/g or {RATE_UNIT}."
            )
            return f"has {expected.reaction.product if 'h2o2' in keys else 'absorbances'} but no times.", fix
        if pool:
            return f"has no column {quoted(expected.objective)}.", "Name the result with $column."
        if "time" in keys:
            fix = (
                f'Say what that column holds: $map "HEADING={ABSORBANCE}", $map '
                f'"HEADING={expected.reaction.product} (µM)" with its own unit, or for a finished rate '
                '$map "HEADING=rate".'
            )
            return "has times, but no column that is recognised as the readings.", fix
        return NO_RESULT

    def hint(headings: Sequence[str]) -> str:
        if pool:
            ways = " or ".join(
                f"`--column {shlex.quote(heading)}`" for heading in headings if pool.is_result(heading)
            )
            return f" To read one as the {expected.objective}, run this again with {ways}." if ways else ""
        if len(headings) > 2 and labels.are_ids(headings[1:]):
            return " It has a column for each COF: transpose it, so that each has a row."
        columns = [recognise(place, heading, fields) for place, heading in enumerate(headings)]
        unknown = [
            heading for heading, column in zip(headings, columns, strict=True) if heading and not column
        ]
        is_named = any(column and column.field.key in identities for column in columns)
        return f" Does {quoted(unknown[0])} say which COF was measured?" if unknown and not is_named else ""

    def certain(columns: Sequence[Column]) -> bool:
        keys = {column.field.key for column in columns}
        rates = [column for column in columns if column.field.key == "rate" and column.understood]
        return _is_raw(keys) or any(c.field.exact or (not pool and says_rate(c)) for c in rates)

    is_id = (pool or PoolColumns()).has_id
    return Layout(
        fields,
        identities,
        usable,
        advice,
        "measurements|results|bench sheet",
        certain,
        sums_up=lambda text: labels.sums_up(text) and not is_id(text),
        is_section=lambda text: not is_id(text) and (labels.is_section(text) if not pool else " " in text),
        holds_ids=lambda cells: not pool and labels.are_ids(cells),
        unit_in=lambda title: "" if pool else read_rate_heading(plain(title[:200]), expected.reaction).unit,
        hint=hint,
    )


def _is_raw(keys: set[str]) -> bool:
    return "time" in keys and bool(keys & {"h2o2", ABSORBANCE})


def settle_columns(sheet: Sheet, *, pool: bool, literature: bool, expected: Expected) -> list[Result]:
    """Leave the sheet with one column for each meaning, and with none that does not apply."""
    if not sheet.is_export:
        sheet.drop("record")
    elif not literature and ("recorded" not in sheet.headings or "source" in sheet.headings):
        cause = f"{sheet.name} is a table of an export that restates other records, or holds another lab's."
        raise LabError(cause, "Import the export's measurements, properties, syntheses or failures instead.")
    if pool and sheet.campaign:  # Our own headings may happen to be the names of a pool's columns.
        for key, columns in sheet.candidates.items():
            if key.startswith(":"):
                columns[:] = [column for column in columns if keyword(column.heading) != keyword(key[1:])]
                sheet.drop(key)
                if columns:
                    sheet.columns[key] = columns[0]
    settle_properties(sheet, pool=pool, expected=expected)
    results = settle_results(sheet, pool=pool, expected=expected)
    if (
        pool
        and "named" not in sheet.columns
        and (unit := sheet.columns.pop("unit", None))
        and len(set(filter(None, sheet.values(unit)))) > 1
    ):
        raise LabError(f"{sheet.name} has results in several units. A pool's are not converted.", "Use one.")
    if not pool:
        _settle_identity(sheet, literature=literature)
        _settle_others(sheet, expected.reaction, literature=literature)
        settle_recipe(sheet)
        if not sheet.is_export:
            _check_product(sheet, expected.reaction)
            statements.check_titles(sheet, expected.reaction)
        for column, _ in sheet.unused():
            fill_dittos(sheet, column)
        settle_other_columns(sheet)
    settle_units(sheet, pool=pool)
    check_size(sheet, expected)
    _assume_units(sheet)
    return results


def _settle_identity(sheet: Sheet, *, literature: bool) -> None:
    """Find the ids. An "ID" may be a row number, a "COF" a published name, and a "sample" the COF."""
    columns = sheet.columns
    has_structure = (
        bool(columns.keys() & {"repeat_unit", *MONOMERS}) or {"amine", "aldehyde"} <= columns.keys()
    )
    headed = [column for column in sheet.candidates.pop("id", []) if sheet.is_filled(column)]
    if has_structure and len(headed) == 1 and "name" not in columns and _holds_names(sheet, headed[0]):
        columns["name"] = columns.pop("id")._replace(field=Field("name", "cof"))
    if has_structure and (literature or len(headed) < 2):
        return
    spelt = [column for column in headed if _spells_ids(sheet, column)]
    if not spelt and not has_structure and not any(column.field.exact for column in headed):
        named_ids = [key for key in ("name", "sample") if key in columns and _spells_ids(sheet, columns[key])]
        spelt = [*headed[:1], columns.pop(named_ids[0])] if named_ids else []
    if not (spelt or headed):
        names = next((key for key in ("name", "sample") if key in columns), "")
        # In a literature table, a name that looks like an id becomes a question of its own.
        if names and not has_structure and (literature or not any(_ids(sheet, columns[names]))):
            columns["id"] = columns.pop(names)._replace(field=Field("id", "name"))
        if "id" not in columns and not has_structure:
            fix = f'Add a column "id"{_STRUCTURES}.'
            raise LabError(f"{sheet.name} does not say what was measured.", fix)
        return
    if named := [column for column in headed if column.field.exact]:
        headed = spelt = named
    ids = [one for one in spelt or headed if _spells_ids(sheet, one) or not counts_up(_ids(sheet, one))]
    columns["id"], *rivals = ids if any(_spells_ids(sheet, column) for column in ids) else spelt or headed
    for rival in rivals:
        if _ids(sheet, rival) != _ids(sheet, columns["id"]):
            both = f"{quoted(columns['id'].heading)} and {quoted(rival.heading)}"
            fix = f"Name the right one, as with {rival.mapped_to('id')}."
            raise LabError(f"{sheet.name} has two columns that could be the id, {both}.", fix)


def _holds_names(sheet: Sheet, column: Column) -> bool:
    """Under "COF", beside TpPa-1, even COF-42 is a name."""
    cells = [cell for cell in sheet.values(column) if cell and not labels.is_control(cell)]
    is_named = any(cof_number(labels.split_id(cell)[0]) is None and "+" not in cell for cell in cells)
    return is_named and keyword(column.heading) in ("cof", "cofs") and not column.field.exact


def _ids(sheet: Sheet, column: Column) -> list[int | None]:
    return [cof_number(cell) for cell in sheet.values(column)]


def _spells_ids(sheet: Sheet, column: Column) -> bool:
    return any(cell[:3].casefold() == "cof" and cof_number(cell) for cell in sheet.values(column))


def _settle_others(sheet: Sheet, reaction: Reaction, *, literature: bool) -> None:
    """Keep the columns whose meaning depends on the others only where they have it."""
    columns = sheet.columns
    if citation := columns.pop("citation", None):
        # "Reference" is an electrode in one table and a paper in the next.
        cells = {cell for cell in sheet.values(citation) if cell}
        if any(re.search(r"10\.\d{4}", cell) for cell in cells):
            columns.setdefault("doi", citation)
        elif columns.keys() & set(BANDS) and any(names_reference(cell) for cell in cells):
            columns.setdefault("reference", citation)
        elif literature and keyword(citation.heading) != "scale":
            columns.setdefault("doi", citation)
    quantities = set(sheet.values(columns["quantity"])) if "quantity" in columns else set()
    if not any(labels.names_the_rate(text, reaction) for text in quantities):
        sheet.drop("quantity")
    if "h2o2" not in columns or columns["h2o2"].field.key != ABSORBANCE:
        sheet.drop("blank")
    if not columns.keys() & set(BANDS):
        sheet.drop("reference", "band_ph", "method", "computed")
    if not columns.keys() & {"failed", "status"}:
        sheet.drop("reason")
    if "h2o2" not in columns:
        _check_dilution(sheet)
        sheet.drop(*(key for key in ("volume", "mass") if key in columns and not columns[key].understood))
    elif "mass" not in columns and "name" in columns and "catalyst" in keyword(columns["name"].heading):
        columns["mass"] = columns.pop("name")._replace(field=Field("mass", "catalyst", MASS.accepts))


def _check_product(sheet: Sheet, reaction: Reaction) -> None:
    """A sheet whose only rates are of something else belongs to another campaign."""
    for column, texts in [] if sheet.columns.keys() & {"rate", "h2o2", *BANDS} else sheet.unused():
        if texts and reaction.rival_in(keyword(column.heading).replace("_", " ")):
            raise LabError(
                f"{sheet.name} has a column {quoted(column.heading)}, and this campaign is for "
                f"{reaction.product}.",
                "Start another campaign with `lab init $reaction NAME`. To keep it here beside the rate, "
                f"pass {column.mapped_to(PROPERTY)}, and to leave it out, {column.mapped_to('ignore')}.",
            )


def _check_dilution(sheet: Sheet) -> None:
    """A reading is of the diluted sample, but a rate has usually been corrected already."""
    column = sheet.columns.get("dilution")
    if not column or column.field.exact:
        return
    if not all(is_blank(cell) or _UNDILUTED.fullmatch(cell) for cell in sheet.values(column)):
        raise LabError(
            f"{sheet.name} has rates and a column {quoted(column.heading)}.",
            f"If the rates already allow for it, pass {column.mapped_to('ignore')}. To multiply them by it, "
            f"pass {column.mapped_to('dilution')}.",
        )
    sheet.drop("dilution")


def _assume_units(sheet: Sheet) -> None:
    for key, unit in _USUAL_UNITS.items():
        column = sheet.columns.get(key)
        if column and not column.unit and any(cell[-1:].isdigit() for cell in sheet.values(column)):
            titled = time_in_title(sheet) if key == "time" else None
            unit, where = titled or (unit, ASSUMED)
            sheet.columns[key] = column._replace(unit=unit, unit_from=where)
    for key, column in sheet.columns.items():
        if column.unit_from == ASSUMED and not key.startswith("rate"):
            heading = quoted(column.heading)
            sheet.warnings.append(f"The column {heading} has no unit, so {column.unit} is assumed.")
