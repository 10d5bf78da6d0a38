"""Batches that a chemist would make: from the shelf, with a purpose, and with what to order for later."""

import json
import re

import pandas as pd
import pytest
from bench import ALDEHYDES, AMINES, numbers

from coflab import Campaign
from coflab.acquisition import shortlist
from coflab.chem.catalogue import papers_using
from coflab.chem.molecules import identity

SHELF = [
    *("TAPB", "TAPT", "TAPA", "Pa-1", "BD", "ETTA", "PyTTA", "TAM", "Hz", "TAPP"),
    *("Tp", "TFB", "DFTA", "TFPy", "TFPB", "DMTP", "TDA", "TFPT", "Dha", "TFPA"),
]
SIX = {1: 900, 2: 310, 235: 1450, 242: 2100, 4096: 820, 57: 640}


def names(entry):
    return set(entry["title"].split(" + "))


def six_values(lab):
    for number, value in SIX.items():
        lab("record", f"COF-{number}", value)


@pytest.mark.parametrize("exact_up_to", [shortlist.EXACT_UP_TO, 500])
def test_a_shelf_and_six_values_give_a_batch_that_can_be_made(built_in, monkeypatch, exact_up_to):
    monkeypatch.setattr(shortlist, "EXACT_UP_TO", exact_up_to)
    built_in("stock", "set", *SHELF, "--status", "shelf")
    six_values(built_in)
    batch = built_in.json("propose")
    assert sum(names(entry) <= set(SHELF) for entry in batch) >= 5
    assert [{*entry["buy"], *entry["make"]} for entry in batch] == [
        names(entry) - set(SHELF) for entry in batch
    ]
    assert sum(bool(entry["make"]) for entry in batch) <= 1
    assert min(entry["availability"] for entry in batch) > 0.3
    for entry in batch:
        assert entry["reason"].startswith(f"to {entry['purpose']}")
        assert all(name in entry["reason"].rpartition("buy ")[2] for name in entry["buy"])


def test_once_there_is_a_model_unpublished_monomers_come_one_at_a_time(built_in):
    def oddities():
        batch = built_in.json("propose", "--dry-run")
        return sum(not all(papers_using(identity(e[role])) for role in ("amine", "aldehyde")) for e in batch)

    six_values(built_in)
    assert oddities() <= 1


@pytest.mark.parametrize("shelf", [(), (*AMINES, *ALDEHYDES)])
def test_a_monomer_that_keeps_failing_is_not_offered_as_untested(lab, shelf):
    if shelf:
        lab("stock", "set", *shelf, "--status", "shelf")
    lab.measure(1, 3, 4, 14, 16, 18, 25, 26)
    assert any("TAPT" in names(entry) for entry in lab.json("propose", "--dry-run"))
    for number in (7, 8, 9):
        lab("fail", number, "--outcome", "amorphous")
    batch = lab.json("propose", "--n", 99)
    assert ["TAPT" in names(entry) for entry in batch[:8]] == [False] * 8
    for entry in (entry for entry in batch if "TAPT" in names(entry)):
        assert "TAPT has 3 failures" in entry["reason"]
        assert not re.search(r"(untested|first)[^;]*TAPT", entry["reason"])


def test_purposes(lab):
    lab.measure(1, 2, 3, 4, 7, 8, 9, 25)
    purposes = {entry["title"]: entry["purpose"] for entry in lab.json("propose", "--n", 99)}
    assert purposes["TAPT + TDA"] == "beat the best"
    assert purposes["TAM + TFB"] == "learn about a monomer"
    # Only the first pick with the triarylamine can be there to try that family.
    assert next(purpose for pair, purpose in purposes.items() if "TAPA" in pair) == "try a family"


def test_the_score_is_the_rules(trained):
    free = ("--availability-weight", 0, "--monomer-cost", 0)
    batch = trained.json("propose", "--acquisition", "greedy", *free)
    for key in ("score", "predicted"):
        assert [entry[key] for entry in batch] == sorted((entry[key] for entry in batch), reverse=True)
    assert batch[0]["score"] > batch[-1]["score"]


def test_a_slow_monomer_is_ordered_now_and_holds_nothing_up(lab):
    lab("stock", "set", *AMINES, *ALDEHYDES, "--status", "shelf")
    lab.measure(1, 3, 4, 7, 9, 14, 16, 18, 19, 22, 25)
    lab("stock", "set", "TAPT", "--status", "buy", "--price", 80, "--lead-time", "3 days")
    assert 10 in numbers(lab.json("propose", "--n", 4, "--dry-run"))  # TAPT + TDA
    lab("stock", "set", "TAPT", "--lead-time", "8 weeks")
    batch = Campaign.open("lab.db").propose(4, dry_run=True)
    assert not batch.title.str.contains("TAPT").any()
    (order,) = batch.attrs["worth_ordering"]
    assert (order["name"], order["price"], order["lead_days"], order["candidate"]) == (
        "TAPT",
        80,
        56,
        "COF-10",
    )
    printed = lab.run("propose", "--n", 4, "--dry-run", "--json")
    assert [entry["id"] for entry in json.loads(printed.out)] == batch.id.tolist()
    assert "Worth ordering or making now" in printed.err
    assert "TAPT (A2" in lab("propose", "--n", 4, "--dry-run")
    assert Campaign.open("lab.db").propose(4, dry_run=True, budget=50).attrs["worth_ordering"] == []


def test_a_pools_own_column_called_score_is_kept(tmp_path):
    pool = pd.DataFrame({"id": list("abc"), "smiles": ["CCO", "CCN", "CCS"], "score": [7.0, 8.0, 9.0]})
    batch = Campaign.create(tmp_path / "pool.db", pool=pool, smiles=["smiles"], numeric=["score"]).propose(3)
    assert dict(zip(batch.id, batch.score, strict=True)) == {"a": 7, "b": 8, "c": 9}
    assert batch.buy.tolist() == [[], [], []]
