"""Assays of powders that exist already, and the conditions that they may be run under."""

from dataclasses import dataclass

from coflab.loop.results.common import Prediction, Scale
from coflab.plain import Hidden, Inline
from coflab.pool.candidates import Candidate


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
