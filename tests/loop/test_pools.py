"""A user's own pool, the Python API, and replays."""

import inspect
import itertools
import json
from pathlib import Path

import pandas as pd
import pytest
from bench import write
from distributed import LocalCluster

import coflab
from coflab import Campaign, LabError


def table():
    """Made-up values: a longer alcohol and a higher temperature are worse, and the best is −10."""
    grid = itertools.product(range(1, 9), ["c1ccccc1", "c1ccncc1", "c1cc[nH]c1"], [20, 40, 60])
    rows = [
        {"a": "C" * size + "O", "b": ring, "heat": heat, "y": size + heat / 20 - 12}
        for size, ring, heat in grid
    ]
    return pd.DataFrame(rows).assign(id=lambda frame: [f"R{i}" for i in frame.index])


def test_minimising_negative_values(tmp_path):
    pool = table()
    campaign = Campaign.create(
        tmp_path / "p.db", pool=pool, smiles=["a", "b"], numeric=["heat"], maximize=False
    )
    assert campaign.propose(4, dry_run=True)["predicted"].isna().all()
    for row in pool.iloc[4::7].itertuples():
        campaign.record(row.id, row.y)
    batch = Campaign.open(tmp_path / "p.db").propose(4, seed=0, acquisition="greedy")
    assert {"id", "a", "b", "heat", "predicted", "low", "high", "availability", "reason"} <= set(
        batch.columns
    )
    assert pool.set_index("id").loc[batch["id"], "y"].max() <= -8
    assert (batch["low"] < batch["predicted"]).all()
    assert (batch["high"] < 0).all()
    assert (batch["availability"] == 1).all()
    assert campaign.status()["best"]["id"] == "R4"
    with pytest.raises(LabError, match="own pool"):
        campaign.record("R1", 5, agent="ethanol")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda pool: pool.drop(columns="a"), "column called 'a'"),
        (lambda pool: pool.assign(id="same"), "already on line 1"),
        (lambda pool: pool.assign(a="C1CC"), "line 1: .*C1CC"),
        (lambda pool: pool.assign(a=None), "a is blank"),
        (lambda pool: pool.assign(heat=float("inf")), "inf"),
        (lambda pool: pool.assign(availability=2), "from 0 to 1"),
        (lambda pool: pool.head(0), "no rows"),
    ],
)
def test_a_bad_pool_creates_nothing(tmp_path, spoil, cause):
    with pytest.raises(LabError, match=cause):
        Campaign.create(tmp_path / "p.db", pool=spoil(table()), smiles=["a", "b"], numeric=["heat"])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 1e300, True, [1], None])
def test_the_api_refuses_what_is_not_a_value(tmp_path, value):
    campaign = Campaign.create(tmp_path / "p.db", pool=table(), numeric=["heat"])
    with pytest.raises(LabError):
        campaign.record("R1", value)
    assert campaign.history().empty


def test_a_pool_through_every_command(empty):
    pool = table()
    pool.assign(availability=(pool["heat"] < 60) * 1).to_csv("pool.csv", index=False)
    assert "Ignored columns: y" in empty(
        "init", "--pool", "pool.csv", "--smiles", "a", "--smiles", "b", "--numeric", "heat"
    )
    assert "c1cc[nH]c1" in empty("record", "r6", "-5.5")
    empty("import", write("r.csv", "id,value", *(f"{row.id},{row.y}" for row in pool.iloc[::9].itertuples())))
    assert {entry["heat"] for entry in empty.json("propose", "--n", 30)} == {20, 40}
    for words in (
        "status",
        "report",
        "history",
        "show R6",
        "predict R6",
        "screen",
        "explain R6",
        "sheet",
        "export",
        "monomers",
    ):
        assert empty(*words.split()).splitlines()[-1].startswith("Next: ")
    assert empty.json("import", "lab-export.xlsx")["unchanged"] == 9
    assert empty.json("import", "round-1.xlsx")["blank"] == 30


def test_the_public_surface_is_what_was_released():
    released = json.loads((Path(__file__).parents[1] / "fixtures" / "api.json").read_text())
    assert coflab.__all__ == ["Campaign", "LabError", "__version__"]
    for name, parameters in released.items():
        now = list(inspect.signature(getattr(Campaign, name)).parameters)
        passed = [one for one in parameters if one != "self"]
        assert [one for one in now if one in passed] == passed


REPLAY = [
    "replay",
    "table.csv",
    "--target",
    "y",
    "--smiles",
    "a",
    "--smiles",
    "b",
    "--numeric",
    "heat",
    "--minimize",
]
SHORT = ["--n", 5, "--rounds", 2]


def test_replay_beats_random_saves_as_it_goes_and_resumes(empty):
    table().to_csv("table.csv", index=False)
    result = empty.json(*REPLAY, *SHORT, "--seeds", 3)
    ends = {end["method"]: end for end in result["summary"]}
    assert list(ends) == ["coflab", "greedy", "nets", "random"]
    assert (result["hits_in_table"], ends["coflab"]["experiments"]) == (3, 15)
    assert ends["coflab"]["hits"] > ends["random"]["hits"]
    assert len({point["hits"] for point in result["curves"] if point["experiments"] == 5}) == 1
    assert Path("replay/curves.png").read_bytes().startswith(b"\x89PNG")

    next(Path("replay").glob("runs/*/coflab-1.json")).write_text('{"picks": [1,')
    again = empty.json(*REPLAY, *SHORT, "--seeds", 3)
    assert (again["resumed"], again["curves"]) == (11, result["curves"])
    assert "simulated noise" in empty(*REPLAY, *SHORT, "--seeds", 1, "--noise", 0.2, "--method", "random")
    assert empty.json(*REPLAY, *SHORT, "--seeds", 1, "--noise", 0.1, "--method", "random")["resumed"] == 0
    assert empty.error(*REPLAY, "--rounds", 100).fields == ["n", "rounds"]


def test_a_cluster_gives_the_same_results(trained, monkeypatch):
    table().to_csv("table.csv", index=False)
    jobs = [[*REPLAY, *SHORT, "--seeds", 2, "--method", "coflab"], ["screen"], ["screen", "--top", 3]]
    monkeypatch.setattr("coflab.acquisition.shortlist.EXACT_UP_TO", 10)  # So the top 3 are searched for.
    local = [trained.json(*job) for job in jobs]
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        replayed = trained.json(*jobs[0], "--out", "remote", "--scheduler", address)
        assert [trained.json(*job, "--scheduler", address) for job in jobs[1:]] == local[1:]
        assert [one["exhaustive"] for one in local[1:]] == [True, False]
        assert cluster.scheduler.n_tasks >= 3
    assert (replayed["resumed"], replayed["summary"]) == (0, local[0]["summary"])
