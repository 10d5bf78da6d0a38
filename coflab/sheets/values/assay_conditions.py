"""Parsing the conditions of an assay, where each has an option or a column of its own."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from math import isclose

from coflab import limits
from coflab.arguments import Typed
from coflab.domain.conditions import AIR, NO_AGENT, NO_COCATALYST, PURE, Conditions, as_other
from coflab.domain.lists import split_list
from coflab.domain.spelling import (
    DIGITS,
    POWER,
    as_text,
    is_blank,
    keyword,
    parse_number,
    plain,
    quoted,
    split_quantity,
)
from coflab.domain.units import LOADING, exact, scaled
from coflab.errors import LabError

CONDITIONS = ("agent", "agent_fraction", "gas", "ph", "light", "loading", "cocatalyst", "water", "other")
AMOUNTS = ("molarity", "co2", "cocatalyst_wt")  # Columns of a sheet that give one of those in parts.
MOST_MOLAR = 56.0  # The molarity of water itself.
_METALS = {
    "platinum": "Pt",
    "palladium": "Pd",
    "gold": "Au",
    "silver": "Ag",
    "nickel": "Ni",
    "cobalt": "Co",
    "copper": "Cu",
    "ruthenium": "Ru",
    "rhodium": "Rh",
    "iridium": "Ir",
    "rhenium": "Re",
}
_COMPOUNDS = ("MoS2", "Ni2P", "CoOx", "Ni(OH)2", "Co(OH)2")
# Each spelling in lower case, with the cocatalyst's usual name.
COCATALYSTS = _METALS | {name.casefold(): name for name in (*_METALS.values(), *_COMPOUNDS)}
ANY_COCATALYST = "|".join(map(re.escape, sorted(COCATALYSTS, key=len, reverse=True)))
PH_RANGE = (-0.5, 14.5)  # Strong acid and strong base lie a little outside 0 to 14.

# Each other spelling of a sacrificial agent, with its usual name.
AGENTS = {
    spelling: name
    for name, spellings in {
        "ethanol": "etoh|ethyl alcohol|c2h5oh|ch3ch2oh",
        "methanol": "meoh|methyl alcohol|ch3oh",
        "isopropanol": "ipa|iproh|i-proh|2-propanol|propan-2-ol|isopropyl alcohol|iso-propanol|i-propanol",
        "benzyl alcohol": "ba|bnoh|bzoh|benzylalcohol|benzyl-alcohol|phch2oh|phenylmethanol",
        "tert-butanol": "tba|tbuoh|t-buoh|t-butanol|tert-butyl alcohol",
        "triethanolamine": "teoa",
        "triethylamine": "tea|et3n|net3",
        "formic acid": "hcooh|hco2h",
        "ascorbic acid": "l-ascorbic acid|vitamin c|aa|h2a",
        "sodium ascorbate": "sodium l-ascorbate|na ascorbate",
        "lactic acid": "l-lactic acid",
        "ethylene glycol": "eg|ethane-1,2-diol",
        "glycerol": "glycerin|glycerine",
    }.items()
    for spelling in spellings.split("|")
}
ANY_AGENT = "|".join(map(re.escape, {*AGENTS, *AGENTS.values()}))
_PURITY = r"(?:ultra-? ?pure|pure|di|dd|d\.i\.?|deioni[sz]ed|(?:double[- ])?distilled|milli-? ?q|mq)"
WATER = rf"(?:{_PURITY} )?(?:water|h2o)(?: only)?"
PURE_WATER = rf"\b(?:{_PURITY} ?(?:water|h2o)|milli-?q|upw|diw)\b"
# Water that is not pure. Its kind, such as "sea" or "tap", is the group of that name.
IMPURE_WATER = (
    r"\b(?:(?P<made>artificial|simulated|synthetic) |(?:natural|real) )?"
    r"(?P<kind>sea|salt|tap|river|lake|rain|waste|ground|pond|mineral|spring|drinking|brackish)[- ]?water\b"
)
_NO_AGENT = (
    rf"{WATER}|none|no|nil|false|0|without|(no|without) (sacrificial( (re)?agent| donor)?|agent|donor"
    r"|scavenger|additive)"
)
_PERCENT = r"(?:(?:vol\.?|v/v|v) ?-?)?(?:%|percent|pct)(?: ?\(?(?:v/v|vol\.?|by volume)(?![a-z])\)?)?"
_SHARE = rf"(?<![a-z0-9.,-])({DIGITS}) ?{_PERCENT}"
# Two liquids and their ratio, as in "water/EtOH (9:1 v/v)".
_RATIO = (
    r"(?P<before>.*?)[ (=,]*(?<![a-z0-9.])(?P<first>[0-9.]+) ?[:/] ?(?P<second>[0-9.]+)"
    r"(?:[ ,(]*v[/:]v)?[) ]*(?P<after>.*)"
)
# The water beside an agent's name, as in "ethanol in water" or "aq. ethanol".
_SOLVENT = rf"(?: in |[ (]*[/+:] ?){WATER}\)?$|^{WATER} ?(?:[/+:]|with) ?|^aq(?:\.|ueous) |\(aq\)"
_INERT = ("no o2", "n2", "nitrogen", "ar", "argon", "he", "helium", "inert", "vacuum", "degassed")
_GASES = {"o2": 1.0, "oxygen": 1.0, "air": AIR, "ambient": AIR} | dict.fromkeys(_INERT, 0.0)
# Words beside a gas that do not change which it is.
_GAS_REMARK = (
    r"\b(pure|saturated|sat|purged|bubbl(ed|ing)|balloon|gas|atmosphere|flow|under|in|open( to)?|synthetic"
    r"|ambient(?= air)|1 ?(atm|bar))\b|[-().,]"
)
_O2_WORDS = r"^(?:o2|oxygen)[ :(]+(.*?)\)?$| ?(?:o2|oxygen)(?:(?: in | ?/ ?)(?:n2|ar|he))?$"
_MOLAR_UNIT = r"([mu]?)(?:m|molar|mol ?/ ?(?:l|dm\^?3)|mol[ ·.]?(?:l\^?-1|dm\^?-3))(?![\w/])"
_MOLAR = rf"(?i)(?<![\w.,])(-?{DIGITS}{POWER}?) ?{_MOLAR_UNIT}"
BY_WEIGHT = r"(?:(?:wt|weight|mass|w/w)\.? ?-?)?%(?: ?\(w/w\)| ?w/w| ?wt\b\.?)?"
_WEIGHT = rf"(?i)(?<![\w.,])(-?{DIGITS}{POWER}?) ?{BY_WEIGHT}"
_LONGEST_NAME = 200
_LONGEST_TEXTS = {"light": limits.TEXT_LENGTH, "other": limits.TEXT_LENGTH}  # These may be whole phrases.
_NO_LIGHT = ("none", "no", "off", "false")
_OTHER_NAMES = {"amount": "agent_fraction", "agent_amount": "agent_fraction", "fraction": "agent_fraction"}

_Cell = tuple[str, str, str | None]  # A cell's text, and its column's unit and decimal mark.


def parse_conditions(
    *,
    agent: Typed = None,
    agent_fraction: Typed = None,
    gas: Typed = None,
    ph: Typed = None,
    light: Typed = None,
    loading: Typed = None,
    cocatalyst: Typed = None,
    water: Typed = None,
    other: Typed = None,
) -> Conditions:
    """Return the conditions that typed options give. One that is None or blank stays not stated."""
    given = map(as_text, (agent, agent_fraction, gas, ph, light, loading, cocatalyst, water, other))
    stated = read_conditions(dict(zip(CONDITIONS, given, strict=True)), {}, {})
    _refuse_list_of_agents(as_text(agent))
    if keyword(stated.light or "") in _NO_LIGHT:
        return replace(stated, light="dark")
    return stated


def condition_key(name: str) -> str:
    """Return the key in `CONDITIONS` of the condition that a user has named."""
    key = re.sub(r"[ -]", "_", keyword(name))
    if (key := _OTHER_NAMES.get(key, key)) not in CONDITIONS:
        names = ", ".join(CONDITIONS).replace("agent_fraction", "amount")
        raise LabError(f"{quoted(name)} is not a condition of an assay.", f"Choose from {names}.")
    return key


def _refuse_list_of_agents(text: str) -> None:
    """Refuse "none, ethanol, methanol" where one agent belongs, or it would be stored as an agent's name."""
    items = [keyword(item) for item in split_list(text)]
    if sum(bool(re.fullmatch(f"{ANY_AGENT}|{NO_AGENT}", item)) for item in items) > 1:
        raise LabError(
            f"{quoted(text)} lists several agents, and an assay has one.",
            'Give one, or a mixture as "ethanol + methanol". To compare them, use `lab conditions vary`.',
        )


