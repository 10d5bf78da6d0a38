"""Look-ups for the bench pages: the pending work, single records, and the fit of a raw assay."""

from dataclasses import replace

from coflab.db.rows import Proposal, Task
from coflab.domain.raw_assay import Assay, assay_rate, fitted_line
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.assays.variations import planned
from coflab.loop.outputs.model_outputs import Fit, Work
from coflab.loop.outputs.record_outputs import AuditRow, Entry
from coflab.loop.records.history import audit
from coflab.loop.records.raw_readings import Raw, read_reading
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions


def pending(snapshot: Snapshot) -> list[Work]:
    """Return all pending work: the proposed syntheses, and then the tasks."""
    return [_work(snapshot, item) for item in snapshot.pending.values()] + [
        _work(snapshot, task) for task in snapshot.pending_tasks
    ]


def _work(snapshot: Snapshot, item: Proposal | Task) -> Work:
    task = item if isinstance(item, Task) else None
    return Work(
        proposed=build_outputs.awaited(snapshot.pool, item),
        task=task.id if task else None,
        conditions=planned(snapshot, task).departures if task else {},
        recipe=task.recipe if task else None,
        owner=snapshot.owner(item.candidate),
        is_excluded=bool(snapshot.excluded[item.candidate - 1]),
    )


def entries(snapshot: Snapshot, id: str) -> list[Entry]:
    """Return this lab's live records of one candidate."""
    return [build_outputs.entry(snapshot, stored) for stored in snapshot.own.get(snapshot.pool.find(id), [])]


def record(snapshot: Snapshot, number: int) -> tuple[Entry, list[AuditRow]]:
    """Return the latest version of a record, and the changes that were made to it."""
    if number not in snapshot.versions:
        raise LabError(f"There is no record {number}.", "`lab history` lists them.")
    changes = [row for row in audit(snapshot).entries if row.record == number]
    return build_outputs.entry(snapshot, snapshot.versions[number][-1]), changes


def trial(transactions: Transactions, raw: Raw) -> Fit:
    """Return the fit of raw readings as they were typed, without storing them."""
    reading = read_reading(transactions, None, raw)
    assert reading.assay
    return replace(fit(reading.assay), notes=list(reading.notes))


def fit(assay: Assay) -> Fit:
    """Return the line through an assay's readings, and the rate that it gives."""
    intercept, slope, used = fitted_line(assay)
    points = sorted(zip(assay.minutes, assay.micromolar, strict=True))
    line = [(time, intercept + slope * time) for time in (0.0, points[used - 1][0])]
    return Fit(rate=assay_rate(assay)[0], points=points, used=used, line=line, notes=[])
