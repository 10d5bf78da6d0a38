"""Reading a form, storing once what its sender changed, and showing a refusal beside its field.

A page carries a form out with `submit`, and does slow work with `slow`.

A form that edits stored values also goes through `merge`. Beside each field, it sends back what it showed at
first, under the name `was:FIELD`. Comparing that with what was typed gives the sender's changes, and
comparing it with what is stored gives everyone else's.
"""

import math
import re
import secrets
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import urlencode

from flask import g, make_response, redirect, request, session
from flask.typing import ResponseReturnValue

from coflab.arguments import ConditionWords
from coflab.campaign import Campaign
from coflab.domain.inventory import parse_typed_price
from coflab.domain.lists import split_lists
from coflab.domain.spelling import parse_number, quoted
from coflab.errors import Conflict, LabError, Unconfirmed
from coflab.sheets.values.assay_conditions import CONDITIONS
from coflab.web import site
from coflab.web.site import Outcome

T = TypeVar("T")
LONGEST_NAME = 60
FIELD_WORDS = {
    "ph": "the pH",
    "agent_fraction": "the amount of agent",
    "other": "the other conditions",
    "at_least": "the lower threshold",
    "at_most": "the upper threshold",
    "experiments": "the number of experiments",
}
PASSING = ("token", "done", "sent", "at")  # Arguments that belong to one visit, and not to the page.

WAS = "was:"  # Starts the name of the hidden field that holds what a field showed at first.


class FormQuestion(LabError):
    """A question about a form as a whole, which is shown at its top even if it quotes a field."""


class Refused(NamedTuple):
    """A refusal, and the form and field to show it beside."""

    form: str
    field: str  # Blank if it is about the form as a whole.
    error: LabError


class Edit(NamedTuple):
    """What a form changes."""

    changed: dict[str, str]  # The fields that its sender changed. A blank one is to be cleared.
    merged: dict[str, str]  # Every field: as the sender changed it, or else as it is stored.
    notes: list[str]  # On what others changed meanwhile.


def text(name: str) -> str:
    """Return what was typed in a field, stripped. A missing field gives ""."""
    return request.values.get(name, "").strip()


def in_words(name: str) -> str:
    """Return the words by which a sentence refers to a field, such as "the pH"."""
    return FIELD_WORDS.get(name, f"the {name.replace('_', ' ')}")


def given(name: str) -> str | None:
    """Return what was typed in a field, or None if it is blank."""
    return text(name) or None


def several(name: str) -> list[str]:
    """Return the items of a field, which may have several boxes, each with an item or a list of them."""
    return split_lists(request.values.getlist(name))


def number(name: str) -> float | None:
    """Return a field as a number, or None if it is blank."""
    if not text(name):
        return None
    try:
        return parse_number(text(name))
    except LabError as error:
        raise LabError(error.cause, f"Give ${name} a number.") from None


def price(name: str) -> float | None:
    """Return a field as a sum of money, such as "500" or "€500", or None if it is blank."""
    if not text(name):
        return None
    return parse_typed_price(text(name))


def whole(name: str) -> int | None:
    """Return a field as a whole number, or None if it is blank."""
    found = number(name)
    if found is None:
        return None
    if found != int(found):
        raise LabError(f"Cannot use {found:g}.", f"Give ${name} a whole number.")
    return int(found)


def conditions() -> ConditionWords:
    """Return the fields for assay conditions, as keyword arguments for a method of `Campaign`."""
    return cast(ConditionWords, {name: given(name) for name in CONDITIONS})


def upload(name: str = "file") -> tuple[str, Path]:
    """Save the uploaded file, and return a key for it and its path.

    The file keeps its name, because that is how an import tells one sheet from another.
    """
    sent = request.files.get(name)
    if not sent or not sent.filename:
        raise LabError("No file was chosen.", f"Choose a ${name}.")
    key = secrets.token_hex(12)
    served = site.served()
    base_name = re.split(r"[/\\]", sent.filename)[-1]
    safe_name = re.sub(r'[\x00-\x1f:*?"<>|]', "_", base_name)[-60:].strip(". ") or "sheet"
    path = Path(served.scratch.name) / key / safe_name
    path.parent.mkdir()
    sent.save(path)
    return key, served.uploads.put(key, lambda: path)


def slow(key: Hashable, work: Callable[[Campaign], T], *, is_light: bool = False) -> T:
    """Run `work` in the background, and return its result, which is kept until the campaign changes.

    Until it is done this raises `Busy`, which shows a progress page that asks again. Work `is_light` if it
    neither fits a model nor scores the whole pool.

    A form that is drawn again after a refusal waits instead, because a progress page would lose both the
    refusal and what was typed.
    """
    served = site.served()
    transactions = site.campaign().transactions
    revision = transactions.revision
    job = served.jobs.finished(
        _job_key(key),
        revision,
        request.args.get("at", type=int),
        lambda track: served.work_on(Campaign(transactions.acting(transactions.user, track)), work),
        is_light=is_light,
        waits=request.method == "POST",
    )
    g.is_out_of_date = job.revision != revision  # The page then says so.
    return cast(T, job.future.result())


