"""The time and memory of every command, page and `Campaign` method, on simulated campaigns.

- `rows` lists what is timed, with its targets.
- `jobs` says how a command, a method, a page and a running server are each timed.
- `campaigns` builds what they are timed on.
- `__main__` chooses the rows, runs them and prints the tables.
"""
