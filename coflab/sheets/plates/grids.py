"""Finding a plate reader's blocks of readings among whatever else its file holds.

A block has the columns' numbers above it, the rows' letters beside it, both or neither. It may be turned on
its side, and may have further readings of the same wells between its rows.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from coflab.domain.plates import MOST_COLUMNS, ROW_LETTERS, well_name
from coflab.domain.quick_values import says_no_solid
from coflab.domain.spelling import is_blank, keyword
from coflab.sheets.formats.grid import Grid, Row, Unusable

SEARCHED_ROWS = 2000
NARROWEST = 2  # Columns.
# Of a block with no column numbers. A list of wells and values is narrower.
FEWEST_ROWS, FEWEST_COLUMNS = 4, 3
_NUMBER = re.compile(r"[<~≤]? ?[-+−]?[.,]?[0-9][0-9.,' ]*([eE][-+]?[0-9]+)?( ?(±|[µμumn]M|%).*)?")
_OVERFLOW = re.compile(
    r"ov(e?r)?(flw|flow|fl|f)?|#?sat(urated)?|max|high|out|range\?|\*{3,}|\+{3,}|> ?[0-9].*"
)
# A well that the reader skipped, or that its user masked, which Gen5 shows between stars.
_NOT_READ = re.compile(r"\?+|mask(ed)?|empty|invalid|x|\*[-0-9.,]+\*")
_COLUMN = re.compile(r"0?([1-9][0-9]?)(?:[.,]0+)?")


class Cell(NamedTuple):
    """One well's cell, as the file has it."""

    line: int
    text: str


@dataclass
class Block:
    """One reading of a plate."""

    line: int  # Where it starts.
    cells: dict[str, Cell] = field(default_factory=dict)  # By well.
    rows: int = 0
    columns: int = 0
    # Without letters or numbers, a well is known by its place alone, so the block has to be the whole plate.
    has_letters: bool = True
    has_numbers: bool = True
    label: str = ""  # Any words beside its rows, such as a wavelength.
    is_ragged: bool = False  # A row has more cells than there are columns, as when commas are also decimals.

    @property
    def readings(self) -> int:
        """How many of its cells hold a reading."""
        return sum(is_reading(cell.text) for cell in self.cells.values())


def is_overflow(text: str) -> bool:
    """Return whether a cell says that the well was too dark for the reader."""
    return _OVERFLOW.fullmatch(keyword(text)) is not None


def is_unread(text: str) -> bool:
    """Return whether a cell is blank, or says that the well was skipped or masked."""
    return is_blank(text) or _NOT_READ.fullmatch(keyword(text)) is not None


def is_reading(text: str) -> bool:
    """Return whether a cell holds a number, or a word that stands for one."""
    return (
        bool(_NUMBER.fullmatch(text))
        or is_overflow(text)
        or says_no_solid(text)
        or isinstance(text, Unusable)
    )


def find_blocks(grid: Grid) -> list[Block]:
    """Return every block that holds mostly readings. A map of the samples' names is not one."""
    rows: list[Row] = []
    for line, cells in grid.rows[:SEARCHED_ROWS]:
        searched = enumerate(cells[: 2 * MOST_COLUMNS])
        rows.append((line, ["" if (line, at) in grid.void else cell for at, cell in searched]))
    is_spaced = grid.separator == " "
    for search in (_numbered(rows, is_spaced=is_spaced), _on_its_side(rows), _lettered(rows), _bare(rows)):
        if blocks := [block for block in search if _is_mostly_readings(block)]:
            return blocks
    return []


def _is_mostly_readings(block: Block) -> bool:
    filled = sum(not is_unread(cell.text) for cell in block.cells.values())
    return 2 * block.readings > filled


def _numbered(rows: list[Row], *, is_spaced: bool) -> Iterator[Block]:
    """Yield the blocks that stand under a row of column numbers."""
    headers = {index: columns for index, (_, cells) in enumerate(rows) if (columns := _column_numbers(cells))}
    for index, columns in headers.items():
        stop = next((later for later in headers if later > index), len(rows))
        below = rows[index + 1 : stop]
        if is_spaced and below and min(columns) == 0 and _letter(below[0][1][0]):
            columns = {place + 1: column for place, column in columns.items()}  # The corner was only spaces.
        yield from _under(rows[index][0], columns, below, is_spaced=is_spaced)


def _column_numbers(cells: Sequence[str]) -> dict[int, int]:
    """Return the plate's column, from 0, by its place in a row that counts them. Any other row gives none."""
    numbers = {place: int(found[1]) for place, cell in enumerate(cells) if (found := _COLUMN.fullmatch(cell))}
    start = min(numbers, default=0)
    if len(numbers) < NARROWEST or any(_letter(cell) or is_reading(cell) for cell in cells[:start]):
        return {}
    columns = {}
    for place in range(start, len(cells)):
        if numbers.get(place) != numbers[start] + place - start or numbers[place] > MOST_COLUMNS:
            break
        columns[place] = numbers[place] - 1
    after = cells[start + len(columns) : start + len(columns) + 1]
    if len(columns) >= NARROWEST and not any(map(is_reading, after)):
        return columns
    return {}


