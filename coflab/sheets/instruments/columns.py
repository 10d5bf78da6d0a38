"""Finding the columns of numbers in an instrument's text file or workbook, among its titles and comments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coflab.domain.curves import Curve
from coflab.domain.numbers import infer_decimal, parse_number
from coflab.domain.spelling import is_blank, keyword, plain, quoted
from coflab.errors import LabError
from coflab.sheets.formats import text as texts
from coflab.sheets.formats.grid import Row, decimal_mark
from coflab.sheets.table.read_table import load
from coflab.wording import counted

FEWEST_POINTS, MOST_POINTS = 20, 200_000
LARGEST_READING = 1e30
SHORTEST_RUN = 4  # Fewer rows of numbers than this in a row are settings in the preamble.
TRIAL_LINES = 1000
HEADING_ROWS = 4  # A heading, and under it perhaps a unit and a comment, as Origin writes them.
_SEPARATORS = ("\t", ";", " ", ",", "|")  # Commas come late, since they may be decimal marks.
_NUMBER = re.compile(r"[-+]?(\d+([.,' ]\d+)*\.?|\.\d+)([eE][-+]?\d+)? ?%?")
_COMMENT = ("#", "!", "//", "%", ";", "'", "*")


class Axes(NamedTuple):
    """How to know one kind of curve's columns by their headings, and what to call them in a message."""

    x: re.Pattern[str]
    y: re.Pattern[str]
    description: str


@dataclass(frozen=True)
class Columns:
    """The two columns that were read, with the words around them."""

    curve: Curve
    x_heading: str
    y_heading: str
    remarks: str  # Every line that is not data, which is where an instrument states its settings.
    notes: list[str]


def read_columns(path: Path, axes: Axes, column: str = "") -> Columns:
    """Read a curve from a table. `column` chooses the readings by heading or number, if there are several."""
    rows = _rows(path)
    start, stop = _data_span(path.name, rows, axes)
    body = _body(path.name, rows[:start], rows[start:stop])
    filled = _filled_columns(body)
    headings = _headings(rows[:start], filled)
    x, y, notes = _choose(path.name, headings, body, axes, column)
    pairs = [(line, _cell(cells, x), _cell(cells, y)) for line, cells in body]
    complete = [pair for pair in pairs if not any(map(is_blank, pair[1:]))]
    if lacking := len(pairs) - len(complete):
        notes.append(f"Left out {counted(lacking, 'row')} with no reading.")
    values = _values(path.name, complete)
    return Columns(
        curve=in_order(path.name, values[:, 0], values[:, 1]),
        x_heading=headings[x],
        y_heading=headings[y],
        remarks="\n".join(" ".join(cells) for _, cells in [*rows[:start], *rows[stop:]]),
        notes=notes,
    )


def in_order(name: str, x: np.ndarray, y: np.ndarray) -> Curve:
    """Return readings as a curve with rising x, or refuse them if they are not those of one scan."""
    if len(x) > MOST_POINTS:
        raise LabError(f"{name} has over {MOST_POINTS:,} points, which is the limit.", "Export one scan.")
    if not (np.abs([x, y]) < LARGEST_READING).all():
        raise LabError(f"{name} is damaged: it has values that are no readings.", "Export the scan again.")
    places, place_of, repeats = np.unique(x, return_inverse=True, return_counts=True)
    if len(places) < FEWEST_POINTS:
        raise LabError(
            f"{name} has only {counted(len(places), 'point')}.", "Give the whole scan, not a list of peaks."
        )
    if len(places) < 0.9 * len(x):
        cause = f"{name} has the same positions several times, so it holds several scans or too few digits."
        raise LabError(cause, "Export one scan, with all its digits.")
    if np.ptp(y) == 0:
        raise LabError(f"Every reading in {name} is {y[0]:g}.", "Check that the right column was exported.")
    return Curve(places, np.bincount(place_of, y) / repeats)


