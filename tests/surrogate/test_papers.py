"""Tables of many small papers, and intervals from few values, each against a known truth."""

import numpy as np
import pytest
from toy_pool import EVERY, RATES, observed, rank_correlation, rows, some, space

from coflab.surrogate.ensemble import BlendEvidence, fit, nets_share
from coflab.surrogate.training_rows import TargetTransform


def literature(seed, apart, column=0, groups=30):
    """Sixty values in `groups` papers, or lamps, whose logarithms differ by `apart`."""
    random, which = np.random.default_rng(seed), some(60, seed)
    group = 1 + np.arange(60) % groups
    values = RATES[which] * random.lognormal(0, apart, groups + 1)[group] * random.lognormal(0, 0.2, 60)
    origin = np.zeros((60, 2), int)
    origin[:, column] = group
    return which, values, origin


def skill(which, values, origin):
    model = fit(space(), observed(which, values, source=np.ones(60, int), origin=origin), model="gp")
    return rank_correlation(model.moments(rows())[0], RATES)


@pytest.mark.parametrize(("column", "groups"), [(0, 30), (1, 20)])
@pytest.mark.parametrize(("apart", "least_gain"), [(0.0, -0.01), (1.5, 0.05)])
def test_knowing_the_paper_or_lamp_never_hurts_and_helps_where_they_differ(column, groups, apart, least_gain):
    tables = [literature(seed, apart, column, groups) for seed in range(6)]
    gains = [skill(which, values, origin) - skill(which, values, None) for which, values, origin in tables]
    assert np.mean(gains) >= least_gain


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_table_that_follows_no_structure_is_left_out(is_shuffled):
    own, outside = some(8, seed=1), some(120, seed=2)
    values = np.random.default_rng(0).permutation(RATES[outside]) if is_shuffled else RATES[outside]
    source = np.repeat([0, 1], [8, 120])
    model = fit(space(), observed([*own, *outside], [*RATES[own], *values], source=source), model="gp")
    alone = fit(space(), observed(own), model="gp")
    assert model.dropped_sources == ((1,) if is_shuffled else ())
    assert np.allclose(model.predict(rows()).predicted, alone.predict(rows()).predicted) == is_shuffled


def test_the_networks_weight_is_cross_validated_only_with_outside_rows():
    which, values, origin = literature(0, 0.3)
    outside = fit(space(), observed(which, values, source=np.ones(60, int), origin=origin)).summary
    own = fit(space(), observed(which, values)).summary
    assert (outside.papers, outside.cross_validated_rows, own.cross_validated_rows) == (30, 60, 0)


@pytest.mark.parametrize("truth", [0.1, 0.4])
def test_the_weight_goes_to_the_blend_that_fits_best(truth):
    assert nets_share(BlendEvidence(truth * 5000, 5000)) == pytest.approx(truth, abs=0.01)
    assert nets_share(BlendEvidence()) == 0.05


def test_two_close_top_values_leave_room_above_the_best():
    transform = TargetTransform(np.array([19, 715, 773, 1790, 1807.0]), maximize=True)
    assert transform.back(transform(np.array([1807.0])) + 1) > 2300


@pytest.mark.parametrize("count", [4, 8, 16])
def test_intervals_hold_with_few_skewed_values(count):
    held = []
    for seed in range(25):
        seen = some(count, seed)
        values = RATES * np.random.default_rng(seed).lognormal(0, 0.15, len(RATES))
        found = fit(space(), observed(seen, values[seen]), model="gp").predict(rows())
        hopeful = np.setdiff1d(EVERY[np.argsort(-found.high)[:100]], seen)
        held.append(((found.low <= values) & (values <= found.high))[hopeful].mean())
    assert 0.7 <= np.mean(held) <= 0.9
