import numpy as np
import pytest
from chem.spellings import LIBRARY, SMILES
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from coflab.arrays import LEVELS
from coflab.chem.features import cof_features, descriptors
from coflab.chem.features.descriptors import FAMILIES, describe, frontier_levels, graph_of
from coflab.chem.features.pool_space import pool_space
from coflab.errors import LabError

AWKWARD = [
    "CC(=O)[O-].[Cs+]",
    "c1cc[se]c1",
    "OB(O)c1ccccc1",
    "*c1ccc(/N=C/*)cc1",
    "C[n+]1ccccc1.F[P-](F)(F)(F)(F)F",
    "C[Sn](C)(C)c1cccs1",
    "Cl[Pd]Cl",
    "C[N+]12CC(=O)O[B-]1(c1cccc(Br)c1)OC(=O)C2",
    "O=[N+]([O-])c1ccc(S(=O)(=O)c2cc[nH]c2)cc1",
    "[H][H]",
    "[Fe+3]",
    "O",
    "*",
]


def test_awkward_molecules_get_finite_and_distinct_descriptors():
    values = describe(AWKWARD)
    assert np.isfinite(values).all()
    assert len(np.unique(values, axis=0)) == len(AWKWARD)
    assert describe([]).shape == (0, values.shape[1])


def test_only_a_very_large_library_leaves_the_slow_descriptors_out(monkeypatch):
    amines, aldehydes = ["Nc1ccc(N)cc1", "Nc1ccc(N)c(F)c1"], ["O=Cc1cc(C=O)cc(C=O)c1"]
    found = []
    for most in (3, 2):
        monkeypatch.setattr(cof_features, "FULLY_DESCRIBED", most)
        found.append(cof_features.CofFeatures(amines, aldehydes).space.components[0])
    full, quick = found
    assert quick.descriptors.shape[1] < full.descriptors.shape[1] - 100
    assert set(map(tuple, quick.descriptors.T)) < set(map(tuple, full.descriptors.T))
    for columns in quick.families.values():
        assert np.array_equal(quick.descriptors[:, columns], full.descriptors[:, columns])


@given(st.sampled_from(AWKWARD), st.integers(1, 10_000))
def test_the_way_a_smiles_is_written_changes_nothing(smiles, seed):
    (rewritten,) = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 1, randomSeed=seed)
    first, second = (pool_space({"a": [text]}, {}) for text in (smiles, rewritten))
    assert first.fragment_names == second.fragment_names
    assert np.array_equal(first.components[0].descriptors, second.components[0].descriptors)


def levels(*smiles):
    return describe(smiles)[:, FAMILIES[LEVELS]]


# Benzene's and the acenes' are the textbook values. Ethene's double bond is 1.1 times as strong as theirs.
@pytest.mark.parametrize(
    ("smiles", "level"), [("C=C", 1.1), ("c1ccccc1", 1), ("c1ccc2cc3ccccc3cc2c1", 0.414)]
)
def test_huckel_levels_are_the_textbook_ones(smiles, level):
    assert levels(smiles)[0] == pytest.approx((-level, level, 2 * level), abs=1e-3)


@pytest.mark.parametrize(
    "group", ["S(C)(=O)=O", "S(=O)(=O)O", "S(N)(=O)=O", "S(=O)(=O)F", "S(C)=O", "P(C)(C)=O", "P(=O)(O)O"]
)
def test_oxidised_sulfur_and_phosphorus_pull_on_a_ring_without_closing_its_gap(group):
    aniline, substituted = levels("Nc1ccccc1", f"Nc1ccc({group})cc1")
    assert substituted[0] < aniline[0] and substituted[1] <= aniline[1]
    assert substituted[2] == pytest.approx(aniline[2], abs=0.1)


def test_no_monomer_of_the_library_has_a_gap_below_the_porphyrin():
    gaps = {row.abbreviation: frontier_levels(graph_of(Chem.MolFromSmiles(row.smiles))) for row in LIBRARY}
    gaps = {name: lumo - homo for name, (homo, lumo) in gaps.items()}
    assert min(gaps, key=gaps.get) == "TAPP" and gaps["TAPP"] > 0.4
    assert levels(SMILES["DDS"])[0, 2] == pytest.approx(gaps["DDS"]) == pytest.approx(1.74, abs=0.01)


def test_a_donor_raises_the_homo_and_an_acceptor_lowers_the_lumo():
    benzene, aniline, benzaldehyde = levels("c1ccccc1", "Nc1ccccc1", "O=Cc1ccccc1")
    assert aniline[0] > benzene[0] + 0.1
    assert benzaldehyde[1] < benzene[1] - 0.1


def test_a_longer_list_recomputes_only_a_few_molecules(monkeypatch, tmp_path):
    computed = []
    monkeypatch.setenv("LAB_CACHE", str(tmp_path))
    monkeypatch.setattr(
        descriptors, "_describe", lambda text, quick: computed.append(text) or np.array([len(text)])
    )
    chains = ["C" * length for length in range(1, 600)]
    for smiles in (chains, [*chains[:300], "N", *chains[300:]]):
        computed.clear()
        monkeypatch.setattr(descriptors, "_known", {})
        assert describe(smiles)[:, 0].tolist() == [len(text) for text in smiles]
    assert "N" in computed
    assert len(computed) < 200


@pytest.mark.parametrize("smiles", ["", "c1ccc", "C(C)(C)(C)(C)C"])
def test_a_bad_smiles_is_refused(smiles):
    with pytest.raises(LabError, match="not a valid SMILES"):
        describe([smiles])


def test_each_column_has_its_own_block_of_counts():
    space = pool_space({"ligand": ["c1ccccc1", "CCO"], "solvent": ["CCO"]}, {"temperature": [90, 120]})
    ligand, solvent, temperature = space.components
    benzene = ligand.fragments.toarray()[0]
    assert {space.fragment_names[i]: benzene[i] for i in np.flatnonzero(benzene)}["[cH1]"] == 6
    assert benzene.sum() == 18  # Six atoms at each of three radii.
    assert (ligand.fragments @ solvent.fragments.T).sum() == 0
    assert temperature.fragments is None
    assert temperature.descriptors.tolist() == [[90], [120]]
    assert pool_space({}, {"temperature": [90]}).fragment_names == ()


@pytest.mark.parametrize("smiles", AWKWARD)
def test_every_fragment_is_named_by_a_substructure_of_its_molecule(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    for name in pool_space({"a": [smiles]}, {}).fragment_names:
        assert molecule.HasSubstructMatch(Chem.MolFromSmarts(name)), name
