"""Candidates that get their ids only when they are proposed: other linkages, and points in numeric ranges."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from coflab.arguments import checked_seed
from coflab.chem.linkages import DRAWN, IMINE, route_of
from coflab.db.rows import Proposal
from coflab.errors import LabError
from coflab.loop.objectives.objective_values import Scores, front
from coflab.loop.round_settings import Settings
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.training.forecast import in_play
from coflab.pool.base import Growth, NotYetHere

LEADERS = 4  # The best so far, around which points are drawn more closely.


def with_new_candidates(snapshot: Snapshot, settings: Settings) -> tuple[Snapshot, Growth]:
    """Return the snapshot with every candidate that this round may choose from, and what was added to it."""
    offered, growth = _with_offered(snapshot, settings)
    for typed in settings.without or ():
        _check_id(snapshot, offered, typed)
    return with_kept(snapshot, offered, growth, settings.keep or ())


def _with_offered(snapshot: Snapshot, settings: Settings) -> tuple[Snapshot, Growth]:
    """Add the COFs of the linkages that the round draws on, or else random points from the pool's ranges."""
    if settings.linkage:
        snapshot.problem.need_frameworks("linkages")
    # Every imine pair has an id from the start. Other linkages get theirs when first proposed.
    linkages = settings.linkage or [name for name in snapshot.problem.linkages if route_of(name) != IMINE]
    if not linkages:
        return with_points(snapshot, settings.seed, settings.size)
    growth = snapshot.pool.growing.with_linkages(linkages)
    if growth:
        snapshot = snapshot.grown(growth)
    return snapshot, growth


def with_kept(
    stored: Snapshot, snapshot: Snapshot, growth: Growth, keep: Sequence[str]
) -> tuple[Snapshot, Growth]:
    """Add each candidate in `keep` that has no id yet, and return the snapshot with all that was added.

    `snapshot` is the `stored` one, with `growth` added to it already.
    """
    for typed in keep:
        _check_id(stored, snapshot, typed)
        try:
            snapshot.pool.find(typed)
        except NotYetHere as missing:
            more = missing.growth()
            snapshot = snapshot.grown(more)
            ids: list[Any] = [*growth.ids, *more.ids]
            monomers = [*growth.monomers, *more.monomers]
            growth = replace(growth, monomers=monomers, ids=ids, notes=growth.notes + more.notes)
    return snapshot, growth


def _check_id(stored: Snapshot, grown: Snapshot, typed: str) -> None:
    """Refuse an id that is not stored, since with other linkages it would stand for another COF."""
    try:
        stored.pool.find(typed)
    except NotYetHere:
        return
    except LabError:
        grown.pool.find(typed)  # If it means nothing there either, this says so.
        raise LabError(
            f"'{typed[:80]}' is not stored yet, so it holds only for the dry run that showed it.",
            'Give its monomers and linkage instead, as in "TAPB + TFB (thiazole)".',
        ) from None


def linkages_to_encode(snapshot: Snapshot, settings: Settings) -> list[str]:
    """Return the linkages that were asked for, and those of the COFs to keep that nothing else brings in."""
    asked = settings.linkage or []
    kept = np.array([*map(snapshot.pool.find, settings.keep or ())], dtype=int)
    routes = set(snapshot.pool.routes(kept).tolist())
    covered = {"", DRAWN, *in_play(snapshot), *map(route_of, asked)}
    return [*asked, *sorted(routes - covered)]


def with_points(snapshot: Snapshot, seed: int | None, batch: int = 1) -> tuple[Snapshot, Growth]:
    """Return the snapshot with this round's random points from the pool's ranges, and those points."""
    if not snapshot.problem.ranges:
        return snapshot, Growth()
    near = [leader.number for leader in snapshot.ranking()[:LEADERS]]
    if near and len(snapshot.problem.objectives) > 1:
        near += [member.number for member in front(Scores(snapshot)).members]
    drawn = snapshot.pool.drawn([checked_seed(seed), snapshot.round], near, batch)
    return snapshot.grown(drawn), drawn


def keep_points(
    snapshot: Snapshot, drawn: Growth, proposals: list[Proposal]
) -> tuple[Snapshot, Growth, list[Proposal]]:
    """Add to the snapshot only the `drawn` points that are proposed, and renumber the proposals to match."""
    size = snapshot.pool.size
    new = list(dict.fromkeys(proposal.candidate for proposal in proposals if proposal.candidate > size))
    growth = snapshot.pool.kept(drawn, new)
    moved = {old: number for number, old in enumerate(new, size + 1)}
    renumbered = [
        proposal._replace(candidate=moved.get(proposal.candidate, proposal.candidate))
        for proposal in proposals
    ]
    return snapshot.grown(growth), growth, renumbered
