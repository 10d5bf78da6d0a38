import itertools

import numpy as np
import pytest

from coflab.acquisition.shortlist import first_sample, shortlist

SIDE = 500
MEMBERS = np.array(list(itertools.product(range(SIDE), range(SIDE, 2 * SIDE))))


def scores(effects, interactions):
    random = np.random.default_rng(0)
    own, traits = random.normal(size=2 * SIDE), random.normal(size=(2 * SIDE, 2))
    products = (traits[MEMBERS[:, 0]] * traits[MEMBERS[:, 1]]).sum(axis=1)
    return effects * own[MEMBERS].sum(axis=1) + interactions * products + random.normal(0, 0.2, len(MEMBERS))


@pytest.mark.parametrize("effects, interactions", [(1, 0), (1, 1), (0.3, 1)])
def test_the_best_pairs_are_found_though_few_are_scored(effects, interactions):
    exact, scored = scores(effects, interactions), []
    kept = shortlist(lambda rows: scored.extend(rows) or exact[rows], MEMBERS, 100)
    assert len(kept) == 100 and np.isin(np.argsort(-exact)[:100], kept).sum() >= 97
    assert len(set(scored)) == len(scored) < len(MEMBERS) / 10


def test_a_poor_group_is_not_crowded_out():
    exact = scores(1, 0)
    groups = [np.flatnonzero(exact < -1), np.flatnonzero(exact > 1), np.empty(0, int)]
    kept = shortlist(exact.__getitem__, MEMBERS, 20, groups)
    assert [np.isin(kept, rows).sum() for rows in groups] == [20, 20, 0]


def test_the_first_sample_holds_a_monomer_with_one_partner():
    members = np.vstack([MEMBERS, [[2 * SIDE, SIDE]]])
    assert set(members[first_sample(members)].ravel()) == set(range(2 * SIDE + 1))
