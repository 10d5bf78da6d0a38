"""Pools and lists of monomers as groups and their robots write them. All values are made up."""

import itertools
from pathlib import Path

import pandas as pd
import pytest
from bench import ALDEHYDES, AMINES, write
from web.visitors import Visitor, in_process

from coflab import Campaign

LIGANDS = ["CP(C)C", "CN(C)C", "CCP(CC)CC", "c1ccncc1", "CCN(CC)CC", "c1ccc(P(c2ccccc2)c2ccccc2)cc1"]
PHOSPHINE, AMINE = "InChI=1S/C3H9P/c1-4(2)3/h1-3H3", "InChI=1S/C3H9N/c1-4(2)3/h1-3H3"


@pytest.mark.parametrize("nothing", ["", "none", "None", "-", "n/a", "no additive"])
def test_no_additive_is_one_choice_however_it_is_written(empty, nothing):
    rows = ["CP(C)C,", "CP(C)C,CCO", f"CN(C)C,{nothing}", "CN(C)C,CCO"]
    empty("init", "--pool", write("pool.csv", "ligand_smiles,additive_smiles", *rows))
    assert [empty.json("show", f"R{row}")["additive_smiles"] for row in (1, 2, 3)] == ["", "CCO", ""]
    empty("import", write("a.csv", "ligand_smiles,additive_smiles,value", f"CP(C)C,{nothing},5", "CN(C)C,,7"))
    assert empty.values() == [("R1", 5), ("R3", 7)]
    assert empty.json("pool", "add", "pool.csv")["added"] == []


def test_no_additive_goes_through_the_whole_loop(empty):
    pairs = list(itertools.product(LIGANDS, [None, "CCO", "CC(=O)O"]))
    frame = pd.DataFrame(pairs, columns=["ligand", "additive"])
    campaign = Campaign.create("lab.db", pool=frame, smiles=["ligand", "additive"])
    for row, (_, additive) in enumerate(pairs[:15]):
        campaign.record(f"R{row + 1}", row + (80 if additive is None else 10))
    best = campaign.propose(2, seed=0).iloc[0]
    assert (best["id"], best["additive"]) == ("R16", "") and best["predicted"] > 60
    empty("sheet")
    empty("explain", "R16", "--svg", "why.svg")
    empty("report", "--html", "report.html")
    assert "no additive" in Path("report.html").read_text("utf-8")
    empty("export", "all.xlsx")
    assert empty.json("import", "all.xlsx")["added"] == 0
    with in_process() as link:
        ana = Visitor(link, "Ana")
        card = ana.entry("R16")
        assert [ana.open(source).status for source in card.tree.xpath("//img/@src")] == [200, 200]
    assert empty.json("exclude", "--substructure", "[OH]")["excluded"] == 12


def test_a_blank_and_none_are_one_label(empty):
    rows = ["KOH,", "KOH,LiCl", "CsF,None", "CsF,LiCl"]
    empty("init", "--pool", write("pool.csv", "base,additive", *rows), "--categorical", "additive")
    assert empty.json("show", "R1")["additive"] == empty.json("show", "R3")["additive"]
    empty("import", write("a.csv", "base,additive,value", "CsF,,5", "KOH,none,6"))
    assert empty.values() == [("R3", 5), ("R1", 6)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("ligand_smiles,base\nCP(C)C,KOH\n,CsF\nCN(C)C,KOH\n,CsF", [3, 5]),
        ("ligand,ligand_smiles,base\nPMe3,CP(C)C,KOH\nXPhos,,KOH", [3]),
        ("id,smiles\na,CCO\nb,", [3]),
        ("ligand_smiles,base\nCP(C)C,KOH\n?,CsF", [3]),
    ],
)
def test_a_blank_that_may_not_mean_none_is_asked_about(empty, text, lines):
    assert list(empty.bad_rows("init", "--pool", write("pool.csv", text))) == lines


