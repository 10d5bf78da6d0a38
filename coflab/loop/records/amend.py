"""Correcting or retracting a record, always by appending a new version of it."""

from collections.abc import Sequence
from dataclasses import replace

from coflab.arguments import Id, checked_text, one_of, several
from coflab.db.rows import DroppedTask
from coflab.db.store import Store
from coflab.domain.properties import Quantity, read_name
from coflab.domain.records import BandEdges, FailedSynthesis, Measurement, Property, Record, Scan, Synthesis
from coflab.domain.spelling import quoted
from coflab.domain.units import Rate
from coflab.errors import LabError
from coflab.loop.objectives.objective_values import headline
from coflab.loop.outputs.record_outputs import Dependent, Recorded, Retracted
from coflab.loop.records import remarks
from coflab.loop.records.corrections import (
    Changes,
    EditConflict,
    corrected,
    difference,
    find_clashes,
    meanwhile,
    merged,
    version_of,
)
from coflab.loop.records.entries import entry_of, unusual_conditions
from coflab.loop.records.history import source_records
from coflab.loop.records.new_records import Properties, name_and_unit
from coflab.loop.records.samples import ALONG, cited, companions, dependents, is_result, is_same_sample
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import CITED
from coflab.wording import counted

LISTED = 20  # The most records that one message names.
# The kinds of record that are meant when one of these fields is corrected, the most telling field first.
_KINDS_WITH: dict[str, tuple[type, ...]] = {
    "outcome": (FailedSynthesis,),
    **dict.fromkeys(["recipe", "pxrd"], (Synthesis, FailedSynthesis)),
    **dict.fromkeys(["cb", "vb", "gap", "reference"], (BandEdges,)),
}


def amend(
    transactions: Transactions,
    id: Id | None,
    fields: Changes,
    *,
    record: int | None = None,
    property: str | None = None,
    reason: str = "",
    plain_note: bool = False,
    whole_sample: bool = False,
    restore: bool = False,
    confirm: bool = False,
    version: int | None = None,
) -> Recorded:
    """Correct the `fields` of a record that are not None. `record` or `property` says which of several.

    With the `version` that was looked at, the correction is merged with any that were made since.
    """
    changes = {name: typed for name, typed in fields.items() if typed is not None}
    if "h2o2" in changes:
        if "made" in changes:
            raise LabError("The readings are given twice.", "Give $h2o2 or $made.")
        changes["made"] = changes.pop("h2o2")
    if record is None and (restore or version is not None):
        raise LabError("Nothing says which record that is of.", "Give its number with $record.")
    with transactions.unless_simulated().write() as (snapshot, store):
        old = _find_record(snapshot, id, record, property, changes)
        if version is None:
            version = len(snapshot.versions[old.number])
        if old.retracted and not restore:
            raise _retracted_meanwhile(snapshot, old, version, changes, plain_note=plain_note)
        new, notes = merged(snapshot, old, version, changes, plain_note=plain_note)
        new = _restored(snapshot, new)
        if new == old:
            since = meanwhile(snapshot, old.number, version)
            cause = f"{since} That would leave record {old.number} as it is."
            raise LabError(cause.lstrip(), "Give the new value, note or conditions.")
        following, stayed = _following(snapshot, old, new, whole_sample=whole_sample)
        written = [new, *following]
        numbers = ", ".join(str(changed.number) for changed in written)
        store.append_records(written, transactions.log(store, "amend", f"record {numbers}", reason))
        after = Snapshot(store, snapshot.pool)
        after, slip_warnings = remarks.settle(transactions, snapshot, after, store, written, confirm=confirm)
    notes = [*notes, *slip_warnings]
    if isinstance(new, Measurement) and not new.sample.source:
        notes = remarks.on_record(snapshot, after, new) + notes
    if stayed:
        notes.append(_on_left_behind(snapshot, old, stayed))
    if old.kind == "failure" and new.kind == "mishap":
        notes += _on_staying([found for found in dependents(after, new) if found.tasks])
    also = [entry_of(after, changed) for changed in following]
    was = entry_of(snapshot, old).finding
    return Recorded(entry_of(after, new), after.best(), headline(after), notes, was=was, also=also)


def _retracted_meanwhile(
    snapshot: Snapshot, now: Record, version: int, changes: Changes, *, plain_note: bool
) -> EditConflict:
    """Return the refusal to correct a retracted record. It repeats the correction, so that none is lost."""
    seen = replace(version_of(snapshot, now.number, version), retracted=False)
    cause = meanwhile(snapshot, now.number, version) or f"Record {now.number} is already retracted."
    mine = corrected(snapshot, seen, changes, plain_note=plain_note).record
    if mine != seen:
        cause += f" Your correction was not stored: {difference(snapshot, seen, mine)}."
    clashes = find_clashes(snapshot, seen, mine, now)
    return EditConflict(cause, "To bring the record back with it, add $restore.", clashes)


