"""Recipes: those that a group starts from, and those to try after a failure."""

from dataclasses import dataclass

from coflab.domain.recipes import Recipe
from coflab.loop.results.common import Prediction
from coflab.plain import Hidden, Inline
from coflab.pool.candidates import Candidate, Making


@dataclass(frozen=True)
class Advice(Making):
    """With the recipe that this campaign starts from, which is never a prediction."""

    recipe_source: str | None  # Usual practice, a house recipe, or one that worked here.
    recipe_evidence: str | None
    shorthand: Hidden[str]  # What to type for it.


@dataclass(frozen=True)
class Tally:
    tried: int  # Graded samples.
    crystalline: int

    def __str__(self) -> str:
        return f"{self.crystalline} of {self.tried}"


@dataclass(frozen=True)
class Listed:
    linkage: str
    name: str  # What to type for it.
    source: str
    recipe: Recipe | None
    starting: bool
    tally: Inline[Tally]


@dataclass(frozen=True)
class Recipes:
    recipes: list[Listed]
    notes: list[str]


@dataclass(frozen=True)
class Trial:
    """One sample of a screen."""

    sample: str
    recipe: Recipe | None
    chance: float | None  # That it is crystalline, once there is enough to learn from.
    reason: str


@dataclass(frozen=True)
class Screen:
    screen: list[Trial]
    promise: str
    rate: float | None
    prediction: Inline[Prediction]  # As stored when it was proposed.
    notes: list[str]
    dry_run: bool


@dataclass(frozen=True)
class Retried:
    candidate: Inline[Candidate]
    state: str
    plan: Inline[Screen | None]  # A user's pool has no recipes.
    reopened: Hidden[bool]
    stored: Hidden[bool]
