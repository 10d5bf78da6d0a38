"""Slow work, done apart from the request that asked for it. Its page shows the progress, and asks again."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sized
from concurrent.futures import Future, wait
from threading import Lock, Thread
from typing import Any, Generic, TypeVar

from coflab.progress import Track

Key = TypeVar("Key")
Value = TypeVar("Value")
FIRST_WAIT = 0.1  # Seconds before the progress is shown.
LATER_WAIT = 0.8  # Seconds between updates of it.


class RecentCache(Generic[Key, Value]):
    """A thread-safe cache of the `most` recently stored values. Evicted ones are passed to `dropped`."""

    def __init__(self, most: int, dropped: Callable[[Value], object] | None = None) -> None:
        self._kept: OrderedDict[Key, Value] = OrderedDict()
        self._most = most
        self._dropped = dropped
        self._lock = Lock()

    def get(self, key: Key) -> Value | None:
        """Return the value for this key, or None."""
        return self._kept.get(key)

    def forget(self, key: Key) -> None:
        """Remove the value for this key, if there is one."""
        with self._lock:
            self._kept.pop(key, None)

    def put(self, key: Key, make: Callable[[], Value]) -> Value:
        """Return the value for this key, and first store what `make` gives if there is none."""
        with self._lock:
            self._kept[key] = self._kept.pop(key) if key in self._kept else make()
            while len(self._kept) > self._most:
                _, oldest = self._kept.popitem(last=False)
                if self._dropped:
                    self._dropped(oldest)
            return self._kept[key]


class Job:
    """One piece of work that runs in its own thread, for one revision of the campaign."""

    def __init__(self, work: Callable[[Track], object], revision: int) -> None:
        self.future: Future[Any] = Future()
        self.revision = revision
        self._stages: list[tuple[str, float | None]] = []  # One for each nested loop, outermost first.
        Thread(target=self._run, args=[work], daemon=True).start()

    @property
    def stage(self) -> tuple[str, float | None]:
        """What the job is doing, and what share of that is done, if that is known."""
        return next(iter(self._stages), ("Working", None))

    def _run(self, work: Callable[[Track], object]) -> None:
        try:
            self.future.set_result(work(self._track))
        except Exception as error:  # It is raised again in the request that asks for the result.
            self.future.set_exception(error)

    def _track(self, steps: Iterable[Any], description: str) -> Iterator[Any]:
        total = len(steps) if isinstance(steps, Sized) else 0
        depth = len(self._stages)
        for done, step in enumerate(steps):
            self._stages[depth:] = [(description, done / total if total > 1 else None)]
            yield step
        del self._stages[depth:]


class Busy(Exception):
    """Raised when a job is not done yet, so that the page shows its progress instead."""

    def __init__(self, job: Job) -> None:
        self.job = job


class Jobs:
    """The running and finished jobs, so that requests for the same work share one."""

    def __init__(self) -> None:
        self._jobs = RecentCache[tuple[Hashable, int], Job](64)

    def result(
        self, key: Hashable, revision: int, awaited: int | None, work: Callable[[Track], Value]
    ) -> Value:
        """Return the result of `work`, starting it if need be. Raise `Busy` until it is done.

        A page that is already waiting passes the `awaited` revision, and gets the result for that one even
        if the campaign has changed since. Otherwise a busy campaign could keep it waiting for ever.
        """
        job = None if awaited is None else self._jobs.get((key, awaited))
        job = job or self._jobs.put((key, revision), lambda: Job(work, revision))
        if not wait([job.future], FIRST_WAIT if awaited is None else LATER_WAIT).done:
            raise Busy(job)
        if job.future.exception():  # Its cause may pass, as a locked file does.
            self._jobs.forget((key, job.revision))
        found: Value = job.future.result()
        return found
