"""A file as an import would split it, for a user who has to say what its columns hold."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple, Unpack

from coflab.arguments import ReadingWords, checked_text
from coflab.domain.spelling import keyword
from coflab.errors import LabError
from coflab.loop.imports.sheet_rows import INVENTORIES, RememberedAnswers, expected
from coflab.loop.state.transactions import Transactions
from coflab.sheets.formats.grid import Row
from coflab.sheets.results.column_meanings import results_layout
from coflab.sheets.stock_list import STOCK_LAYOUT
from coflab.sheets.table.layout import IGNORE, choices, meaning
from coflab.sheets.table.questions import Answers, parse_answers
from coflab.sheets.table.read_table import open_file
from coflab.sheets.table.sheet import Page

ROWS = 8
COLUMNS = 100


class ColumnPreview(NamedTuple):
    """One column of a table, as its heading alone would have it read."""

    number: int  # From 1.
    heading: str
    name: str  # What it can be mapped by: its heading, or "column 3" if that is blank or not unique.
    meaning: str  # Blank if it is not recognised.
    examples: list[str]  # Its first cells that are filled.


class TablePreview(NamedTuple):
    """The columns and the first rows of one table. A worksheet may hold several."""

    worksheet: str
    is_read: bool
    rows: list[Row]
    columns: list[ColumnPreview]


class FilePreview(NamedTuple):
    """A file's tables, and what can be said of them."""

    tables: list[TablePreview]  # Empty if the file cannot be split at all.
    meanings: list[str]  # What a column can be said to hold.
    remembered: Answers  # What was said when this sheet was imported before.


def preview_file(
    transactions: Transactions,
    path: Path,
    *,
    is_stock: bool,
    source: str | None,
    forget: bool,
    **reading: Unpack[ReadingWords],
) -> FilePreview:
    """Return a file's tables as an import with these answers finds them, even if it would refuse them."""
    if is_stock:
        layout = STOCK_LAYOUT
        memory = RememberedAnswers(transactions, INVENTORIES, path.name)
    else:
        snapshot = transactions.read()
        layout = results_layout(snapshot.pool.result_columns(), expected(snapshot, ""))
        memory = RememberedAnswers.of_results(transactions, checked_text(source, "source"), path.name)
    meanings = [IGNORE, *sorted(choices(layout.fields), key=str.casefold)]
    try:
        # Only these bear on how a file is split, so a slip in any other does not take the preview away.
        answers = parse_answers(
            sheets=reading.get("sheets", ()), columns=reading.get("columns"), encoding=reading.get("encoding")
        )
        opened = open_file(path, layout, memory.asked(answers, forget=forget))
    except LabError:  # The import is refused for the same reason, and gives it.
        return FilePreview(tables=[], meanings=meanings, remembered=Answers())
    tables = [_table(page) for page in opened.source.pages if page.grid.rows]
    return FilePreview(tables=tables, meanings=meanings, remembered=opened.asked.before)


def _table(page: Page) -> TablePreview:
    header = page.header
    rows = [(line, cells[:COLUMNS]) for line, cells in page.grid.rows[: header.stop + ROWS]]
    meanings = {column.place: column.field.shown or meaning(column.field.key) for column in header.columns}
    spellings = Counter(map(keyword, header.headings))
    columns = []
    for place, heading in enumerate(header.headings[:COLUMNS]):
        examples = [cells[place] for _, cells in rows[header.stop :] if place < len(cells) and cells[place]]
        if not (heading or examples):
            continue
        if heading and spellings[keyword(heading)] == 1:
            name = " ".join(heading.split())
        else:
            name = f"column {place + 1}"
        columns.append(
            ColumnPreview(
                number=place + 1,
                heading=heading,
                name=name,
                meaning=meanings.get(place, ""),
                examples=examples[:3],
            )
        )
    return TablePreview(worksheet=page.grid.title, is_read=not page.skipped, rows=rows, columns=columns)
