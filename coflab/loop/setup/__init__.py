"""What a campaign works with: its pool, stock, objectives, conditions and rules.

The modules are separate steps. Start at `stock` or `objective_setup`.
"""
