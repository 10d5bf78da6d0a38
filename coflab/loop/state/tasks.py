"""Proposed assays and recipes: the conditions that they may vary, and when one has been carried out.

Where the standard conditions are silent on one of these, a run at any value of it counts as standard. That
would average a pH series as if it were repeats, so the values that are varied are set apart.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from coflab.db.rows import Task, Variation
from coflab.domain.conditions import OPTIONAL, Conditions
from coflab.domain.lists import split_lights, split_list
from coflab.domain.properties import RETENTION
from coflab.domain.records import BandEdges, Measurement, Property, QuickTest, Record, Scan
from coflab.domain.spelling import parse_number, quoted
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
    """Return the conditions for each value that stored `words` give to the condition `key`."""
    found = []
    for word in spelt_out(key, words):
        with suppress(LabError):  # An earlier coflab took some values that are now refused, such as pH 15.
            found.append(parse_conditions(**{key: word}))
    return found


def listed_values(key: str, words: Sequence[str]) -> list[str]:
    """Return the separate values of the condition `key`, where any of the `words` may be a list of them."""
    if key == "other":  # Semicolons separate the parts of one value.
        return list(words)
    if key == "light":
        return [value for word in words for value in split_lights(word)]
    return [value for word in words for value in split_list(word)]


def spelt_out(key: str, words: list[str]) -> list[str]:
    """Return each value in `words`, with a range such as "3..9" cut into steps."""
    values: list[str] = []
    for word in listed_values(key, words):
        span = _RANGE.fullmatch(word.replace("..", " to "))
        if not span or key in ("agent", "light"):
            values.append(word)
            continue
        low, high = parse_number(span[1]), parse_number(span[3])
        unit = span[4] or span[2]
        if not low < high:
            raise LabError(f"{quoted(word)} does not run from low to high.", "Write it like 3..9.")
        # A range of tenfold or more is one of ratios, as pH is already.
        is_wide = key != "ph" and 0 < 10 * low <= high
        if is_wide:
            steps = np.geomspace(low, high, STEPS)
        else:
            steps = np.linspace(low, high, STEPS)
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
        return ours == asked and not isinstance(record, BandEdges | QuickTest | Scan)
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


def varied_values(
    measurements: Sequence[Measurement],
    standard: Conditions,
    declared: Sequence[Variation],
    first_change: Callable[[Record], int],
) -> set[tuple[str, str | float]]:
    """Return (condition, value) for each value that was `declared` to vary, or that is one of a series.

    `first_change` gives the change that first stored a measurement.
    """
    matching = {found for found in {run.conditions for run in measurements} if standard.matches(found)}
    if len(matching) < 2 and not declared:
        return set()
    runs = [run for run in measurements if run.conditions in matching]
    varied = set()
    for name in OPTIONAL:
        if getattr(standard, name) is None:
            values = _declared_values(name, runs, declared, first_change)
            values |= _series_values(name, runs, first_change)
            varied |= {(name, value) for value in values}
    return varied


def is_variation(conditions: Conditions, standard: Conditions, varied: set[tuple[str, str | float]]) -> bool:
    """Return whether the conditions have a `varied` value, or one of the group's own that is not standard."""
    if not conditions.named.keys() <= standard.named.keys():
        return True
    return any(conditions.has(name, value) for name, value in varied)


def _declared_values(
    name: str,
    runs: Sequence[Measurement],
    declared: Sequence[Variation],
    first_change: Callable[[Record], int],
) -> set[Any]:
    """Return every value that was ever declared for a condition, but not one that most earlier runs had."""
    rows = [row for row in declared if row.name == name]
    if not rows:
        return set()
    earlier = Counter(run.conditions for run in runs if first_change(run) < rows[0].change)

    def was_usual(value: Any) -> bool:
        uses = sum(count for conditions, count in earlier.items() if conditions.has(name, value))
        return 2 * uses > earlier.total()

    values = {getattr(level, name) for row in rows for level in levels(name, row.words)} - {None}
    return {value for value in values if not was_usual(value)}


def _series_values(name: str, runs: Sequence[Measurement], first_change: Callable[[Record], int]) -> set[Any]:
    """Return the values of a condition that some candidate was compared under, but for the commonest."""
    usage = Counter(getattr(run.conditions, name) for run in runs)
    if len(usage) < 2:
        return set()
    usual = Conditions(**{name: max(usage, key=lambda value: (usage[value], value is None))})
    values = set()
    for first, *others in _series(name, runs, first_change):
        if not all(Conditions(**{name: value}).has(name, first) for value in others):
            values |= {value for value in {first, *others} - {None} if not usual.has(name, value)}
    return values


def _series(
    name: str, runs: Sequence[Measurement], first_change: Callable[[Record], int]
) -> set[tuple[Any, ...]]:
    """Return the values of one condition that a candidate was assayed under, wherever it has several.

    A run that does not state the condition belongs to a series only with runs that were entered with it.
    """
    series: dict[tuple[int | None, int | None], dict[Any, None]] = defaultdict(dict)
    for run in runs:
        value = getattr(run.conditions, name)
        series[run.sample.candidate, first_change(run)][value] = None
        if value is not None:
            series[run.sample.candidate, None][value] = None
    return {tuple(values) for values in series.values() if len(values) > 1}
