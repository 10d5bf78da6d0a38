"""Reading a form, storing it once, and showing a refusal beside the field that caused it."""

import re
import secrets
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar, cast
from urllib.parse import urlencode

from flask import g, make_response, redirect, request, session
from flask.typing import ResponseReturnValue

from coflab.arguments import ConditionWords
from coflab.domain.numbers import parse_number
from coflab.errors import Conflict, LabError, Unconfirmed
from coflab.session import Session
from coflab.sheets.values.conditions import CONDITIONS
from coflab.web import site

Result = TypeVar("Result")
LONGEST_NAME = 60


class Outcome(NamedTuple):
    """What was stored, for the page that follows."""

    said: str
    notes: Sequence[str] = ()
    record: int | None = None  # One that may need correcting.
    id: str | None = None  # A candidate to go on to.


class Refused(NamedTuple):
    form: str
    field: str  # Blank if it is about the form as a whole.
    error: LabError


def text(name: str) -> str:
    return request.values.get(name, "").strip()


def given(name: str) -> str | None:
    return text(name) or None


def several(name: str) -> list[str]:
    return [one.strip() for one in text(name).split(";") if one.strip()]


def number(name: str) -> float | None:
    try:
        return parse_number(text(name)) if text(name) else None
    except LabError as error:
        raise LabError(error.cause, f"Give ${name} a number.") from None


def whole(name: str) -> int | None:
    if (found := number(name)) is not None and found != int(found):
        raise LabError(f"Cannot use {found:g}.", f"Give ${name} a whole number.")
    return None if found is None else int(found)


def conditions() -> ConditionWords:
    return cast(ConditionWords, {name: given(name) for name in CONDITIONS})


def upload(name: str = "file") -> tuple[str, Path]:
    """A key for the file that was sent, and where it is. It keeps its name, which tells sheets apart."""
    if not (sent := request.files.get(name)) or not sent.filename:
        raise LabError("No file was chosen.", f"Choose a ${name}.")
    key, served = secrets.token_hex(12), site.served()
    own = (
        re.sub(r'[\x00-\x1f:*?"<>|]', "_", re.split(r"[/\\]", sent.filename)[-1])[-60:].strip(". ") or "sheet"
    )
    (path := Path(served.scratch.name) / key / own).parent.mkdir()
    sent.save(path)
    return key, served.uploads.put(key, lambda: path)


def slow(key: Hashable, work: Callable[[Session], Result]) -> Result:
    """The result of `work`, which is kept until the campaign changes."""
    lab = site.lab()
    return site.served().jobs.result(
        (lab.file.path, key),
        lab.revision,
        request.args.get("at", type=int),
        lambda track: work(lab.acting(lab.user, track)),
    )


def submit(
    step: Callable[[Session], Outcome], then: str, again: Callable[[], ResponseReturnValue], field: str = ""
) -> ResponseReturnValue:
    """Carry out a form and go on to `then`, or draw it `again` with the refusal. `field` is its main one."""
    if text("who"):
        session["user"] = text("who")[:LONGEST_NAME]
    lab, key = site.lab(), site.submission()
    try:
        if bool(text("in_demo")) != bool(session.get("demo")):
            cause = "This form was filled in before you switched between the demo and your campaign."
            raise Conflict(cause, "Check which of them you are in, and send it again.")
        if not site.user():
            raise LabError("Every change is signed, and you have given no name.", "Fill in $who.")
        outcome = None if lab.was_stored else step(lab)
    except LabError as error:
        if not lab.was_stored:  # Otherwise the first of two clicks has stored it.
            return refuse(error, again, field)
        outcome = None
    if outcome:
        site.served().outcomes.put(key, lambda: outcome)
    return redirect(f"{then}{'&' if '?' in then else '?'}done={key}", 303)


def refuse(
    error: LabError, again: Callable[[], ResponseReturnValue], field: str = "", form: str = ""
) -> ResponseReturnValue:
    """It goes beside the field whose value it quotes, or else one that it names."""
    typed = {name: value.strip() for name, value in request.values.items()}
    quoted = [
        name
        for name, value in typed.items()
        if value and any(f"{mark}{value}{mark}" in error.cause for mark in "'\"")
    ]
    fields = [*quoted, *(name for name in error.fields if name in typed), field]
    g.refused = Refused(
        form or text("form"), "" if error.rows or isinstance(error, Conflict) else fields[0], error
    )
    return make_response(again(), 409 if isinstance(error, Conflict) else 422)


def refused(form: str) -> Refused | None:
    found: Refused | None = g.get("refused")
    return found if found and found.form == form else None


def is_questioned(form: str) -> bool:
    """Whether the form came back because a value in it looks like a slip."""
    found = refused(form)
    return found is not None and isinstance(found.error, Unconfirmed)


def typed(form: str, name: str, otherwise: object = "") -> object:
    """What the field held when its form was sent."""
    return request.values.get(name, "") if text("form") == form else "" if otherwise is None else otherwise


def touches(form: str, *names: str) -> bool:
    """Whether the refused form has something in one of these fields, or a refusal beside one."""
    return bool((found := refused(form)) and (found.field in names or any(map(text, names))))


def outcome() -> Outcome | None:
    return site.served().outcomes.get(text("done")) or (Outcome("Stored.") if text("done") else None)


def once() -> str:
    return secrets.token_hex(16)


def here(**changes: object) -> str:
    """This page's address, with some of its arguments changed."""
    kept = {name: values for name, values in request.args.lists() if name not in ("token", "done", "at")}
    stated = {name: value for name, value in (kept | changes).items() if value is not None}
    return f"{request.path}?{urlencode(stated, doseq=True)}"


def paged(count: int, size: int) -> tuple[int, int]:
    """The page that was asked for, from 1, and the last."""
    last = max(-(-count // size), 1)
    return min(max(request.args.get("page", 1, type=int), 1), last), last
