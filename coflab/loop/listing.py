"""A snapshot's records and proposals, as results show them."""

from dataclasses import replace

from coflab.chem.linking.linkages import UNIT
from coflab.db.rows import Proposal, Task
from coflab.domain.recipes import GRADES
from coflab.domain.records import BandEdges, FailedSynthesis, Measurement, Property, Record, Synthesis
from coflab.loop.outputs.common import About, Prediction, Proposed, Scale
from coflab.loop.outputs.record_outputs import Edges, Entry, Made, Measured, Origin, Setback, Trait
from coflab.loop.outputs.round_outputs import Aim, Awaited, Chosen
from coflab.loop.recipes import house_recipes
from coflab.loop.state.snapshot import Snapshot
from coflab.pool.base import Pool
from coflab.sheets.values.outcomes import Failure, outcome_of


def scale(pool: Pool) -> Scale:
    return Scale(pool.problem.objective.unit, pool.setup.simulated, pool.problem)


def about(snapshot: Snapshot) -> About:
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
    change, sample = snapshot.changes[snapshot.first_change(record)], record.sample
    proposal = snapshot.proposals.get(record.proposal or 0)
    measured, edges, setback, trait, made = Measured(), None, None, None, None
    match record:
        case Measurement():
            control = snapshot.control(record) or None
            measured = Measured(record.value, record.bound, record.error, record.cycle, record.assay, control)
            if snapshot.slips and record in snapshot.slips:
                measured = replace(measured, slip="held" if snapshot.is_held(record) else "believed")
        case BandEdges():
            edges = Edges(record.cb, record.vb, record.gap, record.computed)
        case Property():
            trait = Trait(record.quantity, record.value, record.unit, record.wavelength)
        case Synthesis():
            made = Made(record.recipe, None if record.grade is None else GRADES[record.grade])
        case FailedSynthesis():
            made = Made(record.recipe, None) if record.recipe else None
            setback = Setback(
                outcome_of(Failure(record.reason, record.chemical)), record.reason, record.chemical
            )
    return Entry(
        snapshot.pool.subject(sample),
        record.number,
        record.kind,
        str(record),
        measured,
        edges,
        setback,
        trait,
        made,
        origin=Origin(sample.source, sample.doi, sample.unit) if sample.source else None,
        round=record.round,
        own=(proposal is None or proposal.own) and record.number not in snapshot.asked,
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
    """The conditions of a measurement, unless they are the standard ones."""
    return str(record.conditions) * (
        isinstance(record, Measurement) and not snapshot.is_standard(record.conditions)
    )


def prediction(proposal: Proposal | Task | None) -> Prediction:
    return Prediction(proposal.predicted, proposal.low, proposal.high) if proposal else Prediction()


def proposed(pool: Pool, proposal: Proposal | Task) -> Proposed:
    ease = proposal.availability if isinstance(proposal, Proposal) else None
    number, terms = proposal.candidate, (ease, proposal.reason, proposal.round)
    return Proposed(pool.candidate(number), prediction(proposal), *terms, pool.setup.simulated, number)


def awaited(pool: Pool, work: Proposal | Task) -> Awaited:
    said = ("synthesis", "", "")
    if isinstance(work, Task):
        said = work.kind, work.sample, str(work.recipe or work.conditions)
    return Awaited(**vars(proposed(pool, work)), kind=said[0], sample=said[1], details=said[2])


def on_barred(snapshot: Snapshot) -> list[str]:
    works = (awaited(snapshot.pool, one) for one in snapshot.barred)
    named = ", ".join(one.candidate.label + f" ({one.kind} {one.sample}".rstrip() + ")" for one in works)
    said = (
        f"Excluded but still pending, and left off the bench sheet: {named}. `lab cancel ID` releases them."
    )
    return [said] * bool(named)


def chosen(snapshot: Snapshot, proposal: Proposal, aim: Aim) -> Chosen:
    pool = snapshot.pool
    # A pool may have a column called "score", which then keeps its key.
    taken = vars(aim).keys() & set(pool.problem.inputs)
    aim, making = replace(aim, **dict.fromkeys(taken)), house_recipes.making(snapshot, proposal.candidate)
    return Chosen(**vars(proposed(pool, proposal)), aim=aim, making=making)
