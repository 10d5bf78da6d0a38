"""What leads when there are thresholds or several goals, and how cycles are shown. All values are made up."""

from itertools import combinations

import pandas as pd
import pytest
from bench import write

from coflab import Campaign
from coflab.report.figures import chart


def leaders(lab):
    headline = lab.json("status")["headline"]
    return headline["basis"], *((headline[part] or {}).get("id") for part in ("lead", "highest"))


def test_the_headline_follows_the_objectives_and_best_keeps_its_meaning(lab):
    lab("record", 5, "<50")
    assert leaders(lab) == ("only limits", None, None) and "detection limit" in lab("status")
    lab("cycles", 10, 5600, 3000, 1120)
    assert leaders(lab) == ("best", "COF-10", None)
    lab("objectives", "add", "retention", "--at-least", 80)
    assert leaders(lab) == ("none qualifies", None, "COF-10")
    lab("record", 8, 3000)
    assert leaders(lab) == ("incomplete", "COF-8", "COF-10")
    lab("record", 7, 2000, "--also", "retention=99%")
    assert leaders(lab) == ("within the thresholds", "COF-7", "COF-10")
    said = lab("record", 8, 2700, "--cycle", 3)
    assert "Best so far within the thresholds: COF-8" in said
    assert "Highest rate so far: COF-10" in said and "retention 20%, which misses “at least 80”" in said
    # The shares of the best rate and retention: 1 and 0.20, 0.54 and 0.91, 0.36 and 1.
    lab("objectives", "add", "retention")
    assert leaders(lab) == ("best balanced", "COF-8", "COF-10")
    assert lab.json("status")["best"]["id"] == lab.json("report")["best"]["id"] == "COF-10"
    assert "Best balance so far: COF-8" in lab("report") and "Best so far" not in lab("report")


def test_a_past_round_is_led_by_what_was_known_of_it(lab):
    lab("objectives", "add", "retention", "--at-least", 80)
    lab("record", 1, 400, "--also", "retention=90%")
    lab("pick", 8)
    lab("record", 8, 3000, "--also", "retention=90%")
    leads = [lab.json("report", "--round", number)["headline"]["lead"]["id"] for number in (0, 1)]
    assert leads == ["COF-1", "COF-8"]


def test_an_upper_limit_proves_no_lower_threshold_and_is_shown_as_a_limit(lab):
    lab("import", write("a.csv", "id,rate,BET (m2/g)", "COF-1,900,<600", "COF-2,800,<50", "COF-3,700,650"))
    lab("objectives", "add", "BET", "--at-least", 500)
    assert leaders(lab) == ("within the thresholds", "COF-3", "COF-1") and "BET <600" in lab("status")
    lab("objectives", "add", "BET", "--at-most", 100)
    assert leaders(lab) == ("within the thresholds", "COF-2", "COF-1") and "<50.00" in lab("status")


@pytest.mark.parametrize(
    ("goals", "values"),
    [
        ({"yield": "max", "cost": "min"}, [(90, 10), (60, 2), (10, 1)]),
        ({"yield": "max", "energy": "min"}, [(90, 4), (60, -3), (10, -5)]),
        ({"waste": "min", "purity": "max"}, [(0, 10), (2, 80), (9, 99)]),
    ],
)
def test_the_middle_of_a_front_is_its_best_balance(tmp_path, goals, values):
    pool = pd.DataFrame({"id": ["a", "b", "c"], "heat": [1, 2, 3]})
    campaign = Campaign.create(tmp_path / "p.db", pool, numeric=["heat"], objectives=goals)
    for id, row in zip("abc", values, strict=True):
        campaign.record(id, dict(zip(goals, row, strict=True)))
    assert campaign.status()["headline"]["lead"]["id"] == "b"


def test_later_cycles_are_reported_as_their_whole_series(lab):
    lab("record", 1, 1500)
    lab("pick", 8)
    lab("record", 1, 1200, "--cycle", 2)
    lab("record", 1, "<300", "--cycle", 3)
    lab("record", 2, 700, "--cycle", 4)
    lab("record", 3, "<50", "--agent", "ethanol")
    report = lab.json("report")
    _, first, second, third = report["rounds"][1]["entries"]
    assert [entry["outcome"] for entry in (first, second, third)] == ["cycled", "cycled", "other conditions"]
    (series,) = first["recycling"]
    assert [run["value"] for run in series["cycles"]] == [1500, 1200, 300]
    assert (series["bound"], series["retention"], second["recycling"][0]["retention"]) == ("<", 20, None)
    assert third["unranked"][0]["bound"] == report["conditions_tried"][0]["bound"] == "<"
    assert "<20.0%" in lab("report")


def test_the_labels_of_close_points_do_not_overlap():
    with chart.styled():
        figure = chart.Figure(figsize=(5, 4), layout="constrained")
        axes = figure.subplots()
        axes.set(xlim=(0, 10), ylim=(0, 10))
        labels = [chart.name_point(axes, f"COF-1000{at}", (5 + at / 20, 5 - at / 20)) for at in range(8)]
        chart.Chart("front", "", "", figure, [], labels=labels).inline()
        boxes = [label.get_window_extent() for label in labels if label.get_visible()]
    assert len(boxes) >= 2 and not any(first.overlaps(second) for first, second in combinations(boxes, 2))
