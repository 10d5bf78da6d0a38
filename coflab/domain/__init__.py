"""Plain values that every layer may use: conditions, reactions, recipes and units."""
