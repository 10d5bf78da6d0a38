"""The estimated pore width and misfit of each COF in a library."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from coflab.chem.chemical_rules import MOST_MISFIT
from coflab.chem.crystal import arms
from coflab.chem.feature_cache import for_all
from coflab.chem.linkages import NITRILE, UNIT
from coflab.db.rows import Monomer

CHUNK = 100_000  # Pairs at a time, to bound memory.


class _Tables(NamedTuple):
    """The monomers' arms. Misfit depends on angles alone, and few monomers differ in those."""

    measured: np.ndarray  # (monomers, fields) rows of `Arms`
    is_unmeasured: np.ndarray  # (monomers,)
    classes: np.ndarray  # (monomers,) each one's class, by its angles
    misfits: np.ndarray  # (classes, classes)

    @classmethod
    def of(cls, measured: np.ndarray, is_unmeasured: np.ndarray) -> "_Tables":
        """Group the monomers by their angles, and work out the misfit of each pair of classes."""
        angles = measured * np.isin(arms.Arms._fields, ["arms", "bend", "spread"])
        distinct, classes = np.unique(np.nan_to_num(angles).round(), axis=0, return_inverse=True)
        misfits = arms.misfit(distinct.T[:, :, None], distinct.T[:, None, :])
        return cls(measured, is_unmeasured, classes, misfits.astype(np.float32))


class PairGeometry:
    """Takes COFs as (n, w) indices into the pool's monomers, which are given role by role.

    A result is NaN for a drawn unit, and for monomers that form no flat net.

    Measuring a monomer takes longer than all its other features. So in a library that is too large to be
    scored whole, that is done `on_demand`: only for the monomers of the COFs that are asked about.
    """

    def __init__(self, by_role: Mapping[str, Sequence[Monomer]], *, on_demand: bool = False) -> None:
        self._smiles = [monomer.smiles for monomers in by_role.values() for monomer in monomers]
        roles = np.array([role for role, monomers in by_role.items() for _ in monomers])
        self._roles = np.unique(roles, return_inverse=True)[1]
        self._links_to_itself = roles == NITRILE
        self._ring = len(roles)
        key = [str(on_demand), *roles, *self._smiles]
        measured = for_all("library-arms", key, lambda: {"arms": _measure(by_role, on_demand=on_demand)})
        self._tables = _Tables.of(measured["arms"], (roles != UNIT) & on_demand)

    def misfits(self, indices: np.ndarray) -> np.ndarray:
        """Return (n,) by how many degrees each link is off what the net needs. A mixture has its worst."""
        *_, classes, misfits = self._tables_for(indices)
        return self._by_pair(lambda a, b: misfits[classes[a], classes[b]], np.maximum, indices)

    def cannot_close(self, indices: np.ndarray) -> np.ndarray:
        """Return (n,) whether each COF's misfit is more than its links can take up."""
        return self.misfits(indices) > MOST_MISFIT

    def pore_widths(self, indices: np.ndarray) -> np.ndarray:
        """Return (n,) the widest pore in nm, or NaN if the net cannot close. A mixture has the mean."""
        measured = self._tables_for(indices).measured.astype(np.float32).T

        def width(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            return arms.pore_width(measured[:, first], measured[:, second])

        widths = np.empty(len(indices))
        for start in range(0, len(indices), CHUNK):
            chunk = indices[start : start + CHUNK]
            widths[start : start + CHUNK] = self._by_pair(width, lambda a, b: (a + b) / 2, chunk)
        return np.where(self.cannot_close(indices), np.nan, widths.round(2))

    def _tables_for(self, indices: np.ndarray) -> _Tables:
        """Return the tables, once every monomer of these COFs is in them."""
        tables = self._tables
        if len(lacking := np.unique(indices[tables.is_unmeasured[indices]])):
            from coflab.chem.crystal.blocks import stored_arms

            measured, is_unmeasured = tables.measured.copy(), tables.is_unmeasured.copy()
            smiles = [self._smiles[index] for index in lacking.tolist()]
            measured[lacking] = stored_arms(smiles, is_whole_list=False)
            is_unmeasured[lacking] = False
            # In one assignment, since the pages' threads share a pool.
            tables = self._tables = _Tables.of(measured, is_unmeasured)
        return tables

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


def _measure(by_role: Mapping[str, Sequence[Monomer]], *, on_demand: bool) -> np.ndarray:
    """Return (monomers + 1, fields) the arms that are measured at once, and last the triazine ring's."""
    from coflab.chem.crystal.blocks import stored_arms, triazine_ring

    measured = []
    for role, monomers in by_role.items():
        if on_demand or role == UNIT:
            measured += [arms.NO_ARMS] * len(monomers)
        else:
            measured += stored_arms([monomer.smiles for monomer in monomers])
    ring = arms.NO_ARMS
    if NITRILE in by_role:
        ring = triazine_ring()
    return np.array([*measured, ring])
