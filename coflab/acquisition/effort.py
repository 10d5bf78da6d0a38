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
OFF_SHELF, NEW, UNPUBLISHED, MADE = 3 / 8, 2 / 8, 1 / 8, 1 / 8
# The share of a batch that may rest on a monomer which has to be made: after one assay, and after more.
UNREPEATED_STAKE, REPEATED_STAKE = 2 / 8, 4 / 8
# In multiples of the monomer cost.
OFF_SHELF_PRICE = 20.0  # Past the allowance.
NEW_PRICES = (1 / 3, 3.0)  # Within the allowance, and past it.
# In multiples of the availability weight.
UNPUBLISHED_PRICE = 3.0  # Past the allowance. Within it, such a monomer costs only its trouble.
TROUBLE_PRICE = 0.3  # For each factor of e by which a monomer is harder to get than a common one.
MAKING_PRICE = 0.5  # For a monomer that has to be made. Past the allowance, it is a last resort.
LAST_RESORT = 40.0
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
    to_make: np.ndarray  # (m,) bool: not sold, and not on the shelf
    repeated: np.ndarray  # (m,) bool: has more than one assay behind it
    may_make: bool  # Before this lab has a result, nothing is worth weeks of making a monomer.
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
        hardship = TROUBLE_PRICE * self.trouble + LAST_RESORT * self.late + MAKING_PRICE * self.to_make
        charge = purchases.charge(picked, among, self.weight * hardship)
        odd = purchases.new & self.unpublished
        if self._spent(odd[purchases.members[picked]].any(axis=1).sum(), UNPUBLISHED):
            charge += self.weight * UNPUBLISHED_PRICE * odd[purchases.members[among]].any(axis=1)
        if self.to_make.any():
            members = purchases.members[among]
            is_doubly_made = (self.to_make[members] & distinct(members)).sum(axis=1) > 1
            charge += (
                self.weight
                * LAST_RESORT
                * (self._overstretched(picked)[members].any(axis=1) | is_doubly_made)
            )
        if self.cautious:
            charge += self.weight * self._risk(picked, among)
        if from_shelf < self.ready.sum() and self._spent(len(picked) - from_shelf, OFF_SHELF):
            charge += OFF_SHELF_PRICE * self.purchases.cost * ~self.ready[among]
        return charge

    def _overstretched(self, picked: list[int]) -> np.ndarray:
        """Return (m,) the monomers that have to be made and that no further pick should use."""
        stakes, unmade = self._stakes(picked), self.to_make & self.purchases.new
        most = np.ceil(np.where(self.repeated, REPEATED_STAKE, UNREPEATED_STAKE) * self.size)
        barred = self.to_make & (stakes >= most)
        if not self.may_make or self._spent(int(np.count_nonzero(stakes[unmade])), MADE):
            barred |= unmade & (stakes == 0)
        return barred

    def _stakes(self, picked: list[int]) -> np.ndarray:
        """Return (m,) how many of the picks use each monomer."""
        members = self.purchases.members[picked]
        return np.bincount(members[distinct(members)], minlength=len(self.purchases.new))

    def _risk(self, picked: list[int], among: np.ndarray) -> np.ndarray:
        new, members, stakes = self.purchases.new, self.purchases.members[among], self._stakes(picked)
        unknown = new[members] & distinct(members)
        blind = np.maximum(unknown.sum(axis=1) - 1, 0)
        return BLIND_PRICE * blind + STAKE_PRICE * (unknown * stakes[members]).sum(axis=1)

    def _spent(self, count: int, share: float) -> bool:
        return bool(count >= math.ceil(share * self.size))
