"""The command that serves the web pages."""

import os
from typing import Annotated

from coflab.commands.context import DEFAULT_FILE, Db, Reader
from coflab.loop.round_settings import Help
from coflab.report.terminal.printing import say


def serve(
    *,
    port: Annotated[int, Help("0 takes a free one.", metavar="N")] = 8642,
    host: Annotated[str, Help("0.0.0.0 opens it to the lab's network.", metavar="ADDRESS")] = "127.0.0.1",
    url: Annotated[
        str | None, Help("Its address behind a proxy, such as https://lab.example.org.", metavar="URL")
    ] = None,
    no_browser: Annotated[bool, Help("Only print the link.")] = False,
    db: Db = None,
) -> None:
    """Do it all in a browser, alone or as a group."""
    from coflab.web.server import Server

    lab = Reader(db=db)
    if not lab.is_missing():
        lab.open()  # A file that cannot be used is refused here, and not on every page.
    server = Server(lab.named or DEFAULT_FILE, host, port, url, os.environ.get("LAB_TOKEN"))
    print(f"coflab is at {server.link}", flush=True)
    say(
        "Anyone with that link can change the campaign. Leave this window open; Ctrl+C stops it.", stderr=True
    )
    if server.is_exposed:
        say(
            "Warning: on the network this is not encrypted. The manual says how to put it behind TLS.",
            "yellow",
            stderr=True,
        )
    server.run(open_browser=not no_browser)
