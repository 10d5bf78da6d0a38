"""The `lab` process."""

import atexit
import gc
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

    # Imports and long sheets make millions of objects and no garbage: look less often.
    gc.set_threshold(1_000_000, 20, 20)
    try:
        from coflab.cli import main

        main()
    except KeyboardInterrupt:  # Before typer is there to answer it.
        sys.exit(130)
    except SystemExit as stop:
        code = stop.code
        raise


# CPython maps and unmaps a block of its stack whenever a call crosses a block's end, which costs 0.2 s in one
# unlucky loop. A frame of just over 1 MB gets a block of 2 MB, with room for all the later frames.
run.__code__ = run.__code__.replace(co_stacksize=2**17)

if __name__ == "__main__":
    run()
