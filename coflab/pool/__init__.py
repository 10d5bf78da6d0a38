"""What is optimised, and the candidates: the COF library or a user's table, turned into arrays.

Start at `base.Pool`, which `cofs/` and `table/` both implement.
"""
