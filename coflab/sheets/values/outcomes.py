"""How a synthesis ended, from the words that people use for it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError

FAILED, MISHAP, NOT_ATTEMPTED = "failed", "mishap", "not attempted"

_NOT = r"(did|does|would|will|has|have|had|could)(n't| not)"
_VESSEL = r"(sample|vial|tube|batch|flask|ampoule|beaker|autoclave|filter|powder|product|it)"
# The named outcomes, and the words for each. Those of the first table say that chemistry was at fault.
CHEMICAL = {
    "amorphous": r"amorph\w+|(no|not|non|poor(ly)?|low|lost( its)?|loss of|barely|weak(ly)?)[- ]?crystal\w+"
    r"|crystallinity (\w+ )?(dropp?\w*|lost|fell|low|poor|decreas\w+|gone)|(no|not any) (p?xrd )?(peaks?"
    rf"|reflections)|({_NOT}|failed to) crystalli[sz]e|featureless",
    "wrong phase": r"(wrong|unknown|different|unexpected) (crystal )?(phase|product|structure|topology|net"
    rf"|polymorph|stacking|p?xrd|pattern|linkage)|(p?xrd|pattern) {_NOT} match",
    "no solid": r"(no|not any) (solid|product|precipitat\w+|powder|reaction|cof)|oil(y|ed)?(?! bath)"
    rf"|(?<!silica )gel(led)?|tar|insoluble|{_NOT} (form|react|precipitate|dissolve)",
    "decomposed": r"decompos\w+|dissolved|hydroly[sz]\w+|charred",
    FAILED: r"degrad\w+|unstable|collaps\w+|non-?porous|unreacted|starting materials?|oligomers?"
    r"|side[- ]products?|(low|poor) (yield|bet|surface area|porosity)|(yield|bet|surface area"
    r"|porosity) (dropped|fell|too low)",
}
ACCIDENTAL = {
    NOT_ATTEMPTED: rf"({_NOT}|never|not( yet)?|yet to) (been )?(arrived?|come|came|deliver\w+|attempted"
    r"|tried)|out of stock|back-?order\w*|ran out|no time|no monomer|(not |un)available|discontinued"
    r"|supplier|shipment|deliver(y|ies)|delayed|postponed|customs",
    MISHAP: r"mishap|accident\w*|mistake\w*|operator|(human|weighing) error|spil(t|led|l|lage)|broken?"
    r"|cracked|shatter\w*|burst|exploded|leak\w*|contaminat\w+|mislabel\w+|wrong\w*|forgot\w*|ran dry"
    r"|outage|equipment|instrument|power (cut|fail\w*|out)|(oven|lamp|pump|furnace|heater"
    rf"|hotplate) (fail\w*|fault|died|tripped)|(lost|dropped) (the |my |a )?{_VESSEL}|{_VESSEL} (was "
    r"|got )?(lost|dropped)|^(lost|dropped)",
}
OUTCOMES = (*CHEMICAL, *ACCIDENTAL)

_FAILS = re.compile(rf"\b(fail(ed|ure|s)?|unsuccessful|{_NOT} work)\b")
_NEGATED = re.compile(r"\b(not|no|never|non)[- ](fail|amorph|decompos|degrad|leak|contaminat)\w*")
_PENDING = re.compile(
    r"pending|proposed|planned|to ?do|open|waiting|queued|running|ongoing|in progress|started"
    r"|not (yet|(yet )?(done|made|measured|tested|started|run)( yet)?)"
)
_WORKED = re.compile(
    r"ok(ay)?|done|good|fine|success(ful)?|pass(ed)?|worked|completed?|finished|measured|tested|recorded"
    r"|made|synthesi[sz]ed|crystalline|live|valid|✓|✔"
)
_WITHDRAWN = re.compile(r"cancell?ed|retracted|withdrawn|excluded|invalid|discard(ed)?|void|superseded")
_NO = re.compile(r"no?|false|0|none")
_YES = re.compile(r"y(es)?|true|1|x|✓|✔|✗|✘")


class Failure(NamedTuple):
    reason: str
    chemical: bool


def parse_outcome(text: str) -> Failure:
    """One of the named outcomes."""
    name = re.sub("[-_]", " ", keyword(text))
    if name not in OUTCOMES:
        fix = f"Choose from {', '.join(OUTCOMES)}, and put the rest in the note."
        raise LabError(f"{quoted(text)} is not an outcome.", fix)
    return Failure(name, name in CHEMICAL)


def is_chemical(text: str) -> bool:
    """A chemical word wins over an accident, since a relative of that COF is as likely to fail."""
    return bool(_named(text, CHEMICAL)) or not _named(text, ACCIDENTAL)


def outcome_of(failure: Failure) -> str:
    outcomes, otherwise = (CHEMICAL, FAILED) if failure.chemical else (ACCIDENTAL, MISHAP)
    return _named(failure.reason, outcomes) or otherwise


def is_pending(text: str) -> bool:
    return is_blank(text) or says_pending(text)


def says_pending(text: str) -> bool:
    return _PENDING.fullmatch(keyword(text)) is not None


def names_failure(text: str) -> bool:
    return bool(_named(text, CHEMICAL | ACCIDENTAL) or _FAILS.search(_affirmed(text)))


def only_amorphous(text: str) -> bool:
    """Whether the words tell of a solid with little order, which can be assayed all the same."""
    return _named(text, CHEMICAL) == "amorphous" and not re.search(r"\bfail(ed|ure)\b(?! to)", keyword(text))


def is_yes(text: str) -> bool:
    return _YES.fullmatch(keyword(text)) is not None


def failure(cells: Mapping[str, str], *, has_result: bool) -> Failure | None:
    """Why the row's synthesis failed, if it did. The most telling of its cells is the reason."""
    if not ("failed" in cells or "status" in cells or "failed_result" in cells):
        return None
    reasons = [cells.get("failed_result", ""), _from_failed_column(cells.get("failed", ""))]
    reasons.append(_from_status_column(cells.get("status", ""), has_result=has_result or any(reasons)))
    if not any(reasons):
        return None
    reasons.append(cells.get("reason", ""))
    reason = next((text for text in reasons if keyword(text) not in ("", "fail", FAILED)), FAILED)
    if has_result:
        fix = "A failed synthesis has no result, not even 0: delete one, or move the remark to the note."
        raise LabError(f"The row has both a result and a failure ({quoted(reason)}).", fix)
    if keyword(reason) in (FAILED, MISHAP):  # Then the note is all that says why.
        reasons.append(cells.get("note", ""))
    return Failure(reason, is_chemical("; ".join(filter(None, reasons))))


