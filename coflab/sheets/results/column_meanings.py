"""Deciding what each column of a results sheet holds: which names the COF, and which do not apply."""

import re
import shlex
from collections.abc import Sequence

from coflab.domain.reactions import Reaction
from coflab.domain.spelling import cof_number, counts_up, is_blank, keyword, plain, quoted
from coflab.domain.units import MASS, RATE_UNIT
from coflab.errors import LabError
from coflab.sheets.results.fields import (
    ABSORBANCE,
    BANDS,
    MONOMERS,
    PROPERTY,
    CampaignFacts,
    PoolColumns,
    are_ids,
    cof_fields,
    is_control,
    is_section,
    is_summary,
    names_the_rate,
    pool_fields,
    read_rate_heading,
    split_id,
)
from coflab.sheets.results.result_columns import (
    ASSUMED,
    Result,
    check_size,
    says_rate,
    settle_results,
    settle_units,
    time_in_title,
)
from coflab.sheets.results.row_conditions import fill_dittos
from coflab.sheets.results.sample_details import settle_properties, settle_recipe
from coflab.sheets.results.surrounding_text import check_titles, settle_unknown_columns
from coflab.sheets.table.layout import Column, Field, Layout, recognise
from coflab.sheets.table.sheet import Sheet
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
# The keys of which a sheet needs at least one, unless it holds raw readings.
_FINDINGS = {"rate", "failed", "status", *BANDS, PROPERTY, "pxrd", "recipe", "synthesis_solvent"}


def results_layout(pool: PoolColumns | None, expected: CampaignFacts) -> Layout:
    """Return the layout of a results sheet, for a user's pool or, if `pool` is None, for COFs."""
    if pool:
        fields = pool_fields(pool, expected)
        identities = ["id", *(f":{name}" for name in [*pool.molecules, *pool.numbers, *pool.categories])]
    else:
        fields = cof_fields(expected)
        identities = ["id", "repeat_unit", "amine", "name", "sample", *MONOMERS]
    is_id = (pool or PoolColumns()).has_id

    def is_usable(keys: set[str]) -> bool:
        return bool(keys.intersection(identities)) and _has_findings(keys)

    def is_certain(columns: Sequence[Column]) -> bool:
        keys = {column.field.key for column in columns}
        rates = [column for column in columns if column.field.key == "rate" and column.understood]
        return _is_raw(keys) or any(rate.field.is_literal or (not pool and says_rate(rate)) for rate in rates)

    def is_subtitle(text: str) -> bool:
        if is_id(text):
            return False
        if pool:
            return " " in text
        return is_section(text)

    def hint(headings: Sequence[str]) -> str:
        if pool:
            return _pool_hint(headings, pool, expected)
        return _cof_hint(headings, fields, identities)

    return Layout(
        fields=fields,
        identities=identities,
        is_usable=is_usable,
        advice=lambda keys: _advice(keys, identities, pool, expected),
        worksheets="measurements|results|bench sheet",
        exported=("controls", "failures", "bands", "properties", "syntheses"),
        attached=("assays", "quick tests", "tiers", "plates", "wells", "scans", "patterns", "spectra"),
        is_certain=is_certain,
        is_summary=lambda text: is_summary(text) and not is_id(text),
        is_section=is_subtitle,
        holds_ids=lambda cells: not pool and are_ids(cells),
        unit_in=lambda title: _unit_in_title(title, pool, expected.reaction),
        hint=hint,
    )


def _unit_in_title(title: str, pool: PoolColumns | None, reaction: Reaction) -> str:
    """Return the unit of rate that a title names, or "". A pool's results take no unit from a title."""
    if pool:
        return ""
    return read_rate_heading(plain(title[:200]), reaction).unit


def _advice(
    keys: set[str], identities: list[str], pool: PoolColumns | None, expected: CampaignFacts
) -> tuple[str, str]:
    """Return what a header with these keys lacks, and the fix."""
    if not keys.intersection(identities):
        others = _STRUCTURES
        if pool:
            others = " (or the pool's own columns)"
        if _has_findings(keys):
            fix = "Add one, or name it with $map HEADING=id."
        else:
            fix = "Name the column of ids with $map HEADING=id. Then name that of results with $column."
        return f'has no header row with a column "id"{others} and one for the result.', fix
    if keys & {"h2o2", ABSORBANCE}:
        fix = (
            'For readings, add a column "time (min)". For finished rates, name their column with $column, '
            f"and give their unit with $unit, such as mmol/h/g or {RATE_UNIT}."
        )
        if "h2o2" in keys:
            return f"has {expected.reaction.product} but no times.", fix
        return "has absorbances but no times.", fix
    if pool:
        return f"has no column {quoted(expected.objective)}.", "Name the result with $column."
    if "time" in keys:
        fix = (
            f'For absorbances, pass $map "HEADING={ABSORBANCE}". For concentrations, pass '
            '$map "HEADING=h2o2", and give their unit with $unit. For finished rates, pass '
            '$map "HEADING=rate".'
        )
        return "has times, but no column that is recognised as the readings.", fix
    return NO_RESULT


