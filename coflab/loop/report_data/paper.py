"""All that the figures and tables for a paper show, for a few chosen COFs. It needs no trained model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from coflab.arguments import Id
from coflab.domain.conditions import Conditions
from coflab.domain.rates import Rate
from coflab.domain.raw_assay import fit_assay
from coflab.domain.records import BANDS, BandEdges, Measurement, Property, Record, Sample, Scan
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.objectives.headline import headline
from coflab.loop.outputs.common import About
from coflab.loop.report_data.curves import Absorption, Patterns, patterns, spectra
from coflab.loop.report_data.literature import Benchmark, benchmark
from coflab.loop.report_data.replicates import Comparison, Findings, Summary, findings, summarise
from coflab.loop.state.cycling import Retention
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import attempts
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast
from coflab.pool.candidates import Candidate, Molecule
from coflab.pool.encoding import Chemistry

MOST_COFS = 12  # A figure of more would not fit a page.
BEST_BY_DEFAULT, MOST_BY_DEFAULT = 4, 8
STANDARD, CONTROL, AGENT, OTHER = KINDS = ("standard", "control", "scavenger or agent", "other conditions")


class Cof(NamedTuple):
    """One of the chosen COFs."""

    candidate: Candidate
    monomers: list[Molecule]
    recipes: list[str]  # As recorded, for the samples that worked.
    rate: Summary | None  # Of the runs that count for the best so far.
    chemistry: Chemistry | None

    @property
    def label(self) -> str:
        """The group's name for it, or else its id."""
        return self.candidate.name or self.candidate.label


class TimeCourse(NamedTuple):
    """The product of one COF over time, in µmol for each gram of catalyst."""

    number: int
    points: dict[float, Summary]  # By minutes.
    left_out: list[tuple[float, float]]  # The readings that its rates leave out too.


class Cycling(NamedTuple):
    """One COF's longest recycling run, or the mean of several that are as long."""

    number: int
    cycles: dict[int, Summary]
    retention: Summary  # The last cycle, in percent of the first.
    not_shown: int  # How many other runs it has, shorter or under other conditions.


class Bar(NamedTuple):
    """The rate of one material under one set of conditions."""

    material: int | str  # A COF's number, or the name of a blank or a reference catalyst.
    kind: str  # One of `KINDS`.
    summary: Summary


@dataclass(frozen=True)
class PaperData:
    """Everything that the figures and tables for a paper show."""

    about: About
    cofs: dict[int, Cof]  # By number, in the order that was asked for.
    time_courses: list[TimeCourse]
    cycling: list[Cycling]
    controls: list[Bar]
    properties: Findings
    patterns: Patterns
    spectra: dict[int, Absorption]
    literature: Benchmark
    # What the departures are from, for "rates", "time courses", "cycling" and "controls".
    conditions: dict[str, str]
    unconfirmed: int  # How many values of these COFs are left out everywhere, as likely slips.


def choose(snapshot: Snapshot, ids: Sequence[Id]) -> list[int]:
    """Return the numbers of the COFs that were named, or else the best few and others that were studied."""
    pool = snapshot.pool
    pool.problem.need_frameworks("figures for a paper")
    if not ids:
        failed = snapshot.failed - snapshot.measured
        ranked = [number for number in with_records(snapshot) if number not in failed]
        best = [number for number in ranked if number in snapshot.measured][:BEST_BY_DEFAULT]
        shown = [number for number in ranked if number in best or any(map(_is_study, snapshot.own[number]))]
        return shown[:MOST_BY_DEFAULT]
    numbers = list(dict.fromkeys(map(pool.find, ids)))
    if len(numbers) > MOST_COFS:
        raise LabError(f"{len(numbers)} COFs do not fit one figure.", f"Choose at most {MOST_COFS}.")
    if unmade := [str(pool.candidate(number)) for number in numbers if number not in snapshot.own]:
        raise LabError(
            f"This lab has recorded nothing for {', '.join(unmade)}.", "Choose COFs that you made."
        )
    return numbers


