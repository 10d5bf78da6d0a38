"""Descriptions of the charts that both the report and the web pages show.

A description holds a chart's title, axis labels and series, and nothing about how it looks.
`coflab.report.figures` draws it with matplotlib, and `coflab.web.charts` hands it to the browser. This module
does not import matplotlib, so that the pages start without it.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from coflab.domain.records import Measurement
from coflab.loop.outputs.common import About, Front, Goal, Mean, Placed, Scale
from coflab.loop.outputs.quick_outputs import TierSummary
from coflab.loop.outputs.round_outputs import RoundReport
from coflab.loop.report_data.landscape import ChemicalMap, Grid, Side, thinned
from coflab.report import round_phrases, words
from coflab.wording import counted

MAP_TITLE = "Where the search has been (t-SNE)"
FRONT_TITLE = "Every candidate with both values"
# The names of series, as legends show them. web/static/charts.js chooses its markers by these too.
MEASURED = "measured"
BELOW_LIMIT = "below the limit"
LITERATURE = "literature"
ON_FRONT = "on the front"
BEATEN = "beaten, or past a threshold"
MOST_BEATEN = 2000  # More points only hide each other.
GOLDEN = (5**0.5 - 1) / 2  # Steps of this size spread any number of points evenly over a band.
SPREAD = 0.44  # The width of a round's band of points, in rounds.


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


@dataclass(frozen=True, kw_only=True)
class Progress(Description):
    """Each comparable assay in its round, with a line for the best mean so far."""

    rounds: range  # Those that the axis spans.
    best: dict[int, Mean]  # By round.
    line: list[tuple[float, float]]  # The corners of its steps.
    line_label: str


@dataclass(frozen=True, kw_only=True)
class HeatMap(Description):
    """The prediction for every pair of molecules. The series mark cells by state, at (column, row)."""

    columns: list[str]  # The molecules' labels, best first.
    rows: list[str]


@dataclass(frozen=True, kw_only=True)
class Map(Description):
    """The t-SNE map. Its series are the literature, and this lab's candidates in each state."""

    backdrop: list[Spot]  # A fixed sample of the pool.
    own: list[Spot]  # This lab's candidates in all states: pending first, and then the best.


@dataclass(frozen=True, kw_only=True)
class TradeOff(Description):
    """The measured values of one further objective against those of the first."""

    x_goal: Goal
    y_goal: Goal

    @property
    def thresholds(self) -> dict[str, list[float]]:
        """The thresholds along the axes "x" and "y"."""
        return {
            side: [limit for limit in (goal.at_least, goal.at_most) if limit is not None]
            for side, goal in (("x", self.x_goal), ("y", self.y_goal))
        }


@dataclass(frozen=True, kw_only=True)
class QuickAgainstFull(Description):
    """Each candidate that has both values of one tier, and what follows from them."""

    caption: str


def progress(about: About, rounds: Sequence[RoundReport], assays: Sequence[Measurement]) -> Progress:
    """Describe the progress chart of these assays, which come best first."""
    series: dict[str, list[Spot]] = {MEASURED: [], BELOW_LIMIT: []}
    placed: Counter[int] = Counter()
    for assay in thinned(assays):
        # The points of a round are spread sideways, so that similar values do not hide each other.
        x = assay.round + SPREAD * ((0.5 + GOLDEN * placed[assay.round]) % 1 - 0.5)
        placed[assay.round] += 1
        remark = f"round {assay.round}, this assay: {words.entered(assay.value, assay.bound)}"
        spot = Spot(round(x, 3), assay.value, assay.sample.candidate or 0, remark)
        kind = BELOW_LIMIT if assay.bound else MEASURED
        series[kind].append(spot)
    spanned = range(min(placed, default=0), max(placed, default=0) + 1)
    best = {report.round: report.best for report in rounds if report.best and report.round in spanned}
    return Progress(
        title=progress_title(about),
        x_label="round",
        y_label=words.axis_label(about, "measured"),
        series=series,
        rounds=spanned,
        best=best,
        line=[(number + side, mean.value) for number, mean in best.items() for side in (-0.5, 0.5)],
        line_label=f"{words.clipped(about.problem.top)} so far",
    )


def progress_title(about: About) -> str:
    """Return the title of the progress chart."""
    highest = round_phrases.highest_title(about.problem)
    return f"{words.clipped(highest, 64)}, and every measurement"


def heat_map(grid: Grid) -> HeatMap:
    """Describe the heat map of a grid."""
    keys = grid.keys.tolist()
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
    )


def _ranked_label(side: Side) -> str:
    return f"{words.clipped(side.role)}, ranked by mean prediction (best first)"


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
            spots.append(Spot(x, y, placed.number, words.all_values(front, placed)))
    return spots


def quick_against_full(scale: Scale, tier: TierSummary) -> QuickAgainstFull:
    """Describe the chart of one tier. Its caption starts with the verdict on whether it is worth doing."""
    name = words.clipped(tier.name)
    caption = f"{tier.verdict} So far it has tested {counted(tier.tested, 'candidate')}"
    if tier.no_solid:
        caption += f", of which {tier.no_solid:,} gave no solid"
    caption += "."
    if tier.points:
        caption += " Each point is a candidate that also has a full value."
    if scale.simulated:
        caption += f" {round_phrases.ASSUMED}"
    spots = []
    for pair in tier.points:
        remark = f"{name}: {words.estimate(pair.quick)} {tier.unit}".rstrip()
        spots.append(Spot(pair.quick, pair.full, pair.number, remark))
    return QuickAgainstFull(
        title=f"Quick against full: {name}",
        x_label=words.annotated(f"{name} test", words.clipped(tier.unit)),
        y_label=words.axis_label(scale, "measured"),
        series={MEASURED: spots},
        caption=caption,
    )
