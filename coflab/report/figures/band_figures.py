"""The band diagram, as the report and the figures for a paper both draw it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from coflab.loop.report_data.assembly import ReportData
from coflab.pool.encoding import BandAccount, Chemistry
from coflab.report import words
from coflab.report.descriptions import Spot
from coflab.report.figures import chart
from coflab.report.figures.chart import Chart, Points, Waiting

# V: how far the bands are drawn beyond the outermost edge or couple, unless a whisker is longer.
BAND_DEPTH = 0.55
BAR_WIDTH = 0.62
ROOM_FOR_UNIT = 0.7  # Inches of the figure for each COF. With less, the widths of the gaps go without "eV".
GAP_ARROW = {"arrowstyle": "<->", "color": chart.GREY, "linewidth": 0.6, "mutation_scale": 6}
GAP_TEXT: dict[str, Any] = {
    "ha": "center",
    "va": "center",
    "bbox": {"facecolor": "white", "linewidth": 0, "pad": 1},
    "zorder": 4,
}
COUPLE_SPACING = 0.06  # Of the axis: the least distance between two couples' labels.
BAND_COLOURS = {"cb": (chart.BLUE, "#cfe4f3"), "vb": (chart.VERMILION, "#fbe3c4")}
FEWEST_PLACES = 4  # With fewer COFs than this, the report's bars would be wider than they are tall.


class Origin(NamedTuple):
    """How an edge is drawn, by where it comes from. Whatever no one measured is open and hatched."""

    legend: str
    marker: str
    is_modelled: bool


ORIGINS = {
    "measured": Origin("measured", "o", is_modelled=False),
    "literature": Origin("measured by another lab", "^", is_modelled=False),
    "derived": Origin("from the gap and other edge", "s", is_modelled=False),
    "computed": Origin("computed (DFT)", "D", is_modelled=True),
    "estimated": Origin("estimated", "o", is_modelled=True),
}


def band_diagram(report_data: ReportData) -> Chart | Waiting | None:
    """Draw the best COFs' band edges against the redox couples. Return None for a pool with no bands."""
    name, title = "bands", "Band edges against the oxygen couples"
    if report_data.bands is None:
        return None
    if isinstance(report_data.bands, str):
        return Waiting(name, title, report_data.bands)
    cofs = list(report_data.bands.values())
    scale = f"{report_data.band_scale} scale"
    spots, names = [], []
    for x, (key, cof) in enumerate(report_data.bands.items()):
        for band in BAND_COLOURS:
            level, error = getattr(cof.levels, band), getattr(cof.bands.error, band)
            remark = f"{band.upper()} {level:+.2f} ± {error:.2f} V, {cof.bands.origin[band]} ({scale})"
            spots.append(Spot(x, level, key, remark.replace("-", "−")))
        if mean := report_data.means.get(key):
            progress = words.measured(mean)
        else:
            progress = report_data.states[key]
        names.append(f"{words.name(report_data, key)}\n{progress}")
    figure, axes = chart.new_plot(report_data, chart.FULL, 4.7)
    legend = draw_bands(axes, cofs, names, places=max(len(cofs), FEWEST_PLACES), font_size=8)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=len(legend))
    caption = f"The best COFs in order, with their rates in {report_data.about.unit}, then any pending. "
    caption += band_caption(cofs)
    if report_data.band_scale == "DFT":
        caption += " Enter a measured edge with `lab bands`."
    table = [
        chart.row(report_data, key) | row for key, row in zip(report_data.bands, band_rows(cofs), strict=True)
    ]
    return Chart(name, f"{title} ({scale})", caption, figure, table, {axes: Points.of(spots)})


