"""Checking the rows that would be averaged as repeats of one assay.

They are repeats only if nothing unexplained differs between them, and if one worksheet does not merely
restate another.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from math import isclose
from statistics import fmean
from typing import NamedTuple

from coflab.domain.records import is_another_run
from coflab.domain.spelling import cof_number, is_blank, keyword, quoted
from coflab.errors import LabError, Line
from coflab.sheets.results.fields import REPEAT
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.results.surrounding_text import as_condition_or_not
from coflab.sheets.table.header_and_rows import DataRow
from coflab.sheets.table.layout import Column
from coflab.sheets.table.questions import NOTE, answer_option, question
from coflab.sheets.table.sheet import Sheet
from coflab.sheets.values.free_text import HARMLESS, about_other_work, read_title

APART = 1.5  # Repeats seldom differ by more than this factor, so beyond it even a note may be the reason.
DRIFT = 0.1  # Readings of one setting, such as 4.9 and 5.1 mg, differ by less than this share.

# The heading of a column that only numbers the runs.
NUMBERS_RUNS = re.compile(rf"({REPEAT}|reps|replicates?|repl|no|nr|#|n)\.?[ _]?(no|nr|number|id|#)?")
# The words of headings for what differs between any two runs: where and when they were done, and the fit.
_BOOKKEEPING = re.compile(
    rf"{REPEAT}|reps|replicates|no|nr|n|number|index|entry|row|round|week|date|timestamp|started|finished"
    r"|created|modified|id|code|barcode|label|vial|tube|cuvette|well|plate|rack|file|filename|path|link|page"
    r"|notebook|lab|book|eln|student|user|author|owner|name|by|of|in|r2|2|slope|intercept|fit|sd|rsd|cv|sem"
    r"|std|error|mean|average|rate|yield|ton|tof|h2o2|abs|absorbance|a[0-9]{3}|predicted"
    r"|rank|qc|check|checked|valid|ok|raw|data|ref|cof"
)
# The words of a note that cannot explain a difference between repeats.
_ROUTINE = re.compile(
    r"\b(re-?)?(fresh|standard|repeat\w*|replicates?|reps?|duplicate|triplicate|runs?|measured|tests?|trial|round|week|day"
    r"|batch|sample|sheet|results?|data|first|second|third|new|old|again|ok|good|fine|done|same|as|above|of"
    r"|jan\w*|feb\w*|mar\w*|apr\w*|may|june?|july?|aug\w*|sep\w*|oct\w*|nov\w*|dec\w*)(?![a-z])"
    r"|[0-9](st|nd|rd|th)|[\W\d_]"
)
_OF_THE_POWDER = re.compile(r"(?i)crystall|amorph|powder|solid|\bred\b|orange|yellow|brown|black|purple")
_FREE_TEXT = ("note", "name", "sample", "remark")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_A_DATE = re.compile(
    r"(?i)[0-9]{1,4}([-./])[0-9]{1,2}\1[0-9]{1,4}\b.*|[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?"
    rf"|([0-9]{{1,2}}[ -]{_MONTH}|{_MONTH} [0-9]{{1,2}})(,?[ -][0-9]{{2,4}})?"
)
# A label such as "JS-12b".
_CODE = re.compile(r"[A-Za-z]{1,4}[-_ ]?[0-9]+[a-z]?")

ROUNDED = 0.002  # A mean as it is usually written down.
REWORKED = 0.2  # A rate that someone worked out from the same readings in their own way.


class Run(NamedTuple):
    """One result, or one reading of a raw assay."""

    line: Line
    assay: Hashable  # What was assayed, and under which conditions.
    value: float | None


class _RunWithText(NamedTuple):
    """A run, with the texts that may explain why it differs from its repeats."""

    run: Run
    words: Sequence[str]  # The texts in and above its row that have no other explanation.


class Repeats:
    """Asks about whatever differs between repeats. It is shown each worksheet's runs in turn."""

    def __init__(self) -> None:
        self._earlier: dict[Hashable, list[_RunWithText]] = defaultdict(list)

    def check(self, sheet: Sheet, runs: Iterable[Run]) -> None:
        """Refuse repeats that differ in an unexplained column, or that are far apart and differ in a note."""
        if sheet.is_export:
            return
        columns = _unexplained_columns(sheet)
        labels = [column for key, column in sheet.columns.items() if key.partition("#")[0] in _FREE_TEXT]
        labels += [column for column, cells in sheet.unused() if cells and _is_bookkeeping(column.heading)]
        places = [column.place for column in labels if not column.field.is_literal]
        texts = {sheet.line(0).worksheet, *(row.section for row in sheet.rows)}
        for column in (column for column in labels if column.place in places):
            cells = set(sheet.values(column))
            # Outside a note, a few letters or a single word with digits are a code or a file's name.
            if column.field.key != "note":
                cells = {cell for cell in cells if " " in cell or (cell.isalpha() and len(cell) > 3)}
            texts |= cells
        unexplained = {text for text in texts if _is_unexplained(sheet, text)}
        if not (columns or unexplained or sheet.line(0).worksheet):
            return
        rows = {row.line: row for row in sheet.rows}
        groups: dict[Hashable, list[Run]] = defaultdict(list)
        for run in runs:
            groups[run.assay].append(run)
        for assay, group in groups.items():
            for column in columns:
                _check_column(sheet, column, group, rows)
            worded = self._earlier[assay]
            for run in group:
                row = rows[run.line.number]
                around = (*(row.cells[place] for place in places), row.section, run.line.worksheet)
                worded.append(_RunWithText(run, [text for text in around if text in unexplained]))
            _check_words(sheet, worded)


