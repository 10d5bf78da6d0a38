"""Categories, and what becomes of the columns that nobody named. All values are made up."""

import itertools
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from bench import write

from coflab import Campaign

BASES = {"KOH": 10, "CsF": 60, "Et3N": 20, "none": 5}


def problem():
    return Campaign.open("lab.db").transactions.pool.problem


def screen():
    grid = itertools.product(["CO", "CCO", "CCCO", "CC#N"], BASES, [20, 40, 60])
    frame = pd.DataFrame(grid, columns=["smiles", "base", "T"])
    return frame.assign(id=[f"R{n}" for n in frame.index], y=frame["base"].map(BASES) + frame["T"] / 20)


@pytest.mark.parametrize("model", ["gp", "nets"])
def test_the_model_learns_the_best_label(empty, model):
    pool = screen()
    campaign = Campaign.create("lab.db", pool, ["smiles"], ["T"], categorical=["base"])
    pool.iloc[::2][["smiles", "base", "T", "y"]].to_csv("r.csv", index=False)
    campaign.import_file("r.csv", column="y")
    assert set(campaign.propose(4, model=model, acquisition="greedy")["base"]) == {"CsF"}
    ranked = campaign.screen(model=model)
    assert ranked.groupby("base")["predicted"].mean().to_dict() == pytest.approx(
        {base: value + 2 for base, value in BASES.items()}, abs=6
    )
    if model == "gp":
        first = campaign.explain()["features"][0]
        assert (first["name"], first["direction"], first["holders"]) == ("base CsF", "raises", 4)
        campaign.report(figures="figures")
        assert set(pd.read_csv(Path("figures/trends.csv"))["setting base"]) == set(BASES)


@pytest.mark.parametrize(
    ("lines", "inputs"),
    [
        (["id,catalyst,solvent,equiv", "1,Pd,THF,1", "2,Pd,water,1", "3,Ni,THF,2"], "catalyst solvent equiv"),
        (["smiles,base,notes", "CO,KOH,old", "CCO,KOH,old", "CCN,CsF,"], "smiles base"),
        (["smiles,run", "CO,a-1", "CCO,a-2", "CCN,b-1"], "smiles"),
        (["smiles,shelf", *(f"{'C' * n}O,box {n}" for n in range(1, 21))], "smiles"),
        (["smiles,base", "CO,KOH", "CCO,CsF"], "smiles base"),
        (["smiles,base", "CO,KOH", "CO,CsF"], "smiles base"),
        (["smiles,trade name", "CO,wood spirit", "CO,carbinol"], "smiles"),
        (["smiles,T,outcome", "CO,20,good", "CCO,40,good", "CCN,40,bad"], "smiles"),
        (["metal,T", "Co,20", "CO,20", "B,20"], "metal T"),
        (["ligand,time (h),yield", "CP(C)C,1,trace", "CN(C)C,2,45", "CN(C)C,3,trace"], "ligand time (h)"),
        (["dye_mL,solid_mg,h2_umol_per_h", "0.1,2,5", "0.2,3,6"], "dye_mL solid_mg"),
        (["Screen of May", "", "catalyst;pH value", "Pd;7,5", "Ni;8"], "catalyst pH value"),
        (["catalyst", "Pd-a", "Ni-b"], "catalyst"),
    ],
)  # fmt: skip
def test_columns_that_nobody_named(empty, lines, inputs):
    notes = empty("init", "--pool", write("p.csv", *lines))
    assert " ".join(problem().inputs) == inputs
    assert all(one in notes for one in lines[0].split(",")[1:])


def test_numbers_that_may_be_results_are_asked_about(empty):
    file = write("p.csv", "base,x,z", "KOH,1,5.2", "KOH,2,6.1", "CsF,1,0.3")
    assert empty.error("init", "--pool", file).fields == ["numeric", "objective"]
    empty("init", "--pool", file, "--numeric", "x")
    assert problem().inputs == ["base", "x"]


def test_a_total_is_no_candidate(empty):
    assert (
        empty.json("init", "--pool", write("p.csv", "base,equiv", "KOH,1", "CsF,2", "Total,3"))["candidates"]
        == 2
    )


def test_a_column_of_names_names_the_molecules(empty):
    rows = ["PMe3,CP(C)C,KOH", "PMe3,CP(C)C,CsF", "NMe3,CN(C)C,KOH"]
    empty("init", "--pool", write("p.csv", "ligand_name,ligand_smiles,base", *rows))
    empty("pool", "add", write("q.csv", "ligand_name,ligand_smiles,base", "py,c1ccncc1,KOH"))
    assert [one["name"] for one in Campaign.open("lab.db").monomers().to_dict("records")] == [
        "PMe3",
        "NMe3",
        "py",
    ]
    empty("import", write("r.csv", "ligand_smiles,base,value", "nme3,KOH,4"))
    assert (empty.values(), problem().categorical) == ([("R3", 4)], ["base"])


