import itertools

import numpy as np
from bench import numbers

from coflab.acquisition.shortlist import shortlist
from coflab.loop.rounds import offer


def test_the_best_pairs_survive_though_few_are_scored():
    random = np.random.default_rng(0)
    members = np.array(list(itertools.product(range(200), range(200, 400))))
    exact = random.normal(size=400)[members].sum(axis=1) + random.normal(0, 0.3, len(members))
    bonus = np.zeros(len(members))
    bonus[exact.argmin()] = 100
    scored = []
    kept = shortlist(lambda rows: scored.extend(rows) or exact[rows], members, bonus, 4000)
    assert np.isin(np.argsort(-(exact + bonus))[:100], kept).all()
    assert len(scored) <= len(kept) == 4000


def test_a_shortlisted_proposal_matches_the_exact_one(trained, monkeypatch):
    options = ("propose", "--n", 2, "--dry-run", "--acquisition", "greedy", "--monomer-cost", 0)
    exact = numbers(trained.json(*options))
    monkeypatch.setattr(offer, "EXACT_UP_TO", 10)
    assert numbers(trained.json(*options)) == exact
