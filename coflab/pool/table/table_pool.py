"""The pool of a campaign on a user's table or on ranges, and which of its rows a result belongs to.

`TablePool` is a table, and `RangePool` has continuous ranges, which may be crossed with the rows of a table.
Those rows are called bases, and are stored with negative numbers.

Modules that need RDKit, pandas or SciPy are imported only when they are used, to keep light commands quick.
"""

import math
import re
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count
from math import isclose, nan
from typing import cast

import numpy as np

from coflab.db.rows import Monomer, PoolRow, Setup
from coflab.domain.records import Sample
from coflab.domain.spelling import keyword, parse_number, quoted
from coflab.errors import LabError
from coflab.pool.base import Growth, NotYetHere, Pool, RowIdentifier
from coflab.pool.encoding import Encoding, Known
from coflab.pool.problem import Problem
from coflab.pool.table.candidate_table import BLANK, CandidateTable, Labels
from coflab.sheets.pool_file import CandidateRow
from coflab.sheets.results.fields import PoolColumns
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.questions import ReadingOptions
from coflab.sheets.table.read_table import Table
from coflab.wording import counted, exact

LISTED = 20
ROUNDING = 0.01  # A setting may be written down with fewer digits than the pool has.

# For drawing points from ranges.
SPREAD = 2048  # Points over the whole space, or more where there are many bases.
FOR_EACH_BASE = 16
MOST_SPREAD = 16_384
NEARBY = 1536  # Points around the best.
STEP_SIZES = (0.03, 0.1, 0.3)  # Their standard deviations, as shares of each range.
MOVED = 3  # Of the ranges, about this many change at once: moving ten at a time loses what was good.
SWAPPED = 0.25  # The share of them that try the same settings with another base.
MARGIN = 0.03  # Drawn beyond each end and clipped, since the best is often at an end, such as none at all.
STEPS = 100  # The fewest that rounding leaves in a range.
APART = 0.025  # Points nearer than this share of every range are one experiment, so only one is offered.
UNNAMED = "a new point"


class TablePool(CandidateTable):
    """A user's table of candidates, which can be encoded, extended, and matched with files of results."""

    def encode(self, known: Known) -> Encoding:
        """Return the table as arrays for the surrogate."""
        from coflab.pool.table.table_encoding import TableEncoding

        return TableEncoding(self, known)

    def with_candidates(self, source: object, asked: ReadingOptions) -> Growth:
        """Return the rows of a file or DataFrame that the pool does not have yet."""
        from coflab.pool.table.adding_rows import more_candidates

        return more_candidates(self, source, asked)

    def with_results(self, table: Table[ResultRow], source: str, *, grow: bool) -> Growth:
        """Return new rows for results outside the pool, if they are another lab's or `grow` is set."""
        if source or grow:
            return _rows_for_results(self, table, outside=bool(source))
        return Growth()

    def grown(self, growth: Growth) -> Pool:
        """Return a new pool that also has these rows, molecules and labels."""
        rows = [*self.rows, *cast(Sequence[PoolRow], growth.ids)]
        return TablePool(self.setup, self.problem, [*self.stored, *growth.monomers], rows)

    def result_columns(self) -> PoolColumns:
        """Return the pool's inputs, which a results file may give beside an id or in place of one."""
        problem = self.problem

        def is_result(heading: str) -> bool:
            from coflab.pool.table import column_survey

            return heading not in problem.inputs and column_survey.is_result(heading)

        return PoolColumns(
            molecules=problem.roles,
            numbers=problem.numeric,
            has_id=self.is_taken,
            categories=problem.categorical,
            is_result=is_result,
        )

    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        """Return the function that finds each result's row, by its id or by the pool's own columns."""
        return _TableRows(self, source, self.blanks_in(table))


