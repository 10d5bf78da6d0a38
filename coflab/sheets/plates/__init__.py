"""The files of quick tests: a plate's workbook going out, and lists and plate readers' grids coming back."""
