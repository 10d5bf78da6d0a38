"""A blank under a filled cell, which is either "the same" or "none"."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from coflab.domain.conditions import OPTIONAL, Conditions
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError, Line
from coflab.sheets.results.context import Context
from coflab.sheets.results.fields import MONOMERS
from coflab.sheets.results.labels import is_control
from coflab.sheets.results.repeats import NUMBERS_RUNS
from coflab.sheets.table.body import DataRow
from coflab.sheets.table.headings import Column
from coflab.sheets.table.reading import NONE, SAME, answer_option, question
from coflab.sheets.table.sheet import FilledRow, Sheet
from coflab.sheets.values.conditions import AMOUNTS, CONDITIONS
from coflab.sheets.values.ids import cof_number
from coflab.sheets.values.outcomes import is_pending

_IDENTITY = ("id", "amine", "aldehyde", *MONOMERS, "repeat_unit", "name", "sample", "ratio", "linkage")
_DITTO = re.compile(r"(?i)[\"”″〃↑]|''|same|(same )?as above|ditto|do\.|idem|dito|同上")


def settle_blanks(sheet: Sheet, context: Context, standard: Conditions, *, literature: bool) -> None:
    """Fill in the blanks that mean "the same". Where that is in doubt and changes a result, ask."""
    if sheet.campaign:  # Our own sheets spell every row out.
        return
    setting = {
        key: column
        for key, column in sheet.columns.items()
        if key.partition("#")[0] in (*CONDITIONS, *AMOUNTS, "conditions", "cycle")
    }
    identity = [sheet.columns[key] for key in _IDENTITY if key in sheet.columns]
    for column in [*setting.values(), *identity]:
        fill_dittos(sheet, column)
    if not literature:  # There a blank is what a paper does not say.
        for key in setting:
            _settle_condition(sheet, context, standard, key)
    if identity and "h2o2" not in sheet.columns:  # The readings of a raw assay are joined by their times.
        numbering = [
            column for column, _ in sheet.unused() if NUMBERS_RUNS.fullmatch(keyword(column.heading))
        ]
        _settle_identity(sheet, identity, [*setting.values(), *numbering])


def fill_dittos(sheet: Sheet, column: Column) -> None:
    """Replace each ditto mark in a column with the cell above it."""
    place = column.place
    dittos = set(filter(_DITTO.fullmatch, set(sheet.values(column))))
    for above, row in pairwise(sheet.rows) if dittos else ():
        if row.cells[place] in dittos:
            row.cells[place] = above.cells[place]


def _settle_identity(sheet: Sheet, identity: list[Column], telling: list[Column]) -> None:
    """A row that names nothing belongs to the one above, if it is another run of it."""
    first = identity[0]
    if all(sheet.values(first)):
        return
    runs: set[tuple[str, ...]] = set()  # Of the COF above.
    naming = [column for column in identity if column.field.key != "sample" or column is first]
    for above, row in zip([None, *sheet.rows], sheet.rows, strict=False):
        run = tuple(row.cells[column.place] for column in telling)
        if any(row.cells[column.place] or sheet.is_merged(row, column) for column in naming):
            runs = {run}
        elif above and above.section == row.section and _has_result(sheet, row):
            named = next(filter(None, (above.cells[column.place] for column in naming)), "")
            is_another_run = any(run) and run not in runs and not is_control(named)
            if not named or not (is_another_run or _means_same(sheet, first, above, row)):
                continue
            runs.add(run)
            for column in identity:
                row.cells[column.place] = row.cells[column.place] or above.cells[column.place]


def _settle_condition(sheet: Sheet, context: Context, standard: Conditions, key: str) -> None:
    column = sheet.columns[key]
    cells = sheet.values(column)
    written = set(cells) - {""}
    if not written or all(cells):
        return
    # Whoever writes a value on two rows running does not leave it out to mean the same.
    is_spelt_out = any(cell and cell == below for cell, below in pairwise(cells))
    if is_spelt_out and not sheet.asked.meaning_of(_blank_under(column)):
        return
    matters = {
        text: _matters(context, standard, key, text, is_varied=len(written) > 1, starts_filled=bool(cells[0]))
        for text in written
    }
    for above, row in list(_blanks(sheet, column)):
        text = above.cells[column.place]
        if (matters[text] and _has_result(sheet, row)) or sheet.asked.meaning_of(_blank_under(column)):
            if not _means_same(sheet, column, above, row):
                return
            row.cells[column.place] = text


def _blanks(sheet: Sheet, column: Column) -> Iterator[tuple[DataRow, DataRow]]:
    """Each row with a blank, after the nearest row above it in its section that is filled."""
    filled = None
    latest: int | str = ""
    ids = sheet.columns.get("id") if "h2o2" in sheet.columns else None
    for row in sheet.rows:
        # The later readings of a raw assay take their conditions from its first.
        starts_assay = not ids
        if ids and (cof := cof_number(row.cells[ids.place]) or row.cells[ids.place]):
            time = sheet.columns["time"].place
            starts_assay = cof != latest or row.cells[time] == sheet.rows[0].cells[time]
            latest = cof
        if row.cells[column.place]:
            filled = None if sheet.is_merged(row, column) else row
        elif filled and filled.section == row.section and starts_assay and not sheet.is_merged(row, column):
            yield filled, row


def _matters(
    context: Context, standard: Conditions, key: str, text: str, *, is_varied: bool, starts_filled: bool
) -> bool:
    """Whether a result under this cell's conditions counts otherwise than one under the standard."""
    if is_blank(text):
        return False
    if key == "cycle":
        return text != "1"
    try:
        stated = context.stated(FilledRow(Line(0), {key: text}, {}))
        if stated.control:  # In a column that notes only exceptions, nobody fills a control down.
            return starts_filled
        is_series = is_varied and any(
            getattr(stated, name) for name in OPTIONAL if not getattr(standard, name)
        )
        return is_series or bool(stated.other) or not standard.matches(stated.over(standard))
    except LabError:  # It needs the rest of its row, as an amount does.
        return True


def _means_same(sheet: Sheet, column: Column, above: DataRow, row: DataRow) -> bool:
    subject = _blank_under(column)
    if (meaning := sheet.asked.meaning_of(subject)) in (SAME, NONE):
        return meaning == SAME
    cause = (
        f"In {sheet.name}, line {row.line} is blank under {quoted(column.name)}, below "
        f"{quoted(above.cells[column.place])} on line {above.line}."
    )
    fix = f"If a blank there means the same as above, pass {answer_option(subject, SAME)}. "
    choices: Sequence[str] = (SAME, NONE)
    if column.field.key in _IDENTITY:
        fix, choices = f"{fix}If not, fill it in or delete the row.", (SAME,)
    else:
        fix += f"If it means your standard conditions, pass {answer_option(subject, NONE)}."
    raise question(subject, cause, fix, choices)


def _blank_under(column: Column) -> str:
    return f"blank under {column.name}"


def _has_result(sheet: Sheet, row: DataRow) -> bool:
    results = (column for key, column in sheet.columns.items() if key.startswith(("rate", "h2o2")))
    return any(not is_pending(row.cells[column.place]) for column in results)
