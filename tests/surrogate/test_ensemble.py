import json
import pickle
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from distributed import protocol
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits
from toy_pool import EVERY, RATES, observed, rank_correlation, rows, some, space

from coflab.arrays import MODELS, Cuts, Rows, enough_to_predict
from coflab.chem.features.pool_space import pool_space
from coflab.errors import LabError
from coflab.model_summary import Memo, Summary
from coflab.surrogate import ensemble, training_rows
from coflab.surrogate.ensemble import fit
from coflab.surrogate.training_rows import TargetTransform

SEEN = some(60)
UNSEEN = np.setdiff1d(EVERY, SEEN)


@pytest.fixture(scope="module")
def model():
    return fit(space(), observed(SEEN))


@pytest.mark.parametrize("kind", MODELS)
def test_each_model_learns_skewed_rates(kind):
    noisy = RATES * np.random.default_rng(1).lognormal(0, 0.25, len(RATES))
    found = fit(space(), observed(SEEN, noisy[SEEN]), model=kind).predict(rows(UNSEEN))
    assert rank_correlation(found.predicted, RATES[UNSEEN]) > 0.85
    assert 0.65 < np.mean((found.low <= noisy[UNSEEN]) & (noisy[UNSEEN] <= found.high)) < 0.96
    assert np.all((found.low >= 0) & (found.low <= found.predicted) & (found.predicted <= found.high))


def test_both_members_take_part(model):
    gp, nets = (fit(space(), observed(SEEN), model=kind).predict(rows()).mean for kind in ("gp", "nets"))
    share = model.summary.weights["nets"]
    assert 0 < share < 1
    assert model.predict(rows()).mean == pytest.approx((1 - share) * gp + share * nets, abs=1e-6)
    assert model.summary.networks == 10
    assert model.notes == []


def test_a_prediction_can_exceed_the_best_value_seen():
    modest = EVERY[np.quantile(RATES, 0.9) > RATES][::3]
    assert fit(space(), observed(modest)).predict(rows()).predicted.max() > RATES[modest].max()


def test_minimising_mirrors_maximising():
    up = fit(space(), observed(SEEN, floor=None)).predict(rows())
    down = fit(space(), observed(SEEN, -RATES[SEEN], floor=None, maximize=False)).predict(rows())
    assert down.mean == pytest.approx(up.mean)
    assert down.low == pytest.approx(-up.high)


def test_a_row_does_not_depend_on_its_company(model, monkeypatch):
    together = np.array(model.predict(rows()))
    assert np.array(model.predict(rows([17]))) == pytest.approx(together[:, [17]], rel=1e-9)
    monkeypatch.setattr(ensemble, "CHUNK", 50)
    assert np.array(model.predict(rows()[::-1])) == pytest.approx(together[:, ::-1], rel=1e-9)
    assert model.predict(rows([])).predicted.shape == (0,)
    assert model.memos(rows([])) == []


def test_the_joint_belief_has_the_predicted_variances(model):
    joint = model.joint(rows(EVERY[:30]))
    assert np.diag(joint.covariance(np.arange(30))) == pytest.approx(model.predict(rows(EVERY[:30])).sd ** 2)


def test_the_members_disagreement_widens_the_belief(model):
    points, share = model.points(rows()), model.summary.weights["nets"]
    alone = fit(space(), observed(SEEN), model="gp").joint(rows())
    nets = model.networks.members(points)
    gap = nets.mean(axis=1) - alone.mean
    # The law of total covariance.
    between = share * np.cov(nets, bias=True) + share * (1 - share) * np.outer(gap, gap)
    assert model.joint(rows()).covariance(EVERY) == pytest.approx(alone.covariance(EVERY) + between, abs=1e-9)
    assert np.all(model.predict(rows()).sd > alone.sd)


