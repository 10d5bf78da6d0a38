"""What stands where an id should: a control, a summary or a subtitle."""

import re
from collections.abc import Sequence
from functools import lru_cache

from coflab.domain.conditions import Conditions
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import keyword
from coflab.sheets.results.heading import Part
from coflab.sheets.values.free_text import CYCLE, phrase_or_none
from coflab.sheets.values.ids import cof_number

REMEMBERED_LABELS = 2**16  # More than the built-in library has COFs.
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
_SUMMARY = re.compile(
    rf"(\S*[0-9][ ,_(-]+)?%? ?{_STATISTIC}\.?( ?(±|\+/-|and) ?{_STATISTIC})?"
    r"( ?\(.*\)| (of|for) .*| cof ?[-_]? ?[0-9]+| ?%)?[:)]?"
)
_ID_AND_MORE = re.compile(r"(?i)(cof\W? ?[0-9]+)[ ,_(-]+(.+?)\)?")
_SPELT_ID = re.compile(r"(?i)cof[\W_]? ?[0-9]+[*†‡]?( [^,;|\t]*)?")
_MISTYPED_ROW = re.compile(r"(cof\W? ?)?[0-9]+[\s;,|:=]+[<~]?[0-9]")


def sums_up(text: str) -> bool:
    return len(text) < 60 and _SUMMARY.fullmatch(keyword(text)) is not None


def are_ids(cells: Sequence[str]) -> bool:
    """Whether the first of a column's cells, and most of them, are spelt as ids. Controls do not count."""
    spelt = [bool(_SPELT_ID.fullmatch(cell)) for cell in cells if not (is_control(cell) or sums_up(cell))]
    return bool(spelt) and spelt[0] and 2 * sum(spelt) >= len(spelt)


def is_section(text: str) -> bool:
    """Whether a cell alone in its row is neither an id nor a row typed with another separator."""
    return cof_number(text) is None and not _MISTYPED_ROW.match(keyword(text))


@lru_cache(REMEMBERED_LABELS)
def is_control(label: str) -> bool:
    """Whether the label is that of a run with no candidate in it: a blank, or a well-known catalyst."""
    words = keyword(label).replace("_", " ")
    return not re.search(r"cof\W? ?[0-9]", words) and bool(_CONTROL.search(words) or named_in(label).control)


def named_in(label: str) -> Conditions:
    """The conditions that a label consists of, such as "dark"."""
    return phrase_or_none(label) or Conditions()


def is_blank_run(sample: str) -> bool:
    return _BLANK.fullmatch(keyword(sample)) is not None


@lru_cache(REMEMBERED_LABELS)
def split_id(text: str) -> tuple[str, Part]:
    """The id, and the conditions or the cycle, of "COF-12 (dark)" or "COF-12 (2nd use)"."""
    parts = _ID_AND_MORE.fullmatch(text)
    if not parts:
        return text, Part()
    words = keyword(parts[2])
    if words == "fresh":
        return parts[1], Part(cycle=1)
    if numbered := CYCLE.fullmatch(words):
        return parts[1], Part(cycle=int(numbered[1] or numbered[2]))
    stated = named_in(parts[2])
    return (parts[1] if stated != Conditions() else text), Part(stated)


@lru_cache(maxsize=1024)
def names_the_rate(text: str, reaction: Reaction) -> bool:
    """In a column that says what each row's number is."""
    process = rf"({reaction.process}|production|generation|evolution|formation)"
    names = rf"({reaction.spelt}[ _]?)?(({process}[ _])?rate|{reaction.process}|activity)|{reaction.spelt}"
    return re.fullmatch(names, keyword(text)) is not None
