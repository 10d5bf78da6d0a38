"""Columns with unknown headings, whose cells may still give conditions or say that a row is no result."""

import re

from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError
from coflab.sheets.results.row_labels import is_blank_run
from coflab.sheets.results.surrounding_text import marks_as_no_result
from coflab.sheets.table.layout import Column, Field
from coflab.sheets.table.questions import answer_option
from coflab.sheets.table.sheet import Sheet
from coflab.sheets.values.free_text import HARMLESS, about_other_work, is_unusual, phrase_or_none, read_note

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
    return marks_as_no_result(words) or bool(sheet.asked.meaning_of(words))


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
