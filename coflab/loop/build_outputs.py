"""Turns a snapshot's stored records and proposals into the typed results of `loop.outputs`."""

from dataclasses import replace

from coflab.chem.linking.linkages import UNIT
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
from coflab.loop.outputs.round_outputs import Aim, Awaited, Chosen
from coflab.loop.recipes import house_recipes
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
    return About(
        **vars(scale(pool)),
        campaign=pool.setup.identity,
        library=pool.setup.library,
        molecules={role: len(monomers) for role, monomers in pool.by_role.items() if role != UNIT},
        maximize=problem.objective.maximize,
        conditions=str(snapshot.standard) if problem.conditions else None,
    )


def entry(snapshot: Snapshot, record: Record) -> Entry:
    """Return a record of any kind as `history` lists it."""
    change = snapshot.changes[snapshot.first_change(record)]
    sample = record.sample
    proposal = snapshot.proposals.get(record.proposal or 0)
    measured = Measured()
    edges = setback = trait = quick = made = None
    is_own = (proposal is None or proposal.own) and record.number not in snapshot.asked
    match record:
        case Measurement():
            control = snapshot.control(record) or None
            measured = Measured(
                value=record.value,
                bound=record.bound,
                error=record.error,
                cycle=record.cycle,
                assay=record.assay,
                control=control,
            )
            if snapshot.slips and record in snapshot.slips:
                measured = replace(measured, slip="held" if snapshot.is_held(record) else "believed")
        case BandEdges():
            edges = Edges(record.cb, record.vb, record.gap, record.computed)
        case Property():
            trait = PropertyValue(record.quantity, record.value, record.unit, record.wavelength)
        case QuickTest():
            tier = snapshot.tiers.get(record.tier)
            quick = Quick(record.tier, record.value, record.bound, tier.unit if tier else "")
            is_own = proposal_of(snapshot, record) is None
        case Synthesis():
            made = Made(record.recipe, None if record.grade is None else GRADES[record.grade], record.reason)
        case FailedSynthesis():
            made = Made(record.recipe, None) if record.recipe else None
            setback = Setback(
                outcome_of(Failure(record.reason, record.chemical)), record.reason, record.chemical
            )
    return Entry(
        candidate=snapshot.pool.subject(sample),
        record=record.number,
        kind=record.kind,
        finding=f"{record} {quick.quick_unit}".rstrip()
        if quick and quick.quick_value is not None
        else str(record),
        measured=measured,
        edges=edges,
        setback=setback,
        trait=trait,
        quick=quick,
        made=made,
        origin=Origin(sample.source, sample.doi, sample.unit) if sample.source else None,
        round=record.round,
        own=is_own,
        prediction=prediction(proposal if snapshot.counts(record) else None),
        sample=sample.name,
        conditions=str(record.conditions),
        standard=snapshot.is_standard(record.conditions),
        setting=record.conditions if snapshot.problem.conditions else None,
        note=record.note,
        by=record.made_by or change.who,
        recorded=change.at,
        measured_on=record.date,
        version=len(snapshot.versions[record.number]),
        scale=scale(snapshot.pool),
    )


def unusual(snapshot: Snapshot, record: Record) -> str:
    """Return a measurement's conditions in words, or "" for the standard ones and for other records."""
    if isinstance(record, Measurement) and not snapshot.is_standard(record.conditions):
        return str(record.conditions)
    return ""


def prediction(proposal: Proposal | Task | None) -> Prediction:
    """Return the prediction that was stored with a proposal, or an empty one if there is no proposal."""
    return Prediction(proposal.predicted, proposal.low, proposal.high) if proposal else Prediction()


def proposed(pool: Pool, proposal: Proposal | Task) -> Proposed:
    """Return a stored proposal or task, with its candidate described."""
    return Proposed(
        candidate=pool.candidate(proposal.candidate),
        prediction=prediction(proposal),
        availability=proposal.availability if isinstance(proposal, Proposal) else None,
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


def chosen(snapshot: Snapshot, proposal: Proposal, aim: Aim) -> Chosen:
    """Return one proposal of a new batch, with its aim and the recipe to start from."""
    pool = snapshot.pool
    # A pool may have a column called "score", which then keeps its key.
    taken = vars(aim).keys() & set(pool.problem.inputs) - {"tier"}
    aim = replace(aim, **dict.fromkeys(taken))
    making = house_recipes.making(snapshot, proposal.candidate)
    return Chosen(**vars(proposed(pool, proposal)), aim=aim, making=making)
