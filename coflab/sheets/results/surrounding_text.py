"""What titles, footnotes and unknown columns may say of a result's conditions.

Notes, titles, subtitles, footnotes and other worksheets may give conditions, be harmless, or cast doubt on
the numbers. A `Statement` is what one text says, and `Surroundings` works out which rows it holds for.
`settle_unknown_columns` judges the columns whose headings match no field.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import cof_number, is_blank, keyword, plain, quoted
from coflab.errors import LabError
from coflab.sheets.results.fields import is_blank_run, read_part
from coflab.sheets.table.layout import Column, Field
from coflab.sheets.table.questions import NOTE, SAME, SKIP, answer_option, conditions_or_note, question
from coflab.sheets.table.sheet import FilledRow, Remark, Sheet
from coflab.sheets.values.free_text import (
    HARMLESS,
    TextMeaning,
    about_other_work,
    is_unusual,
    phrase_or_none,
    read_note,
    read_title,
)

# Words that mark a row as a control, another lab's value, or a run that went wrong.
_NOT_A_RESULT = re.compile(
    r"^((negative )?controls?( runs?| experiments?)?|(lit|lit\.|literature|published|predicted)( values?"
    r"| data)?|((qc|check)\W*)?fail(ed)?|bad|nok|not ok|void|ignored?)$"
    r"|(?<!no )(?<!not )\b((do not|don't) (use|trust)|ignore this|invalid|unreliable|suspect|doubtful"
    r"|questionable|(excluded?|discard(ed)?|reject(ed)?|outlier|flag(ged)?|omit(ted)?)"
    r"(?!s|: (no?|false|0|none)$)"
    r"|redo|mistake|(pipetting|weighing|dilution|human) error|(run|lamp|assay|test) failed"
    r"|(factor|value|number|mass|unit|dilution) (is |was )?wrong|(correct|true|real) (value|rate)|should read"
    r"|bad (run|data|point|value)|converted to|post-?(synthetic|modifi)\w*)\b"
    r"|\b(valid|use|used?|usable|keep|included?|ok|qc|pass(ed)?|good|accept(ed)?|checked): (no?|false|0|✗|✘)$"
)
# A subtitle over another quantity, or over scavenger tests.
_OTHER_TABLE = re.compile(
    r"\b(bet|surface areas?|aqy|aqe|scc|band gaps?|yields? ?\(%|(scavenger|sacrificial|quench\w*) (tests?"
    r"|exp\w*))"
)
_A_REACTION = re.compile(
    r"\b(h2|hydrogen|h2o2|peroxide|o2|oxygen) (evolution|production|generation|photosynthesis)"
    r"|\bco2 reduction"
)
_DILUTED = re.compile(r"(?<!un)(?<!no )(?<!not )dilut|verdünn|^factor$")

# An example of an answer, for each condition that a text can leave unclear.
_EXAMPLES = {"o2_fraction": "air", "light": "dark", "ph": "pH 3", "water": "seawater", "cycle": "cycle 2"}
_EXAMPLES |= {"agent": "10% ethanol", "cocatalyst": "3 wt% Pt", "other": "temperature: 40 °C"}

# The mark of a footnote.
_MARK = r"\*+|[†‡§]|\^?\[[a-e]]|\^[a-e1-9]"
_STARTS_WITH_MARK = re.compile(rf"({_MARK}|[a-e](?=[).:]? ))[).:]? ?(.+)")
_ENDS_WITH_MARK = re.compile(rf"(.*[0-9)]) ?({_MARK}|[a-e])")
# An id or a range of ids, such as "COFs 3 to 7".
_IDS = re.compile(r"(?i)cofs?[- _]?([0-9]{1,9})(?: ?(?:to|-|through) ?(?:cof[- _]?)?([0-9]{1,9}))?")
# A footnote holds for every row if it has these words or a label, and none of `_EXCEPTION`.
_FOR_ALL = re.compile(r"(?i)\b(all|every|each|throughout)\b|^[^:]*:(?<!note:)(?<!notes:)(?<!nb:)")
_EXCEPTION = re.compile(r"(?i)\b(except|but|unless|others?|last|first|only|rows?|entry|entries)\b")

# The cells and headings of unknown columns.
YES = re.compile(r"y(es)?|true|on|1|x|\+|✓|✔")
NO = re.compile(r"no?|false|off|0|none|✗|✘")
# The heading of a column in which a "no" means the dark.
LIGHT_SWITCH = re.compile(r"(light|lamp|lit|irradia\w+|illumina\w+|intensity)(?!.*(time|min)).*")
# The heading of a column that may name the liquid of the assay.
THE_LIQUID = re.compile(
    r"(?i)((reaction|assay|test)[ _])?(solvent|solution|medium|additive|liquid|system|sacrificial|condition)"
)
# The heading of a column that marks modified materials or controls.
_MODIFIES = re.compile(r"(post-?)?modif|(is )?(control|blank)\W*(run)?\W*$")
_SENTENCE = 4  # A cell with this many spaces is no label.
_SAMPLED = 5000  # Different texts of a column that are looked at. Only labels are more varied than this.


class Statement(NamedTuple):
    """What one text says of the rows that it holds for, and what has to be asked about it."""

    conditions: Conditions = Conditions()
    cycle: int | None = None
    skips: bool = False  # Its rows are left out.
    unclear: frozenset[str] = frozenset()  # The conditions that it leaves in doubt.
    question: LabError | None = None  # What to ask unless the row states those.
    objection: LabError | None = None  # What to ask if it says that the row is no ordinary result.

    def check(self, stated: Conditions, cycle: int | None) -> None:
        """Ask whatever is still open for a result whose conditions are these."""
        if self.question and TextMeaning(unclear=self.unclear).left_open(stated, cycle):
            raise self.question.with_traceback(None)


NOTHING = Statement()


class _Limited(NamedTuple):
    """A statement that holds for some rows only."""

    statement: Statement
    covers: Callable[[FilledRow], bool]


def _marks_as_no_result(text: str) -> bool:
    """Return whether the words say that a row is not an ordinary result of this lab."""
    return _NOT_A_RESULT.search(keyword(text).rstrip(":")) is not None


def check_section(sheet: Sheet, title: str, reaction: Reaction) -> None:
    """Ask about the rates under a subtitle, or on a worksheet, that is about another quantity or reaction."""
    is_other = _OTHER_TABLE.search(keyword(title)) or _is_other_reaction(title, reaction)
    if is_other and not sheet.asked.meaning_of(title):
        cause = f"The row stands under {quoted(title)}, so it may not be a rate of {reaction.product}."
        raise question(title, cause, f"{_skip_or_store(title)}.")


def _skip_or_store(words: str) -> str:
    """Return the fix that offers to leave out, or to store, the rows that these words are about."""
    skip = answer_option(words, SKIP)
    store = answer_option(words, NOTE)
    return f"To leave such rows out, pass {skip}. To store them, pass {store}"


def check_titles(sheet: Sheet, reaction: Reaction) -> None:
    """Refuse a sheet whose title names another reaction, or whose text tells of a dilution with no column."""
    titles = [remark for remark in sheet.remarks() if remark.scope in ("title", "footnote")]
    rate = sheet.columns.get("rate")
    if rate and not rate.field.is_literal and not reaction.is_named_in(keyword(rate.heading)):
        for title in titles:
            if _is_other_reaction(title.text, reaction):
                raise LabError(
                    f"In {sheet.name}, {title.where} says {quoted(title.text)}, and this campaign is for "
                    f"{reaction.product}.",
                    f"If its rates are of {reaction.product}, name their column with $column.",
                )
    if "h2o2" not in sheet.columns or "dilution" in sheet.columns:
        return
    notes = [text for note in sheet.candidates.get("note", []) for text in set(sheet.values(note))]
    others = [text for column, texts in sheet.unused() for text in [column.heading, *sorted(texts)]]
    remarks = [remark.text for remark in sheet.remarks() if remark.scope != "elsewhere"]
    for text in remarks + notes + others:
        if _DILUTED.search(keyword(text)):
            raise LabError(
                f"{sheet.name} says {quoted(text)}.",
                'Give the factor in a column "dilution", with 1 if the readings allow for it already, or '
                "name that column with $map HEADING=dilution.",
            )


def _is_other_reaction(text: str, reaction: Reaction) -> bool:
    words = keyword(text)
    return bool(_A_REACTION.search(words)) and not reaction.is_named_in(words)


class Statements:
    """Turns what texts say into statements, with the answers that were given for the sheet."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet

    def read(
        self,
        where: str,
        text: str,
        said: TextMeaning,
        *,
        is_certain: bool = True,
        rows: str = "every row",
        may_object: bool = True,
    ) -> Statement:
        """Return the statement that a text makes. `where` and `rows` are words for the messages.

        Unless it `is_certain` that the text is about these `rows`, even clear words are asked about.
        """
        if meaning := self._sheet.asked.meaning_of(text):
            return self._answered(where, text, meaning)
        objection = None
        if may_object and _marks_as_no_result(text):
            objection = _objection(where, text)
        if said == HARMLESS:
            return Statement(objection=objection)
        unclear = said.unclear
        likely = _suggested_conditions(text)
        if not is_certain:
            stated = vars(said.conditions) | {"cycle": said.cycle}
            unclear |= {topic for topic in _EXAMPLES if stated[topic] is not None}
            said = HARMLESS
        self._announce(where, text, said.conditions)
        asked = None
        if unclear:
            cause = f"{_capitalised(where)}, {quoted(text)}, may give the conditions of {rows}."
            asked = question(text, cause, conditions_or_note(text, likely, _EXAMPLES[min(unclear)]))
        return Statement(said.conditions, said.cycle, unclear=unclear, question=asked, objection=objection)

    def _answered(self, where: str, text: str, meaning: str) -> Statement:
        if meaning == SAME:
            raise LabError(
                f'Only a blank can mean "{SAME}", and {quoted(text)} is none.', "Give its conditions."
            )
        if meaning in (NOTE, SKIP):
            return Statement(skips=meaning == SKIP)
        part = read_part(meaning)
        self._announce(where, text, part.conditions)
        return Statement(part.conditions, part.cycle)

    def _announce(self, where: str, text: str, conditions: Conditions) -> None:
        if conditions != Conditions():
            self._sheet.warnings.append(f"Conditions taken from {where}, {quoted(text)}: {conditions}.")


