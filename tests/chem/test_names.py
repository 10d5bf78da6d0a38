import csv
import random
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from coflab.chem.catalogue import cofs_named, skeleton
from coflab.chem.monomer_names import did_you_mean, is_cas, meanings, spelling, without_form
from coflab.chem.monomers import read_monomer
from coflab.db.schema import RENAMED

ROOT = Path(__file__).parents[2]


def table(name):
    with (ROOT / "coflab" / "data" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


LIBRARY = table("monomers.csv") + table("more_monomers.csv") + table("other_monomers.csv")


def meant(name):
    return [meaning.abbreviation for meaning in meanings(name)]


def test_the_index_is_up_to_date():
    for name, rows in runpy.run_path(str(ROOT / "scripts" / "index_names.py"))["tables"]().items():
        assert [tuple(row.values()) for row in table(name)] == rows[1:], "Run scripts/index_names.py"


def test_each_monomer_comes_once_and_answers_to_its_own_names():
    assert len({spelling(row["abbreviation"]) for row in LIBRARY}) == len(LIBRARY)
    for row in LIBRARY:
        assert meant(row["name"]) == meant(read_monomer(row["smiles"]).key) == [row["abbreviation"]]
        assert meant(row["abbreviation"])[0] == row["abbreviation"]
        assert row["usage"] in ("common", "known", "rare")


def test_only_an_abbreviation_has_several_meanings():
    assert max(len(row["spelling"]) for row in table("name_index.csv") if len(meant(row["name"])) > 1) <= 5


@pytest.mark.parametrize(
    ("abbreviation", "names"),
    [
        ("Pa-1", ["Pa", "ppd", "para-Phenylenediamine", "1,4-Benzenediamine", "1,4-phenylene diamine, ≥99%"]),
        ("Pa-1", ["p-Phenylenediamine dihydrochloride", "PPD·2HCl", "InChIKey=CBCKQZAAMUWICA-UHFFFAOYSA-N"]),
        ("Pa-1", ["p-phenylenediamine (PDA)", "PDA (1,4-diaminobenzene), 97%", "<i>p</i>-Phenylenediamine"]),
        ("mPDA", ["meta-phenylenediamine", "1,3-Diaminobenzene", "m-PDA"]),
        ("BD", ["Benzidine", "[1,1′-Biphenyl]-4,4′-diamine", "4,4’-Diaminobiphenyl"]),
        ("BD-(NO2)2", ["BD(NO₂)₂"]),
        ("Pa-SO3H", ["2,5-Diaminobenzenesulphonic acid", "2,5-diaminobenzenesulfonic acid sodium salt"]),
        ("TAPT", ["TTA", "Tta", "Tapt", "4,4′,4″-(1,3,5-Triazine-2,4,6-triyl)trianiline"]),
        ("TAPT", ["2,4,6-Tris(4-aminophenyl)-s-triazine", "4,4',4\"-(1,3,5-triazine-2,4,6-triyl)trianiline"]),
        ("TAPP", ["5,10,15,20-Tetrakis(4-aminophenyl)-21H,23H-porphine"]),
        (
            "Hz",
            ["Hydrazine hydrate", "hydrazine monohydrate (98%)", "N₂H₄·H₂O", "IKDUDTNKRLTJSI-UHFFFAOYSA-N"],
        ),
        ("Hz", ["Hydrazine monohydrate, N2H4 64-65 %, reagent grade, 98%"]),
        ("TFPA", ["4,4',4''-Nitrilotrisbenzaldehyde"]),
        ("EDBA", ["4,4'-(1,2-Ethynediyl)bis[benzaldehyde]"]),
        ("EB", ["Ethidium bromide, 95% (HPLC)"]),
        ("TGCl", ["Triaminoguanidine hydrochloride, 98%"]),
        (
            "Tp",
            ["Tp", "TFP", "1,3,5-Triformylphloroglucinol", "2,4,6-Trihydroxy-1,3,5-benzenetricarbaldehyde"],
        ),
        ("PDA", ["Terephthaldicarboxaldehyde", "terephthaldehyde", "Benzene-1,4-dicarboxaldehyde"]),
        ("Glyoxal", ["Glyoxal solution, 40 wt. % in H2O"]),
        ("TDA", ["2,5-Thiophenedicarboxaldehyde", "2,5-diformylthiophene"]),
        ("BpyDA", ["2,2'-Bipyridyl-5,5'-dialdehyde", "[2,2'-Bipyridine]-5,5'-dicarboxaldehyde"]),
        ("BPDA", ["4,4'-Biphenyldicarboxaldehyde"]),
        ("HFPCP", ["2,2,4,4,6,6-hexakis(4-formylphenoxy)-1,3,5,2λ⁵,4λ⁵,6λ⁵-triazatriphosphinine"]),
    ],
)
def test_labels_on_bottles(abbreviation, names):
    assert [meant(name) for name in names] == [[abbreviation]] * len(names)


@pytest.mark.parametrize(
    "name",
    [
        "", "98%", "phenylenediamine", "nitrophenylenediamine", "diaminoanthraquinone", "phthalaldehyde",
        "2,3-thiophenedicarboxaldehyde", "1,2,4-triformylbenzene", "3,3'-diaminobiphenyl",
        "4,4'-diamino-2,2'-bipyridine", "benzidine (3,3'-dichloro)", "benzidine (TAPB)", "TAPB 50% TAPT 50%",
        "2,5-bis[(2R)-2-methylbutoxy]benzene-1,4-dicarbohydrazide", "triaminoguanidine", "14-diaminobenzene",
    ],
)  # fmt: skip
def test_an_isomer_or_a_vague_name_is_not_taken_for_a_monomer(name):
    assert meanings(name) == []


def test_an_ambiguous_abbreviation_gives_every_meaning():
    assert meant("PDA") == meant("pda") == ["PDA", "Pa-1"]
    assert set(meant("TFPPy")) == {"TFPy", "TFP-pyridine"}
    assert (meant("Tab"), meant("Tp"), meant("TP")) == (["TAPB"], ["Tp"], ["Tp", "PDA"])
    outside = [meaning.name for meaning in meanings("DAB") if not meaning.in_library]
    assert outside == ["3,3'-diaminobenzidine"]
    for key, (old, _) in RENAMED.items():
        keys = [meaning.key for meaning in meanings(old)]
        assert key in keys and len(keys) > 1, old


def retyped(name, chance):
    swaps = {"'": "'’′`", "-": "-–‑ ", "(": "([{", ")": ")]}", ",": [",", ", "], " ": [" ", "  ", "\u00a0"]}
    swaps |= {digit: digit + low for digit, low in zip("0123456789", "₀₁₂₃₄₅₆₇₈₉", strict=True)}
    return "".join(chance.choice(swaps.get(char, char.lower() + char.upper())) for char in name)


def test_spelling_is_blind_to_typography_but_not_to_locants():
    chance = random.Random(0)
    for row in LIBRARY:
        name = row["name"]
        assert spelling(retyped(name, chance)) == spelling(name)
        for mark in re.finditer(r"\d|'", name):
            other = "" if mark[0] == "'" else str((int(mark[0]) + chance.randint(1, 9)) % 10)
            assert spelling(name[: mark.start()] + other + name[mark.end() :]) != spelling(name)
    assert len({spelling(f"{sign}camphor") for sign in ("", "(+)-", "(−)-", "(±)-")}) == 4


def test_any_text_can_be_asked_about():
    chance = random.Random(1)
    pieces = [*"()[]'\"\\%·-, \n\0λς΢²1", "HCl", "hydrate", "COF", "p-", "phenylenediamine"]
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 8)))
        assert set(meant(text)) <= {"Pa-1"} and cofs_named(text) == [] and not is_cas(text)


