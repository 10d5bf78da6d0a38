"""Pictures of a material: its built layer, its simulated and measured patterns, and its Tauc plot."""

import io
from itertools import product

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Polygon

from coflab.domain.curves import radiation
from coflab.domain.diffraction import broadened
from coflab.loop.outputs.characterisation_outputs import PatternReading, Peak, SpectrumReading, Structure
from coflab.report.figures.chart import BLUE, GREEN, GREY, INK, ORANGE, PALE, PNG_DPI, SKY, VERMILION

# A built structure and its simulated pattern.
OTHER_ELEMENT = "#a0489b"
CARBON = 6
FIELD_OF_VIEW = 0.95  # Half the picture's width, in cell edges.
LAST_SIMULATED_ANGLE = 30  # Degrees, which takes in the stacking peak.
PEAK_WIDTH = 0.25  # Degrees at half height, as a well-ordered COF gives.
MOST_LABELS = 6
MAGNIFIED = 10  # The weak peaks are drawn a second time, this much larger.

# A measured pattern.
MODEL_COLOURS = (BLUE, VERMILION, GREEN, ORANGE)
ROW = 1.15  # The height that each stacked curve has, where its strongest peak is 1.
LINE_WIDTHS = (0.15, 0.6)  # Degrees: the limits within which simulated lines are as wide as the first peak.
LAST_ANGLE = 40  # Degrees with Cu Kα, where the simulated patterns end.


def layer_svg(found: Structure) -> str:
    """Draw the heavy atoms from above, with the cell and the widest pore. A second layer is grey."""
    from coflab.chem.drawing import ELEMENT_COLOURS  # It loads RDKit, which a plot of a curve does not need.

    crystal, pore = found.crystal, found.pore
    figure = Figure(figsize=(5.2, 5.4))
    axes = figure.add_axes((0, 0.06, 1, 0.94), aspect="equal")
    axes.set_axis_off()
    plane = crystal.vectors[:2, :2]
    short, long = sorted([found.cell.a, found.cell.b])
    half = FIELD_OF_VIEW * min(long, 1.5 * short)  # The cell of a mixture can be very long.
    axes.set(xlim=(-half, half), ylim=(-half, half))
    # Each atom is moved into the cell around the pore's centre, which is then repeated.
    points = ((crystal.positions[:, :2] - [pore.x, pore.y]) @ np.linalg.inv(plane) + 0.5) % 1 @ plane
    reach = int(2 * half / short)
    cells = (np.array(list(product(range(-reach, reach + 1), repeat=2))) - 0.5) @ plane
    atoms = points + cells[:, None]  # (cells, atoms, 2)
    is_shown = (np.abs(atoms).max(axis=2) < half + 2) & (crystal.elements > 1)
    in_front = np.arange(len(points)) < len(points) // crystal.layers
    thickness = float(np.clip(38 / half, 0.6, 2.0))
    for layer, colour in ((~in_front, "#a9b4be"), (in_front, INK)):
        _bonds(axes, found, atoms, is_shown & layer, colour, thickness)
    key: list[Artist] = []
    for number, symbol in sorted(set(zip(crystal.elements.tolist(), crystal.symbols, strict=True))):
        if number not in (1, CARBON):
            spots = atoms[is_shown & in_front & (crystal.elements == number)]
            tint = ELEMENT_COLOURS.get(number, OTHER_ELEMENT)
            axes.plot(*spots.T, "o", color=tint, markersize=3 * thickness, markeredgewidth=0)
            key.append(Line2D([], [], marker="o", linestyle="", color=tint, label=symbol))
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2 @ plane
    key.append(
        axes.add_patch(Polygon(corners, fill=False, edgecolor=GREY, linestyle="--", label="unit cell"))
    )
    if found.pore_nm:
        label = f"pore, {found.pore_nm:.1f} nm"
        key.append(axes.add_patch(Circle((0, 0), pore.width / 2, facecolor=SKY, alpha=0.35, label=label)))
    figure.legend(
        handles=key, loc="lower center", ncols=len(key), frameon=False, handletextpad=0.3, columnspacing=1
    )
    return _as_svg(figure)


