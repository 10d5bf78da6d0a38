"""Workbooks: xlsx, and the older xls and ods."""

import datetime
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from html import unescape
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from coflab import limits
from coflab.errors import LabError
from coflab.tables.delimited import too_many_rows
from coflab.tables.grid import Grid, StoredNumber, UnsavedFormula, printable

UNPACKED_BYTES = 5 * limits.FILE_BYTES  # A full table of limits.ROWS rows unpacks to less.
# The reader holds the whole rectangle from A1, so one stray far-off cell could fill the memory.
CELLS = 15_000_000

_PERCENT_FORMATS = {"9", "10"}  # The built-in 0% and 0.00%.
_FILLED = re.compile(rb'c (?:[^>]*? )?r="([A-Z]+)([0-9]+)"[^>]*(?<!/)>(?!</)')
_CELL = re.compile(r"<(?:\w+:)?c (?P<attributes>[^>]*)(?<!/)>(?P<body>.*?)</(?:\w+:)?c>", re.DOTALL)
_FORMULA = re.compile(r"<(?:\w+:)?f\b[^>]*>([^<]*)")
_VALUE = re.compile(r"<(?:\w+:)?v\b[^>]*>([^<]*)")


class Workbook:
    """The worksheets of a workbook, each read when it is asked for."""

    def __init__(self, name: str, data: bytes) -> None:
        self._name = name
        self._parts: dict[str, str] = {}
        with self._reading():
            if data.startswith(b"PK"):
                self._zip = zipfile.ZipFile(io.BytesIO(data))
                if sum(part.file_size for part in self._zip.infolist()) > UNPACKED_BYTES:
                    raise LabError(
                        f"{name} unpacks to over {UNPACKED_BYTES // 10**6} MB, which is the limit. "
                        "Copy the table into a new workbook, or save it as CSV."
                    )
                if "xl/workbook.xml" in self._zip.namelist():
                    self._read_contents()
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.titles = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def grid(self, title: str) -> Grid:
        with self._reading():
            xml = self._zip.read(self._parts[title]) if self._parts else b""
            self._check_extent(title, xml)
            sheet = self._book.get_sheet_by_name(title)
            cells = sheet.to_python(skip_empty_area=False)
            table = [[] if row.count("") == len(row) else _texts(row) for row in cells]
            for row, column, text in self._hidden_facts(xml, table):
                table += [[] for _ in range(row + 1 - len(table))]
                table[row] += [""] * (column + 1 - len(table[row]))
                table[row][column] = text
            merged = {
                (row + 1, left): table[top][left]
                for (top, left), (bottom, _) in sheet.merged_cell_ranges or []
                if top < len(table) and left < len(table[top])
                for row in range(top + 1, min(bottom + 1, len(table)))
            }
        rows = [(line, cells) for line, cells in enumerate(table, 1) if any(cells)]
        if len(rows) > limits.ROWS + 1:
            raise too_many_rows(self._name)
        caution = (
            f"In {self._name}, a cell with an error may read as blank. Save it as xlsx to have that checked."
        )
        return Grid(rows, None, merged, () if self._parts else (caution,))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (LabError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException:  # Damage shows as errors of many kinds, the Rust reader's panics among them.
            raise LabError(
                f"{self._name} is damaged, has a password or is not a workbook. "
                "Open it in a spreadsheet program and save it again as xlsx or CSV."
            ) from None

    def _read_contents(self) -> None:
        """Find each worksheet's part of the zip, and the styles that show a percentage."""
        book = ElementTree.fromstring(self._zip.read("xl/workbook.xml"))
        links = ElementTree.fromstring(self._zip.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            self._parts[sheet.attrib["name"]] = posixpath.normpath(targets[link]).lstrip("/")
        # Programs that write formulas without working them out save 0 for each, and set this flag.
        self._uncalculated = any(c.get("fullCalcOnLoad") in ("1", "true") for c in book.iterfind("{*}calcPr"))
        self._percent_styles: set[str] = set()
        if "xl/styles.xml" in self._zip.namelist():
            styles = ElementTree.fromstring(self._zip.read("xl/styles.xml"))
            formats = _PERCENT_FORMATS | {
                custom.get("numFmtId")
                for custom in styles.iterfind("{*}numFmts/{*}numFmt")
                if "%" in re.sub(r'"[^"]*"|[\\_*].', "", custom.get("formatCode", ""))
            }
            cell_styles = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            self._percent_styles = {str(i) for i, style in cell_styles if style.get("numFmtId") in formats}

    def _check_extent(self, title: str, xml: bytes) -> None:
        # Up to column Z and row 499,999 always fits, so most files need no closer look.
        if not re.search(rb' r="[A-Z](?:[A-Z]|[0-9]{7}|[5-9][0-9]{5})', xml):
            return
        places = _FILLED.findall(xml)
        width = max((_column(letters.decode()) + 1 for letters in {place[0] for place in places}), default=0)
        height = max((int(place[1]) for place in places), default=0)
        if width * height > CELLS:
            raise LabError(
                f'Worksheet "{title}" of {self._name} spans {height:,} rows and {width:,} columns, which is '
                "too large. Delete any stray far-off cells, or copy the table into a new workbook."
            )

    def _hidden_facts(self, xml: bytes, table: list[list[str]]) -> Iterator[tuple[int, int, str]]:
        """The row, column and text of cells that calamine misreports: errors, formulas and percentages."""
        if not xml:
            return
        signs = [b't="e"', b"<f", b":f>", *(f' s="{style}"'.encode() for style in self._percent_styles)]
        if not any(sign in xml for sign in signs):
            return
        for cell in _CELL.finditer(xml.decode()):
            formula = _FORMULA.search(cell["body"])
            attributes = dict(re.findall(r'(\w+)="([^"]*)"', cell["attributes"]))
            kind, percent = attributes.get("t", "n"), attributes.get("s") in self._percent_styles
            place = re.fullmatch(r"([A-Z]+)([0-9]+)", attributes.get("r", ""))
            if not place or not (formula or percent or kind == "e"):
                continue
            row, column = int(place[2]) - 1, _column(place[1])
            saved = _VALUE.search(cell["body"])
            value = saved[1] if saved else None
            unsaved = value is None or (not value and kind != "str") or (value == "0" and self._uncalculated)
            if kind == "e":
                yield row, column, value or "#VALUE!"
            elif formula and unsaved:
                yield row, column, UnsavedFormula(f"={unescape(formula[1])}")
            elif percent and value and isinstance(table[row][column], StoredNumber):
                yield row, column, StoredNumber(f"{Decimal(table[row][column]).scaleb(2):f}%")


def _column(letters: str) -> int:
    """0 for A, 26 for AA."""
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _texts(row: Sequence[object]) -> list[str]:
    return [cell.strip() if type(cell) is str and cell.isprintable() else _text(cell) for cell in row]


def _text(cell: object) -> str:
    if type(cell) in (float, int):
        return StoredNumber(repr(cell).removesuffix(".0"))
    if isinstance(cell, str):
        return printable(cell).replace("\r\n", "\n").strip()
    if isinstance(cell, datetime.timedelta):
        hours, seconds = divmod(round(cell.total_seconds()), 3600)
        return f"{hours}:{seconds // 60:02}:{seconds % 60:02}"
    return str(cell)
