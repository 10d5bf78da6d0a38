"""Choosing the quick tests of a round, and how many full experiments go with them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from coflab.acquisition import rules
from coflab.acquisition.batch import COLD_VARIETY, MOST_PENDING
from coflab.acquisition.effort_split import TEST_WEIGHT, Prospects, TierOffer, count_within, split_effort
from coflab.acquisition.feasibility import SLACK
from coflab.acquisition.rules import upper_bound
from coflab.acquisition.shortlist import is_large
from coflab.arrays import Joint, Rows
from coflab.db.rows import Tier
from coflab.loop.propose.priced_candidates import PricedCandidates
from coflab.loop.state.quick_tests import pending_tests, tested
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.supply import Supply
from coflab.loop.training.tier_trust import is_useless
from coflab.surrogate.quick_trend import USUAL_AGREEMENT

SHORTLIST = 600  # Candidates that may be tested, and on which the tests' worth is judged.
POOL_SAMPLE = 1000  # Candidates from which the level of the pool's best is estimated.
# Until there are so many full experiments, a round keeps a share of its effort for them, which is larger once
# quick values can guide them. They are what shows whether a tier can be trusted.
EARLY_EXPERIMENTS = 6
BLIND_SHARE, GUIDED_SHARE = 1 / 4, 1 / 2
WANTED_PAIRS = 10  # Up to this number, a tier also tests candidates whose full result is known.
BOTTLE_PRICE = 0.9  # In standard deviations, on top of the usual price, for a monomer that only tests need.

COMPARE, SCOUT = "compare with a full experiment", "scout"


class QuickPick(NamedTuple):
    """One quick test of a round."""

    number: int
    tier: str
    purpose: str


class Spending(NamedTuple):
    """How many of a round's full experiments are kept, and the quick tests that take the rest."""

    experiments: int
    tests: list[QuickPick]
    notes: list[str]


def spend(
    priced: PricedCandidates, supply: Supply, experiments: Sequence[int], kept: int, is_allowed: np.ndarray
) -> Spending:
    """Share the round's effort between full experiments and quick tests.

    `experiments` are indices in `priced`, best first, of which the first `kept` must stay.
    `is_allowed` marks the pool's candidates that the round's options let in, measured ones included.
    """
    snapshot = supply.snapshot
    effort = priced.settings.effort or 0.0
    experiments = experiments[: math.floor(effort + SLACK)]
    to_come = rules.still_to_come(len(snapshot.started), effort, priced.settings.experiments_left)
    later = math.floor(to_come + SLACK)  # Full experiments in the rounds after this one.
    tiers, notes = _tiers_worth_paying(priced, snapshot, later)
    if not tiers:
        return Spending(experiments=len(experiments), tests=[], notes=notes)

    if priced.forecast.guide:
        share = GUIDED_SHARE
    else:
        share = BLIND_SHARE
    early = min(math.ceil(share * effort), EARLY_EXPERIMENTS - len(snapshot.started))
    fewest = min(max(early, kept), len(experiments))
    comparisons = _comparisons(snapshot, tiers, (effort - fewest) / 2, is_allowed)
    effort -= sum(snapshot.tiers[test.tier].cost for test in comparisons)

    shortlist = _Shortlist(priced, supply, experiments, fewest)
    room_for_pairs = count_within(effort - fewest, sum(tier.cost for tier in tiers))
    offers = [shortlist.offer_of(tier, pairs=min(fewest, room_for_pairs)) for tier in tiers]
    split = split_effort(
        effort,
        shortlist.prospects,
        shortlist.experiments,
        offers,
        fewest=fewest,
        later=later,
        merit=shortlist.merit,
        charge=shortlist.charge,
        seed=priced.forecast.seed,
    )
    made = shortlist.experiments[: split.experiments]
    tests = []
    for tier, indices in zip(tiers, split.tests, strict=True):
        for index in indices:
            purpose = COMPARE if index in made else SCOUT
            tests.append(QuickPick(number=int(shortlist.numbers[index]), tier=tier.name, purpose=purpose))
    if not (tests or comparisons):
        notes.append("No quick test would be worth its cost in this round.")
    return Spending(experiments=split.experiments, tests=comparisons + tests, notes=notes)


def _tiers_worth_paying(
    priced: PricedCandidates, snapshot: Snapshot, later: int
) -> tuple[list[Tier], list[str]]:
    """Return the tiers that this round may use, and notes on why it leaves any out."""
    if not snapshot.tiers:
        return [], ["There are no quick tests to choose from. Declare one with `lab tiers`."]
    if not later:
        return [], ["No later round could use a quick test's result, so all the effort goes to full ones."]
    useless = [name for name in snapshot.tiers if is_useless(priced.forecast, name)]
    notes = [
        f"The {name} test has told nothing of the full results, so none is proposed." for name in useless
    ]
    tiers = [tier for name, tier in snapshot.tiers.items() if name not in useless]
    return sorted(tiers, key=lambda tier: tier.cost), notes


def _comparisons(
    snapshot: Snapshot, tiers: list[Tier], effort: float, is_allowed: np.ndarray
) -> list[QuickPick]:
    """Return tests of candidates that were measured in full, which show how well each tier agrees.

    They are spread evenly from the best candidate to the worst, and together cost no more than `effort`.
    """
    measured = [mean.number for mean in snapshot.ranking()]
    is_possible = is_allowed & ~(snapshot.excluded | snapshot.unobtainable)
    tests = []
    for tier in tiers:
        done = tested(snapshot, tier.name) | {*_being_tested(snapshot, tier)}
        lacking = [number for number in measured if number not in done and is_possible[number - 1]]
        wanted = WANTED_PAIRS - len(done.intersection(measured))
        count = max(min(wanted, len(lacking), count_within(effort / len(tiers), tier.cost)), 0)
        places = np.linspace(0, len(lacking) - 1, count).round().astype(int)
        tests += [QuickPick(number=lacking[place], tier=tier.name, purpose=COMPARE) for place in places]
    return tests


