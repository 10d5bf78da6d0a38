"""Where the campaign stands, and what came of each round. None of it needs a model."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence

from coflab.arguments import whole_number
from coflab.db.rows import Proposal
from coflab.domain.records import FailedSynthesis, Measurement, Record
from coflab.loop import build_outputs
from coflab.loop.assays.variations import conditions_tried, pending_assays
from coflab.loop.objectives.headline import headline
from coflab.loop.objectives.objective_values import Scores, front
from coflab.loop.outputs.common import Mean, Prediction, Proposed
from coflab.loop.outputs.round_outputs import (
    Intervals,
    NoModel,
    Opening,
    Outcome,
    Recycling,
    Report,
    RoundReport,
    RoundTests,
    Run,
    Status,
    UsedSettings,
)
from coflab.loop.propose.experiment_plan import schedule
from coflab.loop.quick_tests.tallies import tallies
from coflab.loop.state.quick_tests import pending_tests
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import RECIPE
from coflab.model_summary import Summary

Joined = dict[tuple[int, int | None], list[Record]]  # One round's records, by candidate and proposal.


def status(snapshot: Snapshot) -> Status:
    """Return the campaign's counts, its best result so far, and everything that is pending."""
    trade_off = front(Scores(snapshot))
    assays = pending_assays(snapshot)
    tests = Counter(test.tier for test in pending_tests(snapshot))
    return Status(
        candidates=snapshot.pool.size,
        measurements=len(snapshot.measurements),
        pending=len(snapshot.pending) + len(assays),
        rounds=snapshot.round,
        measured=len(snapshot.measured),
        failed=len(snapshot.failed - snapshot.measured),
        exclusions=len(snapshot.exclusions),
        literature=sum(bool(record.sample.source) for record in snapshot.live),
        controls=len(snapshot.controls),
        best=snapshot.best(),
        headline=headline(snapshot),
        unconfirmed=[build_outputs.entry(snapshot, record) for record in snapshot.slips],
        waiting=[build_outputs.proposed(snapshot.pool, proposal) for proposal in snapshot.pending.values()],
        front=[member.candidate.label for member in trade_off.members],
        trade_off=trade_off,
        assays=assays,
        screens=[
            build_outputs.awaited(snapshot.pool, task)
            for task in snapshot.pending_tasks
            if task.kind == RECIPE
        ],
        owners={snapshot.pool.label(n): owner for n in snapshot.claims if (owner := snapshot.owner(n))},
        pending_tests={tier: tests[tier] for tier in snapshot.tiers},
        plan=schedule(snapshot),
        about=build_outputs.about(snapshot),
    )


def report(snapshot: Snapshot, only_round: int | None = None) -> Report:
    """Return, round by round, what was proposed and predicted at the time, and what came of it."""
    if only_round is not None:
        whole_number(only_round, "round", 0, snapshot.round)
    joined: dict[int, Joined] = defaultdict(lambda: defaultdict(list))
    for number, records in snapshot.own.items():
        for record in records:
            if isinstance(record, Measurement | FailedSynthesis):
                joined[record.round][number, record.proposal].append(record)
    tests = tallies(snapshot)
    first = 0 if joined[0] or 0 in tests else 1  # Round 0 holds what was recorded before the first proposal.
    if only_round is None:
        numbers = range(first, snapshot.round + 1)
    else:
        numbers = [only_round]
    rounds = [_round(snapshot, number, joined[number], tests.get(number, [])) for number in numbers]
    checked = [entry.held for each in rounds for entry in each.entries if entry.held is not None]
    intervals = Intervals(sum(checked), len(checked))
    if only_round is None:
        last = snapshot.round
    else:
        last = only_round
    assays = [assay for assay in snapshot.measurements if assay.round <= last and snapshot.ranks(assay)]
    assays.sort(key=lambda assay: assay.value, reverse=snapshot.problem.objective.maximize)
    return Report(
        rounds=rounds,
        best=snapshot.best(only_round),
        headline=headline(snapshot, only_round),
        assays=assays,
        intervals=intervals,
        pending=len(snapshot.pending),
        about=build_outputs.about(snapshot),
        trade_off=front(Scores(snapshot)),
        conditions_tried=conditions_tried(snapshot),
        tiers=list(snapshot.tiers),
    )


