"""A user's own pool: matching results to its rows, twins, growing it, and columns of any name."""

import pandas as pd
import pytest
from bench import write

from coflab import Campaign
from coflab.pool.candidates import RESERVED, RESULT_KEYS

ALCOHOLS = ["C" * length + "O" for length in range(1, 10)]


def ids(entries):
    return [entry["id"] for entry in entries]


@pytest.fixture
def unnamed(empty):
    empty("init", "--pool", write("pool.csv", "smiles,T", "CCO,20", "CCO,60", "CCN,20"), "--numeric", "T")
    return empty


def test_a_limit_can_be_best_when_low_is_good(empty):
    empty("init", "--pool", write("pool.csv", "id,smiles", "a,CCO", "b,CCN", "c,CCC"), "--minimize")
    for label, value in (("a", 5), ("c", 0.1), ("b", "<0.1")):
        best = empty.json("record", label, value)["best"]
    assert (best["id"], best["value"], best["bound"]) == ("b", 0.1, "<")


@pytest.mark.parametrize("row", ["1,CCN,20,5", "1,CCO,60,5"])
def test_an_id_that_its_columns_contradict(empty, row):
    empty("init", "--pool", write("pool.csv", "id,smiles,T", "1,CCO,20", "2,CCN,60"), "--numeric", "T")
    assert "disagree" in empty.refused("import", write("a.csv", "id,smiles,T,value", row))
    empty("import", write("a.csv", "id,SMILES,T (°C),value", "1,OCC,20.0,5"))


def test_results_are_matched_on_the_pools_own_columns(unnamed):
    unnamed("import", write("a.csv", "smiles,T,score", "OCC,60,-7.1"), "--column", "score")
    unnamed("import", write("b.csv", "smiles,yield", "NCC,45%"))
    assert unnamed.values() == [("R2", -7.1), ("R3", 45)]
    assert '"T"' in unnamed.refused("import", write("c.csv", "smiles,score", "CCO,1"))


def test_results_from_outside_the_pool(unnamed):
    file = write("a.csv", "id,smiles,T,value", "R1,CCCl,20,5", "x,CCN,20,6")
    assert "--grow" in unnamed.refused("import", write("b.csv", "smiles,T,value", "CCBr,25,7"))
    unnamed("import", file, "--source", "thesis")
    assert unnamed.json("import", file, "--source", "thesis")["added"] == 0
    assert sorted(ids(unnamed.json("propose", "--dry-run"))) == ["R1", "R2", "R3"]
    unnamed("import", "b.csv", "--grow")
    assert unnamed.values() == [("R5", 7)]
    assert unnamed.json("status")["literature"] == 2


def test_a_pool_grows_and_no_id_moves(unnamed):
    campaign = Campaign.open("lab.db")
    assert campaign.status()["candidates"] == 3
    result = unnamed.json("pool", "add", write("more.csv", "smiles,T", "OCC,60", "CCO,90", "CCS,20"))
    assert (result["added"], result["known"]) == (["R4", "R5"], ["R2"])
    assert campaign.show("R4")["T"] == 90
    assert unnamed.bad_rows("pool", "add", write("c.csv", "id,smiles,T", "R1,CCI,5")) == {2: [1]}
    assert campaign.add_candidates(pd.DataFrame({"smiles": ["CCS", "CI"], "T": [20, 5]}))["added"] == ["R6"]
    assert len(campaign.propose(8)) == 6


def test_twins_are_one_experiment(empty):
    file = write("pool.csv", "id,smiles,availability", "a,CCO,0.5", "b,OCC,1", "c,CCN,1", "d,NCC,1", "e,CS,1")
    assert "a = b; c = d" in empty("init", "--pool", file)
    assert sorted(ids(empty.json("propose", "--dry-run"))) == ["b", "c", "e"]
    empty("record", "d", 5)
    assert sorted(ids(empty.json("propose"))) == ["b", "e"]
    assert empty.json("show", "a")["state"] == "twin"


def test_isomers_are_no_twins(empty):
    rows = ['"C[C@H](O)[C@H](C)N |&1:1,3|"', "C[C@H](O)[C@H](C)N", "C/C=C/C", "C/C=C\\C"]
    assert "twins" not in empty("init", "--pool", write("pool.csv", "smiles", *rows))
    assert len(empty.json("propose")) == 4