def read_conditions(
    cells: Mapping[str, str], units: Mapping[str, str], decimals: Mapping[str, str | None]
) -> Conditions:
    """Return the conditions in cells that are keyed as in `CONDITIONS` and `AMOUNTS`.

    `units` and `decimals` give the unit and the decimal mark of each cell's column.
    """
    stated = {key: text for key, text in cells.items() if not is_blank(text)}
    for key, text in stated.items():
        if len(text) > _LONGEST_TEXTS.get(key, _LONGEST_NAME):
            raise LabError(f"{quoted(text)} is too long for a condition.", "Put the details in the note.")

    def cell(key: str) -> _Cell:
        return stated[key], units.get(key, ""), decimals.get(key)

    water, liquid = _split_water(stated.get("agent", ""))
    if "water" in stated:
        water = _parse_water(stated["water"], water)
    agent, fraction, molarity = _agent_and_amount(liquid, stated, cell)
    light = " ".join(stated.get("light", "").split())
    if units.get("light") and re.fullmatch(r"[<>≥]? ?[0-9.,]+", light):
        light = f"{light} {units['light']}"
    o2, co2 = _gas_fractions(stated, cell)
    cocatalyst, weight = _cocatalyst_and_amount(stated, cell)
    ph = loading = None
    if "ph" in stated:
        ph = parse_ph(stated["ph"], decimals.get("ph"))
    if "loading" in stated:
        loading = LOADING.parse_positive(*cell("loading"))
    return Conditions(
        agent=agent,
        agent_fraction=fraction,
        o2_fraction=o2,
        ph=ph,
        light=light or None,
        loading=loading,
        agent_molarity=molarity or None,
        co2_fraction=co2 or None,
        cocatalyst=cocatalyst,
        cocatalyst_wt=weight,
        water=water,
        other=_parse_other(stated.get("other", "")),
    )


