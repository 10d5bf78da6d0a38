"""`Chart`, which is one drawn figure of the report, and the style and helpers that all figures share."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol
from xml.etree import ElementTree

import matplotlib.style
import numpy as np
from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, DrawingArea
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Annotation
from matplotlib.ticker import FuncFormatter
from matplotlib.transforms import Affine2D, Bbox, Transform

from coflab.domain.records import Measurement
from coflab.loop.outputs.common import About, Mean
from coflab.loop.outputs.round_outputs import Outcome
from coflab.loop.report_data.assembly import ReportData
from coflab.report import words
from coflab.report.descriptions import Spot
from coflab.sheets.writing import Cell

Row = dict[str, Cell]  # Of a figure's table, by column heading.

# Okabe and Ito's colours. Every kind of point also has its own marker, so that a figure reads in grey.
BLUE, ORANGE, VERMILION, GREEN, SKY = "#0072B2", "#E69F00", "#D55E00", "#009E73", "#56B4E9"
INK, GREY, PALE = "#1b2733", "#66727f", "#c9d1d9"
MARKS: dict[str, dict[str, Any]] = {
    "measured": {"marker": "o", "facecolor": BLUE, "edgecolor": "white", "linewidth": 0.6},
    "pending": {"marker": "D", "facecolor": ORANGE, "edgecolor": INK, "linewidth": 0.6},
    "failed": {"marker": "X", "facecolor": INK, "edgecolor": "white", "linewidth": 0.5},
    "below the limit": {"marker": "v", "facecolor": "white", "edgecolor": BLUE, "linewidth": 1.1},
}
HALF, FULL = 5.2, 10.8  # Inches: the widths at which text comes out the same size across the page.
RASTER_DPI, PNG_DPI = 130, 220
CROWD = 200  # From this many points on, the markers are smaller.
ALL_THE_SAME = "Waiting for values that differ: those so far are all the same."
# Where a point's label may go, in order of preference: its offset in points, and its alignment.
LABEL_PLACES = [
    ((5, 5), "left", "bottom"),
    ((-5, 5), "right", "bottom"),
    ((5, -5), "left", "top"),
    ((-5, -5), "right", "top"),
]
_CODES = {"moveTo": Path.MOVETO, "lineTo": Path.LINETO, "qCurveTo": Path.CURVE3, "curveTo": Path.CURVE4}
STYLE: dict[str, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # A user's $ is a dollar sign.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType, which journals accept and whose text can be edited.
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "grid.color": "#e8ecf0",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.3,
}
# What each kind of file would say of when and by what it was made. Without it, runs give the same bytes.
_SIGNATURES = {
    "svg": ["Date", "Creator", "Format", "Type"],
    "png": ["Software"],
    "pdf": ["CreationDate", "Creator", "Producer"],
}


class Source(Protocol):
    """The data of a report or of a paper."""

    @property
    def about(self) -> About:
        """The campaign that it comes from."""


class Waiting(NamedTuple):
    """Stands in for a figure that has nothing to show yet."""

    name: str
    title: str
    caption: str  # What it is waiting for.


class Points(NamedTuple):
    """The points of one axes that answer to hovering. There may be thousands, so they are kept in columns."""

    places: np.ndarray  # (n, 2) in the units of the axes.
    keys: list[int]
    remarks: list[str]

    @classmethod
    def of(cls, spots: Sequence[Spot]) -> "Points":
        """Return these spots in columns."""
        return cls(_places(spots), [spot.key for spot in spots], [spot.remark for spot in spots])


@dataclass
class Chart:
    """A drawn figure with its caption, the table of its data, and the points that answer to hovering."""

    name: str  # Its id in the page, and the stem of its files.
    title: str
    caption: str
    figure: Figure
    table: Iterable[Row]  # Read once at most, so a long one can be a generator.
    points: dict[Axes, Points] = field(default_factory=dict)
    cells: tuple[Axes, list[list[int]]] | None = None  # A heat map's keys by row, with 0 for none.
    labels: list[Annotation] = field(default_factory=list)  # From `name_point`, the most important first.
    style: dict[str, Any] = field(default_factory=dict)  # What it was drawn with, besides `STYLE`.

    def __post_init__(self) -> None:
        """Add a legend below the figure for whatever was drawn with a label."""
        handles, labels = self.figure.axes[0].get_legend_handles_labels()
        if handles:
            self.figure.legend(handles, labels, loc="outside lower center", ncols=len(handles))

    def image(self, kind: str) -> bytes:
        """Return the figure as an image file, where `kind` is "svg", "png" or "pdf"."""
        out = io.BytesIO()
        unsigned = dict.fromkeys(_SIGNATURES[kind])
        # The salt keeps the ids of two figures on one page apart, and the same from run to run.
        with styled(self.style), matplotlib.rc_context({"svg.hashsalt": self.name, "savefig.format": kind}):
            if layout := self.figure.get_layout_engine():
                # Left to itself, savefig would draw everything an extra time to do this.
                layout.execute(self.figure)
                self.figure.set_layout_engine(None)  # Every later image, and the hover, keep this layout.
                _keep_apart(self.labels)
            dpi = RASTER_DPI if kind == "svg" else PNG_DPI
            self.figure.savefig(out, format=kind, dpi=dpi, metadata=unsigned)
        return out.getvalue()

    def inline(self) -> str:
        """Return the figure as an SVG element to put in a page."""
        head, body = self.image("svg").decode().partition("<svg")[2].split(">", 1)
        body = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"|(?<=\n) +', "", body, flags=re.DOTALL)
        (view,) = re.findall(r'viewBox="[^"]*"', head)
        return f'<svg {view} stroke-linejoin="round" aria-hidden="true">{body}'

    def hover(self) -> dict[str, object]:
        """Return the places of the points and cells, as shares of the image from its top left.

        Call it after `image` or `inline`, which fix the layout.
        """
        if self.cells:
            axes, keys = self.cells
            box = axes.get_position()
            return {"box": [box.x0, 1 - box.y1, box.width, box.height], "cells": keys}
        shares = [
            (axes.transData - self.figure.transFigure).transform(points.places)
            for axes, points in self.points.items()
        ]
        xs, ys = np.concatenate(shares).T
        return {
            "x": xs.round(4).tolist(),
            "y": (1 - ys).round(4).tolist(),
            "keys": [key for points in self.points.values() for key in points.keys],
            "remarks": [remark for points in self.points.values() for remark in points.remarks],
        }


@contextmanager
def styled(changes: dict[str, Any] | None = None) -> Iterator[None]:
    """Apply the report's style with any `changes`, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", STYLE, changes or {}]), warnings.catch_warnings():
        # Users write in any script. The browser has the letters that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_figure(source: Source, width: float, height: float) -> Figure:
    """Return an empty figure of this size in inches, stamped if the campaign is simulated."""
    figure = Figure(figsize=(width, height), layout="constrained")
    if source.about.simulated:
        figure.suptitle(words.SIMULATED, x=0.995, ha="right", fontsize=7, fontweight="bold", color=VERMILION)
    return figure


