"""Every claim in a pick's reason, checked against the campaign's own numbers. All rates are made up."""

import re
from collections import Counter

import numpy as np
import pytest
from bench import write

from coflab import Campaign

AMINES = ("TAPB", "TAPT", "TAPA", "PyTTA", "Pa-1", "BD", "Hz", "DAAQ")
ALDEHYDES = ("Tp", "TFB", "TFPT", "TFPA", "BTT")


def claims_hold(pick, ranking, values, made, outside):
    """Check each phrase of one reason, and return the kinds of claim that it made."""
    names, best = pick.title.split(" + "), max(values.values(), default=None)
    share_ahead = (ranking.predicted >= pick.predicted - 1e-6).mean()
    tried, sorted_values = {name for title in made for name in title.split(" + ")}, sorted(values.values())
    checks = {
        r"predicted in the top (\d+)%": lambda top: share_ahead <= int(top) / 100,
        r"follow the outside data": lambda: bool(outside) and share_ahead <= 0.25,
        r"not among the leading predictions": lambda: share_ahead > 0.2,
        r"predicted above the best so far": lambda: pick.predicted > best,
        r"predicted among your best": lambda: pick.predicted >= np.quantile(sorted_values, 0.75),
        r"predicted above your median": lambda: pick.predicted > np.median(sorted_values),
        r"could be the best|beat the best": lambda: pick.high > best,
        r"a long shot": lambda: pick.high <= best and pick.predicted <= np.median(sorted_values),
        r"tries untested ([^;]+)": lambda name: set(names) - tried == {name},
        r"no new monomer needed|try a combination": lambda: set(names) <= tried,
        r"keeps the (amine|aldehyde) of (COF-\d+)": lambda role, id: (
            id == max(values, key=values.get) and getattr(pick, role) == ranking.set_index("id").loc[id, role]
        ),
        r"data have (\w+) with (\S+) and (\w+) with ([^;]+)": lambda first, amine, second, aldehyde: (
            [first, second] == [str(outside[name] or "none") for name in (amine, aldehyde)]
        ),
    }
    met = set()
    for pattern, check in checks.items():
        if found := re.search(pattern, pick.reason):
            assert check(*found.groups()), pick.reason
            met.add(pattern)
    assert pick.reason.partition(": ")[2], "a purpose alone says nothing"
    assert not re.search(r"untested \S+ and|needs ", pick.reason)
    return met


@pytest.mark.parametrize("seed", range(3))
def test_every_claim_follows_from_the_numbers(built_in, seed):
    random, campaign = np.random.default_rng(seed), Campaign.open("lab.db")
    effects = {}

    def rate(title):
        return 500 * np.prod(
            [effects.setdefault(name, random.lognormal(0, 0.6)) for name in title.split(" + ")]
        )

    pairs = [(amine, aldehyde) for amine in AMINES for aldehyde in ALDEHYDES]
    pairs = [pairs[at] for at in random.choice(len(pairs), 14, replace=False)]
    rows = (f"{a},{b},{rate(f'{a} + {b}'):.0f},10.5555/{at // 2}" for at, (a, b) in enumerate(pairs))
    campaign.import_file(write("papers.csv", "amine,aldehyde,rate (µmol/h/g),DOI", *rows), source="papers")
    outside, values, made, met = Counter(name for pair in pairs for name in pair), {}, [], set()
    for size in (8, 30):
        ranking, batch = campaign.screen(seed=seed), campaign.propose(size, seed=seed)
        for pick in batch.itertuples():
            met |= claims_hold(pick, ranking, values, made, outside)
        for pick in batch[:8].itertuples():
            values[pick.id] = campaign.record(pick.id, rate(pick.title))["value"]
            made.append(pick.title)
    assert len(met) >= 6
