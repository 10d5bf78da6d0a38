"""What a phrase, a note, a title or a footnote says of the conditions of an assay.

`parse_phrase` is the one parser of conditions in free text. It accounts for a phrase word by word, or refuses
it.

`read_note` and `read_title` take any text, and sort its clauses. One that `parse_phrase` takes whole is used.
One that only mentions a condition is unclear, and someone has to be asked. Any other is harmless.
"""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from coflab.domain.conditions import DARK, NO_AGENT, NO_COCATALYST, PURE, Conditions
from coflab.domain.spelling import keyword, plain, quoted
from coflab.domain.units import find_unit, is_rate_unit
from coflab.errors import LabError
from coflab.sheets.values.assay_conditions import (
    AGENTS,
    ANY_AGENT,
    ANY_COCATALYST,
    BY_WEIGHT,
    IMPURE_WATER,
    WATER,
    read_conditions,
    water_in,
)

INERT = r"n2|nitrogen|ar|argon|helium"
# Where one clause ends. A comma between digits does not end one.
CLAUSE = re.compile(r"[;|\n]|,(?![0-9])|(?<![0-9]),|\. ")
# Each is cut out of a clause in turn. What is left must be the liquid.
_PARTS = {
    "light": DARK.pattern,
    "ph": r"ph ?[=~:]? ?[0-9][0-9.,]*",
    "loading": r"[0-9][0-9.,]* ?m?g ?/ ?m?l",
    "gas": r"(no|without) (c?o2|oxygen)|(c?o2|oxygen)[- ]free|degassed|deaerated|anaerobic|inert"
    rf"|([0-9][0-9.,]* ?% ?)?(c?o2|oxygen|carbon dioxide)(( in | ?/ ?)({INERT}))?|air|{INERT}",
}
# Every phrase that makes a run a control has one of these. A lone 0 is there for such as "0 sun".
_UNLIT_OR_GAS = re.compile(rf"{_PARTS['light']}|{_PARTS['gas']}|\b0 ")
_BY_WEIGHT_AMOUNT = rf"[0-9][0-9.,]* ?{BY_WEIGHT}"
_COCATALYST = re.compile(
    rf"(?i)(?<![\w.])(?:(?:{_BY_WEIGHT_AMOUNT} ?(?:{ANY_COCATALYST})|"
    rf"(?:{ANY_COCATALYST}) ?(?:\({_BY_WEIGHT_AMOUNT}\)|{_BY_WEIGHT_AMOUNT}))"
    rf"(?: (?:as )?co-?catalyst)?|(?:{ANY_COCATALYST}|no|without) (?:as )?co-?catalyst)(?!\w)"
)
_LONE_COCATALYST = re.compile(rf"(?i)^ ?(?:[0-9.]+ wt% .+|{ANY_COCATALYST})$")
# What names a source of light. `_OF_A_SOURCE` has the words that only describe one.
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
# Words that may stand among conditions without adding one.
_FILLER = re.compile(
    r"\b(all|the|an?(?= )|in|with|under|using|at|and|as|of|only|measured|tested|assay(ed|s)?|runs?|tests?"
    r"|experiments?|controls?|negative|standard|std|default|(reaction )?conditions?|light( on)?|illuminated"
    r"|irradiated|saturated|sat|purged?|bubbl(ed|ing)|balloon|gas|atmosphere|1 ?(atm|bar)|[0-9.]+ ?ml|added"
    r"|ambient (temperature|pressure)"
    r"|rt|room temperature|2[0-5] ?°c|was|were|done|performed|carried out|rates?)\b|\( ?\)"
)
_NAMED = re.compile(r"([^\W\d][^:]*)(?:(?<![0-9]):|: )(.+)")  # Not a ratio, such as 9:1.
_IN_WATER = re.compile(rf"^{WATER} (?=[0-9])|(?<=[a-z)]) {WATER}$")
_LONGEST_PHRASE = 300