def _cocatalyst_and_amount(
    stated: Mapping[str, str], cell: Callable[[str], _Cell]
) -> tuple[str | None, float | None]:
    """Return the cocatalyst and its wt%, from its own cell and that of its amount."""
    cocatalyst = weight = None
    if "cocatalyst" in stated:
        cocatalyst, weight = _parse_cocatalyst(stated["cocatalyst"])
    if "cocatalyst_wt" in stated:
        return _with_weight_cell(cocatalyst, weight, *cell("cocatalyst_wt"))
    return cocatalyst, weight


def _agent_and_amount(
    liquid: str, stated: Mapping[str, str], cell: Callable[[str], _Cell]
) -> tuple[str | None, float | None, float | None]:
    """Return the agent, its share by volume and its molarity, from its own cell and those of amounts."""
    molarity, name = _molarity(liquid)
    agent = fraction = None
    if "agent" in stated:
        agent, fraction = _parse_agent(name)
    for key in ("agent_fraction", "molarity"):
        if key not in stated:
            continue
        if (dissolved := _molar_cell(*cell(key), is_molar=key == "molarity")) is not None:
            agrees = molarity in (None, dissolved)
            molarity = dissolved
        else:
            share = parse_fraction(*cell(key))
            agrees = fraction is None or isclose(fraction, share, abs_tol=1e-3)
            fraction = share
        if not agrees:
            named = quoted(stated["agent"])
            amount = quoted(stated[key])
            cause = f"The agent {named} does not agree with the agent fraction {amount}."
            raise LabError(cause, "Correct one.")
    if molarity and (fraction or agent == NO_AGENT):
        also = "a share" if fraction else "none"
        raise LabError(f"The agent is given as {molarity:g} M, and also as {also}.", "Keep one.")
    if molarity:
        return agent, None, molarity
    if molarity == 0 and not fraction:
        fraction = 0.0
    if fraction == 0:
        agent = NO_AGENT
    return agent, fraction, molarity


