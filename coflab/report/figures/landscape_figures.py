"""Figures of the whole pool: the heat map, the t-SNE map, mean against deviation, and the best monomers."""

import math
from collections.abc import Iterator

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap, PowerNorm

from coflab.chem.drawing import svg
from coflab.loop.report_data.assembly import ReportData
from coflab.loop.report_data.landscape import ChemicalMap, Grid, Landscape
from coflab.report import descriptions, words
from coflab.report.descriptions import Spot
from coflab.report.figures import chart
from coflab.report.figures.chart import Chart, Points, Waiting, sketch

NAMED_TICKS = 40  # With more rows or columns than this, ticks give ranks and the hover gives names.
CELL_MARKS = {
    "measured": {"facecolor": "white", "edgecolor": chart.INK},
    "pending": {"facecolor": chart.VERMILION, "edgecolor": "white"},
    "failed": {"facecolor": "white", "edgecolor": chart.INK},
}


def heat_map(report_data: ReportData) -> Chart | Waiting | None:
    """Draw the prediction for every pair of molecules. Return None for a pool that has no such pairs."""
    name = "heat-map"
    landscape = report_data.landscape
    if isinstance(landscape, str):
        if len(report_data.problem.roles) < 2:
            return None
        return Waiting(name, "Every pair, ranked", landscape)
    if not (grid := landscape.grid):
        return None
    described = descriptions.heat_map(grid)
    values = grid.predicted
    rows, columns = values.shape
    height = float(np.clip(rows * min(9 / columns, 0.5) + 0.8, 3.6, 7.8))
    figure, axes = chart.new_plot(report_data, chart.FULL, height)
    # Rates are skewed: on a straight scale, all but the best corner would be one colour.
    is_rooted = report_data.problem.quantity.floor == 0
    norm = PowerNorm(0.5) if is_rooted else None
    image = axes.imshow(values, cmap=_colours(report_data), norm=norm, aspect="auto", interpolation="none")
    bar = chart.colour_bar(axes, image, shrink=0.7, aspect=28, pad=0.015)
    chart.label(bar.ax.yaxis, words.axis_label(report_data.about, "predicted"))

    ruled_out = np.argwhere(np.isin(grid.keys, list(landscape.unproposable)).T)  # As (column, row).
    style = {"facecolor": "#a9b4bf", "linewidth": 0, "zorder": 2, "rasterized": True}
    chart.mark_places(axes, ruled_out, "", 150 / max(rows, columns, 30), **style)
    size = float(np.clip(2600 / max(rows, columns), 20, 70))
    for state, spots in described.series.items():
        scale = 1.4 if state == "failed" else 1
        chart.mark(axes, spots, state, size * scale, clip_on=False, **CELL_MARKS[state])
    _ranked_ticks(axes.yaxis, described.rows, grid.rows.ranks, rotation=0)
    rotation = 90 if columns > 8 else 0
    _ranked_ticks(axes.xaxis, described.columns, grid.columns.ranks, rotation=rotation)
    axes.set(xlabel=described.x_label, ylabel=described.y_label)
    axes.spines[:].set_visible(False)

    table = _grid_table(report_data, landscape, grid)
    caption = _grid_caption(report_data, grid, rooted=is_rooted, dotted=len(ruled_out) > 0)
    if landscape.searched:
        caption += (
            " Every cell is an exact prediction, but the ranks below the top ten are estimated from a sample."
        )
    if landscape.is_partial:
        caption += " With so many values, only the best cells and a sample of the others show an interval."
    return Chart(name, described.title, caption, figure, table, cells=(axes, grid.keys.tolist()))


def _colours(report_data: ReportData) -> Colormap:
    """Return a colour map in which yellow is the good end."""
    colours = matplotlib.colormaps["viridis"]
    if not report_data.about.maximize:
        colours = colours.reversed()
    return colours.with_extremes(bad="#eef1f4")


def _ranked_ticks(axis: Axis, labels: list[str], ranks: list[int], rotation: int) -> None:
    if len(labels) <= NAMED_TICKS:
        short = [words.clipped(label, 14) for label in labels]
        axis.set_ticks(range(len(labels)), short, fontsize=7.5, rotation=rotation)
    else:
        places = [0, *range(9, len(labels), 10)]
        axis.set_ticks(places, [str(ranks[place]) for place in places])


