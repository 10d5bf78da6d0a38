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

from coflab.arguments import Track, checked_text, untracked
from coflab.db.file import CampaignFile
from coflab.db.rows import Block, Change, Linkage, Monomer, Name, Objective, PoolRow, Setup, Submission
from coflab.db.store import Store
from coflab.domain.conditions import Conditions
from coflab.errors import Conflict, LabError
from coflab.loop.state.snapshot import Snapshot
from coflab.pool.base import SIMULATED, Growth, NotYetHere, Pool
from coflab.pool.loading import Draft, load_pool

Result = TypeVar("Result")


@dataclass
class _Cache:
    """What is slow to make, and stays good until the file changes."""

    pool: tuple[list[object], Pool] | None = None
    # Any later layer may keep one slow result here under its type, beside the key that it holds for.
    results: dict[type, tuple[object, Any]] = field(default_factory=dict)


class Transactions:
    """One person's access to a campaign file. Every step of the loop goes through `read` or `write`."""

    listed = 20  # Rows of an import that are echoed before the rest are only counted.
    asks = False  # Whether someone is there to be asked about a likely slip before it is stored.
    # Called under the lock before a write, to refuse it if what it was worked out from has changed.
    precondition: Callable[[], None] | None = None

    def __init__(self, file: CampaignFile, user: str | None = None, track: Track | None = None) -> None:
        self.file = file
        self.user = acting_user(user)
        self.track = track or untracked
        self._cache = _Cache()
        self._once: Submission | None = None

    def __getstate__(self) -> object:
        return vars(self) | {"_cache": _Cache()}  # Another process loads its own.

    def acting(self, user: str | None, track: Track | None = None, once: str = "") -> Self:
        """Return a copy for another person. `once` is an idempotency key for their writes."""
        other = copy(self)
        other.user = acting_user(user)
        other.track = track or untracked
        other._cache = self._cache  # Copying goes through `__getstate__`, which leaves it out.
        other._once = Submission(once) if once else None
        return other

    @property
    def was_stored(self) -> bool:
        """Whether a write with the `once` that was given to `acting` has been made."""
        with self.file.reading() as store:
            return bool(self._once and store.has(self._once))

    @property
    def revision(self) -> int:
        """A number that rises with every change that a model or a batch depends on."""
        with self.file.reading() as store:
            return store.revision()

    def remembered(self, kind: type[Result], key: object, make: Callable[[], Result]) -> Result:
        """Return the last result of this kind if it was made for the same key, and otherwise make it."""
        key = (key, self.file.last_restore)  # After a restore, a revision can come round again.
        kept = self._cache.results.get(kind)
        if kept is None or kept[0] != key:
            kept = self._cache.results[kind] = (key, make())
        return kept[1]

    @property
    def pool(self) -> Pool:
        """The candidates as they are now. This is much quicker than reading a whole snapshot."""
        with self.file.reading() as store, self.file.decoding():
            return self._current_pool(store)

    def read(self) -> Snapshot:
        """Return a snapshot of the campaign as it is now, which is the last one if nothing has changed."""
        with self.file.reading() as store:
            return self.remembered(Snapshot, store.count(Change), lambda: self._snapshot(store))

    @contextmanager
    def write(self, *, dry_run: bool = False) -> Iterator[tuple[Snapshot, Store]]:
        """Lock the file, and yield a snapshot of it and the store to append to.

        No one else can write until the block ends, so the snapshot stays true. What the block appends is
        committed at its end, and an exception undoes it all. A dry run takes no lock.
        """
        if dry_run:
            transaction = self.file.reading()
        else:
            transaction = self.file.writing()
        restore = self.file.last_restore
        with transaction as store:
            if not dry_run:
                self._admit_write(store, restore)
            yield self._snapshot(store), store

    def _admit_write(self, store: Store, restore: Change | None) -> None:
        """Refuse a form that was stored already, or whose ground has shifted while it waited for the lock."""
        if self._once and store.has(self._once):
            raise Conflict("That was stored already.", "Nothing more is needed.")
        if self._once and restore != self.file.last_restore:
            raise Conflict(
                "A backup has just been restored.", "Check that this still holds, and send it again."
            )
        if self.precondition:
            self.precondition()
        if self._once:
            store.append([self._once])

    def log(self, store: Store, action: str, what: str, reason: str = "") -> int:
        """Note a change in this user's name, and return the id that its rows refer to."""
        return store.log(self.user, action, what, checked_text(reason, "reason"))

    def grow(self, snapshot: Snapshot, store: Store, growth: Growth, action: str, what: str) -> Snapshot:
        """Store what the pool gains, if anything, and return the snapshot with it.

        Call this inside `write`.
        """
        if not growth:
            return snapshot
        self.log(store, action, what)
        growth.save(store)
        return snapshot.grown(growth)

    def admit(self, snapshot: Snapshot, store: Store, typed: object) -> tuple[Snapshot, list[str]]:
        """Give the COF that was `typed` an id if it has none.

        Return the snapshot with it, and notes to show.
        """
        try:
            snapshot.pool.find(typed)
        except NotYetHere as missing:
            growth = missing.growth()
            grown = self.grow(snapshot, store, growth, "add", str(typed))
            label = grown.pool.label(grown.pool.find(typed))
            return grown, [*growth.notes, f"It is new here, and has the id {label}."]
        return snapshot, []

    def unless_simulated(self) -> Self:
        """Return `self`, or refuse if the campaign is simulated and so takes no real results."""
        self.real_pool()
        return self

    def real_pool(self) -> Pool:
        """Return the `pool`, or refuse as `unless_simulated` does."""
        pool = self.pool
        if pool.setup.simulated:
            raise LabError(
                f"{self.file.path.name} is a simulated campaign, so it takes no real results.",
                "Start your own with `lab init` in another folder.",
            )
        return pool

    def _snapshot(self, store: Store) -> Snapshot:
        with self.file.decoding():
            return Snapshot(store, self._current_pool(store))

    def _current_pool(self, store: Store) -> Pool:
        # Between restores a pool only ever grows, and the file refuses to be swapped, so this tells all.
        counts = [store.count(rows) for rows in (Monomer, PoolRow, Block, Name, Linkage, Objective)]
        state: list[object] = [*counts, self.file.last_restore]
        if not (kept := self._cache.pool) or state != kept[0]:
            kept = self._cache.pool = state, load_pool(store)
        return kept[1]


def acting_user(user: str | None) -> str:
    """Return the name to log changes under: `user`, or else $LAB_USER, or else the login name."""
    try:
        return checked_text(user or os.environ.get("LAB_USER") or getpass.getuser(), "name")
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


def start(path: Path, draft: Draft, user: str | None, *, simulated: bool = False) -> CampaignFile:
    """Create the file of a new campaign, with the problem and the candidates in `draft`."""
    library, problem, contents = draft
    if library == "pool":
        what = "own pool"
    else:
        what = f"{library} library"
    notes = list(contents.notes)
    if contents.ignored:
        notes.insert(0, f"Ignored columns: {', '.join(contents.ignored)}.")
    prefix = SIMULATED if simulated else "campaign-"
    if problem.conditions:
        standard = problem.reaction.standard
    else:
        standard = Conditions()

    def fill(store: Store) -> None:
        change = store.log(acting_user(user), "init", what, "\n".join(notes))
        store.append([Setup(identity=prefix + uuid.uuid4().hex[:12], library=library, simulated=simulated)])
        store.set_standard(standard, change)
        problem.save(store)
        contents.save(store)

    return CampaignFile.create(path, fill)