def with_records(snapshot: Snapshot) -> list[int]:
    """Return the COFs that this lab has records of: the one that leads the report, and then by rate."""
    numbers = [mean.number for mean in snapshot.ranking()]
    if lead := headline(snapshot, snapshot.round).lead:
        numbers.insert(0, lead.mean.number)
    return list(dict.fromkeys([*numbers, *snapshot.own]))


def _is_study(record: Record) -> bool:
    """Return whether a record holds more than a plain rate, and so adds to a figure or a table."""
    if isinstance(record, Measurement):
        return _has_time_course(record) or not record.standard
    return isinstance(record, Property | BandEdges | Scan)


def gather_paper(transactions: Transactions, snapshot: Snapshot, numbers: Sequence[int]) -> PaperData:
    """Collect all that is known of these COFs today."""
    ours = [run for number in numbers for run in snapshot.own[number] if isinstance(run, Measurement)]
    fresh = [run for run in ours if run.cycle == 1 and not snapshot.is_held(run)]
    ranked = list(filter(snapshot.ranks, fresh))
    rates = Comparison(snapshot, ranked)
    asked = [(Sample(number), snapshot.standard) for number in numbers]
    encoding = Forecast(snapshot, transactions.track, asked=asked).encoding
    cofs = {}
    for number in numbers:
        runs = _of(number, ranked)
        rate = rates.summary(runs) if runs else None
        chemistry = encoding.chemistry(Sample(number))
        cofs[number] = Cof(
            candidate=snapshot.pool.candidate(number),
            monomers=[snapshot.pool.molecule(monomer) for monomer in snapshot.pool.made_of(number)],
            recipes=_recipes(snapshot, number),
            rate=rate,
            chemistry=chemistry and _credited(chemistry, snapshot.own[number]),
        )
    time_courses, timed_under = _time_courses(snapshot, numbers, fresh)
    cycling, cycled_under = _cycling(snapshot, numbers)
    controls, controlled_under = _controls(snapshot, numbers, fresh)
    return PaperData(
        about=build_outputs.about(snapshot),
        cofs=cofs,
        time_courses=time_courses,
        cycling=cycling,
        controls=controls,
        properties=findings(snapshot, numbers, snapshot.round),
        patterns=patterns(transactions, snapshot, numbers),
        spectra=spectra(transactions, snapshot, numbers),
        literature=benchmark(snapshot, fresh),
        conditions={
            "rates": str(rates),
            "time courses": timed_under,
            "cycling": cycled_under,
            "controls": controlled_under,
        },
        unconfirmed=sum(map(snapshot.is_held, ours)),
    )


def _of(number: int, runs: Sequence[Measurement]) -> list[Measurement]:
    return [run for run in runs if run.sample.candidate == number]


def _recipes(snapshot: Snapshot, number: int) -> list[str]:
    """Return the recipes of a COF's samples that worked. With several samples, each is named."""
    worked = [attempt for attempt in attempts(snapshot) if attempt.candidate == number and attempt.worked]
    samples = defaultdict(list)
    for attempt in worked:
        samples[str(attempt.recipe or "not recorded")].append(attempt.sample or "unnamed")
    if len(samples) > 1:
        return [f"{', '.join(names)}: {recipe}" for recipe, names in samples.items()]
    return list(samples)


def _credited(chemistry: Chemistry, own: Sequence[Record]) -> Chemistry:
    """Return the chemistry with "literature" as the origin of each band that only another lab measured."""
    measured = [record for record in own if isinstance(record, BandEdges) and not record.computed]
    origin = dict(chemistry.bands.origin)
    for band in BANDS:
        if origin[band] == "measured" and all(getattr(record, band) is None for record in measured):
            origin[band] = "literature"
    return replace(chemistry, bands=replace(chemistry.bands, origin=origin))


def _has_time_course(run: Measurement) -> bool:
    return run.assay is not None and len(set(run.assay.minutes)) > 1


def _time_courses(
    snapshot: Snapshot, numbers: Sequence[int], fresh: Sequence[Measurement]
) -> tuple[list[TimeCourse], str]:
    """Return a curve for each COF, under the standard conditions if it has one, and those conditions."""
    timed = [run for run in fresh if _has_time_course(run) and not snapshot.control(run)]
    timed.sort(key=lambda run: not snapshot.ranks(run))
    comparison = Comparison(snapshot, timed)
    courses = []
    for number in numbers:
        if groups := comparison.sorted_out(_of(number, timed)):
            runs = next(iter(groups.values()))
            courses.append(_time_course(number, runs, comparison.summary(runs)))
    return courses, str(comparison)


