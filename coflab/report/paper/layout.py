"""A journal's sizes, and the parts that the figures for a paper share."""

import math
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from coflab.loop.report_data.paper import PaperData
from coflab.loop.report_data.replicates import Summary
from coflab.report.figures import chart
from coflab.report.figures.chart import Row
from coflab.wording import exact

# Inches: 8.25 cm and 17.1 cm wide and 23 cm high, which most chemistry journals take without scaling.
SINGLE, DOUBLE, PAGE_HEIGHT = 3.25, 6.73, 9.05
FONT = 7  # Points.
LINE = 1.25 * FONT / 72  # Inches: the height of a line of text.
STAMP = 0.18  # Inches: the room that the mark of simulated data takes.
MOST_IN_COLUMN = 8  # Panels. More take two columns of the page.
STYLE: dict[str, Any] = {
    **dict.fromkeys(["font.size", "axes.titlesize", "legend.fontsize", "figure.labelsize"], FONT),
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], "black"
    ),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width", "hatch.linewidth"], 0.6),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
    "axes.titlelocation": "left",
    "axes.titlepad": 3,
    "lines.linewidth": 0.9,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.7,
    "legend.handlelength": 1.6,
}
# Okabe and Ito's colours without their yellow, which is lost on white. A series also has a marker of its own.
COLOURS = (chart.BLUE, chart.VERMILION, chart.GREEN, "#CC79A7", chart.ORANGE, chart.SKY, "black", "#8c8c8c")
MARKERS = "os^DPX*<>ph8"  # The triangle that points down is kept for limits.
LIMIT: dict[str, Any] = {"marker": "v", "markerfacecolor": "white", "linestyle": "", "clip_on": False}
ERROR_BAR: dict[str, Any] = {"elinewidth": 0.7, "capsize": 1.6, "capthick": 0.7}
REPLICATE: dict[str, Any] = {"marker": "o", "markersize": 1.6, "color": "black", "linestyle": "", "mew": 0}


def series(index: int) -> dict[str, Any]:
    """Return the colour and the marker of the series with this index."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def width_of(text: str) -> float:
    """Return the width of the text's longest line, in inches."""
    font = FontProperties(size=FONT)
    widths = (
        text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in text.split("\n")
    )
    return max(widths) / 72


def wrapped(text: str, inches: float) -> str:
    """Break the text into lines that fit this width. Nothing is cut off, so two names never read the same."""
    for letters in range(len(text), 1, -1):
        if width_of(lines := textwrap.fill(text, letters)) <= inches:
            return lines
    return text


def unprintable(texts: Iterable[str]) -> str:
    """Return the letters of these texts that the font of a PDF lacks."""
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"])))
    return "".join(letter for letter in dict.fromkeys("".join(texts)) if not font.get_char_index(ord(letter)))


def height_of(texts: Iterable[str]) -> float:
    """Return the height of the tallest of these texts, in inches."""
    return LINE * max(text.count("\n") + 1 for text in texts)


def new_figure(data: PaperData, width: float, height: float) -> Figure:
    """Return an empty figure, with room for its stamp if the campaign is simulated."""
    if data.about.simulated:
        height += STAMP
    return chart.new_figure(data, width, height)


def panels(data: PaperData, titles: list[str], x_label: str, y_label: str) -> tuple[Figure, list[Axes]]:
    """Return a figure with a panel for each title, all on the same scale of y. Its label is set once."""
    count = len(titles)
    if count <= MOST_IN_COLUMN:
        width, columns = SINGLE, min(count, 2)
    else:
        width, columns = DOUBLE, 4
    rows = math.ceil(count / columns)
    if count > 1:
        titles = [f"({letter}) {title}" for letter, title in zip("abcdefghijkl", titles, strict=False)]
    titles = [wrapped(title, (width - 0.85) / columns) for title in titles]
    panel_height = 1.15 if count > 2 else 1.75
    figure = new_figure(data, width, 0.3 + rows * (height_of(titles) + panel_height))
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel().tolist()
    for spare in grid[count:]:
        spare.remove()
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(title)
        chart.label(axes.yaxis, "")
    for axes in grid[:count][-columns:]:
        axes.set_xlabel(x_label)
    if count > columns:
        figure.supylabel(y_label)
    else:
        grid[0].set_ylabel(y_label)
    return figure, grid[:count]


def add_legend(figure: Figure, entries: Mapping[str, Artist]) -> None:
    """Put a legend below the figure in as many columns as fit, and make the figure taller to hold it."""
    room = figure.get_figwidth() - 0.1
    handle = 0.32  # Inches, with the spaces around it.
    labels = [wrapped(text, room - handle) for text in entries]
    widths = [width_of(text) + handle for text in labels]

    def fits(columns: int) -> bool:
        return sum(column.max() for column in np.array_split(widths, columns)) <= room

    columns = max(filter(fits, range(1, len(labels) + 1)), default=1)
    rows = math.ceil(len(labels) / columns)
    lines = sum(text.count("\n") for text in labels)
    figure.legend(entries.values(), labels, loc="outside lower center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + LINE * (1.3 * rows + lines + 0.5))


def named(data: PaperData, cof: int) -> Row:
    """Return the columns that name a COF in a figure's table."""
    candidate = data.cofs[cof].candidate
    return {"id": candidate.id, "name": candidate.name, "made of": candidate.title}


def columns_of(summary: Summary, heading: str) -> Row:
    """Return the columns of one point or bar: its mean under this `heading`, and all that it rests on."""
    if summary.n == 1:
        deviation, uncertainty = None, summary.spread
    else:
        deviation, uncertainty = summary.spread, None
    return {
        heading: summary.value,
        "bound": summary.bound,
        "standard deviation": deviation,
        "recorded uncertainty": uncertainty,
        "n": summary.n,
        "values": "; ".join(exact(replicate.value, replicate.bound) for replicate in summary.replicates),
        "conditions": summary.conditions,
    }
