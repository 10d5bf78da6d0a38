"""The server: who gets in, the application with its guards, and the addresses that it answers to.

`Server` listens, `create_app` makes the Flask application, and `_Admission` guards it with three cookies:
- The pass admits a browser, and is renewed as it is used. It holds only its date, so it does no harm if a
  slow response overwrites it with an older one.
- The session holds the visitor's name and choices. It is only sent in answer to a request that changes them,
  because otherwise a slow page could undo what another tab did.
- The name cookie keeps the visitor's name across restarts. It is not signed, and admits no one.

The first two are signed with the token, so they become void when the server starts with a new one.
"""

import hashlib
import logging
import re
import secrets
import socket
import sys
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import ifaddr
from flask import Flask, Response, g, render_template, request, session
from flask_wtf import CSRFProtect
from itsdangerous import TimestampSigner
from jinja2 import ChoiceLoader, PackageLoader
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from coflab import limits
from coflab.arguments import whole_number
from coflab.chem.linkages import LINKAGES
from coflab.errors import LabError
from coflab.report import explanation_phrases, round_phrases, words
from coflab.web import forms, messages, record_editor, site
from coflab.web.pages import batch, bench, entry, explore, imports, plates, progress, samples, settings, start
from coflab.web.site import Busy, Jobs, Site
from coflab.wording import change_tag, counted, exact

THREADS = 32  # Each person who waits for the file's lock holds one.
CONNECTIONS = 1000  # Idle ones count, and a browser keeps up to six open.
WINDOWS_CONNECTIONS = 510  # Python can watch no more than 512 sockets there.
OTHER_FILES = 200  # Room for the campaign, uploads and libraries, which share a limit with the connections.
# Of one response. Waitress would buffer a whole report, and each thread keeps the memory that it has used.
UNSENT_BYTES = 2**19
LOOPBACK = ("127.0.0.1", "localhost", "::1")

LARGEST_REQUEST = limits.FILE_BYTES + 100_000
POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
TROUBLES = {
    400: "That request did not come from this page, or the page is out of date. Go back, reload it and try "
    "again.",
    404: "There is no such page.",
    413: f"That is over the limit of {limits.FILE_BYTES // 10**6} MB for a file, or too long for a form. "
    "Nothing was stored.",
    500: "Something went wrong in coflab itself. The history shows what is stored, and the window that "
    "runs coflab has the details.",
}

PASS_LIFETIME = timedelta(days=31)  # Since its last use.
RENEW_AFTER = timedelta(hours=1)
SESSION_LIFETIME = timedelta(days=400)  # The longest that browsers keep a cookie.
NAME_COOKIE = "coflab-name"


class Server:
    """A server for one campaign file. It listens as soon as it is made, and `link` is its address."""

    def __init__(self, path: Path, host: str, port: int, url: str | None, token: str | None) -> None:
        if token is not None and not re.fullmatch(r"[\w-]{20,200}", token, re.ASCII):
            raise LabError(
                "LAB_TOKEN would be too easy to guess.", "Use 20 or more letters and digits, or unset it."
            )
        outside = urlsplit(url or "")
        is_whole_site = outside.scheme in ("http", "https") and outside.hostname and outside.path in ("", "/")
        if url and not is_whole_site:
            raise LabError(
                f"'{url[:80]}' is not the address of a whole site.",
                "Write $url like https://lab.example.org.",
            )
        token = token or secrets.token_urlsafe(24)
        self.is_exposed = host not in LOOPBACK
        names = [*LOOPBACK, host]
        if outside.hostname:
            names.append(outside.hostname)
        if self.is_exposed:
            names += _own_names()
        self._site = Site(
            path.absolute(), is_shared=self.is_exposed or bool(url), jobs=Jobs(own_thread=False)
        )
        app = create_app(self._site, token, [*map(_bracketed, names)], is_secure=outside.scheme == "https")
        listening = _listen(host, port)
        self._server = create_server(
            app,
            sockets=[listening],
            threads=THREADS,
            connection_limit=_allow_connections(),
            asyncore_use_poll=True,  # select() fails once a process has 1,024 files open.
            max_request_body_size=2 * LARGEST_REQUEST,
            outbuf_high_watermark=UNSENT_BYTES,
            ident="coflab",
        )
        if url:
            address = url.rstrip("/")
        else:
            address = f"http://{_name_in_link(host)}:{listening.getsockname()[1]}"
        self.link = f"{address}/?token={token}"

    def run(self, *, open_browser: bool) -> None:
        """Serve until the process is interrupted, and keep the model trained meanwhile.

        The heavy work is done on this thread, the main one. Linux gives any other its memory in pieces of
        64 MB, which a model's arrays leave half empty.
        """
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        Thread(target=self._server.run, daemon=True).start()
        if open_browser:
            Thread(target=webbrowser.open, args=[self.link], daemon=True).start()
        with self._site.scratch:
            with suppress(KeyboardInterrupt):
                self._site.work()
            self._server.task_dispatcher.shutdown()  # Requests get a few seconds to finish.


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET
    if ":" in host:
        family = socket.AF_INET6
    try:
        return socket.create_server((host, whole_number(port, "port", 0, 65535)), family=family)
    except OSError as error:
        raise LabError(
            f"Cannot listen on {host}, port {port}: {error.strerror}.", "Choose another $port or $host."
        ) from None


def _name_in_link(host: str) -> str:
    """Return the host as the link has it. A server on every interface goes by the computer's name."""
    if host in ("0.0.0.0", "::"):
        return socket.gethostname()
    return _bracketed(host)


