"""The `lab` command. Each command parses its arguments, calls `Campaign`, and hands the result to a view."""

from coflab.cli.app import main

__all__ = ["main"]