@lru_cache(maxsize=4096)
def parse_phrase(text: str, *, trusted: bool = False) -> Conditions:
    """Return the conditions that the text gives, or refuse it if it says anything else.

    A `trusted` text is known to give conditions, so it may name any lamp, and any agent after an amount. It
    may also hold a group's own, as in "temperature: 40 °C".
    """
    if len(text) > _LONGEST_PHRASE:
        raise _not_conditions(text)
    found = Conditions()
    lamps = []
    for written in filter(None, map(str.strip, CLAUSE.split(plain(text)))):
        try:
            stated = _parse_clause(written, trusted=trusted)
            if stated.light and stated.control != "dark":
                lamps.append(stated.light)
                stated = replace(stated, light=None)
            found = _join_clauses(found, stated)
        except LabError:
            raise _not_conditions(text) from None
    if lamps and found.light is None:
        found = replace(found, light=", ".join(lamps))
    return found


def phrase_or_none(text: str, *, trusted: bool = False) -> Conditions | None:
    """Return what `parse_phrase` does, or None where that would refuse the text."""
    try:
        return parse_phrase(text, trusted=trusted)
    except LabError:
        return None


def names_a_control(text: str) -> bool:
    """Return whether the text is a phrase of conditions that make a run a control, such as "dark" or "N2"."""
    if not _UNLIT_OR_GAS.search(keyword(text).replace("_", " ")):  # Far quicker than parsing it.
        return False
    conditions = phrase_or_none(text)
    return bool(conditions and conditions.control)


def _join_clauses(found: Conditions, more: Conditions) -> Conditions:
    """Return the conditions of two clauses together. "Water, 10% EtOH" is one liquid."""
    if found.agent == NO_AGENT and more.agent:
        found = replace(found, agent=None, agent_fraction=None)
    elif more.agent == NO_AGENT and found.agent:
        more = replace(more, agent=None, agent_fraction=None)
    return found.joined(more)


def _parse_clause(written: str, *, trusted: bool) -> Conditions:
    """Return a clause's conditions. If `trusted`, unknown words may name a condition, a lamp or an agent."""
    try:
        return _parse_known(written, trusted=trusted, any_agent=False)
    except LabError:
        if not trusted:
            raise
    if (named := _NAMED.fullmatch(written)) and not _LABEL.fullmatch(keyword(named[1])):
        return read_conditions({"other": written}, {}, {})
    words = keyword(written)
    if _ANY_LAMP.search(words) and not (re.search(rf"%|\b({ANY_AGENT})\b", words) or water_in(words)):
        return Conditions(light=written)
    return _parse_known(written, trusted=trusted, any_agent=True)


def _parse_known(written: str, *, trusted: bool, any_agent: bool) -> Conditions:
    """Return the conditions of a clause that gives only those that coflab knows, or refuse it."""
    cells: dict[str, str] = {}
    # These two are cut out first, since the case of their letters is kept.
    if cocatalyst := (trusted and _LONE_COCATALYST.search(written)) or _COCATALYST.search(written):
        cells["cocatalyst"] = cocatalyst[0].strip()
        written = written.replace(cocatalyst[0], " ", 1)
    written = written.replace("_", " ")
    if lamp := _LAMP.search(written):
        cells["light"] = lamp[0]
        if "(" in lamp[0]:  # The pattern stops before the closing bracket.
            cells["light"] += ")"
        written = written.replace(cells["light"], " ", 1)
    clause = re.sub(r"\b(open( to)?( the)?|ambient) (?=air\b)", "", keyword(written))
    clause = _cut_parts(clause, cells, written)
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
    return found.joined(_parse_liquid(rest, any_agent=any_agent))


def _cut_parts(clause: str, cells: dict[str, str], written: str) -> str:
    """Move the dark, the pH, the loading and the gas from a clause into `cells`, and return the rest."""
    for key, pattern in _PARTS.items():
        for match in re.finditer(rf"(?<![\w.])(?:{pattern})(?!\w)", clause):
            if cells.setdefault(key, match[0]) != match[0]:
                raise _not_conditions(written)
            clause = clause.replace(match[0], " ", 1)
    if re.match(r"no |without|.*free|degas|deaer|anaer", cells.get("gas", "")):
        cells["gas"] = "inert"
    if "ph" in cells:
        cells["ph"] = cells["ph"].replace(":", " ")
    return clause


