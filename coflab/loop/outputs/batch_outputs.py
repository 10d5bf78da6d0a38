"""The results of the steps that choose what to make: a batch, its plan, and the recipes to start from."""

from dataclasses import dataclass, field

from coflab.domain.recipes import Recipe
from coflab.loop.outputs.common import Assessment, Prediction, Proposed, Scale
from coflab.loop.round_settings import Settings
from coflab.plain_values import Hidden, Inline
from coflab.pool.candidates import SynthesisNotes


@dataclass(frozen=True)
class Advice(SynthesisNotes):
    """How to make a COF, with the source of its starting recipe. That recipe is never a prediction."""

    recipe_source: str | None  # Usual practice, a house recipe, or one that worked here.
    recipe_evidence: str | None  # How the recipe has fared, in words.
    shorthand: Hidden[str]  # What the user types to name the recipe.


@dataclass(frozen=True)
class Tally:
    """How many of the samples that were made by a recipe came out crystalline."""

    tried: int  # Only graded samples count.
    crystalline: int

    def __str__(self) -> str:
        return f"{self.crystalline} of {self.tried}"


@dataclass(frozen=True)
class Listed:
    """One recipe for one linkage, with its tally in this campaign."""

    linkage: str
    name: str  # What the user types to name it.
    source: str
    recipe: Recipe | None
    starting: bool  # Whether new syntheses of this linkage start from it.
    tally: Inline[Tally]


@dataclass(frozen=True)
class Recipes:
    """The result of `recipes`: the recipes of each linkage."""

    recipes: list[Listed]
    notes: list[str]


@dataclass(frozen=True)
class PickDetails:
    """Why a candidate was chosen for a batch, and what it will take to make.

    This is only known while the batch is being chosen. What is stored is the proposal's `reason`, which puts
    the purpose and the purchases into words.
    """

    tier: str | None  # The quick test to run, or None for a full experiment.
    purpose: str | None
    buy: list[str] | None  # The names of the monomers to buy: neither on the shelf nor used before.
    make: list[str] | None  # The names of the new monomers that are not sold, and have to be made.
    score: float | None  # Its acquisition value.
    objectives: dict[str, Prediction] | None
    assessment: Inline[Assessment | None]


@dataclass(frozen=True)
class Chosen(Proposed):
    """One proposal of a new batch, with why it was chosen and how to make it."""

    details: Inline[PickDetails]
    synthesis_notes: Inline[SynthesisNotes | None]


@dataclass(frozen=True)
class Order:
    """A monomer that is worth ordering for a later round, because of one promising candidate."""

    id: str
    name: str
    smiles: str
    price: float | None
    lead_days: float | None
    candidate: str  # That candidate's id. The next four fields describe it too.
    title: str
    predicted: float | None
    low: float | None
    high: float | None
    has_to_be_made: bool


@dataclass(frozen=True)
class Batch:
    """The result of `propose`: the candidates to make in a round."""

    batch: list[Chosen]
    round: int
    dry_run: bool
    scale: Inline[Scale]
    notes: list[str]
    worth_ordering: list[Order]
    draft: str  # The code with which `accept` stores just this batch.
    unstored: Hidden[dict[str, str]]  # The structure behind each id that is not stored yet.
    effort: float | None  # What there was to spend, unless a number of candidates was asked for.
    costs: Hidden[dict[str, float]]  # Of one test of each tier.

    @property
    def experiments(self) -> list[Chosen]:
        """The full experiments."""
        return [chosen for chosen in self.batch if not chosen.details.tier]

    @property
    def tests(self) -> dict[str, list[Chosen]]:
        """The quick tests of each tier that has any."""
        by_tier = {
            tier: [chosen for chosen in self.batch if chosen.details.tier == tier] for tier in self.costs
        }
        return {tier: tests for tier, tests in by_tier.items() if tests}


@dataclass(frozen=True)
class Picked:
    """The result of `pick`: a candidate that the chemist added to the round."""

    proposed: Inline[Proposed]
    scale: Inline[Scale]
    notes: list[str]


@dataclass(frozen=True)
class PlanProgress:
    """The result of `plan`: how many experiments are planned in all, and how many are left."""

    planned: int | None
    started: int  # Candidates that are measured, failed or pending, and `in_tests`.
    left: int | None
    in_tests: int  # The quick tests that are done or pending, at their cost in full experiments.
    tiers: Hidden[list[str]]


@dataclass(frozen=True)
class Awaited(Proposed):
    """Pending work of any kind: a synthesis, an assay, or a sample of a recipe screen."""

    kind: str  # "synthesis", or the kind of the task.
    sample: str
    details: Hidden[str]  # An assay's conditions, or a screen's recipe.


@dataclass(frozen=True)
class UsedSettings(Settings):
    """The settings that a round was proposed with, and the standard conditions and tiers at that time."""

    conditions: str = ""
    tier_costs: dict[str, float] = field(default_factory=dict)
    quick_values: dict[str, int] = field(default_factory=dict)  # How many of each tier guided the choice.


@dataclass(frozen=True)
class RoundTests:
    """How many candidates had one tier's test in one round, by what became of them."""

    tier: str
    proposed: int
    read: int
    no_solid: int
    pending: int
    dropped: int  # They were cancelled or retracted, or have lapsed.