class RangePool(TablePool):
    """A pool whose rows are the points that have been proposed or recorded so far."""

    def __init__(self, setup: Setup, problem: Problem, monomers: list[Monomer], rows: list[PoolRow]) -> None:
        super().__init__(setup, problem, monomers, [row for row in rows if row.number > 0])
        self._stored = rows
        bases = sorted(_negated(row) for row in rows if row.number < 0)
        self.bases = _Bases(setup, without_ranges(problem), monomers, bases)
        self.bases.points = self
        # How many of a point's parts come from its base. The ranges follow them.
        self._base_width = len(self.bases.problem.inputs)
        self._low, self._high = np.array([(span.low, span.high) for span in problem.ranges], dtype=float).T

    def is_taken(self, label: str) -> bool:
        """Return whether a point or a base has this id."""
        return self.bases.is_taken(label)

    def find(self, typed: object) -> int:
        """Return the number for an id, or for a point such as "temperature=85, time=2".

        If there are bases, a point starts with the id of its base.
        """
        text = str(typed).strip()
        if number := self.number_of(text):
            return number
        parts = self._typed(text)
        if found := self.holding(dict(zip(self.problem.inputs, parts, strict=False))):
            return found[0]
        cause = f"{quoted(text)} has no id yet."
        fix = "Record a result for it, which gives it one."
        raise NotYetHere(cause, fix, lambda: Growth(ids=self._with_ids([parts], [1.0])))

    def in_full(self, number: int) -> str:
        """Return the point as `find` takes it: the id of its base, if there are any, and its settings."""
        parts = self.rows[number - 1].parts
        spans = zip(self.problem.ranges, parts[self._base_width :], strict=False)
        pieces = [f"{span.name}={value:.15g}" for span, value in spans]
        if self._base_width and (base := self._base_of(parts)) is not None:
            pieces.insert(0, self.bases.rows[base].id)
        return ", ".join(pieces)

    def grown(self, growth: Growth) -> Pool:
        """Return a new pool that also has these points or bases."""
        rows = [*self._stored, *cast(Sequence[PoolRow], growth.ids)]
        return RangePool(self.setup, self.problem, [*self.stored, *growth.monomers], rows)

    def with_candidates(self, source: object, asked: ReadingOptions) -> Growth:
        """Return the new bases in a file or DataFrame."""
        if not self._base_width:
            raise LabError("This campaign has ranges and no table.", "Import a result to add its point.")
        growth = as_bases(self.bases.with_candidates(source, asked))
        if not growth:
            return growth
        note = (
            "New rows are crossed with the ranges. Only a proposed or recorded point counts as a candidate."
        )
        return replace(growth, notes=[*growth.notes, note])

    def with_results(self, table: Table[ResultRow], source: str, *, grow: bool) -> Growth:
        """Return the new points of these results. One of ours outside the ranges needs `grow`."""
        outside = bool(source)
        rows = list(map(self._completing(table, outside=outside), table.rows))
        admitted = [row for row in rows if outside or grow or self._is_inside(row.parts)]
        growth = _rows_for_results(self, replace(table, rows=admitted), outside=outside)
        given = {row.id for row in admitted if not outside}
        new = cast(Sequence[PoolRow], growth.ids)
        points = self._with_ids([row.parts for row in new], [row.availability for row in new], given)
        for index, row in enumerate(new):
            if row.id in given:  # A point keeps the id that the file gave it.
                points[index] = points[index]._replace(id=row.id)
        return replace(growth, ids=points)

    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        """Return the function that finds each result's point, by its id or by its base and settings."""
        return _TableRows(self, source, self._completing(table, outside=bool(source)))

    def _completing(self, table: Table[ResultRow], *, outside: bool) -> Callable[[ResultRow], ResultRow]:
        """Return a function that fills in a row's blanks and its base. Another lab's ids name no base."""
        filled_in = self.blanks_in(table)
        if outside:
            return filled_in
        return lambda row: filled_in(self._spelt_out(row))

    def proposable(self) -> np.ndarray:
        """Return a (size,) mask of the available points that lie inside the ranges."""
        settings = self._parts[:, self._base_width : len(self.problem.inputs)]
        return super().proposable() & ((settings >= self._low) & (settings <= self._high)).all(axis=1)

    def drawn(self, seed: Sequence[int], near: Sequence[int], batch: int) -> Growth:
        """Draw new points to choose a `batch` from, over the whole space and around those `near`."""
        random = np.random.default_rng(seed)
        width = self._high - self._low
        bases = self.bases.rows or [PoolRow(number=0, id="", parts=[], availability=1.0)]
        points, base_indices = self._spread_points(len(bases), random)
        anchors = [(n, base) for n in near if (base := self._base_of(self.rows[n - 1].parts)) is not None]
        if anchors:
            nearby, nearby_bases = self._nearby_points(anchors, len(bases), random)
            points = np.vstack([points, nearby])
            base_indices = np.append(base_indices, nearby_bases)
        distinct = np.unique(np.column_stack([base_indices, self._rounded(points)]), axis=0)
        found = [(bases[int(at)], values) for at, *values in distinct.tolist()]
        had = {tuple(row.parts[: len(self.problem.inputs)]) for row in self.rows if row.availability > 0}
        found = [
            (base, values) for base, values in found if (*base.parts[: self._base_width], *values) not in had
        ]
        shares = (np.reshape([values for _, values in found], (-1, len(width))) - self._low) / width
        # A large batch needs its points closer, or one range would not hold it.
        spaced = _spaced(shares, [base.number for base, _ in found], min(APART, 1 / (4 * batch)), random)
        rows = []
        for number, index in enumerate(spaced, self.size + 1):
            base_row, values = found[index]
            rows.append(PoolRow(number, UNNAMED, self._joined(base_row, values), base_row.availability))
        return Growth(ids=rows)

    def _spread_points(self, base_count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return (n, ranges) Sobol points over the whole space, and (n,) the index of each one's base."""
        from scipy.stats import qmc

        width = self._high - self._low
        size = min(max(SPREAD, FOR_EACH_BASE * base_count), MOST_SPREAD)
        unit = qmc.Sobol(len(width), rng=random).random_base2(math.ceil(math.log2(size)))
        points = self._low + width * ((1 + 2 * MARGIN) * unit - MARGIN)
        # Each base gets a run of points, since each run of a Sobol sequence is itself evenly spread.
        return points, random.permutation(base_count)[np.arange(len(points)) * base_count // len(points)]

    def _nearby_points(
        self, anchors: list[tuple[int, int]], base_count: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (n, ranges) points at random steps from the `anchors`, and (n,) the indices of their bases.

        An anchor is a candidate's number and the index of its base.
        """
        width = self._high - self._low
        numbers, own_bases = random.choice(anchors, NEARBY).T
        steps = random.choice(STEP_SIZES, (NEARBY, 1)) * random.standard_normal((NEARBY, len(width)))
        steps *= random.random(steps.shape) < MOVED / len(width)
        points = self.settings(numbers)[:, -len(width) :] + width * steps
        other_bases = random.integers(base_count, size=NEARBY)
        return points, np.where(random.random(NEARBY) < SWAPPED, other_bases, own_bases)

    def _rounded(self, points: np.ndarray) -> np.ndarray:
        """Round points to settings that a chemist can dial in, and clip them to the ranges."""
        places = -np.floor(np.log10((self._high - self._low) / STEPS) + 1e-9).astype(int)
        columns = [column.round(digits) for column, digits in zip(points.T, places, strict=True)]
        return np.column_stack(columns).clip(self._low, self._high) + 0.0  # Adding zero turns -0.0 into 0.0.

    def kept(self, drawn: Growth, numbers: Sequence[int]) -> Growth:
        """Give ids to those of the `drawn` points that have these numbers, in this order."""
        rows = [cast(PoolRow, drawn.ids[number - self.size - 1]) for number in numbers]
        return Growth(ids=self._with_ids([row.parts for row in rows], [row.availability for row in rows]))

    def _with_ids(
        self, points: Sequence[list[float]], availability: Sequence[float], avoided: Collection[str] = ()
    ) -> list[PoolRow]:
        """Return new points as rows with ids. Those of base "a" are a-1, a-2 and so on, and others R1, R2."""

        def free(stem: str) -> Iterator[str]:
            labels = (f"{stem}{n}" for n in count(1))
            return (label for label in labels if not self.is_taken(label) and label not in avoided)

        spare: dict[str, Iterator[str]] = {}
        rows = []
        for number, (parts, share) in enumerate(zip(points, availability, strict=True), self.size + 1):
            stem = "R"
            if self._base_width and (base := self._base_of(parts)) is not None:
                stem = f"{self.bases.rows[base].id}-"
                settings = parts[self._base_width : len(self.problem.inputs)]
                parts = self._joined(self.bases.rows[base], settings)
            rows.append(PoolRow(number, next(spare.setdefault(stem, free(stem))), parts, share))
        return rows

    def _joined(self, base: PoolRow, values: Sequence[float]) -> list[float]:
        """Return the parts of a point: the base's inputs, then the ranges, then the base's known numbers."""
        return [*base.parts[: self._base_width], *values, *base.parts[self._base_width :]]

    def _base_of(self, parts: Sequence[float]) -> int | None:
        """Return the index of a point's base. Without a table, all points have the one empty base."""
        if not self._base_width:
            return 0
        return self._base_index.get(tuple(parts[: self._base_width]))

    @cached_property
    def _base_index(self) -> dict[tuple[float, ...], int]:
        rows = sorted(self.bases.rows, key=lambda row: (row.availability, -row.number))
        return {tuple(row.parts[: self._base_width]): row.number - 1 for row in rows}

    def _spelt_out(self, row: ResultRow) -> ResultRow:
        """Replace the id of a base by that base's columns, unless the row's own columns disagree."""
        if self.number_of(row.id):
            return row
        base = self.bases.number_of(row.id)
        own = {name: part for name, part in row.parts.items() if name in self.bases.problem.inputs}
        if not (base and _fits(self.bases, base, own)):
            return row
        return replace(row, id="", parts={**row.parts, **dict(self.bases.candidate(base).components)})

    def _is_inside(self, parts: Mapping[str, str | float]) -> bool:
        if not parts.keys() >= set(self.problem.inputs):
            return False
        values = np.array([parts[span.name] for span in self.problem.ranges], dtype=float)
        try:
            own = {name: parts[name] for name in self.bases.problem.inputs}
            has_base = not own or bool(self.bases.matching(own))
        except LabError:  # It is reported with the file's other faults.
            return False
        return has_base and bool(((values >= self._low) & (values <= self._high)).all())

    def _typed(self, text: str) -> list[float]:
        """Read the parts of a point from text such as "a, temperature=85, time=2"."""
        names = [span.name for span in self.problem.ranges]
        pieces = [piece.rpartition("=") for piece in re.split(r"[,;](?!\d+(?:[,;]|$))", text)]
        if self._base_width:
            base = self.bases.number_of(pieces.pop(0)[2].strip())
        else:
            base = 0
        given = {keyword(name): value.strip() for name, _, value in pieces}
        if base is None or sorted(map(keyword, names)) != sorted(keyword(name) for name, _, _ in pieces):
            lowest = (f"{span.name}={span.low:g}" for span in self.problem.ranges)
            example = ", ".join([*(row.id for row in self.bases.rows[:1]), *lowest])
            cause = f"{quoted(text)} is neither an id nor a point such as {example!r}."
            raise LabError(cause, "Give an id from `lab propose`, or a point with every range.")
        values = [parse_number(given[keyword(name)]) for name in names]
        for name, value, low, high in zip(names, values, self._low, self._high, strict=True):
            if not low <= value <= high:
                cause = f"{name} {value:g} is outside its range, {low:g} to {high:g}."
                raise LabError(cause, "Check it, or add it from a file with `lab import $grow`.")
        if base:
            return self._joined(self.bases.rows[base - 1], values)
        return values


class _Bases(TablePool):
    """The table that the ranges are crossed with. Its ids must not clash with those of the `points`."""

    points: TablePool

    def is_taken(self, label: str) -> bool:
        return bool(self.number_of(label) or self.points.number_of(label))


def _spaced(shares: np.ndarray, bases: list[int], apart: float, random: np.random.Generator) -> list[int]:
    """Return the indices of points that are `apart` or have other bases. Those at the ends go first."""
    from scipy.spatial import KDTree

    points = np.column_stack([shares, bases])
    ends = np.isin(shares, (0, 1)).sum(axis=1)
    tree = KDTree(points)
    free = np.ones(len(points), dtype=bool)
    kept = []
    for index in np.argsort(random.random(len(points)) - ends).tolist():
        if free[index]:
            kept.append(index)
            free[tree.query_ball_point(points[index], apart, p=np.inf)] = False
    return sorted(kept)


def _negated(row: PoolRow) -> PoolRow:
    return row._replace(number=-row.number)


def without_ranges(problem: Problem) -> Problem:
    """Return the problem of the bases alone."""
    return replace(
        problem,
        parameters=tuple(parameter for parameter in problem.parameters if parameter not in problem.ranges),
    )


def as_bases(growth: Growth) -> Growth:
    """Mark the new rows of a table as bases, by negating their numbers."""
    return replace(growth, ids=[_negated(row) for row in cast(Sequence[PoolRow], growth.ids)])


class _TableRows:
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
    if not row.parts or (named and _fits(pool, named, row.parts)):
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


def _rows_for_results(pool: CandidateTable, table: Table[ResultRow], *, outside: bool) -> Growth:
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
    from coflab.pool.table.adding_rows import checked_pool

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
    from coflab.pool.table.adding_rows import identified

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


def _fits(pool: CandidateTable, number: int, parts: Mapping[str, str | float]) -> bool:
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
