"""Correcting a record, always by appending a new version of it."""

from dataclasses import replace
from typing import Unpack

from coflab.arguments import ConditionWords, Id, Typed, checked_text, whole_number
from coflab.domain.conditions import Conditions
from coflab.domain.properties import Named, read_name, read_quantity
from coflab.domain.records import BandEdges, FailedSynthesis, Measurement, Property, Record, Synthesis
from coflab.domain.spelling import as_text, quoted
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.outputs.record_outputs import Recorded, Retracted
from coflab.loop.records import remarks
from coflab.loop.records.drafts import with_rate
from coflab.loop.records.history import source_records
from coflab.loop.records.property_records import Properties, name_and_unit
from coflab.loop.records.raw_readings import read_value
from coflab.loop.records.recipe_entry import recipe_of, synthesis_of
from coflab.loop.records.record import LAST_CYCLE, with_note
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import CITED
from coflab.sheets.values.assay_conditions import parse_conditions
from coflab.wording import counted

LISTED = 20  # The most records that one message names.


def amend(
    transactions: Transactions,
    id: Id | None = None,
    value: Typed = None,
    *,
    record: int | None = None,
    reason: str = "",
    move_to: Id | None = None,
    sample: str | None = None,
    note: str | None = None,
    plain_note: bool = False,
    cycle: int | None = None,
    property: str | None = None,
    recipe: str | None = None,
    pxrd: str | None = None,
    confirm: bool = False,
    version: int | None = None,
    **conditions: Unpack[ConditionWords],
) -> Recorded:
    """Correct a record, keeping the old version. `record` or `property` says which of several.

    With the `version` that was looked at, it is refused if someone has changed the record since.
    """
    stated = parse_conditions(**conditions)
    if cycle is not None:
        cycle = whole_number(cycle, "cycle", 1, LAST_CYCLE)
    with transactions.unless_simulated().write() as (snapshot, store):
        snapshot.check_version(record, version)
        about_synthesis = recipe is not None or pxrd is not None
        old = _find_record(snapshot, id, record, property, about_synthesis=about_synthesis)
        name = old.sample.name if sample is None else checked_text(sample, "sample name")
        note = old.note if note is None else checked_text(note, "note")
        new = replace(old, sample=old.sample._replace(name=name), note=note)
        if about_synthesis:
            new = _remade(snapshot, new, recipe, pxrd)
        if isinstance(new, Measurement):
            if note != old.note and snapshot.problem.conditions and not plain_note:
                stated, cycle, _ = with_note(note, stated, cycle)
            new = _remeasured(snapshot, new, value, stated, cycle)
        else:
            _check_correctable(old, value, stated, cycle)
            if isinstance(new, Property):
                new = _restated(snapshot, replace(new, conditions=stated.over(new.conditions)), value)
        if move_to is not None:
            new = _moved(snapshot, new, snapshot.pool.find(move_to))
        if new == old:
            raise LabError(
                f"That would leave record {old.number} as it is.", "Give the new value, note or conditions."
            )
        moved, stayed = _companions(snapshot, old, new)
        numbers = ", ".join(str(changed.number) for changed in [new, *moved])
        store.append_records([new, *moved], transactions.log(store, "amend", f"record {numbers}", reason))
        notes = remarks.settle(transactions, snapshot, store, [new, *moved], confirm=confirm)
        after = Snapshot(store, snapshot.pool)
    if isinstance(new, Measurement) and not new.sample.source:
        notes = remarks.on_record(snapshot, new) + notes
    if stayed:
        notes.append(_on_left_behind(snapshot, old, stayed))
    also = [build_outputs.entry(after, changed) for changed in moved]
    return Recorded(build_outputs.entry(after, new), after.best(), notes, was=str(old), also=also)


