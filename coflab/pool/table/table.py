"""The rows of a user's table."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from coflab.db.records import Sample
from coflab.db.rows import Monomer, PoolRow, Setup
from coflab.errors import LabError
from coflab.pool.base import Growth, Pool, RowIdentifier
from coflab.pool.candidates import Candidate, Component, key_of
from coflab.pool.problem import Problem, only_for_cofs
from coflab.tables.results.fields import PoolColumns
from coflab.tables.results.row import ResultRow
from coflab.tables.sheets.reading import Asked
from coflab.tables.sheets.table import Table

if TYPE_CHECKING:
    from coflab.pool.encoding import Encoding, Known


class TablePool(Pool):
    noun, never_proposed, is_library = "candidate", "unavailable", False

    def __init__(self, setup: Setup, problem: Problem, monomers: list[Monomer], rows: list[PoolRow]) -> None:
        super().__init__(setup, problem, monomers)
        self.size, self.rows = len(rows), rows
        self._ids = [row.id for row in rows]
        self._numbers = {row.id: row.number for row in rows}
        self._parts = parts = np.array([row.parts for row in rows], dtype=float)
        self._indexes: dict[tuple[str, ...], dict[tuple[str, ...], list[int]]] = {}
        self._positions = parts[:, : len(problem.roles)].astype(int)
        self.availability = np.array([row.availability for row in rows])

    def find(self, typed: object) -> int:
        text = str(typed).strip()
        if number := self.number_of(text):
            return number
        raise LabError(f"Unknown id '{text[:80]}'.", f"This pool's ids look like '{self._ids[0]}'.")

    def find_sample(self, first: object, second: str | None) -> Sample:
        if second is not None:
            raise only_for_cofs("pairs of monomers")
        return Sample(self.find(first))

    def number_of(self, label: str) -> int | None:
        if label in self._numbers:
            return self._numbers[label]
        alike = self._folded_numbers.get(label.casefold(), [])
        return alike[0] if len(alike) == 1 else None

    def position_of(self, role: str, smiles: str) -> int | None:
        """Of the molecule within its column, however it is spelt."""
        if (role, smiles) not in self._spelt:
            from coflab.chem.molecules import canonical, identity

            alike = self._by_identity[role, identity(smiles)]
            self._spelt[role, smiles] = next(
                (m.position for m in alike if canonical(m.smiles) == canonical(smiles)), None
            )
        return self._spelt[role, smiles]

    def matching(self, parts: Mapping[str, str | float]) -> list[int]:
        """The rows that have these molecules and numbers, the most available first."""
        names = tuple(parts)
        if names not in self._indexes:
            columns = self._parts[
                :, [[*self.problem.roles, *self.problem.numeric].index(name) for name in names]
            ]
            index = self._indexes[names] = defaultdict(list)
            for row in self._by_availability.tolist():
                index[tuple(f"{value:.12g}" for value in columns[row].tolist())].append(row + 1)
        values = [
            self.position_of(name, part) if isinstance(part, str) else part for name, part in parts.items()
        ]
        if None in values:
            return []
        return self._indexes[names].get(tuple(f"{value:.12g}" for value in values), [])

    @cached_property
    def twins(self) -> np.ndarray:
        """(size,) equal for rows with the same molecules and numbers."""
        return np.unique(self._parts, axis=0, return_inverse=True)[1].ravel()

    def without(self, allowed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Twins are one experiment: taking one takes them all, and of the rest only one is offered."""
        free = allowed & ~np.isin(self.twins, self.twins[numbers - 1])
        rows = self._by_availability[free[self._by_availability]]
        left = np.zeros(self.size, dtype=bool)
        left[rows[np.unique(self.twins[rows], return_index=True)[1]]] = True
        return left

    def label(self, number: int) -> str:
        return self._ids[number - 1]

    def positions(self, numbers: np.ndarray) -> np.ndarray:
        return self._positions[numbers - 1]

    def indices(self, numbers: np.ndarray) -> np.ndarray:
        return self.positions(numbers) + np.cumsum([0, *map(len, self.by_role.values())])[:-1]

    def described(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        columns, names = {}, []
        for (role, monomers), at in zip(self.by_role.items(), self.positions(numbers).T, strict=True):
            columns[key_of(role)] = columns[role] = np.array([m.smiles for m in monomers], dtype=object)[at]
            names.append(np.array([monomer.short_name for monomer in monomers], dtype=object)[at])
        for column, values in zip(self.problem.numeric, self.settings(numbers).T, strict=True):
            columns[key_of(column)] = columns[column] = values
            names.append(np.array([f"{column} {value:g}" for value in values]))
        return columns | {"monomers": np.array([*map(" + ".join, zip(*names, strict=True))], dtype=object)}

    def settings(self, numbers: np.ndarray) -> np.ndarray:
        return self._parts[numbers - 1, len(self.by_role) :]

    def geometries(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        return {}

    def millimoles(self, number: int, size: float, unit: str) -> list[None]:
        return [None] * len(self.by_role)

    def remarks(self, number: int, value: float | None = None) -> list[str]:
        return []

    def encode(self, known: "Known") -> "Encoding":
        from coflab.pool.table.encoding import TableEncoding

        return TableEncoding(self, known)

    def with_candidates(self, source: object, asked: Asked) -> Growth:
        from coflab.pool.table.building import more_candidates

        return more_candidates(self, source, asked)

    def with_results(self, table: Table[ResultRow], outside: bool, grow: bool) -> Growth:
        from coflab.pool.table.rows import strangers

        return strangers(self, table, outside) if outside or grow else Growth()

    def grown(self, growth: Growth) -> Pool:
        rows = [*self.rows, *cast(Sequence[PoolRow], growth.ids)]
        return TablePool(self.setup, self.problem, [*self.monomers, *growth.monomers], rows)

    def result_columns(self) -> PoolColumns:
        return PoolColumns(self.problem.roles, self.problem.numeric, lambda text: bool(self.number_of(text)))

    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        from coflab.pool.table.rows import TableRows

        return TableRows(self, source)

    def proposable(self) -> np.ndarray:
        return self.availability > 0

    def _candidate(self, number: int) -> Candidate:
        monomers, values = self.made_of(number), self.settings(np.array([number]))[0].tolist()
        settings = [*map(Component, self.problem.numeric, values)]
        names = [*(m.short_name for m in monomers), *(f"{name} {value:g}" for name, value in settings)]
        components = (*(Component(monomer.role, monomer.smiles) for monomer in monomers), *settings)
        return Candidate.of(self.label(number), components, " + ".join(names))

    @cached_property
    def _by_availability(self) -> np.ndarray:
        return np.argsort(-self.availability, kind="stable")

    @cached_property
    def _spelt(self) -> dict[tuple[str, str], int | None]:
        return {(monomer.role, monomer.smiles): monomer.position for monomer in self.monomers}

    @cached_property
    def _by_identity(self) -> dict[tuple[str, str], list[Monomer]]:
        grouped = defaultdict(list)
        for monomer in self.monomers:
            grouped[monomer.role, monomer.key].append(monomer)
        return grouped

    @cached_property
    def _folded_numbers(self) -> dict[str, list[int]]:
        folded: dict[str, list[int]] = {}
        for text, number in self._numbers.items():
            folded.setdefault(text.casefold(), []).append(number)
        return folded
