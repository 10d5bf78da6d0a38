"""How a synthesis ended, from the words that people use: why it failed, or how crystalline it came out."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from coflab.domain.recipes import AMORPHOUS, CRYSTALLINE, NO_SOLID, POOR
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError

FAILED = "failed"
MISHAP = "mishap"
NOT_ATTEMPTED = "not attempted"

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

_FAILS = rf"\b(fail(ed|ure|s)?|unsuccessful|{_NOT} work)\b"
_NEGATED = r"\b(not|no|never|non)[- ](fail|amorph|decompos|degrad|leak|contaminat)\w*"
_PENDING = (
    r"pending|proposed|planned|to ?do|open|waiting|queued|running|ongoing|in progress|started"
    r"|not (yet|(yet )?(done|made|measured|tested|started|run)( yet)?)"
)
_WORKED = (
    r"ok(ay)?|done|good|fine|success(ful)?|pass(ed)?|worked|completed?|finished|measured|tested|recorded"
    r"|made|synthesi[sz]ed|crystalline|live|valid|✓|✔"
)
_WITHDRAWN = r"cancell?ed|retracted|withdrawn|excluded|invalid|discard(ed)?|void|superseded"
_NO = r"no?|false|0|none"
_YES = r"y(es)?|true|1|x|✓|✔|✗|✘"

# The endings of the files that diffractometers write, and of any file that may hold a pattern.
MAKERS_SUFFIXES = (".xrdml", ".rasx", ".ras", ".raw", ".brml", ".uxd")
_SUFFIXES = (*MAKERS_SUFFIXES, ".xy", ".xye", ".dat", ".asc", ".txt", ".csv", ".tsv", ".xlsx", ".xls")
# The words for a diffraction pattern.
_PXRD = r"(p?xrd|pattern|peaks?|reflections?|crystallinity|order|diffraction)"
_VERY = r"((very|quite|fairly|rather|really) )?"
# Peaks of something else, a doubt, or a denial that the patterns above did not take.
_UNSURE = (
    r"\?|n't|\b(not|non|no longer|never|nor|maybe|perhaps|possibly|probably|expect\w*|should|if|lost|loss"
    r"|after|wrong|unknown|monomers?|starting|salt|impurit\w+|pending)\b"
)


class Failure(NamedTuple):
    """Why a synthesis failed, and whether its chemistry was at fault rather than an accident."""

    reason: str
    chemical: bool


def parse_outcome(text: str) -> Failure:
    """Return the failure for one of the named `OUTCOMES`, and refuse any other text."""
    name = re.sub("[-_]", " ", keyword(text))
    if name not in OUTCOMES:
        fix = f"Choose from {', '.join(OUTCOMES)}, and put the rest in the note."
        raise LabError(f"{quoted(text)} is not an outcome.", fix)
    return Failure(name, name in CHEMICAL)


def is_chemical(text: str) -> bool:
    """Return whether a failure is put down to chemistry, as it is unless only an accident is named.

    A chemical word wins over an accident, since a relative of that COF is as likely to fail.
    """
    return bool(_named_outcome(text, CHEMICAL)) or not _named_outcome(text, ACCIDENTAL)


def outcome_of(failure: Failure) -> str:
    """Return the one of `OUTCOMES` that the failure's reason comes under."""
    if failure.chemical:
        return _named_outcome(failure.reason, CHEMICAL) or FAILED
    return _named_outcome(failure.reason, ACCIDENTAL) or MISHAP


def is_pending(text: str) -> bool:
    """Return whether the cell is blank, or says that the work is yet to be done."""
    return is_blank(text) or says_pending(text)


def says_pending(text: str) -> bool:
    """Return whether the whole text says that the work is yet to be done."""
    return re.fullmatch(_PENDING, keyword(text)) is not None


def names_failure(text: str) -> bool:
    """Return whether the words tell of a failure, and do not deny it."""
    return bool(_named_outcome(text, CHEMICAL | ACCIDENTAL) or re.search(_FAILS, _affirmed(text)))


@lru_cache(maxsize=1024)
def only_amorphous(text: str) -> bool:
    """Return whether the words tell of a solid with little order, which can be assayed all the same."""
    if _named_outcome(text, CHEMICAL) != "amorphous":
        return False
    return not re.search(r"\bfail(ed|ure)\b(?! to)", keyword(text))


def is_file_name(words: str) -> bool:
    """Return whether words on a PXRD end in the name of a file that may hold the pattern."""
    return words.casefold().endswith(_SUFFIXES)


