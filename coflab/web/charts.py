"""Turns the charts of `coflab.report.descriptions` into the JSON that static/charts.js draws.

It adds what a browser needs: the id that a click on each point opens, and the text of its tooltip.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coflab.loop.outputs.round_outputs import Report
from coflab.loop.outputs.setup_outputs import Front
from coflab.pool.candidates import Candidate
from coflab.report import descriptions, words
from coflab.report.descriptions import Description, Spot

if TYPE_CHECKING:
    from coflab.loop.search.candidate_search import CandidateSearch

TITLE_LENGTH = 80
TICK_LENGTH = 24


class Point(NamedTuple):
    """One point or cell of a chart."""

    x: float
    y: float
    value: float | None  # The prediction that colours it.
    id: str  # Blank if it has no page.
    title: str = ""
    remark: str = ""  # Its values in words, which the tooltip shows in place of its coordinates.


@dataclass(frozen=True, kw_only=True)
class Chart:
    """One chart, as static/charts.js takes it. The series "predicted" is coloured by its values."""

    kind: str  # "rounds", "heat", "map", "front" or "pairs"
    x: str  # The labels of the axes.
    y: str
    series: dict[str, list[Point]]
    columns: list[str] = field(default_factory=list)  # The ticks of an axis of categories.
    rows: list[str] = field(default_factory=list)
    line: list[tuple[float, float]] = field(default_factory=list)
    line_name: str = ""
    span: tuple[int, int] | None = None  # The first and the last round.
    thresholds: dict[str, list[float]] = field(default_factory=dict)  # Along the axes "x" and "y".
    note: str = ""


def by_round(report: Report) -> Chart:
    """Return the chart of each comparable assay by round, with the best so far."""
    proposals = [entry.proposed for past in report.rounds for entry in past.entries]
    candidates = {proposed.number: proposed.candidate for proposed in proposals}
    described = descriptions.progress(report.about, report.rounds, report.assays)
    return Chart(
        kind="rounds",
        x=described.x_label,
        y=described.y_label,
        series=_series(described, lambda spot: _point(spot, candidates[spot.key])),
        line=described.line,
        line_name=described.line_label,
        span=(described.rounds[0], described.rounds[-1]),
    )


def heat_map(search: "CandidateSearch") -> Chart | str:
    """Return the heat map of the predictions, or a sentence that says why there is none."""
    if isinstance(landscape := search.landscape, str):
        return landscape
    if not (grid := landscape.grid):
        return "A heat map needs two columns of molecules, with several in each."
    described = descriptions.heat_map(landscape, grid)

    def cell(spot: Spot) -> Point:
        predicted = described.predicted[int(spot.y), int(spot.x)]
        return Point(spot.x, spot.y, _three_digits(predicted), search.pool.label(spot.key))

    filled = [
        Spot(column, row, int(grid.keys[row, column])) for row, column in np.argwhere(grid.keys).tolist()
    ]
    marks = {state: [cell(spot) for spot in spots if spot.key] for state, spots in described.series.items()}
    note = "Each cell is exact, but the monomers are chosen and ranked from a sample."
    return Chart(
        kind="heat",
        x=described.x_label,
        y=described.y_label,
        series={"predicted": [cell(spot) for spot in filled], **marks},
        columns=[words.clipped(label, TICK_LENGTH) for label in described.columns],
        rows=[words.clipped(label, TICK_LENGTH) for label in described.rows],
        note=note if landscape.searched else "",
    )


def chemical_map(search: "CandidateSearch") -> Chart | str:
    """Return the t-SNE map, coloured by prediction, or a sentence that says why there is none."""
    if isinstance(found := search.map, str):
        return found
    described = descriptions.chemical_map(found, search.snapshot.state)
    keys = [spot.key for spots in [described.backdrop, *described.series.values()] for spot in spots]
    known = search.numbers[np.isin(search.numbers, keys)]
    predictions = dict(zip(known.tolist(), search.ranking.predicted(known).tolist(), strict=True))

    def point(spot: Spot) -> Point:
        if spot.key < 0:  # Another lab's material that is not in the pool.
            return Point(spot.x, spot.y, None, "", search.roster.name(spot.key))
        rounded = spot._replace(x=round(spot.x, 2), y=round(spot.y, 2))
        return _point(rounded, search.pool.candidate(spot.key), _three_digits(predictions.get(spot.key)))

    series = {"predicted": [point(spot) for spot in described.backdrop], **_series(described, point)}
    return Chart(kind="map", x=described.x_label, y=described.y_label, series=series)


def front(found: Front) -> list[Chart]:
    """Return one trade-off chart for each objective after the first."""
    candidates = {placed.number: placed.candidate for placed in [*found.members, *found.beaten]}
    return [
        Chart(
            kind="front",
            x=described.x_label,
            y=described.y_label,
            series=_series(described, lambda spot: _point(spot, candidates[spot.key])),
            thresholds=described.thresholds,
        )
        for described in descriptions.trade_offs(found)
    ]


def _series(described: Description, point: Callable[[Spot], Point]) -> dict[str, list[Point]]:
    return {name: [point(spot) for spot in spots] for name, spots in described.series.items()}


def _point(spot: Spot, candidate: Candidate, value: float | None = None) -> Point:
    title = words.clipped(candidate.full_title, TITLE_LENGTH)
    return Point(spot.x, spot.y, value, candidate.label, title, spot.remark)


def _three_digits(value: float | None) -> float | None:
    """Round a prediction, which keeps the page small. JSON has no NaN, so that becomes None."""
    return None if value is None or math.isnan(value) else float(f"{value:.3g}")
