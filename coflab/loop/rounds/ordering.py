"""What is worth ordering now, for a later round."""

from dataclasses import replace

import numpy as np

from coflab.acquisition.batch import Pick
from coflab.loop.inventory.availability import Supply
from coflab.loop.results.rounds import Order
from coflab.loop.rounds.offer import Offer

# Whether a monomer is slow to come or to make, how long the list may get with such, and the quantile of
# the batch's scores to beat. One that comes quickly can be bought when it is picked, so it needs a
# stronger case.
TURNS = ((True, 3, 0.0), (False, 2, 0.5))


def worth_ordering(offer: Offer, supply: Supply, picks: list[Pick]) -> list[Order]:
    """Monomers that would earn a place in this batch, if only they were here.

    Each is judged by its best COF with what is at hand, after its price and after what this batch will teach.
    The hard limits cover the batch and these together.
    """
    scores = [pick.score for pick in picks if np.isfinite(pick.score)]
    if not (offer.forecast.ready and supply.notebook.stock and scores):
        return []
    # Waiting is the point, and a later round has its own places for the shelf.
    nothing, nowhere = np.zeros_like(supply.late), np.zeros_like(offer.effort.ready)
    effort = replace(offer.effort, late=nothing, may_make=True, ready=nowhere, listed=False)
    offer, is_slow = replace(offer, effort=effort), supply.late | supply.to_make
    members, picked = offer.effort.purchases.members, [pick.index for pick in picks]
    lacking = supply.new[members]
    wanted = (members * lacking).max(axis=1, initial=0)
    lone = lacking.any(axis=1) & (~lacking | (members == wanted[:, None])).all(axis=1)
    orders: list[Order] = []
    for slow, most, quantile in TURNS:
        among = np.flatnonzero(lone & (is_slow[wanted] == slow))
        if len(among) and len(orders) < most:
            bar = np.quantile(scores, quantile)
            for pick in _next(offer, supply, picked, among, wanted, most - len(orders)):
                if pick.score > bar:
                    picked.append(pick.index)
                    orders.append(_order(offer, supply, pick.index, wanted[pick.index]))
    return orders


def _next(
    offer: Offer, supply: Supply, picked: list[int], among: np.ndarray, wanted: np.ndarray, n: int
) -> list[Pick]:
    """The best `n` of `among` to follow `picked`, each with another of the monomers `wanted`."""

    def charge(ordered: list[int], which: np.ndarray) -> np.ndarray:
        so_far = [*picked, *among[ordered]]
        paid = offer.effort.purchases.bought(so_far)[wanted[among[which]]]
        return np.where(paid, np.inf, offer.effort.charge(so_far, among[which]))

    found = offer.among(among).best(n, [*supply.notebook.pending, *offer.numbers[picked]], charge)
    return [pick._replace(index=int(among[pick.index])) for pick in found]


def _order(offer: Offer, supply: Supply, index: int, member: int) -> Order:
    pool, entry, number = supply.pool, supply.stock[member], int(offer.numbers[index])
    monomer = pool.monomers[member]
    (estimate,) = offer.forecast.estimates(offer.rows[np.array([index])])
    return Order(
        pool.monomer_id(monomer), monomer.short_name, monomer.smiles, entry.price if entry else None,
        entry.lead_days if entry else None, pool.label(number), pool.candidate(number).monomers,
        estimate.predicted, estimate.low, estimate.high, bool(supply.to_make[member]),
    )  # fmt: skip
