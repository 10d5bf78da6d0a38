"""Correcting and retracting the records of a sample, by the command and in Python. All values are made up."""

import pandas as pd
import pytest
from bench import write

from coflab import Campaign, LabError

# 100 µM every 15 min in 20 mL with 5 mg is 400 µM/h × 4 mL/mg = 1600 µmol/h/g.
SPIKED = ["--times", "0 15 30 45 60", "--h2o2", "0 1000 200 300 400", "--volume", 20, "--mass", 5]


def only(lab, *keys):
    (entry,) = lab.json("history")
    return tuple(entry[key] for key in keys)


def test_a_reading_off_the_line_is_left_out_and_can_be_put_back(lab):
    printed = lab("record", 1, *SPIKED)
    assert "reading 2 (1000 µM at 15 min)" in " ".join(printed.split()) and "levels off" not in printed
    assert only(lab, "value") == (1600,)
    kept = lab.json("amend", 1, "--leave-out", "none")
    assert kept["value"] == 160 and "off the line" in kept["notes"][-2]  # The line through all five.
    assert lab.json("amend", 1, "--leave-out", "2, 5")["value"] == 1600
    assert "no reading 15" in lab.refused("amend", 1, "--leave-out", 15)
    lab.refused("amend", 1, "--leave-out", "2 3 4 5")
    lab("export", "out.xlsx")
    sheets = pd.read_excel("out.xlsx", None)
    (readings,) = [sheet for sheet in sheets.values() if "left out" in sheet]
    assert readings["left out"].notna().tolist() == [False, True, False, False, True]
    assert lab.json("import", "out.xlsx")["added"] == 0
    corrected = lab.json("amend", 1, "--h2o2", "0 100 200 300 400")
    assert corrected["assay"]["left_out"] == [5]  # The corrected reading counts again.
    assert lab.json("record", 2, *SPIKED, "--leave-out", "none")["value"] == 160
    assert Campaign.open("lab.db").amend(1, leave_out=[])["assay"]["left_out"] == []


def test_an_imported_assay_is_read_in_the_same_way_and_its_correction_lasts(lab):
    rows = [f"1,{15 * step},{level},20,5" for step, level in enumerate([0, 1000, 200, 300, 400])]
    sheet = write("raw.csv", "id,time (min),H2O2 (µM),volume (mL),catalyst (mg)", *rows)
    assert "off the line" in " ".join(lab.json("import", sheet)["notes"])
    assert only(lab, "value") == (1600,)
    lab("amend", 1, "--mass", 10)
    lab("import", sheet)
    assert only(lab, "value", "loading") == (800, 0.5)


def test_the_loading_follows_the_mass_unless_it_was_stated(lab):
    campaign = Campaign.open("lab.db")
    assay = {"times": [0, 30, 60], "made": [0, 200, 400], "volume": 20, "mass": 50}
    campaign.record(1, also={"SCC": 0.1}, **assay)
    amended = campaign.amend(1, mass=5)
    assert (amended["value"], amended["loading"], amended["also"][0]["loading"]) == (1600, 0.25, 0.25)
    assert "mass 50 → 5" in campaign.history(all=True)["what"].iloc[-2]
    campaign.record(2, loading=0.3, **assay)
    amended = campaign.amend(2, mass="0.005 g")
    assert (amended["value"], amended["loading"]) == (1600, 0.3) and "0.25 g/L" in amended["notes"][-1]
    assert campaign.amend(2, loading="")["loading"] == 0.25
    campaign.record(3, 700)
    with pytest.raises(LabError, match="no raw assay"):
        campaign.amend(3, mass=5)


def test_absorbances_keep_their_own_curve_until_they_are_retyped(lab):
    lab("calibration", "KI", "--slope", 0.001)
    lab("record", 1, "--times", "0 30 60", "--absorbance", "0 0.2 0.4", "--volume", 20, "--mass", 5)
    lab("calibration", "KI", "--slope", 0.002)
    assert lab.json("amend", 1, "--mass", 10)["value"] == 800
    amended = lab.json("amend", 1, "--dilution", 4)
    assert amended["value"] == 1600 and "replaced" in amended["notes"][-1]


