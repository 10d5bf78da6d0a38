"""Whether a synthesis failed, from the words that people put in a results sheet."""

import re
from collections.abc import Mapping

from coflab.errors import LabError
from coflab.tables.spelling import is_blank, keyword, quoted

FAILED = "failed"  # The reason, where none is given.

_FAILURE = re.compile(
    r"\b(fail(ed|ure|s)?|unsuccessful|amorphous|oil(y|ed)?|gel(led)?|tar|decompos\w+|dissolved|insoluble|mishap"
    r"|(no|not any) (solid|product|precipitate|powder|reaction|crystal\w+|cof|pxrd peaks?|peaks)"
    r"|(not|non|poor(ly)?|low)[- ]?crystallin\w+|did(n't| not) (work|form|react|crystalli[sz]e|precipitate)"
    r"|lost|spil(t|led|l)|dropped|broken?|cracked|leak(ed)?|contaminated)\b"
)
_NEGATED = re.compile(r"\b(not|no|never|non)[- ](fail|amorphous|decompos|leak|contaminated)")
_PENDING = re.compile(
    r"pending|proposed|planned|to ?do|open|waiting|queued|running|ongoing|in progress|started"
    r"|not (yet|(yet )?(done|made|measured|tested|started)( yet)?)"
)
_WORKED = re.compile(
    r"ok(ay)?|done|good|fine|success(ful)?|pass(ed)?|worked|completed?|finished|measured|tested|recorded"
    r"|made|synthesi[sz]ed|crystalline|live|valid|✓|✔"
)
_WITHDRAWN = re.compile(r"cancell?ed|retracted|withdrawn|excluded|invalid|discard(ed)?|void|superseded")
_NO = re.compile(r"no?|false|0|none")
_YES = re.compile(r"y(es)?|true|1|x|✓|✔|✗|✘")


def is_pending(text: str) -> bool:
    return is_blank(text) or _PENDING.fullmatch(keyword(text)) is not None


def names_failure(text: str) -> bool:
    word = keyword(text)
    return _FAILURE.search(word) is not None and not _NEGATED.search(word)


def is_yes(text: str) -> bool:
    return _YES.fullmatch(keyword(text)) is not None


def failure(cells: Mapping[str, str], has_result: bool) -> str:
    """Why the row's synthesis failed, or "" if it did not. The most telling of its cells is taken."""
    if not ("failed" in cells or "status" in cells or "failed_result" in cells):
        return ""
    reasons = [cells.get("failed_result", ""), _from_failed_column(cells.get("failed", ""))]
    reasons.append(_from_status_column(cells.get("status", ""), has_result or any(reasons)))
    if not any(reasons):
        return ""
    telling = (
        text for text in [*reasons, cells.get("reason", "")] if keyword(text) not in ("", "fail", FAILED)
    )
    reason = next(telling, FAILED)
    if has_result:
        raise LabError(
            f"The row has both a result and a failure ({quoted(reason)}). A failed synthesis has no "
            "result, not even 0: delete one, or move the remark to the note."
        )
    return reason


def _from_failed_column(text: str) -> str:
    """The reason in a column headed "failed", where any words but "no" and "ok" are one."""
    word = keyword(text)
    if is_pending(text) or _NO.fullmatch(word) or (_WORKED.fullmatch(word) and not is_yes(word)):
        return ""
    return FAILED if is_yes(word) else text


def _from_status_column(text: str, has_result: bool) -> str:
    """The reason in a column headed "status", or "" if it tells of no failure."""
    word = keyword(text)
    if is_pending(text) or _WORKED.fullmatch(word):
        return ""
    if _WITHDRAWN.fullmatch(word):
        if has_result:
            raise LabError(
                f"The row has a result, but its status is {quoted(text)}. Delete one or the other."
            )
        return ""
    if names_failure(text):
        return text
    if not has_result:
        raise LabError(
            f'The status {quoted(text)} is not known. Write "ok", "pending" or "failed: " and why.'
        )
    return ""