def _gas_fractions(
    stated: Mapping[str, str], cell: Callable[[str], _Cell]
) -> tuple[float | None, float | None]:
    """Return the shares of O2 and of CO2 in the gas, each None if it is not stated."""
    o2 = None
    co2 = _co2_fraction(stated.get("gas", ""))
    if co2 is not None:
        o2 = 0.0
    elif "gas" in stated:
        o2 = _o2_fraction(*cell("gas"))
    if "co2" in stated:
        co2 = parse_fraction(*cell("co2"))
        o2 = o2 or 0.0
    return o2, co2


def water_in(words: str) -> str | None:
    """Return the kind of water that words in lower case name, if they name one."""
    if found := re.search(IMPURE_WATER, words):
        if found["kind"] == "sea":
            name = "seawater"
        else:
            name = f"{found['kind']} water"
        if found["made"]:
            return f"artificial {name}"
        return name
    if re.search(PURE_WATER, words):
        return PURE
    return None


def _split_water(liquid: str) -> tuple[str | None, str]:
    """Return the kind of water in "10% ethanol in seawater", and the text with plain water in its place."""
    words = keyword(liquid)
    water = water_in(words)
    if water in (None, PURE):
        return water, liquid
    return water, re.sub(IMPURE_WATER, "water", words)


def _parse_water(text: str, beside_agent: str | None) -> str:
    """Return the kind of water in a cell. It must agree with any that the agent's cell names."""
    words = keyword(text)
    if not re.search(r"[^\W\d]{2}|h2o", words) or words in ("yes", "no", "none", "true", "false"):
        raise LabError(f"{quoted(text)} is not a kind of water.", 'Write it like "pure" or "seawater".')
    if re.fullmatch(rf"{WATER}|{_PURITY}", words) or re.fullmatch(PURE_WATER, words):
        water = PURE
    elif re.fullmatch(IMPURE_WATER, spelt := words.removesuffix("water").rstrip() + " water"):
        water = water_in(spelt) or words
    else:
        water = words
    if beside_agent not in (None, PURE, water):
        raise LabError(f"The water is given as {water}, and also as {beside_agent}.", "Keep one.")
    return water


def _parse_other(text: str) -> str | None:
    """Return a group's own conditions, such as "temperature: 40 °C; stirring = 600 rpm", as stored."""
    named = {}
    for part in filter(str.strip, text.split(";")):
        separator = ":" if ":" in part else "="
        name, _, value = part.partition(separator)
        name = " ".join(name.casefold().split())
        value = " ".join(value.split())
        if not (name and value):
            cause = f"{quoted(part)} is not a condition's name and its value."
            raise LabError(cause, 'Write it like "temperature: 40 °C", with a semicolon between several.')
        if name.replace(" ", "_") in CONDITIONS:
            raise LabError(f"coflab knows the condition {quoted(name)}.", "Give it in its own place.")
        named[name] = value
    return as_other(named)


@lru_cache(maxsize=256)
def is_percent(unit: str) -> bool:
    """Return whether the unit is a percentage, plain or by volume."""
    return re.fullmatch(_PERCENT, keyword(unit).replace(",", "")) is not None


def is_fraction_unit(unit: str) -> bool:
    """Return whether the unit is that of a share by volume, as a percentage or from 0 to 1."""
    return is_percent(unit) or keyword(unit) in ("v/v", "0-1", "0 to 1", "fraction")


