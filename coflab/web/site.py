"""What the server keeps between requests, and which campaign and person a request is about."""

import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING

from flask import abort, current_app, g, redirect, request, session, url_for

from coflab.errors import LabError
from coflab.loop.listing import scale as scale_of
from coflab.loop.outputs.common import Scale
from coflab.loop.state.transactions import acting_user
from coflab.loop.training.forecast import forecast_for
from coflab.progress import Track
from coflab.session import Session
from coflab.web.jobs import Jobs, Latest

if TYPE_CHECKING:
    from coflab.loop.search.candidate_search import CandidateSearch
    from coflab.web.forms import Outcome

DEMO = "demo.db"
WATCH_SECONDS = 0.5


class Site:
    def __init__(self, path: Path, *, is_shared: bool = False) -> None:
        self.path, self.is_shared = path, is_shared
        self.jobs = Jobs()
        self.outcomes: Latest[str, Outcome] = Latest(500)
        self.scratch = TemporaryDirectory(prefix="coflab-", ignore_cleanup_errors=True)
        self.uploads = Latest[str, Path](20, dropped=lambda path: path.unlink(missing_ok=True))
        self.sessions: dict[Path, Session] = {}
        self.candidate_searches: dict[Path, CandidateSearch] = {}  # The last that was finished.
        self._ranking = Lock()

    def opened(self, path: Path) -> Session | None:
        if path not in self.sessions and path.exists():
            self.sessions.setdefault(path, Session.open(path))
        return self.sessions.get(path)

    def candidate_search(self, lab: Session) -> "CandidateSearch":
        """One at a time, so that a run of changes to a large pool ends in one ranking and not in many."""
        from coflab.loop.search.candidate_search import CandidateSearch

        with self._ranking:
            forecast, candidate_search = (
                forecast_for(lab, lab.read()),
                self.candidate_searches.get(lab.file.path),
            )
            if not candidate_search or candidate_search.forecast is not forecast:
                candidate_search = self.candidate_searches[lab.file.path] = CandidateSearch(forecast)
            return candidate_search

    def keep_warm(self) -> None:
        """Retrain whenever the file has changed and then rested, whoever changed it."""
        seen = trained = None
        while True:
            with suppress(LabError):  # The page that needs the model will say why there is none.
                if lab := self.opened(self.path):
                    seen, before = lab.revision, seen
                    if seen == before != trained:
                        trained = seen
                        forecast_for(lab, lab.read()).outlooks.models  # noqa: B018
            time.sleep(WATCH_SECONDS)


def served() -> Site:
    found: Site = current_app.extensions["site"]
    return found


def opened() -> Session | None:
    """The real campaign, or the demo for someone who is looking at that."""
    site = served()
    return site.opened(site.path.with_name(DEMO) if session.get("demo") else site.path)


def user() -> str:
    """Blank until they say, where more than one person may be using the server."""
    return str(session.get("user") or ("" if served().is_shared else acting_user(None)))


def lab(track: Track | None = None) -> Session:
    if not (found := opened()):
        abort(redirect(url_for("start.begin")))
    return found.acting(user() or None, track, submission())


def submission() -> str:
    """The same for a form that is sent twice. One that was gone back to and filled in afresh is another."""
    fields = sorted(one for one in request.form.items(multi=True) if one[0] != "csrf_token")
    return sha256(repr((request.full_path, fields)).encode()).hexdigest()[:32] * ("once" in request.form)


def warnings() -> list[str]:
    """Any signs that a sync client has lost records, for the top of every page."""
    with suppress(LabError):
        if found := opened():
            return found.file.warnings()
    return []


def scale() -> Scale | None:
    """For the frame of every page, which must be drawn even if the campaign cannot be read."""
    if "scale" not in g:
        g.scale = None
        with suppress(LabError):
            g.scale = (found := opened()) and scale_of(found.pool)
    kept: Scale | None = g.scale
    return kept
