"""The trade-off front: the first objective against each of the others."""

import numpy as np

from coflab.loop.outputs.setup_outputs import Placed
from coflab.loop.report_data.assembly import ReportData
from coflab.report.html import words
from coflab.report.html.figures import chart
from coflab.report.html.figures.chart import Chart, Spot, Waiting

LABELLED, MOST_BEATEN, ABREAST = 12, 2000, 3


def trade_offs(report_data: ReportData) -> Chart | Waiting | None:
    name, title, front = "front", "Every candidate with both values", report_data.front
    first, *others = front.objectives
    if not others:
        return None
    if not (front.members or front.beaten):
        return Waiting(
            name,
            title,
            "Waiting for a value of every objective. `lab record ID --also NAME=VALUE` enters one.",
        )
    columns = min(len(others), ABREAST)
    lines = -(-len(others) // columns)
    figure = chart.new_figure(report_data, chart.FULL, 4.0 * lines)
    spots, beaten = {}, front.beaten[:MOST_BEATEN]
    for at, other in enumerate(others, 1):
        axes = figure.add_subplot(lines, columns, at)

        def spotted(some: list[Placed], key: str = other.name) -> list[Spot]:
            pairs = ((one.values[first.name], one.values[key], one) for one in some)
            return [
                Spot(x, y, one.number, words.values(report_data, one))
                for x, y, one in pairs
                if x is not None and y is not None
            ]

        members, rest = sorted(spotted(front.members)), spotted(beaten)
        chart.mark(axes, rest, "beaten, or past a threshold", 26, facecolor="white", edgecolor=chart.GREY)
        chart.mark(
            axes, members, "on the front", 60, marker="o", facecolor=chart.BLUE, edgecolor="white", zorder=4
        )
        if members and [one.at_least is one.at_most is None for one in front.objectives] == [True, True]:
            side = "pre" if first.goal == "max" else "post"
            axes.plot(
                *np.array([one[:2] for one in members]).T,
                drawstyle=f"steps-{side}",
                color=chart.BLUE,
                linewidth=1,
            )
        for goal, line in ((first, axes.axvline), (other, axes.axhline)):
            for limit in {goal.at_least, goal.at_most} - {None}:
                line(limit or 0.0, color=chart.VERMILION, linestyle="--", linewidth=1)
        for one in members if len(members) * len(others) <= LABELLED else ():
            label = words.clipped(report_data.roster.name(one.key), 14)
            axes.annotate(label, one[:2], (5, 5), textcoords="offset points", fontsize=8, color=chart.BLUE)
        axes.margins(0.1)
        axes.grid()
        chart.label(axes.xaxis, words.objective(first))
        chart.label(axes.yaxis, words.objective(other))
        spots[axes] = members + rest
    caption = "Each point is the mean of what was measured. A dashed line is a threshold."
    caption = (
        caption
        if any(one.goal not in ("max", "min") for one in front.objectives)
        else caption.split(" A ")[0]
    )
    table = [
        {
            **chart.row(report_data, one.number),
            **{words.objective(goal): one.values[goal.name] for goal in front.objectives},
            "on the front": is_member,
        }
        for some, is_member in ((front.members, True), (front.beaten, False))
        for one in some
    ]
    return Chart(
        name, title, caption + chart.thinned_out(len(beaten), len(front.beaten)), figure, table, spots
    )
