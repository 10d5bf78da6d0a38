"""What a campaign's quick tests have shown, and which are still to be run."""

from typing import NamedTuple

from coflab.db.rows import QuickProposal
from coflab.domain.records import QuickTest
from coflab.loop.state.snapshot import Snapshot


class QuickValue(NamedTuple):
    """One quick test of a candidate, as a model may learn from it."""

    candidate: int
    value: float  # In the tier's unit. For a result under the detection limit, it is half that limit.


def quick_values(snapshot: Snapshot, tier: str) -> list[QuickValue]:
    """Return the live values of one tier, oldest first. A test that gave no solid has none."""
    return [
        QuickValue(test.sample.candidate, test.value / 2 if test.bound else test.value)
        for test in snapshot.of_kind(QuickTest)
        if test.tier == tier and test.sample.candidate and test.value is not None
    ]


def tested(snapshot: Snapshot, tier: str) -> set[int]:
    """Return the candidates that have a result of this tier, with or without a value."""
    return {test.sample.candidate or 0 for test in snapshot.of_kind(QuickTest) if test.tier == tier}


def pending_tests(snapshot: Snapshot) -> list[QuickProposal]:
    """Return the proposed quick tests that have no result yet."""
    done = {tier: tested(snapshot, tier) for tier in snapshot.tiers}
    return [
        proposal
        for proposal in snapshot.quick_proposals
        if proposal.tier in done and proposal.candidate not in done[proposal.tier]
    ]