def test_forms():
    assert without_form("Hydrazine hydrate, 98%") == ("Hydrazine", "hydrate, 98%")
    assert without_form("benzidine·2HCl") == ("benzidine", "2HCl")
    assert without_form("melamine (99%)") == ("melamine", "(99%)")
    assert without_form("ethidium bromide") == ("ethidium bromide", "")


def test_did_you_mean():
    assert did_you_mean("terephtalaldehyde, 98%")[0] == "terephthalaldehyde"
    assert did_you_mean("benzidene")[0] == "benzidine"
    assert did_you_mean("our linkr 7", ["Our linker 7"]) == ["Our linker 7"]
    assert did_you_mean("qqqqq") == []
    assert did_you_mean("TBF")[0] == "TFB"


def test_a_mistyped_pair_is_refused_with_the_pair_that_was_meant(built_in):
    for typed in (
        "TAPB-DMPT",
        "TAPB+DMPT",
        "TABP-DMPT",
        "DMTP + TABP",
        "TAPB-2,5-dimethoxyterephtalaldehyde",
    ):
        refusal = built_in.run("record", typed, 100)
        assert refusal.code and "Did you mean 'TAPB + DMTP'" in " ".join(refusal.err.split())
    assert "'TAPB + DMTP (thiazole)'" in built_in.run("show", "TAPB + DMPT (thiazole)").err
    assert "Did you mean" not in built_in.run("show", "TAPB+qqqq").err


