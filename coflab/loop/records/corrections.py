"""The fields of a record that a person can correct, and merging a correction with those that others made.

`corrected` applies a correction, and `merged` does so to a record that may have changed meanwhile.
`fields_of` gives a record's fields as text: a form is filled in from them, two corrections are merged by
them, and the history says which of them changed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import isclose
from typing import Any, NamedTuple, TypeVar

from coflab.arguments import checked_text, whole_number
from coflab.domain.conditions import NO_AGENT, Conditions
from coflab.domain.properties import Named, read_quantity
from coflab.domain.records import (
    BANDS,
    BandEdges,
    FailedSynthesis,
    Measurement,
    Property,
    QuickTest,
    Record,
    Scan,
    Synthesis,
)
from coflab.domain.spelling import as_text, quoted
from coflab.errors import Conflict, LabError
from coflab.loop.records import quick_records
from coflab.loop.records.new_records import Properties, recipe_of, synthesis_of, with_rate
from coflab.loop.records.raw_readings import (
    RAW_FIELDS,
    Raw,
    Reading,
    as_left_out,
    as_list,
    as_typed,
    curves_of,
    reworked,
    work_out,
)
from coflab.loop.records.record import LAST_CYCLE, with_note
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.values.assay_conditions import CONDITIONS, parse_conditions
from coflab.sheets.values.outcomes import CHEMICAL, OUTCOMES, parse_outcome
from coflab.sheets.values.potentials import parse_bands
from coflab.wording import exact, exact_or_blank

# What was typed for each field that is to change, by the name of its argument. A blank clears the field.
Changes = Mapping[str, Any]
Made = TypeVar("Made", Synthesis, FailedSynthesis)

RATE_FIELDS = ("value", *RAW_FIELDS)
# The arguments that have no field of their own, and the fields that they bear on.
_BEARS_ON = {"agent_fraction": ("agent",), "reference": ("cb", "vb"), "dilution": ("dilution", "made")}
# The attributes of `Conditions` that an argument stands for, where there are several.
_ATTRIBUTES = {
    "agent": ("agent", "agent_fraction", "agent_molarity"),
    "agent_fraction": ("agent", "agent_fraction", "agent_molarity"),
    "gas": ("o2_fraction", "co2_fraction"),
    "cocatalyst": ("cocatalyst", "cocatalyst_wt"),
}

NOTHING = "(none)"
# What a message calls a field, where that is not its name.
_CALLED = {
    "move_to": "id",
    "made": "readings",
    "leave_out": "left out",
    "pxrd": "PXRD",
    "ph": "pH",
    "cb": "CB",
    "vb": "VB",
    "other": "other conditions",
}


class Corrected(NamedTuple):
    """The new version of a record, with notes for the user."""

    record: Record
    notes: Sequence[str] = ()


class Clash(NamedTuple):
    """A field that two people changed in different ways."""

    field: str
    theirs: str
    mine: str
    inputs: tuple[str, ...]  # The arguments that stand or fall with it.

    @property
    def called(self) -> str:
        """What a message calls the field."""
        return _field_in_words(self.field)


class EditConflict(Conflict):
    """A correction met someone else's of the same fields, or a retraction."""

    def __init__(self, cause: object = "", fix: object = "", clashes: Sequence[Clash] = ()) -> None:
        super().__init__(cause, fix)
        self.clashes = clashes


def merged(snapshot: Snapshot, now: Record, version: int, changes: Changes, *, plain_note: bool) -> Corrected:
    """Apply `changes`, which were typed with that `version` in view, to the record as it is `now`.

    Only the fields that differ from that version count as changed, so whatever others have changed since
    stays. If both changed one field, each in their own way, this raises `EditConflict`.
    """
    seen = version_of(snapshot, now.number, version)
    if seen is now:
        return corrected(snapshot, now, changes, plain_note=plain_note)
    mine = corrected(snapshot, seen, changes, plain_note=plain_note).record
    others = meanwhile(snapshot, now.number, version)
    if clashes := find_clashes(snapshot, seen, mine, now):
        both = "; ".join(
            f"the {clash.called} is now {quoted(clash.theirs)}, and you gave {quoted(clash.mine)}"
            for clash in clashes
        )
        latest = len(snapshot.versions[now.number])
        raise EditConflict(
            f"{others} Nothing was stored, because {both}.",
            f"Give only what you want changed, with $version {latest}.",
            clashes,
        )
    touched = _changed(fields_of(snapshot, seen), fields_of(snapshot, mine))
    own = {name: typed for name, typed in changes.items() if touched & {*_BEARS_ON.get(name, [name])}}
    if _readings(mine) != _readings(seen):  # Half of an assay, or of a rate and its vessel, is no use.
        own |= {name: changes[name] for name in RATE_FIELDS if name in changes}
    if not own.keys() & {"cb", "vb"}:
        own.pop("reference", None)
    new, notes = corrected(snapshot, now, own, plain_note=plain_note)
    return Corrected(new, [others, *notes])


