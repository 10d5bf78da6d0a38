"""The records, and every change that was made to them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from coflab.arguments import Id
from coflab.db.records import FailedSynthesis, Measurement, Property, Record, Synthesis
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.desk import Desk
from coflab.loop.notebook import Notebook
from coflab.loop.results.records import Audit, AuditRow, History


def history(
    desk: Desk,
    id: Id | None = None,
    *,
    all: bool = False,
    source: str | None = None,
    controls: bool = False,
    properties: bool = False,
) -> History | Audit:
    """This lab's live measurements or `controls` or `properties`, a `source`'s rows, or `all` changes."""
    notebook = desk.read()
    if all:
        return audit(notebook, id)
    records: Sequence[Record] = notebook.controls if controls else notebook.measurements
    if source is not None:
        records = source_records(notebook, source)
    if properties:
        records = records if source is not None else [one for one in notebook.live if not one.sample.source]
        records = [one for one in records if isinstance(one, Property | Synthesis)]
    if id is not None:
        number = notebook.pool.find(id)
        records = [record for record in records if record.sample.candidate == number]
    return History(
        [listing.entry(notebook, record) for record in records], listing.about(notebook), properties
    )


def source_records(notebook: Notebook, source: str) -> list[Record]:
    wanted = source.strip().casefold()
    records = [record for record in notebook.live if wanted and record.sample.source.casefold() == wanted]
    if not records:
        sources = ", ".join(sorted({record.sample.source for record in notebook.live} - {""})) or "none"
        raise LabError(
            f"No live rows come from a source called '{source}'. The sources are: {sources}.",
            "Name one of them.",
        )
    return records


def audit(notebook: Notebook, id: object = None) -> Audit:
    """Who changed what, when and why: a row for each version of each record, and for every other change."""
    pool = notebook.pool
    wanted = None if id is None else pool.label(pool.find(id))
    changes = {
        number: AuditRow(
            change=number, when=at, who=who, action=action, what=what, why=why, simulated=pool.setup.simulated
        )
        for number, at, who, action, what, why in notebook.changes.values()
    }
    written: dict[int, list[AuditRow]] = defaultdict(list)
    for versions in notebook.versions.values():
        for before, record in zip([None, *versions], versions, strict=False):
            subject = pool.subject(record.sample)
            row = replace(
                changes[record.change],
                what=f"{subject.label}: {_difference(notebook, before, record)}",
                id=subject.id,
                record=record.number,
                value=record.value if isinstance(record, Measurement) else None,
                bound=getattr(record, "bound", None),
                source=record.sample.source,
                live=record is versions[-1] and not record.retracted,
            )
            written[record.change].append(row)
    rows = [row for number, change in changes.items() for row in written.get(number) or [change]]
    if wanted is not None:
        rows = [row for row in rows if wanted in (row.id, *row.what.replace(",", " ").split())]
    return Audit(rows, listing.about(notebook))


def _difference(notebook: Notebook, before: Record | None, record: Record) -> str:
    if record.retracted or before is None:
        return f"{record}{' retracted' * record.retracted}"

    def aspects(version: Record) -> dict[str, object]:
        one = listing.entry(notebook, version)
        details = {
            "error ": getattr(version, "error", None),
            "conditions ": version.conditions,
            "sample ": one.sample,
        }
        return {
            "": one.finding,
            "id ": one.candidate.id,
            **details,
            "cycle ": one.measured.cycle,
            "recipe ": version.recipe if isinstance(version, FailedSynthesis) else None,
            "note ": one.note,
        }

    old, new = aspects(before), aspects(record)
    changed = [
        f"{name}{old[name] or '(none)'} → {new[name] or '(none)'}" for name in old if old[name] != new[name]
    ]
    return "; ".join(changed) or "raw readings changed"
