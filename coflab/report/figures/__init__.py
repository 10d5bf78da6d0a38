"""The figures of the report.

Start at `sections`, which lists them all. Each is a `chart.Chart`.
"""
