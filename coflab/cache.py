"""A disk cache of arrays that can always be recomputed, so every fault in it is just a miss.

The entries for the built-in library come with the package, and answer to the same keys.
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

from coflab.progress import Track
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
    def fetch(self, mode: int, *where: object) -> object:
        return None if mode == diskcache.core.MODE_PICKLE else super().fetch(mode, *where)


def cached(name: str, key: Iterable[str], compute: Callable[[], Arrays]) -> Arrays:
    """The arrays stored under `key`, computed on a miss. `key` must name everything they depend on."""
    return cached_groups(name, list(key), [()], lambda _: compute())[0]


def cached_groups(
    name: str,
    key: Sequence[str],
    groups: Sequence[Sequence[str]],
    compute: Callable[[Sequence[str]], Arrays],
    track: Track | None = None,
    *,
    here: bool = False,
) -> list[Arrays]:
    """The same for each group of molecules, on several cores if many are missing and not `here`."""
    texts = ("\0".join([__version__, *key, *one]).encode(errors="surrogatepass") for one in groups)
    keys = [f"{name}/{hashlib.sha256(text).hexdigest()[:32]}" for text in texts]
    found = _load(keys)
    missing = [index for index in range(len(groups)) if keys[index] not in found]
    if here or sum(len(groups[index]) for index in missing) < WORTH_WORKERS:
        computed: Iterable[Arrays] = (compute(groups[index]) for index in missing)
    else:
        from joblib import Parallel, cpu_count, delayed

        missing.sort(key=lambda index: -len(groups[index]))  # So that the workers finish together.
        workers = Parallel(min(cpu_count(), MOST_WORKERS), return_as="generator")
        computed = workers(delayed(compute)(groups[index]) for index in missing)
    steps = track(missing, f"Working out {name.replace('-', ' ')}") if track and len(missing) > 1 else missing
    fresh = {}
    try:
        for index, arrays in zip(steps, computed, strict=True):
            fresh[keys[index]] = arrays
    finally:
        _store(fresh)
    found |= fresh
    return [found[key] for key in keys]


def export(path: Path) -> None:
    """Write every entry on disk as `PRECOMPUTED` holds them, the same bytes for the same entries."""
    with _opened() as cache, ZipFile(path, "w") as archive:
        for key in sorted(cache):
            archive.writestr(ZipInfo(key), cache[key], ZIP_DEFLATED, compresslevel=9)


def _load(keys: Sequence[str]) -> dict[str, Arrays]:
    found: dict[str, Arrays] = {}
    for source in (_precomputed, _on_disk):
        if lacking := [key for key in keys if key not in found]:
            with suppress(Exception), source() as read:
                for key in lacking:
                    with suppress(Exception), np.load(io.BytesIO(read(key)), allow_pickle=False) as stored:
                        found[key] = dict(stored)
    return found


def _store(entries: Mapping[str, Arrays]) -> None:
    if entries:
        with suppress(Exception), _opened() as cache, cache.transact():
            for key, arrays in entries.items():
                np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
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
