"""How much of its rate a sample keeps when it is used again and again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.records import Measurement, Property, Record
from coflab.wording import rounded, shown

DECAYS = 80.0  # Below this retention, in percent, a rate is not shown without it.


class Retention(NamedTuple):
    """The rate in the last cycle of a series, as a percentage of that in its first."""

    percent: float
    last: Measurement  # The latest cycle.
    is_longest: bool  # No other series of this powder, under these conditions, went further.
    runs: tuple[Measurement, ...]  # The whole series, in order.


class Series(NamedTuple):
    """One recycling run of one powder."""

    first: list[Measurement]  # Its first cycle: one for each vial, or none if that was not recorded.
    later: list[Measurement]
    is_longest: bool  # No other series of this powder, under these conditions, went further.

    @property
    def last(self) -> Measurement:
        """The latest cycle."""
        return max(self.later, key=lambda run: run.cycle)

    @property
    def runs(self) -> tuple[Measurement, ...]:
        """Every cycle, in order."""
        return (*self.first, *sorted(self.later, key=lambda run: run.cycle))

    def retained(self, cycle: int) -> float | None:
        """Return a cycle's rate as a percentage of the first's, or None if that is not known."""
        if not self.first or any(run.bound for run in self.first):
            return None
        initial_rate = fmean(run.value for run in self.first)
        if not initial_rate:
            return None
        return 100 * fmean(run.value for run in self.later if run.cycle == cycle) / initial_rate


@dataclass
class _Stretch:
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
    """Return the retention of each series of cycles among one candidate's `runs`."""
    return [
        Retention(percent, series.last, series.is_longest, series.runs)
        for series in find_series(runs, is_standard, first_change)
        if (percent := series.retained(series.last.cycle)) is not None
    ]


def find_series(
    runs: Sequence[Measurement],
    is_standard: Callable[[Conditions], bool],
    first_change: Callable[[Record], int],
) -> list[Series]:
    """Sort one candidate's `runs` into series of cycles.

    `first_change` gives the change that first stored a run, which tells what was entered together.
    """

    def is_alike(run: Measurement, other: Measurement) -> bool:
        ours, theirs = run.conditions, other.conditions
        return ours.matches(theirs) and is_standard(ours) == is_standard(theirs)

    found = []
    reused = [run for run in runs if run.cycle > 1]
    while reused:
        head = reused[0]
        later = [run for run in reused if _name(run) == _name(head) and is_alike(run, head)]
        reused = [run for run in reused if run not in later]
        first_cycles = [run for run in runs if run.cycle == 1 and is_alike(run, head)]
        fresh = [run for run in first_cycles if _name(run) == _name(head)]
        if not fresh:  # A sample that is named in only some of its records is still one sample.
            fresh = [run for run in first_cycles if not (_name(run) and _name(head))]
        alike = [_started(stretch, first_change) for stretch in _split(fresh, later)]
        known = [series.last.cycle for series in alike if series.retained(series.last.cycle) is not None]
        longest = max(known, default=0)
        found += [series._replace(is_longest=series.last.cycle == longest) for series in alike]
    return found


def describe_decay(
    retentions: Sequence[Retention], typed: Sequence[Property], is_standard: Callable[[Conditions], bool]
) -> str | None:
    """Return what to say beside the rate of a candidate that loses it, or None if it is not known to.

    `typed` are retentions that were entered as percentages. The lowest of all is reported, but those under
    other conditions count only if there is none under the standard.
    """
    losses = []
    for percent, last, *_ in retentions:
        fall = f"it fell to {shown(last.value, last.bound)} by cycle {last.cycle}"
        losses.append(_Loss(percent, f"{fall} ({rounded(percent)}% retained)", last.conditions))
    for record in typed:
        words = f"it decays: {shown(record.value, record.bound)}% retained"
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


def _split(fresh: list[Measurement], later: list[Measurement]) -> list[_Stretch]:
    """Split one powder's later cycles into series, in the order of entry.

    A fresh assay starts a new series, unless the cycles simply go on after it.
    """
    found: list[_Stretch] = []
    for run in later:
        before = [assay for assay in fresh if assay.number < run.number] or fresh[:1]
        previous = found[-1].later[-1] if found else None
        is_interrupted = previous and before and previous.number < before[-1].number < run.number
        if not previous or (is_interrupted and run.cycle != previous.cycle + 1):
            found.append(_Stretch(fresh=before, later=[]))
        found[-1].later.append(run)
    return found


def _started(stretch: _Stretch, first_change: Callable[[Record], int]) -> Series:
    """Return a stretch of later cycles as a series, with the assays that were its first cycle."""
    cycles = [run.cycle for run in stretch.later]
    # Vials that were cycled side by side have their first cycles entered together.
    first = stretch.fresh[-cycles.count(max(cycles)) :]
    first = [run for run in first if first_change(run) == first_change(first[-1])]
    return Series(first, stretch.later, is_longest=False)
