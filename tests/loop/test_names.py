"""A group's own COFs, names and bottles, through the real command. All rates are made up."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from bench import ALDEHYDES, AMINES, dump, write

PPD, TEREPHTHALALDEHYDE = AMINES["Pa"], ALDEHYDES["BDA"]
NEW_AMINE = "Nc1ccc(-c2ccc(N)cc2F)c(F)c1"
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="OPSIN needs Java")


def ids(lab):
    return [entry["id"] for entry in lab.json("history")]


def test_every_way_to_type_one_cof(built_in):
    ways = ["COF-4096", "TpPa-1", "tppa1", "Tp + Pa-1", "PDA+Tp", f"{PPD}+B1", "Tp-Pa COF"]
    ways += ["p-Phenylenediamine dihydrochloride + 1,3,5-triformylphloroglucinol"]
    for value, way in enumerate(ways, 100):
        built_in("record", way, value)
    assert ids(built_in) == ["COF-4096"] * len(ways)  # (36 − 1) × 117 + 1
    shown = built_in.json("show", "TpPa-1")
    assert shown["monomers"] == [PPD, ALDEHYDES["Tp"]]
    assert shown["published"][0] == {"name": "TpPa-1", "doi": "10.1021/ja308278w"}


def test_well_known_cofs_of_other_linkages(lab):
    formulas = {
        "CTF-1": "C24H12N6",
        "g-C18N3-COF": "C36H24N6",
        "g-C40N3-COF": "C80H48N6",
        "TTT-COF": "C45H21N9S3",
    }
    assert {name: lab.json("add", name)["formula"] for name in formulas} == formulas


def test_an_id_stays_an_id_whatever_has_that_name(built_in):
    ours = built_in.json("add", "TAM", "PDA", "--name", "COF-300")
    assert (ours["id"], ours["name"]) == ("COF-2626", "COF-300")
    recorded = built_in.json("record", "COF-300", 5)
    assert recorded["id"] == "COF-300" and "COF-2626" in recorded["notes"][0]


def test_an_ambiguous_name_is_a_question_until_it_is_answered(built_in):
    question = built_in.error("stock", "set", "PDA", "--status", "shelf").cause
    assert "terephthalaldehyde" in question and "benzene-1,4-diamine" in question
    assert built_in.json("record", "TAPB+PDA", 5)["aldehyde"] == TEREPHTHALALDEHYDE
    built_in("name", "p-phenylenediamine", "PDA")
    assert built_in.json("stock", "set", "pda", "--status", "shelf")["stock"][0]["smiles"] == PPD
    assert built_in.json("record", "TAPB + PDA", 6)["aldehyde"] == TEREPHTHALALDEHYDE
    built_in("name", "--forget", "PDA")
    built_in.refused("exclude", "--monomer", "PDA")


def test_an_unknown_name_gets_its_nearest(lab):
    assert "TpPa-1" in lab.error("record", "TpPa-l", 5).cause
    assert "TAPB + BDA" in lab.error("record", "TAPB+terephtalaldehyd", 5).cause


def test_a_name_is_stored_shown_and_exported(lab):
    lab("name", "TAPT+TDA", "=Yellow [b]one")
    assert lab.json("record", "=yellow [B]ONE", 900)["id"] == "COF-10"
    assert "=Yellow [b]one" in lab("status")
    lab.refused("name", "COF-1", "=Yellow [b]one")
    lab("export", "all.xlsx")
    assert pd.read_excel("all.xlsx")["name"].tolist() == ["=Yellow [b]one"]
    assert lab.json("import", "all.xlsx")["added"] == 0


def test_a_groups_first_sheet(built_in):
    sheet = write(
        "ours.csv", "Name,Amine,Aldehyde,Linkage,rate", "TpBpy,Bpy,Tp,ketoenamine,2100",
        "LZU,PDA,TFB,imine,90",
        "TTT,TAPT,TFPT,thiazole (S8),3100", "TTI,TAPT,TFPT,imine,700", "V-1,TMT,PDA,olefin,400",
        f"Mine,{NEW_AMINE},Tp,,55", "FS-COF,,,,3900",
    )  # fmt: skip
    before = dump()
    built_in("import", sheet, "--dry-run")
    assert dump() == before
    assert NEW_AMINE in " ".join(built_in.json("import", sheet)["notes"])
    rows = {row["name"]: row for row in built_in.json("history")}
    assert [rows[name]["linkage"] for name in ("TTT", "TTI", "V-1")] == ["thiazole", "imine", "vinylene"]
    assert (rows["LZU"]["amine"], rows["V-1"]["aldehyde"], rows["V-1"]["amine"]) == (
        PPD,
        TEREPHTHALALDEHYDE,
        None,
    )
    assert len({row["id"] for row in rows.values()}) == 7
    assert built_in.json("import", sheet)["added"] == 0
    assert built_in.json("record", "Mine", 60)["amine"] == NEW_AMINE


@pytest.mark.parametrize(
    "lines",
    [
        ["name,rate", "TpPa-1,5", "COF-LZU1,6"],
        ["COF;rate", "Tp+Pa;5", "Pa + TFB;6"],
        ["Node,Linker,rate", "Tp,Pa,5", "TFB,Pa,6"],
        ["Monomer 1,Monomer 2,ratio,rate", "Pa,Tp,3:2,5", "TFB,Pa,1:1,6"],
        ["monomers,rate", "Pa + Tp,5", "Pa + TFB,6"],
        ["COF,amine,aldehyde,rate", "ours,Pa,Tp,5", "COF-42,Pa,TFB,6"],
    ],
)
def test_the_ways_a_sheet_says_which_cof(lab, lines):
    lab("import", write("a.csv", *lines))
    assert lab.values() == [("COF-26", 5), ("COF-25", 6)]


def test_a_bad_row_keeps_new_monomers_and_names_out_too(lab):
    sheet = write("a.csv", "name,amine,aldehyde,rate", f"A,{NEW_AMINE},Tp,5", "B,TAPX,Tp,6", "C,TFB,Pa,7")
    assert list(lab.bad_rows("import", sheet)) == [3, 4]


def test_a_published_name_that_looks_like_an_id_is_asked_about(lab):
    lab.refused("import", write("a.csv", "COF,rate", "TpPa-1,5", "COF-5,6"))


def test_a_name_beside_two_cofs_names_neither(lab):
    lab("import", write("a.csv", "id,name,rate", "1,Ana,5", "2,Ana,6", "4,Red,7"))
    assert [one["name"] for one in lab.json("history")] == [None, None, "Red"]


def test_an_inventory_as_a_group_keeps_it(lab):
    # The numbers are made up, but for their check digits.
    inventory = write(
        "bottles.csv", "Chemical;CAS No.;Amount", "1,4-Diaminobenzene dihydrochloride, 99%;1000-00-6;25 g",
        "2,5-Thiophenedicarboxaldehyde;2000-00-2;1 g", "Benzidine;3000-00-1;5 g",
        "InChI=1S/C9H6O3/c10-4-7-1-8(5-11)3-9(2-7)6-12/h1-6H;;1 g",
    )  # fmt: skip
    stocked = lab.json("stock", "import", inventory)
    assert [one["id"] for one in stocked["stock"]] == ["A5", "B4", "A7", "B1"]
    assert lab.json("pick", "1000-00-6 + TFB")["id"] == "COF-25"
    lab.refused("record", "3000-00-1 + TFB", 5)  # Its check digit is wrong.
    lab.refused("stock", "import", write("b.csv", "name,CAS,status", "TAPB,2000-00-2,shelf"))
    lab("sheet")
    assert "dihydrochloride" in pd.read_excel("round-1.xlsx").to_csv()


@needs_java
def test_a_systematic_name_adds_its_monomer(lab):
    name = "2,2'-difluorobiphenyl-4,4'-diamine"
    assert lab.json("add", name, "Tp")["monomers"][0] == NEW_AMINE
    assert lab.json("monomers")[6]["name"] == name


def test_an_older_campaign_gains_a_monomer_only_when_it_is_used(empty):
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-1.db", "lab.db")
    shown = empty.json("show", "TpBpy")
    assert (shown["id"], shown["formula"], empty.json("status")["candidates"]) == (None, "C48H30N12O6", 42)
    assert empty.json("record", "TpBpy", 800)["id"] == "COF-44"  # The seventh amine, with the second aldehyde
