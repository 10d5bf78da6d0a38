"""This lab's best COF beside the rates that were imported from other labs, and how far they compare."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from coflab.domain.conditions import NO_AGENT, OPTIONAL, Conditions
from coflab.domain.properties import AQY
from coflab.domain.rates import Rate
from coflab.domain.records import Measurement, Property, Sample
from coflab.loop.assays.variations import differences
from coflab.loop.outputs.common import Mean
from coflab.loop.report_data.replicates import NAMES, Comparison, Summary, near, summarise
from coflab.loop.state.snapshot import Snapshot

# How a published row's conditions stand to this lab's, from the most comparable to the least.
SAME, PARTLY, DIFFERENT, UNKNOWN = LIKENESSES = ("same", "same where stated", "different", "unknown")


class Published(NamedTuple):
    """One rate from another lab."""

    sample: Sample
    made_of: str
    rate: Summary  # Its departure says what differs, or what is not stated.
    likeness: str  # One of `LIKENESSES`.
    yields: list[Property]  # The AQYs of that material in that source.


class Benchmark(NamedTuple):
    """The best of the chosen COFs, and the literature."""

    best: Mean | None
    ours: list[Summary]  # Under the standard conditions, and then in any other liquid or gas of a paper's.
    published: list[Published]  # The most comparable first, and then by rate.
    unconfirmed: int  # How many published values are left out as likely slips.


def benchmark(snapshot: Snapshot, fresh: Sequence[Measurement]) -> Benchmark:
    """Set the best COF among this lab's `fresh` runs beside every published first cycle."""
    chosen = {run.sample.candidate for run in fresh}
    best = next((mean for mean in snapshot.ranking() if mean.number in chosen), None)
    theirs = [run for run in snapshot.instructive if run.sample.source]
    held = sum(snapshot.is_held(run) for run in snapshot.of_kind(Measurement) if run.sample.source)
    if not (best and theirs):
        return Benchmark(best, [], [], held)

    runs = [run for run in fresh if run.sample.candidate == best.number and not snapshot.control(run)]
    comparison = Comparison(snapshot, runs)
    ours = [comparison.summary(list(filter(snapshot.ranks, runs)))]
    media = {_medium(run.conditions) for run in theirs}
    for alike in comparison.sorted_out(run for run in runs if not snapshot.ranks(run)).values():
        medium = _medium(alike[0].conditions)
        if not medium.matches(_medium(snapshot.standard)) and any(map(medium.matches, media)):
            ours.append(comparison.summary(alike))

    yields = defaultdict(list)
    for record in snapshot.of_kind(Property):
        if record.quantity == AQY:
            yields[record.sample].append(record)
    published = []
    for run in theirs:
        likeness, departure = _likeness(run.conditions, comparison.reference)
        rate = summarise([Rate(run.value, run.error, run.bound)], departure, str(run.conditions))
        # An AQY from another row of the table was not measured in this row's liquid and gas.
        alike_yields = [
            aqy for aqy in yields[run.sample] if _medium(aqy.conditions) == _medium(run.conditions)
        ]
        published.append(Published(run.sample, _made_of(snapshot, run.sample), rate, likeness, alike_yields))
    published.sort(key=lambda row: (LIKENESSES.index(row.likeness), -row.rate.value))
    return Benchmark(best, ours, published, held)


def _medium(conditions: Conditions) -> Conditions:
    return replace(conditions, ph=None, light=None, loading=None, other=None)


def _likeness(theirs: Conditions, ours: Conditions) -> tuple[str, str]:
    """Return how another lab's conditions stand to ours, and what differs or is not stated."""
    amount = theirs.agent_molarity or theirs.agent_fraction
    if amount and not theirs.agent:
        theirs = replace(theirs, agent="unnamed agent")
    essential: dict[str, object] = {"liquid": theirs.agent, "gas": theirs.gas}
    if theirs.agent not in (None, NO_AGENT):
        essential["amount of agent"] = amount
    if ours.cocatalyst_wt:
        essential["amount of cocatalyst"] = theirs.cocatalyst_wt
    lacking = [name for name, value in essential.items() if value is None]
    # Water is pure unless a row says otherwise. Whatever else it leaves out is not known to differ.
    assumed = replace(theirs.over(ours), water=theirs.water)
    if not (ours.answered_by(assumed) and assumed.named == ours.named):
        return DIFFERENT, differences(near(assumed, ours), ours)
    if lacking:
        return UNKNOWN, f"{' and '.join(lacking)} not stated"
    unknown = [NAMES[name] for name in OPTIONAL if None in (getattr(theirs, name), getattr(ours, name))]
    unknown += [name for name in ours.named if name not in theirs.named]
    if unknown:
        return PARTLY, f"{', '.join(unknown)} not known for both"
    return SAME, ""


def _made_of(snapshot: Snapshot, sample: Sample) -> str:
    """Name a published COF's monomers, or give its SMILES if it is not in the library."""
    if number := snapshot.pool.candidate_of(sample):
        return snapshot.pool.candidate(number).title
    return sample.unit or " + ".join(filter(None, [sample.amine, sample.aldehyde]))
