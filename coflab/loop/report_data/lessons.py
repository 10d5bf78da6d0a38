"""What each round taught, and what may lie behind the values."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from coflab.domain.records import Sample
from coflab.loop.explain import explain as explaining
from coflab.loop.outputs.common import Mean
from coflab.loop.outputs.model_outputs import Explanation, Overall
from coflab.loop.outputs.round_outputs import Outcome, RoundReport
from coflab.loop.report_data.landscape import thinned
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.training.forecast import Forecast
from coflab.pool.encoding import Chemistry, Encoding, Trend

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


def lessons(snapshot: Snapshot, rounds: list[RoundReport], only_round: int | None) -> Lessons | str:
    """Of `only_round`, or else of the latest round that has an outcome."""
    asked = [one for one in rounds if only_round in (None, one.round)]
    answered = [one for one in asked if one.measured or one.failed]
    if not answered:
        if pending := sum(one.pending for one in asked):
            return f"Waiting for a result, with {pending} pending. Enter each with `lab record ID VALUE`."
        if only_round is not None:
            return f"Round {only_round} has no result under the standard conditions."
        return "Waiting for the first result. Open a round with `lab propose --n 8`."
    this, better = answered[-1], max if snapshot.problem.objective.maximize else min
    measured = _measured([this])
    return Lessons(
        report=this,
        measured=measured,
        top=better((one for one in measured if not one.bound), key=lambda one: one.value, default=None),
        best_before=snapshot.best(this.round - 1),
        median=_median(measured),
        median_before=_median(_measured([one for one in rounds if one.round < this.round])),
        surprise=max((entry for entry in this.entries if entry.held is False), key=_miss, default=None),
        swap=_clearest_swap(snapshot, this.round, {one.number for one in measured}),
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


def _clearest_swap(snapshot: Snapshot, through: int, fresh: set[int]) -> Swap | None:
    """The largest difference between two candidates that differ in one molecule, one of them `fresh`."""
    series, problem = defaultdict(list), snapshot.problem
    for one in snapshot.ranking(through):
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


EXPLAINED_LEADERS = 3
BANDS_SHOWN = 12
MOST_TRENDS = 6  # Of a pool's categories and numbers.


class Attributions(NamedTuple):
    keys: list[int]  # In the order of each feature's values.
    overall: Overall
    leaders: dict[int, Explanation]


class Trends(NamedTuple):
    """Measured values beside the properties that have a published trend, or else beside the settings."""

    published: Sequence[Trend]
    means: list[Mean]
    columns: dict[str, np.ndarray]


def attributions(forecast: Forecast) -> Attributions | str:
    leaders = [one.number for one in forecast.snapshot.ranking()[:EXPLAINED_LEADERS]]
    # The same candidates as `lab explain`, so that the two agree.
    usual = explaining.representative(forecast)
    found = explaining.reasons(forecast, list(dict.fromkeys([*usual, *leaders])))
    overall = found.overall(usual)
    if not any(one.importance for one in overall.features):
        return f"The model predicts the same for every {forecast.pool.noun} so far. Waiting for more values."
    return Attributions(usual, overall, {number: found.of(number) for number in leaders})


def bands(snapshot: Snapshot, encoding: Encoding) -> dict[int, Chemistry] | str | None:
    """Of the best COFs, and then of pending ones while there is room."""
    if not encoding.band_scale:
        return None
    numbers = list(dict.fromkeys([*(one.number for one in snapshot.ranking()), *snapshot.pending]))
    found = {number: one for number in numbers[:BANDS_SHOWN] if (one := encoding.chemistry(Sample(number)))}
    return found or "Waiting for a COF that has been proposed or measured."


def trends(forecast: Forecast, means: list[Mean]) -> Trends | None:
    pool, encoding, means = forecast.pool, forecast.encoding, thinned(means)
    numbers = np.array([one.number for one in means], dtype=int)
    rows = encoding.rows(numbers)
    published = {one.label: encoding.column(rows, one.key) for one in encoding.trends}
    given = [
        *pool.categories(numbers).items(),
        *zip(pool.problem.numeric, pool.settings(numbers).T, strict=True),
    ]
    settings = dict(given[:MOST_TRENDS])
    return Trends(encoding.trends, means, published or settings) if published or settings else None
