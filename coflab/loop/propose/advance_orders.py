"""Which monomers to order now, so that they are here for a later round."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from coflab.acquisition.batch import Pick
from coflab.loop.outputs.round_outputs import Order
from coflab.loop.propose.priced_candidates import Offer
from coflab.loop.supply.availability import Supply


class Turn(NamedTuple):
    """One pass over the monomers that could be ordered."""

    is_slow: bool  # whether it takes those that are slow to come or to make
    most_orders: int  # how long the whole list may get
    quantile: float  # of the batch's scores, which a monomer's best COF has to beat


# A monomer that comes quickly can be bought when it is picked, so it needs a stronger case.
TURNS = (Turn(is_slow=True, most_orders=3, quantile=0.0), Turn(is_slow=False, most_orders=2, quantile=0.5))


def worth_ordering(offer: Offer, supply: Supply, picks: list[Pick]) -> list[Order]:
    """Return the monomers that would earn a place in this batch, if only they were here.

    Each is judged by its best COF with what is at hand, after its price and after what this batch will teach.
    The hard limits cover the batch and these together.
    """
    scores = [pick.score for pick in picks if np.isfinite(pick.score)]
    if not (offer.forecast.ready and supply.snapshot.stock and scores):
        return []
    # Waiting is the point, and a later round has its own places for the shelf.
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
    missing = (members * lacking).max(axis=1, initial=0)  # (n,) a monomer that each candidate lacks
    lacks_only_that = lacking.any(axis=1) & (~lacking | (members == missing[:, None])).all(axis=1)
    picked = [pick.index for pick in picks]
    orders: list[Order] = []
    for turn in TURNS:
        among = np.flatnonzero(lacks_only_that & (is_slow[missing] == turn.is_slow))
        if len(among) and len(orders) < turn.most_orders:
            bar = np.quantile(scores, turn.quantile)
            for pick in _next_picks(offer, supply, picked, among, missing, turn.most_orders - len(orders)):
                if pick.score > bar:
                    picked.append(pick.index)
                    orders.append(_order(offer, supply, pick.index, missing[pick.index]))
    return orders


def _next_picks(
    offer: Offer, supply: Supply, picked: list[int], among: np.ndarray, missing: np.ndarray, n: int
) -> list[Pick]:
    """Return the best `n` of `among` to follow `picked`, each with a different `missing` monomer."""

    def charge(ordered: list[int], which: np.ndarray) -> np.ndarray:
        so_far = [*picked, *among[ordered]]
        paid = offer.sourcing.purchases.bought(so_far)[missing[among[which]]]
        return np.where(paid, np.inf, offer.sourcing.charge(so_far, among[which]))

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