def test_spellings_of_a_label(empty):
    rows = ["Pd(OAc)2", "pd (oac)2 ", "Co", "CO", "Na", "2", "2.0"]
    empty(
        "init",
        "--pool",
        write("p.csv", "id,m", *(f"r{n},{m}" for n, m in enumerate(rows))),
        "--categorical",
        "M",
    )
    assert sorted(one["M"] for one in empty.json("propose", "--dry-run")) == [
        "2",
        "CO",
        "Co",
        "Na",
        "Pd(OAc)2",
    ]
    empty("import", write("r.csv", "m,value", "PD(OAC)2,1", "CO,2", "2,3"))
    assert empty.values() == [("r0", 1), ("r3", 2), ("r5", 3)]
    assert list(empty.bad_rows("import", write("s.csv", "id,m,value", "r2,CO,1", ",Ni,1"))) == [2, 3]
    empty("import", write("s.csv", "m,value", "Ni-a,1", "ni-A,2"), "--grow")
    assert empty.values()[-2:] == [("R8", 1), ("R8", 2)]


def test_a_frame_with_extra_words_still_grows_without_them(empty):
    frame = pd.DataFrame({"s": ["CO", "CCO", "CCN"], "maker": ["x", "x", None], "T": [1, 2, 3]})
    campaign = Campaign.create("lab.db", frame, ["s"])
    assert campaign.add_candidates(pd.DataFrame({"s": ["CO", "CCS"]}))["added"] == ["R4"]
    assert (campaign.show("R4")["maker"], problem().inputs) == ("(blank)", ["s", "maker"])
    assert "maker" not in Campaign.create("b.db", frame, ["s"], columns={"maker": "ignore"}).show("R1")
    assert Campaign.create("c.db", frame, ["s"], categorical=["maker"]).show("R3")["maker"] == "(blank)"


def test_a_finished_table_says_how_to_go_on(empty):
    rows = ["CP(C)C,0.1,KOH,40,60", "CN(C)C,0.2,KOH,50,70", "CN(C)C,0.2,CsF,20,90"]
    file = write("my screen.csv", "ligand_smiles,ligand_equiv,base,conversion_pct,selectivity_pct", *rows)
    empty("init", "--pool", file)
    importing, starting = re.findall("`lab (.*?)`", Campaign.open("lab.db").opening_notes()[-1])
    assert "`--column conversion_pct` or `--column selectivity_pct`" in empty.error("import", file).cause
    empty(*shlex.split(importing))
    assert empty.values() == [("R1", 40), ("R2", 50), ("R3", 20)]
    Path("lab.db").unlink()
    empty(*shlex.split(starting))
    empty("import", file)
    assert (problem().numeric, empty.json("status")["front"]) == (["ligand_equiv"], ["R2", "R3"])


def test_a_pool_refuses_a_recipe_and_an_input_as_objective(empty):
    empty("init", "--pool", write("p.csv", "smiles,base", "CO,KOH", "CO,CsF"))
    assert "own pool" in empty.error("fail", "R1", "--outcome", "no solid", "--recipe", "usual").cause
    for name in ("Base", "smiles"):
        empty.refused("objectives", "add", name)


def test_the_step_after_a_screen_of_ranges_runs(empty):
    empty("init", "--range", "T=20..80")
    empty("import", write("r.csv", "T,value", *(f"{t},{t / 10}" for t in range(20, 70, 8))))
    empty(*shlex.split(empty("screen").rpartition("Next: lab ")[2]))


@pytest.mark.parametrize("ranges", [[], ["--range", "T=20..80"]])
def test_a_label_can_be_banned(empty, ranges):
    rows = ["KOH,THF", "KOH,none", "none,THF", "CsF,water"]
    empty("init", "--pool", write("p.csv", "base,solvent", *rows), *ranges)
    for unclear in ("none", "base=THF", "DMF"):
        empty.refused("exclude", "--monomer", unclear)
    empty("exclude", "--monomer", "thf")
    assert [one["what"] for one in empty.json("exclude", "--monomer", "Solvent = none")["exclusions"]] == [
        "solvent=THF",
        "solvent=none",
    ]
    empty("pool", "add", write("q.csv", "base,solvent", "CsF,THF"))
    assert {one["solvent"] for one in empty.json("propose", "--dry-run")} == {"water"}
    empty("exclude", "--monomer", "solvent=THF", "--lift")
    assert {one["solvent"] for one in empty.json("propose", "--dry-run")} == {"water", "THF"}
