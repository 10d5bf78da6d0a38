"""One piece of free text in a sheet: used, harmless, or to be asked about, and then as it was answered."""

import re
from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.sheets.results.doubts import marks_as_no_result, skip_or_store
from coflab.sheets.results.heading import read_part
from coflab.sheets.table.questions import NOTE, SAME, SKIP, answer_option, conditions_or_note, question
from coflab.sheets.table.sheet import Sheet
from coflab.sheets.values.free_text import HARMLESS, Said, read_title

_EXAMPLES = {"o2_fraction": "air", "light": "dark", "ph": "pH 3", "water": "seawater", "cycle": "cycle 2"}
_EXAMPLES |= {"agent": "10% ethanol", "cocatalyst": "3 wt% Pt", "other": "temperature: 40 °C"}


class Statement(NamedTuple):
    conditions: Conditions = Conditions()
    cycle: int | None = None
    skips: bool = False  # Its rows are left out.
    unclear: frozenset[str] = frozenset()  # The conditions that it leaves in doubt...
    question: LabError | None = None  # ...and what to ask unless the row states them.
    disowns: LabError | None = None  # What to ask if it says that the row is no ordinary result.

    def check(self, stated: Conditions, cycle: int | None) -> None:
        """Ask whatever is still open for a result whose conditions are these."""
        if self.question and Said(unclear=self.unclear).left_open(stated, cycle):
            raise self.question.with_traceback(None)


NOTHING = Statement()


class Statements:
    """Turns what texts say into statements, with the answers that were given for the sheet."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet

    def read(
        self,
        where: str,
        text: str,
        said: Said,
        is_certain: bool = True,
        rows: str = "every row",
        may_disown: bool = True,
    ) -> Statement:
        """Unless it `is_certain` that the text is about these `rows`, even clear words are asked about."""
        if meaning := self._sheet.asked.meaning_of(text):
            return self._answered(where, text, meaning)
        disowns = _disowning(where, text) if may_disown and marks_as_no_result(text) else None
        if said == HARMLESS:
            return Statement(disowns=disowns)
        unclear, likely = said.unclear, _likely(text)
        if not is_certain:
            stated = vars(said.conditions) | {"cycle": said.cycle}
            unclear |= {topic for topic in _EXAMPLES if stated[topic] is not None}
            said = HARMLESS
        self._announce(where, text, said.conditions)
        asked = None
        if unclear:
            cause = f"{_sentence(where)}, {quoted(text)}, may give the conditions of {rows}."
            asked = question(text, cause, conditions_or_note(text, likely, _EXAMPLES[min(unclear)]))
        return Statement(said.conditions, said.cycle, unclear=unclear, question=asked, disowns=disowns)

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


def _likely(text: str) -> str:
    """The conditions that the text ends in, as an answer spells them, if they are complete."""
    conditions, _, unclear = read_title(text)
    lacks_amount = conditions.agent and conditions.agent_fraction is None and not conditions.agent_molarity
    return "" if unclear or lacks_amount or conditions == Conditions() else str(conditions)


def _disowning(where: str, text: str) -> LabError:
    cause = f"{_sentence(where)} says {quoted(text)}, so this may not be an ordinary result."
    fix = skip_or_store(text)
    if "control" in keyword(text):
        fix += f", or with their conditions, as in {answer_option(text, 'dark')}"
    elif re.search(r"[0-9]", text):
        fix += ", once their cells hold the right numbers"
    return question(text, cause, f"{fix}.")


def _sentence(where: str) -> str:
    return where[:1].upper() + where[1:]
