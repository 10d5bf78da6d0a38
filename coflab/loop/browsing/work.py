"""The work that is pending, one record with its versions, and a raw assay before it is stored."""

from dataclasses import replace

from coflab.db.rows import Proposal, Task
from coflab.domain.assay import Assay, assay_rate, fitted_line
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.assays.standing import planned
from coflab.loop.desk import Desk
from coflab.loop.measurements.history import audit
from coflab.loop.measurements.readings import Raw, read_reading
from coflab.loop.notebook import Notebook
from coflab.loop.results.browsing import Fit, Work
from coflab.loop.results.records import AuditRow, Entry


def pending(notebook: Notebook) -> list[Work]:
    def work(one: Proposal | Task) -> Work:
        task, number = one if isinstance(one, Task) else None, one.candidate
        return Work(
            listing.awaited(notebook.pool, one),
            task.id if task else None,
            planned(notebook, task).departures if task else {},
            task.recipe if task else None,
            notebook.owner(number),
            bool(notebook.excluded[number - 1]),
        )

    return [*map(work, notebook.pending.values()), *map(work, notebook.pending_tasks)]


def entries(notebook: Notebook, id: str) -> list[Entry]:
    return [listing.entry(notebook, one) for one in notebook.own.get(notebook.pool.find(id), [])]


def record(notebook: Notebook, number: int) -> tuple[Entry, list[AuditRow]]:
    """As it stands, and who changed what."""
    if number not in notebook.versions:
        raise LabError(f"There is no record {number}.", "`lab history` lists them.")
    changes = [one for one in audit(notebook).entries if one.record == number]
    return listing.entry(notebook, notebook.versions[number][-1]), changes


def trial(desk: Desk, raw: Raw) -> Fit:
    reading = read_reading(desk, None, raw)
    assert reading.assay
    return replace(fit(reading.assay), notes=list(reading.notes))


def fit(assay: Assay) -> Fit:
    (intercept, slope, used), points = (
        fitted_line(assay),
        sorted(zip(assay.minutes, assay.micromolar, strict=True)),
    )
    line = [(time, intercept + slope * time) for time in (0.0, points[used - 1][0])]
    return Fit(assay_rate(assay)[0], points, used, line, [])
