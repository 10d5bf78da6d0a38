"""Turning a file's bytes into grids of text, as a spreadsheet program would show the cells."""
