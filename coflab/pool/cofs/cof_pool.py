"""The pool of a campaign on COFs.

Modules that need RDKit or SciPy are imported only when they are used, to keep light commands quick.
"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from coflab.chem.linkages import DRAWN, IMINE
from coflab.db.rows import Monomer
from coflab.domain.records import Sample
from coflab.errors import LabError
from coflab.pool.base import Growing, Growth, NotInLibrary, RowIdentifier
from coflab.pool.cofs.cof_spec import NEW, CofSpec
from coflab.pool.cofs.library import CofLibrary
from coflab.pool.cofs.naming import Naming

if TYPE_CHECKING:
    from coflab.pool.encoding import Encoding, Known
    from coflab.sheets.results.result_row import ResultRow
    from coflab.sheets.table.questions import ReadingOptions
    from coflab.sheets.table.read_table import Table

GROWS_BY_MONOMERS = "This campaign runs on a COF library.", "Extend it with `lab monomers add`."


class CofPool(CofLibrary):
    """A library of COFs that also understands names, can be extended, and can be encoded for the model."""

    @cached_property
    def naming(self) -> Naming:
        """What names of monomers and COFs mean in this library."""
        return Naming(self)

    @property
    def growing(self) -> Growing:
        """The ways to extend this library."""
        from coflab.pool.cofs.growing import CofGrowing

        return CofGrowing(self, self.naming)

    def find(self, typed: object) -> int:
        """Return the number for an id, a name, or monomers joined by +."""
        return self.naming.find(typed)

    def find_monomer(self, typed: str) -> Monomer:
        """Return the library's monomer with this id, SMILES or name, which may be a published one."""
        monomer = self.naming.monomers.single(typed)
        if monomer.position == NEW:
            cause = f"{monomer.name or monomer.smiles} is not in this campaign's library."
            raise NotInLibrary(cause, "Add it with `lab monomers add`.")
        return monomer

    def known_as(self, name: str) -> list[Monomer]:
        """Return what the group said that a name means, or else what the lists of names say."""
        return self.naming.monomers.remembered(name) or self.naming.monomers.listed(name)

    def find_sample(self, first: object, second: str | None) -> Sample:
        """Return the sample for an id, a pair of monomers, or a repeat unit."""
        text = str(first).strip()
        if second:
            cof = self.naming.of([text, second.strip()], columns=self.problem.roles)
        elif "*" in text:
            cof = self.naming.drawn(text, capped=True)
        else:
            return Sample(self.find(first))
        if cof.route in (IMINE, DRAWN):
            return self.outside_sample(cof)
        return Sample(self.number(cof))

    def candidate_of(self, sample: Sample) -> int | None:
        """Return the candidate that a sample is, going by its structure if it was recorded without an id."""
        if sample.candidate:
            return sample.candidate
        if not sample.unit:
            pair = tuple(self.by_key[key] for key in sample.structure.split() if key in self.by_key)
            if len(pair) != 2:
                return None
            return self.number_for(CofSpec(IMINE, pair))
        if any(block.route != IMINE or block.ratio for block in self.blocks.blocks):
            with suppress(LabError):
                return self.number_for(self.naming.drawn(sample.unit, capped=True))
        return None

    def encode(self, known: Known) -> Encoding:
        """Return the library, and other labs' structures, as arrays for the surrogate."""
        from coflab.pool.cofs.cof_encoding import CofEncoding

        return CofEncoding(self, known)

    def with_candidates(self, source: object, asked: ReadingOptions) -> Growth:
        """Refuse, since a library grows by monomers and not by rows."""
        raise LabError(*GROWS_BY_MONOMERS)

    def with_results(self, table: Table[ResultRow], source: str, *, grow: bool) -> Growth:
        """Return the COFs and the names in a file of results that the library lacks."""
        from coflab.pool.cofs.row_matching import CofRows

        if grow:
            raise LabError(*GROWS_BY_MONOMERS)
        return CofRows(self, self.naming, source, table.rows, notes=[]).growth()

    def result_columns(self) -> None:
        """Return None, since the reader of results knows the columns that name a COF."""
        return None

    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        """Return the function that finds each row's COF, after checking that our own file's ids are ours."""
        from coflab.pool.cofs.row_matching import CofRows, check_ids

        notes = []
        if not source:
            notes = check_ids(self, table, familiar)
        return CofRows(self, self.naming, source, table.rows, notes)
