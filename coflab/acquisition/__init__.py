"""Acquisition: from a posterior over the candidates to a batch. It takes arrays and returns arrays.

Start at `batch.choose_batch`, which applies one of the acquisition functions in `rules`. With several
objectives, `hypervolume` takes its place. `exploring` sets the weight on uncertainty, `feasibility`
puts a price on a pick, and `shortlist` narrows down a library that is too large to score.
"""
