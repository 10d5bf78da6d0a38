"""The figure of measured values against descriptors or settings."""

import math

import numpy as np
from matplotlib.axes import Axes

from coflab.loop.outputs.common import Mean
from coflab.loop.report_data.assembly import ReportData
from coflab.loop.report_data.round_lessons import Trends
from coflab.pool.encoding import Trend
from coflab.report import words
from coflab.report.descriptions import Spot
from coflab.report.figures import chart
from coflab.report.figures.chart import Chart, Points, Waiting
from coflab.surrogate.validation import ranks
from coflab.wording import counted

MOST_TICKS = 12
FEWEST_FOR_TREND, FEWEST_FOR_CORRELATION = 3, 6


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
    table = [
        {heading: xs.item(index) for heading, xs in columns.items()}
        | chart.row(report_data, mean.number)
        | chart.result(report_data, mean)
        for index, mean in enumerate(means)
    ]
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
