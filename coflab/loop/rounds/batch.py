"""Choosing a batch: merit from the model or the trends, availability, and the limits on buying."""

from dataclasses import replace

import numpy as np

from coflab.acquisition import availability
from coflab.acquisition.batch import choose_batch
from coflab.acquisition.purchases import Purchases
from coflab.acquisition.rules import exploration, upper_bound
from coflab.acquisition.shortlist import EXACT_UP_TO, KEPT, shortlist
from coflab.arrays import Rows
from coflab.chem.linking.linkages import DRAWN
from coflab.db.rows import Proposal
from coflab.errors import LabError
from coflab.loop.inventory.availability import Supply
from coflab.loop.notebook import Notebook
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.rounds.reasons import Reasons
from coflab.loop.rounds.settings import Settings
from coflab.surrogate.prior import Prior
from coflab.wording import counted

MONOMER_COST = 0.3  # In standard deviations of the target, for each monomer not yet paid for.
TREND_WEIGHT = 0.45  # The trends are a hint from one paper, worth this much of a standard deviation.
COLD_AVAILABILITY = 3.0  # With nothing yet to gain by a hard synthesis, availability counts this much more.


def with_defaults(settings: Settings, forecast: Forecast) -> Settings:
    notebook = forecast.notebook
    settings = replace(settings, model=forecast.kind)
    if settings.explore is None:
        settings = replace(settings, explore=exploration(len(notebook.measured), settings.experiments_left))
    if settings.monomer_cost is None:
        # Without a stock list, a first batch should sample many monomers, and a user's pool has no costs.
        charged = notebook.stock or (notebook.pool.is_library and forecast.ready)
        settings = replace(settings, monomer_cost=MONOMER_COST if charged else 0.0)
    return settings


def choose(forecast: Forecast, notebook: Notebook, settings: Settings) -> tuple[list[Proposal], list[str]]:
    """`notebook` may be later than the one that `forecast` was trained on."""
    pool, encoding = notebook.pool, forecast.encoding
    supply = Supply(notebook, encoding)
    wanted = pool.of_linkages(settings.linkage or [*pool.problem.linkages, DRAWN])
    if settings.novel_only:
        wanted &= ~pool.is_published()
    numbers = pool.numbers[notebook.eligible & wanted]
    if not len(numbers):
        raise LabError(
            f"No {pool.noun} is left to propose: each is measured, pending, failed or ruled out.",
            "Cancel what will not be made, lift a ban, or add to the pool.",
        )
    open_count = len(numbers)
    purchases = Purchases(
        pool.members(numbers), supply.new, supply.prices, settings.monomer_cost or 0.0,
        settings.max_new_monomers, settings.budget,
    )  # fmt: skip
    allowed = np.isfinite(purchases.charge([], np.arange(len(numbers))))
    if settings.in_stock_only:
        allowed &= supply.on_shelf[purchases.members].all(axis=1)
    if not allowed.any():
        raise _too_tight(f"No {pool.noun} fits the limits.", settings)
    numbers, purchases = numbers[allowed], purchases.among(allowed)
    rows = encoding.rows(numbers)
    bonus = _bonus(forecast, supply, numbers, rows, settings)
    offered = rows if forecast.ready else encoding.monomer_rows(numbers)
    picked = _batch(forecast, notebook, settings, offered, bonus, purchases)

    reason = Reasons(forecast, supply, rows)
    proposals = [
        proposal._replace(reason=reason(proposal, index))
        for index, proposal in zip(picked, draft_proposals(forecast, supply, numbers[picked]), strict=True)
    ]
    notes = forecast.notes
    if not forecast.ready:
        basis = "variety, ease of synthesis and the published trends" if encoding.trends else "variety"
        notes = [f"{forecast.waiting} This batch is chosen for {basis}."]
    notes += forecast.untested(numbers[picked])
    if len(picked) < settings.n:
        few = f"Only {len(picked)} of the {settings.n} asked for"
        notes.append(
            f"{few} are left to propose."
            if len(picked) == open_count
            else str(_too_tight(f"{few} fit the limits.", settings))
        )
    if notebook.stock or purchases.limited:
        notes.append(_order(supply, purchases.bought(picked)))
    return proposals, notes


def _bonus(
    forecast: Forecast, supply: Supply, numbers: np.ndarray, rows: Rows, settings: Settings
) -> np.ndarray:
    bonus = availability.bonus(supply.availability(numbers), settings.availability_weight)
    if forecast.ready or not forecast.encoding.trends:
        return bonus
    return COLD_AVAILABILITY * bonus + TREND_WEIGHT * forecast.encoding.promise(numbers, rows)


def _batch(
    forecast: Forecast,
    notebook: Notebook,
    settings: Settings,
    rows: Rows,
    bonus: np.ndarray,
    purchases: Purchases,
) -> list[int]:
    # Before there is a model, what was already tried steers the batch away just as pending work does.
    taken = {*notebook.pending, *(() if forecast.ready else notebook.measured | notebook.failed)}
    encode = forecast.encoding.rows if forecast.ready else forecast.encoding.monomer_rows
    pending = encode(np.array(sorted(taken), dtype=int))
    belief = forecast.model if forecast.ready else Prior(forecast.encoding.space)

    def within(among: np.ndarray) -> list[int]:
        picks = choose_batch(
            belief,
            rows[among],
            settings.n,
            pending=pending,
            rule=settings.acquisition if forecast.ready else "ucb",
            explore=(settings.explore or 0.0) if forecast.ready else exploration(0, None),
            bonus=bonus[among],
            seed=forecast.seed,
            charge=purchases.among(among).charge if purchases.cost or purchases.limited else None,
        )
        return [int(among[one.index]) for one in picks]

    for _ in forecast.track([settings.n], "Choosing the batch"):
        picked = within(_contenders(forecast, settings, rows, bonus, purchases))
        if len(picked) < min(settings.n, len(rows)):
            roomiest = purchases.roomiest(settings.n, bonus)
            if len(roomiest) > len(picked):
                picked = within(roomiest)
    return picked


def _contenders(
    forecast: Forecast, settings: Settings, rows: Rows, bonus: np.ndarray, purchases: Purchases
) -> np.ndarray:
    """The rows worth scoring exactly: all of them, unless they are very many COFs."""
    everything = np.arange(len(rows))
    if not forecast.ready or len(rows) <= EXACT_UP_TO or not forecast.pool.is_library:
        return everything

    def score(among: np.ndarray) -> np.ndarray:
        explore = 0.0 if settings.acquisition == "greedy" else settings.explore or 0.0
        return upper_bound(*forecast.model.moments(rows[among]), explore)

    size = max(int(KEPT * len(rows)), EXACT_UP_TO // 2)
    return shortlist(score, purchases.members, bonus - purchases.charge([], everything), size)


def draft_proposals(forecast: Forecast, supply: Supply, numbers: np.ndarray) -> list[Proposal]:
    rows = forecast.encoding.rows(numbers)
    memos = (
        [memo.as_json() for memo in forecast.model.memos(rows)] if forecast.ready else [None] * len(numbers)
    )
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


def _order(supply: Supply, bought: np.ndarray) -> str:
    if not bought.any():
        return "This batch needs no new monomer."
    prices = supply.prices[bought]
    note = f"This batch needs {counted(len(prices), 'new monomer')}"
    if np.isnan(prices).all():
        return f"{note}."
    unpriced = f", not counting {np.isnan(prices).sum()} without a price" if np.isnan(prices).any() else ""
    return f"{note}, for {np.nansum(prices):,.2f}{unpriced}."
