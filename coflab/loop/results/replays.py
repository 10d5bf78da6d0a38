"""Backtests on a finished table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Point:
    """The mean over seeds after so many experiments. With one seed there is no standard error."""

    method: str
    experiments: int
    hits: float
    hits_error: float | None
    best: float
    best_error: float | None
    # With several targets, the share of the table's hypervolume. The others are then of the first target.
    front: float | None = None
    front_error: float | None = None


@dataclass(frozen=True)
class End(Point):
    coverage: float | None = None


@dataclass(frozen=True)
class Replayed:
    rows: int
    hits_in_table: int
    seeds: int
    noise: float
    resumed: int
    ignored: list[str]
    summary: list[End]
    curves: list[Point]
    written: list[str]
    targets: list[str]
    notes: list[str]
