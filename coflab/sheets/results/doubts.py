"""Words in and around a table that say its numbers may not be what they seem."""

import re

from coflab.domain.reactions import Reaction
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.sheets.table.questions import NOTE, SKIP, answer_option, question
from coflab.sheets.table.sheet import Sheet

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
