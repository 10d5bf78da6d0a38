"""What a pick asks of the lab, in standard deviations of the target.

A flat price cannot keep a batch makeable: it buys too much in some campaigns and too little in others. So a
batch has an allowance of each kind of effort, within which it is cheap and past which it is dear.
benchmarks/batches.py measures the result.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from coflab.acquisition.purchases import Purchases, distinct

# The allowances, as shares of a batch and rounded up.
OFF_SHELF, NEW, UNPUBLISHED = 3 / 8, 2 / 8, 1 / 8
# In multiples of the monomer cost.
OFF_SHELF_PRICE = 20.0  # Past the allowance.
NEW_PRICES = (1 / 3, 3.0)  # Within the allowance, and past it.
# In multiples of the availability weight.
UNPUBLISHED_PRICE = 3.0  # Past the allowance. Within it, such a monomer costs only its trouble.
TROUBLE_PRICE = 0.3  # For each factor of e by which a monomer is harder to get than a common one.
LATE_PRICE = 40.0  # A last resort.
# A COF of two new monomers cannot say which was to blame, and picks that share one can all fail with it.
BLIND_PRICE, STAKE_PRICE = 1.0, 0.6


@dataclass(frozen=True)
class Effort:
    """Shapes: n candidates and m monomers. Only monomers that are not yet paid for are charged for."""

    purchases: Purchases
    size: int  # of the batch
    weight: float  # on availability
    trouble: np.ndarray  # (m,) from `availability.trouble`
    unpublished: np.ndarray  # (m,) bool
    late: np.ndarray  # (m,) bool: would arrive after the round
    ready: np.ndarray  # (n,) bool: sound, with nothing to buy. The rest of the batch is kept for these.
    listed: bool  # Without a stock list, many a "new" monomer is in the cupboard already.
    cautious: bool  # Before there is a model, a batch has to sample many monomers.

    def among(self, rows: np.ndarray) -> "Effort":
        return replace(self, purchases=self.purchases.among(rows), ready=self.ready[rows])

    def charge(self, picked: list[int], among: np.ndarray) -> np.ndarray:
        """The penalty on each of `among` for what it would add to the picks so far; inf past a limit."""
        purchases, from_shelf = self.purchases, self.ready[picked].sum()
        if self.listed:
            price = NEW_PRICES[self._spent(purchases.bought(picked).sum(), NEW)]
            purchases = replace(purchases, cost=price * purchases.cost)
        hardship = TROUBLE_PRICE * self.trouble + LATE_PRICE * self.late
        charge = purchases.charge(picked, among, self.weight * hardship)
        odd = purchases.new & self.unpublished
        if self._spent(odd[purchases.members[picked]].any(axis=1).sum(), UNPUBLISHED):
            charge += self.weight * UNPUBLISHED_PRICE * odd[purchases.members[among]].any(axis=1)
        if self.cautious:
            charge += self.weight * self._risk(picked, among)
        if from_shelf < self.ready.sum() and self._spent(len(picked) - from_shelf, OFF_SHELF):
            charge += OFF_SHELF_PRICE * self.purchases.cost * ~self.ready[among]
        return charge

    def _risk(self, picked: list[int], among: np.ndarray) -> np.ndarray:
        new, earlier, members = self.purchases.new, *(self.purchases.members[one] for one in (picked, among))
        stakes = np.bincount(earlier[distinct(earlier)], minlength=len(new))
        unknown = new[members] & distinct(members)
        blind = np.maximum(unknown.sum(axis=1) - 1, 0)
        return BLIND_PRICE * blind + STAKE_PRICE * (unknown * stakes[members]).sum(axis=1)

    def _spent(self, count: int, share: float) -> bool:
        return bool(count >= math.ceil(share * self.size))