def _round(snapshot: Snapshot, number: int, joined: Joined, tests: list[RoundTests]) -> RoundReport:
    proposals = [(p.candidate, p.id) for p in snapshot.proposals.values() if p.round == number]
    entries = [
        _outcome(snapshot, number, key[0], snapshot.proposals.get(key[1] or 0), joined.get(key, []))
        for key in dict.fromkeys([*proposals, *joined])
    ]
    opening = Opening()
    states = [entry.outcome for entry in entries]
    if number:
        _, seed, settings, versions, model, change = snapshot.rounds[number - 1]
        used = UsedSettings(**json.loads(settings) | {"seed": seed})
        fitted = Summary.from_json(json.loads(model))
        opening = Opening(snapshot.changes[change].at, seed, used, versions, fitted or NoModel())
    return RoundReport(
        round=number,
        opening=opening,
        proposed=len(proposals),
        measured=states.count("measured"),
        failed=states.count("failed") + states.count("mishap"),
        pending=states.count("pending"),
        best=snapshot.best(number),
        entries=entries,
        tests=tests,
    )


def _outcome(
    snapshot: Snapshot, round: int, number: int, proposal: Proposal | None, records: list[Record]
) -> Outcome:
    """Return what came of one candidate in a round. `records` are the live ones that joined that round."""
    pool = snapshot.pool
    counted = list(filter(snapshot.ranks, records))
    mean = snapshot.mean(counted) if counted else None
    setbacks = [record for record in records if isinstance(record, FailedSynthesis)]
    others = [record for record in records if isinstance(record, Measurement) and not snapshot.ranks(record)]
    recycling, unranked = _sorted_into_series(snapshot, number, others)
    if mean:
        state = "measured"
    elif any(map(snapshot.counts, records)):
        state = "unconfirmed"
    elif setbacks:
        if any(record.chemical for record in setbacks):
            state = "failed"
        else:
            state = "mishap"
    elif proposal and snapshot.pending.get(number) == proposal:
        state = "pending"
    elif recycling:
        state = "cycled"
    else:
        state = "other conditions" if others else "cancelled"
    if proposal:
        is_own = proposal.own
    else:
        is_own = any(record.number not in snapshot.asked for record in records)
    if is_own:
        reason = "the chemist's own"
    else:
        reason = "a proposed assay or recipe"
    unasked = Proposed(
        candidate=pool.candidate(number),
        prediction=Prediction(),
        availability=None,
        reason=reason,
        round=round,
        simulated=pool.setup.simulated,
        number=number,
    )
    return Outcome(
        build_outputs.proposed(pool, proposal) if proposal else unasked,
        own=is_own,
        outcome=state,
        value=mean.value if mean else None,
        bound=mean.bound if mean else None,
        count=len(counted),
        held=_held(mean, proposal) if mean and proposal else None,
        failure="; ".join(record.reason for record in setbacks),
        notes=list(dict.fromkeys(record.note for record in records if record.note)),
        recycling=recycling,
        unranked=unranked,
        proposal=proposal.id if proposal else None,
    )


def _sorted_into_series(
    snapshot: Snapshot, number: int, assays: list[Measurement]
) -> tuple[list[Recycling], list[Run]]:
    """Return the whole series of cycles that these assays of a candidate are in, and the other assays."""
    reused = [assay for assay in assays if assay.cycle > 1]
    found = []
    placed: set[Measurement] = set()
    for retention in snapshot.retentions(number) if reused else ():
        if any(run in reused for run in retention.runs):
            found.append(_series(snapshot, retention.runs, retention.percent))
            placed.update(retention.runs)
    # These have no first cycle to be compared with, or wait to be confirmed.
    loose = defaultdict(list)
    for assay in sorted(reused, key=lambda assay: assay.cycle):
        if assay not in placed:
            loose[assay.sample.name.casefold(), build_outputs.unusual(snapshot, assay)].append(assay)
    found += [_series(snapshot, runs, None) for runs in loose.values()]
    return found, [_run(snapshot, assay) for assay in assays if assay.cycle == 1 and assay not in placed]


def _series(snapshot: Snapshot, runs: Sequence[Measurement], retention: float | None) -> Recycling:
    last = runs[-1]
    return Recycling(
        sample=last.sample.name,
        conditions=build_outputs.unusual(snapshot, last),
        cycles=[_run(snapshot, run) for run in runs],
        retention=retention,
        bound=None if retention is None else last.bound,
    )


def _run(snapshot: Snapshot, assay: Measurement) -> Run:
    return Run(
        value=assay.value,
        bound=assay.bound,
        error=assay.error,
        cycle=assay.cycle,
        conditions=build_outputs.unusual(snapshot, assay),
        unconfirmed=snapshot.is_held(assay),
    )


def _held(mean: Mean, proposal: Proposal) -> bool | None:
    """Return whether the result lay in the proposal's 80% interval, or None if that cannot be told."""
    if proposal.low is None or proposal.high is None:
        return None
    if mean.bound:
        return False if mean.value <= proposal.low else None  # A limit above the foot settles nothing.
    return proposal.low <= mean.value <= proposal.high
