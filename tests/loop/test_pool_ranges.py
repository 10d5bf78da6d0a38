"""Continuous ranges, alone and crossed with a table. All values are made up."""

import pytest
from bench import write

from coflab import Campaign, LabError


def test_the_search_closes_in_on_a_point_inside(empty):
    campaign = Campaign.create("lab.db", ranges={"temperature": (20, 120), "time": (0.5, 24)})
    assert (
        campaign.propose(5, dry_run=True)["time"].tolist()
        == campaign.propose(5, dry_run=True)["time"].tolist()
    )
    assert campaign.status()["candidates"] == 0
    for _ in range(4):
        for row in campaign.propose(5).itertuples():
            assert 20 <= row.temperature == round(row.temperature) <= 120
            assert 0.5 <= row.time == round(row.time, 1) <= 24
            assert campaign.show(row.id)["time"] == row.time
            campaign.record(row.id, 100 - (row.temperature - 73) ** 2 / 50 - (row.time - 6) ** 2 / 5)
    status = campaign.status()
    assert (status["candidates"], status["pending"]) == (20, 0)
    assert status["best"]["value"] > 99.5
    assert {one["name"]: one["direction"] for one in campaign.explain()["features"]}["temperature"] is None


@pytest.fixture
def crossed(empty):
    file = write("p.csv", "id,base,cost,availability", "a,KOH,1,1", "b,CsF,2,1", "c,DBU,3,0")
    empty("init", "--pool", file, "--range", "T=-20..80", "--known", "cost")
    return empty


def test_each_row_is_crossed_with_the_range(crossed):
    crossed("pool", "add", write("q.csv", "id,base,cost", "d,NaH,4"))
    batch = crossed.json("propose", "--n", 6)
    assert {(one["id"][0], one["base"]) for one in batch} == {("a", "KOH"), ("b", "CsF"), ("d", "NaH")}
    pool = Campaign.open("lab.db").transactions.pool
    assert pool.known("cost", pool.numbers).tolist() == [" abcd".index(one["id"][0]) for one in batch]
    crossed.refused("pool", "add", write("q.csv", "id,base,cost", "a-1,LDA,4"))


def test_a_result_at_any_point(crossed):
    file = write("r.csv", "id,base,T,value", "a,,41.537,1", ",csf,-20,2", "mine,KOH,3,3", "a,KOH,41.537,4")
    crossed("import", file)
    crossed("record", "b, T=12.5", 5)
    crossed("record", "b, t=12.5", 6)
    assert crossed.values() == [("a-1", 1), ("b-1", 2), ("mine", 3), ("a-1", 4), ("b-2", 5), ("b-2", 6)]
    assert crossed.json("show", "a-1")["T"] == 41.537
    assert crossed.json("import", file)["added"] == 0


def test_points_that_are_not_in_the_pool(crossed):
    for point in ("a", "a, T=81", "z, T=5", "T=5", "a, T=5, T=6", "a, T=warm"):
        crossed.refused("record", point, 1)
    file = write("r.csv", "id,base,T,value", ",KOH,81,1", ",LDA,5,1", "a,CsF,5,1", "a,,,1")
    assert list(crossed.bad_rows("import", file)) == [2, 3, 4, 5]
    crossed("import", write("r.csv", "base,T,value", "KOH,81,1"), "--grow")
    crossed("retract", "a-1")
    assert crossed.json("show", "a-1")["state"] == "unavailable"


@pytest.mark.parametrize(
    "ranges",
    [{"T": (5, 5)}, {"T": (9, 1)}, {"T": (0, float("inf"))}, {"T": 5}, {"T": (1, 2, 3)}, {"id": (0, 1)},
     ["T=1-5"], ["1..5"], ["T=a..b"], ["T=1..2", "t=3..4"], 7],
)  # fmt: skip
def test_bad_ranges_are_refused(tmp_path, ranges):
    with pytest.raises(LabError):
        Campaign.create(tmp_path / "lab.db", ranges=ranges)
    assert not list(tmp_path.iterdir())


def test_a_batch_holds_no_two_points_that_are_nearly_one(empty):
    campaign = Campaign.create("lab.db", ranges={"T": (20, 80)})
    for heat in (25, 40, 55, 70):
        campaign.record(f"T={heat}", heat)
    assert campaign.propose(6, acquisition="greedy", dry_run=True)["T"].sort_values().diff().min() >= 1.5
    assert campaign.propose(100)["T"].nunique() == 100
