"""All that a report shows: the record as of one round, what the model makes of it, and what to do next."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from coflab.domain.records import FailedSynthesis, Measurement
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.assays.variations import pending_assays
from coflab.loop.bench import status
from coflab.loop.explain.explain import validated
from coflab.loop.objectives.headline import headline
from coflab.loop.outputs.common import About, Mean, Prediction, Proposed
from coflab.loop.outputs.headline_outputs import Headline
from coflab.loop.outputs.model_outputs import Validated
from coflab.loop.outputs.quick_outputs import TierSummary
from coflab.loop.outputs.round_outputs import Outcome, Planned, RoundReport, Tried
from coflab.loop.outputs.setup_outputs import Front
from coflab.loop.predict.ranking import Ranking
from coflab.loop.propose.propose import versions
from coflab.loop.propose.selection import choose, with_defaults
from coflab.loop.quick_tests.tiers import tiers
from coflab.loop.report_data.landscape import ChemicalMap, Landscape, Roster, chemical_map, landscape, thinned
from coflab.loop.report_data.replicates import Findings, findings
from coflab.loop.report_data.round_lessons import (
    Attributions,
    Lessons,
    Trends,
    attributions,
    bands,
    lessons,
    trends,
)
from coflab.loop.round_settings import Settings
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.training.forecast import Forecast
from coflab.pool.encoding import Chemistry
from coflab.pool.problem import Problem

RUNNERS_UP = 3
_VALIDATED: WeakKeyDictionary[Forecast, Validated] = WeakKeyDictionary()


class Counts(NamedTuple):
    """How much data the report rests on."""

    measured: int  # Candidates that have a comparable assay.
    assays: int  # Assays that compare with each other.
    other_assays: int  # Those that do not, such as recycling runs and other conditions.
    failures: int  # Chemical failures.
    outside: int  # Values from other labs.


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
    named = [standing.mean.number for standing in (leading.lead, leading.highest) if standing]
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
        lessons=lessons(snapshot, rounds, only_round),
        properties=findings(snapshot, snapshot.own, through),
        states={number: state for state, numbers in states.items() for number in numbers},
        means={mean.number: mean for mean in means},
        front=report.trade_off,
        tiers=tiers(snapshot, forecast=forecast).tiers,
        conditions=report.conditions_tried,
        to_assay=pending_assays(snapshot),
        notes=notes,
        landscape=waiting or landscape(Ranking(forecast, forecast.numbers), for_tables=for_tables),
        map=chemical_map(forecast, roster),
        shap=waiting or attributions(forecast),
        band_scale=forecast.encoding.band_scale,
        bands=bands(snapshot, forecast.encoding),
        trends=trends(forecast, means),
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


def advise(forecast: Forecast) -> Advice:
    """Validate the model, if there is one, and find the next batch."""
    trust = validation_of(forecast)  # Before the fit, so that the two models are not in memory together.
    waiting = _why_no_model(forecast)
    return Advice(waiting or trust, _upcoming(forecast, waiting))


def validation_of(forecast: Forecast) -> Validated:
    """Return a forecast's cross-validation, which is done once for as long as the forecast is in use."""
    if forecast not in _VALIDATED:
        _VALIDATED[forecast] = validated(forecast)
    return _VALIDATED[forecast]


def _upcoming(forecast: Forecast, waiting: str) -> Upcoming:
    snapshot = forecast.snapshot
    proposals = list(snapshot.pending.values())
    best = snapshot.best()
    notes: list[str] = []
    if not proposals:
        try:
            proposals, _, _, notes = choose(forecast, snapshot, with_defaults(Settings(), forecast))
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
