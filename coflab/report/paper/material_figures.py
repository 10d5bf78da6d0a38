"""The figures of the materials themselves: stacked powder patterns, and the band diagram."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from coflab.chem.crystal.reflections import first_peak
from coflab.domain.curves import CU_K_ALPHA, Curve, radiation
from coflab.domain.diffraction import broadened
from coflab.loop.characterisation.verdicts import MATCH
from coflab.loop.report_data.curves import Pattern
from coflab.loop.report_data.paper import PaperData
from coflab.report import words
from coflab.report.figures import band_figures, chart
from coflab.report.figures.chart import Chart, Row, Waiting
from coflab.report.paper import layout, phrases

LAST_ANGLE = 35  # Degrees for Cu Kα, which takes in the stacking peak.
PEAK_WIDTH = 0.25  # Degrees for Cu Kα, at half height: what the simulated lines are broadened to.
MEASURED_HEIGHT, MODEL_HEIGHT = 0.58, 0.3  # Of each COF's part of the stack.
NO_PATTERN = "It needs a measured powder pattern. Add one with `lab pxrd ID FILE`."
MOST_BANDS_IN_COLUMN = 3
BAND_MARGINS = 1.55  # Inches, for the axis and the names of the couples.
NO_BAND = (
    "It needs a measured band edge or gap, since estimates alone are no figure for a paper. Enter them with "
    '`lab bands ID --cb "-0.6 V vs NHE" --gap 2.3 --ph 7`.'
)


def diffraction(data: PaperData) -> Chart | Waiting:
    """Stack the COFs' measured patterns, each over that of its idealised model."""
    name, title = "paper-pxrd", "Powder X-ray diffraction"
    patterns, wavelength = data.patterns
    if not patterns:
        return Waiting(name, title, NO_PATTERN)
    degree = wavelength / CU_K_ALPHA
    starts = [pattern.curve.x[0] for pattern in patterns.values()]
    models = [pattern.model for pattern in patterns.values() if pattern.model]
    # A first peak that lies before a scan's start is still shown, so that the reader sees what was missed.
    low = max(min([*starts, *(first_peak(model.lines).two_theta - degree for model in models)]), 0)
    high = min(
        max(pattern.curve.x[-1] for pattern in patterns.values()),
        max(LAST_ANGLE * degree, max(starts) + 10 * degree),
    )
    height = min(1.2 + 0.85 * len(patterns), layout.PAGE_HEIGHT - 0.6)
    figure = layout.new_figure(data, layout.SINGLE, height)
    axes = figure.subplots()
    stack = _Stack(axes, low, high, inches=(height - 0.5) / len(patterns))
    table: list[Row] = []
    for base, (number, pattern) in enumerate(reversed(patterns.items())):
        curves = {"measured": pattern.curve}
        stack.draw(
            pattern.curve,
            phrases.label(data, number),
            base + MODEL_HEIGHT + 0.04,
            MEASURED_HEIGHT,
            chart.BLUE,
        )
        if pattern.model:
            angles = np.arange(low, high, 0.02 * degree).round(4)
            positions, heights = np.array(
                [(line.two_theta, line.intensity) for line in pattern.model.lines]
            ).T
            simulated = Curve(angles, broadened(positions, heights, angles, PEAK_WIDTH * degree).round(4))
            curves[f"idealised model, {pattern.model}"] = simulated
            model = f"idealised model ({pattern.model.net}, {pattern.model.stacking})"
            stack.draw(simulated, model, base, MODEL_HEIGHT, "black")
        cof: Row = layout.named(data, number) | {
            "sample": pattern.reading.filed.sample,
            "wavelength (Å)": wavelength,
        }
        table[:0] = [
            cof | {"curve": kind, "2θ (°)": angle, "intensity": intensity}
            for kind, curve in curves.items()
            for angle, intensity in zip(curve.x.tolist(), curve.y.tolist(), strict=True)
        ]
    axes.set(xlim=(low, high), ylim=(-0.04, len(patterns)), yticks=[], ylabel="normalised intensity")
    chart.label(axes.xaxis, f"2θ (°), {radiation(wavelength)}")
    legend = {"measured": Line2D([], [], color=chart.BLUE)}
    on_models = ""
    if models:
        legend["simulated"] = Line2D([], [], color="black")
        on_models = (
            "Under each is the pattern simulated for an idealised model of flat, ordered layers, with the "
            f"net and stacking given and lines {PEAK_WIDTH * degree:.2g}° wide. It is not a refined "
            "structure."
        )
    layout.add_legend(figure, legend)
    caption = phrases.caption(
        data,
        "Measured powder X-ray diffraction patterns, each scaled to fit and with its background.",
        on_models,
        *(
            _on_pattern(phrases.label(data, number), pattern, wavelength)
            for number, pattern in patterns.items()
        ),
        phrases.key(data, patterns),
    )
    return Chart(name, title, caption, figure, table, style=layout.STYLE)