def _parse_liquid(text: str, *, any_agent: bool) -> Conditions:
    """Return the agent and the water that the rest of a clause names, or refuse it."""
    water = water_in(text)
    if water == PURE and not re.search(WATER, text):  # A brand, such as "Milli-Q".
        text = re.sub(r"milli-?q|upw|diw", "pure water", text)
    agent = text
    if "%" in text:
        agent = _IN_WATER.sub("", text)
    liquid = read_conditions({"agent": agent}, {}, {})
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


# A numbered cycle, such as "cycle 2" or "3rd use". The number is in group 1 or 2.
CYCLE = re.compile(
    r"(?:(?:re)?cycle|re-?use|recycling run)(?: no\.?)?[ #_.]*([1-9][0-9]?)"
    r"|([1-9][0-9]?)(?:st|nd|rd|th) (?:(?:re)?cycle|(?:re-?)?use)"
)
# Abbreviations such as BA and TEA are also initials and words, so they count only beside an amount.
_AGENT_NAMES = "|".join(["ipa", *(re.escape(name) for name in {*AGENTS, *AGENTS.values()} if len(name) > 3)])
_GASES = rf"({INERT}|air|co2)"
# What mentions a condition, under the field of `Conditions` that would settle it.
_MENTIONS = {
    "agent": rf"\b({_AGENT_NAMES})\b|% ?({ANY_AGENT})\b|\b({ANY_AGENT}) \(?[0-9.]+ ?(vol)?%|sacrificial"
    r"|scaveng|quench|electron donor|\badditive|\badded\b|addition of"
    r"|[0-9] ?% ?[^\x00-\x7f]|(?<![\w.-])[0-9.]+ ?[mu]?m [a-z]{3}"
    r"|(\b(with|in|added|plus)|\+) ?[0-9.]+ ?(vol ?)?% ?(?!yield|error|loss|less|more)[a-z]",
    "o2_fraction": rf"\b(under|in|with|to) {_GASES}\b|\b{_GASES}[ -](bubbl|purg|satur|atmos|flow|control)"
    rf"|\b(gas|atmosphere)\W+{_GASES}\b|\b(no|without) (o2|oxygen)|(o2|oxygen)[- ]free|degassed|anaerobic"
    r"|\b(air|argon)\b(?![- ](stab|sensit|dr[iy]|bubble\b))",
    "light": r"\bin (the )?dark\b|\bdark (control|run|test|exp)|\b(lights?|lamp) (was )?off|\bunlit"
    r"|\b(no|without) (light|lamp|illumination|irradiation)|(λ|\bat|\bunder|\bwith|[@>≥]) ?=? ?[0-9]{3} ?nm"
    r"|[0-9]{3} ?nm (led|light|laser|lamp|filter|band|cut)|\buv (light|lamp|irradiation)",
    "ph": r"\bph ?[=:~]? ?(?![67]\b)[0-9]|\bbuffer|\b(acidic|alkaline|acidified)\b",
    "water": IMPURE_WATER,
    "cocatalyst": rf"co-?catalyst|% ?({ANY_COCATALYST})\b|\b({ANY_COCATALYST})(@|[- ]loaded)|photodeposit",
    "other": r"(?<![0-9.])(1?[0-9]|3[1-9]|[4-9][0-9])(\.[0-9])? ?° ?c\b|\bice bath",
    "cycle": rf"\bafter [0-9]+ (cycles|runs|uses)|\brecycled|\bre-?used|\bspent\b|\b({CYCLE.pattern})\b",
}
_PATTERNS = {topic: re.compile(pattern) for topic, pattern in _MENTIONS.items()}
# Most texts have none of these, and need no closer look.
_ANY_CLUE = re.compile(
    "|".join(_MENTIONS.values())
    + rf"|\b({ANY_AGENT}|{_GASES}|o2|oxygen|dark(ness)?|ph|xe|xenon|leds?|solar|sun(light)?|visible|uv|upw)\b"
    r"|[0-9] ?nm|λ|am ?1\.5|water|h2o\b|milli-?q|g ?/ ?m?l|\bagent|inert|deaerated|\bph[0-9]"
)
# Words about making, washing or characterising the solid, or about detecting the product.
_OTHER_WORK = re.compile(
    r"(?i)(?<!photo)synthes|solvothermal|made|prepared|dried|drying|wash|rins|soxhlet|stored|activated"
    r"|activation|recipe|recrystal|dioxane|mesitylene|dcb|acoh|bet\b|tga|xrd|nmr|sorption"
    r"|isotherm|uptake|pore|particle|contact angle|absor[bp]|emission|λ ?max|uv[- /]?vis|iodometr|titrat"
    r"|\bdpd\b|colorimetr|calibrat|detect|quantif|[0-9]{3} ?°? ?c\b"
)
_AN_ASSAY = re.compile(r"\b(measured|tested|assay\w*|runs?|rates?)\b")
# Words about another run, or one that is yet to come: "no activity in the dark", "dark control: 3".
_ANOTHER_RUN = re.compile(
    r"\b(no|little|negligible) (activity|h2o2|product\w*|reaction|signal|rate)|\b(inactive|vs|versus"
    r"|lit|gave|next|planned|should|will|try)\b"
    r"|\b(control|dark|blank)\)? ?[:=] ?<?[0-9]|^<?[0-9.]{2,} (in|with|under) "
)
# Words beside which a gas, a solvent or the dark is no condition, though an agent with its amount still is.
_IN_PASSING = re.compile(
    r"\b(subtract\w*|corrected|(un)?stable|(in)?soluble|dispers\w+|than|colou?r|appearance)\b"
    r"|(\bmin|equilibr\w+)\b.*\bdark\b|\bdark\b.*\b(before|prior|then|equilibr\w+)\b"
)
_BARE_WAVELENGTH = re.compile(r"[0-9]{3} ?nm")
_AMOUNT = re.compile(r"[0-9] ?(vol ?)?%|[0-9]:[0-9]")
# As in "Temperature (°C): 40", which is read as "40 °C".
_UNIT_BEFORE_VALUE = re.compile(r"[(\[](° ?C|nm|(?:vol|wt)? ?%|m?M|g/L)[)\]]:? ?([0-9][0-9.,]*)")
_LABELLED = re.compile(
    r"(?:(?P<agent>(?:reaction )?(?:solvent|medium))|(?P<o2_fraction>gas|atmosphere)):? \w"
)
_SENTENCE = re.compile(r"[;|\n]|\. ")
_PREPOSITION = re.compile(r"(?i)(?=\b(?:in|with|without|under|using|at) )|[(:]| - ")
_EXCEPTION = re.compile(r"\b(not|except|unless|but|instead|or|some|others?|if)\b")
_LONGEST = 1000
_NOTHING = Conditions()


