"""Choosing a batch: which candidates are open, which fit the limits on buying, and the best of those.

A candidate's `number` is its id, from 1. An `index` is a position in an array of such numbers.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from coflab.acquisition import rules
from coflab.acquisition.batch import Pick
from coflab.acquisition.feasibility import Purchases, distinct
from coflab.acquisition.rules import FRONT_WEIGHT, HYPERVOLUME
from coflab.acquisition.shortlist import is_large, shortlist
from coflab.chem.linkages import DRAWN, IMINE
from coflab.db.rows import Proposal
from coflab.errors import Conflict, LabError
from coflab.loop.outputs.batch_outputs import Order, PickDetails
from coflab.loop.propose.experiment_plan import plan_progress
from coflab.loop.propose.priced_candidates import PricedCandidates, worth_ordering
from coflab.loop.propose.quick_selection import QuickPick, Spending, spend
from coflab.loop.propose.reasons import Reasons
from coflab.loop.round_settings import Settings
from coflab.loop.state.publications import is_published
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.supply import Supply
from coflab.loop.training.forecast import Forecast
from coflab.pool.base import NotYetHere, within_pore_limits
from coflab.wording import counted

# A very large library is cut down to so many rows for each kind of purchase: the best that a search finds,
# or with no model a random draw.
SEARCH_SHORTLIST = 5000
RANDOM_DRAW = 50_000
VETTED = 100  # Each try at a batch checks this many more of the leading pairs for misfit.
MOST_VETTINGS = 6  # After this many tries, every pair on the shortlist is checked.
FEWEST_CHEAP = 30  # Under a limit on buying, the monomers of so many cheap rows are paired in every way.

MONOMER_COST = 0.3  # In standard deviations of the target, for each monomer not yet paid for.
SAMPLE = 2048  # Candidates from which the distance to the pool's best is estimated.
EXACT_SAMPLE = 128  # Those of them whose sd is exact, however many values there are.


class Choice(NamedTuple):
    """A chosen batch before it is stored, with the monomers worth ordering and notes for the chemist."""

    proposals: list[Proposal]
    details_by_pick: list[PickDetails]
    orders: list[Order]
    notes: list[str]


def with_defaults(settings: Settings, forecast: Forecast) -> Settings:
    """Return the settings with every open choice made: the rule, UCB's weight and the monomer cost."""
    snapshot = forecast.snapshot
    left = settings.experiments_left or plan_progress(snapshot).left or None
    settings = replace(settings, model=forecast.kind, experiments_left=left)
    if forecast.objective_models.is_trade_off:
        if settings.acquisition not in ("ucb", "greedy"):
            cause = f"Several objectives go by the gain in hypervolume, and not by {settings.acquisition}."
            raise LabError(cause, "Leave out $acquisition.")
        if settings.acquisition == "greedy" and settings.explore is None:
            settings = replace(settings, explore=0.0)
        settings = replace(settings, acquisition=HYPERVOLUME)
    if settings.explore is None:
        settings = replace(settings, explore=_exploration_weight(settings, forecast))
    if settings.monomer_cost is None:
        # Without a stock list, a first batch should sample many monomers, and a user's pool has no costs.
        is_charged = snapshot.stock or (snapshot.pool.is_library and forecast.guide)
        cost = MONOMER_COST if is_charged else 0.0
        settings = replace(settings, monomer_cost=cost)
    return settings


def _exploration_weight(settings: Settings, forecast: Forecast) -> float:
    """Return the default weight on the sd, by the schedule in acquisition/rules.py."""
    snapshot = forecast.snapshot
    left = settings.experiments_left
    to_come = rules.still_to_come(len(snapshot.started), settings.size, left)
    if settings.acquisition == HYPERVOLUME:
        if left is None:
            return FRONT_WEIGHT
        return FRONT_WEIGHT * rules.patience(to_come)
    distance = skew = 0.0
    if forecast.ready and len(forecast.numbers):
        numbers = forecast.numbers
        sample = np.random.default_rng(0).choice(numbers, min(len(numbers), SAMPLE), replace=False)
        mean, sd = _sample_moments(forecast, sample)
        skew = forecast.model.skew
        distance = rules.distance_to_top(mean, sd, ~np.isin(sample, [*snapshot.started]))
    share = 1.0
    if snapshot.pool.is_library:
        share = rules.LIBRARY_SHARE
    if forecast.guide and forecast.guide.trend:
        # The better the quick tests are, the more of the exploring is left to them.
        share *= 1 - max(abs(agreement.mean) for agreement in forecast.guide.trend.agreements.values())
    return round(share * rules.exploration(distance, skew, to_come), 4)


