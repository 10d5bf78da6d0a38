"""The figures and tables for a paper, from the plain data of `loop.report_data.paper`.

Start at `figures` or `tables`. `journal_style` holds a journal's sizes, and words the values and the
captions.
"""
