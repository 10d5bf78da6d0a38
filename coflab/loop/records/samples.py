"""A sample as one thing: all its records together, and which of them rest on which."""

from collections.abc import Sequence

from coflab.db.rows import Task
from coflab.domain.raw_assay import fit_assay
from coflab.domain.records import (
    BandEdges,
    FailedSynthesis,
    Measurement,
    Property,
    QuickTest,
    Record,
    Sample,
    Scan,
    Synthesis,
)
from coflab.loop.outputs.record_outputs import Cycles, Dependent, Entry, SampleRecords
from coflab.loop.records.entries import entry_of
from coflab.loop.records.history import changes_to
from coflab.loop.state.cycling import Series, find_series
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import RECIPE
from coflab.wording import counted

ALONG = ("cycles", "grade", "properties", "result", "pending")  # The kinds of `Dependent`.


def is_same_sample(sample: Sample, other: Sample) -> bool:
    """Return whether two records are of one sample. Capitals in its name make no difference."""
    if sample.candidate != other.candidate:
        return False
    return sample._replace(name=sample.name.casefold()) == other._replace(name=other.name.casefold())


def is_result(record: Record) -> bool:
    """Return whether a record says how a synthesis ended: a failure, or the rate of a first cycle."""
    return isinstance(record, FailedSynthesis) or (isinstance(record, Measurement) and record.cycle == 1)


def companions(snapshot: Snapshot, record: Record) -> list[Record]:
    """Return the other live records of a record's sample."""
    return [
        other
        for other in snapshot.live
        if is_same_sample(other.sample, record.sample) and other.number != record.number
    ]


def cited(record: Record) -> str:
    """Name a record in a message, as in "cycle 2: 1480 (record 7)"."""
    if isinstance(record, Measurement) and record.cycle > 1:
        return f"cycle {record.cycle}: {record} (record {record.number})"
    return f"{record} (record {record.number})"


def sample_records(snapshot: Snapshot, sample: Sample) -> SampleRecords:
    """Return all that is known of a sample, and its history, which includes records that were moved away."""
    numbers = [
        number
        for number, versions in snapshot.versions.items()
        if any(is_same_sample(version.sample, sample) for version in versions)
    ]
    latest = [snapshot.versions[number][-1] for number in numbers]
    ours = [record for record in latest if is_same_sample(record.sample, sample)]
    live = [record for record in ours if not record.retracted]
    runs = [record for record in live if isinstance(record, Measurement)]

    def entries(records: Sequence[Record], *kinds: type) -> list[Entry]:
        chosen = [record for record in records if isinstance(record, kinds or Record)]
        return [entry_of(snapshot, record) for record in chosen]

    def cycles(series: Series) -> Cycles:
        later = sorted(series.later, key=lambda run: run.cycle)
        retained: dict[int, float | None] = dict.fromkeys(run.cycle for run in later)
        if not any(map(snapshot.is_held, series.first)):  # A first cycle in doubt gives no retention.
            retained = {run.cycle: series.retained(run.cycle) for run in later}
        return Cycles(first=entries(series.first), later=entries(later), retained=retained)

    name = sample.name
    if ours:
        name = ours[0].sample.name
    tasks, siblings = [], []
    if not sample.source:
        tasks = _pending(snapshot, sample.candidate)
        siblings = _sample_names(snapshot, sample._replace(name=name), tasks)
    product = snapshot.problem.reaction.product
    return SampleRecords(
        candidate=snapshot.pool.subject(sample),
        name=name,
        source=sample.source,
        siblings=siblings,
        made=entries(live, Synthesis, FailedSynthesis),
        rates=entries([run for run in runs if run.cycle == 1]),
        fits={run.number: fit_assay(run.assay, product) for run in runs if run.assay},
        cycles=[cycles(series) for series in _series(snapshot, sample) if series.later[0] in runs],
        properties=entries(live, Property),
        bands=entries(live, BandEdges),
        quick_tests=entries(live, QuickTest),
        retracted=entries([record for record in ours if record.retracted]),
        planned=[_planned(task) for task in tasks if task.sample.casefold() == name.casefold()],
        changes=changes_to(snapshot, numbers),
    )


