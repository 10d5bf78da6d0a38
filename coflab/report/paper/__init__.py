"""The figures and tables for a paper, from the plain data of `loop.report_data.paper`.

`phrases` words the values and the captions, and `layout` holds a journal's sizes.
"""
