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
EXPLAINED_LEADERS = 3
BANDS_SHOWN = 12
MOST_TRENDS = 6  # Of a pool's categories and numbers.


class Swap(NamedTuple):
    """Two measured candidates that differ in only one molecule."""

    slot: int  # The place of that molecule among their components.
    better: Mean
    worse: Mean

    @property
    def differs(self) -> bool:
        """Whether the two differ both in their molecules and in their values."""
        is_alike = self.better.candidate.components == self.worse.candidate.components
        return not is_alike and self.better.value != self.worse.value


class Lessons(NamedTuple):
    """What one round taught, beside the rounds before it."""

    report: RoundReport
    measured: list[Mean]
    top: Mean | None  # The best of `measured`, leaving out detection limits.
    best_before: Mean | None
    median: float | None
    median_before: float | None
    surprise: Outcome | None  # Of the results outside their intervals, the furthest from its prediction.
    swap: Swap | None


def lessons(snapshot: Snapshot, rounds: list[RoundReport], only_round: int | None) -> Lessons | str:
    """Return the lessons of `only_round`, or else of the latest round that has an outcome.

    If there are none yet, return a sentence that says what they are waiting for.
    """
    asked = [report for report in rounds if only_round in (None, report.round)]
    answered = [report for report in asked if report.measured or report.failed]
    if not answered:
        if pending := sum(report.pending for report in asked):
            return f"Waiting for a result, with {pending} pending. Enter each with `lab record ID VALUE`."
        if any(report.tests for report in asked):
            return "Waiting for a full result. So far there are only quick tests."
        if only_round is not None:
            return f"Round {only_round} has no result under the standard conditions."
        return "Waiting for the first result. Open a round with `lab propose --n 8`."
    this = answered[-1]
    maximize = snapshot.problem.objective.maximize
    better = max if maximize else min
    measured = _measured([this])
    return Lessons(
        report=this,
        measured=measured,
        top=better((mean for mean in measured if not mean.bound), key=lambda mean: mean.value, default=None),
        best_before=snapshot.best(this.round - 1),
        median=_median(measured),
        median_before=_median(_measured([report for report in rounds if report.round < this.round])),
        surprise=max((entry for entry in this.entries if entry.held is False), key=_miss, default=None),
        swap=_clearest_swap(snapshot, this.round, {mean.number for mean in measured}),
    )


def _measured(rounds: list[RoundReport]) -> list[Mean]:
    return [
        Mean(entry.proposed.candidate, entry.value, entry.bound, entry.count, entry.proposed.number)
        for report in rounds
        for entry in report.entries
        if entry.value is not None
    ]


def _miss(entry: Outcome) -> float:
    return abs((entry.value or 0) - (entry.proposed.prediction.predicted or 0))


def _median(means: list[Mean]) -> float | None:
    """Return the median, or None if there are too few values or a detection limit leaves it unknown."""
    if len(means) < FEWEST_FOR_MEDIAN:
        return None
    middle = median(mean.value for mean in means)
    exact = [mean.value for mean in means if not mean.bound]
    lowest_possible = median(exact + [-np.inf] * (len(means) - len(exact)))
    if middle != lowest_possible:
        return None
    return middle


def _clearest_swap(snapshot: Snapshot, through: int, fresh: set[int]) -> Swap | None:
    """Return the swap with the largest difference in value, among those with a `fresh` candidate."""
    problem = snapshot.problem
    series = defaultdict(list)  # Candidates that differ only in one slot, best first.
    for mean in snapshot.ranking(through):
        parts = mean.candidate.components
        if not mean.bound and len(parts) > 1:
            for slot in range(len(parts) - len(problem.categorical) - len(problem.numeric)):
                rest = parts[:slot] + parts[slot + 1 :], mean.candidate.route, mean.candidate.ratio
                series[slot, rest].append(mean)
    swaps = []
    for (slot, _), members in series.items():
        for member in members:
            if member.number in fresh:
                swaps += [Swap(slot, members[0], member), Swap(slot, member, members[-1])]
    swaps = [swap for swap in swaps if swap.differs]
    return max(swaps, key=lambda swap: abs(swap.better.value - swap.worse.value), default=None)


class Attributions(NamedTuple):
    """The SHAP values of a representative set of candidates, and of the best measured ones."""

    keys: list[int]  # In the order of each feature's values.
    overall: Overall
    leaders: dict[int, Explanation]


class Trends(NamedTuple):
    """Measured values beside the properties that have a published trend, or else beside the pool's inputs."""

    published: Sequence[Trend]
    means: list[Mean]
    columns: dict[str, np.ndarray]  # By heading, with one value for each of `means`.


def attributions(forecast: Forecast) -> Attributions | str:
    """Return the SHAP values, or a sentence that says why there are none yet."""
    leaders = [mean.number for mean in forecast.snapshot.ranking()[:EXPLAINED_LEADERS]]
    # The same candidates as `lab explain`, so that the two agree.
    usual = explaining.representative(forecast)
    found = explaining.reasons(forecast, list(dict.fromkeys([*usual, *leaders])))
    overall = found.overall(usual)
    if not any(feature.importance for feature in overall.features):
        return f"The model predicts the same for every {forecast.pool.noun} so far. Waiting for more values."
    return Attributions(usual, overall, {number: found.of(number) for number in leaders})


def bands(snapshot: Snapshot, encoding: Encoding) -> dict[int, Chemistry] | str | None:
    """Return the band edges of the best COFs, and then of pending ones while there is room.

    The result is None for a pool that has no bands, and a sentence if there is no COF to show yet.
    """
    if not encoding.band_scale:
        return None
    numbers = list(dict.fromkeys([*(mean.number for mean in snapshot.ranking()), *snapshot.pending]))
    found = {number: cof for number in numbers[:BANDS_SHOWN] if (cof := encoding.chemistry(Sample(number)))}
    return found or "Waiting for a COF that has been proposed or measured."


def trends(forecast: Forecast, means: list[Mean]) -> Trends | None:
    """Return what the measured values can be plotted against, or None if there is nothing."""
    pool, encoding = forecast.pool, forecast.encoding
    means = thinned(means)
    numbers = np.array([mean.number for mean in means], dtype=int)
    rows = encoding.rows(numbers)
    published = {trend.label: encoding.column(rows, trend.key) for trend in encoding.trends}
    given = [
        *pool.categories(numbers).items(),
        *zip(pool.problem.numeric, pool.settings(numbers).T, strict=True),
    ]
    columns = published or dict(given[:MOST_TRENDS])
    if not columns:
        return None
    return Trends(encoding.trends, means, columns)