def _restored(snapshot: Snapshot, record: Record) -> Record:
    """Return a record as live. A property is refused if it has been given another unit in the meantime."""
    if record.retracted and isinstance(record, Property):
        quantity = Quantity(record.named, Rate(record.value), record.unit)
        Properties(snapshot).draft(quantity, record.sample, record.conditions)
    return replace(record, retracted=False)


def retract(
    transactions: Transactions,
    id: Id | None = None,
    *,
    record: int | None = None,
    source: str | None = None,
    reason: str = "",
    property: str | None = None,
    along: str | Sequence[str] | None = None,
    version: int | None = None,
) -> Retracted:
    """Withdraw a record, or every row of an outside `source`. It stays in the full history.

    `along` names the kinds of thing that rest on the record and are to go with it, or is "all".
    """
    kinds = {one_of(kind, "thing to take along", [*ALONG, "all", "none"]) for kind in several(along)}
    with transactions.write() as (snapshot, store):
        snapshot.check_version(record, version)
        resting: list[Dependent] = []
        if source is None:
            records = [_find_live(snapshot, id, record, property)]
            resting = dependents(snapshot, records[0])
        elif id is None and record is None and property is None:
            records = source_records(snapshot, source)
            taught = snapshot.pool.names_of(CITED + records[0].sample.source)
            store.append([name._replace(subject="") for name in taught])
        else:
            raise LabError("A source is retracted whole.", "For one of its rows, give $record alone.")
        going = [found for found in resting if kinds & {found.kind, "all"}]
        records += [snapshot.versions[number][-1] for found in going for number in found.records]
        change = transactions.log(store, "retract", counted(len(records), "record"), reason)
        store.append_records([replace(record, retracted=True) for record in records], change)
        _cancel(transactions, snapshot, store, records[0], going, reason)
        after = Snapshot(store, snapshot.pool)
    stays = [found for found in resting if found not in going]
    notes = []
    if not source:
        notes = _on_retraction(snapshot, after, records[0], stays)
    entries = [entry_of(snapshot, record) for record in records]
    return Retracted(entries, after.best(), along=going, stays=stays, notes=notes)


def resting_on(
    transactions: Transactions, id: Id | None, *, record: int | None, property: str | None
) -> list[Dependent]:
    """Return what `retract` could take along with a record, so that someone can be asked first."""
    snapshot = transactions.read()
    return dependents(snapshot, _find_live(snapshot, id, record, property))


def _cancel(
    transactions: Transactions,
    snapshot: Snapshot,
    store: Store,
    record: Record,
    going: Sequence[Dependent],
    reason: str,
) -> None:
    """Cancel the pending work among what goes along with a record."""
    for found in going:
        if found.tasks:
            what = f"{snapshot.pool.subject(record.sample).label}, {found.what}"
            change = transactions.log(store, "cancel", what, reason)
            store.append([DroppedTask(task, change) for task in found.tasks])


def _on_retraction(
    before: Snapshot, after: Snapshot, record: Record, stays: Sequence[Dependent]
) -> list[str]:
    """Return notes on what a retraction leaves of the sample, and on any work that it opens again."""
    notes = _on_staying(stays)
    named = {number for found in stays for number in found.records}
    rest = [other for other in companions(after, record) if other.number not in named]
    if rest and is_result(record):
        notes.append(f"The sample still has: {_listed(rest)}.")
    number = record.sample.candidate
    is_awaited = number in after.pending and number not in before.pending
    if is_awaited or any(task not in before.pending_tasks for task in after.pending_tasks):
        notes.append(
            f"The work on {after.pool.subject(record.sample).label} that it answered is pending again."
        )
    return notes


def _on_staying(stays: Sequence[Dependent]) -> list[str]:
    notes = []
    for found in stays:
        if found.tasks:
            notes.append(f"Warning: still on the bench: {found.what}. Cancel it with `lab cancel`.")
        else:
            notes.append(f"Warning: still counted: {found.what}. Retract what no longer holds.")
    return notes


def _find_live(snapshot: Snapshot, typed_id: object, number: int | None, name: str | None) -> Record:
    record = _find_record(snapshot, typed_id, number, name, {})
    if record.retracted:
        fix = "To bring it back, restore it with `lab amend $restore`."
        raise LabError(f"Record {record.number} is already retracted.", fix)
    return record


def _find_record(
    snapshot: Snapshot, typed_id: object, record_number: int | None, name: str | None, changes: Changes
) -> Record:
    """Return the one record that an id, a number and a property's `name` point to.

    Only its number finds a retracted one. The `changes` that are to be made tell which kind is meant.
    """
    pool = snapshot.pool
    number = None
    if typed_id is not None:
        number = pool.find(typed_id)
    if record_number is not None:
        record = _numbered(snapshot, record_number, candidate=number)
        if name is not None:
            _of_property(snapshot, [record], name, f"Record {record_number}")
        return record
    if number is None:
        raise LabError(
            "Nothing says which record.", "Give its id, or its number from `lab history` with $record."
        )
    records = snapshot.own.get(number, [])
    if name is not None:
        records = _of_property(snapshot, records, name, pool.label(number))
    records = _likeliest(records, changes)
    if not records:
        raise LabError(f"{pool.label(number)} has no live record.", "`lab history` lists those that do.")
    if len(records) > 1:
        listed = "".join(
            f"\n  record {record.number}: {record} ({_context(snapshot, record)})"
            for record in records[:LISTED]
        )
        raise LabError(
            f"{pool.label(number)} has {len(records)} records:{listed}.", "Say which with $record N."
        )
    return records[0]


