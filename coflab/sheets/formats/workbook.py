"""Turning a workbook into grids, whichever program saved it, and checking what its formulas rest on.

Start at `read_workbook`. An xlsx file is read here with openpyxl, and the other formats in `xls.py` and
`ods.py`.
"""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import openpyxl
from defusedxml import ElementTree
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import get_column_letter, range_boundaries

from coflab import limits
from coflab.domain.spelling import SPREADSHEET_ERROR, not_a_number
from coflab.errors import LabError
from coflab.sheets.formats.cells import Cell, TextRun, Worksheet, from_runs, shown, shown_number
from coflab.sheets.formats.grid import (
    EMPTY_FORMULA,
    STRUCK,
    SUMMARY,
    Grid,
    Place,
    Unusable,
    printable,
    too_many_rows,
)

UNPACKED_BYTES = 5 * limits.FILE_BYTES  # A full table of limits.ROWS rows unpacks to less.

_ADDRESS = r"\$?[A-Z]{1,3}\$?[0-9]+"
# What a formula refers to: a range, maybe on another worksheet, or a table's column in the same row.
_REFERENCE = re.compile(
    rf"\"[^\"]*\"|(?:'?(?P<title>(?<=')[^']+|[\w.]+)'?!)?(?<!\w)(?P<range>{_ADDRESS}(?::{_ADDRESS})?)(?![\w(])"
    r"|\[(?:\[#This Row],\s*|@)\[?(?P<heading>[^]]+)"
)
# A formula that tests its inputs has allowed for empty ones.
_TESTS_INPUT = re.compile(r"\b(IFS?|ISBLANK|ISNUMBER)\(", re.IGNORECASE)
_SKIPS_BLANKS = re.compile(r"\b(SUM|AVERAGE|MEDIAN|MIN|MAX|STDEV[.\w]*)\(", re.IGNORECASE)
_DEEPEST = 30  # Formulas followed through one another, which also ends a circular reference.

_LONG = 40 * limits.ROWS  # Bytes that a worksheet of too many rows takes at the least.


class _FormulaCheck(NamedTuple):
    """What following a formula to its inputs has shown."""

    empty: bool = False  # The cell holds nothing, or a formula over nothing.
    # The address of an empty cell that was taken for 0 on the way to a value that looks real.
    taken_for_zero: str = ""


def read_workbook(name: str, data: bytes) -> tuple[str, list[Grid]]:
    """Return the format ("xlsx", "xls" or "ods"), and a grid for each worksheet."""
    try:
        kind, worksheets = _worksheets(name, data)
    except LabError:
        raise
    except Exception:  # Damage shows as errors of many kinds.
        cause = f"{name} is damaged, has a password or is not an xlsx, xls or ods workbook."
        raise LabError(cause, "Open it in a spreadsheet program and save it again as xlsx or CSV.") from None
    formulas = _Formulas(worksheets)
    return kind, [_grid(name, worksheet, formulas) for worksheet in worksheets]


def _worksheets(name: str, data: bytes) -> tuple[str, list[Worksheet]]:
    if not data.startswith(b"PK"):
        from coflab.sheets.formats.xls import read_xls

        return "xls", read_xls(data)
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(part.file_size for part in archive.infolist()) > UNPACKED_BYTES:
        cause = f"{name} unpacks to over {UNPACKED_BYTES // 10**6} MB, which is the limit."
        raise LabError(cause, "Copy the table into a new workbook, or save it as CSV.")
    if "content.xml" in archive.namelist():
        from coflab.sheets.formats.ods import read_ods

        return "ods", read_ods(name, data)

    return "xlsx", _read_xlsx(name, data)


