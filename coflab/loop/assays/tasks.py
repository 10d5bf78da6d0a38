"""When a proposed assay or recipe has been carried out."""

from coflab.db.records import BandEdges, Measurement, Property, Record
from coflab.db.rows import Task
from coflab.tables.values.properties import RETENTION

CONDITIONS, REPEAT, CYCLING, RECIPE = "conditions", "repeat", "cycling", "recipe"


def answers(record: Record, task: Task) -> bool:
    """`record` is of the task's candidate, and later. An assay may be written up with no sample's name."""
    if task.kind == RECIPE:
        return record.sample.name.casefold() == task.sample.casefold() and not isinstance(record, BandEdges)
    if isinstance(record, Property):
        return task.kind == CYCLING and record.quantity == RETENTION
    if not (
        isinstance(record, Measurement) and task.conditions and task.conditions.answered_by(record.conditions)
    ):
        return False
    return (record.cycle > 1) == (task.kind == CYCLING)
