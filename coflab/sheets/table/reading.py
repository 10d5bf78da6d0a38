"""How a file was read, and the answers with which its owner can overrule each part of that."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from coflab.domain.spelling import keyword, quoted
from coflab.domain.units import parse_unit
from coflab.errors import LabError
from coflab.plain import Hidden
from coflab.sheets.values.conditions import is_percent

_OF_MANY = {"ignore", "property"}  # What several columns may be mapped to.
_MARKS = {".": ".", "point": ".", "dot": ".", "period": ".", ",": ",", "comma": ","}


@dataclass(frozen=True)
class Answers:
    """What the user said of a file. Whatever is blank is worked out from the file itself."""

    sheets: list[str] = field(default_factory=list)
    columns: Mapping[str, str] = field(default_factory=dict)  # A heading, and the field that it holds.
    unit: str = ""
    decimal: str = ""
    encoding: str = ""
    # For each answer, what the file itself said when it was given. It holds while the file says the same.
    given_for: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Asked:
    """The answers given now, those remembered from the last time, and those that one reading has applied."""

    now: Answers = field(default_factory=Answers)
    before: Answers = field(default_factory=Answers)
    applied: dict[str, str] = field(default_factory=dict)
    given_for: dict[str, list[str]] = field(default_factory=dict)

    @property
    def columns(self) -> dict[str, str]:
        headings, fields = set(map(keyword, self.now.columns)), set(map(keyword, self.now.columns.values()))
        kept = {
            heading: name
            for heading, name in self.before.columns.items()
            if keyword(heading) not in headings and keyword(name) not in fields - _OF_MANY
        }
        return kept | dict(self.now.columns)

    def answer(self, part: Literal["unit", "decimal", "encoding"], file_says: str) -> str:
        still_holds = file_says in self.before.given_for.get(part, [])
        if found := getattr(self.now, part) or getattr(self.before, part) * still_holds:
            self.applied[part] = found
            self.given_for[part] = sorted({*self.given_for.get(part, []), file_says})
        return str(found)


@dataclass(frozen=True)
class ColumnReading:
    number: int  # From 1.
    heading: str
    meaning: str | None  # None if it was not used.
    unit: str = ""
    unit_from: str = ""  # The heading, --unit, a title or comment, or "assumed".
    decimal: str | None = None  # None for text, and where no number shows it.
    could_keep: Hidden[str] = ""  # For numbers that were not used: the option that makes them a property.


@dataclass(frozen=True)
class LeftOut:
    line: int
    reason: str
    text: str


@dataclass(frozen=True)
class WorksheetReading:
    """A text file has one, with no name."""

    name: str
    skipped: str = ""  # Why it was not read.
    header_rows: Sequence[int] = ()
    columns: Sequence[ColumnReading] = ()
    rows: int = 0
    left_out: Sequence[LeftOut] = ()


@dataclass(frozen=True)
class Reading:
    format: str  # "text", "xlsx", "xls", "ods", or "frame" for a DataFrame
    encoding: str | None
    separator: str | None
    worksheets: Sequence[WorksheetReading]
    answers: Answers  # Those that were applied.
    remembered: bool  # Whether any of them came from an earlier time.

    @property
    def ignored(self) -> list[str]:
        unused = [column for sheet in self.worksheets for column in sheet.columns if not column.meaning]
        columns = dict.fromkeys(column.heading or f"column {column.number} (no heading)" for column in unused)
        return [*columns, *(f"worksheet {quoted(sheet.name)}" for sheet in self.worksheets if sheet.skipped)]


def parse_answers(
    sheets: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    unit: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Answers:
    """Answers from typed options."""
    if decimal and decimal.strip().casefold() not in _MARKS:
        raise LabError(f"{quoted(decimal)} is not a decimal mark.", 'Give "." or ",".')
    if unit and not (parse_unit(unit) or is_percent(unit)):
        raise LabError(f"{quoted(unit)} is not a unit.", "Give one like mmol/h/g, or mM for raw readings.")
    try:
        "".encode(encoding or "ascii")
    except (LookupError, ValueError):
        fix = "Give one like utf-8, cp1252, cp1250 or gb18030."
        raise LabError(f"There is no encoding {quoted(encoding or '')}.", fix) from None
    return Answers(
        [sheets] if isinstance(sheets, str) else list(sheets),
        {str(heading).strip(): str(name).strip() for heading, name in (columns or {}).items()},
        (unit or "").strip(),
        _MARKS[decimal.strip().casefold()] if decimal else "",
        codecs.lookup(encoding).name if encoding else "",
    )
