"""Plain values that every layer may use: conditions, reactions, recipes, rates, assays and units.

Start at `records`, which defines what is stored about a sample.
"""
