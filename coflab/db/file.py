"""Opening, locking, backing up and restoring the campaign's file, and explaining its faults.

Start at `CampaignFile`. The rollback journal is kept on purpose: WAL does not work on network drives, where
lab files often live.
"""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from coflab.db import file_changes, schema
from coflab.db.file_changes import RESTORE, Bookmark, at_end, is_restored_since, replacement
from coflab.db.rows import Change
from coflab.db.store import ReadSoFar, Store
from coflab.errors import LabError
from coflab.paths import scratch_file

WAIT_SECONDS = 120  # Longer than any one write, so parallel callers queue instead of failing.

_RESTORE = "Go back to a backup with `lab restore`"
_TROUBLES = {
    sqlite3.SQLITE_BUSY: ("is locked by another program.", "Close that program and try again."),
    sqlite3.SQLITE_CANTOPEN: ("cannot be opened.", "Check that you may read and write it and its folder."),
    sqlite3.SQLITE_FULL: ("cannot grow: the disk is full. Nothing was stored.", "Free some space."),
    sqlite3.SQLITE_IOERR: (
        "could not be read or written: the disk is full or was disconnected. Nothing was stored.",
        "Check the drive and try again.",
    ),
}


class FileExists(LabError):
    """A file is already at that path. One that could be a campaign is never overwritten."""


class Damaged(LabError):
    """The file is a campaign, and cannot be read."""


class Foreign(LabError):
    """The file is not a campaign, or can no longer be recognised as one."""


