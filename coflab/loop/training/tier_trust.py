"""How far each tier of quick tests can be trusted, and whether it is worth its cost."""

import math
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from coflab.arguments import untracked
from coflab.arrays import FEWEST_CANDIDATES
from coflab.db.rows import Tier
from coflab.loop.state.quick_tests import quick_values
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.training.forecast import Forecast
from coflab.surrogate.quick_trend import Agreement
from coflab.wording import counted

USELESS = 0.2  # No test is bought of a tier whose agreement is below this.
MOST_NEEDED = 0.95  # The highest agreement that is asked of a tier, however much it costs.


class TierTrust(NamedTuple):
    """What is known of one tier. The agreement and its 80% interval are None until they can be told."""

    name: str
    cost: float
    unit: str
    pairs: int
    agreement: float | None
    low: float | None
    high: float | None
    verdict: str
    points: list[tuple[int, float, float]]  # each pair's candidate, and its mean quick and full values


def tier_trust(snapshot: Snapshot, forecast: Forecast | None = None) -> list[TierTrust]:
    """Return the trust in each tier. A model is fitted, or taken from `forecast`, only with enough pairs."""
    trusts = []
    for tier in snapshot.tiers.values():
        points = _pairs(snapshot, tier.name)
        found = None
        if len(points) >= FEWEST_CANDIDATES:
            forecast = forecast or Forecast(snapshot, untracked, model="gp")
            found = _agreement(forecast, tier.name)
        agreement = low = high = None
        if found is not None:
            agreement, low, high = round(found.mean, 2), round(found.low, 2), round(found.high, 2)
        trusts.append(
            TierTrust(
                name=tier.name,
                cost=tier.cost,
                unit=tier.unit,
                pairs=len(points),
                agreement=agreement,
                low=low,
                high=high,
                verdict=_verdict(tier, len(points), found),
                points=points,
            )
        )
    return trusts


def is_useless(forecast: Forecast, tier: str) -> bool:
    """Return whether enough pairs have shown that a tier tells next to nothing."""
    found = _agreement(forecast, tier)
    return found is not None and abs(found.mean) < USELESS


def _agreement(forecast: Forecast, tier: str) -> Agreement | None:
    """Return a tier's agreement with the full results, or None if there are too few pairs to tell."""
    if len(_pairs(forecast.snapshot, tier)) < FEWEST_CANDIDATES or not forecast.ready:
        return None
    trend = forecast.model.trend
    if trend is None:
        return None
    return trend.agreements.get(tier)


def _pairs(snapshot: Snapshot, tier: str) -> list[tuple[int, float, float]]:
    """Return each candidate that has both results, with its mean quick value and its mean full one."""
    quick = defaultdict(list)
    for test in quick_values(snapshot, tier):
        quick[test.candidate].append(test.value)
    return [
        (mean.number, fmean(quick[mean.number]), mean.value)
        for mean in snapshot.ranking()
        if mean.number in quick
    ]


def _verdict(tier: Tier, pairs: int, found: Agreement | None) -> str:
    """Say in a sentence whether the test is worth doing."""
    if found is None and pairs < FEWEST_CANDIDATES:
        verb = "is" if pairs == 1 else "are"
        return (
            f"It is too early to judge the {tier.name} test: that takes {FEWEST_CANDIDATES} candidates with "
            f"both results, and there {verb} {pairs or 'none'}."
        )
    if found is None:
        return f"The {tier.name} test cannot be judged yet, since its values or the full ones are all equal."
    # A rule of thumb. In the replays, a test that costs a tenth breaks even at an agreement near 0.45.
    needed = min(math.sqrt(2 * tier.cost), MOST_NEEDED)
    evidence = (
        f"its agreement is {found.mean:.2f} ({found.low:.2f} to {found.high:.2f}, from "
        f"{counted(pairs, 'pair')}), and at its cost it needs about {needed:.2f}"
    )
    if abs(found.mean) < USELESS:
        return f"The {tier.name} test is not worth doing, and coflab has stopped proposing it: {evidence}."
    if found.low >= needed:
        return f"The {tier.name} test is worth doing: {evidence}."
    if found.high <= -needed:
        return f"The {tier.name} test is worth doing, and lower is better in it: {evidence} either way."
    if max(abs(found.low), abs(found.high)) < needed:
        return f"The {tier.name} test is not worth its cost: {evidence}."
    if abs(found.mean) >= needed:
        return f"The {tier.name} test is probably worth doing: {evidence}."
    return f"The {tier.name} test is probably not worth doing: {evidence}."
