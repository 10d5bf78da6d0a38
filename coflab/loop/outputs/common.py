"""The parts that many results share."""

from dataclasses import dataclass

from coflab.plain import Hidden, Inline
from coflab.pool.candidates import Candidate
from coflab.pool.problem import Problem


@dataclass(frozen=True)
class Scale:
    """What any number of a campaign has to be shown with."""

    unit: str
    simulated: bool
    problem: Hidden[Problem]


@dataclass(frozen=True)
class About(Scale):
    campaign: str
    library: str
    molecules: dict[str, int]  # How many in each role.
    maximize: bool
    conditions: str | None


@dataclass(frozen=True)
class Prediction:
    """With its 80% interval. All None where there is no model."""

    predicted: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Estimate(Prediction):
    deviation: float | None = None


@dataclass(frozen=True)
class Mean:
    """A candidate's values under the standard conditions."""

    candidate: Inline[Candidate]
    value: float
    bound: str | None  # "<" when one of the values is only a limit
    count: int
    number: Hidden[int]
    decay: str | None = None  # In words, if it is known to lose its activity.


@dataclass(frozen=True)
class Proposed:
    candidate: Inline[Candidate]
    prediction: Inline[Prediction]
    availability: float | None
    reason: str
    round: int
    simulated: bool
    number: Hidden[int]
