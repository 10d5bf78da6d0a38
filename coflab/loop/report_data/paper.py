"""All that the figures and tables for a paper show, for a few chosen COFs. It needs no trained model.

`choose` picks the COFs, and `gather_paper` collects their `PaperData`: rates, scans and the literature.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from coflab.arguments import Id
from coflab.domain.conditions import NO_AGENT, OPTIONAL, Conditions
from coflab.domain.curves import CU_K_ALPHA, Curve
from coflab.domain.properties import AQY
from coflab.domain.raw_assay import fit_assay
from coflab.domain.records import (
    BANDS,
    BandEdges,
    FailedSynthesis,
    Measurement,
    PowderPattern,
    Property,
    Record,
    Sample,
    Scan,
    Spectrum,
)
from coflab.domain.tauc import absorption
from coflab.domain.units import Rate
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.assays.variations import differences
from coflab.loop.characterisation.patterns import stored_patterns
from coflab.loop.characterisation.scans import Kind, curve_of
from coflab.loop.objectives.objective_values import headline
from coflab.loop.outputs.characterisation_outputs import PatternReading, Simulated
from coflab.loop.outputs.common import About, Mean
from coflab.loop.report_data.replicates import NAMES, Comparison, Findings, Summary, findings, near, summarise
from coflab.loop.state.cycling import Retention
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import attempts, best_made
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast
from coflab.pool.candidates import Candidate, Molecule
from coflab.pool.encoding import Chemistry

MOST_COFS = 12  # A figure of more would not fit a page.
BEST_BY_DEFAULT, MOST_BY_DEFAULT = 4, 8
STANDARD, CONTROL, AGENT, OTHER = KINDS = ("standard", "control", "scavenger or agent", "other conditions")

# How a published row's conditions stand to this lab's, from the most comparable to the least.
SAME, PARTLY, DIFFERENT, UNKNOWN = LIKENESSES = ("same", "same where stated", "different", "unknown")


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


class Pattern(NamedTuple):
    """A measured pattern and its model, with their angles at the wavelength of the whole figure."""

    reading: PatternReading  # Its own angles are as measured.
    curve: Curve
    first_peak: float | None
    model: Simulated | None  # The one that fits, or else the likeliest. None if the net is not built.


class Patterns(NamedTuple):
    """The patterns of several COFs, on one scale of angles."""

    by_cof: dict[int, Pattern]
    wavelength: float  # Å: their own if they share one, or else that of Cu Kα.


class Absorption(NamedTuple):
    """A spectrum as absorption against nm, and the record that it comes from."""

    spectrum: Spectrum
    curve: Curve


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
        runs = _runs_of(number, ranked)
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
        patterns=_patterns(transactions, snapshot, numbers),
        spectra=_spectra(transactions, snapshot, numbers),
        literature=_benchmark(snapshot, fresh),
        conditions={
            "rates": str(rates),
            "time courses": timed_under,
            "cycling": cycled_under,
            "controls": controlled_under,
        },
        unconfirmed=sum(map(snapshot.is_held, ours)),
    )


def _runs_of(number: int, runs: Sequence[Measurement]) -> list[Measurement]:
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
        if groups := comparison.sorted_out(_runs_of(number, timed)):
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
        groups = comparison.sorted_out(_runs_of(number, runs)).values()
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


def _patterns(transactions: Transactions, snapshot: Snapshot, numbers: Sequence[int]) -> Patterns:
    """Return a pattern for each of these COFs that has one."""
    readings = {
        number: stored_patterns(transactions, snapshot, scan.sample)[-1]
        for number in numbers
        if (scan := _representative(snapshot, PowderPattern, number))
    }
    wavelengths = {reading.wavelength for reading in readings.values()}
    if len(wavelengths) == 1:
        common = wavelengths.pop()
    else:
        common = CU_K_ALPHA
    return Patterns({number: _at_wavelength(reading, common) for number, reading in readings.items()}, common)


def _spectra(transactions: Transactions, snapshot: Snapshot, numbers: Sequence[int]) -> dict[int, Absorption]:
    """Return a spectrum for each of these COFs that has one."""
    found = {}
    for number in numbers:
        if spectrum := _representative(snapshot, Spectrum, number):
            nanometres, readings = curve_of(transactions, spectrum)
            found[number] = Absorption(spectrum, Curve(nanometres, absorption(readings, spectrum.quantity)))
    return found


def _representative(snapshot: Snapshot, kind: type[Kind], number: int) -> Kind | None:
    """Return the latest scan of a COF's best graded sample, preferring one whose rate was measured."""
    records = snapshot.own[number]
    assayed = {record.sample.name.casefold() for record in records if snapshot.ranks(record)}
    failed = {record.sample.name.casefold() for record in records if isinstance(record, FailedSynthesis)}
    scans = [record for record in records if isinstance(record, kind)]
    usable = [scan for scan in scans if scan.sample.name.casefold() not in failed - assayed]
    return max(
        best_made(snapshot, usable or scans),
        key=lambda scan: (scan.sample.name.casefold() in assayed, scan.number),
        default=None,
    )


def _at_wavelength(reading: PatternReading, wavelength: float) -> Pattern:
    """Return a pattern with the angles at which its planes would reflect this wavelength, by Bragg's law."""

    def converted(two_theta: np.ndarray | float) -> np.ndarray:
        if wavelength == reading.wavelength:
            return np.asarray(two_theta)
        sines = np.sin(np.radians(two_theta) / 2) * wavelength / reading.wavelength
        return 2 * np.degrees(np.arcsin(np.minimum(sines, 1)))

    fit = reading.net, reading.stacking
    fitting = [model for model in reading.simulated if (model.net, model.stacking) == fit]
    model = next(iter(fitting or reading.simulated), None)
    if model:
        lines = [line._replace(two_theta=float(converted(line.two_theta))) for line in model.lines]
        model = Simulated(model.net, model.stacking, lines)
    first_peak = None
    if reading.first_peak is not None:
        first_peak = float(converted(reading.first_peak))
    angles, counts = reading.profile.curve
    return Pattern(
        reading=reading,
        curve=Curve(converted(angles), counts),
        first_peak=first_peak,
        model=model,
    )


def _benchmark(snapshot: Snapshot, fresh: Sequence[Measurement]) -> Benchmark:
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
