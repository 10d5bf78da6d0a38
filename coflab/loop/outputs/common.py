"""The parts that many results share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from coflab.plain_values import Hidden, Inline
from coflab.pool.candidates import Candidate
from coflab.pool.problem import Problem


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


@dataclass(frozen=True)
class Objection:
    """What one chemical rule says against a COF."""

    rule: str
    question: str  # "crystallise" or "work"
    chance: float  # That a COF which fits the rule succeeds all the same.
    rules_out: bool  # Whether it keeps the COF out of batches.
    reason: str


@dataclass(frozen=True)
class Assessment:
    """Whether a COF's monomers can be had, whether it will crystallise, and whether it can work.

    The two chances are rules of thumb, which the campaign's results update.
    """

    supply: dict[str, str]  # How each monomer is had, by its name.
    crystallises: float
    works: float
    objections: list[Objection]


@dataclass(frozen=True)
class Goal:
    """One objective: a goal to maximise or minimise, or a threshold to meet."""

    name: str
    unit: str
    goal: str  # "max", "min", or a threshold in words.
    at_least: float | None
    at_most: float | None
    measured: int  # How many candidates have a value.
    known: bool  # Its value is known beforehand for every candidate, so it is not modelled.


@dataclass(frozen=True)
class Placed:
    """A candidate with its mean value of each objective, which is None where it has no value."""

    candidate: Inline[Candidate]
    values: dict[str, float | None]
    number: Hidden[int]
    upper_limits: list[str] = field(default_factory=list)  # The objectives whose value is only a limit.


@dataclass(frozen=True)
class Front:
    """The trade-off (Pareto) front of the measured candidates."""

    objectives: list[Goal]
    members: list[Placed]  # No other is as good in every goal, and each meets the thresholds.
    contenders: list[Placed]  # They lack a value, and no member beats them in those that they have.
    beaten: Hidden[list[Placed]]  # The rest that have a value of every goal. Empty with one objective.


class Basis(StrEnum):
    """Why a candidate leads, or why none does."""

    BEST = "best"  # There is one objective, and this has its best value.
    WITHIN_THRESHOLDS = "within the thresholds"  # The best in the one goal, of those that meet them all.
    BALANCED = "best balanced"  # Of the front, its weakest goal is the nearest to the best in that goal.
    INCOMPLETE = "incomplete"  # The front is empty. This misses no threshold, but lacks a value.
    NONE_QUALIFIES = "none qualifies"  # Every one misses a threshold.
    ONLY_LIMITS = "only limits"  # Every value is below a detection limit.
    NOTHING = "nothing measured"


@dataclass(frozen=True)
class Leader:
    """A candidate's mean of the first objective, and how it stands in all of them."""

    mean: Inline[Mean]
    values: dict[str, float | None]  # By objective, with None where it has no value.
    upper_limits: list[str]  # The objectives whose value is only an upper limit.
    misses: list[str]  # The objectives whose threshold it misses.


@dataclass(frozen=True)
class Headline:
    """The candidate that leads on all the objectives, beside the one that leads on the first alone."""

    basis: Basis
    lead: Leader | None
    highest: Leader | None  # The best in the first objective alone, if that is not the `lead`.
    # The last two are filled in only if there are several objectives.
    compared: Hidden[int] = 0  # How many candidates have a value of every one.
    objectives: Hidden[Sequence[Goal]] = ()
