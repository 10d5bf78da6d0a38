"""Slow work, done apart from the request that asked for it. Its page shows the progress, and asks again."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sized
from concurrent.futures import Future, wait
from threading import Lock, Thread
from typing import Any, Generic, TypeVar

from coflab.progress import Track

Key = TypeVar("Key")
Value = TypeVar("Value")
FIRST_WAIT, LATER_WAIT = 0.1, 0.8  # Seconds before the progress is shown, and between updates of it.


class Latest(Generic[Key, Value]):
    """The most recently used few."""

    def __init__(self, most: int, dropped: Callable[[Value], object] = id) -> None:
        self._kept, self._most, self._dropped, self._lock = OrderedDict[Key, Value](), most, dropped, Lock()

    def get(self, key: Key) -> Value | None:
        return self._kept.get(key)

    def forget(self, key: Key) -> None:
        with self._lock:
            self._kept.pop(key, None)

    def put(self, key: Key, make: Callable[[], Value]) -> Value:
        """What is there already, or else what `make` gives."""
        with self._lock:
            self._kept[key] = self._kept.pop(key) if key in self._kept else make()
            while len(self._kept) > self._most:
                self._dropped(self._kept.popitem(last=False)[1])
            return self._kept[key]


class Job:
    def __init__(self, work: Callable[[Track], object], revision: int) -> None:
        self.future, self.revision, self._stages = Future[Any](), revision, list[tuple[str, float | None]]()
        Thread(target=self._run, args=[work], daemon=True).start()

    @property
    def stage(self) -> tuple[str, float | None]:
        """What it is doing, and what share of that is done, if that is known."""
        return next(iter(self._stages), ("Working", None))

    def _run(self, work: Callable[[Track], object]) -> None:
        try:
            self.future.set_result(work(self._track))
        except Exception as error:  # It is raised again in the request that asks for the result.
            self.future.set_exception(error)

    def _track(self, steps: Iterable[Any], description: str) -> Iterator[Any]:
        total, depth = len(steps) if isinstance(steps, Sized) else 0, len(self._stages)
        for done, step in enumerate(steps):
            self._stages[depth:] = [(description, done / total if total > 1 else None)]
            yield step
        del self._stages[depth:]


class Busy(Exception):
    def __init__(self, job: Job) -> None:
        self.job = job


class Jobs:
    def __init__(self) -> None:
        self._jobs = Latest[tuple[Hashable, int], Job](64)

    def result(
        self, key: Hashable, revision: int, awaited: int | None, work: Callable[[Track], Value]
    ) -> Value:
        """Raises `Busy` until it is done. Who waits gets the `awaited` revision, however old by now."""
        job = None if awaited is None else self._jobs.get((key, awaited))
        job = job or self._jobs.put((key, revision), lambda: Job(work, revision))
        if not wait([job.future], FIRST_WAIT if awaited is None else LATER_WAIT).done:
            raise Busy(job)
        if job.future.exception():  # Its cause may pass, as a locked file does.
            self._jobs.forget((key, job.revision))
        found: Value = job.future.result()
        return found
