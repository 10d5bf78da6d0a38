"""All that a report shows: the record as of one round, what it taught, and what to do next.

`gather` collects the `ReportData`, and `advise` the verdict on the model and the next batch.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import median
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from coflab.domain.records import FailedSynthesis, Measurement, Sample
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.assays.variations import pending_assays
from coflab.loop.bench import status
from coflab.loop.explain import explain
from coflab.loop.objectives.objective_values import headline
from coflab.loop.outputs.common import About, Front, Headline, Mean, Prediction, Proposed
from coflab.loop.outputs.model_outputs import Explanation, Overall, Validated
from coflab.loop.outputs.quick_outputs import TierSummary
from coflab.loop.outputs.round_outputs import Outcome, Planned, RoundReport, Tried
from coflab.loop.propose.propose import versions
from coflab.loop.propose.selection import choose, with_defaults
from coflab.loop.quick_tests.tiers import tiers
from coflab.loop.report_data.landscape import ChemicalMap, Landscape, Roster, chemical_map, landscape, thinned
from coflab.loop.report_data.replicates import Findings, findings
from coflab.loop.round_settings import Settings
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.training.forecast import Forecast
from coflab.pool.encoding import Chemistry, Encoding, Trend
from coflab.pool.problem import Problem

RUNNERS_UP = 3
_VALIDATED: WeakKeyDictionary[Forecast, Validated] = WeakKeyDictionary()

FEWEST_FOR_MEDIAN = 3
EXPLAINED_LEADERS = 3
BANDS_SHOWN = 12
MOST_TRENDS = 6  # Of a pool's categories and numbers.


class Counts(NamedTuple):
    """How much data the report rests on."""

    measured: int  # Candidates that have a comparable assay.
    assays: int  # Assays that compare with each other.
    other_assays: int  # Those that do not, such as recycling runs and other conditions.
    failures: int  # Chemical failures.
    outside: int  # Values from other labs.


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


@dataclass(frozen=True)
class ReportData:
    """Everything that the HTML report and its figures show.

    A part that cannot be shown yet is a string, which says what it is waiting for.
    """

    about: About
    problem: Problem
    noun: str  # What a candidate is called, such as "COF".
    size: int  # How many candidates the pool has.
    is_library: bool
    roster: Roster
    written: date
    versions: dict[str, str]
    only_round: int | None  # The round that was asked for, if any.
    through: int  # The last round that is shown.
    latest: int  # The campaign's last round.

    # The record, through that round.
    rounds: list[RoundReport]
    outcomes: list[Outcome]
    runs: dict[tuple[int, int | None, int | None], list[Measurement]]  # By round, candidate and proposal.
    assays: list[Measurement]  # Those that compare with each other, best first.
    counts: Counts
    headline: Headline
    runners_up: list[Mean]  # The next best in the first objective.
    lessons: Lessons | str
    properties: Findings

    # Today's data and model. A part is None if it does not apply to this pool.
    states: dict[int, str]  # Of each candidate that is measured, pending or failed.
    means: dict[int, Mean]
    front: Front
    tiers: list[TierSummary]
    conditions: list[Tried]
    to_assay: list[Planned]
    notes: list[str]
    landscape: Landscape | str
    map: ChemicalMap | str
    shap: Attributions | str
    band_scale: str | None
    bands: dict[int, Chemistry] | str | None
    trends: Trends | None

    def runs_of(self, entry: Outcome) -> list[Measurement]:
        """Return the assays that make up the mean of one outcome of a round."""
        return self.runs.get((entry.proposed.round, entry.proposed.number, entry.proposal), [])


class Upcoming(NamedTuple):
    """The work to do next: what is pending, or else the batch that `lab propose` would give."""

    suggested: bool  # Nothing is pending, so this is a dry run.
    entries: list[Proposed]
    objectives: dict[int, dict[str, Prediction]]  # Today's predictions for each, if there are several.
    notes: list[str]
    chance: float | str  # That one of them beats the best so far, or why that cannot be said.
    to_beat: Mean | None


class Advice(NamedTuple):
    """Whether the model can be trusted, and what to make next."""

    trust: Validated | str
    upcoming: Upcoming


def gather(
    snapshot: Snapshot, forecast: Forecast, only_round: int | None, *, for_tables: bool = False
) -> ReportData:
    """Collect the record through `only_round` (None for all), and what the current model says.

    `for_tables` asks for all that the figures' tables hold, which may be more than the page shows.
    """
    if only_round is None:
        through = snapshot.round
    else:
        through = only_round
    roster = Roster(snapshot.pool)
    waiting = _why_no_model(forecast)
    means = _means(snapshot)
    report = status.report(snapshot)
    rounds = [past for past in report.rounds if past.round <= through]
    assays = [assay for assay in report.assays if assay.round <= through]
    leading = headline(snapshot, only_round)
    named = [leader.mean.number for leader in (leading.lead, leading.highest) if leader]
    # A candidate that is in several of these states gets the last.
    states = {
        "failed": snapshot.failed,
        "pending": set(snapshot.pending),
        "unconfirmed": snapshot.measured,
        "measured": {mean.number for mean in means},
    }
    notes = []
    if not waiting:
        notes = forecast.notes + forecast.objective_models.notes
    return ReportData(
        about=report.about,
        problem=snapshot.problem,
        noun=snapshot.pool.noun,
        size=snapshot.pool.size,
        is_library=snapshot.pool.is_library,
        roster=roster,
        written=date.today(),
        versions=versions(),
        only_round=only_round,
        through=through,
        latest=snapshot.round,
        rounds=rounds,
        outcomes=[entry for past in rounds for entry in past.entries],
        runs=_runs(assays),
        assays=thinned(assays),
        counts=_counts(snapshot, through, assays),
        headline=leading,
        runners_up=[mean for mean in snapshot.ranking(only_round) if mean.number not in named][:RUNNERS_UP],
        lessons=_lessons(snapshot, rounds, only_round),
        properties=findings(snapshot, snapshot.own, through),
        states={number: state for state, numbers in states.items() for number in numbers},
        means={mean.number: mean for mean in means},
        front=report.trade_off,
        tiers=tiers(snapshot, forecast=forecast).tiers,
        conditions=report.conditions_tried,
        to_assay=pending_assays(snapshot),
        notes=notes,
        landscape=waiting or landscape(forecast, for_tables=for_tables),
        map=chemical_map(forecast, roster),
        shap=waiting or _attributions(forecast),
        band_scale=forecast.encoding.band_scale,
        bands=bands(snapshot, forecast.encoding),
        trends=_trends(forecast, means),
    )


def _why_no_model(forecast: Forecast) -> str:
    """Return why no model can be trained, or "". The record is worth reporting either way."""
    try:
        forecast.model  # noqa: B018
    except LabError as no_model:
        return str(no_model)
    return ""


def _means(snapshot: Snapshot) -> list[Mean]:
    """Return every measured candidate's mean, best first, and then those that have only limits."""
    ranking = snapshot.ranking()
    unranked = sorted(snapshot.measured - {mean.number for mean in ranking})
    limits = (list(filter(snapshot.ranks, snapshot.own[number])) for number in unranked)
    return ranking + [snapshot.mean(records) for records in limits if records]