class _Formulas:
    """Finds the formulas whose saved values mean nothing, because their inputs are empty.

    A template that is filled down shows 0 or #DIV/0! in every row that has no data yet. Those are not
    results.
    """

    def __init__(self, worksheets: list[Worksheet]) -> None:
        self._sheets = {sheet.title: sheet for sheet in worksheets}
        self._known: dict[tuple[str, Place], _FormulaCheck] = {}
        self._extent = cache(self._last_place)
        self._columns = cache(self._columns_by_text)

    def verdict(self, title: str, place: Place, depth: int = 0) -> _FormulaCheck:
        """Return whether the cell is in effect empty, or rests on an empty cell that was taken for 0."""
        cell = self._sheets[title].cells.get(place)
        if cell is None or cell.value == "":
            return _FormulaCheck(empty=True)
        if not cell.formula or depth > _DEEPEST:
            return _FormulaCheck()
        if (title, place) not in self._known:
            self._known[title, place] = self._judge(title, place, depth + 1)
        return self._known[title, place]

    def sums_its_column(self, title: str, place: Place) -> bool:
        """Return whether the cell is a sum, a mean or the like of cells in its own column alone."""
        formula = self._sheets[title].cells[place].formula
        if not _SKIPS_BLANKS.search(formula):
            return False
        inputs = self._inputs(title, place[0], formula)
        spans = {(source, first[1], last[1]) for source, first, last in inputs}
        return spans == {(title, place[1], place[1])}

    def _judge(self, title: str, place: Place, depth: int) -> _FormulaCheck:
        value, _, formula, _ = self._sheets[title].cells[place]
        lacking = ""
        in_row = []
        taken_for_zero = ""
        for source, first, last in self._inputs(title, place[0], formula):
            bottom, right = map(min, last, self._extent(source))
            cells = product(range(first[0], bottom + 1), range(first[1], right + 1))
            verdicts = (self.verdict(source, cell, depth) for cell in cells)
            found = next((verdict for verdict in verdicts if not verdict.empty), _FormulaCheck(empty=True))
            taken_for_zero = taken_for_zero or found.taken_for_zero
            if found.empty:
                lacking = lacking or f"{get_column_letter(first[1] + 1)}{first[0]}"
            if first[0] == place[0] or source != title:
                in_row.append(found.empty)
        if not lacking:
            return _FormulaCheck(taken_for_zero=taken_for_zero)
        is_number = isinstance(value, int | float)
        if (isinstance(value, int | float) and value <= 0) or SPREADSHEET_ERROR.fullmatch(str(value)):
            return _FormulaCheck(empty=True)
        if _TESTS_INPUT.search(formula):
            return _FormulaCheck()
        if in_row and all(in_row):
            return _FormulaCheck(empty=True)
        if is_number and not _SKIPS_BLANKS.search(formula):
            taken_for_zero = lacking
        return _FormulaCheck(taken_for_zero=taken_for_zero)

    def _inputs(self, title: str, line: int, formula: str) -> Iterator[tuple[str, Place, Place]]:
        """Yield the worksheet and the corners of each range that the formula names."""
        for reference in _REFERENCE.finditer(formula):
            source = reference["title"] or title
            if reference["range"] and source in self._sheets:
                left, top, right, bottom = range_boundaries(reference["range"])
                yield source, (top, left - 1), (bottom, right - 1)
            elif reference["heading"] and reference["heading"] in self._columns(title):
                place = line, self._columns(title)[reference["heading"]]
                yield title, place, place

    def _last_place(self, title: str) -> tuple[int, ...]:
        return tuple(map(max, zip((0, 0), *self._sheets[title].cells, strict=True)))

    def _columns_by_text(self, title: str) -> dict[object, int]:
        return {cell.value: column for (_, column), cell in reversed(self._sheets[title].cells.items())}


