import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from chem.spellings import ALDEHYDES, AMINES, SMILES, respell
from rdkit import Chem
from rdkit.Chem import Crippen, rdFingerprintGenerator

from coflab.chem.features import monomer_contributions
from coflab.chem.features.cof_features import BAND_INPUT_NAMES, CofFeatures
from coflab.chem.features.descriptors import graph_of
from coflab.chem.features.fragments import Environments
from coflab.chem.features.monomer_traits import stored_traits
from coflab.chem.frameworks import condense
from coflab.errors import LabError

SOME_AMINES = [SMILES[name] for name in ["TAPT", "Pa-1", "Hz", "DETH", "TAA", "TAPP", "EB", "SA", "Melamine"]]
SOME_ALDEHYDES = [SMILES[name] for name in ["Tp", "TFB", "TDA", "Glyoxal", "TFPy", "PDA-EG2", "TFR"]]
ATOMS = BAND_INPUT_NAMES.index("heavy atoms per link")


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_CACHE", str(tmp_path))


def every_pair(amines, aldehydes):
    return np.divmod(np.arange(len(amines) * len(aldehydes)), len(aldehydes))


def counts(features, parts):
    amine, aldehyde = features.space.components
    return (amine.fragments[parts[:, 0]] + aldehyde.fragments[parts[:, 1]]).toarray()


def test_environments_are_rdkits_morgan_environments_and_match_their_molecule():
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2)
    for pair in zip(AMINES[::10], ALDEHYDES[5::11], strict=True):
        mol = Chem.MolFromSmiles(condense(*pair).repeat_unit.replace("*", "I"))
        ours = Environments(graph_of(mol)).around(range(mol.GetNumAtoms()))
        assert ours.total() == morgan.GetSparseCountFingerprint(mol).GetTotalVal()
        for name, count in ours.items():
            found = mol.GetSubstructMatches(Chem.MolFromSmarts(name), uniquify=False, maxMatches=10**5)
            assert len({match[0] for match in found}) == count


def test_counts_of_lzu1_per_link():
    features = CofFeatures([SMILES["Pa-1"]], [SMILES["TFB"]])
    found = dict(
        zip(features.space.fragment_names, counts(features, features.parts([0], [0]))[0], strict=True)
    )
    # C36H24N6 has six links: 6 N, 6 imine CH, 18 aromatic CH and 12 other aromatic carbons.
    atoms = {name: count for name, count in found.items() if "(" not in name}
    assert atoms == pytest.approx({"[NH0D2R0]": 1, "[CH1D2R0]": 1, "[cH1D2]": 3, "[cH0D3]": 2})


def test_the_sum_of_halves_is_the_periodic_framework():
    a, b = every_pair(SOME_AMINES, SOME_ALDEHYDES)
    units = [condense(SOME_AMINES[i], SOME_ALDEHYDES[j]).repeat_unit for i, j in zip(a, b, strict=True)]
    features, u = CofFeatures(SOME_AMINES, SOME_ALDEHYDES, units), np.arange(len(units))
    inputs, direct_inputs = (
        features.band_inputs(features.parts(a, b)),
        features.band_inputs(features.unit_parts(u)),
    )
    halves = counts(features, features.parts(a, b)) / inputs[:, [ATOMS]]
    direct = counts(features, features.unit_parts(u)) / direct_inputs[:, [ATOMS]]
    # TFR forms two kinds of link, and an amine's fragments that see two links take them to be alike.
    exact = b != SOME_ALDEHYDES.index(SMILES["TFR"])
    assert np.allclose(halves[exact], direct[exact])
    assert np.abs(halves - direct).sum(axis=1).max() < 0.2 * direct.sum(axis=1).min()
    difference = np.abs(
        features.properties(features.parts(a, b)) - features.properties(features.unit_parts(u))
    )
    assert difference[:, 0].max() < 1e-9
    assert np.median(difference[:, 1]) < 0.002 and difference[:, 1].max() < 0.03
    assert np.corrcoef(inputs[:, 3], direct_inputs[:, 3])[0, 1] > 0.7


