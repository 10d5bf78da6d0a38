"""Finding, keeping and exporting a sample's scans, which is the same for a powder pattern and a spectrum.

A scan is a record, so it is moved, retracted and listed as any other is. Its points are in a table of their
own, and are read only here. Confirming what a scan shows stores a second record, its `result`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from coflab.arguments import Id, checked_text
from coflab.domain.curves import Curve
from coflab.domain.records import PowderPattern, Record, Sample, Scan, Spectrum
from coflab.errors import Conflict, LabError
from coflab.loop.outputs.characterisation_outputs import Filed
from coflab.loop.records.entries import entry_of
from coflab.loop.records.samples import cited, is_same_sample
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import NotYetHere
from coflab.sheets.writing import Cell

Kind = TypeVar("Kind", bound=Scan)

Row = dict[str, Cell]


class Kept(NamedTuple, Generic[Kind]):
    """A scan as it now stands, in a snapshot that has it, with notes on what was stored."""

    snapshot: Snapshot
    scan: Kind
    notes: list[str]


def subject(transactions: Transactions, id: Id, sample: str) -> tuple[Snapshot, Sample]:
    """Return a snapshot and the sample that is meant. A COF with no id is in the snapshot alone."""
    snapshot = transactions.read()
    snapshot.problem.need_frameworks("patterns and spectra")
    try:
        number = snapshot.pool.find(id)
    except NotYetHere as missing:
        snapshot = snapshot.grown(missing.growth())
        number = snapshot.pool.find(id)
    return snapshot, Sample(number, checked_text(sample, "sample name"))


def scans_of(snapshot: Snapshot, kind: type[Kind], sample: Sample) -> list[Kind]:
    """Return a sample's live scans of one kind, oldest first."""
    return [scan for scan in snapshot.of_kind(kind) if is_same_sample(scan.sample, sample)]


def curve_of(transactions: Transactions, scan: Scan) -> Curve:
    """Read a stored scan's points."""
    with transactions.file.reading() as store, transactions.file.decoding():
        return store.curve(scan.curve)


def same_as(snapshot: Snapshot, draft: Kind) -> Kind | None:
    """Return the stored scan with a draft's points. If no sample is named, any of the COF's will do."""
    for scan in snapshot.of_kind(type(draft)):
        sample = draft.sample._replace(name=draft.sample.name or scan.sample.name)
        if scan.curve == draft.curve and is_same_sample(scan.sample, sample):
            return scan
    return None


def stored(snapshot: Snapshot, kind: type[Kind], sample: Sample, record: int | None) -> Kind:
    """Return the scan with that `record` number, or else the latest, if one sample is meant."""
    label = snapshot.pool.label(sample.candidate or 0)
    scans = [scan for scan in snapshot.of_kind(kind) if scan.sample.candidate == sample.candidate]
    if sample.name:
        label += f", sample {sample.name},"
        scans = scans_of(snapshot, kind, sample)
    if not scans:
        raise LabError(f"{label} has no {kind.called} on record.", "Give the file.")
    listed = "; ".join(f"{cited(scan)} of {scan.sample.name or 'the unnamed sample'}" for scan in scans[-20:])
    if record is not None:
        scans = [scan for scan in scans if scan.number == record]
        if not scans:
            raise LabError(
                f"Record {record} is not a live {kind.called} of {label} which has: {listed}.",
                "Check $record.",
            )
    if not all(is_same_sample(scan.sample, scans[-1].sample) for scan in scans):
        raise LabError(f"{label} has several: {listed}.", "Say which with $sample or $record.")
    return scans[-1]


def result_of(snapshot: Snapshot, scan: Scan) -> Record | None:
    """Return the record that confirming a scan gave, unless it has been retracted or moved since."""
    if scan.result is None:
        return None
    result = snapshot.versions[scan.result][-1]
    if result.retracted or not is_same_sample(result.sample, scan.sample):
        return None
    return result


def filed(snapshot: Snapshot, scan: Scan) -> Filed:
    """Describe a scan, and what has been confirmed from it."""
    confirmed = entry = result_entry = None
    if scan.number:
        entry = entry_of(snapshot, scan)
    if (result := result_of(snapshot, scan)) is not None:
        confirmed, result_entry = str(result), entry_of(snapshot, result)
    return Filed(
        candidate=snapshot.pool.subject(scan.sample),
        sample=scan.sample.name,
        file=scan.file,
        record=scan.number or None,
        confirmed=confirmed,
        entry=entry,
        result=result_entry,
    )


