"""Pictures of a built structure: the layer with its pore, and its simulated powder pattern."""

import io
from itertools import product

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Polygon

from coflab.domain.diffraction import broadened
from coflab.loop.outputs.structure_outputs import Peak, Structure
from coflab.report.figures.chart import BLUE, GREY, INK, PALE, SKY

OTHER_ELEMENT = "#a0489b"
CARBON = 6
FIELD_OF_VIEW = 0.95  # Half the picture's width, in cell edges.
LAST_SIMULATED_ANGLE = 30  # Degrees, which takes in the stacking peak.
PEAK_WIDTH = 0.25  # Degrees at half height, as a well-ordered COF gives.
MOST_LABELS = 6
MAGNIFIED = 10  # The weak peaks are drawn a second time, this much larger.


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
