"""How much of its rate a sample keeps, from its recycling runs or as it was typed."""

from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from coflab.domain.properties import RETENTION
from coflab.domain.records import Measurement, Property
from coflab.wording import exact, rounded

if TYPE_CHECKING:
    from coflab.loop.state.snapshot import Snapshot

DECAYS = 80.0  # Below this retention, in percent, a rate is not shown without it.


class Retention(NamedTuple):
    percent: float
    last: Measurement  # The latest cycle.
    is_longest: bool  # No other series of this powder, under these conditions, went further.


@dataclass
class _Series:
    fresh: list[Measurement]  # The assays that could be its first cycle, the likeliest last.
    later: list[Measurement]


def retentions(snapshot: "Snapshot", number: int) -> list[Retention]:
    """Of one candidate: the last cycle of each series over that series' own first."""
    runs = [one for one in snapshot.own.get(number, []) if isinstance(one, Measurement)]
    runs = [run for run in runs if not snapshot.is_held(run)]
    if not (reused := [one for one in runs if one.cycle > 1 and not snapshot.control(one)]):
        return []

    def is_alike(one: Measurement, other: Measurement) -> bool:
        is_standard = snapshot.is_standard
        ours, theirs = one.conditions, other.conditions
        return ours.matches(theirs) and is_standard(ours) == is_standard(theirs)

    found = []
    while reused:
        head = reused[0]
        later = [one for one in reused if _name(one) == _name(head) and is_alike(one, head)]
        reused = [one for one in reused if one not in later]
        fresh = [one for one in runs if one.cycle == 1 and is_alike(one, head)]
        # A sample that is named in only some of its records is still one sample.
        fresh = [one for one in fresh if _name(one) == _name(head)] or [
            one for one in fresh if not (_name(one) and _name(head))
        ]
        ended = [one for series in _series(fresh, later) if (one := _kept(snapshot, series))]
        longest = max((last.cycle for _, last in ended), default=0)
        found += [Retention(percent, last, last.cycle == longest) for percent, last in ended]
    return found


def _name(run: Measurement) -> str:
    return run.sample.name.casefold()


def _series(fresh: list[Measurement], later: list[Measurement]) -> list[_Series]:
    """In the order of entry. A fresh assay starts a new one, unless the cycles simply go on after it."""
    found: list[_Series] = []
    for run in later:
        before = [one for one in fresh if one.number < run.number] or fresh[:1]
        previous = found[-1].later[-1] if found else None
        is_interrupted = previous and before and previous.number < before[-1].number < run.number
        if not previous or (is_interrupted and run.cycle != previous.cycle + 1):
            found.append(_Series(before, []))
        found[-1].later.append(run)
    return found


def _kept(snapshot: "Snapshot", series: _Series) -> tuple[float, Measurement] | None:
    """Vials that were cycled side by side have their first cycles entered together."""
    last = max(series.later, key=lambda one: one.cycle)
    worn = [one.value for one in series.later if one.cycle == last.cycle]
    first = series.fresh[-len(worn) :]
    first = [one for one in first if snapshot.first_change(one) == snapshot.first_change(first[-1])]
    if not first or any(one.bound for one in first) or not (start := fmean(one.value for one in first)):
        return None
    return 100 * fmean(worn) / start, last


def decay(snapshot: "Snapshot", number: int) -> str | None:
    """What to say beside the rate of a candidate that is known to lose it. The standard has the last word."""
    said = [
        (
            one.percent,
            f"it fell to {exact(one.last.value, one.last.bound)} by cycle {one.last.cycle} "
            f"({rounded(one.percent)}% retained)",
            one.last.conditions,
        )
        for one in retentions(snapshot, number)
    ]
    said += [
        (one.value, f"it decays: {exact(one.value, one.bound)}% retained", one.conditions)
        for one in snapshot.own.get(number, [])
        if isinstance(one, Property)
        and (one.quantity, one.unit) == (RETENTION, "%")
        and not snapshot.control(one)
    ]
    standard = [one for one in said if snapshot.is_standard(one[2])]
    if not said or (worst := min(standard or said, key=lambda one: one[0]))[0] >= DECAYS:
        return None
    return worst[1] if standard else f"{worst[1]} under other conditions ({worst[2]})"
