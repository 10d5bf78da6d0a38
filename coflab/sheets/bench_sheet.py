"""Writing the workbooks that go to the bench: a round's sheet, and a plate's."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.plates import BLANK, REFERENCE, TEST, MappedWell, PlateMap
from coflab.domain.units import RATE_UNIT
from coflab.errors import LabError
from coflab.sheets.writing import Cell, check_replaceable, new_workbook, write_cell

SIMULATED = "SIMULATED: a demonstration, with no real measurement"

_FILL_IN = "Fill in the yellow cells, save, and run lab import on this file. A blank result stays pending."

# Sizes in pixels. A column's width is set in characters, and a row's height in points.
_CHARACTER = 7
_LINE = 20
_POINT = 4 / 3
_FILL = 0.8  # The share of a column's width that wrapped 12-point text uses.
_DRAWING = (196, 150)
_MARGIN = 4
_RECIPE_WIDTH = 30
_TALLEST_ROW = 545
_A4 = 9  # Excel's number for that paper size.
_PAGE_WIDTH = 100  # In characters at full size.
_SMALLEST_PRINT = 0.5  # As a share of full size.
_HEADER_ROW = 6

# A plate's sheet.
RESULT_HEADING = "quick result"
_PLATE_FILL_IN = (
    'Fill in the yellow cells, with "no solid" where none formed. Then run lab import on this file.'
)
_FIRST_ROW = 4  # Of a table, under the title and its sentences.
_TITLE_LENGTH = 40  # Of the monomers' names in a well of the map.


@dataclass(frozen=True)
class Portion:
    """One component of a synthesis, and how much of it to weigh."""

    role: str
    name: str
    smiles: str
    png: bytes | None = None
    mmol: float | None = None
    mg: float | None = None


@dataclass(frozen=True)
class BenchRow:
    """One candidate to make, or one assay to run on a powder that exists."""

    id: str
    linkage: str
    net: str
    reason: str
    prediction: str
    portions: list[Portion]
    recipe: str = ""  # Where to start from, with its amounts.
    sample: str = ""
    assay: Conditions | None = None  # Of a powder that exists, so there is nothing to make.
    cycle: int | None = None
    first_peak: str = ""  # Where PXRD should show it, in a sentence.


@dataclass(frozen=True)
class ShoppingRow:
    """One monomer that the round needs, with its amount and whether it has to be bought."""

    monomer: str
    name: str
    smiles: str
    mg: float | None
    status: str
    price: float | None
    lead_days: float | None
    used_in: str


@dataclass(frozen=True)
class BenchSheet:
    """Everything that the workbook of one round shows."""

    campaign: str
    round: int
    scale: str
    conditions: str
    simulated: bool
    rows: list[BenchRow]
    shopping: list[ShoppingRow]
    pool: bool = False
    result: str = ""  # The heading of the first objective, if it is not the usual one.
    objectives: Sequence[str] = ()  # The headings of the other objectives.
    recipes: str = ""  # What the recipes' amounts rest on.


class _Drawing(NamedTuple):
    png: bytes
    caption: str


class _Column(NamedTuple):
    heading: str
    width: int
    style: str
    cells: Sequence[Cell | _Drawing]

    @property
    def is_entry(self) -> bool:
        """Whether it is one of the yellow columns, which the chemist fills in."""
        return self.style.startswith("entry")


def write_bench_sheet(path: str | Path, sheet: BenchSheet, *, force: bool = False) -> None:
    """Write the bench sheet as an xlsx file, with a shopping list if anything is to be made."""
    if Path(path).suffix.lower() != ".xlsx":
        raise LabError(f"A bench sheet is a workbook, which {path} is not.", "End the name with .xlsx.")
    with new_workbook(Path(path), force=force) as book:
        styles = _bench_styles(book)
        instruction = _FILL_IN
        if not sheet.pool:
            instruction += " Leave a condition blank if it was the standard one."
        printed, unprinted = _bench_columns(sheet)
        page = _bench_page(
            book, styles, "Bench sheet", sheet, [sheet.scale, sheet.recipes, sheet.conditions, instruction]
        )
        _write_columns(page, styles, printed + unprinted, len(printed))
        _break_page(page, printed)
        if any(row.assay is None for row in sheet.rows):
            page = _bench_page(book, styles, "Shopping list", sheet, [sheet.scale])
            shopping = _shopping_columns(sheet.shopping)
            _write_columns(page, styles, shopping, len(shopping))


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


def _bench_columns(sheet: BenchSheet) -> tuple[list[_Column], list[_Column]]:
    """Return the columns to print, and the columns of SMILES, which are not printed.

    Apart from the id and the columns to fill in, the headings are worded so that an import takes no result
    from them.
    """
    rows = sheet.rows
    columns = [_Column("id", 13, "id", [row.id for row in rows])]
    smiles = []
    for role in dict.fromkeys(portion.role for row in rows for portion in row.portions):
        portions = [
            next((part for part in row.portions if part.role == role), Portion(role, "", "")) for row in rows
        ]
        drawn = [_drawing_or_name(portion) for portion in portions]
        columns.append(_Column(f"which {role}", _DRAWING[0] // _CHARACTER, "caption", drawn))
        if any(portion.mg is not None or portion.mmol is not None for portion in portions):
            columns.append(_Column(f"mg of {role}", 8, "weight", [portion.mg for portion in portions]))
            columns.append(_Column(f"mmol of {role}", 8, "amount", [portion.mmol for portion in portions]))
        if any(portion.smiles for portion in portions):
            if sheet.pool:
                heading = f"SMILES of {role}"
            else:
                heading = f"{role} SMILES"
            smiles.append(_Column(heading, 45, "small", [portion.smiles for portion in portions]))
    # An import passes over what a column says of gases and liquids only if it is headed as the synthesis's.
    columns.append(_Column("about this synthesis or assay", 24, "prose", [_about(row) for row in rows]))
    if any(row.recipe for row in rows):
        recipes = [row.recipe for row in rows]
        # A recipe of two steps may be too long for the tallest row that a spreadsheet allows.
        width = _RECIPE_WIDTH
        if any(_height(recipe, _RECIPE_WIDTH) >= _TALLEST_ROW for recipe in recipes):
            width *= 2
        columns.append(_Column("starting point of the synthesis", width, "prose", recipes))
    return columns + _entry_columns(sheet), smiles


def _drawing_or_name(portion: Portion) -> _Drawing | str:
    caption = portion.name or portion.smiles
    if portion.png:
        return _Drawing(portion.png, caption)
    return caption


def _entry_columns(sheet: BenchSheet) -> list[_Column]:
    """Return the yellow columns, which the chemist fills in.

    Those for words are formatted as text, so that a sample such as 3-1 does not turn into a date, nor a note
    into a formula.
    """
    rows = sheet.rows
    blank = [None] * len(sheet.rows)
    columns = [_Column("sample", 9, "entry text", [row.sample or None for row in rows])]
    if not sheet.pool and any(row.assay is None for row in rows):
        columns += [_Column("recipe used", 24, "entry text", blank), _Column("PXRD", 11, "entry text", blank)]
    if any(row.cycle for row in rows):
        columns.append(_Column("cycle", 5, "entry", [row.cycle for row in rows]))
    if sheet.pool:
        usual_heading = "value"
    else:
        usual_heading = f"rate ({RATE_UNIT})"
    columns.append(_Column(sheet.result or usual_heading, 11, "entry", blank))
    columns += [_Column(heading, 9, "entry", blank) for heading in sheet.objectives]
    columns.append(_Column("failed? why", 9, "entry text", blank))
    if not sheet.pool:
        assays = [row.assay or Conditions() for row in rows]
        columns += [
            _Column("agent", 10, "entry", [assay.liquid for assay in assays]),
            _Column("agent fraction (%)", 7, "entry", blank),
            _Column("gas", 5, "entry", [assay.gas for assay in assays]),
            _Column("pH", 4, "entry", [assay.ph for assay in assays]),
            _Column("light", 7, "entry text", [assay.light for assay in assays]),
            _Column("loading (g/L)", 7, "entry", [assay.loading for assay in assays]),
            _Column("cocatalyst", 9, "entry text", [assay.promoter for assay in assays]),
        ]
        if any(assay.water for assay in assays):
            columns.append(_Column("water", 9, "entry text", [assay.water for assay in assays]))
        if any(assay.other for assay in assays):
            columns.append(_Column("other conditions", 14, "entry text", [assay.other for assay in assays]))
    return [*columns, _Column("note", 18, "entry text", blank)]


def _about(row: BenchRow) -> str:
    lines = [", ".join(filter(None, [row.linkage, row.net])), row.first_peak]
    if row.prediction:
        lines.append(f"Predicted: {row.prediction}")
    lines.append(row.reason)
    return "\n".join(filter(None, lines))


def _shopping_columns(rows: list[ShoppingRow]) -> list[_Column]:
    return [
        _Column("monomer", 10, "id", [row.monomer for row in rows]),
        _Column("name", 40, "text", [row.name for row in rows]),
        _Column("needed (mg)", 10, "tenths", [row.mg for row in rows]),
        _Column("status", 13, "text", [row.status for row in rows]),
        _Column("price", 9, "hundredths", [row.price for row in rows]),
        _Column("lead time (days)", 10, "centred", [row.lead_days for row in rows]),
        _Column("used in", 24, "text", [row.used_in for row in rows]),
        _Column("SMILES", 50, "small", [row.smiles for row in rows]),
    ]


def _bench_styles(book: Any) -> dict[str, Any]:
    cell = {"border": 1, "border_color": "#999999", "valign": "vcenter", "text_wrap": True, "font_size": 12}
    entry = cell | {"bg_color": "#FFF9DB", "align": "center"}
    styles = {
        "title": {"bold": True, "font_size": 16},
        "sentence": {"font_size": 12},
        "warning": {"bold": True, "font_size": 16, "font_color": "#C00000"},
        "heading": cell | {"bold": True, "font_size": 10, "bg_color": "#E4E8EE"},
        "entry heading": cell | {"bold": True, "font_size": 10, "bg_color": "#FFE680"},
        "id": cell | {"bold": True},
        "caption": cell | {"align": "center", "valign": "bottom", "font_size": 11},
        "weight": cell | {"align": "center", "bold": True, "font_size": 14, "num_format": "0.0"},
        "amount": cell | {"align": "center", "num_format": "0.000#"},
        "text": cell,
        "prose": cell | {"font_size": 11},
        "small": cell | {"font_size": 8, "font_color": "#555555"},
        "centred": cell | {"align": "center"},
        "tenths": cell | {"align": "center", "num_format": "0.0"},
        "hundredths": cell | {"align": "center", "num_format": "0.00"},
        "entry": entry,
        "entry text": entry | {"num_format": "@"},
    }
    return {name: book.add_format(style) for name, style in styles.items()}


def _bench_page(book: Any, styles: dict[str, Any], name: str, sheet: BenchSheet, sentences: list[str]) -> Any:
    """Add a worksheet that is set up for printing, with its title and `sentences` above the table."""
    page = _landscape_worksheet(book, name, bottom_margin=0.6)
    title, style = f"{name}, round {sheet.round}", styles["title"]
    if sheet.simulated:
        title, style = f"{title} ({SIMULATED})", styles["warning"]
    write_cell(page, 0, 0, title, style)
    page.set_row(0, 24)
    for row, sentence in enumerate(filter(None, [f"coflab campaign: {sheet.campaign}", *sentences]), 1):
        write_cell(page, row, 0, sentence, styles["sentence"])
    page.set_footer(f"&L{title}&RPage &P of &N")
    page.repeat_rows(_HEADER_ROW)
    return page


def _write_columns(page: Any, styles: dict[str, Any], columns: list[_Column], printed: int) -> None:
    count = len(columns[0].cells)
    page.set_row(_HEADER_ROW, max(_height(column.heading, column.width) for column in columns) / _POINT)
    for row in range(count):
        height = max(_height(column.cells[row], column.width) for column in columns[:printed])
        page.set_row(_HEADER_ROW + 1 + row, height / _POINT)
    for place, column in enumerate(columns):
        page.set_column(place, place, column.width)
        heading = styles["heading"]
        if column.is_entry:
            heading = styles["entry heading"]
        write_cell(page, _HEADER_ROW, place, column.heading, heading)
        for row, cell in enumerate(column.cells, _HEADER_ROW + 1):
            if isinstance(cell, _Drawing):
                _draw(page, row, place, cell.png)
                cell = cell.caption
            write_cell(page, row, place, cell, styles[column.style])
    page.print_area(0, 0, _HEADER_ROW + count, printed - 1)
    page.freeze_panes(_HEADER_ROW + 1, 1)


def _break_page(page: Any, columns: list[_Column]) -> None:
    """Give the yellow columns a page of their own, if one page would make the print too small."""
    widths = [column.width for column in columns]
    if _PAGE_WIDTH / sum(widths) < _SMALLEST_PRINT:
        fold = next(at for at, column in enumerate(columns) if column.is_entry)
        widest = max(sum(widths[:fold]), widths[0] + sum(widths[fold:]))
        page.set_print_scale(min(max(100 * _PAGE_WIDTH // widest, 10), 100))
        page.set_v_pagebreaks([fold])
        page.repeat_columns(0)
        page.print_across()


def _height(cell: object, width: int) -> int:
    """Return the pixels that a cell needs. Spreadsheets fit a row to wrapped text only once it is edited."""
    if isinstance(cell, _Drawing):
        return min(_DRAWING[1] + _height(cell.caption, width), _TALLEST_ROW)
    text = cell if isinstance(cell, str) else ""
    lines = sum(max(1, math.ceil(len(line) / (width * _FILL))) for line in text.split("\n"))
    return min(lines * _LINE + 2 * _MARGIN, _TALLEST_ROW)


def _draw(page: Any, row: int, column: int, png: bytes) -> None:
    """Put the drawing at the top of its cell, above the caption."""
    from xlsxwriter.image import Image

    image = Image(io.BytesIO(png))
    width = image.width * 96 / image.x_dpi
    height = image.height * 96 / image.y_dpi
    scale = min((_DRAWING[0] - 2 * _MARGIN) / width, (_DRAWING[1] - 2 * _MARGIN) / height)
    left = (_DRAWING[0] - width * scale) / 2 + 2
    top = (_DRAWING[1] - height * scale) / 2
    options = {"x_scale": scale, "y_scale": scale, "x_offset": left, "y_offset": top, "object_position": 1}
    page.insert_image(row, column, image, options)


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
    page = _landscape_worksheet(book, name, bottom_margin=0.5)
    write_cell(page, 0, 0, title, styles["title"])
    for row, sentence in enumerate(sentences, 1):
        write_cell(page, row, 0, sentence)
    page.set_row(0, 24)
    return page


def _landscape_worksheet(book: Any, name: str, *, bottom_margin: float) -> Any:
    """Add a worksheet that prints one A4 page wide, with no gridlines. The margin is in inches."""
    page = book.add_worksheet(name)
    page.set_landscape()
    page.set_paper(_A4)
    page.set_margins(left=0.4, right=0.4, top=0.5, bottom=bottom_margin)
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
