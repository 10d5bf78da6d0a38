"""Free text in a sheet: whether it gives conditions, is harmless, or casts doubt on the numbers."""

import re
from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.sheets.results.heading import read_part
from coflab.sheets.table.reading import NOTE, SAME, SKIP, answer_option, conditions_or_note, question
from coflab.sheets.table.sheet import Sheet
from coflab.sheets.values.free_text import HARMLESS, Said, read_title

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
_OTHER_TABLE = re.compile(
    r"\b(bet|surface areas?|aqy|aqe|scc|band gaps?|yields? ?\(%|(scavenger|sacrificial|quench\w*) (tests?"
    r"|exp\w*))"
)
_A_REACTION = re.compile(
    r"\b(h2|hydrogen|h2o2|peroxide|o2|oxygen) (evolution|production|generation|photosynthesis)"
    r"|\bco2 reduction"
)
_DILUTED = re.compile(r"(?<!un)(?<!no )(?<!not )dilut|verdünn|^factor$")


def marks_as_no_result(text: str) -> bool:
    """Whether words say that a row is not an ordinary result of this lab."""
    return _NOT_A_RESULT.search(keyword(text).rstrip(":")) is not None


def check_section(sheet: Sheet, title: str, reaction: Reaction) -> None:
    """Ask about the rates under a subtitle, or on a worksheet, that is about another quantity or reaction."""
    is_other = _OTHER_TABLE.search(keyword(title)) or _is_other_reaction(title, reaction)
    if is_other and not sheet.asked.meaning_of(title):
        cause = f"The row stands under {quoted(title)}, so it may not be a rate of {reaction.product}."
        raise question(title, cause, f"{skip_or_store(title)}.")


def skip_or_store(words: str) -> str:
    skip, store = answer_option(words, SKIP), answer_option(words, NOTE)
    return f"To leave such rows out, pass {skip}. To store them, {store}"


def check_titles(sheet: Sheet, reaction: Reaction) -> None:
    titles = [remark for remark in sheet.remarks() if remark.scope in ("title", "footnote")]
    rate = sheet.columns.get("rate")
    if rate and not rate.field.exact and not reaction.is_named_in(keyword(rate.heading)):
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
    for text in [*(r.text for r in sheet.remarks() if r.scope != "elsewhere"), *notes, *others]:
        if _DILUTED.search(keyword(text)):
            raise LabError(
                f"{sheet.name} says {quoted(text)}.",
                'Give the factor in a column "dilution", with 1 if the readings allow for it already, or '
                "name that column with $map HEADING=dilution.",
            )


def _is_other_reaction(text: str, reaction: Reaction) -> bool:
    words = keyword(text)
    return bool(_A_REACTION.search(words)) and not reaction.is_named_in(words)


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
        *,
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
