"""Bringing a sheet of results in, once or many times.

Start at `importing.py`. It has `sheet_rows` turn the rows into records, and `reconciling` match those with
what is stored.
"""
