"""What became of each round's quick tests."""

from collections import defaultdict

from coflab.domain.plates import REFERENCE
from coflab.domain.records import QuickTest
from coflab.loop.outputs.round_outputs import RoundTests
from coflab.loop.state.plates import result_of
from coflab.loop.state.quick_tests import pending_tests
from coflab.loop.state.snapshot import Snapshot

_Candidates = dict[tuple[int, str], set[int]]  # Their numbers, by round and tier.


def tallies(snapshot: Snapshot) -> dict[int, list[RoundTests]]:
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
