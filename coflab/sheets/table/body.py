"""The rows under a header: which are data, and why each of the others is left out."""

import re
from collections import Counter
from typing import NamedTuple

from coflab import limits
from coflab.domain.spelling import QUOTED_LENGTH, keyword, quoted
from coflab.domain.units import looks_like_unit
from coflab.errors import BadRow, LabError, Line
from coflab.sheets.formats.grid import HIDDEN, SUMMARY
from coflab.sheets.table.headings import IGNORE, Column, Layout, meaning
from coflab.sheets.table.reading import LeftOut
from coflab.sheets.table.source import Page

STAMP = re.compile(r"(?:campaign|simulated)-[0-9a-f]{12}")  # On each row of an export.

_COMMENT = re.compile(r"(?i)#+(\s+\D|cof)")
_MEAN = re.compile(r"(?i)mean|average|av[eg]|median|mittel|平均|x̄")
# What can stand before and after the comma of 12.978,7 or 1360 ± 30,5.
_WHOLE_NUMBER = re.compile(r"(?:.*± ?|[<~−$€£-]? ?)(?:[0-9]+|[1-9][0-9]{0,2}(?:[. ][0-9]{3})+)")
_DECIMALS = re.compile(r"[0-9][0-9.]*(?: ?(?:±|\+/?-|%|[eE][-+]?[0-9]|[µμumn]?mol|[µμum]M|[€$£]).*)?")


class DataRow(NamedTuple):
    line: int
    cells: list[str]  # As many as the table is wide.
    section: str  # The subtitle that it stands under.