def _bonds(
    axes: Axes, found: Structure, atoms: np.ndarray, is_shown: np.ndarray, colour: str, width: float
) -> None:
    """Draw the bonds between heavy atoms as one broken line, which keeps the file small."""
    crystal = found.crystal
    bonds = crystal.bonds.where(crystal.elements[crystal.bonds.second] > 1)
    spans = bonds.spans(crystal.positions, crystal.vectors)[:, :2]
    cell, bond = np.nonzero(is_shown[:, bonds.first])
    starts = atoms[cell, bonds.first[bond]]
    line = np.stack([starts, starts + spans[bond], starts * np.nan], axis=1).reshape(-1, 2)
    axes.plot(*line.T, color=colour, linewidth=width, solid_capstyle="round")


def pattern_svg(found: Structure) -> str:
    """Draw the simulated pattern, with a tick at each reflection and the strongest ones indexed."""
    peaks = [peak for peak in found.peaks if peak.two_theta < LAST_SIMULATED_ANGLE]
    positions, heights = np.array([(peak.two_theta, peak.intensity) for peak in peaks]).T
    angles = np.arange(min(1, positions[0] / 2), LAST_SIMULATED_ANGLE, 0.02)
    curve = broadened(positions, heights, angles, PEAK_WIDTH)
    figure = Figure(figsize=(5.2, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(angles, curve, color=BLUE, linewidth=1.2)
    tops = np.interp(positions, angles, curve)
    # The larger copy starts after the last peak that would run off the top.
    is_weak = angles > positions[tops * MAGNIFIED > 85].max() + 2 * PEAK_WIDTH
    axes.plot(angles[is_weak], MAGNIFIED * curve[is_weak] + 10, color=GREY, linewidth=0.8)
    axes.annotate(
        f"×{MAGNIFIED}",
        (LAST_SIMULATED_ANGLE, 10),
        (3, 0),
        textcoords="offset points",
        color=GREY,
        va="center",
    )
    axes.vlines(positions, -7, -3, color=PALE, linewidth=0.8)
    for peak in _labelled(peaks):
        top = float(np.interp(peak.two_theta, angles, curve))
        if is_weak[np.searchsorted(angles, peak.two_theta) - 1]:
            top = MAGNIFIED * top + 10
        axes.text(peak.two_theta, top + 2, peak.index, ha="center", va="bottom", fontsize=8, color=INK)
    axes.set(xlim=(angles[0], LAST_SIMULATED_ANGLE), ylim=(-9, 112), yticks=[0, 50, 100])
    axes.set(xlabel="2θ (°), Cu Kα", ylabel="Simulated intensity")
    axes.spines[["top", "right"]].set_visible(False)
    return _as_svg(figure)


def _labelled(peaks: list[Peak]) -> list[Peak]:
    """Return the strongest peaks that are far enough apart for their labels."""
    chosen: list[Peak] = []
    for peak in sorted(peaks, key=lambda peak: -peak.intensity):
        if all(abs(peak.two_theta - other.two_theta) > 1.5 for other in chosen):
            chosen.append(peak)
    return chosen[:MOST_LABELS]


def _as_svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Title": "An idealised model"})
    return text.getvalue()


def image(reading: PatternReading | SpectrumReading, kind: str) -> bytes:
    """Return a scan's figure as a file, where `kind` is "svg", "png" or "pdf"."""
    if isinstance(reading, PatternReading):
        figure = _pattern_figure(reading)
    else:
        figure = _tauc_figure(reading)
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=PNG_DPI)
    return content.getvalue()


def _pattern_figure(reading: PatternReading) -> Figure:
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


def _tauc_figure(reading: SpectrumReading) -> Figure:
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
