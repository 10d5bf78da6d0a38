"""Recognising what stands where an id should: a control, a summary or a subtitle."""

import re
from collections.abc import Sequence
from functools import lru_cache

from coflab.domain.conditions import Conditions
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import cof_number, keyword
from coflab.sheets.results.fields import RunSetting
from coflab.sheets.values.free_text import CYCLE, names_a_control, phrase_or_none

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
