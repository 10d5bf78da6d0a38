"""A disk cache of arrays. They can always be recomputed, so any fault in the cache counts as a miss.

The entries for the built-in library ship with the package, in `PRECOMPUTED`, under the same keys.
"""

import hashlib
import io
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import diskcache
import numpy as np
from platformdirs import user_cache_path

from coflab.arguments import Track
from coflab.version import __version__

Arrays = dict[str, np.ndarray]
PRECOMPUTED = Path(__file__).with_name("data") / "precomputed.zip"  # From scripts/precompute.py.
KEPT_BYTES = 2**30
WAIT_SECONDS = 1  # For another process's write.
WORTH_WORKERS = 800  # Molecules: several seconds of work, against the second that workers take to start.
MOST_WORKERS = 4  # Each holds its own RDKit.
# Home folders are often on network drives, where WAL and memory maps fail. Nothing here is worth a sync.
_SQLITE = {"sqlite_journal_mode": "delete", "sqlite_mmap_size": 0, "sqlite_synchronous": 0}


class _NoPickles(diskcache.Disk):
    """Storage that never unpickles an entry, since a pickle in a shared folder could run code."""

    def fetch(self, mode: int, *where: object) -> object:
        if mode == diskcache.core.MODE_PICKLE:
            return None
        return super().fetch(mode, *where)


def cached(name: str, key: Iterable[str], compute: Callable[[], Arrays]) -> Arrays:
    """Return the arrays stored under `key`, and compute them on a miss.

    `key` must name everything that the arrays depend on.
    """
    return cached_groups(name, list(key), [()], lambda _: compute())[0]


def cached_groups(
    name: str,
    key: Sequence[str],
    groups: Sequence[Sequence[str]],
    compute: Callable[[Sequence[str]], Arrays],
    track: Track | None = None,
    *,
    in_process: bool = False,
) -> list[Arrays]:
    """Return the arrays of each group of molecules, and compute those that are not stored.

    When many molecules are missing, worker processes share the work, unless `in_process` is set.
    """
    keys = [_hashed_key(name, [*key, *group]) for group in groups]
    found = _load(keys)
    missing = [index for index in range(len(groups)) if keys[index] not in found]
    if in_process or sum(len(groups[index]) for index in missing) < WORTH_WORKERS:
        computed: Iterable[Arrays] = (compute(groups[index]) for index in missing)
    else:
        from joblib import Parallel, cpu_count, delayed

        missing.sort(key=lambda index: -len(groups[index]))  # So that the workers finish together.
        workers = Parallel(min(cpu_count(), MOST_WORKERS), return_as="generator")
        computed = workers(delayed(compute)(groups[index]) for index in missing)
    steps: Iterable[int] = missing
    if track and len(missing) > 1:
        steps = track(missing, f"Working out {name.replace('-', ' ')}")
    fresh = {}
    try:
        for index, arrays in zip(steps, computed, strict=True):
            fresh[keys[index]] = arrays
    finally:
        _store(fresh)  # An interrupted run keeps what it has finished.
    found |= fresh
    return [found[key] for key in keys]


def export(path: Path) -> None:
    """Write every entry on disk to an archive like `PRECOMPUTED`. Equal entries give equal bytes."""
    with _opened() as cache, ZipFile(path, "w") as archive:
        for key in sorted(cache):
            archive.writestr(ZipInfo(key), cache[key], ZIP_DEFLATED, compresslevel=9)


def _hashed_key(name: str, parts: Sequence[str]) -> str:
    text = "\0".join([__version__, *parts]).encode(errors="surrogatepass")
    return f"{name}/{hashlib.sha256(text).hexdigest()[:32]}"


def _load(keys: Sequence[str]) -> dict[str, Arrays]:
    """Return the entries that the shipped archive or the disk holds, by key."""
    found: dict[str, Arrays] = {}
    for source in (_precomputed, _on_disk):
        lacking = [key for key in keys if key not in found]
        if not lacking:
            break
        with suppress(Exception), source() as read:
            for key in lacking:
                with suppress(Exception), np.load(io.BytesIO(read(key)), allow_pickle=False) as stored:
                    found[key] = dict(stored)
    return found


def _store(entries: Mapping[str, Arrays]) -> None:
    if entries:
        with suppress(Exception), _opened() as cache, cache.transact():
            for key, arrays in entries.items():
                packed = io.BytesIO()
                np.savez(packed, allow_pickle=False, **arrays)
                cache.set(key, packed.getvalue())


def _precomputed() -> AbstractContextManager[Callable[[str], bytes]]:
    return nullcontext(_archive(PRECOMPUTED).read)


@lru_cache(maxsize=1)
def _archive(path: Path) -> ZipFile:
    return ZipFile(io.BytesIO(path.read_bytes()))


@contextmanager
def _on_disk() -> Iterator[Callable[[str], bytes]]:
    with _opened() as cache:
        yield cache.get


@contextmanager
def _opened() -> Iterator[diskcache.Cache]:
    folder = Path(os.environ.get("LAB_CACHE") or user_cache_path("coflab")) / "coflab-arrays"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # diskcache would wait a minute for a lock while it opens, whatever its timeout.
        with closing(sqlite3.connect(folder / diskcache.core.DBNAME, timeout=WAIT_SECONDS)) as index:
            index.execute("BEGIN EXCLUSIVE")
        with diskcache.Cache(folder, WAIT_SECONDS, _NoPickles, size_limit=KEPT_BYTES, **_SQLITE) as cache:
            yield cache
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            shutil.rmtree(folder)  # Or it would miss for ever.
        raise