def _suggested_conditions(text: str) -> str:
    """Return the conditions that the text ends in, as an answer spells them, if they are complete."""
    conditions, _, unclear = read_title(text)
    lacks_amount = conditions.agent and conditions.agent_fraction is None and not conditions.agent_molarity
    if unclear or lacks_amount or conditions == Conditions():
        return ""
    return str(conditions)


def _objection(where: str, text: str) -> LabError:
    cause = f"{_capitalised(where)} says {quoted(text)}, so this may not be an ordinary result."
    fix = _skip_or_store(text)
    if "control" in keyword(text):
        fix += f", or with their conditions, as in {answer_option(text, 'dark')}"
    elif re.search(r"[0-9]", text):
        fix += ", once their cells hold the right numbers"
    return question(text, cause, f"{fix}.")


def _capitalised(where: str) -> str:
    return where[:1].upper() + where[1:]


class Surroundings:
    """Works out which rows each title, subtitle, footnote and comment of a worksheet holds for."""

    def __init__(self, sheet: Sheet, statements: Statements) -> None:
        self._sheet = sheet
        self._statements = statements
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
            if " " in remark.text and (is_unusual(said.conditions) or said.unclear):
                self._general.append(statements.read(remark.where, remark.text, said, is_certain=False))

    def around(self, record: FilledRow) -> tuple[Statement, ...]:
        """Return the statements that hold for a row, each of which overrules those before it."""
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
        if not self._footnotes:
            return
        for key, text in record.cells.items():
            if not key.startswith(("id", "rate")):
                continue
            marked = _ENDS_WITH_MARK.fullmatch(plain(text))
            if marked and (footnote := self._footnotes.get(_bare_mark(marked[2]))):
                record.cells[key] = marked[1]
                self._of_cells[record.line.number, key].append(footnote)

    def _add_comment(self, remark: Remark, line: int, key: str) -> None:
        """Add a comment on one of several results for that result, and one on a heading for its column."""
        if remark.scope == "title":
            statement = self._statements.read(
                remark.where, remark.text, read_title(remark.text), rows="its result"
            )
            self._limited.append(_Limited(statement, lambda record: record.result == key))
        else:
            statement = self._statements.read(
                remark.where, remark.text, read_note(remark.text), rows="its result"
            )
            self._of_cells[line, key].append(statement)

    def _add_title(self, remark: Remark) -> None:
        said = read_title(remark.text)
        if covers := self._names_rows(remark.text):
            self._add_limited(remark, covers, "the rows that it names")
            return
        statement = self._statements.read(remark.where, remark.text, said, may_object=not remark.line)
        # "Round 1" above the header, with "Round 2" further down, is the first of the subtitles.
        openings = {_first_word(section) for section in self._sections if section}
        is_subtitle = (
            remark.line and openings and (said.conditions.control or _first_word(remark.text) in openings)
        )
        if is_subtitle:
            self._first_section.append(statement)
        else:
            self._general.append(statement)

    def _add_aside(self, remark: Remark) -> None:
        where = remark.where
        text = remark.text
        marked = _STARTS_WITH_MARK.fullmatch(plain(text))
        if marked and self._is_mark_used(_bare_mark(marked[1])):
            statement = self._statements.read(
                where, text, read_title(marked[2]), rows="the rows with its mark"
            )
            self._footnotes[_bare_mark(marked[1])] = statement
        elif covers := self._names_rows(text):
            self._add_limited(remark, covers, "the rows that it names")
        elif remark.scope == "aside":
            self._add_limited(remark, lambda record: record.line.number > remark.line, "the rows below it")
        else:
            unmarked = marked[2] if marked else text
            said = read_title(unmarked)
            is_general = _FOR_ALL.search(text) and not _EXCEPTION.search(text)
            is_certain = bool(is_general or not is_unusual(said.conditions))
            self._general.append(
                self._statements.read(where, text, said, is_certain=is_certain, may_object=False)
            )

    def _add_limited(self, remark: Remark, covers: Callable[[FilledRow], bool], rows: str) -> None:
        said = read_title(remark.text)
        statement = self._statements.read(remark.where, remark.text, said, is_certain=False, rows=rows)
        self._limited.append(_Limited(statement, covers))

    def _read_section(self, text: str) -> tuple[Statement, ...]:
        """Return the statements for the rows under a subtitle, or for those under none if `text` is ""."""
        if not text:
            found = [*self._general, *self._first_section]
        else:
            said = read_title(text)
            rows = "the rows under it"
            place = self._sections.index(text)
            if place:
                above = self._of_section(self._sections[place - 1])
            else:
                above = tuple(self._first_section)
            ended = [
                statement
                for statement in above
                if statement not in self._general and _may_continue(statement)
            ]
            # A remark in the middle of a section looks just like the subtitle of the next.
            if ended and said == HARMLESS:
                said = said._replace(unclear=frozenset({"other"}))
                rows += f", which follow those in {ended[-1].conditions}"
            found = [*self._general, self._statements.read("the subtitle", text, said, rows=rows)]
        return tuple(statement for statement in found if statement != NOTHING)

    def _is_subtitle(self, text: str) -> bool:
        return any(text in section for section in self._sections)

    def _is_mark_used(self, mark: str) -> bool:
        """Return whether an id or a result ends in this footnote mark."""
        columns = [column for key, column in self._sheet.columns.items() if key.startswith(("id", "rate"))]
        cells = {cell for column in columns for cell in self._sheet.values(column)}
        endings = (_ENDS_WITH_MARK.fullmatch(plain(cell)) for cell in cells)
        return any(_bare_mark(found[2]) == mark for found in endings if found)

    def _names_rows(self, text: str) -> Callable[[FilledRow], bool] | None:
        """Return a test for the rows that a remark names, if it names some and has something to say."""
        if read_title(text) == HARMLESS and not _marks_as_no_result(text):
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


