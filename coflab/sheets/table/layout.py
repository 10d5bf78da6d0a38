"""The headings that a kind of file can have (its `Layout` of `Field`s), and how one is recognised."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from coflab.domain.spelling import keyword, plain, quoted
from coflab.domain.units import looks_like_unit
from coflab.errors import LabError

IGNORE = "ignore"
FROM_OPTION = "--unit"  # A column's `unit_from`, when the user gave the unit.
_LONGEST_HEADING = 200
# A heading that can be typed into a shell between double quotation marks.
_TYPEABLE = re.compile(r'[^$"`\\!\x00-\x1f]{1,60}')
_WORD = re.compile(r"[^\W_]+|[%#±]")
# Words of a heading such as "mean ± SD" or "n = 3", which are no part of its name or unit.
STATISTICS = re.compile(
    r"(?i)\(?(?:(?<![a-z])(?:mean|average|avg)\b(?: ?± ?s[de]m?)?|± ?(?:s[de]m?|error)|\bn ?= ?\d+)\)?"
    r"|(?<=\S )\(s\.? ?d\.?\)$"
)
# Where the words of a heading such as "ReactionTime" or "rate2" meet without a space.
_HUMP = re.compile(
    r"(?<=[a-z]{2})(?=[A-Z0-9])|(?<=[hH]2[oO]2)(?=[A-Za-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[A-Z]{3})(?=[0-9])"
    r"|(?<=^[rR])(?=[0-9])"
)

# Unless a layout has its own tests, these label a summary row, and `_GROUP` a subtitle.
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|average|mean):?", re.IGNORECASE)
_GROUP = re.compile(
    r"(?i)(\w+[ -])?(\w*(amines|aldehydes)|hydrazides|monomers|linkers|ligands|fridge|freezer)( ?\(.*\))?"
    r"|amine|aldehyde|(round|week|plate|shelf|cabinet) \w+|[^:]+ ?:"
)


class HeadingParts(NamedTuple):
    """What the heading of a column of results says beside its name."""

    unit: str = ""
    part: str = ""  # What tells it from other such columns, as in "rate 2" or "rate (dark)".
    unread: str = ""  # All its other words.
    is_doubtful: bool = False  # Whether those may change what the numbers mean.


@dataclass(frozen=True)
class Field:
    """A meaning that a column can have. A key may have several fields: the earlier is preferred.

    `names` is a pattern for the heading's first words, in lower case with single spaces. What follows
    them must be a unit that `accepts_unit` accepts, or else be in brackets.
    """

    key: str
    names: str
    accepts_unit: Callable[[str], bool] | None = None  # None for text.
    needs_unit: bool = False
    # Only results have this. It parses the rest of the heading, since any word there may matter.
    read_heading: Callable[[str], HeadingParts] | None = None
    needs_part: bool = False  # Whether the heading must go on to a replicate's number or to conditions.
    # Tried only where no other field fits. With `read_heading`, its unit is enough.
    is_fallback: bool = False
    is_literal: bool = False  # Whether `names` is a literal heading, which the user named.
    unit: str = ""  # The unit that the user gave with it.
    shown: str = ""  # What users are told that it means, if not its key.


class Column(NamedTuple):
    """A column of a table, with the meaning and the unit that its heading gives. `place` counts from 0."""

    place: int
    heading: str
    field: Field = Field("", "")  # By default it has no meaning.
    unit: str = ""
    understood: bool = True  # Whether `unit` is empty or one that the field takes.
    part: str = ""  # What tells it from others of its field.
    unit_from: str = "the heading"
    leftover: str = ""  # Words of the heading that have to be asked about.

    @property
    def name(self) -> str:
        """The heading, or "column 3" if it has none."""
        return self.heading or f"column {self.place + 1}"

    def mapped_to(self, meaning: str) -> str:
        """Return the option that gives this column a meaning, for a fix.

        A heading that would not survive being typed into a shell goes by its place.
        """
        if _TYPEABLE.fullmatch(self.heading):
            return f'$map "{self.heading}={meaning}"'
        return f'$map "column {self.place + 1}={meaning}"'


def no_unit(unit: str) -> bool:
    """Accept no unit, as the `accepts_unit` of a plain number."""
    return False


def mapped_fields(mapping: Mapping[str, str], fields: Sequence[Field]) -> list[Field]:
    """Return a field for each heading that the user mapped to a known one, such as "time (h)"."""
    found = []
    for heading, name in mapping.items():
        if not (known := _mappable(name, fields)):
            cause = f"{quoted(name)} is not a field that a column can be mapped to."
            raise LabError(cause, f"Choose from {', '.join(choices(fields))} or {IGNORE}.")
        found.append(
            Field(
                key=known.field.key,
                names=heading,
                accepts_unit=known.field.accepts_unit,
                read_heading=known.field.read_heading,
                is_literal=True,
                unit=known.unit,
                shown=known.field.shown,
            )
        )
    return found


def choices(fields: Sequence[Field]) -> list[str]:
    """Return the meanings that a user can map a column to."""
    names = dict.fromkeys(field.shown or meaning(field.key) for field in fields if field.key != IGNORE)
    return [name for name in names if _mappable(name, fields)]


def _mappable(name: str, fields: Sequence[Field]) -> Column | None:
    known = recognise(-1, name, [*fields, Field(IGNORE, "ignored?|skip")])
    if known and known.understood and not known.field.is_fallback:
        return known
    return None


def meaning(key: str) -> str:
    """Return a key as users see and type it."""
    if key.startswith(":"):
        return key[1:]
    return key.replace("_", " ")


def recognise(place: int, heading: str, fields: Sequence[Field]) -> Column | None:
    """Return the column with the field whose name covers most of the heading, and the rest as its unit.

    A heading that the user mapped comes first. Return None if no field fits.
    """
    if len(heading) > _LONGEST_HEADING:
        return None
    if literal := _by_literal_heading(place, heading, fields):
        return literal
    text = re.sub(r"^# ?(?=[^\W\d]{2})", "", plain(heading))
    named = [field for field in fields if not field.is_fallback]
    found = _by_name(place, heading, text, named)
    if not found and (spaced := _HUMP.sub(" ", text)) != text:
        found = _by_name(place, heading, spaced, named)
    if found and found.understood:
        return found
    for field in (field for field in fields if field.is_fallback):
        if field.read_heading and (rest := field.read_heading(text)).unit:
            return _column(place, heading, field, rest)
        if not field.read_heading and re.fullmatch(field.names, keyword(text)):
            return found or Column(place, heading, field)
    return found


def _by_literal_heading(place: int, heading: str, fields: Sequence[Field]) -> Column | None:
    """Return the column if the user has named it, by its heading or as "column 3"."""
    names = (_words(heading), ["column", str(place + 1)])
    for field in fields:
        if field.is_literal and _words(field.names) in names:
            rest = HeadingParts()
            if field.read_heading:
                rest = field.read_heading(plain(heading))
            unit = field.unit or rest.unit or unit_within(heading, field)
            return _column(place, heading, field, rest._replace(unit=unit))
    return None


def _column(place: int, heading: str, field: Field, rest: HeadingParts) -> Column:
    leftover = rest.unread if rest.is_doubtful else ""
    return Column(place, heading, field, unit=rest.unit, part=rest.part, leftover=leftover)


def unit_within(heading: str, field: Field) -> str:
    """Return the unit in a heading of any wording, wherever it starts."""
    if not field.accepts_unit:
        return ""
    text = plain(heading)
    tails = [_bare_unit(text[word.start() :]) for word in re.finditer(r"[(\[]|[^\W_]+", text)]
    for tail in tails:
        if field.accepts_unit(tail):
            return tail
        if re.match(r"(?i)\S{0,2}mol(?![a-z])|[x×]? ?10(\^|e|00)", tail):
            return tail  # Refused later, rather than ignored.
    bracket = re.search(r"[(\[](.*)[)\]]", text)
    if bracket and looks_like_unit(bracket[1]):
        return bracket[1]
    return ""


def _by_name(place: int, heading: str, text: str, fields: Sequence[Field]) -> Column | None:
    """Return the column with the field whose name takes up the most words at the start of `text`."""
    is_any_name = _name_test("|".join(map(_pattern, fields)))
    words = list(_WORD.finditer(text))
    for count in range(len(words), 0, -1):
        name = " ".join(word[0] for word in words[:count]).casefold()
        if not is_any_name(name):
            continue
        rest = text[words[count - 1].end() :].lstrip(")] ")
        named = (field for field in fields if re.fullmatch(_pattern(field), name))
        columns = (_column_if_rest_fits(place, heading, field, name, rest) for field in named)
        if found := [column for column in columns if column]:
            return max(found, key=lambda column: (column.field.is_literal, column.understood))
    return None


@lru_cache(maxsize=16)
def _name_test(pattern: str) -> Callable[[str], object]:
    """Return a cached test for the pattern. Most cells that are tried are no heading, and start alike."""
    return lru_cache(maxsize=4096)(re.compile(pattern).fullmatch)


def _pattern(field: Field) -> str:
    if field.is_literal:
        return re.escape(" ".join(_words(field.names)))
    return field.names


def _words(heading: str) -> list[str]:
    return _WORD.findall(keyword(heading)) or [heading]


def _column_if_rest_fits(place: int, heading: str, field: Field, name: str, rest: str) -> Column | None:
    """Return the column if the `rest` of its heading, after the field's `name`, suits the field."""
    unit = _bare_unit(rest)
    if not field.needs_part:
        if not unit:
            if field.needs_unit:
                return None
            return Column(place, heading, field, field.unit)
        if field.accepts_unit and field.accepts_unit(unit):
            return Column(place, heading, field, field.unit or unit)
    if parts := _result_heading_parts(field, name, rest):
        return _column(place, heading, field, parts)
    if field.needs_unit or field.needs_part:
        return None
    bracketed = rest[0] in "(["
    if field.accepts_unit is None:
        # "Notes (optional)" is a note, but "amine (mg)" is no amine.
        if bracketed and not looks_like_unit(unit):
            return Column(place, heading, field, understood=False)
        return None
    if bracketed or re.match(r"(?i)[^a-z]*\S{0,5}mol", unit) or unit.isdigit():
        return Column(place, heading, field, unit, understood=False)
    return None


