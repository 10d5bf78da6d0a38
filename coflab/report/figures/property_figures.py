"""Figures of properties: the band diagram, and measured values against descriptors or settings."""

import math
from dataclasses import asdict

import numpy as np
from matplotlib.axes import Axes

from coflab.loop.report_data.assembly import ReportData
from coflab.pool.encoding import BandAccount, Chemistry
from coflab.report import words
from coflab.report.descriptions import Spot
from coflab.report.figures import chart
from coflab.report.figures.chart import Chart, Waiting
from coflab.surrogate.validation import ranks
from coflab.wording import counted

BAND_DEPTH = 0.55  # V: how far the bands are drawn beyond the outermost edge or couple.
COUPLE_SPACING = 0.05  # Of the axis: the least distance between two couples' labels.
BAND_COLOURS = {"cb": (chart.BLUE, "#cfe4f3"), "vb": (chart.VERMILION, "#fbe3c4")}
MOST_TICKS = 12
FEWEST_FOR_TREND, FEWEST_FOR_CORRELATION = 3, 6


def band_diagram(report_data: ReportData) -> Chart | Waiting | None:
    """Draw the best COFs' band edges against the redox couples. Return None for a pool with no bands."""
    name, title = "bands", "Band edges against the oxygen couples"
    cofs = report_data.bands
    if cofs is None:
        return None
    if isinstance(cofs, str):
        return Waiting(name, title, cofs)
    accounts = [cof.bands for cof in cofs.values()]
    scale = f"{report_data.band_scale} scale"
    figure, axes = chart.new_plot(report_data, chart.FULL, 4.7)
    one_ph = len({account.ph for account in accounts}) == 1
    levels = [level for cof in cofs.values() for level in (cof.levels.cb, cof.levels.vb)]
    levels += [couple.potential for account in accounts for couple in account.couples]
    top, bottom = min(levels) - BAND_DEPTH, max(levels) + BAND_DEPTH
    spots, ticks = [], []
    for x, (key, cof) in enumerate(cofs.items()):
        edges, errors = cof.levels, cof.bands.error
        for band, level, error, end in ("cb", edges.cb, errors.cb, top), ("vb", edges.vb, errors.vb, bottom):
            colour, shade = BAND_COLOURS[band]
            origin = cof.bands.origin[band]
            axes.bar(x, end - level, 0.62, level, color=shade, label=band.upper() if x == 0 else None)
            axes.hlines(level, x - 0.31, x + 0.31, color=colour, linewidth=2)
            axes.vlines(x, level - error, level + error, color=colour, linewidth=0.9)
            face = "white" if origin == "estimated" else colour
            axes.plot(x, level, "o", color=colour, markersize=5, markerfacecolor=face)
            remark = f"{band.upper()} {level:+.2f} ± {error:.2f} V, {origin} ({scale})".replace("-", "−")
            spots.append(Spot(x, level, key, remark))
        middle = (edges.cb + edges.vb) / 2
        box = {"facecolor": "white", "linewidth": 0, "pad": 1}
        axes.text(x, middle, f"{edges.gap:.2f} eV", ha="center", va="center", fontsize=8, bbox=box, zorder=4)
        found = (
            words.measured(report_data.means[key]) if key in report_data.means else report_data.states[key]
        )
        tick = f"{words.name(report_data, key)}\n{found}"
        ticks.append(tick if one_ph else f"{tick}\npH {cof.bands.ph:g}")
    limits = (-0.6, max(len(cofs), 4) - 0.4)
    _draw_couples(axes, accounts, limits, COUPLE_SPACING * (bottom - top), one_ph=one_ph)
    axes.set_xticks(range(len(cofs)), ticks, fontsize=7.5, color=chart.INK)
    axes.set(ylim=(bottom, top), xlim=limits, ylabel=f"potential (V against NHE), {scale}")
    caption = _band_caption(report_data, accounts, one_ph=one_ph)
    table = [chart.row(report_data, key) | _band_row(cof, one_ph=one_ph) for key, cof in cofs.items()]
    return Chart(name, f"{title} ({scale})", caption, figure, table, {axes: spots})


def _band_caption(report_data: ReportData, accounts: list[BandAccount], *, one_ph: bool) -> str:
    where = f"pH {accounts[0].ph:g}" if one_ph else "the pH of each COF's edges"
    caption = (
        f"The best COFs in order, with their rates in {report_data.about.unit}, then any pending. "
        f"The figure in each gap is its width, and the couples are at {where}. "
        f"Open circles are estimates ({accounts[0].method}), and the whiskers their error. "
    )
    if report_data.band_scale == "DFT":
        caption += (
            "The edges are on the DFT scale, which may lie far from measured potentials: compare the COFs "
            "with each other, and draw no verdict against the couples until `lab bands` has a measured edge."
        )
    else:
        caption += "The edges are on the measured scale. A CB above a blue couple can drive that reduction."
        if assumed := [account.ph for account in accounts if account.ph_assumed]:
            caption += f" Where edges were recorded with no pH, pH {assumed[0]:g} is assumed."
    return caption


