"""A pool with continuous ranges. Only a point that is proposed or recorded becomes a candidate, with an id.

The rows of a table that the ranges are crossed with are bases. They are stored with negative numbers.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import cast

import numpy as np

from coflab.db.rows import Monomer, PoolRow, Setup
from coflab.domain.numbers import parse_number
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.pool.base import Growth, NotYetHere, Pool, RowIdentifier
from coflab.pool.problem import Problem
from coflab.pool.table.table_pool import TablePool
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.reading import Asked
from coflab.sheets.table.table import Table

SPREAD = 2048  # Points over the whole space, or more where there are many bases.
FOR_EACH_BASE, MOST_SPREAD = 16, 16_384
NEARBY = 1536  # Points around the best.
REACHES = (0.03, 0.1, 0.3)  # Their standard deviations, as shares of each range.
MOVED = 3  # Of the ranges, about this many change at once: moving ten at a time loses what was good.
SWAPPED = 0.25  # The share of them that try the same settings with another base.
MARGIN = 0.03  # Drawn beyond each end and clipped, since the best is often at an end, such as none at all.
STEPS = 100  # The fewest that rounding leaves in a range.
APART = 0.025  # Points nearer than this share of every range are one experiment, so only one is offered.
UNNAMED = "a new point"


def without_ranges(problem: Problem) -> Problem:
    return replace(problem, parameters=tuple(one for one in problem.parameters if one not in problem.ranges))


def as_bases(growth: Growth) -> Growth:
    return replace(growth, ids=[_negated(row) for row in cast(Sequence[PoolRow], growth.ids)])


class RangePool(TablePool):
    def __init__(self, setup: Setup, problem: Problem, monomers: list[Monomer], rows: list[PoolRow]) -> None:
        super().__init__(setup, problem, monomers, [row for row in rows if row.number > 0])
        self._stored = rows
        bases = sorted(_negated(row) for row in rows if row.number < 0)
        self.bases = _Bases(setup, without_ranges(problem), monomers, bases)
        self.bases.points = self
        self._first = len(self.bases.problem.inputs)  # The place of the first range among the parts.
        self._low, self._high = np.array([(one.low, one.high) for one in problem.ranges], dtype=float).T

    def is_taken(self, label: str) -> bool:
        return self.bases.is_taken(label)

    def find(self, typed: object) -> int:
        """An id, or a point such as "temperature=85, time=2", after its base's id if it has one."""
        text = str(typed).strip()
        if number := self.number_of(text):
            return number
        parts = self._typed(text)
        if found := self.holding(dict(zip(self.problem.inputs, parts, strict=False))):
            return found[0]
        cause, fix = f"{quoted(text)} has no id yet.", "Record a result for it, which gives it one."
        raise NotYetHere(cause, fix, lambda: Growth(ids=self._named([parts], [1.0])))

    def grown(self, growth: Growth) -> Pool:
        rows = [*self._stored, *cast(Sequence[PoolRow], growth.ids)]
        return RangePool(self.setup, self.problem, [*self.stored, *growth.monomers], rows)

    def with_candidates(self, source: object, asked: Asked) -> Growth:
        if not self._first:
            raise LabError("This campaign has ranges and no table.", "Import a result to add its point.")
        growth = as_bases(self.bases.with_candidates(source, asked))
        note = (
            "New rows are crossed with the ranges. Only a proposed or recorded point counts as a candidate."
        )
        return replace(growth, notes=growth.notes + [note] * bool(growth))

    def with_results(self, table: Table[ResultRow], source: str, *, grow: bool) -> Growth:
        """A result anywhere in the ranges brings its point in. Any other needs `grow`."""
        from coflab.pool.table.row_lookup import strangers

        outside = bool(source)
        rows = list(map(self._completing(table, outside=outside), table.rows))
        wanted = [row for row in rows if outside or grow or self._is_inside(row.parts)]
        growth = strangers(self, replace(table, rows=wanted), outside=outside)
        given, new = {row.id for row in wanted if not outside}, cast(Sequence[PoolRow], growth.ids)
        named = self._named([row.parts for row in new], [row.availability for row in new], given)
        return replace(
            growth, ids=[b._replace(id=a.id) if a.id in given else b for a, b in zip(new, named, strict=True)]
        )

    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        from coflab.pool.table.row_lookup import TableRows

        return TableRows(self, source, self._completing(table, outside=bool(source)))

    def _completing(self, table: Table[ResultRow], *, outside: bool) -> Callable[[ResultRow], ResultRow]:
        """Another lab's ids stand for none of our rows."""
        filled_in = self.blanks_in(table)
        return filled_in if outside else lambda row: filled_in(self._spelt_out(row))

    def proposable(self) -> np.ndarray:
        settings = self._parts[:, self._first : len(self.problem.inputs)]
        return super().proposable() & ((settings >= self._low) & (settings <= self._high)).all(axis=1)

    def drawn(self, seed: Sequence[int], near: Sequence[int], batch: int) -> Growth:
        from scipy.stats import qmc

        random, width = np.random.default_rng(seed), self._high - self._low
        bases = self.bases.rows or [PoolRow(0, "", [], 1.0)]
        size = min(max(SPREAD, FOR_EACH_BASE * len(bases)), MOST_SPREAD)
        unit = qmc.Sobol(len(width), rng=random).random_base2(math.ceil(math.log2(size)))
        points = self._low + width * ((1 + 2 * MARGIN) * unit - MARGIN)
        # In runs, since each run of a Sobol sequence is itself evenly spread.
        which = random.permutation(len(bases))[np.arange(len(points)) * len(bases) // len(points)]
        if anchors := [
            (n, base) for n in near if (base := self._base_of(self.rows[n - 1].parts)) is not None
        ]:
            numbers, own = random.choice(anchors, NEARBY).T
            steps = random.choice(REACHES, (NEARBY, 1)) * random.standard_normal((NEARBY, len(width)))
            steps *= random.random(steps.shape) < MOVED / len(width)
            points = np.vstack([points, self.settings(numbers)[:, -len(width) :] + width * steps])
            others = random.integers(len(bases), size=NEARBY)
            which = np.append(which, np.where(random.random(NEARBY) < SWAPPED, others, own))
        places = -np.floor(np.log10(width / STEPS) + 1e-9).astype(int)
        rounded = np.column_stack([one.round(digits) for one, digits in zip(points.T, places, strict=True)])
        distinct = np.unique(np.column_stack([which, rounded.clip(self._low, self._high) + 0.0]), axis=0)
        found = [(bases[int(at)], values) for at, *values in distinct.tolist()]
        had = {tuple(row.parts[: len(self.problem.inputs)]) for row in self.rows if row.availability > 0}
        found = [(base, values) for base, values in found if (*base.parts[: self._first], *values) not in had]
        shares = (np.reshape([values for _, values in found], (-1, len(width))) - self._low) / width
        # A large batch needs its points closer, or one range would not hold it.
        spaced = _spaced(shares, [base.number for base, _ in found], min(APART, 1 / (4 * batch)), random)
        return Growth(
            ids=[
                PoolRow(number, UNNAMED, self._joined(base, values), base.availability)
                for number, (base, values) in enumerate((found[at] for at in spaced), self.size + 1)
            ]
        )

    def kept(self, drawn: Growth, numbers: Sequence[int]) -> Growth:
        rows = [cast(PoolRow, drawn.ids[number - self.size - 1]) for number in numbers]
        return Growth(ids=self._named([row.parts for row in rows], [row.availability for row in rows]))

    def _named(
        self, points: Sequence[list[float]], availability: Sequence[float], avoided: Collection[str] = ()
    ) -> list[PoolRow]:
        """The points of base "a" are a-1, a-2 and so on. Any others are R1, R2."""

        def free(stem: str) -> Iterator[str]:
            labels = (f"{stem}{n}" for n in count(1))
            return (one for one in labels if not self.is_taken(one) and one not in avoided)

        spare: dict[str, Iterator[str]] = {}
        rows = []
        for number, (parts, share) in enumerate(zip(points, availability, strict=True), self.size + 1):
            base = self._base_of(parts) if self._first else None
            stem = "R" if base is None else f"{self.bases.rows[base].id}-"
            if base is not None:
                parts = self._joined(self.bases.rows[base], parts[self._first : len(self.problem.inputs)])
            rows.append(PoolRow(number, next(spare.setdefault(stem, free(stem))), parts, share))
        return rows

    def _joined(self, base: PoolRow, values: Sequence[float]) -> list[float]:
        return [*base.parts[: self._first], *values, *base.parts[self._first :]]

    def _base_of(self, parts: Sequence[float]) -> int | None:
        """Its index among the bases. Without a table, all points have the one empty base."""
        return self._base_index.get(tuple(parts[: self._first])) if self._first else 0

    @cached_property
    def _base_index(self) -> dict[tuple[float, ...], int]:
        rows = sorted(self.bases.rows, key=lambda row: (row.availability, -row.number))
        return {tuple(row.parts[: self._first]): row.number - 1 for row in rows}

    def _spelt_out(self, row: ResultRow) -> ResultRow:
        """A base's id stands for its columns, unless the row's own say otherwise."""
        from coflab.pool.table.row_lookup import fits

        base = None if self.number_of(row.id) else self.bases.number_of(row.id)
        own = {name: part for name, part in row.parts.items() if name in self.bases.problem.inputs}
        if not (base and fits(self.bases, base, own)):
            return row
        return replace(row, id="", parts={**row.parts, **dict(self.bases.candidate(base).components)})

    def _is_inside(self, parts: Mapping[str, str | float]) -> bool:
        if not parts.keys() >= set(self.problem.inputs):
            return False
        values = np.array([parts[one.name] for one in self.problem.ranges], dtype=float)
        try:
            own = {name: parts[name] for name in self.bases.problem.inputs}
            has_base = not own or bool(self.bases.matching(own))
        except LabError:  # It is reported with the file's other faults.
            return False
        return has_base and bool(((values >= self._low) & (values <= self._high)).all())

    def _typed(self, text: str) -> list[float]:
        names = [one.name for one in self.problem.ranges]
        pieces = [piece.rpartition("=") for piece in re.split(r"[,;](?!\d+(?:[,;]|$))", text)]
        base = self.bases.number_of(pieces.pop(0)[2].strip()) if self._first else 0
        given = {keyword(name): value.strip() for name, _, value in pieces}
        if base is None or sorted(map(keyword, names)) != sorted(keyword(name) for name, _, _ in pieces):
            lowest = (f"{one.name}={one.low:g}" for one in self.problem.ranges)
            example = ", ".join([*(row.id for row in self.bases.rows[:1]), *lowest])
            cause = f"{quoted(text)} is neither an id nor a point such as {example!r}."
            raise LabError(cause, "Give an id from `lab propose`, or a point with every range.")
        values = [parse_number(given[keyword(name)]) for name in names]
        for name, value, low, high in zip(names, values, self._low, self._high, strict=True):
            if not low <= value <= high:
                cause = f"{name} {value:g} is outside its range, {low:g} to {high:g}."
                raise LabError(cause, "Check it, or import it from a file with $grow.")
        return self._joined(self.bases.rows[base - 1], values) if base else values


class _Bases(TablePool):
    points: TablePool

    def is_taken(self, label: str) -> bool:
        return bool(self.number_of(label) or self.points.number_of(label))


def _spaced(shares: np.ndarray, bases: list[int], apart: float, random: np.random.Generator) -> list[int]:
    """Indices of points that are `apart` from each other or have other bases. Those at the ends go first."""
    from scipy.spatial import KDTree

    points, ends = np.column_stack([shares, bases]), np.isin(shares, (0, 1)).sum(axis=1)
    tree, free, kept = KDTree(points), np.ones(len(points), dtype=bool), []
    for at in np.argsort(random.random(len(points)) - ends).tolist():
        if free[at]:
            kept.append(at)
            free[tree.query_ball_point(points[at], apart, p=np.inf)] = False
    return sorted(kept)


def _negated(row: PoolRow) -> PoolRow:
    return row._replace(number=-row.number)
