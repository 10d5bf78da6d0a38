"""The pages of a file, for a preview."""

from coflab.sheets.table.table import all_pages as all_pages
