"""What a column's heading means, and which headings a reader expects."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from coflab.domain.spelling import keyword, plain, quoted
from coflab.domain.units import looks_like_unit
from coflab.errors import LabError

IGNORE = "ignore"
FROM_OPTION = "--unit"  # A column's `unit_from`, when the user gave the unit.
_LONGEST_HEADING = 200
_TYPEABLE = re.compile(r'[^$"`\\!\x00-\x1f]{1,60}')
_WORD = re.compile(r"[^\W_]+|[%#±]")
STATISTICS = re.compile(
    r"(?i)\(?(?:(?<![a-z])(?:mean|average|avg)\b(?: ?± ?s[de]m?)?|± ?(?:s[de]m?|error)|\bn ?= ?\d+)\)?"
    r"|(?<=\S )\(s\.? ?d\.?\)$"
)
_HUMP = re.compile(
    r"(?<=[a-z]{2})(?=[A-Z0-9])|(?<=[hH]2[oO]2)(?=[A-Za-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[A-Z]{3})(?=[0-9])"
    r"|(?<=^[rR])(?=[0-9])"
)


class Rest(NamedTuple):
    """What the heading of a column of results says beside its name."""

    unit: str = ""
    part: str = ""  # What tells it from other such columns, as in "rate 2" or "rate (dark)".
    unread: str = ""  # All its other words.
    is_doubtful: bool = False  # Whether those may change what the numbers mean.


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
    reads: Callable[[str], Rest] | None = None  # For results, whose headings are accounted for whole.
    needs_part: bool = False
    vague: bool = False  # Tried only where no other field fits. If it `reads`, its unit is enough.
    exact: bool = False  # `names` is a heading that the user named...
    unit: str = ""  # ...with this unit.
    shown: str = ""  # What users are told that it means, if not its key.


class Column(NamedTuple):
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
        return self.heading or f"column {self.place + 1}"

    def mapped_to(self, meaning: str) -> str:
        """For a fix. A heading that would not survive being typed into a shell goes by its place."""
        typed = self.heading if _TYPEABLE.fullmatch(self.heading) else f"column {self.place + 1}"
        return f'$map "{typed}={meaning}"'


def no_unit(unit: str) -> bool:
    """The `takes` of a number that has no unit."""
    return False


def mapped_fields(mapping: Mapping[str, str], fields: Sequence[Field]) -> list[Field]:
    """A field for each heading that the user explained by another that coflab knows, such as "time (h)"."""
    found = []
    for heading, name in mapping.items():
        if not (known := _mappable(name, fields)):
            cause = f"{quoted(name)} is not a field that a column can be mapped to."
            raise LabError(cause, f"Choose from {', '.join(choices(fields))} or {IGNORE}.")
        plainly = Field(known.field.key, heading, known.field.takes, reads=known.field.reads)
        found.append(replace(plainly, exact=True, unit=known.unit, shown=known.field.shown))
    return found


def choices(fields: Sequence[Field]) -> list[str]:
    """What a column can be mapped to."""
    names = dict.fromkeys(one.shown or meaning(one.key) for one in fields if one.key != IGNORE)
    return [name for name in names if _mappable(name, fields)]


def _mappable(name: str, fields: Sequence[Field]) -> Column | None:
    known = recognise(-1, name, [*fields, Field(IGNORE, "ignored?|skip")])
    return known if known and known.understood and not known.field.vague else None


def meaning(key: str) -> str:
    """A key as users see and type it."""
    return key[1:] if key.startswith(":") else key.replace("_", " ")


def recognise(place: int, heading: str, fields: Sequence[Field]) -> Column | None:
    """The field whose name covers most of the heading, with the rest as its unit."""
    if len(heading) > _LONGEST_HEADING:
        return None
    called = (_words(heading), ["column", str(place + 1)])
    for field in fields:
        if field.exact and _words(field.names) in called:
            rest = field.reads(plain(heading)) if field.reads else Rest()
            unit = field.unit or rest.unit or unit_within(heading, field)
            return _column(place, heading, field, rest._replace(unit=unit))
    text = re.sub(r"^# ?(?=[^\W\d]{2})", "", plain(heading))
    named = [field for field in fields if not field.vague]
    spellings = dict.fromkeys([text, _HUMP.sub(" ", text)])
    found = next(filter(None, (_by_name(place, heading, spelling, named) for spelling in spellings)), None)
    if found and found.understood:
        return found
    for field in (field for field in fields if field.vague):
        if field.reads and (rest := field.reads(text)).unit:
            return _column(place, heading, field, rest)
        if not field.reads and re.fullmatch(field.names, keyword(text)):
            return found or Column(place, heading, field)
    return found


def _column(place: int, heading: str, field: Field, rest: Rest) -> Column:
    leftover = rest.unread if rest.is_doubtful else ""
    return Column(place, heading, field, rest.unit, part=rest.part, leftover=leftover)


def unit_within(heading: str, field: Field) -> str:
    """The unit in a heading of any wording, wherever it starts."""
    text = plain(heading)
    tails = [_bare(text[word.start() :]) for word in re.finditer(r"[(\[]|[^\W_]+", text)]
    for tail in tails if field.takes else []:
        if field.takes and field.takes(tail):
            return tail
        if re.match(r"(?i)\S{0,2}mol(?![a-z])|[x×]? ?10(\^|e|00)", tail):
            return tail  # Refused later, rather than ignored.
    bracket = re.search(r"[(\[](.*)[)\]]", text)
    return bracket[1] if field.takes and bracket and looks_like_unit(bracket[1]) else ""


def _by_name(place: int, heading: str, text: str, fields: Sequence[Field]) -> Column | None:
    any_name = re.compile("|".join(map(_pattern, fields)))  # Most cells that are tried are no heading at all.
    words = list(_WORD.finditer(text))
    for count in range(len(words), 0, -1):
        name = " ".join(word[0] for word in words[:count]).casefold()
        if not any_name.fullmatch(name):
            continue
        rest = text[words[count - 1].end() :].lstrip(")] ")
        named = (field for field in fields if re.fullmatch(_pattern(field), name))
        if found := [column for field in named if (column := _completed(place, heading, field, name, rest))]:
            return max(found, key=lambda column: (column.field.exact, column.understood))
    return None


def _pattern(field: Field) -> str:
    return re.escape(" ".join(_words(field.names))) if field.exact else field.names


def _words(heading: str) -> list[str]:
    return _WORD.findall(keyword(heading)) or [heading]


def _completed(place: int, heading: str, field: Field, name: str, rest: str) -> Column | None:
    unit = _bare(rest)
    if not field.needs_part:
        if not unit:
            return None if field.needs_unit else Column(place, heading, field, field.unit, True)
        if field.takes and field.takes(unit):
            return Column(place, heading, field, field.unit or unit, True)
    if field.reads:
        said = field.reads(f"{name} {rest}" if field.needs_part else rest)
        is_complete = (said.unit or not field.needs_unit) and (said.part or not field.needs_part)
        # Harmless words or a foreign unit make it another quantity, as in "rate constant" or "yield (mg)".
        is_open = said.is_doubtful and not field.needs_part and (said.unit or not looks_like_unit(unit))
        if is_complete and (is_open or not said.unread):
            return _column(place, heading, field, said._replace(unit=field.unit or said.unit))
    if field.needs_unit or field.needs_part:
        return None
    bracketed = rest[0] in "(["
    if field.takes is None:
        # "Notes (optional)" is a note, but "amine (mg)" is no amine.
        return Column(place, heading, field, "", False) if bracketed and not looks_like_unit(unit) else None
    if bracketed or re.match(r"(?i)[^a-z]*\S{0,5}mol", unit) or unit.isdigit():
        return Column(place, heading, field, unit, False)
    return None


def _bare(unit: str) -> str:
    """The unit without the punctuation that joins it to the name."""
    unit = re.sub(r"^(\(.*\)) ?\^?\[?[a-c]]?$", r"\1", unit)  # A footnote's letter.
    unit = re.sub(r"(?i)^in[ _]", "", STATISTICS.sub("", unit).strip(" _,:/*?.-"))
    if unit.startswith(("(", "[")) and (unit.endswith((")", "]")) or not re.search(r"[)\]]", unit)):
        unit = re.sub(r"[)\]]$", "", unit[1:]).strip(" ,;")
    return re.sub(r"^u(?=[mM])", "µ", unit)


_TOTAL = re.compile(r"((grand )?totals?|sum|summe|average|mean):?", re.IGNORECASE)
_GROUP = re.compile(
    r"(?i)(\w+[ -])?(\w*(amines|aldehydes)|hydrazides|monomers|linkers|ligands|fridge|freezer)( ?\(.*\))?"
    r"|amine|aldehyde|(round|week|plate|shelf|cabinet) \w+|[^:]+ ?:"
)


@dataclass(frozen=True)
class Layout:
    fields: Sequence[Field]
    identities: Collection[str]  # The keys that say what a row is about.
    usable: Callable[[set[str]], bool]  # Whether these keys make a header.
    advice: Callable[[set[str]], tuple[str, str]]  # What the file lacks if they do not, and the fix.
    worksheets: str  # A pattern for the names of the worksheets that are meant for this reader.
    # Whether columns leave no doubt that their worksheet is of this kind.
    certain: Callable[[Sequence[Column]], bool] = lambda columns: True
    sums_up: Callable[[str], object] = _TOTAL.fullmatch  # Whether a label is that of a summary row.
    is_section: Callable[[str], object] = _GROUP.fullmatch  # Whether a cell alone in its row is a subtitle.
    smi: Sequence[str] = ()  # The headings that a .smi file is given.
    bare: str = ""  # The heading that a single column is given if it has none.
    # Whether these cells, from the top of a column, can only be ids, whatever their heading is.
    holds_ids: Callable[[Sequence[str]], bool] = lambda cells: False
    unit_in: Callable[[str], str] = lambda title: ""  # The unit of results that a title names.
    hint: Callable[[Sequence[str]], str] = lambda headings: ""  # What to add to the advice, given these.
