"""What is worth ordering now, for a later round."""

from dataclasses import replace
from statistics import median

import numpy as np

from coflab.acquisition.batch import Pick
from coflab.loop.inventory.availability import Supply
from coflab.loop.results.rounds import Order
from coflab.loop.rounds.offer import Offer

MOST_LATE, MOST_ORDERS = 3, 2  # Monomers with a long lead time come first, and others fill up to the second.


def worth_ordering(offer: Offer, supply: Supply, picks: list[Pick]) -> list[Order]:
    """Monomers that would earn a place in the better half of this batch, if only they were here.

    Each is judged by its best COF with what is at hand, after its price and after what this batch will teach.
    The hard limits cover the batch and these together.
    """
    if not (offer.forecast.ready and supply.notebook.stock):
        return []
    purchases, picked = offer.effort.purchases, [pick.index for pick in picks]
    bar, orders = median(pick.score for pick in picks), []
    lacking = purchases.lacking(picked)
    lone = lacking.sum(axis=1) == 1
    wanted = (purchases.members * lacking).max(axis=1)  # The one that a lone candidate lacks.
    for late, most in ((True, MOST_LATE), (False, MOST_ORDERS)):
        among = np.flatnonzero(lone & (supply.late[wanted] == late))
        for index in _next(offer, supply, picked, among, most - len(orders), bar):
            picked.append(index)
            orders.append(_order(offer, supply, index, wanted[index]))
    return orders


def _next(
    offer: Offer, supply: Supply, picked: list[int], among: np.ndarray, n: int, bar: float
) -> list[int]:
    """Up to `n` of `among` that each bring a monomer of their own, and score above `bar`."""
    if n <= 0 or not len(among):
        return []
    nowhere = np.zeros(len(offer.numbers), dtype=bool)
    # Waiting is the point, and a later round has allowances of its own; but no second oddity is urged.
    effort = replace(offer.effort, late=np.zeros_like(supply.late), ready=nowhere, listed=False)
    among = among[replace(offer, effort=effort).among(among).contenders()]

    def charge(ordered: list[int], which: np.ndarray) -> np.ndarray:
        so_far = [*picked, *among[ordered]]
        needed = effort.purchases.among(among[which]).members
        fresh = (supply.new & ~effort.purchases.bought(so_far))[needed].any(axis=1)
        return np.where(fresh, effort.charge(so_far, among[which]), np.inf)

    awaited = [*supply.notebook.pending, *offer.numbers[picked]]
    found = replace(offer, effort=effort).among(among).best(n, awaited, charge)
    return [int(among[pick.index]) for pick in found if pick.score > bar]


def _order(offer: Offer, supply: Supply, index: int, member: int) -> Order:
    pool, entry, number = supply.pool, supply.stock[member], int(offer.numbers[index])
    monomer = pool.monomers[member]
    (estimate,) = offer.forecast.estimates(offer.rows[np.array([index])])
    return Order(
        pool.monomer_id(monomer), monomer.short_name, monomer.smiles, entry and entry.price,
        entry and entry.lead_days, pool.label(number), pool.candidate(number).monomers,
        estimate.predicted, estimate.low, estimate.high,
    )  # fmt: skip
