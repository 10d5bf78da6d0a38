"""Fitting the constants in coflab/data/learned.json, and judging a change to the search before it is made."""
