"""Figures of the record: values by round, how the predictions fared, and the trade-off front."""

from collections import defaultdict
from dataclasses import asdict, astuple
from itertools import chain

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from coflab.loop.outputs.setup_outputs import Placed
from coflab.loop.report_data.assembly import ReportData
from coflab.report.figures import chart
from coflab.report.figures.chart import Chart, Spot, Waiting
from coflab.report.html import words
from coflab.wording import counted

NOMINAL = 0.8
MOST_COMPARED = 1000
LABELLED_ROUNDS = 12  # With more bars than this, their counts would overlap.
GOLDEN = (5**0.5 - 1) / 2  # Steps of this size spread any number of points evenly over a round's column.


def by_round(report_data: ReportData) -> Chart | Waiting:
    name, title = "progress", "Best so far, and every measurement"
    assays, counts = report_data.assays, report_data.counts
    if len(assays) < 2:
        return Waiting(name, title, f"Waiting for {'a second value' if assays else 'the first two values'}.")
    if len({assay.value for assay in assays}) == 1:
        return Waiting(name, title, chart.ALL_THE_SAME)
    figure, axes = chart.new_plot(report_data, chart.FULL, 3.9)
    spots: dict[str, list[Spot]] = {"measured": [], "below the limit": []}
    placed: dict[int, int] = defaultdict(int)
    for assay in assays:
        x = assay.round + 0.44 * ((0.5 + GOLDEN * placed[assay.round]) % 1 - 0.5)
        placed[assay.round] += 1
        remark = f"round {assay.round}, this assay: {words.entered(assay.value, assay.bound)}"
        spot = Spot(x, assay.value, assay.sample.candidate or 0, remark)
        spots["below the limit" if assay.bound else "measured"].append(spot)
    best = {one.round: one.best for one in report_data.rounds if one.best and one.round <= max(placed)}
    if best:
        edges = [*(number - 0.5 for number in best), max(best) + 0.5]
        values, line = [one.value for one in best.values()], f"best so far (a {report_data.noun}'s mean)"
        axes.stairs(values, edges, baseline=None, color=chart.VERMILION, linewidth=2, label=line)
    if len(best) <= LABELLED_ROUNDS:
        for number, one in best.items():
            if number - 1 not in best or one.number != best[number - 1].number:
                axes.annotate(
                    words.clipped(one.candidate.label, 14), (number - 0.48, one.value), (0, 4),
                    textcoords="offset points", color=chart.VERMILION, fontsize=8, fontweight="bold",
                )  # fmt: skip
    for kind, some in spots.items():
        chart.mark(axes, some, kind, 38 if len(assays) < 200 else 14)
    axes.set(xlabel="round", xlim=(min(placed) - 0.55, max(placed) + 0.55))
    axes.xaxis.set_major_locator(MaxNLocator(15, integer=True, min_n_ticks=1))
    axes.margins(y=0.08)
    axes.grid(axis="y")
    chart.label(axes.yaxis, words.quantity(report_data, "measured"))
    caption = "Each point is one assay, in its round."
    if counts.assays > counts.measured:
        caption += " The line follows means, so one of several repeats can lie beyond it."
    if 0 in placed:
        caption += " Round 0 holds what was measured before the first proposal."
    caption += chart.thinned_out(len(assays), counts.assays, ", keeping the best")
    if counts.other_assays:
        others = counted(counts.other_assays, "value")
        caption += f" Left out, as not comparable: {others} from other conditions or recycling runs."
    table = [
        {
            "round": assay.round,
            **chart.row(report_data, assay.sample.candidate or 0),
            **chart.result(report_data, assay),
        }
        | {
            words.heading(report_data, "best so far"): best[assay.round].value
            if assay.round in best
            else None
        }
        for assay in sorted(assays, key=lambda assay: assay.round)
    ]
    return Chart(name, title, caption, figure, table, {axes: list(chain(*spots.values()))})


def parity(report_data: ReportData) -> Chart | Waiting:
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
        kind = "limit" if entry.bound else "held" if entry.held else "missed"
        spots[kind].append(Spot(x, y, entry.proposed.number, remark))
    axes.hlines(values, lows, highs, color=chart.PALE, linewidth=1.1)
    ends = [min(*values, *lows), max(*values, *highs)]
    axes.plot(ends, ends, color=chart.GREY, linewidth=0.9, linestyle="--")
    chart.mark(axes, spots["held"], "measured", label="interval held")
    chart.mark(axes, spots["missed"], "measured", label="missed", marker="s", facecolor=chart.VERMILION)
    chart.mark(axes, spots["limit"], "below the limit")
    chart.label(axes.xaxis, words.quantity(report_data, "predicted"))
    chart.label(axes.yaxis, words.quantity(report_data, "measured"))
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
    return Chart(name, title, caption, figure, table, {axes: list(chain(*spots.values()))})


def coverage(report_data: ReportData) -> Chart | Waiting:
    name, title = "intervals", "How often the 80% intervals held"
    held = defaultdict(list)
    for entry in report_data.outcomes:
        if entry.held is not None:
            held[entry.proposed.round].append(entry.held)
    hits, checked = (np.array([count(some) for some in held.values()]) for count in (sum, len))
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
