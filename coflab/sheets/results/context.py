"""The conditions of a row, from its own cells and from the words around them."""

import re
from dataclasses import replace
from functools import cache

from coflab.domain.conditions import NO_AGENT, Conditions
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError
from coflab.sheets.results.labels import split_id
from coflab.sheets.table.headings import Field
from coflab.sheets.table.sheet import FilledRow, Sheet
from coflab.sheets.values import phrases
from coflab.sheets.values.conditions import AMOUNTS, ANY_AGENT, ANY_COCATALYST, CONDITIONS, read_conditions

_NOTHING = Conditions()
_FREE_TEXT = ("note", "sample", "name", "comment")
_THE_LIQUID = re.compile(
    r"(?i)((reaction|assay|test)[ _])?(solvent|solution|medium|additive|liquid|system|sacrificial|ethanol"
    r"|etoh)"
)


def settle_conditions(sheet: Sheet) -> None:
    """A column of conditions is used. One that only might be is asked about."""
    column = sheet.columns.get("conditions")
    if column and not column.field.exact:
        texts = {text for text in sheet.values(column) if not is_blank(text)}
        if texts and all(map(phrases.about_other_work, texts)):
            sheet.columns.setdefault("recipe", sheet.columns.pop("conditions"))
    for other, cells in [] if sheet.is_export else sheet.unused():
        texts = {text for text in cells if not is_blank(text)}
        if not (texts and _THE_LIQUID.match(other.heading)):
            continue
        is_liquid = all(
            one.agent_fraction is not None or one.agent_molarity for one in map(phrases.implied, texts)
        )
        if is_liquid and "conditions" not in sheet.columns:
            sheet.columns["conditions"] = other._replace(field=Field("conditions", "conditions"))
        else:
            sheet.warnings.append(
                f"The column {quoted(other.heading)} was not read. If it gives the sacrificial agent, write "
                f'it like "10% ethanol" and pass --map "{other.heading}=agent".'
            )


class Context:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._units = sheet, sheet.units
        self._stated = [key for key in (*CONDITIONS, *AMOUNTS) if key in sheet.columns]
        self._headed = _named_by_headings(sheet)
        # What the user mapped by hand means just that, and an export holds only what was recorded.
        mapped = {key for key, column in sheet.columns.items() if column.field.exact}
        self._labels = [] if sheet.is_export else [key for key in _FREE_TEXT if key not in mapped]
        self._known: dict[tuple[str | None, ...], Conditions] = {}
        self._label = cache(self._read_label)
        self._section = cache(self._read_section)
        self._general = _NOTHING
        for where, text, scope in [] if sheet.campaign else sheet.remarks():
            if scope == "title" or (scope == "footnote" and re.search(r"(?i)\ball\b|conditions:", text)):
                self._general = self._general.over(self._noted(phrases.implied_by_title(text), where, text))

    def conditions(self, record: FilledRow, of_column: Conditions = _NOTHING) -> Conditions:
        cells = record.cells
        found = self._own(record)
        # Beside conditions that are spelt out, a note that merely hints at them is only a note.
        is_stated = found != _NOTHING or "conditions" in cells
        others = [of_column] + [self._label(k, cells[k], is_stated) for k in self._labels if k in cells]
        if not cells.get("id", "0")[-1].isdigit() or " " in cells.get("id", ""):
            others.append(split_id(cells["id"])[1])
        if record.stated("conditions"):
            try:
                others.append(phrases.parse_phrase(cells["conditions"], bool(self._sheet.campaign)))
            except LabError as error:
                keep = self._sheet.columns["conditions"].mapped_to("note")
                raise LabError(error.cause, f"{error.fix} To keep it as text, pass {keep}.") from None
        for other in others:
            found = found if other == _NOTHING else _together(found, other)
        around = self._section(record.section) if record.section else self._general
        return found if around == _NOTHING else found.over(around)

    def labels(self, record: FilledRow) -> list[str]:
        """The row's free text, where that may say what kind of run it was."""
        return [record.cells[key] for key in self._labels if key in record.cells]

    def _own(self, record: FilledRow) -> Conditions:
        # A long sheet has few different conditions.
        written = (*map(record.cells.get, self._stated), *map(record.decimals.get, self._stated))
        if written not in self._known:
            cells = {key: record.cells.get(key, "") for key in self._stated}
            for amount, (key, name) in self._headed.items():
                if record.stated(amount) and not record.stated(key):
                    cells[key] = name
            self._known[written] = read_conditions(cells, self._units, record.decimals)
        return self._known[written]

    def _read_label(self, key: str, text: str, is_stated: bool) -> Conditions:
        found = phrases.implied(text)
        is_note = key in ("note", "comment")
        lacks_share = found.agent not in (None, NO_AGENT) and not (
            found.agent_fraction or found.agent_molarity
        )
        is_bare = keyword(text) == "dark" or lacks_share
        # A sample may well be called N2 or BA.
        if phrases.tells(found) and not (is_note and is_bare) and (is_note or len(text) > 3):
            return self._noted(found, f"the {key}", text)
        if not is_stated and ((is_note and is_bare) or phrases.hints_at_conditions(text)):
            keep = "reword it" if key == "comment" else f"pass {self._sheet.columns[key].mapped_to(key)}"
            fix = f'If so, put them in a column "conditions". If not, {keep}.'
            raise LabError(f"The {key} {quoted(text)} may give the conditions.", fix)
        return _NOTHING

    def _read_section(self, text: str) -> Conditions:
        found = _NOTHING if self._sheet.is_export else phrases.implied_by_title(text)
        self._noted(found, "the subtitle", text)
        # A title that names a control belongs to the first section only.
        return found.over(_NOTHING if self._general.control and found != _NOTHING else self._general)

    def _noted(self, found: Conditions, where: str, text: str) -> Conditions:
        if found != _NOTHING:
            self._sheet.warnings.append(f"Conditions taken from {where}, {quoted(text)}: {found}.")
        return found


def _named_by_headings(sheet: Sheet) -> dict[str, tuple[str, str]]:
    """For a column of amounts such as "Pt (wt%)": the condition that its heading names, and the name."""
    kinds = {"molarity": ("agent", ANY_AGENT), "cocatalyst_wt": ("cocatalyst", ANY_COCATALYST)}
    return {
        amount: (key, found[0])
        for amount, (key, names) in kinds.items()
        if (column := sheet.columns.get(amount))
        and (found := re.match(rf"({names})(?![a-z0-9]|.?cat)", keyword(column.heading).replace("_", " ")))
    }


def _together(one: Conditions, other: Conditions) -> Conditions:
    for name, value in vars(other).items():
        if None not in (value, getattr(one, name)) and value != getattr(one, name):
            if name == "light" and one.control == other.control == "dark":
                continue
            raise LabError(f"The row gives two sets of conditions: {one}, and {other}.", "Keep one.")
    return replace(other, **{name: value for name, value in vars(one).items() if value is not None})
