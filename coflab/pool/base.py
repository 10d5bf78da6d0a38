"""The interface to a set of candidates, which the COF library and a user's table both implement.

Inside coflab a candidate is known by its number, which counts from 1. Users see its id, which `Pool.label`
gives. Nothing here imports RDKit until a SMILES is looked up.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from string import ascii_uppercase
from typing import TYPE_CHECKING, Protocol

import numpy as np

from coflab.arguments import amount
from coflab.chem.linkages import ROLES
from coflab.db.rows import Block, Monomer, Name, PoolRow, Setup
from coflab.db.store import Store
from coflab.domain.records import Sample
from coflab.errors import LabError
from coflab.pool.candidates import (
    Candidate,
    Component,
    Molecule,
    SynthesisNotes,
)
from coflab.pool.problem import Problem, only_for_cofs

if TYPE_CHECKING:
    from coflab.pool.encoding import Encoding, Known
    from coflab.sheets.monomer_list import MonomerRow
    from coflab.sheets.results.fields import PoolColumns
    from coflab.sheets.results.result_row import ResultRow
    from coflab.sheets.stock_list import StockRow
    from coflab.sheets.table.questions import Reading, ReadingOptions
    from coflab.sheets.table.read_table import Table

CITED = "cited in "  # With a source's name, the kind of the published names that its table gave.
SIMULATED = "simulated-"  # Starts a simulated campaign's identity, which its exports carry.

WIDEST_PORE = 20  # nm. No COF comes near this, so a larger number was meant in Å.


class Ambiguous(LabError):
    """A name stands for more than one monomer or COF."""


class UnknownName(LabError):
    """A name stands for nothing in this campaign."""


class NoMonomer(UnknownName):
    """The compound was recognised, but it cannot be linked into a framework."""


class NotInLibrary(UnknownName):
    """The monomer was recognised, but this campaign does not have it."""


class NeedsJava(UnknownName):
    """The text may be a systematic name, and this computer lacks the Java that reads those."""


class NotYetHere(LabError):
    """A candidate could be made, but has no id in this campaign. Saving `growth()` would give it one."""

    def __init__(self, cause: str, fix: str, growth: Callable[[], Growth]) -> None:
        super().__init__(cause, fix)
        self.growth = growth

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return LabError, (self.cause, self.fix)


@dataclass(frozen=True)
class Growth:
    """The monomers, ids and names that a new pool is made of, or that are added to a pool.

    It is only a description until `save` stores it. It is false if it adds nothing.
    """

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
        """The columns that were not used, in all the files that were read."""
        return [column for reading in self.readings for column in reading.ignored]

    def save(self, store: Store) -> None:
        """Append the new monomers, ids and names to the campaign's file."""
        for rows in (self.monomers, self.ids, self.names):
            store.append(rows)


class Growing(Protocol):
    """The ways to extend a library of COFs. Each method returns what would be added, and stores nothing."""

    def with_monomers(
        self, tables: Sequence[Table[MonomerRow]], typed: MonomerRow | None, *, skip_unusable: bool = False
    ) -> Growth:
        """Add the monomers of these files, and one that was typed, with ids for all their COFs."""

    def with_ideas(self, smiles: Sequence[str], linkages: Iterable[str]) -> Growth:
        """Add suggested monomers, with ids for their COFs of these linkages too."""

    def with_linkages(self, linkages: Iterable[str]) -> Growth:
        """Give an id to every COF of these linkages that lacks one."""

    def with_cof(
        self, words: Sequence[str], linkage: str, ratio: str, repeat_unit: str, name: str
    ) -> tuple[Growth, int]:
        """Add one COF, given by its monomers or its repeat unit, and also return its number."""

    def with_bottles(self, rows: Sequence[StockRow], *, built_in_only: bool) -> Growth:
        """Add the monomers of an inventory, and remember their CAS numbers."""

    def with_name(self, subject: str, name: str) -> Growth:
        """Give the group's own name to a monomer or a COF."""

    def without_name(self, name: str) -> Growth:
        """Withdraw a name that the group gave."""


