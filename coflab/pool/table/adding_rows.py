"""Turning a user's table, from a file or a DataFrame, into the rows of a pool."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, count
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coflab import limits
from coflab.arguments import checked_text
from coflab.chem.molecules import as_smiles, canonical, identity
from coflab.db.rows import Monomer, PoolRow
from coflab.domain.spelling import parse_number, quoted
from coflab.errors import BadRow, LabError, Line, refuse_rows
from coflab.pool.base import Growth
from coflab.pool.problem import Problem
from coflab.pool.table.candidate_table import (
    BLANK,
    LONGEST_LABEL,
    MOST_LABELS,
    CandidateTable,
    Labels,
    label_key,
)
from coflab.pool.table.column_survey import Cells, name_columns, stem_of
from coflab.sheets import pool_file
from coflab.sheets.pool_file import CandidateRow, Columns, Settle
from coflab.sheets.table.layout import IGNORE
from coflab.sheets.table.questions import Answers, ColumnReading, Reading, ReadingOptions, WorksheetReading
from coflab.sheets.table.read_table import Table

_SPECIAL_COLUMNS = ("id", "availability")  # Any pool may have these, and they are not inputs.
LISTED = 8  # The most examples that a note gives.


def read_candidates(
    source: object, asked: ReadingOptions, named: Columns, settle: Settle
) -> tuple[Table[CandidateRow], Columns]:
    """Read a DataFrame or a file, and return its rows with the columns that were used.

    `settle` gets the `named` columns and all the cells, and decides what the other columns are.
    """
    if isinstance(source, pd.DataFrame):
        return _read_frame(source, asked, named, settle)
    if not isinstance(source, str | PathLike):
        raise LabError("That is not a pool.", "Give a pandas DataFrame or the path of a table.")
    return pool_file.read_pool(Path(source), asked, named, settle)


def checked_pool(table: Table[CandidateRow], base: CandidateTable) -> Growth:
    """Check a table's rows, and return them numbered on from those of `base`.

    All the bad rows are refused together. A row without an id gets one such as R7.
    """
    _check_whole_table(table, base)
    first = base.size + 1
    given = {row.id for row in table.rows}
    spare_ids = (f"R{n}" for n in count(first) if f"R{n}" not in given and not base.is_taken(f"R{n}"))
    parts = _Parts(base)
    problems = list(table.problems)
    lines: dict[str, Line] = {}
    rows = []
    for number, row in enumerate(table.rows, start=first):
        try:
            label = checked_text(row.id, "id") or next(spare_ids)
            if lines.setdefault(label, row.line) != row.line:
                raise LabError(f"the id '{label}' is already on {lines[label]}.", "Give each row its own.")
            if base.is_taken(label):
                raise LabError(
                    f"the id '{label}' is another candidate's in this pool.", "Give the row a new one."
                )
            availability = 1.0
            if row.availability is not None:
                availability = row.availability
            rows.append(PoolRow(number, label, parts.of(row), availability))
        except LabError as error:
            problems.append(error.at(row.line))
    refuse_rows(table.name, problems + _ambiguous_blanks(table.rows))
    monomers = parts.new()
    notes = [*table.notes, *parts.notes(), *_notes_on_twins(rows, table, base.problem)]
    return Growth(monomers=monomers, ids=rows, readings=[table.reading], notes=notes)


def _check_whole_table(table: Table[CandidateRow], base: CandidateTable) -> None:
    """Refuse a table that is empty, is too large, or has no molecule at all in some column."""
    if not table.rows:
        refuse_rows(table.name, table.problems)
        raise LabError(f"{table.name} has no rows.", "Give at least one candidate.")
    distinct = {text for row in table.rows for text in row.molecules.values()}
    if len(distinct.union(monomer.smiles for monomer in base.monomers)) > limits.MONOMERS:
        raise LabError(
            f"{table.name} is over the limit of {limits.MONOMERS:,} distinct molecules.", "Use fewer."
        )
    if base.size + len(table.rows) > limits.ROWS:
        raise LabError(f"The pool would be over the limit of {limits.ROWS:,} rows.", "Use fewer.")
    for role in base.problem.roles:
        if not (base.by_role[role] or any(row.molecules[role] for row in table.rows)):
            raise LabError(f"In {table.name}, {role} is blank on every row.", "Fill it in, or leave it out.")


class _Parts:
    """Gives each molecule and label its position, after those that `base` has."""

    def __init__(self, base: CandidateTable) -> None:
        self._base = base
        self._problem = base.problem
        self._molecules: dict[str, dict[str, Monomer]] = {role: {} for role in base.problem.roles}
        self._labels = {name: Labels(name, labels.stored) for name, labels in base.labels.items()}
        self._spelt: dict[tuple[str, str], int] = {}
        self._isomers: dict[str, dict[str, str]] = {}  # For each identity, the key of each canonical SMILES.

    def of(self, row: CandidateRow) -> list[float]:
        """Return the `parts` of a row as they are stored."""
        problem = self._problem
        for role in problem.roles:
            name = row.names.get(role, "")
            is_alone = not any(part != "" for part in row.parts.values())
            if not row.molecules[role] and (is_alone or not pool_file.means_nothing(name)):
                raise LabError(
                    f"The SMILES under {quoted(role)} is missing.", "Fill it in, if only with none."
                )
        return [
            *(self._molecule(role, row.molecules[role], row.names.get(role, "")) for role in problem.roles),
            *(self._label(name, row.labels[name]) for name in problem.categorical),
            *(row.numbers[name] for name in (*problem.numeric, *problem.known)),
        ]

    def new(self) -> list[Monomer]:
        """Return the molecules and labels that `base` does not have."""
        for name, labels in self._labels.items():
            if len(labels.stored) > MOST_LABELS:
                cause = f"{quoted(name)} is over the limit of {MOST_LABELS:,} labels."
                raise LabError(cause, "Describe them by SMILES or numbers, or use fewer.")
        molecules = [monomer for known in self._molecules.values() for monomer in known.values()]
        return molecules + [label for name in self._labels for label in self._new_labels(name)]

    def notes(self) -> Iterator[str]:
        """Yield remarks on the blank molecules, the new labels, and the labels that were read as others."""
        for role, molecules in self._molecules.items():
            if nothing := molecules.get(""):
                yield f'A blank or "none" under {role} is a choice of its own: {nothing.name}.'
        for name in self._labels:
            new = [label.name for label in self._new_labels(name)]
            if new and self._base.labels[name].stored:
                yield f"New in the category {name}: {_first_few(new, ', ')}."
            elif new:
                yield f"Category {name}: {_first_few(new, ', ')}."
        respelt = []
        for (name, text), position in self._spelt.items():
            kept = self._labels[name].stored[position].name
            if label_key(text) != BLANK and " ".join(text.split()) != kept:
                respelt.append(f"{quoted(text)} as {quoted(kept)}")
        if respelt:
            yield f"Case and spaces do not tell labels apart, so this reads {_first_few(respelt, ', ')}."

    def _new_labels(self, name: str) -> list[Monomer]:
        return self._labels[name].stored[len(self._base.labels[name].stored) :]

    def _molecule(self, role: str, written: str, name: str) -> int:
        if self._base.monomers and (known := self._base.position_of(role, written)) is not None:
            return known
        standard, key = identified(written)
        new = self._molecules[role]
        if standard:
            smiles = as_smiles(written)
            key = self._own_key(key, standard)
        else:
            smiles = ""
            key = f"no {role}"
            name = f"no {stem_of(role) or 'molecule'}"
        monomer = new.get(standard) or Monomer(role, len(new) + len(self._base.by_role[role]), smiles, key)
        if not monomer.name:
            new[standard] = monomer._replace(name=" ".join(checked_text(name, "name").split()))
        return monomer.position

    def _own_key(self, key: str, standard: str) -> str:
        """Return a key that tells E from Z. An identity does not, but each isomer is a bottle of its own."""
        if key not in self._isomers:
            stored = self._base.with_identity(key)
            self._isomers[key] = {canonical(monomer.smiles): monomer.key for monomer in stored}
        isomers = self._isomers[key]
        if isomers:  # The first isomer has the identity as its key, and later ones are numbered.
            key = f"{key} {len(isomers) + 1}"
        return isomers.setdefault(standard, key)

    def _label(self, name: str, text: str) -> int:
        if (name, text) not in self._spelt:
            if len(text) > LONGEST_LABEL:
                raise LabError(f"{quoted(text)} is over {LONGEST_LABEL} characters long.", "Shorten it.")
            self._spelt[name, text] = self._labels[name].add(checked_text(text, "label") or BLANK)
        return self._spelt[name, text]


def more_candidates(pool: CandidateTable, source: object, asked: ReadingOptions) -> Growth:
    """Return the rows of a file or DataFrame that the pool lacks. The others are listed as `known`."""

    def with_names(named: Columns, cells: Cells) -> Columns:
        spare = {heading: column for heading, column in cells.items() if heading not in named.named}
        return replace(named, smiles=problem.roles, names=name_columns(problem.roles, spare, cells))

    problem = pool.problem
    named = Columns(
        smiles=problem.roles,
        numeric=problem.numeric,
        categorical=problem.categorical,
        known=problem.known,
        optional=problem.optional,
    )
    table, _ = read_candidates(source, asked, named, with_names)
    known = {row.line: pool.label(number) for row in table.rows if (number := _already_in(pool, row))}
    new = [row for row in table.rows if row.line not in known]
    if known and not (new or table.problems):
        return Growth(known=list(known.values()), readings=[table.reading], notes=table.notes)
    return replace(checked_pool(replace(table, rows=new), pool), known=list(known.values()))


def _already_in(pool: CandidateTable, row: CandidateRow) -> int | None:
    """Return the number that a row already has in the pool, or None.

    A row that only another lab's result brought in is not on offer, so it may be added again.
    """
    try:
        parts = {name: row.parts[name] for name in pool.problem.inputs}
        # A table may lack a category that nobody asked for.
        numbers = pool.matching(
            {name: part for name, part in parts.items() if part != "" or name not in pool.problem.optional}
        )
    except LabError:
        return None
    named = pool.number_of(row.id)
    if not named:
        return next((n for n in numbers if pool.availability[n - 1] > 0 or row.availability == 0), None)
    if named in numbers:
        return named
    return None


def _ambiguous_blanks(rows: Sequence[CandidateRow]) -> list[BadRow]:
    """Return the blanks that seem to mean "as above", because they make twins unless filled down."""
    as_written = [row.parts for row in rows]
    for name in [*rows[0].molecules, *rows[0].labels]:
        cells = [str(parts[name]) for parts in as_written]
        if "" not in cells or cells[0] == "":
            continue
        filled: Iterator[str] = accumulate(cells, lambda above, cell: cell or above)
        as_above = [parts | {name: cell} for parts, cell in zip(as_written, filled, strict=True)]
        distinct = [len({tuple(parts.values()) for parts in reading}) for reading in (as_written, as_above)]
        if distinct[0] < distinct[1] == len(rows):
            cause = f'The blank under {quoted(name)} could mean "as above" or "none".'
            return [BadRow(row.line, cause, "Fill it in.") for row in rows if row.parts[name] == ""]
    return []


def _notes_on_twins(rows: list[PoolRow], table: Table[CandidateRow], problem: Problem) -> list[str]:
    alike: dict[tuple[float, ...], list[str]] = defaultdict(list)
    for row in rows:
        alike[tuple(row.parts[: len(problem.inputs)])].append(row.id)
    groups = [" = ".join(ids[:LISTED]) for ids in alike.values() if len(ids) > 1]
    if not groups:
        return []
    note = (
        f"Warning: some rows are twins, with the same inputs: {_first_few(groups, '; ')}. "
        "Only one of each is proposed."
    )
    if table.reading.ignored:
        note += " If an ignored column tells them apart, name it with --smiles, --numeric or --categorical."
    return [note]


def _first_few(texts: Sequence[str], separator: str) -> str:
    listed = separator.join(texts[:LISTED])
    if len(texts) > LISTED:
        listed += f" and {len(texts) - LISTED:,} more"
    return listed


@lru_cache(limits.MONOMERS)
def identified(written: str) -> tuple[str, str]:
    """Return the canonical SMILES and the identity of a SMILES or an InChI, or blanks for no molecule."""
    if pool_file.means_nothing(written):
        return "", ""
    smiles = as_smiles(written)
    return canonical(smiles), identity(smiles)


def _read_frame(
    frame: pd.DataFrame, asked: ReadingOptions, named: Columns, settle: Settle
) -> tuple[Table[CandidateRow], Columns]:
    _check_frame(frame, named)
    headings = list(frame.columns)
    declined = [heading for heading, field in asked.columns.items() if field.casefold() == IGNORE]
    usable = [name for name in headings if isinstance(name, str) and headings.count(name) == 1]
    usable = [name for name in usable if name in named.named or name not in (*_SPECIAL_COLUMNS, *declined)]
    if not (named.smiles or named.numeric):
        smiles = [name for name in usable if "smiles" in name.casefold() and name not in named.named]
        named = replace(named, smiles=smiles)
    columns = settle(named, {name: [_label(cell) for cell in frame[name].tolist()] for name in usable})
    used = [name for name in [*columns.named, *columns.names.values(), *_SPECIAL_COLUMNS] if name in headings]

    rows = []
    problems = []
    for row, values in enumerate(frame[used].itertuples(index=False, name=None), start=1):
        cells = dict(zip(used, map(_none_if_missing, values), strict=True))
        try:
            rows.append(_candidate(Line(row), cells, columns))
        except LabError as error:
            problems.append(error.at(Line(row)))

    meanings = {name: str(name) for name in used}
    column_readings = [
        ColumnReading(number, str(column), meanings.get(column)) for number, column in enumerate(headings, 1)
    ]
    reading = Reading(
        format="frame",
        encoding=None,
        separator=None,
        worksheets=[WorksheetReading("", columns=column_readings, rows=len(frame))],
        answers=Answers(),
        remembered=False,
    )
    return Table(name="The pool", rows=rows, problems=problems, warnings=[], reading=reading), columns


def _check_frame(frame: pd.DataFrame, named: Columns) -> None:
    if len(frame) > limits.ROWS:
        raise LabError(f"The pool is over the limit of {limits.ROWS:,} rows.", "Use fewer.")
    headings = list(frame.columns)
    for column in [*named.named, *(name for name in _SPECIAL_COLUMNS if name in headings)]:
        if headings.count(column) > 1 or (column not in headings and column not in named.optional):
            present = ", ".join(map(str, headings))
            raise LabError(
                f"The pool needs exactly one column called '{column}'. It has: {present}.", "Rename them."
            )


def _candidate(line: Line, cells: dict[str, object], columns: Columns) -> CandidateRow:
    """Read one row of a DataFrame."""
    availability = None
    if cells.get("availability") is not None:
        availability = _number(cells, "availability")
        if not 0 <= availability <= 1:
            raise LabError(f"its availability is {availability:g}.", "Give one from 0 to 1.")
    given_id = ""
    if "id" in cells:
        given_id = _text(cells, "id")
    return CandidateRow(
        line=line,
        id=given_id,
        molecules={column: _stripped(cells[column]) for column in columns.smiles},
        numbers={column: _number(cells, column) for column in (*columns.numeric, *columns.known)},
        availability=availability,
        labels={column: _label(cells.get(column)) for column in columns.categorical},
        names={role: _label(cells[column]) for role, column in columns.names.items()},
    )


def _label(value: object) -> str:
    """Return a cell as text. It is blank if it is neither text nor a number, as a date or a drawing is."""
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        return f"{value:.12g}"
    if not isinstance(value, str | int | np.integer | np.bool_):
        return ""
    return str(value).strip()


def _none_if_missing(cell: Any) -> object:
    if pd.isna(cell) is True:  # For a cell that holds a list, pandas answers with an array.
        return None
    return cell


def _stripped(value: object) -> str:
    if value is None:
        return ""
    return str(value).strip()


def _text(cells: dict[str, object], column: str) -> str:
    text = _stripped(cells[column])
    if not text:
        raise LabError(f"{column} is blank.", "Fill it in.")
    return text


def _number(cells: dict[str, object], column: str) -> float:
    value = cells[column]
    if isinstance(value, int | float) and math.isfinite(value):
        return float(value)
    return parse_number(_text(cells, column))
