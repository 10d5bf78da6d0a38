"""What the words around a table say of its rows: titles, subtitles, footnotes and other worksheets."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from coflab.domain.spelling import keyword, plain
from coflab.sheets.results.statements import NOTHING, Statement, Statements, marks_as_no_result
from coflab.sheets.table.sheet import FilledRow, Remark, Sheet
from coflab.sheets.values.free_text import HARMLESS, read_note, read_title, tells
from coflab.sheets.values.ids import cof_number

_MARK = r"\*+|[†‡§]|\^?\[[a-e]]|\^[a-e1-9]"
_STARTS_WITH_MARK = re.compile(rf"({_MARK}|[a-e](?=[).:]? ))[).:]? ?(.+)")
_ENDS_WITH_MARK = re.compile(rf"(.*[0-9)]) ?({_MARK}|[a-e])")
_IDS = re.compile(r"(?i)cofs?[- _]?([0-9]{1,9})(?: ?(?:to|-|through) ?(?:cof[- _]?)?([0-9]{1,9}))?")
_FOR_ALL = re.compile(r"(?i)\b(all|every|each|throughout)\b|^[^:]*:(?<!note:)(?<!notes:)(?<!nb:)")
_EXCEPTION = re.compile(r"(?i)\b(except|but|unless|others?|last|first|only|rows?|entry|entries)\b")


class _Limited(NamedTuple):
    """A statement that holds for some rows only."""

    statement: Statement
    covers: Callable[[FilledRow], bool]


class Surroundings:
    def __init__(self, sheet: Sheet, statements: Statements) -> None:
        self._sheet, self._statements = sheet, statements
        self._general: list[Statement] = []
        self._first_section: list[Statement] = []
        self._limited: list[_Limited] = []
        self._footnotes: dict[str, Statement] = {}  # By their marks.
        self._of_cells: dict[tuple[int, str], list[Statement]] = defaultdict(list)  # By line and key.
        self._sections = list(dict.fromkeys(row.section for row in sheet.rows))
        self._of_section = cache(self._read_section)
        if sheet.campaign:  # Those words are our own.
            return
        for remark in sheet.remarks():
            if remark.cell:
                self._add_comment(remark, *remark.cell)
            elif remark.scope == "title":
                self._add_title(remark)
            elif remark.line and not self._is_subtitle(remark.text):
                self._add_aside(remark)
        for remark in sheet.notes_elsewhere():
            said = read_title(remark.text)
            if " " in remark.text and (tells(said.conditions) or said.unclear):
                self._general.append(statements.read(remark.where, remark.text, said, is_certain=False))

    def around(self, record: FilledRow) -> tuple[Statement, ...]:
        """The statements that hold for a row, each of which overrules those before it."""
        found = self._of_section(record.section)
        if not (self._limited or self._of_cells):
            return found
        limited = [statement for statement, covers in self._limited if covers(record)]
        cells = ((record.line.number, key) for key in ("id", record.result))
        return (
            *found,
            *limited,
            *(statement for cell in cells for statement in self._of_cells.get(cell, ())),
        )

    def take_marks(self, record: FilledRow) -> None:
        """Take the marks of footnotes off a row's id and results."""
        for key, text in record.cells.items() if self._footnotes else ():
            marked = _ENDS_WITH_MARK.fullmatch(plain(text)) if key.startswith(("id", "rate")) else None
            if marked and (footnote := self._footnotes.get(_bare(marked[2]))):
                record.cells[key] = marked[1]
                self._of_cells[record.line.number, key].append(footnote)

    def _add_comment(self, remark: Remark, line: int, key: str) -> None:
        """A comment on one of several results holds for that one, and on a heading for its column."""
        said = read_title(remark.text) if remark.scope == "title" else read_note(remark.text)
        statement = self._statements.read(remark.where, remark.text, said, rows="its result")
        if remark.scope == "title":
            self._limited.append(_Limited(statement, lambda record: record.result == key))
        else:
            self._of_cells[line, key].append(statement)

    def _add_title(self, remark: Remark) -> None:
        said = read_title(remark.text)
        if covers := self._names_rows(remark.text):
            self._add_limited(remark, covers, "the rows that it names")
            return
        statement = self._statements.read(remark.where, remark.text, said, may_disown=not remark.line)
        # "Round 1" above the header, with "Round 2" further down, is the first of the subtitles.
        openings = {_first_word(section) for section in self._sections if section}
        is_subtitle = (
            remark.line and openings and (said.conditions.control or _first_word(remark.text) in openings)
        )
        (self._first_section if is_subtitle else self._general).append(statement)

    def _add_aside(self, remark: Remark) -> None:
        where, text = remark.where, remark.text
        marked = _STARTS_WITH_MARK.fullmatch(plain(text))
        if marked and self._is_carried(_bare(marked[1])):
            statement = self._statements.read(
                where, text, read_title(marked[2]), rows="the rows with its mark"
            )
            self._footnotes[_bare(marked[1])] = statement
        elif covers := self._names_rows(text):
            self._add_limited(remark, covers, "the rows that it names")
        elif remark.scope == "aside":
            self._add_limited(remark, lambda record: record.line.number > remark.line, "the rows below it")
        else:
            said = read_title(marked[2] if marked else text)
            is_general = _FOR_ALL.search(text) and not _EXCEPTION.search(text)
            is_certain = bool(is_general or not tells(said.conditions))
            self._general.append(
                self._statements.read(where, text, said, is_certain=is_certain, may_disown=False)
            )

    def _add_limited(self, remark: Remark, covers: Callable[[FilledRow], bool], rows: str) -> None:
        said = read_title(remark.text)
        statement = self._statements.read(remark.where, remark.text, said, is_certain=False, rows=rows)
        self._limited.append(_Limited(statement, covers))

    def _read_section(self, text: str) -> tuple[Statement, ...]:
        if not text:
            found = [*self._general, *self._first_section]
        else:
            said, rows = read_title(text), "the rows under it"
            place = self._sections.index(text)
            above = self._of_section(self._sections[place - 1]) if place else tuple(self._first_section)
            ended = [statement for statement in above if statement not in self._general and _lasts(statement)]
            # A remark in the middle of a section looks just like the subtitle of the next.
            if ended and said == HARMLESS:
                said = said._replace(unclear=frozenset({"other"}))
                rows += f", which follow those in {ended[-1].conditions}"
            found = [*self._general, self._statements.read("the subtitle", text, said, rows=rows)]
        return tuple(statement for statement in found if statement != NOTHING)

    def _is_subtitle(self, text: str) -> bool:
        return any(text in section for section in self._sections)

    def _is_carried(self, mark: str) -> bool:
        """Whether an id or a result ends in this mark."""
        columns = [column for key, column in self._sheet.columns.items() if key.startswith(("id", "rate"))]
        cells = {cell for column in columns for cell in self._sheet.values(column)}
        return any(
            _bare(found[2]) == mark for cell in cells if (found := _ENDS_WITH_MARK.fullmatch(plain(cell)))
        )

    def _names_rows(self, text: str) -> Callable[[FilledRow], bool] | None:
        """A test for the rows that a remark names, if it names some and has something to say."""
        if read_title(text) == HARMLESS and not marks_as_no_result(text):
            return None
        spans = [range(int(first), int(last or first) + 1) for first, last in _IDS.findall(plain(text))]
        columns = [column for key, column in self._sheet.columns.items() if key in ("id", "name", "sample")]
        cells = {cell for column in columns for cell in self._sheet.values(column) if not cell.isdigit()}
        named = {
            cell
            for cell in cells
            if cell and cell in text and re.search(rf"(?<!\w){re.escape(cell)}(?!\w)", text)
        }
        if not (spans or named):
            return None

        def covers(record: FilledRow) -> bool:
            number = cof_number(record.cells.get("id", "")) or 0
            return any(number in span for span in spans) or not named.isdisjoint(record.cells.values())

        return covers


def _lasts(statement: Statement) -> bool:
    """Nobody takes a section of controls to go on past the next subtitle."""
    return tells(statement.conditions) and not statement.conditions.control


def _first_word(text: str) -> str:
    return keyword(text).partition(" ")[0]


def _bare(mark: str) -> str:
    return mark.strip("^[]")
