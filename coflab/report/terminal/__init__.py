"""Views for the terminal. Each prints one typed result, and most end by naming the next command.

Start at `round_views`. All the views are made of the pieces in `printing`.
"""