def _pool_hint(headings: Sequence[str], pool: PoolColumns, expected: CampaignFacts) -> str:
    """Return a sentence that offers each heading that looks like a result, or "" if none does."""
    ways = " or ".join(
        f"`--column {shlex.quote(heading)}`" for heading in headings if pool.is_result(heading)
    )
    if not ways:
        return ""
    return f" To read one as the {expected.objective}, pass {ways}."


def _cof_hint(headings: Sequence[str], fields: list[Field], identities: list[str]) -> str:
    """Return a sentence on where the ids may be, or "" if there is nothing to suggest."""
    if len(headings) > 2 and are_ids(headings[1:]):
        return " It has a column for each COF: transpose it, so that each has a row."
    columns = [recognise(place, heading, fields) for place, heading in enumerate(headings)]
    unknown = [heading for heading, column in zip(headings, columns, strict=True) if heading and not column]
    is_named = any(column and column.field.key in identities for column in columns)
    if unknown and not is_named:
        return f" Does {quoted(unknown[0])} say which COF was measured?"
    return ""


def _has_findings(keys: set[str]) -> bool:
    return _is_raw(keys) or bool(keys & _FINDINGS)


def _is_raw(keys: set[str]) -> bool:
    return "time" in keys and bool(keys & {"h2o2", ABSORBANCE})


def settle_columns(sheet: Sheet, *, pool: bool, literature: bool, expected: CampaignFacts) -> list[Result]:
    """Leave the sheet with one column for each meaning that applies, and return the columns of results."""
    if not sheet.is_export:
        sheet.drop("record")
    elif not literature and ("recorded" not in sheet.headings or "source" in sheet.headings):
        cause = f"{sheet.name} is a table of an export that restates other records, or holds another lab's."
        raise LabError(cause, "Import the export's measurements, properties, syntheses or failures instead.")
    if pool and sheet.campaign:
        _drop_own_headings(sheet)
    settle_properties(sheet, pool=pool, expected=expected)
    results = settle_results(sheet, pool=pool, expected=expected)
    if pool and "named" not in sheet.columns:
        unit = sheet.columns.pop("unit", None)
        if unit and len(set(filter(None, sheet.values(unit)))) > 1:
            cause = f"{sheet.name} has results in several units. A pool's are not converted."
            raise LabError(cause, "Use one.")
    if not pool:
        _settle_identity(sheet, literature=literature)
        _settle_others(sheet, expected.reaction, literature=literature)
        settle_recipe(sheet)
        if not sheet.is_export:
            _check_product(sheet, expected.reaction)
            check_titles(sheet, expected.reaction)
        for column, _ in sheet.unused():
            fill_dittos(sheet, column)
        settle_unknown_columns(sheet)
    settle_units(sheet, pool=pool)
    check_size(sheet, expected)
    _assume_units(sheet)
    return results


def _drop_own_headings(sheet: Sheet) -> None:
    """In a sheet that coflab wrote, do not take its headings for a pool's columns of the same names."""
    for key, columns in sheet.candidates.items():
        if key.startswith(":"):
            columns[:] = [column for column in columns if keyword(column.heading) != keyword(key[1:])]
            sheet.drop(key)
            if columns:
                sheet.columns[key] = columns[0]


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
    if not spelt and not has_structure and not any(column.field.is_literal for column in headed):
        named_ids = [key for key in ("name", "sample") if key in columns and _spells_ids(sheet, columns[key])]
        if named_ids:
            spelt = [*headed[:1], columns.pop(named_ids[0])]
    if not (spelt or headed):
        if not has_structure:
            _take_names_for_ids(sheet, literature=literature)
        return
    mapped = [column for column in headed if column.field.is_literal]
    columns["id"] = _choose_id_column(sheet, mapped or spelt or headed)


def _choose_id_column(sheet: Sheet, possible: list[Column]) -> Column:
    """Return the column of ids, and refuse rivals that disagree. Beside ids, row numbers are no rival."""
    spelt = [column for column in possible if _spells_ids(sheet, column)]
    if spelt:
        possible = [column for column in possible if column in spelt or not counts_up(_ids(sheet, column))]
    chosen, *rivals = possible
    for rival in rivals:
        if _ids(sheet, rival) != _ids(sheet, chosen):
            both = f"{quoted(chosen.heading)} and {quoted(rival.heading)}"
            fix = f"Name the right one, as with {rival.mapped_to('id')}."
            raise LabError(f"{sheet.name} has two columns that could be the id, {both}.", fix)
    return chosen


