"""Today's predictions over the whole pool, and a t-SNE map of it (van der Maaten and Hinton, 2008).

The map is made from a fixed sample and any literature from outside the pool. Other candidates are placed on
it afterwards, so it stays the same from round to round, and is computed once.
"""

from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from itertools import compress
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array

from coflab.acquisition.shortlist import is_large
from coflab.arrays import Rows, Space, slices
from coflab.cache import Arrays, cached
from coflab.domain.records import Sample
from coflab.loop.outputs.model_outputs import TopMonomer
from coflab.loop.predict.ranking import Ranking, sampled, top_monomers
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.training.forecast import ESTIMATES, Forecast
from coflab.pool.base import Pool
from coflab.pool.candidates import Component, Molecule
from coflab.surrogate.similarity import squared_distances

Item = TypeVar("Item")
MOST_POINTS = 2000  # Of one kind in one figure: any more only hide each other.

# The heat map, and the plot of mean against deviation.
MOST_SIDE = 170  # Rows or columns of the heat map: with more, a cell is too small to point at.
MOST_SCATTERED = 12_000  # More points only hide each other.
# An interval takes work that grows with the square of the values. Past so many, a page shows fewer intervals.
MANY_VALUES, FEWER_SCATTERED, FEWER_MARKED = 1000, 1500, 750

# The t-SNE map.
SAMPLE = 800  # With the literature, t-SNE takes a few seconds for this many.
MOST_OUTSIDE = 400
FEWEST = 12  # Fewer points than this have no neighbourhoods to show.
PERPLEXITY = 30
# The angle is Barnes–Hut's, at the coarse end of its usual range, for speed.
SETTINGS = {"max_iter": 450, "angle": 0.8, "init": "random", "random_state": 0}
NEIGHBOURS = 10
PLACING_STEPS = 20
PLACED_AT_A_TIME = 400  # Each has a distance to every mapped point.
PULL_WIDTH = 0.3  # Of the map's standard deviation: neighbours further apart than this hardly pull.

Place = tuple[float, float, int]  # x, y and the key.


class Roster:
    """Names the candidates of a report by integer keys, and lists their molecules.

    A candidate's key is its number, and another lab's material has a key below 0. The hover text covers a
    whole library, so no `Candidate` is built just to name one.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._outsiders: dict[int, tuple[str, tuple[int, ...]]] = {}  # Each one's name and parts.
        self.molecules = [pool.molecule(monomer) for monomer in pool.monomers]
        self.index = {
            (molecule.role, molecule.smiles): index for index, molecule in enumerate(self.molecules)
        }

    def name(self, key: int) -> str:
        """Return the id, followed by whatever the drawings of the molecules do not show."""
        if key < 0:
            return self._outsiders[key][0]
        return " ".join([self._pool.label(key), *self._pool.distinctions(key)])

    def parts(self, key: int) -> tuple[int, ...]:
        """Return a candidate's molecules, as indices into `molecules`."""
        if key < 0:
            return self._outsiders[key][1]
        return tuple(dict.fromkeys(self._pool.indices(np.array([key]))[0].tolist()))

    def parts_of(self, keys: np.ndarray) -> np.ndarray:
        """Return (n, w) the `parts` of many keys at once. A candidate with fewer than w has some twice."""
        found = self._pool.indices(np.maximum(keys, 1))
        spare = max([0, *(len(parts) - found.shape[1] for _, parts in self._outsiders.values())])
        found = np.pad(found, [(0, 0), (0, spare)], "edge")
        for row in np.flatnonzero(keys < 0):
            found[row] = np.resize(self.parts(keys[row]), found.shape[1])
        return found

    def settings(self, key: int) -> dict[str, float]:
        """Return a candidate's numeric inputs, by column."""
        return dict(zip(self._pool.problem.numeric, self._pool.settings(np.array([key]))[0], strict=True))

    def labels(self, key: int) -> dict[str, str]:
        """Return a candidate's categorical inputs, by column."""
        return {name: some[0] for name, some in self._pool.categories(np.array([key])).items()}

    def made_of(self, key: int) -> list[Molecule]:
        """Return a candidate's distinct molecules."""
        return [self.molecules[index] for index in self.parts(key)]

    def admit(self, sample: Sample) -> int:
        """Return the key of another lab's material, adding it to the roster if it is not in the pool."""
        if sample.candidate:
            return sample.candidate
        parts = self._pool.subject(sample).components or (Component("repeat unit", sample.unit),)
        self.molecules += [Molecule("", role, "", "", str(smiles), 0) for role, smiles in parts]
        end = len(self.molecules)
        self._outsiders[-end] = sample.name or "Not in the library", tuple(range(end - len(parts), end))
        return -end


