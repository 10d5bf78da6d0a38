"""A sample's powder pattern: how it compares with the simulated ones, and the grade that follows.

`pxrd` is the step, and `judge` gives its verdict. Angles are 2θ in degrees, and the constants are for Cu Kα.
`benchmarks/claims/patterns.py` measures how often the verdicts are right.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from coflab.arguments import File, Id, Typed, checked_text
from coflab.chem.crystal.reflections import CLEARLY_SEEN, Reflection, first_peak
from coflab.domain import recipes
from coflab.domain.curves import ANODES, CU_K_ALPHA, Curve, parse_wavelength, radiation
from coflab.domain.diffraction import MARGIN, MeasuredPeak, Profile, profile_of, scherrer_size, spacing
from coflab.domain.recipes import GRADES
from coflab.domain.records import FailedSynthesis, Measurement, PowderPattern, Record, Sample, Synthesis
from coflab.domain.spelling import as_text, keyword, quoted
from coflab.errors import LabError
from coflab.loop.characterisation import scans
from coflab.loop.crystal_structure import STACKINGS, nets_of, simulated_reflections
from coflab.loop.outputs.characterisation_outputs import PatternReading, Simulated
from coflab.loop.records import remarks
from coflab.loop.records.new_records import recipe_of
from coflab.loop.records.samples import cited, companions
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import Pool
from coflab.sheets.instruments import read_pattern

MATCH, OTHER_PHASE, AMORPHOUS, UNCLEAR = "match", "other phase", "amorphous", "unclear"
# How far the first peak may lie from the model's: a share of its angle for the error of an idealised cell,
# and some degrees for the height of the sample. Beyond `FAR` it is another phase, and in between unclear.
NEAR, FAR, ZERO_ERROR = 0.06, 0.11, 0.05
LOW_ANGLES = 10.0  # Nearly every COF has its first peak below this, and most lines of a monomer lie above.
LOWEST_OF_MONOMER = 4.0  # A line below this would need a cell of over 2.2 nm.
USUAL_START = 3.0  # With no model, only a scan that starts here or lower can show that a peak is absent.
INDEXED_UP_TO = 16.0  # Further up, a model has a line almost everywhere.
BROAD = 1.0  # A first peak that is wider comes from domains of under 8 nm, which is a few pores.
LINE = 0.7  # A peak at high angles that is wider may be no more than loose stacking.
WEAK = 0.25  # Of the background.
INDEXED = 0.02  # Once the first peak has fixed the scale, the others lie within this share of their lines.
MONOMER = "which suggests leftover monomer or a salt"

CRYSTALLINE, POOR = GRADES[recipes.CRYSTALLINE], GRADES[recipes.POOR]
WRONG_PHASE = "wrong phase"
# What a chemist may say of a pattern, and the outcome that is recorded for it.
OUTCOMES = {MATCH: CRYSTALLINE, POOR: POOR, AMORPHOUS: AMORPHOUS, OTHER_PHASE: WRONG_PHASE}


@dataclass(frozen=True)
class _Models:
    """A COF's simulated patterns, the likeliest first, or the reason why it has none."""

    simulated: list[Simulated]
    why_none: str = ""


class Judgement(NamedTuple):
    """A verdict with its reason, the measured first peak, and the model that fits, if one does."""

    verdict: str
    reason: str
    first: MeasuredPeak | None = None
    model: Simulated | None = None
    is_poor: bool = False  # The first peak is broad or weak.


def pxrd(
    transactions: Transactions,
    id: Id,
    file: File | None = None,
    *,
    sample: str = "",
    record: int | None = None,
    wavelength: Typed = None,
    column: str | int | None = None,
    confirm: bool = False,
    verdict: str | None = None,
    note: str = "",
    dry_run: bool = False,
) -> PatternReading:
    """Read a pattern from a `file`, or else a stored one, and judge it.

    Only `confirm`, or the chemist's own `verdict`, grades the sample.
    """
    snapshot, named = scans.subject(transactions, id, sample)
    old: PowderPattern | None
    notes: list[str] = []
    if file is None:
        old = pattern = scans.stored(snapshot, PowderPattern, named, record)
        curve = scans.curve_of(transactions, pattern)
    else:
        if record is not None:
            raise LabError("A file is a new pattern, and a record is a stored one.", "Leave out $record.")
        curve, stated, notes = read_pattern(Path(file), as_text(column))
        name = checked_text(Path(file).name, "file name")
        draft = PowderPattern(sample=named, curve=curve.digest, file=name, wavelength=stated)
        old = scans.same_as(snapshot, draft)
        pattern = draft
        if old:
            pattern = replace(old, wavelength=old.wavelength or stated)
            notes.append(f"It was on record already, as {cited(old)}.")
    if as_text(wavelength):
        given = parse_wavelength(as_text(wavelength))
        notes += _on_new_wavelength(given, pattern.wavelength)
        pattern = replace(pattern, wavelength=given)
    pattern = replace(pattern, note=checked_text(note, "note") or pattern.note)

    reading = _reading(transactions, snapshot, pattern, curve)
    result = None
    if confirm or verdict is not None:
        result = _graded(snapshot, pattern, reading, _outcome(reading, verdict))
    if dry_run:
        notes.append(_on_dry_run(result))
    elif result is not None or pattern != old:
        snapshot, pattern, stored_notes = scans.keep(transactions, id, old, pattern, curve, result)
        notes += stored_notes
        if result is not None:
            notes += _on_grade(snapshot, pattern)
    return replace(reading, filed=scans.filed(snapshot, pattern), notes=[*reading.notes, *notes])


