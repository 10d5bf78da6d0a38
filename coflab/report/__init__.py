"""Terminal views and the HTML report.

Start at `terminal/round_views.py` for what a command prints, or at `html/publishing.py` for the report.
"""
