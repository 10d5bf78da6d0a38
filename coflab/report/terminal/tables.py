"""Laying out a table for the terminal.

rich's own `Table` measures and wraps every cell several times, which takes seconds for a long history. Here
rich wraps only the cells that are too wide, and the others are just padded.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

WIDEST_UNWRAPPED = 20  # Ids and numbers stay on one line, unless they are wider than this.
NARROWEST = 2  # The width of a Chinese character.
GAP = 2  # Between columns.

Line = list[Segment]


class Column(NamedTuple):
    """A column's heading, and whether its cells are numbers, which are aligned to the right."""

    heading: Text
    is_numeric: bool


def print_table(
    console: Console, columns: Sequence[Column], rows: Sequence[Sequence[Text]], *, spaced: bool
) -> None:
    """Print the rows under their headings, within the console's width. `spaced` sets the rows apart."""
    headings = [Text(column.heading.plain, style="bold") for column in columns]
    widths = _widths(columns, [headings, *rows], console.width)
    lines = _row_lines(console, columns, widths, headings, from_below=True)
    lines.append([Segment("─" * (sum(widths) + GAP * (len(widths) - 1)))])
    for number, row in enumerate(rows):
        if spaced and number:
            lines.append([])
        lines += _row_lines(console, columns, widths, row)
    with console.capture() as captured:
        console.print(Segments(part for line in lines for part in (*line, Segment.line())), crop=False)
    console.file.writelines(line.rstrip() + "\n" for line in captured.get().splitlines())


def _widths(columns: Sequence[Column], rows: Sequence[Sequence[Text]], room: int) -> list[int]:
    """Return each column's width. Until they fit, the widest of those that may wrap is narrowed."""
    widths = [
        max(cell_len(line) for cell in cells for line in cell.plain.split("\n"))
        for cells in zip(*rows, strict=True)
    ]
    everything = range(len(columns))
    wrapping = [
        at for at in everything if widths[at] > WIDEST_UNWRAPPED or (at > 0 and not columns[at].is_numeric)
    ]
    excess = sum(widths) + GAP * (len(widths) - 1) - room
    # In a very narrow window, the ids and numbers must wrap too.
    for places in (wrapping, everything):
        while excess > 0 and places:
            widest = max(places, key=lambda at: widths[at])
            if widths[widest] <= NARROWEST:
                break
            widths[widest] -= 1
            excess -= 1
    return widths


def _row_lines(
    console: Console,
    columns: Sequence[Column],
    widths: Sequence[int],
    row: Sequence[Text],
    *,
    from_below: bool = False,
) -> list[Line]:
    """Return the lines of one row. Its cells start on its first line, or `from_below` end on its last."""
    cells = [list(_cell_lines(console, cell, width)) for cell, width in zip(row, widths, strict=True)]
    if from_below:
        height = max(map(len, cells))
        cells = [[[]] * (height - len(cell)) + cell for cell in cells]
    lines = []
    for parts in zip_longest(*cells, fillvalue=Line()):
        line: Line = []
        for column, width, part in zip(columns, widths, parts, strict=True):
            spare = width - Segment.get_line_length(part)
            if column.is_numeric:
                line += [Segment(" " * spare), *part, Segment(" " * GAP)]
            else:
                line += [*part, Segment(" " * (spare + GAP))]
        lines.append(line)
    return lines


def _cell_lines(console: Console, cell: Text, width: int) -> Iterator[Line]:
    """Yield a cell's lines. Plain text that fits does not go through rich."""
    words = cell.plain
    if not (cell.style or cell.spans or "\n" in words) and cell_len(words) <= width:
        yield [Segment(words)]
        return
    for line in cell.wrap(console, width, overflow="fold"):
        line.rstrip()
        yield list(Segment.apply_style(line.render(console), console.get_style(line.style)))
