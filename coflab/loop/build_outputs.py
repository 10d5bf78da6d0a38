"""Turns a snapshot's stored records and proposals into the typed results of `loop.outputs`."""

from dataclasses import replace

from coflab.chem.linkages import UNIT
from coflab.db.rows import Proposal, QuickProposal, Task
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
from coflab.loop import recipes
from coflab.loop.outputs.common import About, Prediction, Proposed, Scale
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
from coflab.loop.outputs.round_outputs import Awaited, Chosen, PickDetails
from coflab.loop.state.quick_tests import proposal_of
from coflab.loop.state.snapshot import Snapshot
from coflab.pool.base import Pool
from coflab.sheets.values.outcomes import Failure, outcome_of


def scale(pool: Pool) -> Scale:
    """Return the unit and the other facts that any value of this pool is shown with."""
    return Scale(pool.problem.objective.unit, pool.setup.simulated, pool.problem)


def about(snapshot: Snapshot) -> About:
    """Return the facts that describe the campaign as a whole."""
    pool, problem = snapshot.pool, snapshot.problem
    conditions = None
    if problem.conditions:
        conditions = str(snapshot.standard)
    return About(
        **vars(scale(pool)),
        campaign=pool.setup.identity,
        library=pool.setup.library,
        molecules={role: len(monomers) for role, monomers in pool.by_role.items() if role != UNIT},
        maximize=problem.objective.maximize,
        conditions=conditions,
    )


def entry(snapshot: Snapshot, record: Record) -> Entry:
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


def unusual(snapshot: Snapshot, record: Record) -> str:
    """Return a measurement's conditions in words, or "" for the standard ones and for other records."""
    if isinstance(record, Measurement) and not snapshot.is_standard(record.conditions):
        return str(record.conditions)
    return ""


def prediction(proposal: Proposal | Task | None) -> Prediction:
    """Return the prediction that was stored with a proposal, or an empty one if there is no proposal."""
    if proposal:
        return Prediction(proposal.predicted, proposal.low, proposal.high)
    return Prediction()


def proposed(pool: Pool, proposal: Proposal | Task) -> Proposed:
    """Return a stored proposal or task, with its candidate described."""
    availability = None
    if isinstance(proposal, Proposal):
        availability = proposal.availability
    return Proposed(
        candidate=pool.candidate(proposal.candidate),
        prediction=prediction(proposal),
        availability=availability,
        reason=proposal.reason,
        round=proposal.round,
        simulated=pool.setup.simulated,
        number=proposal.candidate,
    )


def awaited(pool: Pool, work: Proposal | Task | QuickProposal) -> Awaited:
    """Return a pending proposal, task or quick test, with the kind of work that it asks for."""
    if isinstance(work, QuickProposal):
        asked = Task(work.id, work.round, work.candidate, sample="", kind="quick test", reason=work.reason)
        return replace(awaited(pool, asked), details=work.tier)
    shared = vars(proposed(pool, work))
    if isinstance(work, Task):
        return Awaited(
            **shared, kind=work.kind, sample=work.sample, details=str(work.recipe or work.conditions)
        )
    return Awaited(**shared, kind="synthesis", sample="", details="")


def barred_notes(snapshot: Snapshot) -> list[str]:
    """Return a note that names the pending work whose candidates are excluded, if there is any."""
    names = []
    for barred in snapshot.barred:
        work = awaited(snapshot.pool, barred)
        what = f"{work.kind} {work.sample}".rstrip()
        names.append(f"{work.candidate.label} ({what})")
    if not names:
        return []
    named = ", ".join(names)
    return [
        f"Excluded but still pending, and left off the bench sheet: {named}. Cancel them with `lab cancel`."
    ]


def chosen(snapshot: Snapshot, proposal: Proposal, details: PickDetails) -> Chosen:
    """Return one proposal of a new batch, with its aim and the recipe to start from."""
    pool = snapshot.pool
    # A pool may have a column called "score", which then keeps its key.
    taken = vars(details).keys() & set(pool.problem.inputs) - {"tier"}
    details = replace(details, **dict.fromkeys(taken))
    synthesis_notes = recipes.recipe_advice(snapshot, proposal.candidate)
    return Chosen(**vars(proposed(pool, proposal)), details=details, synthesis_notes=synthesis_notes)
