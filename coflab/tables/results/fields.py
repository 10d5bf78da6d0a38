"""The headings that a results sheet can have."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from coflab.conditions import Conditions
from coflab.tables.sheets.headings import Field, no_unit
from coflab.tables.values.assay import is_concentration_unit
from coflab.tables.values.conditions import is_fraction_unit, is_percent
from coflab.tables.values.phrases import phrase_or_none
from coflab.tables.values.potentials import is_band_unit
from coflab.tables.values.rates import is_rate_unit
from coflab.tables.values.spelling import keyword
from coflab.tables.values.units import LOADING, MASS, TIME, VOLUME, looks_like_unit

BANDS = ("cb", "vb", "gap")
FOLDED = {"recipe": "recipe", "pxrd": "PXRD", "bet": "BET"}  # Columns that join the note, and their labels.

_BLOCK = "(monomer|linker|building block|precursor|component)"
# Columns of monomers besides "amine" and "aldehyde", in the order that a ratio takes them.
MONOMERS = {
    "monomer1": f"{_BLOCK} ?[1a]|node|knot|vertex|monomer",
    "monomer2": f"{_BLOCK} ?[2b]|linker|edge|strut",
    "amine2": "amine ?2|second amine",
    "aldehyde2": "aldehyde ?2|second aldehyde",
    "monomer3": f"{_BLOCK} ?[3c]|third monomer|comonomer",
    "methyl": "(activated )?methyl( monomer)?",
    "anhydride": "(di)?anhydride",
    "boronic": "boronic acid",
    "catechol": "catechol",
    "nitrile": "(di)?nitrile",
    "monomers": "monomers|building blocks",
}

_H2O2 = r"(h2o2|hydrogen peroxide|peroxide)"
_MEAN = r"((mean|average|avg|measured|initial|specific|photocatalytic|(blank |dark )?corrected|net|final) )*"
_RATE = (
    rf"{_MEAN}({_H2O2} )?((production|generation|evolution|formation|yield) )?"
    r"(rates?|hpr|yield|activity|productivity|production|results?|value|measurement)"
    rf"( (of )?{_H2O2}( production)?)?( mean| average| avg)?"
)
_ERROR = r"(±|error|err|sd|s d|std|st ?dev|std dev|standard (deviation|error)|sem|se|uncertainty|sigma)"
_REPEAT = r"rep|replicate|repeat|run|trial|test|exp|experiment|assay|measurement|sample|batch|r"
_REPLICATE = re.compile(rf"(({_REPEAT})[ #_.]*)?(1?[0-9]|[a-f]|i{{1,3}})|[0-9](st|nd|rd|th) ({_REPEAT})")
_CYCLE = re.compile(r"(?:re)?cycle[ #_.]*([1-9][0-9]?)|([1-9][0-9]?)(?:st|nd|rd|th) cycle")
_AGENT = r"(sacrificial( (re)?agent| donor)?|agent|(hole )?scavenger|electron donor|sa)"
_SHARE = r"(fraction|share|content|conc|concentration)"
_POOL_VALUE = rf"{_MEAN}(value|result|target|measurement|response|yield|rate|score|measured)|mean|average"
_CB = r"((e ?)?cbm?|conduction band|lumo)( (edge|minimum|potential|position))?"
_VB = r"((e ?)?vbm?|valence band|homo)( (edge|maximum|potential|position))?"
_ORIGIN = r"((dft|calc|calculated|computed|measured|experimental|optical) )?"


class Part(NamedTuple):
    """What sets one of several columns of results apart. A replicate has neither."""

    conditions: Conditions = Conditions()
    cycle: int | None = None


class PoolColumns(NamedTuple):
    """What the reader needs to know of a user's pool."""

    molecules: Sequence[str] = ()
    numbers: Sequence[str] = ()
    has_id: Callable[[str], bool] = lambda text: False
    categories: Sequence[str] = ()


def read_part(text: str) -> Part | None:
    words = keyword(text)
    if not words or _REPLICATE.fullmatch(words):
        return Part()
    if cycle := _CYCLE.fullmatch(words):
        return Part(cycle=int(cycle[1] or cycle[2]))
    conditions = phrase_or_none(text)
    return Part(conditions) if conditions and (conditions != Conditions() or words == "light") else None


def _is_part(text: str) -> bool:
    return read_part(text) is not None


def _is_replicate(text: str) -> bool:
    return read_part(text) == Part()


def _is_pool_unit(unit: str) -> bool:
    return not re.match(rf"(?i)#?(({_REPEAT})[ #_.]*)?1?[0-9]\b(?! ?/)", unit)


