"""The results of the steps about rounds: their assays, what is pending, and what came of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from coflab.domain.records import Measurement
from coflab.loop.outputs.batch_outputs import (
    Awaited,
    PlanProgress,
    RoundTests,
    UsedSettings,
)
from coflab.loop.outputs.common import About, Front, Headline, Mean, Prediction, Proposed, Scale
from coflab.loop.outputs.record_outputs import Entry
from coflab.model_summary import Summary
from coflab.plain_values import Hidden, Inline
from coflab.pool.candidates import Candidate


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
class Claimed:
    """A pending candidate, with who has claimed it. `owner` is None if nobody has."""

    candidate: Inline[Candidate]
    owner: str | None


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
