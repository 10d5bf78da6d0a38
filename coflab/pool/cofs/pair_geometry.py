"""The estimated pore width and misfit of each COF in a library."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from coflab.chem.chemical_rules import MOST_MISFIT
from coflab.chem.crystal import arms
from coflab.chem.linking.linkages import NITRILE, UNIT
from coflab.db.rows import Monomer

CHUNK = 100_000  # Pairs at a time, to bound memory.


class PairGeometry:
    """Takes COFs as (n, w) indices into the pool's monomers, which are given role by role.

    A result is NaN for a drawn unit, and for monomers that form no flat net.
    """

    def __init__(self, by_role: Mapping[str, Sequence[Monomer]]) -> None:
        rows: list[arms.Arms] = []
        for role, monomers in by_role.items():
            smiles = [monomer.smiles for monomer in monomers]
            rows += [arms.NO_ARMS] * len(smiles) if role == UNIT else arms.stored_arms(smiles)
        roles = np.array([role for role, monomers in by_role.items() for _ in monomers])
        self._roles = np.unique(roles, return_inverse=True)[1]
        self._links_to_itself = roles == NITRILE
        self._ring = len(rows)
        rows.append(arms.triazine_ring() if NITRILE in by_role else arms.NO_ARMS)
        self._arms = np.array(rows, dtype=np.float32).T  # (fields, monomers)
        # Misfit depends on angles alone, and few monomers differ in those. So it is looked up in a table.
        angles = [arms.Arms(row.arms, 0, 0, row.bend, row.spread) for row in rows]
        sorts, self._sorts = np.unique(np.nan_to_num(angles).round(), axis=0, return_inverse=True)
        self._misfits = arms.misfit(sorts.T[:, :, None], sorts.T[:, None, :]).astype(np.float32)

    def misfits(self, indices: np.ndarray) -> np.ndarray:
        """Return (n,) by how many degrees each link is off what the net needs. A mixture has its worst."""
        return self._by_pair(lambda a, b: self._misfits[self._sorts[a], self._sorts[b]], np.maximum, indices)

    def cannot_close(self, indices: np.ndarray) -> np.ndarray:
        """Return (n,) whether each COF's misfit is more than its links can take up."""
        return self.misfits(indices) > MOST_MISFIT

    def pore_widths(self, indices: np.ndarray) -> np.ndarray:
        """Return (n,) the widest pore in nm, or NaN if the net cannot close. A mixture has the mean."""

        def width(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            return arms.pore_width(self._arms[:, first], self._arms[:, second])

        widths = np.empty(len(indices))
        for start in range(0, len(indices), CHUNK):
            chunk = indices[start : start + CHUNK]
            widths[start : start + CHUNK] = self._by_pair(width, lambda a, b: (a + b) / 2, chunk)
        return np.where(self.cannot_close(indices), np.nan, widths.round(2))

    def _by_pair(
        self,
        measure: Callable[[np.ndarray, np.ndarray], np.ndarray],
        merge: Callable[[np.ndarray, np.ndarray], np.ndarray],
        indices: np.ndarray,
    ) -> np.ndarray:
        """Return (n,) the `measure` of each COF's pair, or the `merge` of those of a mixture's two pairs."""
        first, middle, last = indices[:, 0], indices[:, 1], indices[:, -1]
        is_alone = self._links_to_itself[first]
        found = measure(first, np.where(is_alone, self._ring, last))
        mixed = np.flatnonzero((middle != last) | is_alone)
        partner = np.where(self._roles[middle[mixed]] == self._roles[last[mixed]], first[mixed], last[mixed])
        found[mixed] = merge(
            found[mixed], measure(middle[mixed], np.where(is_alone[mixed], self._ring, partner))
        )
        return found
