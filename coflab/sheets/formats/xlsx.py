"""Excel workbooks, through openpyxl."""

import io
import warnings
import zipfile
from typing import Any

import openpyxl
from defusedxml import ElementTree
from openpyxl.cell.rich_text import CellRichText

from coflab import limits
from coflab.sheets.formats.cells import Cell, Worksheet, unstruck
from coflab.sheets.formats.grid import too_many_rows

_LONG = 40 * limits.ROWS  # Bytes that a worksheet of too many rows takes at the least.


def read_xlsx(name: str, data: bytes) -> list[Worksheet]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if any(part.file_size > _LONG for part in archive.infolist()):
        heights = [sheet.max_row or 0 for sheet in _load(data, read_only=True).worksheets]
        if max(heights) > limits.ROWS + limits.HEADER_ROWS:
            raise too_many_rows(name)
    book = _load(data, rich_text=True)
    # The cells that exist: iterating over rows would create every one up to the farthest.
    has_formulas = any(cell.data_type == "f" for sheet in book.worksheets for cell in sheet._cells.values())
    saved = _load(data, data_only=True) if has_formulas else book
    # Programs that write formulas without working them out save 0 for each, and set this flag.
    settings = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}calcPr")
    stand_in = 0 if any(one.get("fullCalcOnLoad") in ("1", "true") for one in settings) else None
    return [_worksheet(sheet, saved[sheet.title], stand_in) for sheet in book.worksheets]


def _load(data: bytes, **options: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # Of features that it would lose on saving.
        return openpyxl.load_workbook(io.BytesIO(data), keep_links=False, **options)


def _worksheet(sheet: Any, saved: Any, stand_in: int | None) -> Worksheet:
    found = Worksheet(sheet.title, sheet.sheet_state != "visible")
    found.hidden_lines = {line for line, row in sheet.row_dimensions.items() if row.hidden or row.height == 0}
    spans = [span for span in sheet.column_dimensions.values() if span.hidden]
    found.hidden_columns = {column for span in spans for column in range(span.min - 1, span.max)}
    ranges = (one.bounds for one in sheet.merged_cells.ranges)
    found.merged = [((top, left - 1), (bottom, right - 1)) for left, top, right, bottom in ranges]
    for (line, column), cell in sheet._cells.items():
        place, value, formula = (line, column - 1), cell.value, ""
        if cell.comment:
            found.comments[place] = cell.comment.text
        if value is None:
            continue
        code, struck = cell.number_format, bool(cell.font.strike)
        if cell.data_type == "f":
            formula, result = str(getattr(value, "text", value)), saved.cell(line, column)
            value = "" if result.data_type == "str" else None if result.value == stand_in else result.value
        if isinstance(value, CellRichText):
            runs = [(str(run), struck if isinstance(run, str) else bool(run.font.strike)) for run in value]
            found.cells[place] = unstruck(runs)
        else:
            found.cells[place] = Cell(value, code, formula, struck)
    return found
