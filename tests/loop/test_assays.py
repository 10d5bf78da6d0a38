"""Assays of powders that exist. All rates are made up."""

import pytest
from bench import fill, numbers, rate, write

from coflab import Campaign


def tried(lab, name, *values):
    return {one["name"]: one["values"] for one in lab.json("conditions", "vary", name, *values)["vary"]}


def of_kind(assays, kind):
    return [one for one in assays if one["kind"] == kind]


def test_lists_and_ranges(lab):
    assert tried(lab, "pH", "3..9")["ph"] == ["3", "4.5", "6", "7.5", "9"]
    assert tried(lab, "amount", "5-25%")["agent_fraction"] == ["5%", "10%", "15%", "20%", "25%"]
    assert tried(lab, "loading", "0.1 to 1.6 g/L")["loading"] == [
        f"{one} g/L" for one in (0.1, 0.2, 0.4, 0.8, 1.6)
    ]
    assert tried(lab, "cocatalyst", "none", "3 wt% Pt")["cocatalyst"] == ["none", "3 wt% Pt"]
    assert "ph" not in tried(lab, "ph", "--fix")


@pytest.mark.parametrize(
    "words", ["colour red", "ph", "ph 20", "ph 9..3", "gas N2", "light dark", "ph --fix"]
)
def test_what_cannot_vary_is_refused(lab, words):
    lab.refused("conditions", "vary", *words.split())


def test_assays_need_a_powder_and_stand_apart_from_syntheses(lab):
    lab.refused("propose", "--assays", 2)
    lab("record", 3, 900)
    lab.refused("propose", "--assays", 0)
    assert lab.error("propose", "--assays", 2, "--budget", 5).fields == ["budget", "assays"]


def test_assays_are_pending_until_answered_and_leave_the_best_alone(trained):
    trained("record", 8, 3000, "--sample", "JK-4")
    trained("record", 8, 3000, "--sample", "JK-4", "--replicate")
    tried(trained, "agent", "none", "ethanol", "0.1 M ascorbic acid")
    tried(trained, "light", "LED 455 nm", "Xe")
    before, assays = trained.json("status"), trained.json("propose", "--assays", 6)
    assert (trained.json("status")["pending"], trained.json("status")["rounds"]) == (6, before["rounds"])
    assert (assays[0]["id"], assays[0]["sample"], assays[0]["predicted"]) == ("COF-8", "JK-4", None)
    others, campaign = of_kind(assays, "conditions"), Campaign.open("lab.db")
    again = of_kind(trained.json("propose", "--assays", 6, "--dry-run"), "conditions")
    assert len({(one["id"], one["under"]) for one in others + again}) == len(others + again)
    for one in others:
        campaign.record(one["id"], 50_000, sample=one["sample"], **one["conditions"])
    after = trained.json("status")
    assert (after["pending"], after["best"]) == (6 - len(others), before["best"])
    trained("cancel", "--all")
    assert trained.json("status")["pending"] == 0


def test_a_lone_assay_of_the_winner_is_repeated_and_the_winner_cycled(trained):
    assays = trained.json("propose", "--assays", 5)
    assert [(one["id"], one["kind"]) for one in assays] == [("COF-8", "repeat"), ("COF-8", "cycling")]
    trained("record", 8, 3100)
    assert [one["kind"] for one in trained.json("status")["assays"]] == ["cycling"]
    trained("record", 8, 2800, "--cycle", 5)
    trained.refused("propose", "--assays", 5)


def test_only_what_could_join_the_front_is_cycled(trained):
    for number, retention in ((8, 70), (1, 40), (3, 35), (19, 30), (14, 92)):
        trained("record", number, "--also", f"retention={retention}")
    trained("objectives", "add", "retention", "--at-least", 50)
    assert not of_kind(trained.json("propose", "--assays", 9, "--dry-run"), "cycling")
    trained("record", 20, 9000)
    assert numbers(of_kind(trained.json("propose", "--assays", 9), "cycling")) == [20]


def test_the_search_finds_the_best_conditions_and_reports_them_apart(trained):
    tried(trained, "agent", "none", "ethanol", "methanol", "benzyl alcohol")
    tried(trained, "ph", 1, 3, 5, 7, 9, 11)
    campaign = Campaign.open("lab.db")
    for _ in range(3):
        for one in campaign.propose(assays=4).itertuples():
            factor = {"benzyl alcohol": 4, "ethanol": 1.5}.get(one.conditions["agent"], 1)
            factor *= {3: 2, 1: 1.2, 5: 1.5, 7: 1}.get(one.conditions["ph"], 0.5)
            cycle = 5 if one.kind == "cycling" else 1
            campaign.record(
                one.id, factor * rate(int(one.id[4:])), cycle=cycle, replicate=True, **one.conditions
            )
    report = trained.json("report")
    best = report["conditions_tried"][0]
    assert (best["conditions"], best["factor"]) == ("10% benzyl alcohol, O2, pH 3", pytest.approx(8))
    assert (report["best"]["id"], report["best"]["value"]) == ("COF-8", 3000)


