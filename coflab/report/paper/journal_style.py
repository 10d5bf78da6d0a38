"""What the figures and tables for a paper share: a journal's sizes, and the words of their captions."""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from coflab.domain.properties import AQY
from coflab.loop.report_data.paper import PaperData
from coflab.loop.report_data.replicates import Finding, Summary
from coflab.report import words
from coflab.report.figures import chart
from coflab.report.figures.chart import Row
from coflab.wording import counted, exact, with_error

NAME_LENGTH = 80
CONDITIONS_LENGTH = 200


def number(summary: Summary) -> str:
    """Write a mean with its spread, as in "1200 ± 35", or a limit as in "<50"."""
    return with_error(summary.value, summary.spread, summary.bound).replace("-", "−")


def percent(summary: Summary) -> str:
    """Write a worked-out percentage, such as a retention, as a whole number. A limit is rounded up."""
    if summary.bound:
        return f"<{math.ceil(summary.value)}"
    if summary.spread is None:
        return f"{summary.value:.0f}"
    return f"{summary.value:.0f} ± {summary.spread:.0f}"


def qualified(summary: Summary, *remarks: str) -> str:
    """Write a mean, and then in brackets any remarks, its count if it has replicates, and its departure."""
    said = words.joined("; ", *remarks, replicate_count(summary), conditions(summary.departure))
    return words.annotated(number(summary), said)


def replicate_count(summary: Summary) -> str:
    """Write how many values were averaged, as in "n = 3", or a blank for a single value."""
    return f"n = {summary.n}" if summary.n > 1 else ""


def finding(found: Finding) -> str:
    """Write a property's value with its wavelength, if it has one, but without its unit."""
    if found.named.wavelength:
        return qualified(found.summary, f"{found.named.wavelength:g} nm")
    if found.named.name == AQY:
        return qualified(found.summary, "wavelength not stated")
    return qualified(found.summary)


def conditions(text: str) -> str:
    """Return conditions as they are printed, on one line, with subscripts and small amounts in mM."""
    in_millimolar = re.sub(r"\b0\.0\d+(?= M\b) ", lambda found: f"{1000 * float(found[0]):g} m", text)
    return words.formulae(words.clipped(in_millimolar, CONDITIONS_LENGTH))


def label(data: PaperData, cof: int) -> str:
    """Return the name by which a COF goes in the figures and tables."""
    return words.clipped(data.cofs[cof].label, NAME_LENGTH)


def labelled(data: PaperData, cof: int, departure: str) -> str:
    """Return a COF's name, followed by how its conditions differ if they do."""
    return words.annotated(label(data, cof), conditions(departure))


def key(data: PaperData, cofs: Iterable[int]) -> str:
    """Say what each of these COFs is made of, since an id means nothing to a paper's readers."""
    made_of = [
        f"{label(data, cof)}: {words.clipped(data.cofs[cof].candidate.title, 2 * NAME_LENGTH)}"
        for cof in dict.fromkeys(cofs)
    ]
    return f"{'; '.join(made_of)}." if made_of else ""


def under(reference: str, summaries: Iterable[Summary]) -> str:
    """State the conditions, and say so if some of the values were measured under others."""
    if any(summary.departure for summary in summaries):
        return f"Conditions: {conditions(reference)}, except where a label gives others."
    return f"Conditions: {conditions(reference)}."


def error_bars(summaries: Sequence[Summary], noun: str) -> str:
    """Define the error bars of these values, each of which is a mean over some of this `noun`."""
    sentences = []
    if counts := sorted({summary.n for summary in summaries if summary.n > 1 and not summary.bound}):
        n = str(counts[0])
        if len(counts) > 1:
            n += f" to {counts[-1]}"
        sentences.append(f"Error bars are ± one standard deviation about the mean of n = {n} {noun}s.")
    singles = [summary for summary in summaries if summary.n == 1]
    if any(summary.spread for summary in singles):
        sentences.append(
            f"On a single {noun} (n = 1), a bar is the uncertainty that was recorded with it or, for raw "
            "readings, the standard error of their slope."
        )
    if any(not (summary.spread or summary.bound) for summary in singles):
        if sentences:
            subject = "A value with no error bar"
        else:
            subject = "Each value"
        sentences.append(f"{subject} is from a single {noun} (n = 1).")
    if any(summary.bound for summary in summaries):
        sentences.append("An open triangle marks an upper limit.")
    return " ".join(sentences)


def caption(data: PaperData, *sentences: str) -> str:
    """Join the sentences that are not blank, after a warning if the campaign is simulated."""
    if data.about.simulated:
        sentences = (f"{words.SIMULATED}.", *sentences)
    return words.joined(" ", *sentences)


def cautions(data: PaperData) -> list[str]:
    """Return what the authors should know before they use any of the figures and tables."""
    notes = []
    if data.unconfirmed:
        notes.append(
            f"These COFs have {counted(data.unconfirmed, 'value')} that may be a slip of unit, "
            "left out of the figures and tables. Settle that with `lab confirm ID`."
        )
    if any(not cof.candidate.name for cof in data.cofs.values()):
        notes.append(
            "An id such as COF-300 is this campaign's own, and readers may take it for a published COF. "
            "Give a COF its name for the paper with `lab name ID NAME`."
        )
    return notes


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
