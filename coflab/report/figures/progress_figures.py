"""Figures of the record: values by round, how predictions and quick tests fared, and the trade-off front."""

import math
from collections import defaultdict
from dataclasses import asdict, astuple
from itertools import chain

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation
from matplotlib.ticker import MaxNLocator, PercentFormatter

from coflab.loop.outputs.quick_outputs import TierSummary
from coflab.loop.report_data.assembly import ReportData
from coflab.report import descriptions, words
from coflab.report.descriptions import MEASURED, Spot
from coflab.report.figures import chart
from coflab.report.figures.chart import Chart, Points, Waiting
from coflab.wording import counted

NOMINAL = 0.8
MOST_COMPARED = 1000
LABELLED_ROUNDS = 12  # With more bars than this, their counts would overlap.
LABELLED_MEMBERS = 24  # As many as have a card.
ABREAST = 3  # Trade-off panels in one row.


def by_round(report_data: ReportData) -> Chart | Waiting:
    """Draw every comparable assay in its round, with a line for the best so far."""
    name = "progress"
    assays = report_data.assays
    title = descriptions.progress_title(report_data.about)
    if not assays:
        return Waiting(name, title, "Waiting for the first two values.")
    if len(assays) == 1:
        return Waiting(name, title, "Waiting for a second value.")
    if len({assay.value for assay in assays}) == 1:
        return Waiting(name, title, chart.ALL_THE_SAME)
    described = descriptions.progress(report_data.about, report_data.rounds, assays)
    first, last = described.rounds[0], described.rounds[-1]
    series = described.series

    figure, axes = chart.new_plot(report_data, chart.FULL, 3.9)
    labels = _draw_best(axes, described, f"{described.line_label} (a {report_data.noun}'s mean)")
    for kind, spots in series.items():
        chart.mark(axes, spots, kind, chart.marker_size(len(assays), 38, 14))
    axes.set(xlabel=described.x_label, xlim=(first - 0.55, last + 0.55))
    axes.xaxis.set_major_locator(MaxNLocator(15, integer=True, min_n_ticks=1))
    axes.margins(y=0.08)
    axes.grid(axis="y")
    chart.label(axes.yaxis, described.y_label)

    best_heading = words.heading(report_data, described.line_label)
    best = {number: mean.value for number, mean in described.best.items()}
    table = (
        {
            "round": assay.round,
            **chart.row(report_data, assay.sample.candidate or 0),
            **chart.result(report_data, assay),
            best_heading: best.get(assay.round),
        }
        for assay in sorted(assays, key=lambda assay: assay.round)
    )
    caption = _progress_caption(report_data, first)
    points = Points.of(list(chain(*series.values())))
    return Chart(name, described.title, caption, figure, table, points={axes: points}, labels=labels)


def _draw_best(axes: Axes, described: descriptions.Progress, label: str) -> list[Annotation]:
    """Draw the best so far as steps, and return a label for each new leader, the latest first."""
    if not (best := described.best):
        return []
    axes.plot(*np.transpose(described.line), color=chart.VERMILION, linewidth=2, label=label)
    return [
        chart.name_point(
            axes,
            words.clipped(mean.candidate.label, 14),
            (number - 0.5, mean.value),
            color=chart.VERMILION,
            fontweight="bold",
        )
        for number, mean in reversed(best.items())
        if number - 1 not in best or mean.number != best[number - 1].number
    ]


def _progress_caption(report_data: ReportData, first_round: int) -> str:
    counts = report_data.counts
    caption = "Each point is one assay, in its round."
    if counts.assays > counts.measured:
        caption += " The line follows means, so one of several repeats can lie beyond it."
    if first_round == 0:
        caption += " Round 0 holds what was measured before the first proposal."
    caption += chart.thinned_out(len(report_data.assays), counts.assays, ", keeping the best")
    if counts.other_assays:
        others = counted(counts.other_assays, "value")
        caption += f" Left out, as not comparable: {others} from other conditions or recycling runs."
    return caption


