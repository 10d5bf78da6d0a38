"""The `lab` process."""

import atexit
import os
import sys


def run() -> None:
    """Ends without the interpreter's teardown, which with torch loaded is a tenth of a proposal's time."""
    code = None

    @atexit.register  # Before any library's handler, so that it runs after them all.
    def leave() -> None:
        if isinstance(code, int):
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(code)

    from coflab.cli import main

    try:
        main()
    except SystemExit as stop:
        code = stop.code
        raise


if __name__ == "__main__":
    run()
