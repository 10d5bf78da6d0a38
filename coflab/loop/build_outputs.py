"""Describing a campaign and its stored proposals, as the typed results of `loop.outputs`."""

from dataclasses import replace

from coflab.chem.linkages import UNIT
from coflab.db.rows import Proposal, QuickProposal, Task
from coflab.loop import recipes
from coflab.loop.outputs.batch_outputs import Awaited, Chosen, PickDetails
from coflab.loop.outputs.common import About, Prediction, Proposed, Scale
from coflab.loop.state.snapshot import Snapshot
from coflab.pool.base import Pool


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
