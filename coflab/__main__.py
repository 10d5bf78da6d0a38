"""The entry point of the `lab` command, and of `python -m coflab`."""

import sys

INTERRUPTED = 130


def run() -> None:
    """Run the command line. Ctrl+C leaves quietly, even during the imports, before Typer can handle it."""
    try:
        from coflab.cli import main

        main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    run()