def parity(report_data: ReportData) -> Chart | Waiting:
    """Draw each result against the prediction and the interval that were stored with its proposal."""
    name, title = "predicted-against-measured", "Predicted against measured"
    predicted = [entry for entry in report_data.outcomes if entry.proposed.prediction.predicted is not None]
    every = [entry for entry in predicted if entry.value is not None]
    if len(every) < 2:
        return Waiting(name, title, "Waiting for results for two proposals that came with a prediction.")
    entries = every[-MOST_COMPARED:]
    figure, axes = chart.new_plot(report_data, chart.HALF, 4.5)
    spots: dict[str, list[Spot]] = {"held": [], "missed": [], "limit": []}
    values = np.array([entry.value for entry in entries])
    centres, lows, highs = np.array([astuple(entry.proposed.prediction) for entry in entries]).T
    for entry, x, y in zip(entries, centres, values, strict=True):
        remark = f"predicted in round {entry.proposed.round}: {words.expected(entry.proposed.prediction)}"
        if entry.bound:
            kind = "limit"
        elif entry.held:
            kind = "held"
        else:
            kind = "missed"
        spots[kind].append(Spot(x, y, entry.proposed.number, remark))
    axes.hlines(values, lows, highs, color=chart.PALE, linewidth=1.1)
    ends = [min(*values, *lows), max(*values, *highs)]
    axes.plot(ends, ends, color=chart.GREY, linewidth=0.9, linestyle="--")
    chart.mark(axes, spots["held"], "measured", label="interval held")
    chart.mark(axes, spots["missed"], "measured", label="missed", marker="s", facecolor=chart.VERMILION)
    chart.mark(axes, spots["limit"], "below the limit")
    chart.label(axes.xaxis, words.axis_label(report_data.about, "predicted"))
    chart.label(axes.yaxis, words.axis_label(report_data.about, "measured"))
    axes.locator_params(nbins=6)
    caption = (
        "Predictions and their 80% intervals (grey bars) as they stood when each was proposed. "
        "A perfect model would lie on the dashed line."
    )
    if len(entries) < len(every):
        caption += f" Thinned out to the latest {len(entries):,} of {len(every):,}."
    table = [
        {"round": entry.proposed.round, **chart.row(report_data, entry.proposed.number)}
        | {words.heading(report_data, key): value for key, value in asdict(entry.proposed.prediction).items()}
        | {**chart.result(report_data, entry), "held": entry.held}
        for entry in entries
    ]
    return Chart(name, title, caption, figure, table, {axes: Points.of(list(chain(*spots.values())))})


