"""A user's own table of candidates.

Start at `table_pool.TablePool`. `new_table` makes one from a file.
"""
