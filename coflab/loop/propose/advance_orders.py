"""Which monomers to order now, so that they are here for a later round."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from coflab.acquisition.batch import Pick
from coflab.loop.outputs.round_outputs import Order
from coflab.loop.propose.priced_candidates import Offer
from coflab.loop.supply.availability import Supply


class _Pass(NamedTuple):
    """One pass over the monomers that could be ordered."""

    is_slow: bool  # whether it takes those that are slow to come or to make
    most_orders: int  # how long the whole list may get
    quantile: float  # of the batch's scores, which a monomer's best COF has to beat


# The slow monomers go first. One that comes quickly can be bought when it is picked, so it must score higher.
_PASSES = (
    _Pass(is_slow=True, most_orders=3, quantile=0.0),
    _Pass(is_slow=False, most_orders=2, quantile=0.5),
)


def worth_ordering(offer: Offer, supply: Supply, picks: list[Pick]) -> list[Order]:
    """Return the monomers that would earn a place in this batch, if only they were here.

    Each is judged by its best COF with what is at hand, after its price and after what this batch will teach.
    The hard limits cover the batch and these together.
    """
    scores = [pick.score for pick in picks if np.isfinite(pick.score)]
    if not (offer.forecast.ready and supply.snapshot.stock and scores):
        return []
    # These are for a later round, so a delay costs nothing, and no pick is reserved for what is on the shelf.
    sourcing = replace(
        offer.sourcing,
        late=np.zeros_like(supply.late),
        may_make=True,
        ready=np.zeros_like(offer.sourcing.ready),
        listed=False,
    )
    offer = replace(offer, sourcing=sourcing)
    is_slow = supply.late | supply.to_make
    members = sourcing.purchases.members
    lacking = supply.new[members]
    missing = np.where(lacking, members, 0).max(axis=1, initial=0)  # (n,) a monomer that each candidate lacks
    lacks_only_that = lacking.any(axis=1) & (~lacking | (members == missing[:, None])).all(axis=1)
    picked = [pick.index for pick in picks]
    orders: list[Order] = []
    for current in _PASSES:
        among = np.flatnonzero(lacks_only_that & (is_slow[missing] == current.is_slow))
        room = current.most_orders - len(orders)
        if not len(among) or room <= 0:
            continue
        threshold = np.quantile(scores, current.quantile)
        for pick in _next_picks(offer, supply, picked, among, missing, room):
            if pick.score > threshold:
                picked.append(pick.index)
                orders.append(_order(offer, supply, pick.index, missing[pick.index]))
    return orders


def _next_picks(
    offer: Offer, supply: Supply, picked: list[int], among: np.ndarray, missing: np.ndarray, n: int
) -> list[Pick]:
    """Return the best `n` of `among` to follow `picked`, each of which lacks a different monomer."""

    def charge(ordered: list[int], which: np.ndarray) -> np.ndarray:
        so_far = [*picked, *among[ordered]]
        is_ordered_already = offer.sourcing.purchases.bought(so_far)[missing[among[which]]]
        return np.where(is_ordered_already, np.inf, offer.sourcing.charge(so_far, among[which]))

    found = offer.among(among).best(n, [*supply.snapshot.pending, *offer.numbers[picked]], charge)
    return [pick._replace(index=int(among[pick.index])) for pick in found]


def _order(offer: Offer, supply: Supply, index: int, member: int) -> Order:
    pool = supply.pool
    entry = supply.stock[member]
    number = int(offer.numbers[index])
    monomer = pool.monomers[member]
    (estimate,) = offer.forecast.estimates(offer.rows[np.array([index])])
    return Order(
        id=pool.monomer_id(monomer),
        name=monomer.short_name,
        smiles=monomer.smiles,
        price=entry.price if entry else None,
        lead_days=entry.lead_days if entry else None,
        candidate=pool.label(number),
        title=pool.candidate(number).title,
        predicted=estimate.predicted,
        low=estimate.low,
        high=estimate.high,
        has_to_be_made=bool(supply.to_make[member]),
    )
