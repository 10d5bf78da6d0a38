"""What a pick asks of the lab: how likely it is to form, and the monomers to buy or make.

The functions give the ease of getting a monomer and the chance that a COF forms. They are a chemist's rules
of thumb, not fitted values, and stock lists and real failures override them.

`Purchases` holds the hard limits on an order, and `Sourcing` the cost of a pick. A flat price cannot keep a
batch makeable: it buys too much in some campaigns and too little in others. So a batch has an allowance of
each kind of effort, within which it is cheap and past which it is dear. benchmarks/claims/batches.py measures
the result.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

# Widely used monomers are sold everywhere; "" is a user's monomer that we know nothing about.
USAGE = {"common": 1.0, "known": 0.8, "": 0.7, "rare": 0.7}
HOME_MADE = 0.4  # Beside a monomer that is sold, one that has to be made costs weeks.
# Ertl and Schuffenhauer's score runs from 1 (easy) to 10. Plain aromatics get about 2, porphyrins about 4.
EASY_SA, HARD_SA, HARDEST_EASE = 2.0, 6.0, 0.5
USED = 0.95  # The ease of a monomer that the campaign has had once, though none may be left.
ON_ORDER = 0.9  # The ease of a common monomer that has to be ordered.
PATIENCE_DAYS = 60  # The lead time that halves a monomer's worth: about two months of rounds.
ROUND_DAYS = 14  # A monomer that takes longer than this to arrive would hold up the round.
# What is left of the chance with the weakest amine. A β-ketoenamine locks each link as it forms, so its
# aldehyde takes amines that no other would.
WEAKEST_AMINE, WEAKEST_WHEN_LOCKED = 0.4, 0.75
SECOND_CHANCE = 0.5  # What each failure after the first leaves of a monomer that has never worked.
USUAL_SUCCESS = 0.85  # The share of syntheses that work, as in surrogate/success.py.
PRIOR_SYNTHESES = 2  # A recipe is judged as if it had also done as usual this many times.
FAILURE = -0.5  # What a failed synthesis counts as, in standard deviations from the mean result.
FLOOR = 0.01  # Keeps the logarithm finite.

# For `Purchases` and `Sourcing`.
SLACK = 1e-9  # Prices that add up to the budget on paper must fit in floating point too.

# The allowances, as shares of a batch and rounded up.
OFF_SHELF, NEW, UNPUBLISHED, MADE = 3 / 8, 2 / 8, 1 / 8, 1 / 8
# The share of a batch that may rest on a monomer which has to be made: after one assay, and after more.
UNREPEATED_STAKE, REPEATED_STAKE = 2 / 8, 4 / 8
# In multiples of the monomer cost.
OFF_SHELF_PRICE = 20.0  # Past the allowance.
NEW_PRICE_WITHIN, NEW_PRICE_PAST = 1 / 3, 3.0  # Within the allowance, and past it.
# In multiples of the availability weight.
UNPUBLISHED_PRICE = 3.0  # Past the allowance. Within it, such a monomer costs only its trouble.
TROUBLE_PRICE = 0.3  # For each factor of e by which a monomer is harder to get than a common one.
MAKING_PRICE = 0.5  # For a monomer that has to be made. Past the allowance, it is a last resort.
LAST_RESORT = 40.0
# A COF of two new monomers cannot say which was to blame, and picks that share one can all fail with it.
BLIND_PRICE, STAKE_PRICE = 1.0, 0.6


def estimated_ease(sa_scores: np.ndarray, usage: list[str]) -> np.ndarray:
    """Return (m,) how easily each monomer is had, for those that the stock list does not mention."""
    synthesis = np.interp(sa_scores, [EASY_SA, HARD_SA], [1.0, HARDEST_EASE])
    return ON_ORDER * synthesis * np.array([USAGE[label] for label in usage])


def purchase_ease(lead_days: float | None) -> float:
    """Return how easily a monomer that is sold is had, which falls with its lead time."""
    return ON_ORDER / (1 + (lead_days or 0.0) / PATIENCE_DAYS)


def condensation(net_precedent: np.ndarray, nucleophilicity: np.ndarray, locks: np.ndarray) -> np.ndarray:
    """Return (n,) the chance that each pair crystallises. A rare net or a weak amine lowers it."""
    weakest = np.where(locks, WEAKEST_WHEN_LOCKED, WEAKEST_AMINE)
    return net_precedent * (weakest + (1 - weakest) * nucleophilicity)


def trouble(ease: np.ndarray) -> np.ndarray:
    """Return (m,) how much harder each monomer is to get than a common one, as a logarithm."""
    return np.log(ON_ORDER / ease.clip(FLOOR, ON_ORDER))


def track_record(worked: np.ndarray, failed: np.ndarray) -> np.ndarray:
    """Return (m,) a factor from 0 to 1 on each monomer's chance, from its counts of syntheses.

    One failure may be the partner's fault. Several, with no success, hardly are.
    """
    return np.where(worked > 0, 1.0, SECOND_CHANCE ** np.maximum(failed - 1, 0))


def blame(failed: int, tried: int) -> float:
    """Return how far a failure counts against its monomers and not its recipe, from 0 to 1.

    The recipe failed for `failed` of the `tried` other COFs. Its success rate is smoothed with two imagined
    syntheses at the usual 85%, and divided by that 85%. If it failed for 3 of 4 others, the blame is (1 +
    1.7) / 6 / 0.85 = 0.53.
    """
    success = (tried - failed + PRIOR_SYNTHESES * USUAL_SUCCESS) / (tried + PRIOR_SYNTHESES)
    return min(success / USUAL_SUCCESS, 1.0)


def excused(blame: np.ndarray) -> np.ndarray:
    """Return (n,) the outcome that each failure counts as: 0 at full blame, and the usual rate at none."""
    return (1 - blame) * USUAL_SUCCESS


def attempted(mean: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Return (n,) the mean of an attempt that succeeds by `chance`, and is otherwise a poor result."""
    return mean - (1 - chance) * np.maximum(mean - FAILURE, 0)


