"""Figures of the whole pool: the heat map, the t-SNE map, mean against deviation, and the best monomers."""

from collections import defaultdict

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap, PowerNorm

from coflab.chem.drawing import svg
from coflab.loop.report_data.assembly import ReportData
from coflab.loop.report_data.landscape import Grid, Landscape, Side
from coflab.report.figures import chart
from coflab.report.figures.chart import Chart, Spot, Waiting, sketch
from coflab.report.html import words

NAMED_TICKS = 40  # With more rows or columns than this, ticks give ranks and the hover gives names.
CELL_MARKS = {
    "measured": {"facecolor": "white", "edgecolor": chart.INK},
    "pending": {"facecolor": chart.VERMILION, "edgecolor": "white"},
    "failed": {"facecolor": "white", "edgecolor": chart.INK},
}


def heat_map(report_data: ReportData) -> Chart | Waiting | None:
    name, landscape = "heat-map", report_data.landscape
    if isinstance(landscape, str):
        return Waiting(name, "Every pair, ranked", landscape) if len(report_data.problem.roles) > 1 else None
    if not (grid := landscape.grid):
        return None
    rows, columns, keys = grid.rows, grid.columns, grid.keys.tolist()
    values = np.array([[landscape.estimates[k].predicted if k else np.nan for k in line] for line in keys])
    height = float(np.clip(len(keys) * min(9 / len(keys[0]), 0.5) + 0.8, 3.6, 7.8))
    figure, axes = chart.new_plot(report_data, chart.FULL, height)
    # Rates are skewed: on a straight scale, all but the best corner would be one colour.
    norm = PowerNorm(0.5) if report_data.problem.quantity.floor == 0 else None
    image = axes.imshow(values, cmap=_colours(report_data), norm=norm, aspect="auto", interpolation="none")
    chart.label(
        chart.colour_bar(axes, image, 0.7, 28, 0.015).ax.yaxis, words.quantity(report_data, "predicted")
    )
    ruled_out = np.argwhere(np.isin(grid.keys, list(landscape.unproposable))).tolist()
    dots = [Spot(column, row, 0) for row, column in ruled_out]
    style = {"facecolor": "#a9b4bf", "linewidth": 0, "zorder": 2, "rasterized": True}
    chart.mark(axes, dots, "", 150 / max(*values.shape, 30), **style)
    size = float(np.clip(2600 / max(values.shape), 20, 70))
    for state, cells in grid.marks.items():
        spots = [Spot(column, row, 0) for row, column in cells]
        chart.mark(
            axes, spots, state, size * (1.4 if state == "failed" else 1), clip_on=False, **CELL_MARKS[state]
        )
    _ranked_axis(axes.yaxis, rows, 0)
    _ranked_axis(axes.xaxis, columns, 90 * (len(keys[0]) > 8))
    axes.spines[:].set_visible(False)
    table = (
        {"row rank": row_rank, "column rank": column_rank, **_estimated(report_data, landscape, key)}
        for row_rank, line in zip(rows.ranks, keys, strict=True)
        for column_rank, key in zip(columns.ranks, line, strict=True)
        if key
    )
    title = f"Every {words.clipped(rows.role)} × {words.clipped(columns.role)} pair, ranked"
    caption = _grid_caption(report_data, grid, rooted=bool(norm), dotted=bool(dots))
    if landscape.searched:
        caption += (
            " Every cell is an exact prediction, but the ranks below the top ten are estimated from a sample."
        )
    return Chart(name, title, caption, figure, table, cells=(axes, keys))


def _colours(report_data: ReportData) -> Colormap:
    """Yellow is always the good end."""
    colours = matplotlib.colormaps["viridis" if report_data.about.maximize else "viridis_r"]
    return colours.with_extremes(bad="#eef1f4")


