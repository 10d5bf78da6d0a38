"""The heading of a column of results, parsed whole: a scale, a unit and conditions, in any order."""

import re
from functools import lru_cache, partial
from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.rates import is_rate_unit
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import keyword
from coflab.domain.units import find_unit, parse_unit
from coflab.sheets.table.headings import STATISTICS, Rest
from coflab.sheets.values.free_text import CYCLE, HARMLESS, parse_phrase, phrase_or_none, read_note

REPEAT = r"rep|replicate|repeat|run|trial|test|exp|experiment|assay|measurement|sample|batch|vial|r"
QUALIFIER = r"mean|average|avg|measured|initial|specific|photocatalytic|(blank |dark )?corrected|net|final"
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


class Part(NamedTuple):
    """What sets one of several columns of results apart. A replicate has neither."""

    conditions: Conditions = Conditions()
    cycle: int | None = None


@lru_cache(maxsize=1024)
def read_rate_heading(text: str, reaction: Reaction) -> Rest:
    """Account for every word of a heading in plain text."""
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
        return Rest(unit, whole)
    parts = [piece for piece in pieces if _is_part(piece)]
    unread = " ".join(piece for piece in pieces if piece not in parts)
    if _conditions_among(parts) and phrase_or_none(_conditions_among(parts)) is None:
        parts, unread = [], " ".join(pieces)
    return Rest(unit, ", ".join(parts), unread, _is_doubtful(unread))


def read_pool_heading(text: str) -> Rest:
    """A pool's results have any unit and no conditions, so only a replicate's number is told apart."""
    if found := _LEADING_REPLICATE.fullmatch(text):
        return Rest(found[2].strip(" _()[]"), found[1])
    return Rest(part=text) if _REPLICATE.fullmatch(keyword(text)) else Rest(unread=text)


@lru_cache(maxsize=1024)
def read_part(text: str) -> Part:
    """From the `part` of a column."""
    pieces = text.split(", ")
    cycles = (CYCLE.fullmatch(keyword(piece)) for piece in pieces)
    cycle = next((int(found[1] or found[2]) for found in cycles if found), None)
    return Part(parse_phrase(_conditions_among(pieces), trusted=True), cycle)


def holds_unit(words: str) -> bool:
    """Whether words hold a unit, or what is left of one."""
    pieces = re.findall(r"[^\W\d_]+", keyword(words))
    return any("mol" in piece or piece == "u" or parse_unit(piece) for piece in pieces)


def _cut_unit(text: str, reaction: Reaction) -> tuple[str, str]:
    """The unit with its power of ten, and the text without them."""
    text = _CYRILLIC_SYMBOL.sub(lambda symbol: _CYRILLIC[symbol[0]], text) if "моль" in text else text
    span = find_unit(text, partial(is_rate_unit, reaction=reaction))
    if not span:
        return "", text
    before, unit = text[: span.start], re.sub(r"^u(?=[mMg])", "µ", text[span])
    if scale := _BEFORE_UNIT.search(before):
        before, unit = before[: scale.start()], f"10^{scale['power'] or scale['zeros'].count('0')} {unit}"
    return unit, f"{before} () {text[span.stop :]}"


def _is_part(piece: str) -> bool:
    words = keyword(piece)
    if _REPLICATE.fullmatch(words) or CYCLE.fullmatch(words):
        return True
    conditions = phrase_or_none(piece)
    return conditions is not None and (conditions != Conditions() or words == "light" or "°" in words)


def _conditions_among(pieces: list[str]) -> str:
    def is_numbering(piece: str) -> bool:
        return bool(_REPLICATE.fullmatch(keyword(piece)) or CYCLE.fullmatch(keyword(piece)))

    return ", ".join(piece for piece in pieces if not is_numbering(piece))


def _is_doubtful(unread: str) -> bool:
    has_condition = read_note(unread) != HARMLESS or re.search(r"(?i)\b(with|without|under|in) \w|\+", unread)
    return bool(has_condition or re.search(r"[0-9]", unread) or SCALE.search(unread) or holds_unit(unread))