def _unexplained_columns(sheet: Sheet) -> list[Column]:
    # On a bench sheet, the columns before the sample's are our own.
    first = 0
    if sheet.campaign and "sample" in sheet.columns:
        first = sheet.columns["sample"].place
    found = []
    for column, cells in sheet.unused():
        if not cells or column.place < first or _is_bookkeeping(column.heading):
            continue
        if not all(map(_A_DATE.fullmatch, cells)):
            found.append(column)
    # Together these two give the loading, which is a condition. One alone only hints at it.
    vessel = [sheet.columns[key] for key in ("mass", "volume") if key in sheet.columns]
    if len(vessel) == 1 and not vessel[0].field.is_literal and "loading" not in sheet.columns:
        found += vessel
    return found


def _is_bookkeeping(heading: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"\(.*\)|\[.*]|h2o2.conc[a-z]*", "", keyword(heading)))
    return bool(heading) and all(map(_BOOKKEEPING.fullmatch, words))


def _check_column(sheet: Sheet, column: Column, group: list[Run], rows: dict[int, DataRow]) -> None:
    """Refuse a group of repeats whose cells differ in an unexplained column."""
    first, *others = group
    cell = rows[first.line.number].cells[column.place]
    for run in others:
        other = rows[run.line.number].cells[column.place]
        if other == cell or _is_alike(cell, other):
            continue
        # A code, or how the powder was made or looks, is no reason to doubt repeats that agree.
        is_label = all(map(_CODE.fullmatch, (cell, other))) or about_other_work(column.heading)
        if is_label and not _are_apart(first, run):
            continue
        fix = as_condition_or_not(column)
        if column.field.key:
            fix = (
                "Add a column for the other of mass and volume, so that the loading is known. If it makes no "
                f"difference, pass {column.mapped_to(column.field.key)}."
            )
        raise LabError(
            f"In {sheet.name}, lines {first.line.number} and {run.line.number} would be averaged as "
            f"repeats, but the column {quoted(column.name)} has {_shown(cell)} in one and {_shown(other)} in "
            "the other.",
            fix,
        )


def _check_words(sheet: Sheet, worded: list[_RunWithText]) -> None:
    """Ask about a note only where the results are far apart, since notes differ between any two rows."""
    valued = [entry for entry in worded if entry.run.value is not None]
    if len(valued) < 2:
        return
    lowest = min(valued, key=lambda entry: entry.run.value or 0)
    highest = max(valued, key=lambda entry: entry.run.value or 0)
    # The row that says most is the likeliest to be the exception.
    for entry in sorted(valued, key=lambda entry: -len("".join(entry.words))):
        for other in (lowest, highest):
            words = next((text for text in entry.words if text not in other.words), "")
            if words and _are_apart(entry.run, other.run):
                raise _far_apart(sheet, entry.run, other.run, words)


def _far_apart(sheet: Sheet, run: Run, other: Run, words: str) -> LabError:
    cause = (
        f"In {sheet.name}, {other.line} and {run.line} would be averaged as repeats, but they are far apart "
        f"({other.value:g} and {run.value:g}), and only the second says {quoted(words)}."
    )
    own = answer_option(words, f"variant: {_tidy(words)}")
    harmless = answer_option(words, NOTE)
    fix = f"If that is a condition, name it, as in {own}. If they are repeats, pass {harmless}."
    return question(words, cause, fix)


