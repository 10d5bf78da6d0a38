"""Choosing a batch: the limits on buying, the best of what they leave, and what to order for later."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from coflab.acquisition import exploring
from coflab.acquisition.batch import Pick
from coflab.acquisition.cost import Purchases, distinct
from coflab.acquisition.rules import FRONT_WEIGHT, HYPERVOLUME
from coflab.acquisition.shortlist import is_large, shortlist
from coflab.chem.linking.linkages import DRAWN, IMINE
from coflab.db.rows import Proposal
from coflab.errors import Conflict, LabError
from coflab.loop.options import Settings
from coflab.loop.outputs.round_outputs import Aim, Order
from coflab.loop.propose.offer import Offer
from coflab.loop.propose.planning import schedule
from coflab.loop.propose.reasons import Reasons
from coflab.loop.state.publications import is_published
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.supply.availability import Supply
from coflab.loop.training.forecast import Forecast
from coflab.wording import counted

# Of each kind of purchase: the best that were found, and with no model a random draw.
BEST, RANDOM_DRAW = 5000, 50_000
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
        found = np.concatenate(
            [random.choice(one, min(len(one), RANDOM_DRAW), replace=False) for one in groups]
        )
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
    if not (offer.forecast.ready and supply.snapshot.stock and scores):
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

    found = offer.among(among).best(n, [*supply.snapshot.pending, *offer.numbers[picked]], charge)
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


MONOMER_COST = 0.3  # In standard deviations of the target, for each monomer not yet paid for.
SAMPLE = 2048  # Candidates that show how far off the top is.


class Choice(NamedTuple):
    proposals: list[Proposal]
    aims: list[Aim]  # one for each proposal
    orders: list[Order]
    notes: list[str]


def with_defaults(settings: Settings, forecast: Forecast) -> Settings:
    snapshot = forecast.snapshot
    left = settings.experiments_left or schedule(snapshot).left or None
    settings = replace(settings, model=forecast.kind, experiments_left=left)
    if forecast.outlooks.is_trade_off:
        if settings.acquisition not in ("ucb", "greedy"):
            cause = f"Several objectives go by the gain in hypervolume, and not by {settings.acquisition}."
            raise LabError(cause, "Leave out $acquisition.")
        explore = 0.0 if settings.acquisition == "greedy" and settings.explore is None else settings.explore
        settings = replace(settings, acquisition=HYPERVOLUME, explore=explore)
    if settings.explore is None:
        settings = replace(settings, explore=_exploration(settings, forecast))
    if settings.monomer_cost is None:
        # Without a stock list, a first batch should sample many monomers, and a user's pool has no costs.
        charged = snapshot.stock or (snapshot.pool.is_library and forecast.ready)
        settings = replace(settings, monomer_cost=MONOMER_COST if charged else 0.0)
    return settings


def _exploration(settings: Settings, forecast: Forecast) -> float:
    snapshot, left = forecast.snapshot, settings.experiments_left
    to_come = exploring.still_to_come(len(snapshot.started), settings.n, left)
    if settings.acquisition == HYPERVOLUME:
        return FRONT_WEIGHT * (1.0 if left is None else exploring.patience(to_come))
    distance = skew = 0.0
    if forecast.ready and len(numbers := forecast.numbers):
        sample = np.random.default_rng(0).choice(numbers, min(len(numbers), SAMPLE), replace=False)
        moments, skew = forecast.model.moments(forecast.encoding.rows(sample)), forecast.model.skew
        distance = exploring.distance_to_top(*moments, ~np.isin(sample, [*snapshot.started]))
    share = exploring.LIBRARY_SHARE if snapshot.pool.is_library else 1.0
    return round(share * exploring.exploration(distance, skew, to_come), 4)


def choose(forecast: Forecast, snapshot: Snapshot, settings: Settings) -> Choice:
    """`snapshot` may be later than the one that `forecast` was trained on."""
    pool, encoding = snapshot.pool, forecast.encoding
    supply = Supply(snapshot, encoding)
    wanted = pool.of_linkages(settings.linkage or [*pool.problem.linkages, DRAWN])
    if settings.novel_only:
        wanted &= ~is_published(snapshot)
    kept, shunned = _named(snapshot, settings)
    wanted[shunned - 1], wanted[kept - 1] = False, True
    numbers = np.flatnonzero(snapshot.eligible & wanted) + 1
    is_unsound = supply.vetting.ruled_out(numbers, settings.linkage) & ~np.isin(numbers, kept)
    numbers = numbers[~is_unsound]
    on_rules = _on_rules(int(is_unsound.sum()))
    if not len(numbers):
        raise LabError(
            f"No {pool.noun} is left to propose: each is measured, pending, failed or ruled out.",
            f"Cancel what will not be made, lift a ban, or add to the pool. {on_rules}".strip(),
        )
    open_count = len(numbers)
    purchases = Purchases(
        pool.members(numbers), supply.new, supply.prices, settings.monomer_cost or 0.0,
        settings.max_new_monomers, settings.budget,
    )  # fmt: skip
    if purchases.limited or settings.in_stock_only:
        allowed = purchases.affordable()
        if settings.in_stock_only:
            allowed &= supply.on_shelf[purchases.members].all(axis=1)
        if not allowed.any():
            raise _too_tight(f"No {pool.noun} fits the limits.", settings)
        numbers, purchases = numbers[allowed], purchases.among(allowed)
    some = np.union1d(
        contenders(forecast, settings, supply, numbers, purchases), np.flatnonzero(np.isin(numbers, kept))
    )
    offer = Offer.of(forecast, settings, supply, numbers[some], purchases.among(some), numbers)
    places = np.searchsorted(offer.numbers, kept[np.isin(kept, offer.numbers)]).tolist()
    if (
        len(places) < len(kept)
        or not np.isfinite(offer.effort.purchases.charge(places, np.array(places, dtype=int))).all()
    ):
        raise _too_tight("Those that are to be kept do not fit the limits.", settings)
    for _ in forecast.track([settings.n], "Choosing the batch"):
        picks = _batch(offer, snapshot, places)
    picked, proposals, aims = [pick.index for pick in picks], [], []
    reasons = Reasons(forecast, supply, offer.rows)
    drafts, expected = (
        draft_proposals(forecast, supply, offer.numbers[picked]),
        forecast.outlooks.predictions(offer.numbers[picked]),
    )
    for pick, draft, objectives in zip(picks, drafts, expected, strict=True):
        purpose, reason = reasons(draft, pick.index)
        new = [one for one in supply.monomers_of(draft.candidate) if supply.matters and supply.new[one]]
        score = round(pick.score, 4) if math.isfinite(pick.score) else None
        proposals.append(draft._replace(reason=reason))
        aims.append(
            Aim(
                purpose=purpose,
                buy=[pool.monomers[member].short_name for member in new if not supply.to_make[member]],
                make=[pool.monomers[member].short_name for member in new if supply.to_make[member]],
                score=score,
                objectives=objectives,
                assessment=supply.assessment(draft.candidate),
            )
        )
    notes = forecast.notes
    if not forecast.ready:
        basis = "variety, ease of synthesis and the published trends" if encoding.trends else "variety"
        notes = [f"{forecast.waiting} This batch is chosen for {basis}."]
    notes += forecast.untested(offer.numbers[picked]) + forecast.outlooks.notes
    if settings.novel_only and (pool.routes(offer.numbers[picked]) != IMINE).any():
        notes.append(
            "Of linkages other than imines, coflab knows only a few published COFs: search the literature."
        )
    if len(some) < len(numbers):
        notes.append(caveat(forecast, len(numbers)))
    if len(picked) < settings.n:
        few = f"Only {len(picked)} of the {settings.n} asked for"
        notes.append(
            f"{few} are left to propose. {on_rules}".strip()
            if len(picked) == open_count
            else str(_too_tight(f"{few} fit the limits.", settings))
        )
    if snapshot.stock or purchases.limited:
        notes.append(_bill(supply, offer.effort.purchases.bought(picked)))
    return Choice(proposals, aims, worth_ordering(offer, supply, picks), notes)


def _on_rules(count: int) -> str:
    if not count:
        return ""
    return f"Chemical rules keep out {counted(count, 'COF')}: see `lab rules`, which can switch one off."


def _named(snapshot: Snapshot, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of those to keep, and of those to leave out."""
    pool = snapshot.pool
    kept, shunned = ([*dict.fromkeys(map(pool.find, ids or ()))] for ids in (settings.keep, settings.without))
    if (kept or shunned) and pool.problem.ranges:
        raise LabError(
            "Points in a range have no ids until they are proposed.", "Leave out $keep and $without."
        )
    if len(kept) > settings.n or set(kept) & set(shunned):
        raise LabError("Those cannot all be kept.", "Raise $n, or give fewer to $keep or $without.")
    for number in kept:
        if not snapshot.eligible[number - 1]:
            raise Conflict(
                f"{pool.label(number)} cannot be proposed: its state is '{snapshot.state(number)}'.",
                "Choose the batch again without it.",
            )
    return np.array(kept, dtype=int), np.array(shunned, dtype=int)


