"""The candidates that failed or crystallised poorly, which the bench offers to try again."""

from typing import NamedTuple

from coflab.domain.recipes import CRYSTALLINE
from coflab.domain.records import FailedSynthesis, Synthesis
from coflab.loop import build_outputs
from coflab.loop.bench.retry import best_grades, pending_screen
from coflab.loop.outputs.record_outputs import Entry
from coflab.loop.state.snapshot import Snapshot
from coflab.pool.candidates import Candidate


class Unsuccessful(NamedTuple):
    """A candidate that has given no crystalline sample, with what was tried."""

    number: int
    candidate: Candidate
    tried: list[Entry]  # Its failures, grades and recipes, oldest first.
    waiting: int  # How many other recipes are on the bench for it.
    is_recent: bool  # It was last tried after the latest round was opened.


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
                tried=[build_outputs.entry(snapshot, record) for record in tried],
                waiting=len(pending_screen(snapshot, number)),
                is_recent=max(map(snapshot.first_change, tried)) > opened,
            )
        )
    return sorted(found, key=lambda setback: -setback.tried[-1].record)