def version_of(snapshot: Snapshot, number: int, version: int) -> Record:
    """Return one version of a record, counted from 1."""
    versions = snapshot.versions[number]
    return versions[whole_number(version, "version", 1, len(versions)) - 1]


def meanwhile(snapshot: Snapshot, number: int, version: int) -> str:
    """Say who has done what to a record since that `version` of it."""
    versions = snapshot.versions[number][version - 1 :]
    sentences = []
    for before, record in pairwise(versions):
        change = snapshot.changes[record.change]
        if record.retracted:
            sentence = f"{change.who} has retracted record {number} meanwhile"
        else:
            sentence = f"{change.who} has changed record {number} meanwhile: "
            sentence += difference(snapshot, before, record)
        if change.why:
            sentence += f" ({change.why})"
        sentences.append(f"{sentence}.")
    return " ".join(sentences)


def find_clashes(snapshot: Snapshot, seen: Record, mine: Record, now: Record) -> list[Clash]:
    """Return the fields in which `mine` and `now` differ both from the version `seen` and from each other."""
    base, ours, theirs = (fields_of(snapshot, record) for record in (seen, mine, now))
    we_changed, they_changed = _changed(base, ours), _changed(base, theirs)
    differing = _changed(ours, theirs)
    clashing = we_changed & they_changed & differing
    clashes = []
    # Once one side has another number of readings, or none, the fields of the two rates no longer line up.
    is_reshaped = not _readings(seen) == _readings(mine) == _readings(now)
    all_touch_rate = all(changed & {*RATE_FIELDS} for changed in (we_changed, they_changed, differing))
    if is_reshaped and all_touch_rate:
        clashes.append(Clash("value", theirs=str(now), mine=str(mine), inputs=RATE_FIELDS))
        clashing -= {*RATE_FIELDS}
    return clashes + [
        Clash(name, theirs=theirs.get(name) or NOTHING, mine=ours.get(name) or NOTHING, inputs=(name,))
        for name in sorted(clashing)
    ]