def _grid_caption(report_data: ReportData, grid: Grid, *, rooted: bool, dotted: bool) -> str:
    caption = "The most promising pairs gather at the top left."
    if rooted:
        caption += f" Colours follow the square root of the {report_data.problem.objective.name}."
    if grid.shared:
        caption += " A cell shows the best candidate that has both molecules, and is marked if any was tried."
    if dotted:
        if report_data.problem.linkages:
            why = "joins two ditopic monomers into a chain"
        else:
            why = "is unavailable"
        caption += f" A dotted cell {why}, so it is never proposed and is left out of the means."
    if not grid.keys.all():
        caption += " Blank cells are not in the pool."
    if grid.keys.shape != (grid.rows.of, grid.columns.of):
        caption += (
            f" Thinned out to {len(grid.rows.ranks)} of {grid.rows.of:,} rows and {len(grid.columns.ranks)} "
            f"of {grid.columns.of:,} columns: the best, some that were tried, and evenly spaced others."
        )
    if grid.hidden:
        caption += f" Tried or pending, but outside this view: {grid.hidden:,}."
    return caption


def _grid_table(report_data: ReportData, landscape: Landscape, grid: Grid) -> Iterator[chart.Row]:
    """Yield a table's row for each cell that has a candidate."""
    rows, columns = np.nonzero(grid.keys)
    estimates = _estimated(report_data, landscape, grid.keys[rows, columns])
    for row, column, estimated in zip(rows, columns, estimates, strict=True):
        yield {"row rank": grid.rows.ranks[row], "column rank": grid.columns.ranks[column], **estimated}


def _estimated(report_data: ReportData, landscape: Landscape, keys: np.ndarray) -> Iterator[chart.Row]:
    """Yield a table's row for each candidate, with its estimates, its state and its result."""
    headings = [words.heading(report_data, name) for name in landscape.estimates]
    columns = [column.tolist() for column in landscape.estimated(keys, *landscape.estimates)]
    states = dict.fromkeys(landscape.unproposable, words.never_proposed(report_data)) | report_data.states
    for key, *estimates in zip(keys.tolist(), *columns, strict=True):
        yield {
            **chart.row(report_data, key),
            **dict(zip(headings, estimates, strict=True)),
            "state": states.get(key),
            **chart.result(report_data, report_data.means.get(key)),
        }


def _backdrop(axes: Axes, places: np.ndarray, label: str, size: float) -> None:
    is_crowded = len(places) > 300
    chart.mark_places(
        axes, places, label, size, color="#b9c3cd", linewidth=0, zorder=1, rasterized=is_crowded
    )


def chemical_map(report_data: ReportData) -> Chart | Waiting:
    """Draw the t-SNE map of the pool, with the literature and this lab's candidates on it."""
    name = "map"
    if isinstance(found := report_data.map, str):
        return Waiting(name, descriptions.MAP_TITLE, found)
    described = descriptions.chemical_map(found, lambda key: report_data.states.get(key, ""))
    series = described.series
    papers = series[descriptions.LITERATURE]
    figure, axes = chart.new_plot(report_data, chart.HALF, 4.7)
    if report_data.is_library:
        whole = "library"
    else:
        whole = "pool"
    _backdrop(axes, Points.of(described.backdrop).places, whole, 9)
    chart.mark(
        axes, papers, "literature", 24, marker="^", facecolor="none", edgecolor=chart.GREEN, linewidth=0.9
    )
    size = chart.marker_size(len(described.own), 36, 14)
    _mark_by_value(report_data, axes, series.get("measured", [])[::-1], size)  # The best on top.
    chart.mark(axes, series.get("failed", []), "failed", size, zorder=2)
    pending = series.get("pending", [])
    chart.mark(axes, pending, "pending", 22, facecolor="none", edgecolor=chart.VERMILION, linewidth=1.2)
    axes.set(xlabel=described.x_label, ylabel=described.y_label, xticks=[], yticks=[])
    table = _map_table(report_data, described)
    hovered = Points.of(described.own + papers + described.backdrop)
    return Chart(
        name, described.title, _map_caption(report_data, found), figure, table, points={axes: hovered}
    )


def _map_table(report_data: ReportData, described: descriptions.Map) -> Iterator[chart.Row]:
    """Yield a table's row for each point of the map."""
    for group, spots in {"library": described.backdrop, **described.series}.items():
        for spot in spots:
            mean = None
            if group == "measured":
                mean = report_data.means[spot.key]
            yield {
                "group": group,
                **chart.row(report_data, spot.key),
                "t-SNE 1": spot.x,
                "t-SNE 2": spot.y,
                **chart.result(report_data, mean),
            }


def _mark_by_value(report_data: ReportData, axes: Axes, measured: list[Spot], size: float) -> None:
    """Draw measured candidates, coloured by their values unless those are all the same."""
    values = [report_data.means[spot.key].value for spot in measured]
    if len(set(values)) < 2:
        chart.mark(axes, measured, "measured", size)
        return
    dots = axes.scatter(
        [spot.x for spot in measured],
        [spot.y for spot in measured],
        s=size,
        c=values,
        cmap=_colours(report_data),
        edgecolor=chart.INK,
        linewidth=0.5,
        zorder=3,
        label="measured",
    )
    bar = chart.colour_bar(axes, dots, shrink=0.8, aspect=28, pad=0.02)
    chart.label(bar.ax.yaxis, words.axis_label(report_data.about, "measured"))