def _sample_moments(forecast: Forecast, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the posterior means and sds of a random sample.

    Where exact sds are slow to compute, the rough ones are used, scaled to agree with a few exact ones.
    """
    model = forecast.model
    if not model.is_costly:
        return model.moments(forecast.encoding.rows(sample))
    mean, rough_sd = forecast.rough_moments(sample).T
    exact_sd = model.moments(forecast.encoding.rows(sample[:EXACT_SAMPLE]))[1]
    return mean, rough_sd * np.median(exact_sd / rough_sd[:EXACT_SAMPLE])


def choose(forecast: Forecast, settings: Settings) -> Choice:
    """Choose a batch, and store nothing."""
    snapshot, supply = forecast.snapshot, forecast.supply

    # Narrow the pool down to the candidates that can be proposed.
    kept, left_out = _kept_and_left_out(snapshot, settings)
    is_allowed = _allowed_by_options(snapshot, settings, left_out)
    open_numbers, rules_note = _open_candidates(snapshot, supply, settings, is_allowed, kept)
    numbers, purchases = _within_limits(open_numbers, supply, settings)
    is_shortlisted = np.isin(numbers, kept)
    is_shortlisted[contenders(forecast, settings, supply, numbers, purchases)] = True
    shortlisted = np.flatnonzero(is_shortlisted)
    is_searched = len(shortlisted) < len(numbers)

    # Price them, and maximise the acquisition function.
    price = partial(
        PricedCandidates.of,
        forecast,
        settings,
        supply,
        numbers[shortlisted],
        purchases.among(shortlisted),
        numbers,
    )
    for _ in forecast.track([settings.size], "Choosing the batch"):  # It runs once, to show progress.
        priced, picks = _price_and_acquire(price, snapshot, kept, is_searched=is_searched)
        spending = Spending(experiments=len(picks), tests=[], notes=[])
        if settings.effort is not None:
            spending = spend(priced, supply, [pick.index for pick in picks], len(kept), is_allowed)
    is_short = len(picks) < settings.size and not spending.tests
    picks = picks[: spending.experiments]
    if not (picks or spending.tests):
        raise LabError("That effort is too little for anything worth doing.", "Raise $effort.")

    # Say what was chosen, and why.
    proposals, details_by_pick = _proposals(priced, supply, picks, spending.tests)
    chosen = np.array([proposal.candidate for proposal in proposals])
    notes = _notes_on_predictions(forecast, snapshot, settings, chosen) + spending.notes
    if is_searched:
        notes.append(partial_search_note(forecast, len(numbers)))
    if is_short:
        few = f"Only {len(picks)} of the {settings.size} asked for"
        if len(picks) == len(open_numbers):
            notes.append(f"{few} are left to propose. {rules_note}".strip())
        else:
            notes.append(str(_too_tight(f"{few} fit the limits.", settings)))
    is_needed = np.isin(np.arange(len(supply.new)), supply.pool.members(chosen))
    if snapshot.stock or purchases.limited or (spending.tests and supply.matters):
        notes.append(_note_on_purchases(supply, is_needed & supply.new))
    orders = []
    if not spending.tests:
        orders = worth_ordering(priced, supply, picks)
    return Choice(proposals=proposals, details_by_pick=details_by_pick, orders=orders, notes=notes)


def _open_candidates(
    snapshot: Snapshot, supply: Supply, settings: Settings, is_allowed: np.ndarray, kept: np.ndarray
) -> tuple[np.ndarray, str]:
    """Return the numbers that may be proposed, and a note on what rules kept out."""
    pool = snapshot.pool
    is_included = is_allowed.copy()
    is_included[kept - 1] = True
    numbers = np.flatnonzero(snapshot.eligible & is_included) + 1
    is_ruled_out = supply.vetting.ruled_out(numbers, settings.linkage) & ~np.isin(numbers, kept)
    numbers = numbers[~is_ruled_out]
    rules_note = _note_on_rules(int(is_ruled_out.sum()))
    has_pore_limit = settings.min_pore is not None or settings.max_pore is not None
    if not len(numbers) and has_pore_limit:
        raise LabError("No COF that is left has such a pore.", "Loosen $min_pore or $max_pore.")
    if not len(numbers):
        raise LabError(
            f"No {pool.noun} is left to propose: each is measured, pending, failed or ruled out.",
            f"Cancel what will not be made, lift a ban, or add to the pool. {rules_note}".strip(),
        )
    return numbers, rules_note


def _allowed_by_options(snapshot: Snapshot, settings: Settings, left_out: np.ndarray) -> np.ndarray:
    """Return a (size,) mask of the candidates that the round's options allow, whatever their state."""
    pool = snapshot.pool
    is_included = pool.of_linkages(settings.linkage or [*pool.problem.linkages, DRAWN])
    if settings.novel_only:
        is_included &= ~is_published(snapshot)
    is_included &= within_pore_limits(pool, pool.numbers, settings.min_pore, settings.max_pore)
    is_included[left_out - 1] = False
    return is_included


def _kept_and_left_out(snapshot: Snapshot, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers that the chemist asked to keep, and those to leave out."""
    pool = snapshot.pool
    kept = list(dict.fromkeys(map(pool.find, settings.keep or ())))
    left_out = []
    for typed in settings.without or ():
        with suppress(NotYetHere):  # It is of a linkage that this batch does not draw on.
            left_out.append(pool.find(typed))
    if settings.effort is not None and len(kept) > settings.effort:
        raise LabError("Each that is kept takes a full experiment.", "Raise $effort, or give fewer to $keep.")
    if len(kept) > settings.size or set(kept) & set(left_out):
        raise LabError("Those cannot all be kept.", "Raise $n, or give fewer to $keep or $without.")
    for number in kept:
        if not snapshot.eligible[number - 1]:
            raise Conflict(
                f"{pool.label(number)} cannot be proposed: its state is '{snapshot.state(number)}'.",
                "Choose the batch again without it.",
            )
    return np.array(kept, dtype=int), np.array(left_out, dtype=int)


def _within_limits(numbers: np.ndarray, supply: Supply, settings: Settings) -> tuple[np.ndarray, Purchases]:
    """Return those of `numbers` that the hard limits allow as a first pick, and what each needs bought."""
    purchases = Purchases(
        members=supply.pool.members(numbers),
        new=supply.new,
        prices=supply.prices,
        cost=settings.monomer_cost or 0.0,
        max_new=settings.max_new_monomers,
        budget=settings.budget,
    )
    if not (purchases.limited or settings.in_stock_only):
        return numbers, purchases
    allowed = purchases.affordable()
    if settings.in_stock_only:
        allowed &= supply.on_shelf[purchases.members].all(axis=1)
    if not allowed.any():
        raise _too_tight(f"No {supply.pool.noun} fits the limits.", settings)
    return numbers[allowed], purchases.among(allowed)


def contenders(
    forecast: Forecast, settings: Settings, supply: Supply, numbers: np.ndarray, purchases: Purchases
) -> np.ndarray:
    """Return the indices in `numbers` that acquisition sees: all, unless they are very many COFs."""
    if not (forecast.pool.is_library and is_large(len(numbers))):
        return np.arange(len(numbers))

    def score(among: np.ndarray) -> np.ndarray:
        none_vetted = np.zeros(0, dtype=int)
        priced = PricedCandidates.of(
            forecast, settings, supply, numbers[among], purchases.among(among), numbers, vetted=none_vetted
        )
        return priced.rough_scores()

    groups = _by_purchase(purchases, supply.late | (supply.to_make & supply.new))
    if forecast.guide:
        found = shortlist(score, purchases.members, SEARCH_SHORTLIST, groups)
    else:
        random = np.random.default_rng(forecast.seed)
        found = np.concatenate(
            [random.choice(group, min(len(group), RANDOM_DRAW), replace=False) for group in groups]
        )
    if purchases.limited:
        return np.union1d(found, _cheap_pairs(purchases, found, settings.size))
    return np.unique(found)


def _by_purchase(purchases: Purchases, late: np.ndarray) -> list[np.ndarray]:
    """Return the rows that need nothing, one monomer, one that is slow to get, and several monomers.

    Each group is shortlisted apart, since the batch and the advice on ordering need rows from all four.
    """
    members = purchases.members
    lacking = (purchases.new[members] & distinct(members)).sum(axis=1, dtype=np.int8)
    lone = np.flatnonzero(lacking == 1)
    is_late = late[members[lone]].any(axis=1)
    return [np.flatnonzero(lacking == 0), lone[~is_late], lone[is_late], np.flatnonzero(lacking > 1)]


def _cheap_pairs(purchases: Purchases, among: np.ndarray, n: int) -> np.ndarray:
    """Return every row that needs only monomers at hand and those of the cheapest rows in `among`.

    Under a tight limit on buying, a batch can be filled only by rows that share their monomers.
    """
    members = purchases.members[among]
    prices = np.where(purchases.new, np.nan_to_num(purchases.prices), 0)[members].sum(axis=1)
    buying = np.flatnonzero(purchases.new[members].any(axis=1))
    by_price = buying[np.argsort(prices[buying], kind="stable")]
    cheapest = by_price[: max(n, FEWEST_CHEAP)]
    is_usable = ~purchases.new
    is_usable[members[cheapest]] = True
    return np.flatnonzero(is_usable[purchases.members].all(axis=1))


def _price_and_acquire(
    price: Callable[..., PricedCandidates], snapshot: Snapshot, kept: np.ndarray, *, is_searched: bool
) -> tuple[PricedCandidates, list[Pick]]:
    """Return the candidates as `price` prices them, and the batch from them.

    Measuring every monomer on a very large library's shortlist would take a minute. So only the leading pairs
    are checked for misfit, and the batch is chosen again until checking its picks changes nothing.
    """
    if is_searched:
        vetted = np.zeros(0, dtype=int)
        priced = price(vetted=vetted)
        if priced.forecast.guide:
            scores = priced.rough_scores()
        else:
            scores = priced.merit
        ranked = np.argsort(-scores, kind="stable")
        for attempt in range(1, MOST_VETTINGS + 1):
            vetted = np.union1d(vetted, ranked[: attempt * VETTED])
            priced = price(vetted=vetted)
            picks = _acquire(priced, snapshot, _indices_of_kept(priced, kept))
            vetted = np.union1d(vetted, [pick.index for pick in picks]).astype(int)
            if np.array_equal(price(vetted=vetted).merit, priced.merit):
                return priced, picks
    priced = price()
    return priced, _acquire(priced, snapshot, _indices_of_kept(priced, kept))


def _indices_of_kept(priced: PricedCandidates, kept: np.ndarray) -> list[int]:
    """Return where the candidates to keep are in `priced`, and refuse them if they break a limit."""
    indices = np.searchsorted(priced.numbers, kept[np.isin(kept, priced.numbers)]).tolist()
    charges = priced.sourcing.purchases.charge(indices, np.array(indices, dtype=int))
    if len(indices) < len(kept) or not np.isfinite(charges).all():
        raise _too_tight("Those that are to be kept do not fit the limits.", priced.settings)
    return indices


def _acquire(priced: PricedCandidates, snapshot: Snapshot, kept: list[int]) -> list[Pick]:
    """Return the batch: first the indices `kept`, which have no score, and then the best of the rest."""
    # Before there is a model, what was already tried steers the batch away just as pending work does.
    pending = set(snapshot.pending)
    if not priced.forecast.ready:
        pending |= snapshot.measured | snapshot.failed
    pending |= {*priced.numbers[kept].tolist()}
    n = priced.settings.size - len(kept)

    def best_of(subset: np.ndarray) -> list[Pick]:
        subset = subset[~np.isin(subset, kept)]
        if not len(subset):
            return []

        def charge(picked: list[int], which: np.ndarray) -> np.ndarray:
            return priced.charge([*kept, *subset[picked]], subset[which])

        found = priced.among(subset).best(n, pending, charge)
        # The picks index the subset, so they are mapped back to all of `priced`.
        return [pick._replace(index=int(subset[pick.index])) for pick in found]

    picks = []
    if n:
        picks = best_of(np.arange(len(priced.numbers)))
    if len(picks) < min(n, len(priced.numbers)):
        # The best picks used up the limits too soon, so try the monomers that allow the largest batch.
        roomiest = priced.sourcing.purchases.roomiest(priced.settings.size, priced.merit, kept)
        if len(roomiest) > len(picks):
            picks = max(best_of(roomiest), picks, key=len)
    return [Pick(index, mean=math.nan, sd=math.nan, score=math.nan) for index in kept] + picks


def _proposals(
    priced: PricedCandidates, supply: Supply, picks: list[Pick], tests: list[QuickPick]
) -> tuple[list[Proposal], list[PickDetails]]:
    """Return for each pick, and then each quick test, the row to store and the further details to show."""
    forecast = priced.forecast
    monomers = supply.pool.monomers
    made = priced.numbers[[pick.index for pick in picks]].tolist()
    numbers = np.array([*made, *(test.number for test in tests)])
    reasons = Reasons(forecast, supply, priced.rows)
    drafts = draft_proposals(forecast, supply, numbers)
    predictions = forecast.objective_models.predictions(numbers)
    proposals, details_by_pick = [], []
    chosen: list[Pick | QuickPick] = [*picks, *tests]
    for pick, draft, objectives in zip(chosen, drafts, predictions, strict=True):
        if isinstance(pick, QuickPick):
            purpose, reason = pick.purpose, reasons.of_test(pick.number, pick.purpose)
            tier, score = pick.tier, None
        else:
            purpose, reason = reasons(draft, pick.index)
            tier, score = None, None
            if math.isfinite(pick.score):
                score = round(pick.score, 4)
        members = supply.monomers_of(draft.candidate)
        new = [member for member in members if supply.matters and supply.new[member]]
        proposals.append(draft._replace(reason=reason))
        details_by_pick.append(
            PickDetails(
                tier=tier,
                purpose=purpose,
                buy=[monomers[member].short_name for member in new if not supply.to_make[member]],
                make=[monomers[member].short_name for member in new if supply.to_make[member]],
                score=score,
                objectives=objectives,
                assessment=supply.assessment(draft.candidate),
            )
        )
    return proposals, details_by_pick


def draft_proposals(forecast: Forecast, supply: Supply, numbers: np.ndarray) -> list[Proposal]:
    """Return a proposal of each candidate with its prediction. The id, round and reason come later."""
    rows = forecast.encoding.rows(numbers)
    memos: list[dict[str, float] | None] = [None] * len(numbers)
    # A memo lets the result calibrate later intervals. Until this lab has a value, none is kept, since an
    # error would only show how its level differs from other labs'.
    if forecast.ready and forecast.snapshot.measured:
        memos = [memo.as_json() for memo in forecast.model.memos(rows)]
    facts = zip(
        numbers.tolist(), forecast.estimates(rows), supply.availability(numbers).tolist(), memos, strict=True
    )
    return [
        Proposal(
            id=0,
            round=0,
            candidate=number,
            own=False,
            predicted=estimate.predicted,
            low=estimate.low,
            high=estimate.high,
            availability=round(availability, 3),
            reason="",
            memo=memo,
            change=0,
        )
        for number, estimate, availability, memo in facts
    ]


def partial_search_note(forecast: Forecast, count: int) -> str:
    """Return the note for a result that comes from searching `count` COFs, and not from scoring them all."""
    if not forecast.guide:
        return f"Of {count:,} COFs, these are the best in a random sample."
    return (
        f"Not all {count:,} COFs were scored: these are the best that a search found, so a better one may "
        "have been missed. Each prediction shown is exact."
    )


def _notes_on_predictions(
    forecast: Forecast, snapshot: Snapshot, settings: Settings, numbers: np.ndarray
) -> list[str]:
    """Return what the chemist should know about the basis on which these candidates were chosen."""
    notes = forecast.notes
    if not forecast.ready:
        if forecast.guide:
            basis = "its promise in the quick tests"
        elif forecast.encoding.trends:
            basis = "variety, ease of synthesis and the published trends"
        else:
            basis = "variety"
        notes = [f"{forecast.waiting} This batch is chosen for {basis}."]
    notes += forecast.untested(numbers) + forecast.objective_models.notes
    if settings.novel_only and (snapshot.pool.routes(numbers) != IMINE).any():
        notes.append(
            "Of linkages other than imines, coflab knows only a few published COFs: search the literature."
        )
    return notes


def _note_on_rules(count: int) -> str:
    if not count:
        return ""
    return f"Chemical rules keep out {counted(count, 'COF')}: see why, or switch one off, with `lab rules`."


def _too_tight(cause: str, settings: Settings) -> LabError:
    """Return a refusal whose fix names the limits on buying that were given."""
    given = []
    if settings.in_stock_only:
        given.append("$in_stock_only")
    if settings.max_new_monomers is not None:
        given.append(f"$max_new_monomers {settings.max_new_monomers}")
    if settings.budget is not None:
        given.append(f"$budget {settings.budget:g} (which only covers monomers that have a price)")
    return LabError(cause, f"Loosen {' and '.join(given)}, or list more monomers with `lab stock`.")


def _note_on_purchases(supply: Supply, bought: np.ndarray) -> str:
    """Return the note on which new monomers the batch needs, and what they cost."""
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
