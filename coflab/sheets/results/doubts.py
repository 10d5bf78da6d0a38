"""Words in and around a table that say its numbers may not be what they seem."""

import re
from collections.abc import Collection

from coflab.domain.reactions import H2O2, Reaction
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError
from coflab.sheets.results.labels import is_blank_run
from coflab.sheets.table.sheet import Sheet
from coflab.sheets.values import phrases
from coflab.sheets.values.conditions import ANY_AGENT

_NOT_A_RESULT = re.compile(
    r"(negative )?controls?( runs?| experiments?)?|(lit|lit\.|literature|published|predicted)( values?"
    r"| data)?|(.*[,;:-] )?((do not|don't) use( this.*)?|ignore( this.*)?|invalid|excluded?|discard(ed)?)"
    r"|.*\b(converted to|post-?(synthetic|modifi)\w*)\b.*"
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
# Headings of columns that sort runs into kinds, where their cells differ.
_SORTS_RUNS = re.compile(
    r"(is )?(dark|control|blank|illuminated|irradiated|exclude|omit|valid|include|use|keep)d?\W*(run|on)?\W*"
    rf"|({ANY_AGENT}) \(?(vol)? ?%.*"
)
_MODIFYING = re.compile(r"(post-?)?modif|co-?catalyst")
_LIGHTING = re.compile(r"(light|lamp|irradia\w+|illumina\w+|intensity)(?!.*(time|min))")


def doubtful_words(section: str, labels: Collection[str], reaction: Reaction = H2O2) -> str:
    """The subtitle or label that says a row is not an ordinary result of this lab, if one does."""
    if section and (_OTHER_TABLE.search(keyword(section)) or _is_other_reaction(section, reaction)):
        return section
    texts = filter(None, [section, *labels])
    return next((text for text in texts if _NOT_A_RESULT.fullmatch(keyword(text).rstrip(":"))), "")


def check_unused_columns(sheet: Sheet) -> None:
    for column, cells in sheet.unused():
        texts = sorted(text for text in cells if not is_blank(text))
        if not texts or phrases.about_other_work(column.heading):
            continue
        words, said = keyword(column.heading).replace("_", " "), set(map(keyword, texts))
        sorts = _SORTS_RUNS.fullmatch(words) and (len(texts) > 1 or "" in sheet.values(column))
        is_unlit = _LIGHTING.match(words) and said & {"0", "none", "no", "off"}
        is_modified = _MODIFYING.match(words) and said - {"0", "none", "no"}
        if (telling := list(filter(_tells, texts))) or sorts or is_unlit or is_modified:
            raise LabError(
                f"In {sheet.name}, the column {quoted(column.name)} holds {quoted((telling or texts)[-1])}, "
                "so some rows may be controls, other materials or under other conditions.",
                'Delete those that are no results. For conditions, write "dark", "N2" or "10% ethanol" '
                f"and pass {column.mapped_to('conditions')}. Otherwise pass {column.mapped_to('ignore')}.",
            )
    if (light := sheet.columns.get("light")) and "+" in sheet.values(light):
        fix = 'Write "dark" for runs without light, and leave the others blank.'
        raise LabError(f'In {sheet.name}, the column {quoted(light.heading)} holds "+".', fix)


def check_titles(sheet: Sheet, reaction: Reaction) -> None:
    titles = [remark for remark in sheet.remarks() if remark.scope in ("title", "footnote")]
    rate = sheet.columns.get("rate")
    if rate and not rate.field.exact and not reaction.is_named_in(keyword(rate.heading)):
        for where, text, _ in (title for title in titles if _is_other_reaction(title.text, reaction)):
            cause = (
                f"In {sheet.name}, {where} says {quoted(text)}, and this campaign is for {reaction.product}."
            )
            raise LabError(cause, f"If its rates are of {reaction.product}, name their column with $column.")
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


def _tells(text: str) -> bool:
    return bool(phrases.tells(phrases.implied(text)) or doubtful_words("", [text]) or is_blank_run(text))


def _is_other_reaction(text: str, reaction: Reaction) -> bool:
    words = keyword(text)
    return bool(_A_REACTION.search(words)) and not reaction.is_named_in(words)
