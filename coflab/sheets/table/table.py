"""Reading a whole file: the one way in for results, monomers, stock and pools."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from coflab.domain.spelling import keyword, quoted
from coflab.errors import BadRow, LabError
from coflab.sheets.table.headings import Layout, mapped_fields
from coflab.sheets.table.reading import KNOWN_ROWS, Answers, Asked, Reading, WorksheetReading
from coflab.sheets.table.sheet import Sheet
from coflab.sheets.table.source import HOLDS_A_TABLE, Source, load, open_source

LISTED = 20
RowT = TypeVar("RowT")


@dataclass(frozen=True)
class Table(Generic[RowT]):
    """A file's good rows, and everything that its owner should hear about the rest."""

    name: str
    rows: list[RowT]
    problems: list[BadRow]
    warnings: list[str]
    reading: Reading
    campaign: str | None = None
    is_export: bool = False

    @property
    def notes(self) -> list[str]:
        """The warnings and the rows left out, for where the reading is not shown."""
        left_out = [row for sheet in self.reading.worksheets for row in sheet.left_out]
        listed = "; ".join(f"line {row.line} ({row.reason})" for row in left_out[:LISTED])
        more = "; …" if len(left_out) > LISTED else ""
        return [*self.warnings, f"Left out of {self.name}: {listed}{more}."] if listed else [*self.warnings]


def read_table(
    path: str | Path, layout: Layout, asked: Asked | None, read: Callable[[Sheet], list[RowT]]
) -> Table[RowT]:
    """`read` gives the rows of one worksheet."""
    asked = Asked(asked.now, asked.before, asked.remembered) if asked else Asked()
    contents = load(Path(path))
    if asked.remembered:
        asked.recall(contents.lines())
    layout = replace(layout, fields=[*mapped_fields(asked.columns, layout.fields), *layout.fields])
    source = open_source(contents, layout, asked)
    pages = [page for page in source.pages if not page.skipped]
    sheets = [Sheet(source, page, layout, asked) for page in pages]
    mapped = _mapped(source, asked)
    rows = [row for sheet in sheets for row in read(sheet)]
    problems = [problem for sheet in sheets for problem in sorted(sheet.problems)]
    for words in [] if problems else sorted(asked.now.words.keys() - asked.explained.keys()):
        raise LabError(
            f"Nothing was asked about {quoted(words)} in {source.name}.", "Leave out that $answer."
        )
    campaign, *others = {sheet.campaign for sheet in sheets if sheet.campaign} or [None]
    if others:
        raise LabError(f"{source.name} holds worksheets of different campaigns.", "Choose with $sheet.")
    warnings = [warning for sheet in sheets for warning in sheet.warnings]
    warnings += [
        f"Worksheet {quoted(page.grid.title)} was not read, though it holds a table. To read it, name it "
        "with --sheet."
        for page in source.pages
        if page.skipped == HOLDS_A_TABLE and not campaign
    ]
    if asked.now.unit and "unit" not in asked.applied:
        raise LabError(f"{source.name} has no column of results for a unit to apply to.", "Leave out $unit.")
    named = list(dict.fromkeys(sheet.title for sheet in sheets)) if "sheets" in asked.given_for else []
    answers = Answers(named, mapped, **asked.applied, given_for=asked.given_for, words=asked.explained)
    readings = (sheet.reading() for sheet in sheets)
    worksheets = [
        WorksheetReading(page.grid.title, page.skipped) if page.skipped else next(readings)
        for page in source.pages
    ]
    parts = ("sheets", "columns", "unit", "decimal", "encoding", "words")
    told = ([getattr(one, part) for one in (answers, asked.now, asked.before)] for part in parts)
    remembered = any(applied and applied != now and before for applied, now, before in told)
    separator = source.pages[0].grid.separator
    known_by = list(islice((row for sheet in sheets for row in sheet.telling_rows()), KNOWN_ROWS))
    reading = Reading(
        source.format, source.encoding, separator, worksheets, answers, remembered, asked.recalled, known_by
    )
    is_export = any(page.header.headings[0] == "campaign" for page in pages)
    return Table(source.name, rows, problems, list(dict.fromkeys(warnings)), reading, campaign, is_export)


def _mapped(source: Source, asked: Asked) -> dict[str, str]:
    """The mappings that found their column, by its heading where that is its own, since columns move."""
    headers = [page.header for page in source.pages if not page.skipped]
    found = {
        column.field.names: column.heading if header.headings.count(column.heading) == 1 else ""
        for header in headers
        for column in header.columns
        if column.field.exact
    }
    for heading in asked.now.columns.keys() - found:
        present = ", ".join(map(quoted, filter(None, headers[0].headings[:20])))
        cause = f"{source.name} has no column {quoted(heading)}. Its headings are {present}."
        raise LabError(cause, "Name one of those.")
    mapped = {}
    for heading, name in ((heading, name) for heading, name in asked.columns.items() if heading in found):
        moved_to = found[heading] if re.fullmatch(r"column \d+", keyword(heading)) else ""
        if moved_to and heading not in asked.now.columns:
            raise LabError(f"The columns of {source.name} have moved since being mapped.", "Pass $forget.")
        mapped[moved_to or heading] = name
    return mapped