def retract(
    transactions: Transactions,
    id: Id | None = None,
    *,
    record: int | None = None,
    source: str | None = None,
    reason: str = "",
    property: str | None = None,
    version: int | None = None,
) -> Retracted:
    """Withdraw a record, or every row of an outside `source`. It stays in the full history."""
    with transactions.write() as (snapshot, store):
        snapshot.check_version(record, version)
        if source is None:
            records = [_find_record(snapshot, id, record, property)]
        elif id is None and record is None and property is None:
            records = source_records(snapshot, source)
            taught = snapshot.pool.names_of(CITED + records[0].sample.source)
            store.append([name._replace(subject="") for name in taught])
        else:
            raise LabError("A source is retracted whole.", "For one of its rows, give $record alone.")
        change = transactions.log(store, "retract", counted(len(records), "record"), reason)
        store.append_records([replace(record, retracted=True) for record in records], change)
        after = Snapshot(store, snapshot.pool)
    return Retracted([build_outputs.entry(snapshot, record) for record in records], after.best())


def _find_record(
    snapshot: Snapshot,
    typed_id: object,
    record_number: int | None,
    name: str | None,
    *,
    about_synthesis: bool = False,
) -> Record:
    """Return the one live record that an id, a record's number and a property's `name` point to."""
    pool = snapshot.pool
    number = None if typed_id is None else pool.find(typed_id)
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
    records = _likeliest(records, about_synthesis=about_synthesis)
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
    """Return the live record of that number, which must be of `candidate` if one is named."""
    if number not in snapshot.versions:
        raise LabError(f"There is no record {number}.", "`lab history $all` lists the numbers.")
    record = snapshot.versions[number][-1]
    if record.retracted:
        raise LabError(f"Record {number} is already retracted.", "To bring it back, record it again.")
    if candidate not in (None, record.sample.candidate):
        label = snapshot.pool.subject(record.sample).label
        raise LabError(f"Record {number} is of {label}.", "Check the id and number.")
    return record


def _likeliest(records: list[Record], *, about_synthesis: bool) -> list[Record]:
    """Narrow a candidate's records to the kind that is meant: usually rates, or else failures and bands."""
    preferred: list[tuple[type, ...]] = [(Measurement,), (FailedSynthesis, BandEdges)]
    if about_synthesis:
        preferred = [(Synthesis, FailedSynthesis)]
    for kinds in preferred:
        if found := [record for record in records if isinstance(record, kinds)]:
            return found
    return records


def _of_property(snapshot: Snapshot, records: list[Record], name: str, label: str) -> list[Record]:
    """Return those of `records` that are of the property `name`, and refuse if there are none."""
    sought = read_name(
        name_and_unit(snapshot, checked_text(name, "property"))[0], known=bool(snapshot.problem.conditions)
    )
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
            f"{label} has no property {quoted(name)}. It has: {names}.", "`lab record $also` adds one."
        )
    return found


def _context(snapshot: Snapshot, record: Record) -> str:
    """Return what tells a record from its like: its day, its sample and any unusual conditions."""
    day = snapshot.changes[snapshot.first_change(record)].at[:10]
    return ", ".join(filter(None, [day, record.sample.name, build_outputs.unusual(snapshot, record)]))


def _remeasured(
    snapshot: Snapshot, old: Measurement, value: Typed, stated: Conditions, cycle: int | None
) -> Measurement:
    """Return a measurement with whichever of a new value, conditions and cycle were given."""
    new = old
    if value is not None:
        new = with_rate(old, read_value(snapshot.problem, value))
    if stated != Conditions():
        snapshot.problem.need_conditions()
    conditions = stated.over(old.conditions).beside(snapshot.standard)
    cycle = cycle or old.cycle
    if (conditions, cycle) == (old.conditions, old.cycle):
        return new
    return snapshot.judged(new, conditions=conditions, cycle=cycle)


