"""The candidates and molecules that a report mentions, each described once."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np

from coflab.db.rows import Sample
from coflab.loop.notebook import Notebook

Item = TypeVar("Item")
MOST_POINTS = 2000  # Of one kind in one figure: any more only hide each other.


class Roster:
    """A candidate's key is its number. Another lab's material has a key below 0."""

    def __init__(self, notebook: Notebook) -> None:
        self._pool = pool = notebook.pool
        self._starts = [0, *accumulate(map(len, pool.by_role.values()))][:-1]
        self.molecules = [
            {"role": m.role, "smiles": m.smiles, "name": m.name}
            | {"label": m.abbreviation or m.name or pool.monomer_id(m), "id": pool.monomer_id(m)}
            for m in pool.monomers
        ]
        self.candidates: dict[int, dict[str, Any]] = {}

    def mention(self, numbers: Sequence[int] | np.ndarray) -> None:
        pool = self._pool
        new = np.setdiff1d(np.asarray(numbers, dtype=int), [0, *self.candidates])
        parts = pool.positions(new) + np.array(self._starts, dtype=int)
        for number, molecules in zip(new.tolist(), parts.tolist(), strict=True):
            details = pool.details(number) if pool.setup.numeric else {}
            settings = ", ".join(f"{column} {value:g}" for column, value in details.items())
            self.candidates[number] = {"id": pool.label(number), "parts": molecules, "settings": settings}

    def molecule(self, slot: int, position: int) -> int:
        """The index in `molecules`."""
        return self._starts[slot] + int(position)

    def outsider(self, sample: Sample) -> int:
        """The key of another lab's material."""
        if sample.candidate:
            self.mention([sample.candidate])
            return sample.candidate
        given = {"amine": sample.amine, "aldehyde": sample.aldehyde}
        parts = []
        for role, smiles in ({"repeat unit": sample.unit} if sample.unit else given).items():
            parts.append(len(self.molecules))
            self.molecules.append({"role": role, "smiles": smiles, "name": "", "label": role, "id": ""})
        key = -len(self.molecules)
        self.candidates[key] = {"id": sample.name or "Not in the library", "parts": parts, "settings": ""}
        return key


def thinned(ranked: Sequence[Item], most: int = MOST_POINTS) -> list[Item]:
    """At most `most`: a tenth from the top, and the others evenly from the rest."""
    if len(ranked) <= most:
        return list(ranked)
    top = most // 10
    return [*ranked[:top], *(ranked[i] for i in np.linspace(top, len(ranked) - 1, most - top).astype(int))]
