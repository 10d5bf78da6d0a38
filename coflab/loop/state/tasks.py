"""Proposed assays and recipes: the conditions that they may take, and when one has been carried out."""

import re

import numpy as np

from coflab.db.rows import Task
from coflab.domain.conditions import Conditions
from coflab.domain.numbers import parse_number
from coflab.domain.properties import RETENTION
from coflab.domain.records import BandEdges, Measurement, Property, Record
from coflab.domain.spelling import quoted
from coflab.errors import LabError
from coflab.sheets.values.assay_conditions import parse_conditions
from coflab.wording import rounded

STEPS = 5  # Across a range, ends included.
MOST_VALUES = 30
_RANGE = re.compile(r"([0-9.,]+) ?([^0-9.,]*?) ?(?:\.\.+|[-–:]|to) ?([0-9.,]+?)( ?[^0-9.,].*|)")

# The kinds of task.
CONDITIONS = "conditions"
FIRST = "first"
REPEAT = "repeat"
CYCLING = "cycling"
RECIPE = "recipe"


def levels(key: str, words: list[str]) -> list[Conditions]:
    """Return the conditions for each value that `words` give to the condition `key`."""
    return [parse_conditions(**{key: word}) for word in spelt_out(key, words)]


def spelt_out(key: str, words: list[str]) -> list[str]:
    """Return each value in `words`, with a range such as "3..9" cut into steps."""
    values: list[str] = []
    for word in words:
        span = _RANGE.fullmatch(word.replace("..", " to ")) if key not in ("agent", "light") else None
        if not span:
            values.append(word)
            continue
        low, high = parse_number(span[1]), parse_number(span[3])
        unit = span[4] or span[2]
        if not low < high:
            raise LabError(f"{quoted(word)} does not run from low to high.", "Write it like 3..9.")
        # A range of tenfold or more is one of ratios, as pH is already.
        is_wide = key != "ph" and 0 < 10 * low <= high
        steps = np.geomspace(low, high, STEPS) if is_wide else np.linspace(low, high, STEPS)
        inner = [float(rounded(step, 2)) for step in steps[1:-1]]
        values += [f"{level:g}{unit}" for level in (low, *inner, high)]
    if len(values) > MOST_VALUES:
        raise LabError(
            f"That is over the limit of {MOST_VALUES} values.", "Give fewer, or a range such as 3..9."
        )
    return list(dict.fromkeys(values))


def belongs(record: Record, task: Task) -> bool:
    """Return whether a record of the task's candidate is part of that work. An assay may name no sample."""
    ours, asked = record.sample.name.casefold(), task.sample.casefold()
    if task.kind == RECIPE:
        return ours == asked and not isinstance(record, BandEdges)
    if (ours and asked and ours != asked) or not task.conditions:
        return False
    if isinstance(record, Property):
        is_right_kind = task.kind == CYCLING and record.quantity == RETENTION
    else:
        is_right_kind = isinstance(record, Measurement) and (record.cycle == 1 or task.kind == CYCLING)
    return is_right_kind and task.conditions.answered_by(record.conditions)


def answers(record: Record, task: Task) -> bool:
    """Return whether a later record ends the task. A first cycle does not end a cycling test."""
    is_start = task.kind == CYCLING and isinstance(record, Measurement) and record.cycle == 1
    return belongs(record, task) and not is_start
