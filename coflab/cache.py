"""A disk cache of arrays that can always be recomputed, so every fault in it is just a miss."""

import hashlib
import io
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import diskcache
import numpy as np
from platformdirs import user_cache_path

from coflab import __version__
from coflab.progress import Track

Arrays = dict[str, np.ndarray]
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
    here: bool = False,
) -> list[Arrays]:
    """The same for each group of molecules, on several cores if many are missing and not `here`."""
    keys = [hashlib.sha256("\0".join([__version__, name, *key, *one]).encode()).hexdigest() for one in groups]
    found = _load(keys)
    missing = [index for index in range(len(groups)) if index not in found]
    if here or sum(len(groups[index]) for index in missing) < WORTH_WORKERS:
        computed: Iterable[Arrays] = (compute(groups[index]) for index in missing)
    else:
        from joblib import Parallel, cpu_count, delayed

        workers = Parallel(min(cpu_count(), MOST_WORKERS), return_as="generator")
        computed = workers(delayed(compute)(groups[index]) for index in missing)
    steps = track(missing, f"Working out {name.replace('-', ' ')}") if track and len(missing) > 1 else missing
    for index, arrays in zip(steps, computed, strict=True):
        _store(keys[index], arrays)
        found[index] = arrays
    return [found[index] for index in range(len(groups))]


def _load(keys: Sequence[str]) -> dict[int, Arrays]:
    found = {}
    with suppress(Exception), _opened() as cache:
        for index, key in enumerate(keys):
            packed = io.BytesIO(cache.get(key))
            with suppress(Exception), np.load(packed, allow_pickle=False) as stored:
                found[index] = dict(stored)
    return found


def _store(key: str, arrays: Arrays) -> None:
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    with suppress(Exception), _opened() as cache:
        cache.set(key, packed.getvalue())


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