def _allow_connections() -> int:
    """Raise this process's limit on open files, which is 256 on macOS. Return how many connections fit."""
    if sys.platform == "win32":
        return WINDOWS_CONNECTIONS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = min(CONNECTIONS + OTHER_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, files), hard))
    return max(files - OTHER_FILES, files // 2)


def _own_names() -> list[str]:
    """Return the host names and IP addresses by which others on the network may reach this computer."""
    names = [socket.gethostname(), f"{socket.gethostname()}.local"]
    for adapter in ifaddr.get_adapters():
        for address in adapter.ips:
            if isinstance(address.ip, str):
                names.append(address.ip)
            else:  # An IPv6 address comes as a tuple.
                names.append(address.ip[0])
    return names


def _bracketed(name: str) -> str:
    """Return a host as a URL has it: an IPv6 address in brackets, and a name in lower case."""
    if ":" in name:
        return f"[{name}]"
    return name.casefold()


def create_app(served: Site, token: str, hosts: Sequence[str], *, is_secure: bool = False) -> Flask:
    """Return the Flask application, which admits only those who have the `token` and use one of `hosts`."""
    app = Flask(__name__)
    app.config.update(
        TRUSTED_HOSTS=list(hosts),
        WTF_CSRF_TIME_LIMIT=None,
        MAX_CONTENT_LENGTH=LARGEST_REQUEST,
        MAX_FORM_PARTS=5000,
    )
    app.extensions["site"] = served
    _Admission(app, token, is_secure=is_secure)
    CSRFProtect(app)
    app.after_request(_add_headers)
    app.after_request(messages.word_page)
    app.register_error_handler(Busy, _show_progress)
    app.register_error_handler(LabError, _show_refusal)
    app.register_error_handler(HTTPException, _show_http_error)
    for part in (start, batch, bench, plates, entry, samples, imports, explore, progress, settings):
        app.register_blueprint(part.pages)
    for pages in (samples.record_pages, samples.scan_pages, explore.structure_pages):
        app.register_blueprint(pages)
    _set_up_templates(app)
    return app


def _add_headers(response: Response) -> Response:
    # htmx would put the page that it is redirected to inside the present one.
    if response.location and "HX-Request" in request.headers:
        response = Response(headers={"HX-Redirect": response.location})
    response.headers.setdefault("Content-Security-Policy", POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"})
    return response


def _show_progress(busy: Busy) -> tuple[str, int]:
    return render_template("working.html", job=busy.job), 202


def _show_refusal(error: LabError) -> tuple[str, int]:
    return render_template("trouble.html", message=messages.refusal(error)), 422


def _show_http_error(error: HTTPException) -> tuple[str, int]:
    code = error.code or 500
    return render_template("trouble.html", message=TROUBLES.get(code, error.description)), code


def _set_up_templates(app: Flask) -> None:
    """Let the pages use the report's templates, and the helpers that both call."""
    app.jinja_env.loader = ChoiceLoader([PackageLoader("coflab.web"), PackageLoader("coflab.report.html")])
    app.jinja_env.trim_blocks = True
    app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals |= {
        "words": words,
        "assessment": explanation_phrases,
        "round_phrases": round_phrases,
        "forms": forms,
        "record_editor": record_editor,
        "site": site,
        "change_tag": change_tag,
        "counted": counted,
        "exact": exact,
        "linkages": list(LINKAGES),
    }
    app.jinja_env.filters |= {
        "clipped": words.clipped,
        "linked": messages.linked,
        "refusal": messages.refusal,
    }


class _Admission:
    """Guards every request to `app`. Both cookies are signed with the `token`, so a new one voids them."""

    def __init__(self, app: Flask, token: str, *, is_secure: bool) -> None:
        # Cookies are shared between ports, so each server needs names of its own.
        name = f"coflab-{hashlib.sha256(token.encode()).hexdigest()[:8]}"
        self._token = token
        self._cookie = f"{name}-pass"
        self._signer = TimestampSigner(token, salt="pass")
        self._is_secure = is_secure
        app.config.update(
            SECRET_KEY=token,
            SESSION_COOKIE_NAME=name,
            SESSION_COOKIE_SAMESITE="Lax",
            SESSION_COOKIE_SECURE=is_secure,
            SESSION_REFRESH_EACH_REQUEST=False,
            PERMANENT_SESSION_LIFETIME=SESSION_LIFETIME,
        )
        app.before_request(self._admit)
        app.after_request(self._set_cookies)

    def _admit(self) -> Response | None:
        has_token = secrets.compare_digest(request.args.get("token", "").encode(), self._token.encode())
        if not (has_token or self._has_pass(PASS_LIFETIME)):
            return Response(
                "Open the whole link that `lab serve` printed, with its token.\n", 403, mimetype="text/plain"
            )
        if request.routing_exception and request.routing_exception.code == 400:
            return Response("This server does not go by that name.\n", 400, mimetype="text/plain")
        g.needs_pass = not self._has_pass(RENEW_AFTER)
        if "user" not in session and (name := request.cookies.get(NAME_COOKIE)):
            session["user"] = name[: forms.LONGEST_NAME]
        return None

    def _has_pass(self, newer_than: timedelta) -> bool:
        return self._signer.validate(request.cookies.get(self._cookie, ""), int(newer_than.total_seconds()))

    def _set_cookies(self, response: Response) -> Response:
        if session.modified:
            session.permanent = True
            if session.get("user"):
                self._set_cookie(response, NAME_COOKIE, session["user"], SESSION_LIFETIME)
        if g.get("needs_pass"):
            self._set_cookie(response, self._cookie, self._signer.sign("admitted").decode(), PASS_LIFETIME)
        return response

    def _set_cookie(self, response: Response, name: str, value: str, lifetime: timedelta) -> None:
        response.set_cookie(
            name, value, max_age=lifetime, secure=self._is_secure, httponly=True, samesite="Lax"
        )
