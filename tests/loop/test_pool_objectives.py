"""Pools with several objectives. All values are made up."""

import pandas as pd
import pytest
from bench import write

from coflab import Campaign, LabError
from coflab.session import Session

POOL = pd.DataFrame({"id": ["R1", "R2", "R3"], "ligand": ["CP(C)C", "CCP(CC)CC", "CN(C)C"]})


def goals(path="lab.db"):
    return [(one.name, one.maximize) for one in Session.open(path).pool.problem.objectives]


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