def earlier(key: Hashable) -> Any:
    """Return the last result that `slow` has for this key, or None. It may be out of date."""
    return site.served().jobs.last_result(_job_key(key))


def _job_key(key: Hashable) -> Hashable:
    return site.campaign().path, site.restore_mark(), key


def submit(
    step: Callable[[Campaign], Outcome],
    then: str,
    again: Callable[[], ResponseReturnValue],
    field: str = "",
    form: str = "",
) -> ResponseReturnValue:
    """Carry out a form with `step`, at most once, and redirect to the address `then`.

    If it is refused, `again` draws the form with the refusal, by default beside the main `field`. Where
    many forms share a name, `form` files the refusal under another, so that the page can place it itself.
    """
    if text("who"):
        session["user"] = text("who")[:LONGEST_NAME]
    campaign = site.campaign()
    key = site.submission()
    outcome = None
    try:
        if text("in_demo") != str(session.get("demo", "")):
            cause = "This form was filled in before you switched between the demo and your campaign."
            raise Conflict(cause, "Check which of them you are in, and send it again.")
        _refuse_if_from_before_restore()
        if not site.user():
            raise LabError("Every change is signed, and you have given no name.", "Fill in $who.")
        if not campaign.transactions.was_stored:
            outcome = step(campaign)
    except LabError as error:
        if not campaign.transactions.was_stored:  # Otherwise the first of two clicks has stored it.
            return refuse(error, again, field, form)
    if outcome:
        site.served().outcomes.put(key, lambda: outcome)
    then, mark, anchor = then.partition("#")
    separator = "&" if "?" in then else "?"
    # `sent` tells the browser which of its drafts to drop.
    return redirect(f"{then}{separator}{urlencode({'done': key, 'sent': text('once')})}{mark}{anchor}", 303)


def _refuse_if_from_before_restore() -> None:
    """Refuse once a form that was drawn before a restore, since its ids and numbers may now mean others."""
    restore = site.last_restore()
    if restore and text("once").partition("-")[2] != site.restore_mark():
        raise Conflict(
            f"{restore.who} restored a backup after you opened this page, so this was not stored.",
            "Check that it still holds, and send it again.",
        )


def refuse(
    error: LabError, again: Callable[[], ResponseReturnValue], field: str = "", form: str = ""
) -> ResponseReturnValue:
    """Draw a page `again` with a refusal.

    The refusal goes beside the field whose value it quotes, or else one that it names, or else `field`.
    """
    typed = {name: value.strip() for name, value in request.values.items()}
    cited = [name for name, value in typed.items() if value and _quotes(error.cause, value)]
    named = [name for name in error.fields if name in typed]
    is_about_whole_form = bool(error.rows) or isinstance(error, Conflict | FormQuestion)
    if is_about_whole_form:
        beside = ""
    else:
        beside = [*cited, *named, field][0]
    g.refused = Refused(form=form or text("form"), field=beside, error=error)
    status = 409 if isinstance(error, Conflict) else 422
    return make_response(again(), status)


def _quotes(message: str, value: str) -> bool:
    return any(quotation in message for quotation in (f"'{value}'", f'"{value}"', quoted(value)))


def refused(form: str) -> Refused | None:
    """Return the refusal of this form, if it has just been refused."""
    found: Refused | None = g.get("refused")
    if found and found.form == form:
        return found
    return None


def is_questioned(form: str) -> bool:
    """Return whether the form came back because a value in it looks like a slip."""
    found = refused(form)
    return found is not None and isinstance(found.error, Unconfirmed)


def typed(form: str, name: str, otherwise: object = "") -> object:
    """Return what the field held if its form has just been sent, and `otherwise` if not."""
    if text("form") == form:
        return g.get("merged", request.values).get(name, "")  # A conflict merges others' changes in.
    if otherwise is None:
        return ""
    return otherwise


def touches(form: str, *names: str) -> bool:
    """Return whether the refused form has something in one of these fields, or a refusal beside one."""
    refusal = refused(form)
    return refusal is not None and (refusal.field in names or any(map(text, names)))


def outcome() -> Outcome | None:
    """Return what the form that led to this page stored, if one did."""
    key = text("done")
    if not key:
        return None
    if remembered := site.served().outcomes.get(key):
        standing = g.get("standing_notes", ())  # Those that the page shows anyway.
        return remembered._replace(notes=[note for note in remembered.notes if note not in standing])
    # The words are lost when the server stops, but the file knows which forms it has stored.
    with suppress(LabError):
        if (campaign := site.opened()) and campaign.transactions.acting(None, once=key).was_stored:
            return Outcome("Stored.")
    return None


