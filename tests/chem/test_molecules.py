import contextlib
import subprocess
import sys

import pytest
from chem.spellings import LIBRARY, TP, respell
from hypothesis import given
from hypothesis import strategies as st

from coflab.chem.frameworks import cleave, read_unit
from coflab.chem.molecules import canonical, identity, matches, read_smiles
from coflab.chem.monomers import read_monomer
from coflab.errors import LabError


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("  ", "empty"),
        ("c1ccccc", "ring numbers"),
        ("C(C)(C)(C)(C)C", "too many bonds"),
        ("c1ccnc1", r"\[nH\]"),
        ("Nc1ccc(N)cc1 PDA", "space"),
        ("NCCN\u200b", "character"),
        ("NCCN\0O", "character"),
        ("NC~CN", "no stated order"),
        ("C" * 2001, "limit"),
    ],
)
def test_bad_smiles_are_refused_with_the_cause_and_no_noise(text, cause, capfd):
    with pytest.raises(LabError, match=cause):
        read_smiles(text)
    assert capfd.readouterr().err == ""


@given(st.text("CNOcno12()=#*[]H+-.@/S:", max_size=14) | st.text(max_size=6))
def test_any_text_is_read_or_refused(text):
    for reader in (canonical, identity, read_monomer, read_unit, cleave, lambda one: matches([TP], one)):
        with contextlib.suppress(LabError):
            reader(text)


def test_identity_is_the_inchikey():
    assert identity("Nc1ccc(N)cc1") == "CBCKQZAAMUWICA-UHFFFAOYSA-N"


@pytest.mark.parametrize(
    "tautomer",
    [
        "OC=C1C(=O)C(=CO)C(=O)C(=CO)C1=O",
        "O/C=C1/C(=O)/C(=C\\O)C(=O)C(=CO)C1=O",
        "O=CC1C(=O)C(C=O)C(=O)C(C=O)C1=O",
        "OC=C1C(=O)C(C=O)=C(O)C(C=O)=C1O",
    ],
)
def test_every_tautomer_of_tp_is_tp(tautomer):
    assert identity(tautomer) == identity(TP)
    assert read_monomer(tautomer) == read_monomer(TP)


def test_identity_tells_isomers_and_enantiomers_apart_but_not_e_marks():
    assert identity("Nc1ccc(N)cc1") != identity("Nc1cccc(N)c1")
    assert identity("C[C@H](N)CN") != identity("C[C@@H](N)CN")
    assert identity("Nc1ccc(/N=N/c2ccc(N)cc2)cc1") == identity("Nc1ccc(N=Nc2ccc(N)cc2)cc1")
    assert identity("[1*]c1ccc([2*])cc1") == identity("*c1ccc(*)cc1") != identity("*c1cccc(*)c1")


@given(st.sampled_from(LIBRARY), st.randoms(use_true_random=True))
def test_a_monomer_does_not_depend_on_its_spelling(monomer, random):
    assert read_monomer(respell(monomer.smiles, random)) == read_monomer(monomer.smiles)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("c1ccsc1", [0, 1, 0, 0]),
        ("C1=CSC=C1", [0, 1, 0, 0]),
        ("C1=CC=CC=C1", [1, 0, 1, 1]),
        ("[OH]", [1, 0, 0, 0]),
        ("[H]Oc", [1, 0, 0, 0]),
        ("[F,Cl]", [0, 0, 1, 0]),
        ("C=N", [0, 0, 1, 0]),
        ("C#N", [0, 0, 0, 1]),
        ("[#16]", [0, 1, 0, 0]),
    ],
)
def test_patterns_match_as_a_chemist_means_them(pattern, expected):
    molecules = [TP, "O=Cc1ccc(C=O)s1", "*N=Cc1ccc(*)c(F)c1", "COc1ccccc1C#N"]
    assert matches(molecules, pattern).tolist() == expected


def test_a_word_is_not_a_pattern():
    with pytest.raises(LabError, match="neither SMILES nor SMARTS"):
        matches([TP], "thiophene")


def test_light_modules_leave_heavy_libraries_alone():
    code = (
        "import sys, coflab.chem.linkages, coflab.chem.catalogue;"
        "import coflab.chem.bands as bands;"
        "coflab.chem.catalogue.builtin_monomers(); bands.fit_bands(None);"
        "sys.exit('rdkit' in sys.modules or 'sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
