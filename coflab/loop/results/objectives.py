"""Objectives and thresholds, and the trade-off front."""

from dataclasses import dataclass

from coflab.plain import Hidden, Inline
from coflab.pool.candidates import Candidate


@dataclass(frozen=True)
class Goal:
    name: str
    unit: str
    goal: str  # "max", "min", or a threshold in words.
    at_least: float | None
    at_most: float | None
    measured: int  # How many candidates have a value.
    known: bool  # Beforehand, for every candidate, so it is not modelled.


@dataclass(frozen=True)
class Goals:
    objectives: list[Goal]
    others: list[str]  # Properties that have values, and are neither goal nor threshold.
    notes: list[str]


@dataclass(frozen=True)
class Placed:
    """A candidate with its mean value of each objective, or None for one that it lacks."""

    candidate: Inline[Candidate]
    values: dict[str, float | None]
    number: Hidden[int]


@dataclass(frozen=True)
class Front:
    objectives: list[Goal]
    members: list[Placed]  # No other is as good in every goal, and each meets the thresholds.
    contenders: list[Placed]  # They lack a value, and no member beats them in those that they have.
    beaten: Hidden[list[Placed]]  # The rest that have a value of every goal.
