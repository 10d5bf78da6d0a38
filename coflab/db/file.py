"""One campaign file: creating, checking, locking and copying it without ever losing a record.

The rollback journal is kept on purpose: WAL does not work on network drives, where lab files often live.
"""

import os
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from sqlite_utils import Database

from coflab.db import schema
from coflab.db.store import Store
from coflab.errors import LabError

WAIT_SECONDS = 120  # Longer than any one write, so parallel callers queue instead of failing.
_RESTORE = "It was left untouched. Go back to a copy made by `lab backup`."


class FileExists(LabError):
    """A file is already there, and we never overwrite one that could be a campaign."""


class CampaignFile:
    """Holds no connection between calls, so it is safe across threads and needs no closing."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()

    @classmethod
    def create(cls, path: Path, fill: Callable[[Store], None]) -> "CampaignFile":
        with drafting(path) as draft, _explained(path), closing(sqlite3.connect(draft)) as connection:
            db = Database(connection, execute_plugins=False)
            with db.atomic():
                schema.create(db)
                fill(Store(db))
        return cls(path)

    @classmethod
    def open(cls, path: Path) -> "CampaignFile":
        file = cls(path)
        with _explained(path):
            if not path.exists():
                raise LabError(f"There is no campaign at {path}. Check the path, or run `lab init`.")
            if not path.is_file() or file._is_foreign():
                raise _foreign(path)
        with file._transaction("BEGIN") as db:
            version = file._version(db)
            if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise LabError(f"{path} is damaged. {_RESTORE}")
        if version < schema.format_version():
            file._migrate(version)
        return file

    @contextmanager
    def reading(self) -> Iterator[Store]:
        with self._transaction("BEGIN") as db:
            self._version(db)
            yield Store(db)

    @contextmanager
    def writing(self) -> Iterator[Store]:
        """All of the block is stored, or none of it."""
        with self._locked() as db:
            self._version(db)
            yield Store(db)

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Around making values of rows: damage inside a cell gets past SQLite's own check."""
        try:
            yield
        except (LookupError, TypeError, ValueError) as error:
            raise LabError(f"{self.path} is damaged ({error!r}). {_RESTORE}") from error

    def backup(self, target: Path | None = None, label: str = "backup") -> Path:
        """A consistent copy, even while others write."""
        if target is None or target.is_dir():
            folder = target or self.path.parent
            stem = f"{self.path.stem}-{label}-{datetime.now():%Y%m%d-%H%M%S}"
            target, copies = folder / f"{stem}.db", 1
            while target.exists():
                copies += 1
                target = folder / f"{stem}-{copies}.db"
        with (
            self._transaction("BEGIN") as db,
            drafting(target) as draft,
            _explained(target),
            closing(sqlite3.connect(draft)) as copy,
        ):
            self._version(db)  # Takes the read lock, so a writer cannot make the copy start over.
            db.conn.backup(copy)
        return target

    def check_writable(self) -> None:
        # The mode is checked too, because an administrator's account may write to anything.
        with _explained(self.path):
            if not (os.access(self.path, os.W_OK) and self.path.stat().st_mode & 0o222):
                raise _read_only(self.path)

    def _migrate(self, version: int) -> None:
        self.check_writable()
        self.backup(label=f"format{version}")
        with self._locked() as db:
            schema.migrate(db, self._version(db))

    def _locked(self) -> AbstractContextManager[Database]:
        self.check_writable()
        # A deferred transaction that reads first fails at once if another writer got in.
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Database]:
        with _explained(self.path), self._connect("mode=rw") as connection:
            db = Database(connection, execute_plugins=False)
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA synchronous = EXTRA")  # Also syncs the journal's removal, which is the commit.
            db.execute(begin)
            yield db
            db.commit()  # On an error the connection closes without this, which rolls back.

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

    def _version(self, db: Database) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if db.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID or version < 1:
            raise _foreign(self.path)
        if version > schema.format_version():
            raise LabError(
                f"{self.path} was written by a newer coflab (format {version}; this one reads up to "
                f"{schema.format_version()}). It was left untouched. Upgrade coflab to open it."
            )
        return version


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A scratch path whose file becomes `path` in one step, if the block succeeds and `path` is free."""
    with _explained(path):
        if os.path.lexists(path):
            raise already_exists(path)
        if not path.parent.is_dir():
            raise LabError(f"The folder {path.parent} does not exist. Create it first.")
        if not os.access(path.parent, os.W_OK):
            raise LabError(f"You may not write in {path.parent.absolute()}. Choose another folder.")
        # Not in a temporary folder, whose private permissions would follow the file on Windows.
        draft = path.with_name(f".coflab-{secrets.token_hex(6)}.db")
        try:
            yield draft
            _publish(draft, path)
        finally:
            for leftover in (draft, draft.with_suffix(".db-journal")):
                with suppress(OSError):
                    leftover.unlink()


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)  # Unlike a rename, this cannot replace a file that appeared meanwhile.
    except OSError:
        if os.path.lexists(path):
            raise already_exists(path) from None
        draft.rename(path)  # The drive has no hard links.
    with suppress(OSError):  # Makes the new name survive a power cut, where folders can be synced.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def already_exists(path: Path) -> FileExists:
    return FileExists(f"{path} already exists, and is never overwritten. Choose another name or folder.")


def _foreign(path: Path) -> LabError:
    return LabError(
        f"{path} is not a coflab campaign, or is damaged beyond recognition. It was left untouched. "
        "Name the right file with --db, or go back to a copy made by `lab backup`."
    )


def _read_only(path: Path) -> LabError:
    return LabError(
        f"{path} is read-only, so nothing was stored. Make the file and its folder writable, or use a copy."
    )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn what SQLite and the disk report into what the user can do about it."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if isinstance(error, sqlite3.ProgrammingError | sqlite3.IntegrityError):
            raise LabError(f"{path} refused the change ({error}). Nothing was stored.") from error
        if code == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from error
        if code == sqlite3.SQLITE_READONLY:
            raise _read_only(path) from error
        advice = {
            sqlite3.SQLITE_BUSY: "is locked by another program. Close that program and try again.",
            sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that you may read and write it and its folder.",
            sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Nothing was stored. Free some space.",
            sqlite3.SQLITE_IOERR: "could not be read or written: the disk is full or was disconnected. "
            "Nothing was stored. Check the drive and try again.",
        }.get(code, f"is damaged ({error}). {_RESTORE}")
        raise LabError(f"{path} {advice}") from error
    except OSError as error:
        raise LabError(f"{path} cannot be used: {error.strerror}. Check the drive and folder.") from error
