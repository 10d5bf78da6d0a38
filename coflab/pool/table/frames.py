"""A user's own candidates, from a DataFrame."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from coflab import limits
from coflab.domain.numbers import parse_number
from coflab.errors import LabError, Line
from coflab.sheets.pool import Columns, PoolRow, Settle
from coflab.sheets.table.headings import IGNORE
from coflab.sheets.table.reading import Answers, Asked, ColumnReading, Reading, WorksheetReading
from coflab.sheets.table.table import Table

_OWN = ("id", "availability")


def read_frame(
    frame: pd.DataFrame, asked: Asked, named: Columns, settle: Settle
) -> tuple[Table[PoolRow], Columns]:
    if len(frame) > limits.ROWS:
        raise LabError(f"The pool is over the limit of {limits.ROWS:,} rows.", "Use fewer.")
    headings = list(frame.columns)
    for column in [*named.named, *(one for one in _OWN if one in headings)]:
        if headings.count(column) > 1 or (column not in headings and column not in named.optional):
            present = ", ".join(map(str, headings))
            raise LabError(
                f"The pool needs exactly one column called '{column}'. It has: {present}.", "Rename them."
            )
    declined = [heading for heading, field in asked.columns.items() if field.casefold() == IGNORE]
    usable = [one for one in headings if isinstance(one, str) and headings.count(one) == 1]
    usable = [one for one in usable if one in named.named or one not in (*_OWN, *declined)]
    if not (named.smiles or named.numeric):
        headed = [one for one in usable if "smiles" in one.casefold() and one not in named.named]
        named = replace(named, smiles=headed)
    columns = settle(named, {one: [*map(_label, frame[one].tolist())] for one in usable})
    used = [one for one in [*columns.named, *columns.names.values(), *_OWN] if one in headings]
    rows, problems = [], []
    for row, values in enumerate(frame[used].itertuples(index=False, name=None), start=1):
        cells = {one: None if pd.isna(cell) is True else cell for one, cell in zip(used, values, strict=True)}
        try:
            rows.append(_candidate(Line(row), cells, columns))
        except LabError as error:
            problems.append(error.at(Line(row)))
    read = [
        ColumnReading(number, str(column), str(column) if column in used else None)
        for number, column in enumerate(headings, 1)
    ]
    reading = Reading(
        "frame", None, None, [WorksheetReading("", columns=read, rows=len(frame))], Answers(), False
    )
    return Table("The pool", rows, problems, [], reading), columns


def _candidate(line: Line, cells: dict[str, object], columns: Columns) -> PoolRow:
    availability = None if cells.get("availability") is None else _number(cells, "availability")
    if availability is not None and not 0 <= availability <= 1:
        raise LabError(f"its availability is {availability:g}.", "Give one from 0 to 1.")
    return PoolRow(
        line,
        _text(cells, "id") if "id" in cells else "",
        {column: "" if cells[column] is None else str(cells[column]).strip() for column in columns.smiles},
        {column: _number(cells, column) for column in (*columns.numeric, *columns.known)},
        availability,
        labels={column: _label(cells.get(column)) for column in columns.categorical},
        names={role: _label(cells[column]) for role, column in columns.names.items()},
    )


def _label(value: object) -> str:
    """Blank for whatever is neither text nor a number, such as a date or a drawn molecule."""
    if isinstance(value, float | np.floating):
        return f"{value:.12g}" if value == value else ""
    return str(value).strip() if isinstance(value, str | int | np.integer | np.bool_) else ""


def _text(cells: dict[str, object], column: str) -> str:
    text = "" if cells[column] is None else str(cells[column]).strip()
    if not text:
        raise LabError(f"{column} is blank.", "Fill it in.")
    return text


def _number(cells: dict[str, object], column: str) -> float:
    value = cells[column]
    if isinstance(value, int | float) and math.isfinite(value):
        return float(value)
    return parse_number(_text(cells, column))
