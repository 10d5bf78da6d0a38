"""The first rows of a file as they stand, for a user who has to say what its columns hold."""

from pathlib import Path
from typing import NamedTuple

from coflab.errors import LabError
from coflab.loop.imports.reading_hints import expected
from coflab.loop.state.transactions import Transactions
from coflab.sheets.formats.grid import Row
from coflab.sheets.results.column_meanings import results_layout
from coflab.sheets.stock_list import STOCK_LAYOUT
from coflab.sheets.table.layout import IGNORE, choices
from coflab.sheets.table.read_table import all_pages

ROWS, COLUMNS = 8, 40


class SheetPreview(NamedTuple):
    """The headings and first rows of one worksheet."""

    title: str
    rows: list[Row]
    headings: list[str]
    meanings: list[str]  # What a column can be said to hold.


def preview_file(
    transactions: Transactions, path: Path, *, is_stock: bool, encoding: str | None
) -> list[SheetPreview]:
    """Return a preview of each worksheet that has rows, or none if the file cannot be read as a table."""
    snapshot = transactions.read()
    if is_stock:
        layout = STOCK_LAYOUT
    else:
        layout = results_layout(snapshot.pool.result_columns(), expected(snapshot, ""))
    try:
        pages = all_pages(path, layout, encoding)
    except LabError:
        return []
    return [
        SheetPreview(
            title=page.grid.title,
            rows=[(line, cells[:COLUMNS]) for line, cells in page.grid.rows[: page.header.start + ROWS]],
            headings=page.header.headings[:COLUMNS],
            meanings=[IGNORE, *sorted(choices(layout.fields), key=str.casefold)],
        )
        for page in pages
        if page.grid.rows
    ]
