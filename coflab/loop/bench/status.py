"""Where the campaign stands: its counts, its rounds and its failed syntheses.

`status` gives the state today, `report` the account of each round, and `unsuccessful` the COFs to retry.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from coflab.arguments import whole_number
from coflab.db.rows import Proposal
from coflab.domain.plates import REFERENCE
from coflab.domain.recipes import CRYSTALLINE
from coflab.domain.records import FailedSynthesis, Measurement, QuickTest, Record, Synthesis
from coflab.loop import build_outputs
from coflab.loop.assays.variations import conditions_tried, pending_assays
from coflab.loop.bench.retry import best_grades, pending_screen
from coflab.loop.objectives.objective_values import Scores, front, headline
from coflab.loop.outputs.batch_outputs import RoundTests, UsedSettings
from coflab.loop.outputs.common import Mean, Prediction, Proposed
from coflab.loop.outputs.record_outputs import Entry
from coflab.loop.outputs.round_outputs import (
    Intervals,
    NoModel,
    Outcome,
    Provenance,
    Recycling,
    Report,
    RoundReport,
    Run,
    Status,
)
from coflab.loop.propose.experiment_plan import plan_progress
from coflab.loop.records.entries import entry_of, unusual_conditions
from coflab.loop.state.quick_tests import pending_tests, result_of
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import RECIPE
from coflab.model_summary import Summary
from coflab.pool.candidates import Candidate

Joined = dict[tuple[int, int | None], list[Record]]  # One round's records, by candidate and proposal.

_Candidates = dict[tuple[int, str], set[int]]  # Their numbers, by round and tier.


class Unsuccessful(NamedTuple):
    """A candidate that has given no crystalline sample, with what was tried."""

    number: int
    candidate: Candidate
    tried: list[Entry]  # Its failures, grades and recipes, oldest first.
    waiting: int  # How many other recipes are on the bench for it.
    is_recent: bool  # It was last tried after the latest round was opened.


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
        unconfirmed=[entry_of(snapshot, record) for record in snapshot.slips],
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
        plan=plan_progress(snapshot),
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
    tests = _quick_test_counts(snapshot)
    first, last = 1, snapshot.round
    if only_round is not None:
        first = last = only_round
    elif joined[0] or 0 in tests:  # Round 0 holds what was recorded before the first proposal.
        first = 0
    numbers = range(first, last + 1)
    rounds = [_round(snapshot, number, joined[number], tests.get(number, [])) for number in numbers]
    checked = [entry.held for each in rounds for entry in each.entries if entry.held is not None]
    intervals = Intervals(sum(checked), len(checked))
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
    proposals = [
        (proposal.candidate, proposal.id)
        for proposal in snapshot.proposals.values()
        if proposal.round == number
    ]
    entries = []
    for candidate, proposal_id in dict.fromkeys([*proposals, *joined]):
        proposal = snapshot.proposals.get(proposal_id or 0)
        records = joined.get((candidate, proposal_id), [])
        entries.append(_outcome(snapshot, number, candidate, proposal, records))
    provenance = Provenance()
    states = [entry.outcome for entry in entries]
    if number:
        _, seed, settings, versions, model, change = snapshot.rounds[number - 1]
        used = UsedSettings(**json.loads(settings) | {"seed": seed})
        fitted = Summary.from_json(json.loads(model))
        provenance = Provenance(snapshot.changes[change].at, seed, used, versions, fitted or NoModel())
    return RoundReport(
        round=number,
        provenance=provenance,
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
    counted = list(filter(snapshot.ranks, records))
    setbacks = [record for record in records if isinstance(record, FailedSynthesis)]
    others = [record for record in records if isinstance(record, Measurement) and not snapshot.ranks(record)]
    recycling, unranked = _sorted_into_series(snapshot, number, others)
    value = bound = held = None
    if counted:
        mean = snapshot.mean(counted)
        value, bound, held = mean.value, mean.bound, _held(mean, proposal)
    if proposal:
        is_own, proposal_id = proposal.own, proposal.id
        proposed = build_outputs.proposed(snapshot.pool, proposal)
    else:
        is_own, proposal_id = any(record.number not in snapshot.asked for record in records), None
        proposed = _without_proposal(snapshot, round, number, is_own=is_own)
    return Outcome(
        proposed,
        own=is_own,
        outcome=_outcome_word(snapshot, proposal, records, was_cycled=bool(recycling)),
        value=value,
        bound=bound,
        count=len(counted),
        held=held,
        failure="; ".join(record.reason for record in setbacks),
        notes=list(dict.fromkeys(record.note for record in records if record.note)),
        recycling=recycling,
        unranked=unranked,
        proposal=proposal_id,
    )


def _outcome_word(
    snapshot: Snapshot, proposal: Proposal | None, records: list[Record], *, was_cycled: bool
) -> str:
    """Say in a word or two how a candidate fared in a round, from its values and failures in that round."""
    if any(map(snapshot.ranks, records)):
        return "measured"
    if any(map(snapshot.counts, records)):
        return "unconfirmed"
    setbacks = [record for record in records if isinstance(record, FailedSynthesis)]
    if any(record.chemical for record in setbacks):
        return "failed"
    if setbacks:
        return "mishap"
    if proposal and snapshot.pending.get(proposal.candidate) == proposal:
        return "pending"
    if was_cycled:
        return "cycled"
    if records:
        return "other conditions"
    return "cancelled"


def _without_proposal(snapshot: Snapshot, round: int, number: int, *, is_own: bool) -> Proposed:
    """Return what stands in the place of a proposal, for a candidate that the round did not propose."""
    reason = "a proposed assay or recipe"
    if is_own:
        reason = "the chemist's own"
    return Proposed(
        candidate=snapshot.pool.candidate(number),
        prediction=Prediction(),
        availability=None,
        reason=reason,
        round=round,
        simulated=snapshot.pool.setup.simulated,
        number=number,
    )


def _sorted_into_series(
    snapshot: Snapshot, number: int, assays: list[Measurement]
) -> tuple[list[Recycling], list[Run]]:
    """Return the whole series of cycles that these assays of a candidate are in, and the other assays."""
    reused = [assay for assay in assays if assay.cycle > 1]
    if not reused:
        return [], [_run(snapshot, assay) for assay in assays]
    found = []
    placed: set[Measurement] = set()
    for retention in snapshot.retentions(number):
        if any(run in reused for run in retention.runs):
            found.append(_series(snapshot, retention.runs, retention.percent))
            placed.update(retention.runs)
    # These have no first cycle to be compared with, or wait to be confirmed.
    loose = defaultdict(list)
    for assay in sorted(reused, key=lambda assay: assay.cycle):
        if assay not in placed:
            loose[assay.sample.name.casefold(), unusual_conditions(snapshot, assay)].append(assay)
    found += [_series(snapshot, runs, None) for runs in loose.values()]
    return found, [_run(snapshot, assay) for assay in assays if assay.cycle == 1 and assay not in placed]


def _series(snapshot: Snapshot, runs: Sequence[Measurement], retention: float | None) -> Recycling:
    last = runs[-1]
    bound = None
    if retention is not None:
        bound = last.bound
    return Recycling(
        sample=last.sample.name,
        conditions=unusual_conditions(snapshot, last),
        cycles=[_run(snapshot, run) for run in runs],
        retention=retention,
        bound=bound,
    )


def _run(snapshot: Snapshot, assay: Measurement) -> Run:
    return Run(
        value=assay.value,
        bound=assay.bound,
        error=assay.error,
        cycle=assay.cycle,
        conditions=unusual_conditions(snapshot, assay),
        unconfirmed=snapshot.is_held(assay),
    )


def _held(mean: Mean, proposal: Proposal | None) -> bool | None:
    """Return whether the result lay in the proposal's 80% interval, or None if that cannot be told."""
    if proposal is None or proposal.low is None or proposal.high is None:
        return None
    if mean.bound:
        if mean.value <= proposal.low:
            return False
        return None  # An upper limit above the interval's low end settles nothing.
    return proposal.low <= mean.value <= proposal.high


