"""The background and the peaks of a measured powder pattern.

Angles are 2θ in degrees. The constants are for Cu Kα, and are scaled with the wavelength. They were chosen
on the simulated patterns of `benchmarks/claims/patterns.py`, with its seeds from 100 on.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coflab.domain.curves import CU_K_ALPHA, Curve

STEP = 0.02  # Of the even grid that the peaks are looked for on.
# The standard deviations of the two smoothings: for sharp peaks, and for weak ones.
FINE, COARSE = 0.04, 0.15
FWHM = 2.3548  # A Gaussian's full width at half its height, in standard deviations.
NOISE_BIN = 0.1  # Noise is judged between bins of this width, so that a pattern may have been smoothed.
BACKGROUND_REACH = 2.0  # What is much broader than this is background.
WIDEST_PEAK = 2.4  # Anything broader is an amorphous halo.
CLEAR, FAINT = 8.0, 5.0  # A peak's prominence, in standard deviations of the smoothed noise.
LEAST_CONTRAST = 0.04  # A bump below this share of the background may come from the optics or the holder.
SHARP = 0.3  # Molecular crystals and salts give lines narrower than this, as do the best COFs.
MARGIN = 0.3  # A peak that is closer than this to the start of a scan cannot be told from its edge.
HIGHEST_BEAM_STOP = 2.4
SCHERRER_CONSTANT = 0.9
NARROWEST_FOR_SIZE = 0.2  # Below this, the width may be mostly the instrument's.


class MeasuredPeak(NamedTuple):
    """A peak, with its full width at half height, and its height over the background."""

    two_theta: float
    width: float
    height: float
    contrast: float  # Its height as a share of the background beneath it.

    @property
    def area(self) -> float:
        """A number that is in proportion to the peak's integrated intensity."""
        return self.height * self.width


@dataclass(frozen=True)
class Profile:
    """What a pattern shows by itself, before it is compared with any structure."""

    curve: Curve
    wavelength: float  # Å
    background: np.ndarray  # (n,) at the curve's own angles
    peaks: list[MeasuredPeak]  # Those that stand clear of the noise, by rising angle.
    faint: list[MeasuredPeak]  # Those that may be noise.
    start: float  # The lowest angle that is not in the shadow of a beam stop.
    is_too_noisy: bool  # Even a peak as high as half the signal could be missed.

    @property
    def net(self) -> np.ndarray:
        """The (n,) intensities with the background taken off."""
        return self.curve.y - self.background

    @property
    def degree(self) -> float:
        """The angle in this pattern that stands for one degree with Cu Kα."""
        return self.wavelength / CU_K_ALPHA

    def is_sharp(self, peak: MeasuredPeak) -> bool:
        """Return whether a peak is as narrow as those of a molecular crystal."""
        return peak.width < SHARP * self.degree


def profile_of(curve: Curve, wavelength: float) -> Profile:
    """Find a pattern's background, by the SNIP method on the logarithm of its intensity, and its peaks."""
    degree = wavelength / CU_K_ALPHA
    angles, counts = _on_even_grid(curve.x / degree, curve.y)
    shadow = _shadow(angles, counts)
    angles, counts = angles[shadow:], counts[shadow:]
    background = _background(counts)
    noise = _noise(counts, resolution=float(np.diff(np.unique(curve.y)).min()))
    found = {blur: _peaks(angles, counts, background, noise, blur) for blur in (FINE, COARSE)}
    clear = {blur: [peak for peak, clarity in pairs if clarity >= CLEAR] for blur, pairs in found.items()}

    def in_own_angles(peaks: list[MeasuredPeak]) -> list[MeasuredPeak]:
        return [peak._replace(two_theta=peak.two_theta * degree, width=peak.width * degree) for peak in peaks]

    under = np.interp(curve.x / degree, angles, background)
    return Profile(
        curve=curve,
        wavelength=wavelength,
        background=np.where(curve.x / degree < angles[0], curve.y, under),
        peaks=in_own_angles(_merged(clear[FINE], clear[COARSE])),
        faint=in_own_angles([peak for peak, clarity in found[COARSE] if clarity < CLEAR]),
        start=float(angles[0] * degree),
        is_too_noisy=bool(CLEAR * np.median(_smoothed_noise(noise, COARSE)) > np.median(counts) / 2),
    )


