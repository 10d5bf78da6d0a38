"""The columns of a results sheet, and which of them holds the result."""

import re
from pathlib import Path

from coflab.errors import LabError
from coflab.tables.assay import is_concentration_unit
from coflab.tables.conditions import is_fraction_unit, is_percent
from coflab.tables.headings import Field, no_unit
from coflab.tables.ids import cof_number
from coflab.tables.potentials import is_band_unit
from coflab.tables.rates import RATE_UNIT, is_rate_unit
from coflab.tables.sheet import Sheet
from coflab.tables.source import Layout
from coflab.tables.spelling import keyword, plain, quoted
from coflab.tables.units import LOADING, MASS, TIME, VOLUME, parse_unit

CONDITIONS = ("agent", "agent_fraction", "gas", "ph", "light", "loading")
BANDS = ("cb", "vb", "gap")
FOLDED = {"recipe": "recipe", "pxrd": "PXRD", "bet": "BET"}  # Columns that join the note, and their labels.

_H2O2 = r"(h2o2|hydrogen peroxide|peroxide)"
_MEAN = r"((mean|average|avg|measured|initial|specific|photocatalytic) )*"
_RATE = (
    rf"{_MEAN}({_H2O2} )?((production|generation|evolution|formation|yield) )?"
    rf"(rates?|yield|activity|productivity|production|results?|value|measurement)( (of )?{_H2O2}( production)?)?"
    r"( mean| average| avg)?"
)
_ERROR = r"(±|error|err|sd|s d|std|st ?dev|std dev|standard (deviation|error)|sem|se|uncertainty|sigma)"
_AGENT = r"(sacrificial( (re)?agent| donor)?|agent|(hole )?scavenger|electron donor|sa)"
_ORIGIN = r"((dft|calc|calculated|computed|measured|experimental|optical) )?"


def _anything(unit: str) -> bool:
    return True


def _is_error_unit(unit: str) -> bool:
    return is_rate_unit(unit) or is_percent(unit)


_SHARED = [
    Field("sample", r"(sample|batch|synthesis)( (id|name|no|number|code|label|#))?"),
    Field("bound", r"bound|qualifier"),
    Field("cycle", r"(re)?cycle( (no|number|#))?|(recycling|reuse)( run| cycle)?", no_unit),
    Field("note", r"notes?|comments?|remarks?|observations?"),
    Field("failed", r"fail(ed|ure)?( (why|reason|because))?|why (it )?failed|reason for failure"),
    Field("status", r"status|outcome|state"),
    Field("reason", r"reason|why"),
    Field("by", r"((measured|made|recorded) )?by|operator|chemist|who|researcher|initials"),
    Field("campaign", r"campaign( id)?"),
]
_POOL = [
    Field("id", r"(candidate )?id|identifier"),
    Field("id", r"candidate|name"),
    Field("rate", rf"{_MEAN}(value|result|target|measurement|response|yield|rate|score|measured)", _anything),
    Field("error", rf"((value|result|target|yield|rate) )?{_ERROR}", _anything),
    *_SHARED,
]
_COF = [
    Field("id", r"cof ?(id|no|nr|number|#)|candidate( id)?"),
    Field("id", r"cofs?"),
    Field("id", r"id|identifier"),
    Field("name", r"((cof|material|catalyst|photocatalyst) )?name"),
    Field("name", r"material|(photo)?catalyst|compound"),
    Field("amine", r"amine smiles|smiles (of )?amine"),
    Field("amine", r"amine( monomer| name| id)?"),
    Field("aldehyde", r"aldehyde smiles|smiles (of )?aldehyde"),
    Field("aldehyde", r"aldehyde( monomer| name| id)?"),
    Field("unit", r"repeat(ing)? unit( smiles)?|unit smiles|smiles (of )?repeat unit"),
    Field("unit", r"((cof|canonical) )?smiles"),
    Field("rate", _RATE, is_rate_unit),
    Field("rate", rf"{_H2O2}|measured|mean|average", is_rate_unit, needs_unit=True),
    Field("error", rf"({_RATE} )?{_ERROR}", _is_error_unit),
    Field("result_unit", r"((rate|yield|value|result|h2o2) )?units?"),
    Field("time", r"((irradiation|reaction|illumination) )?time|t|duration", TIME.accepts),
    Field("h2o2", rf"(c |conc |concentration (of )?)?{_H2O2}( conc| concentration)?", is_concentration_unit),
    Field("h2o2", r"conc|concentration", is_concentration_unit),
    Field("h2o2", rf"c|amount|{_RATE}", is_concentration_unit, needs_unit=True),
    Field("volume", r"((reaction|solution|total|water) )?(volume|vol)|v", VOLUME.accepts),
    Field("mass", r"((photo)?catalyst|cat|cof) (mass|weight|amount)|mass (of )?catalyst|m cat", MASS.accepts),
    Field("mass", r"(photo)?catalyst( loading)?|cat|cof|loading|dosage", MASS.accepts, needs_unit=True),
    Field("mass", r"mass|weight|m", MASS.accepts),
    Field("agent", _AGENT),
    Field(
        "agent_fraction", rf"{_AGENT} (fraction|share|content|conc|concentration)|fraction", is_fraction_unit
    ),
    Field("agent_fraction", _AGENT, is_fraction_unit, needs_unit=True),
    Field("gas", r"gas|atmosphere|(o2|oxygen)( (fraction|share|content))?", is_fraction_unit),
    Field("ph", r"ph( value)?", no_unit),
    Field("light", r"light( source)?|lamp|illumination"),
    Field("light", r"light|wavelength|λ", lambda unit: keyword(unit) == "nm"),
    Field("loading", r"(catalyst )?(loading|dosage)|catalyst conc(entration)?", LOADING.accepts),
    Field("loading", r"(photo)?catalyst", LOADING.accepts, needs_unit=True),
    Field(
        "cb",
        rf"{_ORIGIN}((e ?)?cbm?|conduction band|lumo)( (edge|minimum|potential|position))?",
        is_band_unit,
    ),
    Field(
        "vb", rf"{_ORIGIN}((e ?)?vbm?|valence band|homo)( (edge|maximum|potential|position))?", is_band_unit
    ),
    Field("gap", rf"{_ORIGIN}((band ?)?gap|e ?g)", is_band_unit),
    Field("reference", r"(band|potential) (reference|scale)|reference (electrode|scale)|vs|versus"),
    Field("citation", r"reference|ref|scale"),
    Field("band_ph", r"(band|cb|vb|electrolyte|rhe) ph", no_unit),
    Field("method", r"(band )?method"),
    Field("computed", r"computed|calculated|dft"),
    Field("doi", r"((paper|source) )?doi"),
    Field("recipe", r"recipe|procedure|synthesis (conditions|method|notes?)"),
    Field("pxrd", r"p?xrd( notes?| result)?|crystallinity"),
    Field("bet", r"(s ?)?bet( surface)?( area)?|surface area", _anything),
    *_SHARED,
]


