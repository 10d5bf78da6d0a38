"""What a library needs in order to hold a COF, a linkage, a bottle or a name."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from coflab.chem.linkages import DRAWN, read_linkage, route_of
from coflab.chem.monomer_names import is_cas, spelling
from coflab.chem.monomers import read_ahead
from coflab.db.rows import Monomer, Name
from coflab.domain.spelling import cof_number
from coflab.errors import LabError
from coflab.pool.base import Growth, NoMonomer, UnknownName, first_known
from coflab.pool.cofs.cof_spec import NEW, CofSpec, combined
from coflab.pool.cofs.library import CofLibrary, framework_of
from coflab.pool.cofs.naming import COF, LONGEST_NAME, MONOMER, Naming, split_cof
from coflab.pool.cofs.numbering import Numbering, is_built_in, new_monomer
from coflab.sheets.monomer_list import MonomerRow
from coflab.sheets.stock_list import StockRow
from coflab.sheets.table.read_table import Table


class CofGrowing:
    """Implements `Growing` for a library. It collects what it adds, so each object serves one call."""

    def __init__(self, pool: CofLibrary, naming: Naming) -> None:
        self._pool = pool
        self._naming = naming
        self._lookup = naming.monomers
        self._numbering = Numbering(pool.monomers, pool.blocks.blocks)

    def with_monomers(
        self, tables: Sequence[Table[MonomerRow]], typed: MonomerRow | None, *, skip_unusable: bool = False
    ) -> Growth:
        """Add the monomers of these files, and one that was typed as a SMILES or a name."""
        if typed and not self._lookup.is_smiles(typed.smiles):
            found = self._lookup.single(typed.smiles)
            name = typed.name
            # A built-in monomer that is given no names at all takes both of its usual ones later.
            if not name and (typed.abbreviation or not is_built_in(found.key)):
                name = found.name
            typed = replace(typed, smiles=found.smiles, name=name)
        return self._numbering.with_monomers(tables, typed, skip_unusable=skip_unusable)

    def with_ideas(self, smiles: Sequence[str], linkages: Iterable[str]) -> Growth:
        """Add suggested monomers, and number their COFs of these linkages too."""
        read_ahead(smiles)
        self._numbering.admit([], [*map(new_monomer, smiles)])
        self._numbering.pair(route for route in map(route_of, linkages) if route != DRAWN)
        return self._numbering.growth()

    def with_linkages(self, linkages: Iterable[str]) -> Growth:
        """Number every COF of these linkages, adding built-in monomers where they are needed."""
        return self._numbering.with_linkages(linkages, built_in=self._pool.setup.library == "built-in")

    def with_cof(
        self, words: Sequence[str], linkage: str, ratio: str, repeat_unit: str, name: str
    ) -> tuple[Growth, int]:
        """Add one COF and perhaps its name, and also return its number."""
        if repeat_unit:
            cof = self._naming.drawn(repeat_unit, linkage)
        else:
            cof = self._typed(words, linkage, ratio)
        framework_of(cof)
        growth = self._pool.with_cofs([cof])
        grown = self._pool.grown(growth)
        number = grown.number(cof)
        if not name:
            return growth, number
        names, notes = Naming(grown).give_name(name, number)
        return replace(growth, names=names, notes=growth.notes + notes), number

    def with_bottles(self, rows: Sequence[StockRow], *, built_in_only: bool) -> Growth:
        """Add an inventory's monomers. A row that names none is left for the caller to report."""
        self._lookup.prepare(text for row in rows for text in row.names)
        found: list[tuple[StockRow, Monomer]] = []
        for row in rows:
            with suppress(LabError):
                monomer = first_known(row.names, self._lookup.single)
                if monomer.position != NEW or not built_in_only or is_built_in(monomer.key):
                    found.append((row, monomer._replace(name=monomer.name or row.called)))
        self._numbering.admit([], [monomer for _, monomer in found])
        numbers = {row.cas: monomer.key for row, monomer in reversed(found) if is_cas(row.cas)}
        fresh = (cas for cas in reversed(numbers) if not self._lookup.remembered(cas))
        self._numbering.names += [Name(MONOMER, cas, numbers[cas]) for cas in fresh]
        return self._numbering.growth()

    def with_name(self, subject: str, name: str) -> Growth:
        """Give a name to a monomer or a COF, which is added if the library lacks it."""
        if cof_number(subject) is not None or not self._is_monomer(subject):
            return self.with_cof([subject], linkage="", ratio="", repeat_unit="", name=name)[0]
        monomer = self._lookup.single(subject)
        pool = self._pool
        is_id = any(name.casefold() == pool.monomer_id(known).casefold() for known in pool.called(name))
        is_smiles = not name.isalpha() and self._lookup.is_smiles(name)
        if (
            is_id
            or is_smiles
            or cof_number(name) is not None
            or not spelling(name)
            or len(name) > 2 * LONGEST_NAME
            or "+" in name.replace("(+)", "")
        ):
            raise LabError(
                f"'{name[:40]}' cannot be a monomer's name.", "Use one that is no id or SMILES, with no +."
            )
        taken = self._lookup.remembered(name)
        if taken and taken != [monomer]:
            cause = f"'{name}' already means {pool.molecule(taken[0])}."
            raise LabError(cause, "Choose another, or free it with `lab name $forget NAME`.")
        self._numbering.admit([], [monomer])
        if (others := self._lookup.listed(name)) and monomer.key not in {known.key for known in others}:
            other = others[0].name or others[0].smiles
            self._numbering.notes.append(
                f"Warning: {name} would otherwise mean {other}. Here it is now yours."
            )
        if not taken:
            self._numbering.names.append(Name(MONOMER, name, monomer.key))
        return self._numbering.growth()

    def without_name(self, name: str) -> Growth:
        """Withdraw a name, by storing it again with no subject."""
        given = [entry for kind in (COF, MONOMER) for entry in self._pool.names_of(kind)]
        if not (found := [entry for entry in given if spelling(entry.name) == spelling(name)]):
            raise LabError(f"Nothing was given the name '{name[:80]}'.", "`lab name` lists the names.")
        return Growth(names=[entry._replace(subject="") for entry in found])

    def _is_monomer(self, text: str) -> bool:
        if self._naming.own(text) or len(split_cof(text)[0]) > 1:
            return False
        try:
            return bool(self._lookup.meanings(text))
        except NoMonomer:
            raise
        except UnknownName:
            return False

    def _typed(self, words: Sequence[str], said: str, ratio: str) -> CofSpec:
        """Return the COF of the words of `lab add`. One word may be a whole COF, which is then converted."""
        linkage = None
        if said:
            linkage = read_linkage(said)
        if len(words) > 1 or (cof_number(words[0]) is None and self._is_monomer(words[0])):
            return self._naming.of([word for word in words if word != "+"], linkage, ratio)
        is_id = cof_number(words[0]) is not None
        if is_id:
            cof = self._pool.spec(self._naming.find(words[0]))
        else:
            cof = self._naming.cof(words[0], linkage, ratio)
        if cof.route == DRAWN and (linkage or ratio):
            raise LabError("A drawn COF has no monomers to link otherwise.", "Give the new $repeat_unit.")
        if not (linkage or ratio):
            return cof
        if not is_id and len(split_cof(words[0])[0]) > 1:
            return cof  # Monomers joined by + were read with the linkage and the ratio already.
        return combined(cof.monomers, linkage or cof.route, ratio or ":".join(map(str, cof.ratio)))
