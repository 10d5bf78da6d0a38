"""From molecules to numbers.

Start at `cof_features.CofFeatures` for the COF library, or at `pool_space` for a user's own pool.
"""
