"""Today's predictions over the whole pool: the heat map, the best monomers, and mean against deviation."""

from typing import NamedTuple

import numpy as np

from coflab.loop.dossier.roster import thinned
from coflab.loop.notebook import Notebook
from coflab.loop.predictions.ranking import Ranking, sampled
from coflab.loop.predictions.screening import top_monomers
from coflab.loop.results.common import Estimate
from coflab.loop.results.predictions import TopMonomer
from coflab.pool.candidates import Molecule

MOST_SIDE = 170  # Rows or columns of the heat map: with more, a cell is too small to point at.
MOST_SCATTERED = 12_000  # More points only hide each other.


class Side(NamedTuple):
    """The heat map's rows, or its columns."""

    role: str
    of: int
    ranks: list[int]
    molecules: list[Molecule]


class Grid(NamedTuple):
    rows: Side
    columns: Side
    keys: np.ndarray  # 0 where the pool has no such candidate.
    marks: dict[str, list[tuple[int, int]]]  # The cells in each state.
    hidden: int  # Candidates whose mark falls outside.
    shared: bool


class Landscape(NamedTuple):
    screened: int
    searched: bool  # Too many to score them all.
    grid: Grid | None
    scattered: list[int]
    estimates: dict[int, Estimate]
    unproposable: set[int]
    top: dict[str, list[TopMonomer]]


def landscape(ranking: Ranking) -> Landscape | str:
    notebook, pool, numbers = ranking.forecast.notebook, ranking.forecast.pool, ranking.forecast.numbers
    if not len(numbers):
        return f"No {pool.noun} here can be proposed, so there is nothing to rank."
    touched = [*notebook.pending, *(one.number for one in notebook.ranking()), *sorted(notebook.failed)]
    marked = np.array(thinned([*dict.fromkeys([*touched, *sorted(notebook.measured)])]), dtype=int)
    marked, means = marked[np.isin(marked, numbers)], ranking.monomer_means(numbers)
    if searched := ranking.is_searched(numbers):
        best = ranking.best(numbers, top=MOST_SCATTERED // 10)
        scattered, order = np.append(best, sampled(numbers, MOST_SCATTERED - len(best))), numbers
    else:
        order = ranking.best(numbers)
        scattered = order[thinned(range(len(order)), MOST_SCATTERED)]
    scattered, grid = ranking.best(np.union1d(scattered, marked)), _grid(notebook, order, means, touched)
    shown = np.union1d(scattered, grid.keys[grid.keys > 0] if grid else scattered)
    estimates = dict(zip(shown.tolist(), ranking.estimates(shown), strict=True))
    # These are not ranked, but leaving out their cells would break the heat map into a lattice.
    unranked = set(shown[~np.isin(shown, numbers)].tolist())
    top = {role: some for role, some in top_monomers(pool, means).items() if len(some) > 1}
    return Landscape(len(numbers), searched, grid, scattered.tolist(), estimates, unranked, top)


def _grid(
    notebook: Notebook, ranked: np.ndarray, means: dict[str, dict[int, float]], touched: list[int]
) -> Grid | None:
    """Over the two roles with the most molecules. A cell that several candidates share shows their first."""
    pool, roles = notebook.pool, notebook.problem.roles
    slots = sorted(sorted(range(len(roles)), key=lambda slot: -len(means[roles[slot]]))[:2])
    if len(slots) < 2 or min(len(means[roles[slot]]) for slot in slots) < 2:
        return None
    wanted = pool.positions(np.array(touched, dtype=int))
    sides, places = [], []
    for slot in slots:
        order = np.array(list(means[roles[slot]]))
        ranks = _ranks_shown(order, wanted[:, slot])
        place = np.full(len(pool.by_role[roles[slot]]) + 1, -1)  # The last is for other linkages.
        place[order[ranks]] = np.arange(len(ranks))
        places.append(place)
        molecules = [pool.molecule(pool.by_role[roles[slot]][position]) for position in order[ranks]]
        sides.append(Side(roles[slot], len(order), (ranks + 1).tolist(), molecules))

    def located(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        positions = pool.positions(numbers)
        rows, columns = (place[positions[:, slot]] for place, slot in zip(places, slots, strict=True))
        inside = (rows >= 0) & (columns >= 0)
        return numbers[inside], rows[inside], columns[inside]

    on_axis = {(side.role, one.smiles) for side in sides for one in side.molecules}
    holds = np.array([(one.role, one.smiles) in on_axis for one in pool.monomers])
    ranked = ranked[holds[pool.indices(ranked)].any(axis=1)]
    if not len(located(ranked)[0]):
        return None
    numbers, rows, columns = located(np.append(ranked, np.flatnonzero(~pool.proposable()) + 1))
    keys = np.zeros([len(side.ranks) for side in sides], dtype=int)
    cells, best = np.unique(rows * keys.shape[1] + columns, return_index=True)
    keys.flat[cells] = numbers[best]
    marks, hidden = {}, 0
    tried, failed = notebook.measured, notebook.failed - notebook.measured
    for state, members in {"measured": tried, "pending": set(notebook.pending), "failed": failed}.items():
        inside, rows, columns = located(np.array(sorted(members), dtype=int))
        marks[state] = sorted({*zip(rows.tolist(), columns.tolist(), strict=True)})
        hidden += len(members) - len(inside)
    return Grid(sides[0], sides[1], keys, marks, hidden, shared=len(cells) < len(numbers))


def _ranks_shown(order: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Indices into `order`: a third from its top, up to a third that were used, the rest evenly spaced."""
    if len(order) <= MOST_SIDE:
        return np.arange(len(order))
    third = MOST_SIDE // 3
    rank_of = {position: rank for rank, position in enumerate(order.tolist())}
    used = dict.fromkeys(rank for position in wanted.tolist() if (rank := rank_of.get(position, 0)) >= third)
    kept = [*range(third), *list(used)[:third]]
    rest = np.setdiff1d(np.arange(len(order)), kept)
    return np.union1d(kept, rest[np.linspace(0, len(rest) - 1, MOST_SIDE - len(kept)).astype(int)])
