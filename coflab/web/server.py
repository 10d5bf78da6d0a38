"""The production server, and the addresses that it answers to."""

import logging
import re
import secrets
import socket
import webbrowser
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import ifaddr
from waitress.server import create_server

from coflab.arguments import whole_number
from coflab.errors import LabError
from coflab.web.app import LARGEST_REQUEST, create_app
from coflab.web.site import Site

THREADS = 32  # Each person who waits for the file's lock holds one.
LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Server:
    def __init__(self, path: Path, host: str, port: int, url: str | None, token: str | None) -> None:
        if token is not None and not re.fullmatch(r"[\w-]{20,200}", token, re.ASCII):
            raise LabError(
                "LAB_TOKEN would be too easy to guess.", "Use 20 or more letters and digits, or unset it."
            )
        outside = urlsplit(url or "")
        if url and not (
            outside.scheme in ("http", "https") and outside.hostname and outside.path in ("", "/")
        ):
            raise LabError(
                f"'{url[:80]}' is not the address of a whole site.",
                "Write $url like https://lab.example.org.",
            )
        token, self.is_exposed = token or secrets.token_urlsafe(24), host not in LOOPBACK
        names = [
            *LOOPBACK,
            host,
            *filter(None, [outside.hostname]),
            *(_own_names() if self.is_exposed else []),
        ]
        self._site = Site(path.absolute(), is_shared=self.is_exposed or bool(url))
        app = create_app(self._site, token, [*map(_bracketed, names)], is_secure=outside.scheme == "https")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listening = socket.create_server((host, whole_number(port, "port", 0, 65535)), family=family)
        except OSError as error:
            raise LabError(
                f"Cannot listen on {host}, port {port}: {error.strerror}.", "Choose another $port or $host."
            ) from None
        self._server = create_server(
            app,
            sockets=[listening],
            threads=THREADS,
            max_request_body_size=2 * LARGEST_REQUEST,
            ident="coflab",
        )
        name = socket.gethostname() if host in ("0.0.0.0", "::") else _bracketed(host)
        address = url.rstrip("/") if url else f"http://{name}:{listening.getsockname()[1]}"
        self.link = f"{address}/?token={token}"

    def run(self, *, open_browser: bool) -> None:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        Thread(target=self._site.keep_warm, daemon=True).start()
        if open_browser:
            Thread(target=webbrowser.open, args=[self.link], daemon=True).start()
        with self._site.scratch:
            self._server.run()


def _own_names() -> list[str]:
    addresses = [
        one.ip if isinstance(one.ip, str) else one.ip[0] for card in ifaddr.get_adapters() for one in card.ips
    ]
    return [socket.gethostname(), f"{socket.gethostname()}.local", *addresses]


def _bracketed(name: str) -> str:
    return f"[{name}]" if ":" in name else name.casefold()
