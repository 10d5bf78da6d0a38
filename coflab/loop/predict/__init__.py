"""What the model expects of one candidate, of all of them, or of new monomers.

Start at `ranking.screen_pool` for all of them, `show` for one, and `suggest` for new monomers.
"""
