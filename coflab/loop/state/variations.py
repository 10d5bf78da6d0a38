"""Which values of pH, light and loading a lab varies on purpose.

Where the standard conditions are silent on one of these, a run at any value of it counts as standard. That
would average a pH series as if it were repeats, so the values that are varied are set apart.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from coflab.db.rows import Variation
from coflab.domain.conditions import OPTIONAL, Conditions
from coflab.domain.records import Measurement, Record
from coflab.loop.state.tasks import levels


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
    runs = [run for run in measurements if run.conditions in matching]
    varied = set()
    for name in OPTIONAL:
        if getattr(standard, name) is None:
            values = _declared_values(name, runs, declared, first_change)
            values |= _series_values(name, runs, first_change)
            varied |= {(name, value) for value in values}
    return varied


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
