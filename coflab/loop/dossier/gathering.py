"""The whole dossier: the record as of one round, and what today's model makes of all of it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from coflab.db.records import FailedSynthesis, Measurement
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.assays.standing import pending_assays
from coflab.loop.dossier import why
from coflab.loop.dossier.embedding import ChemicalMap, chemical_map
from coflab.loop.dossier.landscape import Landscape, landscape
from coflab.loop.dossier.lessons import Lessons, lessons
from coflab.loop.dossier.roster import Roster, thinned
from coflab.loop.notebook import Notebook
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.predictions.ranking import Ranking
from coflab.loop.results.assays import Planned, Tried
from coflab.loop.results.common import About, Mean
from coflab.loop.results.objectives import Front
from coflab.loop.results.rounds import Outcome, RoundReport
from coflab.loop.rounds import progress
from coflab.loop.rounds.opening import versions
from coflab.pool.chemistry import Chemistry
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
class Dossier:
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


def gather(notebook: Notebook, forecast: Forecast, only_round: int | None) -> Dossier:
    through = notebook.round if only_round is None else only_round
    roster = Roster(notebook.pool)
    waiting, means, report = _waiting(forecast), _means(notebook), progress.report(notebook)
    rounds = [one for one in report.rounds if one.round <= through]
    assays = [one for one in notebook.measurements if one.round <= through and notebook.ranks(one)]
    assays.sort(key=lambda one: one.value, reverse=report.about.maximize)
    # Where a candidate is in several, the last of these holds.
    states = {
        "failed": notebook.failed,
        "pending": set(notebook.pending),
        "unconfirmed": notebook.measured,
        "measured": {mean.number for mean in means},
    }
    return Dossier(
        about=report.about,
        problem=notebook.problem,
        noun=notebook.pool.noun,
        size=notebook.pool.size,
        is_library=notebook.pool.is_library,
        roster=roster,
        written=date.today(),
        versions=versions(),
        only_round=only_round,
        through=through,
        latest=notebook.round,
        rounds=rounds,
        outcomes=[entry for one in rounds for entry in one.entries],
        runs=_runs(notebook),
        assays=thinned(assays),
        counts=_counts(notebook, through, assays),
        leaders=notebook.ranking(through)[: 1 + RUNNERS_UP],
        lessons=lessons(notebook, rounds, only_round),
        states={number: state for state, numbers in states.items() for number in numbers},
        means={one.number: one for one in means},
        front=report.trade_off,
        conditions=report.conditions_tried,
        to_assay=pending_assays(notebook),
        notes=[] if waiting else forecast.notes + forecast.outlooks.notes,
        waiting=waiting,
        landscape=waiting or landscape(Ranking(forecast, forecast.numbers)),
        map=chemical_map(forecast, roster),
        shap=waiting or why.attributions(forecast),
        band_scale=forecast.encoding.band_scale,
        bands=why.bands(notebook, forecast.encoding),
        trends=why.trends(forecast, means),
    )


def _waiting(forecast: Forecast) -> str:
    """The record is worth reporting even with no model."""
    try:
        forecast.model  # noqa: B018
    except LabError as no_model:
        return str(no_model)
    return ""


def _means(notebook: Notebook) -> list[Mean]:
    """Every measured candidate, best first, and then those that have nothing but limits."""
    ranking = notebook.ranking()
    unranked = sorted(notebook.measured - {mean.number for mean in ranking})
    limits = (list(filter(notebook.ranks, notebook.own[number])) for number in unranked)
    return ranking + [notebook.mean(records) for records in limits if records]


def _runs(notebook: Notebook) -> dict[tuple[int, int | None, int | None], list[Run]]:
    runs = defaultdict(list)
    for one in notebook.measurements:
        remark = "unconfirmed" if notebook.is_held(one) else listing.unusual(notebook, one)
        run = Run(one, notebook.ranks(one), remark)
        runs[one.round, one.sample.candidate, one.proposal].append(run)
    return dict(runs)


def _counts(notebook: Notebook, through: int, assays: list[Measurement]) -> Counts:
    own = [record for record in notebook.live if not record.sample.source and record.round <= through]
    return Counts(
        measured=len({record.sample.candidate for record in assays}),
        assays=len(assays),
        other_assays=sum(isinstance(record, Measurement) for record in own) - len(assays),
        failures=sum(isinstance(record, FailedSynthesis) and record.chemical for record in own),
        outside=sum(bool(record.sample.source) for record in notebook.of_kind(Measurement)),
    )
