"""The conditions of each row, from its own cells, the words in and around it, and the rows above.

A blank under a filled cell means either "the same" or "none". Where that changes a result, the user is asked.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from coflab.domain.conditions import OPTIONAL, Conditions, as_other
from coflab.domain.properties import split_unit
from coflab.domain.spelling import cof_number, is_blank, keyword, quoted
from coflab.errors import LabError, Line
from coflab.sheets.results.fields import MONOMERS, RunSetting, is_control, split_id
from coflab.sheets.results.repeats import NUMBERS_RUNS
from coflab.sheets.results.surrounding_text import (
    LIGHT_SWITCH,
    NO,
    NOTHING,
    THE_LIQUID,
    YES,
    Statement,
    Statements,
    Surroundings,
    labelled,
)
from coflab.sheets.table.header_and_rows import DataRow
from coflab.sheets.table.layout import Column
from coflab.sheets.table.questions import NONE, SAME, answer_option, question
from coflab.sheets.table.sheet import FilledRow, Sheet
from coflab.sheets.values.assay_conditions import (
    AMOUNTS,
    ANY_AGENT,
    ANY_COCATALYST,
    CONDITIONS,
    read_conditions,
)
from coflab.sheets.values.free_text import HARMLESS, parse_phrase, phrase_or_none, read_note
from coflab.sheets.values.outcomes import is_pending

_UNSTATED = Conditions()
# The keys of the cells whose words may say what kind of run it was.
_FREE_TEXT = ("note", "sample", "name", "comment", "status")

# The keys that say what was measured.
_IDENTITY = ("id", "amine", "aldehyde", *MONOMERS, "repeat_unit", "name", "sample", "ratio", "linkage")
_DITTO = re.compile(r"(?i)[\"”″〃↑]|''|same|(same )?as above|ditto|do\.|idem|dito|同上")


class RowConditions:
    """Works out the conditions of each row of one worksheet, from its columns and from free text."""

    def __init__(self, sheet: Sheet, *, literature: bool) -> None:
        self._sheet = sheet
        self._units = sheet.units
        self._literature = literature
        self._stated = [key for key in (*CONDITIONS, *AMOUNTS) if key in sheet.columns]
        self._phrases = [key for key in sheet.columns if key.startswith("conditions")]
        self._named_in_headings = _named_by_headings(sheet)
        # What the user mapped by hand means just that, and an export holds only what was recorded.
        mapped = {key for key, column in sheet.columns.items() if column.field.is_literal}
        texts = [*_FREE_TEXT, *(key for key in sheet.columns if key.startswith("remark"))]
        present = [key for key in texts if key in sheet.columns or (key == "comment" and sheet.has_comments)]
        self._labels = []
        if not sheet.is_export:
            self._labels = [key for key in present if key not in mapped]
        self._statements = Statements(sheet)
        self.surroundings = Surroundings(sheet, self._statements)
        # A long sheet has few different conditions.
        self._known: dict[tuple[str | None, ...], Conditions] = {}
        self._label = cache(self._read_label)
        self._phrase = cache(self._read_phrase)
        self._joined = cache(Conditions.joined)
        self._with_noted = cache(Conditions.with_noted)
        self._over = cache(Conditions.over)

    def labels(self, record: FilledRow) -> list[str]:
        """Return the row's free text, where that may say what kind of run it was."""
        if not self._labels:
            return []
        return list(filter(None, map(record.cells.get, self._labels)))

    def statements(self, record: FilledRow) -> list[Statement]:
        """Return what the text around the row says of it, and then what its own text says."""
        return [*self.surroundings.around(record), *self._in_row(record)]

    def setting(
        self, record: FilledRow, of_column: RunSetting, cycle: int | None, *, is_result: bool
    ) -> RunSetting:
        """Return the row's conditions and cycle. Unclear words are asked about only beside a result."""
        found = self.stated(record)
        cycle = of_column.cycle or cycle
        if of_column.conditions != _UNSTATED:
            found = self._joined(found, of_column.conditions)
        written = record.cells.get("id", "0")
        if not written[-1].isdigit() or " " in written:
            after_id = split_id(written)[1]
            found = self._joined(found, after_id.conditions)
            cycle = cycle or after_id.cycle
        own = self._in_row(record)
        around = self.surroundings.around(record)
        for statement in own:
            found = self._with_noted(found, statement.conditions)
            cycle = cycle or statement.cycle
        for statement in reversed(around):
            if statement.conditions != _UNSTATED:
                found = self._over(found, statement.conditions)
            cycle = cycle or statement.cycle
        # A table of papers gives their conditions in its columns, and all sorts of details beside them.
        if is_result and not (self._literature and found != _UNSTATED):
            for statement in (*own, *around):
                statement.check(found, cycle)
        return RunSetting(found, cycle)

    def stated(self, record: FilledRow) -> Conditions:
        """Return what the row's columns of conditions say."""
        written = (*map(record.cells.get, self._stated), *map(record.decimals.get, self._stated))
        if written not in self._known:
            cells = {key: record.cells.get(key, "") for key in self._stated}
            for amount, (key, name) in self._named_in_headings.items():
                if record.stated(amount) and not record.stated(key):
                    cells[key] = name
            self._known[written] = read_conditions(cells, self._units, record.decimals)
        found = self._known[written]
        for key in self._phrases:
            if text := record.stated(key):
                phrase = self._phrase(key, text)
                if found == _UNSTATED:
                    found = phrase
                else:
                    found = self._joined(found, phrase)
        return found

    def _in_row(self, record: FilledRow) -> list[Statement]:
        if not self._labels:
            return []
        cells = record.cells
        found = (self._label(key, cells[key]) for key in self._labels if key in cells)
        return [statement for statement in found if statement is not NOTHING]

    def _read_label(self, key: str, text: str) -> Statement:
        """Return what a cell of free text says of its row."""
        where = f"the {key}"
        said = read_note(text)
        if key.startswith("remark"):
            column = self._sheet.columns[key]
            where = f"the column {quoted(column.name)}"
            text = labelled(column.heading, text)
            if column.field.key != "note":
                said = HARMLESS
        elif key in ("sample", "name") and keyword(text) == "dark":
            said = said._replace(conditions=parse_phrase(text), unclear=frozenset())
        elif key in ("sample", "name") and (len(text) <= 3 or self._literature):  # It may be called N2 or BA.
            said = HARMLESS
        statement = self._statements.read(where, text, said, rows="its row")
        if statement == NOTHING:
            return NOTHING  # That very object, which `_in_row` tells by identity, as that is quicker.
        return statement

    def _read_phrase(self, key: str, text: str) -> Conditions:
        column = self._sheet.columns[key]
        if column.field.is_literal:
            return _under_heading(column.name, text)
        try:
            return parse_phrase(text, trusted=True)
        except LabError as error:
            fix = (
                f"{error.fix} To keep it as a condition of your own, pass {column.mapped_to('condition')}, "
                f"or as mere text, pass {column.mapped_to('note')}."
            )
            raise LabError(error.cause, fix) from None


