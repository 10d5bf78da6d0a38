"""Reading Excel workbooks, through openpyxl."""

import io
import warnings
import zipfile
from copy import copy
from typing import Any

import openpyxl
from defusedxml import ElementTree
from openpyxl.cell.rich_text import CellRichText

from coflab import limits
from coflab.errors import LabError
from coflab.sheets.formats.cells import Cell, TextRun, Worksheet, from_runs, shown_number
from coflab.sheets.formats.grid import Unusable, too_many_rows

_LONG = 40 * limits.ROWS  # Bytes that a worksheet of too many rows takes at the least.


def read_xlsx(name: str, data: bytes) -> list[Worksheet]:
    """Return the worksheets of an xlsx file. `name` is the file's, for messages."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if any(part.file_size > _LONG for part in archive.infolist()):
        heights = [sheet.max_row or 0 for sheet in _load(data, read_only=True).worksheets]
        if max(heights) > limits.ROWS + limits.HEADER_ROWS:
            raise too_many_rows(name)
    book = _load(data, rich_text=True)
    # The cells that exist: iterating over rows would create every one up to the farthest.
    has_formulas = any(cell.data_type == "f" for sheet in book.worksheets for cell in sheet._cells.values())
    saved = book
    if has_formulas:
        saved = _load(data, data_only=True)
    # Programs that write formulas without working them out save 0 for each, and set this flag.
    settings = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}calcPr")
    stand_in = None
    if any(setting.get("fullCalcOnLoad") in ("1", "true") for setting in settings):
        stand_in = 0
    return [_worksheet(sheet, saved[sheet.title], stand_in) for sheet in book.worksheets]


def _load(data: bytes, **options: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # Of features that it would lose on saving.
        return openpyxl.load_workbook(io.BytesIO(data), keep_links=False, **options)


def _worksheet(sheet: Any, saved: Any, stand_in: int | None) -> Worksheet:
    found = Worksheet(sheet.title, sheet.sheet_state != "visible")
    found.hidden_lines = {line for line, row in sheet.row_dimensions.items() if row.hidden or row.height == 0}
    spans = [span for span in sheet.column_dimensions.values() if span.hidden]
    found.hidden_columns = {column for span in spans for column in range(span.min - 1, span.max)}
    ranges = (merged.bounds for merged in sheet.merged_cells.ranges)
    found.merged = [((top, left - 1), (bottom, right - 1)) for left, top, right, bottom in ranges]
    rules = [
        (formatting.sqref, rule.dxf.numFmt.formatCode)
        for formatting in sheet.conditional_formatting
        for rule in formatting.rules
        if rule.dxf and rule.dxf.numFmt
    ]
    styles: dict[int, tuple[str, Any]] = {}
    for (line, column), cell in sheet._cells.items():
        place = (line, column - 1)
        value = cell.value
        formula = ""
        if cell.comment:
            found.comments[place] = cell.comment.text
        if value is None:
            continue
        # Looking up a cell's format and font is slow, and a worksheet has few styles.
        if (style := cell.style_id) not in styles:
            styles[style] = cell.number_format, copy(cell.font)
        code, font = styles[style]
        if cell.data_type == "f":
            formula = str(getattr(value, "text", value))
            value = _saved_result(saved.cell(line, column), stand_in)
        if isinstance(value, CellRichText):
            found.cells[place] = from_runs([_run(run, font) for run in value])
        elif isinstance(value, str) and font.name == "Symbol":
            found.cells[place] = from_runs([_run(value, font)])
        elif isinstance(value, float | int) and rules and _may_look_otherwise(cell, value, rules):
            cause = f"Conditional formatting may show the number {value:g} as something else."
            found.cells[place] = Cell(
                Unusable.of(LabError(cause, "Remove the rule, and type what is meant."))
            )
        else:
            found.cells[place] = Cell(value, code, formula, bool(font.strike))
    return found


def _saved_result(cell: Any, stand_in: int | None) -> Any:
    """Return the value that was saved with a formula, or None if it was never worked out."""
    if cell.data_type == "str":
        return ""
    if cell.value == stand_in:
        return None
    return cell.value


def _run(run: Any, cell_font: Any) -> TextRun:
    if isinstance(run, str):
        return TextRun(run, bool(cell_font.strike), font=cell_font.name or "")
    return TextRun(
        text=run.text,
        struck=bool(run.font.strike),
        raised=run.font.vertAlign == "superscript",
        font=run.font.rFont or "",
    )


def _may_look_otherwise(cell: Any, value: float, rules: list[tuple[Any, str]]) -> bool:
    """Return whether conditional formatting could change what the cell says.

    Only a spreadsheet program can tell whether a rule applies.
    """
    return any(
        cell.coordinate in cells and shown_number(value, code) != shown_number(value, cell.number_format)
        for cells, code in rules
    )
