"""The headings that a results sheet can have."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from coflab.domain.conditions import PURE_WATER, Conditions
from coflab.domain.properties import CRYSTALLINITY, KNOWN, Named, unit_in_heading, unit_key
from coflab.domain.rates import is_rate_unit
from coflab.domain.raw_assay import Curve, is_concentration_unit
from coflab.domain.reactions import H2O2, Reaction
from coflab.domain.spelling import keyword
from coflab.domain.units import LOADING, MASS, TIME, VOLUME, looks_like_unit
from coflab.sheets.results.heading import QUALIFIER, REPEAT, read_pool_heading, read_rate_heading
from coflab.sheets.table.headings import IGNORE, Field, no_unit
from coflab.sheets.values.conditions import (
    AGENTS,
    ANY_COCATALYST,
    is_fraction_unit,
    is_molar_unit,
    is_percent,
    is_weight_unit,
)
from coflab.sheets.values.potentials import is_band_unit

BANDS = ("cb", "vb", "gap")
PROPERTY, ABSORBANCE = "property", "absorbance"
_MAKING = "(synthesis|synthetic|recipe|solvothermal)"
# Columns that each give a part of a recipe, in the order that they are joined.
RECIPE_PARTS = {
    "synthesis_method": f"{_MAKING} (method|route)",
    "synthesis_solvent": f"{_MAKING} solvents?( system| mixture)?",
    "synthesis_catalyst": f"({_MAKING}|acid) catalyst|modulator",
    "synthesis_temperature": f"({_MAKING}|oven) (temperature|temp|t)",
    "synthesis_time": f"({_MAKING}|oven) (time|duration)",
}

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
    "monomers": f"{_BLOCK}s|{_BLOCK} (pair|combination)",
}

_MEAN = rf"(({QUALIFIER}) )*"
_ERROR = r"(±|error|err|sd|s d|std|st ?dev|std dev|standard (deviation|error)|sem|se|uncertainty|sigma)"
_ABS = r"(a|abs|absorbance|od)"
_AGENT = r"(sacrificial( (re)?agent| donor)?|agent|(hole )?scavenger|electron donor|sa)"
_SHARE = r"(fraction|share|content|conc|concentration)"
_POOL_VALUE = rf"{_MEAN}(value|result|target|measurement|response|yield|rate|score|measured)|mean|average"
_CB = r"((e ?)?cbm?|conduction band|lumo)( (edge|minimum|potential|position))?"
_VB = r"((e ?)?vbm?|valence band|homo)( (edge|maximum|potential|position))?"
_ORIGIN = r"((dft|calc|calculated|computed|measured|experimental|optical) )?"


class PoolColumns(NamedTuple):
    """What the reader needs to know of a user's pool."""

    molecules: Sequence[str] = ()
    numbers: Sequence[str] = ()
    has_id: Callable[[str], bool] = lambda text: False
    categories: Sequence[str] = ()
    is_result: Callable[[str], bool] = lambda heading: False  # Whether a heading looks like that of one.


class Kept(NamedTuple):
    """A property that the campaign has already."""

    name: str
    unit: str = ""
    is_objective: bool = False
    is_known: bool = False  # So it has a field of its own.


class Expected(NamedTuple):
    """What the reader needs to know of a campaign."""

    reaction: Reaction = H2O2
    objective: str = "rate"  # The one that a plain value is of.
    properties: Sequence[Kept] = ()
    curves: Sequence[Curve] = ()
    curve: str = ""  # The one that the user named.
    standard: Conditions = PURE_WATER
    typical: float | None = None  # The median of this lab's values, if it has any.


def _is_pool_unit(unit: str) -> bool:
    return not re.match(rf"(?i)#?(({REPEAT})[ #_.]*)?1?[0-9]\b(?! ?/)", unit)


def any_unit(unit: str) -> bool:
    return True


def _is_nanometres(unit: str) -> bool:
    return keyword(unit) == "nm"