def _result_heading_parts(field: Field, name: str, rest: str) -> HeadingParts | None:
    """Return the parts of a heading if it is that of a result of this field, and otherwise None."""
    if not field.read_heading:
        return None
    if field.needs_part:
        parts = field.read_heading(f"{name} {rest}")
    else:
        parts = field.read_heading(rest)
    if (field.needs_unit and not parts.unit) or (field.needs_part and not parts.part):
        return None
    # Harmless words or a foreign unit make it another quantity, as in "rate constant" or "yield (mg)".
    has_foreign_unit = not parts.unit and looks_like_unit(_bare_unit(rest))
    is_worth_asking = parts.is_doubtful and not field.needs_part and not has_foreign_unit
    if parts.unread and not is_worth_asking:
        return None
    return parts._replace(unit=field.unit or parts.unit)


def _bare_unit(unit: str) -> str:
    """Return the unit without the punctuation that joins it to the name."""
    unit = re.sub(r"^(\(.*\)) ?\^?\[?[a-c]]?$", r"\1", unit)  # A footnote's letter.
    unit = re.sub(r"(?i)^in[ _]", "", STATISTICS.sub("", unit).strip(" _,:/*?.-"))
    if unit.startswith(("(", "[")) and (unit.endswith((")", "]")) or not re.search(r"[)\]]", unit)):
        unit = re.sub(r"[)\]]$", "", unit[1:]).strip(" ,;")
    return re.sub(r"^u(?=[mM])", "µ", unit)