def thinned(ranked: Sequence[Item], most: int = MOST_POINTS) -> list[Item]:
    """Return at most `most` items: a tenth of them from the top, and the others evenly from the rest."""
    if len(ranked) <= most:
        return list(ranked)
    top = most // 10
    return [*ranked[:top], *(ranked[i] for i in np.linspace(top, len(ranked) - 1, most - top).astype(int))]


class ChemicalMap(NamedTuple):
    """The places of a sample of the pool, the literature and this lab's candidates on a t-SNE map."""

    library: list[Place]
    literature: list[tuple[Place, str]]  # Each with its source.
    own: list[Place]
    of: int  # How many candidates `library` is a sample of.
    outside_of: int  # How many materials `literature` is a sample of.


def chemical_map(forecast: Forecast, roster: Roster) -> ChemicalMap | str:
    """Return the t-SNE map, or a sentence that says why there is none yet."""
    snapshot, encoding = forecast.snapshot, forecast.encoding
    ranked = [mean.number for mean in snapshot.ranking()]
    touched = [*snapshot.pending, *ranked, *sorted(snapshot.measured | snapshot.failed)]
    own = thinned(list(dict.fromkeys(touched)))
    published = [record.sample for record in snapshot.instructive if record.sample.source]
    outside = {encoding.structure(sample): sample for sample in published}
    papers = thinned(list(outside.values()), MOST_OUTSIDE)
    numbers = forecast.numbers
    if len(numbers) < FEWEST:
        return f"A map needs at least {FEWEST} candidates, and this pool has {len(numbers)}."
    if len(own) + len(papers) < 2:
        return "Waiting for a first round, or two results, to place on the map."
    sample = np.sort(np.random.default_rng(0).permutation(numbers)[:SAMPLE])
    mapped = encoding.rows(sample)
    # The sample stands for the pool, so only materials from outside it need room of their own on the map.
    in_pool = np.isin([paper.candidate or 0 for paper in papers], numbers)
    known, strangers = list(compress(papers, in_pool)), list(compress(papers, ~in_pool))
    if strangers:
        mapped += encoding.sample_rows(strangers, [snapshot.standard] * len(strangers))
    distances = _distances(encoding.space, mapped, mapped)
    if not distances.any():
        return "These candidates all have the same fragments, so a map would be one point."
    key = [version("scikit-learn"), f"{PERPLEXITY} {SETTINGS}", sha256(distances.data).hexdigest()]
    for _ in forecast.track([key], "Mapping the candidates"):
        places = cached("t-sne", key, partial(_embed, distances))["places"]
    further = [*map(roster.admit, known), *own]
    rows = encoding.rows(np.array(further, dtype=int))
    placed = [
        _placed(_distances(encoding.space, rows[some], mapped), places)
        for some in slices(len(further), PLACED_AT_A_TIME)
    ]
    keys = [*sample.tolist(), *map(roster.admit, strangers), *further]
    points = _places(keys, np.vstack([places, *placed]))
    end = len(sample) + len(papers)
    sources = [paper.doi or paper.source for paper in strangers + known]
    return ChemicalMap(
        library=points[: len(sample)],
        literature=list(zip(points[len(sample) : end], sources, strict=True)),
        own=points[end:],
        of=len(numbers),
        outside_of=len(outside),
    )


def _places(keys: list[int], places: np.ndarray) -> list[Place]:
    return [(x, y, key) for key, (x, y) in zip(keys, places.tolist(), strict=True)]


def _distances(space: Space, these: Rows, those: Rows) -> np.ndarray:
    """Return the (n, n') distances between two sets of rows.

    Molecules are compared by the square roots of their fragment counts, scaled to unit length. Any other
    inputs are scaled by their range.
    """
    squared = np.zeros((len(these), len(those)))
    molecules = [
        (slot, part.fragments) for slot, part in enumerate(space.components) if part.fragments is not None
    ]

    def directions(rows: Rows) -> csr_array:
        counts = csr_array(sum(fragments[rows.parts[:, slot]] for slot, fragments in molecules))
        return csr_array(counts / np.maximum(counts.sum(axis=1), 1e-9)[:, None]).sqrt()

    if molecules:
        squared += 2 - 2 * (directions(these) @ directions(those).T).toarray()
    for slot, component in enumerate(space.components):
        if component.fragments is None and (span := np.ptp(component.span or component.descriptors)):
            scaled = (component.descriptors - component.descriptors.min()) / span / len(space.components)
            squared += squared_distances(scaled[these.parts[:, slot]], scaled[those.parts[:, slot]])
    return np.sqrt(np.maximum(squared.round(9), 0))


