"""Pictures of a scan: a powder pattern over its simulated ones, and a Tauc plot with its fitted line."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coflab.domain.curves import radiation
from coflab.domain.diffraction import broadened
from coflab.loop.outputs.scan_outputs import PatternReading, SpectrumReading
from coflab.report.figures.chart import BLUE, GREEN, GREY, INK, ORANGE, PNG_DPI, SKY, VERMILION

MODEL_COLOURS = (BLUE, VERMILION, GREEN, ORANGE)
ROW = 1.15  # The height that each stacked curve has, where its strongest peak is 1.
LINE_WIDTHS = (0.15, 0.6)  # Degrees: the limits within which simulated lines are as wide as the first peak.
LAST_ANGLE = 40  # Degrees with Cu Kα, where the simulated patterns end.


def image(reading: PatternReading | SpectrumReading, kind: str) -> bytes:
    """Return a scan's figure as a file, where `kind` is "svg", "png" or "pdf"."""
    if isinstance(reading, PatternReading):
        figure = pattern_figure(reading)
    else:
        figure = tauc_figure(reading)
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=PNG_DPI)
    return content.getvalue()


def pattern_figure(reading: PatternReading) -> Figure:
    """Draw the pattern with its background, and under that without it, above each simulated pattern."""
    profile = reading.profile
    angles, counts = profile.curve
    rows = 1 + len(reading.simulated)
    figure = Figure(figsize=(7.5, 2.6 + 0.75 * rows), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[1.9, 0.75 * rows + 0.2])
    start = min(angles[0], 0.6 * (reading.expected_peak or np.inf))
    end = min(angles[-1], max(LAST_ANGLE * profile.degree, angles[0] + 20, 1.2 * (reading.first_peak or 0)))
    shown = angles <= end
    above.plot(angles[shown], counts[shown], color=INK, linewidth=0.8, label="measured")
    above.plot(angles[shown], profile.background[shown], color=ORANGE, linewidth=1.2, label="background")
    above.legend(frameon=False, loc="upper right", ncols=2)
    above.set(ylabel="Intensity")

    # Noise alone must not be stretched until it looks like peaks.
    if profile.peaks:
        height = profile.net[shown].max()
    else:
        height = np.ptp(counts[shown])
    _stacked(
        below, angles[shown], profile.net[shown] / (height or 1), 0, "measured, less the background", INK
    )
    grid = np.arange(start, min(end, LAST_ANGLE * profile.degree), 0.02 * profile.degree)
    width = float(np.clip((reading.width or 0.3) / profile.degree, *LINE_WIDTHS)) * profile.degree
    for row, (model, colour) in enumerate(zip(reading.simulated, MODEL_COLOURS, strict=False), 1):
        positions, intensities = np.array([(line.two_theta, line.intensity) for line in model.lines]).T
        curve = broadened(positions, intensities, grid, width) / 100
        _stacked(below, grid, curve, row, f"simulated, {model.net} {model.stacking}", colour)
    if reading.first_peak is not None:
        below.axvline(reading.first_peak, color=GREY, linewidth=0.7, linestyle=":", zorder=0)
        below.annotate(
            f"{reading.first_peak:.2f}°", (reading.first_peak, 0.95), (7, 0), textcoords="offset points"
        )
    x_label = f"2θ (°), {radiation(reading.wavelength)}"
    if reading.wavelength_assumed:
        x_label += " (assumed)"
    below.set(xlim=(start, end), ylim=(-ROW * (rows - 1) - 0.15, 1.25), yticks=[], ylabel="Scaled intensity")
    below.set(xlabel=x_label)
    for axes in (above, below):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _stacked(axes: Axes, angles: np.ndarray, curve: np.ndarray, row: int, name: str, colour: str) -> None:
    axes.plot(angles, curve - ROW * row, color=colour, linewidth=0.9)
    box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1}
    axes.text(
        0.99, 0.5 - ROW * row, name, color=colour, ha="right", bbox=box, transform=axes.get_yaxis_transform()
    )


def tauc_figure(reading: SpectrumReading) -> Figure:
    """Draw the Tauc plot around its edge, with the fitted range shaded and its line down to the gap."""
    plot = reading.tauc
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(plot.energies, plot.values, color=INK, linewidth=1, label=f"from the {reading.signal}")
    if plot.gap is not None and plot.low is not None and plot.high is not None:
        low, high = max(plot.low, plot.energies[0]), min(plot.high, plot.energies[-1])
        axes.axvspan(
            low, high, color=SKY, alpha=0.25, linewidth=0, label=f"fitted, {plot.low:g} to {plot.high:g} eV"
        )
        ends = np.array([plot.gap, high + 0.15])
        line = plot.slope * (ends - plot.gap)
        axes.plot(
            ends, line, color=VERMILION, linestyle="--", label=f"{reading.transition} gap, {plot.gap:.2f} eV"
        )
        axes.plot(plot.gap, 0, "o", color=VERMILION, clip_on=False)
        start = min(plot.gap - 0.1, max(plot.energies[0], plot.gap - 0.9))
        end = min(plot.energies[-1], high + 1.2)
        highest = plot.values[(plot.energies >= start) & (plot.energies <= end)].max()
        axes.set(xlim=(start, end), ylim=(0, 1.05 * min(highest, 2.5 * line[1])))
    axes.set(xlabel="Photon energy hν (eV)", ylabel=plot.label.replace("^½", "$^{1/2}$"))
    axes.minorticks_on()
    axes.legend(frameon=False, loc="upper left")
    axes.spines[["top", "right"]].set_visible(False)
    return figure
