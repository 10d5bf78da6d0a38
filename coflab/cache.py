"""A disk cache of arrays that can always be recomputed, so every fault in it is just a miss."""

import contextlib
import hashlib
import os
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from coflab import __version__

Arrays = dict[str, np.ndarray]
KEPT_FILES = 400


def cached(name: str, key: Iterable[str], compute: Callable[[], Arrays]) -> Arrays:
    """The arrays stored under `key`, computed on a miss. `key` must name everything they depend on."""
    folder = Path(os.environ.get("LAB_CACHE") or user_cache_path("coflab"))
    digest = hashlib.sha256("\0".join([__version__, *key]).encode()).hexdigest()[:32]
    path = folder / f"{name}-{digest}.coflab.npz"
    with (
        contextlib.suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
        path.open("rb") as file,
        np.load(file, allow_pickle=False) as stored,
    ):
        return dict(stored)
    arrays = compute()
    with contextlib.suppress(OSError):
        _store(path, arrays)
    return arrays


def _store(path: Path, arrays: Arrays) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / "draft.npz"
        np.savez(draft, allow_pickle=False, **arrays)
        draft.replace(path)
    by_age = sorted(path.parent.glob("*.coflab.npz"), key=lambda file: file.stat().st_mtime)
    for stale in by_age[:-KEPT_FILES]:
        stale.unlink()
