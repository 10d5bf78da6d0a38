"""Finding where a table lies in a grid: its header, and the rows of data under it.

The header may stand under titles, and may take several rows. For each row under it that is not data, the
reason is kept.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from coflab import limits
from coflab.domain.spelling import QUOTED_LENGTH, is_blank, keyword, plain, quoted
from coflab.domain.units import looks_like_unit
from coflab.errors import BadRow, LabError, Line
from coflab.sheets.formats.grid import HIDDEN, SKIPPED, SUMMARY, Grid, Row
from coflab.sheets.table.layout import IGNORE, Column, Layout, meaning, recognise, unit_within
from coflab.sheets.table.questions import LeftOut, ReadingOptions

_WIDEST = 2_000  # Columns beyond this many are not searched for headings.
_SAMPLED = 30  # Rows under a header that show what its columns hold.
_NUMBER = re.compile(r"[<>~-]? ?[0-9.,]+( |$)")
# A group of columns that hold someone else's numbers, or the model's.
_NOT_MEASURED = re.compile(r"(?i)\b(predict|expected|target|lit\b|literature|published|reported)")

STAMP = re.compile(r"(?:campaign|simulated)-[0-9a-f]{12}")  # On each row of an export.

# A line that starts with #. "#3" is an id, and no comment.
_COMMENT = re.compile(r"(?i)#+(\s+\D|cof)")
_MEAN_LABEL = re.compile(r"(?i)mean|average|av[eg]|median|mittel|平均|x̄")
# What can stand before and after the comma of 12.978,7 or 1360 ± 30,5.
_WHOLE_NUMBER = re.compile(r"(?:.*± ?|[<~−$€£-]? ?)(?:[0-9]+|[1-9][0-9]{0,2}(?:[. ][0-9]{3})+)")
_DECIMALS = re.compile(r"[0-9][0-9.]*(?: ?(?:±|\+/?-|%|[eE][-+]?[0-9]|[µμumn]?mol|[µμum]M|[€$£]).*)?")


@dataclass(frozen=True)
class Header:
    """The rows that head a table, the heading that they give each column, and the columns recognised."""

    start: int  # Among the grid's rows.
    stop: int
    headings: list[str]
    columns: list[Column]

    @property
    def keys(self) -> set[str]:
        """The meanings of the recognised columns."""
        return {column.field.key for column in self.columns}

    def merit(self, layout: Layout) -> tuple[bool, int, int]:
        """Return a key by which the likelier of two headers is the greater."""
        return layout.is_usable(self.keys), len(self.columns), sum(map(bool, self.headings))


NO_HEADER = Header(0, 0, [], [])


def find_header(grid: Grid, layout: Layout) -> Header:
    """Return the first row that will do as a header, or else the one that comes nearest."""
    by_headings = _best_header(grid, layout, lambda header: header)
    if layout.is_usable(by_headings.keys):
        return _with_inferred_columns(grid, by_headings, layout)
    by_contents = _best_header(grid, layout, lambda header: _with_inferred_columns(grid, header, layout))
    if by_contents.keys & set(layout.identities):
        return by_contents
    return by_headings


def _best_header(grid: Grid, layout: Layout, complete: Callable[[Header], Header]) -> Header:
    """Return the best header among the top rows. Each is passed through `complete` before it is judged."""
    best = NO_HEADER
    for index in range(min(len(grid.rows), limits.HEADER_ROWS)):
        has_header = layout.is_usable(best.keys)
        is_past_header = has_header and index > best.stop
        # With only one known column, what was found may be a title or a row of group names.
        if is_past_header and len(best.columns) > 1:
            break
        header = complete(_header_at(grid, index, layout))
        if is_past_header and set(header.columns) >= set(best.columns):
            break  # A second table: what lies above it is data, not a title.
        if has_header:
            is_better = layout.is_usable(header.keys) and len(header.columns) > len(best.columns)
        else:
            is_better = header.merit(layout) > best.merit(layout)
        if is_better:
            best = header
    return best


def _header_at(grid: Grid, index: int, layout: Layout) -> Header:
    """Return the header at this row, joined with any groups above it and subheadings and units below."""
    header = _make_header(index, index + 1, _cells_with_merges(grid, index), layout)
    if index and header.keys & set(layout.identities) and _has_groups_above(grid, index, layout):
        joined = _join_header_rows(_cells_with_merges(grid, index - 1), header.headings, layout)
        if joined != header.headings:
            header = _make_header(index - 1, index + 1, joined, layout)
    if header.stop < len(grid.rows) and _is_subheading(header, grid.rows[header.stop][1], layout):
        joined = _join_header_rows(header.headings, grid.rows[header.stop][1], layout)
        wider = _make_header(header.start, header.stop + 1, joined, layout)
        if len(wider.columns) >= len(header.columns):
            header = wider
    if header.stop < len(grid.rows) and (units := _units_under(header, grid.rows[header.stop][1])):
        with_units = list(map(_with_unit, header.headings, units))
        header = _make_header(header.start, header.stop + 1, with_units, layout)
    return header


def _with_inferred_columns(grid: Grid, header: Header, layout: Layout) -> Header:
    """Return the header with the columns whose meaning shows only in the title above or the cells below."""
    return _with_unit_of_title(grid, _with_unheaded_ids(grid, header, layout), layout)


def _with_unheaded_ids(grid: Grid, header: Header, layout: Layout) -> Header:
    """Where no heading says which column holds the ids, find the one column whose cells do."""
    naming = [column for column in header.columns if column.field.key in layout.identities]
    is_identified = any(
        column.field.is_literal or column.field.key not in ("id", "sample") for column in naming
    )
    if is_identified or sum(map(bool, header.headings)) < 2:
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
    """Add a title's unit of results to the columns under it that are headed by conditions alone."""
    if layout.is_usable(header.keys) or not header.keys & set(layout.identities):
        return header
    units = {layout.unit_in(cell) for _, cells in grid.rows[: header.start] for cell in cells[:2] if cell}
    units.discard("")
    if len(units) != 1:
        return header
    unit = units.pop()
    headings = list(header.headings)
    for place, heading in enumerate(header.headings[:_WIDEST]):
        column = recognise(place, _with_unit(heading, unit), layout.fields)
        if column and column.field.read_heading and column.part and not heading.isdigit():
            headings[place] = column.heading
    changed = sum(new != old for new, old in zip(headings, header.headings, strict=True))
    if changed < 2:
        return header
    return _with_unheaded_ids(grid, _make_header(header.start, header.stop, headings, layout), layout)


