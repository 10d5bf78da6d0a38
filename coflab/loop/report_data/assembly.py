"""All that a report shows: the record as of one round, what the model makes of it, and what to do next."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from coflab.domain.records import FailedSynthesis, Measurement
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.assays.variations import pending_assays
from coflab.loop.bench import status
from coflab.loop.explain.explain import validated
from coflab.loop.options import Settings
from coflab.loop.outputs.common import About, Mean, Proposed
from coflab.loop.outputs.model_outputs import Validated
from coflab.loop.outputs.round_outputs import Outcome, Planned, RoundReport, Tried
from coflab.loop.outputs.setup_outputs import Front
from coflab.loop.predict.ranking import Ranking
from coflab.loop.propose.propose import versions
from coflab.loop.propose.selection import choose, with_defaults
from coflab.loop.report_data import lessons as why
from coflab.loop.report_data.landscape import ChemicalMap, Landscape, Roster, chemical_map, landscape, thinned
from coflab.loop.report_data.lessons import Lessons, lessons
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.training.forecast import Forecast
from coflab.pool.encoding import Chemistry
from coflab.pool.problem import Problem

RUNNERS_UP = 3


class Run(NamedTuple):
    """One of this lab's assays."""

    record: Measurement
    counts: bool
    conditions: str  # Blank for the standard ones.


class Counts(NamedTuple):
    measured: int
    assays: int
    other_assays: int
    failures: int
    outside: int


@dataclass(frozen=True)
class ReportData:
    about: About
    problem: Problem
    noun: str
    size: int
    is_library: bool
    roster: Roster
    written: date
    versions: dict[str, str]
    only_round: int | None
    through: int
    latest: int

    # The record, through that round.
    rounds: list[RoundReport]
    outcomes: list[Outcome]
    runs: dict[tuple[int, int | None, int | None], list[Run]]  # By round, candidate and proposal.
    assays: list[Measurement]  # Those that compare with each other, best first.
    counts: Counts
    leaders: list[Mean]
    lessons: Lessons | str

    # Today's data and model. None does not apply to this pool.
    states: dict[int, str]  # Of each candidate that is measured, pending or failed.
    means: dict[int, Mean]
    front: Front
    conditions: list[Tried]
    to_assay: list[Planned]
    notes: list[str]
    waiting: str  # Why there is no model, if there is none.
    landscape: Landscape | str
    map: ChemicalMap | str
    shap: why.Attributions | str
    band_scale: str | None
    bands: dict[int, Chemistry] | str | None
    trends: why.Trends | None

    def runs_of(self, entry: Outcome) -> list[Run]:
        return self.runs.get((entry.proposed.round, entry.proposed.number, entry.proposal), [])


def gather(snapshot: Snapshot, forecast: Forecast, only_round: int | None) -> ReportData:
    through = snapshot.round if only_round is None else only_round
    roster = Roster(snapshot.pool)
    waiting, means, report = _waiting(forecast), _means(snapshot), status.report(snapshot)
    rounds = [one for one in report.rounds if one.round <= through]
    assays = [one for one in snapshot.measurements if one.round <= through and snapshot.ranks(one)]
    assays.sort(key=lambda one: one.value, reverse=report.about.maximize)
    # Where a candidate is in several, the last of these holds.
    states = {
        "failed": snapshot.failed,
        "pending": set(snapshot.pending),
        "unconfirmed": snapshot.measured,
        "measured": {mean.number for mean in means},
    }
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
        outcomes=[entry for one in rounds for entry in one.entries],
        runs=_runs(snapshot),
        assays=thinned(assays),
        counts=_counts(snapshot, through, assays),
        leaders=snapshot.ranking(through)[: 1 + RUNNERS_UP],
        lessons=lessons(snapshot, rounds, only_round),
        states={number: state for state, numbers in states.items() for number in numbers},
        means={one.number: one for one in means},
        front=report.trade_off,
        conditions=report.conditions_tried,
        to_assay=pending_assays(snapshot),
        notes=[] if waiting else forecast.notes + forecast.outlooks.notes,
        waiting=waiting,
        landscape=waiting or landscape(Ranking(forecast, forecast.numbers)),
        map=chemical_map(forecast, roster),
        shap=waiting or why.attributions(forecast),
        band_scale=forecast.encoding.band_scale,
        bands=why.bands(snapshot, forecast.encoding),
        trends=why.trends(forecast, means),
    )


def _waiting(forecast: Forecast) -> str:
    """The record is worth reporting even with no model."""
    try:
        forecast.model  # noqa: B018
    except LabError as no_model:
        return str(no_model)
    return ""


def _means(snapshot: Snapshot) -> list[Mean]:
    """Every measured candidate, best first, and then those that have nothing but limits."""
    ranking = snapshot.ranking()
    unranked = sorted(snapshot.measured - {mean.number for mean in ranking})
    limits = (list(filter(snapshot.ranks, snapshot.own[number])) for number in unranked)
    return ranking + [snapshot.mean(records) for records in limits if records]


def _runs(snapshot: Snapshot) -> dict[tuple[int, int | None, int | None], list[Run]]:
    runs = defaultdict(list)
    for one in snapshot.measurements:
        remark = "unconfirmed" if snapshot.is_held(one) else listing.unusual(snapshot, one)
        run = Run(one, snapshot.ranks(one), remark)
        runs[one.round, one.sample.candidate, one.proposal].append(run)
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
    """What is pending, or else the batch that `lab propose` would give."""

    suggested: bool
    entries: list[Proposed]
    notes: list[str]
    chance: float | str
    to_beat: Mean | None


class Advice(NamedTuple):
    trust: Validated | str
    upcoming: Upcoming


def advise(forecast: Forecast, waiting: str) -> Advice:
    return Advice(waiting or validated(forecast), _upcoming(forecast, waiting))


def _upcoming(forecast: Forecast, waiting: str) -> Upcoming:
    snapshot = forecast.snapshot
    proposals, best = list(snapshot.pending.values()), snapshot.best()
    notes: list[str] = []
    if not proposals:
        try:
            proposals, _, _, notes = choose(forecast, snapshot, with_defaults(Settings(), forecast))
        except LabError as nothing_to_propose:
            return Upcoming(True, [], [str(nothing_to_propose)], "There is no batch to judge.", best)
    chance: float | str
    if waiting or not best:
        chance = waiting or "Waiting for a value under the standard conditions, to have a best to beat."
    else:
        rows = forecast.encoding.rows(np.array([proposal.candidate for proposal in proposals]))
        chance = forecast.model.chance_to_beat(rows, best.value)
    entries = [listing.proposed(snapshot.pool, proposal) for proposal in proposals]
    return Upcoming(not snapshot.pending, entries, notes, chance, best)
