"""Finding the table in a grid and giving its columns meanings, with an account of how it was read.

Start at `read_table.read_table`.
"""
