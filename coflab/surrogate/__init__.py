"""The surrogate models. They take arrays and return arrays, and know nothing of chemistry or the database.

Start at `ensemble.fit`. It prepares the data (`training_rows`, with `source_alignment`), fits the
`gaussian_process` (with `kernel` and `similarity`) and the `networks`, and blends them. `posterior` makes the
result a BoTorch model. `validation` and `attribution` test and explain it.

Four side models share the NumPy Gaussian process in `small_gp`. They learn whether a synthesis works, which
recipe suits it, which assay conditions do best, and how labs differ.
"""
