import math
from statistics import NormalDist

import numpy as np
import pytest
import torch
from botorch.acquisition.analytic import (
    LogExpectedImprovement,
    PosteriorStandardDeviation,
    UpperConfidenceBound,
)
from toy_pool import EVERY, PARTS, RATES, observed, rows, some, space

from coflab.acquisition import batch
from coflab.acquisition.batch import choose_batch
from coflab.acquisition.rules import RULES, UCB_WITHOUT_TORCH, AcquisitionInputs, Rule
from coflab.arrays import Joint
from coflab.errors import LabError
from coflab.surrogate.ensemble import fit
from coflab.surrogate.kernel import inputs
from coflab.surrogate.similarity import Prior


@pytest.fixture(scope="module")
def model():
    return fit(space(), observed(some(40)))


def picks(belief, n=8, among=EVERY, pending=(), rule="ucb", explore=1.0, bonus=None, seed=0, charge=None):
    bonus = np.zeros(len(among)) if bonus is None else bonus
    options = {"rule": rule, "explore": explore, "bonus": bonus, "seed": seed, "charge": charge}
    return choose_batch(belief, rows(among), n, pending=rows(pending), **options)


def chosen(*arguments, **options):
    return [pick.index for pick in picks(*arguments, **options)]


class Twins:
    """Rows 0 and 1 are one and the same unknown, and row 2 is independent and a little less promising."""

    noise, best = 0.25, 1.0

    def joint(self, rows):
        at = rows.parts[:, 1]
        covariance = np.array([[1.0, 1, 0], [1, 1, 0], [0, 0, 1]])[np.ix_(at, at)]
        return Joint(np.array([1.0, 0.9, 0.8])[at], np.ones(len(at)), lambda which: covariance[:, which])


@pytest.mark.parametrize("rule", ["ucb", "logei"])
def test_a_pick_makes_its_twin_less_worth_trying(rule):
    found = picks(Twins(), 3, among=[0, 1, 2], rule=rule)
    assert [pick.index for pick in found] == [0, 2, 1]
    assert found[2][1:3] == pytest.approx((0.9, math.sqrt(1 - 1 / 1.25)))
    assert chosen(Twins(), 1, among=[1, 2], pending=[0], rule=rule) == [1]


def test_thompson_draws_respect_the_correlations():
    firsts = [chosen(Twins(), 1, among=[0, 1, 2], rule="thompson", seed=seed)[0] for seed in range(400)]
    assert firsts.count(1) == 0
    assert firsts.count(0) / 400 == pytest.approx(NormalDist().cdf(0.2 / math.sqrt(2)), abs=0.07)


def test_pending_rows_count_as_earlier_picks(model):
    whole = chosen(model)
    rest = np.setdiff1d(EVERY, whole[:4])
    assert rest[chosen(model, 4, among=rest, pending=whole[:4])].tolist() == whole[4:]


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_finds_good_rows_repeatably_and_heeds_the_bonus(model, rule):
    found = chosen(model, rule=rule)
    assert len(set(found)) == 8
    assert np.median(RATES[found]) > np.quantile(RATES, 0.85)
    assert chosen(model, rule=rule) == found
    assert set(PARTS[chosen(model, rule=rule, bonus=20.0 * (PARTS[:, 0] == 20)), 0]) == {20}


def test_greedy_takes_the_highest_predictions(model):
    assert chosen(model, rule="greedy") == np.argsort(-model.predict(rows()).mean)[:8].tolist()


@pytest.mark.parametrize("rule", RULES)
def test_a_first_batch_is_diverse_and_varies_with_the_seed(rule):
    bonus = 0.8 * (PARTS[:, 0] == 3)
    batches = [chosen(Prior(space()), rule=rule, explore=3, bonus=bonus, seed=seed) for seed in range(4)]
    assert all(len(set(PARTS[picks, 0])) == len(set(PARTS[picks, 1])) == 8 for picks in batches)
    assert all(3 in PARTS[picks, 0] for picks in batches)
    assert len({frozenset(picks) for picks in batches}) == 4