def new_plot(source: Source, width: float, height: float) -> tuple[Figure, Axes]:
    """Return a new figure and its single axes."""
    figure = new_figure(source, width, height)
    return figure, figure.subplots()


def label(axis: Axis, text: str) -> None:
    """Name an axis of values, and print its numbers as the page does."""
    axis.set_label_text(text)
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "−")))


def marker_size(count: int, usual: float, crowded: float) -> float:
    """Return the size of the markers for this many points."""
    return usual if count < CROWD else crowded


def mark(axes: Axes, spots: Sequence[Spot], kind: str, size: float = 30, **style: Any) -> None:
    """Draw points of one kind, and name them in the legend if there are any."""
    mark_places(axes, _places(spots), kind, size, **style)


def mark_places(axes: Axes, places: np.ndarray, kind: str, size: float, **style: Any) -> None:
    """Do what `mark` does, for points that are given as an (n, 2) array."""
    if len(places):
        style = {"label": kind, "zorder": 3, **MARKS.get(kind, {}), **style}
        axes.scatter(places[:, 0], places[:, 1], s=size, **style)


def _places(spots: Sequence[Spot]) -> np.ndarray:
    """Return (n, 2) the points' places. Given lists, matplotlib would look for a mask on each number."""
    return np.column_stack([[spot.x for spot in spots], [spot.y for spot in spots]])


