"""The headings that a results sheet can have, and the labels that may stand in place of an id.

`cof_fields` and `pool_fields` list the headings. Every word of a rate's heading is read, by
`read_rate_heading`, since it may give a scale, a unit and conditions, in any order. The last functions here
tell a row of statistics or a control from a candidate, by its label.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from coflab.domain.conditions import PURE_WATER, Conditions
from coflab.domain.properties import CRYSTALLINITY, KNOWN, Named, unit_in_heading, unit_key
from coflab.domain.raw_assay import CalibrationCurve, is_concentration_unit
from coflab.domain.reactions import H2O2, Reaction
from coflab.domain.spelling import cof_number, keyword
from coflab.domain.units import (
    LOADING,
    MASS,
    TIME,
    VOLUME,
    find_unit,
    is_rate_unit,
    looks_like_unit,
    parse_unit,
)
from coflab.sheets.table.layout import IGNORE, STATISTICS, Field, HeadingParts, no_unit
from coflab.sheets.values.assay_conditions import (
    AGENTS,
    ANY_COCATALYST,
    is_fraction_unit,
    is_molar_unit,
    is_percent,
    is_weight_unit,
)
from coflab.sheets.values.free_text import (
    CYCLE,
    HARMLESS,
    names_a_control,
    parse_phrase,
    phrase_or_none,
    read_note,
)
from coflab.sheets.values.potentials import is_band_unit

# Words that number a replicate, as in "run 2".
REPEAT = r"rep|replicate|repeat|run|trial|test|exp|experiment|assay|measurement|sample|batch|vial|r"
# Words before a result's name that do not change what it is.
QUALIFIER = r"mean|average|avg|measured|initial|specific|photocatalytic|(blank |dark )?corrected|net|final"
# Signs that the numbers were multiplied or divided, such as "×1000" or "10^3".
SCALE = re.compile(r"(?i)(?<![a-z])[x×*/÷] ?[0-9]|10\^|\b1e-?[0-9]|\b1,?000\b|thousand|\bk\b(?= ?[umn]?mol)")

_REPLICATE = re.compile(rf"(({REPEAT})[ #_.]*)?(1?[0-9]|[a-f]|i{{1,3}})|[0-9](st|nd|rd|th) ({REPEAT})")
_LEADING_REPLICATE = re.compile(rf"(?i)[ _(.#]*((?:(?:{REPEAT})[ #_.]*)?1?[0-9])\b(?! ?/)\)?(.*)")
# Directly before its unit, a power of ten multiplies that. Anywhere else it may multiply or divide.
_BEFORE_UNIT = re.compile(
    r"(?i)(?:[x×*] ?)?(?:(?:10\^|10(?=-)|1e)(?P<power>-?[0-9])|(?<=[x×*]) ?1(?P<zeros>,?0+))[ ·*]*$"
)
_FOOTNOTE_MARK = re.compile(r"(?<=[)\]])\^?\[?[a-c]]?$|\^[a-c0-9]$|[*†‡]+$")
_PIECES = re.compile(r"[()\[\];]|,(?![0-9])| - ")
_UNSPACED_SCRIPT = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]+")  # Chinese, Japanese and Korean.
_CYRILLIC = {"мкмоль": "umol", "ммоль": "mmol", "мг": "mg", "г": "g", "ч": "h", "мин": "min", "л": "L"}
_CYRILLIC_SYMBOL = re.compile(rf"\b({'|'.join(_CYRILLIC)})\b")
_JOINING = " _,.:#/-"

BANDS = ("cb", "vb", "gap")
PROPERTY = "property"
ABSORBANCE = "absorbance"
_MAKING = "(synthesis|synthetic|recipe|solvothermal)"
# Columns that each give a part of a recipe, in the order that they are joined.
RECIPE_PARTS = {
    "synthesis_method": f"{_MAKING} (method|route)",
    "synthesis_solvent": f"{_MAKING} solvents?( system| mixture)?",
    "synthesis_catalyst": f"({_MAKING}|acid) catalyst|modulator",
    "synthesis_temperature": f"({_MAKING}|oven) (temperature|temp|t)",
    "synthesis_time": f"({_MAKING}|oven) (time|duration)",
}
_RECIPE_NUMBERS = ("synthesis_temperature", "synthesis_time")
_RECIPE_WORDS = [key for key in RECIPE_PARTS if key not in _RECIPE_NUMBERS]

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


class RunSetting(NamedTuple):
    """The conditions and the cycle of a run, which set one column of results apart from another.

    A plain replicate has neither.
    """

    conditions: Conditions = Conditions()
    cycle: int | None = None


class PoolColumns(NamedTuple):
    """What the reader needs to know of a user's pool."""

    molecules: Sequence[str] = ()
    numbers: Sequence[str] = ()
    has_id: Callable[[str], bool] = lambda text: False
    categories: Sequence[str] = ()
    is_result: Callable[[str], bool] = lambda heading: False  # Whether a heading looks like that of one.


