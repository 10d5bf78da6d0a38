"""Slow work, done apart from the request that asked for it. Its page shows the progress, and asks again."""

import traceback
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sized
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any, Generic, TypeVar

from coflab.arguments import Track

Key = TypeVar("Key")
Value = TypeVar("Value")
Error = TypeVar("Error", bound=Exception)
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
            if key in self._kept:
                self._kept[key] = self._kept.pop(key)
            else:
                self._kept[key] = make()
            while len(self._kept) > self._most:
                _, oldest = self._kept.popitem(last=False)
                if self._dropped:
                    self._dropped(oldest)
            return self._kept[key]


class Job:
    """One piece of work for one revision of the campaign."""

    def __init__(self, work: Callable[[Track], object], revision: int) -> None:
        self.future: Future[Any] = Future()
        self.revision = revision
        self._work = work
        self._stages: list[tuple[str, float | None]] = []  # One for each nested loop, outermost first.

    @property
    def stage(self) -> tuple[str, float | None]:
        """What the job is doing, and what share of that is done, if that is known."""
        if outermost := self._stages[:1]:  # A copy, since the job's own thread may empty the list.
            return outermost[0]
        if self.future.running():
            return "Working", None
        return "Waiting for the model", None

    def run(self) -> None:
        """Do the work. An error is raised again in the request that asks for the result."""
        self.future.set_running_or_notify_cancel()
        try:
            self.future.set_result(self._work(self._track))
        except Exception as error:
            self.future.set_exception(without_locals(error))

    def _track(self, steps: Iterable[Any], description: str) -> Iterator[Any]:
        total = len(steps) if isinstance(steps, Sized) else 0
        depth = len(self._stages)
        for done, step in enumerate(steps):
            share = done / total if total > 1 else None
            self._stages[depth:] = [(description, share)]
            yield step
        del self._stages[depth:]


def without_locals(error: Error) -> Error:
    """Clear the variables in an error's traceback, which would keep a model or a file alive with it."""
    cause: BaseException | None = error
    while cause:
        traceback.clear_frames(cause.__traceback__)
        cause = cause.__context__
    return error


class Busy(Exception):
    """Raised when a job is not done yet, so that the page shows its progress instead."""

    def __init__(self, job: Job) -> None:
        self.job = job


class Jobs:
    """The running and finished jobs, so that requests for the same work share one.

    Heavy jobs, such as fitting a model or writing a report, take turns on one thread. Each needs much
    memory, and what one thread frees is not reused by another. With `own_thread` off, they run on whichever
    thread calls `run_heavy`. A light job gets a thread to itself, so that it waits for no other. No thread
    holds up the server's exit.
    """

    def __init__(self, *, own_thread: bool = True) -> None:
        self._jobs = RecentCache[tuple[Hashable, int], Job](64)
        self._heavy: SimpleQueue[Job] = SimpleQueue()
        if own_thread:
            Thread(target=_run_in_turn, args=[self._heavy, None], daemon=True).start()

    def run_heavy(self, idle_seconds: float) -> None:
        """Run the heavy jobs on this thread, until none has come for so long."""
        _run_in_turn(self._heavy, idle_seconds)

    def finished(
        self,
        key: Hashable,
        revision: int,
        awaited: int | None,
        work: Callable[[Track], object],
        *,
        is_light: bool = False,
        waits: bool = False,
    ) -> Job:
        """Return the job that has done `work`, starting it if need be. Raise `Busy` until it is done.

        A page that is already waiting passes the `awaited` revision, and gets the job for that one even
        if the campaign has changed since. Otherwise a busy campaign could keep it waiting for ever.
        With `waits`, this blocks until the job is done, and never raises `Busy`.
        """
        job = None
        if awaited is not None:
            job = self._jobs.get((key, awaited))
        if job is None:
            job = self._jobs.put(
                (key, revision), lambda: self._started(Job(work, revision), is_light=is_light)
            )
        if waits:
            seconds = None
        elif awaited is None:
            seconds = FIRST_WAIT
        else:
            seconds = LATER_WAIT
        if not wait([job.future], seconds).done:
            raise Busy(job)
        if job.future.exception():  # Its cause may pass, as a locked file does.
            self._jobs.forget((key, job.revision))
        for superseded in self._done(key)[:-KEPT_REVISIONS]:  # A report or a heat map takes megabytes.
            self._jobs.forget((key, superseded.revision))
        return job

    def last_result(self, key: Hashable) -> Any:
        """Return the latest result of this work, whichever revision it is for, or None if there is none."""
        for job in reversed(self._done(key)):
            if not job.future.exception():
                return job.future.result()
        return None

    def waited_for(self, work: Callable[[], Value]) -> Value:
        """Do some heavy work in its turn, and return its result however long that takes.

        A heavy job must not call this, since it would wait for its own thread.
        """
        found: Value = self._started(Job(lambda _: work(), revision=0), is_light=False).future.result()
        return found

    def _started(self, job: Job, *, is_light: bool) -> Job:
        if is_light:
            Thread(target=job.run, daemon=True).start()
        else:
            self._heavy.put(job)
        return job

    def _done(self, key: Hashable) -> list[Job]:
        """Return the jobs that have finished this work, oldest revision first."""
        done = [job for (other, _), job in self._jobs.items() if other == key and job.future.done()]
        return sorted(done, key=lambda job: job.revision)


def _run_in_turn(jobs: SimpleQueue[Job], idle_seconds: float | None) -> None:
    with suppress(Empty):
        while True:
            jobs.get(timeout=idle_seconds).run()
