"""The real loop, run against a finished table or a simulated lab.

Start at `replay.replay` for a table, or at `demo.run_demo` for the simulated lab.
"""