def test_log_p_is_what_one_more_unit_adds_to_an_oligomer():
    unit = "N=Cc1ccc(cc1)C=Nc1ccc(cc1)"
    short, long = (Crippen.MolLogP(Chem.MolFromSmiles("c1ccccc1" + unit * n)) for n in (2, 3))
    features = CofFeatures([SMILES["Pa-1"]], [SMILES["PDA"]])
    assert features.properties(features.parts([0], [0]))[0, 0] == pytest.approx((long - short) / 16)


def test_nothing_depends_on_the_spelling():
    units = ["*C=Cc1ccc(C=Cc2nc(*)nc(*)n2)cc1", "*c1ccc(B2Oc3cc4OB(*)Oc4cc3O2)cc1"]
    rng, (a, b), u = random.Random(0), every_pair(SOME_AMINES, SOME_ALDEHYDES), np.arange(2)
    first = CofFeatures(SOME_AMINES, SOME_ALDEHYDES, units)
    other = CofFeatures(*([respell(s, rng) for s in part] for part in (SOME_AMINES, SOME_ALDEHYDES, units)))
    assert first.space.fragment_names == other.space.fragment_names
    for read in (
        lambda f: counts(f, f.parts(a, b)),
        lambda f: counts(f, f.unit_parts(u)),
        lambda f: f.space.components[0].descriptors,
        lambda f: f.band_inputs(f.parts(a, b)),
        lambda f: f.band_inputs(f.unit_parts(u)),
        lambda f: f.cuts(a, b, a).fragments.toarray(),
        lambda f: f.unit_cuts(u, u).fragments.toarray(),
    ):
        assert np.allclose(read(first), read(other))


def test_a_unit_does_not_depend_on_where_it_was_cut():
    features = CofFeatures([], [], ["*C=Cc1ccc(*)cc1", "*=Cc1ccc(C=*)cc1", "*C=Cc1ccc(C=Cc2ccc(*)cc2)cc1"])
    u = np.arange(3)
    for values in (counts(features, features.unit_parts(u)), features.properties(features.unit_parts(u))):
        assert np.allclose(values, values[0], atol=1e-3)


def test_selenium_metals_and_odd_ions_leave_charges_finite_and_sensible():
    amines = [
        "Nc1ccc(N)cc1",
        "C[n+]1cc(N)cc(N)c1.F[P-](F)(F)(F)(F)F",
        "Nc1ccc([Sn](C)(C)c2ccc(N)cc2)cc1",
        "Nc1ccc2c(c1)-c1cc(N)cc[n]1->[Pt]2(Cl)Cl",
        "Nc1ccc(N)c(S(F)(F)(F)(F)F)c1",
    ]
    aldehydes = ["O=Cc1ccc(C=O)s1", "O=Cc1ccc(C=O)[se]1"]
    features, (a, b) = CofFeatures(amines, aldehydes), every_pair(amines, aldehydes)
    disparity = features.properties(features.parts(a, b))[:, 1].reshape(-1, 2)
    assert np.isfinite(features.band_inputs(features.parts(a, b))).all()
    assert (disparity > 0.25).all() and np.allclose(disparity[:, 0], disparity[:, 1])


def test_cuts_are_distinct_and_only_lose_fragments():
    features, (a, b) = CofFeatures(SOME_AMINES, SOME_ALDEHYDES), every_pair(SOME_AMINES, SOME_ALDEHYDES)
    cuts, whole = features.cuts(a, b, 100 + np.arange(len(a))), counts(features, features.parts(a, b))
    dense, atoms = cuts.fragments.toarray(), ["(" not in name for name in features.space.fragment_names]
    lost = whole[cuts.candidate - 100] - dense
    assert dense.min() >= 0 and lost.min() > -1e-9 and (lost.sum(axis=1) > 0).all()
    assert np.allclose(lost[:, atoms], 0)
    assert set(cuts.candidate) == set(range(100, 100 + len(a)))
    assert len(np.unique(dense.round(6), axis=0)) == len(dense)
    assert max(Counter(cuts.candidate).values()) == 6


