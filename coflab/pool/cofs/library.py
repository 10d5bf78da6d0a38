"""The COFs of a library: its monomers, combined by each linkage that they can form."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, Self, cast

import numpy as np

from coflab.chem import linkages
from coflab.chem.catalogue import published_as, published_index, published_namesake, skeleton
from coflab.chem.chemical_rules import MISFIT, rule_bits, rule_matches
from coflab.chem.linkages import DRAWN, IMINE, LINKAGES, ROUTES, UNIT, Recipe, linkage_among
from coflab.db.rows import Block, Monomer, Name, Setup
from coflab.domain.records import Sample
from coflab.domain.spelling import cof_number
from coflab.pool.base import Growth, NotYetHere, Pool, as_lists
from coflab.pool.candidates import Candidate, Component, Geometry, SynthesisNotes
from coflab.pool.cofs.cof_spec import Blocks, CofSpec, in_order, qualifier
from coflab.pool.problem import Problem
from coflab.wording import exact

if TYPE_CHECKING:
    from coflab.chem.frameworks import Framework
    from coflab.pool.cofs.pair_geometry import PairGeometry

MEASURED_AT_ONCE = 1500  # Of more monomers than this, only those that come up have their arms measured.
PAPER_BEST = (343, 12978.7)  # The paper's best COF, by its own numbering, and its rate.
GeometryRule = Callable[[str, Sequence[Monomer]], object]  # Of a route and its monomers.


class _CofClasses(NamedTuple):
    examples: list[CofSpec]  # One for each class.
    class_of: np.ndarray  # (size,) indices into `examples`


class CofLibrary(Pool):
    """The part of the COF pool that goes by numbers and structures. `CofPool` adds names and encoding."""

    noun = "COF"
    never_proposed = "no framework"
    is_library = True

    def __init__(
        self, setup: Setup, problem: Problem, monomers: list[Monomer], blocks: list[Block], names: list[Name]
    ) -> None:
        super().__init__(setup, problem, monomers, names)
        self.blocks = Blocks(
            blocks, {self.monomer_id(monomer): index for index, monomer in enumerate(self.monomers)}
        )
        self.size = self.blocks.size

    def outside_sample(self, cof: CofSpec) -> Sample:
        """Return a sample that carries the COF's structure, and its number if it has one."""
        number = self.number_for(cof)
        first = cof.monomers[0]
        last = cof.monomers[-1]
        if cof.route == IMINE and not cof.ratio:
            return Sample(
                number, structure=f"{first.key} {last.key}", amine=first.smiles, aldehyde=last.smiles
            )
        from coflab.chem.molecules import identity

        unit = framework_of(cof).repeat_unit
        return Sample(number, structure=identity(unit), unit=unit)

    def number_for(self, cof: CofSpec) -> int | None:
        """Return the COF's number, or None if the library does not have it."""
        if any(monomer.key not in self.by_key for monomer in cof.monomers):
            return None
        monomers, ratio = in_order(cof, self.by_key)
        return self.blocks.number_of(cof.route, [*map(self.monomer_id, monomers)], ratio)

    def number(self, cof: CofSpec) -> int:
        """Return the COF's number, or raise `NotYetHere` with what would give it one."""
        if number := self.number_for(cof):
            return number
        framework_of(cof)  # It may be one that cannot be built.
        cause = f"{cof.title} is not in this campaign yet."
        raise NotYetHere(cause, "Give it an id with `lab add`.", lambda: self.with_cofs([cof]))

    def with_cofs(self, cofs: Sequence[CofSpec]) -> Growth:
        """Return the monomers and ids that the library needs in order to hold these COFs."""
        from coflab.pool.cofs.numbering import Numbering

        numbering = Numbering(self.monomers, self.blocks.blocks)
        numbering.admit(cofs)
        numbering.notes += dict.fromkeys(note for cof in cofs for note in self._cautions(cof))
        return numbering.growth()

    def _cautions(self, cof: CofSpec) -> list[str]:
        from coflab.chem.molecules import identity

        notes = list(cof.notes)
        twin = self.by_key.get(identity(framework_of(cof).repeat_unit))
        if twin and twin.role == UNIT and cof.route != DRAWN:
            drawn = self.label(self.number(CofSpec(DRAWN, (twin,))))
            notes.append(f"Warning: {drawn} was drawn with this very repeat unit, and keeps its own records.")
        for route in ROUTES:
            if cof.route == IMINE and closes_ring(cof, route):
                notes.append(
                    f"This is the imine. If its rings close, that is the {route}, which is another COF."
                )
        return notes

    def spec(self, number: int) -> CofSpec:
        """Return the route, monomers and ratio of the COF with this number."""
        block = self.blocks.of(number)
        return CofSpec(block.route, tuple(self.made_of(number)), tuple(block.ratio))

    def label(self, number: int) -> str:
        """Return the id, such as "COF-343"."""
        return f"COF-{number}"

    def in_full(self, number: int) -> str:
        """Return the COF's structure, as the SMILES of its monomers with its route and any ratio."""
        return self.spec(number).in_full

    def indices(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, w) indices into `monomers`. A COF with fewer than w repeats its last."""
        return self.blocks.indices(numbers)

    def index_of(self, monomer: Monomer) -> int:
        """Return a monomer's index in `monomers`."""
        return self.blocks.index[self.monomer_id(monomer)]

    def made_of(self, number: int) -> list[Monomer]:
        """Return the distinct monomers of one COF."""
        return [self.monomers[index] for index in dict.fromkeys(self.indices(np.array([number]))[0].tolist())]

    def positions(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, 2) the positions of the amine and the aldehyde, or -1 for any other kind of COF."""
        is_pair = self.by_block(lambda block: block.route == IMINE and not block.ratio, numbers)
        positions = np.array([monomer.position for monomer in self.monomers])[self.indices(numbers)[:, :2]]
        return np.where(is_pair[:, None], positions, -1)

    def settings(self, numbers: np.ndarray) -> np.ndarray:
        """Return an (n, 0) array, since a COF has no numeric inputs."""
        return np.empty((len(numbers), 0))

    def routes(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) the route by which each COF is made."""
        return self.by_block(lambda block: block.route, numbers)

    def geometries(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Return the (n,) linkages and nets."""
        return {
            "linkage": self.by_geometry(linkage_of, numbers),
            "net": self.by_geometry(linkages.net_of, numbers),
        }

    def pore_widths(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) each COF's widest pore in nm, as estimated from its monomers' arms, or NaN."""
        return self._geometry.pore_widths(self.indices(numbers))

    def misfits(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) by how many degrees each COF's links are off what its net needs, or NaN."""
        return self._geometry.misfits(self.indices(numbers))

    def of_linkages(self, linkages: Collection[str]) -> np.ndarray:
        """Return a (size,) mask of the COFs that have one of these linkages."""
        examples, class_of = self._classes
        is_drawn = [cof.route == DRAWN and DRAWN in linkages for cof in examples]
        return (np.isin(self._by_class(linkage_of), list(linkages)) | is_drawn)[class_of]

    def described(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Return the SMILES, title, name, linkage and net of these COFs as (n,) columns."""
        columns = {}
        positions = self.positions(numbers)
        for role, of_role in zip(self.problem.roles, positions.T, strict=True):
            smiles = [monomer.smiles for monomer in self.by_role[role]]
            columns[role] = np.array([*smiles, None], dtype=object)[of_role]  # Position -1 gives None.
        short_names = np.array([monomer.short_name for monomer in self.monomers], dtype=object)
        names = short_names[self.indices(numbers)]
        columns["monomers"] = as_lists(np.column_stack(list(columns.values())))
        columns["title"] = names[:, 0] + " + " + names[:, 1]
        for row in np.flatnonzero(positions[:, 0] < 0).tolist():
            candidate = self._candidate(int(numbers[row]))
            cells = {**candidate.columns, "monomers": candidate.monomers, "title": candidate.title}
            for key, value in cells.items():
                columns[key][row] = value
        named = np.array([*map(self._names.get, numbers.tolist())], dtype=object)
        return columns | {"name": named} | self.geometries(numbers)

    def by_block(self, rule: Callable[[Block], object], numbers: np.ndarray) -> np.ndarray:
        """Return (n,) `rule` for each COF, computed once for each block."""
        return np.array([rule(block) for block in self.blocks.blocks])[self.blocks.places(numbers)]

    def by_geometry(self, rule: GeometryRule, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) `rule` for each COF. It must depend only on the monomers' kinds and shapes."""
        return self._by_class(rule)[self._classes.class_of[numbers - 1]]

    def proposable(self) -> np.ndarray:
        """Return a (size,) mask of the combinations that form a framework and not just a chain."""
        return (self._by_class(linkages.net_of) != linkages.CHAIN)[self._classes.class_of]

    def without(self, allowed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return a copy of the (size,) mask `allowed` with these COFs taken out."""
        left = allowed.copy()
        left[numbers - 1] = False
        return left

    def millimoles(self, number: int, size: float, unit: str) -> list[float | None]:
        """Return the stoichiometric amounts. A drawn repeat unit has none."""
        cof = self.spec(number)
        if cof.route == DRAWN:
            return [None]
        framework = framework_of(cof)
        if unit == "mg":
            repeat_units = size / framework.mass
        else:
            first = cof.monomers[0].role
            amounts = zip(cof.monomers, framework.amounts, strict=True)
            groups = sum(monomer.groups * amount for monomer, amount in amounts if monomer.role == first)
            repeat_units = size / groups
        return [repeat_units * amount for amount in framework.amounts]

    def distinctions(self, number: int) -> list[str]:
        """Return the group's name for a COF, and its conversion or ratio, where it has them."""
        texts = [self._names.get(number), self._qualifiers[self.blocks.of(number).first]]
        return [text for text in texts if text]

    def synthesis_notes(self, number: int) -> SynthesisNotes:
        """Return the papers that report a COF, and the usual recipe."""
        cof = self.spec(number)
        return SynthesisNotes(
            published_as((monomer.key for monomer in cof.monomers), cof.route), usual_recipe(cof)
        )

    def is_published(self) -> np.ndarray:
        """Return a (size,) mask of the COFs in the index of published ones, matched by skeleton."""
        alike: dict[str, list[Monomer]] = {}
        for monomer in self.monomers:
            alike.setdefault(skeleton(monomer.key), []).append(monomer)
        found = np.zeros(self.size + 1, dtype=bool)
        for route, skeletons in published_index():
            for monomers in product(*(alike.get(part, ()) for part in skeletons)):
                found[self.number_for(CofSpec(route, monomers)) or 0] = True
        return found[1:]

    def rule_flags(self, numbers: np.ndarray, asked: int, waived: np.ndarray | int = 0) -> np.ndarray:
        """Return (n,) the bits of the linkage's rules that some monomer matches and none clears.

        Only the rules whose bits are `asked` for are looked at.
        """
        held, cleared = self._rule_matches
        held = held & ~np.asarray(waived, dtype=held.dtype) & asked
        flags, exempt = np.zeros((2, len(numbers)), dtype=held.dtype)
        indices = self.indices(numbers)
        for monomers in indices.T:
            flags |= held.take(monomers)
            exempt |= cleared.take(monomers)
        if misfit := asked & rule_bits(lambda rule: rule.name == MISFIT):
            exempt[~self._geometry.cannot_close(indices)] |= misfit
        of_linkage = self._by_class(_rules_of_linkage).astype(held.dtype)
        return flags & ~exempt & of_linkage.take(self._classes.class_of.take(numbers - 1))

    def remarks(self, number: int, value: float | None = None) -> list[str]:
        """Warn if the id is also another COF's name, or if the value seems to be the paper's."""
        notes = []
        if ours := next((other for other, name in self._names.items() if cof_number(name) == number), None):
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

    def grown(self, growth: Growth) -> Self:
        """Return a new library that also has these monomers, blocks and names."""
        blocks = [*self.blocks.blocks, *cast(Sequence[Block], growth.ids)]
        monomers = [*self.monomers, *growth.monomers]
        names = [*self.names, *growth.names]
        return type(self)(self.setup, self.problem, monomers, blocks, names)

    def _candidate(self, number: int) -> Candidate:
        cof = self.spec(number)
        geometry = Geometry(linkage_of(cof.route, cof.monomers), linkages.net_of(cof.route, cof.monomers))
        components = tuple(Component(monomer.role, monomer.smiles) for monomer in cof.monomers)
        name = self._names.get(number)
        return Candidate(
            id=self.label(number),
            columns=self._columns(cof),
            monomers=[monomer.smiles for monomer in cof.monomers if monomer.role != UNIT],
            title=cof.title,
            name=name,
            geometry=geometry,
            components=components,
            route=cof.route,
            ratio=cof.ratio,
        )

    def _columns(self, cof: CofSpec) -> dict[str, str | float | None]:
        """Return each role's SMILES, which is None unless just one monomer has that role."""
        columns: dict[str, str | float | None] = dict.fromkeys(self.problem.roles)
        for role in self.problem.roles:
            smiles = [monomer.smiles for monomer in cof.monomers if monomer.role == role]
            if len(smiles) == 1:
                columns[role] = smiles[0]
        return columns

    @cached_property
    def _rule_matches(self) -> tuple[np.ndarray, np.ndarray]:
        """For each monomer, the rules whose pattern it holds, and those that it clears a COF of."""
        matches = rule_matches([[monomer.smiles for monomer in of_role] for of_role in self.by_role.values()])
        held, cleared = matches.astype(np.min_scalar_type(rule_bits(lambda rule: True))).T
        held[[monomer.groups != 2 for monomer in self.monomers]] &= rule_bits(lambda rule: not rule.ditopic)
        return held, cleared

    @cached_property
    def _geometry(self) -> "PairGeometry":
        from coflab.pool.cofs.pair_geometry import PairGeometry

        return PairGeometry(self.by_role, on_demand=len(self.monomers) > MEASURED_AT_ONCE)

    @cached_property
    def _by_class(self) -> Callable[[GeometryRule], np.ndarray]:
        """A cached function that applies a rule to one example of each class of COF."""
        examples = self._classes.examples
        return cache(lambda rule: np.array([rule(cof.route, cof.monomers) for cof in examples]))

    @cached_property
    def _qualifiers(self) -> dict[int, str]:
        """The `qualifier` of each block, by its first number."""
        return {block.first: qualifier(block.route, block.ratio) for block in self.blocks.blocks}

    @cached_property
    def _names(self) -> dict[int, str]:
        """The latest name that the group gave each COF, by its number."""
        return {int(given.subject): given.name for given in self.names_of("COF")}

    @cached_property
    def _classes(self) -> _CofClasses:
        """One example of each class of COF, and (size,) the class of every COF.

        COFs of a class share their route and the kinds and shapes of their monomers, and so their linkage and
        net. A million COFs fall into few classes.
        """
        keys = [
            f"{monomer.role} {monomer.kind} {monomer.groups} {monomer.shape}" for monomer in self.monomers
        ]
        _, examples, classes = np.unique(keys, return_index=True, return_inverse=True)
        found: dict[tuple[str, tuple[int, ...]], int] = {}
        codes_by_block = []
        for block in self.blocks.blocks:
            slots = [np.unique(classes[index], return_inverse=True) for index in self.blocks.choices(block)]
            mixes = product(*(examples[present].tolist() for present, _ in slots))
            codes = np.array([found.setdefault((block.route, mix), len(found)) for mix in mixes], np.int32)
            codes = codes.reshape([len(present) for present, _ in slots])
            for axis, (_, own) in enumerate(slots):
                codes = codes.take(own, axis)
            codes_by_block.append(codes.ravel())
        cofs = [CofSpec(route, tuple(self.monomers[index] for index in mix)) for route, mix in found]
        return _CofClasses(examples=cofs, class_of=np.concatenate(codes_by_block))


def linkage_of(route: str, monomers: Sequence[Monomer]) -> str:
    """Return the linkage that these monomers form by this route."""
    return linkage_among(monomers, route)


def _rules_of_linkage(route: str, monomers: Sequence[Monomer]) -> int:
    linkage = linkage_of(route, monomers)
    return rule_bits(lambda rule: not rule.linkages or linkage in rule.linkages)


def usual_recipe(cof: CofSpec) -> Recipe | None:
    """Return the usual recipe for a COF's linkage, or None if there is none."""
    linkage = LINKAGES.get(linkage_of(cof.route, cof.monomers))
    if not linkage:
        return None
    if linkage.closing and closes_ring(cof, cof.route):
        return linkage.closing.recipe
    return linkage.recipe


def closes_ring(cof: CofSpec, route: str) -> bool:
    """Return whether the amine has what it takes to close that route's azole by itself."""
    from coflab.chem.molecules import matches

    closing = LINKAGES[route].closing
    return bool(closing and matches([cof.monomers[0].smiles], closing.amine)[0])


def framework_of(cof: CofSpec) -> "Framework":
    """Build a COF's repeat unit with RDKit, or refuse a COF that cannot be built."""
    from coflab.chem.frameworks import condense, drawn

    if cof.route == DRAWN:
        return drawn(cof.monomers[0].smiles, cof.monomers[0].kind)
    return condense(*(monomer.smiles for monomer in cof.monomers), route=cof.route, shares=cof.ratio)
