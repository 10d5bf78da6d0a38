"""Reading OpenDocument spreadsheets, through odfdo."""

import io
import re
from functools import cache
from itertools import product
from typing import Any

from odfdo import Document

from coflab import limits
from coflab.sheets.formats.cells import Cell, TextRun, Worksheet, from_runs
from coflab.sheets.formats.grid import too_many_rows

# A reference in a formula, such as [$Sheet1.A1:.B2].
_REFERENCE = re.compile(r"\[\$?('[^']*'|[^].]*)\.([^]:]+)(?::[^].]*\.([^]]+))?]")
_STRIKE = "style:text-properties/@style:text-line-through-style | */@style:text-line-through-type"
_FONT = "style:text-properties/@style:font-name"
_WIDEST = 16_384


def read_ods(name: str, data: bytes) -> list[Worksheet]:
    """Return the worksheets of an ods file. `name` is the file's, for messages."""
    document = Document(io.BytesIO(data))
    styles = _Styles(document)
    return [_worksheet(name, table, styles) for table in document.body.tables]


class _Styles:
    def __init__(self, document: Document) -> None:
        self._named = {style.get_attribute("style:name"): style for style in document.get_styles()}
        self.find = cache(self._find)
        self.number_format = cache(self._number_format)

    def is_struck(self, name: str | None, *, otherwise: bool = False) -> bool:
        line = self.find(name, _STRIKE)
        if line is None:
            return otherwise
        return line != "none"

    def run(self, text: str, name: str | None, cell_style: str | None) -> TextRun:
        position = self.find(name, "style:text-properties/@style:text-position") or ""
        font = self.find(name, _FONT) or self.find(cell_style, _FONT) or ""
        is_raised = re.match(r"super|[1-9]", position) is not None
        return TextRun(
            text=text,
            struck=self.is_struck(name, otherwise=self.is_struck(cell_style)),
            raised=is_raised,
            font=font,
        )

    def _find(self, name: str | None, path: str) -> str | None:
        """Return a property of the style, or of the style that it inherits from."""
        if name is None or name not in self._named:
            return None
        style = self._named[name]
        found = style.xpath(path)
        if found:
            return str(found[0])
        return self.find(style.get_attribute("style:parent-style-name"), path)

    def _number_format(self, name: str | None) -> str:
        """Return a cell style's number format, in Excel's notation."""
        return self._format_code(self.find(name, "@style:data-style-name"))

    def _format_code(self, name: str | None) -> str:
        style = self._named.get(name)
        if not style:
            return ""
        sections = []
        code = ""
        for part in style.children:
            if part.tag in ("number:text", "number:currency-symbol"):
                code += f'"{part.text}"'
            elif part.tag == "number:text-content":
                code += "@"
            elif part.tag in ("number:number", "number:scientific-number", "number:fraction"):
                code += "0" + "," * str(part.get_attribute("number:display-factor")).count("000")
            elif part.tag == "style:map":
                test = str(part.get_attribute("style:condition")).removeprefix("value()").replace("!=", "<>")
                applied = self._format_code(str(part.get_attribute("style:apply-style-name")))
                sections.append(f"[{test}]{applied}")
        return ";".join([*sections, code])


def _worksheet(name: str, table: Any, styles: _Styles) -> Worksheet:
    display = styles.find(table.style, "style:table-properties/@table:display")
    found = Worksheet(table.name, display == "false")
    spread = []
    for column in table.get_elements("descendant::table:table-column"):
        about = column.get_attribute("table:default-cell-style-name"), _is_hidden(column)
        spread += [about] * min(_count(column, "columns-repeated"), _WIDEST)
    found.hidden_columns = {place for place, (_, hidden) in enumerate(spread) if hidden}
    column_styles = [style for style, _ in spread] + [None] * _WIDEST
    line = 1
    filled = 0
    # A row or a cell stands for a run of like ones, often a million, so only filled runs are spread out.
    for row in table.get_elements("descendant::table:table-row"):
        lines = range(line, line + _count(row, "rows-repeated"))
        start = 0
        for cell in row.children:
            columns = range(start, min(start + _count(cell, "columns-repeated"), _WIDEST))
            start = columns.stop
            if cell.tag != "table:table-cell" or not (cell.children or cell.type or cell.formula):
                continue
            filled += len(lines) * len(columns)
            if len(lines) > limits.ROWS or filled > limits.CELLS:
                raise too_many_rows(name)
            own = cell.style or row.get_attribute("table:default-cell-style-name")
            for place in product(lines, columns):
                found.cells[place] = _cell(cell, own or column_styles[place[1]], styles)
            first = (line, columns.start)
            down = _count(cell, "rows-spanned") - 1
            across = _count(cell, "columns-spanned") - 1
            if down or across:
                found.merged.append((first, (line + down, columns.start + across)))
            if comment := cell.get_elements("office:annotation/text:p"):
                found.comments[first] = " ".join(paragraph.inner_text for paragraph in comment)
            if _is_hidden(row):
                found.hidden_lines.update(lines)
        line = lines.stop
    return found


def _is_hidden(element: Any) -> bool:
    return element.get_attribute("table:visibility") in ("collapse", "filter")


def _count(element: Any, what: str) -> int:
    return int(element.get_attribute(f"table:number-{what}") or 1)


def _cell(cell: Any, style: str | None, styles: _Styles) -> Cell:
    struck = styles.is_struck(style)
    formula = _REFERENCE.sub(_in_excel_notation, cell.formula or "")
    is_error = cell.get_attribute("calcext:value-type") == "error"
    if cell.type in ("float", "percentage", "currency") and not is_error:
        if cell.type == "percentage":
            code = "0%"
        else:
            code = styles.number_format(style)
        return Cell(float(cell.get_attribute("office:value")), code, formula, struck)
    if cell.type in ("date", "time", "boolean"):
        return Cell(cell.value, "", formula, struck)
    runs: list[TextRun] = []
    for paragraph in cell.get_elements("text:p"):
        text = paragraph.text
        if runs:
            text = f"\n{text}"
        runs.append(styles.run(text, None, style))
        for part in paragraph.children:
            runs.append(styles.run(str(part), part.get_attribute("text:style-name"), style))
            runs.append(styles.run(part.tail or "", None, style))
    if formula and not runs and not cell.type:
        return Cell(None, "", formula, struck)
    return from_runs(runs)._replace(formula=formula)


def _in_excel_notation(reference: re.Match[str]) -> str:
    title, cells, last = reference.groups()
    if last:
        cells += f":{last}"
    if title:
        return f"{title}!{cells}"
    return cells