def test_summaries_and_memos_are_read_back_from_json(model):
    for stored in (model.summary, *model.memos(rows([3]))):
        assert type(stored).from_json(json.loads(json.dumps(stored.as_json()))) == stored
    older = Summary.from_json({"weights": {"gp": 1}, "assays": 9, "from a later version": 1})
    assert (older.assays, older.trends, older.disagreement) == (9, (), False)
    assert Summary.from_json({}) is Memo.from_json(None) is Memo.from_json({"centre": 1.0}) is None
    assert Memo(2.0, 1.0, 3.0).as_json() == {"centre": 2.0, "under": 1.0, "over": 3.0}


def test_a_model_can_be_sent_to_another_process(model):
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(rows()), model.predict(rows()))
    sent = protocol.loads(protocol.dumps({"model": protocol.to_serialize(model)}))["model"]
    assert np.array_equal(sent.predict(rows()), model.predict(rows()))


def test_a_fit_takes_one_blas_thread_and_gives_the_others_back(monkeypatch):
    def fewest_threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    def watched(*arguments):
        during.append(fewest_threads())
        return training_rows.prepare(*arguments)

    during = []
    monkeypatch.setattr("coflab.surrogate.ensemble.prepare", watched)
    with threadpool_limits(2, "blas"):
        fit(space(), observed(SEEN), model="gp")
        assert (during, fewest_threads()) == ([1], 2)


def test_a_fit_is_repeatable_and_leaves_global_state_alone(model):
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    before = torch.get_rng_state(), np.random.get_state()[1].copy(), random.getstate()
    again = fit(space(), observed(SEEN))
    assert torch.get_num_threads() == 2
    torch.set_num_threads(threads)
    assert np.array_equal(again.predict(rows()).predicted, model.predict(rows()).predicted)
    assert torch.equal(before[0], torch.get_rng_state())
    assert np.array_equal(before[1], np.random.get_state()[1])
    assert before[2] == random.getstate()


@pytest.mark.parametrize(("broken", "left"), [("Process", "nets"), ("Networks", "gp")])
@pytest.mark.parametrize("kind", ["ensemble", "broken"])
def test_a_failed_member_is_replaced_and_reported(monkeypatch, broken, left, kind):
    def fail(*_, **__):
        raise np.linalg.LinAlgError

    monkeypatch.setattr(ensemble, broken, fail)
    kind = {"nets": "gp", "gp": "nets"}[left] if kind == "broken" else kind
    model = fit(space(), observed(SEEN[:20]), model=kind)
    assert model.summary.weights == {left: 1}
    assert "could not be fitted" in model.notes[0]
    assert np.isfinite(model.predict(rows())).all()


def test_too_little_data_is_refused():
    assert not enough_to_predict(observed([]))
    assert not enough_to_predict(observed([1, 2, 3, 3]))
    assert not enough_to_predict(observed([1, 2, 3, 4], [0, 0, 0, 0]))
    with pytest.raises(LabError, match="4 candidates"):
        fit(space(), observed([1, 2, 3]))
    with pytest.raises(LabError, match="ensemble, nets, gp"):
        fit(space(), observed(SEEN), model="forest")


@pytest.mark.parametrize(
    "data",
    [
        observed([1, 50, 99, 200], [0, 0, 0, 5]),
        observed([0, 1, 2, 3], [1e-200, 2e-200, 0, 5e-200]),
        observed([1, 50, 99, 200], [-1e200, 1e200, 0, 5], floor=None),
        observed([1, 1, 50, 99, 200], [4, 6, 5, 5, 5]),
        observed([1, 50, 99, 200], [10, 20, 50, 50], below=np.ones(4, bool)),
        observed([1, 50, 99, 200], [0, 0, 3, 1e7], source=np.arange(4)),
        observed([1, 50, 99, 200], conditions=np.full((4, 3), np.nan)),
    ],
)
def test_awkward_data_gives_finite_predictions(data):
    model = fit(space(), data)
    assert model.notes == []
    assert np.isfinite(model.predict(rows())).all()
    json.dumps(model.memos(rows([5]))[0].as_json(), allow_nan=False)


def test_a_pool_of_numbers_alone():
    heat = np.linspace(0, 100, 41)
    every = Rows(np.c_[np.arange(41), np.zeros(41, int)], np.zeros((41, 0)), np.zeros((41, 0)))
    seen = np.arange(0, 41, 4)
    data = observed(seen, -((heat[seen] - 65) ** 2), rows=every[seen], floor=None)
    found = fit(pool_space({}, {"heat": heat, "constant": [1]}), data).predict(every)
    assert abs(heat[found.predicted.argmax()] - 65) <= 5


