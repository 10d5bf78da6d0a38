"""What is optimised besides the rate, what is known of it, and the trade-off front.

Start at `objective_values.Scores`.
"""