def draw_bands(
    axes: Axes, cofs: Sequence[Chemistry], names: Sequence[str], *, places: int, font_size: float
) -> dict[str, Artist]:
    """Draw each COF's bands and the couples on an axis with room for `places`, and return the legend."""
    accounts = [cof.bands for cof in cofs]
    levels = [level for cof in cofs for level in (cof.levels.cb, cof.levels.vb)]
    levels += [couple.potential for account in accounts for couple in account.couples]
    depth = max(BAND_DEPTH, *(1.1 * max(account.error.cb, account.error.vb) for account in accounts))
    ends = {"cb": min(levels) - depth, "vb": max(levels) + depth}
    for band, end in ends.items():
        _draw_band(axes, cofs, band, end)
    has_room = axes.figure.bbox.width / axes.figure.dpi / places > ROOM_FOR_UNIT
    for x, cof in enumerate(cofs):
        _draw_gap(axes, x, cof, font_size, with_unit=has_room)
    limits = (-0.6, places - 0.4)
    _draw_couples(axes, accounts, limits, COUPLE_SPACING * (ends["vb"] - ends["cb"]), font_size)
    if not _has_one_ph(accounts):
        names = [f"{name}\npH {account.ph:g}" for name, account in zip(names, accounts, strict=True)]
    axes.set_xticks(range(len(cofs)), names, fontsize=font_size, color=chart.INK)
    y_label = "potential (V vs NHE)"
    if accounts[0].scale == "DFT":
        y_label += ", DFT scale"
    axes.set(ylim=(ends["vb"], ends["cb"]), xlim=limits, ylabel=y_label)
    legend: dict[str, Artist] = {
        band.upper(): Patch(color=shade) for band, (_, shade) in BAND_COLOURS.items()
    }
    drawn = {_origin(cof, band) for cof in cofs for band in BAND_COLOURS}
    for origin in ORIGINS.values():
        if origin in drawn:
            legend[origin.legend] = Line2D([], [], **_marker(origin, chart.INK))
    return legend


def band_caption(cofs: Sequence[Chemistry]) -> str:
    """Say how to read a band diagram of these COFs, and how far to trust it."""
    accounts = [cof.bands for cof in cofs]
    if _has_one_ph(accounts):
        where = f"pH {accounts[0].ph:g}"
    else:
        where = "the pH of each COF's edges"
    caption = f"The number in each gap is its width in eV, and the dashed lines are redox couples at {where}."
    if any(_origin(cof, band).is_modelled for cof in cofs for band in cof.bands.origin):
        caption += " Open symbols, hatched bands and gaps marked ≈ were not measured."
    if any("estimated" in account.origin.values() for account in accounts):
        caption += f" Estimates are from {accounts[0].method}, and whiskers are their root-mean-square error."
    if accounts[0].scale == "DFT":
        caption += (
            " The edges are on the DFT scale, which may lie far from measured potentials, so they compare "
            "with each other and not with the couples."
        )
    elif assumed := [account.ph for account in accounts if account.ph_assumed]:
        caption += f" Where edges were recorded with no pH, pH {assumed[0]:g} is assumed."
    return caption


def band_rows(cofs: Sequence[Chemistry]) -> list[chart.Row]:
    """Return the data of a band diagram, with a row for each COF."""
    has_one_ph = _has_one_ph([cof.bands for cof in cofs])
    rows = []
    for cof in cofs:
        bands = cof.bands
        row: chart.Row = {"cb (V)": cof.levels.cb, "vb (V)": cof.levels.vb, "gap (eV)": cof.levels.gap}
        row |= {f"{band} origin": origin for band, origin in bands.origin.items()}
        row |= {f"{band} error": error for band, error in asdict(bands.error).items()}
        row |= {"scale": bands.scale, "pH": bands.ph, "pH assumed": bands.ph_assumed}
        if bands.scale == "measured":
            for couple in bands.couples:
                heading = couple.name
                if has_one_ph:
                    heading += f" at {couple.potential:.2f} V"
                row[heading] = couple.verdict
        rows.append(row)
    return rows


def _origin(cof: Chemistry, band: str) -> Origin:
    """Return how to draw a band. One that is derived from a computed band is no more than computed."""
    origins = cof.bands.origin
    if origins[band] == "derived" and "computed" in origins.values():
        return ORIGINS["computed"]
    return ORIGINS[origins[band]]