class KnownProperty(NamedTuple):
    """A property that the campaign has already."""

    name: str
    unit: str = ""
    is_objective: bool = False
    is_known: bool = False  # Whether coflab knows the property, and so has a field for it already.


class CampaignFacts(NamedTuple):
    """What the reader needs to know of a campaign."""

    reaction: Reaction = H2O2
    objective: str = "rate"  # The objective that a plain value is a result for.
    properties: Sequence[KnownProperty] = ()
    curves: Sequence[CalibrationCurve] = ()
    curve: str = ""  # The calibration curve that the user named.
    standard: Conditions = PURE_WATER
    typical: float | None = None  # The median of this lab's values, if it has any.


# The labels of rows.
REMEMBERED_LABELS = 2**16  # More than the built-in library has COFs.
# Runs with no candidate in them: blanks, and the catalysts that people compare with.
_CONTROL = re.compile(
    r"\b(blanks?|controls?|ctrl|background|(no|without|w/o) (photo)?(cat|catalyst|cof)|catalyst[- ]free"
    r"|(water|h2o|light|solvent) only|reference|ref|benchmark|physical mix\w*|(carbon|graphitic) nitride"
    r"|(g-?)?c3n4|g-?cn|tio2|p-?25|cds|zno|wo3|bivo4|znin2s4|rf-?523)\b"
)
_BLANK = re.compile(r"blank( (run|control|test))?|(no|without|w/o) (photo)?(cat|catalyst|cof)( control)?")
_STATISTIC = (
    r"(?:(?:grand |overall )?(?:mean|average|avg|ave|totals?)(?: value| rate)?|median|sum|summe"
    r"|mittel(?:wert)?|moyenne|promedio|平均值?|标准差|s\.? ?d|std|st\.? ?dev|std\.? dev"
    r"|standard (?:deviation|error)|sem|s\.?e|rsd|cv|variance|min(?:imum)?|max(?:imum)?|range|count|n"
    r"|standardabweichung|stabw|x̄|best)"
)
# The label of a row of statistics, such as "mean ± SD" or "COF-12 average".
_SUMMARY = re.compile(
    rf"(\S*[0-9][ ,_(-]+)?%? ?{_STATISTIC}\.?( ?(±|\+/-|and) ?{_STATISTIC})?"
    r"( ?\(.*\)| (of|for) .*| cof ?[-_]? ?[0-9]+| ?%)?[:)]?"
)
# An id with words after it, such as "COF-12 (dark)".
_ID_AND_MORE = re.compile(r"(?i)(cof\W? ?[0-9]+)[ ,_(-]+(.+?)\)?")
_SPELT_ID = re.compile(r"(?i)cof[\W_]? ?[0-9]+[*†‡]?( [^,;|\t]*)?")
# An id and a number in one cell, because the row was typed with another separator.
_MISTYPED_ROW = re.compile(r"(cof\W? ?)?[0-9]+[\s;,|:=]+[<~]?[0-9]")
_NO_SETTING = RunSetting()


