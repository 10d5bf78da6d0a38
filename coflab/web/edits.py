"""Forms that edit what is stored. They change only what their sender changed, whatever others did meanwhile.

Beside each field, such a form sends back what it showed at first, under the name `was:FIELD`. Comparing that
with what was typed gives the sender's changes, and comparing it with what is stored gives everyone else's.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from flask import g, request

from coflab.campaign import Campaign
from coflab.errors import Conflict
from coflab.web.forms import in_words, text

T = TypeVar("T")
WAS = "was:"


class Edit(NamedTuple):
    """What a form changes."""

    changed: dict[str, str]  # The fields that its sender changed. A blank one is to be cleared.
    merged: dict[str, str]  # Every field: as the sender changed it, or else as it is stored.
    notes: list[str]  # On what others changed meanwhile.


def steady(campaign: Campaign, read: Callable[[], T]) -> T:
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
    stored = steady(campaign, read)
    changed = {name: text(name) for name in stored if _differ(text(name), text(WAS + name))}
    theirs = {name: value for name, value in stored.items() if _differ(value, text(WAS + name))}
    merged = {**stored, **changed}
    _redraw_with(merged, stored)
    if not theirs:
        return Edit(changed=changed, merged=merged, notes=[])
    said = _in_words(campaign, action, theirs)
    if any(_differ(theirs[name], changed[name]) for name in theirs.keys() & changed.keys()):
        raise Conflict(said, "Nothing of yours is stored yet. Save again if yours should stand.")
    changed = {name: value for name, value in changed.items() if name not in theirs}
    return Edit(changed=changed, merged=merged, notes=[f"{said} That is kept."])


def merge_items(stored: Sequence[str], shown: Sequence[str], sent: Sequence[str]) -> list[str]:
    """Return the `stored` list, less what the sender took out of the one `shown`, plus what they added."""
    kept = [item for item in stored if item in sent or item not in shown]
    added = [item for item in sent if item not in shown]
    return list(dict.fromkeys(kept + added))


def expect(campaign: Campaign, action: str, read: Callable[[], Mapping[str, str]]) -> None:
    """Refuse once to remove or replace something that has changed since the form showed it."""
    stored = steady(campaign, read)
    theirs = {name: value for name, value in stored.items() if _differ(value, text(WAS + name))}
    _redraw_with({}, stored)
    if theirs:
        raise Conflict(_in_words(campaign, action, theirs), "Do it again if that is still what you want.")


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


def _in_words(campaign: Campaign, action: str, theirs: Mapping[str, str]) -> str:
    changes = [change for change in campaign.transactions.read().changes.values() if change.action == action]
    fields = ", ".join(f"{in_words(name)} is now {value or 'blank'}" for name, value in theirs.items())
    said = f"While you had this open, it was changed: {fields}."
    if changes:
        said += f" The last change here was by {changes[-1].who}."
    return said
