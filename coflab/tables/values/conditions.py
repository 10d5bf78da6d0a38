"""The conditions of an assay, as people write them."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from math import isclose

from coflab import limits
from coflab.arguments import Typed
from coflab.conditions import AIR, NO_AGENT, NO_COCATALYST, Conditions
from coflab.errors import LabError
from coflab.tables.values.numbers import DIGITS, parse_number, split_quantity
from coflab.tables.values.spelling import as_text, is_blank, keyword, plain, quoted
from coflab.tables.values.units import LOADING, exact, scaled

CONDITIONS = ("agent", "agent_fraction", "gas", "ph", "light", "loading", "cocatalyst")
MOST_MOLAR = 56.0
_METALS = {
    spelling: symbol
    for symbol, name in {
        "Pt": "platinum",
        "Pd": "palladium",
        "Au": "gold",
        "Ag": "silver",
        "Ni": "nickel",
    }.items()
    for spelling in (symbol.casefold(), name)
}
PH_RANGE = (-1.0, 15.0)  # Strong acid and strong base lie a little outside 0 to 14.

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
        "ascorbic acid": "l-ascorbic acid|vitamin c",
        "ethylene glycol": "eg|ethane-1,2-diol",
        "glycerol": "glycerin|glycerine",
    }.items()
    for spelling in spellings.split("|")
}
ANY_AGENT = "|".join(map(re.escape, {*AGENTS, *AGENTS.values()}))
WATER = r"(?:(?:pure|ultrapure|di|deioni[sz]ed|distilled|milli-?q) )?(?:water|h2o)(?: only)?"
_NO_AGENT = re.compile(
    rf"{WATER}|none|no|nil|false|0|without|(no|without) (sacrificial( (re)?agent| donor)?|agent|donor"
    r"|scavenger|additive)"
)
_PERCENT = r"(?:(?:vol\.?|v/v|v) ?-?)?(?:%|percent|pct)(?: ?\(?(?:v/v|vol\.?|by volume)(?![a-z])\)?)?"
_SHARE = re.compile(rf"(?<![a-z0-9.,-])({DIGITS}) ?{_PERCENT}")
_RATIO = re.compile(
    r"(?P<before>.*?)[ (=,]*(?<![a-z0-9.])(?P<first>[0-9.]+) ?[:/] ?(?P<second>[0-9.]+)"
    r"(?:[ ,(]*v[/:]v)?[) ]*(?P<after>.*)"
)
_SOLVENT = re.compile(rf"(?: in |[ (]*[/+:] ?){WATER}\)?$|^{WATER} ?(?:[/+:]|with) ?|^aq(?:\.|ueous) |\(aq\)")
_INERT = ("no o2", "n2", "nitrogen", "ar", "argon", "he", "helium", "inert")
_GASES = {"o2": 1.0, "oxygen": 1.0, "air": AIR, "ambient": AIR} | dict.fromkeys(_INERT, 0.0)
_GAS_REMARK = re.compile(
    r"\b(pure|saturated|sat|purged|bubbl(ed|ing)|balloon|gas|atmosphere|flow|under|in|open( to)?|synthetic"
    r"|ambient(?= air)|1 ?(atm|bar))\b|[-().,]"
)
_O2_WORDS = re.compile(r"^(?:o2|oxygen)[ :(]+(.*?)\)?$| ?(?:o2|oxygen)(?:(?: in | ?/ ?)(?:n2|ar|he))?$")
_MOLAR = re.compile(rf"(?<![\w.,-])({DIGITS}) ?([mu]?)(?:M|mol ?/ ?[Ll]|mol [Ll]\^?-1)(?![\w/])")
_WEIGHT = re.compile(rf"(?i)(?<![\w.,-])({DIGITS}) ?(?:wt\.? ?-?)?%(?: ?\(?w/w\)?| ?wt\.?)?")
_LONGEST_NAME = 200


def parse_conditions(
    *,
    agent: Typed = None,
    agent_fraction: Typed = None,
    gas: Typed = None,
    ph: Typed = None,
    light: Typed = None,
    loading: Typed = None,
    cocatalyst: Typed = None,
) -> Conditions:
    """Conditions from typed options. One that is None or blank stays not stated."""
    given = map(as_text, (agent, agent_fraction, gas, ph, light, loading, cocatalyst))
    return read_conditions(dict(zip(CONDITIONS, given, strict=True)), {}, {})


def read_conditions(
    cells: Mapping[str, str], units: Mapping[str, str], decimals: Mapping[str, str | None]
) -> Conditions:
    """Conditions from cells named as `parse_conditions` names them, with their columns' units and marks."""
    stated = {key: text for key, text in cells.items() if not is_blank(text)}
    for key, text in stated.items():
        if len(text) > (limits.TEXT_LENGTH if key == "light" else _LONGEST_NAME):
            raise LabError(f"{quoted(text)} is too long for a condition.", "Put the details in the note.")

    def cell(key: str) -> tuple[str, str, str | None]:
        return stated[key], units.get(key, ""), decimals.get(key)

    molarity, name = _molarity(stated.get("agent", ""))
    agent, fraction = _agent(name) if "agent" in stated else (None, None)
    if "agent_fraction" in stated and (dissolved := _molarity(*cell("agent_fraction"))[0]) is not None:
        if fraction is not None or molarity not in (None, dissolved):
            raise LabError(
                f"The agent {quoted(stated['agent'])} is given another amount too.", "Correct one."
            )
        molarity = dissolved
    elif "agent_fraction" in stated:
        apart = parse_fraction(*cell("agent_fraction"))
        if molarity or (fraction is not None and not isclose(fraction, apart, abs_tol=1e-3)):
            one, other = quoted(stated["agent"]), quoted(stated["agent_fraction"])
            raise LabError(f"The agent {one} does not agree with the agent fraction {other}.", "Correct one.")
        fraction = apart
    light = " ".join(stated.get("light", "").split())
    if units.get("light") and re.fullmatch(r"[<>≥]? ?[0-9.,]+", light):
        light = f"{light} {units['light']}"
    fraction = 0.0 if molarity == 0 else fraction
    co2 = _co2_fraction(stated.get("gas", ""))
    cocatalyst, weight = _cocatalyst(stated["cocatalyst"]) if "cocatalyst" in stated else (None, None)
    return Conditions(
        agent=NO_AGENT if fraction == 0 else agent,
        agent_fraction=fraction,
        o2_fraction=0.0 if co2 else _o2_fraction(*cell("gas")) if "gas" in stated else None,
        ph=parse_ph(stated["ph"], decimals.get("ph")) if "ph" in stated else None,
        light=light or None,
        loading=LOADING.parse_positive(*cell("loading")) if "loading" in stated else None,
        agent_molarity=molarity or None,
        co2_fraction=co2,
        cocatalyst=cocatalyst,
        cocatalyst_wt=weight,
    )


