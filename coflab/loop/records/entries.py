"""Turning a stored record of any kind into an `Entry`, which is how every result shows it."""

from coflab.domain.recipes import GRADES
from coflab.domain.records import (
    BandEdges,
    FailedSynthesis,
    Measurement,
    Property,
    QuickTest,
    Record,
    Synthesis,
)
from coflab.loop.build_outputs import prediction, scale
from coflab.loop.outputs.record_outputs import (
    Edges,
    Entry,
    Made,
    Measured,
    Origin,
    PropertyValue,
    Quick,
    Setback,
)
from coflab.loop.state.quick_tests import proposal_of
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.values.outcomes import Failure, outcome_of


def entry_of(snapshot: Snapshot, record: Record) -> Entry:
    """Return a record of any kind as `history` lists it."""
    change = snapshot.changes[snapshot.first_change(record)]
    sample = record.sample
    proposal = snapshot.proposals.get(record.proposal or 0)
    is_own = (proposal is None or proposal.own) and record.number not in snapshot.asked
    finding = str(record)
    measured = Measured()
    edges = setback = trait = quick = origin = setting = None
    match record:
        case Measurement():
            measured = _measured(snapshot, record)
        case BandEdges():
            edges = Edges(record.cb, record.vb, record.gap, record.computed)
        case Property():
            trait = PropertyValue(record.quantity, record.value, record.unit, record.wavelength)
        case QuickTest():
            tier = snapshot.tiers.get(record.tier)
            unit = tier.unit if tier else ""
            quick = Quick(record.tier, record.value, record.bound, unit)
            is_own = proposal_of(snapshot, record) is None
            if record.value is not None:
                finding = f"{record} {unit}".rstrip()
        case FailedSynthesis():
            outcome = outcome_of(Failure(record.reason, record.chemical))
            setback = Setback(outcome, record.reason, record.chemical)
    if sample.source:
        origin = Origin(sample.source, sample.doi, sample.unit)
    if snapshot.problem.conditions:
        setting = record.conditions
    # The prediction was of a first cycle under the standard conditions, and says nothing of other records.
    predicted_by = proposal if snapshot.counts(record) else None
    return Entry(
        candidate=snapshot.pool.subject(sample),
        record=record.number,
        kind=record.kind,
        finding=finding,
        measured=measured,
        edges=edges,
        setback=setback,
        trait=trait,
        quick=quick,
        made=_made(record),
        origin=origin,
        round=record.round,
        own=is_own,
        prediction=prediction(predicted_by),
        sample=sample.name,
        conditions=str(record.conditions),
        standard=snapshot.is_standard(record.conditions),
        setting=setting,
        note=record.note,
        by=record.made_by or change.who,
        recorded=change.at,
        measured_on=record.date,
        version=len(snapshot.versions[record.number]),
        scale=scale(snapshot.pool),
    )


def _measured(snapshot: Snapshot, run: Measurement) -> Measured:
    slip = None
    if snapshot.slips and run in snapshot.slips:
        is_held = snapshot.is_held(run)
        slip = "held" if is_held else "believed"
    return Measured(
        value=run.value,
        bound=run.bound,
        error=run.error,
        cycle=run.cycle,
        assay=run.assay,
        control=snapshot.control(run) or None,
        slip=slip,
    )


def _made(record: Record) -> Made | None:
    """Return how a sample was made and how it came out, if the record tells of that."""
    if isinstance(record, FailedSynthesis) and record.recipe:
        return Made(record.recipe, None)
    if not isinstance(record, Synthesis):
        return None
    if record.grade is None:
        return Made(record.recipe, None, record.reason)
    return Made(record.recipe, GRADES[record.grade], record.reason)


def unusual_conditions(snapshot: Snapshot, record: Record) -> str:
    """Return a measurement's conditions in words, or "" for the standard ones and for other records."""
    if isinstance(record, Measurement) and not snapshot.is_standard(record.conditions):
        return str(record.conditions)
    return ""
