"""What one round taught, read off the measured values and the stored predictions alone."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple

import numpy as np

from coflab.loop.notebook import Notebook
from coflab.loop.results.common import Mean
from coflab.loop.results.rounds import Outcome, RoundReport

FEWEST_FOR_MEDIAN = 3


class Swap(NamedTuple):
    slot: int  # Of the one molecule in which they differ.
    better: Mean
    worse: Mean


class Lessons(NamedTuple):
    report: RoundReport
    measured: list[Mean]
    top: Mean | None  # The best of those, limits aside.
    best_before: Mean | None
    median: float | None
    median_before: float | None
    surprise: Outcome | None
    swap: Swap | None


def lessons(notebook: Notebook, rounds: list[RoundReport], only_round: int | None) -> Lessons | str:
    """Of `only_round`, or else of the latest round that has an outcome."""
    asked = [one for one in rounds if only_round in (None, one.round)]
    answered = [one for one in asked if one.measured or one.failed]
    if not answered:
        if pending := sum(one.pending for one in asked):
            return f"Waiting for a result, with {pending} pending. Enter each with `lab record ID VALUE`."
        if only_round is not None:
            return f"Round {only_round} has no result under the standard conditions."
        return "Waiting for the first result. Open a round with `lab propose --n 8`."
    this, better = answered[-1], max if notebook.problem.objective.maximize else min
    measured = _measured([this])
    return Lessons(
        report=this,
        measured=measured,
        top=better((one for one in measured if not one.bound), key=lambda one: one.value, default=None),
        best_before=notebook.best(this.round - 1),
        median=_median(measured),
        median_before=_median(_measured([one for one in rounds if one.round < this.round])),
        surprise=max((entry for entry in this.entries if entry.held is False), key=_miss, default=None),
        swap=_clearest_swap(notebook, this.round, {one.number for one in measured}),
    )


def _measured(rounds: list[RoundReport]) -> list[Mean]:
    return [
        Mean(entry.proposed.candidate, entry.value, entry.bound, entry.count, entry.proposed.number)
        for one in rounds
        for entry in one.entries
        if entry.value is not None
    ]


def _miss(entry: Outcome) -> float:
    return abs((entry.value or 0) - (entry.proposed.prediction.predicted or 0))


def _median(means: list[Mean]) -> float | None:
    """None where there are too few values, or a detection limit leaves the middle unknown."""
    if len(means) < FEWEST_FOR_MEDIAN:
        return None
    middle = median(one.value for one in means)
    return middle if middle == median(-np.inf if one.bound else one.value for one in means) else None


def _clearest_swap(notebook: Notebook, through: int, fresh: set[int]) -> Swap | None:
    """The largest difference between two candidates that differ in one molecule, one of them `fresh`."""
    series, problem = defaultdict(list), notebook.problem
    for one in notebook.ranking(through):
        parts = one.candidate.components
        if not one.bound and len(parts) > 1:
            for slot in range(len(parts) - len(problem.categorical) - len(problem.numeric)):
                rest = parts[:slot] + parts[slot + 1 :], one.candidate.route, one.candidate.ratio
                series[slot, rest].append(one)
    swaps = [
        Swap(slot, better, worse)
        for (slot, _), members in series.items()
        for member in members
        if member.number in fresh
        for better, worse in ((members[0], member), (member, members[-1]))
        if better.candidate.components != worse.candidate.components and better.value != worse.value
    ]
    return max(swaps, key=lambda swap: abs(swap.better.value - swap.worse.value), default=None)