class RowIdentifier(Protocol):
    """A function that says which sample each row of one results file is about."""

    def __call__(self, row: ResultRow) -> Sample:
        """Return the row's sample, or raise a `LabError` that says why it cannot be told."""

    @property
    def notes(self) -> list[str]:
        """Remarks for the user on how the rows so far were read."""


class Pool(ABC):
    """A set of candidates, each of which is made of molecules, categories and numbers.

    Most methods take an (n,) array of candidate `numbers`. A mask of shape (size,) has candidate 1 at index
    0. A pool never changes: the `with_...` methods return a `Growth`, and `grown` returns a new pool.
    """

    noun: str  # What messages call a candidate.
    never_proposed: str  # The state of a candidate that is not worth making.
    # Every combination of its monomers, each of which has to be bought, and not a list that someone chose.
    is_library: bool
    size: int

    def __init__(
        self, setup: Setup, problem: Problem, monomers: list[Monomer], names: Sequence[Name] = ()
    ) -> None:
        self.setup = setup
        self.problem = problem
        self.names = names
        by_role = {role: [m for m in monomers if m.role == role] for role in problem.all_roles}
        self.by_role = {
            role: members for role, members in by_role.items() if members or role in problem.roles
        }
        self.monomers = [monomer for of_role in self.by_role.values() for monomer in of_role]

    def __getstate__(self) -> dict[str, object]:
        """Leave the cached properties out when the pool is sent to another process."""
        cached = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        return {name: value for name, value in vars(self).items() if name not in cached}

    @cached_property
    def candidate(self) -> Callable[[int], Candidate]:
        """A cached function that returns the description of the candidate with a given number."""
        return cache(self._candidate)

    @abstractmethod
    def find(self, typed: object) -> int:
        """Return the number of the candidate whose id or name was typed."""

    @abstractmethod
    def find_sample(self, first: object, second: str | None) -> Sample:
        """Return the sample for an id, or for a structure, which may lie outside the pool."""

    @abstractmethod
    def label(self, number: int) -> str:
        """Return the id that users see, such as "COF-343"."""

    @abstractmethod
    def positions(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, roles) the position of each candidate's molecules within their roles.

        A COF that is not a plain pair of an amine and an aldehyde has -1.
        """

    @abstractmethod
    def indices(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, w) indices into `monomers`. A candidate with fewer than w molecules repeats its last."""

    @abstractmethod
    def described(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Return the fields of `candidate` as (n,) columns. This is fast enough for a million candidates."""

    @abstractmethod
    def settings(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, numeric) the values of each candidate's numeric parameters."""

    @abstractmethod
    def geometries(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Return each field of `Geometry` as an (n,) column, or nothing if candidates have no geometry."""

    @abstractmethod
    def proposable(self) -> np.ndarray:
        """Return a (size,) mask of the candidates that are worth making at all."""

    @abstractmethod
    def without(self, allowed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return the (size,) mask of what is left of `allowed` once the candidates `numbers` are taken."""

    @abstractmethod
    def millimoles(self, number: int, size: float, unit: str) -> Sequence[float | None]:
        """Return the amount of each molecule for `size` mg of product or mmol of links, where it is known."""

    @abstractmethod
    def remarks(self, number: int, value: float | None = None) -> list[str]:
        """Return warnings on what an id, or a value recorded for it, might be mistaken for."""

    @abstractmethod
    def encode(self, known: Known) -> Encoding:
        """Return the pool as arrays for the surrogate, with room for what is `known`."""

    @abstractmethod
    def with_candidates(self, source: object, asked: ReadingOptions) -> Growth:
        """Return what a file or DataFrame of further candidates would add to the pool."""

    @abstractmethod
    def with_results(self, table: Table[ResultRow], source: str, *, grow: bool) -> Growth:
        """Return what the pool must gain in order to hold a file's results."""

    @abstractmethod
    def grown(self, growth: Growth) -> Pool:
        """Return a new pool that also has `growth`. Nothing is stored."""

    @abstractmethod
    def result_columns(self) -> PoolColumns | None:
        """Return the columns by which a results file names candidates, or None if it names COFs."""

    @abstractmethod
    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        """Return the function that finds the sample of each row of `table`.

        `source` names the lab of an outside table, and is blank for our own. `familiar` are the candidates
        that this lab has proposed or recorded.
        """

    @property
    def numbers(self) -> np.ndarray:
        """The (size,) numbers of all the candidates."""
        return np.arange(1, self.size + 1)

    def given_candidates(self) -> list[Candidate] | None:
        """Return every candidate if the user listed them, or None if they follow from the monomers."""
        return None

    def members(self, numbers: np.ndarray) -> np.ndarray:
        """Return the same as `indices`, except that a molecule that fills two roles has one index."""
        return self._first_of_key[self.indices(numbers)]

    def in_full(self, number: int) -> str:
        """Return text that `find` takes for this candidate even while its id is not stored."""
        return self.label(number)

    def made_of(self, number: int) -> list[Monomer]:
        """Return the molecules of one candidate."""
        return [self.monomers[index] for index in self.indices(np.array([number]))[0]]

    def routes(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) each candidate's route, as named in `chem/linkages.py`, or blanks."""
        return np.full(len(numbers), "")

    def of_linkages(self, linkages: Collection[str]) -> np.ndarray:
        """Return a (size,) mask of the COFs with these linkages. It is all true for any other pool."""
        return np.ones(self.size, dtype=bool)

    def pore_widths(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) the estimated width of each candidate's widest pore in nm, or NaN if there is none."""
        return np.full(len(numbers), np.nan)

    def misfits(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) by how many degrees each candidate's links are off what its net needs, or NaN."""
        return np.full(len(numbers), np.nan)

    def is_published(self) -> np.ndarray:
        """Return a (size,) mask of the COFs that are in the index of published ones."""
        raise only_for_cofs("published candidates")

    def candidate_of(self, sample: Sample) -> int | None:
        """Return the candidate that a sample is, even if that got its id after the sample was recorded."""
        return sample.candidate

    def rule_flags(self, numbers: np.ndarray, asked: int, waived: np.ndarray | int = 0) -> np.ndarray:
        """Return (n,) those of the `asked` chemical rules whose patterns fit each candidate. All are bits.

        `waived` (m,) are the rules that each monomer is not held to.
        """
        return np.zeros(len(numbers), dtype=int)

    def distinctions(self, number: int) -> list[str]:
        """Return the group's name for a candidate, and what tells it from others of the same molecules."""
        return []

    def known(self, name: str, numbers: np.ndarray) -> np.ndarray | None:
        """Return (n,) an objective that is known beforehand, such as a cost, or None if it is measured."""
        return None

    def categories(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Return each category's labels as an (n,) column."""
        return {}

    def find_label(self, typed: str) -> str | None:
        """Return "base=KOH" for that text or for "KOH" alone, or None if no category has such a label."""
        return None

    def drawn(self, seed: Sequence[int], near: Sequence[int], batch: int) -> Growth:
        """Draw points to choose a `batch` from, over the ranges and around the candidates `near`.

        The points are not stored. A pool without continuous ranges draws none.
        """
        return Growth()

    def kept(self, drawn: Growth, numbers: Sequence[int]) -> Growth:
        """Give ids to those of the `drawn` points that have these numbers, in this order."""
        return Growth()

    def synthesis_notes(self, number: int) -> SynthesisNotes | None:
        """Return a COF's publications and usual recipe, or None for any other candidate."""
        return None

    @property
    def growing(self) -> Growing:
        """The ways to extend a library of COFs. Any other pool refuses."""
        raise LabError("This campaign runs on your own pool.", "Extend it with `lab pool add FILE`.")

    def subject(self, sample: Sample) -> Candidate:
        """Return the candidate that a record is about. It has no id if the sample lies outside the pool."""
        if sample.candidate:
            return self.candidate(sample.candidate)
        pair = {"amine": sample.amine, "aldehyde": sample.aldehyde}
        given = tuple(Component(role, smiles) for role, smiles in pair.items() if smiles)
        title = sample.name or sample.unit or f"{sample.amine} + {sample.aldehyde}"
        outside = Candidate.of(None, given, [smiles for smiles in pair.values() if smiles], title)
        return replace(outside, columns=dict.fromkeys(self.problem.roles) | outside.columns)

    def monomer_id(self, monomer: Monomer) -> str:
        """Return the id that users see for a monomer, such as "A3"."""
        return monomer_id(self.problem, monomer)

    def molecule(self, monomer: Monomer) -> Molecule:
        """Return a monomer as results describe it."""
        return Molecule(
            id=self.monomer_id(monomer),
            role=monomer.role,
            abbreviation=monomer.abbreviation,
            name=monomer.name,
            smiles=monomer.smiles,
            groups=monomer.groups,
        )

    def find_monomer(self, typed: str) -> Monomer:
        """Return the pool's monomer with this id (A3), name or SMILES."""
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
        """Return the monomers that a name can mean, going by lists of names alone."""
        return self.called(name)

    def names_of(self, kind: str) -> list[Name]:
        """Return the names of this kind that have not been withdrawn, with the latest last."""
        latest: dict[str, Name] = {}
        for given in reversed(self.names):
            if given.kind == kind:
                latest.setdefault(given.name, given)
        return [given for given in reversed(latest.values()) if given.subject]

    def called(self, name: str) -> list[Monomer]:
        """Return the pool's monomers with this id, abbreviation or name. An exact match of case wins."""
        return self._by_spelling.get(name) or self._by_folded.get(name.casefold(), [])

    @cached_property
    def by_key(self) -> dict[str, Monomer]:
        """The monomers by the key of their structure. For a molecule in two roles, this is the first."""
        return {monomer.key: monomer for monomer in reversed(self.monomers)}

    @abstractmethod
    def _candidate(self, number: int) -> Candidate:
        """Describe one candidate. `candidate` caches the result."""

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


def first_known(names: Sequence[str], find: Callable[[str], Monomer]) -> Monomer:
    """Look up several names of one compound in turn, and return the first monomer that is found.

    If none is found, a refusal that the user can answer is raised in preference to a plain "unknown".
    """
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


def monomer_id(problem: Problem, monomer: Monomer) -> str:
    """Return a monomer's id, which is the letter of its role and its place in that role, counted from 1."""
    role = monomer.role
    if problem.linkages:
        letter = ROLES[role].letter
    else:
        letter = ascii_uppercase[problem.roles.index(role)]
    return f"{letter}{monomer.position + 1}"


def as_lists(table: np.ndarray) -> np.ndarray:
    """Turn an (n, k) array into an (n,) column that holds each row as a list."""
    return np.fromiter(table.tolist(), dtype=object, count=len(table))


def within_pore_limits(
    pool: Pool, numbers: np.ndarray, min_pore: float | None, max_pore: float | None
) -> np.ndarray:
    """Return an (n,) mask. The limits are in nm, and either one leaves out the COFs with no estimate."""
    if min_pore is None and max_pore is None:
        return np.ones(len(numbers), dtype=bool)
    pool.problem.need_frameworks("pores")
    low, high = 0.0, float(WIDEST_PORE)
    if min_pore is not None:
        low = _checked_pore(min_pore, "min_pore")
    if max_pore is not None:
        high = _checked_pore(max_pore, "max_pore")
    if low > high:
        raise LabError(
            f"No pore is at least {low:g} nm and at most {high:g} nm.", "Swap $min_pore and $max_pore."
        )
    widths = pool.pore_widths(numbers)
    return (widths >= low) & (widths <= high)


def _checked_pore(width: float, field: str) -> float:
    try:
        return amount(width, field, WIDEST_PORE)
    except LabError as error:
        raise LabError(error.cause, f"Give ${field} in nm, from 0 to {WIDEST_PORE}.") from None