def _runs(assays: list[Measurement]) -> dict[tuple[int, int | None, int | None], list[Measurement]]:
    runs = defaultdict(list)
    for assay in sorted(assays, key=lambda assay: assay.number):
        runs[assay.round, assay.sample.candidate, assay.proposal].append(assay)
    return dict(runs)


def _counts(snapshot: Snapshot, through: int, assays: list[Measurement]) -> Counts:
    own = [record for record in snapshot.live if not record.sample.source and record.round <= through]
    return Counts(
        measured=len({record.sample.candidate for record in assays}),
        assays=len(assays),
        other_assays=sum(isinstance(record, Measurement) for record in own) - len(assays),
        failures=sum(isinstance(record, FailedSynthesis) and record.chemical for record in own),
        outside=sum(bool(record.sample.source) for record in snapshot.of_kind(Measurement)),
    )


def advise(forecast: Forecast) -> Advice:
    """Validate the model, if there is one, and find the next batch."""
    trust = validation_of(forecast)  # Before the fit, so that the two models are not in memory together.
    waiting = _why_no_model(forecast)
    return Advice(waiting or trust, _upcoming(forecast, waiting))


def validation_of(forecast: Forecast) -> Validated:
    """Return a forecast's cross-validation, which is done once for as long as the forecast is in use."""
    if forecast not in _VALIDATED:
        _VALIDATED[forecast] = explain.validated(forecast)
    return _VALIDATED[forecast]


def _upcoming(forecast: Forecast, waiting: str) -> Upcoming:
    snapshot = forecast.snapshot
    proposals = list(snapshot.pending.values())
    best = snapshot.best()
    notes: list[str] = []
    if not proposals:
        try:
            proposals, _, _, notes = choose(forecast, with_defaults(Settings(), forecast))
        except LabError as nothing_to_propose:
            return Upcoming(
                suggested=True,
                entries=[],
                objectives={},
                notes=[str(nothing_to_propose)],
                chance="There is no batch to judge.",
                to_beat=best,
            )
    chance: float | str
    if waiting or not best:
        chance = waiting or "Waiting for a value under the standard conditions, to have a best to beat."
    else:
        rows = forecast.encoding.rows(np.array([proposal.candidate for proposal in proposals]))
        chance = forecast.model.chance_to_beat(rows, best.value)
    entries = [build_outputs.proposed(snapshot.pool, proposal) for proposal in proposals]
    objectives = {}
    if snapshot.problem.objectives[1:] and not waiting:
        numbers = [entry.number for entry in entries]
        objectives = dict(zip(numbers, forecast.objective_models.predictions(np.array(numbers)), strict=True))
    return Upcoming(
        suggested=not snapshot.pending,
        entries=entries,
        objectives=objectives,
        notes=notes,
        chance=chance,
        to_beat=best,
    )


def _lessons(snapshot: Snapshot, rounds: list[RoundReport], only_round: int | None) -> Lessons | str:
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


def _attributions(forecast: Forecast) -> Attributions | str:
    """Return the SHAP values, or a sentence that says why there are none yet."""
    leaders = [mean.number for mean in forecast.snapshot.ranking()[:EXPLAINED_LEADERS]]
    # The same candidates as `lab explain`, so that the two agree.
    usual = explain.representative(forecast)
    found = explain.reasons(forecast, list(dict.fromkeys([*usual, *leaders])))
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


def _trends(forecast: Forecast, means: list[Mean]) -> Trends | None:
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
