"""Rounds with quick tests, as the commands show them, and replays of such rounds. All values are made up."""

from pathlib import Path

import numpy as np
import pytest
from bench import numbers, rate, write
from plates import ask_for, grid, number_of

from coflab import Campaign, LabError
from coflab.pool.declaration import Plan
from coflab.simulation import demo
from coflab.simulation.replay import read_backtest, run_method

PARTS = ("front", "progress", "landscape", "why")


def test_a_round_shows_its_tests_compactly_and_the_report_counts_them(lab):
    lab("stock", "set", "TAPB", "TAPT", "TAPA", "TFB", "Tp", "TDA", "--status", "shelf")
    lab("tiers", "add", "plate", "--cost", 0.1)
    assert "--effort 2" in lab("propose", "--n", 2, "--dry-run")
    batch = lab.json("propose", "--effort", 3.05, "--dry-run")
    full, tests = ([row for row in batch if row["tier"] == tier] for tier in (None, "plate"))
    said = lab("propose", "--effort", 3.05)
    assert f"{len(full)} to make and {len(tests)} quick tests" in said
    assert f"{len(full)} on full experiments; {len(tests) / 10:g} on {len(tests)} plate tests" in said
    listed = said.partition("Availability runs")[2].partition("There is no prediction")[0]
    assert all(f"{row['id']} " in listed for row in tests) and listed.count("\n") < len(tests)
    only_tested = {name for row in tests for name in row["buy"]} - {
        name for row in full for name in row["buy"]
    }
    named = said.partition("Needed only for quick tests:")[2].partition("\n")[0]
    assert {part.split()[0] for part in named.split(",") if part} == only_tested
    assert "lab sheet" in said.splitlines()[-1] and "lab plate" in said.splitlines()[-1]

    # The reference's three wells are neither tests of the round, nor effort of the plan.
    (plate,) = lab.json("plate")["plates"]
    others = [well for well in plate["wells"] if well["role"] == "test" and well["id"] != full[0]["id"]]
    odd = {others[0]["well"]: "no solid", others[1]["well"]: "", others[2]["well"]: ""}
    lines = grid(
        plate, lambda well: odd.get(well["well"], rate(number_of(well)) if well["id"] else 0), ",", ""
    )
    lab("import", write("a.csv", *lines), "--tier", "plate")
    lab("cancel", others[1]["id"], "--tier", "plate")
    counts = {"proposed": len(tests), "read": len(tests) - 3, "no_solid": 1, "pending": 1, "dropped": 1}
    assert lab.json("report")["rounds"][0]["tests"] == [{"tier": "plate", **counts}]
    assert f"{len(tests) - 3} with a value, 1 with no solid, 1 pending, 1 dropped" in lab("report")
    assert lab.json("plan", 20)["left"] == 20 - len(full) - round((len(tests) - 1) / 10)


def test_a_round_may_have_no_full_experiment(lab):
    lab("tiers", "add", "a vial", "--cost", 0.25)
    lab("tiers", "add", "film", "--cost", 0.9)
    lab("plan", 4)
    said = lab("propose", "--effort", 0.8)
    assert "Round 1: 3 quick tests" in said and "0.05 left over" in said
    assert said.splitlines()[-1] == "Next: lab plate --tier 'a vial' for the quick tests"
    assert "quick tests only" in lab("report") and "lab plate" in lab("status")


def test_the_plan_counts_tests_at_their_cost(lab):
    lab.measure(1, 2)
    lab("tiers", "add", "plate", "--cost", 0.5)
    ask_for(3, 4, 5, 6, 7, 8)
    assert "as much as 3 more. For 4 more, give 9." in " ".join(lab.refused("plan", 4).split())
    assert "5 started (3 as quick tests, at their cost) and 4 left" in lab("plan", 9)


@pytest.mark.parametrize("heading", ["tier", "Tier"])
def test_a_pool_with_a_column_called_tier_can_have_none(empty, heading):
    empty("init", "--pool", write("p.csv", f"{heading},heat", "a,1", "b,2"), "--categorical", heading)
    assert "Rename the column" in empty.refused("tiers", "add", "plate", "--cost", 0.1)


