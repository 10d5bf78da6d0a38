"""The data of the charts that can be clicked through. static/charts.js draws them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coflab.loop.outputs.round_outputs import Report
from coflab.loop.outputs.setup_outputs import Front
from coflab.report.html import words

if TYPE_CHECKING:
    from coflab.loop.search.candidate_search import CandidateSearch


class Point(NamedTuple):
    x: float
    y: float
    value: float | None
    id: str  # Blank for one that has no page.
    title: str = ""


@dataclass(frozen=True)
class Chart:
    kind: str
    x: str
    y: str
    series: dict[str, list[Point]]
    columns: list[str] = field(default_factory=list)  # The labels of an axis that is no scale.
    rows: list[str] = field(default_factory=list)
    line: list[tuple[float, float]] = field(default_factory=list)
    note: str = ""


def by_round(report: Report) -> Chart:
    points = [
        Point(
            one.round,
            entry.value,
            None,
            entry.proposed.candidate.label,
            words.clipped(entry.proposed.candidate.title, 80),
        )
        for one in report.rounds
        for entry in one.entries[:200]
        if entry.value is not None
    ]
    best = [(float(one.round), one.best.value) for one in report.rounds if one.best]
    rounds = [
        "before",
        *(str(number + 1) for number in range(max((one.round for one in report.rounds), default=0))),
    ]
    return Chart("rounds", "round", report.about.unit or "value", {"value": points}, rounds, line=best)


def heat_map(candidate_search: "CandidateSearch") -> Chart | str:
    if isinstance(found := candidate_search.landscape, str):
        return found
    if not (grid := found.grid):
        return "A heat map needs two columns of molecules, with several in each."

    def cell(row: int, column: int) -> Point:
        key = int(grid.keys[row, column])
        return Point(
            column, row, float(f"{found.estimates[key].predicted:.3g}"), candidate_search.pool.label(key)
        )

    cells = [cell(*place) for place in zip(*(one.tolist() for one in grid.keys.nonzero()), strict=True)]
    marks = {
        state: [cell(*place) for place in places if grid.keys[place]] for state, places in grid.marks.items()
    }
    columns, rows = (
        [words.clipped(words.label(one), 24) for one in side.molecules] for side in (grid.columns, grid.rows)
    )
    note = "Each cell is exact, but the monomers are chosen and ranked from a sample." * found.searched
    return Chart(
        "heat", grid.columns.role, grid.rows.role, {"predicted": cells, **marks}, columns, rows, note=note
    )


def chemical_map(candidate_search: "CandidateSearch") -> Chart | str:
    if isinstance(found := candidate_search.map, str):
        return found

    keys = [key for *_, key in [*found.library, *(one for one, _ in found.literature), *found.own] if key > 0]
    known = candidate_search.numbers[np.isin(candidate_search.numbers, keys)]
    predictions = dict(zip(known.tolist(), candidate_search.ranking.predicted(known).tolist(), strict=True))

    def point(x: float, y: float, key: int) -> Point:
        if key < 0:
            return Point(x, y, None, "", candidate_search.roster.name(key))
        candidate, predicted = candidate_search.pool.candidate(key), predictions.get(key)
        value = float(f"{predicted:.3g}") if predicted is not None and predicted == predicted else None
        return Point(round(x, 2), round(y, 2), value, candidate.label, words.clipped(candidate.title, 80))

    series = {
        "predicted": [point(*one) for one in found.library],
        "literature": [point(*one) for one, _ in found.literature],
    }
    for place in found.own:
        series.setdefault(candidate_search.snapshot.state(place[2]), []).append(point(*place))
    return Chart("map", "", "", series)


def front(found: Front) -> list[Chart]:
    first, *others = found.objectives
    groups = {"beaten": found.beaten[:2000], "on the front": found.members}
    return [
        Chart(
            "front",
            words.objective(first),
            words.objective(other),
            {
                name: [
                    Point(x, y, None, one.candidate.label, words.clipped(one.candidate.title, 80))
                    for one in some
                    if (x := one.values[first.name]) is not None and (y := one.values[other.name]) is not None
                ]
                for name, some in groups.items()
            },
        )
        for other in others
    ]
