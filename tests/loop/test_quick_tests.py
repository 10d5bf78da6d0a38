"""Quick tests at the bench: tiers, results, plates and what comes back from them. All values are made up."""

from collections import Counter

import openpyxl
import pandas as pd
import pytest
from bench import FRAMEWORKS, dump, write
from plates import ask_for, grid, number_of, snapshot

from coflab import Campaign
from coflab.loop.state.quick_tests import pending_tests, quick_values


@pytest.fixture
def tiered(lab):
    """COF-1 is measured in full, and there is a tier in µM."""
    lab("record", 1, 900)
    lab("tiers", "add", "plate", "--cost", "1/10", "--unit", "µM")
    return lab


def stored(lab):
    return [(entry["id"], entry["quick_value"]) for entry in lab.json("history", "--tier", "plate")]


def pending():
    return [test.candidate for test in pending_tests(snapshot())]


def level(well):
    """Each COF gives ten times its number in µM, and the reference 100."""
    return (
        {"blank": 0, "reference": 100}.get(well["role"]) if well["role"] != "test" else 10 * number_of(well)
    )


def test_tiers_are_declared_changed_and_removed(tiered):
    for cost in (0, 1, -0.1, "nan", "cheap", "1/0"):
        assert "--cost" in tiered.refused("tiers", "add", "polymer", "--cost", cost)
    tiered("tiers", "add", "polymer", "--cost", "30%")
    tiered("tiers", "add", "dft", "--cost", 0.02)
    assert "at most 3" in tiered.refused("tiers", "add", "fourth", "--cost", 0.5)
    tiered("record", 2, 5, "--tier", "plate")
    tiered("tiers", "add", "PLATE", "--cost", 0.2)
    assert "stored in µM" in tiered.refused("tiers", "add", "plate", "--cost", 0.2, "--unit", "mM")
    listed = [(tier["name"], tier["cost"], tier["unit"], tier["agreement"]) for tier in tiered.json("tiers")]
    assert listed == [("plate", 0.2, "µM", None), ("polymer", 0.3, "", None), ("dft", 0.02, "", None)]

    ask_for(3)
    tiered("tiers", "remove", "plate")
    assert "polymer, dft" in tiered.refused("record", 3, 5, "--tier", "plate")
    tiered("tiers", "add", "plate", "--cost", 0.1)
    assert (pending(), quick_values(snapshot(), "plate")) == ([], [(2, 5.0)])


def test_a_quick_value_is_never_a_rate_and_can_be_corrected(tiered):
    tiered("pick", 2)
    tiered("record", 2, "99 mM", "--tier", "plate")
    tiered("record", 3, "no", "solid", "--tier", "plate")
    tiered("record", 1, "<8", "--tier", "plate")
    status = tiered.json("status")
    assert (status["best"]["id"], status["measurements"], status["pending"], status["failed"]) == (
        "COF-1",
        1,
        1,
        0,
    )
    assert quick_values(snapshot(), "plate") == [(2, 99_000.0), (1, 4.0)]
    assert "plate: 99000 µM" in tiered("show", 2)
    assert "--replicate" in tiered.refused("record", 2, 99_000, "--tier", "plate")
    for words in (["-5"], ["5 µmol/g/h"], [], ["5", "--ph", "3"], ["5", "--also", "BET=800"]):
        tiered.refused("record", 4, *words, "--tier", "plate")

    tiered("amend", 1, 12, "--tier", "plate")
    tiered("amend", 3, "0.5 mM")
    tiered("amend", 2, "--move-to", 4)
    assert stored(tiered) == [("COF-4", 99_000), ("COF-3", 500), ("COF-1", 12)]
    tiered("retract", 1, "--tier", "plate")
    assert (len(stored(tiered)), tiered.values()) == (2, [("COF-1", 900)])


def test_a_pool_takes_negative_values_repeats_and_plates(empty):
    pool = pd.DataFrame({"id": ["R1", "R2", "R3"], "x": [1, 2, 3], "cost": [5, 6, 7]})
    goals = {"energy": "min", "cost": "min"}
    campaign = Campaign.create("lab.db", pool=pool, numeric=["x"], known=["cost"], objectives=goals)
    campaign.add_tier("plate", cost=0.1)
    for _ in range(2):
        ask_for(1)
        campaign.record("R1", -3.5, tier="plate")
    assert campaign.status()["trade_off"]["contenders"] == []
    campaign.import_file(write("list.txt", "R2 -1,5"), tier="plate")
    for offset in (0, 4):
        (plate,) = campaign.plate(add=["R3"], reference="R2", format="rack")["plates"]
        assert plate["stocks"] == []
        lines = grid(plate, lambda well, offset=offset: offset + {"R2": -10, "R3": -20, None: 0}[well["id"]])
        campaign.import_file(write("rack.txt", *lines), plate=plate["plate"])
    values = quick_values(snapshot(), "plate")
    assert values[:3] == [(1, -3.5), (1, -3.5), (2, -1.5)]
    assert [value for number, value in values if number == 3] == pytest.approx([-18, -18])


