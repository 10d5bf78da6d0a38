"""The campaign's SQLite file, and the only SQL.

`file.py` opens and locks it, `store.py` reads and appends the values in `rows.py`, and `schema.py` defines
the tables and migrates old formats.
"""
