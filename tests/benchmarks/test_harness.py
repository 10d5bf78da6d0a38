"""The harness must judge the model that ships. Every value here is made up."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import toy_pool

from coflab.acquisition import exploring
from coflab.acquisition.batch import choose_batch
from coflab.learned import LEARNED
from coflab.surrogate.ensemble import fit

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

import learn
from harness.campaigns import Protocol, Table
from harness.catalogue import Task

TASK = Task("toy", "rate", toy_pool.space(), toy_pool.rows(), toy_pool.RATES)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_harness_fits_and_picks_as_coflab_does(seed):
    seen = []

    def watch(round):
        seen.append((round.model.mean[0].numpy(), round.model.variance[0].sqrt().numpy(), round.explore[0]))

    (picks,) = Table(TASK).replay([LEARNED], [seed], Protocol(24), watch)
    model = fit(TASK.space, toy_pool.observed(picks[:16]), model="gp")
    (mean, sd), is_open = model.moments(TASK.rows), ~np.isin(toy_pool.EVERY, picks[:16])
    assert seen[1][0] == pytest.approx(mean, abs=0.01)
    assert seen[1][1] == pytest.approx(sd, abs=0.01)
    distance, to_come = exploring.distance_to_top(mean, sd, is_open), exploring.still_to_come(16, 8, None)
    weights = exploring.by_pick(exploring.exploration(distance, model.skew, to_come), 16, 8)
    assert seen[1][2].numpy() == pytest.approx(weights, rel=0.05)
    options = {"pending": TASK.rows[:0], "rule": "ucb", "bonus": np.zeros(is_open.sum()), "seed": 0}
    batch = choose_batch(model, TASK.rows[is_open], 8, explore=seen[1][2].numpy(), **options)
    assert [toy_pool.EVERY[is_open][pick.index] for pick in batch] == picks[16:].tolist()


def test_campaigns_side_by_side_do_not_affect_each_other():
    table = Table(TASK.sliced(np.random.default_rng(0)))
    other = replace(LEARNED, levels_length=0.3, boldness=0.1)
    usual, changed = table.replay([LEARNED, other], [5, 5], Protocol(16)).tolist()
    assert changed == table.replay([other], [5], Protocol(16))[0].tolist() != usual


def test_the_regression_finds_a_planted_summit():
    random, planted = np.random.default_rng(0), np.linspace(-1, 1, len(learn.START))
    nudges = random.standard_normal((200, learn.EACH, len(planted)))
    scores = random.normal(0, 50, (200, 1)) - ((nudges - planted) ** 2).sum(axis=2)
    assert learn.summit([learn.Trial("toy", nudges, scores)], 0 * planted) == pytest.approx(planted, abs=1e-6)