def _affirmed(text: str) -> str:
    return _NEGATED.sub("", keyword(text).replace("_", " "))


def _named(text: str, outcomes: Mapping[str, str]) -> str:
    words = _affirmed(text)
    if (name := words.replace("-", " ")) in outcomes and name != FAILED:
        return name
    return next((name for name, pattern in outcomes.items() if re.search(rf"\b({pattern})\b", words)), "")


def _from_failed_column(text: str) -> str:
    """The reason in a column headed "failed", where any words but "no" and "ok" are one."""
    word = keyword(text)
    if is_pending(text) or _NO.fullmatch(word) or (_WORKED.fullmatch(word) and not is_yes(word)):
        return ""
    return FAILED if is_yes(word) else text


def _from_status_column(text: str, *, has_result: bool) -> str:
    """The reason in a column headed "status", or "" if it tells of no failure."""
    word = keyword(text)
    if is_pending(text) or _WORKED.fullmatch(word):
        return ""
    if _WITHDRAWN.fullmatch(word):
        if has_result:
            raise LabError(f"The row has a result, but its status is {quoted(text)}.", "Delete one of them.")
        return ""
    # "Low yield" or "delayed" beside a result is a remark.
    is_remark = has_result and _named(text, CHEMICAL | ACCIDENTAL) in (FAILED, NOT_ATTEMPTED)
    if names_failure(text) and (not is_remark or _FAILS.search(_affirmed(text))):
        return text
    if not has_result:
        fix = f"Write ok, pending, or one of {', '.join(OUTCOMES)}."
        raise LabError(f"The status {quoted(text)} is not known.", fix)
    return ""
