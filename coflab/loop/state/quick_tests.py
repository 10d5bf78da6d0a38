"""What a campaign's quick tests have shown, and which are still to be run."""

from collections import defaultdict
from typing import NamedTuple

from coflab.db.rows import QuickProposal, Tier
from coflab.domain.records import QuickTest
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.loop.state.plates import Drift, drifts, plate_of_records
from coflab.loop.state.snapshot import Snapshot


class QuickValue(NamedTuple):
    """One quick test of a candidate, as a model may learn from it."""

    candidate: int
    value: float  # In the tier's unit. For a result under the detection limit, it is half that limit.


def find_tier(snapshot: Snapshot, name: object) -> Tier:
    """Return the tier of that name, in any case. None means the campaign's only tier."""
    if not snapshot.tiers:
        raise LabError(
            "This campaign has no quick tests.", "Declare one first, as in `lab tiers add plate $cost 0.1`."
        )
    tiers = [tier for tier in snapshot.tiers.values() if name is None or is_called(tier, str(name))]
    if len(tiers) == 1:
        return tiers[0]
    if name is None:
        cause = "There are several tiers."
    else:
        cause = f"There is no tier called {quoted(str(name))}."
    raise LabError(cause, f"Give $tier one of: {', '.join(snapshot.tiers)}.")


def is_called(tier: Tier, name: str) -> bool:
    """Return whether the name is this tier's, whatever its case and spacing."""
    return keyword(tier.name) == keyword(name)


def quick_results(snapshot: Snapshot, tier: str) -> list[QuickTest]:
    """Return the live results of one tier's tests of candidates, oldest first."""
    return [test for test in snapshot.of_kind(QuickTest) if test.tier == tier and test.sample.candidate]


def quick_values(snapshot: Snapshot, tier: str) -> list[QuickValue]:
    """Return the live values of one tier, oldest first. A test that gave no solid has none.

    They are corrected for the drift of their plates, as the stored values are not.
    """
    plates, corrections = plate_of_records(snapshot), drifts(snapshot, tier)
    values = []
    for test in quick_results(snapshot, tier):
        if test.value is not None:
            drift = corrections.get(plates.get(test.number, 0), Drift())
            if test.bound and test.value > 0:
                value = test.value / 2
            else:
                value = test.value
            values.append(QuickValue(test.sample.candidate or 0, drift.corrected(value)))
    return values


def tested(snapshot: Snapshot, tier: str) -> set[int]:
    """Return the candidates that have a result of this tier, with or without a value."""
    return {test.sample.candidate or 0 for test in quick_results(snapshot, tier)}


def unanswered_tests(snapshot: Snapshot) -> list[QuickProposal]:
    """Return the proposed tests that have had no result since they were proposed, cancelled or not."""
    answered: dict[tuple[int | None, str], int] = defaultdict(int)
    for test in snapshot.of_kind(QuickTest):
        key = test.sample.candidate, test.tier
        answered[key] = max(answered[key], snapshot.first_change(test))
    latest = {(proposal.candidate, proposal.tier): proposal for proposal in snapshot.quick_proposals}
    return sorted(proposal for key, proposal in latest.items() if answered[key] < proposal.change)


def pending_tests(snapshot: Snapshot) -> list[QuickProposal]:
    """Return the proposed quick tests that are still to be run, in the order that they were proposed."""
    return [
        proposal
        for proposal in unanswered_tests(snapshot)
        if proposal.id not in snapshot.dropped_tests and not _has_lapsed(snapshot, proposal)
    ]


def _has_lapsed(snapshot: Snapshot, proposal: QuickProposal) -> bool:
    """Return whether there is no longer any point in a test, or no way to run it."""
    number = proposal.candidate
    if proposal.tier not in snapshot.tiers or snapshot.excluded[number - 1]:
        return True
    if snapshot.unobtainable[number - 1] or number in snapshot.failed:
        return True
    # A test was to say whether a synthesis is worth it, unless it was asked for beside one, to compare them.
    full = [record for record in snapshot.own.get(number, []) if snapshot.counts(record)]
    return bool(full) and all(
        snapshot.first_change(record) > proposal.change
        and (record.proposal is None or record.round > proposal.round)
        for record in full
    )


def proposal_of(snapshot: Snapshot, test: QuickTest) -> QuickProposal | None:
    """Return the latest proposal of this test that came before its result, if a round asked for it."""
    if test.number in snapshot.versions:
        stored = snapshot.first_change(test)
    else:
        stored = snapshot.next_change
    for proposal in reversed(snapshot.quick_proposals):
        is_same_test = proposal.candidate == test.sample.candidate and proposal.tier == test.tier
        if is_same_test and proposal.change < stored:
            return proposal
    return None
