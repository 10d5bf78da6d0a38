"""The commands. Each parses its arguments, calls a method of `Campaign`, and hands the result to a view.

A command's docstring is its help. Its `lab` parameter holds the options that all commands share, and opens
the campaign and prints the result: see `context.py`.

A command imports its view on its first line, so that no other view is loaded.

Start at `round_commands.py`.
"""
