"""The gain in hypervolume, against areas worked out by hand."""

import math

import numpy as np
import pytest
import torch
from botorch.acquisition.multi_objective.analytic import ExpectedHypervolumeImprovement
from botorch.utils.multi_objective.box_decompositions.non_dominated import FastNondominatedPartitioning
from hypothesis import given
from hypothesis import strategies as st

from coflab.acquisition import hypervolume
from coflab.acquisition.hypervolume import LEVELS, Baseline, Target, TradeOff, _GoalPosterior
from coflab.acquisition.pareto import is_beaten
from coflab.arrays import Joint, Rows
from coflab.db.rows import Objective
from coflab.surrogate.posterior import MarginalModel

UP, DOWN = Objective("up", "", True), Objective("down", "", False)


class Stated:
    """Rows with the same second part are twins, and others are independent."""

    noise, best, is_costly = 1e-6, 0.0, False

    def __init__(self, means, sd=1e-4):
        self.means, self.sd = np.array(means, dtype=float), sd

    def moments(self, rows, rough=False):
        return self.means[rows.parts[:, 0]], np.full(len(rows), self.sd)

    def joint(self, rows):
        kin = rows.parts[:, 1]
        return Joint(*self.moments(rows), lambda which: self.sd**2 * (kin[:, None] == kin[which]))


def rows_of(kin):
    return Rows(np.column_stack([np.arange(len(kin)), kin]), *np.empty((2, len(kin), 0)))


def trade_off(targets, measured):
    zeros = np.zeros(len(targets))
    return TradeOff(targets, Baseline(np.array(measured, dtype=float), zeros, zeros + 1), explore=1.0)


def chosen(trade, rows, n, pending):
    nothing = np.zeros(len(rows))
    return [
        pick.index
        for pick in trade.choose(rows, n, pending, nothing, lambda _, among: 0 * among, nothing > 0, 0)
    ]


def test_sure_candidates_score_the_area_that_they_add():
    # The front is (3, -1) and (1, -3), and the second objective is minimised.
    trade = trade_off(
        [Target(UP, Stated([2, 4, 1]), LEVELS), Target(DOWN, Stated([2, 4, 1]), -LEVELS)], [[3, -1], [1, -3]]
    )
    assert np.exp(trade.first_scores(rows_of([0, 1, 2]), np.zeros(3))) == pytest.approx([1, 11, 0], abs=1e-3)


def test_the_gain_is_botorchs_over_the_region_that_the_front_leaves():
    random = np.random.default_rng(0)
    mean, sd, front = random.uniform(0.1, 2, (3, 30, 3))
    cells = FastNondominatedPartitioning(torch.zeros(3).double(), torch.tensor(front))
    theirs = ExpectedHypervolumeImprovement(MarginalModel(), [0, 0, 0], cells)
    expected = theirs(torch.tensor(np.hstack([mean, sd]))[:, None]).numpy()
    assert _GoalPosterior(mean, sd, np.ones(30), front).improvement == pytest.approx(expected, abs=1e-10)


def test_one_goal_and_a_threshold_give_the_expected_improvement_times_the_chance():
    limit = Objective("limit", "", True, at_least=1.0)
    targets = [Target(UP, Stated([2.0], sd=1), LEVELS), Target(limit, Stated([1.0], sd=1), LEVELS)]
    (score,) = trade_off(targets, [[2, 5], [9, 0]]).first_scores(rows_of([0]), np.zeros(1))
    assert math.exp(score) == pytest.approx(0.5 / math.sqrt(2 * math.pi), rel=0.03)


def test_a_twin_of_a_pick_or_of_pending_work_is_passed_over():
    beliefs = [Stated([2, 2, 1.5], sd=0.5)] * 2
    trade, rows = trade_off([Target(UP, belief, LEVELS) for belief in beliefs], [[1, 1]]), rows_of([0, 0, 1])
    assert chosen(trade, rows, 2, rows[:0])[1] == 2
    assert chosen(trade, rows[1:], 1, rows[:1]) == [1]


def test_the_short_list_of_a_costly_model_follows_the_charges_to_the_same_batch(monkeypatch):
    # The best rows all share an amine, and a second use of an amine is charged heavily.
    means = np.linspace(6, 2, 80)
    amine = np.arange(80) // 20
    models = [Stated(means, sd=0.5), Stated(means + np.sin(np.arange(80)), sd=0.5)]
    trade = trade_off([Target(UP, model, LEVELS) for model in models], [[1, 1]])
    nothing = np.zeros(80)

    def charge(picked, among):
        return 50.0 * np.isin(amine[among], amine[picked])

    def batch():
        picks = trade.choose(rows_of(np.arange(80)), 4, rows_of([0])[:0], nothing, charge, nothing > 0, 0)
        return [pick.index for pick in picks]

    exact = batch()
    assert sorted(amine[exact]) == [0, 1, 2, 3]
    monkeypatch.setattr(Stated, "is_costly", True)
    for name, value in {"ROUGH_SHORTLIST": 10, "ROUGH_PER_PICK": 0, "LEADING": 3}.items():
        monkeypatch.setattr(hypervolume, name, value)
    assert batch() == exact


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=20))
def test_beaten_means_that_another_is_as_good_in_all_and_not_the_same(points):
    expected = [
        any(point != other and all(map(int.__ge__, other, point)) for other in points) for point in points
    ]
    assert is_beaten(*[np.array(points, dtype=float)] * 2).tolist() == expected