@lru_cache(maxsize=256)
def is_percent(unit: str) -> bool:
    return re.fullmatch(_PERCENT, keyword(unit).replace(",", "")) is not None


def is_fraction_unit(unit: str) -> bool:
    return is_percent(unit) or keyword(unit) in ("v/v", "0-1", "0 to 1", "fraction")


def parse_fraction(text: str, unit: str = "", decimal: str | None = None) -> float:
    """A share from 0 to 1. A bare number is a percentage only where `unit`, its column's, says so."""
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
    word = keyword(text)
    value = 7.0 if word == "neutral" else parse_number(re.sub(r"(?i)^ph ?=? ?|^[~≈]", "", text), decimal)
    if not PH_RANGE[0] <= value <= PH_RANGE[1]:
        raise LabError(f"{quoted(text)} is not a pH.", "Give a number from 0 to 14.")
    return value


def _molarity(text: str, unit: str = "", decimal: str | None = None) -> tuple[float | None, str]:
    """The mol/L in the text, if any, and the rest of it."""
    written = plain(f"{text} {unit}" if text[-1:].isdigit() else text)
    if not (found := _MOLAR.search(written)):
        return None, text
    molarity = scaled(parse_number(found[1], decimal), Fraction(1, 1000 ** ["", "m", "u"].index(found[2])))
    if molarity > MOST_MOLAR:
        raise LabError(f"{quoted(text)} is more concentrated than water itself.", "Check the unit.")
    return molarity, re.sub(r"\( ?\)", "", _MOLAR.sub("", written)).strip(" ,:")


