"""What the server keeps between requests, its slow jobs, and which campaign and person a request is about.

`Site` is what the server keeps, and `Jobs` runs its slow work. The functions at the end, such as `campaign`
and `user`, answer for the present request.
"""

import logging
import traceback
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from flask import abort, current_app, g, redirect, request, session, url_for

from coflab.arguments import Track
from coflab.campaign import Campaign
from coflab.db.rows import Change
from coflab.errors import LabError
from coflab.loop.build_outputs import scale as scale_of
from coflab.loop.outputs.common import Scale
from coflab.loop.outputs.quick_outputs import Tiers
from coflab.loop.quick_tests import tiers
from coflab.loop.state.transactions import acting_user
from coflab.loop.training.forecast import Forecast, forecast_for
from coflab.paths import DEMO, QUICK_DEMO

if TYPE_CHECKING:
    from coflab.loop.browse.candidate_search import CandidateSearch

Key = TypeVar("Key")
Value = TypeVar("Value")
Error = TypeVar("Error", bound=Exception)

# Jobs.
FIRST_WAIT = 0.1  # Seconds before the progress is shown.
LATER_WAIT = 0.8  # Seconds between updates of it.
KEPT_REVISIONS = 2  # Someone may still be reading the result before the last, and want to save it.

State = tuple[int, Change | None]  # The revision and the last restore, since a restore reuses revisions.
WATCH_SECONDS = 0.5


class Outcome(NamedTuple):
    """What was stored, for the page that follows."""

    said: str
    notes: Sequence[str] = ()
    record: int | None = None  # The record that was stored, in case it needs correcting.
    id: str | None = None  # A candidate to go on to.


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


class Site:
    """What the server keeps between requests: open campaigns, jobs, uploads and outcomes of forms."""

    def __init__(self, path: Path, *, is_shared: bool = False, jobs: Jobs | None = None) -> None:
        self.path = path
        self.is_shared = is_shared
        self.jobs = jobs or Jobs()
        self.outcomes: RecentCache[str, Outcome] = RecentCache(500)
        self.pictures: RecentCache[Hashable, bytes] = RecentCache(32)  # Of scans.
        self.scratch = TemporaryDirectory(prefix="coflab-", ignore_cleanup_errors=True)
        self.uploads = RecentCache[str, Path](20, dropped=lambda path: path.unlink(missing_ok=True))
        self.campaigns: dict[Path, Campaign] = {}
        self._searches: dict[Path, tuple[State, CandidateSearch]] = {}
        self._fitted: dict[Path, State] = {}

    def opened(self, path: Path) -> Campaign | None:
        """Return the campaign in this file, or None if there is no such file yet."""
        if path not in self.campaigns and path.exists():
            self.campaigns.setdefault(path, Campaign.open(path, warn=False))
        return self.campaigns.get(path)

    def work_on(self, campaign: Campaign, work: Callable[[Campaign], Value]) -> Value:
        """Do a job's work. An old ranking is dropped first, or its model would stay beside the new."""
        if not self.is_ranked(campaign):
            self._searches.pop(campaign.path, None)
        return work(campaign)

    def waited_for(self, campaign: Campaign, work: Callable[[Campaign], Value]) -> Value:
        """Do heavy work in its turn, and return its result however long that takes."""
        return self.jobs.waited_for(partial(self.work_on, campaign, work))

    def candidate_search(self, campaign: Campaign) -> "CandidateSearch":
        """Return the ranking of all candidates under the present model."""
        from coflab.loop.browse.candidate_search import CandidateSearch

        state = _state(campaign)
        kept = self._searches.get(campaign.path)
        if not kept or kept[0] != state:
            kept = self._searches[campaign.path] = state, CandidateSearch(present_forecast(campaign))
            self._fitted[campaign.path] = state
        return kept[1]

    def is_ranked(self, campaign: Campaign) -> bool:
        """Return whether `candidate_search` is ready, so that a page of the list is light work."""
        kept = self._searches.get(campaign.path)
        return kept is not None and kept[0] == _state(campaign)

    def is_fitted(self, campaign: Campaign) -> bool:
        """Return whether the present model is ready, so that a few predictions are light work."""
        return self._fitted.get(campaign.path) == _state(campaign)

    def work(self) -> None:
        """Run the heavy jobs, and retrain when the file has changed and then rested. This never returns."""
        seen = trained = None
        while True:
            try:
                if campaign := self.opened(self.path):
                    before = seen
                    seen = _state(campaign)
                    if seen == before and seen != trained:
                        trained = seen
                        self.work_on(campaign, self._fit)
            except LabError:
                pass  # The page that needs the model will say why there is none.
            except Exception:  # No fault in one fit should stop the server.
                logging.getLogger(__name__).exception("The model could not be trained.")
            self.jobs.run_heavy(WATCH_SECONDS)

    def _fit(self, campaign: Campaign) -> None:
        state = _state(campaign)
        present_forecast(campaign).objective_models.models  # noqa: B018 (asking for the models fits them)
        self._fitted[campaign.path] = state


