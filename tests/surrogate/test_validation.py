import numpy as np
import pytest
from toy_pool import ALCOHOL, RATES, WATER, observed, some, space

from coflab.errors import LabError
from coflab.model_summary import Memo
from coflab.surrogate import ensemble
from coflab.surrogate.validation import Score, cross_validate, verdict


def test_real_signal_is_trusted_and_the_ladder_is_in_order():
    scores = cross_validate(space(), observed(some(40)), model="ensemble", seed=0, ablation=True)
    assert [score.name for score in scores] == [
        "predict the mean",
        "one plain network",
        "ten networks with augmentation",
        "ten networks with descriptors",
        "Gaussian process",
        "full ensemble",
    ]
    assert scores[0].rank_correlation is None
    assert scores[0].rmse == pytest.approx(RATES[some(40)].std(), rel=0.1)
    assert scores[-1].rank_correlation > 0.7
    assert verdict(scores).trusted


def test_shuffled_labels_score_at_chance_despite_replicates_and_outside_copies():
    correlations = []
    for seed in range(6):
        seen = some(40, seed)
        labels = np.random.default_rng(seed + 10).permutation(RATES[seen])
        data = observed(np.tile(seen, 3), np.tile(labels, 3), source=np.repeat([0, 0, 1], 40))
        scores = cross_validate(space(), data, model=("ensemble", "nets", "gp")[seed % 3], seed=seed)
        assert scores[-1].count == 40
        correlations.append(scores[-1].rank_correlation)
    # Chance gives about 0 ± 0.1 for this mean; a replicate left in training would give nearly 1.
    assert np.mean(correlations) < 0.18


def test_knowing_the_conditions_is_not_knowing_the_cofs():
    boosted = np.arange(40) % 2 == 1
    values = np.random.default_rng(3).uniform(100, 200, 40) * np.where(boosted, 20, 1)
    data = observed(some(40), values, np.where(boosted[:, None], ALCOHOL, WATER))
    assert not verdict(cross_validate(space(), data, model="gp", seed=0)).trusted


def test_no_fold_sees_a_memo(monkeypatch):
    given, real = [], ensemble.Model
    monkeypatch.setattr(ensemble, "Model", lambda *arguments: given.append(arguments[1]) or real(*arguments))
    cross_validate(space(), observed(some(6), memos=(Memo(1.0, 0.5, 2.0),) * 6), model="gp", seed=0)
    assert len(given) == 5
    assert not any(memo for data in given for memo in data.memos)


def test_a_single_value_that_differs_can_be_held_out():
    scores = cross_validate(space(), observed(some(6), [0, 0, 0, 0, 0, 9]), model="gp", seed=0)
    assert not verdict(scores).trusted


@pytest.mark.parametrize(
    "data", [observed(some(5)), observed(some(9), np.ones(9)), observed(some(9), source=np.ones(9, int))]
)
def test_too_little_data_is_refused(data):
    with pytest.raises(LabError, match="Record more"):
        cross_validate(space(), data, model="ensemble", seed=0)


@pytest.mark.parametrize(
    ("rmse", "correlation", "coverage", "count", "trusted", "words"),
    [
        (5, 0.6, 0.8, 8, False, "beyond luck"),
        (5, 0.6, 0.8, 40, True, "50% smaller"),
        (5, 0.6, 0.4, 40, True, "too narrow"),
        (9, 0.2, 0.8, 1000, False, "useful"),
        (11, 0.6, 0.8, 40, False, "order but not yet its numbers"),
        (5, None, 0.8, 40, False, "too few"),
    ],
)
def test_the_verdict_allows_for_luck(rmse, correlation, coverage, count, trusted, words):
    found = verdict([Score("mean", 10, None, 0.8, count), Score("model", rmse, correlation, coverage, count)])
    assert found.trusted == trusted
    assert words in found.text