def test_cuts_change_what_the_networks_learn():
    plain = fit(space(), observed(SEEN), model="nets")
    counts = plain.points(rows(SEEN)).counts()
    cuts = Cuts(counts[np.tile(np.arange(60), 2)] * 0.5, np.append(SEEN, UNSEEN[:60]))
    augmented = fit(space(), observed(SEEN, cuts=cuts), model="nets")
    assert augmented.summary.cuts == 60  # Cuts of a structure without a value are never used.
    assert not np.allclose(augmented.predict(rows()).mean, plain.predict(rows()).mean, atol=0.01)


def test_past_the_cap_the_best_rows_are_kept(monkeypatch):
    monkeypatch.setattr(training_rows, "MOST_ROWS", 50)
    model = fit(space(), observed(np.tile(EVERY, 20)), model="gp")
    assert (model.summary.training_rows, model.summary.rows_left_out) == (50, len(EVERY) - 50)
    assert set(np.argsort(RATES)[-10:]) <= set(model.data.candidate)


def test_intervals_follow_the_track_record(model, monkeypatch):
    later = UNSEEN[::8]
    memos = (None,) * 60 + tuple(model.memos(rows(later)))
    both = np.append(SEEN, later)
    noted = {key: np.array([getattr(memo, key) for memo in memos[60:]]) for key in vars(memos[60])}

    def summary(results):
        return fit(space(), observed(both, np.append(RATES[SEEN], results), memos=memos)).summary

    usual = model.summary
    assert summary(noted["centre"]).interval_widening < 0.7 * usual.interval_widening
    assert summary(2 * noted["over"]).interval_widening > 1.5 * usual.interval_widening
    assert summary(noted["gp"]).weights["nets"] == 0.05  # Neither member is ever dropped.
    assert summary(noted["nets"]).weights["nets"] > usual.weights["nets"]
    # The shipped share is the least allowed, so a fall shows only from a higher start.
    monkeypatch.setattr(ensemble, "LEARNED", replace(ensemble.LEARNED, nets_share=0.3))
    assert summary(noted["gp"]).weights["nets"] < 0.3


def test_the_chance_to_beat_agrees_with_the_interval(model):
    asked = rows(UNSEEN[[40]])
    found = model.predict(asked)
    assert model.chance_to_beat(asked, found.high[0]) == pytest.approx(0.1, abs=0.02)
    assert model.chance_to_beat(asked, found.predicted[0]) == pytest.approx(0.5, abs=0.03)
    # Eight syntheses of one COF share its unknown truth, so they are worth less than eight separate tries.
    assert 0.12 < model.chance_to_beat(rows(UNSEEN[[40] * 8]), found.high[0]) < 1 - 0.9**8 - 0.03
    assert model.chance_to_beat(rows([]), 0) == 0
    lowest = fit(space(), replace(observed(SEEN), maximize=False), model="gp")
    assert lowest.chance_to_beat(asked, lowest.predict(asked).high[0]) == pytest.approx(0.9, abs=0.02)


@given(st.lists(st.integers(-1000, 1000), min_size=1, max_size=30), st.booleans())
def test_the_target_transform_is_monotone_and_reversible(values, maximize):
    transform, grid = (
        TargetTransform(np.array(values, float), maximize=maximize),
        np.linspace(-3000, 3000, 101),
    )
    assert np.all(np.diff(transform(grid)) * (1 if maximize else -1) > 0)
    assert transform.back(transform(grid)) == pytest.approx(grid, abs=1e-6)


def test_the_light_modules_load_without_torch():
    light = "surrogate.similarity surrogate.success surrogate.validation acquisition.batch"
    imports = "; ".join(f"import coflab.{name}" for name in light.split())
    subprocess.run(
        [sys.executable, "-c", f"import sys; {imports}; assert 'torch' not in sys.modules"], check=True
    )
