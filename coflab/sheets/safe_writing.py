"""Writing files whole or not at all, and never over someone's work.

A file is ours to replace if its digest is in the ledger of what coflab wrote for this user. A digest inside
the file would travel to colleagues, but a CSV has no room for one that other programs would pass over.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from coflab.errors import LabError
from coflab.paths import scratch_file, state_folder

_SQLITE_SIGNATURE = b"SQLite format 3\0"


@contextmanager
def replacing(path: str | Path, *, force: bool = False) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which takes the place of `path` if the block succeeds."""
    with replacing_all([Path(path)], force=force) as (draft,):
        yield draft


@contextmanager
def replacing_all(paths: Sequence[Path], *, force: bool = False) -> Iterator[list[Path]]:
    """Do as `replacing` does for several files. None takes its place until all are written."""
    check_replaceable(paths, force=force)
    targets = [_target(path) for path in paths]
    with ExitStack() as stack, _explained(paths[0]):
        drafts = [stack.enter_context(scratch_file(target.parent, target.suffix)) for target in targets]
        yield drafts
        for draft in drafts:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        check_replaceable(paths, force=force)  # Someone may have saved one of them while we worked.
        _enter_in_ledger(drafts)
        for path, target, draft in zip(paths, targets, drafts, strict=True):
            with _explained(path):
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)


def check_replaceable(paths: Iterable[Path], *, force: bool = False) -> None:
    """Refuse what `replacing` would refuse. Call it before slow work."""
    theirs = []
    for path in paths:
        with _explained(path):
            _check_place(path)
            if not force and holds_work(path):
                theirs.append(str(path))
    if theirs:
        exists, it = "exists", "it"
        if len(theirs) > 1:
            exists, it = "exist", "them"
        cause = f"{', '.join(theirs)} already {exists}, and may hold results: coflab has no record of {it}"
        cause += " as its own unedited output. Nothing was written."
        fix = f"Choose another name, or pass $force to overwrite {it}."
        try:
            _append(b"")
        except OSError as error:
            cause += f" That record cannot be kept in {_ledger().parent}: {error.strerror}."
            fix += " Set LAB_LEDGER to a folder that you can write to."
        raise LabError(cause, fix)


def holds_work(path: Path) -> bool:
    """Return whether replacing the file could lose something.

    That is so if it exists, is not empty, and is not coflab's own unedited output.
    """
    if not path.exists() or not path.stat().st_size:
        return False
    digest = _digest(path)
    with suppress(OSError):
        return digest not in _ledger().read_bytes()
    return True


def make_folder(folder: Path) -> None:
    """Make the folder if it is missing, and check that a file can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _try_writing(folder)
    except FileExistsError:
        raise LabError(f"{folder} is a file.", "Give the name of a folder.") from None
    except OSError as error:
        cause = f"The folder {folder} cannot be written to ({error.strerror})."
        raise LabError(cause, "Choose another.") from None


def _try_writing(folder: Path) -> None:
    with scratch_file(folder) as probe:  # os.access knows nothing of Windows' permissions.
        probe.touch(exist_ok=False)


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Through a link, not over it.


def _check_place(path: Path) -> None:
    """Refuse the paths that cannot be written even with --force."""
    target = _target(path)
    if not target.parent.is_dir():
        raise LabError(f"There is no folder {path.parent}.", "Make it first, or choose another.")
    if target.exists():
        if not target.is_file():
            raise LabError(f"{path} is a folder or a device.", "Give the name of a file.")
        if not os.access(target, os.W_OK):
            raise LabError(f"{path} is read-only.", "Choose another name.")
        with target.open("rb") as file:
            if file.read(len(_SQLITE_SIGNATURE)) == _SQLITE_SIGNATURE:
                raise LabError(f"{path} is a database, which is never overwritten.", "Choose another name.")
    _try_writing(target.parent)


def _ledger() -> Path:
    return state_folder() / "written.sha256"


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def _enter_in_ledger(drafts: Sequence[Path]) -> None:
    """Enter the drafts in the ledger of what coflab wrote."""
    lines = b"".join(_digest(draft) + b"\n" for draft in drafts)
    with suppress(OSError):  # That costs a refusal next time, and never a file.
        _append(lines)


def _append(lines: bytes) -> None:
    _ledger().parent.mkdir(parents=True, exist_ok=True)
    with _ledger().open("ab") as ledger:
        ledger.write(lines)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn an error of the operating system into a refusal that names the file."""
    try:
        yield
    except OSError as error:
        fix = "Close it if it is open in another program, or choose a writable folder that has room."
        raise LabError(f"{path} could not be written ({error.strerror or error}).", fix) from None
