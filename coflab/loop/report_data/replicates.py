"""Which records repeat each other, what they come to, and how their conditions differ from the rest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean, stdev
from typing import NamedTuple, TypeVar

from coflab.domain.conditions import OPTIONAL, Conditions
from coflab.domain.properties import AQY, Named
from coflab.domain.records import Measurement, Property
from coflab.domain.units import Rate
from coflab.loop.assays.variations import differences
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import best_made

Valued = TypeVar("Valued", Measurement, Property)
NAMES = {"ph": "pH", "light": "light", "loading": "catalyst loading"}


class Summary(NamedTuple):
    """The mean of some replicates. It is an upper limit, with no spread, if any of them is a limit."""

    value: float
    bound: str | None
    spread: float | None  # The standard deviation of several, or the uncertainty recorded with a single one.
    replicates: tuple[Rate, ...]
    departure: str  # How the conditions differ from those of its figure or table. Blank if they do not.
    conditions: str  # In full.

    @property
    def n(self) -> int:
        """How many values were averaged."""
        return len(self.replicates)


def summarise(replicates: Sequence[Rate], departure: str = "", conditions: str = "") -> Summary:
    """Return the mean of these values, with their sample standard deviation."""
    values = [replicate.value for replicate in replicates]
    bound = spread = None
    if any(replicate.bound for replicate in replicates):
        bound = "<"
    elif len(values) > 1:
        spread = stdev(values)
    else:
        spread = replicates[0].error
    return Summary(
        value=fmean(values),
        bound=bound,
        spread=spread,
        replicates=tuple(replicates),
        departure=departure,
        conditions=conditions,
    )


class Comparison:
    """Sorts the records of one figure or table by their conditions, so that every difference gets a label.

    Two runs can both count as standard and still differ, where the standard leaves the lamp or the loading
    open. So the `reference` is the first set-up among the standard runs, and the others depart from it.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        records: Iterable[Measurement | Property],
        standard: Conditions | None = None,
    ) -> None:
        stated = [
            each for each in dict.fromkeys(record.conditions for record in records) if each != Conditions()
        ]
        standard_runs = list(filter(snapshot.is_standard, stated))
        self.reference = standard or snapshot.standard
        if standard_runs:
            self.reference = standard_runs[0]
        for conditions in standard_runs:
            if _is_alike(conditions, self.reference):
                self.reference = self.reference.over(conditions)
        self._departures: dict[Conditions, str] = {}
        setups = [self.reference]
        for conditions in stated:
            setup = near(conditions, self.reference)
            alike = (seen for seen in setups if _is_same(seen, setup))
            if seen := next(alike, None):
                setup = seen
            else:
                setups.append(setup)
            is_reference = setup == self.reference or (
                conditions in standard_runs and _is_alike(conditions, self.reference)
            )
            if is_reference:
                self._departures[conditions] = ""
            else:
                self._departures[conditions] = differences(setup, self.reference) or str(setup)

    def departure(self, conditions: Conditions) -> str:
        """Say how a record's conditions differ from the reference, or return a blank if they do not."""
        return self._departures.get(conditions, "")

    def sorted_out(self, records: Iterable[Valued]) -> dict[str, list[Valued]]:
        """Return the records by their departure, those under the reference first."""
        groups = defaultdict(list)
        for record in records:
            groups[self.departure(record.conditions)].append(record)
        return dict(sorted(groups.items(), key=lambda group: bool(group[0])))

    def summary(self, records: Sequence[Measurement] | Sequence[Property]) -> Summary:
        """Return the mean of some records, which names each of their set-ups if they have several."""
        departures = list(dict.fromkeys(self.departure(record.conditions) for record in records))
        departure = departures[0]
        if len(departures) > 1:
            departure = "mean over " + " and ".join(text or "standard" for text in departures)
        stated = dict.fromkeys(
            str(record.conditions) for record in records if record.conditions != Conditions()
        )
        readings = [Rate(record.value, record.error, record.bound) for record in records]
        return summarise(readings, departure, " / ".join(stated))

    def __str__(self) -> str:
        """Give the reference in words, with whatever some of the runs did not state."""
        unstated = [
            NAMES[name]
            for name in OPTIONAL
            if getattr(self.reference, name) is not None
            and any(getattr(conditions, name) is None for conditions in self._departures)
        ]
        if unstated:
            return f"{self.reference} ({' and '.join(unstated)} not recorded for every run)"
        return str(self.reference)


def near(conditions: Conditions, reference: Conditions) -> Conditions:
    """Return the conditions with the reference's pH, light and loading, wherever they do not differ from it.

    A loading that was weighed out a little differently is no difference, and nor is one that is not stated.
    """
    agreed = [name for name in OPTIONAL if reference.has(name, getattr(conditions, name))]
    return replace(conditions, **{name: getattr(reference, name) for name in agreed})


def _is_same(first: Conditions, second: Conditions) -> bool:
    """Return whether the two state the same things, and agree on them."""
    return (
        first.answered_by(second) and second.answered_by(first) and (first.ph is None) == (second.ph is None)
    )


def _is_alike(first: Conditions, second: Conditions) -> bool:
    """Return whether nothing that both of them state differs."""
    return first.over(second).answered_by(second.over(first))


class Finding(NamedTuple):
    """What one candidate's replicates of one property come to."""

    number: int
    named: Named
    unit: str
    summary: Summary


class Findings(NamedTuple):
    """The recorded properties of some candidates."""

    values: list[Finding]
    conditions: dict[str, str]  # What the departures are from, for each property that has conditions.

    def of(self, number: int, name: str) -> list[Finding]:
        """Return a candidate's values of one property, by wavelength."""
        return [found for found in self.values if (found.number, found.named.name) == (number, name)]


def findings(snapshot: Snapshot, numbers: Iterable[int], through_round: int) -> Findings:
    """Return this lab's properties of these candidates, in their order.

    As for an objective, a sample that came out worse than another of the same COF is left out.
    """
    by_name: dict[str, list[Property]] = defaultdict(list)
    for number in numbers:
        for record in snapshot.own.get(number, []):
            if isinstance(record, Property) and record.round <= through_round:
                by_name[record.quantity].append(_without_lamp(record))
    found = Findings([], {})
    for name, records in by_name.items():
        standard = snapshot.standard
        if name == AQY:
            standard = replace(standard, light=None)
        comparison = Comparison(snapshot, records, standard)
        if any(record.conditions != Conditions() for record in records):
            found.conditions[name] = str(comparison)
        replicates = defaultdict(list)
        for record in sorted(best_made(snapshot, records), key=lambda record: record.wavelength or 0):
            replicates[record.sample.candidate or 0, record.named, record.unit].append(record)
        for key, some in replicates.items():
            found.values.extend(
                Finding(*key, comparison.summary(alike)) for alike in comparison.sorted_out(some).values()
            )
    return found


def _without_lamp(record: Property) -> Property:
    """Drop the light of an AQY. That was filled in from the standard, and its wavelength is what counts."""
    if record.quantity != AQY or record.conditions.control == "dark":
        return record
    return replace(record, conditions=replace(record.conditions, light=None))
