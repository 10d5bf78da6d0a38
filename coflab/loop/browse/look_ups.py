"""What the pages look up without a ranking: all about one candidate, and the pending work."""

from collections import defaultdict
from dataclasses import dataclass, replace

from coflab.db.rows import Objective, Proposal, Task
from coflab.loop import build_outputs
from coflab.loop.assays.variations import planned
from coflab.loop.browse.candidate_search import namesake
from coflab.loop.objectives.objective_values import Scores, described
from coflab.loop.outputs.common import Goal, Prediction
from coflab.loop.outputs.model_outputs import Namesake, Shown, Work
from coflab.loop.outputs.record_outputs import Entry
from coflab.loop.predict import show
from coflab.loop.records.entries import entry_of
from coflab.loop.state.cycling import Retention
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions


@dataclass(frozen=True)
class MeasuredMean:
    """This lab's mean of one objective. It is only a limit if it has a `bound`."""

    value: float
    bound: str | None
    count: int


@dataclass(frozen=True)
class Comparison:
    """One objective's prediction, and its measured mean if there is one."""

    goal: Goal
    prediction: Prediction
    measured: MeasuredMean | None


@dataclass(frozen=True)
class Recycling:
    """The cycles of one sample under one set of conditions."""

    cycles: list[Entry]
    retentions: list[Retention]  # One for each series among them whose first rate is known.


@dataclass(frozen=True)
class CandidatePage:
    """One candidate, with its predictions and this lab's results."""

    shown: Shown
    objectives: list[Comparison]
    recycling: list[Recycling]
    samples: list[list[Entry]]  # The records of each of this lab's samples.
    namesake: Namesake | None
    notes: list[str]


def candidate_page(transactions: Transactions, id: str) -> CandidatePage:
    """Return the page of a candidate, which need not have an id yet. This fits the model if need be."""
    shown = show.show(transactions, id)
    predictions, notes = show.expected(transactions, id)
    snapshot = transactions.read()
    if shown.candidate.id:
        number = snapshot.pool.find(shown.candidate.id)
    else:
        number = 0
    scores = Scores(snapshot)
    objectives = [
        Comparison(
            goal=described(scores, objective),
            prediction=predictions.get(objective.name, Prediction()),
            measured=_measured(scores, objective, number),
        )
        for objective in snapshot.problem.objectives
    ]
    samples = defaultdict(list)
    for entry in shown.records:
        if not entry.origin:
            samples[entry.sample.casefold()].append(entry)
    published = namesake(snapshot.pool, number)
    notes = shown.notes + notes
    if published and published.description:  # The page says that itself, with a link.
        notes = [note for note in notes if published.description not in note]
    return CandidatePage(
        shown=shown,
        objectives=objectives,
        recycling=_recycling(list(samples.values()), snapshot.retentions(number)),
        samples=list(samples.values()),
        namesake=published,
        notes=notes,
    )


def _measured(scores: Scores, objective: Objective, number: int) -> MeasuredMean | None:
    snapshot = scores.snapshot
    if objective == snapshot.problem.objective:
        # The scores leave out a candidate that has only limits.
        if runs := list(filter(snapshot.ranks, snapshot.own.get(number, []))):
            mean = snapshot.mean(runs)
            return MeasuredMean(value=mean.value, bound=mean.bound, count=mean.count)
        return None
    records = [
        record
        for record in scores.records(objective)
        if record.sample.candidate == number and not record.sample.source
    ]
    if not records:
        return None
    bound = next((record.bound for record in records if record.bound), None)
    return MeasuredMean(value=scores.means(objective)[number], bound=bound, count=len(records))


def _recycling(samples: list[list[Entry]], retentions: list[Retention]) -> list[Recycling]:
    """Group the rates of each sample that was used more than once by their conditions."""
    found = []
    for entries in samples:
        by_conditions = defaultdict(list)
        for entry in entries:
            if entry.measured.value is not None:
                conditions = "" if entry.standard else entry.conditions
                by_conditions[conditions].append(entry)
        for cycles in by_conditions.values():
            if later := {entry.record for entry in cycles if entry.measured.cycle > 1}:
                ended = [retention for retention in retentions if retention.last.number in later]
                found.append(Recycling(sorted(cycles, key=lambda entry: entry.measured.cycle), ended))
    return found


def pending_work(snapshot: Snapshot) -> list[Work]:
    """Return all pending work: the proposed syntheses, and then the tasks."""
    items: list[Proposal | Task] = [*snapshot.pending.values(), *snapshot.pending_tasks]
    return [_work(snapshot, item) for item in items]


def _work(snapshot: Snapshot, item: Proposal | Task) -> Work:
    work = Work(
        proposed=build_outputs.awaited(snapshot.pool, item),
        task=None,
        conditions={},
        recipe=None,
        owner=snapshot.owner(item.candidate),
        is_excluded=bool(snapshot.excluded[item.candidate - 1]),
    )
    if isinstance(item, Task):
        return replace(work, task=item.id, conditions=planned(snapshot, item).departures, recipe=item.recipe)
    return work


def live_entries(snapshot: Snapshot, id: str) -> list[Entry]:
    """Return this lab's live records of one candidate."""
    return [entry_of(snapshot, stored) for stored in snapshot.own.get(snapshot.pool.find(id), [])]
