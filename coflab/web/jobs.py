"""Slow work, done apart from the request that asked for it. Its page shows the progress, and asks again."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sized
from concurrent.futures import Future, wait
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, Generic, TypeVar

from coflab.progress import Track

Key = TypeVar("Key")
Value = TypeVar("Value")
Inbox = SimpleQueue[Callable[[], object]]  # The tasks of one thread.
FIRST_WAIT = 0.1  # Seconds before the progress is shown.
LATER_WAIT = 0.8  # Seconds between updates of it.
KEPT_REVISIONS = 2  # Someone may still be reading the result before the last, and want to save it.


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

    def items(self) -> list[tuple[Key, Value]]:
        """Return the keys and their values, the most recent last."""
        with self._lock:
            return list(self._kept.items())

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


class Workers:
    """Threads that each run one task at a time, and do not hold up the server's exit.

    The thread that finished last takes the next task. The system keeps what a thread frees for that thread's
    own use, so a model's arrays would otherwise leave hundreds of megabytes behind in one after another.
    """

    def __init__(self) -> None:
        self._inboxes: list[Inbox] = []
        self._free: list[Inbox] = []  # Those that may be given a task.

    @property
    def are_busy(self) -> bool:
        """Whether any of them has a task that another would not wait for."""
        return len(self._free) < len(self._inboxes)

    def start(self, task: Callable[[], object], *, is_preparation: bool = False) -> None:
        """Start a task, which must not raise. The next task waits for it only if it `is_preparation`."""
        try:
            inbox = self._free.pop()
        except IndexError:
            inbox = SimpleQueue()
            self._inboxes.append(inbox)
            Thread(target=_serve, args=[inbox], daemon=True).start()
        inbox.put(task)
        if is_preparation:
            self._free.append(inbox)
        else:
            inbox.put(partial(self._free.append, inbox))


def _serve(inbox: Inbox) -> None:
    while True:
        inbox.get()()


workers = Workers()


class Job:
    """One piece of work for one revision of the campaign. It starts in another thread as it is made."""

    def __init__(
        self, work: Callable[[Track], object], revision: int, *, is_preparation: bool = False
    ) -> None:
        self.future: Future[Any] = Future()
        self.revision = revision
        self._stages: list[tuple[str, float | None]] = []  # One for each nested loop, outermost first.
        workers.start(partial(self._run, work), is_preparation=is_preparation)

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


def waited_for(work: Callable[[], Value], *, is_preparation: bool = False) -> Value:
    """Have a worker do some work that may fit a model, and return its result however long that takes."""
    found: Value = Job(lambda _: work(), revision=0, is_preparation=is_preparation).future.result()
    return found


class Busy(Exception):
    """Raised when a job is not done yet, so that the page shows its progress instead."""

    def __init__(self, job: Job) -> None:
        self.job = job


class Jobs:
    """The running and finished jobs, so that requests for the same work share one."""

    def __init__(self) -> None:
        self._jobs = RecentCache[tuple[Hashable, int], Job](64)

    def finished(
        self, key: Hashable, revision: int, awaited: int | None, work: Callable[[Track], object]
    ) -> Job:
        """Return the job that has done `work`, starting it if need be. Raise `Busy` until it is done.

        A page that is already waiting passes the `awaited` revision, and gets the job for that one even
        if the campaign has changed since. Otherwise a busy campaign could keep it waiting for ever.
        """
        job = None if awaited is None else self._jobs.get((key, awaited))
        job = job or self._jobs.put((key, revision), lambda: Job(work, revision))
        if not wait([job.future], FIRST_WAIT if awaited is None else LATER_WAIT).done:
            raise Busy(job)
        if job.future.exception():  # Its cause may pass, as a locked file does.
            self._jobs.forget((key, job.revision))
        self._forget_superseded(key)
        return job

    def _forget_superseded(self, key: Hashable) -> None:
        """Drop all but the latest results of this work, since a report or a heat map takes megabytes."""
        done = [job.revision for (other, _), job in self._jobs.items() if other == key and job.future.done()]
        for revision in sorted(done)[:-KEPT_REVISIONS]:
            self._jobs.forget((key, revision))
