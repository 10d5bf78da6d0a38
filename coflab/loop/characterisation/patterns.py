"""A sample's powder pattern: its verdict, and the grade that the chemist confirms from it."""

from dataclasses import dataclass, replace
from pathlib import Path

from coflab.arguments import File, Id, Typed, checked_text
from coflab.chem.crystal.reflections import first_peak
from coflab.domain import recipes
from coflab.domain.curves import ANODES, CU_K_ALPHA, Curve, parse_wavelength, radiation
from coflab.domain.diffraction import profile_of, scherrer_size, spacing
from coflab.domain.recipes import GRADES
from coflab.domain.records import FailedSynthesis, Measurement, PowderPattern, Record, Sample, Synthesis
from coflab.domain.spelling import as_text, keyword, quoted
from coflab.errors import LabError
from coflab.loop.characterisation import scans
from coflab.loop.characterisation.verdicts import (
    AMORPHOUS,
    MATCH,
    NEAR,
    OTHER_PHASE,
    UNCLEAR,
    Judgement,
    judge,
)
from coflab.loop.outputs.scan_outputs import PatternReading, Simulated
from coflab.loop.records import remarks
from coflab.loop.records.recipe_entry import recipe_of
from coflab.loop.records.samples import cited, companions
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.structures.structure import STACKINGS, nets_of, simulated_reflections
from coflab.pool.base import Pool
from coflab.sheets.instruments.patterns import read_pattern

CRYSTALLINE, POOR = GRADES[recipes.CRYSTALLINE], GRADES[recipes.POOR]
WRONG_PHASE = "wrong phase"
# What a chemist may say of a pattern, and the outcome that is recorded for it.
OUTCOMES = {MATCH: CRYSTALLINE, POOR: POOR, AMORPHOUS: AMORPHOUS, OTHER_PHASE: WRONG_PHASE}


@dataclass(frozen=True)
class Models:
    """A COF's simulated patterns, the likeliest first, or the reason why it has none."""

    simulated: list[Simulated]
    why_none: str = ""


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


def models_of(pool: Pool, number: int, wavelength: float) -> Models:
    """Simulate a COF's pattern on each net that it may form, with each stacking."""
    simulated, why_none = [], ""
    try:
        nets = nets_of(pool, number)
    except LabError as error:
        return Models([], error.cause)
    for net in nets:
        try:
            simulated += [
                Simulated(net, stacking, simulated_reflections(pool, number, stacking, wavelength, net))
                for stacking in STACKINGS
            ]
        except LabError as error:
            why_none = error.cause
    if not simulated:
        return Models([], why_none)
    return Models(simulated)


def _reading(
    transactions: Transactions, snapshot: Snapshot, pattern: PowderPattern, curve: Curve
) -> PatternReading:
    pool, number = snapshot.pool, pattern.sample.candidate or 0
    wavelength = pattern.wavelength or CU_K_ALPHA
    key = pool.candidate(number), wavelength
    models = transactions.remembered(Models, key, lambda: models_of(pool, number, wavelength))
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