def _is_in_nanometres(unit: str) -> bool:
    return (
        re.fullmatch(r"(@|at|λ ?=)? ?[0-9]{3}( ?nm)?\)?( \(?a\.? ?u\.?\)?)?|a\.? ?u", keyword(unit))
        is not None
    )


def _is_agent_amount(unit: str) -> bool:
    return is_fraction_unit(unit) or is_molar_unit(unit)


def _is_unit_of(name: str, rest: str) -> bool:
    return unit_in_heading(name, rest) is not None


def _may_be_unit(kept: str, unit: str) -> bool:
    """Another unit is refused later, rather than ignored. That of a rate makes the column a rate."""
    return unit_key(unit) == unit_key(kept) or (looks_like_unit(unit) and not is_rate_unit(unit))


def spelt(name: str) -> str:
    """A pattern for the words of a user's name, whatever signs stand among them."""
    return "".join(f"([%#±] )*{re.escape(word)} " for word in Named(name).key.split()).rstrip()


ABSORBANCE_FIELD = Field(
    ABSORBANCE,
    rf"{_ABS} ?[2-9][0-9]{{2}}( ?nm)?|(wl ?)?[2-9][0-9]{{2}}( 0)? ?(nm )?{_ABS}|{_ABS}",
    _is_in_nanometres,
)
_SHARED = [
    Field("sample", r"(sample|batch|synthesis)( (id|name|no|number|code|label|#))?"),
    Field("bound", r"bound|qualifier"),
    Field("cycle", r"((re)?cycle|(recycling|re ?use)( run| cycle)?)( (no|nr|number|#))?", no_unit),
    Field(
        "note",
        r"notes?|comments?|remarks?|observations?|remarques?|(be|an)merkung(en)?|notas?|uwagi|备注|備考",
    ),
    Field("failed", r"fail(ed|ure)?( (why|reason|because))?|why (it )?failed|reason for failure"),
    Field("status", r"status|outcome|state"),
    Field("reason", r"reason|why"),
    Field("by", r"((measured|made|recorded) )?by|operator|chemist|who|researcher|initials|analyst|person"),
    Field("date", r"((assay|measurement|test|run) )?date( measured)?|measured on|timestamp|datum"),
    Field(PROPERTY, PROPERTY, any_unit),
    Field(IGNORE, "starting point"),
    Field("campaign", r"campaign( id)?"),
    Field("record", r"record"),
    Field("unit", r"((rate|yield|value|result|h2o2) )?units?"),
]
_POOL_FIELDS = [
    Field("id", r"(candidate )?id|identifier"),
    Field("id", r"candidate|name"),
    Field("rate", _POOL_VALUE, _is_pool_unit, reads=read_pool_heading),
    Field("rate", REPEAT, any_unit, reads=read_pool_heading, needs_part=True),
    Field("error", rf"((value|result|target|yield|rate) )?{_ERROR}", any_unit),
    *_SHARED,
]


def cof_fields(expected: Expected) -> list[Field]:
    return _with_properties(_cof_fields(expected.reaction), expected)