class _Stack(NamedTuple):
    """The axes on which patterns are stacked, from the angle `low` to `high`."""

    axes: Axes
    low: float
    high: float
    inches: float  # The height of one unit of y.

    def draw(self, curve: Curve, name: str, base: float, height: float, colour: str) -> None:
        """Draw a curve with its name just above its right end. Together they fill the `height`."""
        is_shown = (self.low <= curve.x) & (curve.x <= self.high)
        angles, counts = curve.x[is_shown], curve.y[is_shown]
        levels = (counts - counts.min()) / (np.ptp(counts) or 1)
        name = layout.wrapped(name, 2.0)
        share = (layout.width_of(name) + 0.1) / (layout.SINGLE - 0.3)
        under_name = levels[angles > self.high - share * (self.high - self.low)].max(initial=0.01)
        room = max(height - layout.height_of([name]) / self.inches, height / 4)
        scale = min(height, room / under_name)
        self.axes.plot(angles, base + scale * levels, color=colour, linewidth=0.6)
        at = base + scale * under_name + 0.01
        self.axes.text(0.99, at, name, ha="right", va="bottom", transform=self.axes.get_yaxis_transform())


def _on_pattern(label: str, pattern: Pattern, wavelength: float) -> str:
    """Say which sample a pattern is of, and whatever else its reader should know."""
    reading, remarks = pattern.reading, []
    if reading.filed.sample:
        remarks.append(f"is of sample {words.clipped(reading.filed.sample)}")
    if reading.wavelength_assumed:
        remarks.append("is assumed to be for Cu Kα")
    elif reading.wavelength != wavelength:
        remarks.append(f"was converted from {radiation(reading.wavelength)}")
    if not pattern.model:
        remarks.append("has no model to compare with")
    elif reading.verdict != MATCH:
        remarks.append("is not shown to match its model")
    if not remarks:
        return ""
    return f"The pattern of {label} {words.listed(remarks)}."


def bands(data: PaperData) -> Chart | Waiting:
    """Draw the report's band diagram for the chosen COFs, once any of them has a recorded band."""
    name, title = "paper-bands", "Band diagram"
    known = {number: cof.chemistry for number, cof in data.cofs.items() if cof.chemistry}
    cofs = list(known.values())
    if all(origin == "estimated" for cof in cofs for origin in cof.bands.origin.values()):
        return Waiting(name, title, NO_BAND)
    if len(cofs) <= MOST_BANDS_IN_COLUMN:
        width = layout.SINGLE
    else:
        width = layout.DOUBLE
    room = 0.88 * (width - BAND_MARGINS) / (len(cofs) + 0.2)
    names = [phrases.label(data, number) for number in known]
    is_slanted = max(layout.wrapped(text, room).count("\n") for text in names) > 2
    if is_slanted:
        names = [layout.wrapped(text, 1.3) for text in names]
        names_height = 1.2
    else:
        names = [layout.wrapped(text, room) for text in names]
        names_height = layout.height_of(names)
    figure = layout.new_figure(data, width, 2.5 + names_height)
    axes = figure.subplots()
    legend = band_figures.draw_bands(axes, cofs, names, places=len(cofs), font_size=layout.FONT)
    if is_slanted:
        axes.tick_params(axis="x", labelrotation=90)
    layout.add_legend(figure, legend)
    caption = phrases.caption(
        data,
        "Conduction band (CB) and valence band (VB) edges.",
        band_figures.band_caption(cofs),
        phrases.key(data, known),
    )
    table = [
        layout.named(data, number) | row
        for number, row in zip(known, band_figures.band_rows(cofs), strict=True)
    ]
    return Chart(name, title, caption, figure, table, style=layout.STYLE)
