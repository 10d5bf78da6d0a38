"""Quick tests at the bench: declaring their tiers, laying out plates, and taking in the results.

Start at `tiers`, and go on to `plating.plate` and `importing_tests.import_tests`, as a chemist would.
"""