def _cof_fields(reaction: Reaction) -> list[Field]:
    product, level = reaction.spelt, reaction.product.casefold()
    is_rate, is_level = (partial(one, reaction=reaction) for one in (is_rate_unit, is_concentration_unit))
    whole = partial(read_rate_heading, reaction=reaction)
    own = "" if reaction.is_own else f"{reaction.process}|"
    rate = (
        rf"{_MEAN}(({product}|{reaction.process}) )?((production|generation|evolution|formation|yield) )?"
        rf"(rates?|{own}yield|activity|productivity|production|evolution|results?|value"
        r"|measurement)"
        rf"( (of )?{product}( production| evolution)?)?( mean| average| avg)?"
    )
    solutes = f"({'|'.join(map(spelt, sorted({*AGENTS, *AGENTS.values()})))})"
    metals, amount = f"({ANY_COCATALYST})", "( (loading|content|amount|wt))"
    return [
        Field("id", r"cof ?(id|no|nr|number|#)|candidate( id)?"),
        Field("id", r"cofs?"),
        Field("id", r"id|identifier"),
        Field("name", r"((cof|material|catalyst|photocatalyst) )?name"),
        Field("name", r"material|(photo)?catalyst|compound"),
        Field("amine", r"amine smiles|smiles (of )?amine"),
        Field("amine", rf"(amine|hydrazide)( ?1| {_BLOCK}| node| name| id)?"),
        Field("amine", rf"{_BLOCK} (nh2|amine)"),
        Field("aldehyde", r"aldehyde smiles|smiles (of )?aldehyde"),
        Field("aldehyde", rf"aldehyde( ?1| {_BLOCK}| node| name| id)?"),
        Field("aldehyde", rf"{_BLOCK} (cho|aldehyde)"),
        *(Field(key, f"({names}) smiles|smiles (of )?({names})") for key, names in MONOMERS.items()),
        *(Field(key, f"({names})( name| id)?") for key, names in MONOMERS.items()),
        Field("ratio", r"((monomer|molar|mole|feed|linker) )?ratio"),
        Field("repeat_unit", r"repeat(ing)? unit( smiles)?|unit smiles|smiles (of )?repeat unit"),
        Field("linkage", r"(linkage|bond)( type)?"),
        Field("repeat_unit", r"((cof|canonical) )?smiles"),
        Field("rate", rf"{rate}|mean|average|avg", is_rate, reads=whole),
        Field("rate", rf"{product}|measured", is_rate, needs_unit=True, reads=whole),
        Field("rate", rf"{REPEAT}|(re)?cycle|reuse", is_rate, reads=whole, needs_part=True),
        Field("rate", r"[0-9](st|nd|rd|th)", is_rate, reads=whole, needs_part=True),
        Field("quantity", r"variable|parameter|product|quantity|metric|analyte"),
        Field("rate", "", is_rate, reads=whole, vague=True),
        Field("error", rf"({rate} )?{_ERROR}", lambda unit: is_rate(unit) or is_percent(unit)),
        Field("time", r"((irradiation|reaction|illumination) )?time", TIME.accepts),
        Field("time", r"t|duration", TIME.accepts),
        Field(
            "h2o2",
            rf"(c |conc |concentration (of )?)?{product}( conc| concentration)?",
            is_level,
            shown=level,
        ),
        Field("h2o2", r"conc|concentration", is_level, shown=level),
        Field(
            "h2o2",
            rf"c|amount|(total )?{product} (produced|formed)|{rate}",
            is_level,
            needs_unit=True,
            shown=level,
        ),
        ABSORBANCE_FIELD,
        Field("blank", r"((a|abs|reagent) )?blank( (a|abs|absorbance) ?([0-9]{3})?)?", _is_in_nanometres),
        Field("volume", r"((reaction|solution|total|water) )?(volume|vol)|v", VOLUME.accepts),
        Field(
            "mass", r"((photo)?catalyst|cat|cof) (mass|weight|amount)|mass (of )?catalyst|m cat", MASS.accepts
        ),
        Field("mass", r"(photo)?catalyst( loading)?|cat|cof|loading|dosage", MASS.accepts, needs_unit=True),
        Field("mass", r"mass|weight|m", MASS.accepts),
        Field(
            "dilution", r"dil(ution)?( factor)?|df|diluted", lambda unit: keyword(unit) in ("x", "×", "fold")
        ),
        Field(
            "conditions",
            r"((assay|reaction|test|experimental|photocatalysis) )?conditions?",
            shown="condition",
        ),
        Field("agent", rf"{_AGENT}( name| type)?"),
        Field("agent_fraction", rf"{_AGENT} {_SHARE}|fraction", _is_agent_amount),
        Field("agent_fraction", rf"{_AGENT}|{solutes}( {_SHARE})?", is_fraction_unit, needs_unit=True),
        Field("molarity", rf"{_AGENT}( molarity)?|{solutes}( {_SHARE})?", is_molar_unit, needs_unit=True),
        Field("agent_fraction", r"vol %|v v( %)?", no_unit, unit="vol%"),
        Field("water", r"water( (type|source|matrix|quality))?|(type|kind|source) of water"),
        Field("other", r"other conditions"),
        Field("cocatalyst", r"co ?catalyst( name| type)?"),
        Field("cocatalyst_wt", rf"(co ?catalyst|{metals}){amount}?", is_weight_unit, needs_unit=True),
        Field("co2", r"co2( (fraction|share|content))?", is_fraction_unit, needs_unit=True),
        Field("co2", r"co2 (fraction|share)", is_fraction_unit),
        Field(
            "gas",
            r"(purge )?gas|purged with|atmosphere|(o2|oxygen)( (fraction|share|content))?",
            is_fraction_unit,
        ),
        Field("ph", r"((initial|solution|assay) )?p ?h( value)?", no_unit),
        Field("light", r"light( source)?|lamp|illumination"),
        Field("light", r"light|((light|led|excitation|irradiation) )?wavelength|λ", _is_nanometres),
        Field("wavelength", r"aq[ye] (wavelength|λ)|(wavelength|λ) (of |for )?aq[ye]", _is_nanometres),
        Field("loading", r"(catalyst )?(loading|dosage)|catalyst conc(entration)?", LOADING.accepts),
        Field("loading", r"(photo)?catalyst", LOADING.accepts, needs_unit=True),
        Field("cb", _ORIGIN + _CB, is_band_unit),
        Field("vb", _ORIGIN + _VB, is_band_unit),
        Field("gap", rf"{_ORIGIN}((band ?)?gap|e ?g)", is_band_unit),
        Field("reference", r"(band|potential) (reference|scale)|reference (electrode|scale)|vs|versus"),
        Field("citation", r"(references?|refs?)( no)?|citation|paper|publication|scale"),
        Field("band_ph", r"(band|cb|vb|electrolyte|rhe) ph", no_unit),
        Field("method", r"(band )?method"),
        Field("computed", r"computed|calculated|dft"),
        Field("doi", r"((paper|source) )?doi"),
        Field("recipe", r"recipe( used)?|procedure|synthesis (conditions|notes?)"),
        *(
            Field(key, names, any_unit if key.endswith(("ture", "time")) else None)
            for key, names in RECIPE_PARTS.items()
        ),
        Field("pxrd", r"p?xrd( notes?| result| pattern)?"),
        *(Field(PROPERTY, one.spelt, partial(_is_unit_of, name)) for name, one in KNOWN.items()),
        Field(PROPERTY, r"(degree of )?crystallinity( index)?", partial(_is_unit_of, CRYSTALLINITY)),
        *_SHARED,
    ]


