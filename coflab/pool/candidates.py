"""Candidates and their molecules, as results describe them."""

from dataclasses import dataclass
from typing import NamedTuple

from coflab.chem.catalogue import Publication
from coflab.domain.recipes import Recipe
from coflab.plain_values import Hidden, Inline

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
    *("slip", "measured_on", "title", "tier", "version"),
    *("unranked", "headline", "upper_limits", "recycling", "misses", "misfit", "pore_nm"),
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
    monomers: list[str]  # The SMILES of its molecules.
    title: str  # Its components by name, as in "TAPB + TFB".
    name: str | None  # The group's own.
    geometry: Inline[Geometry | None]
    components: Hidden[tuple[Component, ...]]
    route: Hidden[str] = ""
    ratio: Hidden[tuple[int, ...]] = ()

    @classmethod
    def of(
        cls, id: str | None, components: tuple[Component, ...], monomers: list[str], title: str
    ) -> "Candidate":
        """Build a candidate that has no geometry and no name from its components."""
        columns: dict[str, str | float | None] = {key_of(name): value for name, value in components}
        return cls(
            id=id,
            columns=columns | dict(components),
            monomers=monomers,
            title=title,
            name=None,
            geometry=None,
            components=components,
        )

    @property
    def label(self) -> str:
        """The id, or the title if there is no id."""
        return self.id or self.title

    @property
    def full_title(self) -> str:
        """The title, after the group's name for the candidate if it has one."""
        if self.name:
            return f"{self.name}: {self.title}"
        return self.title

    def __str__(self) -> str:
        if self.id:
            return f"{self.id} ({self.full_title})"
        return self.full_title


@dataclass(frozen=True)
class SynthesisNotes:
    """What someone about to make a COF wants to know. The recipe is usual practice, not a prediction."""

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
        in_full = self.name or self.smiles
        if self.abbreviation and in_full and self.abbreviation != in_full:
            return f"{self.abbreviation}: {in_full}"
        return self.abbreviation or in_full


def key_of(parameter: str) -> str:
    """Return the key of a parameter in results, which has a prefix if it would clash with another key."""
    if parameter in RESULT_KEYS:
        return f"pool_{parameter}"
    return parameter
