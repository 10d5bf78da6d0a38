"""The parts that many results share."""

from dataclasses import dataclass

from coflab.pool.candidates import Candidate
from coflab.pool.problem import Problem
from coflab.serialising import Hidden, Inline


@dataclass(frozen=True)
class Scale:
    """What must be shown with any value of a campaign: its unit, and whether it is simulated."""

    unit: str  # Of the first objective. It is blank if there is none.
    simulated: bool
    problem: Hidden[Problem]


@dataclass(frozen=True)
class About(Scale):
    """The facts that describe a campaign as a whole."""

    campaign: str  # Its identity, which bench sheets also carry.
    library: str  # Where the candidates come from: "built-in", "own" (a monomer file) or "pool" (a table).
    molecules: dict[str, int]  # How many molecules there are in each role, such as "amine".
    maximize: bool
    conditions: str | None  # The standard assay conditions in words, or None if the problem has none.


@dataclass(frozen=True)
class Prediction:
    """A predicted value, with the ends of its 80% interval. All three are None if there is no model."""

    predicted: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Estimate(Prediction):
    """A prediction with the standard deviation of a new measurement, which includes assay noise."""

    deviation: float | None = None


@dataclass(frozen=True)
class Mean:
    """The mean of a candidate's values under the standard conditions."""

    candidate: Inline[Candidate]
    value: float
    bound: str | None  # "<" if any of the values is only a detection limit.
    count: int  # How many values were averaged.
    number: Hidden[int]
    decay: str | None = None  # How it loses its activity, in words, if it is known to.


@dataclass(frozen=True)
class Proposed:
    """A proposal to make a candidate, with the prediction as it stood at that time."""

    candidate: Inline[Candidate]
    prediction: Inline[Prediction]
    availability: float | None  # From 0 to 1, where 1 is the easiest to make.
    reason: str  # Why it was chosen, in words.
    round: int
    simulated: bool
    number: Hidden[int]
