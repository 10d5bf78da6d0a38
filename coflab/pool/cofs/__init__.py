"""The COF library: a list of monomers, combined by every linkage that they can form.

Start at `cof_pool.py`, which joins the `library` to its `naming` and its `cof_encoding`.
"""