def _cells_with_merges(grid: Grid, index: int) -> list[str]:
    line, cells = grid.rows[index]
    return [cell or _merged_text(grid, line, place) for place, cell in enumerate(cells)]


def _merged_text(grid: Grid, line: int, place: int) -> str:
    """Return the text of the merged range that covers a cell, or "" if none does."""
    _, text = grid.merged.get((line, place), (place, ""))
    return text


def _make_header(start: int, stop: int, headings: list[str], layout: Layout) -> Header:
    found = (recognise(place, heading, layout.fields) for place, heading in enumerate(headings[:_WIDEST]))
    columns = [column for column in found if column]
    # Columns that were named by their number would make a header of any row.
    if all(re.fullmatch(r"column \d+", keyword(column.field.names)) for column in columns):
        columns = []
    return Header(start, stop, headings, columns)


def _has_groups_above(grid: Grid, index: int, layout: Layout) -> bool:
    """Return whether the row above names groups of columns, and is not a labelled value such as "pH | 3"."""
    line_above, cells = grid.rows[index - 1]
    line, _ = grid.rows[index]
    if line_above != line - 1 or not any(cells[1:]):
        return False
    label = cells[0]
    has_lone_value = cells[1] and not any(cells[2:])
    if not label or not (label.endswith(":") or has_lone_value):
        return True
    # It looks like a labelled value, but the label may head the ids, as in "COF | Rate".
    column = recognise(0, label, layout.fields)
    return column is not None and column.field.key in layout.identities and ":" not in label