class Body:
    def __init__(self, name: str, page: Page, layout: Layout) -> None:
        self._grid, self._header, self._layout = page.grid, page.header, layout
        self.rows: list[DataRow] = []
        self.left_out: list[LeftOut] = []
        self.faults: list[BadRow] = []
        self.asides: list[tuple[int, str]] = []  # Comments, subtitles and footnotes.
        lines = page.grid.rows[page.header.stop :]
        self.width = len(page.header.headings)
        if self.width * len(lines) > limits.FILE_BYTES:
            raise LabError(f"{name} has too many columns: {self.width:,}.", "Delete the unused ones.")
        columns = page.header.columns
        self._numeric = [column.place for column in columns if column.field.takes]
        self._naming = [column.place for column in columns if column.field.key in layout.identities]
        self._surest = [c.place for key in layout.identities for c in columns if c.field.key == key]
        self._used = {column.place for column in columns}
        self._voided = {line for line, _ in page.grid.void}
        self._sort(lines)
        if page.grid.separator == ",":
            self._check_commas()
        # An export holds only records, whatever their samples are called.
        self.is_export = bool(self.rows) and bool(STAMP.fullmatch(self.rows[0].cells[0]))
        if not self.is_export:
            self._drop_summaries()

    def leave_out(self, line: int, reason: str, cells: list[str]) -> None:
        text = " ".join(", ".join(filter(None, cells)).split())
        self.left_out.append(LeftOut(line, reason, text[:QUOTED_LENGTH]))

    def _sort(self, lines: list[tuple[int, list[str]]]) -> None:
        grid, header, section = self._grid, self._header, ""
        probe = header.columns[0].place
        repeats = [cells + [""] * self.width for _, cells in grid.rows[: header.stop]]
        starts = {cells[probe].casefold() for cells in repeats}
        for line, written in lines:
            cells = written if len(written) == self.width else (written + [""] * self.width)[: self.width]
            if line in grid.hidden_lines:
                self.leave_out(line, HIDDEN, written)
            elif written[0][:1] == "#" and _COMMENT.match(written[0]):
                self._set_aside(line, "a comment", written)
            elif cells[probe].casefold() in starts and any(_same(cells, other) for other in repeats):
                self.leave_out(line, "a repeat of the header", written)
            elif not (cells[probe].strip("-:") or "".join(written).strip("-:")):
                continue  # A rule of dashes.
            elif self._is_subtitle(written):
                words = "" if line in self._voided else "".join(written)
                is_second_line = section and not (self.rows and self.rows[-1].section == section)
                section = f"{section}; {words}" if is_second_line else words
                self._set_aside(line, "a subtitle or remark", written)
            elif (":" in written[0] or written[0][:1] in "*†‡") and self._is_labelled_remark(written):
                self._set_aside(line, "a subtitle or remark", written)
            elif not self.rows and written[0] == "Comments":  # As Origin saves it, under the units.
                self._set_aside(line, "a comment", written)
            elif section and self._layout.sums_up(section.rstrip("s:")):
                self.leave_out(line, SUMMARY, written)
            elif len(written) != self.width and (fault := self._misfit(written)):
                self.faults.append(BadRow(Line(line), *fault))
            elif line not in self._voided or (cells := self._without_void(line, cells)):
                self.rows.append(DataRow(line, cells, section))

    def _set_aside(self, line: int, reason: str, cells: list[str]) -> None:
        self.leave_out(line, reason, cells)
        self.asides.append((line, " ".join(filter(None, cells))))

    def _is_subtitle(self, cells: list[str]) -> bool:
        if len(cells) - cells.count("") != 1:
            return False
        text = "".join(cells)
        is_result = not cells[0] and cells.index(text) in self._numeric and not looks_like_unit(text)
        return bool(re.search(r"[^\W\d]{2}", text) and not is_result and self._layout.is_section(text))

    def _is_labelled_remark(self, cells: list[str]) -> bool:
        """Whether a row is a line such as "Conditions: 5 mg, 20 mL" that has spread over several cells."""
        is_labelled = re.match(r"[^\W\d][\w ]{1,40}:( |$)|[*†‡]+ ?[^\W\d]{2}", cells[0])
        has_number = any(_WHOLE_NUMBER.match(cell) and cell[-1].isdigit() for cell in cells[1:] if cell)
        return bool(is_labelled and not has_number and self._layout.is_section(cells[0]))

    def _without_void(self, line: int, cells: list[str]) -> list[str]:
        """The row without the cells that do not count, or nothing if they are what it is about."""
        void = {place: why for place in range(self.width) if (why := self._grid.void.get((line, place)))}
        kept = ["" if place in void else cell for place, cell in enumerate(cells)]
        named = [place for place in self._naming if cells[place] or place in void]
        if not any(kept) or (named and named[0] in void):
            self.leave_out(line, void[named[0] if named else min(void)], cells)
            return []
        void = {place: why for place, why in void.items() if place in self._used}
        for why in dict.fromkeys(void.values()):
            places = [place for place in void if void[place] == why]
            headings = ", ".join(quoted(self._header.headings[place]) for place in places)
            self.leave_out(line, f"{why}, under {headings}", [cells[place] for place in named[:1] + places])
        return kept

    def _misfit(self, cells: list[str]) -> tuple[str, str] | None:
        """The cause and the fix, if a row that does not have the header's number of cells is wrong."""
        separator = self._grid.separator or ""
        cut = [p for p in self._numeric if separator == "," and p + 1 < len(cells) and _looks_cut(cells, p)]
        if len(cells) > self.width and (cut or any(cells[self.width :])):
            row, what = quoted(separator.join(cells)), "a number or a text" if separator == "," else "a text"
            cause = f"{row} has {len(cells)} cells, but the header has {self.width}."
            return cause, f'If {what} holds "{separator}", put it in quotation marks.'
        return None

    def _check_commas(self) -> None:
        """Refuse a result whose own comma may have pushed its last digits into the next column."""
        known = {column.place: column for column in self._header.columns}
        for place in (column.place for column in known.values() if column.field.reads):
            if place + 1 == self.width:
                continue
            beside = known.get(place + 1, Column(place + 1, self._header.headings[place + 1]))
            if beside.field.exact or beside.field.reads:
                continue
            pattern = _cut_number(beside, {row.cells[beside.place] for row in self.rows})
            for row in self.rows if pattern else ():
                first, second = row.cells[place], row.cells[beside.place]
                if second[:1].isdigit() and pattern and pattern.fullmatch(f"{first},{second}"):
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
        """A label such as "mean" marks a summary in place of an id, or beside an id that has other rows."""
        places = [place for place in range(self.width) if place in self._naming or place not in self._used]
        words = {cell for place in places for cell in {row.cells[place] for row in self.rows}}
        labels = set(filter(self._layout.sums_up, words))
        if not labels:
            return
        about = {row.line: (_label(row, places, labels), self._subject(row, labels)) for row in self.rows}
        plain = Counter(subject for label, subject in about.values() if not label)
        means = {subject for label, subject in about.values() if _MEAN.search(label)}
        kept = []
        for row in self.rows:
            label, subject = about[row.line]
            has_others = plain[subject] > 0 if _MEAN.search(label) else plain[subject] > 1 or subject in means
            if label and (not subject or has_others):
                self.leave_out(row.line, SUMMARY, row.cells)
            else:
                kept.append(row)
        self.rows = kept

    def _subject(self, row: DataRow, labels: set[str]) -> str:
        """What a row is about, or "" if its label stands in that place."""
        for place in self._surest:
            if text := row.cells[place] or self._grid.merged.get((row.line, place), (0, ""))[1]:
                return "" if text in labels else keyword(text)
        return ""


def _label(row: DataRow, places: list[int], labels: set[str]) -> str:
    return next((row.cells[place] for place in places if row.cells[place] in labels), "")


def _same(cells: list[str], other: list[str]) -> bool:
    return all(keyword(cell) == keyword(twin) for cell, twin in zip(cells, other, strict=False))


def _cut_number(beside: Column, cells: set[str]) -> re.Pattern[str] | None:
    """What a cut number looks like beside a column with these cells. None if digits are at home there."""
    if beside.field.key in ("note", "by", "status", "failed"):
        return re.compile(rf"{_WHOLE_NUMBER.pattern},[0-9]+(\.[0-9]+)?")
    if not beside.field.takes and not all(cell[0].isdigit() for cell in cells if cell):
        return re.compile(r"[1-9][0-9]{0,2},[0-9]{3}(\.[0-9]+)?")
    return (
        re.compile(r"[1-9][0-9]?,[0-9]{3}(\.[0-9]+)?")
        if "" in cells and beside.field.key != "property"
        else None
    )


def _looks_cut(row: list[str], place: int) -> bool:
    return bool(_DECIMALS.fullmatch(row[place + 1]) and _WHOLE_NUMBER.fullmatch(row[place]))