def parse_fraction(text: str, unit: str = "", decimal: str | None = None) -> float:
    """Return a share from 0 to 1. A bare number is a percentage only if `unit`, its column's, says so."""
    value, own = split_quantity(text, decimal)
    unit = own or unit
    if unit and not is_fraction_unit(unit):
        raise LabError(f"{quoted(unit)} is not a share by volume.", "Write it like 10% or 0.1.")
    if is_percent(unit):
        value = scaled(value, Fraction(1, 100))
    elif 1 < value <= 100:
        raise LabError(f"The fraction {quoted(text)} is above 1.", f"For a percentage, write {value:g}%.")
    if not 0 <= value <= 1:
        raise LabError(f"The fraction {quoted(text)} is not between 0 and 100%.", "Write it like 10% or 0.1.")
    return value


def parse_ph(text: str, decimal: str | None = None) -> float:
    """Return the pH in a text such as "pH 3" or "neutral", or refuse one that is out of range."""
    word = keyword(text)
    if word == "neutral":
        value = 7.0
    else:
        value = parse_number(re.sub(r"(?i)^ph ?=? ?|^[~≈]", "", text), decimal)
    if not PH_RANGE[0] <= value <= PH_RANGE[1]:
        raise LabError(f"{quoted(text)} is not a pH.", "Give a number from 0 to 14.")
    return value


def is_molar_unit(unit: str) -> bool:
    """Return whether the unit is M, mM or µM, in any spelling."""
    return re.fullmatch(_MOLAR_UNIT, keyword(unit)) is not None


def is_weight_unit(unit: str) -> bool:
    """Return whether the unit is a percentage, plain or by weight."""
    return re.fullmatch(BY_WEIGHT, keyword(unit)) is not None


def _molarity(text: str, decimal: str | None = None) -> tuple[float | None, str]:
    """Return the mol/L in the text, and the rest of it. A mixture of several solutes is only a name."""
    written = plain(text)
    found = list(re.finditer(_MOLAR, written))
    if len(found) != 1:
        return None, text
    number, prefix = found[0][1], found[0][2]
    per_molar = {"": 1, "m": 10**3, "u": 10**6}[prefix.casefold()]
    molarity = scaled(parse_number(number, decimal), Fraction(1, per_molar))
    if not 0 <= molarity <= MOST_MOLAR:
        raise LabError(
            f"{quoted(text)} is not between 0 and the molarity of water itself.", "Check the unit."
        )
    return molarity, _without_amount(_MOLAR, written)


def _molar_cell(text: str, unit: str, decimal: str | None, *, is_molar: bool) -> float | None:
    """Return the cell's mol/L, or None if it is a share by volume."""
    value, own = split_quantity(text, decimal)
    if is_molar_unit(own or unit):
        return _molarity(f"{value!r} {own or unit}", ".")[0]
    if is_molar and not is_percent(own):
        raise LabError(f"{quoted(text)} is not a molarity.", "Write it like 0.1 M or 100 mM.")
    return None


def _without_amount(amount: str, text: str) -> str:
    """Return the name that is left once the pattern `amount` is cut out of the text."""
    rest = re.sub(r"\( ?\)", "", re.sub(amount, "", text)).strip(" ,:-")
    return re.sub(r"(?i)^of ", "", " ".join(rest.split()))


def _co2_fraction(text: str) -> float | None:
    """Return the share of CO2, or None if the gas is not about CO2."""
    rest, found = re.subn(r"co2|carbon dioxide", " ", keyword(text))
    if not found:
        return None
    if rest.strip(" -") in ("no", "without", "free"):
        return 0.0
    if not re.sub(_GAS_REMARK, " ", rest).strip():
        return 1.0
    share = re.fullmatch(rf"[ (]*({DIGITS} ?(?:{_PERCENT})?)[ )]*(?:(?:/|in) ?(?:n2|ar|he))?", rest)
    if not share:
        raise LabError(f"The gas {quoted(text)} is not known.", "Write CO2, or a share: 15% CO2 in N2.")
    return parse_fraction(share[1].strip())


