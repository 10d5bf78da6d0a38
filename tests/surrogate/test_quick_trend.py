"""The model of quick tests, on a simulated pool whose tests have a known agreement."""

from dataclasses import replace

import numpy as np
import pytest
from toy_pool import EVERY, LOG_RATES, PARTS, RATES, observed, rank_correlation, rows, some, space

from coflab.acquisition.effort_split import Prospects, TierOffer, split_effort
from coflab.arrays import Joint, QuickResults
from coflab.surrogate import ensemble
from coflab.surrogate.ensemble import fit, fit_guide

TESTED = some(70)
TRUTH = (LOG_RATES - LOG_RATES.mean()) / LOG_RATES.std()


def tier(agreement, curve=np.exp, name="plate", seed=1):
    """A test whose error is half an offset for each amine, and half chance."""
    random = np.random.default_rng(seed)
    error = (random.normal(size=PARTS[:, 0].max() + 1)[PARTS[:, 0]] + random.normal(size=len(EVERY))) / 2**0.5
    values = curve(agreement * TRUTH + (1 - agreement**2) ** 0.5 * error)[TESTED]
    results = observed(TESTED, values, are_rough=True, floor=None)
    return QuickResults(name, results, rows(), has_other_unit=True)


def model_with(*tiers, pairs=16):
    return fit(space(), replace(observed(TESTED[:pairs]), quick=tiers), model="gp")


@pytest.mark.parametrize("curve", [np.exp, np.tanh, lambda score: score**3])
def test_a_good_test_is_trusted_whatever_its_curve(curve):
    assert model_with(tier(0.95, curve)).trend.agreements["plate"].low > 0.6


def test_a_test_in_which_lower_is_better_is_read_that_way():
    model = model_with(tier(0.95, np.negative))
    assert model.trend.agreements["plate"].high < -0.4
    assert rank_correlation(model.predict(rows()).predicted, RATES) > 0.8


def test_a_useless_test_is_found_out_beside_a_good_one():
    trend = model_with(tier(0.0, name="guess", seed=2), tier(0.95), pairs=24).trend
    assert abs(trend.agreements["guess"].mean) < 0.25
    assert abs(trend.slopes["guess"]) < trend.slopes["plate"] / 4


def test_quick_values_improve_the_ranking_and_the_intervals_hold():
    alone, helped = (model_with(*tiers, pairs=6).predict(rows()) for tiers in ([], [tier(0.9)]))
    assert rank_correlation(helped.predicted, RATES) > rank_correlation(alone.predicted, RATES) + 0.1
    assert np.mean((helped.low <= RATES) & (helped.high >= RATES)) > 0.7


def test_the_joint_posterior_agrees_with_the_marginals():
    observations = replace(observed(TESTED[:2]), quick=(tier(0.9),))
    for surrogate in (model_with(tier(0.9)), fit_guide(space(), observations)):
        joint = surrogate.joint(rows(EVERY[:20]))
        np.testing.assert_allclose((joint.mean, joint.sd), surrogate.moments(rows(EVERY[:20])), atol=1e-6)
        np.testing.assert_allclose(joint.covariance(np.arange(20)).diagonal(), joint.sd**2, atol=1e-6)


def split(*tiers, effort=8.0):
    """Split the effort over 300 unrelated candidates. Each tier is a cost and the share that it shows."""
    count = 300
    offers = [
        TierOffer(
            cost,
            Joint(
                np.zeros(count),
                np.full(count, share**0.5),
                lambda which, s=share: s * np.eye(count)[:, which],
            ),
            noise=1e-3,
            is_open=np.ones(count, bool),
            first=[],
        )
        for cost, share in tiers
    ]
    prospects = Prospects(np.zeros(count), np.ones(count), np.ones(count), top=2.05)
    found = split_effort(
        effort,
        prospects,
        list(range(int(effort))),
        offers,
        fewest=1,
        later=8,
        merit=np.zeros(count),
        charge=lambda *_: np.zeros(count),
        seed=0,
    )
    return found.experiments, *map(len, found.tests)


def test_effort_goes_to_what_is_worth_most_for_its_cost():
    assert split((0.1, 0.7)) == (1, 70)
    assert split((0.1, 0.0001)) == (8, 0)
    assert split((0.1, 0.7), (0.5, 0.7)) == (1, 70, 0)
    assert split((0.1, 0.0001), effort=2.5) == (2, 5)


def test_the_folds_of_a_large_validation_share_the_trend(monkeypatch):
    plate = tier(0.9)
    first = model_with(plate, pairs=40)
    fewer = replace(observed(TESTED[8:40]), quick=(plate,))
    afresh = ensemble.Model(space(), fewer, "gp", 0, like=first.learned)
    monkeypatch.setattr(ensemble, "MOST_LEARNING_ROWS", 30)
    shared = ensemble.Model(space(), fewer, "gp", 0, like=first.learned)
    assert shared.trend is first.trend and afresh.trend is not first.trend
    assert np.corrcoef(shared.means(rows()), afresh.means(rows()))[0, 1] > 0.98
    kept = shared.trend.training_moments(rows(EVERY[::-1]))
    assert kept == pytest.approx(np.array(shared.trend.moments(rows(EVERY[::-1]))))