def _state(campaign: Campaign) -> State:
    return campaign.transactions.revision, campaign.transactions.file.last_restore


def present_forecast(campaign: Campaign) -> Forecast:
    """Return the forecast of the campaign as it is now. The pages share it, and so share one fit."""
    return forecast_for(campaign.transactions, campaign.transactions.read())


def judged_tiers(campaign: Campaign) -> Tiers:
    """Return what `Campaign.tiers_typed` does, but judge the tiers by the fit that the pages share."""
    forecast = present_forecast(campaign)
    return tiers.tiers(forecast.snapshot, forecast=forecast)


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


def _run_in_turn(jobs: SimpleQueue[Job], idle_seconds: float | None) -> None:
    with suppress(Empty):
        while True:
            jobs.get(timeout=idle_seconds).run()


def served() -> Site:
    """Return the `Site` of the running application."""
    found: Site = current_app.extensions["site"]
    return found


def opened() -> Campaign | None:
    """Return the real campaign, or the demo for someone who is looking at that, if it exists."""
    site = served()
    if session.get("demo"):
        return site.opened(demo_path(session["demo"]))
    return site.opened(site.path)


def demo_path(kind: object) -> Path:
    """Return the file of the demo with quick tests if `kind` is "quick", and otherwise of the usual one."""
    if kind == "quick":
        return served().path.with_name(QUICK_DEMO)
    return served().path.with_name(DEMO)


def user() -> str:
    """Return the visitor's name. On a shared server it is blank until they give one."""
    if session.get("user"):
        return str(session["user"])
    if served().is_shared:
        return ""
    return acting_user(None)


def is_signed_by_login() -> bool:
    """Return whether changes are signed with the computer's user name, because the visitor gave none."""
    return not (session.get("user") or served().is_shared)


def campaign(track: Track | None = None) -> Campaign:
    """Return the campaign, acting for this visitor and this form. Without one, redirect to the start page."""
    if not (found := opened()):
        abort(redirect(url_for("start.begin")))
    return Campaign(found.transactions.acting(user() or None, track, submission()))


def submission() -> str:
    """Return a key for the form that was sent, or "" if none was.

    A form that is sent twice has the same key. One that was gone back to and filled in afresh has another.
    """
    if "once" not in request.form:
        return ""
    fields = sorted((name, value) for name, value in request.form.items(multi=True) if name != "csrf_token")
    return sha256(repr((request.full_path, fields)).encode()).hexdigest()[:32]


def warnings() -> list[str]:
    """Return any signs that a sync client has lost records, for the top of every page."""
    with suppress(LabError):
        if found := opened():
            return found.transactions.file.warnings()
    return []


def last_restore() -> Change | None:
    """Return the change that last restored a backup, as the file stood when this request first asked."""
    if "last_restore" not in g:
        g.last_restore = None
        with suppress(LabError):
            if found := opened():
                with found.transactions.file.reading():  # Another process may have restored it.
                    g.last_restore = found.transactions.file.last_restore
    kept: Change | None = g.last_restore
    return kept


def restore_mark() -> str:
    """Return a short text that changes with each restore, and is blank before the first."""
    restore = last_restore()
    if not restore:
        return ""
    return sha256(repr(restore).encode()).hexdigest()[:12]


def scale() -> Scale | None:
    """Return the campaign's unit and problem, or None if it cannot be read: a page is drawn even then."""
    if "scale" not in g:
        g.scale = None
        with suppress(LabError):
            if found := opened():
                g.scale = scale_of(found.transactions.pool)
    kept: Scale | None = g.scale
    return kept