def any_unit(unit: str) -> bool:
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
    Field("record", r"record"),
    Field("unit", r"((rate|yield|value|result|h2o2) )?units?"),
]
_POOL_FIELDS = [
    Field("id", r"(candidate )?id|identifier"),
    Field("id", r"candidate|name"),
    Field("rate", _POOL_VALUE, _is_pool_unit, tells_apart=_is_replicate),
    Field("rate", _REPEAT, any_unit, tells_apart=_is_replicate, needs_part=True),
    Field("error", rf"((value|result|target|yield|rate) )?{_ERROR}", any_unit),
    *_SHARED,
]
COF_FIELDS = [
    Field("id", r"cof ?(id|no|nr|number|#)|candidate( id)?"),
    Field("id", r"cofs?"),
    Field("id", r"id|identifier"),
    Field("name", r"((cof|material|catalyst|photocatalyst) )?name"),
    Field("name", r"material|(photo)?catalyst|compound"),
    Field("amine", r"amine smiles|smiles (of )?amine"),
    Field("amine", r"(amine|hydrazide)( ?1| monomer| name| id)?"),
    Field("aldehyde", r"aldehyde smiles|smiles (of )?aldehyde"),
    Field("aldehyde", r"aldehyde( ?1| monomer| name| id)?"),
    *(Field(key, f"({names}) smiles|smiles (of )?({names})") for key, names in MONOMERS.items()),
    *(Field(key, f"({names})( name| id)?") for key, names in MONOMERS.items()),
    Field("ratio", r"((monomer|molar|mole|feed|linker) )?ratio"),
    Field("repeat_unit", r"repeat(ing)? unit( smiles)?|unit smiles|smiles (of )?repeat unit"),
    Field("linkage", r"(linkage|bond)( type)?"),
    Field("repeat_unit", r"((cof|canonical) )?smiles"),
    Field("rate", rf"{_RATE}|mean|average|avg", is_rate_unit, tells_apart=_is_part),
    Field("rate", rf"{_H2O2}|measured", is_rate_unit, needs_unit=True, tells_apart=_is_part),
    Field("rate", rf"{_REPEAT}|(re)?cycle", is_rate_unit, tells_apart=_is_part, needs_part=True),
    Field("rate", r"[0-9](st|nd|rd|th)", is_rate_unit, tells_apart=_is_part, needs_part=True),
    Field("quantity", r"variable|parameter|product|quantity|metric|analyte"),
    Field("rate", r".+", is_rate_unit, needs_unit=True, vague=True),
    Field("error", rf"({_RATE} )?{_ERROR}", _is_error_unit),
    Field("time", r"((irradiation|reaction|illumination) )?time", TIME.accepts),
    Field("time", r"t|duration", TIME.accepts),
    Field("h2o2", rf"(c |conc |concentration (of )?)?{_H2O2}( conc| concentration)?", is_concentration_unit),
    Field("h2o2", r"conc|concentration", is_concentration_unit),
    Field("h2o2", rf"c|amount|{_RATE}", is_concentration_unit, needs_unit=True),
    Field("volume", r"((reaction|solution|total|water) )?(volume|vol)|v", VOLUME.accepts),
    Field("mass", r"((photo)?catalyst|cat|cof) (mass|weight|amount)|mass (of )?catalyst|m cat", MASS.accepts),
    Field("mass", r"(photo)?catalyst( loading)?|cat|cof|loading|dosage", MASS.accepts, needs_unit=True),
    Field("mass", r"mass|weight|m", MASS.accepts),
    Field("dilution", r"dil(ution)?( factor)?|df|diluted", lambda unit: keyword(unit) in ("x", "×", "fold")),
    Field("conditions", r"((assay|reaction|test|experimental|photocatalysis) )?conditions?"),
    Field("agent", rf"{_AGENT}( name| type)?"),
    Field("agent_fraction", rf"{_AGENT} {_SHARE}|fraction", is_fraction_unit),
    Field("agent_fraction", _AGENT, is_fraction_unit, needs_unit=True),
    Field("gas", r"gas|atmosphere|(o2|oxygen)( (fraction|share|content))?", is_fraction_unit),
    Field("ph", r"((initial|solution|assay) )?p ?h( value)?", no_unit),
    Field("light", r"light( source)?|lamp|illumination"),
    Field("light", r"light|wavelength|λ", lambda unit: keyword(unit) == "nm"),
    Field("loading", r"(catalyst )?(loading|dosage)|catalyst conc(entration)?", LOADING.accepts),
    Field("loading", r"(photo)?catalyst", LOADING.accepts, needs_unit=True),
    Field("cb", _ORIGIN + _CB, is_band_unit),
    Field("vb", _ORIGIN + _VB, is_band_unit),
    Field("gap", rf"{_ORIGIN}((band ?)?gap|e ?g)", is_band_unit),
    Field("reference", r"(band|potential) (reference|scale)|reference (electrode|scale)|vs|versus"),
    Field("citation", r"reference|ref|scale"),
    Field("band_ph", r"(band|cb|vb|electrolyte|rhe) ph", no_unit),
    Field("method", r"(band )?method"),
    Field("computed", r"computed|calculated|dft"),
    Field("doi", r"((paper|source) )?doi"),
    Field("recipe", r"recipe|procedure|synthesis (conditions|method|notes?)"),
    Field("pxrd", r"p?xrd( notes?| result)?|crystallinity"),
    Field("bet", r"(s ?)?bet( surface)?( area)?|surface area", any_unit),
    *_SHARED,
]


def pool_fields(pool: PoolColumns) -> list[Field]:
    """A pool's own columns, under keys that start with a colon, and then those of any results."""
    own = [Field(f":{name}", name, exact=True) for name in [*pool.molecules, *pool.categories]]
    own += [Field(f":{name}", name, looks_like_unit, exact=True) for name in pool.numbers]
    own = [field for field in own if keyword(field.names) not in ("value", "sample", "note", "error", "id")]
    for name in pool.molecules:
        words = " ".join(re.findall(r"[^\W_]+", keyword(name)))
        alone = "|((canonical|isomeric) )?smiles" * (len(pool.molecules) == 1)
        own.append(Field(f":{name}", f"{words} smiles|smiles of {words}{alone}"))
    return [*own, *_POOL_FIELDS]
