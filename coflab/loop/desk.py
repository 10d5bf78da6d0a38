"""Where the steps of the loop get a notebook to read, or to write in under a lock."""

import getpass
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Self

from coflab.arguments import checked_text
from coflab.db.file import CampaignFile
from coflab.db.rows import Block, Linkage, Monomer, Name, Objective, PoolRow, Submission
from coflab.db.store import Store
from coflab.errors import Conflict, LabError
from coflab.loop.notebook import Notebook
from coflab.loop.predictions.forecast import Forecast
from coflab.pool.base import Growth, NotYetHere, Pool
from coflab.pool.loading import load_pool
from coflab.progress import Track, untracked


@dataclass
class _Kept:
    """What is slow to make, and stays good until the file changes."""

    pool: tuple[list[int], Pool] | None = None
    forecast: tuple[tuple[object, ...], Forecast] | None = None


class Desk:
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
        """The same desk for another person. Of all the writes with one `once`, only the first is made."""
        other = copy(self)
        other.user, other.track = acting_user(user), track or untracked
        other._kept, other._once = self._kept, Submission(once) if once else None
        return other

    @property
    def was_stored(self) -> bool:
        """Whether a write with this desk's `once` has been made."""
        with self.file.reading() as store:
            return bool(self._once and store.has(self._once))

    @property
    def revision(self) -> int:
        with self.file.reading() as store:
            return store.revision()

    def forecast(
        self,
        notebook: Notebook,
        model: str = "ensemble",
        seed: int | None = None,
        linkages: Sequence[str] = (),
    ) -> Forecast:
        """The last one is kept, with whatever it has fitted."""
        key, kept = (notebook.revision, notebook.pool, model, seed or 0, *linkages), self._kept.forecast
        if not kept or kept[0] != key:
            kept = self._kept.forecast = key, Forecast(notebook, self.track, model, seed, linkages=linkages)
        kept[1].track = self.track
        return kept[1]

    @property
    def pool(self) -> Pool:
        with self.file.reading() as store, self.file.decoding():
            return self._current_pool(store)

    def read(self) -> Notebook:
        with self.file.reading() as store:
            return self._notebook(store)

    @contextmanager
    def write(self, dry_run: bool = False) -> Iterator[tuple[Notebook, Store]]:
        """No one else can write until the block ends, so the notebook stays true. A dry run takes no lock."""
        with self.file.reading() if dry_run else self.file.writing() as store:
            if self._once and not dry_run:
                if store.has(self._once):
                    raise Conflict("That was stored already.", "Nothing more is needed.")
                store.append([self._once])
            yield self._notebook(store), store

    def log(self, store: Store, action: str, what: str, reason: str = "") -> int:
        return store.log(self.user, action, what, checked_text(reason, "reason"))

    def grow(self, notebook: Notebook, store: Store, growth: Growth, action: str, what: str) -> Notebook:
        """Store what the pool gains, if anything, inside `write`."""
        if not growth:
            return notebook
        self.log(store, action, what)
        growth.save(store)
        return notebook.grown(growth)

    def admit(self, notebook: Notebook, store: Store, typed: object) -> tuple[Notebook, list[str]]:
        """Give the COF that was `typed` an id, if it has none yet, and say so."""
        try:
            notebook.pool.find(typed)
        except NotYetHere as missing:
            growth = missing.growth()
            grown = self.grow(notebook, store, growth, "add", str(typed))
            return grown, [
                *growth.notes,
                f"It is new here, and has the id {grown.pool.label(grown.pool.find(typed))}.",
            ]
        return notebook, []

    def real(self) -> Self:
        if self.pool.setup.simulated:
            raise LabError(
                f"{self.file.path.name} is a simulated campaign, so it takes no real results.",
                "Start your own with `lab init` in another folder.",
            )
        return self

    def _notebook(self, store: Store) -> Notebook:
        with self.file.decoding():
            return Notebook(store, self._current_pool(store))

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
