import numpy as np
import pytest
from chem.spellings import SMILES

from coflab.chem.bands import LINE_ERRORS, NO_VERDICT, BandData, fit_bands, verdicts
from coflab.chem.features.cof_features import CofFeatures
from coflab.chem.features.descriptors import frontier_levels, graph_of
from coflab.chem.molecules import read_smiles

INPUTS = np.random.default_rng(0).normal([-0.45, 0.4, 0.6, 0, 0], [0.08, 0.08, 0.1, 1, 1], (200, 5))
LINE = fit_bands(None).estimate(INPUTS)
EDGES, GAP_ONLY, CB_ONLY = [1, 1, np.nan], [np.nan, np.nan, 1], [1, np.nan, np.nan]


def data(rows, values, computed=False):
    rows = np.asarray(rows)
    return BandData(INPUTS[rows], *np.asarray(values).T, np.broadcast_to(computed, len(rows)), rows)


def test_huckel_levels_of_benzene_and_naphthalene():
    assert frontier_levels(graph_of(read_smiles("c1ccccc1"))) == pytest.approx((-1, 1))
    assert frontier_levels(graph_of(read_smiles("c1ccc2ccccc2c1"))) == pytest.approx(
        (-0.618, 0.618), abs=1e-3
    )


def test_with_no_data_chemistry_sets_the_trends():
    features = CofFeatures(
        [SMILES[name] for name in ("TAPB", "TAA", "TAPPDA", "Pa-F4", "Pa-1")], [SMILES["TFB"]]
    )
    model = fit_bands(None)
    plain, saturated, donor, fluorinated, parent = model.estimate(
        features.band_inputs(features.parts(range(5), [0] * 5))
    )
    assert (model.scale, model.errors) == ("DFT", LINE_ERRORS)
    assert saturated[2] > plain[2] > donor[2] > 1.5
    assert donor[1] < plain[1] and fluorinated[0] > parent[0]


def test_one_measured_row_supplies_the_offset():
    model = fit_bands(data([0], [(LINE[0] + [1.2, 0.8, 0]) * EDGES]))
    assert model.scale == "measured" and np.allclose(model.estimate(INPUTS) - LINE, [1.2, 0.8, -0.4])
    assert all(stated > prior for stated, prior in zip(model.errors, LINE_ERRORS, strict=True))


def test_one_edge_moves_both():
    model = fit_bands(data([0], [(LINE[0] + 1) * CB_ONLY]))
    assert model.scale == "measured" and np.allclose(model.estimate(INPUTS) - LINE, [1, 1, 0])


def test_measured_gaps_alone_leave_the_edges_on_the_dft_scale():
    model = fit_bands(data(range(3), (LINE[:3] - 0.5) * GAP_ONLY))
    assert model.scale == "DFT" and "gaps only" in model.method
    assert np.allclose(model.estimate(INPUTS) - LINE, [0.25, -0.25, -0.5])


def test_computed_rows_teach_the_trend_and_a_measured_row_sets_the_scale():
    truth = LINE + np.outer(np.tanh(INPUTS[:, 3]), [0.5, 0.8, 0.3])
    shift = np.array([1.0, 1.0, 0.0])
    rows = data(range(151), np.vstack([truth[:150], truth[150] + shift]), computed=np.arange(151) < 150)
    for model, expected, scale in (
        (fit_bands(rows[rows.computed]), truth, "DFT"),
        (fit_bands(rows), truth + shift, "measured"),
    ):
        estimates = model.estimate(INPUTS[151:])
        assert model.scale == scale and "forests" in model.method
        assert np.sqrt(np.mean((estimates - expected[151:]) ** 2)) < 0.5 * np.std(truth - LINE)
        assert (estimates[:, 2] == estimates[:, 1] - estimates[:, 0]).all()
    assert (fit_bands(rows).estimate(INPUTS) == fit_bands(rows).estimate(INPUTS)).all()


def test_the_stated_error_is_of_unseen_structures_however_often_each_is_repeated():
    noisy = LINE[:60] + np.random.default_rng(1).normal(0, 0.8, (60, 1)) * [1, 1, 0]
    rows = np.repeat(np.arange(60), 5)
    assert 0.65 < fit_bands(data(rows, noisy[rows])).errors[0] < 1.0


def test_empty_rows_and_wild_inputs_do_no_harm():
    assert fit_bands(data([0], [[np.nan] * 3])).method == fit_bands(None).method
    model = fit_bands(data(range(8), LINE[:8] * 1.3))
    assert model.estimate(INPUTS[:0]).shape == (0, 3)
    assert model.estimate(-50 * INPUTS)[:, 2].min() > 0


def test_couples_follow_the_ph():
    def potentials(ph):
        return [couple.potential for couple in verdicts(0, 2, (0.1, 0.1, 0.1), "measured", ph)]

    assert potentials(0) == pytest.approx([0.68, -0.05, 1.23, 1.76], abs=0.01)
    assert potentials(7) == pytest.approx([0.27, -0.33, 0.82, 1.35], abs=0.01)


def test_a_verdict_needs_the_measured_scale_and_a_clear_margin():
    def words(scale):
        return [couple.verdict for couple in verdicts(-0.4, 1.1, (0.1, 0.1, 0.1), scale, 7)]

    assert words("measured") == ["can drive it", "too close to call", "can drive it", "cannot drive it"]
    assert words("DFT") == [NO_VERDICT] * 4
