"""What a pick asks of the lab, in standard deviations of the target.

A flat price cannot keep a batch makeable, since what an unknown monomer promises differs tenfold between
campaigns. So a batch has an allowance of each kind of effort, within which it is cheap and past which it is
dear. benchmarks/batches.py measures the result.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from coflab.acquisition.purchases import Purchases

# The allowances, as shares of a batch and rounded up.
OFF_SHELF, NEW, UNPUBLISHED = 3 / 8, 2 / 8, 1 / 8
# Past its allowance, in multiples of the monomer cost: a pick that is not from the shelf, and a new monomer.
OFF_SHELF_PRICE, CROWDING = 20.0, 2.0
# In multiples of the availability weight: a monomer that no paper uses, within its allowance and past it;
UNPUBLISHED_PRICES = (0.2, 3.0)
TROUBLE_PRICE = 0.3  # each factor of e by which a monomer is harder to get than a common one;
LATE_PRICE = 40.0  # and one that would arrive after the round, which makes it a last resort.


@dataclass(frozen=True)
class Effort:
    """Shapes: n candidates and m monomers. Only what is still to be bought is charged for."""

    purchases: Purchases
    size: int  # of the batch
    weight: float  # on availability
    trouble: np.ndarray  # (m,) from `availability.trouble`
    unpublished: np.ndarray  # (m,) bool
    late: np.ndarray  # (m,) bool
    ready: np.ndarray  # (n,) bool: sound candidates from the shelf, for which the rest of the batch is kept
    listed: bool  # Without a stock list, many a "new" monomer is in the cupboard already.

    def among(self, rows: np.ndarray) -> "Effort":
        return replace(self, purchases=self.purchases.among(rows), ready=self.ready[rows])

    def charge(self, picked: list[int], among: np.ndarray) -> np.ndarray:
        """The penalty on each of `among` for what it would add to the picks so far; inf past a limit."""
        bought, from_shelf = self.purchases.bought(picked), self.ready[picked].sum()
        crowded = self.listed and self._spent(bought.sum(), NEW)
        precedent = UNPUBLISHED_PRICES[self._spent((bought & self.unpublished).sum(), UNPUBLISHED)]
        hardship = TROUBLE_PRICE * self.trouble + precedent * self.unpublished + LATE_PRICE * self.late
        surcharge = self.weight * hardship + crowded * (CROWDING - 1) * self.purchases.cost
        charge = self.purchases.charge(picked, among, surcharge)
        if from_shelf < self.ready.sum() and self._spent(len(picked) - from_shelf, OFF_SHELF):
            charge += OFF_SHELF_PRICE * self.purchases.cost * ~self.ready[among]
        return charge

    def _spent(self, count: int, share: float) -> bool:
        return bool(count >= math.ceil(share * self.size))