def test_a_cut_is_the_repeat_unit_without_the_fragments_that_touch_its_ends():
    amine, aldehyde = SMILES["TAPB"], SMILES["DMTP"]
    features = CofFeatures([amine], [aldehyde])
    first = features.cuts([0], [0], [0]).fragments.toarray()[0]
    unit = Chem.MolFromSmiles(condense(amine, aldehyde).repeat_unit)
    direct = Environments(graph_of(unit)).around(range(unit.GetNumAtoms()))
    assert np.allclose(first * 6, [direct[name] for name in features.space.fragment_names])


def test_units_have_cuts_too_and_no_rows_give_none():
    features = CofFeatures([], [], ["*C=Cc1ccc(C=Cc2ccc(*)s2)cc1", "c1ccc2ccccc2c1"])
    assert np.bincount(features.unit_cuts([0, 1], [0, 1]).candidate).tolist() == [3, 1]
    assert features.cuts([], [], []).fragments.shape == (0, len(features.space.fragment_names))


def test_a_longer_list_reuses_the_cache(monkeypatch):
    shorter = CofFeatures(AMINES[32:70], ALDEHYDES[:2])
    before = shorter.band_inputs(shorter.parts([5], [1]))
    computed, half_of = [], monomer_contributions.half_of
    monkeypatch.setattr(
        monomer_contributions, "half_of", lambda *args: computed.append(args) or half_of(*args)
    )
    longer = CofFeatures(AMINES[32:71], ALDEHYDES[:2])
    assert (longer.band_inputs(longer.parts([5], [1])) == before).all()
    assert 0 < len({smiles for *_, smiles in computed}) < 10


def test_an_imine_is_the_same_with_or_without_a_keto_aldehyde_in_the_list():
    found = []
    for aldehydes in (["TFB", "TDA"], ["TFB", "TDA", "Tp"]):
        features = CofFeatures(SOME_AMINES, [SMILES[name] for name in aldehydes])
        a, b = every_pair(SOME_AMINES, range(2))
        cuts = pd.DataFrame(features.cuts(a, b, a).fragments.toarray(), columns=features.space.fragment_names)
        found.append((features.band_inputs(features.parts(a, b)), cuts.loc[:, cuts.any()]))
    assert (found[0][0] == found[1][0]).all()
    pd.testing.assert_frame_equal(found[0][1], found[1][1])


def test_a_monomer_in_the_wrong_list_is_refused():
    with pytest.raises(LabError, match="given as the amine"):
        CofFeatures([SMILES["Tp"]], [SMILES["Tp"]])


def test_traits_order_monomers_as_a_chemist_would():
    names = ["TAPT", "TAP-pyridine", "TAPB", "TAPA", "Melamine", "DAAQ", "Pa-F4", "DAPz", "SA"]
    amines, aldehydes = (
        pd.DataFrame(stored_traits(role, [SMILES[name] for name in some]))
        for role, some in (("amine", names), ("aldehyde", ["TDA", "PDA", "HFPTP"]))
    )
    assert (np.diff(amines["donor"][:4]) > 0).all() and aldehydes["donor"][0] > 0 == aldehydes["donor"][1]
    assert amines["nucleophilicity"][4:8].max() < 0.4 < 0.8 < amines["nucleophilicity"][:4].min()
    assert aldehydes["sa_score"][1] < aldehydes["sa_score"][2]
    assert amines["family"].tolist() == [
        *("triazine", "pyridine", "", "triarylamine", "triazine"),
        *("quinone", "fluorinated", "pyrazine", "sulfone"),
    ]


def test_cached_features_are_read_without_rdkits_chemistry(built_in):
    code = (
        "import sys; from coflab import Campaign; Campaign.open('lab.db').propose(2, dry_run=True);"
        "sys.exit('rdkit.Chem' in sys.modules)"
    )
    assert built_in.run("propose", "--dry-run").code == 0
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
