"""Turning a user's table into the rows of a pool."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

import pandas as pd

from coflab import limits
from coflab.chem.molecules import canonical, identity
from coflab.db.rows import Monomer, PoolRow
from coflab.errors import LabError, Problem, refuse_rows
from coflab.loop.arguments import checked_text
from coflab.tables import pool as pool_files
from coflab.tables.numbers import parse_number
from coflab.tables.sheet import Table

# Our tables put these beside a pool's own columns.
RESERVED = {
    *("id", "monomers", "predicted", "low", "high", "deviation", "availability", "reason", "round", "rank"),
    *("state", "value", "bound", "error", "count", "own", "outcome", "held", "failure", "best", "simulated"),
    *("record", "records", "kind", "unit", "finding", "assay", "sample", "cycle", "note", "notes", "by"),
    *("conditions", "standard", "bands", "proposal"),
}


class UserPool(NamedTuple):
    roles: list[str]
    numeric: list[str]
    molecules: list[Monomer]
    rows: list[PoolRow]
    ignored: list[str]


def read_user_pool(
    source: pd.DataFrame | str | Path, smiles: Sequence[str], numeric: Sequence[str]
) -> UserPool:
    smiles, numeric = ([names] if isinstance(names, str) else list(names) for names in (smiles, numeric))
    if isinstance(source, pd.DataFrame):
        return checked_pool(_from_frame(source, smiles, numeric))
    if not isinstance(source, str | Path):
        raise LabError("A pool is a pandas DataFrame or the path of a table.")
    return checked_pool(pool_files.read_pool(Path(source), smiles=smiles, numeric=numeric))


def checked_pool(table: Table[pool_files.PoolRow]) -> UserPool:
    if not table.rows:
        refuse_rows(table.name, table.problems)
        raise LabError(f"{table.name} has no rows. A pool needs at least one candidate.")
    roles, numeric = list(table.rows[0].molecules), list(table.rows[0].numbers)
    _check_columns(roles, numeric)
    if len({text for row in table.rows for text in row.molecules.values()}) > limits.MONOMERS:
        raise LabError(
            f"{table.name} is over the limit of {limits.MONOMERS:,} distinct molecules. Use fewer."
        )
    molecules: dict[str, dict[str, Monomer]] = {role: {} for role in roles}
    lines: dict[str, int] = {}
    rows, problems = [], list(table.problems)
    named = any(row.id for row in table.rows)
    for number, row in enumerate(table.rows, start=1):
        try:
            label = checked_text(row.id, "id") if named else f"R{number}"
            if not label:
                raise LabError("the id is blank")
            if lines.setdefault(label, row.line) != row.line:
                raise LabError(f"the id '{label}' is already on line {lines[label]}")
            parts: list[float] = []
            for role, known in molecules.items():
                written = row.molecules[role]
                standard, key = _identified(written)
                if standard not in known:
                    known[standard] = Monomer(role, len(known), written, key)
                parts.append(known[standard].position)
            parts += [row.numbers[column] for column in numeric]
            rows.append(PoolRow(number, label, parts, 1.0 if row.availability is None else row.availability))
        except LabError as error:
            problems.append(Problem(row.line, str(error)))
    refuse_rows(table.name, problems)
    return UserPool(
        roles, numeric, [m for known in molecules.values() for m in known.values()], rows, table.ignored
    )


@lru_cache(limits.MONOMERS)
def _identified(smiles: str) -> tuple[str, str]:
    return canonical(smiles), identity(smiles)


def _check_columns(roles: list[str], numeric: list[str]) -> None:
    columns = roles + numeric
    if not columns:
        raise LabError("Name the pool's SMILES columns, its numeric columns, or both.")
    if len(roles) > len(ascii_uppercase):
        raise LabError(f"A pool can have at most {len(ascii_uppercase)} SMILES columns.")
    for column in columns:
        if not isinstance(column, str) or column in RESERVED:
            raise LabError(f"A pool's column cannot be called '{column}'. Rename it.")
        if columns.count(column) > 1:
            raise LabError(f"The column '{column}' is named twice. Name it once.")


def _from_frame(frame: pd.DataFrame, smiles: list[str], numeric: list[str]) -> Table[pool_files.PoolRow]:
    _check_columns(smiles, numeric)
    if len(frame) > limits.ROWS:
        raise LabError(f"The pool is over the limit of {limits.ROWS:,} rows. Use fewer.")
    used = ["id", *smiles, *numeric, *(["availability"] if "availability" in frame else [])]
    for column in used:
        if list(frame.columns).count(column) != 1:
            present = ", ".join(map(str, frame.columns))
            raise LabError(f"The pool needs exactly one column called '{column}'. It has: {present}.")
    rows, problems = [], []
    for line, values in enumerate(frame[used].itertuples(index=False, name=None), start=1):
        cells = {
            column: None if pd.isna(value) is True else value
            for column, value in zip(used, values, strict=True)
        }
        try:
            availability = None if cells.get("availability") is None else _number(cells, "availability")
            if availability is not None and not 0 <= availability <= 1:
                raise LabError(f"availability must be from 0 to 1, not {availability:g}")
            molecules = {column: _text(cells, column) for column in smiles}
            numbers = {column: _number(cells, column) for column in numeric}
            rows.append(pool_files.PoolRow(line, _text(cells, "id"), molecules, numbers, availability, None))
        except LabError as error:
            problems.append(Problem(line, str(error)))
    ignored = [str(column) for column in frame.columns if column not in used]
    return Table("The pool", rows, problems, ignored, [], None)


def _text(cells: dict[str, Any], column: str) -> str:
    text = "" if cells[column] is None else str(cells[column]).strip()
    if not text:
        raise LabError(f"{column} is blank")
    return text


def _number(cells: dict[str, Any], column: str) -> float:
    value = cells[column]
    if isinstance(value, int | float) and math.isfinite(value):
        return float(value)
    return parse_number(_text(cells, column))