def _ranked_axis(axis: Axis, side: Side, rotation: int) -> None:
    count = len(side.ranks)
    if count <= NAMED_TICKS:
        labels = [words.clipped(words.label(molecule), 14) for molecule in side.molecules]
        axis.set_ticks(range(count), labels, fontsize=7.5, rotation=rotation)
    else:
        places = [0, *range(9, count, 10)]
        axis.set_ticks(places, [str(side.ranks[place]) for place in places])
    axis.set_label_text(f"{words.clipped(side.role)}, ranked by mean prediction (best first)")


def _grid_caption(report_data: ReportData, grid: Grid, *, rooted: bool, dotted: bool) -> str:
    caption = "The most promising pairs gather at the top left."
    if rooted:
        caption += f" Colours follow the square root of the {report_data.problem.objective.name}."
    if grid.shared:
        caption += " A cell shows the best candidate that has both molecules, and is marked if any was tried."
    if dotted:
        why = "joins two ditopic monomers into a chain" if report_data.problem.linkages else "is unavailable"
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


def _estimated(report_data: ReportData, landscape: Landscape, key: int) -> chart.Row:
    untried = words.never_proposed(report_data) if key in landscape.unproposable else None
    estimates = {
        words.heading(report_data, name): one for name, one in vars(landscape.estimates[key]).items()
    }
    state = {"state": report_data.states.get(key, untried)}
    return (
        chart.row(report_data, key)
        | estimates
        | state
        | chart.result(report_data, report_data.means.get(key))
    )


def _by_state(report_data: ReportData, spots: list[Spot]) -> dict[str, list[Spot]]:
    grouped = defaultdict(list)
    for spot in spots:
        grouped[report_data.states.get(spot.key, "")].append(spot)
    return grouped


def _backdrop(axes: Axes, spots: list[Spot], label: str, size: float) -> None:
    chart.mark(axes, spots, label, size, color="#b9c3cd", linewidth=0, zorder=1, rasterized=len(spots) > 300)


def chemical_map(report_data: ReportData) -> Chart | Waiting:
    name, title, found = "map", "Where the search has been (t-SNE)", report_data.map
    if isinstance(found, str):
        return Waiting(name, title, found)
    figure, axes = chart.new_plot(report_data, chart.HALF, 4.7)
    library, own = ([Spot(*place) for place in places] for places in (found.library, found.own))
    papers = [Spot(*place, f"literature: {words.clipped(source)}") for place, source in found.literature]
    states = _by_state(report_data, own)
    _backdrop(axes, library, "library" if report_data.is_library else "pool", 9)
    chart.mark(
        axes, papers, "literature", 24, marker="^", facecolor="none", edgecolor=chart.GREEN, linewidth=0.9
    )
    size = 36 if len(own) < 200 else 14
    if measured := states["measured"][::-1]:  # The best on top.
        values = [report_data.means[spot.key].value for spot in measured]
        if min(values) < max(values):
            dots = axes.scatter(
                [spot.x for spot in measured], [spot.y for spot in measured], s=size, c=values,
                cmap=_colours(report_data), edgecolor=chart.INK, linewidth=0.5, zorder=3, label="measured",
            )  # fmt: skip
            chart.label(
                chart.colour_bar(axes, dots, 0.8, 28, 0.02).ax.yaxis, words.quantity(report_data, "measured")
            )
        else:
            chart.mark(axes, measured, "measured", size)
    chart.mark(axes, states["failed"], "failed", size, zorder=2)
    chart.mark(
        axes, states["pending"], "pending", 22, facecolor="none", edgecolor=chart.VERMILION, linewidth=1.2
    )
    axes.set(xlabel="t-SNE 1 (no unit)", ylabel="t-SNE 2 (no unit)", xticks=[], yticks=[])
    problem = report_data.problem
    respects = ["fragments"] * bool(problem.roles) + ["settings"] * bool(
        problem.numeric or problem.categorical
    )
    caption = f"Neighbours are alike in {words.listed(respects)}; long distances mean little."
    if len(library) < found.of:
        caption += f" Grey: a fixed sample of {len(library):,} of {found.of:,}."
    if len(papers) < found.outside_of:
        caption += f" The literature is thinned out to {len(papers):,} of {found.outside_of:,}."
    if len(own) < len(report_data.states):
        caption += f" Of the {len(report_data.states):,} tried or pending, {len(own):,} are shown."
    caption += " This campaign's points are placed among their nearest neighbours, so the map stays the same."
    table = (
        {"group": group, **chart.row(report_data, spot.key), "t-SNE 1": spot.x, "t-SNE 2": spot.y}
        | chart.result(report_data, report_data.means[spot.key] if group == "measured" else None)
        for group, spots in {"library": library, "literature": papers, **states}.items()
        for spot in spots
    )
    return Chart(name, title, caption, figure, table, {axes: own + papers + library})


