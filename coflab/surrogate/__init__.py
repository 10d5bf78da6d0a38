"""The surrogate models. They take arrays and return arrays, and know nothing of chemistry or the database.

Start at `ensemble.fit`. It prepares the data (`training_rows`, with `alignment` and `target_transform`), fits
the `gaussian_process` (with `kernel` and `similarity`) and the `networks`, and blends them (`calibration`).
`posterior` makes the result a BoTorch model. `validation` and `attribution` test and explain it.

Four side models share the NumPy Gaussian process in `small_gp`: `success` (whether a synthesis works),
`recipe_model` (which recipe suits it), `assay_model` (which assay conditions do best) and `mixed_model` (how
labs differ).
"""
