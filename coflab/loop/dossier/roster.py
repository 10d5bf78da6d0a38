"""The candidates that a report mentions, by key, and the molecules that it draws, by index."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from coflab.db.records import Sample
from coflab.pool.base import Pool
from coflab.pool.candidates import Component, Molecule

Item = TypeVar("Item")
MOST_POINTS = 2000  # Of one kind in one figure: any more only hide each other.


class Roster:
    """A candidate's key is its number. Another lab's material has a key below 0.

    The hover mentions a whole library, so no `Candidate` is built just to name one.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._outsiders: dict[int, tuple[str, list[int]]] = {}  # Each one's name and parts.
        self.molecules = [pool.molecule(monomer) for monomer in pool.monomers]
        self.index = {(one.role, one.smiles): index for index, one in enumerate(self.molecules)}

    def name(self, key: int) -> str:
        """The id, and what the molecules that are drawn beside it do not say."""
        if key < 0:
            return self._outsiders[key][0]
        return " ".join([self._pool.label(key), *self._pool.distinctions(key)])

    def parts(self, key: int) -> list[int]:
        """Indices into `molecules`."""
        return self.parts_of([key])[0]

    def parts_of(self, keys: Sequence[int]) -> list[list[int]]:
        ours = iter(self._pool.indices(np.array([key for key in keys if key > 0], dtype=int)).tolist())
        return [list(dict.fromkeys(next(ours))) if key > 0 else self._outsiders[key][1] for key in keys]

    def settings(self, key: int) -> dict[str, float]:
        return dict(zip(self._pool.problem.numeric, self._pool.settings(np.array([key]))[0], strict=True))

    def labels(self, key: int) -> dict[str, str]:
        return {name: some[0] for name, some in self._pool.categories(np.array([key])).items()}

    def made_of(self, key: int) -> list[Molecule]:
        return [self.molecules[index] for index in self.parts(key)]

    def admit(self, sample: Sample) -> int:
        """The key of another lab's material."""
        if sample.candidate:
            return sample.candidate
        parts = self._pool.subject(sample).components or (Component("repeat unit", sample.unit),)
        self.molecules += [Molecule("", role, "", "", str(smiles), 0) for role, smiles in parts]
        end = len(self.molecules)
        self._outsiders[-end] = sample.name or "Not in the library", list(range(end - len(parts), end))
        return -end


def thinned(ranked: Sequence[Item], most: int = MOST_POINTS) -> list[Item]:
    """At most `most`: a tenth from the top, and the others evenly from the rest."""
    if len(ranked) <= most:
        return list(ranked)
    top = most // 10
    return [*ranked[:top], *(ranked[i] for i in np.linspace(top, len(ranked) - 1, most - top).astype(int))]
