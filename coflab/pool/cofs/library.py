"""The COFs of a library: its monomers, combined by each linkage that they can form."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import product
from typing import TYPE_CHECKING, cast

import numpy as np

from coflab.chem.catalogue.builtin_monomers import published_namesake
from coflab.chem.chemical_rules import rule_bits, rule_matches
from coflab.chem.linking import linkages as nets
from coflab.chem.linking.linkages import DRAWN, IMINE, LINKAGES, UNIT, Recipe, linkage_among
from coflab.db.rows import Block, Monomer, Name, Setup
from coflab.domain.records import Sample
from coflab.errors import LabError
from coflab.pool.base import Growth, NotInLibrary, NotYetHere, Pool, RowIdentifier
from coflab.pool.candidates import Candidate, Component, Geometry, Making
from coflab.pool.cofs.cof_spec import NEW, CofSpec, in_order, qualifier
from coflab.pool.cofs.numbering import Blocks
from coflab.pool.problem import Problem
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.reading import Asked
from coflab.sheets.table.table import Table
from coflab.sheets.values.ids import cof_number
from coflab.wording import exact

if TYPE_CHECKING:
    from coflab.chem.frameworks import Framework
    from coflab.pool.cofs.growing import CofGrowing
    from coflab.pool.cofs.naming import Naming
    from coflab.pool.encoding import Encoding, Known

PAPER_BEST = (343, 12978.7)  # The paper's best COF, by its own numbering, and its rate.
GROWS_BY_MONOMERS = "This campaign runs on a COF library.", "Extend it with `lab monomers add`."
Rule = Callable[[str, Sequence[Monomer]], object]  # Of a route and its monomers.


class CofPool(Pool):
    noun, never_proposed, is_library = "COF", "no framework", True

    def __init__(
        self, setup: Setup, problem: Problem, monomers: list[Monomer], blocks: list[Block], names: list[Name]
    ) -> None:
        super().__init__(setup, problem, monomers, names)
        self.blocks = Blocks(blocks, {self.monomer_id(one): at for at, one in enumerate(self.monomers)})
        self.size = self.blocks.size

    @cached_property
    def naming(self) -> "Naming":
        from coflab.pool.cofs.naming import Naming

        return Naming(self)

    @property
    def growing(self) -> "CofGrowing":
        from coflab.pool.cofs.growing import CofGrowing

        return CofGrowing(self)

    def find(self, typed: object) -> int:
        text = str(typed).strip()
        if (number := cof_number(text)) is None:
            return self.number(self.naming.cof(text))
        if not 1 <= number <= self.size:
            raise LabError(f"Unknown id '{text}': ids run from COF-1 to COF-{self.size}.", "Check the id.")
        return number

    def find_monomer(self, typed: str) -> Monomer:
        monomer = self.naming.monomers.one(typed)
        if monomer.position == NEW:
            cause = f"{monomer.name or monomer.smiles} is not in this campaign's library."
            raise NotInLibrary(cause, "`lab monomers add` adds it.")
        return monomer

    def known_as(self, name: str) -> list[Monomer]:
        return self.naming.monomers.remembered(name) or self.naming.monomers.listed(name)

    def find_sample(self, first: object, second: str | None) -> Sample:
        if not second and "*" not in str(first):
            return Sample(self.find(first))
        naming, text = self.naming, str(first).strip()
        cof = (
            naming.of([text, second.strip()], columns=self.problem.roles)
            if second
            else naming.drawn(text, capped=True)
        )
        return self.outside_sample(cof) if cof.route in (IMINE, DRAWN) else Sample(self.number(cof))

    def outside_sample(self, cof: CofSpec) -> Sample:
        """A COF by its structure, with its number if it has one."""
        number, first, last = self.number_for(cof), cof.monomers[0], cof.monomers[-1]
        if cof.route == IMINE and not cof.ratio:
            return Sample(
                number, structure=f"{first.key} {last.key}", amine=first.smiles, aldehyde=last.smiles
            )
        from coflab.chem.molecules import identity

        unit = framework_of(cof).repeat_unit
        return Sample(number, structure=identity(unit), unit=unit)

    def candidate_of(self, sample: Sample) -> int | None:
        if sample.candidate:
            return sample.candidate
        if not sample.unit:
            pair = tuple(self.by_key[key] for key in sample.structure.split() if key in self.by_key)
            return self.number_for(CofSpec(IMINE, pair)) if len(pair) == 2 else None
        if any(block.route != IMINE or block.ratio for block in self.blocks.blocks):
            with suppress(LabError):
                return self.number_for(self.naming.drawn(sample.unit, capped=True))
        return None

    def number_for(self, cof: CofSpec) -> int | None:
        if any(one.key not in self.by_key for one in cof.monomers):
            return None
        monomers, ratio = in_order(cof, self.by_key)
        return self.blocks.number_of(cof.route, [*map(self.monomer_id, monomers)], ratio)

    def number(self, cof: CofSpec) -> int:
        if number := self.number_for(cof):
            return number
        framework_of(cof)  # It may be one that cannot be built.
        cause = f"{cof.title} is not in this campaign yet."
        raise NotYetHere(cause, "`lab add` gives it an id.", lambda: self.growing.with_cofs([cof]))

    def wanted(self, number: int) -> CofSpec:
        block = self.blocks.of(number)
        return CofSpec(block.route, tuple(self.made_of(number)), tuple(block.ratio))

    def label(self, number: int) -> str:
        return f"COF-{number}"

    def indices(self, numbers: np.ndarray) -> np.ndarray:
        return self.blocks.indices(numbers)

    def index_of(self, monomer: Monomer) -> int:
        return self.blocks.index[self.monomer_id(monomer)]

    def made_of(self, number: int) -> list[Monomer]:
        return [self.monomers[at] for at in dict.fromkeys(self.indices(np.array([number]))[0].tolist())]

    def positions(self, numbers: np.ndarray) -> np.ndarray:
        is_pair = self.by_block(lambda block: block.route == IMINE and not block.ratio, numbers)
        positions = np.array([one.position for one in self.monomers])[self.indices(numbers)[:, :2]]
        return np.where(is_pair[:, None], positions, -1)

    def settings(self, numbers: np.ndarray) -> np.ndarray:
        return np.empty((len(numbers), 0))

    def routes(self, numbers: np.ndarray) -> np.ndarray:
        return self.by_block(lambda block: block.route, numbers)

    def geometries(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "linkage": self.by_geometry(linkage_of, numbers),
            "net": self.by_geometry(nets.net_of, numbers),
        }

    def of_linkages(self, linkages: Collection[str]) -> np.ndarray:
        is_drawn = [cof.route == DRAWN and DRAWN in linkages for cof in self._sorts[0]]
        return (np.isin(self._by_sort(linkage_of), list(linkages)) | is_drawn)[self._sorts[1]]

    def described(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        columns, positions = {}, self.positions(numbers)
        for role, at in zip(self.problem.roles, positions.T, strict=True):
            columns[role] = np.array([*(one.smiles for one in self.by_role[role]), None], dtype=object)[at]
        names = np.array([one.short_name for one in self.monomers], dtype=object)[self.indices(numbers)]
        columns["monomers"] = names[:, 0] + " + " + names[:, 1]
        for row in np.flatnonzero(positions[:, 0] < 0).tolist():
            for key, value in self._columns(self.wanted(numbers[row])).items():
                columns[key][row] = value
        named = np.array([*map(self._names.get, numbers.tolist())], dtype=object)
        return columns | {"name": named} | self.geometries(numbers)

    def by_block(self, rule: Callable[[Block], object], numbers: np.ndarray) -> np.ndarray:
        return np.array([rule(block) for block in self.blocks.blocks])[self.blocks.places(numbers)]

    def by_geometry(self, rule: Rule, numbers: np.ndarray) -> np.ndarray:
        """(n,) `rule` for each candidate, where it depends only on the monomers' kinds and shapes."""
        return self._by_sort(rule)[self._sorts[1][numbers - 1]]

    def proposable(self) -> np.ndarray:
        return (self._by_sort(nets.net_of) != nets.CHAIN)[self._sorts[1]]

    def without(self, allowed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        left = allowed.copy()
        left[numbers - 1] = False
        return left

    def millimoles(self, number: int, size: float, unit: str) -> list[float | None]:
        cof = self.wanted(number)
        if cof.route == DRAWN:
            return [None]
        framework, first = framework_of(cof), cof.monomers[0].role
        of_first = zip(cof.monomers, framework.amounts, strict=True)
        groups = sum(one.groups * amount for one, amount in of_first if one.role == first)
        return [size / (framework.mass if unit == "mg" else groups) * amount for amount in framework.amounts]

    def distinctions(self, number: int) -> list[str]:
        return [*filter(None, [self._names.get(number), self._qualifiers[self.blocks.of(number).first]])]

    def making(self, number: int) -> Making:
        from coflab.chem.catalogue.published import published_as

        cof = self.wanted(number)
        smiles = [one.smiles for one in cof.monomers if one.role != UNIT]
        return Making(smiles, published_as((one.key for one in cof.monomers), cof.route), usual_recipe(cof))

    def is_published(self) -> np.ndarray:
        from coflab.chem.catalogue.published import index, skeleton

        alike: dict[str, list[Monomer]] = {}
        for monomer in self.monomers:
            alike.setdefault(skeleton(monomer.key), []).append(monomer)
        found = np.zeros(self.size + 1, dtype=bool)
        for route, skeletons in index():
            for monomers in product(*(alike.get(one, ()) for one in skeletons)):
                found[self.number_for(CofSpec(route, monomers)) or 0] = True
        return found[1:]

    def rule_flags(self, numbers: np.ndarray, waived: np.ndarray | int = 0) -> np.ndarray:
        held, cleared = self._rule_matches
        held = held & ~np.asarray(waived, dtype=held.dtype)
        flags, exempt = np.zeros((2, len(numbers)), dtype=held.dtype)
        for monomers in self.indices(numbers).T:
            flags |= held[monomers]
            exempt |= cleared[monomers]
        return (
            flags & ~exempt & self._by_sort(_rules_of_linkage).astype(held.dtype)[self._sorts[1][numbers - 1]]
        )

    def remarks(self, number: int, value: float | None = None) -> list[str]:
        notes = []
        if ours := next((at for at, name in self._names.items() if cof_number(name) == number), None):
            notes.append(
                f"Warning: COF-{number} is read as an id. The COF that you call so is {self.candidate(ours)}."
            )
        elif namesake := published_namesake(number):
            notes.append(
                f"A published COF is also called COF-{number} ({namesake.rstrip('.')}). "
                "Here the id only numbers the monomers shown."
            )
        is_comparable = self.setup.library == "built-in" and self.problem.reaction.has_trends
        if is_comparable and (number, value) == PAPER_BEST:
            notes.append(
                f"The paper's COF-343, which gave {exact(PAPER_BEST[1])}, is another structure: the "
                "built-in library has its own numbering. If this is not your own measurement, undo it with "
                "`lab retract COF-343`."
            )
        return notes

    def encode(self, known: "Known") -> "Encoding":
        from coflab.pool.cofs.cof_encoding import CofEncoding

        return CofEncoding(self, known)

    def with_candidates(self, source: object, asked: Asked) -> Growth:
        raise LabError(*GROWS_BY_MONOMERS)

    def with_results(self, table: Table[ResultRow], source: str, *, grow: bool) -> Growth:
        from coflab.pool.cofs.row_matching import CofRows

        if grow:
            raise LabError(*GROWS_BY_MONOMERS)
        return CofRows(self, source, table.rows, []).growth()

    def grown(self, growth: Growth) -> "CofPool":
        blocks = [*self.blocks.blocks, *cast(Sequence[Block], growth.ids)]
        monomers, names = [*self.monomers, *growth.monomers], [*self.names, *growth.names]
        return CofPool(self.setup, self.problem, monomers, blocks, names)

    def result_columns(self) -> None:
        return None

    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        from coflab.pool.cofs.row_matching import CofRows, check_ids

        return CofRows(self, source, table.rows, [] if source else check_ids(self, table, familiar))

    def _candidate(self, number: int) -> Candidate:
        cof = self.wanted(number)
        columns = self._columns(cof)
        geometry = Geometry(linkage_of(cof.route, cof.monomers), nets.net_of(cof.route, cof.monomers))
        components = tuple(Component(one.role, one.smiles) for one in cof.monomers)
        title, name = str(columns.pop("monomers")), self._names.get(number)
        return Candidate(self.label(number), columns, title, name, geometry, components, cof.route, cof.ratio)

    def _columns(self, cof: CofSpec) -> dict[str, str | float | None]:
        """A released key is null unless just one monomer has its role."""
        of_role = {role: [m.smiles for m in cof.monomers if m.role == role] for role in self.problem.roles}
        sole = {role: some[0] if len(some) == 1 else None for role, some in of_role.items()}
        return {**sole, "monomers": cof.title}

    @cached_property
    def _rule_matches(self) -> tuple[np.ndarray, np.ndarray]:
        """For each monomer, the rules whose pattern it holds, and those that it clears a COF of."""
        matches = [
            found for some in self.by_role.values() for found in rule_matches([m.smiles for m in some])
        ]
        held, cleared = np.array(matches, dtype=np.min_scalar_type(rule_bits(lambda rule: True))).T
        held[[monomer.groups != 2 for monomer in self.monomers]] &= rule_bits(lambda rule: not rule.ditopic)
        return held, cleared

    @cached_property
    def _by_sort(self) -> Callable[[Rule], np.ndarray]:
        return cache(lambda rule: np.array([rule(cof.route, cof.monomers) for cof in self._sorts[0]]))

    @cached_property
    def _qualifiers(self) -> dict[int, str]:
        """Of each block, by its first number."""
        return {block.first: qualifier(block.route, block.ratio) for block in self.blocks.blocks}

    @cached_property
    def _names(self) -> dict[int, str]:
        """Each COF's latest."""
        return {int(one.subject): one.name for one in self.names_of("COF")}

    @cached_property
    def _sorts(self) -> tuple[list[CofSpec], np.ndarray]:
        """One COF of each route with each kind and shape of monomers, and (size,) which each is like."""
        keys = [f"{one.role} {one.kind} {one.groups} {one.shape}" for one in self.monomers]
        _, examples, classes = np.unique(keys, return_index=True, return_inverse=True)
        found: dict[tuple[str, tuple[int, ...]], int] = {}
        sorts = []
        for block in self.blocks.blocks:
            slots = [np.unique(classes[at], return_inverse=True) for at in self.blocks.choices(block)]
            mixes = product(*(examples[present].tolist() for present, _ in slots))
            codes = np.array([found.setdefault((block.route, mix), len(found)) for mix in mixes], np.int32)
            codes = codes.reshape([len(present) for present, _ in slots])
            for axis, (_, own) in enumerate(slots):
                codes = codes.take(own, axis)
            sorts.append(codes.ravel())
        cofs = [CofSpec(route, tuple(self.monomers[at] for at in mix)) for route, mix in found]
        return cofs, np.concatenate(sorts)


def linkage_of(route: str, monomers: Sequence[Monomer]) -> str:
    return linkage_among(monomers, route)


def _rules_of_linkage(route: str, monomers: Sequence[Monomer]) -> int:
    linkage = linkage_of(route, monomers)
    return rule_bits(lambda rule: not rule.linkages or linkage in rule.linkages)


def usual_recipe(cof: CofSpec) -> Recipe | None:
    linkage = LINKAGES.get(linkage_of(cof.route, cof.monomers))
    if linkage and linkage.closing and closes_ring(cof, cof.route):
        return linkage.closing.recipe
    return linkage.recipe if linkage else None


def closes_ring(cof: CofSpec, route: str) -> bool:
    """Whether the amine has what it takes to close that azole by itself."""
    from coflab.chem.molecules import matches

    closing = LINKAGES[route].closing
    return bool(closing and matches([cof.monomers[0].smiles], closing.amine)[0])


def framework_of(cof: CofSpec) -> "Framework":
    from coflab.chem.frameworks import condense, drawn

    if cof.route == DRAWN:
        return drawn(cof.monomers[0].smiles, cof.monomers[0].kind)
    return condense(*(one.smiles for one in cof.monomers), route=cof.route, shares=cof.ratio)
