"""What a campaign optimises."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING

from coflab.chem.linkages import ALDEHYDE, AMINE, IMINE, ROLES, linkages_of
from coflab.db.rows import Linkage, Objective, Parameter, ReactionRow
from coflab.domain.conditions import Conditions
from coflab.domain.properties import Named
from coflab.domain.reactions import H2O2, Reaction, stored_reaction
from coflab.errors import LabError

if TYPE_CHECKING:
    from coflab.db.store import Store

RATE = Objective("rate", "µmol h⁻¹ g⁻¹", maximize=True)

# The kinds of parameter.
MOLECULE = "molecule"
NUMBER = "number"
CONDITION = "condition"
CATEGORY = "category"
WORDS = "words"  # A category that coflab detected and the user did not name, so a later row may lack it.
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
    """The objectives of a campaign, the parameters that may vary, and the linkages that it searches."""

    objectives: tuple[Objective, ...]
    parameters: tuple[Parameter, ...]  # What a candidate is made of, and what an assay of it may vary.
    linkages: tuple[str, ...] = ()  # Those that batches draw on by default. Empty unless these are COFs.
    reaction: Reaction = H2O2

    @classmethod
    def of_cofs(cls) -> "Problem":
        """Return the default problem: the H2O2 rate of the COFs of an amine and an aldehyde."""
        parameters = [Parameter(role, MOLECULE) for role in (AMINE, ALDEHYDE)]
        parameters += [Parameter(field.name, CONDITION) for field in fields(Conditions)]
        return cls((RATE,), tuple(parameters), linkages_of(IMINE))

    @classmethod
    def load(cls, store: "Store") -> "Problem":
        """Read the problem as it stands now. A later row of an objective or linkage replaces the earlier."""
        linkages = tuple(name for name, searched in dict(store.read(Linkage)).items() if searched)
        latest = {Named(objective.name).key: objective for objective in store.read(Objective)}
        objectives = tuple(objective for objective in latest.values() if not objective.removed)
        reaction = next((stored_reaction(*row) for row in store.read(ReactionRow)), H2O2)
        return cls(objectives, tuple(store.read(Parameter)), linkages, reaction)

    def save(self, store: "Store") -> None:
        """Write the problem into a new campaign's file."""
        for rows in (self.objectives, self.parameters, [Linkage(name) for name in self.linkages]):
            store.append(rows)
        if (reaction := self.reaction) != H2O2:
            store.append(
                [ReactionRow(reaction.name, reaction.product, reaction.electrons, reaction.molar_mass)]
            )

    @property
    def objective(self) -> Objective:
        """The first objective, which a value with no name is a measurement of."""
        return self.objectives[0]

    @property
    def quantity(self) -> Quantity:
        """What is known beforehand of the first objective."""
        if not self.conditions or self.objective.name != RATE.name:
            return Quantity(self.objective.name, label=self.objective.name)
        # A few µmol/h/g is next to nothing of H2O2 or H2, and an ordinary rate for other products.
        if self.reaction.name in ("h2o2", "h2"):
            lowest = 10.0
        else:
            lowest = 0.1
        return Quantity(
            heading="rate (µmol/h/g)",
            floor=0.0,
            usual=(lowest, 20_000.0),
            has_units=True,
            label=f"{self.reaction.formula} rate",
        )

    @cached_property
    def roles(self) -> list[str]:
        """The names of the parameters that are molecules, such as "amine" and "aldehyde"."""
        return self._named(MOLECULE)

    @cached_property
    def all_roles(self) -> list[str]:
        """The `roles`, and for COFs also those that only other linkages have."""
        if self.linkages:
            return list(ROLES)
        return self.roles

    @cached_property
    def numeric(self) -> list[str]:
        """The names of the numeric inputs, including the ranges."""
        return self._named(NUMBER)

    @cached_property
    def categorical(self) -> list[str]:
        """The names of the inputs that are labels."""
        return self._named(CATEGORY, WORDS)

    @cached_property
    def optional(self) -> list[str]:
        """The categories that a later table or result may leave out."""
        return self._named(WORDS)

    @cached_property
    def inputs(self) -> list[str]:
        """The names of all the model's inputs, in the order of a candidate's components."""
        return [*self.roles, *self.categorical, *self.numeric]

    @cached_property
    def ranges(self) -> list[Parameter]:
        """The numeric inputs that may be anything between two ends. They come last among the numbers."""
        return [
            parameter
            for parameter in self.parameters
            if parameter.kind == NUMBER and parameter.low is not None
        ]

    @cached_property
    def known(self) -> list[str]:
        """The names of the numbers, such as a cost, that are given with each candidate but are not inputs."""
        return self._named(KNOWN)

    @cached_property
    def conditions(self) -> list[str]:
        """The names of the conditions that an assay may vary. A user's pool has none."""
        return self._named(CONDITION)

    def named(self, role: str, count: int) -> str:
        """Return a COF's role in the singular or plural. A user's own heading is left as it is."""
        if count != 1 and self.linkages:
            return f"{role}s"
        return role

    @property
    def top(self) -> str:
        """What to call the best in the first objective: "best", or beside others "highest rate"."""
        if len(self.objectives) < 2:
            return "best"
        if self.objective.maximize:
            return f"highest {self.objective.name}"
        return f"lowest {self.objective.name}"

    def need_conditions(self) -> None:
        """Refuse to go on unless the campaign has assay conditions."""
        if not self.conditions:
            raise only_for_cofs("assay conditions")

    def need_frameworks(self, feature: str) -> None:
        """Refuse to go on unless the candidates are COFs. `feature` names what the user asked for."""
        if not self.linkages:
            raise only_for_cofs(feature)

    def _named(self, *kinds: str) -> list[str]:
        return [parameter.name for parameter in self.parameters if parameter.kind in kinds]


def only_for_cofs(feature: str) -> LabError:
    """Return the refusal for a feature that a user's own pool does not have."""
    return LabError(
        f"This campaign runs on your own pool, and only a COF library has {feature}.",
        "Use this in a campaign of COFs.",
    )