def _under(line: int, columns: dict[int, int], below: list[Row], *, is_spaced: bool) -> list[Block]:
    """Return the block under a header, and one more for each further reading between its rows."""
    first, last = min(columns), max(columns)
    has_letters = bool(below) and any(map(_letter, below[0][1][:first]))
    layers: list[Block] = []
    row = layer = -1
    previous = line
    for at, cells in below:
        letter = ""
        if has_letters:
            letter = next(filter(None, map(_letter, reversed(cells[:first]))), "")
        has_readings = any(is_reading(cell) for cell in cells[first : last + 1])
        if letter and ROW_LETTERS.index(letter) > row:
            row, layer = ROW_LETTERS.index(letter), 0
        elif letter or not has_readings or at > previous + 1:
            break
        elif has_letters and not any(cells[:first]):
            layer += 1
        elif has_letters or row + 1 == len(ROW_LETTERS):
            break
        else:
            row, layer = row + 1, 0
        previous = at
        if layer == len(layers):
            layers.append(Block(line, columns=columns[last] + 1, has_letters=has_letters))
        block = layers[layer]
        block.rows = row + 1
        block.cells |= {
            well_name(row, column): Cell(at, cells[place])
            for place, column in columns.items()
            if place < len(cells)
        }
        beyond = [cell for cell in cells[last + 1 :] if cell]
        block.label = block.label or " ".join(beyond[:1])
        # One cell more is a label, unless it differs from row to row.
        has_extra = bool(beyond) and is_reading(beyond[0]) and beyond[0] != block.label
        is_short = is_spaced and 1 < len(cells) <= last
        block.is_ragged |= has_extra or is_short or sum(map(is_reading, cells[last + 1 : last + 3])) > 1
    return layers


def _on_its_side(rows: list[Row]) -> Iterator[Block]:
    """Yield the blocks that have the letters across their top, and the numbers down their side."""
    for index, (line, cells) in enumerate(rows):
        letters = {place: _letter(cell) for place, cell in enumerate(cells) if _letter(cell)}
        if len(letters) < NARROWEST or "".join(letters.values()) not in ROW_LETTERS or not min(letters):
            continue
        block = Block(line, rows=ROW_LETTERS.index(letters[max(letters)]) + 1)
        for at, below in rows[index + 1 :]:
            number = _COLUMN.fullmatch("".join(below[min(letters) - 1 : min(letters)]))
            if not number or int(number[1]) <= block.columns:
                break
            block.columns = int(number[1])
            for place, letter in letters.items():
                block.cells[f"{letter}{block.columns}"] = Cell(at, "".join(below[place : place + 1]))
        yield block


def _lettered(rows: list[Row]) -> Iterator[Block]:
    """Yield the blocks whose rows start with A, B, C and so on, and that have no column numbers."""
    for index, (_, cells) in enumerate(rows):
        start = next((place for place, cell in enumerate(cells) if cell), 0)
        if _letter(cells[start]) != "A":
            continue
        run = []
        for letter, (at, below) in zip(ROW_LETTERS, rows[index:], strict=False):
            if _letter("".join(below[start : start + 1])) != letter:
                break
            run.append((at, below[start + 1 :]))
        block = _by_place(run, has_letters=True)
        if block.rows >= FEWEST_ROWS and block.columns >= FEWEST_COLUMNS:
            yield block


def _bare(rows: list[Row]) -> Iterator[Block]:
    """Yield each run of rows that holds nothing but readings, as cells pasted from a spreadsheet do."""
    run: list[Row] = []
    for line, cells in [*rows, (0, ["end"])]:
        is_plain = any(map(is_reading, cells)) and all(is_reading(cell) or is_unread(cell) for cell in cells)
        if run and not (is_plain and line == run[-1][0] + 1):
            if FEWEST_ROWS <= len(run) <= len(ROW_LETTERS):
                margin = min(next(at for at, cell in enumerate(filled) if cell) for _, filled in run)
                block = _by_place([(at, filled[margin:]) for at, filled in run], has_letters=False)
                if block.columns >= FEWEST_COLUMNS:
                    yield block
            run = []
        if is_plain:
            run.append((line, cells))


def _by_place(run: list[Row], *, has_letters: bool) -> Block:
    """Return the block whose top left cell is A1."""
    by_column = list(zip_longest(*(cells for _, cells in run), fillvalue=""))
    width = max((place + 1 for place, cells in enumerate(by_column) if any(cells)), default=0)
    block = Block(run[0][0], rows=len(run), columns=width, has_letters=has_letters, has_numbers=False)
    for column, cells in enumerate(by_column[:width]):
        for row, text in enumerate(cells):
            block.cells[well_name(row, column)] = Cell(run[row][0], text)
    return block


def _letter(cell: str) -> str:
    """Return the row that a cell such as "B" or "b" names, or ""."""
    letter = cell.upper().rstrip(":")
    if len(letter) == 1 and letter in ROW_LETTERS[:-3]:
        return letter
    return ""