def is_yes(text: str) -> bool:
    """Return whether the cell is a yes, or a tick or a cross in a box."""
    return re.fullmatch(_YES, keyword(text)) is not None


def failure(cells: Mapping[str, str], *, has_result: bool) -> Failure | None:
    """Return why the row's synthesis failed, if it did. The most telling of its cells is the reason."""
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
    """Return the words without those that are denied, as in "not amorphous"."""
    return re.sub(_NEGATED, "", keyword(text).replace("_", " "))


def _named_outcome(text: str, outcomes: Mapping[str, str]) -> str:
    """Return the first of these outcomes that the words tell of, or "" if they tell of none."""
    words = _affirmed(text)
    if (name := words.replace("-", " ")) in outcomes and name != FAILED:
        return name
    return next((name for name, pattern in outcomes.items() if re.search(rf"\b({pattern})\b", words)), "")


@lru_cache(maxsize=1024)
def _from_failed_column(text: str) -> str:
    """Return the reason in a column headed "failed", where any words but "no" and "ok" are one."""
    word = keyword(text)
    if is_pending(text) or re.fullmatch(_NO, word):
        return ""
    if is_yes(word):
        return FAILED
    if re.fullmatch(_WORKED, word):
        return ""
    return text


@lru_cache(maxsize=1024)
def _from_status_column(text: str, *, has_result: bool) -> str:
    """Return the reason in a column headed "status", or "" if it tells of no failure."""
    word = keyword(text)
    if is_pending(text) or re.fullmatch(_WORKED, word):
        return ""
    if re.fullmatch(_WITHDRAWN, word):
        if has_result:
            raise LabError(f"The row has a result, but its status is {quoted(text)}.", "Delete one of them.")
        return ""
    # "Low yield" or "delayed" beside a result is a remark.
    is_remark = has_result and _named_outcome(text, CHEMICAL | ACCIDENTAL) in (FAILED, NOT_ATTEMPTED)
    if names_failure(text) and (not is_remark or re.search(_FAILS, _affirmed(text))):
        return text
    if not has_result:
        fix = f"Write ok, pending, or one of {', '.join(OUTCOMES)}."
        raise LabError(f"The status {quoted(text)} is not known.", fix)
    return ""


def _said_of_pxrd(adjectives: str) -> str:
    """Return a pattern for these adjectives as said of the PXRD, unlike "good yield" or "low angle"."""
    said = rf"{_VERY}({adjectives})"
    return rf"{said} {_PXRD}|{_PXRD}( is| was|:)? {said}(?! ?-?\w)|(?<![^,;])(?<!\w) ?{said}(?=[,;]|$)"


# Each takes its words away from those after it, so "poorly crystalline" is not also "crystalline".
_GRADED = (
    (NO_SOLID, r"no (solid|product|precipitate|powder)|clear solution"),
    (POOR, r"not (very|well|highly|fully) crystalline|not (very )?sharp|(mostly|largely|partly) amorphous"),
    (AMORPHOUS, r"(not|non)[- ]?crystalline|(did not|didn't|failed to) crystalli[sz]e"),
    (AMORPHOUS, r"amorph(ous)?|featureless"),
    (AMORPHOUS, rf"no ((p?xrd|sharp|bragg|clear|long[- ]range) )?{_PXRD}(?! (at|of|from|for))"),
    (AMORPHOUS, rf"{_VERY}(broad )?(halo|hump)"),
    (POOR, r"((poor|weak|partial)(ly)?|barely|slightly|partly|moderately|semi|low|less)[- ]?crystalline"),
    (POOR, _said_of_pxrd("poor|low|moderate|medium|some|partial") + r"|broad(ened)?|weak"),
    (
        CRYSTALLINE,
        _said_of_pxrd("good|high|excellent|strong|intense") + r"|crystalline|sharp|well[- ]resolved",
    ),
    (CRYSTALLINE, r"single[- ]crystals?|match(es|ed)? (the )?simulat\w+"),
)


@lru_cache(maxsize=1024)
def grade_of(words: str) -> int | None:
    """Return the grade of a PXRD pattern as an index into `GRADES`, or None if the words are doubtful.

    Words that give two different grades are doubtful too.
    """
    left = keyword(words).replace("_", " ")
    found = set()
    for grade, pattern in _GRADED:
        left, count = re.subn(rf"(?<!\w)(?:{pattern})(?!\w)", "@", left)
        if count:
            found.add(grade)
    if len(found) != 1 or re.search(rf"{_UNSURE}|\bno @", left):
        return None
    return found.pop()