@lru_cache(maxsize=1024)
def read_rate_heading(text: str, reaction: Reaction) -> HeadingParts:
    """Split a heading, in plain text, into its unit, its conditions and the words left over."""
    unit, text = _cut_unit(_FOOTNOTE_MARK.sub("", text), reaction)
    names = (
        rf"(?i)(?<![^\W_])({QUALIFIER}|{reaction.spelt}|{reaction.process}|rates?|yield|activity|productivity"
        r"|v0|(mass[- ])?normali[sz]ed|in (du|tri)plicate|per g(ram)?( of)? (catalyst|cof)"
        r"|production|generation|evolution|formation|results?|value|of)(?![^\W_])"
    )
    text = _UNSPACED_SCRIPT.sub(r" \g<0> ", text)
    text = re.sub(names, " ", STATISTICS.sub(" ", text)).replace("_", " ")
    pieces = [" ".join(piece.split()).strip(_JOINING) for piece in _PIECES.split(text)]
    pieces = [piece for piece in pieces if piece and keyword(piece) not in ("in", "per")]
    whole = re.sub(r"[(\[]\W*[)\]]", "", " ".join(text.split())).strip(_JOINING)
    if len(pieces) > 1 and phrase_or_none(whole):  # Its brackets belong to it, as in "water/EtOH (9:1)".
        return HeadingParts(unit, whole)
    parts = [piece for piece in pieces if _is_part(piece)]
    unread = " ".join(piece for piece in pieces if piece not in parts)
    if _conditions_among(parts) and phrase_or_none(_conditions_among(parts)) is None:
        parts = []
        unread = " ".join(pieces)
    return HeadingParts(unit, ", ".join(parts), unread, _is_doubtful(unread))


def read_pool_heading(text: str) -> HeadingParts:
    """Split the heading of a pool's results, which have any unit and no conditions.

    Only a replicate's number is told apart.
    """
    if found := _LEADING_REPLICATE.fullmatch(text):
        return HeadingParts(found[2].strip(" _()[]"), found[1])
    if _REPLICATE.fullmatch(keyword(text)):
        return HeadingParts(part=text)
    return HeadingParts(unread=text)


@lru_cache(maxsize=1024)
def read_part(text: str) -> RunSetting:
    """Return the conditions and the cycle that the `part` of a column gives."""
    pieces = text.split(", ")
    cycles = (CYCLE.fullmatch(keyword(piece)) for piece in pieces)
    cycle = next((int(found[1] or found[2]) for found in cycles if found), None)
    return RunSetting(parse_phrase(_conditions_among(pieces), trusted=True), cycle)


def holds_unit(words: str) -> bool:
    """Return whether the words hold a unit, or what is left of one."""
    pieces = re.findall(r"[^\W\d_]+", keyword(words))
    return any("mol" in piece or piece == "u" or parse_unit(piece) for piece in pieces)


def _cut_unit(text: str, reaction: Reaction) -> tuple[str, str]:
    """Return the unit with its power of ten, and the text without them."""
    if "моль" in text:
        text = _CYRILLIC_SYMBOL.sub(lambda symbol: _CYRILLIC[symbol[0]], text)
    span = find_unit(text, partial(is_rate_unit, reaction=reaction))
    if not span:
        return "", text
    before = text[: span.start]
    unit = re.sub(r"^u(?=[mMg])", "µ", text[span])
    if scale := _BEFORE_UNIT.search(before):
        before = before[: scale.start()]
        unit = f"10^{scale['power'] or scale['zeros'].count('0')} {unit}"
    return unit, f"{before} () {text[span.stop :]}"


def _is_part(piece: str) -> bool:
    """Return whether a piece of a heading gives a replicate's number, a cycle or conditions."""
    if _is_numbering(piece):
        return True
    conditions = phrase_or_none(piece)
    words = keyword(piece)
    return conditions is not None and (conditions != Conditions() or words == "light" or "°" in words)


def _is_numbering(piece: str) -> bool:
    words = keyword(piece)
    return bool(_REPLICATE.fullmatch(words) or CYCLE.fullmatch(words))


def _conditions_among(pieces: list[str]) -> str:
    return ", ".join(piece for piece in pieces if not _is_numbering(piece))


def _is_doubtful(unread: str) -> bool:
    """Return whether a heading's leftover words may give a condition, a scale or a unit."""
    has_condition = read_note(unread) != HARMLESS or re.search(r"(?i)\b(with|without|under|in) \w|\+", unread)
    return bool(has_condition or re.search(r"[0-9]", unread) or SCALE.search(unread) or holds_unit(unread))


