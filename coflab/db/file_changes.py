"""Noticing that a campaign file was swapped, or set back by a sync client.

Tables only grow, so the rows that were once their last must still be in the same places. A bookmark holds
those rows. Each user's bookmark is kept outside the campaign's folder, where the client cannot swap it too.
"""

import hashlib
import json
import re
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from coflab.paths import scratch_file, state_folder
from coflab.wording import to_the_minute

# The campaigns that this process has written to, so that an interrupted command can say what was stored.
changed: set[Path] = set()
Bookmark = dict[str, tuple[Any, ...]]  # The last row of each table that has one, led by its rowid.
# Columns that every format has, so that a migration is not taken for a swap.
_QUERIES = {
    "changes": "SELECT rowid, at, who, action, what, why FROM changes",
    "records": "SELECT rowid, number, sample, value, note FROM records",
    "monomers": "SELECT rowid, key FROM monomers",
    "campaign": "SELECT rowid, identity FROM campaign",
}
NOTICE = "notice"  # The action that notes a loss of changes.
RESTORE = "restore"  # The action that a restored backup is marked with, and the last one's key in a bookmark.

# As Dropbox, Nextcloud, Syncthing and their like name the version that they set aside.
_CONFLICT = re.compile(r"(?i)conflict|konflikt|conflit|conflitto|conflito|冲突|競合")
_OUR_BACKUP = re.compile(r"-(backup|before-restore|format\d+)-\d{8}-")


def at_end(db: sqlite3.Connection) -> Bookmark:
    """Return a bookmark of where the campaign ends now."""
    bookmark = {}
    for table, query in _QUERIES.items():
        if row := db.execute(f"{query} ORDER BY rowid DESC LIMIT 1").fetchone():
            bookmark[table] = row
    if row := db.execute(f"{_QUERIES['changes']} WHERE action = ? ORDER BY rowid DESC", [RESTORE]).fetchone():
        bookmark[RESTORE] = row
    return bookmark


def replacement(seen: Bookmark, db: sqlite3.Connection) -> str | None:
    """Describe what has taken the campaign's place, or return None if `db` goes on from what was `seen`."""
    lost = [
        table
        for table, row in seen.items()
        if table != RESTORE and db.execute(f"{_QUERIES[table]} WHERE rowid = ?", row[:1]).fetchone() != row
    ]
    if "campaign" in lost:
        return "another campaign"
    if lost:
        return "an older copy, or one that was changed elsewhere,"
    return None


def is_restored_since(seen: Bookmark, now: Bookmark) -> bool:
    """Return whether someone has restored a backup after all that was `seen`, and so went back on purpose."""
    if RESTORE not in now or now[RESTORE] == seen.get(RESTORE) or "changes" not in seen:
        return False
    return bool(now[RESTORE][1] >= seen["changes"][1])


def last_seen(path: Path, now: Bookmark) -> Bookmark:
    """Return where this user last saw the same campaign end at this path, or an empty bookmark."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stored = json.loads(_bookmark_path(path, now).read_text(encoding="utf-8"))
        return {table: tuple(row) for table, row in stored.items()}
    return {}


def remember(path: Path, end: Bookmark) -> None:
    """Save this user's bookmark. A user who has nowhere to keep it only goes without the warning."""
    saved_at = _bookmark_path(path, end)
    with suppress(OSError):
        saved_at.parent.mkdir(parents=True, exist_ok=True)
        with scratch_file(saved_at.parent) as draft:
            draft.write_text(json.dumps(end), encoding="utf-8")
            draft.replace(saved_at)


def _bookmark_path(path: Path, bookmark: Bookmark) -> Path:
    key = json.dumps([str(path.resolve()), bookmark.get("campaign")])
    return state_folder() / "seen" / hashlib.sha256(key.encode()).hexdigest()[:32]


def namesakes(path: Path) -> list[Path]:
    """Return the files beside a campaign that could be copies of it, such as "lab (1).db"."""
    pattern = re.compile(rf"{re.escape(path.stem)}[ ._(-].*")
    with suppress(OSError):
        return sorted(
            other
            for other in path.parent.iterdir()
            if other.name != path.name
            and other.suffix == path.suffix
            and pattern.fullmatch(other.name)
            and not _OUR_BACKUP.search(other.name.removeprefix(path.stem))
        )
    return []


def backups(path: Path) -> list[Path]:
    """Return the copies that coflab itself has put beside a campaign, the latest first."""
    found = []
    with suppress(OSError):
        found = [
            other
            for other in path.parent.glob("*.db")
            if other.name.startswith(path.stem) and _OUR_BACKUP.match(other.name.removeprefix(path.stem))
        ]
        found.sort(key=lambda other: other.stat().st_mtime, reverse=True)
    return found


def last_change(bookmark: Bookmark) -> str:
    """Describe the last change before a bookmark: what was done, by whom and when."""
    _, when, who, action, what, _ = bookmark["changes"]
    moment = f"{to_the_minute(when)} UTC"
    if action == NOTICE:  # It quotes an earlier loss, and was stored with a change of the user's.
        return f"one made at {moment}"
    return f"{action} {what[:200]}, by {who} at {moment}"


def on_going_back(path: Path, seen: Bookmark) -> str:
    """Return the warning for a file that lacks changes which this user has `seen` in it."""
    return (
        f"Warning: {path.name} has gone back in time. It lacks the last change that you saw in it "
        f"({last_change(seen)}), and perhaps more. A sync client may have put an older copy in its place: "
        "look for the newer one before you go on. If you put it there yourself, the next change ends "
        "this warning."
    )


def on_restore(now: Bookmark) -> str:
    """Return the notice that a backup has been restored."""
    _, when, who, _, what, _ = now[RESTORE]
    return f"{who} restored a backup at {to_the_minute(when)} UTC: {what}."


def is_named_as_conflicted(path: Path, copy: Path) -> bool:
    """Return whether a sync client has named the copy as one that it set aside."""
    return bool(_CONFLICT.search(copy.name.removeprefix(path.stem)))


def on_copy(path: Path, copy: Path, its_end: Bookmark, *, has_other_changes: bool) -> str:
    """Return a warning about a copy of the same campaign, or "" if the copy is harmless."""
    warning = f'Warning: "{copy.name}" is a conflicted copy of {path.name}'
    if has_other_changes:
        return (
            f"{warning}, with changes that this lacks (the last: {last_change(its_end)}). To bring its "
            f'results in, run `lab export merge.xlsx --db "{copy}"`, and read that with '
            "`lab import merge.xlsx`. Then move the copy to another folder."
        )
    if is_named_as_conflicted(path, copy):
        return (
            f"{warning}. It holds nothing that this lacks, and can be deleted. But a folder that is synced "
            "can lose records: keep only backups there."
        )
    return ""