def name_point(axes: Axes, text: str, at: tuple[float, float], **style: Any) -> Annotation:
    """Label a point. Give the label to the `Chart`, which finds a free place for it."""
    annotation = axes.annotate(text, at, (0, 0), textcoords="offset points", fontsize=8, zorder=5, **style)
    annotation.set_in_layout(False)
    return annotation


def _keep_apart(labels: Sequence[Annotation]) -> None:
    """Put each label where it covers no other label or labelled point. One with no such place is left out."""
    placed = [(label, label.axes) for label in labels if label.axes]
    centres = [axes.transData.transform(label.xy) for label, axes in placed]
    taken = [Bbox([centre, centre]).padded(4) for centre in centres]
    for label, axes in placed:
        frame = axes.get_window_extent()
        for offset, horizontal, vertical in LABEL_PLACES:
            label.set(position=offset, horizontalalignment=horizontal, verticalalignment=vertical)
            box = label.get_window_extent()
            if frame.x0 <= box.x0 and box.x1 <= frame.x1 and not box.count_overlaps(taken):
                taken.append(box.padded(1))
                break
        else:
            label.set_visible(False)


def colour_bar(axes: Axes, colours: ScalarMappable, **shape: Any) -> Colorbar:
    """Add a colour bar with no frame beside the axes. Its `shape` is given as to `Figure.colorbar`."""
    bar = axes.figure.colorbar(colours, ax=axes, **shape)
    bar.ax.spines[:].set_visible(False)
    return bar


def thinned_out(shown: int, of: int, how: str = "") -> str:
    """Return a sentence for a caption if not every point is shown, and otherwise ""."""
    if shown < of:
        return f" Thinned out to {shown:,} of {of:,}{how}."
    return ""


def row(report_data: ReportData, key: int) -> Row:
    """Return the columns that name a candidate in a figure's table."""
    return {"id": report_data.roster.name(key), "made of": words.made_of(report_data, key)}


def result(report_data: ReportData, found: Mean | Outcome | Measurement | None) -> Row:
    """Return the columns that say what was measured."""
    heading = words.heading(report_data, "measured")
    if not found:
        return {heading: None, "bound": None}
    return {heading: found.value, "bound": found.bound}


def sketch(axes: Axes, svg: str, scale: float, at: tuple[float, float], transform: Transform) -> None:
    """Centre a picture from `chem.drawing` on the point `at` of a transform, at `scale` points per pixel."""
    picture = ElementTree.fromstring(svg)
    width, height = (scale * float(picture.attrib[side]) for side in ("width", "height"))
    area = DrawingArea(width, height)
    upright = Affine2D().scale(scale, -scale).translate(0, height)
    for shape in picture:
        parse_path(shape.attrib["d"], pen := RecordingPen())
        points = [point for _, step_points in pen.value for point in step_points]
        codes = [_CODES[step] for step, step_points in pen.value for _ in step_points]
        style = dict(rule.split(":") for rule in shape.attrib["style"].split(";") if rule)
        patch = PathPatch(
            Path(upright.transform(points), codes),
            facecolor=style.get("fill", "none"),
            edgecolor=style.get("stroke", "none"),
            linewidth=scale * float(style.get("stroke-width", "0").removesuffix("px")),
            snap=False,
        )
        if "stroke-dasharray" in style:
            patch.set_linestyle((0, (3, 2)))
        area.add_artist(patch)
    box = AnnotationBbox(area, at, xycoords=transform, frameon=False, pad=0, annotation_clip=False)
    box.set_in_layout(False)
    axes.add_artist(box)