def _band_row(cof: Chemistry, *, one_ph: bool) -> chart.Row:
    account = cof.bands
    return {
        **{"cb (V)": cof.levels.cb, "vb (V)": cof.levels.vb, "gap (eV)": cof.levels.gap},
        **{f"{band} origin": origin for band, origin in account.origin.items()},
        **{f"{band} error": error for band, error in asdict(account.error).items()},
        **{"scale": account.scale, "pH": account.ph, "pH assumed": account.ph_assumed},
        **{
            f"{couple.name} at {couple.potential:.2f} V" if one_ph else couple.name: couple.verdict
            for couple in account.couples
            if account.scale == "measured"
        },
    }


def _draw_couples(
    axes: Axes, accounts: list[BandAccount], limits: tuple[float, float], spacing: float, *, one_ph: bool
) -> None:
    """Draw each couple as a line that steps to the pH of each COF, and name it at the right edge."""
    steps = [limits[0], *np.arange(1, len(accounts)) - 0.5, limits[1]]
    at = -np.inf
    series = zip(*(account.couples for account in accounts), strict=True)
    for couples in sorted(series, key=lambda couples: couples[-1].potential):
        last, potentials = couples[-1], [couple.potential for couple in couples]
        colour = BAND_COLOURS[last.band.lower()][0]
        axes.stairs(potentials, steps, baseline=None, color=colour, linestyle="--", linewidth=0.9, zorder=2)
        at = max(last.potential, at + spacing)
        text = words.formulae(last.name)
        if one_ph:
            text += f"  {last.potential:+.2f} V".replace("-", "−")
        axes.text(1.008, at, text, transform=axes.get_yaxis_transform(), va="center", fontsize=8.5)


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
    values = [mean.value for mean in means]
    lines = math.ceil(len(columns) / 3)
    if not np.ptp(values):
        return Waiting(name, title, chart.ALL_THE_SAME)
    figure = chart.new_figure(report_data, chart.FULL, 3.3 * lines + 0.4)
    spots = {}
    for index, (heading, given) in enumerate(columns.items(), 1):
        axes = figure.add_subplot(lines, min(len(columns), 3), index)
        labels = _best_first(given, values, report_data) if heading in report_data.problem.categorical else []
        xs = np.array([*map(labels.index, given)]) if labels else given
        spots[axes] = [Spot(x, mean.value, mean.number) for x, mean in zip(xs, means, strict=True)]
        for kind, bound in (("measured", None), ("below the limit", "<")):
            some = [spot for spot in spots[axes] if report_data.means[spot.key].bound == bound]
            chart.mark(axes, some, kind, 34 if len(means) < 200 else 12)
        if len(means) >= FEWEST_FOR_CORRELATION and not labels and np.ptp(xs) > 0:
            correlation = f"{np.corrcoef(ranks(xs), ranks(np.array(values)))[0, 1]:+.2f}".replace("-", "−")
            axes.set_title(
                f"rank correlation {correlation}, n = {len(means):,}", loc="left", color=chart.GREY
            )
        chart.label(axes.xaxis, words.clipped(heading, 36))
        chart.label(axes.yaxis, words.axis_label(report_data.about, "measured"))
        axes.locator_params(nbins=6)
        if labels:
            shown = range(0, len(labels), math.ceil(len(labels) / MOST_TICKS))
            ticks = [words.clipped(labels[at], 16) for at in shown]
            axes.set_xticks(shown, ticks, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
        axes.grid(axis="y")
    caption = f"Each point is one {report_data.noun}'s mean. This is no random sample, so a trend is a hint."
    if ways := [f"{'up' if trend.direction > 0 else 'down'} with {trend.name}" for trend in published]:
        caption += f" The published trend is {words.listed(ways)}."
    elif len(columns) < (settings := len(report_data.problem.categorical) + len(report_data.problem.numeric)):
        caption += f" These are the first {len(columns)} of {settings} settings."
    caption += chart.thinned_out(len(means), len(report_data.means))
    table = [
        {heading if published else f"setting {heading}": xs.item(index) for heading, xs in columns.items()}
        | chart.row(report_data, mean.number)
        | chart.result(report_data, mean)
        for index, mean in enumerate(means)
    ]
    return Chart(name, title, caption, figure, table, spots)


def _best_first(labels: np.ndarray, values: list[float], report_data: ReportData) -> list[str]:
    """Return the distinct categories in order of their mean value, best first."""
    names, at = np.unique(labels, return_inverse=True)
    means = np.bincount(at, values) / np.bincount(at)
    return list(names[np.argsort(-means if report_data.about.maximize else means, kind="stable")])