def _map_caption(report_data: ReportData, found: ChemicalMap) -> str:
    problem = report_data.problem
    respects = []
    if problem.roles:
        respects.append("fragments")
    if problem.numeric or problem.categorical:
        respects.append("settings")
    caption = f"Neighbours are alike in {words.listed(respects)}; long distances mean little."
    if len(found.library) < found.of:
        caption += f" Grey: a fixed sample of {len(found.library):,} of {found.of:,}."
    if len(found.literature) < found.outside_of:
        caption += f" The literature is thinned out to {len(found.literature):,} of {found.outside_of:,}."
    if len(found.own) < len(report_data.states):
        caption += f" Of the {len(report_data.states):,} tried or pending, {len(found.own):,} are shown."
    caption += " This campaign's points are placed among their nearest neighbours, so the map stays the same."
    return caption


def spread(report_data: ReportData) -> Chart | Waiting:
    """Draw each candidate's predicted mean against its standard deviation."""
    name, title = "mean-against-deviation", "Promise against uncertainty"
    if isinstance(landscape := report_data.landscape, str):
        return Waiting(name, title, landscape)
    figure, axes = chart.new_plot(report_data, chart.HALF, 4.7)
    keys = landscape.scattered
    places = np.column_stack(landscape.estimated(keys, "predicted", "deviation"))
    states = np.array([report_data.states.get(key, "") for key in keys.tolist()])
    size = 6 if len(keys) > 1000 else 14
    _backdrop(axes, places[states == ""], "not tried", size)
    for state in ("measured", "failed", "pending"):
        marked = places[states == state]
        chart.mark_places(axes, marked, state, chart.marker_size(len(marked), 30, 12))
    chart.label(axes.xaxis, words.axis_label(report_data.about, "predicted"))
    chart.label(axes.yaxis, words.heading(report_data, "standard deviation"))
    axes.locator_params(nbins=6)
    if report_data.about.maximize:
        side = "right"
    else:
        side = "left"
    caption = f"Safe bets lie at the lower {side}, and the gambles that could teach most at the upper {side}."
    caption += " The deviation is that of a new measurement, so it includes assay noise."
    how = ", keeping the best"
    if landscape.searched:
        how = ": the best that a search found, and a random sample. Not every COF was scored"
    caption += chart.thinned_out(len(keys), landscape.screened, how)
    table = _estimated(report_data, landscape, keys)
    order = np.concatenate(
        [np.flatnonzero(states == state) for state in ("pending", "measured", "failed", "")]
    )
    points = Points(places[order], keys[order].tolist(), remarks=[""] * len(order))
    return Chart(name, title, caption, figure, table, {axes: points})


def top_molecules(report_data: ReportData) -> list[Chart]:
    """Draw the best molecules in each role, for the figures folder. The page draws these itself."""
    if isinstance(report_data.landscape, str):
        return []
    charts = []
    for role, top in report_data.landscape.top.items():
        lines = math.ceil(len(top) / 5)
        figure, axes = chart.new_plot(report_data, chart.FULL, 2.1 * lines + 0.3)
        axes.set(xlim=(-0.5, 4.5), ylim=(lines - 0.4, -0.45))
        axes.set_axis_off()
        table: list[chart.Row] = []
        for rank, entry in enumerate(top, 1):
            molecule = entry.molecule
            label = words.label(molecule)
            y, x = divmod(rank - 1, 5)
            sketch(axes, svg(molecule.smiles, 220, 160), 0.66, (x, y - 0.06), axes.transData)
            mean = words.in_unit(report_data, words.estimate(entry.predicted))
            axes.text(x, y + 0.34, f"{rank}. {words.clipped(label, 22)}\n{mean}", ha="center", va="top")
            named: chart.Row = {
                "id": molecule.id,
                "label": label,
                "name": molecule.name,
                "smiles": molecule.smiles,
            }
            table.append(
                {"rank": rank, **named, words.heading(report_data, "mean prediction"): entry.predicted}
            )
        if report_data.is_library:
            name = f"top-{role.replace(' ', '-')}s"
        else:  # A pool's column may be called anything, so its file is named by its place.
            name = f"top-column-{report_data.problem.roles.index(role) + 1}"
        caption = "Ranked by the mean prediction over the candidates on offer that contain the molecule."
        caption += words.picked_from_a_sample(report_data)
        charts.append(Chart(name, f"Top {len(top)}: {words.clipped(role)}", caption, figure, table))
    return charts
