"""A notebook's records and proposals, as results show them."""

from dataclasses import replace

from coflab.chem.linking.linkages import UNIT
from coflab.db.records import BandEdges, FailedSynthesis, Measurement, Property, Record, Synthesis
from coflab.db.rows import Proposal, Task
from coflab.domain.recipes import GRADES
from coflab.loop.notebook import Notebook
from coflab.loop.recipes import house
from coflab.loop.results.common import About, Prediction, Proposed, Scale
from coflab.loop.results.records import Edges, Entry, Made, Measured, Origin, Setback, Trait
from coflab.loop.results.rounds import Aim, Awaited, Chosen
from coflab.pool.base import Pool
from coflab.sheets.values.outcomes import Failure, outcome_of


def scale(pool: Pool) -> Scale:
    return Scale(pool.problem.objective.unit, pool.setup.simulated, pool.problem)


def about(notebook: Notebook) -> About:
    pool, problem = notebook.pool, notebook.problem
    return About(
        **vars(scale(pool)),
        campaign=pool.setup.identity,
        library=pool.setup.library,
        molecules={role: len(monomers) for role, monomers in pool.by_role.items() if role != UNIT},
        maximize=problem.objective.maximize,
        conditions=str(notebook.standard) if problem.conditions else None,
    )


def entry(notebook: Notebook, record: Record) -> Entry:
    change, sample = notebook.changes[notebook.first_change(record)], record.sample
    proposal = notebook.proposals.get(record.proposal or 0)
    measured, edges, setback, trait, made = Measured(), None, None, None, None
    match record:
        case Measurement():
            control = notebook.control(record) or None
            measured = Measured(record.value, record.bound, record.error, record.cycle, record.assay, control)
            if notebook.slips and record in notebook.slips:
                measured = replace(measured, slip="held" if notebook.is_held(record) else "believed")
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
        notebook.pool.subject(sample),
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
        own=(proposal is None or proposal.own) and record.number not in notebook.asked,
        prediction=prediction(proposal if notebook.counts(record) else None),
        sample=sample.name,
        conditions=str(record.conditions),
        standard=notebook.is_standard(record.conditions),
        setting=record.conditions if notebook.problem.conditions else None,
        note=record.note,
        by=record.made_by or change.who,
        recorded=change.at,
        measured_on=record.date,
        version=len(notebook.versions[record.number]),
        scale=scale(notebook.pool),
    )


def unusual(notebook: Notebook, record: Record) -> str:
    """The conditions of a measurement, unless they are the standard ones."""
    return str(record.conditions) * (
        isinstance(record, Measurement) and not notebook.is_standard(record.conditions)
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


def on_barred(notebook: Notebook) -> list[str]:
    works = (awaited(notebook.pool, one) for one in notebook.barred)
    named = ", ".join(one.candidate.label + f" ({one.kind} {one.sample}".rstrip() + ")" for one in works)
    said = (
        f"Excluded but still pending, and left off the bench sheet: {named}. `lab cancel ID` releases them."
    )
    return [said] * bool(named)


def chosen(notebook: Notebook, proposal: Proposal, aim: Aim) -> Chosen:
    pool = notebook.pool
    # A pool may have a column called "score", which then keeps its key.
    taken = vars(aim).keys() & set(pool.problem.inputs)
    aim, making = replace(aim, **dict.fromkeys(taken)), house.making(notebook, proposal.candidate)
    return Chosen(**vars(proposed(pool, proposal)), aim=aim, making=making)