def test_two_corrections_merge_by_field(lab):
    ana, bo = Campaign.open("lab.db", user="Ana"), Campaign.open("lab.db", user="Bo")
    seen = ana.record(1, 100)
    ana.amend(1, sample="A1", note="dried", cycle=2)
    # Bo sends every field back, as a script that edits a row would.
    merged = bo.amend(None, 120, record=1, version=seen["version"], sample="", note="", cycle=1)
    assert only(lab, "value", "sample", "note", "cycle") == (120, "A1", "dried", 2)
    assert any("Ana" in note and "A1" in note for note in merged["notes"])
    refusal = lab.refused("amend", "--record", 1, "--version", 1, "--sample", "B7", "--light", "Xe")
    assert all(word in refusal for word in ("Ana", '"A1"', '"B7"', "--version"))
    lab("amend", "--record", 1, "--version", 1, "--sample", "A1", "--light", "Xe")
    assert only(lab, "value", "sample", "light", "version") == (120, "A1", "Xe", 4)
    lab("amend", 1, "--light", "")
    assert only(lab, "light") == (None,)
    lab.refused("amend", "--record", 1, "--version", 9, "--note", "x")


def test_corrections_of_one_assay_merge_unless_it_was_replaced(lab):
    campaign = Campaign.open("lab.db")
    campaign.record(1, times="0 30 60", made="0 200 400", volume=20, mass=5)
    campaign.amend(1, mass=10)
    assert campaign.amend(record=1, version=1, made="0 300 600")["value"] == 1200
    campaign.amend(1, 900)
    with pytest.raises(LabError, match='"900", and you gave "2400"'):
        campaign.amend(record=1, version=3, mass=5)


def test_a_correction_that_meets_a_retraction_is_repeated_and_can_restore(lab):
    lab("record", 1, 100)
    lab("retract", 1, "--by", "Ana", "--reason", "lamp off")
    refusal = " ".join(lab.refused("amend", 1, 120, "--record", 1, "--version", 1).split())
    assert all(words in refusal for words in ("Ana", "lamp off", "100 → 120", "--restore"))
    lab("amend", 1, 120, "--record", 1, "--version", 1, "--restore")
    assert lab.values() == [("COF-1", 120)]


def test_a_retraction_says_what_stays_or_takes_it_along(lab, monkeypatch):
    for id in (1, 2, 3):
        lab("record", id, 1500, "--pxrd", "crystalline")
        lab("record", id, 1400, "--cycle", 2)
    left = lab.json("retract", "--record", 1)
    assert {found["kind"]: found["records"] for found in left["stays"]} == {"cycles": [3], "grade": [2]}
    assert len(Campaign.open("lab.db").retract(record=4, along="all")["retracted"]) == 3
    answers = iter(["yes", "no"])
    monkeypatch.setattr("coflab.report.terminal.printing.is_watched", lambda: True)
    monkeypatch.setattr("builtins.input", lambda question: next(answers))
    assert "still counted: crystalline (record 8)" in lab("retract", "--record", 7)
    assert lab.values() == [("COF-1", 1400)]
    assert [entry["record"] for entry in lab.json("history", "--properties")] == [2, 8]
    lab.refused("retract", "--record", 3, "--along", "everything")


def test_another_assay_of_the_sample_keeps_its_grade_and_cycles(lab):
    lab("record", 1, 700, "--pxrd", "crystalline")
    lab("cycles", 1, 800, 750)
    lab("record", 1, 900)
    assert lab.json("retract", "--record", 5, "--along", "all")["along"] == []
    assert [found["records"] for found in lab.json("retract", "--record", 3)["stays"]] == [[4]]


def test_a_failure_is_corrected_or_retracted_with_its_recipes(lab):
    lab("fail", 1, "--reason", "a brown tar", "--recipe", "usual")
    lab("retry", 1, "--n", 2)
    amended = lab.json("amend", 1, "--outcome", "mishap")
    assert (amended["kind"], amended["note"]) == ("mishap", "a brown tar") and amended["recipe"]
    assert "2 pending recipes" in amended["notes"][-1]
    lab("retract", 1, "--along", "pending")
    assert "Not pending" in lab.refused("cancel", 1)


def test_bands_and_a_whole_sample_are_corrected(lab):
    lab("record", 1, 500, "--sample", "A")
    lab("bands", 1, "--cb", -0.5, "--vb", 2, "--reference", "NHE", "--sample", "A")
    amended = lab.json("amend", 1, "--cb", -0.6, "--reference", "RHE", "--ph", 0)
    assert (amended["cb"], amended["vb"]) == (pytest.approx(-0.6), 2)
    lab.refused("amend", 1, "--cb", 2.5, "--reference", "NHE")
    moved = lab.json("amend", 1, "--sample", "B", "--whole-sample")
    assert [entry["sample"] for entry in [moved, *moved["also"]]] == ["B", "B"]