def broadened(positions: np.ndarray, intensities: np.ndarray, angles: np.ndarray, width: float) -> np.ndarray:
    """Return the pattern at `angles` of lines that have this full width at half height. Its top is 100."""
    curve = np.exp(-0.5 * (FWHM * (angles[:, None] - positions) / width) ** 2) @ intensities
    return 100 * curve / max(curve.max(initial=0), 1)


def spacing(two_theta: float, wavelength: float) -> float:
    """Return the distance in Å between the planes that reflect at an angle, by Bragg's law."""
    return wavelength / (2 * math.sin(math.radians(two_theta / 2)))


def scherrer_size(peak: MeasuredPeak, wavelength: float) -> float | None:
    """Return the size of the ordered domains in nm, or None if the peak is too narrow to tell.

    The instrument and any strain broaden the peak too, so this is a lower limit.
    """
    if peak.width < NARROWEST_FOR_SIZE * wavelength / CU_K_ALPHA:
        return None
    breadth = math.radians(peak.width) * math.cos(math.radians(peak.two_theta / 2))
    return SCHERRER_CONSTANT * wavelength / breadth / 10


def _on_even_grid(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean reading in each step at a positive angle, with single stray readings taken out."""
    from scipy.ndimage import median_filter

    if np.median(np.diff(x)) < 2 * STEP:
        around = median_filter(y, 3, mode="nearest")
        floor = median_filter(y, 9, mode="nearest")
        usual_step = np.median(np.abs(np.diff(y)))
        is_spike = y - floor > 10 * (np.abs(around - floor) + usual_step)
        y = np.where(is_spike, around, y)
    angles = np.arange(max(x[0], STEP), x[-1] + STEP / 2, STEP)
    nearest = np.rint((x - angles[0]) / STEP).astype(int)
    x, y, nearest = (values[nearest >= 0] for values in (x, y, nearest))
    sizes = np.bincount(nearest)
    mean_x, mean_y = (np.bincount(nearest, values)[sizes > 0] / sizes[sizes > 0] for values in (x, y))
    return angles, np.interp(angles, mean_x, mean_y)


def _shadow(angles: np.ndarray, counts: np.ndarray) -> int:
    """Return how many steps lie in a beam stop's shadow, whose edge would pass for a peak.

    That edge rises faster than the background falls after it. A true peak is never lower on its left.
    """
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    smooth = gaussian_filter1d(counts, 0.08 / STEP, mode="nearest")
    tops, _ = find_peaks(smooth, prominence=0.01 * np.abs(smooth))
    if not len(tops):
        return 0
    top = int(tops[0])
    if angles[top] > max(angles[0] + 2 * MARGIN, HIGHEST_BEAM_STOP):
        return 0
    reach = min(top, round(1.5 * MARGIN / STEP))
    if len(smooth) - top < 1 / STEP:
        return 0
    is_lopsided = smooth[top + reach] - smooth[top - reach] > 0.08 * smooth[top] > 0
    if is_lopsided or top * STEP < MARGIN:
        return top
    return 0


def _background(counts: np.ndarray) -> np.ndarray:
    """Return the (n,) background, by the SNIP method."""
    from pybaselines import Baseline
    from scipy.ndimage import gaussian_filter1d

    # The direct beam's tail is nearly straight on a logarithmic scale, so a shoulder on it stands out.
    offset = 0.01 * np.ptp(counts) - min(counts.min(), 0) + 1e-12
    smooth = gaussian_filter1d(np.log(counts + offset), 0.1 / STEP, mode="nearest")
    reach = min(round(BACKGROUND_REACH / STEP), (len(counts) - 1) // 2)
    # Beyond its ends the pattern is taken to be high, so that nothing is clipped against a made-up value.
    ceiling = {"mode": "constant", "constant_values": smooth.max() + 100}
    lowest, _ = Baseline().snip(smooth, max_half_window=reach, decreasing=True, pad_kwargs=ceiling)
    return np.exp(lowest) - offset


def _noise(counts: np.ndarray, resolution: float) -> np.ndarray:
    """Return (n,) the standard deviation of a mean over `NOISE_BIN` at each step.

    It is the larger of the scatter nearby, and of the whole pattern's scatter scaled as counts are.
    Where most readings are equal there is no scatter to go by, so their `resolution` sets a floor.
    """
    from scipy.ndimage import median_filter, uniform_filter1d

    size = round(NOISE_BIN / STEP)
    means = uniform_filter1d(counts, size, mode="nearest")
    fourth_difference = np.zeros(4 * size + 1)
    fourth_difference[::size] = np.array([1, -4, 6, -4, 1]) / math.sqrt(70)
    padded = np.pad(means, 2 * size, mode="reflect")
    scatter = np.abs(np.convolve(padded, fourth_difference, "valid")) / 0.6745  # Its median is then σ.
    # A pattern that has lost its background still has the noise of it.
    root = np.sqrt(np.maximum(means, max(np.median(means), 10 * np.median(scatter), 1e-12)))
    nearby = median_filter(scatter, 60 * size, mode="reflect")
    least = max(resolution / 2, 1e-5 * np.ptp(counts), 1e-12)
    return np.maximum(np.maximum(nearby, root * np.median(scatter / root)), least)


def _smoothed_noise(noise: np.ndarray, blur: float) -> np.ndarray:
    return noise * math.sqrt(NOISE_BIN / (2 * math.sqrt(math.pi) * blur))


def _peaks(
    angles: np.ndarray, counts: np.ndarray, background: np.ndarray, noise: np.ndarray, blur: float
) -> list[tuple[MeasuredPeak, float]]:
    """Return the peaks after one smoothing, each with its prominence over the noise that is left."""
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks, peak_widths

    net = gaussian_filter1d(counts - background, blur / STEP, mode="nearest")
    noise_left = _smoothed_noise(noise, blur)
    # The window keeps a speck of noise on a halo from taking the halo's prominence.
    window = round(60 * blur / STEP)
    least = np.maximum(FAINT * noise_left, LEAST_CONTRAST * background)
    tops, shape = find_peaks(net, height=least, prominence=least, wlen=window)
    widths = peak_widths(net, tops, 0.5)[0] * STEP
    _, _, rises, falls = peak_widths(net, tops, 0.15)
    middles = (rises + falls) / 2
    peaks = []
    for top, smoothed_width, middle, prominence in zip(
        tops, widths, middles, shape["prominences"], strict=True
    ):
        # The smoothing's own width is taken off.
        width = math.sqrt(max(smoothed_width**2 - (FWHM * blur) ** 2, (2 * STEP) ** 2))
        if width <= WIDEST_PEAK and middle * STEP > min(MARGIN, width):
            height = float(net[top] * min(smoothed_width / width, 2))
            peak = MeasuredPeak(
                two_theta=float(angles[0] + middle * STEP),
                width=width,
                height=height,
                contrast=float(height / max(background[top], noise_left[top])),
            )
            peaks.append((peak, float(prominence / noise_left[top])))
    return peaks


def _merged(fine: list[MeasuredPeak], coarse: list[MeasuredPeak]) -> list[MeasuredPeak]:
    """Take each peak from the smoothing that suits it: the fine one, unless that misses it or it is broad."""
    peaks = list(fine)
    for peak in coarse:
        within = [other for other in fine if abs(other.two_theta - peak.two_theta) < peak.width / 2 + COARSE]
        is_broad = all(other.width > 4 * COARSE for other in within)
        if is_broad:
            peaks = [other for other in peaks if other not in within] + [peak]
    return sorted(peaks)
