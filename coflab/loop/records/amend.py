"""Correcting a record, always by appending a new version of it."""

from dataclasses import replace
from typing import Unpack

from coflab.arguments import ConditionWords, Id, Typed, checked_text, whole_number
from coflab.domain.conditions import Conditions
from coflab.domain.properties import Named, read_name, read_quantity
from coflab.domain.rates import Rate
from coflab.domain.records import BandEdges, FailedSynthesis, Measurement, Property, Record, Synthesis
from coflab.domain.spelling import as_text, quoted
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.objectives.property_records import Properties, name_and_unit
from coflab.loop.outputs.record_outputs import Recorded, Retracted
from coflab.loop.recipes.recipe_entry import recipe_of, synthesis_of
from coflab.loop.records import remarks
from coflab.loop.records.history import source_records
from coflab.loop.records.raw_readings import read_value
from coflab.loop.records.record import LAST_CYCLE, with_note
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import CITED
from coflab.sheets.values.conditions import parse_conditions
from coflab.wording import counted

LISTED = 20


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
    cycle = None if cycle is None else whole_number(cycle, "cycle", 1, LAST_CYCLE)
    with transactions.real().write() as (snapshot, store):
        snapshot.check_version(record, version)
        of_making = recipe is not None or pxrd is not None
        old = _one_record(snapshot, id, record, property, of_making=of_making)
        name = old.sample.name if sample is None else checked_text(sample, "sample name")
        note = old.note if note is None else checked_text(note, "note")
        new = replace(old, sample=old.sample._replace(name=name), note=note)
        if of_making:
            new = _remade(snapshot, new, recipe, pxrd)
        if isinstance(new, Measurement):
            if note != old.note and snapshot.problem.conditions and not plain_note:
                stated, cycle, _ = with_note(note, stated, cycle)
            rate = None if value is None else read_value(snapshot.problem, value)
            new = _remeasured(snapshot, new, rate, stated, cycle)
        elif (
            isinstance(new, Property)
            and not cycle
            and (stated == Conditions() or new.conditions != Conditions())
        ):
            new = _restated(snapshot, replace(new, conditions=stated.over(new.conditions)), value)
        elif value is not None or stated != Conditions() or cycle:
            lacks = "cycle" if cycle else "assay conditions" if stated != Conditions() else "value"
            fix = "Give $recipe or $pxrd." if isinstance(old, Synthesis) else "Retract it and enter it again."
            raise LabError(f"Record {old.number} ({old}) is not a rate, and has no {lacks} to correct.", fix)
        if move_to is not None and (number := snapshot.pool.find(move_to)) != old.sample.candidate:
            if old.sample.source:
                raise LabError("Another lab's row goes by its structure.", "Retract it and import it again.")
            new = snapshot.placed(replace(new, sample=new.sample._replace(candidate=number)), old.number)
        if new == old:
            raise LabError(
                f"That would leave record {old.number} as it is.", "Give the new value, note or conditions."
            )
        moved, stayed = _companions(snapshot, old, new)
        numbers = ", ".join(str(one.number) for one in [new, *moved])
        store.append_records([new, *moved], transactions.log(store, "amend", f"record {numbers}", reason))
        notes = remarks.settle(transactions, snapshot, store, [new, *moved], confirm=confirm)
        after = Snapshot(store, snapshot.pool)
    if isinstance(new, Measurement) and not new.sample.source:
        notes = remarks.on_record(snapshot, new) + notes
    if stayed:
        listed = "; ".join(f"{one} (record {one.number})" for one in stayed[:LISTED]) + "; …" * bool(
            stayed[LISTED:]
        )
        where = snapshot.pool.subject(old.sample).label + f", sample {old.sample.name}" * bool(
            old.sample.name
        )
        notes.append(f"Warning: left with {where}: {listed}. `lab amend --record N` moves each.")
    also = [listing.entry(after, one) for one in moved]
    return Recorded(listing.entry(after, new), after.best(), notes, was=str(old), also=also)