@pytest.mark.parametrize("options", [[], ["--smiles", "ligand_inchi"]])
def test_a_pool_of_inchis(empty, options):
    empty("init", "--pool", write("pool.csv", "id,ligand_inchi", f"a,{PHOSPHINE}", f"b,{AMINE}"), *options)
    assert empty.json("show", "a")["ligand_inchi"] == "CP(C)C"
    empty("import", write("a.csv", "ligand_inchi,value", f"{AMINE},5", "P(C)(C)C,6"))
    assert empty.values() == [("b", 5), ("a", 6)]


def test_an_inchi_is_an_input_only_if_it_says_something_new(empty):
    rows = [
        f"{ligand},{inchi},{base}"
        for ligand, inchi in [("CP(C)C", PHOSPHINE), ("CN(C)C", AMINE)]
        for base in (PHOSPHINE, AMINE)
    ]
    empty("init", "--pool", write("pool.csv", "ligand_smiles,ligand_inchi,base_inchi", *rows))
    assert list(empty.json("status")["molecules"]) == ["ligand_smiles", "base_inchi"]


@pytest.mark.parametrize(
    "text",
    [
        "water,Pd,Cl\nwater,Pd,Br\nethanol,Ni,Cl",
        "r1,XPhos,25\nr2,SPhos,30.5",
        "first;CCCO\nsecond;CCCN\nthird;c1ccccc1",
        "CCCO\nCCCN\nc1ccccc1",
        "20,0.5\n40,1.5",
    ],
)
def test_a_table_with_no_headings_is_a_question(empty, text):
    assert "headings" in empty.refused("init", "--pool", write("pool.csv", text))


@pytest.mark.parametrize(
    ("headings", "place"),
    [
        ("rxn_id,vial", "plate_{plate},{well}"),
        ("Plate ID,Well Position", "P{plate},{well}"),
        ("PlateBarcode,Row,Column", "BC00{plate},{well[0]},{well[1]}"),
        ("plate,position,operator", "{plate},{well},AB"),
    ],
)
def test_plates_and_wells_are_not_inputs(empty, headings, place):
    wells = itertools.product((1, 2, 3, 4), ("A1", "A2", "A3", "B1", "B2", "B3"))
    rows = [
        f"{place.format(plate=plate, well=well)},L{row % 8},{40 + 20 * (row // 8)},{row}"
        for row, (plate, well) in enumerate(wells)
    ]
    empty(
        "init",
        "--pool",
        write("pool.csv", f"{headings},ligand,temperature,yield", *rows),
        "--objective",
        "yield",
    )
    assert empty.json("show", "R10")["title"] == "ligand L1 + temperature 60"


def test_a_position_on_a_ring_is_an_input(empty):
    empty("init", "--pool", write("pool.csv", "group,position", "OMe,para", "OMe,meta", "Cl,para"))
    assert empty.json("show", "R2")["position"] == "meta"


def test_a_list_of_monomers_skips_unusable_rows_only_when_asked(empty):
    rows = [f"TAPB,{AMINES['TAPB']}", "aniline,Nc1ccccc1", "lost,", f"again,{AMINES['TAPB']}", "typo,Nc1cc"]
    file = write("list.csv", "name,smiles", *rows, f"TFB,{ALDEHYDES['TFB']}", "Hz,InChI=1S/H4N2/c1-2/h1-2H2")
    assert empty.error("init", "--monomers", file).fields == ["skip_unusable"]
    said = empty("init", "--monomers", file, "--skip-unusable")
    assert [line for line in range(2, 9) if f"Skipped line {line}" in said] == [3, 4, 5, 6]
    assert [(one["id"], one["name"]) for one in empty.json("monomers")] == [
        ("A1", "TAPB"),
        ("A2", "Hz"),
        ("B1", "TFB"),
    ]
    more = write("more.csv", "smiles", "CCO", ALDEHYDES["Tp"])
    empty.refused("monomers", "add", more)
    assert [one["id"] for one in empty.json("monomers", "add", more, "--skip-unusable")["added"]] == ["B2"]
    empty.refused("monomers", "add", write("none.csv", "smiles", "CCO"), "--skip-unusable")