def test_pending_tests_are_answered_cancelled_or_lapse(tiered):
    tiered("pick", 7)
    ask_for(1, 2, 3, 4, 5, 7, 8, 9, 10)
    tiered("record", 2, 5, "--tier", "plate")
    tiered("cancel", 3)
    tiered("exclude", 4)
    tiered("fail", 5, "--outcome", "amorphous")
    tiered("record", 7, 700)  # It was asked for beside its test, to compare the two.
    tiered("record", 8, 800)
    assert pending() == [1, 7, 9, 10]
    tiered("retract", 2)
    tiered("pick", 13)
    assert "5 pending" in tiered("status")
    assert "Cancelled 5 quick tests" in tiered("cancel", "--tier", "plate")
    status = tiered.json("status")
    assert (status["pending_tests"], status["pending"]) == ({"plate": 0}, 1)


def test_no_solid_is_weak_evidence_and_a_bottle_is_paid_for_once(tiered):
    def chance(number):
        return tiered.json("show", number)["crystallises"]

    def supply(number):
        return set(tiered.json("show", number)["supply"].values())

    assert "used before" not in supply(16)
    ask_for(16)
    assert supply(16) == {"used before"}

    def standing():
        """How a COF of the third amine stands beside one of the second."""
        return chance(17) / chance(11)

    before = standing()
    for number in (2, 3, 7, 8, 9):
        tiered("record", number, 50, "--tier", "plate")
    assert standing() == pytest.approx(before)
    for number in (13, 14, 15):
        tiered("record", number, "no solid", "--tier", "plate")
    after_wells = standing()
    assert tiered.json("show", 13)["state"] == "open"
    for number in (13, 14, 15):
        tiered("retract", number)
        tiered("fail", number, "--outcome", "no solid")
    assert standing() + 0.1 < after_wells < before - 0.02


def test_a_plate_has_its_controls_and_stoichiometric_volumes(tiered):
    ask_for(*sorted(FRAMEWORKS - {1}))
    before = dump()
    first = tiered.json("plate", "--format", 24, "--dry-run")["plates"]
    assert dump() == before
    assert first != tiered.json("plate", "--format", 24, "--dry-run", "--seed", 1)["plates"]
    assert tiered.json("plate", "--format", 24)["plates"] == first == tiered.json("plate")["plates"]
    assert [Counter(well["role"] for well in plate["wells"]) for plate in first] == [
        {"test": count, "reference": 2, "blank": 2} for count in (14, 13)
    ]
    wells = [well for plate in first for well in plate["wells"]]
    assert sorted(number_of(well) for well in wells if well["role"] == "test") == sorted(FRAMEWORKS - {1})
    assert {well["id"] for well in wells if well["role"] == "reference"} == {"COF-1"}
    assert "--discard" in tiered.refused("plate", "--format", 96)

    tiered("plate", 1, "--discard")
    (plate,) = tiered.json("plate", "--format", 96, "--add", 3, "--add", 31, "--concentration", "20 mM")[
        "plates"
    ]
    by_id = {well["id"]: well for well in plate["wells"]}
    # 5 µmol of links are 5/3 µmol of TAPB and 5/2 µmol of terephthalaldehyde.
    assert [part["ul"] for part in by_id["COF-3"]["aliquots"]] == [83.3, 125.0]
    totals = {
        round(well["solvent_ul"] + sum(part["ul"] for part in well["aliquots"]), 1) for well in plate["wells"]
    }
    assert len(totals) == 1
    stocks = {stock["name"]: stock for stock in plate["stocks"]}
    for name, molar_mass in {"TAPB": 351.45, "Hz": 50.06}.items():  # Hydrazine is weighed as its hydrate.
        taken = sum(
            part["ul"] for well in plate["wells"] for part in well["aliquots"] if part["name"] == name
        )
        assert stocks[name]["mg"] / stocks[name]["ml"] == pytest.approx(0.02 * molar_mass, rel=0.005)
        assert 1000 * stocks[name]["ml"] > taken
    assert "Warning" in tiered("plate", 3, "--scale", "5 mg")
    for words in (["--scale", "5"], ["--concentration", "0"], ["--sheet", "a.csv"]):
        tiered.refused("plate", 3, *words)


