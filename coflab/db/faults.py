"""What can be wrong with a campaign file, and what the user can do about it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coflab.errors import LabError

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


def damaged(path: Path, how: str) -> LabError:
    """Return the refusal for a damaged campaign. `how` says what gave the damage away."""
    return Damaged(f"{path} is damaged ({how}). It was left untouched.", f"{_RESTORE}.")


def foreign(path: Path) -> LabError:
    """Return the refusal for a file that is not a campaign."""
    cause = f"{path} is not a coflab campaign, or is damaged beyond recognition. It was left untouched."
    return Foreign(cause, f"{_RESTORE}, or name the right file with $db.")


def read_only(path: Path) -> LabError:
    """Return the refusal for a campaign that this user cannot write to."""
    fix = "Make the file and its folder writable, or use a copy."
    return LabError(f"{path} is read-only, so nothing was stored.", fix)


def replaced(path: Path, by: str) -> LabError:
    """Return the refusal for a file that was swapped while open. `by` describes the new one."""
    return LabError(
        f"{path} has been replaced by {by} since it was opened. Nothing was stored.",
        "Put the right file back (a sync client may have kept it as a conflicted copy), or open this one "
        "again to go on with it.",
    )


@contextmanager
def explained(path: Path) -> Iterator[None]:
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
            raise foreign(path) from error
        if detail == sqlite3.SQLITE_READONLY_DBMOVED:
            raise replaced(path, "another file") from error
        if code == sqlite3.SQLITE_READONLY:
            raise read_only(path) from error
        if code not in _TROUBLES:
            raise damaged(path, str(error)) from error
        cause, fix = _TROUBLES[code]
        raise LabError(f"{path} {cause}", fix) from error
    except OSError as error:
        raise LabError(f"{path} cannot be used: {error.strerror}.", "Check the drive and folder.") from error
