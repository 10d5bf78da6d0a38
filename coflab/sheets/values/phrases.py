"""Assay conditions written as one phrase: "10% EtOH, air", "under N2" or "dark control"."""

import re
from dataclasses import replace
from functools import lru_cache

from coflab.domain.conditions import DARK, NO_AGENT, NO_COCATALYST, Conditions
from coflab.domain.spelling import keyword, plain, quoted
from coflab.errors import LabError
from coflab.sheets.values.conditions import (
    AGENTS,
    ANY_AGENT,
    ANY_COCATALYST,
    BY_WEIGHT,
    WATER,
    read_conditions,
)

_INERT = r"n2|nitrogen|ar|argon|helium"
# Each is cut out of a clause in turn. What is left must be the liquid.
_PARTS = {
    "light": DARK.pattern,
    "ph": r"ph ?[=~]? ?[0-9][0-9.,]*",
    "loading": r"[0-9][0-9.,]* ?m?g ?/ ?m?l",
    "gas": r"(no|without) (c?o2|oxygen)|(c?o2|oxygen)[- ]free|degassed|deaerated|anaerobic|inert"
    rf"|([0-9][0-9.,]* ?% ?)?(c?o2|oxygen|carbon dioxide)(( in | ?/ ?)({_INERT}))?|air|{_INERT}",
}
_AMOUNT = rf"[0-9][0-9.,]* ?{BY_WEIGHT}"
_COCATALYST = re.compile(
    rf"(?i)(?<![\w.])(?:(?:{_AMOUNT} ?(?:{ANY_COCATALYST})|(?:{ANY_COCATALYST}) ?(?:\({_AMOUNT}\)|{_AMOUNT}))"
    rf"(?: (?:as )?co-?catalyst)?|(?:{ANY_COCATALYST}|no|without) (?:as )?co-?catalyst)(?!\w)"
)
_ANY_PROMOTER = re.compile(rf"(?i)^ ?(?:[0-9.]+ wt% .+|{ANY_COCATALYST})$")
_LAMP = re.compile(r"[0-9] ?nm\b|\b(lamp|led|xe|xenon|am ?1\.5|sun(light)?|solar|visible|vis|uv)")
_FILLER = re.compile(
    r"\b(all|the|in|with|under|using|at|and|as|of|only|measured|tested|assay(ed|s)?|runs?|tests?"
    r"|experiments?|controls?|negative|standard|std|default|conditions?|light( on)?|illuminated|irradiated"
    r"|saturated|sat|purged?|bubbl(ed|ing)|balloon|gas|atmosphere|1 ?(atm|bar)|[0-9.]+ ?ml|added|rt"
    r"|room temperature|2[0-5] ?°c)\b|\( ?\)"
)
_CLAUSE = re.compile(r"[;|]|,(?![0-9])|(?<![0-9]),|\. ")
_PREPOSITION = re.compile(r"(?=\b(?:in|with|under|using) )|[(:]| - ")
_OTHER_WORK = re.compile(
    r"(?i)synthes|solvothermal|made|prepared|dried|drying|wash|soxhlet|stored|activat|colou?r|appearance|recipe"
    r"|dioxane|mesitylene|dcb|bet\b|tga|sorption|isotherm|[0-9]{3} ?°? ?c\b"
)
_DENIED = re.compile(r"\b(no|not|none|subtract\w*|correct\w*|vs|versus|than|except|unless)\b")
_HINT = re.compile(
    rf"[0-9] ?(vol)?% ?({ANY_AGENT})\b|\b(under|purged with) ({_INERT})\b|\b({_INERT})[ -](bubbl|purg|satur"
    r"|atmos)|\bin the dark\b|\bdark (control|run|test)|\b(with|as) (a |the )?(hole )?(sacrificial"
    r"|scavenger)|^ph ?[0-9]"
)
# A note that tells of another run: "no activity in the dark", "dark control: 3".
_REPORTS = re.compile(
    r"(?<![a-z])lit\b|gave|\bwas\b|[:=] ?<?[0-9]|(?<![\w.])[0-9.]+ (in|with|under) |inactive|stable"
)
_IN_WATER = re.compile(rf"^{WATER} (?=[0-9])|(?<=[a-z)]) {WATER}$")
_LONGEST = 300


