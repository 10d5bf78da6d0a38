"""The production server, and the addresses that it answers to."""

import logging
import re
import secrets
import socket
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import ifaddr
from waitress.server import create_server

from coflab.arguments import whole_number
from coflab.errors import LabError
from coflab.web.app import LARGEST_REQUEST, create_app
from coflab.web.jobs import Jobs
from coflab.web.site import Site

THREADS = 32  # Each person who waits for the file's lock holds one.
CONNECTIONS = 1000  # Idle ones count, and a browser keeps up to six open.
WINDOWS_CONNECTIONS = 510  # Python can watch no more than 512 sockets there.
OTHER_FILES = 200  # Room for the campaign, uploads and libraries, which share a limit with the connections.
LOOPBACK = ("127.0.0.1", "localhost", "::1")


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
