"""Descriptions of the four charts that both the report and the web pages show.

A description holds a chart's title, axis labels and series, and nothing about how it looks.
`coflab.report.figures` draws it with matplotlib, and `coflab.web.charts` hands it to the browser. This module
does not import matplotlib, so that the pages start without it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coflab.loop.outputs.common import About, Mean
from coflab.loop.outputs.round_outputs import RoundReport
from coflab.loop.outputs.setup_outputs import Front, Goal, Placed
from coflab.loop.report_data.landscape import ChemicalMap, Grid, Landscape, Side
from coflab.report import words

PROGRESS_TITLE = "Best so far, and every measurement"
MAP_TITLE = "Where the search has been (t-SNE)"
FRONT_TITLE = "Every candidate with both values"
# The names of series, as legends show them. web/static/charts.js chooses its markers by these too.
MEASURED = "measured"
BELOW_LIMIT = "below the limit"
LITERATURE = "literature"
ON_FRONT = "on the front"
BEATEN = "beaten, or past a threshold"
MOST_BEATEN = 2000  # More points only hide each other.


class Spot(NamedTuple):
    """One point of a chart, in the units of its axes."""

    x: float
    y: float
    key: int  # Of its candidate, in the `Roster`.
    remark: str = ""  # What hovering over it adds to the candidate's own facts.


@dataclass(frozen=True, kw_only=True)
class Description:
    """What every chart has. A series may be empty."""

    title: str
    x_label: str
    y_label: str
    series: dict[str, list[Spot]]


class Value(NamedTuple):
    """One value for the progress chart."""

    round: int
    key: int
    value: float
    bound: str | None
    remark: str = ""


@dataclass(frozen=True, kw_only=True)
class Progress(Description):
    """The measured values by round, with a line for the best so far."""

    best: dict[int, Mean]  # By round.


def progress(about: About, rounds: Sequence[RoundReport], values: Iterable[Value]) -> Progress:
    """Describe the progress chart. The report gives it every assay, and the pages each candidate's mean."""
    series: dict[str, list[Spot]] = {MEASURED: [], BELOW_LIMIT: []}
    for value in values:
        name = BELOW_LIMIT if value.bound else MEASURED
        series[name].append(Spot(value.round, value.value, value.key, value.remark))
    return Progress(
        title=PROGRESS_TITLE,
        x_label="round",
        y_label=words.axis_label(about, "measured"),
        series=series,
        best={report.round: report.best for report in rounds if report.best},
    )


@dataclass(frozen=True, kw_only=True)
class HeatMap(Description):
    """The prediction for every pair of molecules. The series mark cells by state, at (column, row)."""

    columns: list[str]  # The molecules' labels, best first.
    rows: list[str]
    predicted: np.ndarray  # (rows, columns), with NaN where the pool has no such candidate.


def heat_map(landscape: Landscape, grid: Grid) -> HeatMap:
    """Describe the heat map of a landscape that has a grid."""
    keys = grid.keys.tolist()
    predicted = [[landscape.estimates[key].predicted if key else np.nan for key in line] for line in keys]
    return HeatMap(
        title=f"Every {words.clipped(grid.rows.role)} × {words.clipped(grid.columns.role)} pair, ranked",
        x_label=_ranked_label(grid.columns),
        y_label=_ranked_label(grid.rows),
        series={
            state: [Spot(column, row, keys[row][column]) for row, column in cells]
            for state, cells in grid.marks.items()
        },
        columns=[words.label(molecule) for molecule in grid.columns.molecules],
        rows=[words.label(molecule) for molecule in grid.rows.molecules],
        predicted=np.array(predicted),
    )


def _ranked_label(side: Side) -> str:
    return f"{words.clipped(side.role)}, ranked by mean prediction (best first)"


@dataclass(frozen=True, kw_only=True)
class Map(Description):
    """The t-SNE map. Its series are the literature, and this lab's candidates in each state."""

    backdrop: list[Spot]  # A fixed sample of the pool.
    own: list[Spot]  # This lab's candidates in all states: pending first, and then the best.


def chemical_map(found: ChemicalMap, state_of: Callable[[int], str]) -> Map:
    """Describe the t-SNE map. `state_of` gives the state of one of this lab's candidates, by its key."""
    papers = [Spot(*place, f"literature: {words.clipped(source)}") for place, source in found.literature]
    own = [Spot(*place) for place in found.own]
    series = {LITERATURE: papers}
    for spot in own:
        series.setdefault(state_of(spot.key), []).append(spot)
    return Map(
        title=MAP_TITLE,
        x_label="t-SNE 1 (no unit)",
        y_label="t-SNE 2 (no unit)",
        series=series,
        backdrop=[Spot(*place) for place in found.library],
        own=own,
    )


@dataclass(frozen=True, kw_only=True)
class TradeOff(Description):
    """The measured values of one further objective against those of the first."""

    x_goal: Goal
    y_goal: Goal


def trade_offs(front: Front) -> list[TradeOff]:
    """Describe one chart for each objective after the first."""
    first, *others = front.objectives
    return [
        TradeOff(
            title=FRONT_TITLE,
            x_label=words.objective(first),
            y_label=words.objective(other),
            series={
                BEATEN: _with_both_values(front, front.beaten[:MOST_BEATEN], other),
                ON_FRONT: sorted(_with_both_values(front, front.members, other)),
            },
            x_goal=first,
            y_goal=other,
        )
        for other in others
    ]


def _with_both_values(front: Front, candidates: list[Placed], other: Goal) -> list[Spot]:
    spots = []
    for placed in candidates:
        x, y = placed.values[front.objectives[0].name], placed.values[other.name]
        if x is not None and y is not None:
            spots.append(Spot(x, y, placed.number, words.further_values(front, placed)))
    return spots
