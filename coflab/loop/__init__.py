"""The campaign and the steps of its loop.

Start at `propose/propose.py` and `records/record.py`, which are the two halves of a round. Each step reads a
snapshot from `state/`, and returns one of the dataclasses in `outputs/`.
"""