def test_absorbances_become_concentrations_and_come_in_once(tiered):
    tiered("calibration", "--standards", "0 100 200", "--absorbance", "0.02 0.42 0.82", "--wavelength", 350)
    ask_for(2, 3, 4, 5, 7)
    (plate,) = tiered.json("plate")["plates"]
    wells = {well["id"]: well["well"] for well in plate["wells"]}

    def absorbance(well):
        return "OVRFLW" if well["id"] == "COF-7" else f"{0.06 + 0.004 * level(well):.3f}".replace(".", ",")

    lines = grid(plate, absorbance, ";", "0,04")
    assert "--unit absorbance" in tiered.refused("import", write("a.csv", *lines), "--tier", "plate")
    turned = grid(plate, lambda well: 0.9 - 0.004 * level(well))
    assert "turned round" in tiered.refused("import", write("a.csv", *turned), "--unit", "OD", "--plate", 1)
    write("a.csv", "Mode;Absorbance", "Wavelength;350 nm", "", *lines)
    before = dump()
    assert tiered.json("import", "a.csv", "--tier", "plate", "--dry-run")["added"] == 7
    assert dump() == before
    assert f"best: {wells['COF-7']}" in tiered(
        "import", "a.csv", "--tier", "plate", "--no-solid", wells["COF-5"]
    )
    assert dict(stored(tiered)) == {"COF-1": 100, "COF-2": 20, "COF-3": 30, "COF-4": 40, "COF-5": None}
    assert pending() == [7]

    diluted = grid(plate, lambda well: round(0.05 + 0.0004 * level(well), 4))
    tiered("import", write("b.txt", *diluted), "--tier", "plate", "--unit", "absorbance", "--dilution", 10)
    assert (dict(stored(tiered))["COF-7"], len(stored(tiered)), pending()) == (70, 8, [])

    ask_for(8, 9)
    tiered("plate")
    before = dump()
    again = tiered.json("import", "a.csv", "--tier", "plate", "--no-solid", wells["COF-5"])
    assert (again["added"], again["unchanged"], again["plates"], dump()) == (0, 7, [1], before)
    write("a.csv", "Absorbance", *(line.replace("0,140", "0,180") for line in lines))
    assert "--amend" in tiered.refused("import", "a.csv", "--tier", "plate")
    tiered("import", "a.csv", "--tier", "plate", "--amend", "--no-solid", wells["COF-5"])
    assert (dict(stored(tiered))["COF-2"], pending()) == (30, [8, 9])


def test_absorbances_become_rates(lab):
    lab("tiers", "add", "plate", "--cost", 0.1, "--unit", "mmol/g/h")
    lab("calibration", "--slope", 0.004)
    (plate,) = lab.json("plate", "--add", 3, "--references", 0, "--scale", "0.5 mg")["plates"]
    file = write(
        "a.csv", "well,absorbance", *(f"{w['well']},{0.85 if w['id'] else 0.05}" for w in plate["wells"])
    )
    assert "--time and --volume" in lab.refused("import", file, "--tier", "plate")
    lab("import", file, "--tier", "plate", "--time", 30, "--volume", "250 µL")
    # 200 µM in 0.25 mL are 0.05 µmol, from 0.5 mg in half an hour.
    assert stored(lab) == [("COF-3", pytest.approx(0.2))]


def test_references_correct_drift_even_when_the_best_changes(tiered):
    for gain, candidates in [(1, (2, 3)), (4, (4, 5)), (2, (7, 8))]:
        ask_for(*candidates)
        (plate,) = tiered.json("plate")["plates"]
        true = {"COF-1": 100, "COF-9": 300, None: 0}

        def reading(well, gain=gain, true=true):
            return gain * (level(well) if well["role"] == "test" else true[well["id"]])

        tiered("import", write("plate.txt", *grid(plate, reading)))
        if gain == 4:
            tiered("record", 9, 2000)
    assert {well["id"] for well in plate["wells"] if well["role"] == "reference"} == {"COF-1", "COF-9"}
    assert dict(stored(tiered))["COF-4"] == 160
    corrected = dict(quick_values(snapshot(), "plate"))
    # The average plate has the geometric mean of the gains, which is 2.
    assert corrected == pytest.approx({1: 200, 2: 40, 3: 60, 4: 80, 5: 100, 7: 140, 8: 160, 9: 600})
    tiered("plate", 2, "--discard")
    assert pending() == [4, 5]