def draft_key(form: str, action: str) -> str:
    """Return the key under which the browser keeps what is typed into a form, until that is stored.

    It stands for one form on one page of one campaign. A refused form keeps its key, though it comes back
    at another address.
    """
    if text("form") == form and text("draft"):
        return text("draft")
    place = (site.served().path, session.get("demo"), here(), form, action)
    return sha256(repr(place).encode()).hexdigest()[:16]


def once() -> str:
    """Return a random key for a new form, by which a second click on it is recognised.

    It ends in the mark of the last restore, if there was one.
    """
    return f"{secrets.token_hex(16)}-{site.restore_mark()}"


def here(**changes: object) -> str:
    """Return this page's address with some arguments changed. None removes an argument."""
    kept = {name: values for name, values in request.args.lists() if name not in PASSING}
    stated = {name: value for name, value in (kept | changes).items() if value is not None}
    return f"{g.get('page_path', request.path)}?{urlencode(stated, doseq=True)}"


def paged(count: int, size: int) -> tuple[int, int]:
    """Return the number of the page that was asked for, from 1, and that of the last page."""
    last = max(math.ceil(count / size), 1)
    asked = request.args.get("page", 1, type=int)
    return min(max(asked, 1), last), last


def read_and_guard(campaign: Campaign, read: Callable[[], T]) -> T:
    """Return what `read` gives, and have the next write refused if that has changed by then."""
    found = read()

    def check() -> None:
        if read() != found:
            raise Conflict("Someone changed this at the same moment.", "Check it, and save again.")

    campaign.transactions.precondition = check
    return found


def merge(campaign: Campaign, action: str, read: Callable[[], Mapping[str, str]]) -> Edit:
    """Merge the form with the fields as `read` now gives them. `action` is how the history logs them.

    If someone else has changed a field that the sender changed too, this refuses once and says so.
    """
    stored = read_and_guard(campaign, read)
    changed = {name: text(name) for name in stored if _differ(text(name), text(WAS + name))}
    theirs = {name: value for name, value in stored.items() if _differ(value, text(WAS + name))}
    merged = {**stored, **changed}
    _redraw_with(merged, stored)
    if not theirs:
        return Edit(changed=changed, merged=merged, notes=[])
    said = _what_others_changed(campaign, action, theirs)
    if any(_differ(theirs[name], changed[name]) for name in theirs.keys() & changed.keys()):
        raise Conflict(said, "Nothing of yours is stored yet. Save again if yours should stand.")
    changed = {name: value for name, value in changed.items() if name not in theirs}
    return Edit(changed=changed, merged=merged, notes=[f"{said} That is kept."])


def merge_items(stored: Sequence[str], shown: Sequence[str], sent: Sequence[str]) -> list[str]:
    """Return the `stored` list, less what the sender took out of the one `shown`, plus what they added."""
    kept = [item for item in stored if item in sent or item not in shown]
    added = [item for item in sent if item not in shown]
    return list(dict.fromkeys(kept + added))


def expect_unchanged(campaign: Campaign, action: str, read: Callable[[], Mapping[str, str]]) -> None:
    """Refuse once to remove or replace something that has changed since the form showed it."""
    stored = read_and_guard(campaign, read)
    theirs = {name: value for name, value in stored.items() if _differ(value, text(WAS + name))}
    _redraw_with({}, stored)
    if theirs:
        raise Conflict(
            _what_others_changed(campaign, action, theirs), "Do it again if that is still what you want."
        )


def as_shown(fields: Mapping[str, str]) -> dict[str, str]:
    """Return the hidden fields by which a form says what it showed."""
    return {WAS + name: value for name, value in fields.items()}


def _differ(first: str, second: str) -> bool:
    return _without_line_breaks(first) != _without_line_breaks(second)


def _without_line_breaks(value: str) -> str:
    """Return a value as a browser sends it back from a field of one line."""
    return value.replace("\r", "").replace("\n", "").strip()


def _redraw_with(fields: Mapping[str, str], stored: Mapping[str, str]) -> None:
    """If the form is refused, let it come back with these fields, as an edit of what is now stored."""
    g.merged = {**request.values.to_dict(), **fields, **as_shown(stored)}


def _what_others_changed(campaign: Campaign, action: str, theirs: Mapping[str, str]) -> str:
    changes = [change for change in campaign.transactions.read().changes.values() if change.action == action]
    fields = ", ".join(f"{in_words(name)} is now {value or 'blank'}" for name, value in theirs.items())
    said = f"While you had this open, it was changed: {fields}."
    if changes:
        said += f" The last change here was by {changes[-1].who}."
    return said
