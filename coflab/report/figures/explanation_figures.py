"""Figures of what may lie behind the values: SHAP values, band edges and trends."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import blended_transform_factory, offset_copy

from coflab.chem.drawing import svg
from coflab.loop.outputs.common import Mean
from coflab.loop.outputs.model_outputs import Coloured, Contribution, Explanation, Feature, Importance
from coflab.loop.report_data.assembly import ReportData, Trends
from coflab.pool.encoding import BandAccount, Chemistry, Trend
from coflab.report import explanation_phrases, words
from coflab.report.descriptions import GOLDEN, Spot
from coflab.report.figures import chart
from coflab.report.figures.chart import Chart, Points, Waiting, sketch
from coflab.surrogate.validation import ranks
from coflab.wording import counted

# The figures of SHAP values.
SUMMARISED = 8  # Named features in the summary.
ITEMISED = 5  # Named features for one candidate.
ROW = 0.6  # Inches: the height of a group's drawing.
BOTTOM_MARGIN, TOP_MARGIN = 0.46, 0.04  # Inches.
STAMP_HEIGHT = 0.12  # Inches.
NAME_GAP, PICTURE_WIDTH = 0.1, 1.0  # Inches, to the left of the rows.
MOLECULES_WIDTH = 0.45  # The share of a figure's width that a candidate's molecules take.
MOST_DRAWN = 4  # Of a pool candidate's molecules, beside its contributions.
BAND_UNITS = {"CB": "V ({} scale)", "VB": "V ({} scale)", "band gap": "eV"}
AMOUNT = LinearSegmentedColormap.from_list("amount", [chart.SKY, "#5a4fa2", "#b0134f"])

# The band diagram.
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

# The trends.
MOST_TICKS = 12
FEWEST_FOR_TREND, FEWEST_FOR_CORRELATION = 3, 6


class _Origin(NamedTuple):
    """How an edge is drawn, by where it comes from. Whatever no one measured is open and hatched."""

    legend: str
    marker: str
    is_modelled: bool


ORIGINS = {
    "measured": _Origin("measured", "o", is_modelled=False),
    "literature": _Origin("measured by another lab", "^", is_modelled=False),
    "derived": _Origin("from the gap and other edge", "s", is_modelled=False),
    "computed": _Origin("computed (DFT)", "D", is_modelled=True),
    "estimated": _Origin("estimated", "o", is_modelled=True),
}


def shap_summary(report_data: ReportData) -> Chart | Waiting:
    """Draw what each leading feature adds to the predictions of a representative set of candidates."""
    name, title = "shap-summary", "What moves the predictions"
    shap = report_data.shap
    if isinstance(shap, str):
        return Waiting(name, title, shap)
    listed = explanation_phrases.leading(shap.overall, SUMMARISED)
    keys = shap.keys
    figure, axes = _new_rows(report_data, ROW * max(len(listed), 3) + 0.8, left=0.345, right=1.0)
    _name_rows(figure, axes, [_summary_row(report_data, importance) for importance in listed])
    spots = []
    for y, importance in enumerate(listed):
        shares, values = np.array(importance.contributions), np.array(importance.values, dtype=float)
        ys = y + 0.56 * ((GOLDEN * np.argsort(np.argsort(shares))) % 1 - 0.5)
        axes.scatter(
            shares, ys, s=20, color=_amount_colours(values), edgecolor="white", linewidth=0.3, zorder=3
        )
        axes.axhline(y + 0.5, color="#e8ecf0", linewidth=0.8)
        spots += [
            Spot(share, at, key, f"this feature adds {words.signed(share)}")
            for share, at, key in zip(shares.tolist(), ys.tolist(), keys, strict=True)
        ]
    _finish_shap_axes(report_data, axes)
    bar = chart.colour_bar(axes, ScalarMappable(cmap=AMOUNT), shrink=0.45, aspect=22, pad=0.02, fraction=0.1)
    bar.set_ticks([0, 1], labels=["least", "most"])
    bar.set_label("how much of the feature", labelpad=-14)
    caption = (
        f"What each feature adds to the predictions for {len(keys)} {report_data.noun}s. "
        "Those that the measured values support come first, and the evidence says how well. "
        "They describe the model, not causes. "
        "A grey row has no one amount."
    )
    if report_data.band_scale:
        caption += f" CB and VB are potentials on the {report_data.band_scale} scale."
    table = (
        _shap_row(report_data, key, Contribution(importance.feature, value, share))
        for importance in shap.overall.features
        for key, value, share in zip(keys, importance.values, importance.contributions, strict=True)
    )
    return Chart(name, title, caption, figure, table, {axes: Points.of(spots)})


def _amount_colours(values: np.ndarray) -> np.ndarray | str:
    """Return a colour for each amount of a feature, or grey if they are unknown or all the same."""
    if np.ptp(values) > 0:
        return AMOUNT((values - values.min()) / np.ptp(values))
    return chart.PALE


def shap_leaders(report_data: ReportData) -> list[Chart]:
    """Draw the contributions to the prediction of each of the best measured candidates."""
    if isinstance(report_data.shap, str):
        return []
    explained = report_data.shap.leaders
    return [_leader(report_data, rank, key, why) for rank, (key, why) in enumerate(explained.items(), 1)]


def _leader(report_data: ReportData, rank: int, key: int, why: Explanation) -> Chart:
    parts = explanation_phrases.itemised(why, ITEMISED)
    drawn = why.coloured[:MOST_DRAWN]
    shares = [part.contribution for part in parts]
    height = ROW * max(len(parts), ITEMISED + 1) + 0.4
    left = 0.76 if drawn else 0.56
    figure, axes = _new_rows(report_data, height, left=left, right=0.96)
    _draw_molecules(figure, axes, drawn)
    rows = [
        (part.feature, _amount(report_data, part), explanation_phrases.evidence(part.feature))
        for part in parts
    ]
    _name_rows(figure, axes, rows)
    bars = axes.barh(range(len(shares)), shares, 0.5, color=list(map(_contribution_colour, parts)))
    axes.bar_label(bars, [words.signed(share) for share in shares], padding=3, fontsize=8)
    axes.use_sticky_edges = False
    axes.margins(x=0.3)
    axes.locator_params(axis="x", nbins=3)
    _finish_shap_axes(report_data, axes)
    title = f"Why {words.name(report_data, key)} ({words.made_of(report_data, key)})"
    caption = (
        f"From a typical prediction of {words.estimate(why.baseline)}, the bars add up to the model's "
        f"{words.in_unit(report_data, words.estimate(why.predicted))}; {words.progress_of(report_data, key)}."
    )
    if drawn:
        caption += " Groups are blue where they add to that, and orange where they subtract."
    baseline = Contribution(Feature("baseline", "", "typical prediction", ""), None, why.baseline)
    table = (_shap_row(report_data, key, part) for part in [baseline, *why.features])
    return Chart(f"contributions-{rank}", title, caption, figure, table)


def _contribution_colour(part: Contribution) -> str:
    if part.feature.is_rest:
        return chart.PALE
    if part.contribution > 0:
        return chart.BLUE
    return chart.ORANGE


def _new_rows(report_data: ReportData, height: float, left: float, right: float) -> tuple[Figure, Axes]:
    """Return a figure whose axes span these shares of its width.

    The margins do not depend on the data, so they are set here, which saves running a layout engine.
    """
    figure = chart.new_figure(report_data, chart.FULL, height)
    figure.set_layout_engine(None)
    top = 1 - TOP_MARGIN / height
    if report_data.about.simulated:
        top = 0.98 - STAMP_HEIGHT / height  # The stamp hangs from 0.98, as any title of a figure does.
    figure.subplots_adjust(left=left, right=right, bottom=BOTTOM_MARGIN / height, top=top)
    return figure, figure.subplots()


def _draw_molecules(figure: Figure, axes: Axes, drawn: list[Coloured]) -> None:
    """Draw a candidate's tinted molecules at the left of the figure, two to a line."""
    transform = blended_transform_factory(figure.transFigure, axes.transAxes)
    columns, lines = min(len(drawn), 2), (len(drawn) + 1) // 2
    for index, coloured in enumerate(drawn):
        x, y = MOLECULES_WIDTH * (index % 2 + 0.5) / columns, 1 - (index // 2 + 0.45) / lines
        picture = svg(coloured.molecule.smiles, 520 // columns, 320 // lines, coloured.weights)
        sketch(axes, picture, 0.66, (x, y), transform)
        label = words.clipped(words.label(coloured.molecule), 28)
        axes.text(x, y - 0.5 / lines, label, ha="center", va="center", fontsize=8, transform=transform)


def _name_rows(figure: Figure, axes: Axes, rows: list[tuple[Feature, str, str]]) -> None:
    """Label each row with its feature, the feature's drawing and two remarks."""
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    indent = NAME_GAP
    if any(feature.picture for feature, _, _ in rows):
        indent += PICTURE_WIDTH
    pictures = offset_copy(axes.get_yaxis_transform(), figure, x=-NAME_GAP - 0.45 * PICTURE_WIDTH)
    names = offset_copy(axes.get_yaxis_transform(), figure, x=-indent)
    for y, (feature, *remarks) in enumerate(rows):
        if feature.picture:
            sketch(axes, svg(feature.picture, 104, 68), 0.6, (0, y), pictures)
        # Line by line, since matplotlib aligns a block for its own font and not the browser's.
        lines = [(words.clipped(str(feature), 38), 8.5, chart.INK)]
        lines += [(remark, 7.5, chart.GREY) for remark in remarks if remark]
        for index, (line, size, colour) in enumerate(lines):
            at = y + 0.26 * (index - (len(lines) - 1) / 2)
            axes.text(0, at, line, ha="right", va="center", fontsize=size, color=colour, transform=names)


def _finish_shap_axes(report_data: ReportData, axes: Axes) -> None:
    axes.axvline(0, color=chart.GREY, linewidth=0.8)
    axes.spines["left"].set_visible(False)
    axes.yaxis.set_visible(False)
    chart.label(axes.xaxis, words.heading(report_data, "SHAP value"))


def _summary_row(report_data: ReportData, importance: Importance) -> tuple[Feature, str, str]:
    feature = importance.feature
    direction = ""
    if importance.direction:
        if feature.kind == "descriptor":
            more = "higher"
        else:
            more = "more"
        direction = (
            f"{more} {importance.direction} the {words.clipped(report_data.problem.objective.name, 20)}"
        )
    return feature, direction, explanation_phrases.evidence_and_holders(feature)


def _amount(report_data: ReportData, part: Contribution) -> str:
    """Return how much of the feature the candidate has, in words."""
    if part.value is None:
        return ""
    if part.feature.is_structural:
        return explanation_phrases.amount(part)
    if part.feature.kind == "condition":
        amount = f"{part.value:g}" if part.value else "none"
        return f"{amount} in the standard conditions"
    if report_data.band_scale and part.feature.name in BAND_UNITS:
        return f"{words.estimate(part.value)} {BAND_UNITS[part.feature.name].format(report_data.band_scale)}"
    return words.estimate(part.value)


def _shap_row(report_data: ReportData, key: int, part: Contribution) -> chart.Row:
    return chart.row(report_data, key) | {
        "kind": part.feature.kind,
        "feature": part.feature.label,
        "SMARTS": part.feature.smarts,
        "in": part.feature.component,
        "evidence": part.feature.support.evidence,
        "measured holders": part.feature.support.holders,
        "feature value": part.value,
        words.heading(report_data, "SHAP value"): part.contribution,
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


def _origin(cof: Chemistry, band: str) -> _Origin:
    """Return how to draw a band. One that is derived from a computed band is no more than computed."""
    origins = cof.bands.origin
    if origins[band] == "derived" and "computed" in origins.values():
        return ORIGINS["computed"]
    return ORIGINS[origins[band]]


def _marker(origin: _Origin, colour: str) -> dict[str, Any]:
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


def trends(report_data: ReportData) -> Chart | Waiting | None:
    """Draw the measured values against the descriptors with a published trend, or a pool's own inputs."""
    if not report_data.trends:
        return None
    published, means, columns = report_data.trends
    against = words.listed([trend.name for trend in published]) or "each setting"
    name, title = "trends", f"{report_data.problem.objective.name.capitalize()} against {against}"
    if len(means) < FEWEST_FOR_TREND:
        needed = counted(FEWEST_FOR_TREND, report_data.noun)
        return Waiting(name, title, f"Waiting for values for {needed}, with {len(means)} so far.")
    if not np.ptp([mean.value for mean in means]):
        return Waiting(name, title, chart.ALL_THE_SAME)
    lines = math.ceil(len(columns) / 3)
    figure = chart.new_figure(report_data, chart.FULL, 3.3 * lines + 0.4)
    points = {}
    for index, (heading, given) in enumerate(columns.items(), 1):
        axes = figure.add_subplot(lines, min(len(columns), 3), index)
        points[axes] = _draw_trend(report_data, axes, heading, given, means)
    caption = _trends_caption(report_data, report_data.trends)
    if not published:
        columns = {f"setting {heading}": xs for heading, xs in columns.items()}
    table = (
        {heading: xs.item(index) for heading, xs in columns.items()}
        | chart.row(report_data, mean.number)
        | chart.result(report_data, mean)
        for index, mean in enumerate(means)
    )
    return Chart(name, title, caption, figure, table, points)


def _draw_trend(
    report_data: ReportData, axes: Axes, heading: str, given: np.ndarray, means: list[Mean]
) -> Points:
    """Draw the means against the (n,) values `given` for one descriptor or setting, and return the points."""
    values = [mean.value for mean in means]
    labels, xs = [], given
    if heading in report_data.problem.categorical:
        labels = _best_first(given, values, report_data)
        xs = np.array([labels.index(label) for label in given])
    spots = [Spot(x, mean.value, mean.number) for x, mean in zip(xs, means, strict=True)]
    for kind, bound in (("measured", None), ("below the limit", "<")):
        some = [spot for spot in spots if report_data.means[spot.key].bound == bound]
        chart.mark(axes, some, kind, chart.marker_size(len(means), 34, 12))
    if len(means) >= FEWEST_FOR_CORRELATION and not labels and np.ptp(xs) > 0:
        correlation = f"{np.corrcoef(ranks(xs), ranks(np.array(values)))[0, 1]:+.2f}".replace("-", "−")
        axes.set_title(f"rank correlation {correlation}, n = {len(means):,}", loc="left", color=chart.GREY)
    chart.label(axes.xaxis, words.clipped(heading, 36))
    chart.label(axes.yaxis, words.axis_label(report_data.about, "measured"))
    axes.locator_params(nbins=6)
    if labels:
        shown = range(0, len(labels), math.ceil(len(labels) / MOST_TICKS))
        ticks = [words.clipped(labels[at], 16) for at in shown]
        axes.set_xticks(shown, ticks, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
    axes.grid(axis="y")
    return Points.of(spots)


def _trends_caption(report_data: ReportData, found: Trends) -> str:
    caption = f"Each point is one {report_data.noun}'s mean. This is no random sample, so a trend is a hint."
    settings = len(report_data.problem.categorical) + len(report_data.problem.numeric)
    if found.published:
        caption += f" The published trend is {words.listed([_way_of(trend) for trend in found.published])}."
    elif len(found.columns) < settings:
        caption += f" These are the first {len(found.columns)} of {settings} settings."
    return caption + chart.thinned_out(len(found.means), len(report_data.means))


def _way_of(trend: Trend) -> str:
    if trend.direction > 0:
        return f"up with {trend.name}"
    return f"down with {trend.name}"


def _best_first(labels: np.ndarray, values: list[float], report_data: ReportData) -> list[str]:
    """Return the distinct categories in order of their mean value, best first."""
    names, at = np.unique(labels, return_inverse=True)
    means = np.bincount(at, values) / np.bincount(at)
    if report_data.about.maximize:
        means = -means
    return list(names[np.argsort(means, kind="stable")])
