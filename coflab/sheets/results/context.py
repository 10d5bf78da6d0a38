"""The conditions of a row, from its own cells and from the words in and around it."""

import re
from functools import cache

from coflab.domain.conditions import Conditions, as_other
from coflab.domain.properties import split_unit
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.sheets.results.heading import Part
from coflab.sheets.results.labels import split_id
from coflab.sheets.results.other_columns import LIGHT_SWITCH, NO, THE_LIQUID, YES, labelled
from coflab.sheets.results.statements import NOTHING, Statement, Statements
from coflab.sheets.results.surroundings import Surroundings
from coflab.sheets.table.sheet import FilledRow, Sheet
from coflab.sheets.values.conditions import AMOUNTS, ANY_AGENT, ANY_COCATALYST, CONDITIONS, read_conditions
from coflab.sheets.values.free_text import HARMLESS, parse_phrase, phrase_or_none, read_note

_UNSTATED = Conditions()
_FREE_TEXT = ("note", "sample", "name", "comment", "status")


class Context:
    def __init__(self, sheet: Sheet, *, literature: bool) -> None:
        self._sheet, self._units, self._literature = sheet, sheet.units, literature
        self._stated = [key for key in (*CONDITIONS, *AMOUNTS) if key in sheet.columns]
        self._phrases = [key for key in sheet.columns if key.startswith("conditions")]
        self._headed = _named_by_headings(sheet)
        # What the user mapped by hand means just that, and an export holds only what was recorded.
        mapped = {key for key, column in sheet.columns.items() if column.field.exact}
        texts = [*_FREE_TEXT, *(key for key in sheet.columns if key.startswith("remark"))]
        present = [key for key in texts if key in sheet.columns or key == "comment"]
        self._labels = [] if sheet.is_export else [key for key in present if key not in mapped]
        self._statements = Statements(sheet)
        self.surroundings = Surroundings(sheet, self._statements)
        # A long sheet has few different conditions.
        self._known: dict[tuple[str | None, ...], Conditions] = {}
        self._label, self._phrase = cache(self._read_label), cache(self._read_phrase)

    def labels(self, record: FilledRow) -> list[str]:
        """The row's free text, where that may say what kind of run it was."""
        return [record.cells[key] for key in self._labels if key in record.cells]

    def statements(self, record: FilledRow) -> list[Statement]:
        return [*self.surroundings.around(record), *self._in_row(record)]

    def setting(self, record: FilledRow, of_column: Part, cycle: int | None, *, is_result: bool) -> Part:
        """The row's conditions and cycle. Unclear words are asked about only beside a result."""
        found, cycle = self.stated(record), of_column.cycle or cycle
        if of_column.conditions != _UNSTATED:
            found = found.joined(of_column.conditions)
        written = record.cells.get("id", "0")
        if not written[-1].isdigit() or " " in written:
            after_id = split_id(written)[1]
            found, cycle = found.joined(after_id.conditions), cycle or after_id.cycle
        own, around = self._in_row(record), self.surroundings.around(record)
        for statement in own:
            found, cycle = found.with_noted(statement.conditions), cycle or statement.cycle
        for statement in reversed(around):
            if statement.conditions != _UNSTATED:
                found = found.over(statement.conditions)
            cycle = cycle or statement.cycle
        # A table of papers gives their conditions in its columns, and all sorts of details beside them.
        if is_result and not (self._literature and found != _UNSTATED):
            for statement in (*own, *around):
                statement.check(found, cycle)
        return Part(found, cycle)

    def stated(self, record: FilledRow) -> Conditions:
        """What the row's columns of conditions say."""
        written = (*map(record.cells.get, self._stated), *map(record.decimals.get, self._stated))
        if written not in self._known:
            cells = {key: record.cells.get(key, "") for key in self._stated}
            for amount, (key, name) in self._headed.items():
                if record.stated(amount) and not record.stated(key):
                    cells[key] = name
            self._known[written] = read_conditions(cells, self._units, record.decimals)
        found = self._known[written]
        for key in self._phrases:
            if text := record.stated(key):
                phrase = self._phrase(key, text)
                found = phrase if found == _UNSTATED else found.joined(phrase)
        return found

    def _in_row(self, record: FilledRow) -> list[Statement]:
        cells = record.cells
        found = (self._label(key, cells[key]) for key in self._labels if key in cells)
        return [statement for statement in found if statement is not NOTHING]

    def _read_label(self, key: str, text: str) -> Statement:
        where, said = f"the {key}", read_note(text)
        if key.startswith("remark"):
            column = self._sheet.columns[key]
            where, text = f"the column {quoted(column.name)}", labelled(column.heading, text)
            if column.field.key != "note":
                said = HARMLESS
        elif key in ("sample", "name") and keyword(text) == "dark":
            said = said._replace(conditions=parse_phrase(text), unclear=frozenset())
        elif key in ("sample", "name") and (len(text) <= 3 or self._literature):  # It may be called N2 or BA.
            said = HARMLESS
        statement = self._statements.read(where, text, said, rows="its row")
        return NOTHING if statement == NOTHING else statement

    def _read_phrase(self, key: str, text: str) -> Conditions:
        column = self._sheet.columns[key]
        if column.field.exact:
            return _under_heading(column.name, text)
        try:
            return parse_phrase(text, trusted=True)
        except LabError as error:
            fix = (
                f"{error.fix} To keep it as a condition of your own, pass {column.mapped_to('condition')}, "
                f"or as mere text, {column.mapped_to('note')}."
            )
            raise LabError(error.cause, fix) from None


def _under_heading(heading: str, text: str) -> Conditions:
    """A cell of a column that the user calls a condition. An unknown one is the group's own."""
    name, unit = split_unit(heading.rstrip("?"))
    is_on, is_off = YES.fullmatch(keyword(text)), NO.fullmatch(keyword(text))
    if LIGHT_SWITCH.fullmatch(keyword(name)) and (is_on or is_off):
        return _UNSTATED if is_on else parse_phrase("dark")
    switched = phrase_or_none(name)  # As in a column "dark" that holds yes and no.
    if switched and switched != _UNSTATED and (is_on or is_off):
        return switched if is_on else _UNSTATED
    if keyword(text) in ("standard", "default") or (keyword(text) == "none" and not THE_LIQUID.match(name)):
        return _UNSTATED
    value = f"{text} {unit}" if unit and text[-1].isdigit() else text
    if (known := phrase_or_none(value, trusted=not unit)) and (known != _UNSTATED or text.isalpha()):
        return known
    own = {re.sub(r"[:;]", " ", name).casefold().strip(): value.replace(";", ",")}
    return Conditions(other=as_other(own))


def _named_by_headings(sheet: Sheet) -> dict[str, tuple[str, str]]:
    """For a column of amounts such as "Pt (wt%)": the condition that its heading names, and the name."""
    kinds = {
        "agent_fraction": ("agent", ANY_AGENT),
        "molarity": ("agent", ANY_AGENT),
        "cocatalyst_wt": ("cocatalyst", ANY_COCATALYST),
    }
    return {
        amount: (key, found[0])
        for amount, (key, names) in kinds.items()
        if (column := sheet.columns.get(amount))
        and (found := re.match(rf"({names})(?![a-z0-9]|.?cat)", keyword(column.heading).replace("_", " ")))
    }
