"""The candidates on offer in a round with their bonuses and costs, and the monomers worth ordering ahead.

A candidate's bonus is fixed for the round, and rewards what is likely to form and easy to get. Its charge
depends on the picks before it, since a monomer is bought only once. Both are in standard deviations of the
transformed target. `forecast.guide` is the surrogate that steers the batch, or None with too few values.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coflab.acquisition import feasibility
from coflab.acquisition.batch import (
    Charge,
    FittedSurrogate,
    Pick,
    Surrogate,
    choose_batch,
    independent,
    net_posterior,
)
from coflab.acquisition.feasibility import LAST_RESORT, Purchases, Sourcing
from coflab.acquisition.rules import HOPEFUL_WEIGHT, RULES, upper_bound, weights_by_pick
from coflab.arrays import Rows
from coflab.loop.outputs.batch_outputs import Order
from coflab.loop.round_settings import Settings
from coflab.loop.supply import Supply
from coflab.loop.training.forecast import Forecast

if TYPE_CHECKING:
    from coflab.acquisition.hypervolume import TradeOff

FEWEST_BEFORE_MAKING = 8  # COFs measured here. Fewer cannot justify weeks of making a monomer.
TREND_WEIGHT = 0.45  # The trends are a hint from one paper, worth this much of a standard deviation.
# In standard deviations: more than a rare monomer costs, and less than leaving the shelf.
FAMILY_CREDIT = 2.5
FAMILY_CREDIT_WITH_DATA = 0.4  # Beside a literature table, it only settles what that leaves open.
# With no model there is nothing to gain by a hard synthesis, so availability counts this much more.
COLD_START_AVAILABILITY = 3.0
FULL_WEIGHT = Settings.availability_weight  # At this weight, half the chance of forming is half the gain.
# Uncertainty is highest for the strangest monomers, so it is capped at this quantile of a sample's.
SD_CAP_QUANTILE = 0.8
SD_SAMPLE = 300
WORTH_MAKING = 0.75  # A monomer is made only for a COF predicted above this quantile of the values so far.
# No place in a batch is kept for a COF with less than this share of the best chance of forming.
LEAST_SOUND_CHANCE = 0.4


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


@dataclass(frozen=True)
class PricedCandidates:
    """The n candidates that acquisition may pick from. `of` builds it, and `best` picks from it."""

    forecast: Forecast
    settings: Settings
    numbers: np.ndarray  # (n,) the candidates' ids, rising
    rows: Rows  # their inputs to the surrogate
    bonus: np.ndarray  # (n,) added to the posterior mean
    chance: np.ndarray | None  # (n,) of forming, or None if the gain is not weighed by it
    sourcing: Sourcing  # what it takes to get their monomers
    most_sd: float = np.inf  # Uncertainty beyond this earns nothing.

    @classmethod
    def of(
        cls,
        forecast: Forecast,
        settings: Settings,
        supply: Supply,
        numbers: np.ndarray,
        purchases: Purchases,
        population: np.ndarray,
        *,
        vetted: np.ndarray | None = None,
    ) -> "PricedCandidates":
        """Work out the bonus, the chance of forming and the costs of the candidates `numbers`.

        `population` has all that `numbers` were taken from, so that a score is the same in any selection.
        If some indices are given as `vetted`, the chance of the others is rough, as in `Supply.chance`.
        """
        encoding = forecast.encoding
        weight = settings.availability_weight
        rows = encoding.rows(numbers)
        chance = supply.chance(numbers, rough=vetted is not None)
        if vetted is not None and len(vetted):
            chance[vetted] = supply.chance(numbers[vetted])
        needs_new_monomer = supply.new[purchases.members].any(axis=1)
        can_start_today = ~needs_new_monomer & (chance >= LEAST_SOUND_CHANCE * chance.max())
        sourcing = Sourcing(
            purchases,
            size=settings.size,
            weight=weight,
            trouble=feasibility.trouble(supply.ease),
            unpublished=supply.unpublished,
            late=supply.late,
            to_make=supply.to_make,
            repeated=supply.is_repeated,
            may_make=len(supply.snapshot.measured) >= FEWEST_BEFORE_MAKING,
            ready=can_start_today & supply.on_shelf.any(),
            listed=bool(supply.snapshot.stock),
            cautious=bool(forecast.guide) and supply.matters,
        )
        # With a model, the chance of forming scales the gain. Without one it is only a bonus.
        if forecast.guide and supply.matters:
            weighed = chance ** (weight / FULL_WEIGHT)
            sample = population[np.random.default_rng(0).integers(len(population), size=SD_SAMPLE)]
            _, sample_sd = forecast.guide.moments(encoding.rows(sample))
            most_sd = float(np.quantile(sample_sd, SD_CAP_QUANTILE))
            # A small chance alone would still rank a hopeless COF above a sure but poor one.
            bonus = feasibility.bonus(supply.track_record(numbers), weight)
            bonus -= weight * LAST_RESORT * _not_worth_making(forecast, supply, numbers, purchases)
            return cls(
                forecast, settings, numbers, rows, bonus, chance=weighed, sourcing=sourcing, most_sd=most_sd
            )
        bonus = feasibility.bonus(chance * supply.ease_of(numbers), weight)
        if not forecast.guide and forecast.pool.problem.linkages:
            bonus = COLD_START_AVAILABILITY * bonus + TREND_WEIGHT * encoding.promise(numbers, rows)
        return cls(forecast, settings, numbers, rows, bonus, chance=None, sourcing=sourcing)

    @property
    def merit(self) -> np.ndarray:
        """Return (n,) each candidate's score apart from its prediction."""
        if self.chance is None:
            return self.bonus
        return feasibility.bonus(self.chance, 1.0) - self._first_price

    def charge(self, picked: list[int], among: np.ndarray) -> np.ndarray:
        """Return what each of `among` would cost after the picks so far.

        Until this lab's own values can lead, the first of each family that the paper favours earns a credit.
        """
        charge = self.sourcing.charge(picked, among)
        if self.forecast.data.quick or (self.forecast.ready and self.forecast.snapshot.measured):
            return charge
        credit = FAMILY_CREDIT
        if self.forecast.ready:
            credit = FAMILY_CREDIT_WITH_DATA
        tried = np.array([*self.forecast.snapshot.started], dtype=int)
        families = self.forecast.encoding.favoured_families
        covered = np.append(families(np.append(tried, self.numbers[picked])), -1)
        new_families = np.isin(families(self.numbers[among]), covered, invert=True).sum(axis=1)
        return charge - credit * new_families

    def among(self, which: np.ndarray) -> "PricedCandidates":
        """Return only the candidates at these indices."""
        chance = self.chance
        if chance is not None:
            chance = chance[which]
        return replace(
            self,
            numbers=self.numbers[which],
            rows=self.rows[which],
            bonus=self.bonus[which],
            chance=chance,
            sourcing=self.sourcing.among(which),
        )

    def best(self, n: int, pending: Iterable[int], charge: Charge | None = None) -> list[Pick]:
        """Run acquisition for a batch of `n`, given the numbers of the candidates that are `pending`."""
        forecast = self.forecast
        settings = self.settings
        encoding = forecast.encoding
        waiting = np.array(sorted(pending), dtype=int)
        charge = charge or self.charge
        if forecast.objective_models.is_trade_off:  # Several objectives: expected hypervolume improvement.
            trade_off = self._trade_off(np.append(self.numbers, waiting))
            return trade_off.choose(
                self.rows,
                n,
                pending=encoding.rows(waiting),
                bonus=self._hypervolume_bonus,
                charge=charge,
                reserved=self.sourcing.ready,
                seed=forecast.seed,
            )
        surrogate: Surrogate
        explore: float | np.ndarray
        rule = "ucb"
        rough = None
        if forecast.guide:
            surrogate = forecast.guide
            if forecast.guide.is_costly:
                rough = forecast.rough_moments(self.numbers)
            rows, pending_rows = self.rows, encoding.rows(waiting)
            if settings.acquisition in RULES:
                rule = settings.acquisition
            started = len(forecast.snapshot.started | {*waiting.tolist()})
            explore = weights_by_pick(settings.explore or 0.0, started, n)
        else:  # Too few values for a model: spread the batch out under the prior.
            surrogate = forecast.prior
            rows, pending_rows = encoding.monomer_rows(self.numbers), encoding.monomer_rows(waiting)
            explore = HOPEFUL_WEIGHT
        return choose_batch(
            surrogate,
            rows,
            n,
            pending=pending_rows,
            rule=rule,
            explore=explore,
            bonus=self.bonus,
            seed=forecast.seed,
            charge=charge,
            chance=self.chance,
            most_sd=self.most_sd,
            rough=rough,
            reserved=self.sourcing.ready,
        )

    def scores(self, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """Return (n,) each one's score as a first pick, from its posterior in the first objective."""
        if self.forecast.objective_models.is_trade_off:
            net_bonus = self._hypervolume_bonus - self._first_price
            return self._trade_off(self.numbers).first_scores(self.rows, net_bonus)
        (explore,) = weights_by_pick(self.settings.explore or 0.0, len(self.forecast.snapshot.started), 1)
        return self._net_upper_bound(mean, sd, explore)

    @property
    def _first_price(self) -> np.ndarray:
        """Return (n,) what each candidate would cost as the first pick."""
        return self.sourcing.charge([], np.arange(len(self.numbers)))

    def _net_upper_bound(self, mean: np.ndarray, sd: np.ndarray, explore: float) -> np.ndarray:
        """Return (n,) the upper confidence bound of a first pick, net of its chance, bonus and price."""
        if self.chance is None:
            chance = np.ones(len(mean))
        else:
            chance = self.chance
        net = net_posterior(independent(mean, sd), sd, chance, self.bonus - self._first_price, self.most_sd)
        return upper_bound(net.mean, net.sd, explore)

    @property
    def _hypervolume_bonus(self) -> np.ndarray:
        """Return (n,) the bonus on the log of an improvement, which the chance of forming multiplies."""
        if self.chance is None:
            return self.bonus
        return self.bonus + feasibility.bonus(self.chance, FULL_WEIGHT)

    def _trade_off(self, numbers: np.ndarray) -> "TradeOff":
        """Return the hypervolume acquisition. Its sd is capped only where the chance of forming counts."""
        sd_quantile = 1.0
        if self.chance is not None:
            sd_quantile = SD_CAP_QUANTILE
        return self.forecast.objective_models.trade_off(numbers, self.settings.explore or 0.0, sd_quantile)

    def rough_scores(self) -> np.ndarray:
        """Return (n,) an upper bound net of the price, smooth enough to search a large library by."""
        explore = self.settings.explore or 0.0
        if self.settings.acquisition == "greedy":
            explore = 0.0
        goals = [
            model for objective, model in self.forecast.objective_models.models.items() if objective.is_goal
        ]
        surrogates: Sequence[FittedSurrogate] = goals or [self.forecast.guide or self.forecast.model]
        mean, sd = np.mean([surrogate.moments(self.rows, rough=True) for surrogate in surrogates], axis=0)
        return self._net_upper_bound(mean, sd, explore)


def _not_worth_making(
    forecast: Forecast, supply: Supply, numbers: np.ndarray, purchases: Purchases
) -> np.ndarray:
    """Return (n,) whether a candidate needs a monomer made for it, and promises too little for those weeks.

    Uncertainty is no reason to make one, since monomers that are sold have plenty of that.
    """
    needs_making = (supply.to_make & supply.new)[purchases.members].any(axis=1)
    if forecast.ready and needs_making.any():
        threshold = np.quantile(forecast.model.data.target, WORTH_MAKING)
        needs_making[needs_making] = forecast.rough_moments(numbers[needs_making])[:, 0] < threshold
    return needs_making


def worth_ordering(priced: PricedCandidates, supply: Supply, picks: list[Pick]) -> list[Order]:
    """Return the monomers that would earn a place in this batch, if only they were here.

    Each is judged by its best COF with what is at hand, after its price and after what this batch will teach.
    The hard limits cover the batch and these together.
    """
    scores = [pick.score for pick in picks if np.isfinite(pick.score)]
    if not (priced.forecast.ready and supply.snapshot.stock and scores):
        return []
    # These are for a later round, so a delay costs nothing, and no pick is reserved for what is on the shelf.
    sourcing = replace(
        priced.sourcing,
        late=np.zeros_like(supply.late),
        may_make=True,
        ready=np.zeros_like(priced.sourcing.ready),
        listed=False,
    )
    priced = replace(priced, sourcing=sourcing)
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
        for pick in _next_picks(priced, supply, picked, among, missing, room):
            if pick.score > threshold:
                picked.append(pick.index)
                orders.append(_order(priced, supply, pick.index, missing[pick.index]))
    return orders


def _next_picks(
    priced: PricedCandidates,
    supply: Supply,
    picked: list[int],
    among: np.ndarray,
    missing: np.ndarray,
    n: int,
) -> list[Pick]:
    """Return the best `n` of `among` to follow `picked`, each of which lacks a different monomer."""

    def charge(ordered: list[int], which: np.ndarray) -> np.ndarray:
        so_far = [*picked, *among[ordered]]
        is_ordered_already = priced.sourcing.purchases.bought(so_far)[missing[among[which]]]
        return np.where(is_ordered_already, np.inf, priced.sourcing.charge(so_far, among[which]))

    found = priced.among(among).best(n, [*supply.snapshot.pending, *priced.numbers[picked]], charge)
    return [pick._replace(index=int(among[pick.index])) for pick in found]


def _order(priced: PricedCandidates, supply: Supply, index: int, member: int) -> Order:
    pool = supply.pool
    entry = supply.stock[member]
    number = int(priced.numbers[index])
    monomer = pool.monomers[member]
    (estimate,) = priced.forecast.estimates(priced.rows[np.array([index])])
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