def _being_tested(snapshot: Snapshot, tier: Tier) -> list[int]:
    return [test.candidate for test in pending_tests(snapshot) if test.tier == tier.name]


class _Shortlist:
    """The n most promising candidates for a quick test, with the round's full experiments.

    Only the first `fewest` experiments are sure to be made, so only their bottles count as paid for.
    """

    def __init__(
        self, priced: PricedCandidates, supply: Supply, experiments: Sequence[int], fewest: int
    ) -> None:
        self._fewest = fewest
        forecast = priced.forecast
        self._forecast = forecast
        self._snapshot = supply.snapshot
        self._surrogate = forecast.guide or forecast.prior
        # No monomer is made for a quick test, and no test is reserved for what is on the shelf.
        self._sourcing = replace(
            priced.sourcing, ready=np.zeros_like(priced.sourcing.ready), may_make=False, cautious=False
        )
        # With no stock list a first batch samples monomers for free, but its tests must not need one each.
        is_sampling = not (forecast.guide or supply.snapshot.stock)
        is_charged = supply.matters and (priced.settings.monomer_cost or is_sampling)
        self._bottle_price = BOTTLE_PRICE if is_charged else 0.0

        random = np.random.default_rng(forecast.seed)
        if forecast.guide:
            mean, sd = forecast.rough_moments(priced.numbers).T
        else:
            mean, sd = self._surrogate.moments(self._rows(priced.numbers))
        if supply.matters:
            chance = supply.chance(priced.numbers, rough=is_large(supply.pool.size))
        else:
            chance = np.ones(len(mean))
        merit = mean + priced.bonus
        if priced.chance is not None:
            merit = merit + np.log(priced.chance + SLACK)
        if not forecast.guide:
            merit += random.normal(0, COLD_VARIETY, len(merit))
        first_price = self._price(list(experiments), [])
        ranked = np.argsort(first_price - upper_bound(merit, sd, TEST_WEIGHT), kind="stable")
        indices = np.union1d(ranked[:SHORTLIST], experiments).astype(int)

        self._sourcing = self._sourcing.among(indices)
        self.numbers = priced.numbers[indices]
        self.experiments: list[int] = np.searchsorted(indices, experiments).tolist()
        self.merit = merit[indices]
        sample = random.permutation(forecast.numbers)[:POOL_SAMPLE]
        top = rules.top_level(*self._surrogate.moments(self._rows(sample)))
        _, exact_sd = self._surrogate.moments(self._rows(self.numbers))
        measurement_sd = np.sqrt(exact_sd**2 + self._surrogate.noise)
        self.prospects = Prospects(mean=mean[indices], sd=measurement_sd, chance=chance[indices], top=top)

    def charge(self, earlier: list[int], tests: list[int]) -> np.ndarray:
        """Return (n,) what each candidate would cost in bottles, after the experiments and these tests."""
        return self._price(self.experiments, earlier + tests)

    def offer_of(self, tier: Tier, pairs: int) -> TierOffer:
        """Return the posterior of this tier's results, with their cost and noise.

        A tier that has no model yet must also test the first `pairs` experiments, so that it can get one.
        """
        pending = _being_tested(self._snapshot, tier)
        is_open = ~np.isin(self.numbers, [*tested(self._snapshot, tier.name), *pending])
        rows = self._rows(np.append(self.numbers, pending[-MOST_PENDING:]).astype(int))
        guide = self._forecast.guide
        trend = guide.trend if guide else None
        if trend and tier.name in trend.slopes:
            shown, noise = trend.of_tier(tier.name, rows)
            covariance = shown.covariance(np.arange(len(rows)))
            first = []
        else:
            # The test is taken as a noisy full result. The covariance is centred, since learning a level that
            # all candidates share would not help to choose among them.
            shown = self._surrogate.joint(rows)
            covariance = shown.covariance(np.arange(len(rows)))
            means = covariance.mean(axis=0)
            covariance = covariance - means - means[:, None] + means.mean()
            # Tiers with no model share what there is to learn, or it would count once for each.
            covariance /= sum(not (trend and name in trend.slopes) for name in self._snapshot.tiers)
            noise = max(float(covariance.diagonal().mean()), SLACK) * (1 / USUAL_AGREEMENT**2 - 1)
            first = [index for index in self.experiments[:pairs] if is_open[index]]
        sd = np.sqrt(np.maximum(covariance.diagonal(), 0))
        dense = Joint(shown.mean, sd, lambda which: covariance[:, which])
        return TierOffer(cost=tier.cost, shown=dense, noise=noise + SLACK, is_open=is_open, first=first)

    def _price(self, experiments: list[int], tests: list[int]) -> np.ndarray:
        """Return (n,) the price of each candidate's monomers, which is infinite if it would break a limit."""
        purchases = self._sourcing.purchases
        every = np.arange(len(purchases.members))
        paid = experiments[: self._fewest] + tests
        price = self._sourcing.charge(paid, every)
        if self._bottle_price:
            price += replace(purchases, cost=self._bottle_price).charge(paid, every)
        if purchases.limited:  # The limits have to hold whichever experiments are made.
            price[np.isinf(purchases.charge(experiments + tests, every))] = np.inf
        return price

    def _rows(self, numbers: np.ndarray) -> Rows:
        encoding = self._forecast.encoding
        if self._forecast.guide:
            return encoding.rows(numbers)
        return encoding.monomer_rows(numbers)
