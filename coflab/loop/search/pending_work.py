"""Look-ups for the bench pages: the pending work, and a candidate's records."""

from dataclasses import replace

from coflab.db.rows import Proposal, Task
from coflab.loop import build_outputs
from coflab.loop.assays.variations import planned
from coflab.loop.outputs.model_outputs import Work
from coflab.loop.outputs.record_outputs import Entry
from coflab.loop.state.snapshot import Snapshot


def pending(snapshot: Snapshot) -> list[Work]:
    """Return all pending work: the proposed syntheses, and then the tasks."""
    items: list[Proposal | Task] = [*snapshot.pending.values(), *snapshot.pending_tasks]
    return [_work(snapshot, item) for item in items]


def _work(snapshot: Snapshot, item: Proposal | Task) -> Work:
    work = Work(
        proposed=build_outputs.awaited(snapshot.pool, item),
        task=None,
        conditions={},
        recipe=None,
        owner=snapshot.owner(item.candidate),
        is_excluded=bool(snapshot.excluded[item.candidate - 1]),
    )
    if isinstance(item, Task):
        return replace(work, task=item.id, conditions=planned(snapshot, item).departures, recipe=item.recipe)
    return work


def entries(snapshot: Snapshot, id: str) -> list[Entry]:
    """Return this lab's live records of one candidate."""
    return [build_outputs.entry(snapshot, stored) for stored in snapshot.own.get(snapshot.pool.find(id), [])]