def _may_continue(statement: Statement) -> bool:
    """Return whether a section's conditions may go on past the next subtitle. Those of controls never do."""
    return is_unusual(statement.conditions) and not statement.conditions.control


def _first_word(text: str) -> str:
    return keyword(text).partition(" ")[0]


def _bare_mark(mark: str) -> str:
    return mark.strip("^[]")


def settle_unknown_columns(sheet: Sheet) -> None:
    """Give a key to every column of conditions, and to each whose words must be read row by row."""
    _key_conditions(sheet)
    if sheet.is_export:
        return
    for column, cells in sheet.unused():
        _settle_unused_column(sheet, column, cells)
    if (light := sheet.columns.get("light")) and "+" in sheet.values(light):
        fix = 'Write "dark" for runs without light, and leave the others blank.'
        raise LabError(f'In {sheet.name}, the column {quoted(light.heading)} holds "+".', fix)


def _settle_unused_column(sheet: Sheet, column: Column, cells: set[str]) -> None:
    """Take a column for conditions or for remarks, ask about it, or leave it unused if it is harmless."""
    if THE_LIQUID.match(column.heading):
        cells = _spell_out(sheet, column, cells)
    texts = sorted(text for text in cells if not is_blank(text))
    if about_other_work(column.heading):
        return
    if not texts:
        _check_lone_heading(sheet, column)
    elif THE_LIQUID.match(column.heading) and all(map(_is_liquid, texts)):
        field = Field("conditions", "", shown="condition")
        sheet.columns[f"conditions#{column.place}"] = column._replace(field=field)
    elif telling := _cell_with_conditions(column, texts[:_SAMPLED]):
        if not _is_prose(column, texts[:_SAMPLED]):
            raise _unknown_column(sheet, column, telling)
        sheet.columns[f"remark#{column.place}"] = column._replace(field=Field("note", "", shown="remark"))
    elif any(_is_remark(sheet, labelled(column.heading, text)) for text in texts[:_SAMPLED]):
        sheet.columns[f"remark#{column.place}"] = column._replace(field=Field("remark", "", shown="remark"))