def _marker(origin: Origin, colour: str) -> dict[str, Any]:
    face = "white" if origin.is_modelled else colour
    return {
        "marker": origin.marker,
        "color": colour,
        "markerfacecolor": face,
        "markersize": 4.5,
        "linestyle": "",
    }


def _draw_band(axes: Axes, cofs: Sequence[Chemistry], band: str, end: float) -> None:
    """Draw one band of every COF, from its edge out to the potential `end`."""
    colour, shade = BAND_COLOURS[band]
    xs = np.arange(len(cofs))
    levels = np.array([getattr(cof.levels, band) for cof in cofs])
    errors = np.array([getattr(cof.bands.error, band) for cof in cofs])
    origins = [_origin(cof, band) for cof in cofs]
    for origin in dict.fromkeys(origins):
        alike = np.array([other == origin for other in origins])
        fill: dict[str, Any] = {"color": shade}
        if origin.is_modelled:
            fill = {"color": "white", "edgecolor": (colour, 0.45), "linewidth": 0.6, "hatch": "/////"}
        axes.bar(xs[alike], end - levels[alike], BAR_WIDTH, levels[alike], **fill)
        axes.plot(xs[alike], levels[alike], zorder=2.1, **_marker(origin, colour))
    axes.hlines(levels, xs - BAR_WIDTH / 2, xs + BAR_WIDTH / 2, color=colour, linewidth=1.6)
    estimated = np.array([cof.bands.origin[band] == "estimated" for cof in cofs])
    lows, highs = (levels - errors)[estimated], (levels + errors)[estimated]
    axes.vlines(xs[estimated], lows, highs, color=colour, linewidth=0.9)


def _draw_gap(axes: Axes, x: int, cof: Chemistry, font_size: float, *, with_unit: bool) -> None:
    """Draw an arrow across a COF's gap, and write its width. Both lie inside the axes, and need no margin."""
    width = f"{cof.levels.gap:.2f}"
    if _origin(cof, "gap").is_modelled:
        width = f"≈{width}"
    if with_unit:
        width += " eV"
    axes.text(x, _clear_level(cof), width, fontsize=font_size, in_layout=False, **GAP_TEXT)
    side = x - BAR_WIDTH / 3
    axes.annotate("", (side, cof.levels.cb), (side, cof.levels.vb), arrowprops=GAP_ARROW, in_layout=False)


def _clear_level(cof: Chemistry) -> float:
    """Return the middle of the widest part of the gap that no couple or whisker crosses."""
    top, bottom = cof.levels.cb + cof.bands.error.cb, cof.levels.vb - cof.bands.error.vb
    crossing = [couple.potential for couple in cof.bands.couples if top < couple.potential < bottom]
    lines = np.sort([top, *crossing, bottom])
    widest = np.diff(lines).argmax()
    return float(lines[widest : widest + 2].mean())


def _has_one_ph(accounts: Sequence[BandAccount]) -> bool:
    return len({account.ph for account in accounts}) == 1


def _draw_couples(
    axes: Axes, accounts: list[BandAccount], limits: tuple[float, float], spacing: float, font_size: float
) -> None:
    """Draw each couple as a line that steps to the pH of each COF, and name it at the right edge."""
    steps = [limits[0], *np.arange(1, len(accounts)) - 0.5, limits[1]]
    at = -np.inf
    series = zip(*(account.couples for account in accounts), strict=True)
    for couples in sorted(series, key=lambda couples: couples[-1].potential):
        last, potentials = couples[-1], [couple.potential for couple in couples]
        colour = BAND_COLOURS[last.band.lower()][0]
        axes.stairs(potentials, steps, baseline=None, color=colour, linestyle="--", linewidth=0.9, zorder=2.2)
        at = max(last.potential, at + spacing)
        text = words.formulae(last.name)
        if _has_one_ph(accounts):
            text += f"  {last.potential:+.2f} V".replace("-", "−")
        axes.text(
            1.005, at, f" {text}", transform=axes.get_yaxis_transform(), va="center", fontsize=font_size
        )
