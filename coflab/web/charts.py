"""Turns the charts of `coflab.report.descriptions` into the JSON that static/charts.js draws.

It adds what a browser needs: the id that a click on each point opens, and the text of its tooltip.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Required, TypedDict

import numpy as np

from coflab.loop.outputs.common import Front
from coflab.loop.outputs.round_outputs import Report
from coflab.pool.candidates import Candidate
from coflab.report import descriptions, words
from coflab.report.descriptions import Description, Spot

if TYPE_CHECKING:
    from coflab.loop.browse.candidate_search import CandidateSearch

TITLE_LENGTH = 80
TICK_LENGTH = 24
Cell = tuple[int, int, float | None, str]  # Of a heat map: only the first four fields of a `Point`.


class Point(NamedTuple):
    """One point of a chart."""

    x: float
    y: float
    value: float | None  # The prediction that colours it.
    id: str  # Blank if it has no page.
    title: str = ""
    remark: str = ""  # Its values in words, which the tooltip shows in place of its coordinates.


class Chart(TypedDict, total=False):
    """One chart, as static/charts.js takes it. The series "predicted" is coloured by its values."""

    kind: Required[str]  # "rounds", "heat", "map", "front" or "pairs"
    x: Required[str]  # The labels of the axes.
    y: Required[str]
    series: Required[Mapping[str, Sequence[Point | Cell]]]
    columns: list[str]  # The ticks of an axis of categories.
    rows: list[str]
    line: list[tuple[float, float]]
    line_name: str
    span: tuple[int, int]  # The first and the last round.
    thresholds: dict[str, list[float]]  # Along the axes "x" and "y".
    note: str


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
    if isinstance(grid := search.grid, str):
        return grid
    described = descriptions.heat_map(grid)
    rows, columns = np.nonzero(grid.keys)
    filled = zip(columns.tolist(), rows.tolist(), strict=True)
    keys, predicted = grid.keys.tolist(), grid.predicted.tolist()

    def cell(column: int, row: int) -> Cell:
        return column, row, _three_digits(predicted[row][column]), search.pool.label(keys[row][column])

    marks = {
        state: [cell(int(spot.x), int(spot.y)) for spot in spots if spot.key]
        for state, spots in described.series.items()
    }
    note = ""
    if search.ranking.is_searched(search.forecast.numbers):
        note = "Each cell is exact, but the monomers are chosen and ranked from a sample."
    return Chart(
        kind="heat",
        x=described.x_label,
        y=described.y_label,
        series={"predicted": [cell(column, row) for column, row in filled], **marks},
        columns=[words.clipped(label, TICK_LENGTH) for label in described.columns],
        rows=[words.clipped(label, TICK_LENGTH) for label in described.rows],
        note=note,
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
            return Point(spot.x, spot.y, value=None, id="", title=search.roster.name(spot.key))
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
    return Point(spot.x, spot.y, value=value, id=candidate.label, title=title, remark=spot.remark)


def _three_digits(value: float | None) -> float | None:
    """Round a prediction, which keeps the page small. JSON has no NaN, so that becomes None."""
    if value is None or math.isnan(value):
        return None
    return float(f"{value:.3g}")