class TextMeaning(NamedTuple):
    """The conditions and the cycle that a note or a title states, and those that it only mentions."""

    conditions: Conditions = _NOTHING
    cycle: int | None = None
    unclear: frozenset[str] = frozenset()  # What it mentions without stating it, as keys of `_MENTIONS`.

    def left_open(self, stated: Conditions, cycle: int | None) -> list[str]:
        """Return those of the unclear conditions that are not `stated` elsewhere."""
        values = vars(stated) | {"cycle": cycle}
        return sorted(topic for topic in self.unclear if values[topic] is None)


HARMLESS = TextMeaning()


@lru_cache(maxsize=4096)
def read_note(text: str) -> TextMeaning:
    """Return what a note on one run says. A clause is used only if it gives conditions and nothing else."""
    meaning = _sort_clauses(text, is_title=False)
    conditions = meaning.conditions
    if keyword(text) == "dark":  # That may be the colour.
        return TextMeaning(unclear=frozenset({"light"}))
    has_amount = conditions.agent_fraction or conditions.agent_molarity
    if conditions.agent not in (None, NO_AGENT) and not has_amount:
        return TextMeaning(unclear=meaning.unclear | {"agent"})
    if " " not in text and not is_unusual(conditions):  # "None" and "water" stand in all sorts of cells.
        return meaning._replace(conditions=_NOTHING)
    return meaning


@lru_cache(maxsize=1024)
def read_title(text: str) -> TextMeaning:
    """Return what a title says. Its clauses may end in conditions: "Results of round 2 in 10% ethanol"."""
    text = _UNIT_BEFORE_VALUE.sub(r"\2 \1", text)
    meaning = _sort_clauses(text, is_title=True)
    # A line that is labelled as a condition gives one, even in words that we do not know.
    label = _LABELLED.match(keyword(text))
    if label and meaning == HARMLESS and not about_other_work(text) and phrase_or_none(text) is None:
        return TextMeaning(unclear=frozenset({label.lastgroup or ""}))
    return meaning