def open_results(path: str | Path, pool: bool, value_column: str | None) -> Sheet:
    """The sheet, with one column for each meaning and no column that does not apply."""
    named = (
        [Field("rate", value_column, _anything if pool else _is_result_unit, exact=True)]
        if value_column
        else []
    )
    identities = {"id"} if pool else {"id", "unit", "amine", "name", "sample"}

    def has_result(keys: set[str]) -> bool:
        return "rate" in keys or {"time", "h2o2"} <= keys or bool(keys & {*BANDS, "failed", "status"})

    def advice(keys: set[str]) -> str:
        if not keys & identities:
            others = "" if pool else ', or "amine SMILES" and "aldehyde SMILES", or "repeat unit"'
            return (
                f'has no header row that says which is which. It needs a column "id"{others}, and the result.'
            )
        if "h2o2" in keys:
            return f'has H2O2 but no times. Add a column "time (min)", or head it "rate ({RATE_UNIT})" if it is one.'
        return _NO_RESULT

    layout = Layout(
        [*named, *(_POOL if pool else _COF)],
        lambda keys: bool(keys & identities) and has_result(keys),
        advice,
        "measurements|results|bench sheet",
    )
    sheet = Sheet(path, layout)
    _settle_result(sheet, pool, value_column)
    if not pool:
        _settle_identity(sheet)
        _settle_context(sheet)
    return sheet


def no_result_column(sheet: Sheet) -> LabError:
    return LabError(f"{sheet.name} {_NO_RESULT}")


_NO_RESULT = 'has no column that is recognised as the result. Head it "rate", or name it with --column.'


def _is_result_unit(unit: str) -> bool:
    return is_rate_unit(unit) or (is_concentration_unit(unit) and not MASS.accepts(unit))