def _embed(distances: np.ndarray) -> Arrays:
    from sklearn.manifold import TSNE

    perplexity = min(PERPLEXITY, (len(distances) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, metric="precomputed", **SETTINGS)
    return {"places": tsne.fit_transform(distances).astype(float)}


def _placed(distances: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return the (n, 2) places of new points, from their (n, m) distances to the m that are mapped.

    Each starts at its nearest neighbour and moves to where its neighbours pull it. A plain mean of their
    places could fall in the void between two clusters.
    """
    nearest = np.argpartition(distances, [0, NEIGHBOURS], axis=1)[:, :NEIGHBOURS]  # The very nearest first.
    likeness = (np.take_along_axis(distances, nearest, axis=1) + 1e-6) ** -4
    anchors = places[nearest]
    placed = anchors[:, 0]
    for _ in range(PLACING_STEPS):
        squared = ((anchors - placed[:, None]) ** 2).sum(axis=2)
        pull = likeness / (1 + squared / (PULL_WIDTH * places.std()) ** 2)
        placed = (pull[..., None] * anchors).sum(axis=1) / pull.sum(axis=1, keepdims=True)
    return placed


class Side(NamedTuple):
    """The heat map's rows, or its columns: the molecules of one role, best first."""

    role: str
    of: int  # How many molecules the role has, shown or not.
    ranks: list[int]  # Of those that are shown, from 1.
    molecules: list[Molecule]


class Grid(NamedTuple):
    """The cells of the heat map."""

    rows: Side
    columns: Side
    keys: np.ndarray  # (rows, columns), with 0 where the pool has no such candidate.
    predicted: np.ndarray  # (rows, columns), with NaN there.
    marks: dict[str, list[tuple[int, int]]]  # The (row, column) of the cells in each state.
    hidden: int  # How many tried or pending candidates fall outside the grid.
    shared: bool  # Whether any cell stands for several candidates.


class Landscape(NamedTuple):
    """The current predictions over the pool, cut down to what the figures can show."""

    screened: int  # How many candidates can be proposed.
    searched: bool  # They were too many to score, so the best were searched for.
    grid: Grid | None
    scattered: np.ndarray  # The keys for the plot of mean against deviation, best first.
    shown: np.ndarray  # (n,) the keys that have estimates, in rising order: those, and the grid's.
    is_partial: bool  # The rest of the grid was left out of `shown`, and has only its predictions.
    estimates: dict[str, np.ndarray]  # Each of `ESTIMATES`, (n,) for those.
    unproposable: set[int]  # The cells that are shown, but never proposed.
    top: dict[str, list[TopMonomer]]  # The best monomers in each role.

    def estimated(self, keys: np.ndarray, *names: str) -> list[np.ndarray]:
        """Return each of these `ESTIMATES` for the (n,) keys, which must be among those `shown`."""
        at = np.searchsorted(self.shown, keys)
        return [self.estimates[name][at] for name in names]


def landscape(forecast: Forecast, *, for_tables: bool) -> Landscape | str:
    """Return the predictions over the pool, or a sentence that says why there are none.

    With `for_tables`, every cell of the grid gets an interval, however long that takes.
    """
    snapshot, pool, numbers = forecast.snapshot, forecast.pool, forecast.numbers
    if not len(numbers):
        return _nothing_to_rank(pool)
    is_sparing = not for_tables and len(forecast.model.data) > MANY_VALUES
    if is_sparing:
        most, most_marked = FEWER_SCATTERED, FEWER_MARKED
    else:
        most, most_marked = MOST_SCATTERED, MOST_POINTS
    tried = list(dict.fromkeys([*_touched(snapshot), *sorted(snapshot.measured)]))
    marked = np.array(thinned(tried, most_marked), dtype=int)
    marked = marked[np.isin(marked, numbers)]
    ranking = Ranking(forecast, numbers, all_intervals=not (is_sparing or is_large(len(numbers))))
    means = ranking.monomer_means(numbers)
    if searched := ranking.is_searched(numbers):
        best = ranking.best(numbers, top=most // 10)
        scattered = np.append(best, sampled(numbers, most - len(best)))
    else:
        scattered = ranking.best(numbers)[thinned(range(len(numbers)), most)]
    scattered = ranking.best(np.union1d(scattered, marked))
    grid = _grid(ranking, means)
    cells = scattered
    if grid:
        cells = grid.keys[grid.keys > 0]
    if is_sparing:
        shown = np.unique(scattered)
    else:
        shown = np.union1d(scattered, cells)
    # These are not ranked, but leaving out their cells would break the heat map into a lattice.
    unranked = set(cells[~np.isin(cells, numbers)].tolist())
    top = {role: some for role, some in top_monomers(pool, means).items() if len(some) > 1}
    return Landscape(
        screened=len(numbers),
        searched=searched,
        grid=grid,
        scattered=scattered,
        shown=shown,
        is_partial=not np.isin(cells, shown).all(),
        estimates={name: ranking.predicted(shown, name) for name in ESTIMATES},
        unproposable=unranked,
        top=top,
    )


def heat_map_grid(ranking: Ranking) -> Grid | str:
    """Return only the landscape's grid, which needs no intervals, or else why there is none."""
    numbers = ranking.forecast.numbers
    if not len(numbers):
        return _nothing_to_rank(ranking.forecast.pool)
    grid = _grid(ranking, ranking.monomer_means(numbers))
    return grid or "A heat map needs two columns of molecules, with several in each."


def _nothing_to_rank(pool: Pool) -> str:
    return f"No {pool.noun} here can be proposed, so there is nothing to rank."


def _touched(snapshot: Snapshot) -> list[int]:
    """Return the pending candidates, then the measured ones from the best, and then those that failed."""
    return [*snapshot.pending, *(mean.number for mean in snapshot.ranking()), *sorted(snapshot.failed)]


def _grid(ranking: Ranking, means: dict[str, dict[int, float]]) -> Grid | None:
    """Lay out the two roles with the most molecules. A shared cell shows the first of its candidates."""
    snapshot = ranking.forecast.snapshot
    pool, roles = snapshot.pool, snapshot.problem.roles
    largest_first = sorted(range(len(roles)), key=lambda slot: -len(means[roles[slot]]))
    slots = sorted(largest_first[:2])
    if len(slots) < 2 or min(len(means[roles[slot]]) for slot in slots) < 2:
        return None
    tried_positions = pool.positions(np.array(_touched(snapshot), dtype=int))
    sides, places = [], []
    for slot in slots:
        order = np.array(list(means[roles[slot]]))
        ranks = _ranks_shown(order, tried_positions[:, slot])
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

    on_axis = {(side.role, molecule.smiles) for side in sides for molecule in side.molecules}
    holds = np.array([(molecule.role, molecule.smiles) in on_axis for molecule in pool.monomers])
    ranked = ranking.forecast.numbers
    if not ranking.is_searched(ranked):
        ranked = ranking.best(ranked)
    ranked = ranked[holds[pool.indices(ranked)].any(axis=1)]
    if not len(located(ranked)[0]):
        return None
    numbers, rows, columns = located(np.append(ranked, np.flatnonzero(~pool.proposable()) + 1))
    keys = np.zeros([len(side.ranks) for side in sides], dtype=int)
    cells, best = np.unique(rows * keys.shape[1] + columns, return_index=True)
    keys.flat[cells] = numbers[best]
    predicted = np.full(keys.shape, np.nan)
    predicted.flat[cells] = ranking.predicted(numbers[best])
    marks = {}
    hidden = 0
    tried, failed = snapshot.measured, snapshot.failed - snapshot.measured
    for state, members in {"measured": tried, "pending": set(snapshot.pending), "failed": failed}.items():
        inside, rows, columns = located(np.array(sorted(members), dtype=int))
        marks[state] = sorted({*zip(rows.tolist(), columns.tolist(), strict=True)})
        hidden += len(members) - len(inside)
    return Grid(
        rows=sides[0],
        columns=sides[1],
        keys=keys,
        predicted=predicted,
        marks=marks,
        hidden=hidden,
        shared=len(cells) < len(numbers),
    )


def _ranks_shown(order: np.ndarray, tried_positions: np.ndarray) -> np.ndarray:
    """Return indices into `order`: a third from its top, up to a third that were tried, the rest evenly."""
    if len(order) <= MOST_SIDE:
        return np.arange(len(order))
    third = MOST_SIDE // 3
    rank_of = {position: rank for rank, position in enumerate(order.tolist())}
    tried_ranks = [rank_of.get(position, 0) for position in tried_positions.tolist()]
    used = dict.fromkeys(rank for rank in tried_ranks if rank >= third)
    kept = [*range(third), *list(used)[:third]]
    rest = np.setdiff1d(np.arange(len(order)), kept)
    return np.union1d(kept, rest[np.linspace(0, len(rest) - 1, MOST_SIDE - len(kept)).astype(int)])
