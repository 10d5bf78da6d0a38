"""The figure of measured values against descriptors or settings."""

import math

import numpy as np

from coflab.loop.report_data.assembly import ReportData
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
    values = [mean.value for mean in means]
    lines = math.ceil(len(columns) / 3)
    if not np.ptp(values):
        return Waiting(name, title, chart.ALL_THE_SAME)
    figure = chart.new_figure(report_data, chart.FULL, 3.3 * lines + 0.4)
    points = {}
    for index, (heading, given) in enumerate(columns.items(), 1):
        axes = figure.add_subplot(lines, min(len(columns), 3), index)
        labels = _best_first(given, values, report_data) if heading in report_data.problem.categorical else []
        xs = np.array([*map(labels.index, given)]) if labels else given
        spots = [Spot(x, mean.value, mean.number) for x, mean in zip(xs, means, strict=True)]
        points[axes] = Points.of(spots)
        for kind, bound in (("measured", None), ("below the limit", "<")):
            some = [spot for spot in spots if report_data.means[spot.key].bound == bound]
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
    return Chart(name, title, caption, figure, table, points)


def _best_first(labels: np.ndarray, values: list[float], report_data: ReportData) -> list[str]:
    """Return the distinct categories in order of their mean value, best first."""
    names, at = np.unique(labels, return_inverse=True)
    means = np.bincount(at, values) / np.bincount(at)
    return list(names[np.argsort(-means if report_data.about.maximize else means, kind="stable")])
