"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coflab.errors import LabError

_SQLITE_SIGNATURE = b"SQLite format 3\0"


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A temporary path with the same suffix, which takes the place of `path` if the block succeeds."""
    temporary = None
    try:
        target = Path(os.path.realpath(path))  # Through a link, not over it.
        _check(Path(path), target)
        temporary = target.with_name(f".coflab-{secrets.token_hex(6)}{target.suffix}")
        temporary.touch(exist_ok=False)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise LabError(
            f"{path} could not be written ({error.strerror or error}). Close it if it is open in another "
            "program, or choose a folder that you can write to and that has room."
        ) from None
    finally:
        if temporary:
            with suppress(OSError):
                temporary.unlink(missing_ok=True)


def _check(path: Path, target: Path) -> None:
    if not target.parent.is_dir():
        raise LabError(f"There is no folder {path.parent}. Make it first, or choose another.")
    if not target.exists():
        return
    if not target.is_file():
        raise LabError(f"{path} is a folder or a device. Give the name of a file.")
    if not os.access(target, os.W_OK):
        raise LabError(f"{path} is read-only. Choose another name.")
    with target.open("rb") as file:
        if file.read(len(_SQLITE_SIGNATURE)) == _SQLITE_SIGNATURE:
            raise LabError(f"{path} is a database, which would be lost. Choose another name.")
