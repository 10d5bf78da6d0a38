"""Reading Excel 97 workbooks, through xlrd."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import xlrd
from xlrd.formula import FMLA_TYPE_CELL, FMLA_TYPE_SHARED, decompile_formula

from coflab.sheets.formats.cells import Cell, TextRun, Worksheet, from_runs
from coflab.sheets.formats.grid import Place

# The codes of the file's records.
_FORMULA = 0x0006
_SHARED_FORMULA = 0x04BC
_END = 0x000A

_POINTS_TO_SHARED = 1  # The first token of a formula that only refers to a shared one.
_SUPERSCRIPT = 1  # A font's escapement.


def read_xls(data: bytes) -> list[Worksheet]:
    """Return the worksheets of an xls file."""
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
    )
    return [_worksheet(book, book.sheet_by_index(index)) for index in range(book.nsheets)]


def _worksheet(book: Any, sheet: Any) -> Worksheet:
    found = Worksheet(sheet.name, sheet.visibility != 0)
    found.hidden_lines = {row + 1 for row, about in sheet.rowinfo_map.items() if about.hidden}
    found.hidden_columns = {column for column, about in sheet.colinfo_map.items() if about.hidden}
    found.merged = [((top + 1, left), (end, right - 1)) for top, end, left, right in sheet.merged_cells]
    found.comments = {(row + 1, column): note.text for (row, column), note in sheet.cell_note_map.items()}
    formulas = dict(_formulas(book, sheet))
    for row, cells in enumerate(sheet.get_rows()):
        for column, cell in enumerate(cells):
            if cell.ctype in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                continue
            style = book.xf_list[cell.xf_index]
            place = (row + 1, column)
            fonts = [(0, style.font_index), *sheet.rich_text_runlist_map.get((row, column), [])]
            if cell.ctype == xlrd.XL_CELL_TEXT and place not in formulas:
                ends = [*(start for start, _ in fonts[1:]), None]
                spans = zip(fonts, ends, strict=True)
                runs = [_run(cell.value[start:end], book.font_list[font]) for (start, font), end in spans]
                found.cells[place] = from_runs(runs)
            else:
                code = book.format_map[style.format_key].format_str or ""
                struck = bool(book.font_list[style.font_index].struck_out)
                found.cells[place] = Cell(_value(book, cell), code, formulas.get(place, ""), struck)
    return found


def _run(text: str, font: Any) -> TextRun:
    return TextRun(
        text=text, struck=bool(font.struck_out), raised=font.escapement == _SUPERSCRIPT, font=font.name
    )


def _value(book: Any, cell: Any) -> object:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code[cell.value]
    if cell.ctype == xlrd.XL_CELL_DATE:
        return xlrd.xldate_as_datetime(cell.value, book.datemode)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    return cell.value


def _formulas(book: Any, sheet: Any) -> Iterator[tuple[Place, str]]:
    """Yield each formula with its place. xlrd keeps only their values, so the records are read again."""
    code = None
    at = book._sh_abs_posn[sheet.number]
    own: dict[Place, bytes] = {}
    shared: dict[bytes, bytes] = {}
    while code != _END:
        code, size = struct.unpack_from("<HH", book.mem, at)
        body = book.mem[at + 4 : at + 4 + size]
        at = at + 4 + size
        if code == _FORMULA:
            latest = body[:4]
            own[struct.unpack("<HH", latest)] = body[22:]
        elif code == _SHARED_FORMULA:
            shared[latest] = body[10:]
    for (row, column), tokens in own.items():
        kind = FMLA_TYPE_CELL
        if tokens[0] == _POINTS_TO_SHARED:
            kind = FMLA_TYPE_SHARED
            tokens = shared.get(tokens[1:5], b"")
        if tokens:
            yield (row + 1, column), decompile_formula(book, tokens, len(tokens), kind, row, column) or ""
