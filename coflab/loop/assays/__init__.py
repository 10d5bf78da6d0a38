"""Assays of powders that exist already: what may vary, which to run, and which conditions do best.

Start at `propose_assays.propose_assays`.
"""
