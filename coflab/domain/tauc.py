"""The optical gap of a UV-vis spectrum, from the straight part of its Tauc plot.

The plot is (αhν)ⁿ against hν, where n is 2 for a direct transition and ½ for an indirect one. The absorption
α is the absorbance, or for a powder's reflectance R the Kubelka–Munk function (1 − R)² / 2R.
"""

import re
from dataclasses import dataclass

import numpy as np

from coflab.domain.curves import ABSORBANCE, DIRECT, HC, INDIRECT, REFLECTANCE, TRANSMITTANCE, Curve
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError

POWERS = {DIRECT: 2.0, INDIRECT: 0.5}
AUTOMATIC = "auto"
STEP = 0.005  # eV, as are the constants below.
BLURS = (0.04, 0.08, 0.16)  # A spectrum is smoothed more only if noise spoils the fit.
SEARCHED = (0.6, 5.0)  # Further into the ultraviolet, lamps are weak and every organic solid absorbs.
EDGE_REACH = 0.3  # The Tauc plot's steepest point is looked for this far around the absorption edge.
PLATEAU = 0.1  # The stretch below the edge over which the baseline is averaged.
FIRST_EDGE = 0.3  # An edge at a lower energy is preferred to the steepest if it has this share of its slope.
STRAIGHT = 0.8  # The fitted range reaches as far as the slope keeps this share of the steepest.
GOOD_FIT = 0.98  # r²
FEWEST_POINTS = 4
LOWEST_FRACTION = 0.002  # Of the light. Below this a reading is noise, and Kubelka–Munk would blow it up.
NO_EDGE = "The spectrum has no absorption edge that can be found."


@dataclass(frozen=True)
class TaucChoice:
    """How a spectrum is to be fitted. With no `low` and `high`, in eV, the range is found automatically."""

    transition: str = DIRECT
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class TaucPlot:
    """A Tauc plot, and the line through it. With no `gap`, the `doubts` say why there is none."""

    energies: np.ndarray  # (n,) rising, in eV
    values: np.ndarray  # (n,)
    label: str
    baseline: float  # The absorption below the edge, which was taken off.
    doubts: list[str]
    low: float | None = None
    high: float | None = None
    gap: float | None = None
    slope: float = 0.0
    r_squared: float | None = None


def parse_range(text: str) -> tuple[float | None, float | None]:
    """Return the ends in eV of a range such as "2.2-2.5" or "500 to 560 nm", or two Nones for "auto"."""
    if keyword(text) in ("", AUTOMATIC, "automatic"):
        return None, None
    number = r"(\d{1,4}(?:[.,]\d+)?) ?(?:ev|nm)?"
    found = re.fullmatch(rf"{number}(?: ?(?:-|\.\.|to|,|;|:) ?| ){number}", keyword(text))
    if found:
        ends = [float(end.replace(",", ".")) for end in found.groups()]
        if min(ends) > 100:  # They are in nm.
            ends = [round(HC / end, 3) for end in ends]
        if 0 < min(ends) < max(ends) < 10:
            return min(ends), max(ends)
    raise LabError(
        f"{quoted(text)} is not a range.",
        f"Give $fit as 2.2-2.5 in eV, as 500-560 nm, or as {AUTOMATIC}.",
    )


def absorption(readings: np.ndarray, signal: str) -> np.ndarray:
    """Return (n,) numbers in proportion to the absorption coefficient. Percentages are told by their size."""
    if signal not in (REFLECTANCE, TRANSMITTANCE):
        return readings
    if np.percentile(readings, 95) > 2:
        readings = readings / 100
    fraction = np.maximum(readings, LOWEST_FRACTION)
    if signal == TRANSMITTANCE:
        return -np.log10(fraction)
    return (1 - np.minimum(fraction, 1)) ** 2 / (2 * fraction)


def tauc_plot(curve: Curve, signal: str, choice: TaucChoice) -> TaucPlot:
    """Draw up the Tauc plot of a spectrum against nm, and fit a line to the chosen or steepest range."""
    plots = [_fitted(curve, signal, choice, blur) for blur in BLURS]
    return max(plots, key=lambda plot: min(plot.r_squared or 0, GOOD_FIT))


