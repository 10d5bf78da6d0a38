"""The tuning harness. Every value here is made up."""

from dataclasses import replace

import numpy as np
import pytest
import toy_pool

from benchmarks.tuning import learn, network_weight
from benchmarks.tuning.harness import Protocol, replay
from benchmarks.tuning.tasks import Task
from coflab.search_defaults import LEARNED
from coflab.surrogate.ensemble import fit

TASK = Task("ir", "rate", toy_pool.space(), toy_pool.rows(), toy_pool.RATES)


def test_a_replay_is_guided_by_the_model_that_ships():
    rounds = []
    picks = replay(TASK, LEARNED, 0, Protocol(24), rounds.append)
    assert len(set(picks)) == 24
    assert TASK.gain[picks[16:]].mean() > 2 * TASK.gain.mean()
    mean, _ = fit(TASK.space, toy_pool.observed(picks[:16]), model="gp").moments(TASK.rows)
    assert rounds[1].mean == pytest.approx(mean, abs=0.01)


def test_other_constants_reach_the_model_and_are_put_back():
    task, shipped = TASK.sliced(np.random.default_rng(0)), replace(LEARNED)
    rounds = []
    for constants in (LEARNED, replace(LEARNED, levels_length=0.3), LEARNED):
        replay(task, constants, 5, Protocol(16), rounds.append)
    usual, changed, again = (round.mean.tolist() for round in rounds)
    assert usual == again != changed
    assert shipped == LEARNED


def test_equal_values_are_followed_by_random_picks():
    assert len(set(replay(TASK._replace(gain=0 * TASK.gain), LEARNED, 0, Protocol(20)))) == 20


def test_every_blend_is_scored_at_the_rounds_asked_for(monkeypatch):
    monkeypatch.setattr(network_weight, "ASKED_AFTER", (16,))
    (shares,) = network_weight.hits_by_weight(TASK, 0)
    assert shares.shape == network_weight.WEIGHTS.shape
    assert ((shares > 0) & (shares <= 1)).all()


def test_the_regression_finds_a_planted_optimum():
    random, planted = np.random.default_rng(0), np.linspace(-1, 1, len(learn.START))
    nudges = random.standard_normal((200, learn.EACH, len(planted)))
    scores = random.normal(0, 50, (200, 1)) - ((nudges - planted) ** 2).sum(axis=2)
    found = learn.newton_step([learn.Trial("toy", nudges, scores)], 0 * planted)
    assert found == pytest.approx(planted, abs=1e-6)
