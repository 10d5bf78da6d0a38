"""Finding the header among a grid's first rows, and joining one that takes several."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from coflab import limits
from coflab.domain.spelling import is_blank, keyword, plain
from coflab.domain.units import looks_like_unit
from coflab.sheets.formats.grid import Grid
from coflab.sheets.table.headings import Column, Layout, recognise, unit_within

_WIDEST = 2_000
_SAMPLED = 30  # Rows under a header that show what its columns hold.
_NUMBER = re.compile(r"[<>~-]? ?[0-9.,]+( |$)")
# A group of columns that hold someone else's numbers, or the model's.
_NOT_MEASURED = re.compile(r"(?i)\b(predict|expected|target|lit\b|literature|published|reported)")


@dataclass(frozen=True)
class Header:
    start: int  # Among the grid's rows.
    stop: int
    headings: list[str]
    columns: list[Column]

    @property
    def keys(self) -> set[str]:
        return {column.field.key for column in self.columns}

    def merit(self, layout: Layout) -> tuple[bool, int, int]:
        return layout.usable(self.keys), len(self.columns), sum(map(bool, self.headings))


NO_HEADER = Header(0, 0, [], [])


def find_header(grid: Grid, layout: Layout) -> Header:
    """The first row that will do as a header, or else the one that comes nearest."""
    by_headings = _search(grid, layout, lambda header: header)
    if layout.usable(by_headings.keys):
        return _completed(grid, by_headings, layout)
    by_contents = _search(grid, layout, lambda header: _completed(grid, header, layout))
    is_named = by_contents.keys & set(layout.identities)
    return by_contents if is_named else by_headings


def _search(grid: Grid, layout: Layout, complete: Callable[[Header], Header]) -> Header:
    best = NO_HEADER
    for index in range(min(len(grid.rows), limits.HEADER_ROWS)):
        found = layout.usable(best.keys)
        # A title, or the row of group names just above the header, can pass for one.
        if found and index > best.stop and len(best.columns) > 1:
            break
        header = complete(_header_at(grid, index, layout))
        if found and index > best.stop and set(header.columns) >= set(best.columns):
            break  # A second table: what lies above it is data, not a title.
        compared = 2 if found else 3
        if header.merit(layout)[:compared] > best.merit(layout)[:compared]:
            best = header
    return best


def _header_at(grid: Grid, index: int, layout: Layout) -> Header:
    header = _recognised(index, index + 1, _cells(grid, index), layout)
    if index and header.keys & set(layout.identities) and _groups_above(grid, index, layout):
        joined = _joined(_cells(grid, index - 1), header.headings, layout)
        if joined != header.headings:
            header = _recognised(index - 1, index + 1, joined, layout)
    if header.stop < len(grid.rows) and _is_subheading(header, grid.rows[header.stop][1], layout):
        joined = _joined(header.headings, grid.rows[header.stop][1], layout)
        wider = _recognised(header.start, header.stop + 1, joined, layout)
        header = wider if len(wider.columns) >= len(header.columns) else header
    if header.stop < len(grid.rows) and (units := _units_under(header, grid.rows[header.stop][1])):
        with_units = list(map(_with_unit, header.headings, units))
        header = _recognised(header.start, header.stop + 1, with_units, layout)
    return header


def _completed(grid: Grid, header: Header, layout: Layout) -> Header:
    """The header with the columns whose meaning shows only in the title above or the cells below."""
    return _with_unit_of_title(grid, _with_unheaded_ids(grid, header, layout), layout)


def _with_unheaded_ids(grid: Grid, header: Header, layout: Layout) -> Header:
    """Where no heading says which column holds the ids, find the one column whose cells do."""
    naming = [column for column in header.columns if column.field.key in layout.identities]
    if sum(map(bool, header.headings)) < 2 or any(
        c.field.exact or c.field.key not in ("id", "sample") for c in naming
    ):
        return header
    below = [cells for _, cells in grid.rows[header.stop : header.stop + _SAMPLED]]
    found = [
        Column(place, heading)
        for place, heading in enumerate(header.headings[:_WIDEST])
        if layout.holds_ids([cells[place] for cells in below if place < len(cells) and cells[place]])
    ]
    if len(found) != 1 or found[0].place in {column.place for column in header.columns}:
        return header
    is_data = layout.holds_ids([found[0].heading])
    # A blank heading may be a gap in a title, or in a row of units under the real header.
    is_gap = not found[0].heading and (header.start > 0 or header.stop > 1)
    if is_data or is_gap:
        return header
    ids = found[0]._replace(field=[field for field in layout.fields if field.key == "id"][-1])
    return replace(header, columns=sorted([*header.columns, ids], key=lambda column: column.place))


def _with_unit_of_title(grid: Grid, header: Header, layout: Layout) -> Header:
    """Under a title with the unit of the results, their columns may be headed by conditions alone."""
    if layout.usable(header.keys) or not header.keys & set(layout.identities):
        return header
    units = {layout.unit_in(cell) for _, cells in grid.rows[: header.start] for cell in cells[:2] if cell}
    units.discard("")
    if len(units) != 1:
        return header
    unit, headings = units.pop(), list(header.headings)
    for place, heading in enumerate(header.headings[:_WIDEST]):
        column = recognise(place, _with_unit(heading, unit), layout.fields)
        if column and column.field.reads and column.part and not heading.isdigit():
            headings[place] = column.heading
    changed = sum(new != old for new, old in zip(headings, header.headings, strict=True))
    if changed < 2:
        return header
    return _with_unheaded_ids(grid, _recognised(header.start, header.stop, headings, layout), layout)


def _cells(grid: Grid, index: int) -> list[str]:
    line, cells = grid.rows[index]
    return [cell or grid.merged.get((line, place), (0, ""))[1] for place, cell in enumerate(cells)]


def _recognised(start: int, stop: int, headings: list[str], layout: Layout) -> Header:
    found = (recognise(place, heading, layout.fields) for place, heading in enumerate(headings[:_WIDEST]))
    columns = [column for column in found if column]
    # Columns that were named by their number would make a header of any row.
    is_named = any(not re.fullmatch(r"column \d+", keyword(column.field.names)) for column in columns)
    return Header(start, stop, headings, columns if is_named else [])


def _groups_above(grid: Grid, index: int, layout: Layout) -> bool:
    """Whether the row above names groups of columns, and is no label with its value, such as "pH | 3"."""
    (above, cells), (line, _) = grid.rows[index - 1 : index + 1]
    if above != line - 1 or not any(cells[1:]):
        return False
    label = recognise(0, cells[0], layout.fields)
    is_labelled = cells[0] and (cells[0].endswith(":") or (cells[1] and not any(cells[2:])))
    return not is_labelled or bool(label and label.field.key in layout.identities and ":" not in cells[0])


def _is_subheading(header: Header, cells: list[str], layout: Layout) -> bool:
    """Whether the row under a header names the columns that one heading spans: "mean, SD" or "1, 2, 3"."""
    filled = {place: cell for place, cell in enumerate(cells) if cell}
    naming = {column.place for column in header.columns if column.field.key in layout.identities}
    if not naming and any(column.field.reads for column in header.columns):
        naming = {0}  # Ids under an unknown heading.
    if not naming or naming & filled.keys():
        return False
    numbers = [cell for cell in filled.values() if re.fullmatch(r"[<>~-]? ?[0-9.,]+( ?±.*)?", cell)]
    if numbers and (len(numbers) < 2 or numbers[:2] != ["1", "2"] or not all(map(str.isdigit, numbers))):
        return False
    above = [*header.headings, *[""] * len(cells)]
    return any(place - 1 in filled and above[place] in ("", above[place - 1]) for place in filled)


def _joined(upper: list[str], lower: list[str], layout: Layout) -> list[str]:
    headings, group = [], ""
    for place in range(min(max(len(upper), len(lower)), _WIDEST)):
        above, cell = (row[place] if place < len(row) else "" for row in (upper, lower))
        group = (above or group) if cell else ""
        headings.append(_in_group(group, cell, layout) if group and group != cell else cell or above)
    return headings


def _in_group(group: str, cell: str, layout: Layout) -> str:
    """The heading of a column, with as much of its group's as bears on its meaning."""
    alone = recognise(-1, cell, layout.fields)
    if _NOT_MEASURED.search(group) and alone and alone.field.takes:
        return f"{group} {cell}"
    tried = [f"{group} {cell}"]
    if alone and alone.field.takes:
        tried.append(f"{cell} {group}")
        if not alone.unit and (unit := unit_within(group, alone.field)) and looks_like_unit(unit):
            tried.append(f"{cell} ({unit})")
    for heading in tried:
        found = recognise(-1, heading, layout.fields)
        if not found or not found.understood or found.field.vague:
            continue
        # Words that name a column of their own belong to that one.
        is_in_doubt = found.leftover and not recognise(-1, group, layout.fields)
        if found.leftover and not is_in_doubt and alone:
            continue
        if not alone or found.part or is_in_doubt or alone.field.key in (found.field.key, "name"):
            return heading
    return cell


def _with_unit(heading: str, unit: str) -> str:
    is_new = heading and unit and not plain(heading).endswith((f"({unit})", f"[{unit}]"))
    return f"{heading} ({unit})" if is_new else heading


def _units_under(header: Header, cells: list[str]) -> list[str]:
    """The cells without their brackets if they are a row of units, and otherwise nothing."""
    units = [re.sub(r"^[(\[](.*)[)\]]$", r"\1", plain(cell)) for cell in cells] + [""] * len(header.headings)
    units = ["" if is_blank(unit) or unit.casefold() in ("unit", "units") else unit for unit in units]
    # A row of data names something, or holds a number.
    named = [units[column.place] for column in header.columns if not column.field.takes]
    is_lone = any(named) and sum(map(looks_like_unit, units)) < 2
    if is_lone or (named and all(named)) or any(unit and not looks_like_unit(unit) for unit in named):
        return []
    if any(_NUMBER.match(unit) for unit in units):
        return []
    return units if any(looks_like_unit(unit) for unit in units if unit) else []
