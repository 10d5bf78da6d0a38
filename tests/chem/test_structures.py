import csv
import re
import shutil
from importlib.resources import files

import pytest
from rdkit import Chem

from coflab.chem.molecules import _opsin, canonical, identity, structure_of, systematic
from coflab.chem.monomer_names import meanings

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="OPSIN needs Java")
ETHIDIUM = "CC[n+]1c(-c2ccccc2)c2cc(N)ccc2c2ccc(N)cc21.[Br-]"
# Papers and catalogues use these for the listed monomer, though to the letter they name something else.
MISNOMERS = {
    "1,3,5-triformylphloroglucinol",
    "1,3,5-tris(4-aminophenyl)triazine",
    "1,3,5-tris(4-formylphenyl)triazine",
    "4,4'-(benzothiadiazole-4,7-diyl)dianiline",
    "4,4'-(benzothiadiazole-4,7-diyl)dibenzaldehyde",
    "tetrafluoro-p-phenylenediamine",
}


def table(name):
    with (files("coflab") / "data" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def inchi(smiles):
    return Chem.MolToInchi(Chem.MolFromSmiles(smiles))


@pytest.mark.parametrize(
    ("sold", "free"),
    [
        ("NN.O", "NN"),
        ("Cl.Cl.Nc1ccc(N)cc1", "Nc1ccc(N)cc1"),
        ("[Cl-].[Cl-].[NH3+]c1ccc([NH3+])c(Br)c1", "Nc1ccc(N)c(Br)c1"),
        ("NN.NN.OS(=O)(=O)O", "NN"),
        ("NN.Cc1ccc(cc1)S(=O)(=O)O", "NN"),
        ("[Na+].Nc1ccc(N)c(c1)S(=O)(=O)[O-]", "Nc1ccc(N)c(c1)S(=O)(=O)O"),
        ("[NH3+]c1ccc(N)c(c1)S(=O)(=O)[O-]", "Nc1ccc(N)c(c1)S(=O)(=O)O"),
        ("O.Nc1ccc(N)c([N+](=O)[O-])c1", "Nc1ccc(N)c([N+](=O)[O-])c1"),
        (ETHIDIUM + ".O", ETHIDIUM),
        ("Cl.NNC(=NN)NN", "NNC(NN)=[NH+]N.[Cl-]"),
        ("NNC(=O)c1cc(Br)c(C(=O)NN)cc1Br", "NNC(=O)c1cc(Br)c(C(=O)NN)cc1Br"),
        ("Cc1nc(N)nc(N)n1", "Cc1nc(N)nc(N)n1"),
        ("N[C@@H]1CCCC[C@H]1N.Cl", "N[C@@H]1CCCC[C@H]1N"),
    ],
)
def test_the_free_compound_from_smiles_or_inchi(sold, free):
    assert structure_of(sold) == structure_of(inchi(sold)) == canonical(free)


@pytest.mark.parametrize(
    "kept",
    [
        "Nc1cc[n+](C)cc1N.[I-]",
        "NNC(N)=[NH+]N.[Cl-]",
        "Nc1ccc(N)cc1.Nc1cccc(N)c1",
        "NCCN.Cl[Cu]Cl",
        "N[C@@H]1CCCC[C@H]1N |&1:1,6|",
    ],
)
def test_a_fixed_ion_a_mixture_and_a_racemate_stay_whole(kept):
    assert structure_of(kept) == canonical(kept)


@pytest.mark.parametrize(
    "text", ["", "benzidine", "c1ccc", "InChI=", "InChI=1S/nonsense", "InChI=1S/é", "N N"]
)
def test_other_text_is_no_structure(text, capfd):
    assert structure_of(text) is None
    assert capfd.readouterr() == ("", "")


def test_inchi_keys_of_salts_and_of_e_and_z_forms():
    for smiles, abbreviation in [
        ("Cl.Cl.Nc1ccc(N)cc1", "Pa-1"),
        ("Cl.Cl.Nc1ccc(-c2ccc(N)cc2)cc1", "BD"),
        ("Cl.Cl.Nc1cc(O)c(N)cc1O", "Pa-(OH)2"),
        ("Cl.Cl.Cl.Nc1cc(N)cc(N)c1", "Ph-(NH2)3"),
        ("Nc1ccc(/C=C/c2ccc(N)cc2)cc1", "Stb"),
        ("Nc1ccc(/N=N/c2ccc(N)cc2)cc1", "Azo"),
    ]:
        assert [one.abbreviation for one in meanings(Chem.InchiToInchiKey(inchi(smiles)))] == [abbreviation]


@needs_java
def test_opsin_agrees_with_every_name_that_it_can_read():
    listed = [row for row in table("name_index.csv") if not re.fullmatch(r"[A-Z]{14}-.*", row["name"])]
    read = {name: smiles for name, smiles in _opsin({row["name"] for row in listed}).items() if smiles}
    checked = [row for row in listed if row["name"] in read]
    keys = {name: identity(structure_of(smiles)) for name, smiles in read.items()}
    assert {row["name"] for row in checked if keys[row["name"]] != row["key"]} == MISNOMERS
    assert len(checked) > 600
    assert all(row["name"] in read for row in table("more_monomers.csv"))


@needs_java
def test_systematic_names_are_read_and_never_guessed(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    clear = {
        "2-bromo-1,4-phenylenediamine dihydrochloride, 97%": "Nc1ccc(N)c(Br)c1",
        "2,2′-bipyridine-4,4′-diamine": "Nc1ccnc(-c2cc(N)ccn2)c1",
        "pyridine-3,5-\ndiamine": "Nc1cncc(N)c1",
        "o-phenylenediamine": "Nc1ccccc1N",
    }
    vague = ["phenylenediamine", "diaminopyridine", "4,4'-phenylenedianiline", "4,7-diformylbenzothiadiazole"]
    junk = ["", "--help", "-v", "benzene\ntoluene\tx", "a\0b", "\ud800", "x" * 5000]
    found = systematic([*junk, *vague, *MISNOMERS, *clear])
    assert found == {name: canonical(smiles) for name, smiles in clear.items()}
    assert capfd.readouterr() == ("", "") and not list(tmp_path.iterdir())


def test_without_java_no_name_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert systematic(["pyridine-3,5-diamine"]) == {}
