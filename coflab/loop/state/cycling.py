"""How much of its rate a sample keeps when it is used again and again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.records import Measurement, Property, Record
from coflab.wording import exact, rounded

DECAYS = 80.0  # Below this retention, in percent, a rate is not shown without it.


class Retention(NamedTuple):
    """The rate in the last cycle of a series, as a percentage of that in its first."""

    percent: float
    last: Measurement  # The latest cycle.
    is_longest: bool  # No other series of this powder, under these conditions, went further.


@dataclass
class _Series:
    fresh: list[Measurement]  # The assays that could be its first cycle, the likeliest last.
    later: list[Measurement]


class _Loss(NamedTuple):
    retained: float  # In percent.
    words: str
    conditions: Conditions


def find_retentions(
    runs: Sequence[Measurement],
    is_standard: Callable[[Conditions], bool],
    first_change: Callable[[Record], int],
) -> list[Retention]:
    """Sort one candidate's `runs` into series of cycles, and return the retention of each series.

    `first_change` gives the change that first stored a run, which tells what was entered together.
    """

    def is_alike(run: Measurement, other: Measurement) -> bool:
        ours, theirs = run.conditions, other.conditions
        return ours.matches(theirs) and is_standard(ours) == is_standard(theirs)

    retentions = []
    reused = [run for run in runs if run.cycle > 1]
    while reused:
        head = reused[0]
        later = [run for run in reused if _name(run) == _name(head) and is_alike(run, head)]
        reused = [run for run in reused if run not in later]
        first_cycles = [run for run in runs if run.cycle == 1 and is_alike(run, head)]
        fresh = [run for run in first_cycles if _name(run) == _name(head)]
        if not fresh:  # A sample that is named in only some of its records is still one sample.
            fresh = [run for run in first_cycles if not (_name(run) and _name(head))]
        ends = [end for series in _split(fresh, later) if (end := _retained(series, first_change))]
        longest = max((last.cycle for _, last in ends), default=0)
        retentions += [Retention(percent, last, is_longest=last.cycle == longest) for percent, last in ends]
    return retentions


def describe_decay(
    retentions: Sequence[Retention], typed: Sequence[Property], is_standard: Callable[[Conditions], bool]
) -> str | None:
    """Return what to say beside the rate of a candidate that loses it, or None if it is not known to.

    `typed` are retentions that were entered as percentages. The lowest of all is reported, but those under
    other conditions count only if there is none under the standard.
    """
    losses = []
    for percent, last, _ in retentions:
        fall = f"it fell to {exact(last.value, last.bound)} by cycle {last.cycle}"
        losses.append(_Loss(percent, f"{fall} ({rounded(percent)}% retained)", last.conditions))
    for record in typed:
        words = f"it decays: {exact(record.value, record.bound)}% retained"
        losses.append(_Loss(record.value, words, record.conditions))
    if not losses:
        return None
    under_standard = [loss for loss in losses if is_standard(loss.conditions)]
    worst = min(under_standard or losses, key=lambda loss: loss.retained)
    if worst.retained >= DECAYS:
        return None
    if under_standard:
        return worst.words
    return f"{worst.words} under other conditions ({worst.conditions})"


def _name(run: Measurement) -> str:
    return run.sample.name.casefold()


def _split(fresh: list[Measurement], later: list[Measurement]) -> list[_Series]:
    """Split one powder's later cycles into series, in the order of entry.

    A fresh assay starts a new series, unless the cycles simply go on after it.
    """
    found: list[_Series] = []
    for run in later:
        before = [assay for assay in fresh if assay.number < run.number] or fresh[:1]
        previous = found[-1].later[-1] if found else None
        is_interrupted = previous and before and previous.number < before[-1].number < run.number
        if not previous or (is_interrupted and run.cycle != previous.cycle + 1):
            found.append(_Series(fresh=before, later=[]))
        found[-1].later.append(run)
    return found


def _retained(series: _Series, first_change: Callable[[Record], int]) -> tuple[float, Measurement] | None:
    """Return the percentage that a series kept and its last cycle, or None if its start is not known."""
    last = max(series.later, key=lambda run: run.cycle)
    final_rates = [run.value for run in series.later if run.cycle == last.cycle]
    # Vials that were cycled side by side have their first cycles entered together.
    first = series.fresh[-len(final_rates) :]
    first = [run for run in first if first_change(run) == first_change(first[-1])]
    if not first or any(run.bound for run in first):
        return None
    initial_rate = fmean(run.value for run in first)
    if not initial_rate:
        return None
    return 100 * fmean(final_rates) / initial_rate, last
