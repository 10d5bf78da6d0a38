"""The four kinds of job, and how each is timed: a command, a method, a page and a running server."""

import os
import re
import secrets
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from html import unescape
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from flask import Flask
from jinja2 import PackageLoader
from werkzeug.test import TestResponse

from benchmarks.claims.speed.campaigns import FILE, STUDIED, Campaigns, Setup
from benchmarks.shared.timing import (
    LAB,
    Timing,
    environment,
    peak_megabytes,
    time_call,
    time_processes,
    working_in,
)
from coflab import Campaign
from coflab.loop.round_settings import Settings
from coflab.web.server import create_app
from coflab.web.site import Site

WORKING = 202  # The status of a page that shows progress, and asks again.
TOKEN = secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Command:
    """One or more lines after `lab`, each run as a whole process."""

    lines: Sequence[str]

    def __str__(self) -> str:
        return "; ".join(f"lab {line}" for line in self.lines)

    def time(self, folder: Path) -> Timing:
        """Time the lines together, in `folder`."""
        return time_processes([[*LAB, *shlex.split(line)] for line in self.lines], folder)


@dataclass(frozen=True)
class Method:
    """A call of a method of `Campaign`, in this process."""

    name: str
    arguments: Sequence[object]
    options: Mapping[str, object]

    def __str__(self) -> str:
        given = ["settings" if isinstance(value, Settings) else repr(value) for value in self.arguments]
        given += [f"{name}={value!r}" for name, value in self.options.items()]
        return f"{self.name}({', '.join(given)})"

    def time(self, folder: Path) -> Timing:
        """Time the call on a campaign that was just opened, so that it has read and fitted nothing yet."""
        with working_in(folder):
            owner = Campaign.open(FILE) if Path(FILE).exists() else Campaign
            return time_call(lambda: getattr(owner, self.name)(*self.arguments, **self.options))


@dataclass(frozen=True)
class Page:
    """A request to the application, in this process. In its address, KEY stands for the latest upload."""

    verb: str
    address: str
    fields: Mapping[str, object] = field(default_factory=dict)  # A `file` names one to upload.
    after: Sequence["Page"] = ()  # Requests that come first, and are not timed.
    remark: str = ""

    def __str__(self) -> str:
        return f"{self.verb} {unquote(self.address)} {self.remark}".strip()


@dataclass(frozen=True)
class Serving:
    """A real `lab serve`, from its start until it has shown some pages, and again after each new result."""

    addresses: Sequence[str]
    results: int = 0

    def __str__(self) -> str:
        if not self.results:
            return "lab serve, until its first page"
        return f"lab serve, with {len(self.addresses)} pages loaded again after {self.results} new results"

    def time(self, folder: Path) -> Timing:
        """Time the server's process, in `folder`."""
        words = [*LAB, "serve", "--port", "0", "--no-browser"]
        before = os.times()
        with subprocess.Popen(
            words, cwd=folder, env=environment(folder), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as server:
            try:
                assert server.stdout
                self._visit(server.stdout.readline().decode().split()[-1], folder)
                megabytes = peak_megabytes(server.pid)
            finally:
                server.terminate()
        after = os.times()
        seconds = after.children_user + after.children_system - before.children_user - before.children_system
        return Timing(seconds, megabytes)

    def _visit(self, link: str, folder: Path) -> None:
        opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

        def load(address: str) -> None:
            with opener.open(urljoin(link, address)) as response:
                body = response.read()
            if response.status == WORKING:
                load(_next_address(body.decode()))

        load(link)
        for result in range(self.results + 1):
            if result:
                with working_in(folder):
                    Campaign.open(FILE).record(STUDIED, 500 + result, sample=f"repeat {result}")
            for address in self.addresses:
                load(address)


class Visitor:
    """Someone with one campaign open in a browser, on a server that has fitted its model."""

    def __init__(self, app: Flask, folder: Path) -> None:
        self._app, self._folder = app, folder
        self._site = Site(folder / FILE)
        self._client = app.test_client()
        self._hidden: dict[str, str] = {}  # What the pages so far ask to have sent back.
        self._key = ""
        first = [Page("GET", f"/who?token={TOKEN}")]
        if self._site.path.exists():
            first.append(Page("GET", "/cof?id=1"))
        self.time(Page("GET", "/who", after=first))

    def time(self, page: Page) -> Timing:
        """Time a page, with any work that it waits for. Where a form leads is a page of its own."""
        self._app.extensions["site"] = self._site
        with working_in(self._folder):
            for earlier in page.after:
                self._check(self._send(earlier))
            responses = []
            timing = time_call(lambda: responses.append(self._send(page)))
            self._check(responses[0])
        return timing

    def close(self) -> None:
        """Delete the campaign and the uploads."""
        self._site.scratch.cleanup()
        shutil.rmtree(self._folder)

    def _send(self, page: Page) -> TestResponse:
        address = page.address.replace("KEY", self._key)
        if page.verb == "POST":
            form = {**self._hidden, "once": f"{secrets.token_hex(16)}-", **page.fields}
            if name := page.fields.get("file"):
                form["file"] = (BytesIO(Path(str(name)).read_bytes()), name)
            return self._client.post(address, data=form)
        response = self._client.get(address, follow_redirects=True)
        while response.status_code == WORKING:
            response = self._client.get(_next_address(response.text), follow_redirects=True)
        return response

    def _check(self, response: TestResponse) -> None:
        """Raise if the request was refused, since a refusal is quick. Otherwise keep what it hands on."""
        text = response.text if response.mimetype == "text/html" else ""
        refusals = re.findall(r'(?:class="error"[^>]*>|No line yet\.)([^<]*)', text)
        if refusals or response.status_code >= 400:
            raise RuntimeError(f"{response.status}: {unescape(' '.join(refusals))}")
        self._hidden |= dict(re.findall(r'name="(csrf_token|code|lacking)" value="([^"]*)"', text))
        with suppress(IndexError):
            self._key = re.findall(r"\b[0-9a-f]{24}\b", response.location or "")[0]


class Runner:
    """Times jobs. Each gets a fresh copy of its campaign, except that pages share one, as on a server."""

    def __init__(self, campaigns: Campaigns) -> None:
        self._campaigns = campaigns
        self._visitors: dict[Setup, Visitor] = {}

    @cached_property
    def _app(self) -> Flask:
        app = create_app(Site(Path(FILE)), TOKEN, ["localhost"])  # Each visitor brings a site of their own.
        for name in PackageLoader("coflab.web").list_templates():
            app.jinja_env.get_template(name)  # A server compiles each once.
        return app

    def time(self, job: Command | Method | Page | Serving, setup: Setup, values: int) -> Timing:
        """Time a job on a campaign with this many values. Call `close` before going on to another size."""
        if isinstance(job, Page):
            if setup not in self._visitors:
                self._visitors[setup] = Visitor(self._app, self._campaigns.copy(setup, values))
            return self._visitors[setup].time(job)
        folder = self._campaigns.copy(setup, values)
        try:
            return job.time(folder)
        finally:
            shutil.rmtree(folder)

    def close(self) -> None:
        """Forget the campaigns that pages have used, and their models."""
        while self._visitors:
            self._visitors.popitem()[1].close()


def _next_address(progress_page: str) -> str:
    return unescape(re.findall(r'hx-get="([^"]+)"', progress_page)[0])
