"""The pages of the less usual samples. All values are made up."""

import pandas as pd
from bench import write

from coflab import Campaign
from coflab.domain.raw_assay import Assay
from coflab.domain.units import Rate
from coflab.loop.records.raw_readings import Reading
from coflab.loop.records.record import store_finding


def test_a_rate_from_an_earlier_fit_is_flagged_and_changes_only_when_asked(lab, ana):
    assay = Assay((0, 15, 30, 45, 60), (0, 1000, 200, 300, 400), 20, 5)
    store_finding(Campaign.open("lab.db").transactions, 1, Reading(Rate(16000), assay))
    page = ana.open("/record/1").send("amend", note="checked")
    assert lab.values() == [("COF-1", 16000)] and "not the rate that its readings give" in page.text
    page.follow("Correct record 1").send("amend", refit=1)
    assert lab.values() == [("COF-1", 1600)]


def test_readings_that_met_a_typed_value_are_kept_whole(lab, ana):
    lab("record", 1, "--times", "0 30 60", "--made", "0 200 400", "--volume", 20, "--mass", 5)
    page = ana.open("/record/1")
    lab("amend", 1, 900)
    page = page.send("amend", mass=10)
    assert page.status == 409
    page.send("amend")
    assert [(entry["value"], entry["loading"]) for entry in lab.json("history")] == [(800, 0.5)]


def test_a_form_that_is_left_alone_stores_nothing_for_any_kind_of_record(lab, ana):
    lab("calibration", "--slope", 0.001)
    raw = ["--times", "0 30", "--absorbance", "0.01 0.2", "--blank", 0.01, "--volume", 20, "--mass", 5]
    lab("record", 1, *raw, "--agent", "10% ethanol", "--also", "AQY at 420 nm=1.2", "--recipe", "usual")
    lab("fail", 1, "--reason", "a brown tar", "--note", "two\nlines")
    lab("bands", 1, "--gap", 2.4)
    lab("import", write("ours.csv", "id,rate", "blank,5"))
    lab("import", write("theirs.csv", "amine,aldehyde,rate", "TAPB,BDA,<50"), "--source", "papers")
    for number in range(1, 8):
        assert f"Record {number} stays as it was" in ana.open(f"/record/{number}").send("amend").text


def test_a_row_of_a_pool_has_a_page_too(empty, ana):
    pool = pd.DataFrame({"id": ["a/1", "b"], "heat": [1, 2]})
    Campaign.create("lab.db", pool, numeric=["heat"]).record("a/1", -4, sample="x & y")
    assert "sample x & y" in ana.open("/record/1").send("amend", value=-5).text
    assert empty.values() == [("a/1", -5)]
    assert len(ana.open("/history", q="x & y").texts("//td[@class='when']")) == 2