def _is_subheading(header: Header, cells: Sequence[str], layout: Layout) -> bool:
    """Return whether the row under a header names the columns that one heading spans, as "mean, SD" does."""
    filled = {place: cell for place, cell in enumerate(cells) if cell}
    naming = {column.place for column in header.columns if column.field.key in layout.identities}
    if not naming and any(column.field.read_heading for column in header.columns):
        naming = {0}  # Ids under an unknown heading.
    if not naming or naming & filled.keys():
        return False
    numbers = [cell for cell in filled.values() if re.fullmatch(r"[<>~-]? ?[0-9.,]+( ?±.*)?", cell)]
    counts_replicates = numbers[:2] == ["1", "2"] and all(map(str.isdigit, numbers))
    if numbers and not counts_replicates:
        return False
    above = [*header.headings, *[""] * len(cells)]
    return any(place - 1 in filled and above[place] in ("", above[place - 1]) for place in filled)


def _join_header_rows(upper: list[str], lower: Sequence[str], layout: Layout) -> list[str]:
    """Return one heading for each column of two rows. An upper cell also spans the blanks to its right."""
    headings = []
    group = ""
    for above, cell in zip_longest(upper[:_WIDEST], lower[:_WIDEST], fillvalue=""):
        if not cell:
            group = ""
        elif above:
            group = above
        if group and group != cell:
            headings.append(_grouped_heading(group, cell, layout))
        else:
            headings.append(cell or above)
    return headings


def _grouped_heading(group: str, cell: str, layout: Layout) -> str:
    """Return the heading of a column, with as much of its group's as bears on its meaning."""
    alone = recognise(-1, cell, layout.fields)
    if _NOT_MEASURED.search(group) and alone and alone.field.accepts_unit:
        return f"{group} {cell}"
    tried = [f"{group} {cell}"]
    if alone and alone.field.accepts_unit:
        tried.append(f"{cell} {group}")
        if not alone.unit and (unit := unit_within(group, alone.field)) and looks_like_unit(unit):
            tried.append(f"{cell} ({unit})")
    for heading in tried:
        found = recognise(-1, heading, layout.fields)
        if not found or not found.understood or found.field.is_fallback:
            continue
        # Words that name a column of their own belong to that one.
        is_in_doubt = found.leftover and not recognise(-1, group, layout.fields)
        if found.leftover and not is_in_doubt and alone:
            continue
        if not alone or found.part or is_in_doubt or alone.field.key in (found.field.key, "name"):
            return heading
    return cell


def _with_unit(heading: str, unit: str) -> str:
    if not heading or not unit or plain(heading).endswith((f"({unit})", f"[{unit}]")):
        return heading
    return f"{heading} ({unit})"


def _unit_in_cell(cell: str) -> str:
    """Return a cell of a row of units without its brackets, or "" if it is blank or the row's label."""
    unit = re.sub(r"^[(\[](.*)[)\]]$", r"\1", plain(cell))
    if is_blank(unit) or unit.casefold() in ("unit", "units"):
        return ""
    return unit


def _units_under(header: Header, cells: Sequence[str]) -> list[str]:
    """Return the cells without their brackets if they are a row of units, and otherwise nothing."""
    units = [_unit_in_cell(cell) for cell in cells] + [""] * len(header.headings)
    # A row of data names something, or holds a number.
    under_text = [units[column.place] for column in header.columns if not column.field.accepts_unit]
    names = [cell for cell in under_text if cell]
    if names and all(under_text):
        return []
    if names and not all(map(looks_like_unit, names)):
        return []
    if names and sum(map(looks_like_unit, units)) < 2:  # A lone unit is more likely a name.
        return []
    if any(_NUMBER.match(unit) for unit in units):
        return []
    if not any(looks_like_unit(unit) for unit in units if unit):
        return []
    return units