def _companions(snapshot: Snapshot, old: Record, new: Record) -> tuple[list[Record], list[Record]]:
    """The other facts of a result's sample, when it gets another id or name: as moved, and those that stay.

    What was entered with it shares its mistake, unless another result of that sample was entered too.
    """

    def is_result(one: Record) -> bool:
        return isinstance(one, FailedSynthesis) or (isinstance(one, Measurement) and one.cycle == 1)

    if new.sample == old.sample or not is_result(old):
        return [], []
    others = [one for one in snapshot.live if one.sample == old.sample and one.number != old.number]
    together = [one for one in others if snapshot.first_change(one) == snapshot.first_change(old)]
    going = [] if any(map(is_result, together)) else together
    moved = [replace(one, sample=new.sample, round=new.round, proposal=new.proposal) for one in going]
    return moved, [one for one in others if one not in going and not is_result(one)]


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
            records = [_one_record(snapshot, id, record, property)]
        elif id is None and record is None and property is None:
            records = source_records(snapshot, source)
            taught = snapshot.pool.names_of(CITED + records[0].sample.source)
            store.append([name._replace(subject="") for name in taught])
        else:
            raise LabError("A source is retracted whole.", "For one of its rows, give $record alone.")
        change = transactions.log(store, "retract", counted(len(records), "record"), reason)
        store.append_records([replace(record, retracted=True) for record in records], change)
        after = Snapshot(store, snapshot.pool)
    return Retracted([listing.entry(snapshot, record) for record in records], after.best())


def _remeasured(
    snapshot: Snapshot, old: Measurement, rate: Rate | None, stated: Conditions, cycle: int | None
) -> Measurement:
    if stated != Conditions():
        snapshot.problem.need_conditions()
    # The raw readings stay with the old version, whose value they gave.
    new = replace(old, **vars(rate), assay=None) if rate else old
    conditions, cycle = stated.over(old.conditions).beside(snapshot.standard), cycle or old.cycle
    if (conditions, cycle) == (old.conditions, old.cycle):
        return new
    return snapshot.judged(new, conditions=conditions, cycle=cycle)


def _restated(snapshot: Snapshot, old: Property, value: Typed) -> Property:
    if value is None:
        return old
    drafting = Properties(snapshot)
    quantity = read_quantity(
        Named(old.quantity), checked_text(as_text(value), "value"), known=drafting.has_known
    )
    new = drafting.draft(quantity, old.sample, Conditions())
    return replace(old, **vars(quantity.reading), wavelength=new.wavelength or old.wavelength)


def _remade(snapshot: Snapshot, old: Record, recipe: str | None, pxrd: str | None) -> Record:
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


def _of_property(snapshot: Snapshot, records: list[Record], name: str, label: str) -> list[Record]:
    wanted = read_name(
        name_and_unit(snapshot, checked_text(name, "property"))[0], known=bool(snapshot.problem.conditions)
    )
    stored = [one for one in records if isinstance(one, Property)]
    found: list[Record] = [
        one for one in stored if one.named.key == wanted.key and wanted.wavelength in (None, one.wavelength)
    ]
    if wanted.key in ("pxrd", "recipe", "synthesis"):
        found += [one for one in records if isinstance(one, Synthesis)]
    if not found:
        names = ", ".join(dict.fromkeys(str(one.named) for one in stored)) or "none"
        raise LabError(
            f"{label} has no property {quoted(name)}. It has: {names}.", "`lab record $also` adds one."
        )
    return found


def _one_record(
    snapshot: Snapshot,
    typed_id: object,
    record_number: int | None,
    name: str | None,
    *,
    of_making: bool = False,
) -> Record:
    pool = snapshot.pool
    number = None if typed_id is None else pool.find(typed_id)
    if record_number is not None:
        if record_number not in snapshot.versions:
            raise LabError(f"There is no record {record_number}.", "`lab history $all` lists the numbers.")
        record = snapshot.versions[record_number][-1]
        if record.retracted:
            raise LabError(
                f"Record {record_number} is already retracted.", "To bring it back, record it again."
            )
        if number not in (None, record.sample.candidate):
            name = pool.subject(record.sample).label
            raise LabError(f"Record {record_number} is of {name}.", "Check the id and number.")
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
    # Unless told otherwise, a rate is meant, or else a failure or bands.
    usual: list[tuple[type, ...]] = [(Measurement,), (FailedSynthesis, BandEdges)]
    kinds = [(Synthesis, FailedSynthesis)] if of_making else usual
    records = next(
        filter(None, ([one for one in records if isinstance(one, kind)] for kind in kinds)), records
    )
    if not records:
        raise LabError(f"{pool.label(number)} has no live record.", "`lab history` lists those that do.")
    if len(records) > 1:
        listed = "".join(f"\n  record {r.number}: {r} ({_context(snapshot, r)})" for r in records[:LISTED])
        raise LabError(
            f"{pool.label(number)} has {len(records)} records:{listed}.", "Say which with $record N."
        )
    return records[0]


def _context(snapshot: Snapshot, record: Record) -> str:
    day = snapshot.changes[snapshot.first_change(record)].at[:10]
    return ", ".join(filter(None, [day, record.sample.name, listing.unusual(snapshot, record)]))
