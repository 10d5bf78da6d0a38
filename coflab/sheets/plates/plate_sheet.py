"""The workbook of one or more plates: maps to print, stocks to make up, and a list to pipette and fill in."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from coflab.domain.plates import BLANK, REFERENCE, TEST, MappedWell, PlateMap
from coflab.errors import LabError
from coflab.sheets.bench_sheet import SIMULATED
from coflab.sheets.export import Cell, new_workbook, write_cell
from coflab.sheets.safe_writing import check_replaceable

RESULT_HEADING = "quick result"
_PLATE_FILL_IN = (
    'Fill in the yellow cells, with "no solid" where none formed. Then run lab import on this file.'
)
_A4 = 9  # Excel's number for that paper size.
_FIRST_ROW = 4  # Of a table, under the title and its sentences.
_TITLE_LENGTH = 40  # Of the monomers' names in a well of the map.


def check_plate_sheet(path: Path, *, force: bool) -> None:
    """Refuse a path that the workbook could not be written to, before any plate is stored."""
    if path.suffix.lower() != ".xlsx":
        raise LabError(f"A plate's sheet is a workbook, which {path} is not.", "End the name with .xlsx.")
    check_replaceable([path], force=force)


def write_plate_sheet(
    path: Path, plates: Sequence[PlateMap], campaign: str, *, simulated: bool, force: bool = False
) -> None:
    """Write a map of each plate and its stocks, and then one list of all the wells."""
    with new_workbook(path, force=force) as book:
        styles = _plate_styles(book)

        def page(name: str, title: str, *sentences: str) -> Any:
            if simulated:
                title += f" ({SIMULATED})"
            return _plate_page(book, styles, name, title, [f"coflab campaign: {campaign}", *sentences])

        for plate in plates:
            _write_map(page(f"Map {plate.plate}", plate.title, plate.basis), styles, plate)
            if plate.stocks:
                title = f"Stock solutions for plate {plate.plate}"
                _write_table(page(f"Stocks {plate.plate}", title, plate.basis), styles, _stock_rows(plate))
        title = f"Wells of plate {', '.join(str(plate.plate) for plate in plates)}"
        width = max(len(well.aliquots) for plate in plates for well in plate.wells)
        rows = [_well_row(plate, well, width) for plate in plates for well in plate.wells]
        _write_table(page("Quick tests", title, _PLATE_FILL_IN), styles, rows)


def _stock_rows(plate: PlateMap) -> list[dict[str, Cell]]:
    return [
        {
            "monomer id": stock.monomer,
            "called": stock.name,
            "weigh (mg)": stock.mg,
            "make up to (mL)": stock.ml,
            "mM": stock.millimolar,
            "goes into": stock.wells,
            "remark": stock.remark,
            "SMILES": stock.smiles,
        }
        for stock in plate.stocks
    ]


def _well_row(plate: PlateMap, well: MappedWell, width: int) -> dict[str, Cell]:
    """Return a well's row, with `width` pairs of columns for its stocks."""
    row: dict[str, Cell] = {"plate": plate.plate, "well": well.well, "id": well.label, "role": well.role}
    for place in range(width):
        name = microlitres = None
        if place < len(well.aliquots):
            name, microlitres = well.aliquots[place].name, well.aliquots[place].ul
        row[f"stock {place + 1}"] = name
        row[f"µL of stock {place + 1}"] = microlitres
    if width:
        row["µL of solvent"] = well.solvent_ul
    else:
        row["what"] = well.title
    return row | {"tier": plate.tier, "unit": plate.unit, RESULT_HEADING: None, "note": None}


def _plate_styles(book: Any) -> dict[str, Any]:
    cell = {"border": 1, "border_color": "#999999", "valign": "vcenter", "text_wrap": True}
    well = cell | {"align": "center", "font_size": 9}
    styles = {
        "title": {"bold": True, "font_size": 16},
        "heading": cell | {"bold": True, "align": "center", "bg_color": "#E4E8EE"},
        "cell": cell,
        "entry": cell | {"bg_color": "#FFF9DB"},
        TEST: well,
        REFERENCE: well | {"bold": True, "bg_color": "#CFE4F3"},
        BLANK: well | {"italic": True, "bg_color": "#E6E6E6"},
    }
    return {name: book.add_format(style) for name, style in styles.items()}


def _plate_page(book: Any, styles: dict[str, Any], name: str, title: str, sentences: list[str]) -> Any:
    """Add a worksheet that prints one page wide, with a title and sentences at its top."""
    page = book.add_worksheet(name)
    write_cell(page, 0, 0, title, styles["title"])
    for row, sentence in enumerate(sentences, 1):
        write_cell(page, row, 0, sentence)
    page.set_row(0, 24)
    page.set_landscape()
    page.set_paper(_A4)
    page.set_margins(left=0.4, right=0.4, top=0.5, bottom=0.5)
    page.fit_to_pages(1, 0)
    page.hide_gridlines(2)
    return page


def _write_map(page: Any, styles: dict[str, Any], plate: PlateMap) -> None:
    page.fit_to_pages(1, 1)
    page.set_column(0, 0, 3)
    page.set_column(1, plate.columns, 13)
    for column in range(1, plate.columns + 1):
        write_cell(page, _FIRST_ROW, column, column, styles["heading"])
    for row, (letter, wells) in enumerate(plate.grid(), _FIRST_ROW + 1):
        page.set_row(row, 54)
        write_cell(page, row, 0, letter, styles["heading"])
        for column, well in enumerate(wells, 1):
            if not well:
                write_cell(page, row, column, None, styles[TEST])
                continue
            lines = [well.label, well.title[:_TITLE_LENGTH]]
            if well.role == REFERENCE:
                lines.append(REFERENCE)
            write_cell(page, row, column, "\n".join(lines), styles[well.role])


def _write_table(page: Any, styles: dict[str, Any], rows: list[dict[str, Cell]]) -> None:
    for column, heading in enumerate(rows[0]):
        if heading in (RESULT_HEADING, "note"):
            width, style = 16, styles["entry"]
        else:
            longest = max(len(str(row[heading] or "")) for row in rows)
            width, style = min(max(longest, len(heading)) + 2, 45), styles["cell"]
        page.set_column(column, column, width)
        write_cell(page, _FIRST_ROW, column, heading, styles["heading"])
        for place, row in enumerate(rows, _FIRST_ROW + 1):
            write_cell(page, place, column, row[heading], style)
    page.repeat_rows(_FIRST_ROW)
    page.freeze_panes(_FIRST_ROW + 1, 0)