def _batch(offer: Offer, snapshot: Snapshot, kept: list[int]) -> list[Pick]:
    """`kept` come first, and have no score."""
    # Before there is a model, what was already tried steers the batch away just as pending work does.
    taken = {*snapshot.pending, *(() if offer.forecast.ready else snapshot.measured | snapshot.failed)}
    taken |= {*offer.numbers[kept].tolist()}
    n = offer.settings.n - len(kept)

    def within(among: np.ndarray) -> list[Pick]:
        among = np.setdiff1d(among, kept)

        def charge(picked: list[int], which: np.ndarray) -> np.ndarray:
            return offer.charge([*kept, *among[picked]], among[which])

        found = offer.among(among).best(n, taken, charge) if len(among) else []
        return [pick._replace(index=int(among[pick.index])) for pick in found]

    picks = within(np.arange(len(offer.numbers))) if n else []
    if len(picks) < min(n, len(offer.numbers)):
        roomiest = offer.effort.purchases.roomiest(n, offer.merit)
        if len(roomiest) > len(picks):
            picks = max(within(roomiest), picks, key=len)
    return [Pick(index, math.nan, math.nan, math.nan) for index in kept] + picks


def draft_proposals(forecast: Forecast, supply: Supply, numbers: np.ndarray) -> list[Proposal]:
    rows = forecast.encoding.rows(numbers)
    memos: list[dict[str, float] | None] = [None] * len(numbers)
    # Until this lab has a value, a miss would only show how its level differs from other labs'.
    if forecast.ready and forecast.snapshot.measured:
        memos = [memo.as_json() for memo in forecast.model.memos(rows)]
    facts = zip(
        numbers.tolist(), forecast.estimates(rows), supply.availability(numbers).tolist(), memos, strict=True
    )
    return [
        Proposal(0, 0, number, False, found.predicted, found.low, found.high, round(ease, 3), "", memo, 0)
        for number, found, ease, memo in facts
    ]


def _too_tight(cause: str, settings: Settings) -> LabError:
    given = ["$in_stock_only"] * settings.in_stock_only
    if settings.max_new_monomers is not None:
        given.append(f"$max_new_monomers {settings.max_new_monomers}")
    if settings.budget is not None:
        given.append(f"$budget {settings.budget:g} (which only covers monomers that have a price)")
    return LabError(cause, f"Loosen {' and '.join(given)}, or list more monomers with `lab stock`.")


def _bill(supply: Supply, bought: np.ndarray) -> str:
    if not bought.any():
        return "This batch needs no new monomer."
    prices = supply.prices[bought & ~supply.to_make]
    note = f"This batch needs {counted(int(bought.sum()), 'new monomer')}"
    if not np.isnan(prices).all():
        note += f", for {np.nansum(prices):,.2f}"
        if unpriced := np.isnan(prices).sum():
            note += f", not counting {unpriced} without a price"
    for verb, needed in (("buy", bought & ~supply.to_make), ("make", bought & supply.to_make)):
        if needed.any():
            names = (supply.pool.monomers[member].short_name for member in np.flatnonzero(needed))
            note += f". To {verb}: {', '.join(names)}"
    return f"{note}."
