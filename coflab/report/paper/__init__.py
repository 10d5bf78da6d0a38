"""The figures and tables for a paper, from the plain data of `loop.report_data.paper`.

`phrases` words the values and captions, `layout` holds a journal's sizes, and `figures` and `tables` use both.
"""
