"""The headings that a results sheet can have."""

from coflab.tables.assay import is_concentration_unit
from coflab.tables.conditions import is_fraction_unit, is_percent
from coflab.tables.headings import Field, no_unit
from coflab.tables.potentials import is_band_unit
from coflab.tables.rates import is_rate_unit
from coflab.tables.spelling import keyword
from coflab.tables.units import LOADING, MASS, TIME, VOLUME

CONDITIONS = ("agent", "agent_fraction", "gas", "ph", "light", "loading")
BANDS = ("cb", "vb", "gap")
FOLDED = {"recipe": "recipe", "pxrd": "PXRD", "bet": "BET"}  # Columns that join the note, and their labels.

_H2O2 = r"(h2o2|hydrogen peroxide|peroxide)"
_MEAN = r"((mean|average|avg|measured|initial|specific|photocatalytic) )*"
_RATE = (
    rf"{_MEAN}({_H2O2} )?((production|generation|evolution|formation|yield) )?"
    r"(rates?|yield|activity|productivity|production|results?|value|measurement)"
    rf"( (of )?{_H2O2}( production)?)?( mean| average| avg)?"
)
_ERROR = r"(±|error|err|sd|s d|std|st ?dev|std dev|standard (deviation|error)|sem|se|uncertainty|sigma)"
_AGENT = r"(sacrificial( (re)?agent| donor)?|agent|(hole )?scavenger|electron donor|sa)"
_ORIGIN = r"((dft|calc|calculated|computed|measured|experimental|optical) )?"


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
]
POOL_FIELDS = [
    Field("id", r"(candidate )?id|identifier"),
    Field("id", r"candidate|name"),
    Field("rate", rf"{_MEAN}(value|result|target|measurement|response|yield|rate|score|measured)", any_unit),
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
    Field("amine", r"amine( monomer| name| id)?"),
    Field("aldehyde", r"aldehyde smiles|smiles (of )?aldehyde"),
    Field("aldehyde", r"aldehyde( monomer| name| id)?"),
    Field("unit", r"repeat(ing)? unit( smiles)?|unit smiles|smiles (of )?repeat unit"),
    Field("unit", r"((cof|canonical) )?smiles"),
    Field("rate", _RATE, is_rate_unit),
    Field("rate", rf"{_H2O2}|measured|mean|average", is_rate_unit, needs_unit=True),
    Field("error", rf"({_RATE} )?{_ERROR}", _is_error_unit),
    Field("result_unit", r"((rate|yield|value|result|h2o2) )?units?"),
    Field("time", r"((irradiation|reaction|illumination) )?time", TIME.accepts),
    Field("time", r"t|duration", TIME.accepts),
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
    Field("ph", r"p ?h( value)?", no_unit),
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
    Field("bet", r"(s ?)?bet( surface)?( area)?|surface area", any_unit),
    *_SHARED,
]
