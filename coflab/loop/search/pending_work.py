"""The work that is pending, one record with its versions, and a raw assay before it is stored."""

from dataclasses import replace

from coflab.db.rows import Proposal, Task
from coflab.domain.raw_assay import Assay, assay_rate, fitted_line
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.assays.variations import planned
from coflab.loop.outputs.model_outputs import Fit, Work
from coflab.loop.outputs.record_outputs import AuditRow, Entry
from coflab.loop.records.history import audit
from coflab.loop.records.raw_readings import Raw, read_reading
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions


def pending(snapshot: Snapshot) -> list[Work]:
    def work(one: Proposal | Task) -> Work:
        task, number = one if isinstance(one, Task) else None, one.candidate
        return Work(
            listing.awaited(snapshot.pool, one),
            task.id if task else None,
            planned(snapshot, task).departures if task else {},
            task.recipe if task else None,
            snapshot.owner(number),
            bool(snapshot.excluded[number - 1]),
        )

    return [*map(work, snapshot.pending.values()), *map(work, snapshot.pending_tasks)]


def entries(snapshot: Snapshot, id: str) -> list[Entry]:
    return [listing.entry(snapshot, one) for one in snapshot.own.get(snapshot.pool.find(id), [])]


def record(snapshot: Snapshot, number: int) -> tuple[Entry, list[AuditRow]]:
    """As it stands, and who changed what."""
    if number not in snapshot.versions:
        raise LabError(f"There is no record {number}.", "`lab history` lists them.")
    changes = [one for one in audit(snapshot).entries if one.record == number]
    return listing.entry(snapshot, snapshot.versions[number][-1]), changes


def trial(transactions: Transactions, raw: Raw) -> Fit:
    reading = read_reading(transactions, None, raw)
    assert reading.assay
    return replace(fit(reading.assay), notes=list(reading.notes))


def fit(assay: Assay) -> Fit:
    (intercept, slope, used), points = (
        fitted_line(assay),
        sorted(zip(assay.minutes, assay.micromolar, strict=True)),
    )
    line = [(time, intercept + slope * time) for time in (0.0, points[used - 1][0])]
    return Fit(assay_rate(assay)[0], points, used, line, [])