def _under_heading(heading: str, text: str) -> Conditions:
    """Return the conditions in a cell of a column that the user calls a condition.

    One that coflab does not know is kept as the group's own.
    """
    name, unit = split_unit(heading.rstrip("?"))
    is_on = YES.fullmatch(keyword(text))
    is_off = NO.fullmatch(keyword(text))
    if LIGHT_SWITCH.fullmatch(keyword(name)) and (is_on or is_off):
        return _UNSTATED if is_on else parse_phrase("dark")
    switched = phrase_or_none(name)  # As in a column "dark" that holds yes and no.
    if switched and switched != _UNSTATED and (is_on or is_off):
        return switched if is_on else _UNSTATED
    if keyword(text) in ("standard", "default") or (keyword(text) == "none" and not THE_LIQUID.match(name)):
        return _UNSTATED
    value = text
    if unit and text[-1].isdigit():
        value = f"{text} {unit}"
    if (known := phrase_or_none(value, trusted=not unit)) and (known != _UNSTATED or text.isalpha()):
        return known
    own = {re.sub(r"[:;]", " ", name).casefold().strip(): value.replace(";", ",")}
    return Conditions(other=as_other(own))


def _named_by_headings(sheet: Sheet) -> dict[str, tuple[str, str]]:
    """Return the condition and the substance that each heading of amounts, such as "Pt (wt%)", names."""
    kinds = {
        "agent_fraction": ("agent", ANY_AGENT),
        "molarity": ("agent", ANY_AGENT),
        "cocatalyst_wt": ("cocatalyst", ANY_COCATALYST),
    }
    named = {}
    for amount, (key, names) in kinds.items():
        if amount not in sheet.columns:
            continue
        heading = keyword(sheet.columns[amount].heading).replace("_", " ")
        if found := re.match(rf"({names})(?![a-z0-9]|.?cat)", heading):
            named[amount] = (key, found[0])
    return named


def settle_blanks(sheet: Sheet, context: RowConditions, standard: Conditions, *, literature: bool) -> None:
    """Fill in the blanks that mean "the same as above". Ask where that is in doubt and changes a result."""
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
        _fill_identity_down(sheet, identity, [*setting.values(), *numbering])


