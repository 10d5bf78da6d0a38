"""The report as one web page, and its figures as files. It takes the plain data of `loop.report_data`.

Start at `publishing`, which writes what `page` renders.
"""