@dataclass(frozen=True)
class Layout:
    """What one kind of file looks like: the fields that it can have, and how to tell its table and rows."""

    fields: Sequence[Field]
    identities: Collection[str]  # The keys that say what a row is about.
    is_usable: Callable[[set[str]], bool]  # Whether these keys make a header.
    advice: Callable[[set[str]], tuple[str, str]]  # What the file lacks if they do not, and the fix.
    worksheets: str  # A pattern for the names of the worksheets that are meant for this reader.
    # The tables of an export that this reader reads too, and those that it passes on as `Table.attached`.
    exported: Sequence[str] = ()
    attached: Sequence[str] = ()
    # Whether columns leave no doubt that their worksheet is of this kind.
    is_certain: Callable[[Sequence[Column]], bool] = lambda columns: True
    is_summary: Callable[[str], object] = _TOTAL.fullmatch  # Whether a label is that of a summary row.
    is_section: Callable[[str], object] = _GROUP.fullmatch  # Whether a cell alone in its row is a subtitle.
    smi_headings: Sequence[str] = ()  # The headings that a .smi file is given.
    bare_heading: str = ""  # The heading that a single column is given if it has none.
    # Whether these cells, from the top of a column, can only be ids, whatever their heading is.
    holds_ids: Callable[[Sequence[str]], bool] = lambda cells: False
    unit_in: Callable[[str], str] = lambda title: ""  # The unit of results that a title names.
    hint: Callable[[Sequence[str]], str] = lambda headings: ""  # A sentence to add to the advice.