def unsuccessful(snapshot: Snapshot) -> list[Unsuccessful]:
    """Return the candidates that a retry could help, the most recently tried first."""
    poor = {number for number, grade in best_grades(snapshot).items() if grade < CRYSTALLINE}
    this_round = [proposal for proposal in snapshot.proposals.values() if proposal.round == snapshot.round]
    opened = min((proposal.change for proposal in this_round), default=0)
    found = []
    for number in snapshot.failed | poor:
        if snapshot.excluded[number - 1]:
            continue
        tried = [record for record in snapshot.own[number] if isinstance(record, FailedSynthesis | Synthesis)]
        found.append(
            Unsuccessful(
                number=number,
                candidate=snapshot.pool.candidate(number),
                tried=[entry_of(snapshot, record) for record in tried],
                waiting=len(pending_screen(snapshot, number)),
                is_recent=max(map(snapshot.first_change, tried)) > opened,
            )
        )
    return sorted(found, key=lambda setback: -setback.tried[-1].record)


def _quick_test_counts(snapshot: Snapshot) -> dict[int, list[RoundTests]]:
    """Return, by round, a count for each tier that it had. Tests that the chemist added count too.

    A candidate counts once, however many wells it had. A plate's reference wells are left out.
    """
    proposed: _Candidates = defaultdict(set)
    pending: _Candidates = defaultdict(set)
    answered: _Candidates = defaultdict(set)
    with_value: _Candidates = defaultdict(set)
    for proposal in snapshot.quick_proposals:
        proposed[proposal.round, proposal.tier].add(proposal.candidate)
    for proposal in pending_tests(snapshot):
        pending[proposal.round, proposal.tier].add(proposal.candidate)
    references = _reference_records(snapshot)
    for test in snapshot.of_kind(QuickTest):
        if test.sample.candidate and test.number not in references:
            answered[test.round, test.tier].add(test.sample.candidate)
            if test.value is not None:
                with_value[test.round, test.tier].add(test.sample.candidate)

    by_round = defaultdict(list)
    for key in dict.fromkeys([*proposed, *answered]):
        round, tier = key
        by_round[round].append(
            RoundTests(
                tier=tier,
                proposed=len(proposed[key]),
                read=len(with_value[key]),
                no_solid=len(answered[key] - with_value[key]),
                pending=len(pending[key]),
                dropped=len(proposed[key] - answered[key] - pending[key]),
            )
        )
    return dict(by_round)


def _reference_records(snapshot: Snapshot) -> set[int]:
    """Return the numbers of the records that come from the reference wells of plates."""
    results = (result_of(snapshot, well) for well in snapshot.wells if well.role == REFERENCE)
    return {test.number for test in results if test}
