"""Candidates that get their ids only when they are proposed: other linkages, and points in numeric ranges."""

from coflab.arguments import checked_seed
from coflab.chem.linking.linkages import IMINE, route_of
from coflab.db.rows import Proposal
from coflab.loop.objectives.objective_values import Scores, front
from coflab.loop.round_settings import Settings
from coflab.loop.state.snapshot import Snapshot
from coflab.pool.base import Growth

LEADERS = 4  # The best so far, around which points are drawn more closely.


def with_new_candidates(snapshot: Snapshot, settings: Settings) -> tuple[Snapshot, Growth]:
    """Return the snapshot with every candidate that this round may choose from, and what was added to it."""
    if settings.linkage:
        snapshot.problem.need_frameworks("linkages")
    # Every imine pair has an id from the start. Other linkages get theirs when first proposed.
    linkages = settings.linkage or [name for name in snapshot.problem.linkages if route_of(name) != IMINE]
    if not linkages:
        return with_points(snapshot, settings.seed, settings.n)
    growth = snapshot.pool.growing.with_linkages(linkages)
    return snapshot.grown(growth) if growth else snapshot, growth


def with_points(snapshot: Snapshot, seed: int | None, batch: int = 1) -> tuple[Snapshot, Growth]:
    """Return the snapshot with this round's random points from the pool's ranges, and those points."""
    if not snapshot.problem.ranges:
        return snapshot, Growth()
    near = [leader.number for leader in snapshot.ranking()[:LEADERS]]
    if near and snapshot.problem.objectives[1:]:
        near += [member.number for member in front(Scores(snapshot)).members]
    drawn = snapshot.pool.drawn([checked_seed(seed), snapshot.round], near, batch)
    return snapshot.grown(drawn), drawn


def keep_points(
    snapshot: Snapshot, drawn: Growth, proposals: list[Proposal]
) -> tuple[Snapshot, Growth, list[Proposal]]:
    """Add to the snapshot only the `drawn` points that are proposed, and renumber the proposals to match."""
    size = snapshot.pool.size
    new = [*dict.fromkeys(proposal.candidate for proposal in proposals if proposal.candidate > size)]
    growth = snapshot.pool.kept(drawn, new)
    moved = {old: number for number, old in enumerate(new, size + 1)}
    renumbered = [
        proposal._replace(candidate=moved.get(proposal.candidate, proposal.candidate))
        for proposal in proposals
    ]
    return snapshot.grown(growth), growth, renumbered
