"""A t-SNE map of the pool (van der Maaten and Hinton, 2008).

The map is made from a fixed sample and the literature, and this lab's candidates are placed on it afterwards.
So it stays the same from round to round, and is computed once.
"""

from functools import partial
from hashlib import sha256
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from coflab.arrays import Rows, Space
from coflab.cache import Arrays, cached
from coflab.loop.dossier.roster import Roster, thinned
from coflab.loop.predictions.forecast import Forecast
from coflab.surrogate.similarity import squared_distances

SAMPLE, MOST_OUTSIDE = 800, 400  # t-SNE takes a few seconds for this many.
FEWEST = 12  # Fewer points than this have no neighbourhoods to show.
PERPLEXITY = 30
# The angle is Barnes–Hut's, at the coarse end of its usual range, for speed.
SETTINGS = {"max_iter": 450, "angle": 0.8, "init": "random", "random_state": 0}
NEIGHBOURS, PLACING_STEPS = 10, 20
REACH = 0.3  # Of the map's standard deviation: neighbours further apart than this hardly pull.

Place = tuple[float, float, int]  # x, y and the key.


class ChemicalMap(NamedTuple):
    library: list[Place]
    literature: list[tuple[Place, str]]  # Each with its source.
    own: list[Place]
    of: int  # How many `library` is a sample of, and likewise for the literature.
    outside_of: int


def chemical_map(forecast: Forecast, roster: Roster) -> ChemicalMap | str:
    notebook, encoding = forecast.notebook, forecast.encoding
    ranked = [one.number for one in notebook.ranking()]
    own = thinned(
        [*dict.fromkeys([*notebook.pending, *ranked, *sorted(notebook.measured | notebook.failed)])]
    )
    outside = {encoding.structure(r.sample): r.sample for r in notebook.instructive if r.sample.source}
    papers = thinned(list(outside.values()), MOST_OUTSIDE)
    numbers = forecast.numbers
    if len(numbers) < FEWEST:
        return f"A map needs at least {FEWEST} candidates, and this pool has {len(numbers)}."
    if len(own) + len(papers) < 2:
        return "Waiting for a first round, or two results, to place on the map."
    sample = np.sort(np.random.default_rng(0).permutation(numbers)[:SAMPLE])
    mapped = encoding.rows(sample)
    if papers:
        mapped += encoding.sample_rows(papers, [notebook.standard] * len(papers))
    distances = _distances(encoding.space, mapped, mapped)
    if not distances.any():
        return "These candidates all have the same fragments, so a map would be one point."
    key = [version("scikit-learn"), f"{PERPLEXITY} {SETTINGS}", sha256(distances.tobytes()).hexdigest()]
    for _ in forecast.track([key], "Mapping the candidates"):
        places = cached("t-sne", key, partial(_embed, distances))["places"]
    own_places = _placed(_distances(encoding.space, encoding.rows(np.array(own, dtype=int)), mapped), places)
    points = _places([*sample.tolist(), *map(roster.admit, papers)], places)
    cited = list(zip(points[len(sample) :], (one.doi or one.source for one in papers), strict=True))
    return ChemicalMap(points[: len(sample)], cited, _places(own, own_places), len(numbers), len(outside))


def _places(keys: list[int], places: np.ndarray) -> list[Place]:
    return [(x, y, key) for key, (x, y) in zip(keys, places.tolist(), strict=True)]


def _distances(space: Space, these: Rows, those: Rows) -> np.ndarray:
    """(n, n') between the square roots of the fragment counts, at unit length, and any other settings."""
    squared = np.zeros((len(these), len(those)))
    molecules = [
        (slot, one.fragments) for slot, one in enumerate(space.components) if one.fragments is not None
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
    """(n, 2) where its neighbours' attraction draws each new point, starting at the nearest.

    A plain mean of the neighbours' places could fall in the void between two clusters.
    """
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS]
    likeness = (np.take_along_axis(distances, nearest, axis=1) + 1e-6) ** -4
    anchors = places[nearest]
    placed = anchors[:, 0]
    for _ in range(PLACING_STEPS):
        pull = likeness / (1 + ((anchors - placed[:, None]) ** 2).sum(axis=2) / (REACH * places.std()) ** 2)
        placed = (pull[..., None] * anchors).sum(axis=1) / pull.sum(axis=1, keepdims=True)
    return placed
