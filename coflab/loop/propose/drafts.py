"""Accepting a dry run: it stores exactly the batch that was shown, or says who has changed what since.

The batch that a dry run shows is called a draft, and is not kept anywhere. Its code, such as "14-3fa9c1d2",
holds the number of the last change that the dry run saw, and a digest of what it showed. Accepting chooses
the batch again, and compares both under the write lock.
"""

import json
import re
from collections.abc import Sequence
from hashlib import sha256

from coflab.db.rows import Change, Task
from coflab.domain.records import Measurement
from coflab.errors import Conflict, LabError
from coflab.loop.propose.new_candidates import with_kept
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import CONDITIONS, CYCLING, FIRST, REPEAT
from coflab.plain_values import plain
from coflab.pool.base import Growth
from coflab.wording import counted

CODE = re.compile(r"([0-9]{1,9})-[0-9a-f]{8}")
ASSAY_KEY = re.compile(
    rf"(?P<number>[0-9]{{1,9}})-(?P<kind>{FIRST}|{REPEAT}|{CYCLING}|{CONDITIONS})-[0-9a-f]{{8}}"
)
# These changes have no bearing on a batch. Any other does, so that a new kind is never overlooked.
HARMLESS = {"claim", "name", "forget name", "calibration", "notice"}
VERBS = {
    "record": "recorded",
    "fail": "recorded",
    "bands": "recorded",
    "import": "imported",
    "amend": "corrected",
    "retract": "retracted",
    "confirm": "confirmed",
    "propose": "proposed",
    "pick": "picked",
    "cancel": "cancelled",
    "exclude": "excluded",
    "allow": "allowed",
    "retry": "retried",
    "add": "added",
    "add monomers": "added",
    "add candidates": "added",
    "name": "named",
    "vary": "changed what may vary:",
}
LISTED_CHANGES = 8
LONGEST_CHANGE = 160  # Characters. A round lists all its ids.


class StaleDraft(Conflict):
    """A preview was not accepted, because it is no longer what would be stored."""


def code_of(snapshot: Snapshot, shown: object, accept: str | None) -> str:
    """Return the code of a draft with the contents `shown`. Refuse if `accept` is the code of another."""
    # The last bits of a prediction may depend on the number of threads, and are never shown.
    rounded = json.loads(json.dumps(plain(shown), default=str), parse_float=lambda text: f"{float(text):.4g}")
    digest = sha256(json.dumps(rounded).encode()).hexdigest()[:8]
    if accept and not accept.endswith(digest):
        raise refusal(snapshot, accept)
    return f"{len(snapshot.changes)}-{digest}"


def check_unchanged(snapshot: Snapshot, accept: str | None) -> None:
    """Refuse if anything that a batch depends on has changed since the draft to `accept` was shown."""
    if accept is None:
        return
    if any(change.action not in HARMLESS for change in _changes_since(snapshot, accept)):
        raise refusal(snapshot, accept)


def refusal(snapshot: Snapshot, code: str) -> StaleDraft:
    """Return the refusal of the draft with this code, which lists the changes since it was shown."""
    changes = [change for change in _changes_since(snapshot, code) if change.action != "claim"]
    if not changes:
        return StaleDraft(
            "Nothing was stored, because this is not the batch that was previewed.",
            "Check that the limits are the same, and look at it again before you accept it.",
        )
    lines = [f"• {_in_words(change)}" for change in changes[-LISTED_CHANGES:]]
    if earlier := changes[:-LISTED_CHANGES]:
        people = ", ".join(dict.fromkeys(change.who for change in earlier))
        lines.insert(0, f"• {counted(len(earlier), 'earlier change')} by {people}.")
    cause = "\n".join(["Nothing was stored, because the campaign has changed since this preview:", *lines])
    return StaleDraft(f"{cause}\n", "Look at the batch again before you accept it.")


def _changes_since(snapshot: Snapshot, code: str) -> list[Change]:
    if not (found := CODE.fullmatch(code)):
        raise LabError(f"'{code[:40]}' is not the code of a preview.", "Copy it whole from the dry run.")
    return [change for change in snapshot.changes.values() if change.id > int(found[1])]


def _in_words(change: Change) -> str:
    what = change.what
    if len(what) > LONGEST_CHANGE:
        what = what[: LONGEST_CHANGE - 1] + "…"
    verb = VERBS.get(change.action, f"changed the {change.action}:")
    return f"{change.who} {verb} {what.rstrip('.')}."


def key_of_assay(snapshot: Snapshot, task: Task) -> str:
    """Return the key by which a draft keeps an assay, such as "7-repeat-3fa9c1d2".

    The digest counts the runs of that kind so far, so the key lapses once someone has done the assay.
    """
    runs = [record for record in snapshot.own.get(task.candidate, []) if isinstance(record, Measurement)]
    done = {REPEAT: sum(map(snapshot.counts, runs)), CYCLING: sum(run.cycle > 1 for run in runs)}
    facts = [task.sample, str(task.conditions), done.get(task.kind)]
    return f"{task.candidate}-{task.kind}-{sha256(json.dumps(facts).encode()).hexdigest()[:8]}"


def unstored(stored: Snapshot, grown: Snapshot, numbers: Sequence[int]) -> dict[str, str]:
    """Return the structure of each of these candidates whose id is not stored yet, by that id.

    Such an id depends on which linkages were asked for, so only the structure says which one is meant.
    """
    pool = grown.pool
    return {pool.label(number): pool.in_full(number) for number in numbers if number > stored.pool.size}


def still_open(stored: Snapshot, keep: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Sort the candidates of a draft into those that can still be proposed, and those that have lapsed.

    The dict maps what was typed for each open one to its id, or to its structure if it has no id yet. The
    list has a note on each that has lapsed.
    """
    snapshot, _ = with_kept(stored, stored, Growth(), keep)
    pool = snapshot.pool
    kept = {}
    notes = []
    for typed in dict.fromkeys(keep):
        number = pool.find(typed)
        candidate = pool.candidate(number)
        if number <= stored.pool.size:
            identifier, name = pool.label(number), str(candidate)
        else:
            identifier, name = pool.in_full(number), candidate.title
        if snapshot.eligible[number - 1]:
            kept[typed] = identifier
        else:
            notes.append(f"{name} has left the batch, as its state is now '{snapshot.state(number)}'.")
    return kept, notes