def _grid(name: str, sheet: Worksheet, formulas: _Formulas) -> Grid:
    texts, void = _cell_texts(sheet, formulas)
    if len(texts) > limits.ROWS + 1:
        raise too_many_rows(name)
    width = max((max(row) + 1 for row in texts.values()), default=0)
    if width * len(texts) > limits.CELLS:
        raise LabError(
            f'Worksheet "{sheet.title}" of {name} is too large: {len(texts):,} rows of {width:,} columns.',
            "Delete any stray far-off cells, or copy the table into a new workbook.",
        )
    merged = {}
    last = max(texts, default=0)
    for (top, left), (bottom, right) in sheet.merged:
        lines = [line for line in range(top, min(bottom, last) + 1) if line in texts]
        for place in product(lines, range(left, min(right + 1, width))):
            merged[place] = (left, texts.get(top, {}).get(left, ""))
            if (top, left) in void:
                void[place] = void[top, left]
    return Grid(
        rows=[(line, tuple(texts[line].get(at, "") for at in range(width))) for line in sorted(texts)],
        title=sheet.title,
        hidden=sheet.hidden,
        hidden_lines=sheet.hidden_lines,
        hidden_columns=sheet.hidden_columns,
        merged=merged,
        void=void,
        comments={place: printable(text).strip() for place, text in sheet.comments.items()},
    )


def _cell_texts(sheet: Worksheet, formulas: _Formulas) -> tuple[dict[int, dict[int, str]], dict[Place, str]]:
    """Return each filled cell's text by line and column, and the reason for each cell that does not count."""
    texts: dict[int, dict[int, str]] = defaultdict(dict)
    void: dict[Place, str] = {}
    for place, cell in sheet.cells.items():
        text = shown(cell)
        if cell.formula and cell.value is None:
            text = Unusable.of(not_a_number(f"={cell.formula.partition('=')[2]}"))
        if not text:
            continue
        if cell.struck:
            void[place] = STRUCK
        elif cell.formula and formulas.sums_its_column(sheet.title, place):
            void[place] = SUMMARY
        elif cell.formula:
            verdict = formulas.verdict(sheet.title, place)
            if verdict.empty:
                void[place] = EMPTY_FORMULA
            elif verdict.taken_for_zero:
                cause = f"The formula that gives {text} counts the empty cell {verdict.taken_for_zero} as 0."
                text = Unusable.of(LabError(cause, "Fill that in, with 0 if it is meant."))
        texts[place[0]][place[1]] = text
    return texts, void


def _read_xlsx(name: str, data: bytes) -> list[Worksheet]:
    """Return the worksheets of an xlsx file. `name` is the file's, for messages."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if any(part.file_size > _LONG for part in archive.infolist()):
        heights = [sheet.max_row or 0 for sheet in _load_xlsx(data, read_only=True).worksheets]
        if max(heights) > limits.ROWS + limits.HEADER_ROWS:
            raise too_many_rows(name)
    book = _load_xlsx(data, rich_text=True)
    # The cells that exist: iterating over rows would create every one up to the farthest.
    has_formulas = any(cell.data_type == "f" for sheet in book.worksheets for cell in sheet._cells.values())
    saved = book
    if has_formulas:
        saved = _load_xlsx(data, data_only=True)
    # Programs that write formulas without working them out save 0 for each, and set this flag.
    settings = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}calcPr")
    stand_in = None
    if any(setting.get("fullCalcOnLoad") in ("1", "true") for setting in settings):
        stand_in = 0
    return [_xlsx_worksheet(sheet, saved[sheet.title], stand_in) for sheet in book.worksheets]


def _load_xlsx(data: bytes, **options: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # Of features that it would lose on saving.
        return openpyxl.load_workbook(io.BytesIO(data), keep_links=False, **options)


def _xlsx_worksheet(sheet: Any, saved: Any, stand_in: int | None) -> Worksheet:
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
            found.cells[place] = from_runs([_text_run(run, font) for run in value])
        elif isinstance(value, str) and font.name == "Symbol":
            found.cells[place] = from_runs([_text_run(value, font)])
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


def _text_run(run: Any, cell_font: Any) -> TextRun:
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
