"""Assay conditions written as one phrase: "10% EtOH, air", "under N2" or "dark control".

This is the one parser of conditions. A phrase is accounted for word by word, or is refused.
"""

import re
from dataclasses import replace
from functools import lru_cache

from coflab.domain.conditions import DARK, NO_AGENT, PURE, Conditions
from coflab.domain.spelling import keyword, plain, quoted
from coflab.errors import LabError
from coflab.sheets.values.conditions import (
    AGENTS,
    ANY_AGENT,
    ANY_COCATALYST,
    BY_WEIGHT,
    WATER,
    read_conditions,
    water_in,
)

INERT = r"n2|nitrogen|ar|argon|helium"
CLAUSE = re.compile(r"[;|\n]|,(?![0-9])|(?<![0-9]),|\. ")
# Each is cut out of a clause in turn. What is left must be the liquid.
_PARTS = {
    "light": DARK.pattern,
    "ph": r"ph ?[=~:]? ?[0-9][0-9.,]*",
    "loading": r"[0-9][0-9.,]* ?m?g ?/ ?m?l",
    "gas": r"(no|without) (c?o2|oxygen)|(c?o2|oxygen)[- ]free|degassed|deaerated|anaerobic|inert"
    rf"|([0-9][0-9.,]* ?% ?)?(c?o2|oxygen|carbon dioxide)(( in | ?/ ?)({INERT}))?|air|{INERT}",
}
_AMOUNT = rf"[0-9][0-9.,]* ?{BY_WEIGHT}"
_COCATALYST = re.compile(
    rf"(?i)(?<![\w.])(?:(?:{_AMOUNT} ?(?:{ANY_COCATALYST})|(?:{ANY_COCATALYST}) ?(?:\({_AMOUNT}\)|{_AMOUNT}))"
    rf"(?: (?:as )?co-?catalyst)?|(?:{ANY_COCATALYST}|no|without) (?:as )?co-?catalyst)(?!\w)"
)
_ANY_PROMOTER = re.compile(rf"(?i)^ ?(?:[0-9.]+ wt% .+|{ANY_COCATALYST})$")
_SOURCE = (
    r"(?:λ ?)?(?:[<>≥≤=]=? ?)?[0-9]{3}(?: ?- ?[0-9]{3,4}| ?± ?[0-9]+)? ?nm|λ ?[<>≥≤=]=? ?[0-9]{3}"
    r"|am ?1\.5 ?g?|xe|xenon|hg|mercury|halogen|leds?|laser|solar|[0-9.]+ ?suns?|sun(?:light)?|visible|vis|uv"
)
_OF_A_SOURCE = (
    r"[0-9.]+ ?(?:k?w|mw ?/ ?cm\^?2|mw cm\^?-2)|lamp|light|irradiation|illumination|arc|blue|white"
    r"|green|simulat(?:ed|or)|natural|cut-?off|filter|band-?pass|monochromatic"
)
_LAMP = re.compile(
    rf"(?i)(?<![\w.])(?:(?:{_OF_A_SOURCE})[ -])*(?:{_SOURCE})"
    rf"(?:(?:[ (/-]+| with (?:an? )?)(?:{_SOURCE}|{_OF_A_SOURCE}))*(?!\w)"
)
_ANY_LAMP = re.compile(r"[0-9] ?nm\b|\b(lamp|led|xe|xenon|am ?1\.5|sun(light)?|solar|visible|vis|uv)")
# What introduces a condition, as in "Scavenger: 10% EtOH". After "no", it is the condition itself.
_LABEL = re.compile(
    r"(?<!no )(?<!without )(?<!no sacrificial )(?<!without sacrificial )"
    r"\b((as (an? |the )?)?(sacrificial( (re)?agent| donor)?|(hole )?scavenger|electron donor)|agent"
    r"|additive|solvent|medium|solution|light source|wavelength|(catalyst )?loading"
    r"|water(?= ?:| \S* ?water))\b"
)
_FILLER = re.compile(
    r"\b(all|the|an?(?= )|in|with|under|using|at|and|as|of|only|measured|tested|assay(ed|s)?|runs?|tests?"
    r"|experiments?|controls?|negative|standard|std|default|(reaction )?conditions?|light( on)?|illuminated"
    r"|irradiated|saturated|sat|purged?|bubbl(ed|ing)|balloon|gas|atmosphere|1 ?(atm|bar)|[0-9.]+ ?ml|added"
    r"|ambient (temperature|pressure)"
    r"|rt|room temperature|2[0-5] ?°c|was|were|done|performed|carried out|rates?)\b|\( ?\)"
)
_NAMED = re.compile(r"([^\W\d][^:]*)(?:(?<![0-9]):|: )(.+)")  # Not a ratio, such as 9:1.
_IN_WATER = re.compile(rf"^{WATER} (?=[0-9])|(?<=[a-z)]) {WATER}$")
_LONGEST = 300


