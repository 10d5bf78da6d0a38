"""Every amine × every aldehyde. Ids are runs over blocks, so a million of them take no room."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from coflab.chem import nets
from coflab.chem.catalogue.library import published_namesake
from coflab.chem.linkages import linkage
from coflab.db.records import Sample
from coflab.db.rows import IdBlock, Monomer, Setup
from coflab.errors import LabError
from coflab.pool.base import Growth, Pool, RowIdentifier
from coflab.pool.candidates import Geometry
from coflab.pool.problem import Problem
from coflab.tables.monomers import MonomerRow
from coflab.tables.results.row import ResultRow
from coflab.tables.sheets.reading import Asked
from coflab.tables.sheets.table import Table
from coflab.tables.values.ids import cof_number
from coflab.wording import exact

if TYPE_CHECKING:
    from coflab.pool.encoding import Encoding, Known

PAPER_BEST = (343, 12978.7)  # The paper's best COF, by its own numbering, and its rate.
GROWS_BY_MONOMERS = "This campaign runs on a COF library.", "Extend it with `lab monomers add`."


class CofPool(Pool):
    noun, never_proposed, is_library = "COF", "no framework", True

    def __init__(
        self, setup: Setup, problem: Problem, monomers: list[Monomer], blocks: list[IdBlock]
    ) -> None:
        super().__init__(setup, problem, monomers)
        self.amines, self.aldehydes = self.by_role["amine"], self.by_role["aldehyde"]
        self.size = len(self.amines) * len(self.aldehydes)
        self._blocks = blocks
        self._block_columns = np.array(blocks).T

    def find(self, typed: object) -> int:
        number = cof_number(str(typed))
        if number is None or not 1 <= number <= self.size:
            raise LabError(
                f"Unknown id '{str(typed)[:80]}': ids run from COF-1 to COF-{self.size}.", "Check the id."
            )
        return number

    def find_sample(self, first: object, second: str | None) -> Sample:
        if second is not None or "*" in str(first):
            from coflab.pool.cofs.structures import structure_sample

            amine, unit = ("", str(first)) if second is None else (str(first), "")
            return structure_sample(self, amine, second or "", unit)
        try:
            return Sample(self.find(first))
        except LabError as error:
            raise LabError(
                error.cause, f"{error.fix} Or give two SMILES, the amine and the aldehyde."
            ) from None

    def label(self, number: int) -> str:
        return f"COF-{number}"

    def positions(self, numbers: np.ndarray) -> np.ndarray:
        first, amine_start, _, aldehyde_start, aldehydes = self._block_columns
        block = np.searchsorted(first, numbers, side="right") - 1
        row, column = np.divmod(numbers - first[block], aldehydes[block])
        return np.column_stack([amine_start[block] + row, aldehyde_start[block] + column]).astype(int)

    def number_of(self, amine: Monomer, aldehyde: Monomer) -> int:
        for block in self._blocks:
            row, column = amine.position - block.amine_start, aldehyde.position - block.aldehyde_start
            if 0 <= row < block.amines and 0 <= column < block.aldehydes:
                return block.first + row * block.aldehydes + column
        raise LabError(
            f"{amine.smiles} and {aldehyde.smiles} are not an amine and an aldehyde.", "Give one of each."
        )

    def settings(self, numbers: np.ndarray) -> np.ndarray:
        return np.empty((len(numbers), 0))

    def geometries(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        return {"linkage": self.by_geometry(linkage_of, numbers), "net": self.by_geometry(net_of, numbers)}

    def by_geometry(self, rule: Callable[[Monomer, Monomer], object], numbers: np.ndarray) -> np.ndarray:
        """(n,) `rule` for each candidate, where it depends only on the monomers' kinds and shapes."""
        amines, aldehydes = self.positions(numbers).T
        examples, classes = [], []
        for monomers in (self.amines, self.aldehydes):
            keys = [f"{m.kind} {m.groups} {m.shape}" for m in monomers]
            _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
            examples.append([monomers[i] for i in first])
            classes.append(inverse)
        table = np.array([[rule(amine, aldehyde) for aldehyde in examples[1]] for amine in examples[0]])
        return table[classes[0][amines], classes[1][aldehydes]]

    def proposable(self) -> np.ndarray:
        ditopic = np.array([monomer.groups == 2 for monomer in self.monomers])
        return ~ditopic[self.members(self.numbers)].all(axis=1)

    def without(self, allowed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        left = allowed.copy()
        left[numbers - 1] = False
        return left

    def millimoles(self, number: int, size: float, unit: str) -> list[float]:
        from coflab.chem.frameworks import condense

        amine, aldehyde = monomers = self.made_of(number)
        if unit == "mg":
            framework = condense(amine.smiles, aldehyde.smiles)
            size = size / framework.mass * framework.amines * amine.groups
        return [size / monomer.groups for monomer in monomers]

    def remarks(self, number: int, value: float | None = None) -> list[str]:
        notes = []
        if namesake := published_namesake(number):
            notes.append(
                f"A published COF is also called COF-{number} ({namesake.rstrip('.')}). "
                "Here the id only numbers the monomers shown."
            )
        if self.setup.library == "built-in" and (number, value) == PAPER_BEST:
            notes.append(
                f"The paper's COF-343, which gave {exact(PAPER_BEST[1])}, is another structure: the "
                "built-in library has its own numbering. If this is not your own measurement, undo it with "
                "`lab retract COF-343`."
            )
        return notes

    def encode(self, known: "Known") -> "Encoding":
        from coflab.pool.cofs.encoding import CofEncoding

        return CofEncoding(self, known)

    def with_monomers(self, tables: Sequence[Table[MonomerRow]], typed: MonomerRow | None) -> Growth:
        from coflab.pool.cofs.numbering import more_monomers

        return more_monomers(self.monomers, tables, typed)

    def with_candidates(self, source: object, asked: Asked) -> Growth:
        raise LabError(*GROWS_BY_MONOMERS)

    def with_results(self, table: Table[ResultRow], outside: bool, grow: bool) -> Growth:
        if grow:
            raise LabError(*GROWS_BY_MONOMERS)
        return Growth()

    def grown(self, growth: Growth) -> Pool:
        blocks = [*self._blocks, *cast(Sequence[IdBlock], growth.ids)]
        return CofPool(self.setup, self.problem, [*self.monomers, *growth.monomers], blocks)

    def result_columns(self) -> None:
        return None

    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        from coflab.pool.cofs.id_doubts import check_ids
        from coflab.pool.cofs.rows import CofRows

        return CofRows(self, source, [] if source else check_ids(self, table, familiar))

    def _geometry(self, monomers: list[Monomer]) -> Geometry:
        return Geometry(linkage_of(*monomers), net_of(*monomers))


def linkage_of(amine: Monomer, aldehyde: Monomer) -> str:
    return linkage(amine.kind, aldehyde.kind)


def net_of(amine: Monomer, aldehyde: Monomer) -> str:
    return nets.net(amine.groups, amine.shape, aldehyde.groups, aldehyde.shape)
