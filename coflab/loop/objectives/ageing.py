"""How much of its rate a sample keeps, from its recycling runs or as it was typed."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from coflab.conditions import Conditions
from coflab.db.records import Measurement, Property, Record, Sample
from coflab.tables.values.properties import RETENTION
from coflab.wording import exact, rounded

DECAYS = 80.0  # Below this retention, in percent, a rate is not shown without it.


class Retention(NamedTuple):
    sample: Sample
    conditions: Conditions
    percent: float
    last: Measurement  # The latest cycle.


def retentions(records: Sequence[Record]) -> list[Retention]:
    """Of one candidate: each sample's last cycle over its first, under the same conditions."""
    runs = [one for one in records if isinstance(one, Measurement) and one.conditions.control != "dark"]
    found: list[Retention] = []
    for last in sorted((one for one in runs if one.cycle > 1), key=lambda one: -one.cycle):
        if any(one.sample == last.sample and one.conditions.matches(last.conditions) for one in found):
            continue
        alike = [one for one in runs if one.conditions.matches(last.conditions)]
        fresh = [one for one in alike if one.cycle == 1 and not one.bound]
        # A sample that is named in only some of its records is still one sample.
        fresh = [one for one in fresh if one.sample == last.sample] or [
            one for one in fresh if not (one.sample.name and last.sample.name)
        ]
        if fresh and (first := fmean(one.value for one in fresh)):
            worn = fmean(one.value for one in alike if (one.sample, one.cycle) == (last.sample, last.cycle))
            found.append(Retention(last.sample, last.conditions, 100 * worn / first, last))
    return found


def decay(records: Sequence[Record]) -> str | None:
    """What to say beside the rate of a candidate that is known to lose it."""
    said = [
        (
            one.percent,
            f"it fell to {exact(one.last.value, one.last.bound)} by cycle {one.last.cycle} "
            f"({rounded(one.percent)}% retained)",
        )
        for one in retentions(records)
    ]
    typed = (
        one for one in records if isinstance(one, Property) and (one.quantity, one.unit) == (RETENTION, "%")
    )
    said += [(one.value, f"it decays: {exact(one.value, one.bound)}% retained") for one in typed]
    return min(said)[1] if said and min(said)[0] < DECAYS else None