def _numbered(snapshot: Snapshot, number: int, candidate: int | None) -> Record:
    """Return the latest version of a record, which must be of `candidate` if one is named."""
    if number not in snapshot.versions:
        raise LabError(f"There is no record {number}.", "`lab history $all` lists the numbers.")
    record = snapshot.versions[number][-1]
    if candidate not in (None, record.sample.candidate):
        label = snapshot.pool.subject(record.sample).label
        raise LabError(f"Record {number} is of {label}.", "Check the id and number.")
    return record


def _likeliest(records: list[Record], changes: Changes) -> list[Record]:
    """Narrow a candidate's records to the kind that is meant: usually rates, or else failures and bands."""
    preferred = [kinds for name, kinds in _KINDS_WITH.items() if name in changes]
    for kinds in preferred or [(Measurement,), (FailedSynthesis, BandEdges)]:
        if found := [record for record in records if isinstance(record, kinds)]:
            return found
    return records


def _of_property(snapshot: Snapshot, records: list[Record], name: str, label: str) -> list[Record]:
    """Return those of `records` that are of the property `name`, and refuse if there are none."""
    bare_name, _ = name_and_unit(snapshot, checked_text(name, "property"))
    sought = read_name(bare_name, known=bool(snapshot.problem.conditions))
    stored = [record for record in records if isinstance(record, Property)]
    found: list[Record] = [
        record
        for record in stored
        if record.named.key == sought.key and sought.wavelength in (None, record.wavelength)
    ]
    if sought.key in ("pxrd", "recipe", "synthesis"):
        found += [record for record in records if isinstance(record, Synthesis)]
    if not found:
        names = ", ".join(dict.fromkeys(str(record.named) for record in stored)) or "none"
        raise LabError(
            f"{label} has no property {quoted(name)}. It has: {names}.", "Add one with `lab record $also`."
        )
    return found


def _context(snapshot: Snapshot, record: Record) -> str:
    """Return what tells similar records apart: the day, the sample and any unusual conditions."""
    day = snapshot.changes[snapshot.first_change(record)].at[:10]
    return ", ".join(filter(None, [day, record.sample.name, unusual_conditions(snapshot, record)]))


def _following(
    snapshot: Snapshot, old: Record, new: Record, *, whole_sample: bool
) -> tuple[list[Record], list[Record]]:
    """Return the new versions of the sample's other records that change with this one, and any left behind.

    Records that were entered together with a result share its mistakes of id, sample name and loading, so
    they are corrected with it. That does not hold if another result of the sample was in the same entry.
    """
    others = companions(snapshot, old)
    together = [record for record in others if snapshot.first_change(record) == snapshot.first_change(old)]
    if not is_result(old) or any(map(is_result, together)):
        together = []
    if isinstance(old, Scan):  # What was confirmed from a scan is of the same powder.
        together = [record for record in others if record.number == old.result]
    changed: dict[int, Record] = {}
    loading = old.conditions.loading
    if loading and new.conditions.loading != loading and getattr(new, "assay", None):
        for record in together:
            if record.conditions.loading == loading and not getattr(record, "assay", None):
                conditions = replace(record.conditions, loading=new.conditions.loading)
                changed[record.number] = snapshot.judged(record, conditions=conditions)
    if new.sample == old.sample:
        return list(changed.values()), []

    going = others if whole_sample else together
    for record in going:
        moved = replace(changed.get(record.number, record), sample=new.sample)
        if new.sample.candidate != old.sample.candidate:
            moved = replace(moved, round=new.round, proposal=new.proposal)
        changed[record.number] = moved
    stayed = []
    if is_result(old) and not is_same_sample(new.sample, old.sample):
        stayed = [record for record in others if record not in going and not is_result(record)]
    return list(changed.values()), stayed


def _on_left_behind(snapshot: Snapshot, old: Record, stayed: list[Record]) -> str:
    """Return the warning that names the records which did not move with a result."""
    where = snapshot.pool.subject(old.sample).label
    if old.sample.name:
        where += f", sample {old.sample.name}"
    return f"Warning: left with {where}: {_listed(stayed)}. Move each with `lab amend --record N`."


def _listed(records: Sequence[Record]) -> str:
    listed = "; ".join(map(cited, records[:LISTED]))
    if len(records) > LISTED:
        return f"{listed}; …"
    return listed