def _take_names_for_ids(sheet: Sheet, *, literature: bool) -> None:
    """Let the names or the samples say what was measured, in a sheet with no ids or structures."""
    columns = sheet.columns
    names = next((key for key in ("name", "sample") if key in columns), "")
    # In a literature table, a name that looks like an id becomes a question of its own.
    if names and (literature or not any(_ids(sheet, columns[names]))):
        columns["id"] = columns.pop(names)._replace(field=Field("id", "name"))
    if "id" not in columns:
        raise LabError(f"{sheet.name} does not say what was measured.", f'Add a column "id"{_STRUCTURES}.')


def _holds_names(sheet: Sheet, column: Column) -> bool:
    """Return whether a column "COF" holds published names. Beside TpPa-1, even COF-42 is a name."""
    cells = [cell for cell in sheet.values(column) if cell and not is_control(cell)]
    is_named = any(cof_number(split_id(cell)[0]) is None and "+" not in cell for cell in cells)
    return is_named and keyword(column.heading) in ("cof", "cofs") and not column.field.is_literal


def _ids(sheet: Sheet, column: Column) -> list[int | None]:
    return [cof_number(cell) for cell in sheet.values(column)]


def _spells_ids(sheet: Sheet, column: Column) -> bool:
    """Return whether any cell is an id written in full, such as COF-12."""
    return any(cell[:3].casefold() == "cof" and cof_number(cell) for cell in sheet.values(column))


def _settle_others(sheet: Sheet, reaction: Reaction, *, literature: bool) -> None:
    """Keep the columns whose meaning depends on the others only where they have it."""
    columns = sheet.columns
    _settle_citation(sheet, literature=literature)
    if "quantity" in columns:
        quantities = set(sheet.values(columns["quantity"]))
        if not any(names_the_rate(text, reaction) for text in quantities):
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


def _settle_citation(sheet: Sheet, *, literature: bool) -> None:
    """Decide from its cells whether a column such as "Reference" names a paper or an electrode."""
    columns = sheet.columns
    citation = columns.pop("citation", None)
    if not citation:
        return
    cells = {cell for cell in sheet.values(citation) if cell}
    if any(re.search(r"10\.\d{4}", cell) for cell in cells):
        columns.setdefault("doi", citation)
    elif columns.keys() & set(BANDS) and any(names_reference(cell) for cell in cells):
        columns.setdefault("reference", citation)
    elif literature and keyword(citation.heading) != "scale":
        columns.setdefault("doi", citation)


def _check_product(sheet: Sheet, reaction: Reaction) -> None:
    """Refuse a sheet whose only rates are of another product, since it belongs to another campaign."""
    if sheet.columns.keys() & {"rate", "h2o2", *BANDS}:
        return
    for column, texts in sheet.unused():
        if texts and reaction.rival_in(keyword(column.heading).replace("_", " ")):
            raise LabError(
                f"{sheet.name} has a column {quoted(column.heading)}, and this campaign is for "
                f"{reaction.product}.",
                "Start another campaign with `lab init $reaction NAME`. To keep it here beside the rate, "
                f"pass {column.mapped_to(PROPERTY)}. To leave it out, pass {column.mapped_to('ignore')}.",
            )


def _check_dilution(sheet: Sheet) -> None:
    """Ask about a dilution beside rates, which unlike raw readings have usually been corrected already."""
    column = sheet.columns.get("dilution")
    if not column or column.field.is_literal:
        return
    if not all(is_blank(cell) or _UNDILUTED.fullmatch(cell) for cell in sheet.values(column)):
        raise LabError(
            f"{sheet.name} has rates and a column {quoted(column.heading)}.",
            f"If the rates already allow for it, pass {column.mapped_to('ignore')}. To multiply them by it, "
            f"pass {column.mapped_to('dilution')}.",
        )
    sheet.drop("dilution")


def _assume_units(sheet: Sheet) -> None:
    """Give the usual unit to times, volumes and masses that have none, and warn of it."""
    for key, unit in _USUAL_UNITS.items():
        column = sheet.columns.get(key)
        if column and not column.unit and any(cell[-1:].isdigit() for cell in sheet.values(column)):
            where = ASSUMED
            if key == "time" and (titled := time_in_title(sheet)):
                unit, where = titled
            sheet.columns[key] = column._replace(unit=unit, unit_from=where)
    for key, column in sheet.columns.items():
        if column.unit_from == ASSUMED and not key.startswith("rate"):
            heading = quoted(column.heading)
            sheet.warnings.append(f"The column {heading} has no unit, so {column.unit} is assumed.")
