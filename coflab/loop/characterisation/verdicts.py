"""Comparing a measured pattern with the simulated ones, and saying what it shows and why.

Angles are 2θ in degrees. The constants are for Cu Kα. `benchmarks/claims/patterns.py` measures how often the
verdicts are right.
"""

from collections.abc import Sequence
from typing import NamedTuple

from coflab.chem.crystal.reflections import CLEARLY_SEEN, Reflection, first_peak
from coflab.domain.diffraction import MARGIN, MeasuredPeak, Profile, spacing
from coflab.loop.outputs.scan_outputs import Simulated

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


class Judgement(NamedTuple):
    """A verdict with its reason, the measured first peak, and the model that fits, if one does."""

    verdict: str
    reason: str
    first: MeasuredPeak | None = None
    model: Simulated | None = None
    is_poor: bool = False  # The first peak is broad or weak.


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
    remarks = _on_order_and_purity(first, strays, is_poor=is_poor)
    if is_near:
        return Judgement(MATCH, f"{apart} ({usual}).{remarks}", first, usual, is_poor)

    # With several models, one may fit a first peak by chance. So the less likely ones have more to show.
    near = [model for model in others if _is_within(profile, first.two_theta, _as_seen(model, first), NEAR)]
    for model in near:
        if _is_borne_out(profile, model, first):
            reason = f"{found}. It and the peaks after it fit {model}, and not {usual}."
            return Judgement(MATCH, reason + remarks, first, model, is_poor)
    near += [model for model in others if _is_within(profile, strongest.two_theta, _strongest(model), NEAR)]
    if near:
        verdict = UNCLEAR
        reason = f"{apart}. It would fit {near[0]}, but the other peaks do not bear that out."
    else:
        verdict, reason = _of_a_misfit(profile, first, expected, apart)
    return Judgement(verdict, reason, first, is_poor=is_poor)


def _on_order_and_purity(first: MeasuredPeak, strays: Sequence[MeasuredPeak], *, is_poor: bool) -> str:
    """Return the sentences that qualify a match. The `strays` are sharp lines that the model lacks."""
    remarks = ""
    if is_poor:
        remarks += " It is broad or weak, so the order is poor."
    if any(peak.height > 0.1 * first.height for peak in strays):
        remarks += f" There are also sharp lines at high angles, {MONOMER}."
    return remarks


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
