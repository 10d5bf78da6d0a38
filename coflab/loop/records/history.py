"""The records, and every change that was made to them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from coflab.arguments import Id
from coflab.domain.records import FailedSynthesis, Measurement, Property, Record, Synthesis
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.outputs.record_outputs import Audit, AuditRow, History
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions


def history(
    transactions: Transactions,
    id: Id | None = None,
    *,
    all: bool = False,
    source: str | None = None,
    controls: bool = False,
    properties: bool = False,
) -> History | Audit:
    """List this lab's live measurements, `controls` or `properties`, a `source`'s rows, or `all` changes."""
    snapshot = transactions.read()
    if all:
        return audit(snapshot, id)
    records: Sequence[Record] = snapshot.controls if controls else snapshot.measurements
    if source is not None:
        records = source_records(snapshot, source)
    if properties:
        if source is None:
            records = [record for record in snapshot.live if not record.sample.source]
        records = [record for record in records if isinstance(record, Property | Synthesis)]
    if id is not None:
        number = snapshot.pool.find(id)
        records = [record for record in records if record.sample.candidate == number]
    return History(
        [build_outputs.entry(snapshot, record) for record in records],
        build_outputs.about(snapshot),
        properties,
    )


def source_records(snapshot: Snapshot, source: str) -> list[Record]:
    """Return the live records that were imported from an outside source, and refuse if there are none."""
    name = source.strip().casefold()
    records = [record for record in snapshot.live if name and record.sample.source.casefold() == name]
    if not records:
        sources = ", ".join(sorted({record.sample.source for record in snapshot.live} - {""})) or "none"
        raise LabError(
            f"No live rows come from a source called '{source}'. The sources are: {sources}.",
            "Name one of them.",
        )
    return records


def audit(snapshot: Snapshot, id: object = None) -> Audit:
    """List who changed what, when and why: a row for each version of a record, and for each other change."""
    pool = snapshot.pool
    label = None if id is None else pool.label(pool.find(id))
    changes = {
        number: AuditRow(
            change=number, when=at, who=who, action=action, what=what, why=why, simulated=pool.setup.simulated
        )
        for number, at, who, action, what, why in snapshot.changes.values()
    }
    written: dict[int, list[AuditRow]] = defaultdict(list)
    for versions in snapshot.versions.values():
        for before, record in zip([None, *versions], versions, strict=False):
            subject = pool.subject(record.sample)
            row = replace(
                changes[record.change],
                what=f"{subject.label}: {_difference(snapshot, before, record)}",
                id=subject.id,
                record=record.number,
                value=record.value if isinstance(record, Measurement) else None,
                bound=getattr(record, "bound", None),
                source=record.sample.source,
                live=record is versions[-1] and not record.retracted,
            )
            written[record.change].append(row)
    rows = [row for number, change in changes.items() for row in written.get(number) or [change]]
    if label is not None:
        rows = [row for row in rows if label in (row.id, *row.what.replace(",", " ").split())]
    return Audit(rows, build_outputs.about(snapshot))


def _difference(snapshot: Snapshot, before: Record | None, record: Record) -> str:
    """Say what a version of a record changed from the one `before` it."""
    if record.retracted:
        return f"{record} retracted"
    if before is None:
        return str(record)

    def aspects(version: Record) -> dict[str, object]:
        entry = build_outputs.entry(snapshot, version)
        return {
            "": entry.finding,
            "id ": entry.candidate.id,
            "error ": getattr(version, "error", None),
            "conditions ": version.conditions,
            "sample ": entry.sample,
            "cycle ": entry.measured.cycle,
            "recipe ": version.recipe if isinstance(version, FailedSynthesis) else None,
            "note ": entry.note,
        }

    old, new = aspects(before), aspects(record)
    changed = [
        f"{name}{old[name] or '(none)'} → {new[name] or '(none)'}" for name in old if old[name] != new[name]
    ]
    return "; ".join(changed) or "raw readings changed"
