"""Where the campaign stands, and what came of each round. None of it needs a model."""

import json
from collections import defaultdict

from coflab.arguments import whole_number
from coflab.db.records import FailedSynthesis, Measurement, Record
from coflab.db.rows import Proposal
from coflab.fitted import Summary
from coflab.loop import listing
from coflab.loop.assays.standing import conditions_tried, pending_assays
from coflab.loop.assays.tasks import RECIPE
from coflab.loop.notebook import Notebook
from coflab.loop.objectives.front import front
from coflab.loop.objectives.scores import Scores
from coflab.loop.results.common import Mean, Prediction, Proposed
from coflab.loop.results.rounds import Intervals, NoModel, Opening, Outcome, Report, RoundReport, Status, Used
from coflab.loop.rounds.planning import schedule

Joined = dict[tuple[int, int | None], list[Record]]  # One round's records, by candidate and proposal.


def status(notebook: Notebook) -> Status:
    trade_off, assays = front(Scores(notebook)), pending_assays(notebook)
    return Status(
        candidates=notebook.pool.size,
        measurements=len(notebook.measurements),
        pending=len(notebook.pending) + len(assays),
        rounds=notebook.round,
        measured=len(notebook.measured),
        failed=len(notebook.failed - notebook.measured),
        exclusions=len(notebook.exclusions),
        literature=sum(bool(record.sample.source) for record in notebook.live),
        controls=len(notebook.controls),
        best=notebook.best(),
        unconfirmed=[listing.entry(notebook, record) for record in notebook.slips],
        waiting=[listing.proposed(notebook.pool, proposal) for proposal in notebook.pending.values()],
        front=[one.candidate.label for one in trade_off.members],
        trade_off=trade_off,
        assays=assays,
        screens=[listing.awaited(notebook.pool, one) for one in notebook.pending_tasks if one.kind == RECIPE],
        owners={notebook.pool.label(n): owner for n in notebook.claims if (owner := notebook.owner(n))},
        plan=schedule(notebook),
        about=listing.about(notebook),
    )


def report(notebook: Notebook, only_round: int | None = None) -> Report:
    """Round by round: what was proposed and predicted at the time, and what came of it."""
    if only_round is not None:
        whole_number(only_round, "round", 0, notebook.round)
    joined: dict[int, Joined] = defaultdict(lambda: defaultdict(list))
    for number, records in notebook.own.items():
        for record in records:
            if isinstance(record, Measurement | FailedSynthesis):
                joined[record.round][number, record.proposal].append(record)
    numbers = range(0 if joined[0] else 1, notebook.round + 1) if only_round is None else [only_round]
    rounds = [_round(notebook, number, joined[number]) for number in numbers]
    checked = [entry.held for one in rounds for entry in one.entries if entry.held is not None]
    intervals = Intervals(sum(checked), len(checked))
    standing = listing.about(notebook), front(Scores(notebook)), conditions_tried(notebook)
    return Report(rounds, notebook.best(only_round), intervals, len(notebook.pending), *standing)


def _round(notebook: Notebook, number: int, joined: Joined) -> RoundReport:
    proposals = [(p.candidate, p.id) for p in notebook.proposals.values() if p.round == number]
    entries = [
        _outcome(notebook, number, key[0], notebook.proposals.get(key[1] or 0), joined.get(key, []))
        for key in dict.fromkeys([*proposals, *joined])
    ]
    opening, states = Opening(), [entry.outcome for entry in entries]
    if number:
        _, seed, settings, versions, model, change = notebook.rounds[number - 1]
        used, fitted = Used(**json.loads(settings) | {"seed": seed}), Summary.from_json(json.loads(model))
        opening = Opening(notebook.changes[change].at, seed, used, versions, fitted or NoModel())
    counts = (
        states.count("measured"),
        states.count("failed") + states.count("mishap"),
        states.count("pending"),
    )
    return RoundReport(number, opening, len(proposals), *counts, notebook.best(number), entries)


def _outcome(
    notebook: Notebook, round: int, number: int, proposal: Proposal | None, records: list[Record]
) -> Outcome:
    """`records` are the live ones that joined that round."""
    pool, counted = notebook.pool, list(filter(notebook.ranks, records))
    mean = notebook.mean(counted) if counted else None
    setbacks = [record for record in records if isinstance(record, FailedSynthesis)]
    if mean:
        state = "measured"
    elif any(map(notebook.counts, records)):
        state = "unconfirmed"
    elif setbacks:
        state = "failed" if any(record.chemical for record in setbacks) else "mishap"
    elif proposal and notebook.pending.get(number) == proposal:
        state = "pending"
    else:
        state = "other conditions" if any(isinstance(one, Measurement) for one in records) else "cancelled"
    is_own = proposal.own if proposal else any(record.number not in notebook.asked for record in records)
    reason = "the chemist's own" if is_own else "a proposed assay or recipe"
    unasked = Proposed(
        pool.candidate(number), Prediction(), None, reason, round, pool.setup.simulated, number
    )
    return Outcome(
        listing.proposed(pool, proposal) if proposal else unasked,
        own=is_own,
        outcome=state,
        value=mean.value if mean else None,
        bound=mean.bound if mean else None,
        count=len(counted),
        held=_held(mean, proposal) if mean and proposal else None,
        failure="; ".join(record.reason for record in setbacks),
        notes=list(dict.fromkeys(record.note for record in records if record.note)),
        proposal=proposal.id if proposal else None,
    )


def _held(mean: Mean, proposal: Proposal) -> bool | None:
    if proposal.low is None or proposal.high is None:
        return None
    if mean.bound:
        return False if mean.value <= proposal.low else None  # A limit above the foot settles nothing.
    return proposal.low <= mean.value <= proposal.high