class CampaignFile:
    """A campaign's SQLite file, which `reading` and `writing` open for one transaction each.

    It holds no connection between calls, so it is safe across threads and needs no closing.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._seen: Bookmark = {}
        self._is_watched = False
        self._so_far = ReadSoFar(), self.last_restore
        self._lost: Bookmark = {}  # Where the campaign ended before it went back in time, if it did.
        self.news: list[str] = []  # What `watch` found that this user should hear of once.

    @classmethod
    def create(cls, path: Path, fill: Callable[[Store], None]) -> "CampaignFile":
        """Create a campaign whose first rows `fill` writes. The file appears whole or not at all."""
        file = cls(path)
        with drafting(path) as draft, _explained(path), closing(sqlite3.connect(draft)) as db:
            _configure(db)
            db.execute("BEGIN")
            schema.create(db)
            fill(Store(db))
            db.commit()
            file._seen = at_end(db)
        file_changes.changed.add(file.path)
        return file

    @classmethod
    def open(cls, path: Path, *, migrate: bool = True) -> "CampaignFile":
        """Check that `path` is a sound campaign, and bring an old one up to today's format.

        Without `migrate`, an old file is left as it is until something is written to it.
        """
        file = cls(path)
        with _explained(path):
            if not path.exists():
                raise LabError(f"There is no campaign at {path}.", "Check the path, or run `lab init`.")
            if not path.is_file() or file.is_of_another_program():
                raise _foreign(path)
        with file._transaction("BEGIN") as db:
            if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise _damaged(path, "it fails SQLite's check")
            is_old = _is_old(db)
        if is_old and migrate:
            # If this fails the file can still be read, and a write will say what is in the way.
            with suppress(LabError), file._locked():
                pass
        return file

    @contextmanager
    def reading(self) -> Iterator[Store]:
        """Yield a store that sees one consistent state of the file."""
        with self._transaction("BEGIN") as stored, _up_to_date(stored) as db:
            yield self._store(db)

    @contextmanager
    def writing(self) -> Iterator[Store]:
        """Lock the file and yield a store. Everything that the block appends is stored, or nothing is."""
        with self._locked() as db:
            before = db.total_changes
            yield self._store(db)
            changed = db.total_changes > before
            if changed and self._lost:
                change = file_changes.last_change(self._lost)
                lost = f"The file had gone back in time, and lacked at least: {change}."
                Store(db).log("coflab", file_changes.NOTICE, lost)
        if changed:
            file_changes.changed.add(self.path)
            self._lost = {}
            self._remember()

    def _store(self, db: sqlite3.Connection) -> Store:
        """Return a store that knows the rows which earlier transactions read.

        They are still there, since `_transaction` refuses a file that was swapped. A restore starts afresh.
        """
        so_far, restore = self._so_far
        if restore != self.last_restore:
            so_far = ReadSoFar()
            self._so_far = so_far, self.last_restore
        return Store(db, so_far)

    def watch(self) -> None:
        """Compare the file with how this user last saw it, and from now on remember how far it gets."""
        seen = file_changes.last_seen(self.path, self._seen)  # Before our snapshot, which is then no older.
        with self._transaction("BEGIN") as db, suppress(LookupError):
            if is_restored_since(seen, self._seen):
                self.news = [f"Since you last opened it, {file_changes.on_restore(self._seen)}"]
            elif replacement(seen, db):
                self._lost = seen
        self._is_watched = True
        if seen != self._seen:
            self._remember()

    def warnings(self) -> list[str]:
        """Return a warning for each sign of lost records: a step back in time, or a conflicted copy."""
        found = []
        if self._lost:
            found.append(file_changes.on_going_back(self.path, self._lost))
        for path in file_changes.namesakes(self.path):
            its_end = CampaignFile(path)._end_without_lock()
            # A backup that is newer than the one which was restored is no sign of a conflict.
            is_left_behind = is_restored_since(its_end, self._seen)
            if is_left_behind and not file_changes.is_named_as_conflicted(self.path, path):
                continue
            if its_end.get("campaign") == self._seen["campaign"]:
                with self._transaction("BEGIN") as db:
                    differs = bool(replacement(its_end, db))
                found.append(file_changes.on_copy(self.path, path, its_end, has_other_changes=differs))
        return [warning for warning in found if warning]

    @property
    def last_restore(self) -> Change | None:
        """The change that last restored a backup, as of the latest transaction."""
        if RESTORE not in self._seen:
            return None
        return Change(*self._seen[RESTORE])

    def _remember(self) -> None:
        if self._is_watched and not self._lost:
            file_changes.remember(self.path, self._seen)

    def _end_without_lock(self) -> Bookmark:
        """Return where the file ends, without altering it. The bookmark is empty if it is no campaign."""
        with suppress(sqlite3.DatabaseError), self._connect("mode=ro&immutable=1") as connection:
            return at_end(connection)
        return {}

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Report a row that cannot be decoded as damage. SQLite's own check misses damage inside a cell."""
        try:
            yield
        except (LookupError, TypeError, ValueError) as error:
            raise _damaged(self.path, repr(error)) from error

    def backup(self, target: Path | None = None, label: str = "backup") -> Path:
        """Make a consistent copy, even while others write, and return its path.

        If `target` is a folder, or is not given, the copy is named after the campaign, `label` and the time.
        """
        if target and not target.is_dir():
            return self._copy_to(target)
        names = self._dated_names(target or self.path.parent, label)
        while True:
            with suppress(FileExists):
                return self._copy_to(next(names))

    def restore(self, backup: "CampaignFile", who: str, reason: str, *, is_sound: bool) -> Path | None:
        """Put the backup's contents in this file's place, and return where what was here is kept.

        A file that `is_sound` is copied and then overwritten under one lock. No write can fall between the
        two, and whoever has it open goes on with the same file. A damaged one is moved aside as it is.
        """
        kept = None
        if os.path.lexists(self.path):
            self.check_writable()
            names = self._dated_names(self.path.parent, "before-restore")
            kept = next(name for name in names if not os.path.lexists(name))
        what = backup.path.name
        if kept:
            what += f". The campaign as it was is kept as {kept.name}"
        with closing(sqlite3.connect(":memory:")) as memory:
            with backup._transaction("BEGIN") as stored:
                stored.backup(memory)
                store = Store(_migrate_copy(memory))

            def mark(not_before: str = "") -> None:
                # Others tell a restore from an accident by its coming last, even if our clock is slow.
                at = max(datetime.now(UTC).isoformat(timespec="seconds"), not_before)
                store.append([Change(store.count(Change) + 1, at, who, RESTORE, what, reason)])
                memory.commit()

            if kept and is_sound:
                with self._alone() as present:
                    mark(not_before=at_end(present)["changes"][1])
                    _write_copy(present, kept)
                    memory.backup(present)
            else:
                mark()
                self._replace_damaged(memory, kept)
        file_changes.changed.add(self.path)
        return kept

    @contextmanager
    def _alone(self) -> Iterator[sqlite3.Connection]:
        """Yield the file with everyone else locked out, but in no transaction: copying needs its own."""
        with _explained(self.path), self._connect("mode=rw") as db:
            _configure(db)
            db.execute("BEGIN EXCLUSIVE")
            # The lock is then held until the connection closes.
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.commit()
            yield db

    def _replace_damaged(self, source: sqlite3.Connection, kept: Path | None) -> None:
        """Write `source` to this path, after moving whatever is there to `kept`."""
        path = self.path.resolve()
        with _explained(path), scratch_file(path.parent, ".db") as draft:
            _write_copy(source, draft)  # First, so that a full disk leaves everything where it was.
            journal = Path(f"{path}-journal")
            if kept:
                shutil.copymode(path, draft)
                shutil.move(path, kept)
            if journal.exists():  # SQLite would play it back into the new file.
                aside = kept or next(self._dated_names(path.parent, "before-restore"))
                shutil.move(journal, f"{aside}-journal")
            _publish(draft, path)

    def _dated_names(self, folder: Path, label: str) -> Iterator[Path]:
        """Yield names for a copy, after the campaign, the `label` and the time."""
        stem = f"{self.path.stem}-{label}-{datetime.now():%Y%m%d-%H%M%S}"
        yield folder / f"{stem}.db"
        for copies in count(2):
            yield folder / f"{stem}-{copies}.db"

    def check_writable(self) -> None:
        """Refuse unless this user may write both the file and its folder."""
        with _explained(self.path):
            # The journal goes in the folder.
            allowed = os.access(self.path, os.W_OK) and os.access(self.path.resolve().parent, os.W_OK)
            # The mode is checked too, because an administrator's account may write to anything.
            if not (allowed and self.path.stat().st_mode & 0o222):
                raise _read_only(self.path)

    def _copy_to(self, target: Path) -> Path:
        with self._transaction("BEGIN") as db:  # Holds the read lock, so no writer makes the copy start over.
            _write_copy(db, target)
        return target

    @contextmanager
    def _locked(self) -> Iterator[sqlite3.Connection]:
        """Take the write lock, migrate the file if it is old, and yield it."""
        self.check_writable()
        backup = None
        try:
            # A deferred transaction that reads first fails at once if another writer got in.
            with self._transaction("BEGIN IMMEDIATE") as db:
                if _is_old(db):  # Under the lock, so the backup lacks nothing, and only one caller makes it.
                    backup = self.backup(label=f"format{_format(db)}")
                    schema.migrate(db, _format(db))
                yield db
        except LabError:
            if backup:
                self._discard(backup)
            raise

    def _discard(self, backup: Path) -> None:
        """Delete the backup of a migration that was undone, or every command would leave one more."""
        with suppress(LabError), self._transaction("BEGIN") as db:  # Only if the file is whole, and ours.
            if _is_old(db):
                backup.unlink()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        """Connect, check the file, and run the block in a transaction that the statement `begin` opens."""
        seen = self._seen  # From before our snapshot, since another thread may write after it.
        with _explained(self.path), self._connect("mode=rw") as db:
            _configure(db)
            db.execute("PRAGMA foreign_keys = ON")
            db.execute(begin)
            self._check_format(db)  # Its first read takes the lock, and undoes a write that was killed.
            self._check_length(db)
            start = at_end(db)
            if is_restored_since(seen, start):
                self._seen, self._lost = start, {}
            elif other := replacement(seen, db):
                raise _replaced(self.path, other)
            self._advance(start)
            yield db
            end = at_end(db)
            db.commit()  # On an error the connection closes without this, which rolls back.
        self._advance(end)

    def _advance(self, bookmark: Bookmark) -> None:
        """Note how far the file has got. Threads finish in any order, so the later bookmark is kept."""
        is_from_before_restore = RESTORE in self._seen and bookmark.get(RESTORE) != self._seen[RESTORE]
        if not is_from_before_restore:
            self._seen = max(bookmark, self._seen, key=lambda end: end.get("changes", ())[:1])

    def _connect(self, mode: str) -> closing[sqlite3.Connection]:
        # SQLite wants a network share as file:////server/share, not file://server/share.
        uri = self.path.as_uri()
        if not uri.startswith("file:///"):
            uri = uri.replace("file://", "file:////", 1)
        return closing(sqlite3.connect(f"{uri}?{mode}", uri=True, timeout=WAIT_SECONDS))

    def is_of_another_program(self) -> bool:
        """Check the application id without locking or recovering, which could alter a foreign file."""
        with suppress(sqlite3.DatabaseError), self._connect("mode=ro&immutable=1") as connection:
            return bool(connection.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID)
        return False

    def _check_format(self, db: sqlite3.Connection) -> None:
        version = _format(db)
        if _pragma(db, "application_id") != schema.APPLICATION_ID or version < 1:
            raise _foreign(self.path)
        if version > schema.format_version():
            raise LabError(
                f"{self.path} was written by a newer coflab (format {version}; this one reads up to "
                f"{schema.format_version()}). It was left untouched.",
                "Upgrade coflab to open it.",
            )

    def _check_length(self, db: sqlite3.Connection) -> None:
        """Refuse a truncated file. SQLite notices a missing page, but pads a short last one with zeros."""
        size = self.path.stat().st_size
        page = _pragma(db, "page_size")
        if size % page and size < page * _pragma(db, "page_count"):
            raise _damaged(self.path, "its end is cut off, as by a copy that did not finish")