def spread(report_data: ReportData) -> Chart | Waiting:
    name, title, landscape = "mean-against-deviation", "Promise against uncertainty", report_data.landscape
    if isinstance(landscape, str):
        return Waiting(name, title, landscape)
    figure, axes = chart.new_plot(report_data, chart.HALF, 4.7)
    keys = landscape.scattered
    estimates = {key: landscape.estimates[key] for key in keys}
    states = _by_state(
        report_data, [Spot(e.predicted or 0, e.deviation or 0, k) for k, e in estimates.items()]
    )
    _backdrop(axes, states[""], "not tried", 6 if len(keys) > 1000 else 14)
    for state in ("measured", "failed", "pending"):
        chart.mark(axes, states[state], state, 30 if len(states[state]) < 200 else 12)
    chart.label(axes.xaxis, words.quantity(report_data, "predicted"))
    chart.label(axes.yaxis, words.heading(report_data, "standard deviation"))
    axes.locator_params(nbins=6)
    side = "right" if report_data.about.maximize else "left"
    caption = f"Safe bets lie at the lower {side}, and the gambles that could teach most at the upper {side}."
    caption += " The deviation is that of a new measurement, so it includes assay noise."
    how = ": the best that a search found, and a random sample. Not every COF was scored"
    caption += chart.thinned_out(
        len(keys), landscape.screened, how if landscape.searched else ", keeping the best"
    )
    table = (_estimated(report_data, landscape, key) for key in keys)
    spots = [spot for state in ("pending", "measured", "failed", "") for spot in states[state]]
    return Chart(name, title, caption, figure, table, {axes: spots})


def top_molecules(report_data: ReportData) -> list[Chart]:
    """For the figures folder. The page shows the same with its own drawings."""
    charts = []
    tops = {} if isinstance(report_data.landscape, str) else report_data.landscape.top
    for role, top in tops.items():
        lines = -(-len(top) // 5)
        figure, axes = chart.new_plot(report_data, chart.FULL, 2.1 * lines + 0.3)
        axes.set(xlim=(-0.5, 4.5), ylim=(lines - 0.4, -0.45))
        axes.set_axis_off()
        table: list[chart.Row] = []
        for rank, entry in enumerate(top, 1):
            one, label, (y, x) = entry.molecule, words.label(entry.molecule), divmod(rank - 1, 5)
            sketch(axes, svg(one.smiles, 220, 160), 0.66, (x, y - 0.06))
            mean = words.in_unit(report_data, words.estimate(entry.predicted))
            axes.text(x, y + 0.34, f"{rank}. {words.clipped(label, 22)}\n{mean}", ha="center", va="top")
            named: chart.Row = {"id": one.id, "label": label, "name": one.name, "smiles": one.smiles}
            table.append(
                {"rank": rank, **named, words.heading(report_data, "mean prediction"): entry.predicted}
            )
        # A pool's column may be called anything, so its file is named by its place.
        name = (
            f"top-{role.replace(' ', '-')}s"
            if report_data.is_library
            else f"top-column-{report_data.problem.roles.index(role) + 1}"
        )
        caption = "Ranked by the mean prediction over the candidates on offer that contain the molecule."
        caption += words.picked_from_a_sample(report_data)
        charts.append(Chart(name, f"Top {len(top)}: {words.clipped(role)}", caption, figure, table))
    return charts
