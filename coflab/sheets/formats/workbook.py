"""Workbooks as grids, whichever program saved them."""

import io
import zipfile
from collections import defaultdict
from itertools import product

from coflab import limits
from coflab.domain.numbers import not_a_number
from coflab.errors import LabError
from coflab.sheets.formats.cells import Formulas, Worksheet, shown
from coflab.sheets.formats.grid import HOLLOW, STRUCK, SUMMARY, Grid, Unusable, printable, too_many_rows

UNPACKED_BYTES = 5 * limits.FILE_BYTES  # A full table of limits.ROWS rows unpacks to less.


def read_workbook(name: str, data: bytes) -> tuple[str, list[Grid]]:
    """The format, and a grid for each worksheet."""
    try:
        kind, worksheets = _worksheets(name, data)
    except LabError:
        raise
    except Exception:  # Damage shows as errors of many kinds.
        cause = f"{name} is damaged, has a password or is not an xlsx, xls or ods workbook."
        raise LabError(cause, "Open it in a spreadsheet program and save it again as xlsx or CSV.") from None
    formulas = Formulas(worksheets)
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
    from coflab.sheets.formats.xlsx import read_xlsx

    return "xlsx", read_xlsx(name, data)


def _grid(name: str, sheet: Worksheet, formulas: Formulas) -> Grid:
    texts: dict[int, dict[int, str]] = defaultdict(dict)
    grid = Grid([], None, sheet.title, sheet.hidden, sheet.hidden_lines, sheet.hidden_columns)
    void = grid.void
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
                void[place] = HOLLOW
            elif verdict.doubt:
                cause = f"The formula that gives {text} counts the empty cell {verdict.doubt} as 0."
                text = Unusable.of(LabError(cause, "Fill that in, with 0 if it is meant."))
        texts[place[0]][place[1]] = text
    if len(texts) > limits.ROWS + 1:
        raise too_many_rows(name)
    width = max((max(row) + 1 for row in texts.values()), default=0)
    if width * len(texts) > limits.CELLS:
        raise LabError(
            f'Worksheet "{sheet.title}" of {name} is too large: {len(texts):,} rows of {width:,} columns.',
            "Delete any stray far-off cells, or copy the table into a new workbook.",
        )
    grid.rows.extend((line, [texts[line].get(at, "") for at in range(width)]) for line in sorted(texts))
    grid.comments.update({place: printable(text).strip() for place, text in sheet.comments.items()})
    last = max(texts, default=0)
    for (top, left), (bottom, right) in sheet.merged:
        lines = [line for line in range(top, min(bottom, last) + 1) if line in texts]
        for place in product(lines, range(left, min(right + 1, width))):
            grid.merged[place] = (left, texts.get(top, {}).get(left, ""))
            if (top, left) in void:
                void[place] = void[top, left]
    return grid
