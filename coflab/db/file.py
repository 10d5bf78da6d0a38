"""One campaign file: creating, checking, locking and copying it without ever losing a record.

The rollback journal is kept on purpose: WAL does not work on network drives, where lab files often live.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from sqlite_utils import Database

from coflab.db import commits, faults, schema
from coflab.db.bookmark import Bookmark, at_end, replacement
from coflab.db.faults import FileExists, explained
from coflab.db.store import Store
from coflab.errors import LabError
from coflab.sheets.output import scratch_file

WAIT_SECONDS = 120  # Longer than any one write, so parallel callers queue instead of failing.


class CampaignFile:
    """Holds no connection between calls, so it is safe across threads and needs no closing."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._seen: Bookmark = {}

    @classmethod
    def create(cls, path: Path, fill: Callable[[Store], None]) -> "CampaignFile":
        file = cls(path)
        with drafting(path) as draft, explained(path), closing(sqlite3.connect(draft)) as connection:
            db = _database(connection)
            with db.atomic():
                schema.create(db)
                fill(Store(db))
            file._seen = at_end(db)
        commits.changed.add(file.path)
        return file

    @classmethod
    def open(cls, path: Path, *, migrate: bool = True) -> "CampaignFile":
        file = cls(path)
        with explained(path):
            if not path.exists():
                raise LabError(f"There is no campaign at {path}.", "Check the path, or run `lab init`.")
            if not path.is_file() or file._is_foreign():
                raise faults.foreign(path)
        with file._transaction("BEGIN") as db:
            if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise faults.damaged(path, "it fails SQLite's check")
            is_old = _is_old(db)
        if is_old and migrate:
            # If this fails the file can still be read, and a write will say what is in the way.
            with suppress(LabError), file._locked():
                pass
        return file

    @contextmanager
    def reading(self) -> Iterator[Store]:
        with self._transaction("BEGIN") as stored, _up_to_date(stored) as db:
            yield Store(db)

    @contextmanager
    def writing(self) -> Iterator[Store]:
        """All of the block is stored, or none of it."""
        with self._locked() as db:
            before = db.conn.total_changes
            yield Store(db)
            changed = db.conn.total_changes > before
        if changed:
            commits.changed.add(self.path)

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Around making values of rows: damage inside a cell gets past SQLite's own check."""
        try:
            yield
        except (LookupError, TypeError, ValueError) as error:
            raise faults.damaged(self.path, repr(error)) from error

    def backup(self, target: Path | None = None, label: str = "backup") -> Path:
        """A consistent copy, even while others write."""
        if target and not target.is_dir():
            return self._copy_to(target)
        folder, copies = target or self.path.parent, 1
        stem = f"{self.path.stem}-{label}-{datetime.now():%Y%m%d-%H%M%S}"
        while True:
            with suppress(FileExists):
                return self._copy_to(folder / (f"{stem}-{copies}.db" if copies > 1 else f"{stem}.db"))
            copies += 1

    def check_writable(self) -> None:
        with explained(self.path):
            # The journal goes in the folder.
            allowed = os.access(self.path, os.W_OK) and os.access(self.path.resolve().parent, os.W_OK)
            # The mode is checked too, because an administrator's account may write to anything.
            if not (allowed and self.path.stat().st_mode & 0o222):
                raise faults.read_only(self.path)

    def _copy_to(self, target: Path) -> Path:
        with (
            self._transaction("BEGIN") as db,  # Holds the read lock, so no writer makes the copy start over.
            drafting(target) as draft,
            explained(target),
            closing(sqlite3.connect(draft)) as copy,
        ):
            db.conn.backup(_database(copy).conn)
        return target

    @contextmanager
    def _locked(self) -> Iterator[Database]:
        """The file in today's format, which no one else can write to."""
        self.check_writable()
        # A deferred transaction that reads first fails at once if another writer got in.
        with self._transaction("BEGIN IMMEDIATE") as db:
            if _is_old(db):  # Under the lock, so the backup lacks nothing, and only one caller makes it.
                self.backup(label=f"format{_format(db)}")
                schema.migrate(db, _format(db))
            yield db

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Database]:
        seen = self._seen  # From before our snapshot, since another thread may write after it.
        with explained(self.path), self._connect("mode=rw") as connection:
            db = _database(connection)
            db.execute("PRAGMA foreign_keys = ON")
            db.execute(begin)
            self._check_format(db)  # Its first read takes the lock, and undoes a write that was killed.
            self._check_length(db)
            if other := replacement(seen, db):
                raise faults.replaced(self.path, other)
            self._advance(at_end(db))
            yield db
            end = at_end(db)
            db.commit()  # On an error the connection closes without this, which rolls back.
        self._advance(end)

    def _advance(self, bookmark: Bookmark) -> None:
        self._seen = max(bookmark, self._seen, key=lambda one: one.get("changes", ())[:1])

    def _connect(self, mode: str) -> closing[sqlite3.Connection]:
        # SQLite wants a network share as file:////server/share, not file://server/share.
        uri = self.path.as_uri()
        uri = uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
        return closing(sqlite3.connect(f"{uri}?{mode}", uri=True, timeout=WAIT_SECONDS))

    def _is_foreign(self) -> bool:
        """Look without locking or recovering, either of which could alter another program's file."""
        with suppress(sqlite3.DatabaseError), self._connect("mode=ro&immutable=1") as connection:
            return bool(connection.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID)
        return False

    def _check_format(self, db: Database) -> None:
        version = _format(db)
        if _pragma(db, "application_id") != schema.APPLICATION_ID or version < 1:
            raise faults.foreign(self.path)
        if version > schema.format_version():
            raise LabError(
                f"{self.path} was written by a newer coflab (format {version}; this one reads up to "
                f"{schema.format_version()}). It was left untouched.",
                "Upgrade coflab to open it.",
            )

    def _check_length(self, db: Database) -> None:
        """SQLite notices a missing page, but reads the missing end of the last one as zeros."""
        size, page = self.path.stat().st_size, _pragma(db, "page_size")
        if size % page and size < page * _pragma(db, "page_count"):
            raise faults.damaged(self.path, "its end is cut off, as by a copy that did not finish")


def _database(connection: sqlite3.Connection) -> Database:
    db = Database(connection, execute_plugins=False)
    db.execute("PRAGMA synchronous = EXTRA")  # Also syncs the journal's removal, which is the commit.
    db.execute("PRAGMA fullfsync = ON")  # On macOS a plain sync stops at the drive's own cache.
    return db


def _pragma(db: Database, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


def _format(db: Database) -> int:
    return _pragma(db, "user_version")


def _is_old(db: Database) -> bool:
    return _format(db) < schema.format_version()


@contextmanager
def _up_to_date(db: Database) -> Iterator[Database]:
    """To read from. A file that could not be migrated is copied into memory, and migrated there."""
    if not _is_old(db):
        yield db
        return
    with closing(sqlite3.connect(":memory:")) as memory:
        db.conn.backup(memory)
        copy = _database(memory)
        copy.execute("PRAGMA foreign_keys = ON")
        copy.execute("BEGIN")
        schema.migrate(copy, _format(copy))
        yield copy


def check_free(path: Path) -> None:
    if os.path.lexists(path):
        cause = f"{path} already exists, and is never overwritten."
        raise FileExists(cause, "Choose another name or folder.")


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A scratch path whose file becomes `path` in one step, if the block succeeds and `path` is free."""
    with explained(path):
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