def keep(
    transactions: Transactions, id: Id, old: Kind | None, scan: Kind, curve: Curve, result: Record | None
) -> Kept[Kind]:
    """Store a new scan or a new version of the `old` one, and any `result`, in one change.

    The result takes the place of one that the scan gave before.
    """
    with transactions.unless_simulated().write() as (snapshot, store):
        snapshot, notes = transactions.admit(snapshot, store, id)
        scan = replace(scan, sample=scan.sample._replace(candidate=snapshot.pool.find(id)))
        now: Record | None
        if old:
            now = snapshot.versions[old.number][-1]
        else:
            now = same_as(snapshot, scan)
        if now != old:
            raise Conflict(
                f"Someone has stored or changed that {scan.called} meanwhile.", "Look at it again."
            )
        if old is None:
            notes += _on_new(snapshot, scan)
            scan = snapshot.placed(scan, len(snapshot.versions) + 1)
        written: list[Record] = []
        earlier = result_of(snapshot, scan)
        if result is not None and (earlier is None or earlier.finding != result.finding):
            number = max(len(snapshot.versions), scan.number) + 1
            written.append(snapshot.placed(replace(result, sample=scan.sample), number))
            scan = replace(scan, result=number)
            if earlier is not None:
                written.append(replace(earlier, retracted=True))
                notes.append(f"This takes the place of {cited(earlier)}.")
        if scan != old:
            what = f"{snapshot.pool.subject(scan.sample).label}: {'; '.join(map(str, [scan, *written[:1]]))}"
            store.add_curve(curve)
            store.append_records([scan, *written], transactions.log(store, scan.kind, what))
        after = Snapshot(store, snapshot.pool)
    return Kept(after, scan, notes)


def _on_new(snapshot: Snapshot, scan: Scan) -> list[str]:
    """Return warnings for a scan that may be filed under the wrong sample."""
    notes = snapshot.pool.remarks(scan.sample.candidate or 0)
    for other in snapshot.of_kind(Scan):
        if other.curve == scan.curve:
            where = " ".join([snapshot.pool.subject(other.sample).label, other.sample.name]).rstrip()
            notes.append(f"Warning: the very same points are on record for {where}: {cited(other)}.")
    names = _sample_names(snapshot.own.get(scan.sample.candidate or 0, []))
    if names and "" not in names and not scan.sample.name:
        notes.append(
            f"Warning: no sample was named, so it is kept apart from {', '.join(names[:10])}. "
            f"`lab amend --record {len(snapshot.versions) + 1} --sample NAME` moves it."
        )
    return notes


def _sample_names(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(record.sample.name for record in records))


def scan_tables(transactions: Transactions, snapshot: Snapshot) -> dict[str, list[Row]]:
    """Return a table that lists the live scans, and one of points for each kind, if there are any scans.

    Each scan has two columns side by side, as plotting programs want them.
    """
    tables: dict[str, list[Row]] = {}
    for scan in snapshot.of_kind(Scan):
        label = snapshot.pool.subject(scan.sample).label
        row: Row = {
            "record": scan.number,
            "scan of": label,
            "scanned sample": scan.sample.name,
            "file": scan.file,
        }
        if isinstance(scan, PowderPattern):
            table, axes = "patterns", ("2θ (°)", "intensity")
            row["X-rays (Å)"] = scan.wavelength or "not stated"
        else:
            assert isinstance(scan, Spectrum)
            table, axes = "spectra", ("nm", scan.quantity)
            row |= {
                "transition": scan.fit.transition,
                "fit from (eV)": scan.fit.low,
                "fit to (eV)": scan.fit.high,
            }
        tables.setdefault("scans", []).append(row | {"gave record": scan.result, "remark": scan.note})
        curve = curve_of(transactions, scan)
        points = tables.setdefault(table, [])
        points += [{} for _ in range(len(curve.x) - len(points))]
        x_heading, y_heading = (f"record {scan.number}: {axis}" for axis in axes)
        for point, x, y in zip(points, curve.x.tolist(), curve.y.tolist(), strict=False):
            point |= {x_heading: x, y_heading: y}
    return tables