def check_free(path: Path) -> None:
    """Raise `FileExists` if anything is at `path`, even a broken link."""
    if os.path.lexists(path):
        cause = f"{path} already exists, and is never overwritten."
        raise FileExists(cause, "Choose another name or folder.")


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a scratch path, whose file becomes `path` in one step if the block succeeds.

    Nothing that is at `path` is ever replaced.
    """
    with _explained(path):
        check_free(path)
        if not path.parent.is_dir():
            raise LabError(f"The folder {path.parent} does not exist.", "Create it first.")
        if not os.access(path.parent, os.W_OK):
            raise LabError(f"You may not write in {path.parent.absolute()}.", "Choose another folder.")
        # Not in a temporary folder, whose private permissions would follow the file on Windows.
        with scratch_file(path.parent, ".db") as draft:
            yield draft
            _publish(draft, path)


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)  # Unlike a rename, this cannot replace a file that appeared meanwhile.
    except OSError:
        check_free(path)
        draft.rename(path)  # The drive has no hard links.
    with suppress(OSError):  # Makes the new name survive a power cut, where folders can be synced.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _configure(db: sqlite3.Connection) -> None:
    """Make a commit on this connection survive a power cut."""
    db.execute("PRAGMA synchronous = EXTRA")  # Also syncs the journal's removal, which is the commit.
    db.execute("PRAGMA fullfsync = ON")  # On macOS a plain sync stops at the drive's own cache.


def _pragma(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


def _format(db: sqlite3.Connection) -> int:
    return _pragma(db, "user_version")


def _is_old(db: sqlite3.Connection) -> bool:
    return _format(db) < schema.format_version()


@contextmanager
def _up_to_date(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """Yield the database in today's format, for reading. An old file is migrated in a copy in memory."""
    if not _is_old(db):
        yield db
        return
    with closing(sqlite3.connect(":memory:")) as memory:
        db.backup(memory)
        yield _migrate_copy(memory)


