"""The rows of a user's table as they are stored, and the ways to look one up."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from coflab.db.rows import Monomer, PoolRow, Setup
from coflab.domain.records import Sample
from coflab.domain.spelling import keyword, plain
from coflab.errors import LabError
from coflab.pool.base import Pool, as_lists
from coflab.pool.candidates import Candidate, Component, key_of
from coflab.pool.problem import Problem, only_for_cofs
from coflab.sheets.pool_file import heads, means_nothing
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.read_table import Table

MOST_LABELS = 1000  # Of one category. The model compares every two of them.
LONGEST_LABEL = 200
BLANK = "(blank)"
_SYMBOLS = (
    "[HBCNOFPSKVYIWU]|A[lrsgu]|B[eria]|C[alroudse]|Dy|E[ur]|Fe|G[aed]|H[eofg]|I[nr]|Kr|L[iau]|M[gno]|N[eaibd]"
    "|Os|P[drtb]|R[buhe]|S[icerbnm]|T[ieblmah]|Xe|Yb|Z[nr]"
)
_FORMULA = re.compile(rf"(?:{_SYMBOLS}|[\d() ])+")


class CandidateTable(Pool):
    """The part of a user's pool that only reads its rows. `TablePool` adds growing and encoding.

    A row's `parts` are the positions of its molecules, then those of its labels, then its numeric inputs, and
    then its known numbers.
    """

    noun = "candidate"
    never_proposed = "unavailable"
    is_library = False

    def __init__(self, setup: Setup, problem: Problem, monomers: list[Monomer], rows: list[PoolRow]) -> None:
        super().__init__(setup, problem, monomers)
        self.size = len(rows)
        self.rows = rows
        self.stored = monomers  # The molecules, and the labels too.
        self.labels = {
            name: Labels(name, (label for label in monomers if label.role == name))
            for name in problem.categorical
        }
        self._ids = [row.id for row in rows]
        self._numbers = {row.id: row.number for row in rows}
        width = len(problem.inputs)
        shape = len(rows), width + len(problem.known)
        parts = np.array([row.parts for row in rows], dtype=float).reshape(shape)
        self._parts = parts[:, :width]
        self._known = parts[:, width:]
        self._indexes: dict[tuple[str, ...], dict[tuple[str, ...], list[int]]] = {}
        self._positions, self._codes = np.split(
            parts[:, : width - len(problem.numeric)].astype(int), [len(problem.roles)], axis=1
        )
        self.availability = np.array([row.availability for row in rows])

    def find(self, typed: object) -> int:
        """Return the number of the row with this id, or refuse with an example of the pool's ids."""
        text = str(typed).strip()
        if number := self.number_of(text):
            return number
        raise LabError(f"Unknown id '{text[:80]}'.", f"This pool's ids look like '{self._ids[0]}'.")

    def find_sample(self, first: object, second: str | None) -> Sample:
        """Return a sample of the row with the id `first`. Only a COF can be given as a pair of molecules."""
        if second is not None:
            raise only_for_cofs("pairs of monomers")
        return Sample(self.find(first))

    def number_of(self, label: str) -> int | None:
        """Return the number of the row with this id, or None. Case counts only where ids differ by it."""
        if label in self._numbers:
            return self._numbers[label]
        alike = self._folded_numbers.get(label.casefold(), [])
        if len(alike) != 1:
            return None
        return alike[0]

    def position_of(self, role: str, written: str) -> int | None:
        """Return a molecule's position within its column however its SMILES is spelt, or None."""
        if means_nothing(written):
            return self._spelt.get((role, ""))
        if (role, written) not in self._spelt:
            from coflab.chem.molecules import as_smiles, canonical, identity

            smiles = as_smiles(written)
            alike = [monomer for monomer in self.with_identity(identity(smiles)) if monomer.role == role]
            self._spelt[role, written] = next(
                (m.position for m in alike if canonical(m.smiles) == canonical(smiles)), None
            )
        return self._spelt[role, written]

    def blanks_in(self, table: Table[ResultRow]) -> Callable[[ResultRow], ResultRow]:
        """Return a function that reads the blanks of a row with no id as "none", if that is a choice."""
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
        """Return the molecule with this id, name or SMILES, telling E and Z isomers apart."""
        with suppress(LabError):
            for role, monomers in self.by_role.items():
                if not self.called(typed.strip()) and (position := self.position_of(role, typed)) is not None:
                    return monomers[position]
        return super().find_monomer(typed)

    def is_taken(self, label: str) -> bool:
        """Return whether a new row may not have this id."""
        return bool(self.number_of(label))

    def code_of(self, name: str, part: str | float) -> float | None:
        """Return what a row's `parts` hold for this molecule, label or number, or None if it is unknown.

        A molecule may be given by its name.
        """
        if name in self.labels:
            return self.labels[name].find(str(part) or BLANK)
        if not isinstance(part, str):
            return part
        try:
            return self.position_of(name, part)
        except LabError:
            called = [monomer for monomer in self.by_role[name] if monomer.name.casefold() == part.casefold()]
            if len(called) != 1:
                raise
            return called[0].position

    def matching(self, parts: Mapping[str, str | float]) -> list[int]:
        """Return the rows that have these molecules, labels and numbers, the most available first."""
        return self.holding({name: self.code_of(name, part) for name, part in parts.items()})

    def holding(self, codes: Mapping[str, float | None]) -> list[int]:
        """Return the same as `matching`, for parts that `code_of` has already turned into codes."""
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
        """The (size,) group of each row. Rows with the same inputs are twins, and share a group."""
        return np.unique(self._parts, axis=0, return_inverse=True)[1].ravel()

    def without(self, allowed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Treat twins as one experiment: taking one takes them all, and only one of a group is left."""
        free = allowed & ~np.isin(self.twins, self.twins[numbers - 1])
        rows = self._by_availability[free[self._by_availability]]
        left = np.zeros(self.size, dtype=bool)
        left[rows[np.unique(self.twins[rows], return_index=True)[1]]] = True
        return left

    def label(self, number: int) -> str:
        """Return the id that the row has in the user's table."""
        return self._ids[number - 1]

    def positions(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, roles) the position of each molecule within its column."""
        return self._positions[numbers - 1]

    def indices(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, roles) indices into `monomers`."""
        return self.positions(numbers) + np.cumsum([0, *map(len, self.by_role.values())])[:-1]

    def described(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Return each input as an (n,) column, with the `monomers` and the `title` of each row."""
        columns = {}
        names = []
        for (role, monomers), rows in zip(self.by_role.items(), self.positions(numbers).T, strict=True):
            columns[key_of(role)] = columns[role] = np.array([m.smiles for m in monomers], dtype=object)[rows]
            names.append(np.array([monomer.short_name for monomer in monomers], dtype=object)[rows])
        for column, labels in self.categories(numbers).items():
            columns[key_of(column)] = columns[column] = labels
            names.append(f"{column} " + labels)
        for column, values in zip(self.problem.numeric, self.settings(numbers).T, strict=True):
            columns[key_of(column)] = columns[column] = values
            names.append(np.array([f"{column} {value:g}" for value in values]))
        smiles = np.array([monomer.smiles for monomer in self.monomers], dtype=object)[self.indices(numbers)]
        titles = np.array([*map(" + ".join, zip(*names, strict=True))], dtype=object)
        return columns | {"monomers": as_lists(smiles), "title": titles}

    def settings(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, numeric) the numeric inputs of each row."""
        return self._parts[numbers - 1, len(self.by_role) + len(self.labels) :]

    def codes(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, categorical) the position of each label within its category."""
        return self._codes[numbers - 1]

    def categories(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Return each category's labels as an (n,) column of text."""
        columns = zip(self.labels.items(), self.codes(numbers).T, strict=True)
        return {name: np.array(labels.names, dtype=object)[codes] for (name, labels), codes in columns}

    def find_label(self, typed: str) -> str | None:
        """Return "base=KOH" for that text or for "KOH" alone. A label of two categories is refused."""
        found = []
        for name, labels in self.labels.items():
            text = re.sub(rf"(?i)^\s*{re.escape(name)}\s*=", "", typed)
            if (position := labels.find(text.strip())) is not None:
                found.append(f"{name}={labels.names[position]}")
        if len(found) > 1:
            raise LabError(f"That could be {' or '.join(found)}.", "Write it with its category.")
        return next(iter(found), None)

    def known(self, name: str, numbers: np.ndarray) -> np.ndarray | None:
        """Return (n,) the column that gives this objective, or None if there is no such column.

        It is NaN where a row lacks the number, as one that came in with a result may.
        """
        given = [*self.problem.numeric, *self.problem.known]
        column = next((index for index, heading in enumerate(given) if heads(heading, name)), None)
        if column is None:
            return None
        values = np.hstack([self.settings(self.numbers), self._known])[:, column]
        return np.append(values, np.nan)[np.minimum(numbers - 1, self.size)]

    def geometries(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Return nothing, since only a COF has a linkage and a net."""
        return {}

    def millimoles(self, number: int, size: float, unit: str) -> list[None]:
        """Return None for each molecule, since a table gives no stoichiometry."""
        return [None] * len(self.by_role)

    def remarks(self, number: int, value: float | None = None) -> list[str]:
        """Return nothing, since a user's own ids cannot be mistaken for published names."""
        return []

    def proposable(self) -> np.ndarray:
        """Return a (size,) mask of the rows whose availability is above zero."""
        return self.availability > 0

    def given_candidates(self) -> list[Candidate]:
        """Return every row as a candidate."""
        return [self.candidate(number) for number in self.numbers.tolist()]

    def _candidate(self, number: int) -> Candidate:
        row = np.array([number])
        monomers = self.made_of(number)
        molecules = [Component(monomer.role, monomer.smiles) for monomer in monomers]
        labels = [Component(name, column[0]) for name, column in self.categories(row).items()]
        settings = list(map(Component, self.problem.numeric, self.settings(row)[0].tolist()))
        names = [
            *(monomer.short_name for monomer in monomers),
            *(f"{name} {label}" for name, label in labels),
            *(f"{name} {value:g}" for name, value in settings),
        ]
        smiles = [monomer.smiles for monomer in monomers]
        return Candidate.of(self.label(number), (*molecules, *labels, *settings), smiles, " + ".join(names))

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


class Labels:
    """The labels of one category. They are stored like a column's molecules, with a name and no SMILES."""

    def __init__(self, category: str, stored: Iterable[Monomer] = ()) -> None:
        self.category = category
        self.stored: list[Monomer] = []
        self._by_key: dict[str, list[Monomer]] = defaultdict(list)
        for label in stored:
            self._keep(label)

    @property
    def names(self) -> list[str]:
        """The labels as they were first spelt, in the order of their positions."""
        return [label.name for label in self.stored]

    def find(self, text: str) -> int | None:
        """Return the label's position, or None. Case counts only between formulas, since Co is not CO."""
        alike = self._by_key.get(label_key(text), [])
        letters = plain(text).replace(" ", "")
        same = [label for label in alike if plain(label.name).replace(" ", "") == letters]
        if not same and re.search(r"[^\W\d]", letters) and _FORMULA.fullmatch(letters):
            alike = [label for label in alike if not _FORMULA.fullmatch(plain(label.name))]
        found = same or alike
        if len(found) != 1:
            return None
        return found[0].position

    def add(self, text: str) -> int:
        """Return the label's position, giving it the next one if it is new."""
        if (position := self.find(text)) is None:
            position = len(self.stored)
            self._keep(Monomer(self.category, position, "", "", " ".join(text.split()), kind="label"))
        return position

    def _keep(self, label: Monomer) -> None:
        self.stored.append(label)
        self._by_key[label_key(label.name)].append(label)


def label_key(text: str) -> str:
    """Return a label without its case and spaces, and without the zeros that turn 5 into 5.0."""
    if re.fullmatch(r"none|-*", keyword(text)):
        return BLANK
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", keyword(text).replace(" ", ""))