def _co2_fraction(text: str) -> float | None:
    share, found = re.subn(r"co2|carbon dioxide", "", keyword(text))
    share = re.sub(r"(/ ?| in )(n2|ar|he)$", "", share)
    share = share if re.search(r"\d", _GAS_REMARK.sub(" ", share)) else "1"
    return parse_fraction(share.strip()) if found else None


def _cocatalyst(text: str) -> tuple[str, float | None]:
    """Its name, and its wt% if that is given."""
    found = _WEIGHT.search(written := plain(text))
    weight = parse_number(found[1]) if found else None
    name = re.sub(r"\( ?\)", "", _WEIGHT.sub("", written)).strip(" ,:")
    if weight == 0 or re.fullmatch(r"(?i)none|no( co-?catalyst)?|without|0", name):
        return NO_COCATALYST, None
    if not re.match(r"[^\W\d]", name) or (weight or 0) > 100:
        raise LabError(f"{quoted(text)} is not a cocatalyst and its amount.", 'Write it like "3 wt% Pt".')
    return _METALS.get(name.casefold(), name), weight


def _agent(text: str) -> tuple[str, float | None]:
    """The agent's usual name, and its fraction if the text gives that too."""
    name, fraction = keyword(text), None
    if len(shares := list(_SHARE.finditer(name))) == 1:
        fraction = parse_fraction(shares[0][1], "%")
        name = re.sub(r"\( ?\)", "", _SHARE.sub("", name)).strip(" ,:")
        name = re.sub(r"^of ", "", " ".join(name.split()))
    elif ratio := _RATIO.fullmatch(name):
        liquids = [part.strip() for part in re.split("[/:]", ratio["before"] + ratio["after"])]
        is_water = [bool(re.fullmatch(WATER, liquid)) for liquid in liquids]
        parts = [exact(parse_number(ratio[part])) for part in ("first", "second")]
        if sorted(is_water) == [False, True] and any(parts):
            index = is_water.index(False)
            name, fraction = liquids[index], float(parts[index] / sum(parts))
    if _NO_AGENT.fullmatch(name) and (fraction is None or (name and fraction in (0, 1))):
        return NO_AGENT, 0.0
    name = _SOLVENT.sub("", name).strip()
    if not re.search(r"[^\W\d]", name) or name in ("yes", "true") or _NO_AGENT.fullmatch(name):
        fix = 'Write it like "10% ethanol" or "none".'
        raise LabError(f"{quoted(text)} names no sacrificial agent.", fix)
    # "Ethanol (EtOH)" names one agent twice.
    names = {AGENTS.get(part.strip(), part.strip()) for part in name.rstrip(")").split(" (")}
    return names.pop() if len(names) == 1 and " (" in name else AGENTS.get(name, name), fraction


def _o2_fraction(text: str, unit: str, decimal: str | None) -> float:
    word = keyword(text)
    name = _GAS_REMARK.sub(" ", word).strip()
    if name in _GASES:
        return _GASES[name]
    if not re.search(r"\d", word.replace("o2", "")) or ("n2" in word and "o2" not in word):
        raise LabError(
            f"The gas {quoted(text)} is not known.", "Write O2, air, N2, Ar, CO2 or a share: 21% O2."
        )
    return parse_fraction(_O2_WORDS.sub(r"\1", word), unit, decimal)
