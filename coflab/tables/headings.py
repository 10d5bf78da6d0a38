"""What a column's heading means."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from coflab.tables.spelling import keyword, plain
from coflab.tables.units import parse_unit

_LONGEST_HEADING = 200
_WORD = re.compile(r"[^\W_]+|[%#±]")
_REMARK = re.compile(r"(?i)\(?(?:\b(?:mean|average)\b(?: ?± ?s[de]m?)?|± ?(?:s[de]m?|error)|\bn ?= ?\d+)\)?")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[hH]2[oO]2)(?=[A-Za-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")


@dataclass(frozen=True)
class Field:
    """A meaning that a column can have. A key may have several fields: the earlier is preferred.

    `names` is a pattern for the heading's first words, in lower case with single spaces. What follows
    them must be a unit that `takes` accepts, or else be in brackets.
    """

    key: str
    names: str
    takes: Callable[[str], bool] | None = None  # None for text.
    needs_unit: bool = False
    exact: bool = False  # `names` is a heading that the user named.


class Column(NamedTuple):
    place: int
    heading: str
    field: Field
    unit: str
    understood: bool  # Whether `unit` is empty or one that the field takes.


def no_unit(unit: str) -> bool:
    """The `takes` of a number that has no unit."""
    return False


def looks_like_unit(text: str) -> bool:
    return (
        parse_unit(text) is not None
        or re.search(r"%|mol|^e?v\b|^°|^[$€£¥]|^(usd|eur|gbp|cny)\b", keyword(text)) is not None
    )


def recognise(place: int, heading: str, fields: Sequence[Field]) -> Column | None:
    """The field whose name covers most of the heading, with the rest as its unit."""
    if not heading or len(heading) > _LONGEST_HEADING:
        return None
    for field in fields:
        if field.exact and _words(field.names) == _words(heading):
            return Column(place, heading, field, _unit_within(heading, field), True)
    any_name = re.compile("|".join(map(_pattern, fields)))  # Most cells that are tried are no heading at all.
    for text in dict.fromkeys([plain(heading), _CAMEL_HUMP.sub(" ", plain(heading))]):
        words = list(_WORD.finditer(text))
        for count in range(len(words), 0, -1):
            name = " ".join(word[0] for word in words[:count]).casefold()
            if not any_name.fullmatch(name):
                continue
            rest = text[words[count - 1].end() :].lstrip(")] ")
            found = [
                column
                for field in fields
                if re.fullmatch(_pattern(field), name) and (column := _with_unit(place, heading, field, rest))
            ]
            if found:
                return max(found, key=lambda column: (column.field.exact, column.understood))
    return None


def _pattern(field: Field) -> str:
    return re.escape(" ".join(_words(field.names))) if field.exact else field.names


def _words(heading: str) -> list[str]:
    return _WORD.findall(keyword(heading)) or [heading]


def _with_unit(place: int, heading: str, field: Field, rest: str) -> Column | None:
    unit = _bare(rest)
    if not unit:
        return None if field.needs_unit else Column(place, heading, field, "", True)
    bracketed = rest[0] in "(["
    if field.takes is None:
        # "Notes (optional)" is a note, but "amine (mg)" is no amine.
        return Column(place, heading, field, "", False) if bracketed and not looks_like_unit(unit) else None
    if field.takes(unit):
        return Column(place, heading, field, unit, True)
    if not field.needs_unit and (bracketed or "mol" in unit.casefold() or unit.isdigit()):
        return Column(place, heading, field, unit, False)
    return None


def _bare(unit: str) -> str:
    """The unit without the punctuation that joins it to the name."""
    unit = re.sub(r"(?i)^in[ _]", "", _REMARK.sub("", unit).strip(" _,:/*?.-"))
    if unit.startswith(("(", "[")) and (unit.endswith((")", "]")) or not re.search(r"[)\]]", unit)):
        unit = re.sub(r"[)\]]$", "", unit[1:]).strip(" ,;")
    return re.sub(r"^u(?=[mM])", "µ", unit)


def _unit_within(heading: str, field: Field) -> str:
    """The unit in a heading that the user named, wherever it starts."""
    text = plain(heading)
    tails = [_bare(text[word.start() :]) for word in re.finditer(r"[(\[]|[^\W_]+", text)]
    for tail in tails:
        if field.takes and field.takes(tail):
            return tail
        if re.match(r"(?i)[µmn]mol|mol(?![a-z])|[x×]? ?10(\^|e|00)", tail):
            return tail  # Refused later, rather than ignored.
    bracket = re.search(r"[(\[](.*)[)\]]", text)
    return bracket[1] if bracket and looks_like_unit(bracket[1]) else ""