def _is_pool_unit(unit: str) -> bool:
    return not re.match(rf"(?i)#?(({REPEAT})[ #_.]*)?1?[0-9]\b(?! ?/)", unit)


def any_unit(unit: str) -> bool:
    """Accept every unit, as a field's `accepts_unit`."""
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
    """Return whether a property's column may have this unit.

    A wrong unit is accepted here so that it is refused later, rather than ignored. That of a rate makes the
    column a rate.
    """
    return unit_key(unit) == unit_key(kept) or (looks_like_unit(unit) and not is_rate_unit(unit))


def name_pattern(name: str) -> str:
    """Return a pattern for the words of a user's name, whatever signs stand among them."""
    return "".join(f"([%#±] )*{re.escape(word)} " for word in Named(name).key.split()).rstrip()


ABSORBANCE_FIELD = Field(
    ABSORBANCE,
    rf"{_ABS} ?[2-9][0-9]{{2}}( ?nm)?|(wl ?)?[2-9][0-9]{{2}}( 0)? ?(nm )?{_ABS}|{_ABS}",
    _is_in_nanometres,
)
# The fields that sheets of COFs and of a pool's results both have.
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
# The fields of a pool's results, besides its own columns.
_POOL_FIELDS = [
    Field("id", r"(candidate )?id|identifier"),
    Field("id", r"candidate|name"),
    Field("rate", _POOL_VALUE, _is_pool_unit, read_heading=read_pool_heading),
    Field("rate", REPEAT, any_unit, read_heading=read_pool_heading, needs_part=True),
    Field("error", rf"((value|result|target|yield|rate) )?{_ERROR}", any_unit),
    *_SHARED,
]


def cof_fields(expected: CampaignFacts) -> list[Field]:
    """Return the fields of a sheet of COFs, with those of the campaign's own properties first."""
    return _with_properties(_cof_fields(expected.reaction), expected)


def _cof_fields(reaction: Reaction) -> list[Field]:
    product = reaction.spelt
    level = reaction.product.casefold()
    is_rate = partial(is_rate_unit, reaction=reaction)
    is_level = partial(is_concentration_unit, reaction=reaction)
    whole = partial(read_rate_heading, reaction=reaction)
    process = ""
    if not reaction.is_own:
        process = f"{reaction.process}|"
    rate = (
        rf"{_MEAN}(({product}|{reaction.process}) )?((production|generation|evolution|formation|yield) )?"
        rf"(rates?|{process}yield|activity|productivity|production|evolution|results?|value"
        r"|measurement)"
        rf"( (of )?{product}( production| evolution)?)?( mean| average| avg)?"
    )
    solutes = f"({'|'.join(map(name_pattern, sorted({*AGENTS, *AGENTS.values()})))})"
    metals = f"({ANY_COCATALYST})"
    amount = "( (loading|content|amount|wt))"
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
        Field("rate", rf"{rate}|mean|average|avg", is_rate, read_heading=whole),
        Field("rate", rf"{product}|measured", is_rate, needs_unit=True, read_heading=whole),
        Field("rate", rf"{REPEAT}|(re)?cycle|reuse", is_rate, read_heading=whole, needs_part=True),
        Field("rate", r"[0-9](st|nd|rd|th)", is_rate, read_heading=whole, needs_part=True),
        Field("quantity", r"variable|parameter|product|quantity|metric|analyte"),
        Field("rate", "", is_rate, read_heading=whole, is_fallback=True),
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
        *(Field(key, RECIPE_PARTS[key]) for key in _RECIPE_WORDS),
        *(Field(key, RECIPE_PARTS[key], any_unit) for key in _RECIPE_NUMBERS),
        Field("pxrd", r"p?xrd( notes?| result| pattern)?"),
        *(Field(PROPERTY, known.spelt, partial(_is_unit_of, name)) for name, known in KNOWN.items()),
        Field(PROPERTY, r"(degree of )?crystallinity( index)?", partial(_is_unit_of, CRYSTALLINITY)),
        *_SHARED,
    ]


