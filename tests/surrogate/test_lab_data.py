"""Conditions, outside sources, bounds, replicates and failures, each with a known truth."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from toy_pool import (
    ALCOHOL,
    EVERY,
    PARTS,
    RATES,
    UNKNOWN,
    WATER,
    observed,
    rank_correlation,
    rows,
    some,
    space,
)

from coflab.surrogate import success
from coflab.surrogate.ensemble import fit
from coflab.surrogate.similarity import Slot
from coflab.surrogate.success import fit_success


def log_error(model, which=EVERY):
    return np.median(np.abs(np.log((model.predict(rows(which)).predicted + 1) / RATES[which])))


def skill(model):
    return rank_correlation(model.predict(rows()).mean, RATES)


def test_one_result_with_an_agent_does_not_pass_for_a_better_cof():
    seen = some(30)
    lucky = next(index for index in np.argsort(RATES)[200:] if index not in seen)
    data = observed([*seen, lucky], [*RATES[seen], 50 * RATES[lucky]], [WATER] * 30 + [ALCOHOL])
    model, without = fit(space(), data), fit(space(), observed(seen))
    assert model.predict(rows([lucky])).predicted < 1.3 * without.predict(rows([lucky])).predicted
    assert model.predict(rows([lucky], ALCOHOL)).predicted == pytest.approx(50 * RATES[lucky], rel=0.3)


@pytest.mark.parametrize("other", [ALCOHOL, UNKNOWN])
def test_the_factor_between_conditions_is_learned(other):
    seen, boosted = some(60), np.arange(60) >= 35
    data = observed(seen, RATES[seen] * np.where(boosted, 10, 1), np.where(boosted[:, None], other, WATER))
    model = fit(space(), data)
    ratios = model.predict(rows(EVERY, other)).predicted / (model.predict(rows()).predicted + 1)
    assert np.median(ratios) == pytest.approx(10, rel=0.3)
    assert log_error(model) < 0.3


def test_conditions_never_tried_widen_the_interval():
    model = fit(space(), observed(some(30)))
    assert np.all(model.predict(rows(EVERY, ALCOHOL)).sd > model.predict(rows()).sd + 0.2)


def with_outside(own, values_of, sources, floor=0.0):
    outside = some(150, seed=5)
    source = 1 + np.arange(150) % sources
    values = np.append(RATES[own], values_of(RATES[outside], source))
    which, source = np.append(own, outside), np.append(np.zeros(len(own), int), source)
    return fit(space(), observed(which, values, source=source, floor=floor))


@pytest.mark.parametrize("sources", [1, 50])
def test_shifted_noisy_sources_help_and_keep_this_labs_scale(sources):
    random, own = np.random.default_rng(0), some(8)
    factors = 30 * random.lognormal(0, 1.5, sources + 1)
    model = with_outside(own, lambda rates, at: rates * factors[at] * random.lognormal(0, 0.3, 150), sources)
    alone = fit(space(), observed(own))
    assert skill(model) > max(0.85, skill(alone) + 0.1)
    assert log_error(model) < min(0.4, log_error(alone))


def test_without_a_floor_a_source_may_have_its_own_zero_and_unit():
    model = with_outside(some(12), lambda rates, _: 0.01 * rates - 500, 1, floor=None)
    assert skill(model) > 0.85
    assert log_error(model, np.argsort(RATES)[200:]) < 0.5


def test_a_shuffled_source_does_little_harm():
    own = some(30)
    model = with_outside(own, lambda rates, _: 5 * np.random.default_rng(0).permutation(rates), 1)
    assert skill(model) > skill(fit(space(), observed(own))) - 0.08


def test_outside_rows_alone_rank_but_leave_the_level_open():
    model = with_outside(some(0), lambda rates, at: rates * 3.0 ** (at % 3), 10)
    found = model.predict(rows(np.argsort(RATES)[200:]))
    assert skill(model) > 0.9
    assert np.median(found.high / (found.low + 1)) > 5


def test_a_loose_bound_is_not_taken_for_a_value():
    seen = some(50)
    poor = np.isin(seen, seen[np.argsort(RATES[seen])[:20:3]])
    model = fit(space(), observed(seen, np.where(poor, 1e5, RATES[seen]), below=poor))
    assert model.predict(rows(seen[poor])).predicted.max() < np.median(RATES) * 1.5
    assert skill(model) > 0.85


@pytest.mark.parametrize("maximize", [True, False])
@pytest.mark.parametrize("kind", ["gp", "nets"])
def test_values_under_the_detection_limit_are_predicted_under_it(kind, maximize):
    seen, limit = some(60), np.quantile(RATES, 0.35)
    below = RATES[seen] < limit
    data = observed(seen, np.maximum(RATES[seen], limit), below=below, maximize=maximize)
    assert np.mean(fit(space(), data, model=kind).predict(rows(seen[below])).predicted < limit) > 0.8


def test_replicates_set_the_noise():
    seen = np.repeat(some(15), 3)

    def width(scatter, **fields):
        values = RATES[seen] * np.tile([1 - scatter, 1, 1 + scatter], 15)
        return np.median(
            fit(space(), observed(seen, values, **fields), model="gp").predict(rows(seen)).deviation
        )

    assert width(0.5) > 2 * width(0.01)
    # Three assays of one synthesis agreeing says nothing about the next synthesis; three syntheses do.
    assert width(0.01, sample=seen) > width(0.01)


def test_one_failure_lowers_the_chance_of_its_relatives_most():
    chance = fit_success(space(), rows([0]), np.array([False]))(rows())
    shared = (PARTS[0] == PARTS).sum(axis=1)
    untried = fit_success(space(), rows([]), np.array([], bool))(rows())
    assert chance[0] < chance[shared == 1].min()
    assert chance[shared == 1].max() < chance[shared == 0].min()
    assert np.all((chance[shared == 0] > 0.6) & (chance[shared == 0] < untried[0]))


def test_the_chance_of_success_is_the_mode_that_a_general_optimiser_finds():
    tried = some(120)
    random = np.random.default_rng(3)
    worked, in_well = random.random(120) < 0.7, random.random(120) < 0.3
    kernel = np.where(in_well, success.WELL_VARIANCE, success.LAB_VARIANCE) * np.equal.outer(in_well, in_well)
    for component, at in zip(space().components, PARTS[tried].T, strict=True):
        kernel += success.OWN_VARIANCE * np.equal.outer(at, at)
        kernel += success.SHARED_VARIANCE * Slot.of(component).correlation(at, at) ** 4
    root = np.linalg.cholesky(kernel + 1e-10 * np.eye(120))

    def loss(whitened):
        log_odds = success.USUAL_LOG_ODDS + root @ whitened
        misfit = np.logaddexp(0, log_odds) - worked * log_odds
        return np.where(in_well, success.WELL_WEIGHT, 1) @ misfit + whitened @ whitened / 2

    expected = expit(success.USUAL_LOG_ODDS + root @ minimize(loss, np.zeros(120)).x)
    chance = fit_success(space(), rows(tried), worked, in_well)(rows(tried))
    assert chance[~in_well] == pytest.approx(expected[~in_well], abs=1e-4)


def test_a_monomer_that_always_fails_is_found_out():
    tried = some(150)
    chance = fit_success(space(), rows(tried), PARTS[tried, 1] != 4)(rows())
    assert chance[PARTS[:, 1] == 4].max() < 0.55
    assert chance[PARTS[:, 1] != 4].min() > 0.8
    assert fit_success(space(), rows(tried), np.zeros(150, bool))(rows()).max() < 0.15