def _is_unexplained(sheet: Sheet, text: str) -> bool:
    """Return whether a text says something of the run that is neither understood nor answered for."""
    is_of_the_powder = about_other_work(text) or _OF_THE_POWDER.search(text)
    if not _has_content(text) or (is_of_the_powder and "stored" not in text):
        return False
    said = read_title(text)
    return said._replace(unclear=frozenset()) == HARMLESS and not sheet.asked.meaning_of(text)


def _has_content(text: str) -> bool:
    return not is_blank(text) and bool(_ROUTINE.sub("", keyword(text)))


def _is_alike(cell: str, other: str) -> bool:
    if keyword(cell) == keyword(other) or (is_blank(cell) and is_blank(other)):
        return True
    try:
        first, second = (float(text.replace(",", ".")) for text in (cell, other))
    except ValueError:
        return False
    if first.is_integer() and second.is_integer():  # Whole numbers are settings, which do not drift.
        return first == second
    return isclose(first, second, rel_tol=DRIFT)


def _are_apart(run: Run, other: Run) -> bool:
    if run.value is None or other.value is None:
        return False
    return max(run.value, other.value) > APART * min(run.value, other.value)


def _shown(cell: str) -> str:
    return quoted(cell) if cell else "nothing"


def _tidy(words: str) -> str:
    return " ".join(re.sub(r"[^\w%°.+-]", " ", words[:40]).split())


class CopiedResults:
    """Finds the results that a workbook gives twice. It is shown each worksheet's rows in turn."""

    def __init__(self) -> None:
        self._earlier: dict[object, list[ResultRow]] = defaultdict(list)

    def fresh(self, sheet: Sheet, rows: list[ResultRow]) -> list[ResultRow]:
        """Return the rows without copies of earlier ones. Means and reworked rates are asked about."""
        if not rows or not rows[0].line.worksheet:
            return rows
        kept = []
        copied = set()
        here: dict[object, list[ResultRow]] = defaultdict(list)
        for row in rows:
            # A limit or a zero may well come up twice.
            if not row.rate or row.rate.bound or not row.rate.value:
                kept.append(row)
                continue
            cof = cof_number(row.id) or row.id or row.unit
            linkage = "" if row.id else row.linkage
            made_of = row.amine, row.aldehyde, row.monomers, row.ratio, linkage
            about: object = (cof, made_of, row.control, *row.parts.values(), row.cycle or 1)
            copies = (
                earlier
                for earlier in self._earlier[about]
                if id(earlier) not in copied and _is_copy(row, earlier)
            )
            if original := next(copies, None):
                copied.add(id(original))
                sheet.leave_out(row.line, f"a copy of {original.line}", [row.id, f"{row.rate.value:g}"])
                if (row.bands and row.bands != original.bands) or row.properties or row.recipe or row.pxrd:
                    # Only its rate is a copy.
                    kept.append(replace(row, rate=None, assay=None))
            else:
                kept.append(row)
                here[about].append(row)
        for about, new in here.items():
            old = self._earlier[about]
            is_named = sheet.asked.now.sheets or sheet.asked.before.sheets
            if old and not is_named and (_summarises(new, old) or _summarises(old, new)):
                both = f"{sheet.name} and worksheet {quoted(old[0].line.worksheet)}"
                cause = f"{both} seem to give the same assays of {new[0].id or 'one COF'}"
                raise LabError(f"{cause}, once as a mean or a rate.", "Choose each one to read with $sheet.")
            old += new
        return kept


def _is_copy(row: ResultRow, other: ResultRow) -> bool:
    same_sample = row.sample == other.sample or "" in (row.sample, other.sample)
    is_same_run = not is_another_run((row.date, row.by), (other.date, other.by))
    return (
        _value(row) == _value(other)
        and same_sample
        and is_same_run
        and row.conditions.matches(other.conditions)
    )


def _summarises(summary: list[ResultRow], rows: list[ResultRow]) -> bool:
    """Return whether `summary` is one rate that restates `rows`, as their mean or from their readings."""
    first, *more = summary
    if more or first.assay or not all(first.conditions.matches(row.conditions) for row in rows):
        return False
    is_raw = any(row.assay for row in rows)
    if not is_raw and len(rows) < 2:
        return False
    tolerance = REWORKED if is_raw else ROUNDED
    return isclose(_value(first), fmean(map(_value, rows)), rel_tol=tolerance)


def _value(row: ResultRow) -> float:
    return row.rate.value if row.rate else 0.0