def _fitted(curve: Curve, signal: str, choice: TaucChoice, blur: float) -> TaucPlot:
    """Return the Tauc plot and its line, with the edge found after smoothing over `blur` eV."""
    from scipy.ndimage import gaussian_filter1d

    energies, alpha = HC / curve.x[::-1], absorption(curve.y, signal)[::-1]
    grid = np.arange(energies[0], energies[-1], STEP)
    even = np.interp(grid, energies, alpha)
    smooth = gaussian_filter1d(even, blur / STEP, mode="nearest")
    edge = _edge(grid, smooth, scatter=float(np.std(even - smooth)), blur=blur)
    baseline = 0.0
    doubts: list[str] = []
    if edge is not None:
        baseline, doubts = _baseline(smooth, edge)
    power = POWERS[choice.transition]
    values = (np.maximum(alpha - baseline, 0) * energies) ** power
    label = _axis_label(signal, choice.transition)
    bare = {"energies": energies, "values": values, "label": label, "baseline": baseline}

    if choice.low is not None and choice.high is not None:
        low, high = choice.low, choice.high
    elif edge is None:
        return TaucPlot(**bare, doubts=[f"{NO_EDGE} Check that its readings are {signal}."])
    else:
        low, high = _straight_range(grid, np.interp(grid, energies, values), edge, blur)
    fitted = (energies >= low) & (energies <= high)
    if fitted.sum() < FEWEST_POINTS:
        covered = f"The spectrum covers {energies[0]:.2f} to {energies[-1]:.2f} eV."
        return TaucPlot(**bare, doubts=[f"Too few points lie between {low:g} and {high:g} eV. {covered}"])
    slope, intercept = np.polyfit(energies[fitted], values[fitted], 1)
    if not (np.ptp(values[fitted]) > 0 and slope > 0 and intercept < -SEARCHED[0] / 2 * slope):
        return TaucPlot(**bare, doubts=[f"The plot has no rising edge between {low:g} and {high:g} eV."])
    gap = float(-intercept / slope)
    r_squared = float(np.corrcoef(energies[fitted], values[fitted])[0, 1] ** 2)
    if r_squared < GOOD_FIT:
        doubts.append(f"The fitted range is not straight (r² = {r_squared:.2f}).")
    if gap < energies[0]:
        doubts.append("The gap lies beyond the end of the spectrum.")
    return TaucPlot(
        **bare, doubts=doubts, low=low, high=high, gap=gap, slope=float(slope), r_squared=r_squared
    )


def _axis_label(signal: str, transition: str) -> str:
    exponent = "²" if transition == DIRECT else "^½"
    if signal in (ABSORBANCE, TRANSMITTANCE):
        return f"(αhν){exponent}"
    return f"(F(R)·hν){exponent}"


def _edge(grid: np.ndarray, smooth: np.ndarray, scatter: float, blur: float) -> int | None:
    """Return the step at which the first large rise in absorption is steepest, or None if there is none."""
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    slope = gaussian_filter1d(smooth, blur / STEP, order=1, mode="nearest")
    slope[(grid < SEARCHED[0]) | (grid > SEARCHED[1])] = 0
    rise = smooth - np.minimum.accumulate(smooth)
    if rise.max() < max(5 * scatter, 0.25 * np.ptp(smooth)) or slope.max() <= 0:
        return None
    padded = np.pad(np.maximum(slope, 0), 1)
    tops, shape = find_peaks(padded, height=FIRST_EDGE * slope.max(), prominence=0)
    distinct = tops[shape["prominences"] > 0.2 * padded[tops]]
    return int(distinct[0]) - 1


def _baseline(smooth: np.ndarray, edge: int) -> tuple[float, list[str]]:
    """Return the level below the edge, which comes from scattering, or 0 and a doubt if there is none."""
    reach = round(PLATEAU / STEP)
    lowest = int(smooth[: edge + 1].argmin())
    plateau = smooth[max(lowest - reach, 0) : lowest + reach]
    is_still_falling = np.ptp(plateau) > 0.1 * (smooth[edge] - smooth[lowest])
    if lowest < reach and is_still_falling:
        return 0.0, ["The spectrum ends before it levels off below the edge. Scan to longer wavelengths."]
    return float(np.median(plateau)), []


def _straight_range(grid: np.ndarray, values: np.ndarray, edge: int, blur: float) -> tuple[float, float]:
    """Return the range around the plot's steepest point near the edge, where its slope changes little."""
    from scipy.ndimage import gaussian_filter1d

    slope = gaussian_filter1d(values, blur / STEP, order=1, mode="nearest")
    near = np.abs(grid - grid[edge]) <= EDGE_REACH
    steepest = int(np.where(near, slope, -np.inf).argmax())
    is_alike = (slope >= STRAIGHT * slope[steepest]) & (slope <= slope[steepest] / STRAIGHT)
    bends = np.flatnonzero(~is_alike | (np.abs(grid - grid[steepest]) > 2 * EDGE_REACH))
    first = bends[bends < steepest].max(initial=0)
    last = bends[bends > steepest].min(initial=len(grid) - 1)
    return round(float(grid[first]), 2), round(float(grid[last]), 2)