def test_a_reference_that_only_scatters_corrects_nothing(tiered):
    for number, replicates in [(2, [50, 100, 200]), (3, [60, 110, 210])]:
        (plate,) = tiered.json("plate", "--add", number)["plates"]
        lines = [
            f"{well['well']}\t{replicates.pop() if well['role'] == 'reference' else level(well)}"
            for well in plate["wells"]
        ]
        assert "scatters" in tiered("import", write("list.txt", *lines), "--plate", plate["plate"])
    assert dict(quick_values(snapshot(), "plate"))[3] == 30


def test_a_list_by_id_grows_and_is_all_or_nothing(tiered):
    rows = ["id;H2O2 (mM);note", "COF-2;0,02;", "TAPB+BDA;no solid;cloudy", "4;;"]
    assert tiered.json("import", write("a.csv", *rows), "--tier", "plate")["blank"] == 1
    assert set(
        tiered.bad_rows("import", write("a.csv", *rows, "5;0,1;", "99;1;", "7;lots;"), "--tier", "plate")
    ) == {6, 7}
    tiered("import", write("a.csv", *rows, "COF-2;0,02;"), "--tier", "plate")
    assert stored(tiered) == [("COF-2", 20), ("COF-3", None), ("COF-2", 20)]
    assert "--replicate" in tiered.refused("import", write("a.csv", rows[0], "2;0,03;"), "--tier", "plate")
    assert tiered.json("import", write("b.csv", rows[0], "2;0,03;"), "--tier", "plate")["added"] == 1
    tiered("retract", 3)
    assert tiered.json("import", write("a.csv", *rows), "--tier", "plate")["added"] == 0
    assert "lab plate" in tiered.refused("import", write("c.csv", "well,value", "A1,5"), "--tier", "plate")
    assert "vials" in tiered.refused("import", write("c.txt", "1 50", "2 60", "3 70"), "--tier", "plate")

    # A table of a whole batch must never put its quick values among the rates.
    write("batch.csv", "id,tier,rate", "7,,1500", "8,plate,80")
    assert "--tier plate" in tiered.refused("import", "batch.csv")
    tiered("import", "batch.csv", "--tier", "plate")
    assert (stored(tiered)[-1], tiered.values()) == (("COF-8", 80), [("COF-1", 900)])


def test_the_plates_sheet_and_an_export_come_back_in(tiered):
    ask_for(2, 3, 4)
    tiered("plate", "--sheet", "plate.xlsx")
    assert "--tier NAME" in tiered.refused("import", write("a.csv", "well,id,rate", "A1,COF-2,20"))
    tiered("record", 4, "<5", "--tier", "plate")
    book = openpyxl.load_workbook("plate.xlsx")
    headings, *rows = list(book["Quick tests"].iter_rows())[4:]
    for row in rows:
        cells = {heading.value: cell for heading, cell in zip(headings, row, strict=True)}
        cells["quick result"].value = {"COF-1": 100, "COF-2": 20.5, "COF-3": "no solid"}.get(
            cells["id"].value
        )
    book.save("plate.xlsx")
    assert tiered.json("import", "plate.xlsx")["added"] == 5
    assert (pending(), tiered.json("plate", 1)["plates"][0]["waiting"]) == ([], 0)

    before = dump()
    tiered("export", "all.xlsx")
    tiered("export", "all.csv")
    assert tiered.json("import", "all.xlsx")["added"] == 0
    for words in (["all.xlsx", "--tier", "plate"], ["all-quick-tests.csv"]):
        assert tiered.json("import", *words)["unchanged"] == 6
    assert [line for line in dump() if "records" in line] == [line for line in before if "records" in line]
    table = pd.read_csv("all-quick-tests.csv", dtype=str).replace("20.5", "25")
    table.to_csv("edited.csv", index=False)
    tiered("import", "edited.csv", "--amend")
    assert dict(stored(tiered))["COF-2"] == 25
    table.assign(campaign="campaign-0123456789ab").to_csv("other.csv", index=False)
    assert "another campaign" in tiered.refused("import", "other.csv")
