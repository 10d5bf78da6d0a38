"""Buying monomers: each is paid for once, and the limits on buying are hard."""

from dataclasses import dataclass, replace

import numpy as np

SLACK = 1e-9  # Prices that add up to the budget on paper must fit in floating point too.


def distinct(members: np.ndarray) -> np.ndarray:
    """(n, c) bool: False where a row repeats a member, since a molecule in two slots is one bottle."""
    first = np.ones_like(members, dtype=bool)
    for column in range(1, members.shape[1]):
        first[:, column] = (members[:, :column] != members[:, [column]]).all(axis=1)
    return first


@dataclass(frozen=True)
class Purchases:
    """Shapes: n candidates, each of c monomers out of m."""

    members: np.ndarray  # (n, c) int
    new: np.ndarray  # (m,) bool: not yet paid for
    prices: np.ndarray  # (m,) NaN where unknown, which no budget can cover
    cost: float  # the penalty for one new monomer, in standard deviations of the target
    max_new: int | None = None
    budget: float | None = None

    @property
    def limited(self) -> bool:
        return self.max_new is not None or self.budget is not None

    def among(self, rows: np.ndarray) -> "Purchases":
        return replace(self, members=self.members[rows])

    def bought(self, picked: list[int]) -> np.ndarray:
        """(m,) bool: the new monomers that these picks need."""
        needed = np.zeros(len(self.new), dtype=bool)
        needed[self.members[picked].ravel()] = True
        return needed & self.new

    def affordable(self) -> np.ndarray:
        """(n,) bool: within the limits as a first pick."""
        nothing = self.bought([])
        return self._fits(nothing, self._missing(nothing, self.members), self.members)

    def charge(self, picked: list[int], among: np.ndarray, surcharge: np.ndarray | float = 0.0) -> np.ndarray:
        """The penalty on each of `among` for what it would add to the order; inf past a limit.

        `surcharge` (m,) is added to each monomer's cost.
        """
        bought, members = self.bought(picked), self.members[among]
        missing = self._missing(bought, members)
        penalty = (missing * (self.cost * self._dearness() + surcharge)[members]).sum(axis=1)
        return np.where(self._fits(bought, missing, members), penalty, np.inf)

    def roomiest(self, wanted: int, merit: np.ndarray) -> np.ndarray:
        """The rows that one order within the limits would open up, chosen to open as many as it can.

        Picking by merit alone can spend the limits on monomers that pair with too little.
        """
        bought = np.zeros(len(self.new), dtype=bool)
        share = self._share_of_limits()
        while True:
            missing = self._missing(bought, self.members)
            count = missing.sum(axis=1)
            reachable = np.flatnonzero((count > 0) & self._fits(bought, missing, self.members))
            if (count == 0).sum() >= wanted or not len(reachable):
                return np.flatnonzero(count == 0)
            single = count == 1
            opens = np.bincount(self.members[single][missing[single]], minlength=len(self.new))
            members, lacking = self.members[reachable], missing[reachable]
            gain = np.maximum((opens[members] * lacking).sum(axis=1), 1)
            worth = gain / (np.where(lacking, share[members], 0).sum(axis=1) + SLACK)
            best = np.lexsort((merit[reachable], worth.round(6)))[-1]
            bought[members[best][lacking[best]]] = True

    def _missing(self, bought: np.ndarray, members: np.ndarray) -> np.ndarray:
        return (self.new & ~bought)[members] & distinct(members)

    def _fits(self, bought: np.ndarray, missing: np.ndarray, members: np.ndarray) -> np.ndarray:
        fits = np.ones(len(members), dtype=bool)
        if self.max_new is not None:
            fits &= bought.sum() + missing.sum(axis=1) <= self.max_new
        if self.budget is not None:
            extra = np.where(missing, self.prices[members], 0).sum(axis=1)
            fits &= self.prices[bought].sum() + extra <= self.budget + SLACK
        return fits

    def _dearness(self) -> np.ndarray:
        """(m,) 1 for a monomer of typical or unknown price, and from a half to two for the others."""
        known = self.prices[self.prices > 0]
        typical = np.median(known) if len(known) else 1.0
        return np.clip(np.sqrt(np.nan_to_num(self.prices / typical, nan=1.0)), 0.5, 2.0)

    def _share_of_limits(self) -> np.ndarray:
        of_count = np.full(len(self.new), 1 / self.max_new if self.max_new else 0.0)
        return np.maximum(of_count, np.nan_to_num(self.prices) / self.budget) if self.budget else of_count
