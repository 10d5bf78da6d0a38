"""What a library needs in order to hold a COF, a linkage, a bottle or a name."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from coflab.chem.catalogue.monomer_names import is_cas, spelling
from coflab.chem.linking.linkages import DRAWN, IMINE, ROUTES, UNIT, read_linkage, route_of
from coflab.db.rows import Monomer, Name
from coflab.errors import LabError
from coflab.pool.base import Growth, NoMonomer, UnknownName, first_known
from coflab.pool.cofs.cof_spec import NEW, CofSpec, combined
from coflab.pool.cofs.library import CofPool, closes_ring, framework_of
from coflab.pool.cofs.monomer_lookup import MONOMER
from coflab.pool.cofs.naming import COF, LONGEST_NAME, split_cof
from coflab.pool.cofs.numbering import Numbering, is_built_in, new_monomer
from coflab.sheets.monomers import MonomerRow
from coflab.sheets.stock import StockRow
from coflab.sheets.table.table import Table
from coflab.sheets.values.ids import cof_number


class CofGrowing:
    def __init__(self, pool: CofPool) -> None:
        self._pool, self._naming, self._lookup = pool, pool.naming, pool.naming.monomers
        self._numbering = Numbering(pool.monomers, pool.blocks.blocks)

    def with_monomers(
        self, tables: Sequence[Table[MonomerRow]], typed: MonomerRow | None, *, skip_unusable: bool = False
    ) -> Growth:
        if typed and not self._lookup.is_smiles(typed.smiles):
            found = self._lookup.one(typed.smiles)
            name = typed.name or (found.name if typed.abbreviation or not is_built_in(found.key) else "")
            typed = replace(typed, smiles=found.smiles, name=name)
        return self._numbering.with_monomers(tables, typed, skip_unusable=skip_unusable)

    def with_ideas(self, smiles: Sequence[str], linkages: Iterable[str]) -> Growth:
        self._numbering.admit([], [*map(new_monomer, smiles)])
        self._numbering.pair(route for route in map(route_of, linkages) if route != DRAWN)
        return self._numbering.growth()

    def with_linkages(self, linkages: Iterable[str]) -> Growth:
        return self._numbering.with_linkages(linkages, built_in=self._pool.setup.library == "built-in")

    def with_cofs(self, cofs: Sequence[CofSpec]) -> Growth:
        self._numbering.admit(cofs)
        self._numbering.notes += dict.fromkeys(note for cof in cofs for note in self._cautions(cof))
        return self._numbering.growth()

    def _cautions(self, cof: CofSpec) -> list[str]:
        from coflab.chem.molecules import identity

        notes = list(cof.notes)
        twin = self._pool.by_key.get(identity(framework_of(cof).repeat_unit))
        if twin and twin.role == UNIT and cof.route != DRAWN:
            drawn = self._pool.label(self._pool.number(CofSpec(DRAWN, (twin,))))
            notes.append(f"Warning: {drawn} was drawn with this very repeat unit, and keeps its own records.")
        for route in (one for one in ROUTES if cof.route == IMINE and closes_ring(cof, one)):
            notes.append(f"This is the imine. If its rings close, that is the {route}, which is another COF.")
        return notes

    def with_cof(
        self, words: Sequence[str], linkage: str, ratio: str, repeat_unit: str, name: str
    ) -> tuple[Growth, int]:
        cof = self._naming.drawn(repeat_unit, linkage) if repeat_unit else self._typed(words, linkage, ratio)
        framework_of(cof)
        growth = self.with_cofs([cof])
        grown = self._pool.grown(growth)
        number = grown.number(cof)
        names, notes = grown.naming.naming(name, number) if name else ([], [])
        return replace(growth, names=names, notes=growth.notes + notes), number

    def with_bottles(self, rows: Sequence[StockRow], *, built_in_only: bool) -> Growth:
        """A row that names no monomer is left for the caller to report."""
        self._lookup.prepare(text for row in rows for text in row.names)
        found: list[tuple[StockRow, Monomer]] = []
        for row in rows:
            with suppress(LabError):
                monomer = first_known(row.names, self._lookup.one)
                if monomer.position != NEW or not built_in_only or is_built_in(monomer.key):
                    found.append((row, monomer if monomer.name else monomer._replace(name=row.called)))
        self._numbering.admit([], [monomer for _, monomer in found])
        numbers = {row.cas: monomer.key for row, monomer in reversed(found) if is_cas(row.cas)}
        fresh = (cas for cas in reversed(numbers) if not self._lookup.remembered(cas))
        self._numbering.names += [Name(MONOMER, cas, numbers[cas]) for cas in fresh]
        return self._numbering.growth()

    def with_name(self, subject: str, name: str) -> Growth:
        if cof_number(subject) is not None or not self._is_monomer(subject):
            return self.with_cof([subject], "", "", "", name)[0]
        monomer, pool = self._lookup.one(subject), self._pool
        is_id = any(name.casefold() == pool.monomer_id(one).casefold() for one in pool.called(name))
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
        if (others := self._lookup.listed(name)) and monomer.key not in {one.key for one in others}:
            other = others[0].name or others[0].smiles
            self._numbering.notes.append(
                f"Warning: {name} would otherwise mean {other}. Here it is now yours."
            )
        self._numbering.names += [Name(MONOMER, name, monomer.key)] * (not taken)
        return self._numbering.growth()

    def without_name(self, name: str) -> Growth:
        given = [one for kind in (COF, MONOMER) for one in self._pool.names_of(kind)]
        if not (found := [one for one in given if spelling(one.name) == spelling(name)]):
            raise LabError(f"Nothing was given the name '{name[:80]}'.", "`lab name` lists the names.")
        return Growth(names=[one._replace(subject="") for one in found])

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
        """One word may be a whole COF, which a `linkage` then converts."""
        linkage = read_linkage(said) if said else None
        if len(words) > 1 or (cof_number(words[0]) is None and self._is_monomer(words[0])):
            return self._naming.of([word for word in words if word != "+"], linkage, ratio)
        number = cof_number(words[0]) is not None and self._pool.find(words[0])
        cof = self._pool.wanted(number) if number else self._naming.cof(words[0], linkage, ratio)
        if cof.route == DRAWN and (linkage or ratio):
            raise LabError("A drawn COF has no monomers to link otherwise.", "Give the new $repeat_unit.")
        if not (linkage or ratio) or (not number and len(split_cof(words[0])[0]) > 1):
            return cof
        return combined(cof.monomers, linkage or cof.route, ratio or ":".join(map(str, cof.ratio)))