def is_unusual(found: Conditions) -> bool:
    """Return whether the conditions depart from the usual ones, whatever the lamp."""
    return bool(
        found.control
        or found.agent not in (None, NO_AGENT)
        or found.cocatalyst not in (None, NO_COCATALYST)
        or found.water not in (None, PURE)
        or found.o2_fraction not in (None, 1)
        or found.ph
    )


def about_other_work(text: str) -> bool:
    """Return whether the text is about making, washing or characterising the solid, and not its assay."""
    return bool(_OTHER_WORK.search(text) or re.search(r"(?i)colou?r|appearance", text))


def _sort_clauses(text: str, *, is_title: bool) -> TextMeaning:
    """Sort a text's clauses into those that state conditions, those that mention some, and the harmless."""
    if not _ANY_CLUE.search(keyword(text).replace("_", " ")):
        return HARMLESS
    phrases = []
    cycle = None
    unclear = set()
    for sentence in _SENTENCE.split(text[:_LONGEST]):
        follows_other_work = follows_unread = False
        for clause in CLAUSE.split(_without_unit(plain(sentence).replace("_", " "))):
            words = keyword(clause)
            if _OTHER_WORK.search(clause) and not (_AN_ASSAY.search(words) and _mentions(words) - {"light"}):
                follows_other_work = True
            elif follows_other_work and not _AN_ASSAY.search(words):
                unclear |= _mentions_after_other_work(words)
            elif numbered := CYCLE.fullmatch(words):
                cycle = int(numbered[1] or numbered[2])
            elif follows_unread and _BARE_WAVELENGTH.fullmatch(words):
                unclear.add("light")  # It may be where the product was detected.
            elif phrase_or_none(clause) is not None:
                phrases.append(clause)
            elif not _ANOTHER_RUN.search(words) and (_AMOUNT.search(words) or not _IN_PASSING.search(words)):
                head, tail = _split_off_conditions(clause, is_title=is_title)
                phrases.append(tail)
                follows_unread = not tail
                unclear |= _mentions(keyword(head))
    return _combine_phrases(phrases, cycle, unclear)


def _mentions_after_other_work(words: str) -> set[str]:
    """Return the conditions that a clause may give, though the one before it was about making the solid."""
    # "Washed with THF, MeOH" goes on about the washing, but "dried, 10% EtOH" may not.
    if _AMOUNT.search(words) or re.search(IMPURE_WATER, words) or "dark" in words:
        return _mentions(words)
    return set()


def _combine_phrases(phrases: list[str], cycle: int | None, unclear: set[str]) -> TextMeaning:
    """Return the meaning of all of a text's phrases. If they disagree, all that they state is unclear."""
    try:
        return TextMeaning(parse_phrase(", ".join(phrases)), cycle, frozenset(unclear))
    except LabError:  # They contradict each other.
        for phrase in phrases:
            stated = vars(parse_phrase(phrase))
            unclear |= {topic for topic in _MENTIONS if stated.get(topic) is not None}
        return TextMeaning(cycle=cycle, unclear=frozenset(unclear))


def _split_off_conditions(clause: str, *, is_title: bool) -> tuple[str, str]:
    """Split a title's clause before the conditions that it ends in.

    The second part is "" if it ends in none. A note's clause is never split.
    """
    if is_title and not _EXCEPTION.search(keyword(clause)):
        for cut in _PREPOSITION.finditer(clause):
            tail = clause[cut.end() :]
            if tail.count("(") < tail.count(")"):
                tail = tail.rstrip(") ")
            if keyword(tail) != "none" and phrase_or_none(tail) not in (None, _NOTHING):
                return clause[: cut.start()], tail
    return clause, ""


def _mentions(words: str) -> set[str]:
    return {topic for topic, pattern in _PATTERNS.items() if pattern.search(words)}


def _without_unit(text: str) -> str:
    """Return the text without the unit of the rates, which a title may give among its conditions."""
    if unit := find_unit(text, is_rate_unit):
        return re.sub(r"\( *\)|\[ *]", "", f"{text[: unit.start]} {text[unit.stop :]}")
    return text