def _time_course(number: int, runs: Sequence[Measurement], rate: Summary) -> TimeCourse:
    amounts, left_out = defaultdict(list), []
    for assay in (run.assay for run in runs if run.assay):
        for point in fit_assay(assay).points:
            amount = point.micromolar / assay.loading  # µmol/L over g/L.
            if point.is_left_out:
                left_out.append((point.minutes, amount))
            else:
                amounts[point.minutes].append(Rate(amount))
    points = {time: summarise(amounts[time], rate.departure, rate.conditions) for time in sorted(amounts)}
    return TimeCourse(number, points, left_out)


def _cycling(snapshot: Snapshot, numbers: Sequence[int]) -> tuple[list[Cycling], str]:
    """Return each COF's longest recycling run, under the standard conditions if it has one, and those."""
    series = {number: snapshot.retentions(number) for number in numbers}
    every = [retention for some in series.values() for retention in some]
    comparison = Comparison(snapshot, [run for retention in every for run in retention.runs])

    def preference(retention: Retention) -> tuple[bool, int, str]:
        departure = comparison.departure(retention.last.conditions)
        return bool(departure), -retention.last.cycle, departure

    found = []
    for number, some in series.items():
        if not some:
            continue
        shown = [retention for retention in some if preference(retention) == min(map(preference, some))]
        by_cycle = defaultdict(list)
        for retention in shown:
            for run in retention.runs:
                by_cycle[run.cycle].append(run)
        whole = comparison.summary([run for runs in by_cycle.values() for run in runs])
        kept = []
        for retention in shown:
            last_runs = [run for run in retention.runs if run.cycle == retention.last.cycle]
            kept.append(Rate(retention.percent, bound=comparison.summary(last_runs).bound))
        found.append(
            Cycling(
                number=number,
                cycles={cycle: comparison.summary(by_cycle[cycle]) for cycle in sorted(by_cycle)},
                retention=summarise(kept, whole.departure, whole.conditions),
                not_shown=len(some) - len(shown),
            )
        )
    return found, str(comparison)


def _controls(
    snapshot: Snapshot, numbers: Sequence[int], fresh: Sequence[Measurement]
) -> tuple[list[Bar], str]:
    """Return the bars of each COF that has a control or a scavenger test, and then the blanks and references.

    A blank needs something to be compared with, so with one, every COF's standard rate is shown.
    """
    references = [run for run in snapshot.controls if not run.sample.candidate and run.cycle == 1]
    runs = [run for run in fresh if _kind(snapshot, run)]
    comparison = Comparison(snapshot, [*runs, *references])
    bars = []
    for number in numbers:
        groups = comparison.sorted_out(_of(number, runs)).values()
        own = [Bar(number, _kind(snapshot, alike[0]), comparison.summary(alike)) for alike in groups]
        if references or any(bar.kind != STANDARD for bar in own):
            bars += sorted(own, key=lambda bar: KINDS.index(bar.kind))
    by_name = defaultdict(list)
    for run in references:
        by_name[run.sample.name.casefold()].append(run)
    for named in by_name.values():
        for alike in comparison.sorted_out(named).values():
            bars.append(Bar(named[0].sample.name, CONTROL, comparison.summary(alike)))
    return bars, str(comparison)


def _kind(snapshot: Snapshot, run: Measurement) -> str:
    """Return what a COF's run tests, or a blank if it only tries another pH, lamp or loading."""
    if snapshot.control(run):
        return CONTROL
    if snapshot.counts(run):
        return STANDARD
    conditions, standard = run.conditions, snapshot.standard
    if conditions.agent != standard.agent:
        return AGENT
    is_tuning = _untuned(conditions).matches(_untuned(standard)) and conditions.other == standard.other
    return "" if is_tuning else OTHER


def _untuned(conditions: Conditions) -> Conditions:
    return replace(conditions, ph=None, light=None, loading=None)
