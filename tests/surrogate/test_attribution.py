from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array

from coflab.surrogate import attribution
from coflab.surrogate.attribution import LinearExplainer, weigh

HERE = np.zeros(40, int)
APART = csr_array((40, 0))


def terms(seed=0, count=30):
    random = np.random.default_rng(seed)
    return 1.0 * (random.random((40, count)) < 0.3), random.normal(0, 0.15, 40)


def test_the_search_agrees_with_trying_every_set():
    columns, noise = terms(count=4)
    values, odds = 0.15 * columns[:, 1] + noise, np.array([0.2, 0.3, 0.5, 1.0])
    shared, centred = np.kron(np.eye(10), np.ones((4, 4))), values - values.mean()
    weights, total = np.zeros(4), 0.0
    for chosen in (list(some) for size in range(5) for some in combinations(range(4), size)):
        for own in attribution.OWN_EFFECTS:
            for variance in attribution.EFFECTS:
                covariance = np.eye(40) + attribution.OFFSET + own * shared
                covariance += variance * columns[:, chosen] @ columns[:, chosen].T
                misfit = centred @ np.linalg.solve(covariance, centred)
                weight = odds[chosen].prod() * np.linalg.det(covariance) ** -0.5 * misfit**-19.5
                weights[chosen] += weight
                total += weight
    assert attribution.effects(columns, odds, values, shared, HERE).chances == pytest.approx(
        weights / total, abs=0.005
    )


def test_two_effects_are_found_and_twins_are_one_kind():
    columns, noise = terms()
    columns[:, 9] = 1 - columns[:, 2]
    found = weigh(columns, np.full(30, 0.03), np.exp(7 + columns[:, 2] - columns[:, 5] + noise), APART, HERE)
    assert np.flatnonzero(found.effects.chances[found.kinds] > 0.5).tolist() == [2, 5, 9]
    assert found.kinds[2] == found.kinds[9] != found.kinds[5]


def test_repeats_of_a_molecule_are_not_fresh_evidence_for_its_groups():
    molecule = np.arange(40) // 5
    values = np.array([1.0, 0.9, -0.8, 0.6, -1.0, -0.4, 0.1, -0.5])[molecule] + terms()[1]
    held, odds = 1.0 * (molecule < 2)[:, None], np.array([0.03])
    assert weigh(held, odds, values, APART, HERE).effects.chances[0] > 0.95
    assert weigh(held, odds, values, csr_array(np.eye(8)[molecule]), HERE).effects.chances[0] < 0.3


@pytest.mark.parametrize("learned", [800, 200])
def test_shares_are_as_large_as_the_model_makes_them_whatever_was_measured(learned):
    (columns, noise), odds = terms(), np.full(30, 0.03)
    evidence = weigh(columns, odds, 800 * columns[:, 2] + 400 * noise - 100, APART, HERE)
    predicted, squares = learned * columns[:, 2], evidence.effects.squares[evidence.kinds]
    account = LinearExplainer(evidence, squares, odds, columns, APART, predicted, HERE == 0)
    shares = account.share_out(columns, APART, predicted)
    assert shares.baseline == pytest.approx(predicted.mean())
    assert shares.terms[:, 2] == pytest.approx(predicted - predicted.mean(), rel=0.03)
