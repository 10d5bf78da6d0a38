"""Numbers, units, conditions and outcomes as people write them."""
