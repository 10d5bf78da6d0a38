"""What the steps return about rounds: what was proposed, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from coflab.fitted import Summary
from coflab.loop.options import Settings
from coflab.loop.outputs.common import About, Mean, Prediction, Proposed, Scale
from coflab.loop.outputs.record_outputs import Entry
from coflab.loop.outputs.setup_outputs import Assessment, Front
from coflab.plain import Hidden, Inline
from coflab.pool.candidates import Candidate, Making


@dataclass(frozen=True)
class Varied:
    name: str
    values: list[str]  # As they are tried.


@dataclass(frozen=True)
class Variations:
    vary: list[Varied]
    notes: list[str]


@dataclass(frozen=True)
class Planned:
    candidate: Inline[Candidate]
    sample: str
    kind: str  # "first", "conditions", "repeat" or "cycling"
    conditions: dict[str, str | float]  # As `record` takes them.
    under: str
    changes: Hidden[str]  # What differs from the standard, in words and as `record` takes it.
    departures: Hidden[dict[str, str | float]]
    prediction: Inline[Prediction]
    reason: str
    round: int
    simulated: bool


@dataclass(frozen=True)
class Assays:
    assays: list[Planned]
    dry_run: bool
    scale: Inline[Scale]
    notes: list[str]


@dataclass(frozen=True)
class Tried:
    """Conditions other than the standard, against the same COFs under the standard."""

    conditions: str
    factor: float | None  # The geometric mean over those COFs. None if there are none.
    compared: int
    best: Candidate
    value: float  # That COF's mean rate under them.


@dataclass(frozen=True)
class Aim:
    """Known as a batch is chosen. Only the reason, which words the first two, is stored."""

    purpose: str | None
    buy: list[str] | None  # The names of the monomers that are neither on the shelf nor used before,
    make: list[str] | None  # apart from those that are not sold, and have to be made.
    score: float | None
    objectives: dict[str, Prediction] | None
    assessment: Inline[Assessment | None]


@dataclass(frozen=True)
class Chosen(Proposed):
    aim: Inline[Aim]
    making: Inline[Making | None]


@dataclass(frozen=True)
class Order:
    """A monomer that is worth ordering for a later round, with the candidate that makes it so."""

    id: str
    name: str
    smiles: str
    price: float | None
    lead_days: float | None
    candidate: str
    monomers: str
    predicted: float | None
    low: float | None
    high: float | None
    has_to_be_made: bool


@dataclass(frozen=True)
class Batch:
    batch: list[Chosen]
    round: int
    dry_run: bool
    scale: Inline[Scale]
    notes: list[str]
    worth_ordering: list[Order]


@dataclass(frozen=True)
class Picked:
    proposed: Inline[Proposed]
    scale: Inline[Scale]
    notes: list[str]


@dataclass(frozen=True)
class Claimed:
    candidate: Inline[Candidate]
    owner: str | None


@dataclass(frozen=True)
class Schedule:
    planned: int | None
    started: int  # Candidates that are measured, failed or pending.
    left: int | None


@dataclass(frozen=True)
class Awaited(Proposed):
    """Pending work of any kind."""

    kind: str  # "synthesis", or that of a task.
    sample: str
    details: Hidden[str]  # An assay's conditions, or a screen's recipe.


@dataclass(frozen=True)
class Status:
    candidates: int
    measurements: int
    pending: int
    rounds: int
    measured: int
    failed: int
    exclusions: int
    literature: int
    controls: int
    best: Mean | None
    unconfirmed: list[Entry]  # The values that look like slips.
    waiting: list[Proposed]
    front: list[str]
    trade_off: Front
    assays: list[Planned]  # Those that are pending.
    screens: list[Awaited]  # Their samples that have no outcome yet.
    owners: dict[str, str]  # Who has claimed each id.
    plan: Schedule
    about: Inline[About]
    warnings: Sequence[str] = ()  # That a sync client may have lost records.


@dataclass(frozen=True)
class Outcome:
    """What became of a candidate in one round."""

    proposed: Inline[Proposed]
    own: bool
    outcome: str  # measured, unconfirmed, failed, mishap, pending, other conditions or cancelled
    value: float | None
    bound: str | None
    count: int
    held: bool | None  # Whether the interval did, where that can be said.
    failure: str
    notes: list[str]
    proposal: Hidden[int | None]


@dataclass(frozen=True)
class Used(Settings):
    conditions: str = ""


@dataclass(frozen=True)
class NoModel:
    def __bool__(self) -> bool:
        return False


@dataclass(frozen=True)
class Opening:
    """How a round was opened. Round 0 never was."""

    opened: str | None = None
    seed: int | None = None
    settings: Used | None = None
    versions: dict[str, str] | None = None
    model: Summary | NoModel | None = None


@dataclass(frozen=True)
class RoundReport:
    round: int
    opening: Inline[Opening]
    proposed: int
    measured: int
    failed: int
    pending: int
    best: Mean | None
    entries: list[Outcome]


@dataclass(frozen=True)
class Intervals:
    held: int
    checked: int


@dataclass(frozen=True)
class Report:
    rounds: list[RoundReport]
    best: Mean | None
    intervals: Intervals
    pending: int
    about: Inline[About]
    trade_off: Front
    conditions_tried: list[Tried]  # The best first.
    written: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Demo:
    report: Inline[Report]
    seed: int


@dataclass(frozen=True)
class SheetWritten:
    path: str
    round: int
    ids: list[str]
    scale: str
    assays: int
    notes: list[str]