def test_columns_that_are_named_like_our_keys(empty):
    rows = [f"{smiles},{2000 + n},{n % 2}" for n, smiles in enumerate(ALCOHOLS)]
    options = ["--smiles", "formula", "--numeric", "recorded", "--numeric", "campaign"]
    empty("init", "--pool", write("pool.csv", "formula,recorded,campaign", *rows), *options)
    [pick] = empty.json("propose", "--n", 1)
    assert pick["formula"] == pick["pool_formula"] in ALCOHOLS
    empty("import", write("a.csv", "formula,recorded,campaign,value", f"{rows[2]},5", f"{rows[3]},6"))
    entry = empty.json("history")[0]
    assert (entry["id"], entry["pool_recorded"], entry["recorded"][4]) == ("R3", 2002, "-")
    assert empty.json("show", "R3")["formula"] == empty.json("show", "R3")["pool_formula"] == "CCCO"
    for name in ("all.csv", "all.xlsx"):
        empty("export", name)
        assert empty.json("import", name)["unchanged"] == 2


def test_every_key_beside_a_pools_columns_is_guarded(empty):
    empty("init", "--pool", write("pool.csv", "smiles", *ALCOHOLS))
    empty("import", write("a.csv", "id,value", *(f"R{n},{n * n % 7}" for n in range(1, 7))))
    calls = [
        ["propose", "--n", 1], ["record", "R7", 3], ["amend", "R7", 4], ["retract", "R7"], ["pick", "R1"],
        ["fail", "R2", "--outcome", "failed"], ["retry", "R2"], ["status"], ["report"], ["history"],
        ["screen"], ["show", "R1"], ["predict", "R9"], ["explain", "R9"], ["cancel", "--all"],
        ["import", write("b.csv", "id,value", "R3,1"), "--source", "x"], ["history", "--source", "x"],
    ]  # fmt: skip

    def keys(found):
        inner = found.values() if isinstance(found, dict) else found if isinstance(found, list) else []
        own = set(found) if isinstance(found, dict) and "monomers" in found and "id" in found else set()
        return own.union(*map(keys, inner))

    met = keys([empty.json(*call) for call in calls])
    assert {"predicted", "finding"} <= met
    yielding = {"purpose", "buy", "make", "score"}  # A pool's column of that name takes their place.
    assert met - {"smiles"} - RESERVED - RESULT_KEYS == yielding


def test_results_in_several_units(unnamed):
    assert "several units" in unnamed.refused("import", write("a.csv", "id,value,unit", "R1,5,nM", "R2,3,µM"))


def test_a_column_called_value_is_not_the_result(empty):
    empty("init", "--pool", write("pool.csv", "id,smiles,Value", "a,CCO,1"), "--numeric", "Value")
    empty("import", write("a.csv", "id,value", "a,7"))
    assert empty.values() == [("a", 7)]


@pytest.mark.parametrize(
    ("good", "poor", "feature"),
    [
        ("OC(=O)/C=C/{}", "OC(=O)/C=C\\{}", "E rather than Z"),
        ("N[C@@H]({})C(=O)O", "N[C@H]({})C(=O)O", "R rather than S"),
        ("O[C@H]1CC[C@H]({})CC1", "O[C@H]1CC[C@@H]({})CC1", "r rather than s"),
    ],
)
def test_stereoisomers_are_told_apart(empty, good, poor, feature):
    tails = ["C", "CC", "CCC", "C(C)C", "CCO", "CCCC", "CC(C)C"]
    rows = [
        f"{kind}{n},{smiles.format(tail)}"
        for n, tail in enumerate(tails)
        for kind, smiles in (("G", good), ("P", poor))
    ]
    empty("init", "--pool", write("pool.csv", "id,smiles", *rows))
    results = [f"{kind}{n},{level + n}" for n in range(6) for kind, level in (("G", 80), ("P", 10))]
    empty("import", write("results.csv", "id,value", *results))
    first, second = empty.json("propose", "--dry-run")
    assert (first["id"], second["id"]) == ("G6", "P6") and first["predicted"] > 70 > 25 > second["predicted"]
    assert empty.json("explain")["features"][0]["name"].startswith(feature)
    empty("exclude", "--monomer", poor.format(tails[6]))
    assert [entry["id"] for entry in empty.json("propose")] == ["G6"]


def test_a_reason_names_the_isomer_that_is_picked(empty):
    rows = [
        f"{smiles},{base}" for smiles in ("C/C=C/CO", "C/C=C\\CO") for base in ("CN", "CCN", "CCCN", "CCCCN")
    ]
    empty("init", "--pool", write("pool.csv", "olefin,base", *rows), "--smiles", "olefin", "--smiles", "base")
    empty("import", write("results.csv", "id,value", "R1,5", "R2,7", "R3,9", "R4,8"))
    assert "tries untested C/C=C\\CO" in empty.json("propose", "--n", 1)[0]["reason"]