def pool_fields(pool: PoolColumns, expected: CampaignFacts) -> list[Field]:
    """Return a pool's own columns, under keys that start with a colon, and then the fields of results."""
    own = [Field(f":{name}", name, is_literal=True) for name in [*pool.molecules, *pool.categories]]
    own += [Field(f":{name}", name, looks_like_unit, is_literal=True) for name in pool.numbers]
    own = [field for field in own if keyword(field.names) not in ("value", "sample", "note", "error", "id")]
    for name in pool.molecules:
        words = " ".join(re.findall(r"[^\W_]+", keyword(name)))
        names = f"{words} smiles|smiles of {words}"
        if len(pool.molecules) == 1:
            names += "|((canonical|isomeric) )?smiles"
        own.append(Field(f":{name}", names))
    first = Field("rate", name_pattern(expected.objective), _is_pool_unit, read_heading=read_pool_heading)
    return [*own, *_with_properties([first, *_POOL_FIELDS], expected)]


def _with_properties(fields: list[Field], expected: CampaignFacts) -> list[Field]:
    """Put the campaign's own properties first, except that "sample" or "pH" keep their meaning."""
    taken = [field.names for field in fields if field.key not in ("rate", "name")]
    own = []
    for kept in expected.properties:
        key = Named(kept.name).key
        if not kept.is_known and not any(re.fullmatch(names, key) for names in taken):
            own.append(Field(PROPERTY, name_pattern(kept.name), partial(_may_be_unit, kept.unit)))
    return own + fields


def is_summary(text: str) -> bool:
    """Return whether the text labels a row of statistics, such as "mean ± SD"."""
    return len(text) < 60 and _SUMMARY.fullmatch(keyword(text)) is not None


def are_ids(cells: Sequence[str]) -> bool:
    """Return whether the first of a column's cells, and most of them, are spelt as ids.

    Controls and summaries do not count.
    """
    spelt = [bool(_SPELT_ID.fullmatch(cell)) for cell in cells if not (is_control(cell) or is_summary(cell))]
    return bool(spelt) and spelt[0] and 2 * sum(spelt) >= len(spelt)


def is_section(text: str) -> bool:
    """Return whether a cell alone in its row is a subtitle: not an id, nor a row with another separator."""
    return cof_number(text) is None and not _MISTYPED_ROW.match(keyword(text))


@lru_cache(REMEMBERED_LABELS)
def is_control(label: str) -> bool:
    """Return whether the label is that of a run with no candidate: a blank, or a well-known catalyst."""
    words = keyword(label).replace("_", " ")
    return not re.search(r"cof\W? ?[0-9]", words) and bool(_CONTROL.search(words) or names_a_control(label))


def named_in(label: str) -> Conditions:
    """Return the conditions that a label consists of, such as "dark"."""
    return phrase_or_none(label) or Conditions()


@lru_cache(maxsize=1024)
def is_blank_run(sample: str) -> bool:
    """Return whether the whole text says that the run had no catalyst."""
    return _BLANK.fullmatch(keyword(sample)) is not None


@lru_cache(REMEMBERED_LABELS)
def split_id(text: str) -> tuple[str, RunSetting]:
    """Split "COF-12 (dark)" or "COF-12 (2nd use)" into the id, and its conditions or cycle."""
    parts = _ID_AND_MORE.fullmatch(text)
    if not parts:
        return text, _NO_SETTING
    words = keyword(parts[2])
    if words == "fresh":
        return parts[1], RunSetting(cycle=1)
    if numbered := CYCLE.fullmatch(words):
        return parts[1], RunSetting(cycle=int(numbered[1] or numbered[2]))
    stated = named_in(parts[2])
    if stated == Conditions():
        return text, _NO_SETTING
    return parts[1], RunSetting(conditions=stated)


@lru_cache(maxsize=1024)
def names_the_rate(text: str, reaction: Reaction) -> bool:
    """Return whether a cell that says what its row's number is names the campaign's rate."""
    process = rf"({reaction.process}|production|generation|evolution|formation)"
    names = rf"({reaction.spelt}[ _]?)?(({process}[ _])?rate|{reaction.process}|activity)|{reaction.spelt}"
    return re.fullmatch(names, keyword(text)) is not None