def _check_correctable(old: Record, value: Typed, stated: Conditions, cycle: int | None) -> None:
    """Refuse a correction of something that this record, which is not a rate, does not have."""
    is_property = isinstance(old, Property)
    is_assayed = is_property and old.conditions != Conditions()
    if cycle:
        lacks = "cycle"
    elif stated != Conditions() and not is_assayed:
        lacks = "assay conditions"
    elif value is not None and not is_property:
        lacks = "value"
    else:
        return
    fix = "Give $recipe or $pxrd." if isinstance(old, Synthesis) else "Retract it and enter it again."
    raise LabError(f"Record {old.number} ({old}) is not a rate, and has no {lacks} to correct.", fix)


def _restated(snapshot: Snapshot, old: Property, value: Typed) -> Property:
    """Return a property with a new value, if one was given, in the unit that the campaign keeps it in."""
    if value is None:
        return old
    properties = Properties(snapshot)
    quantity = read_quantity(
        Named(old.quantity), checked_text(as_text(value), "value"), known=properties.has_known
    )
    new = properties.draft(quantity, old.sample, Conditions())
    return replace(old, **vars(quantity.reading), wavelength=new.wavelength or old.wavelength)


def _remade(snapshot: Snapshot, old: Record, recipe: str | None, pxrd: str | None) -> Record:
    """Return the record of a synthesis with a new recipe or PXRD. A blank one removes the old."""
    if not isinstance(old, Synthesis | FailedSynthesis) or (pxrd and not isinstance(old, Synthesis)):
        fix = "`lab history $properties` lists those that do, and `lab record` adds one."
        raise LabError(f"Record {old.number} ({old}) has no {'PXRD' if pxrd else 'recipe'} to correct.", fix)
    new: Synthesis | FailedSynthesis = old
    if recipe is not None:
        words = checked_text(recipe, "recipe")
        new = replace(new, recipe=recipe_of(snapshot, old.sample, words) if words else None)
    if isinstance(new, Synthesis) and pxrd is not None:
        seen = synthesis_of(snapshot, old.sample, "", checked_text(pxrd, "PXRD"))
        new = replace(new, grade=seen.grade if seen else None, reason=seen.reason if seen else "")
    if not str(new):
        raise LabError(f"That would leave record {old.number} empty.", "Retract it instead.")
    return new


def _moved(snapshot: Snapshot, record: Record, candidate: int) -> Record:
    """Return a record as one of another candidate, in the round that proposed that one."""
    if candidate == record.sample.candidate:
        return record
    if record.sample.source:
        raise LabError("Another lab's row goes by its structure.", "Retract it and import it again.")
    return snapshot.placed(replace(record, sample=record.sample._replace(candidate=candidate)), record.number)


def _companions(snapshot: Snapshot, old: Record, new: Record) -> tuple[list[Record], list[Record]]:
    """Return the other records of a result's sample that move with it, as moved, and those that stay.

    This applies when the result gets another id or sample name. What was entered with it shares its mistake,
    unless another result of that sample was entered too.
    """

    def is_result(record: Record) -> bool:
        return isinstance(record, FailedSynthesis) or (isinstance(record, Measurement) and record.cycle == 1)

    if new.sample == old.sample or not is_result(old):
        return [], []
    others = [
        record for record in snapshot.live if record.sample == old.sample and record.number != old.number
    ]
    together = [record for record in others if snapshot.first_change(record) == snapshot.first_change(old)]
    going = [] if any(map(is_result, together)) else together
    moved = [replace(record, sample=new.sample, round=new.round, proposal=new.proposal) for record in going]
    return moved, [record for record in others if record not in going and not is_result(record)]


def _on_left_behind(snapshot: Snapshot, old: Record, stayed: list[Record]) -> str:
    """Return the warning that names the records which did not move with a result."""
    listed = "; ".join(f"{record} (record {record.number})" for record in stayed[:LISTED])
    if len(stayed) > LISTED:
        listed += "; …"
    where = snapshot.pool.subject(old.sample).label
    if old.sample.name:
        where += f", sample {old.sample.name}"
    return f"Warning: left with {where}: {listed}. `lab amend --record N` moves each."