def _parse_cocatalyst(text: str) -> tuple[str, float | None]:
    """Return the cocatalyst's name, and its wt% if given. Several with an amount each are only a name."""
    written = plain(text)
    found = re.findall(_WEIGHT, written)
    if len(found) > 1:
        return written, None
    weight = parse_number(found[0]) if found else None
    name = re.sub(r"(?i)(?<!^no) (as )?(a )?co-?catalyst$", "", _without_amount(_WEIGHT, written))
    if weight == 0 or re.fullmatch(r"(?i)none|(no|without)( co-?catalyst)?|bare|0", name):
        return NO_COCATALYST, None
    is_unclear = re.fullmatch(r"(?i)yes|true|.* \(?[0-9.,]+\)?", name) or not re.match(r"[^\W\d]|\[", name)
    if is_unclear or not 0 <= (weight or 0) <= 100:
        raise LabError(f"{quoted(text)} is not a cocatalyst and its amount.", 'Write it like "3 wt% Pt".')
    return COCATALYSTS.get(name.casefold(), name), weight


def _with_weight_cell(
    name: str | None, weight: float | None, text: str, unit: str, decimal: str | None
) -> tuple[str | None, float | None]:
    """Return a cocatalyst with the amount from a column of its own."""
    if keyword(text) in ("none", "no"):
        value, own = 0.0, ""
    else:
        value, own = split_quantity(text, decimal)
    if (own and not is_weight_unit(own)) or not 0 <= value <= 100:
        raise LabError(f"{quoted(text)} is not an amount of cocatalyst.", "Write it like 3 wt%.")
    if weight not in (None, value) or (value and name in (None, NO_COCATALYST)):
        cause = f"{value:g} wt% does not go with the cocatalyst that the row names ({name or 'none'})."
        raise LabError(cause, 'Write it like "3 wt% Pt", in a column "cocatalyst".')
    if value:
        return name, value
    return NO_COCATALYST, None


def _parse_agent(text: str) -> tuple[str, float | None]:
    """Return the agent's usual name, and its fraction if the text gives that too."""
    name = keyword(text)
    fraction = None
    if len(shares := list(re.finditer(_SHARE, name))) == 1:
        fraction = parse_fraction(shares[0][1], "%")
        name = re.sub(r"\( ?\)", "", re.sub(_SHARE, "", name)).strip(" ,:")
        name = re.sub(r"^of ", "", " ".join(name.split()))
    elif ratio := re.fullmatch(_RATIO, name):
        liquids = [part.strip() for part in re.split("[/:]", ratio["before"] + ratio["after"])]
        is_water = [bool(re.fullmatch(WATER, liquid)) for liquid in liquids]
        parts = [exact(parse_number(ratio[part])) for part in ("first", "second")]
        if sorted(is_water) == [False, True] and any(parts):
            index = is_water.index(False)
            name = liquids[index]
            fraction = float(parts[index] / sum(parts))
    if re.fullmatch(_NO_AGENT, name) and (fraction is None or (name and fraction in (0, 1))):
        return NO_AGENT, 0.0
    name = re.sub(_SOLVENT, "", name).strip()
    if not re.search(r"[^\W\d]", name) or name in ("yes", "true") or re.fullmatch(_NO_AGENT, name):
        fix = 'Write it like "10% ethanol" or "none".'
        raise LabError(f"{quoted(text)} names no sacrificial agent.", fix)
    # "Ethanol (EtOH)" names one agent twice.
    names = {AGENTS.get(part.strip(), part.strip()) for part in name.rstrip(")").split(" (")}
    if len(names) == 1 and " (" in name:
        return names.pop(), fraction
    return AGENTS.get(name, name), fraction


def _o2_fraction(text: str, unit: str, decimal: str | None) -> float:
    word = keyword(text)
    name = re.sub(_GAS_REMARK, " ", word).strip()
    if name in _GASES:
        return _GASES[name]
    if not re.search(r"\d", word.replace("o2", "")) or ("n2" in word and "o2" not in word):
        raise LabError(
            f"The gas {quoted(text)} is not known.", "Write O2, air, N2, Ar, CO2 or a share: 21% O2."
        )
    return parse_fraction(re.sub(_O2_WORDS, r"\1", word), unit, decimal)
