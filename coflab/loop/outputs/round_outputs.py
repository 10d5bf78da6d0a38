"""The results of the steps about rounds: what was proposed, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from coflab.domain.records import Measurement
from coflab.loop.outputs.common import About, Assessment, Front, Headline, Mean, Prediction, Proposed, Scale
from coflab.loop.outputs.record_outputs import Entry
from coflab.loop.round_settings import Settings
from coflab.model_summary import Summary
from coflab.pool.candidates import Candidate, SynthesisNotes
from coflab.results import Hidden, Inline


@dataclass(frozen=True)
class Varied:
    """One assay condition that may vary, such as the pH."""

    name: str
    values: list[str]  # The values to try.


@dataclass(frozen=True)
class Variations:
    """The result of `conditions vary`: the conditions that a proposed assay may vary."""

    vary: list[Varied]
    notes: list[str]


@dataclass(frozen=True)
class Planned:
    """A proposed assay of a powder that has already been made."""

    candidate: Inline[Candidate]
    sample: str
    kind: str  # "first", "conditions", "repeat" or "cycling"
    conditions: dict[str, str | float]  # As `record` takes them.
    under: str  # The same conditions in words.
    changes: Hidden[str]  # What differs from the standard conditions, in words.
    departures: Hidden[dict[str, str | float]]  # The same differences, as `record` takes them.
    prediction: Inline[Prediction]
    reason: str
    round: int
    simulated: bool


@dataclass(frozen=True)
class Assays:
    """The result of `propose --assays`: the assays to run next."""

    assays: list[Planned]
    dry_run: bool
    scale: Inline[Scale]
    notes: list[str]
    draft: str  # The code with which `accept` stores just these.
    keys: Hidden[list[str]]  # One for each assay, by which a later preview can keep it.


@dataclass(frozen=True)
class Tried:
    """The effect of other conditions, judged on the COFs that were also measured under the standard ones."""

    conditions: str
    factor: float | None  # The geometric mean of the ratio of their rates. None if there are no such COFs.
    compared: int  # How many such COFs there are.
    best: Candidate  # The COF with the highest rate under these conditions.
    value: float  # That COF's mean rate under them.
    bound: str | None  # "<" if that mean holds a detection limit.
    factor_bound: str | None  # The same for the factor.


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
class Claimed:
    """A pending candidate, with who has claimed it. `owner` is None if nobody has."""

    candidate: Inline[Candidate]
    owner: str | None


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
class Status:
    """The result of `status`: the campaign's counts, its best candidate, and all that is pending."""

    candidates: int  # Every id counts.
    measurements: int
    pending: int
    rounds: int
    measured: int  # How many candidates have a value.
    failed: int
    exclusions: int
    literature: int  # How many rows of outside data there are.
    controls: int
    best: Mean | None  # In the first objective alone.
    headline: Headline
    unconfirmed: list[Entry]  # The values that look like slips.
    waiting: list[Proposed]  # The pending proposals.
    front: list[str]  # The ids on the trade-off front.
    trade_off: Front
    assays: list[Planned]  # The pending assays.
    screens: list[Awaited]  # The samples of recipe screens that have no outcome yet.
    owners: dict[str, str]  # Who has claimed each id.
    pending_tests: dict[str, int]  # How many quick tests are pending, for each tier.
    plan: PlanProgress
    about: Inline[About]
    warnings: Sequence[str] = ()  # Any signs that a file-sync client has lost records.


@dataclass(frozen=True)
class Run:
    """One assay that does not count for a candidate's mean."""

    value: float
    bound: str | None
    error: float | None
    cycle: int
    conditions: str  # Blank for the standard ones.
    unconfirmed: bool


@dataclass(frozen=True)
class Recycling:
    """One powder's series of cycles."""

    sample: str
    conditions: str  # Blank for the standard ones.
    cycles: list[Run]
    retention: float | None  # In percent. None if its first cycle is missing or only a limit.
    bound: str | None  # "<" if its last cycle is only a limit.


@dataclass(frozen=True)
class Outcome:
    """What became of one candidate in one round."""

    proposed: Inline[Proposed]
    own: bool  # Whether the chemist chose it, and not coflab.
    outcome: str  # measured, unconfirmed, failed, mishap, pending, cycled, other conditions or cancelled
    value: float | None  # The mean of its `count` values.
    bound: str | None
    count: int
    held: bool | None  # Whether the value lay inside the 80% interval, if that can be said.
    failure: str  # Why the synthesis failed, if it did.
    notes: list[str]
    recycling: list[Recycling]
    unranked: list[Run]  # The assays that are neither in its mean nor in a series of cycles.
    proposal: Hidden[int | None]  # The id of the stored proposal, if there is one.


@dataclass(frozen=True)
class UsedSettings(Settings):
    """The settings that a round was proposed with, and the standard conditions and tiers at that time."""

    conditions: str = ""
    tier_costs: dict[str, float] = field(default_factory=dict)
    quick_values: dict[str, int] = field(default_factory=dict)  # How many of each tier guided the choice.


@dataclass(frozen=True)
class NoModel:
    """Marks a round that was proposed without a model. It is falsy, and is `{}` in JSON."""

    def __bool__(self) -> bool:
        return False


@dataclass(frozen=True)
class Provenance:
    """When and how a round was proposed. Every field is None for round 0, which has no proposal."""

    opened: str | None = None
    seed: int | None = None
    settings: UsedSettings | None = None
    versions: dict[str, str] | None = None  # Of coflab and its main dependencies.
    model: Summary | NoModel | None = None


@dataclass(frozen=True)
class RoundTests:
    """How many candidates had one tier's test in one round, by what became of them."""

    tier: str
    proposed: int
    read: int
    no_solid: int
    pending: int
    dropped: int  # They were cancelled or retracted, or have lapsed.


@dataclass(frozen=True)
class RoundReport:
    """One round: its counts of candidates, and what became of each."""

    round: int
    provenance: Inline[Provenance]
    proposed: int
    measured: int
    failed: int
    pending: int
    best: Mean | None  # The best so far, as of this round.
    entries: list[Outcome]
    tests: list[RoundTests]  # The counts above leave these out.


@dataclass(frozen=True)
class Intervals:
    """How many of the 80% intervals could be checked against a result, and how many of those held."""

    held: int
    checked: int


@dataclass(frozen=True)
class ForPaper:
    """What a folder of figures holds for a paper."""

    cofs: list[Candidate]
    left_out: list[str]  # A line for each figure or table that has no data, which says what to record.
    notes: list[str]


@dataclass(frozen=True)
class Report:
    """The result of `report`: the campaign round by round."""

    rounds: list[RoundReport]
    best: Mean | None  # In the first objective alone.
    headline: Headline
    assays: Hidden[list[Measurement]]  # Those that compare with each other, best first.
    intervals: Intervals
    pending: int
    about: Inline[About]
    trade_off: Front
    conditions_tried: list[Tried]  # The best first.
    tiers: Hidden[list[str]]
    # The paths of the page and of the figures, if they were written.
    written: list[str] = field(default_factory=list)
    paper: ForPaper | None = None


@dataclass(frozen=True)
class Demo:
    """The result of `demo`: the report of a campaign against the simulated lab."""

    report: Inline[Report]
    seed: int
    verdicts: list[str]  # On whether each quick test is worth doing.


@dataclass(frozen=True)
class SheetWritten:
    """The result of `sheet`: the bench sheet that was written."""

    path: str
    round: int
    ids: list[str]  # The candidates to make.
    scale: str  # The scale of the syntheses, in words.
    assays: int  # How many assays it lists.
    notes: list[str]