def _on_new_wavelength(given: float, earlier: float | None) -> list[str]:
    if earlier and abs(given / earlier - 1) > 0.004:
        return [f"Warning: {radiation(given)} takes the place of {radiation(earlier)}."]
    return []


def _on_dry_run(result: Record | None) -> str:
    note = "This was a dry run, so nothing was stored."
    if result is not None:
        note += f" It would be graded: {result}."
    return note


def stored_patterns(transactions: Transactions, snapshot: Snapshot, sample: Sample) -> list[PatternReading]:
    """Return a sample's live patterns, oldest first, each with its curves, its first peak and its verdict."""
    return [
        _reading(transactions, snapshot, pattern, scans.curve_of(transactions, pattern))
        for pattern in scans.scans_of(snapshot, PowderPattern, sample)
    ]


def _models_of(pool: Pool, number: int, wavelength: float) -> _Models:
    """Simulate a COF's pattern on each net that it may form, with each stacking."""
    simulated, why_none = [], ""
    try:
        nets = nets_of(pool, number)
    except LabError as error:
        return _Models([], error.cause)
    for net in nets:
        try:
            simulated += [
                Simulated(net, stacking, simulated_reflections(pool, number, stacking, wavelength, net))
                for stacking in STACKINGS
            ]
        except LabError as error:
            why_none = error.cause
    if not simulated:
        return _Models([], why_none)
    return _Models(simulated)


def _reading(
    transactions: Transactions, snapshot: Snapshot, pattern: PowderPattern, curve: Curve
) -> PatternReading:
    pool, number = snapshot.pool, pattern.sample.candidate or 0
    wavelength = pattern.wavelength or CU_K_ALPHA
    key = pool.candidate(number), wavelength
    models = transactions.remembered(_Models, key, lambda: _models_of(pool, number, wavelength))
    profile = profile_of(curve, wavelength)
    judgement = judge(profile, models.simulated)
    first, model = judgement.first, judgement.model
    expected = expected_peak = None
    if models.simulated:
        expected = first_peak((model or models.simulated[0]).lines).two_theta
        expected_peak = round(expected, 2)
    angle = width = plane_spacing = size_nm = None
    if first:
        angle, width = round(first.two_theta, 2), round(first.width, 2)
        plane_spacing = round(spacing(first.two_theta, wavelength), 2)
        if (size := scherrer_size(first, wavelength)) is not None:
            size_nm = float(f"{size:.2g}")
    net = stacking = None
    if model:
        net, stacking = model.net, model.stacking
    grade = OUTCOMES.get(judgement.verdict)
    if judgement.verdict == MATCH and judgement.is_poor:
        grade = POOR
    notes = [models.why_none] if models.why_none else []
    if pattern.wavelength is None:
        notes.append(_on_assumed_wavelength(judgement, expected))
    return PatternReading(
        filed=scans.filed(snapshot, pattern),
        verdict=judgement.verdict,
        reason=judgement.reason,
        grade=grade,
        first_peak=angle,
        expected_peak=expected_peak,
        width=width,
        spacing=plane_spacing,
        size_nm=size_nm,
        net=net,
        stacking=stacking,
        wavelength=wavelength,
        wavelength_assumed=pattern.wavelength is None,
        profile=profile,
        simulated=models.simulated,
        notes=notes,
    )


