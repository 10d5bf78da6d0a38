import numpy as np

from coflab.surrogate.success import RecipeModel, Trials


def trials(*pairs):
    """Each is a monomer, of three, and a recipe that is one number."""
    monomers, recipes = np.array(pairs, float).reshape(-1, 2).T
    return Trials(np.eye(3)[monomers.astype(int)], recipes[:, None])


def test_each_monomer_gets_the_recipe_that_suited_it():
    model = RecipeModel(trials(*[(0, 0), (0, 3), (1, 0), (1, 3)] * 2), np.array([1, 0, 0, 1.0] * 2))
    assert model.ready
    assert [model.screen(trials((monomer, 0.2), (monomer, 2.8)), 1) for monomer in (0, 1)] == [[0], [1]]
    good, bad, stranger = model.chances(trials((0, 0), (0, 3), (2, 0)))
    assert good > stranger > bad


def test_a_screen_spreads_out_and_away_from_what_failed():
    model = RecipeModel(trials(), np.zeros(0))
    offered = trials((0, 0), (0, 0.1), (0, 4), (0, 4.1), (0, -3.5))
    assert model.screen(offered, 2, failed=1) == [3, 4]
    assert sorted(model.screen(offered, 9)) == [0, 1, 2, 3, 4]


def test_a_chance_needs_enough_syntheses_outcomes_and_recipes():
    varied, mixed = trials(*[(0, 0), (0, 1)] * 4), np.array([0, 1.0] * 4)
    assert not RecipeModel(varied.take(slice(7)), mixed[:7]).ready
    assert not RecipeModel(varied, np.zeros(8)).ready
    assert not RecipeModel(trials(*[(0, 0)] * 8), mixed).ready
