"""What a pick is charged, and how the chance of forming weighs its gain."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from coflab.acquisition.batch import choose_batch
from coflab.acquisition.feasibility import Purchases, Sourcing
from coflab.arrays import Joint, Rows

# Monomers 0 to 5 are on the shelf, and 6 to 11 are new. A pair is padded to three columns.
PAIRS = np.array([(a, b, b) for a, b in itertools.combinations(range(12), 2)])
NEW = np.arange(12) >= 6
NONE = np.zeros(12, dtype=bool)
READY = ~NEW[PAIRS].any(axis=1)
EFFORT = Sourcing(
    Purchases(PAIRS, NEW, np.full(12, np.nan), 0.3),
    size=8,
    weight=0.5,
    trouble=np.zeros(12),
    unpublished=NONE,
    late=NONE,
    to_make=NONE,
    repeated=NONE,
    may_make=True,
    ready=READY,
    listed=True,
    cautious=True,
)


class Independent:
    noise, best = 0.1, 1.0

    def __init__(self, mean, sd):
        self.mean, self.sd = np.array(mean, float), np.array(sd, float)

    def moments(self, rows):
        return self.mean[rows.parts[:, 0]], self.sd[rows.parts[:, 0]]

    def joint(self, rows):
        mean, sd = self.moments(rows)
        return Joint(mean, sd, lambda which: np.diag(sd**2)[:, which])


def choose(mean, sd, n, rule="ucb", **options):
    nothing = np.empty((len(mean), 0))
    rows = Rows(np.arange(len(mean))[:, None], nothing, nothing)
    options |= {"pending": rows[:0], "rule": rule, "explore": 1.0, "bonus": np.zeros(len(mean)), "seed": 0}
    return choose_batch(Independent(mean, sd), rows, n, **options)


def batch(effort, lure=2.0):
    """The pairs picked when each new monomer promises `lure` more than any on the shelf."""
    mean = lure * NEW[PAIRS].any(axis=1)
    picks = choose(mean, np.ones(len(mean)), effort.size, charge=effort.charge, reserved=effort.ready)
    return PAIRS[[pick.index for pick in picks]]


def test_half_the_chance_is_half_the_gain():
    sure, unsure = choose([1.5, 1.5], [1, 1], 2, chance=np.array([1, 0.5]))
    # A failure counts as -0.5, so a sure success gains 3.
    assert (sure.score, unsure.score) == pytest.approx((2.5, 1.0), abs=1e-4)


@pytest.mark.parametrize("rule", ["ucb", "logei", "greedy"])
def test_a_likely_cof_goes_before_a_better_one_that_may_not_form(rule):
    assert choose([2, 1.2], [1, 1], 1, rule)[0].index == 0
    assert choose([2, 1.2], [1, 1], 1, rule, chance=np.array([0.3, 0.9]))[0].index == 1


def test_strangeness_earns_nothing():
    assert choose([0, 0.5], [3, 1], 1)[0].index == 0
    assert choose([0, 0.5], [3, 1], 1, most_sd=1.2)[0].index == 1


@pytest.mark.parametrize(("size", "off_shelf"), [(1, 1), (4, 2), (8, 3), (16, 6)])
@pytest.mark.parametrize("shortlist", [12, 20_000])
def test_most_of_a_batch_is_kept_for_the_shelf(monkeypatch, size, off_shelf, shortlist):
    monkeypatch.setattr("coflab.acquisition.batch.SHORTLIST", shortlist)
    assert NEW[batch(replace(EFFORT, size=size))].any(axis=1).sum() == off_shelf


def test_nothing_is_kept_for_the_shelf_when_monomers_are_free():
    free = replace(EFFORT, purchases=replace(EFFORT.purchases, cost=0.0))
    assert NEW[batch(free)].any(axis=1).all()


def test_a_monomer_that_promises_little_is_not_bought():
    assert not NEW[batch(EFFORT, lure=0.05)].any()


def test_one_pick_in_eight_brings_in_an_unpublished_monomer():
    effort = replace(EFFORT, unpublished=NEW, ready=np.zeros_like(READY), listed=False)
    assert NEW[batch(effort, lure=1.0)].any(axis=1).sum() == 1
    assert NEW[batch(replace(effort, weight=0.0), lure=1.0)].any(axis=1).all()


def test_padding_is_one_monomer():
    rows = np.array([(0, 6, 6), (6, 6, 6), (0, 1, 6), (0, 6, 7)])
    effort = replace(EFFORT, purchases=replace(EFFORT.purchases, members=rows), listed=False, cautious=False)
    assert effort.charge([], np.arange(4)) == pytest.approx([0.3, 0.3, 0.3, 0.6])