def _spell_out(sheet: Sheet, column: Column, texts: set[str]) -> set[str]:
    """Put the liquids that the user gave in place of a column's codes, and return its texts."""
    meanings = {text: sheet.asked.meaning_of(f"{text} under {column.name}") for text in texts}
    if any(meanings.values()):
        for row in sheet.rows:
            row.fill(column.place, meanings.get(row.cells[column.place]) or row.cells[column.place])
    return {meaning or text for text, meaning in meanings.items()}


def _is_prose(column: Column, texts: list[str]) -> bool:
    """Return whether a column holds sentences under a heading that says nothing, to be read as notes."""
    words = keyword(column.heading).replace("_", " ").rstrip("?")
    is_known_kind = THE_LIQUID.match(words) or LIGHT_SWITCH.match(words) or _MODIFIES.match(words)
    if is_known_kind or read_note(words) != HARMLESS:
        return False
    return any(text.count(" ") >= _SENTENCE and phrase_or_none(text) is None for text in texts)


def _unknown_column(sheet: Sheet, column: Column, telling: str) -> LabError:
    cause = (
        f"In {sheet.name}, the column {quoted(column.name)} holds {quoted(telling)}, so some rows may be "
        "controls, other materials or under other conditions."
    )
    fix = as_condition_or_not(column)
    if THE_LIQUID.match(column.heading) and phrase_or_none(telling) is None:
        offer = answer_option(f"{telling} under {column.name}", "…")
        fix = (
            f'If it stands for a liquid such as "pure water" or "10% ethanol", pass {offer}, with that in '
            f"place of the dots. {fix}"
        )
    return LabError(cause, fix)