@dataclass(slots=True)
class DataRow:
    """One row of data, with its cells in the order of the columns."""

    line: int
    cells: Sequence[str]  # As many as the table is wide.
    section: str  # The subtitle that it stands under.

    def fill(self, place: int, text: str) -> None:
        """Put the text in one cell, in place of a blank, a ditto mark or the like."""
        self.cells = (*self.cells[:place], text, *self.cells[place + 1 :])


class Body:
    """The rows under a header, sorted into data, rows that are left out, faults and remarks."""

    def __init__(self, name: str, grid: Grid, header: Header, layout: Layout) -> None:
        self._grid = grid
        self._header = header
        self._layout = layout
        self.rows: list[DataRow] = []
        self.skipped: list[DataRow] = []  # Rows of data that the user wants left out.
        self.left_out: list[LeftOut] = []
        self.faults: list[BadRow] = []
        self.asides: list[tuple[int, str]] = []  # Comments, subtitles and footnotes.
        lines = grid.rows[header.stop :]
        self.width = len(header.headings)
        if self.width * len(lines) > limits.FILE_BYTES:
            raise LabError(f"{name} has too many columns: {self.width:,}.", "Delete the unused ones.")
        columns = header.columns
        self._numeric = [column.place for column in columns if column.field.accepts_unit]
        self._naming = [column.place for column in columns if column.field.key in layout.identities]
        self._naming_by_priority: list[int] = []
        for key in layout.identities:
            self._naming_by_priority += [column.place for column in columns if column.field.key == key]
        self._used = {column.place for column in columns}
        self._voided = {line for line, _ in grid.void}
        self._summary_sections: set[str] = set()  # Subtitles such as "Averages".
        self._sort_lines(lines)
        if grid.separator == ",":
            self._check_commas()
        # An export holds only records, whatever their samples are called.
        self.is_export = bool(self.rows) and bool(STAMP.fullmatch(self.rows[0].cells[0]))
        if not self.is_export:
            self._drop_summaries()

    def leave_out(self, line: int, reason: str, cells: Sequence[str]) -> None:
        """Note that a line is not read, and why, so that the user is told."""
        text = " ".join(", ".join(filter(None, cells)).split())
        self.left_out.append(LeftOut(line, reason, text[:QUOTED_LENGTH]))

    def skip(self, asked: ReadingOptions) -> None:
        """Leave out the rows of data, sound or faulty, that the user wants skipped."""
        if not (asked.now.skip_rows or asked.before.skipped):
            return
        data = {row.line for row in self.rows} | {fault.line.number for fault in self.faults}
        written = {line: cells for line, cells in self._grid.rows if line in data}
        lines = asked.lines_to_skip(self._grid.title, list(written.items()))
        for line in lines:
            self.leave_out(line, SKIPPED, written[line])
        self.skipped = [row for row in self.rows if row.line in lines]
        self.rows = [row for row in self.rows if row.line not in lines]
        self.faults = [fault for fault in self.faults if fault.line.number not in lines]

    def _sort_lines(self, lines: list[Row]) -> None:
        """Take each line under the header for data, a subtitle, a remark or something to leave out."""
        grid = self._grid
        header = self._header
        section = ""
        probe = header.columns[0].place  # This one cell shows that most rows do not repeat the header.
        repeats = [[*cells, *[""] * self.width] for _, cells in grid.rows[: header.stop]]
        starts = {cells[probe].casefold() for cells in repeats}
        for line, written in lines:
            if len(written) == self.width:
                cells = written
            else:
                cells = (*written, *[""] * self.width)[: self.width]
            if line in grid.hidden_lines:
                self.leave_out(line, HIDDEN, written)
            elif written[0][:1] == "#" and _COMMENT.match(written[0]):
                self._set_aside(line, "a comment", written)
            elif cells[probe].casefold() in starts and any(_same_cells(cells, other) for other in repeats):
                self.leave_out(line, "a repeat of the header", written)
            elif not (cells[probe].strip("-:") or "".join(written).strip("-:")):
                continue  # A rule of dashes.
            elif self._is_subtitle(written):
                section = self._start_section(line, written, section)
                self._set_aside(line, "a subtitle or remark", written)
            elif (":" in written[0] or written[0][:1] in "*†‡") and self._is_labelled_remark(written):
                self._set_aside(line, "a subtitle or remark", written)
            elif not self.rows and written[0] == "Comments":  # As Origin saves it, under the units.
                self._set_aside(line, "a comment", written)
            else:
                self._add_row(line, written, cells, section)

    def _start_section(self, line: int, subtitle: Sequence[str], previous: str) -> str:
        """Return the section that a subtitle starts. If the `previous` has no rows, the two are joined."""
        section = ""
        if line not in self._voided:
            section = "".join(subtitle)
        has_rows = self.rows and self.rows[-1].section == previous
        if previous and not has_rows:
            section = f"{previous}; {section}"
        if section and self._layout.is_summary(section.rstrip("s:")):
            self._summary_sections.add(section)
        return section

    def _add_row(self, line: int, written: Sequence[str], cells: Sequence[str], section: str) -> None:
        """Keep a row, unless it is a summary, is void or is too wide. `cells` is `written`, padded."""
        if section in self._summary_sections:
            self.leave_out(line, SUMMARY, written)
        elif len(written) != self.width and (fault := self._width_fault(written)):
            self.faults.append(BadRow(Line(line), *fault))
        elif line not in self._voided or (cells := self._without_void(line, cells)):
            self.rows.append(DataRow(line, cells, section))

    def _set_aside(self, line: int, reason: str, cells: Sequence[str]) -> None:
        self.leave_out(line, reason, cells)
        self.asides.append((line, " ".join(filter(None, cells))))

    def _is_subtitle(self, cells: Sequence[str]) -> bool:
        if len(cells) - cells.count("") != 1:
            return False
        text = "".join(cells)
        is_result = not cells[0] and cells.index(text) in self._numeric and not looks_like_unit(text)
        return bool(re.search(r"[^\W\d]{2}", text) and not is_result and self._layout.is_section(text))

    def _is_labelled_remark(self, cells: Sequence[str]) -> bool:
        """Return whether a row is a line such as "Conditions: 5 mg, 20 mL", spread over several cells."""
        is_labelled = re.match(r"[^\W\d][\w ]{1,40}:( |$)|[*†‡]+ ?[^\W\d]{2}", cells[0])
        has_number = any(_WHOLE_NUMBER.match(cell) and cell[-1].isdigit() for cell in cells[1:] if cell)
        return bool(is_labelled and not has_number and self._layout.is_section(cells[0]))

    def _without_void(self, line: int, cells: Sequence[str]) -> list[str]:
        """Return the row without the cells that do not count, or nothing if they say what it is about."""
        void = {place: why for place in range(self.width) if (why := self._grid.void.get((line, place)))}
        kept = list(cells)
        for place in void:
            kept[place] = ""
        named = [place for place in self._naming if cells[place] or place in void]
        if not any(kept) or (named and named[0] in void):
            first = (named or sorted(void))[0]
            self.leave_out(line, void[first], cells)
            return []
        void = {place: why for place, why in void.items() if place in self._used}
        for why in dict.fromkeys(void.values()):
            places = [place for place in void if void[place] == why]
            headings = ", ".join(quoted(self._header.headings[place]) for place in places)
            self.leave_out(line, f"{why}, under {headings}", [cells[place] for place in named[:1] + places])
        return kept

    def _width_fault(self, cells: Sequence[str]) -> tuple[str, str] | None:
        """Return the cause and the fix, if a row with another number of cells than the header is wrong."""
        if len(cells) <= self.width:
            return None
        separator = self._grid.separator or ""
        is_cut = separator == "," and any(_looks_cut(cells, place) for place in self._numeric)
        if not is_cut and not any(cells[self.width :]):
            return None
        what = "a text"
        if separator == ",":
            what = "a number or a text"
        cause = f"{quoted(separator.join(cells))} has {len(cells)} cells, but the header has {self.width}."
        return cause, f'If {what} holds "{separator}", put it in quotation marks.'

    def _check_commas(self) -> None:
        """Refuse a result whose own comma may have pushed its last digits into the next column."""
        known = {column.place: column for column in self._header.columns}
        for place in (column.place for column in known.values() if column.field.read_heading):
            if place + 1 == self.width:
                continue
            beside = known.get(place + 1, Column(place + 1, self._header.headings[place + 1]))
            if beside.field.is_literal or beside.field.read_heading:
                continue
            pattern = _cut_number(beside, {row.cells[beside.place] for row in self.rows})
            if not pattern:
                continue
            for row in self.rows:
                first = row.cells[place]
                second = row.cells[beside.place]
                if second[:1].isdigit() and pattern.fullmatch(f"{first},{second}"):
                    cause = f'"{first},{second}" may be one number, cut in two at its comma.'
                    keep = beside.mapped_to(meaning(beside.field.key) or IGNORE)
                    fix = (
                        f"If so, take the comma out or make it a point. If {second} does belong under "
                        f"{quoted(beside.name)}, pass {keep}."
                    )
                    self.faults.append(BadRow(Line(row.line), cause, fix))
        if faulty := {fault.line.number for fault in self.faults}:
            self.rows = [row for row in self.rows if row.line not in faulty]

    def _drop_summaries(self) -> None:
        """Leave out rows labelled "mean" or the like in place of an id, or beside one with other rows."""
        places = [place for place in range(self.width) if place in self._naming or place not in self._used]
        words = {row.cells[place] for place in places for row in self.rows}
        labels = set(filter(self._layout.is_summary, words))
        if not labels:
            return
        about = {
            row.line: (_summary_label(row, places, labels), self._subject(row, labels)) for row in self.rows
        }
        data_rows = Counter(subject for label, subject in about.values() if not label)
        means = {subject for label, subject in about.values() if _MEAN_LABEL.search(label)}
        kept = []
        for row in self.rows:
            label, subject = about[row.line]
            if _MEAN_LABEL.search(label):
                has_others = data_rows[subject] > 0
            else:
                has_others = data_rows[subject] > 1 or subject in means
            if label and (not subject or has_others):
                self.leave_out(row.line, SUMMARY, row.cells)
            else:
                kept.append(row)
        self.rows = kept

    def _subject(self, row: DataRow, labels: set[str]) -> str:
        """Return what a row is about, or "" if its label stands in that place."""
        for place in self._naming_by_priority:
            if text := row.cells[place] or _merged_text(self._grid, row.line, place):
                if text in labels:
                    return ""
                return keyword(text)
        return ""