def _settle_result(sheet: Sheet, pool: bool, value_column: str | None) -> None:
    rates = sheet.candidates.get("rate", [])
    if value_column:
        rates = [column for column in rates if column.field.exact]
        if not rates:
            raise LabError(
                f"{sheet.name} has no column {quoted(value_column)}. Check the name given to --column."
            )
        sheet.drop("h2o2")
    elif not pool:
        # A yield in % or mg is that of the synthesis.
        rates = [c for c in rates if not (is_percent(c.unit) or MASS.accepts(c.unit))]
        sheet.candidates["h2o2"] = [c for c in sheet.candidates.get("h2o2", []) if not MASS.accepts(c.unit)]
        sheet.drop("h2o2")
        if sheet.candidates["h2o2"]:
            sheet.columns["h2o2"] = sheet.candidates["h2o2"][0]
    rivals = [column for column in rates if sheet.is_filled(column) and "predict" not in keyword(column.unit)]
    if len(rivals) > 1:
        raise two_results(sheet, rivals[0].heading, rivals[1].heading)
    sheet.drop("rate")
    sheet.candidates.pop("rate", None)
    if rates:
        column = (rivals or rates)[0]
        is_raw = not pool and "time" in sheet.columns and is_concentration_unit(column.unit)
        sheet.columns["h2o2" if is_raw else "rate"] = column
        if is_raw:
            sheet.candidates.pop("h2o2", None)
    if not {"time", "h2o2"} <= sheet.columns.keys():
        sheet.drop("time", "h2o2")
    if not pool and "rate" in sheet.columns:
        _check_rate_unit(sheet)


def two_results(sheet: Sheet, first: str, second: str) -> LabError:
    return LabError(
        f"{sheet.name} has two columns that could be the result, {quoted(first)} and {quoted(second)}. "
        "Name the right one with --column."
    )


def _check_rate_unit(sheet: Sheet) -> None:
    column = sheet.columns["rate"]
    if column.unit and not is_rate_unit(column.unit) and sheet.is_filled(column):
        raise LabError(
            f"In {sheet.name}, the heading {quoted(column.heading)} has no unit of rate. "
            f'Head the column like "rate ({RATE_UNIT})", or name another with --column.'
        )
    if column.unit or "result_unit" in sheet.columns:
        return
    for cell in sheet.title:
        unit = re.search(r"(?i)(?<![a-z])([umn]?mol|[um]g|[um]m)(?![a-z])[^,;]*", plain(cell))
        words = unit[0].split() if unit else []
        for stated in (" ".join(words[:count]) for count in range(min(len(words), 6), 0, -1)):
            if is_rate_unit(stated):
                if parse_unit(stated) != parse_unit(RATE_UNIT):
                    raise LabError(
                        f"In {sheet.name}, the title {quoted(cell)} gives a unit but the heading "
                        f'{quoted(column.heading)} does not. Add it there, as in "rate (mmol/h/g)".'
                    )
                break


def _settle_identity(sheet: Sheet) -> None:
    columns = sheet.columns
    if "id" in columns:
        # Of "ID" and "COF", either may be a row number or a published name.
        filled = [column for column in sheet.candidates["id"] if sheet.is_filled(column)]
        spelt = [
            c for c in filled if any("cof" in keyword(v) and cof_number(v) for v in sheet.values(c)[:50])
        ]
        rivals = spelt or filled
        numbers = [[cof_number(value) for value in sheet.values(c)] for c in rivals if len(rivals) > 1]
        if any(other != numbers[0] for other in numbers):
            raise LabError(
                f"{sheet.name} has two columns that could be the id, {quoted(rivals[0].heading)} and "
                f"{quoted(rivals[1].heading)}. Rename or delete the one that is not."
            )
        columns["id"] = (rivals or [columns["id"]])[0]
        del sheet.candidates["id"]
    elif not {"amine", "unit"} & columns.keys():
        key = "name" if "name" in columns else "sample"
        columns["id"] = columns.pop(key)


def _settle_context(sheet: Sheet) -> None:
    """Keep the columns whose meaning depends on the others only where they have it."""
    columns = sheet.columns
    if "citation" in columns:
        cells = [cell for cell in sheet.values(columns["citation"]) if cell]
        if any(is_band_unit(cell) for cell in cells[:50]):
            columns.setdefault("reference", columns["citation"])
        elif any(re.search(r"10\.\d{4}", cell) for cell in cells[:50]):
            columns.setdefault("doi", columns["citation"])
        sheet.drop("citation")
    if not columns.keys() & set(BANDS):
        sheet.drop("reference", "band_ph", "method", "computed")
    if "h2o2" in columns and "mass" not in columns and "name" in columns:
        if keyword(columns["name"].heading) in ("catalyst", "photocatalyst"):
            column = columns.pop("name")
            columns["mass"] = column._replace(field=Field("mass", "", MASS.accepts))
    if "rate" not in columns:
        sheet.drop("error", "bound")
    if not columns.keys() & {"failed", "status"}:
        sheet.drop("reason")
