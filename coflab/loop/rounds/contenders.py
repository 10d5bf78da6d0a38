"""Narrowing a very large library to the COFs that a round could want, before any is looked at closely."""

import numpy as np

from coflab.acquisition.purchases import Purchases, distinct
from coflab.acquisition.shortlist import is_large, shortlist
from coflab.loop.inventory.availability import Supply
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.rounds.offer import Offer
from coflab.loop.rounds.settings import Settings

# Of each kind of purchase: the best that were found, and with no model a random draw.
BEST, DRAWN = 5000, 50_000
FEWEST_CHEAP = 30


def contenders(
    forecast: Forecast, settings: Settings, supply: Supply, numbers: np.ndarray, purchases: Purchases
) -> np.ndarray:
    """Places in `numbers`: all of them, unless they are very many COFs."""
    if not (forecast.pool.is_library and is_large(len(numbers))):
        return np.arange(len(numbers))

    def score(among: np.ndarray) -> np.ndarray:
        return Offer.of(
            forecast, settings, supply, numbers[among], purchases.among(among), numbers
        ).rough_scores()

    groups, random = (
        _by_purchase(purchases, supply.late | (supply.to_make & supply.new)),
        np.random.default_rng(forecast.seed),
    )
    if forecast.ready:
        found = shortlist(score, purchases.members, BEST, groups)
    else:
        found = np.concatenate([random.choice(one, min(len(one), DRAWN), replace=False) for one in groups])
    return np.union1d(found, _cheap_corner(purchases, found, settings.n) if purchases.limited else found)


def caveat(forecast: Forecast, count: int) -> str:
    """For any result that comes from a search."""
    if not forecast.ready:
        return f"Of {count:,} COFs, these are the best in a random sample."
    return (
        f"Not all {count:,} COFs were scored: these are the best that a search found, so a better one may "
        "have been missed. Each prediction shown is exact."
    )


def _by_purchase(purchases: Purchases, late: np.ndarray) -> list[np.ndarray]:
    """The rows that need nothing, one monomer, one that is slow to get, and more.

    Later picks and the order list are each kept for one of these, so none may crowd out another.
    """
    members = purchases.members
    lacking = (purchases.new[members] & distinct(members)).sum(axis=1, dtype=np.int8)
    lone = np.flatnonzero(lacking == 1)
    is_late = late[members[lone]].any(axis=1)
    return [np.flatnonzero(lacking == 0), lone[~is_late], lone[is_late], np.flatnonzero(lacking > 1)]


def _cheap_corner(purchases: Purchases, among: np.ndarray, n: int) -> np.ndarray:
    """Every pair of the monomers of the cheapest rows, since scattered pairs cannot fill a tight order."""
    members = purchases.members[among]
    prices = np.where(purchases.new, np.nan_to_num(purchases.prices), 0)[members].sum(axis=1)
    buying = np.flatnonzero(purchases.new[members].any(axis=1))
    inside = ~purchases.new
    inside[members[buying[np.argsort(prices[buying], kind="stable")[: max(n, FEWEST_CHEAP)]]]] = True
    return np.flatnonzero(inside[purchases.members].all(axis=1))