def _changed(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    return {name for name in before.keys() | after.keys() if before.get(name, "") != after.get(name, "")}


def _readings(record: Record) -> int:
    """Return how many raw readings a record has."""
    if isinstance(record, Measurement) and record.assay:
        return len(record.assay.minutes)
    return 0


def corrected(snapshot: Snapshot, old: Record, changes: Changes, *, plain_note: bool = False) -> Corrected:
    """Return a record with these fields changed, and no others but what follows from them."""
    _check_correctable(snapshot, old, changes)
    name = checked_text(changes.get("sample", old.sample.name), "sample name")
    note = checked_text(changes.get("note", old.note), "note")
    new = replace(old, sample=old.sample._replace(name=name), note=note)
    notes: Sequence[str] = ()
    match new:
        case Measurement():
            note_to_read = ""
            if note != old.note and snapshot.problem.conditions and not plain_note:
                note_to_read = note
            new, notes = _remeasured(snapshot, new, changes, note_to_read)
        case Property():
            new = _restated(snapshot, new, changes)
        case QuickTest() if "value" in changes:
            new = quick_records.corrected(snapshot, new, changes["value"])
        case BandEdges():
            new = _with_bands(new, changes)
        case Synthesis():
            new = _regraded(snapshot, _with_recipe(snapshot, new, changes), changes)
        case FailedSynthesis():
            new = _with_outcome(_with_recipe(snapshot, new, changes), changes)
    if "move_to" in changes:
        new = _moved(snapshot, new, snapshot.pool.find(changes["move_to"]))
    return Corrected(new, notes)


def _check_correctable(snapshot: Snapshot, old: Record, changes: Changes) -> None:
    """Refuse a correction of something that this kind of record does not have."""
    allowed = set(fields_of(snapshot, old))
    if isinstance(old, Measurement):
        allowed |= {*RAW_FIELDS, *CONDITIONS}
    if "agent" in allowed:
        allowed.add("agent_fraction")
    if isinstance(old, BandEdges):
        allowed.add("reference")
    if not (lacking := [name for name in changes if name not in allowed]):
        return
    if lacking[0] in CONDITIONS:
        lacks = "assay conditions"
    else:
        lacks = _field_in_words(lacking[0])
    fixes: dict[type, str] = {
        Synthesis: "Give $recipe or $pxrd.",
        FailedSynthesis: "Give $outcome or $recipe. If it did not fail, retract it and record the result.",
        BandEdges: "Give $cb, $vb or $gap.",
    }
    fix = fixes.get(type(old), "Name another with $record, or add one with `lab record`.")
    raise LabError(f"Record {old.number} ({old}) has no {lacks} to correct.", fix)


def reread(snapshot: Snapshot, old: Measurement, changes: Changes) -> Reading | None:
    """Return the rate that a corrected value or raw assay gives, or None if neither is corrected."""
    typed = {name: as_list(changes[name]) for name in RAW_FIELDS if name in changes}
    if "leave_out" in changes:
        typed["leave_out"] = as_left_out(changes["leave_out"])
    if not typed and "value" not in changes:
        return None
    if old.assay and "value" not in changes:
        return reworked(snapshot, old.assay, typed)
    raw = Raw(**typed)
    if "value" not in changes and not raw.has_readings:
        cause = f"Record {old.number} was entered as a finished rate, so it has no raw assay to correct."
        raise LabError(cause, "Give the right value, or the right $loading.")
    return work_out(snapshot.problem, curves_of(snapshot), changes.get("value"), raw)


def _remeasured(snapshot: Snapshot, old: Measurement, changes: Changes, note: str) -> Corrected:
    """Return a measurement with a new rate, conditions or cycle. The `note` may give those too."""
    stated, cycle, notes = _stated_run(snapshot, changes, note)
    conditions = _conditions(snapshot, old, changes, stated)

    new = old
    loading = None
    if old.assay and "loading" in changes:
        loading = old.assay.loading
    if reading := reread(snapshot, old, changes):
        new = with_rate(old, reading.rate, reading.assay)
        notes += reading.notes
        if old.assay and not new.assay:
            notes.append("The value takes the place of the raw assay, which stays in the history.")
        if reading.loading and (_loading_follows(old) or not old.assay or "loading" in changes):
            loading = reading.loading
        elif reading.loading and changes.keys() & {"mass", "volume"}:
            notes.append(
                f"The loading was stated apart, and stays at {conditions.loading:g} g/L. "
                f"The mass and volume give {reading.loading:.3g} g/L."
            )
    if loading and stated.loading is None and snapshot.problem.conditions:
        conditions = replace(conditions, loading=loading)

    cycle = cycle or old.cycle
    if (conditions, cycle) != (old.conditions, old.cycle):
        new = snapshot.judged(new, conditions=conditions, cycle=cycle)
    return Corrected(new, notes)


def _stated_run(snapshot: Snapshot, changes: Changes, note: str) -> tuple[Conditions, int | None, list[str]]:
    """Return the conditions and the cycle that a correction or its `note` states, and notes for the user."""
    stated = parse_conditions(**{name: changes.get(name) for name in CONDITIONS})
    cycle = None
    if "cycle" in changes:
        cycle = whole_number(changes["cycle"], "cycle", 1, LAST_CYCLE)
    notes: list[str] = []
    if note:
        stated, cycle, notes = with_note(note, stated, cycle)
    if stated != Conditions():
        snapshot.problem.need_conditions()
    return stated, cycle, notes


def _conditions(snapshot: Snapshot, old: Record, changes: Changes, stated: Conditions) -> Conditions:
    """Return a record's conditions with the `stated` ones. A blank one is as if it had never been stated."""
    unstated = snapshot.standard
    if old.sample.source:  # Our standard says nothing of another lab's assay.
        unstated = Conditions()
    cleared = [name for name in CONDITIONS if name in changes and not as_text(changes[name]).strip()]
    if "other" in changes:  # It is one field, so that a condition can be taken out of it.
        cleared.append("other")
    attributes = [attribute for name in cleared for attribute in _ATTRIBUTES.get(name, [name])]
    kept = replace(old.conditions, **{attribute: getattr(unstated, attribute) for attribute in attributes})
    return stated.over(kept).beside(snapshot.standard)


def _restated(snapshot: Snapshot, old: Property, changes: Changes) -> Property:
    """Return a property with any new conditions and value, in the unit that the campaign keeps it in."""
    if changes.keys() & {*CONDITIONS}:
        stated = parse_conditions(**{name: changes.get(name) for name in CONDITIONS})
        old = replace(old, conditions=_conditions(snapshot, old, changes, stated))
    if "value" not in changes:
        return old
    properties = Properties(snapshot)
    text = checked_text(as_text(changes["value"]), "value")
    quantity = read_quantity(Named(old.quantity), text, known=properties.has_known)
    new = properties.draft(quantity, old.sample, Conditions())
    return replace(old, **vars(quantity.reading), wavelength=new.wavelength or old.wavelength)


def _with_bands(old: BandEdges, changes: Changes) -> BandEdges:
    """Return band edges with those that were typed, which are against `reference`. The rest stay."""
    typed = {band: as_text(changes[band]).strip() for band in BANDS if band in changes}
    if "reference" in changes and not (typed.get("cb") or typed.get("vb")):
        raise LabError("The stored edges are against NHE already.", "Give $cb or $vb with their $reference.")
    if not typed and "ph" not in changes:
        return old
    ph = changes.get("ph", old.conditions.ph)
    levels: dict[str, Any] = {band: getattr(old, band) for band in BANDS}
    levels |= dict.fromkeys(typed, None)  # A band that was typed blank stays cleared.
    if any(typed.values()):
        cb, vb, gap = map(typed.get, BANDS)
        given = parse_bands(
            cb=cb, vb=vb, gap=gap, reference=changes.get("reference"), ph=ph, computed=old.computed
        )
        levels |= {band: getattr(given, band) for band in typed if typed[band]}
        if given.ph is not None:
            ph = given.ph
    new = parse_bands(**levels, reference="NHE", ph=ph, computed=old.computed)
    return replace(old, **levels, conditions=replace(old.conditions, ph=new.ph))


def _with_recipe(snapshot: Snapshot, old: Made, changes: Changes) -> Made:
    if "recipe" not in changes:
        return old
    words = checked_text(changes["recipe"], "recipe")
    if not words:
        return replace(old, recipe=None)
    return replace(old, recipe=recipe_of(snapshot, old.sample, words))


def _regraded(snapshot: Snapshot, old: Synthesis, changes: Changes) -> Synthesis:
    new = old
    if "pxrd" in changes:
        seen = synthesis_of(snapshot, old.sample, "", checked_text(changes["pxrd"], "PXRD"))
        if seen:
            new = replace(old, grade=seen.grade, reason=seen.reason)
        else:
            new = replace(old, grade=None, reason="")
    if not str(new):
        raise LabError(f"That would leave record {old.number} empty.", "Retract it instead.")
    return new


def _with_outcome(old: FailedSynthesis, changes: Changes) -> FailedSynthesis:
    """Return a failure with a named outcome. The chemist's own words for the old one go into the note."""
    if "outcome" not in changes:
        return old
    failure = parse_outcome(checked_text(changes["outcome"], "outcome"))
    note = old.note
    if old.reason not in OUTCOMES:
        note = "; ".join(filter(None, [old.reason, note]))
    return replace(old, reason=failure.reason, chemical=failure.chemical, note=note)


def _moved(snapshot: Snapshot, record: Record, candidate: int) -> Record:
    """Return a record as one of another candidate, in the round that proposed that one."""
    if candidate == record.sample.candidate:
        return record
    if record.sample.source:
        raise LabError("Another lab's row goes by its structure.", "Retract it and import it again.")
    moved = replace(record, sample=record.sample._replace(candidate=candidate))
    if isinstance(moved, QuickTest):
        return quick_records.placed(snapshot, moved, record.number)
    return snapshot.placed(moved, record.number)


def _field_in_words(field: str) -> str:
    """Return what a message calls a field."""
    return _CALLED.get(field, field)


def fields_of(snapshot: Snapshot, record: Record) -> dict[str, str]:
    """Return each field that this kind of record has, under the name of the argument that amends it.

    What follows from other fields is blank: a raw assay's rate, and the loading that its mass gives.
    """
    fields = _finding_fields(record)
    is_assayed = isinstance(record, Measurement) or (
        isinstance(record, Property) and record.conditions != Conditions()
    )
    if is_assayed and snapshot.problem.conditions:
        fields |= _condition_fields(record.conditions)
        if _loading_follows(record):
            fields["loading"] = ""
    subject = ""
    if record.sample.candidate:
        subject = snapshot.pool.label(record.sample.candidate)
    return fields | {"move_to": subject, "sample": record.sample.name, "note": record.note}


def _loading_follows(record: Record) -> bool:
    """Return whether a record's loading is that of its raw assay, and was not stated apart from it."""
    if not (isinstance(record, Measurement) and record.assay):
        return False
    return record.conditions.loading is None or isclose(record.conditions.loading, record.assay.loading)


def _finding_fields(record: Record) -> dict[str, str]:
    match record:
        case Measurement():
            if record.assay:
                found = {"value": "", **as_typed(record.assay)}
            else:
                found = {"value": _value(record)}
            return found | {"cycle": str(record.cycle)}
        case Property():
            return {"value": _value(record)}
        case QuickTest():
            return {"value": record.result}
        case Synthesis():
            return {"recipe": str(record.recipe or ""), "pxrd": record.reason}
        case FailedSynthesis():
            is_named = record.reason in OUTCOMES and record.chemical == (record.reason in CHEMICAL)
            outcome = record.reason if is_named else str(record)
            return {"outcome": outcome, "recipe": str(record.recipe or "")}
        case Scan():
            return {}
    assert isinstance(record, BandEdges)
    return {band: exact_or_blank(getattr(record, band)) for band in BANDS} | {
        "ph": exact_or_blank(record.conditions.ph)
    }


def _condition_fields(conditions: Conditions) -> dict[str, str]:
    agent = conditions.liquid
    if conditions.agent == NO_AGENT:
        agent = NO_AGENT
    stated = {
        "agent": agent,
        "gas": conditions.gas,
        "ph": exact_or_blank(conditions.ph),
        "light": conditions.light,
        "loading": exact_or_blank(conditions.loading),
        "cocatalyst": conditions.promoter,
        "water": conditions.water,
        "other": conditions.other,
    }
    return {name: words or "" for name, words in stated.items()}


def _value(record: Measurement | Property) -> str:
    text = exact(record.value, record.bound)
    if record.error:
        text += f" ± {exact(record.error)}"
    return text


def difference(snapshot: Snapshot, before: Record | None, record: Record) -> str:
    """Say what a version of a record changed from the one `before` it."""
    if record.retracted:
        return f"{record} retracted"
    if before is None:
        return str(record)
    if isinstance(record, Scan) and record.result != getattr(before, "result", None):
        return f"{record} confirmed, as record {record.result}"
    old, new = _aspects(snapshot, before), _aspects(snapshot, record)
    changed = [
        f"{_field_in_words(name)} {old[name] or NOTHING} → {new[name] or NOTHING}".lstrip()
        for name in old
        if old[name] != new[name]
    ]
    if before.retracted:
        changed.insert(0, f"{before} restored")
    return "; ".join(changed) or "raw readings changed"


def _aspects(snapshot: Snapshot, record: Record) -> dict[str, object]:
    """Return what the history compares between two versions. The finding itself goes under a blank name."""
    fields = fields_of(snapshot, record)
    error = getattr(record, "error", None)
    if isinstance(record, Measurement) and record.assay:
        error = None  # It follows from the readings.
    recipe = None  # That of a synthesis is part of its finding.
    if isinstance(record, FailedSynthesis):
        recipe = fields["recipe"]
    return {
        "": str(record),
        "move_to": fields["move_to"],
        **{name: fields.get(name) for name in RAW_FIELDS},
        "error": error,
        "conditions": str(replace(record.conditions, loading=None)),
        "loading": record.conditions.loading and f"{record.conditions.loading:.4g} g/L",
        "sample": fields["sample"],
        "cycle": fields.get("cycle"),
        "recipe": recipe,
        "note": fields["note"],
    }
