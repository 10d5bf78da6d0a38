"""What the catalyst is to make."""

from dataclasses import dataclass

from coflab.arguments import one_of
from coflab.conditions import PURE_WATER, Conditions


@dataclass(frozen=True)
class Reaction:
    name: str
    product: str  # In plain letters, for headings and messages.
    formula: str  # With subscripts, for figures.
    standard: Conditions
    has_trends: bool = False  # Whether the paper's trends apply.
    electrons: float | None = None  # For one molecule of the product.
    molar_mass: float | None = None


H2O2 = Reaction("h2o2", "H2O2", "H₂O₂", PURE_WATER, has_trends=True, electrons=2, molar_mass=34.0147)


def read_reaction(name: str | None) -> Reaction:
    return H2O2 if name is None else {"h2o2": H2O2}[one_of(name, "reaction", ["h2o2"])]


def stored_reaction(name: str, product: str, electrons: float | None, molar_mass: float | None) -> Reaction:
    return read_reaction(name)
