"""A record as the fields that a person can correct, in the words that they would type.

A form is filled in from these, two corrections are merged by them, and the history says which changed.
"""

from dataclasses import replace
from math import isclose

from coflab.domain.conditions import NO_AGENT, Conditions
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
from coflab.loop.records.raw_readings import RAW_FIELDS, as_typed
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.values.outcomes import CHEMICAL, OUTCOMES
from coflab.wording import exact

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


def called(field: str) -> str:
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
        if loading_follows(record):
            fields["loading"] = ""
    subject = ""
    if record.sample.candidate:
        subject = snapshot.pool.label(record.sample.candidate)
    return fields | {"move_to": subject, "sample": record.sample.name, "note": record.note}


def loading_follows(record: Record) -> bool:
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
    return {band: _number(getattr(record, band)) for band in BANDS} | {"ph": _number(record.conditions.ph)}


def _condition_fields(conditions: Conditions) -> dict[str, str]:
    agent = conditions.liquid
    if conditions.agent == NO_AGENT:
        agent = NO_AGENT
    stated = {
        "agent": agent,
        "gas": conditions.gas,
        "ph": _number(conditions.ph),
        "light": conditions.light,
        "loading": _number(conditions.loading),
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


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return exact(value)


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
        f"{called(name)} {old[name] or NOTHING} → {new[name] or NOTHING}".lstrip()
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
