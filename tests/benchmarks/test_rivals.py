"""The comparison of architectures. Every value here is made up."""

import itertools
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from bench import ALDEHYDES, AMINES
from sklearn.metrics import r2_score

from benchmarks.claims import bands
from benchmarks.paper import networks, rivals
from benchmarks.shared import regression_tables
from coflab.surrogate import ensemble
from coflab.surrogate.validation import cross_validate

CORES = ("c1ccc({})cc1", "c1ccc({})nc1", "C1CCC({})CC1", "c1csc({})c1", "CC({})C")
TAILS = ("C", "CO", "CN", "OC", "CCC", "C(=O)C")
# Half are bromides, which give 20 more.
MOLECULES = [core.format(tail + end) for core in CORES for tail in TAILS for end in ("F", "Br")]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    random = np.random.default_rng(0)
    rates = [100 + 20 * ("Br" in one) + random.normal() for one in MOLECULES]
    molecules = pd.DataFrame({"smiles": MOLECULES, "her_umol_per_h": rates})
    molecules.to_csv(folder / "molecular_her.csv", index=False)
    pairs = list(itertools.product(list(AMINES.values())[:3], list(ALDEHYDES.values())[1:]))
    cofs = pd.DataFrame([*pairs, pairs[0]], columns=["amine_smiles", "aldehyde_smiles"])
    cofs["doi"], cofs["suspect_structure"] = cofs.index // 2, (cofs.index == 5).astype(int)
    for column in ("gap_corrected_eV", "cb_corrected_vs_vacuum_eV", "vb_corrected_vs_vacuum_eV"):
        cofs[column] = random.normal(size=len(cofs))
    cofs.to_csv(folder / "cof_dft_band_edges.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def table(data):
    return regression_tables.hydrogen_rates(data)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A folder with an untrained RoBERTa that has too few positions for the longest SMILES."""
    from transformers import RobertaConfig, RobertaForMaskedLM, RobertaTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(set("".join(MOLECULES)))]
    RobertaTokenizer(vocab={token: i for i, token in enumerate(tokens)}, merges=[]).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = RobertaConfig(vocab_size=len(tokens), max_position_embeddings=32, **sizes)
    RobertaForMaskedLM(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(autouse=True)
def quick_and_offline(monkeypatch):
    monkeypatch.setattr(networks, "MOST_EPOCHS", 2)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.mark.parametrize("model", ["dense", "graph", "transformer", "chemberta", "ensemble"])
def test_each_model_learns_a_planted_signal_in_real_units(model, table, encoder, monkeypatch):
    monkeypatch.setattr(networks, "MOST_EPOCHS", 20)
    train, test = table.folds[0]
    guess = rivals.predictor(model, table, encoder)(train, test, 0)
    assert r2_score(table.values[test], guess) > 0.5  # No constant scores above 0.


@pytest.mark.parametrize("model", ["mean", "dense", "plain"])
def test_test_values_never_reach_a_model(model, table):
    train, test = table.folds[0]
    hidden = table.values.copy()
    hidden[test] = np.nan
    seen, blind = (
        rivals.predictor(model, one, "")(train, test, 0) for one in (table, table._replace(values=hidden))
    )
    assert seen.tolist() == blind.tolist()


@pytest.mark.parametrize("model", ["graph", "transformer"])
def test_a_prediction_does_not_depend_on_the_rest_of_its_batch(model):
    smiles = ["c1ccccc1CCCBr", "O", "*N=Cc1ccc(*)cc1", "CC#N", "[Na+].[Cl-]"]
    network, rows = rivals._builder(model, smiles, "")(np.arange(5)).eval(), np.arange(5)
    alone = [network(rows[[row]]).item() for row in rows]
    assert network(rows).tolist() == pytest.approx(alone, abs=1e-5)
    assert len(set(alone)) == 5


def test_cofs_are_those_of_the_band_benchmark_with_no_band_inputs(data):
    table, (known, doi) = regression_tables.cof_gaps(data), bands.read_table(data)
    assert len(table.smiles) == 14
    assert table.values.tolist() == known.gap.tolist()
    assert sorted(np.concatenate([test for _, test in table.folds])) == list(range(14))
    assert not any(set(doi[train]) & set(doi[test]) for train, test in table.folds)
    assert table.space.property_names == ("MolLogP per heavy atom", "charge disparity")
    assert table.rows.properties.shape == (14, 2)


def test_the_ladder_has_the_rungs_of_lab_validate(table, monkeypatch):
    class Spy:
        learned = None

        def __init__(self, space, observations, kind, seed, recipe, like=None):
            fitted.append((kind, recipe))

        def predict(self, rows):
            return ensemble.Prediction(*np.zeros((6, len(rows))))

    fitted = []
    monkeypatch.setattr(ensemble, "Model", Spy)
    observations = table.observations(np.arange(len(MOLECULES)))
    scores = cross_validate(table.space, observations, model="ensemble", seed=0, ablation=True)
    theirs = dict(zip([score.name for score in scores[1:-1]], fitted, strict=False))
    assert theirs == {rivals.NAMES[key]: rung for key, rung in rivals.RUNGS.items() if key != "augmented"}


def test_scores_match_values_worked_out_by_hand(table):
    known = table._replace(values=np.array([0.0, 2, 1, 3, 5]), folds=[(np.arange(2), np.arange(2, 5))])
    found = rivals.scores(known, lambda *_: np.array([1.0, 6, 5]), 0)
    assert found[0] == pytest.approx([3**0.5, (9 / 20) ** 0.5, 0.5])


def test_long_smiles_are_cut_to_fit_the_encoder(encoder):
    long, longer, short = networks.embeddings(["C" * 100, "C" * 200, "CC"], encoder)
    assert torch.equal(long, longer)
    assert not torch.equal(long, short)


def test_another_encoder_is_not_reported_as_chemberta(table, encoder):
    row = rivals.line(table._replace(folds=table.folds[:2]), encoder, 0, "chemberta")
    assert row.startswith(f"| {encoder} | ")
    assert row.count("±") == 3


@pytest.mark.parametrize("lacking", ["weights", "transformers"])
def test_an_unobtainable_encoder_is_marked_not_run(lacking, data, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    if lacking == "transformers":
        monkeypatch.setitem(sys.modules, "transformers", None)
    rivals.main(["--data", str(data), "--tables", "her", "--models", "chemberta", "mean"])
    out, err = capsys.readouterr()
    assert "| ChemBERTa | not run |" in out
    assert "| predict the mean | 10." in out
    assert "dense network" not in out
    assert "ChemBERTa-77M-MLM could not be loaded" in err