def _summary_label(row: DataRow, places: list[int], labels: set[str]) -> str:
    return next((row.cells[place] for place in places if row.cells[place] in labels), "")


def _same_cells(cells: Sequence[str], other: Sequence[str]) -> bool:
    return all(keyword(cell) == keyword(twin) for cell, twin in zip(cells, other, strict=False))


def _cut_number(beside: Column, cells: set[str]) -> re.Pattern[str] | None:
    """Return a pattern for a number whose comma has pushed its last digits into the column `beside`.

    Return None if digits are usual in that column.
    """
    if beside.field.key in ("note", "by", "status", "failed"):
        return re.compile(rf"{_WHOLE_NUMBER.pattern},[0-9]+(\.[0-9]+)?")
    if not beside.field.accepts_unit and not all(cell[0].isdigit() for cell in cells if cell):
        return re.compile(r"[1-9][0-9]{0,2},[0-9]{3}(\.[0-9]+)?")
    if "" in cells and beside.field.key != "property":
        return re.compile(r"[1-9][0-9]?,[0-9]{3}(\.[0-9]+)?")
    return None


def _looks_cut(row: Sequence[str], place: int) -> bool:
    """Return whether a cell and the next look like the two sides of a number's comma."""
    return bool(_DECIMALS.fullmatch(row[place + 1]) and _WHOLE_NUMBER.fullmatch(row[place]))