@pytest.mark.parametrize("shortlist", [5, 20_000])
@pytest.mark.parametrize("rule", RULES)
def test_a_hard_limit_is_kept_and_the_shortlist_refilled(model, monkeypatch, shortlist, rule):
    def one_amine(picked, among):
        return np.where(PARTS[among, 0] == PARTS[picked[0], 0], 0, np.inf) if picked else np.zeros(len(among))

    monkeypatch.setattr(batch, "SHORTLIST", shortlist)
    found = chosen(model, 30, rule=rule, charge=one_amine)
    assert sorted(found) == np.flatnonzero(PARTS[:, 0] == PARTS[found[0], 0]).tolist()


def test_a_shortlist_gives_the_exact_batch(model, monkeypatch):
    exact = chosen(model)
    monkeypatch.setattr(batch, "SHORTLIST", 60)
    assert chosen(model) == exact


def test_asking_for_more_than_there_is(model):
    assert sorted(chosen(model, 500)) == EVERY.tolist()
    assert chosen(model, among=[]) == []
    assert chosen(model, charge=lambda _, among: np.full(len(among), np.inf)) == []
    with pytest.raises(LabError, match="ucb, logei"):
        chosen(model, rule="luck")


def test_log_expected_improvement_matches_the_formula_and_survives_the_far_tail():
    normal = NormalDist()
    joint = Joint(np.array([2.0, -100, -101]), np.array([2.0, 1, 1]), None)
    scores = RULES["logei"].score(AcquisitionInputs(joint, noise=0.1, best=1.0, explore=0, draw=None))
    assert math.exp(scores[0]) == pytest.approx(normal.cdf(0.5) + 2 * normal.pdf(0.5))
    assert scores[1] > scores[2] > -np.inf


def test_the_rules_score_as_botorch_does_on_the_ensemble(model):
    inputs = AcquisitionInputs(model.joint(rows()), model.noise, model.best, explore=1.5, draw=None)
    best = torch.tensor(model.best, dtype=torch.float64)
    theirs = {"ucb": UpperConfidenceBound(model, 1.5**2), "logei": LogExpectedImprovement(model, best)}
    for name, function in theirs.items():
        assert RULES[name].score(inputs) == pytest.approx(function(model.inputs(rows())[:, None]).numpy())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("explore", [0.0, 0.7313, 100.0])
def test_ucb_is_the_same_with_and_without_torch_down_to_the_least_sd(explore):
    joint = Joint(np.array([0.3, -2.1, 0.0]), np.array([1.7, 1e-3, batch.LEAST_SD]), None)
    inputs = AcquisitionInputs(joint, noise=0.1, best=1.0, explore=explore, draw=None)
    assert RULES["ucb"].score(inputs) == pytest.approx(UCB_WITHOUT_TORCH.score(inputs), rel=1e-14)


def test_a_rule_needs_only_its_entry(model, monkeypatch):
    monkeypatch.setitem(
        RULES, "doubt", Rule("doubt", lambda inputs: inputs.scored_by(PosteriorStandardDeviation))
    )
    assert chosen(model, rule="doubt") == chosen(model, explore=1e6)


def test_narrowing_is_conditioning_of_gpytorchs_posterior():
    model = fit(space(), observed(some(40)), model="gp")
    found = picks(model, 3, pending=[5, 77])
    awaited = inputs(model.points(rows([5, 77, found[0].index, found[1].index])))
    last = inputs(model.points(rows([found[2].index])))
    known = model.process(torch.cat([awaited, last])).covariance_matrix
    taught = known[4, :4] @ torch.linalg.solve(known[:4, :4] + model.noise * torch.eye(4), known[:4, 4])
    assert found[2].sd ** 2 == pytest.approx((known[4, 4] - taught).item())
