"""Pools with several objectives. All values are made up."""

import numpy as np
import pandas as pd
import pytest
from bench import write

from coflab import Campaign, LabError
from coflab.db.rows import Objective
from coflab.pool.base import Growth
from coflab.pool.loading import Draft
from coflab.pool.problem import Problem
from coflab.simulation.replay import Backtest

POOL = pd.DataFrame({"id": ["R1", "R2", "R3"], "ligand": ["CP(C)C", "CCP(CC)CC", "CN(C)C"]})


def goals(path="lab.db"):
    return [(one.name, one.maximize) for one in Campaign.open(path).transactions.pool.problem.objectives]


def test_objectives_are_stored_in_order(empty):
    campaign = Campaign.create("lab.db", POOL, ["ligand"], objectives={"yield": "max", "cost": "min"})
    campaign.record("R1", {"cost": 0.1, "yield": 40.0})
    assert goals() == [("yield", True), ("cost", False)]
    assert empty.values()[0] == ("R1", 40.0)


def test_objectives_on_the_command_line(empty):
    pool = write("p.csv", "smiles", "CO", "CCO")
    empty("init", "--pool", pool, "--minimize", "--objective", "waste", "--objective", "E:Z ratio")
    assert goals() == [("waste", False), ("E:Z ratio", True)]


@pytest.mark.parametrize(
    "asked",
    [
        {"objectives": {"yield": "high"}},
        {"objectives": {"yield": None}},
        {"objectives": ["yield:mni"]},
        {"objectives": {"E factor": "min", "e_factor": "min"}},
        {"objectives": dict.fromkeys("abcde", "max")},
        {"objectives": {"yield": "max"}, "maximize": False},
        {"objectives": {"": "max"}},
        {"objectives": 3},
    ],
)
def test_bad_objectives_are_refused(tmp_path, asked):
    with pytest.raises(LabError):
        Campaign.create(tmp_path / "lab.db", POOL, ["ligand"], **asked)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("columns", "options", "known"),
    [
        ("cost (€),x", [], [3, 1]),
        ("cost,yield", [], None),
        ("cost,isolated yield (%)", [], None),
        ("cost,yield", ["--known", "cost"], [3, 1]),
        ("cost,yield", ["--numeric", "cost"], [3, 1]),
    ],
)
def test_a_cost_is_known_unless_the_table_is_finished(empty, columns, options, known):
    file = write("p.csv", f"smiles,{columns}", "CO,3,70", "CCO,1,20")
    empty("init", "--pool", file, "--objective", "yield", "--objective", "cost:min", *options)
    pool = Campaign.open("lab.db").transactions.pool
    found = pool.known("cost", pool.numbers)
    assert (found if found is None else found.tolist()) == known
    assert pool.known("yield", pool.numbers) is None
    assert pool.problem.numeric == ["cost"] * ("--numeric" in options)


def test_a_known_column_becomes_an_objective_later(empty):
    empty("init", "--pool", write("p.csv", "smiles,price", "CO,3", "CCO,1"), "--known", "price")
    empty("pool", "add", write("q.csv", "smiles,price", "CCN,7"))
    empty("import", write("r.csv", "smiles,value", "CCS,5"), "--grow")
    campaign = Campaign.open("lab.db")
    campaign.add_objective("Price", minimize=True)
    assert (
        str(campaign.transactions.pool.known("Price", campaign.transactions.pool.numbers).tolist())
        == "[3.0, 1.0, 7.0, nan]"
    )


def test_the_first_objective_is_never_an_input(empty):
    empty.refused("init", "--pool", write("p.csv", "smiles,y", "CO,3"), "--numeric", "y", "--objective", "y")


def test_the_share_of_the_front():
    """Above the medians of 0, the table's front covers 1 × 0.5 + 0.5 × 0.5 of the unit square."""
    values = np.array([[4, -1], [2, -2], [2, -1], [0, 0], [0, 0], [-1, 1], [-1, 1], [-1, 1], [0, 0]], float)
    problem = Problem((Objective("a", "", True), Objective("b", "", False)), ())
    backtest = Backtest(Draft("pool", problem, Growth()), values[:, 0], 1, 3, others=values[:, 1:])
    assert backtest.front([5, 2, 0, 1]) == pytest.approx([0, 1 / 3, 2 / 3, 1])


def test_a_replay_with_two_targets(empty):
    rows = [
        f"{b},{t},{t + 30 * i},{abs(t - 50) + i}" for i, b in enumerate("xyz") for t in range(10, 100, 10)
    ]
    replay = ["replay", write("t.csv", "base,temperature,yield,waste", *rows), "--n", 4, "--seeds", 1]
    replay += ["--target", "yield", "--target", "waste:min", "--method", "coflab", "--method", "random"]
    result = empty.json(*replay, "--rounds", 2, "--range", "temperature=20..50")
    assert (result["rows"], result["targets"], result["ignored"]) == (12, ["yield", "waste"], [])
    assert [end["front"] for end in result["summary"]] == [1, 1]