def _on_assumed_wavelength(judgement: Judgement, expected: float | None) -> str:
    note = f"The file states no wavelength, so {radiation(CU_K_ALPHA)} is assumed. --wavelength changes that."
    if judgement.verdict != MATCH and judgement.first and expected:
        for anode in ("Co", "Mo"):
            if abs(judgement.first.two_theta / expected * CU_K_ALPHA / ANODES[anode] - 1) < NEAR:
                return f"Warning: {note[0].lower()}{note[1:]} With {anode} Kα, the first peak would fit."
    return note


def _outcome(reading: PatternReading, verdict: str | None) -> str:
    """Return the outcome to record: that of the chemist's `verdict`, or else of the suggested one."""
    fix = f"Give $verdict one of {', '.join(OUTCOMES)}."
    if verdict is None:
        if reading.grade is None:
            raise LabError(f"The pattern is {UNCLEAR}, which is no grade to confirm. {reading.reason}", fix)
        return reading.grade
    word = keyword(as_text(verdict)).replace("-", " ").replace("_", " ")
    if word == "poor":
        return POOR
    outcome = OUTCOMES.get(word, word)
    if outcome not in OUTCOMES.values():
        raise LabError(f"{quoted(as_text(verdict))} is no verdict that can grade a sample.", fix)
    return outcome


def _graded(snapshot: Snapshot, pattern: PowderPattern, reading: PatternReading, outcome: str) -> Record:
    """Return the record of an outcome. A solid that is not the COF is a failure, unless it was assayed."""
    earlier = scans.result_of(snapshot, pattern)
    recipe = getattr(earlier, "recipe", None) or recipe_of(snapshot, pattern.sample, "")
    if reading.first_peak is None:
        seen = "no peak"
    else:
        seen = f"first peak {reading.first_peak:g}°"
    note = f"From {pattern.file} ({seen})"
    if outcome != reading.grade:
        note += f", where coflab suggested {reading.grade or UNCLEAR}"
    is_assayed = any(isinstance(other, Measurement) for other in companions(snapshot, pattern))
    if outcome in (AMORPHOUS, WRONG_PHASE) and not is_assayed:
        return FailedSynthesis(sample=pattern.sample, reason=outcome, chemical=True, recipe=recipe, note=note)
    if outcome in GRADES:
        grade = GRADES.index(outcome)
    else:
        grade = recipes.AMORPHOUS
    return Synthesis(sample=pattern.sample, recipe=recipe, grade=grade, reason=outcome, note=note)


def _on_grade(snapshot: Snapshot, pattern: PowderPattern) -> list[str]:
    """Return what follows from a confirmed grade, and any other record of the sample that it contradicts."""
    result, number = scans.result_of(snapshot, pattern), pattern.sample.candidate or 0
    notes = remarks.on_powder(snapshot, number)
    if isinstance(result, FailedSynthesis) and number in snapshot.failed:
        notes.append(
            "It counts as a chemical failure, so its relatives rank lower. "
            f"`lab retry {snapshot.pool.label(number)}` lays out other recipes."
        )
    if isinstance(result, Synthesis):
        notes += [
            f"Warning: the sample also has {cited(other)}. If that is the same powder, retract it."
            for other in companions(snapshot, result)
            if isinstance(other, FailedSynthesis) and other.chemical
        ]
    return notes


def judge(profile: Profile, models: Sequence[Simulated]) -> Judgement:
    """Compare a pattern with a COF's `models`, the likeliest first. It has none if its net is not built."""
    expected = None
    if models:
        expected = first_peak(models[0].lines).two_theta
    limit = max(LOW_ANGLES * profile.degree, 1.3 * (expected or 0))
    low = [peak for peak in profile.peaks if peak.two_theta < limit and not _is_foreign(profile, peak)]
    sharp = [peak for peak in profile.peaks if peak not in low and peak.width < LINE * profile.degree]
    # A faint bump beside far stronger lines is not what the sample is made of.
    strongest = max((peak.area for peak in sharp), default=0.0)
    low = [peak for peak in low if peak.area > 0.05 * strongest]
    first = _first_of(low or sharp)
    if first is None or not low:
        return _without_low_peak(profile, expected, first)
    if expected is not None and (missed := _missed(profile, expected, margin=0.0)):
        return Judgement(UNCLEAR, missed, first)
    if expected is None:
        found = f"{first.two_theta:.2f}° (d = {spacing(first.two_theta, profile.wavelength):.1f} Å)"
        reason = (
            f"It has a peak at {found}, so it is ordered, but there is no simulated pattern to compare with."
        )
        return Judgement(UNCLEAR, reason, first, is_poor=_is_poor(profile, first))
    return _against_models(profile, models, first, low, sharp)


