"""The measurements behind the manual. Run each from the repository's root, as `python -m benchmarks.X.Y`.

- `claims` makes the figures that the manual states about coflab.
- `tuning` fits the constants that ship with coflab, and tries changes to the search.
- `paper` repeats the paper's comparison of architectures on public tables.
- `shared` holds the tables, the simulated labs and the timers that those three use.
"""
