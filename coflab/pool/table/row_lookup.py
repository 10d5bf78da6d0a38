"""Which row of a user's pool a result belongs to: by its id, by the pool's own columns, or by both."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from math import isclose, nan

from coflab.domain.records import Sample
from coflab.domain.spelling import quoted
from coflab.errors import LabError
from coflab.pool.base import Growth
from coflab.pool.table.candidate_table import BLANK, CandidateTable, Labels
from coflab.sheets.candidate_table import CandidateRow
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.read_table import Table
from coflab.wording import counted, exact

LISTED = 20
ROUNDING = 0.01  # A setting may be written down with fewer digits than the pool has.


class TableRows:
    """The `RowIdentifier` of a user's pool. `complete` fills in what a row of results leaves unsaid."""

    def __init__(self, pool: CandidateTable, source: str, complete: Callable[[ResultRow], ResultRow]) -> None:
        self._pool = pool
        self._source = source
        self._complete = complete
        self._renamed: list[str] = []

    @property
    def notes(self) -> list[str]:
        """A remark on the rows whose ids were unknown, and which were matched by their other columns."""
        if not self._renamed:
            return []
        return [
            f"Matched by the pool's columns, as the ids are unknown: {', '.join(self._renamed[:LISTED])}."
        ]

    def __call__(self, row: ResultRow) -> Sample:
        """Return the sample that a row of results is about."""
        if self._source and not (row.rate or row.failure):
            return Sample(None)
        row = self._complete(row)
        number = _candidate(self._pool, row, outside=bool(self._source))
        if self._source:
            return Sample(number, row.sample, self._source, row.doi)
        if row.id and not self._pool.number_of(row.id):
            self._renamed.append(f"{quoted(row.id)} is {self._pool.label(number)}")
        return Sample(number, row.sample)


def _candidate(pool: CandidateTable, row: ResultRow, *, outside: bool) -> int:
    """Return the number of a result's row. The ids of an `outside` source yield to its other columns."""
    named = pool.number_of(row.id)
    if not row.parts or (named and fits(pool, named, row.parts)):
        return pool.find(row.id)
    given = " + ".join(_part_text(pool, name, part) for name, part in row.parts.items())
    if named and not outside:
        fix = "Mend one of them."
        if pool.problem.ranges:
            fix = "Mend one of them, or clear the id if it was run at another point."
        raise LabError(
            f"the id and the other columns disagree: {pool.label(named)} is "
            f"{pool.candidate(named).title} here, not {given}.",
            fix,
        )
    found = pool.matching(row.parts)
    if found and len(set(pool.twins[[number - 1 for number in found]])) == 1:
        return found[0]
    if missing := _missing(pool, row, optional_too=bool(found)):
        raise LabError(
            f"{given} does not pick out one row of the pool.", f"Give its id, or {' and '.join(missing)} too."
        )
    where = "the pool"
    if pool.problem.ranges:
        where += " and its ranges"
    raise LabError(
        f"{given} is not in {where}.",
        "To add it with its result, pass $grow. If it is another lab's, name that with $source NAME.",
    )


def _part_text(pool: CandidateTable, name: str, part: str | float) -> str:
    if name in pool.by_role:
        return f"{part}"
    if isinstance(part, str):
        return f"{name} {part}"
    return f"{name} {exact(part)}"


def rows_for_results(pool: CandidateTable, table: Table[ResultRow], *, outside: bool) -> Growth:
    """Return new rows for the candidates that the results describe in full and the pool lacks.

    Those of an `outside` source get an availability of zero, so they are never proposed.
    """
    new: dict[Hashable, CandidateRow] = {}
    seen = {name: Labels(name, labels.stored) for name, labels in pool.labels.items()}
    for row in map(pool.blanks_in(table), table.rows):
        if _missing(pool, row) or (pool.is_taken(row.id) and not outside) or (outside and not row.rate):
            continue
        with suppress(LabError):  # A bad SMILES is reported with the other faults of the file.
            if not pool.matching(row.parts):
                key, candidate = _new_row(pool, row, seen, outside=outside)
                new.setdefault(key, candidate)
    if not new:
        return Growth()
    from coflab.pool.table.building import checked_pool

    rows = Table(name=table.name, rows=list(new.values()), problems=[], warnings=[], reading=table.reading)
    growth = checked_pool(rows, pool)
    if outside:
        offered = "never to be proposed"
    else:
        offered = "as candidates"
    notes = [f"{counted(len(new), 'row')} not in the pool joined it, {offered}."]
    if added := [f"{label.role} {label.name}" for label in growth.monomers if label.role in pool.labels]:
        notes.append(f"New labels: {', '.join(added[:LISTED])}.")
    return replace(growth, notes=notes)


def _new_row(
    pool: CandidateTable, row: ResultRow, seen: Mapping[str, Labels], *, outside: bool
) -> tuple[Hashable, CandidateRow]:
    """Return a key that every spelling of a result's candidate shares, and the candidate as a row."""
    from coflab.pool.table.building import identified

    problem = pool.problem
    molecules = {role: _smiles(pool, role, str(row.parts[role])) for role in problem.roles}
    labels = {name: str(row.parts.get(name, "")) for name in problem.categorical}
    numbers = {name: float(row.parts[name]) for name in problem.numeric}
    codes = [seen[name].add(text or BLANK) for name, text in labels.items()]
    key = (*map(identified, molecules.values()), *codes, *numbers.values())
    id, availability = row.id, 1
    if outside:
        id, availability = "", 0
    return key, CandidateRow(
        line=row.line,
        id=id,
        molecules=molecules,
        numbers=numbers | dict.fromkeys(problem.known, nan),
        availability=availability,
        labels=labels,
    )


def _smiles(pool: CandidateTable, role: str, written: str) -> str:
    position = pool.code_of(role, written)
    if position is None:
        return written
    return pool.by_role[role][int(position)].smiles


def _missing(pool: CandidateTable, row: ResultRow, *, optional_too: bool = False) -> list[str]:
    """Return the inputs, in quotes, that a result does not give."""
    needed = (name for name in pool.problem.inputs if optional_too or name not in pool.problem.optional)
    return [f'"{name}"' for name in needed if name not in row.parts]


def fits(pool: CandidateTable, number: int, parts: Mapping[str, str | float]) -> bool:
    """Return whether the inputs that a result gives agree with the pool's row `number`.

    A number may have been rounded, unless it is exactly that of some other row and not of this one.
    """
    held = dict(zip(pool.problem.inputs, pool.rows[number - 1].parts, strict=False))
    for name in parts.keys() - set(pool.problem.numeric):
        with suppress(LabError):  # The column holds names, not SMILES.
            if pool.code_of(name, str(parts[name])) != held[name]:
                return False
    own = {name: held[name] for name in pool.problem.numeric}
    numbers = {name: float(parts[name]) for name in own if name in parts}
    if all(value == own[name] for name, value in numbers.items()):
        return True
    alike = pool.matching(numbers)
    is_near = all(isclose(value, own[name], rel_tol=ROUNDING) for name, value in numbers.items())
    return is_near and (not alike or number in alike)
