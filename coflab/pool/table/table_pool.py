"""The rows of a user's table, and their arrays for the model."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from coflab.arrays import Rows
from coflab.chem.features.pool_space import BALANCES, has_stereoisomers, pool_space, stereo_balances
from coflab.db.rows import Monomer, PoolRow, Setup
from coflab.domain.conditions import Conditions
from coflab.domain.records import Sample
from coflab.errors import LabError
from coflab.pool.base import Growth, Pool, RowIdentifier
from coflab.pool.candidates import Candidate, Component, key_of
from coflab.pool.encoding import NONE_MADE, Encoding, Known
from coflab.pool.problem import Problem, only_for_cofs
from coflab.pool.table.column_survey import BLANK, Labels
from coflab.sheets.pool import heads, means_nothing
from coflab.sheets.results.fields import PoolColumns
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.reading import Asked
from coflab.sheets.table.table import Table

if TYPE_CHECKING:
    from coflab.pool.encoding import Encoding, Known


class TablePool(Pool):
    noun, never_proposed, is_library = "candidate", "unavailable", False

    def __init__(self, setup: Setup, problem: Problem, monomers: list[Monomer], rows: list[PoolRow]) -> None:
        super().__init__(setup, problem, monomers)
        self.size, self.rows, self.stored = len(rows), rows, monomers
        self.labels = {
            name: Labels(name, (one for one in monomers if one.role == name)) for name in problem.categorical
        }
        self._ids = [row.id for row in rows]
        self._numbers = {row.id: row.number for row in rows}
        width = len(problem.inputs)
        parts = np.array([row.parts for row in rows], dtype=float).reshape(
            len(rows), width + len(problem.known)
        )
        self._parts, self._known = parts[:, :width], parts[:, width:]
        self._indexes: dict[tuple[str, ...], dict[tuple[str, ...], list[int]]] = {}
        self._positions, self._codes = np.split(
            parts[:, : width - len(problem.numeric)].astype(int), [len(problem.roles)], axis=1
        )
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

    def position_of(self, role: str, written: str) -> int | None:
        """Of the molecule within its column, however it is spelt."""
        if means_nothing(written):
            return self._spelt.get((role, ""))
        if (role, written) not in self._spelt:
            from coflab.chem.catalogue.structures import as_smiles
            from coflab.chem.molecules import canonical, identity

            smiles = as_smiles(written)
            alike = [monomer for monomer in self.with_identity(identity(smiles)) if monomer.role == role]
            self._spelt[role, written] = next(
                (m.position for m in alike if canonical(m.smiles) == canonical(smiles)), None
            )
        return self._spelt[role, written]

    def blanks_in(self, table: Table[ResultRow]) -> Callable[[ResultRow], ResultRow]:
        """A function that reads the blanks of a row with no id as "none", where the pool has that choice."""
        present = {column.meaning for sheet in table.reading.worksheets for column in sheet.columns}
        inputs = [*self.problem.roles, *self.problem.categorical]
        blanks = {name: "" for name in inputs if name in present and self.code_of(name, "") is not None}

        def filled_in(row: ResultRow) -> ResultRow:
            if not (blanks and row.parts) or self.is_taken(row.id):
                return row
            return replace(row, parts={**blanks, **row.parts})

        return filled_in

    def with_identity(self, key: str) -> list[Monomer]:
        """Return the molecules with this identity, which E and Z isomers share."""
        return self._by_identity.get(key, [])

    def find_monomer(self, typed: str) -> Monomer:
        with suppress(LabError):
            for role, monomers in self.by_role.items():
                if not self.called(typed.strip()) and (position := self.position_of(role, typed)) is not None:
                    return monomers[position]
        return super().find_monomer(typed)

    def is_taken(self, label: str) -> bool:
        return bool(self.number_of(label))

    def code_of(self, name: str, part: str | float) -> float | None:
        """What a row holds for this molecule, label or number. A molecule may go by its name."""
        if name in self.labels:
            return self.labels[name].find(str(part) or BLANK)
        if not isinstance(part, str):
            return part
        try:
            return self.position_of(name, part)
        except LabError:
            if (
                len(called := [one for one in self.by_role[name] if one.name.casefold() == part.casefold()])
                != 1
            ):
                raise
            return called[0].position

    def matching(self, parts: Mapping[str, str | float]) -> list[int]:
        """The rows that have these molecules, labels and numbers, the most available first."""
        return self.holding({name: self.code_of(name, part) for name, part in parts.items()})

    def holding(self, codes: Mapping[str, float | None]) -> list[int]:
        names = tuple(codes)
        if names not in self._indexes:
            columns = self._parts[:, [self.problem.inputs.index(name) for name in names]]
            index = self._indexes[names] = defaultdict(list)
            for row in self._by_availability.tolist():
                index[tuple(f"{value:.12g}" for value in columns[row].tolist())].append(row + 1)
        if None in codes.values():
            return []
        return self._indexes[names].get(tuple(f"{value:.12g}" for value in codes.values()), [])

    @cached_property
    def twins(self) -> np.ndarray:
        """(size,) equal for rows with the same inputs."""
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
        for column, labels in self.categories(numbers).items():
            columns[key_of(column)] = columns[column] = labels
            names.append(f"{column} " + labels)
        for column, values in zip(self.problem.numeric, self.settings(numbers).T, strict=True):
            columns[key_of(column)] = columns[column] = values
            names.append(np.array([f"{column} {value:g}" for value in values]))
        return columns | {"monomers": np.array([*map(" + ".join, zip(*names, strict=True))], dtype=object)}

    def settings(self, numbers: np.ndarray) -> np.ndarray:
        return self._parts[numbers - 1, len(self.by_role) + len(self.labels) :]

    def codes(self, numbers: np.ndarray) -> np.ndarray:
        """(n, categorical): each label's position."""
        return self._codes[numbers - 1]

    def categories(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        columns = zip(self.labels.items(), self.codes(numbers).T, strict=True)
        return {name: np.array(labels.names, dtype=object)[at] for (name, labels), at in columns}

    def find_label(self, typed: str) -> str | None:
        found = []
        for name, labels in self.labels.items():
            text = re.sub(rf"(?i)^\s*{re.escape(name)}\s*=", "", typed)
            if (at := labels.find(text.strip())) is not None:
                found.append(f"{name}={labels.names[at]}")
        if found[1:]:
            raise LabError(f"That could be {' or '.join(found)}.", "Write it with its category.")
        return next(iter(found), None)

    def known(self, name: str, numbers: np.ndarray) -> np.ndarray | None:
        """NaN where a row lacks it, as one that came in with a result may."""
        given = [*self.problem.numeric, *self.problem.known]
        if (column := next((at for at, one in enumerate(given) if heads(one, name)), None)) is None:
            return None
        values = np.hstack([self.settings(self.numbers), self._known])[:, column]
        return np.append(values, np.nan)[np.minimum(numbers - 1, self.size)]

    def geometries(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        return {}

    def millimoles(self, number: int, size: float, unit: str) -> list[None]:
        return [None] * len(self.by_role)

    def remarks(self, number: int, value: float | None = None) -> list[str]:
        return []

    def encode(self, known: "Known") -> "Encoding":
        pass

        return TableEncoding(self, known)

    def with_candidates(self, source: object, asked: Asked) -> Growth:
        from coflab.pool.table.building import more_candidates

        return more_candidates(self, source, asked)

    def with_results(self, table: Table[ResultRow], source: str, *, grow: bool) -> Growth:
        from coflab.pool.table.row_lookup import strangers

        return strangers(self, table, outside=bool(source)) if source or grow else Growth()

    def grown(self, growth: Growth) -> Pool:
        rows = [*self.rows, *cast(Sequence[PoolRow], growth.ids)]
        return TablePool(self.setup, self.problem, [*self.stored, *growth.monomers], rows)

    def result_columns(self) -> PoolColumns:
        problem = self.problem

        def is_result(heading: str) -> bool:
            from coflab.pool.table import column_survey as survey

            return heading not in problem.inputs and survey.is_result(heading)

        return PoolColumns(problem.roles, problem.numeric, self.is_taken, problem.categorical, is_result)

    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        from coflab.pool.table.row_lookup import TableRows

        return TableRows(self, source, self.blanks_in(table))

    def proposable(self) -> np.ndarray:
        return self.availability > 0

    def _candidate(self, number: int) -> Candidate:
        monomers, values = self.made_of(number), self.settings(np.array([number]))[0].tolist()
        words = [Component(name, some[0]) for name, some in self.categories(np.array([number])).items()]
        settings = [*map(Component, self.problem.numeric, values)]
        names = [*(m.short_name for m in monomers), *(f"{name} {label}" for name, label in words)]
        names += [f"{name} {value:g}" for name, value in settings]
        components = (*(Component(monomer.role, monomer.smiles) for monomer in monomers), *words, *settings)
        return Candidate.of(self.label(number), components, " + ".join(names))

    @cached_property
    def _by_availability(self) -> np.ndarray:
        return np.argsort(-self.availability, kind="stable")

    @cached_property
    def _spelt(self) -> dict[tuple[str, str], int | None]:
        return {(monomer.role, monomer.smiles): monomer.position for monomer in self.monomers}

    @cached_property
    def _by_identity(self) -> dict[str, list[Monomer]]:
        grouped = defaultdict(list)
        for monomer in self.monomers:
            grouped[monomer.key.partition(" ")[0]].append(monomer)
        return grouped

    @cached_property
    def _folded_numbers(self) -> dict[str, list[int]]:
        folded: dict[str, list[int]] = {}
        for text, number in self._numbers.items():
            folded.setdefault(text.casefold(), []).append(number)
        return folded


NOTHING = "[H][H]"  # The model takes "no additive" for the smallest molecule, which shares no fragment.


class TableEncoding(Encoding):
    def __init__(self, pool: TablePool, known: Known) -> None:
        self._pool = pool
        levels = [np.unique(column, return_inverse=True) for column in pool.settings(pool.numbers).T]
        self._parts = np.column_stack(
            [pool.positions(pool.numbers), pool.codes(pool.numbers), *(index for _, index in levels)]
        )
        molecules = {
            role: [monomer.smiles or NOTHING for monomer in monomers]
            for role, monomers in pool.by_role.items()
        }
        space = pool_space(
            molecules,
            {name: values.tolist() for name, (values, _) in zip(pool.problem.numeric, levels, strict=True)},
            known.track,
            {name: len(labels.stored) for name, labels in pool.labels.items()},
            {one.name: (one.low or 0.0, one.high or 0.0) for one in pool.problem.ranges},
        )
        # A fragment is one of hundreds, so a hand that decides the result needs an input of its own.
        self._stereo: dict[str, np.ndarray] = {}
        for (role, smiles), positions in zip(molecules.items(), self._parts.T, strict=False):
            if has_stereoisomers(smiles):
                for name, balances in zip(BALANCES, stereo_balances(smiles).T, strict=True):
                    if np.ptp(balances):
                        self._stereo[f"{name} ({role})"] = balances[positions]
        self.space = replace(space, property_names=tuple(self._stereo))

    def rows(self, numbers: np.ndarray) -> Rows:
        nothing = np.empty((len(numbers), 0))
        properties = np.column_stack([nothing, *(column[numbers - 1] for column in self._stereo.values())])
        return Rows(self._parts[numbers - 1], properties, nothing)

    def sample_rows(self, samples: Sequence[Sample], conditions: Sequence[Conditions]) -> Rows:
        return self.rows(np.array([sample.candidate for sample in samples], dtype=int))

    def feasibility(self, numbers: np.ndarray, made: np.ndarray = NONE_MADE) -> np.ndarray:
        return self._pool.availability[numbers - 1]

    def ease(self) -> np.ndarray:
        return np.ones(len(self._pool.monomers))
