"""Plain values that every layer may use: conditions, reactions, recipes, rates, assays and units."""
