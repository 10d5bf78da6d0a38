"""Candidates and their molecules, as results describe them."""

from dataclasses import dataclass
from typing import NamedTuple

from coflab.chem.catalogue.published import Publication
from coflab.domain.recipes import Recipe
from coflab.plain import Hidden, Inline

# A pool's column cannot have one of these names, since coflab's tables put them beside it.
RESERVED = {
    *("id", "monomers", "predicted", "low", "high", "deviation", "availability", "reason", "round", "rank"),
    *("state", "value", "bound", "error", "count", "own", "outcome", "held", "failure", "best", "simulated"),
    *("record", "records", "kind", "unit", "finding", "assay", "sample", "cycle", "note", "notes", "by"),
    *("conditions", "standard", "bands", "proposal"),
}
# The keys that stand beside a candidate's own columns in some result. Such a column also has a prefixed key.
RESULT_KEYS = {
    *("formula", "repeat_unit", "linkage", "net", "made_of", "campaign", "recorded", "source", "doi", "was"),
    *("control", "features", "baseline", "name", "also", "decay", "values", "objectives", "recipe"),
    *("supply", "crystallises", "works", "objections"),
    *("slip", "measured_on"),
}


class Component(NamedTuple):
    """The value that a candidate has for one parameter of the problem."""

    parameter: str
    value: str | float  # A SMILES, a label or a number.


@dataclass(frozen=True)
class Geometry:
    """A COF's linkage and the net that its monomers form."""

    linkage: str
    net: str


@dataclass(frozen=True)
class Candidate:
    """One candidate, as results show it. A blank has no id, nor has a COF from outside the library."""

    id: str | None
    columns: Inline[dict[str, str | float | None]]  # The components, under their keys in results.
    monomers: str
    name: str | None  # The group's own.
    geometry: Inline[Geometry | None]
    components: Hidden[tuple[Component, ...]]
    route: Hidden[str] = ""
    ratio: Hidden[tuple[int, ...]] = ()

    @classmethod
    def of(cls, id: str | None, components: tuple[Component, ...], title: str) -> "Candidate":
        """Build a candidate that has no geometry and no name from its components."""
        # Released keys stay, and are null where they do not apply.
        columns: dict[str, str | float | None] = {"amine": None, "aldehyde": None}
        columns |= {key_of(parameter): value for parameter, value in components} | dict(components)
        return cls(id=id, columns=columns, monomers=title, name=None, geometry=None, components=components)

    @property
    def label(self) -> str:
        """The id, or the monomers if there is no id."""
        return self.id or self.monomers

    @property
    def title(self) -> str:
        """The monomers, after the group's name for the candidate if it has one."""
        return f"{self.name}: {self.monomers}" if self.name else self.monomers

    def __str__(self) -> str:
        return f"{self.id} ({self.title})" if self.id else self.title


@dataclass(frozen=True)
class Making:
    """What someone about to make a COF wants to know. The recipe is usual practice, not a prediction."""

    monomer_smiles: list[str]
    published: list[Publication]
    recipe: Recipe | None


@dataclass(frozen=True)
class Molecule:
    """One of a pool's molecules, as results show it."""

    id: str
    role: str
    abbreviation: str
    name: str
    smiles: str
    groups: int

    def __str__(self) -> str:
        """Give the full name beside the abbreviation, since papers use one for several compounds."""
        return ": ".join(dict.fromkeys(filter(None, [self.abbreviation, self.name or self.smiles])))


def key_of(parameter: str) -> str:
    """Return the key of a parameter in results, which has a prefix if it would clash with another key."""
    return f"pool_{parameter}" if parameter in RESULT_KEYS else parameter