def _is_foreign(profile: Profile, peak: MeasuredPeak) -> bool:
    """Return whether a line is far sharper than a peak below it. One solid's peaks broaden with the angle."""
    return profile.is_sharp(peak) and any(
        lower.two_theta < peak.two_theta and lower.width > 2 * peak.width and lower.area > 0.05 * peak.area
        for lower in profile.peaks
    )


def _first_of(peaks: Sequence[MeasuredPeak]) -> MeasuredPeak | None:
    """Return the lowest peak that is strong enough to count, by the rule that a simulated pattern has."""
    largest = max((peak.area for peak in peaks), default=0.0)
    return next((peak for peak in peaks if 100 * peak.area >= CLEARLY_SEEN * largest), None)


def _missed(profile: Profile, expected: float, margin: float) -> str:
    """Say how the scan fails to cover the expected peak with a `margin`, or return "" if it does cover it."""
    start, end = profile.start, float(profile.curve.x[-1])
    should = f"The first peak should be at {expected:.2f}°"
    if start > expected - margin:
        if start > expected:
            lost = "before the scan starts"
        else:
            lost = "too near to where the scan starts"
        return f"{should}, {lost} ({start:.2f}°). Scan from {expected / 2:.1f}°."
    if end < expected + margin:
        return f"{should}, and the scan ends at {end:.2f}°. Scan further."
    return ""


def _barely_covered(profile: Profile, expected: float) -> str:
    return _missed(profile, expected, NEAR * expected + MARGIN * profile.degree)


def _without_low_peak(profile: Profile, expected: float | None, sharp: MeasuredPeak | None) -> Judgement:
    """Judge a pattern that has no peak at low angles. `sharp` is the first of its sharp lines further up."""
    lines = ""
    if sharp:
        lines = f" Its sharp lines start at {sharp.two_theta:.1f}°, {MONOMER}."
    if expected is None and profile.start > (USUAL_START + 0.05) * profile.degree:
        reason = f"The scan starts at {profile.start:.2f}°, and a first peak may lie below that."
        return Judgement(UNCLEAR, reason + lines, sharp)
    where = "at low angles"
    if expected is not None:
        where = f"near {expected:.2f}°"
        if missed := _barely_covered(profile, expected):
            return Judgement(UNCLEAR, missed + lines, sharp)
        for peak in profile.faint:
            if _is_within(profile, peak.two_theta, expected, NEAR):
                reason = f"There may be a weak first peak at {peak.two_theta:.2f}°. Count for longer."
                return Judgement(UNCLEAR, reason + lines, sharp)
    if sharp:
        reason = f"It has no peak {where}, and only sharp lines at high angles, {MONOMER}."
        return Judgement(OTHER_PHASE, reason, sharp)
    if profile.is_too_noisy:
        return Judgement(UNCLEAR, f"No peak shows {where}, but the noise could hide one. Count for longer.")
    return Judgement(AMORPHOUS, f"It has no peak {where}, and no sharp line anywhere.")


def _against_models(
    profile: Profile,
    models: Sequence[Simulated],
    first: MeasuredPeak,
    low: Sequence[MeasuredPeak],
    sharp: Sequence[MeasuredPeak],
) -> Judgement:
    """Judge a pattern by its peaks at `low` angles. The `sharp` ones further up may be another solid's."""
    usual, *others = models
    strongest = max(low, key=lambda peak: peak.area)
    if strongest != first and _is_within(profile, strongest.two_theta, _as_seen(usual, strongest), NEAR):
        if not _is_indexed(first, usual, strongest):
            reason = (
                f"The strongest peak, at {strongest.two_theta:.2f}°, fits {usual}, "
                f"but the one at {first.two_theta:.2f}° does not."
            )
            return Judgement(UNCLEAR, reason, first)
        first = strongest  # The lower one is a weak line of the model.
    expected = _as_seen(usual, first)
    offset = first.two_theta / expected - 1
    side = "above" if offset > 0 else "below"
    found = f"The first peak is at {first.two_theta:.2f}°"
    apart = f"{found}, {abs(offset):.1%} {side} the simulated {expected:.2f}°"
    strays = [peak for peak in sharp if profile.is_sharp(peak) and not _is_indexed(peak, usual, first)]
    is_among_them = any(peak.area > first.area / 2 and peak.width > first.width / 1.4 for peak in strays)
    is_near = _is_within(profile, first.two_theta, expected, NEAR)
    if is_among_them and first.two_theta > LOWEST_OF_MONOMER * profile.degree:
        verdict = UNCLEAR if is_near else OTHER_PHASE
        return Judgement(verdict, f"{apart}. It is one of many sharp lines, {MONOMER}.", first)

    is_poor = _is_poor(profile, first)
    qualifiers = _on_order_and_purity(first, strays, is_poor=is_poor)
    if is_near:
        return Judgement(MATCH, f"{apart} ({usual}).{qualifiers}", first, usual, is_poor)

    # With several models, one may fit a first peak by chance. So the less likely ones have more to show.
    near = [model for model in others if _is_within(profile, first.two_theta, _as_seen(model, first), NEAR)]
    for model in near:
        if _is_borne_out(profile, model, first):
            reason = f"{found}. It and the peaks after it fit {model}, and not {usual}."
            return Judgement(MATCH, reason + qualifiers, first, model, is_poor)
    near += [model for model in others if _is_within(profile, strongest.two_theta, _strongest(model), NEAR)]
    if near:
        verdict = UNCLEAR
        reason = f"{apart}. It would fit {near[0]}, but the other peaks do not bear that out."
    else:
        verdict, reason = _of_a_misfit(profile, first, expected, apart)
    return Judgement(verdict, reason, first, is_poor=is_poor)