def bonus(availability: np.ndarray, weight: float) -> np.ndarray:
    """Return (n,) what availability adds to a score, in standard deviations of the target.

    It is never positive. At weight 1, being half as available costs 0.7 standard deviations.
    """
    return weight * np.log(np.maximum(availability, FLOOR))


def distinct(members: np.ndarray) -> np.ndarray:
    """Return (n, c) False where a row repeats a member, since a molecule in two slots is one bottle."""
    first = np.ones_like(members, dtype=bool)
    for column in range(1, members.shape[1]):
        first[:, column] = (members[:, :column] != members[:, [column]]).all(axis=1)
    return first


@dataclass(frozen=True)
class Purchases:
    """The new monomers that each candidate needs, their cost, and the hard limits on an order.

    Shapes: n candidates, each of c monomers out of m.
    """

    members: np.ndarray  # (n, c) int
    new: np.ndarray  # (m,) bool: not yet paid for
    prices: np.ndarray  # (m,) NaN where unknown, which no budget can cover
    cost: float  # the penalty for one new monomer, in standard deviations of the target
    max_new: int | None = None
    budget: float | None = None

    @property
    def limited(self) -> bool:
        """Return whether there is a cap on the number of new monomers or on spending."""
        return self.max_new is not None or self.budget is not None

    def among(self, rows: np.ndarray) -> "Purchases":
        """Return the same purchases for only these candidates."""
        return replace(self, members=self.members[rows])

    def bought(self, picked: list[int]) -> np.ndarray:
        """Return (m,) which new monomers these picks need."""
        needed = np.zeros(len(self.new), dtype=bool)
        needed[self.members[picked].ravel()] = True
        return needed & self.new

    def affordable(self) -> np.ndarray:
        """Return (n,) whether each candidate is within the limits as a first pick."""
        nothing = self.bought([])
        return self._fits(nothing, self._missing(nothing, self.members), self.members)

    def charge(self, picked: list[int], among: np.ndarray, surcharge: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the penalty on each of `among` for what it adds to the order, or inf past a limit.

        `surcharge` (m,) is added to each monomer's cost.
        """
        bought = self.bought(picked)
        members = self.members[among]
        missing = self._missing(bought, members)
        penalty = (missing * (self.cost * self._relative_prices() + surcharge)[members]).sum(axis=1)
        return np.where(self._fits(bought, missing, members), penalty, np.inf)

    def roomiest(self, count: int, merit: np.ndarray, kept: Sequence[int] = ()) -> np.ndarray:
        """Return the rows that one order within the limits allows, chosen to allow `count` if it can.

        Picking by merit alone can spend the limits on monomers that pair with too little. Here `merit` (n,)
        only settles ties. The order starts with what the rows `kept` need.
        """
        bought = self.bought(list(kept))
        share = self._share_of_limits()
        while True:
            missing = self._missing(bought, self.members)
            lacks = missing.sum(axis=1)
            reachable = np.flatnonzero((lacks > 0) & self._fits(bought, missing, self.members))
            if (lacks == 0).sum() >= count or not len(reachable):
                return np.flatnonzero(lacks == 0)
            single = lacks == 1
            opens = np.bincount(self.members[single][missing[single]], minlength=len(self.new))
            members = self.members[reachable]
            lacking = missing[reachable]
            gain = np.maximum((opens[members] * lacking).sum(axis=1), 1)
            gain_per_cost = gain / (np.where(lacking, share[members], 0).sum(axis=1) + SLACK)
            best = np.lexsort((merit[reachable], gain_per_cost.round(6)))[-1]
            bought[members[best][lacking[best]]] = True

    def _missing(self, bought: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Return (k, c) which of these candidates' monomers would still have to be bought."""
        return (self.new & ~bought)[members] & distinct(members)

    def _fits(self, bought: np.ndarray, missing: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Return (k,) whether each candidate's `missing` monomers can join the order within the limits."""
        fits = np.ones(len(members), dtype=bool)
        if self.max_new is not None:
            fits &= bought.sum() + missing.sum(axis=1) <= self.max_new
        if self.budget is not None:
            extra = np.where(missing, self.prices[members], 0).sum(axis=1)
            fits &= self.prices[bought].sum() + extra <= self.budget + SLACK
        return fits

    def _relative_prices(self) -> np.ndarray:
        """Return (m,) 1 for a monomer of typical or unknown price, and from 0.5 to 2 for the others."""
        known = self.prices[self.prices > 0]
        typical = np.median(known) if len(known) else 1.0
        return np.clip(np.sqrt(np.nan_to_num(self.prices / typical, nan=1.0)), 0.5, 2.0)

    def _share_of_limits(self) -> np.ndarray:
        """Return (m,) the share of the tighter limit that buying each monomer would use."""
        share = np.zeros(len(self.new))
        if self.max_new:
            share += 1 / self.max_new
        if self.budget:
            share = np.maximum(share, np.nan_to_num(self.prices) / self.budget)
        return share


@dataclass(frozen=True)
class Sourcing:
    """The cost of a pick in buying and making monomers, in standard deviations of the target.

    Shapes: n candidates and m monomers. Only monomers that are not yet paid for are charged for.
    """

    purchases: Purchases
    size: int  # the number of picks in the batch
    weight: float  # the availability weight
    trouble: np.ndarray  # (m,) from the function `trouble`
    unpublished: np.ndarray  # (m,) bool
    late: np.ndarray  # (m,) bool: would arrive after the round
    to_make: np.ndarray  # (m,) bool: not sold, and not on the shelf
    repeated: np.ndarray  # (m,) bool: has more than one assay behind it
    may_make: bool  # False until this lab has some results: no monomer is yet worth weeks of synthesis.
    ready: np.ndarray  # (n,) bool: sound, with nothing to buy. The rest of the batch is kept for these.
    listed: bool  # Whether there is a stock list. Without one, a "new" monomer may well be on the shelf.
    cautious: bool  # Whether to charge for risk. Before there is a model, a batch must try many monomers.

    def among(self, rows: np.ndarray) -> "Sourcing":
        """Return the same costs for only these candidates."""
        return replace(self, purchases=self.purchases.among(rows), ready=self.ready[rows])

    def charge(self, picked: list[int], among: np.ndarray) -> np.ndarray:
        """Return the penalty on each of `among` for what it adds to the picks, or inf past a limit."""
        purchases = self.purchases
        from_shelf = self.ready[picked].sum()
        if self.listed:
            price = NEW_PRICE_WITHIN
            if self._is_used_up(purchases.bought(picked).sum(), NEW):
                price = NEW_PRICE_PAST
            purchases = replace(purchases, cost=price * purchases.cost)
        hardship = TROUBLE_PRICE * self.trouble + LAST_RESORT * self.late + MAKING_PRICE * self.to_make
        charge = purchases.charge(picked, among, self.weight * hardship)
        unpublished = purchases.new & self.unpublished
        if self._is_used_up(unpublished[purchases.members[picked]].any(axis=1).sum(), UNPUBLISHED):
            charge += self.weight * UNPUBLISHED_PRICE * unpublished[purchases.members[among]].any(axis=1)
        if self.to_make.any():
            members = purchases.members[among]
            is_doubly_made = (self.to_make[members] & distinct(members)).sum(axis=1) > 1
            is_barred = self._barred_to_make(picked)[members].any(axis=1)
            charge += self.weight * LAST_RESORT * (is_barred | is_doubly_made)
        if self.cautious:
            charge += self.weight * self._risk(picked, among)
        if from_shelf < self.ready.sum() and self._is_used_up(len(picked) - from_shelf, OFF_SHELF):
            charge += OFF_SHELF_PRICE * self.purchases.cost * ~self.ready[among]
        return charge

    def _barred_to_make(self, picked: list[int]) -> np.ndarray:
        """Return (m,) the monomers that have to be made and that no further pick should use."""
        stakes = self._stakes(picked)
        unmade = self.to_make & self.purchases.new
        most = np.ceil(np.where(self.repeated, REPEATED_STAKE, UNREPEATED_STAKE) * self.size)
        barred = self.to_make & (stakes >= most)
        if not self.may_make or self._is_used_up(int(np.count_nonzero(stakes[unmade])), MADE):
            barred |= unmade & (stakes == 0)
        return barred

    def _stakes(self, picked: list[int]) -> np.ndarray:
        """Return (m,) how many of the picks use each monomer."""
        members = self.purchases.members[picked]
        return np.bincount(members[distinct(members)], minlength=len(self.purchases.new))

    def _risk(self, picked: list[int], among: np.ndarray) -> np.ndarray:
        """Return the penalty for having several new monomers, and for sharing one with earlier picks."""
        new = self.purchases.new
        members = self.purchases.members[among]
        stakes = self._stakes(picked)
        unknown = new[members] & distinct(members)
        blind = np.maximum(unknown.sum(axis=1) - 1, 0)
        return BLIND_PRICE * blind + STAKE_PRICE * (unknown * stakes[members]).sum(axis=1)

    def _is_used_up(self, count: int, share: float) -> bool:
        """Return whether `count` picks fill an allowance of this `share` of the batch."""
        return bool(count >= math.ceil(share * self.size))