def test_cas_numbers_have_a_check_digit():
    assert is_cas("7732-18-5") and is_cas(" 7732–18–5 ")  # Water.
    assert not any(map(is_cas, ["7732-18-4", "7723-18-5", "7732185", "2024-01-15", "00-00-0"]))


@pytest.mark.parametrize(
    ("amine", "aldehyde", "names"),
    [
        ("Pa-1", "Tp", ["TpPa-1", "tppa1", "TpPa-1 COF", "COF-TpPa-1"]),
        ("Pa-1", "TFB", ["COF-LZU1", "LZU-1", "cof lzu-1"]),
        ("Bpy", "Tp", ["TpBpy", "Tp-Bpy-COF"]),
        ("TAPB", "DMTP", ["TPB-DMTP", "TPB‑DMTP‑COF"]),
        ("TAPT", "TFPT", ["TTI-COF", "TTI"]),
        ("Pa-1", "TFPPor", ["Liao's Por-COF", "Liao’s Por", "Por-COF"]),
        ("Hz", "TFPT", ["N3-COF", "N₃-COF"]),
        ("DAAn", "Tp", ["DaTp"]),
        ("FSA", "Tp", ["FS-COF"]),
        ("TAPT", "BTT", ["TaptBtt"]),
    ],
)
def test_published_names(amine, aldehyde, names):
    pair = tuple(skeleton(meanings(monomer)[0].key) for monomer in (amine, aldehyde))
    for name in names:
        assert [cof.monomers for cof in cofs_named(name)] == [pair], name


def test_only_the_source_gives_a_doi_and_a_name_may_have_two_pairs():
    assert [cof.doi for cof in cofs_named("TpPa-1") + cofs_named("FS-COF")] == ["10.1021/ja308278w", None]
    assert {cof.name for cof in cofs_named("PT-COF")} == {"PT-COF", "Gao_PT-COF"}


@pytest.mark.parametrize(
    "name", ["COF-300", "cof 42", "COF3", "300", "300-COF", "COF", "TAPB", "N3", "A1", "P1"]
)
def test_an_id_a_monomer_or_a_vial_is_no_published_name(name):
    assert cofs_named(name) == []


def test_names_need_no_rdkit():
    code = "import sys; from coflab.chem.catalogue import cofs_named; print(len(cofs_named('FS-COF')), "
    code += "'rdkit' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1", "False"]