@lru_cache(maxsize=4096)
def parse_phrase(text: str, trusted: bool = False) -> Conditions:
    """The conditions, if the text says nothing else.

    A `trusted` text is known to give conditions, so it may name any lamp, and any agent after an amount.
    It may also hold a group's own, as in "temperature: 40 °C".
    """
    if len(text) > _LONGEST:
        raise _not_conditions(text)
    found, lamps = Conditions(), []
    for written in filter(None, map(str.strip, CLAUSE.split(plain(text)))):
        try:
            stated = _clause(written, trusted)
            if stated.light and stated.control != "dark":
                lamps.append(stated.light)
                stated = replace(stated, light=None)
            found = _with(found, stated)
        except LabError:
            raise _not_conditions(text) from None
    if lamps and found.light is None:
        found = replace(found, light=", ".join(lamps))
    return found


def phrase_or_none(text: str, trusted: bool = False) -> Conditions | None:
    try:
        return parse_phrase(text, trusted)
    except LabError:
        return None


def _with(found: Conditions, more: Conditions) -> Conditions:
    """The conditions of two clauses. "Water, 10% EtOH" is one liquid."""
    if found.agent == NO_AGENT and more.agent:
        found = replace(found, agent=None, agent_fraction=None)
    elif more.agent == NO_AGENT and found.agent:
        more = replace(more, agent=None, agent_fraction=None)
    return found.joined(more)


def _clause(written: str, trusted: bool) -> Conditions:
    try:
        return _known(written, trusted, any_agent=False)
    except LabError:
        if not trusted:
            raise
    if (named := _NAMED.fullmatch(written)) and not _LABEL.fullmatch(keyword(named[1])):
        return read_conditions({"other": written}, {}, {})
    words = keyword(written)
    if _ANY_LAMP.search(words) and not (re.search(rf"%|\b({ANY_AGENT})\b", words) or water_in(words)):
        return Conditions(light=written)
    return _known(written, trusted, any_agent=True)


def _known(written: str, trusted: bool, any_agent: bool) -> Conditions:
    cells: dict[str, str] = {}
    # These two are cut out first, since the case of their letters is kept.
    if promoter := (trusted and _ANY_PROMOTER.search(written)) or _COCATALYST.search(written):
        cells["cocatalyst"] = promoter[0].strip()
        written = written.replace(promoter[0], " ", 1)
    written = written.replace("_", " ")
    if lamp := _LAMP.search(written):
        cells["light"] = lamp[0] + ")" if "(" in lamp[0] else lamp[0]
        written = written.replace(cells["light"], " ", 1)
    clause = re.sub(r"\b(open( to)?( the)?|ambient) (?=air\b)", "", keyword(written))
    for key, pattern in _PARTS.items():
        for match in re.finditer(rf"(?<![\w.])(?:{pattern})(?!\w)", clause):
            if cells.setdefault(key, match[0]) != match[0]:
                raise _not_conditions(written)
            clause = clause.replace(match[0], " ", 1)
    if re.match(r"no |without|.*free|degas|deaer|anaer", cells.get("gas", "")):
        cells["gas"] = "inert"
    if "ph" in cells:
        cells["ph"] = cells["ph"].replace(":", " ")
    found = read_conditions(cells, {}, {})
    clause, labels = _LABEL.subn(" ", clause)
    rest = " ".join(_FILLER.sub(" ", _FILLER.sub(" ", clause)).split()).strip(" -+/:=*#@")
    if rest.startswith("(") and rest.endswith(")"):
        rest = rest[1:-1].strip()
    if not rest:
        if labels and found == Conditions():  # "With a scavenger" does not say which.
            raise _not_conditions(written)
        return found
    if rest in ("none", "nil", "false", "without") and not labels and rest != keyword(written):
        raise _not_conditions(written)
    return found.joined(_liquid(rest, any_agent))


def _liquid(text: str, any_agent: bool) -> Conditions:
    water = water_in(text)
    if water == PURE and not re.search(WATER, text):  # A brand, such as "Milli-Q".
        text = re.sub(r"milli-?q|upw|diw", "pure water", text)
    liquid = read_conditions({"agent": _IN_WATER.sub("", text) if "%" in text else text}, {}, {})
    has_amount = liquid.agent_molarity or liquid.agent_fraction
    if water and water != PURE and liquid.agent and liquid.agent.endswith(" water"):  # "10% EtOH seawater"
        name = liquid.agent.removesuffix(" water")
        liquid = replace(liquid, agent=AGENTS.get(name, name))
    # A name that we do not know is short, and is no sentence about one that we do.
    name = liquid.agent or ""
    is_name = any_agent and name.count(" ") < 3 and not re.search(rf"\b({ANY_AGENT})\b", name)
    if has_amount and (is_name or name in AGENTS.values()):
        return replace(liquid, water=water)
    # Any word could be an agent's name, so it has to be one that we know, and "0" is no word for water.
    if liquid.agent not in (NO_AGENT, *AGENTS.values()) or not re.search(r"[a-z]{3}|h2o|ba|eg|ipa", text):
        raise _not_conditions(text)
    return liquid


def _not_conditions(text: str) -> LabError:
    fix = 'Write them like "10% ethanol, air, pH 3", or use the columns "agent", "gas" and "light".'
    return LabError(f"The conditions {quoted(text)} are not understood.", fix)
