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
from coflab.sheets.values.conditions import parse_conditions
from coflab.wording import rounded

STEPS = 5  # Across a range, ends included.
MOST_VALUES = 30
_RANGE = re.compile(r"([0-9.,]+) ?([^0-9.,]*?) ?(?:\.\.+|[-–:]|to) ?([0-9.,]+?)( ?[^0-9.,].*|)")


def levels(key: str, words: list[str]) -> list[Conditions]:
    return [parse_conditions(**{key: word}) for word in spelt_out(key, words)]


def spelt_out(key: str, words: list[str]) -> list[str]:
    """Each value, with ranges cut into steps."""
    values: list[str] = []
    for word in words:
        span = _RANGE.fullmatch(word.replace("..", " to ")) if key not in ("agent", "light") else None
        if not span:
            values.append(word)
            continue
        low, high, unit = parse_number(span[1]), parse_number(span[3]), span[4] or span[2]
        if not low < high:
            raise LabError(f"{quoted(word)} does not run from low to high.", "Write it like 3..9.")
        # A range of tenfold or more is one of ratios, as pH is already.
        is_wide = key != "ph" and 0 < 10 * low <= high
        inner = (np.geomspace if is_wide else np.linspace)(low, high, STEPS)[1:-1]
        values += [f"{level:g}{unit}" for level in (low, *(float(rounded(one, 2)) for one in inner), high)]
    if len(values) > MOST_VALUES:
        raise LabError(
            f"That is over the limit of {MOST_VALUES} values.", "Give fewer, or a range such as 3..9."
        )
    return list(dict.fromkeys(values))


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
