"""What a campaign optimises."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING

from coflab.chem.linking.linkages import ALDEHYDE, AMINE, IMINE, ROLES, linkages_of
from coflab.db.rows import Linkage, Objective, Parameter, ReactionRow
from coflab.domain.conditions import Conditions
from coflab.domain.properties import Named
from coflab.domain.reactions import H2O2, Reaction, stored_reaction
from coflab.errors import LabError

if TYPE_CHECKING:
    from coflab.db.store import Store

RATE = Objective("rate", "µmol h⁻¹ g⁻¹", maximize=True)
MOLECULE, NUMBER, CONDITION = "molecule", "number", "condition"
CATEGORY, WORDS = "category", "words"  # The second was taken for one unasked, so a row may lack it.
KNOWN = "known"  # A number, such as a cost, that may be an objective and is no input.


@dataclass(frozen=True)
class Quantity:
    """What is known of an objective before any of it is measured."""

    heading: str = "value"  # In the files that coflab writes.
    floor: float | None = None
    usual: tuple[float, float] | None = None  # Where most published values lie.
    has_units: bool = False  # Whether a value may come in another unit, to be converted.
    label: str = "value"  # On a figure's axis.


@dataclass(frozen=True)
class Problem:
    objectives: tuple[Objective, ...]
    parameters: tuple[Parameter, ...]  # What a candidate is made of, and what an assay of it may vary.
    linkages: tuple[str, ...] = ()  # Those that batches draw on unasked. None where there are no frameworks.
    reaction: Reaction = H2O2

    @classmethod
    def of_cofs(cls) -> "Problem":
        parameters = [Parameter(role, MOLECULE) for role in (AMINE, ALDEHYDE)]
        parameters += [Parameter(field.name, CONDITION) for field in fields(Conditions)]
        return cls((RATE,), tuple(parameters), linkages_of(IMINE))

    @classmethod
    def load(cls, store: "Store") -> "Problem":
        linkages = tuple(name for name, searched in dict(store.read(Linkage)).items() if searched)
        latest = {Named(one.name).key: one for one in store.read(Objective)}
        objectives = tuple(one for one in latest.values() if not one.removed)
        reaction = next((stored_reaction(*row) for row in store.read(ReactionRow)), H2O2)
        return cls(objectives, tuple(store.read(Parameter)), linkages, reaction)

    def save(self, store: "Store") -> None:
        for rows in (self.objectives, self.parameters, [Linkage(name) for name in self.linkages]):
            store.append(rows)
        if (made := self.reaction) != H2O2:
            store.append([ReactionRow(made.name, made.product, made.electrons, made.molar_mass)])

    @property
    def objective(self) -> Objective:
        """The one that a plain value is of."""
        return self.objectives[0]

    @property
    def quantity(self) -> Quantity:
        if not self.conditions or self.objective.name != RATE.name:
            return Quantity(self.objective.name, label=self.objective.name)
        # A few µmol/h/g is next to nothing of H2O2 or H2, and an ordinary rate for other products.
        lowest = 10.0 if self.reaction.name in ("h2o2", "h2") else 0.1
        return Quantity("rate (µmol/h/g)", 0.0, (lowest, 20_000.0), True, f"{self.reaction.formula} rate")

    @cached_property
    def roles(self) -> list[str]:
        return self._named(MOLECULE)

    @cached_property
    def all_roles(self) -> list[str]:
        """With those that only other linkages have."""
        return list(ROLES) if self.linkages else self.roles

    @cached_property
    def numeric(self) -> list[str]:
        return self._named(NUMBER)

    @cached_property
    def categorical(self) -> list[str]:
        return self._named(CATEGORY, WORDS)

    @cached_property
    def optional(self) -> list[str]:
        return self._named(WORDS)

    @cached_property
    def inputs(self) -> list[str]:
        """In the order of a candidate's components."""
        return [*self.roles, *self.categorical, *self.numeric]

    @cached_property
    def ranges(self) -> list[Parameter]:
        """The last of the numbers, which may be anything between two ends."""
        return [one for one in self.parameters if one.kind == NUMBER and one.low is not None]

    @cached_property
    def known(self) -> list[str]:
        return self._named(KNOWN)

    @cached_property
    def conditions(self) -> list[str]:
        return self._named(CONDITION)

    def named(self, role: str, count: int) -> str:
        """A framework's roles are nouns. Any other is a user's heading, which is left as it is."""
        return role + "s" * (count != 1 and bool(self.linkages))

    def need_conditions(self) -> None:
        if not self.conditions:
            raise only_for_cofs("assay conditions")

    def need_frameworks(self, wanted: str) -> None:
        if not self.linkages:
            raise only_for_cofs(wanted)

    def _named(self, *kinds: str) -> list[str]:
        return [parameter.name for parameter in self.parameters if parameter.kind in kinds]


def only_for_cofs(wanted: str) -> LabError:
    return LabError(
        f"This campaign runs on your own pool, and only a COF library has {wanted}.",
        "Use this in a campaign of COFs.",
    )
