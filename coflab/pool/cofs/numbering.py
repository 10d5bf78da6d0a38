"""The monomer library: checking monomers, numbering them, and growing it without moving an id."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from coflab import limits
from coflab.arguments import checked_text
from coflab.chem.catalogue.library import LibraryMonomer, builtin
from coflab.chem.monomers import read_monomer
from coflab.db.rows import IdBlock, Monomer
from coflab.errors import BadRow, LabError, Line, refuse_rows
from coflab.pool.base import Growth, monomer_id
from coflab.pool.problem import Problem
from coflab.tables.formats.grid import HIDDEN, STRUCK
from coflab.tables.monomers import MonomerRow
from coflab.tables.sheets.table import Table

COFS = Problem.of_cofs()


def builtin_library() -> Growth:
    numbering = _Numbering([])
    for entry in builtin():
        numbering.add(entry.smiles, entry.name, entry.abbreviation)
    return numbering.growth([])


def own_library(tables: Sequence[Table[MonomerRow]]) -> Growth:
    """The files of a new library load whole or not at all, since a skipped row would shift every later id."""
    numbering = _Numbering([])
    for table in tables:
        repeats, bad = numbering.add_all(table)
        bad += [_duplicate(row.smiles, twin).at(row.line) for row, twin in repeats]
        for sheet in table.reading.worksheets:
            for row in (row for row in sheet.left_out if row.reason in (HIDDEN, STRUCK)):
                cause = f"it is {row.reason}, and leaving it out would shift every later id."
                bad.append(BadRow(Line(row.line, sheet.name), cause, "Restore or delete it."))
        refuse_rows(table.name, bad)
    return numbering.growth(tables)


def more_monomers(
    old: list[Monomer], tables: Sequence[Table[MonomerRow]], typed: MonomerRow | None
) -> Growth:
    """A file's monomers that the library has already are reported, and the others added."""
    numbering, known = _Numbering(old), []
    for table in tables:
        repeats, bad = numbering.add_all(table)
        refuse_rows(table.name, bad)
        known += [monomer_id(COFS, twin) for _, twin in repeats if twin not in numbering.new]
    if typed and (twin := numbering.add(typed.smiles, typed.name, typed.abbreviation)):
        raise _duplicate(typed.smiles, twin)
    return numbering.growth(tables, list(dict.fromkeys(known)))


class _Numbering:
    """Gives monomers their positions, on from those of a library."""

    def __init__(self, old: list[Monomer]) -> None:
        self.new: list[Monomer] = []
        self._seen = {monomer.key: monomer for monomer in old}
        self._taken = Counter(monomer.role for monomer in self._seen.values())

    def add(self, smiles: str, name: str, abbreviation: str) -> Monomer | None:
        """The same molecule, if that was there before."""
        found = read_monomer(smiles)
        name, abbreviation = checked_text(name, "name"), checked_text(abbreviation, "abbreviation")
        if found.key in self._seen:
            return self._seen[found.key]
        if len(self._seen) >= limits.MONOMERS:
            raise LabError(f"That is over the limit of {limits.MONOMERS:,} monomers.", "Use fewer.")
        known = _builtin_by_key().get(found.key)
        if known and not (name or abbreviation):
            name, abbreviation = known.name, known.abbreviation
        chemistry = (found.kind, found.groups, found.shape, found.mass, known.usage if known else "")
        monomer = Monomer(
            found.role, self._taken[found.role], found.smiles, found.key, name, abbreviation, *chemistry
        )
        self.new.append(self._seen.setdefault(found.key, monomer))
        self._taken[found.role] += 1
        return None

    def growth(self, tables: Sequence[Table[MonomerRow]], known: Sequence[str] = ()) -> Growth:
        """The new monomers, with the next ids for their pairs."""
        added = Counter(monomer.role for monomer in self.new)
        amines, aldehydes = (self._taken[role] for role in COFS.roles)
        old_amines, old_aldehydes = (self._taken[role] - added[role] for role in COFS.roles)
        if not amines * aldehydes:
            raise LabError(
                f"The list has no {'aldehyde' if amines else 'amine'}.", "A COF needs one of each."
            )
        if (size := amines * aldehydes) > limits.CANDIDATES:
            raise LabError(
                f"That makes {size:,} pairs, over the limit of {limits.CANDIDATES:,}.", "Use fewer monomers."
            )
        blocks = [
            IdBlock(old_amines * old_aldehydes + 1, 0, old_amines, old_aldehydes, aldehydes - old_aldehydes),
            IdBlock(old_amines * aldehydes + 1, old_amines, amines - old_amines, 0, aldehydes),
        ]
        ids = [block for block in blocks if block.amines and block.aldehydes]
        return Growth(
            self.new, ids, known, [one.reading for one in tables], [n for one in tables for n in one.notes]
        )

    def add_all(self, table: Table[MonomerRow]) -> tuple[list[tuple[MonomerRow, Monomer]], list[BadRow]]:
        """The rows that were there before, each with its monomer, and the rows that are no monomers."""
        repeats, problems = [], list(table.problems)
        for row in table.rows:
            try:
                if twin := self.add(row.smiles, row.name, row.abbreviation):
                    repeats.append((row, twin))
            except LabError as error:
                problems.append(error.at(row.line))
        if not (table.rows or problems):
            raise LabError(f"{table.name} lists no monomers.", "Give one SMILES on each row.")
        return repeats, problems


def _duplicate(smiles: str, twin: Monomer) -> LabError:
    return LabError(
        f"{smiles} is a duplicate of {monomer_id(COFS, twin)} ({twin.name or twin.smiles}).", "Leave it out."
    )


@cache
def _builtin_by_key() -> dict[str, LibraryMonomer]:
    return {read_monomer(entry.smiles).key: entry for entry in builtin()}
