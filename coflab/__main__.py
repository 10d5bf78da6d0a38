"""The entry point of the `lab` command, and of `python -m coflab`."""

import os
import sys

INTERRUPTED = 130


def run() -> None:
    """Run the command line. Ctrl+C leaves quietly, even during the imports, before Typer can handle it."""
    # The matrices are too small to gain from threads, which wait on each other. NumPy reads this as it loads.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    try:
        from coflab.cli import main

        main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    run()
