"""Entering, correcting and listing what was measured.

Start at `record.py` for a new record, and at `amend.py` for a correction.
"""
