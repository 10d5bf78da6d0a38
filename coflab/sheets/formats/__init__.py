"""Turning a file's bytes into grids of text, as a spreadsheet program would show the cells.

Start at `grid.Grid`, which `text` makes from a text file and `workbook` from a workbook.
"""
