"""What happens when output cannot be written, as with a closed pipe or a full disk.

A command stores its change before it prints anything on standard output, so a failure there loses no record.
Remarks on standard error may come first, and `remark` therefore never fails.
"""

import errno
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn, TextIO

from coflab.db import file_changes
from coflab.report.terminal import printing

OUTPUT_LOST = 74  # EX_IOERR. Not a refusal's 1, after which a script may rightly try again.
# How a write to an open stream can fail. Windows reports a closed pipe as EINVAL.
WRITE_ERRORS = (errno.EPIPE, errno.EINVAL, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)


@contextmanager
def guarded() -> Iterator[None]:
    """Run a command. If its output is lost, say whether it stored anything, and exit with `OUTPUT_LOST`."""
    sys.stdout = _prepared(sys.stdout)
    sys.stderr = _prepared(sys.stderr)
    file_changes.changed.clear()
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in WRITE_ERRORS or error.filename is not None:
            raise
        _exit_without_output(error)
    except SystemExit as stop:
        # rich and Typer both turn a closed pipe into an exit with 1, which would look like a refusal.
        if isinstance(stop.__context__, BrokenPipeError):
            _exit_without_output(stop.__context__)
        raise


def remark(message: str, style: str = "") -> None:
    """Print a message on standard error, and carry on if it cannot be written."""
    try:
        if sys.stderr.isatty():
            printing.say(message, style, stderr=True)
        else:  # Not through rich, which exits when a pipe is closed.
            print(printing.text(message).plain, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def remark_notes(notes: Iterable[str]) -> None:
    """Print a result's notes on standard error, with the warnings among them in bold."""
    for note in notes:
        remark(note, printing.note_style(note))


def _prepared(stream: TextIO | None) -> TextIO:
    if stream is None:  # The caller closed it.
        return io.StringIO()
    if isinstance(stream, io.TextIOWrapper):
        # Windows pipes default to a code page that has no µ or ⁻¹.
        stream.reconfigure(encoding="utf-8", errors="replace")
    return stream


def _discard(stream: TextIO) -> None:
    """Send the rest of a stream nowhere, or Python would fail again on the buffered text as it exits."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _exit_without_output(failure: OSError) -> NoReturn:
    _discard(sys.stdout)
    lost = f"The output could not be written ({failure.strerror})"
    # A dry run in an empty folder changes a scratch campaign, which is gone by now.
    stored = ", ".join(str(path) for path in file_changes.changed if path.exists())
    if stored:
        remark(f"{lost}, but the change was stored in {stored}. Do not repeat the command.", "red")
    elif not isinstance(failure, BrokenPipeError):  # That is only `head`, which has read enough.
        remark(f"{lost}. The command itself finished, and changed no record.", "red")
    sys.exit(OUTPUT_LOST)
