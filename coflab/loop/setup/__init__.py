"""What a campaign works with: its pool, stock, objectives, conditions and rules."""