def _sample_names(snapshot: Snapshot, sample: Sample, tasks: Sequence[Task]) -> list[str]:
    names = [record.sample.name for record in snapshot.own.get(sample.candidate or 0, [])]
    names += [task.sample for task in tasks]
    return list({name.casefold(): name for name in [*names, sample.name]}.values())


def _pending(snapshot: Snapshot, candidate: int | None) -> list[Task]:
    return [task for task in snapshot.pending_tasks if task.candidate == candidate]


def _planned(task: Task) -> str:
    if task.kind == RECIPE:
        return f"make it by {task.recipe}"
    return f"assay it in {task.conditions}"


def _series(snapshot: Snapshot, sample: Sample) -> list[Series]:
    """Return the recycling runs of a sample's material. A first cycle may have gone without the name."""
    material = sample._replace(name="")
    runs = [
        run
        for run in snapshot.of_kind(Measurement)
        if run.sample.candidate == sample.candidate and run.sample._replace(name="") == material
    ]
    return find_series(runs, snapshot.is_standard, snapshot.first_change)


def dependents(snapshot: Snapshot, record: Record) -> list[Dependent]:
    """Return what rests on a record, and so may have to go if the record does.

    A grade or a property is left out if it may belong to another result of the same sample.
    """
    others = companions(snapshot, record)
    is_only_result = is_result(record) and not any(map(is_result, others))
    together = [other for other in others if snapshot.first_change(other) == snapshot.first_change(record)]
    if not is_result(record) or any(map(is_result, together)):
        together = []
    resting = others if is_only_result else together
    groups: dict[str, Sequence[Record]] = {
        "cycles": [
            run
            for series in _series(snapshot, record.sample)
            if series.first == [record]
            for run in series.later
        ],
        "grade": [other for other in resting if isinstance(other, Synthesis)],
        "properties": [other for other in together if isinstance(other, Property)],
        "result": [other for other in others if isinstance(record, Scan) and other.number == record.result],
    }
    found = [
        Dependent(
            kind=kind,
            what="; ".join(map(cited, records)),
            records=[other.number for other in records],
            tasks=[],
        )
        for kind, records in groups.items()
        if records
    ]
    if tasks := _prompted(snapshot, record, is_only_result=is_only_result):
        what = _in_words(snapshot, tasks)
        found.append(Dependent(kind="pending", what=what, records=[], tasks=[task.id for task in tasks]))
    return found


def _prompted(snapshot: Snapshot, record: Record, *, is_only_result: bool) -> list[Task]:
    """Return the pending work that a record led to: other recipes after a poor outcome, or further assays."""
    if record.sample.source or not (is_result(record) or isinstance(record, Synthesis)):
        return []
    later = [
        task
        for task in _pending(snapshot, record.sample.candidate)
        if task.change > snapshot.first_change(record)
    ]
    if not isinstance(record, Measurement):
        return [task for task in later if task.kind == RECIPE]
    if not is_only_result:
        return []
    name = record.sample.name.casefold()
    return [task for task in later if task.kind == RECIPE or task.sample.casefold() == name]


def _in_words(snapshot: Snapshot, tasks: Sequence[Task]) -> str:
    recipes = [task.sample for task in tasks if task.kind == RECIPE]
    parts = []
    if recipes:
        parts.append(f"{counted(len(recipes), 'pending recipe')} ({', '.join(recipes)})")
    if assays := len(tasks) - len(recipes):
        parts.append(counted(assays, "pending assay"))
    words = " and ".join(parts)
    owner = snapshot.owner(tasks[0].candidate)
    if owner:
        return f"{words}, claimed by {owner}"
    return words
