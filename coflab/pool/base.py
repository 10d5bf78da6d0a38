"""The interface to a set of candidates. Nothing outside this package asks which kind it has.

A candidate is known inside by its number, from 1. Nothing here imports RDKit until a SMILES is looked up.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from string import ascii_uppercase
from typing import TYPE_CHECKING, Protocol

import numpy as np

from coflab.chem.linking.linkages import ROLES
from coflab.db.rows import Block, Monomer, Name, PoolRow, Setup
from coflab.db.store import Store
from coflab.domain.records import Sample
from coflab.errors import LabError
from coflab.pool.candidates import Candidate, Component, Making, Molecule
from coflab.pool.problem import Problem, only_for_cofs
from coflab.sheets.monomers import MonomerRow
from coflab.sheets.results.fields import PoolColumns
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.reading import Asked, Reading
from coflab.sheets.table.table import Table

if TYPE_CHECKING:
    from coflab.pool.encoding import Encoding, Known
    from coflab.sheets.stock import StockRow

CITED = "cited in "  # With a source's name, the kind of the published names that its table gave.
SIMULATED = "simulated-"  # Starts a simulated campaign's identity, which its exports carry.


class Ambiguous(LabError):
    """A name that stands for more than one monomer or COF."""


class UnknownName(LabError):
    """A name that stands for nothing here."""


class NoMonomer(UnknownName):
    """A compound that is known, and cannot be linked into a framework."""


class NotInLibrary(UnknownName):
    """A monomer that this campaign does not have."""


class NeedsJava(UnknownName):
    """What may be a systematic name, on a computer that cannot read those."""


def first_known(names: Sequence[str], find: Callable[[str], Monomer]) -> Monomer:
    """What `find` makes of the first of several names for one compound that means anything to it."""
    refusals = []
    for name in names:
        try:
            return find(name)
        except (NoMonomer, NotInLibrary):
            raise
        except LabError as refusal:
            refusals.append(refusal)
    questions = [refusal for refusal in refusals if isinstance(refusal, Ambiguous | NeedsJava)]
    raise (questions or refusals)[0]


class NotYetHere(LabError):
    """A COF that could be made, but has no id in this campaign. `growth()` would give it one."""

    def __init__(self, cause: str, fix: str, growth: Callable[[], "Growth"]) -> None:
        super().__init__(cause, fix)
        self.growth = growth

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return LabError, (self.cause, self.fix)


@dataclass(frozen=True)
class Growth:
    """What a new pool is made of, or what is added to one."""

    monomers: Sequence[Monomer] = ()
    ids: Sequence[Block] | Sequence[PoolRow] = ()
    known: Sequence[str] = ()  # The ids of what was there already.
    readings: Sequence[Reading] = ()
    notes: list[str] = field(default_factory=list)
    names: Sequence[Name] = ()

    def __bool__(self) -> bool:
        return bool(self.monomers or self.ids or self.names)

    @property
    def ignored(self) -> list[str]:
        return [column for reading in self.readings for column in reading.ignored]

    def save(self, store: Store) -> None:
        for rows in (self.monomers, self.ids, self.names):
            store.append(rows)


class Growing(Protocol):
    """What a library of COFs would have to gain. Nothing is stored."""

    def with_monomers(
        self, tables: Sequence[Table[MonomerRow]], typed: MonomerRow | None, *, skip_unusable: bool = False
    ) -> Growth: ...

    def with_ideas(self, smiles: Sequence[str], linkages: Iterable[str]) -> Growth: ...

    def with_linkages(self, linkages: Iterable[str]) -> Growth: ...

    def with_cof(
        self, words: Sequence[str], linkage: str, ratio: str, repeat_unit: str, name: str
    ) -> tuple[Growth, int]:
        """Also its number."""

    def with_bottles(self, rows: Sequence["StockRow"], *, built_in_only: bool) -> Growth: ...

    def with_name(self, subject: str, name: str) -> Growth: ...

    def without_name(self, name: str) -> Growth: ...


class RowIdentifier(Protocol):
    """Says which sample each row of one results file is about."""

    def __call__(self, row: ResultRow) -> Sample: ...

    @property
    def notes(self) -> list[str]: ...


class Pool(ABC):
    noun: str
    never_proposed: str  # The state of a candidate that is not worth making.
    # Every combination of its monomers, each of which has to be bought, and not a list that someone chose.
    is_library: bool
    size: int

    def __init__(
        self, setup: Setup, problem: Problem, monomers: list[Monomer], names: Sequence[Name] = ()
    ) -> None:
        self.setup, self.problem, self.names = setup, problem, names
        by_role = {role: [m for m in monomers if m.role == role] for role in problem.all_roles}
        self.by_role = {role: some for role, some in by_role.items() if some or role in problem.roles}
        self.monomers = [monomer for of_role in self.by_role.values() for monomer in of_role]

    def __getstate__(self) -> dict[str, object]:
        """Another process gets it without what it has remembered."""
        remembered = {
            name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)
        }
        return {name: value for name, value in vars(self).items() if name not in remembered}

    @cached_property
    def candidate(self) -> Callable[[int], Candidate]:
        return cache(self._candidate)

    @abstractmethod
    def find(self, typed: object) -> int:
        """The number of the candidate whose id was typed."""

    @abstractmethod
    def find_sample(self, first: object, second: str | None) -> Sample:
        """What an id, or a structure that may lie outside the pool, stands for."""

    @abstractmethod
    def label(self, number: int) -> str: ...

    @abstractmethod
    def positions(self, numbers: np.ndarray) -> np.ndarray:
        """(n, roles): each candidate's molecules by their position in their role, or -1 for no plain pair."""

    @abstractmethod
    def indices(self, numbers: np.ndarray) -> np.ndarray:
        """(n, w) into `monomers`. A candidate with fewer molecules than the most repeats its last."""

    @abstractmethod
    def described(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """The keys of `candidate` as (n,) columns, for a million candidates at once."""

    @abstractmethod
    def settings(self, numbers: np.ndarray) -> np.ndarray:
        """(n, numeric): each candidate's numbers."""

    @abstractmethod
    def geometries(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Each field of `Geometry` as an (n,) column, where candidates have one."""

    @abstractmethod
    def proposable(self) -> np.ndarray:
        """(size,) bool: whether a candidate is worth making at all."""

    @abstractmethod
    def without(self, allowed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """(size,) bool: what is left of `allowed` once `numbers` are taken."""

    @abstractmethod
    def millimoles(self, number: int, size: float, unit: str) -> Sequence[float | None]:
        """Of each molecule, for `size` mg of product or mmol of links."""

    @abstractmethod
    def remarks(self, number: int, value: float | None = None) -> list[str]:
        """What an id, or a value recorded for it, might be mistaken for."""

    @abstractmethod
    def encode(self, known: "Known") -> "Encoding": ...

    @abstractmethod
    def with_candidates(self, source: object, asked: Asked) -> Growth: ...

    @abstractmethod
    def with_results(self, table: Table[ResultRow], source: str, *, grow: bool) -> Growth:
        """What the pool needs in order to hold a file's results."""

    @abstractmethod
    def grown(self, growth: Growth) -> "Pool": ...

    @abstractmethod
    def result_columns(self) -> PoolColumns | None:
        """How a results file names candidates, if not as COFs."""

    @abstractmethod
    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        """`familiar` are the candidates that this lab has proposed or recorded."""

    @property
    def numbers(self) -> np.ndarray:
        return np.arange(1, self.size + 1)

    def members(self, numbers: np.ndarray) -> np.ndarray:
        """As `indices`, but a molecule that fills two roles has one index."""
        return self._first_of_key[self.indices(numbers)]

    def made_of(self, number: int) -> list[Monomer]:
        return [self.monomers[at] for at in self.indices(np.array([number]))[0]]

    def routes(self, numbers: np.ndarray) -> np.ndarray:
        """(n,) as in `chem/linking/linkages.py`, or blank."""
        return np.full(len(numbers), "")

    def of_linkages(self, linkages: Collection[str]) -> np.ndarray:
        """(size,) bool. A pool that has no linkages passes whole."""
        return np.ones(self.size, dtype=bool)

    def is_published(self) -> np.ndarray:
        """(size,) bool"""
        raise only_for_cofs("published candidates")

    def candidate_of(self, sample: Sample) -> int | None:
        """Return the candidate that a sample is, even if that got its id after the sample was recorded."""
        return sample.candidate

    def rule_flags(self, numbers: np.ndarray, waived: np.ndarray | int = 0) -> np.ndarray:
        """Return (n,) the chemical rules whose patterns fit each candidate, as bits.

        `waived` (m,) are the rules that each monomer is not held to.
        """
        return np.zeros(len(numbers), dtype=int)

    def distinctions(self, number: int) -> list[str]:
        """The group's name for it, and what tells it from other candidates of the same molecules."""
        return []

    def known(self, name: str, numbers: np.ndarray) -> np.ndarray | None:
        """(n,) an objective that the pool gives beforehand, such as a cost. None if it has to be measured."""
        return None

    def categories(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Each category's labels, as an (n,) column."""
        return {}

    def find_label(self, typed: str) -> str | None:
        """As "base=KOH", from that or from the label alone. None if it is no label of a category."""
        return None

    def drawn(self, seed: Sequence[int], near: Sequence[int], batch: int) -> Growth:
        """Points to choose a `batch` from, over the ranges and around the candidates `near`. Not stored."""
        return Growth()

    def kept(self, drawn: Growth, numbers: Sequence[int]) -> Growth:
        """These of the points that were `drawn`, in this order, with ids."""
        return Growth()

    def making(self, number: int) -> Making | None:
        return None

    @property
    def growing(self) -> Growing:
        raise LabError("This campaign runs on your own pool.", "Extend it with `lab pool add FILE`.")

    def subject(self, sample: Sample) -> Candidate:
        """What a record is about."""
        if sample.candidate:
            return self.candidate(sample.candidate)
        given = tuple(
            Component(*one) for one in (("amine", sample.amine), ("aldehyde", sample.aldehyde)) if one[1]
        )
        return Candidate.of(None, given, sample.name or sample.unit or f"{sample.amine} + {sample.aldehyde}")

    def monomer_id(self, monomer: Monomer) -> str:
        return monomer_id(self.problem, monomer)

    def molecule(self, monomer: Monomer) -> Molecule:
        names = monomer.abbreviation, monomer.name, monomer.smiles
        return Molecule(self.monomer_id(monomer), monomer.role, *names, monomer.groups)

    def find_monomer(self, typed: str) -> Monomer:
        """By id (A3), name or SMILES."""
        text = typed.strip()
        found = self.called(text)
        if len({monomer.key for monomer in found}) > 1:
            ids = " and ".join(map(self.monomer_id, found))
            raise Ambiguous(f"'{text}' could be {ids}.", "Give the monomer's id.")
        if found:
            return found[0]
        from coflab.chem.molecules import identity

        try:
            return self.by_key[identity(text)]
        except (LabError, KeyError):
            cause = f"No monomer is called '{text[:80]}'."
            raise UnknownName(cause, "Give an id or a SMILES from `lab monomers`.") from None

    def known_as(self, name: str) -> list[Monomer]:
        """What a name can mean, where it is on a list."""
        return self.called(name)

    def names_of(self, kind: str) -> list[Name]:
        """Those that hold today, the latest last."""
        latest: dict[str, Name] = {}
        for one in reversed(self.names):
            if one.kind == kind:
                latest.setdefault(one.name, one)
        return [one for one in reversed(latest.values()) if one.subject]

    def called(self, name: str) -> list[Monomer]:
        """By id, abbreviation or name."""
        return self._by_spelling.get(name) or self._by_folded.get(name.casefold(), [])

    @cached_property
    def by_key(self) -> dict[str, Monomer]:
        return {monomer.key: monomer for monomer in reversed(self.monomers)}

    @abstractmethod
    def _candidate(self, number: int) -> Candidate: ...

    @cached_property
    def _first_of_key(self) -> np.ndarray:
        first: dict[str, int] = {}
        return np.array([first.setdefault(m.key, i) for i, m in enumerate(self.monomers)], dtype=np.int32)

    @cached_property
    def _by_spelling(self) -> dict[str, list[Monomer]]:
        spelled: dict[str, list[Monomer]] = {}
        for monomer in self.monomers:
            for spelling in {self.monomer_id(monomer), monomer.abbreviation, monomer.name} - {""}:
                spelled.setdefault(spelling, []).append(monomer)
        return spelled

    @cached_property
    def _by_folded(self) -> dict[str, list[Monomer]]:
        folded: dict[str, list[Monomer]] = {}
        for spelling, monomers in self._by_spelling.items():
            folded.setdefault(spelling.casefold(), []).extend(monomers)
        return folded


def monomer_id(problem: Problem, monomer: Monomer) -> str:
    role = monomer.role
    letter = ROLES[role].letter if problem.linkages else ascii_uppercase[problem.roles.index(role)]
    return f"{letter}{monomer.position + 1}"
