"""When a proposed assay or recipe has been carried out."""

from coflab.db.records import BandEdges, Measurement, Property, Record
from coflab.db.rows import Task
from coflab.domain.properties import RETENTION

CONDITIONS, FIRST, REPEAT, CYCLING, RECIPE = "conditions", "first", "repeat", "cycling", "recipe"


def belongs(record: Record, task: Task) -> bool:
    """Whether `record`, of the task's candidate, is part of that work. An assay may name no sample."""
    ours, asked = record.sample.name.casefold(), task.sample.casefold()
    if task.kind == RECIPE:
        return ours == asked and not isinstance(record, BandEdges)
    if (ours and asked and ours != asked) or not task.conditions:
        return False
    if isinstance(record, Property):
        is_wanted = task.kind == CYCLING and record.quantity == RETENTION
    else:
        is_wanted = isinstance(record, Measurement) and (record.cycle == 1 or task.kind == CYCLING)
    return is_wanted and task.conditions.answered_by(record.conditions)


def answers(record: Record, task: Task) -> bool:
    """Whether `record`, which came later, ends the task. A first cycle does not end a cycling test."""
    is_start = task.kind == CYCLING and isinstance(record, Measurement) and record.cycle == 1
    return belongs(record, task) and not is_start
