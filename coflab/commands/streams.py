"""Output that cannot be written. The command still runs to its end, and then says what became of it."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from coflab.db import file_changes
from coflab.report.terminal.printing import say

OUTPUT_LOST = 74  # EX_IOERR. Not a refusal's 1, after which a script may rightly try again.


class _Patient:
    """A stream that keeps a failure to write instead of raising it."""

    def __init__(self, stream: TextIO) -> None:
        if isinstance(stream, io.TextIOWrapper):
            # Windows pipes default to a code page that has no µ or ⁻¹.
            stream.reconfigure(encoding="utf-8", errors="replace")
        self._stream = stream or io.StringIO()  # There is none if the caller closed it.
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.failure = error
            # Or Python would fail again on the buffered text as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextmanager
def guarded() -> Iterator[None]:
    out, err = _Patient(sys.stdout), _Patient(sys.stderr)
    file_changes.changed.clear()
    with redirect_stdout(cast(TextIO, out)), redirect_stderr(cast(TextIO, err)):
        try:
            yield
        except SystemExit as stop:
            out.flush()
            if out.failure and not stop.code:
                _explain(out.failure)
                raise SystemExit(OUTPUT_LOST) from None
            raise


def _explain(failure: OSError) -> None:
    lost = f"The output could not be written ({failure.strerror})"
    # A dry run in an empty folder changes a scratch campaign, which is gone by now.
    if stored := [str(path) for path in file_changes.changed if path.exists()]:
        where = ", ".join(stored)
        say(f"{lost}, but the change was stored in {where}. Do not repeat the command.", "red", stderr=True)
    elif not isinstance(failure, BrokenPipeError):  # That is only `head`, which has read enough.
        say(f"{lost}. The command itself finished, and changed no record.", "red", stderr=True)
