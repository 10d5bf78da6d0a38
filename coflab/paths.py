"""Where coflab keeps its own files: its data, drafts beside their target, and each user's state."""

import csv
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from platformdirs import user_state_path

DEMO, QUICK_DEMO = "demo.db", "demo-quick.db"  # The simulated campaigns.


@contextmanager
def scratch_file(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Yield an unused name in `folder`, and delete whatever is left under that name afterwards.

    `tempfile` will not do: on Windows it takes a denied write for a name in use, and tries 2 billion more.
    """
    path = folder / f".coflab-{secrets.token_hex(6)}{suffix}"
    try:
        yield path
    finally:
        for leftover in (path, Path(f"{path}-journal")):  # SQLite keeps that beside a database.
            with suppress(OSError):
                leftover.unlink()


def state_folder() -> Path:
    """Return the folder of this user's own state. It is not the cache, which people and programs empty."""
    return Path(os.environ.get("LAB_LEDGER") or user_state_path("coflab"))


def data_text(name: str) -> str:
    """Return the text of a file that comes with coflab."""
    return (files("coflab") / "data" / name).read_text(encoding="utf-8")


def data_rows(name: str) -> list[dict[str, str]]:
    """Return the rows of a CSV file that comes with coflab, each by its headings."""
    return list(csv.DictReader(data_text(name).splitlines()))
