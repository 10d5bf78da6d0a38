"""Keeping the assays of a draft while the campaign changes, with today's predictions and reasons."""

from collections.abc import Sequence

from coflab.db.rows import Task
from coflab.domain.conditions import Conditions
from coflab.domain.records import Sample
from coflab.loop.assays.assay_options import explore, powder_of, tasks_for
from coflab.loop.assays.variations import settings
from coflab.loop.propose.drafts import ASSAY_KEY, key_of_assay
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import CONDITIONS, FIRST
from coflab.loop.training.forecast import Forecast

KEPT = "kept from the preview, though newer results no longer call for it"


def kept_assays(
    snapshot: Snapshot, forecast: Forecast, keys: Sequence[str], wanted: Sequence[Task]
) -> list[Task]:
    """Return the assays with these keys, in their order, except any that is done, pending or excluded now.

    `wanted` are the assays that would be considered afresh, whose reasons still hold.
    """
    found = {key_of_assay(snapshot, task): task for task in wanted}
    powders: dict[Sample, None] = {}
    for key in keys:
        parts = ASSAY_KEY.fullmatch(key)
        if key in found or not parts or int(parts["number"]) not in snapshot.measured:
            continue
        number, kind = int(parts["number"]), parts["kind"]
        if kind == CONDITIONS and not snapshot.excluded[number - 1]:
            powders[powder_of(snapshot, number)] = None
        elif kind != FIRST:  # A first assay is wanted for as long as it is possible.
            for task in tasks_for(snapshot, kind, {number: KEPT}):
                found.setdefault(key_of_assay(snapshot, task), task)

    only = _kept_conditions(snapshot, [*powders], keys, forecast.seed)
    if only:
        for task in explore(snapshot, [*powders], forecast.data.believed, len(only), forecast.seed, only):
            found[key_of_assay(snapshot, task)] = task
    return [found[key] for key in dict.fromkeys(keys) if key in found]


def _kept_conditions(
    snapshot: Snapshot, powders: Sequence[Sample], keys: Sequence[str], seed: int
) -> list[tuple[Sample, Conditions]]:
    """Return the pairs of a powder and its conditions whose assay has one of these keys."""
    kept = []
    for powder in powders:
        for setting in settings(snapshot, seed):
            task = Task(
                id=0,
                round=0,
                candidate=powder.candidate or 0,
                sample=powder.name,
                kind=CONDITIONS,
                conditions=setting,
            )
            if key_of_assay(snapshot, task) in keys:
                kept.append((powder, setting))
    return kept