def pool_fields(pool: PoolColumns, expected: Expected) -> list[Field]:
    """A pool's own columns, under keys that start with a colon, and then those of any results."""
    own = [Field(f":{name}", name, exact=True) for name in [*pool.molecules, *pool.categories]]
    own += [Field(f":{name}", name, looks_like_unit, exact=True) for name in pool.numbers]
    own = [field for field in own if keyword(field.names) not in ("value", "sample", "note", "error", "id")]
    for name in pool.molecules:
        words = " ".join(re.findall(r"[^\W_]+", keyword(name)))
        alone = "|((canonical|isomeric) )?smiles" * (len(pool.molecules) == 1)
        own.append(Field(f":{name}", f"{words} smiles|smiles of {words}{alone}"))
    first = Field("rate", spelt(expected.objective), _is_pool_unit, reads=read_pool_heading)
    return [*own, *_with_properties([first, *_POOL_FIELDS], expected)]


def _with_properties(fields: list[Field], expected: Expected) -> list[Field]:
    """The campaign's own names come before those of a result, but "sample" or "pH" keep their meaning."""
    taken = [one.names for one in fields if one.key not in ("rate", "name")]
    return [
        Field(PROPERTY, spelt(name), partial(_may_be_unit, unit))
        for name, unit, _, is_known in expected.properties
        if not is_known and not any(re.fullmatch(names, Named(name).key) for names in taken)
    ] + fields