def finished_table():
    """The full result peaks at x = 70, and the quick one follows it in another unit."""
    return write(
        "t.csv", "x,full,quick", *(f"{x},{100 - abs(x - 70)},{9 - abs(x - 70) / 10}" for x in range(100))
    )


def test_a_replay_spends_equal_effort_and_counts_only_full_experiments(empty):
    plan = Plan.of((), ["x"], (), (), None, ["full"], maximize=True)
    backtest = read_backtest(Path(finished_table()), plan, 4, 2, tiers=["quick=1/10"])
    assert backtest.pool.problem.inputs == ["x"]
    run = run_method(backtest, ("tiers", 0))
    first, second, last = np.diff([0, *run.ends])
    assert first == last == 4 and run.tests[0] > 0 and second + run.tests[0] / 10 == pytest.approx(4)
    hits, _ = backtest.curves(run.picks, run.ends)
    assert hits.tolist() == [len({69, 70, 71} & {*run.picks[:end]}) for end in (4, 4 + second, 8 + second)]


def test_a_replay_resumes_only_the_same_protocol(empty):
    words = [
        "replay",
        finished_table(),
        "--target",
        "full",
        "--numeric",
        "x",
        "--n",
        4,
        "--rounds",
        1,
        "--seeds",
        1,
    ]
    result = empty.json(*words, "--tier", "quick=0.1")
    assert [(end["method"], end["full"], end["tests"]) for end in result["summary"]] == [
        (method, 8, {"quick": 0}) for method in ("tiers", "coflab", "random")
    ]
    assert "3 runs had been saved" in empty(*words, "--tier", "quick=10%")
    assert empty.json(*words, "--method", "random")["resumed"] == 0
    assert empty.json(*words, "--method", "random", "--tier", "quick=0.2")["resumed"] == 0


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"tiers": ["quick"]}, "not a column and its cost"),
        ({"tiers": {"quick": 1}}, "Cannot use the cost"),
        ({"tiers": {"plate": 0.1}}, "no column"),
        ({"tiers": {"full": 0.1}}, "named twice"),
        ({"tiers": ["quick=0.1", "quick=0.2"]}, "given twice"),
        ({"tiers": dict.fromkeys("abcd", 0.1)}, "limit of 3"),
        ({"methods": ["tiers"]}, "No column of quick results"),
    ],
)
def test_a_replay_refuses_bad_tiers(empty, options, said):
    with pytest.raises(LabError, match=said):
        Campaign.replay(finished_table(), "full", numeric=["x"], **options)
    assert not Path("replay").exists()


def test_the_demo_reads_its_plates_and_says_what_it_assumes(empty, monkeypatch):
    monkeypatch.setattr("coflab.report.figures.sections.charts_of", lambda _: dict.fromkeys(PARTS, ()))
    monkeypatch.setattr("coflab.loop.report_data.assembly.chemical_map", lambda *_: "Tested elsewhere.")
    said = empty("demo", "--quick-tests", "--rounds", 1)
    assert "SIMULATED" in said and "are assumptions" in said and not Path("demo.db").exists()
    campaign = Campaign.open("demo-quick.db")
    assert (campaign.stock()["status"] == "shelf").sum() == len(demo.SHELF) == 24
    (plate,) = campaign.plate(1)["plates"]
    tested = [well for well in plate["wells"] if well["role"] == "test"]
    assert all(well["result"] for well in tested) and len(set(numbers(tested))) > 20
    page = " ".join(Path("demo-quick.html").read_text("utf-8").split())
    assert f"{len(tested)} plate tests: " in page and "costed at 0.1 of a full experiment" in page
    assert "Gaussian process on the quick values" in page or "recursive co-kriging" in page
    assert "are assumptions" in page
    file = write("real.csv", "id,value", "COF-1,5")
    assert "no real results" in empty.refused("import", file, "--tier", "plate", "--db", "demo-quick.db")


def test_a_number_beside_another_effort_is_refused(lab):
    with pytest.raises(LabError, match="already sets the size"):
        Campaign.open("lab.db").propose(8, effort=4)
    assert len(lab.json("propose", "--n", 4, "--effort", 4, "--dry-run")) == 4
