"""Look-ups for the bench pages: the pending work, and a candidate's records."""

from coflab.db.rows import Proposal, Task
from coflab.loop import build_outputs
from coflab.loop.assays.variations import planned
from coflab.loop.outputs.model_outputs import Work
from coflab.loop.outputs.record_outputs import Entry
from coflab.loop.state.snapshot import Snapshot


def pending(snapshot: Snapshot) -> list[Work]:
    """Return all pending work: the proposed syntheses, and then the tasks."""
    return [_work(snapshot, item) for item in snapshot.pending.values()] + [
        _work(snapshot, task) for task in snapshot.pending_tasks
    ]


def _work(snapshot: Snapshot, item: Proposal | Task) -> Work:
    task = item if isinstance(item, Task) else None
    return Work(
        proposed=build_outputs.awaited(snapshot.pool, item),
        task=task.id if task else None,
        conditions=planned(snapshot, task).departures if task else {},
        recipe=task.recipe if task else None,
        owner=snapshot.owner(item.candidate),
        is_excluded=bool(snapshot.excluded[item.candidate - 1]),
    )


def entries(snapshot: Snapshot, id: str) -> list[Entry]:
    """Return this lab's live records of one candidate."""
    return [build_outputs.entry(snapshot, stored) for stored in snapshot.own.get(snapshot.pool.find(id), [])]