def coverage(report_data: ReportData) -> Chart | Waiting:
    """Draw the share of the 80% intervals that held, in each round and over all rounds so far."""
    name, title = "intervals", "How often the 80% intervals held"
    held = defaultdict(list)
    for entry in report_data.outcomes:
        if entry.held is not None:
            held[entry.proposed.round].append(entry.held)
    hits = np.array([sum(verdicts) for verdicts in held.values()])
    checked = np.array([len(verdicts) for verdicts in held.values()])
    if checked.sum() < 2:
        return Waiting(name, title, "Waiting for results for two proposals that came with an interval.")
    figure, axes = chart.new_plot(report_data, chart.HALF, 4.5)
    bars = axes.bar(list(held), hits / checked, 0.6, color=chart.SKY, label="that round")
    if len(held) <= LABELLED_ROUNDS:
        for bar, hit, count in zip(bars, hits, checked, strict=True):
            axes.text(bar.get_center()[0], 0.03, f"{hit}/{count}", ha="center", fontsize=8)
    running = hits.cumsum() / checked.cumsum()
    axes.plot(list(held), running, color=chart.INK, marker="o", markersize=4, label="all rounds so far")
    axes.axhline(NOMINAL, color=chart.VERMILION, linestyle="--", linewidth=1.2, label="the aim")
    axes.set(xlabel="round", ylabel="results inside their interval (%)", ylim=(0, 1.04))
    axes.set_xlim(min(held) - 0.8, max(held) + 0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    caption = (
        f"They held for {hits.sum():,} of {checked.sum():,} ({running[-1]:.0%}). Well below 80%, the model "
        "is too sure of itself; well above, too cautious. One round alone says little."
    )
    table: list[chart.Row] = [
        {"round": at, "held": sum(some), "checked": len(some)} for at, some in held.items()
    ]
    return Chart(name, title, caption, figure, table)


def trade_offs(report_data: ReportData) -> Chart | Waiting | None:
    """Draw each further objective against the first. Return None if there is only one objective."""
    name, title = "front", descriptions.FRONT_TITLE
    front = report_data.front
    if not (panels := descriptions.trade_offs(front)):
        return None
    if not (front.members or front.beaten):
        awaited = "Waiting for a value of every objective. Enter one with `lab record ID --also NAME=VALUE`."
        return Waiting(name, title, awaited)
    columns = min(len(panels), ABREAST)
    lines = math.ceil(len(panels) / columns)
    figure = chart.new_figure(report_data, chart.FULL, 4.0 * lines)
    points = {}
    labels = []
    for place, panel in enumerate(panels, 1):
        axes = figure.add_subplot(lines, columns, place)
        labels += _draw_trade_off(report_data, axes, panel, len(panels))
        points[axes] = Points.of(panel.series[descriptions.ON_FRONT] + panel.series[descriptions.BEATEN])

    caption = "Each point is the mean of what was measured."
    if any(goal.goal not in ("max", "min") for goal in front.objectives):
        caption += " A dashed line is a threshold."
    caption += chart.thinned_out(descriptions.MOST_BEATEN, len(front.beaten))
    table = [
        {
            **chart.row(report_data, placed.number),
            **{words.objective(goal): placed.values[goal.name] for goal in front.objectives},
            "on the front": is_member,
        }
        for group, is_member in ((front.members, True), (front.beaten, False))
        for placed in group
    ]
    return Chart(name, title, caption, figure, table, points=points, labels=labels)


def _draw_trade_off(
    report_data: ReportData, axes: Axes, panel: descriptions.TradeOff, panels: int
) -> list[Annotation]:
    """Draw one panel, and return the labels of the front's members."""
    members, beaten = panel.series[descriptions.ON_FRONT], panel.series[descriptions.BEATEN]
    chart.mark(axes, beaten, descriptions.BEATEN, 26, facecolor="white", edgecolor=chart.GREY)
    chart.mark(
        axes,
        members,
        descriptions.ON_FRONT,
        60,
        marker="o",
        facecolor=chart.BLUE,
        edgecolor="white",
        zorder=4,
    )
    x_limits, y_limits = panel.thresholds["x"], panel.thresholds["y"]
    # The front is a staircase only when there are exactly two goals.
    if members and panels == 1 and not (x_limits or y_limits):
        if panel.x_goal.goal == "max":
            steps = "steps-pre"
        else:
            steps = "steps-post"
        xs, ys = [spot.x for spot in members], [spot.y for spot in members]
        axes.plot(xs, ys, drawstyle=steps, color=chart.BLUE, linewidth=1)
    for limit in x_limits:
        axes.axvline(limit, color=chart.VERMILION, linestyle="--", linewidth=1)
    for limit in y_limits:
        axes.axhline(limit, color=chart.VERMILION, linestyle="--", linewidth=1)
    axes.margins(0.1)
    axes.locator_params(nbins=6)
    axes.grid()
    chart.label(axes.xaxis, panel.x_label)
    chart.label(axes.yaxis, panel.y_label)
    lead = report_data.headline.lead
    named = sorted(members, key=lambda spot: not lead or spot.key != lead.mean.number)[:LABELLED_MEMBERS]
    return [
        chart.name_point(
            axes, words.clipped(report_data.roster.name(spot.key), 14), spot[:2], color=chart.BLUE
        )
        for spot in named
    ]


def tiers(report_data: ReportData) -> list[Chart | Waiting]:
    """Draw one figure for each tier, with its verdict as the caption."""
    return [
        _tier(report_data, f"quick-against-full-{at}", tier) for at, tier in enumerate(report_data.tiers, 1)
    ]


def _tier(report_data: ReportData, name: str, tier: TierSummary) -> Chart | Waiting:
    described = descriptions.quick_against_full(report_data.about, tier)
    spots = described.series[MEASURED]
    if len(spots) < 2:
        return Waiting(name, described.title, described.caption)
    figure, axes = chart.new_plot(report_data, chart.HALF, 4.5)
    chart.mark(axes, spots, MEASURED, label=None)
    chart.label(axes.xaxis, described.x_label)
    chart.label(axes.yaxis, described.y_label)
    axes.locator_params(nbins=6)
    axes.grid()
    table = [
        chart.row(report_data, spot.key) | {described.x_label: spot.x, described.y_label: spot.y}
        for spot in spots
    ]
    return Chart(name, described.title, described.caption, figure, table, points={axes: Points.of(spots)})
