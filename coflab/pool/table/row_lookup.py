"""Which row of a user's pool a result belongs to: by its id, by the pool's own columns, or by both."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from math import isclose, nan

from coflab.domain.records import Sample
from coflab.domain.spelling import quoted
from coflab.errors import LabError
from coflab.pool.base import Growth
from coflab.pool.table.column_survey import BLANK, Labels
from coflab.pool.table.table_pool import TablePool
from coflab.sheets.pool import CandidateRow
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.table import Table
from coflab.wording import counted, exact

LISTED = 20
ROUNDING = 0.01  # A setting may be written down with fewer digits than the pool has.


class TableRows:
    def __init__(self, pool: TablePool, source: str, spelt_out: Callable[[ResultRow], ResultRow]) -> None:
        self._pool, self._source, self._spelt_out = pool, source, spelt_out
        self._renamed: list[str] = []

    @property
    def notes(self) -> list[str]:
        listed = ", ".join(self._renamed[:LISTED])
        return [f"Matched by the pool's columns, as the ids are unknown: {listed}."] * bool(listed)

    def __call__(self, row: ResultRow) -> Sample:
        if self._source and not (row.rate or row.failure):
            return Sample(None)
        row = self._spelt_out(row)
        number = _candidate(self._pool, row, outside=bool(self._source))
        if row.id and not (self._source or self._pool.number_of(row.id)):
            self._renamed.append(f"{quoted(row.id)} is {self._pool.label(number)}")
        return Sample(number, row.sample, self._source, row.doi if self._source else "")


def _candidate(pool: TablePool, row: ResultRow, *, outside: bool) -> int:
    """The ids of an `outside` source mean nothing beside its structures."""
    named = pool.number_of(row.id)
    if not row.parts or (named and fits(pool, named, row.parts)):
        return pool.find(row.id)
    given = " + ".join(
        f"{part}" if name in pool.by_role else f"{name} {part if isinstance(part, str) else exact(part)}"
        for name, part in row.parts.items()
    )
    if named and not outside:
        raise LabError(
            f"the id and the other columns disagree: {pool.label(named)} is "
            f"{pool.candidate(named).monomers} here, not {given}.",
            "Mend one of them"
            + ", or clear the id if it was run at another point" * bool(pool.problem.ranges)
            + ".",
        )
    found = pool.matching(row.parts)
    if found and len(set(pool.twins[[number - 1 for number in found]])) == 1:
        return found[0]
    if missing := _missing(pool, row, optional_too=bool(found)):
        raise LabError(
            f"{given} does not pick out one row of the pool.", f"Give its id, or {' and '.join(missing)} too."
        )
    raise LabError(
        f"{given} is not in the pool{' and its ranges' * bool(pool.problem.ranges)}.",
        "To add it with its result, pass $grow, or for another lab's, $source NAME.",
    )


def strangers(pool: TablePool, table: Table[ResultRow], *, outside: bool) -> Growth:
    """The candidates that the results describe in full and the pool lacks. Another lab's are not on offer."""
    new: dict[object, CandidateRow] = {}
    seen = {name: Labels(name, some.stored) for name, some in pool.labels.items()}
    for row in map(pool.blanks_in(table), table.rows):
        if _missing(pool, row) or (pool.is_taken(row.id) and not outside) or (outside and not row.rate):
            continue
        with suppress(LabError):  # A bad SMILES is reported with the other faults of the file.
            if not pool.matching(row.parts):
                from coflab.pool.table.building import identified

                molecules = {role: _smiles(pool, role, str(row.parts[role])) for role in pool.problem.roles}
                labels = {name: str(row.parts.get(name, "")) for name in pool.problem.categorical}
                numbers = {name: float(row.parts[name]) for name in pool.problem.numeric}
                codes = [seen[name].add(text or BLANK) for name, text in labels.items()]
                key = (*map(identified, molecules.values()), *codes, *numbers.values())
                numbers |= dict.fromkeys(pool.problem.known, nan)
                candidate = CandidateRow(
                    row.line,
                    "" if outside else row.id,
                    molecules,
                    numbers,
                    0 if outside else 1,
                    labels=labels,
                )
                new.setdefault(key, candidate)
    if not new:
        return Growth()
    from coflab.pool.table.building import checked_pool

    growth = checked_pool(Table(table.name, list(new.values()), [], [], table.reading), pool)
    offered = "never to be proposed" if outside else "as candidates"
    labels_added = [f"{one.role} {one.name}" for one in growth.monomers if one.role in pool.labels]
    notes = [f"{counted(len(new), 'row')} not in the pool joined it, {offered}."]
    return replace(
        growth, notes=notes + [f"New labels: {', '.join(labels_added[:LISTED])}."] * bool(labels_added)
    )


def _smiles(pool: TablePool, role: str, written: str) -> str:
    position = pool.code_of(role, written)
    return written if position is None else pool.by_role[role][int(position)].smiles


def _missing(pool: TablePool, row: ResultRow, *, optional_too: bool = False) -> list[str]:
    needed = (name for name in pool.problem.inputs if optional_too or name not in pool.problem.optional)
    return [f'"{name}"' for name in needed if name not in row.parts]


def fits(pool: TablePool, number: int, parts: Mapping[str, str | float]) -> bool:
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
