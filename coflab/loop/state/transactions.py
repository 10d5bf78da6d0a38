"""Creating a campaign file, reading a snapshot of it, and writing to it under a lock."""

import getpass
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

from coflab.arguments import checked_text
from coflab.db.file import CampaignFile
from coflab.db.rows import Block, Linkage, Monomer, Name, Objective, PoolRow, Setup, Submission
from coflab.db.store import Store
from coflab.domain.conditions import Conditions
from coflab.errors import Conflict, LabError
from coflab.loop.state.snapshot import Snapshot
from coflab.pool.base import SIMULATED, Growth, NotYetHere, Pool
from coflab.pool.loading import Draft, load_pool
from coflab.progress import Track, untracked

Kept = TypeVar("Kept")


@dataclass
class _Kept:
    """What is slow to make, and stays good until the file changes."""

    pool: tuple[list[int], Pool] | None = None
    # Any later layer may keep one slow result here under its type, beside the key that it holds for.
    results: dict[type, tuple[object, Any]] = field(default_factory=dict)


class Transactions:
    listed = 20  # Rows of an import that are echoed before the rest are only counted.
    asks = False  # Whether someone is there to be asked about a likely slip before it is stored.

    def __init__(self, file: CampaignFile, user: str | None = None, track: Track | None = None) -> None:
        self.file = file
        self.user = acting_user(user)
        self.track = track or untracked
        self._kept = _Kept()
        self._once: Submission | None = None

    def __getstate__(self) -> object:
        return vars(self) | {"_kept": _Kept()}  # Another process loads its own.

    def acting(self, user: str | None, track: Track | None = None, once: str = "") -> Self:
        """Return a copy for another person. Of all the writes with one `once`, only the first is made."""
        other = copy(self)
        other.user, other.track = acting_user(user), track or untracked
        other._kept, other._once = self._kept, Submission(once) if once else None
        return other

    @property
    def was_stored(self) -> bool:
        """Whether a write with this transactions's `once` has been made."""
        with self.file.reading() as store:
            return bool(self._once and store.has(self._once))

    @property
    def revision(self) -> int:
        with self.file.reading() as store:
            return store.revision()

    def remembered(self, kind: type[Kept], key: object, make: Callable[[], Kept]) -> Kept:
        """Return the last result of this kind if it was made for the same key, and otherwise make it."""
        kept = self._kept.results.get(kind)
        if kept is None or kept[0] != key:
            kept = self._kept.results[kind] = (key, make())
        return kept[1]

    @property
    def pool(self) -> Pool:
        with self.file.reading() as store, self.file.decoding():
            return self._current_pool(store)

    def read(self) -> Snapshot:
        with self.file.reading() as store:
            return self._snapshot(store)

    @contextmanager
    def write(self, *, dry_run: bool = False) -> Iterator[tuple[Snapshot, Store]]:
        """No one else can write until the block ends, so the snapshot stays true. A dry run takes no lock."""
        with self.file.reading() if dry_run else self.file.writing() as store:
            if self._once and not dry_run:
                if store.has(self._once):
                    raise Conflict("That was stored already.", "Nothing more is needed.")
                store.append([self._once])
            yield self._snapshot(store), store

    def log(self, store: Store, action: str, what: str, reason: str = "") -> int:
        return store.log(self.user, action, what, checked_text(reason, "reason"))

    def grow(self, snapshot: Snapshot, store: Store, growth: Growth, action: str, what: str) -> Snapshot:
        """Store what the pool gains, if anything, inside `write`."""
        if not growth:
            return snapshot
        self.log(store, action, what)
        growth.save(store)
        return snapshot.grown(growth)

    def admit(self, snapshot: Snapshot, store: Store, typed: object) -> tuple[Snapshot, list[str]]:
        """Give the COF that was `typed` an id, if it has none yet, and say so."""
        try:
            snapshot.pool.find(typed)
        except NotYetHere as missing:
            growth = missing.growth()
            grown = self.grow(snapshot, store, growth, "add", str(typed))
            return grown, [
                *growth.notes,
                f"It is new here, and has the id {grown.pool.label(grown.pool.find(typed))}.",
            ]
        return snapshot, []

    def real(self) -> Self:
        if self.pool.setup.simulated:
            raise LabError(
                f"{self.file.path.name} is a simulated campaign, so it takes no real results.",
                "Start your own with `lab init` in another folder.",
            )
        return self

    def _snapshot(self, store: Store) -> Snapshot:
        with self.file.decoding():
            return Snapshot(store, self._current_pool(store))

    def _current_pool(self, store: Store) -> Pool:
        # A pool only ever grows, and the file refuses to be swapped, so these counts tell all.
        size = [store.count(rows) for rows in (Monomer, PoolRow, Block, Name, Linkage, Objective)]
        if not (kept := self._kept.pool) or size != kept[0]:
            kept = self._kept.pool = size, load_pool(store)
        return kept[1]


def acting_user(user: str | None) -> str:
    try:
        return checked_text(user or os.environ.get("LAB_USER") or getpass.getuser(), "name")
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


def start(path: Path, draft: Draft, user: str | None, *, simulated: bool = False) -> CampaignFile:
    library, problem, contents = draft
    ignored = [f"Ignored columns: {', '.join(contents.ignored)}."] * bool(contents.ignored)

    def fill(store: Store) -> None:
        what = "own pool" if library == "pool" else f"{library} library"
        change = store.log(acting_user(user), "init", what, "\n".join(ignored + contents.notes))
        store.append(
            [Setup((SIMULATED if simulated else "campaign-") + uuid.uuid4().hex[:12], library, simulated)]
        )
        store.set_standard(problem.reaction.standard if problem.conditions else Conditions(), change)
        problem.save(store)
        contents.save(store)

    return CampaignFile.create(path, fill)
