"""Giving ids to new monomers and COFs, without ever moving an id that exists."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from math import prod
from random import Random

from coflab import limits
from coflab.arguments import checked_text
from coflab.cache import WORTH_WORKERS
from coflab.chem.catalogue import LibraryMonomer, builtin_monomers, editions
from coflab.chem.frameworks import usually_forms
from coflab.chem.linkages import ROUTES, a_role, linkage_for, route_of, sides
from coflab.chem.molecules import as_smiles
from coflab.chem.monomers import read_ahead, read_monomer, rough_reading
from coflab.db.rows import Block, Monomer, Name
from coflab.errors import BadRow, LabError, Line, refuse_rows
from coflab.pool.base import Growth, monomer_id
from coflab.pool.cofs.cof_spec import NEW, Blocks, CofSpec, in_order
from coflab.pool.problem import Problem
from coflab.sheets.formats.grid import HIDDEN, STRUCK
from coflab.sheets.monomer_list import MonomerRow
from coflab.sheets.table.read_table import Table
from coflab.wording import counted

COFS = Problem.of_cofs()
LISTED = 20


def new_monomer(smiles: str, name: str = "", abbreviation: str = "") -> Monomer:
    """Read a monomer that has no position yet. Unless it is given names, it takes the built-in ones."""
    built_in = _builtin_by_key()
    found = read_monomer(smiles)
    name = checked_text(name, "name")
    abbreviation = checked_text(abbreviation, "abbreviation")
    known = built_in.get(found.key)
    usage = ""
    if known:
        usage = known.usage
        if not (name or abbreviation):
            name, abbreviation = known.name, known.abbreviation
    return Monomer(
        role=found.role,
        position=NEW,
        smiles=found.smiles,
        key=found.key,
        name=name,
        abbreviation=abbreviation,
        kind=found.kind,
        groups=found.groups,
        shape=found.shape,
        mass=found.mass,
        usage=usage,
    )


def is_built_in(key: str) -> bool:
    """Return whether the built-in library has the monomer with this key."""
    return key in _builtin_by_key()


def builtin_library() -> Growth:
    """Number the built-in library an edition at a time, so that later monomers move no id."""
    numbering = Numbering([], [])
    for edition in editions():
        for entry in edition:
            numbering.place(new_monomer(entry.smiles, entry.name, entry.abbreviation))
        numbering.pair_all()
    return numbering.growth()


def own_library(tables: Sequence[Table[MonomerRow]], *, skip_unusable: bool = False) -> Growth:
    """Number the monomers of these files. A file loads whole by default: a skipped row shifts later ids."""
    numbering = Numbering([], [])
    for table in tables:
        repeats, bad = numbering.place_rows(table)
        bad += [_duplicate(row.smiles, twin).at(row.line) for row, twin in repeats]
        for sheet in table.reading.worksheets:
            for row in (row for row in sheet.left_out if row.reason in (HIDDEN, STRUCK)):
                cause = f"it is {row.reason}, and leaving it out would shift every later id."
                bad.append(BadRow(Line(row.line, sheet.name), cause, "Restore or delete it."))
        numbering.settle_unusable(table, bad, skip=skip_unusable)
    numbering.pair_all()
    if not numbering.blocks:
        role = numbering.new[0].role
        partner = next(
            side for route in ROUTES if role in sides(route) for side in sides(route) if side != role
        )
        raise LabError(f"The list has no {partner}.", f"{a_role(role).capitalize()} needs one to form a COF.")
    return numbering.growth(tables)


class Numbering:
    """Collects new monomers and blocks, numbered on from those that a library has."""

    def __init__(self, old: Sequence[Monomer], blocks: Sequence[Block]) -> None:
        self.new: list[Monomer] = []
        self.names: list[Name] = []
        self.notes: list[str] = []
        self.blocks = list(blocks)
        self._old_blocks = len(blocks)
        self._seen = {monomer.key: monomer for monomer in old}
        self._taken = Counter(monomer.role for monomer in old)

    def place(self, monomer: Monomer) -> Monomer:
        """Return the monomer as the library has it, giving it the next position if it is new."""
        if monomer.key not in self._seen:
            if len(self._seen) >= limits.MONOMERS:
                raise LabError(f"That is over the limit of {limits.MONOMERS:,} monomers.", "Use fewer.")
            self._seen[monomer.key] = monomer._replace(position=self._taken[monomer.role])
            self._taken[monomer.role] += 1
            self.new.append(self._seen[monomer.key])
        return self._seen[monomer.key]

    def place_rows(self, table: Table[MonomerRow]) -> tuple[list[tuple[MonomerRow, Monomer]], list[BadRow]]:
        """Place a file's monomers. Return the repeated rows, each with its monomer, and the bad rows."""
        repeats = []
        problems = list(table.problems)
        smiles = [row.smiles for row in table.rows]
        self._check_size_early(smiles)
        if len(smiles) >= WORTH_WORKERS:
            read_ahead(smiles)
        for row in table.rows:
            try:
                monomer = new_monomer(as_smiles(row.smiles), row.name, row.abbreviation)
                if twin := self._seen.get(monomer.key):
                    repeats.append((row, twin))
                self.place(monomer)
            except LabError as error:
                problems.append(error.at(row.line))
        if not (table.rows or problems):
            raise LabError(f"{table.name} lists no monomers.", "Give one SMILES on each row.")
        return repeats, problems

    def settle_unusable(self, table: Table[MonomerRow], bad: Sequence[BadRow], *, skip: bool) -> None:
        """Refuse a list that has `bad` rows, or name each as skipped if any other row is left."""
        lines = {row.line for row in bad}
        if all(row.line in lines for row in table.rows):
            refuse_rows(table.name, bad)
        if not skip:
            refuse_rows(table.name, bad, "or leave them out with $skip_unusable")
        self.notes += [f"Skipped {row.line} of {table.name}: {row.cause}" for row in sorted(set(bad))]

    def with_monomers(
        self, tables: Sequence[Table[MonomerRow]], typed: MonomerRow | None, *, skip_unusable: bool
    ) -> Growth:
        """Add these monomers and pair them. Those of a file that are there already are only reported."""
        known = []
        for table in tables:
            repeats, bad = self.place_rows(table)
            self.settle_unusable(table, bad, skip=skip_unusable)
            known += [monomer_id(COFS, twin) for _, twin in repeats if twin not in self.new]
        if typed:
            monomer = new_monomer(typed.smiles, typed.name, typed.abbreviation)
            if twin := self._seen.get(monomer.key):
                raise _duplicate(typed.smiles, twin)
            self.place(monomer)
        self.pair_all()
        return replace(self.growth(tables), known=list(dict.fromkeys(known)))

    def with_linkages(self, linkages: Iterable[str], *, built_in: bool) -> Growth:
        """Number all COFs of these linkages. Built-in monomers join where a role has none."""
        routes = list(dict.fromkeys(map(route_of, linkages)))
        roles = {role for route in routes for role in sides(route)}
        lacking = {role for role in roles if not self._taken[role] or (built_in and role not in COFS.roles)}
        if lacking:
            for entry in _builtin_by_key().values():
                if read_monomer(entry.smiles).role in lacking:
                    self.place(new_monomer(entry.smiles))
        self.admit([])
        self.pair(routes)
        return self.growth()

    def admit(self, cofs: Sequence[CofSpec], monomers: Sequence[Monomer] = ()) -> None:
        """Add COFs and monomers. A new monomer is paired with all its partners.

        A conversion or a mixture gets just one id.
        """
        for monomer in (*monomers, *(monomer for cof in cofs for monomer in cof.monomers)):
            self.place(monomer)
        if self.new:
            self.pair_all()
        if new := [monomer for monomer in self.new if monomer.groups]:
            named = [f"{monomer_id(COFS, added)} ({added.role}: {_shown(added)})" for added in new[:LISTED]]
            listed = ", ".join(named)
            if len(new) > LISTED:
                listed += ", …"
            self.notes.append(f"Added {counted(len(new), 'monomer')} to the library: {listed}.")
        numbered = Blocks(self.blocks, {})
        for cof in {cof.identity: cof for cof in cofs}.values():
            placed, ratio = in_order(cof, self._seen)
            ids = [monomer_id(COFS, monomer) for monomer in placed]
            if numbered.number_of(cof.route, ids, ratio) is None:
                self._number(cof.route, [[id] for id in ids], ratio)

    def pair_all(self) -> None:
        """Number every missing COF of the routes that need no conversion."""
        self.pair(route for route, linkage in ROUTES.items() if not linkage.converts)

    def pair(self, routes: Iterable[str]) -> None:
        """Number every missing COF of these routes."""
        for route in dict.fromkeys(routes):
            self._pair(route)

    def growth(self, tables: Sequence[Table[MonomerRow]] = ()) -> Growth:
        """Return everything that was added, with the notes of the files that it came from."""
        notes = [*self.notes, *(note for table in tables for note in table.notes)]
        readings = [table.reading for table in tables]
        return Growth(
            monomers=self.new,
            ids=self.blocks[self._old_blocks :],
            readings=readings,
            notes=notes,
            names=self.names,
        )

    def _check_size_early(self, smiles: Sequence[str]) -> None:
        """Refuse too many imines before the slow work of reading every monomer."""
        if (len(self._seen) + len(smiles)) ** 2 / 4 <= limits.CANDIDATES:
            return
        found = {role: {m.smiles for m in self._seen.values() if m.role == role} for role in COFS.roles}
        # Shuffled, since a list that has all its amines first would be nearly read before it had a pair.
        for role, spelt in filter(None, map(rough_reading, Random(0).sample(smiles, len(smiles)))):
            found.get(role, set()).add(spelt)
            if prod(map(len, found.values())) > limits.CANDIDATES:
                cause = f"That makes more pairs than the limit of {limits.CANDIDATES:,}."
                raise LabError(cause, "Use fewer monomers.")

    def _pair(self, route: str) -> None:
        def forms(monomer: Monomer) -> bool:
            fits = bool(linkage_for(route, [monomer.kind]))
            return fits and (not ROUTES[route].converts or usually_forms(monomer.smiles, route))

        able = [[m for m in self._seen.values() if m.role == role and forms(m)] for role in sides(route)]
        choices = [[monomer_id(COFS, monomer) for monomer in of_role] for of_role in able]
        for rectangle in Blocks(self.blocks, {}).missing(route, choices):
            self._number(route, rectangle, [])

    def _number(self, route: str, choices: list[list[str]], ratio: list[int]) -> None:
        """Append a block that gives the next numbers to every combination of these monomers."""
        first = 1
        if self.blocks:
            last = self.blocks[-1]
            first = last.first + prod(map(len, last.choices))
        self.blocks.append(Block(first, route, choices, ratio))
        size = first - 1 + prod(map(len, choices))
        if size > limits.CANDIDATES:
            cause = f"That makes {size:,} pairs, over the limit of {limits.CANDIDATES:,}."
            raise LabError(cause, "Use fewer monomers.")


def _shown(monomer: Monomer) -> str:
    """Return a monomer's name, with the structure that it was taken for unless it is built in."""
    if is_built_in(monomer.key):
        return monomer.short_name
    return " = ".join(dict.fromkeys([monomer.short_name, monomer.smiles]))


def _duplicate(smiles: str, twin: Monomer) -> LabError:
    return LabError(
        f"{smiles} is a duplicate of {monomer_id(COFS, twin)} ({twin.name or twin.smiles}).", "Leave it out."
    )


@cache
def _builtin_by_key() -> dict[str, LibraryMonomer]:
    read_ahead([entry.smiles for entry in builtin_monomers()])
    return {read_monomer(entry.smiles).key: entry for entry in builtin_monomers()}