def _on_order_and_purity(first: MeasuredPeak, strays: Sequence[MeasuredPeak], *, is_poor: bool) -> str:
    """Return the sentences that qualify a match. The `strays` are sharp lines that the model lacks."""
    sentences = ""
    if is_poor:
        sentences += " It is broad or weak, so the order is poor."
    if any(peak.height > 0.1 * first.height for peak in strays):
        sentences += f" There are also sharp lines at high angles, {MONOMER}."
    return sentences


def _of_a_misfit(profile: Profile, first: MeasuredPeak, expected: float, apart: str) -> tuple[str, str]:
    """Return the verdict and its reason where no model fits. `apart` says how far off the first peak is."""
    if _is_within(profile, first.two_theta, expected, FAR):
        return UNCLEAR, f"{apart}. That is too far for a match, but an idealised cell can be so far off."
    if first.two_theta > expected and (missed := _barely_covered(profile, expected)):
        return UNCLEAR, missed
    return OTHER_PHASE, f"{apart}, and fits no other stacking or net that is built."


def _is_poor(profile: Profile, first: MeasuredPeak) -> bool:
    return first.width > BROAD * profile.degree or first.contrast < WEAK


def _is_within(profile: Profile, measured: float, expected: float, share: float) -> bool:
    return abs(measured - expected) <= share * expected + ZERO_ERROR * profile.degree


def _as_seen(model: Simulated, measured: MeasuredPeak) -> float:
    """Return where a model's first peak would appear, with the lines that so broad a peak would merge."""
    start = first_peak(model.lines).two_theta
    merged = [line for line in model.lines if start <= line.two_theta <= start + 0.8 * measured.width]
    return sum(line.two_theta * line.intensity for line in merged) / sum(line.intensity for line in merged)


def _strongest(model: Simulated) -> float:
    return max(model.lines, key=lambda line: line.intensity).two_theta


def _is_at(peak: MeasuredPeak, angle: float) -> bool:
    return abs(peak.two_theta - angle) <= INDEXED * angle + peak.width / 4


def _is_indexed(peak: MeasuredPeak, model: Simulated, first: MeasuredPeak) -> bool:
    """Return whether a model that is scaled to the first peak has a line that could give this one."""
    scale = first.two_theta / _as_seen(model, first)
    least = 100 * peak.area / first.area / 10  # An ideal model's intensities are right within tenfold.
    return any(_is_at(peak, scale * line.two_theta) for line in model.lines if line.intensity >= least)


def _is_borne_out(profile: Profile, model: Simulated, first: MeasuredPeak) -> bool:
    """Return whether there are further peaks, the model indexes them all, and its strong lines all show."""
    start, end = profile.start + MARGIN * profile.degree, INDEXED_UP_TO * profile.degree
    peaks = [peak for peak in profile.peaks if peak.two_theta < end and peak.area > 0.02 * first.area]
    scale = first.two_theta / _as_seen(model, first)

    def shows(line: Reflection) -> bool:
        least = first.area * line.intensity / 100 / 5
        return any(_is_at(peak, scale * line.two_theta) and peak.area > least for peak in peaks)

    strong = [line for line in model.lines if line.intensity >= CLEARLY_SEEN]
    return (
        len(peaks) > 1
        and all(_is_indexed(peak, model, first) for peak in peaks)
        and all(shows(line) for line in strong if start < scale * line.two_theta < 0.9 * end)
    )