def labelled(heading: str, text: str) -> str:
    """Return a cell as words that make sense alone. A yes or a no needs its heading."""
    is_flag = YES.fullmatch(keyword(text)) or NO.fullmatch(keyword(text))
    if is_flag:
        return f"{heading.rstrip('?')}: {text}"
    return text


def as_condition_or_not(column: Column) -> str:
    """Return the fix that offers the two answers to a question about a column."""
    return (
        f"If it is a condition of the assay, pass {column.mapped_to('condition')}. If it makes no "
        f"difference, pass {column.mapped_to('ignore')}."
    )


def _key_conditions(sheet: Sheet) -> None:
    sheet.drop("conditions")
    for column in sheet.candidates.pop("conditions", []):
        texts = {text for text in sheet.values(column) if not is_blank(text)}
        if not column.field.is_literal and texts and all(map(about_other_work, texts)):
            sheet.columns.setdefault("recipe", column)
        else:
            sheet.columns[f"conditions#{column.place}"] = column


def _is_remark(sheet: Sheet, words: str) -> bool:
    return _marks_as_no_result(words) or bool(sheet.asked.meaning_of(words))


def _is_liquid(text: str) -> bool:
    liquid = phrase_or_none(text)
    return liquid is not None and (liquid.agent_fraction is not None or liquid.agent_molarity is not None)


def _cell_with_conditions(column: Column, texts: list[str]) -> str:
    """Return a cell that may give conditions, by itself or with its heading, or "" if none may."""
    words = keyword(column.heading).replace("_", " ")
    said = read_note(words.rstrip("?"))
    if THE_LIQUID.fullmatch(words) and (unknown := [text for text in texts if not _is_liquid(text)]):
        return next((text for text in unknown if not about_other_work(text)), "")
    is_switch = any(YES.fullmatch(keyword(text)) for text in texts)
    switches_condition = is_switch and (is_unusual(said.conditions) or said.unclear)
    if said.unclear - {"light"} or _MODIFIES.match(words) or switches_condition:
        return next((text for text in texts if not NO.fullmatch(keyword(text))), "")
    for text in texts:
        said = read_note(text)
        if is_unusual(said.conditions) or said.unclear or said.cycle or is_blank_run(text):
            return text
        if LIGHT_SWITCH.fullmatch(words) and NO.fullmatch(keyword(text)):
            return text
    return ""


def _check_lone_heading(sheet: Sheet, column: Column) -> None:
    """Refuse a constant that stands beside the header, as in "agent | 10% EtOH"."""
    conditions = read_note(column.heading).conditions
    if conditions.agent_fraction or conditions.agent_molarity or conditions.ph:
        fix = (
            f"If it holds for every row, move it above the table. If not, pass {column.mapped_to('ignore')}."
        )
        raise LabError(f"In {sheet.name}, {quoted(column.heading)} stands beside the headings.", fix)
