"""Acquisition: from a posterior over the candidates to a batch. It takes arrays and returns arrays.

Start at `batch.choose_batch`, which applies one of the acquisition functions in `rules`. With several
objectives, `hypervolume` takes its place. `feasibility` puts a price on a pick, `shortlist` narrows down a
library that is too large to score, and `effort_split` shares a round between experiments and quick tests.
"""