def test_only_that_powder_under_those_conditions_answers_an_assay(trained):
    trained("record", 10, 6000, "--sample", "S1")
    trained("propose", "--assays", 2)
    trained("record", 10, "--sample", "S1", "--also", "retention=95", "--agent", "ethanol")
    trained("record", 10, 5000, "--sample", "S2", "--also", "retention=90")
    assert trained.json("status")["pending"] == 2
    trained("record", 10, 6100, "--also", "retention=85")
    assert trained.json("status")["pending"] == 0


@pytest.mark.parametrize(("value", "name"), [("<20", None), (1200, None), (1200, "sheet.xlsx")])
def test_a_second_sheet_that_repeats_a_value_is_no_correction(trained, value, name):
    tried(trained, "ph", "3..9")
    asked = []
    for _ in range(2):
        asked += trained.json("propose", "--assays", 1)
        path = fill(trained.json("sheet", *[name, "--force"] * bool(name))["path"], lambda row: value)
        assert [trained.json("import", path)["added"] for _ in range(2)] == [1, 0]
    assert [one["conditions"] for one in trained.json("history")[12:]] == [one["under"] for one in asked]
    assert trained.json("status")["pending"] == 0


def test_a_limit_under_other_conditions_is_no_sign_of_the_same_file(lab):
    for ph in (3, 9):
        assert lab.json("import", write(f"{ph}.csv", "id,rate,pH", f"8,<20,{ph}"))["added"] == 1


def test_a_row_that_may_be_an_earlier_assay_answers_no_repeat_unasked(trained):
    for _ in range(3):
        trained("record", 10, 2990, "--replicate")
    trained("propose", "--assays", 1)
    assert trained.json("import", write("own.csv", "id,rate,pH", "8,3000,7"))["added"] == 0
    assert trained.json("import", fill(trained.json("sheet")["path"], lambda row: 3010))["added"] == 1
    trained("propose", "--assays", 1)
    again = trained.json("import", path := fill(trained.json("sheet")["path"], lambda row: 3010))
    assert (again["added"], "--replicate" in again["notes"][0]) == (0, True)
    assert trained.json("import", path, "--replicate")["added"] == 1


@pytest.mark.parametrize(("typed", "added"), [(False, 1), (True, 0)])
def test_a_repeat_on_the_bench_sheet_may_equal_the_first_assay(trained, typed, added):
    trained("propose", "--assays", 2)
    path = fill(trained.json("sheet")["path"], lambda row: None if row["cycle"] else 3000)
    if typed:
        trained("record", 8, 3000, "--replicate")
    assert [trained.json("import", path)["added"] for _ in range(2)] == [added, 0]
    assert trained.json("status")["best"]["count"] == 2


@pytest.mark.parametrize(
    ("name", "varied", "value"), [("light", "455 nm LED", "455 nm led"), ("loading", "0.1..1.6", 0.41)]
)
def test_a_value_that_may_vary_is_not_the_standard(trained, name, varied, value):
    trained("record", 7, 8000, f"--{name}", value)
    tried(trained, name, varied)
    trained("record", 9, 9000, f"--{name}", value)
    tried(trained, name, "--fix")
    report = trained.json("report")
    assert (report["best"]["id"], report["best"]["value"]) == ("COF-8", 3000)
    assert [one["value"] for one in report["conditions_tried"]] == [9000]


def test_the_lamp_that_the_lab_always_used_stays_the_standard(lab):
    lab("import", write("r.csv", "id,rate,light", "7,2000,Xe", "8,3000,Xe", "9,1600,"))
    tried(lab, "light", "Xe", "455 nm LED")
    lab("record", 9, 9000, "--light", "455 nm LED")
    assert (lab.json("status")["best"]["value"], lab.json("status")["measured"]) == (3000, 3)


def test_a_proposed_assay_is_no_own_pick(trained):
    trained("propose", "--n", 1)
    trained("propose", "--assays", 2)
    assert [trained.json("record", 8, *words)["own"] for words in ([3100], [2900, "--cycle", 5])] == [
        False
    ] * 2
    assert "own pick" not in trained("report", "--round", 1)
    assert trained.json("record", 8, 3200)["own"]
