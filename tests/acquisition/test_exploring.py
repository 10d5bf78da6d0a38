from statistics import NormalDist

import numpy as np
import pytest

from coflab.acquisition import rules
from coflab.search_defaults import LEARNED

OPEN = np.ones(1000, bool)


@pytest.mark.parametrize("sd", [0.01, 1.0, 5.0])
def test_where_nothing_is_known_the_top_is_at_the_98th_percentile_of_a_normal(sd):
    found = rules.distance_to_top(np.full(1000, 7.0), np.full(1000, sd), OPEN)
    assert found == pytest.approx(NormalDist().inv_cdf(0.98), abs=0.01)


def test_the_top_is_near_while_sure_winners_are_open_and_far_once_they_are_made():
    mean, sd = np.linspace(-2, 2, 1000), np.full(1000, 0.02)
    assert rules.distance_to_top(mean, sd, OPEN) < -2
    assert rules.distance_to_top(mean, sd, mean < 1.8) > 5


def test_exploration_follows_the_distance_the_skew_and_what_is_to_come():
    usual = rules.exploration(0.5, 0, 30)
    assert all(rules.exploration(*more) > usual for more in [(1.5, 0, 30), (0.5, 1, 30), (0.5, 0, 90)])
    assert 0 < rules.exploration(-1e9, -1e9, 0) < rules.exploration(1e9, 1e9, 1e9) < 10


def test_a_campaign_with_no_plan_is_never_thought_to_be_over():
    assert rules.still_to_come(5000, 8, None) > rules.still_to_come(5000, 8, 3) == 0
    assert rules.still_to_come(8, 8, 100) == 92


@pytest.mark.parametrize("size", [1, 3, 8, 24])
def test_one_pick_in_eight_is_a_long_shot_whatever_the_batch(size):
    weights = np.concatenate([rules.weights_by_pick(2.0, started, size) for started in range(0, 24, size)])
    assert weights.tolist() == ([2.0] * 7 + [2 * LEARNED.long_shot]) * 3
