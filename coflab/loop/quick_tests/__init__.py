"""Quick tests at the bench: declaring their tiers, laying out plates, and taking in the results."""