def _migrate_copy(memory: sqlite3.Connection) -> sqlite3.Connection:
    """Bring a copy in memory up to today's format, in a transaction that is left open."""
    memory.execute("PRAGMA foreign_keys = ON")
    memory.execute("BEGIN")
    schema.migrate(memory, _format(memory))
    return memory


def _write_copy(source: sqlite3.Connection, target: Path) -> None:
    """Copy a database to a new file, which appears whole or not at all."""
    with drafting(target) as draft, _explained(target), closing(sqlite3.connect(draft)) as copy:
        _configure(copy)
        source.backup(copy)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn the errors of SQLite and of the disk into refusals that say what the user can do."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        detail = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
        code = detail & 0xFF
        if isinstance(error, sqlite3.ProgrammingError | sqlite3.IntegrityError):
            cause = f"{path} refused the change ({error}). Nothing was stored."
            raise LabError(cause, "Check what you gave, and try again.") from error
        if code == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from error
        if detail == sqlite3.SQLITE_READONLY_DBMOVED:
            raise _replaced(path, "another file") from error
        if code == sqlite3.SQLITE_READONLY:
            raise _read_only(path) from error
        if code not in _TROUBLES:
            raise _damaged(path, str(error)) from error
        cause, fix = _TROUBLES[code]
        raise LabError(f"{path} {cause}", fix) from error
    except OSError as error:
        raise LabError(f"{path} cannot be used: {error.strerror}.", "Check the drive and folder.") from error


def _damaged(path: Path, how: str) -> LabError:
    """Return the refusal for a damaged campaign. `how` says what gave the damage away."""
    return Damaged(f"{path} is damaged ({how}). It was left untouched.", f"{_RESTORE}.")


def _foreign(path: Path) -> LabError:
    """Return the refusal for a file that is not a campaign."""
    cause = f"{path} is not a coflab campaign, or is damaged beyond recognition. It was left untouched."
    return Foreign(cause, f"{_RESTORE}, or name the right file with $db.")


def _read_only(path: Path) -> LabError:
    """Return the refusal for a campaign that this user cannot write to."""
    fix = "Make the file and its folder writable, or use a copy."
    return LabError(f"{path} is read-only, so nothing was stored.", fix)


def _replaced(path: Path, by: str) -> LabError:
    """Return the refusal for a file that was swapped while open. `by` describes the new one."""
    return LabError(
        f"{path} has been replaced by {by} since it was opened. Nothing was stored.",
        "Put the right file back (a sync client may have kept it as a conflicted copy), or open this one "
        "again to go on with it.",
    )