def fill_dittos(sheet: Sheet, column: Column) -> None:
    """Replace each ditto mark in a column with the cell above it."""
    place = column.place
    dittos = set(filter(_DITTO.fullmatch, set(sheet.values(column))))
    if not dittos:
        return
    for above, row in pairwise(sheet.rows):
        if row.cells[place] in dittos:
            row.fill(place, above.cells[place])


def _fill_identity_down(sheet: Sheet, identity: list[Column], run_columns: list[Column]) -> None:
    """Give a row that names nothing the identity of the row above, if it is another run of that."""
    first = identity[0]
    if all(sheet.values(first)):
        return
    results = _result_places(sheet)
    runs: set[tuple[str, ...]] = set()  # Of the COF above.
    naming = [column for column in identity if column.field.key != "sample" or column is first]
    for above, row in zip([None, *sheet.rows], sheet.rows, strict=False):
        run = tuple(row.cells[column.place] for column in run_columns)
        if any(row.cells[column.place] or sheet.is_merged(row, column) for column in naming):
            runs = {run}
        elif above and above.section == row.section and _has_result(row, results):
            named = next(filter(None, (above.cells[column.place] for column in naming)), "")
            is_another_run = any(run) and run not in runs and not is_control(named)
            if not named or not (is_another_run or _means_same(sheet, first, above, row)):
                continue
            runs.add(run)
            for column in identity:
                row.fill(column.place, row.cells[column.place] or above.cells[column.place])


def _settle_condition(sheet: Sheet, context: RowConditions, standard: Conditions, key: str) -> None:
    """Fill down a column of conditions if the user has said so, and ask if its blanks matter."""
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
    blanks = list(_blanks(sheet, column))
    if blanks and not sheet.asked.meaning_of(_blank_under(column)):
        # With no answer yet, only a blank that would change a result is worth a question.
        results = _result_places(sheet)
        blanks = [
            (above, row)
            for above, row in blanks
            if matters[above.cells[column.place]] and _has_result(row, results)
        ]
    if blanks and _means_same(sheet, column, *blanks[0]):
        for above, row in blanks:
            row.fill(column.place, above.cells[column.place])


def _blanks(sheet: Sheet, column: Column) -> Iterator[tuple[DataRow, DataRow]]:
    """Yield each row with a blank, after the nearest filled row above it in its section."""
    filled = None
    latest: int | str = ""
    ids = None
    if "h2o2" in sheet.columns:
        ids = sheet.columns.get("id")
    for row in sheet.rows:
        # The later readings of a raw assay take their conditions from its first.
        starts_assay = not ids
        if ids and (cof := cof_number(row.cells[ids.place]) or row.cells[ids.place]):
            time = sheet.columns["time"].place
            starts_assay = cof != latest or row.cells[time] == sheet.rows[0].cells[time]
            latest = cof
        if row.cells[column.place]:
            filled = row
            if sheet.is_merged(row, column):  # A merged cell shows for itself how far it reaches.
                filled = None
        elif filled and filled.section == row.section and starts_assay and not sheet.is_merged(row, column):
            yield filled, row


def _matters(
    context: RowConditions, standard: Conditions, key: str, text: str, *, is_varied: bool, starts_filled: bool
) -> bool:
    """Return whether a result under this cell's conditions counts otherwise than one under the standard."""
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
    """Return whether the user answered that a blank here means the same as above. Ask if they have not."""
    subject = _blank_under(column)
    if (meaning := sheet.asked.meaning_of(subject)) in (SAME, NONE):
        return meaning == SAME
    cause = (
        f"In {sheet.name}, line {row.line} is blank under {quoted(column.name)}, below "
        f"{quoted(above.cells[column.place])} on line {above.line}."
    )
    fix = f"If a blank there means the same as above, pass {answer_option(subject, SAME)}. "
    if column.field.key in _IDENTITY:
        fix += "If not, fill it in or delete the row."
        raise question(subject, cause, fix, choices=[SAME])
    fix += f"If it means your standard conditions, pass {answer_option(subject, NONE)}."
    raise question(subject, cause, fix, choices=[SAME, NONE])


def _blank_under(column: Column) -> str:
    return f"blank under {column.name}"


def _result_places(sheet: Sheet) -> list[int]:
    return [column.place for key, column in sheet.columns.items() if key.startswith(("rate", "h2o2"))]


def _has_result(row: DataRow, result_places: list[int]) -> bool:
    return any(not is_pending(row.cells[place]) for place in result_places)