@lru_cache(maxsize=4096)
def parse_phrase(text: str, ours: bool = False) -> Conditions:
    """The conditions, if the text says nothing else. In a sheet of `ours`, any name may follow an amount."""
    found: dict[str, str] = {}
    lamps, liquids = [], []
    for written in _CLAUSE.split(plain(text[:_LONGEST])):
        # Cut out first, since the case of its letters is part of its name.
        if promoter := (ours and _ANY_PROMOTER.search(written)) or _COCATALYST.search(written):
            if found.setdefault("cocatalyst", promoter[0].strip()) != promoter[0].strip():
                raise _not_conditions(text)
            written = written.replace(promoter[0], " ", 1)
        clause = keyword(written).replace("_", " ")
        for key, pattern in _PARTS.items():
            for match in re.finditer(rf"(?<![\w.])(?:{pattern})(?!\w)", clause):
                if found.setdefault(key, match[0]) != match[0]:
                    raise _not_conditions(text)
                clause = clause.replace(match[0], " ", 1)
        if _LAMP.search(clause) and clause == keyword(written) and "%" not in clause:
            lamps.append(written.strip())
        elif rest := " ".join(_FILLER.sub(" ", _FILLER.sub(" ", clause)).split()).strip(" -+/:*#"):
            liquids.append(rest)
    if re.match(r"no |without|.*free|degas|deaer|anaer", found.get("gas", "")):
        found["gas"] = "inert"
    stated = read_conditions({"light": ", ".join(lamps), **found}, {}, {})
    agents = {_liquid(liquid, text, ours) for liquid in liquids}
    agents = {one for one in agents if one.agent != NO_AGENT} or agents  # "Water, 10% EtOH" is one liquid.
    if len(agents) > 1 or len(text) > _LONGEST:
        raise _not_conditions(text)
    return agents.pop().over(stated) if agents else stated


def phrase_or_none(text: str) -> Conditions | None:
    try:
        return parse_phrase(text)
    except LabError:
        return None


def implied(text: str) -> Conditions:
    """What a label or a note says of the conditions, if it is about nothing else."""
    found = None if about_other_work(text) else phrase_or_none(text)
    # Two ways to describe one lamp would make two sets of conditions.
    return replace(found, light=found.light if found.control == "dark" else None) if found else Conditions()


def implied_by_title(text: str) -> Conditions:
    """The same for a title, whose clauses may end in conditions: "Rates of round 2 in 10% ethanol"."""
    found = Conditions()
    for clause in [] if about_other_work(text) else _CLAUSE.split(keyword(text[:_LONGEST])):
        starts = [] if _DENIED.search(clause) else [cut.end() for cut in _PREPOSITION.finditer(clause)]
        tails = (clause[start:] for start in [0, *starts])
        stated = (implied(tail if tail.count("(") >= tail.count(")") else tail.rstrip(")")) for tail in tails)
        found = found.over(next((one for one in stated if one != Conditions()), Conditions()))
    return found


def hints_at_conditions(text: str) -> bool:
    words = keyword(text)
    is_other = about_other_work(text) or _DENIED.search(words) or _REPORTS.search(words)
    return bool(_HINT.search(words)) and not is_other


def tells(found: Conditions) -> bool:
    """Whether conditions are worth a word: "O2" and "none" stand in all sorts of columns."""
    has_agent = found.agent not in (None, NO_AGENT)
    has_cocatalyst = found.cocatalyst not in (None, NO_COCATALYST)
    return bool(
        found.control or has_agent or has_cocatalyst or found.o2_fraction not in (None, 1) or found.ph
    )


def about_other_work(text: str) -> bool:
    """Whether the text is about making, washing or characterising the solid, and not about its assay."""
    return _OTHER_WORK.search(text) is not None


def _liquid(text: str, whole: str, ours: bool) -> Conditions:
    try:
        liquid = read_conditions({"agent": _IN_WATER.sub("", text) if "%" in text else text}, {}, {})
    except LabError:
        raise _not_conditions(whole) from None
    if (liquid.agent_molarity or liquid.agent_fraction) and (ours or liquid.agent in AGENTS.values()):
        return liquid
    # Any word could be an agent's name, so it has to be one that we know, and "0" is no word for water.
    if liquid.agent not in (NO_AGENT, *AGENTS.values()) or not re.search(r"[a-z]{3}|h2o|ba|eg|ipa", text):
        raise _not_conditions(whole)
    if text in ("none", "nil", "false", "without") and text != keyword(whole):
        raise _not_conditions(whole)
    return liquid


def _not_conditions(text: str) -> LabError:
    fix = 'Write them like "10% ethanol, air, pH 3", or use the columns "agent", "gas" and "light".'
    return LabError(f"The conditions {quoted(text)} are not understood.", fix)