def _rows(path: Path) -> list[Row]:
    """Return the rows of the one worksheet with data, or of a text split at the separator that suits it."""
    contents = load(path)
    if contents.format != "text":
        grids = [grid for grid in contents.grids if _count_data(grid.rows) >= FEWEST_POINTS]
        if len(grids) > 1:
            raise LabError(f"{path.name} has several worksheets of numbers.", "Save one of them as CSV.")
        if not grids:
            return []
        return grids[0].rows
    if not contents.detected:
        cause = f"{path.name} is damaged, or is in a format that coflab does not read."
        raise LabError(cause, "Export it from the instrument's program as text, in two columns.")
    lines = texts.decode(path.name, contents.data, contents.detected).splitlines()
    if len(lines) > 2 * MOST_POINTS:
        raise LabError(
            f"{path.name} has over {MOST_POINTS:,} points, which is the limit.", "Export one scan."
        )
    trial = lines[:: 1 + len(lines) // TRIAL_LINES]
    return _split(lines, max(_SEPARATORS, key=lambda separator: _count_data(_split(trial, separator))))


def _split(lines: Sequence[str], separator: str) -> list[Row]:
    """Split each line on its own, because a stray quotation mark in a preamble must not swallow the data."""
    if separator == " ":
        gap = r"\s+"
    else:
        gap = re.escape(separator)
    cell = re.compile(rf'(?:^|{gap}) *(?:"([^"]*)" *(?={gap}|$)|(.*?)(?={gap}|$))')
    rows: list[Row] = []
    for number, line in enumerate(lines, 1):
        marked = line.strip() if separator == " " else line
        if '"' in marked:
            cells = [(inside or bare).strip() for inside, bare in cell.findall(marked)]
        else:
            cells = [part.strip() for part in re.split(gap, marked)]
        if not any(cells):
            continue
        if not line.isascii():
            cells = list(map(plain, cells))
        rows.append((number, cells))
    return rows


def _is_data(cells: Sequence[str]) -> bool:
    is_comment = cells[0].startswith(_COMMENT)
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    return not is_comment and numbers >= 2 and 2 * numbers >= sum(map(bool, cells))


def _starts_with_number(cells: Sequence[str]) -> bool:
    return bool(_NUMBER.fullmatch(next(filter(None, cells))))


def _count_data(rows: Sequence[Row]) -> int:
    return sum(_is_data(cells) for _, cells in rows)


def _data_span(name: str, rows: Sequence[Row], axes: Axes) -> tuple[int, int]:
    """Return the index of the first row of data, and of the row after the last."""
    kinds = [_is_data(cells) and _starts_with_number(cells) for _, cells in rows]
    runs = [
        [index for index, _ in run]
        for is_data, run in groupby(enumerate(kinds), lambda pair: pair[1])
        if is_data
    ]
    runs = [run for run in runs if len(run) >= SHORTEST_RUN]
    if not runs:
        raise LabError(f"{name} has no columns of numbers.", f"Give a table of {axes.description}.")
    return _last_of_data(rows, runs[0][0], -1), _last_of_data(rows, runs[-1][-1], 1) + 1


def _last_of_data(rows: Sequence[Row], index: int, step: int) -> int:
    """Follow the data outwards across a row that lacks a number, so that no points are lost in silence."""
    width = len(rows[index][1])
    end = len(rows) if step > 0 else -1
    for ahead in range(index + step, end, step):
        cells = rows[ahead][1]
        if len(cells) != width or abs(ahead - index) > 2 or not any(map(_NUMBER.fullmatch, cells)):
            break
        if _starts_with_number(cells):
            index = ahead
    return index


def _body(name: str, above: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """Return the rows without comments and repeated headings, and refuse any other text among the data."""
    repeated = [cells for _, cells in above[-HEADING_ROWS:]]
    body = []
    for line, cells in rows:
        if cells[0].startswith(_COMMENT) or cells in repeated:
            continue
        if not (_is_data(cells) or all(is_blank(cell) or _NUMBER.fullmatch(cell) for cell in cells)):
            cause = f"{name}, line {line}: {quoted(' '.join(cells))} is among the readings, and is not one."
            raise LabError(cause, "Mend that line, or export one scan again.")
        body.append((line, cells))
    return body


def _cell(cells: Sequence[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def _filled_columns(body: Sequence[Row]) -> list[int]:
    """Return the places of the columns that hold a number in many rows."""
    trial = [cells for _, cells in body[:: 1 + len(body) // 100]]
    counts = [
        sum(bool(_NUMBER.fullmatch(_cell(cells, place))) for cells in trial)
        for place in range(max(map(len, trial)))
    ]
    return [place for place, count in enumerate(counts) if count > len(trial) / 4]


def _headings(above: Sequence[Row], filled: list[int]) -> dict[int, str]:
    """Return the words over each filled column. Only rows that line up with the data count."""
    headings = dict.fromkeys(filled, "")
    for _, cells in reversed(above[-HEADING_ROWS:]):
        words = cells[1:] if cells[0] in _COMMENT else cells
        if any(words[max(filled, default=0) + 1 :]) or sum(map(bool, words)) < min(2, len(filled) - 1):
            break
        for place in filled:
            headings[place] = f"{_cell(words, place).lstrip('#! ')} {headings[place]}".strip()
    return headings


def _choose(
    name: str, headings: dict[int, str], body: Sequence[Row], axes: Axes, asked: str
) -> tuple[int, int, list[str]]:
    """Return the places of the x and y columns, with a note if the choice was not forced."""
    places = list(headings)
    if len(places) > 2 and _counts_rows(body, places[0]) and not axes.x.search(keyword(headings[places[0]])):
        places = places[1:]
    if len(places) < 2:
        raise LabError(
            f"{name} has fewer than two columns of numbers.", f"Give a table of {axes.description}."
        )
    xs = [place for place in places if axes.x.search(keyword(headings[place]))] or places[:1]
    others = [place for place in places if place not in xs] or places[1:]
    labels = {place: _column_label(place, headings[place]) for place in places}
    offer = f"Give $column one of {', '.join(labels[place] for place in others[:20])}."
    if asked:
        ys = [place for place in others if keyword(asked) in (str(place + 1), keyword(headings[place]))]
        if len(ys) != 1:
            raise LabError(f"{name} has no one column of readings called {quoted(asked)}.", offer)
    else:
        ys = [place for place in others if axes.y.search(keyword(headings[place]))] or others[:1]
        if len(ys) > 1:
            raise LabError(f"{name} has several columns of readings.", offer)
    x = max((place for place in xs if place < ys[0]), default=xs[0])
    notes = []
    if len(others) > 1 and not asked:
        notes.append(
            f"Read columns {labels[x]} and {labels[ys[0]]}, and no others. --column picks other readings."
        )
    return x, ys[0], notes


def _column_label(place: int, heading: str) -> str:
    """Name a column in a message, by its number and any heading."""
    if heading:
        return f"{place + 1} ({quoted(heading)})"
    return str(place + 1)


def _counts_rows(body: Sequence[Row], place: int) -> bool:
    numbers = [_cell(cells, place) for _, cells in body[:SHORTEST_RUN]]
    return any(numbers == [str(first + step) for step in range(SHORTEST_RUN)] for first in (0, 1))


def _values(name: str, rows: Sequence[tuple[int, str, str]]) -> np.ndarray:
    """Return (n, 2) the numbers in rows of a line number and two cells."""
    marks = _decimal_marks(rows)
    values = np.empty((len(rows), 2))
    for index, (line, *cells) in enumerate(rows):
        try:
            values[index] = [
                parse_number(cell.rstrip("% "), decimal_mark(cell, mark))
                for cell, mark in zip(cells, marks, strict=True)
            ]
        except LabError as error:
            raise LabError(
                f"{name}, line {line}: {error.cause}", "Mend that line, or export the scan again."
            ) from None
    return values


def _decimal_marks(rows: Sequence[tuple[int, str, str]]) -> list[str | None]:
    """Return each column's decimal mark. One that proves none, such as 1,250, takes the other's."""
    columns = [[x for _, x, _ in rows], [y for _, _, y in rows]]
    proved = [infer_decimal(cells, None) for cells in columns]
    # An angle never reaches a thousand, so where every x is like 2,005, the comma is its decimal mark.
    if all("," in cell for cell in columns[0]):
        usual = ","
    else:
        usual = "."
    return [proved[0] or proved[1] or usual, proved[1] or proved[0] or usual]
