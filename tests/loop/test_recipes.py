"""Recipes, screens and the bench sheet, through the command. All outcomes are made up."""

from dataclasses import replace

import openpyxl
import pytest
from bench import ALDEHYDES, AMINES, write

from coflab import Campaign
from coflab.db.rows import Task
from coflab.domain.conditions import PURE_WATER, Conditions
from coflab.domain.records import Measurement
from coflab.loop.recipes import amounts
from coflab.loop.state.syntheses import attempts
from coflab.pool.candidates import Component
from coflab.sheets.values.recipe_text import parse_recipe

DCB = "o-DCB/n-BuOH 1:1, 6 M AcOH, 120 °C, 3 d"
COLD = "MeCN, 12 M AcOH, RT, 3 d"
USUAL, BUTANOL = "mesitylene/1,4-dioxane 1:1", "o-DCB/n-butanol 1:1"


def snapshot():
    return Campaign.open("lab.db").transactions.read()


def made():
    """Each sample's name, solvents and grade."""
    records = [one for one in snapshot().live if hasattr(one, "recipe")]
    return [(r.sample.name, r.recipe and r.recipe.solvents, getattr(r, "grade", "failed")) for r in records]


def sheet_rows(path):
    book = openpyxl.load_workbook(path)
    headings, *rows = list(book.active.iter_rows())[6:]
    return book, [{heading.value: cell for heading, cell in zip(headings, row, strict=True)} for row in rows]


def test_an_amorphous_but_active_solid_keeps_both_facts(lab):
    lab("record", 7, 800, "--recipe", DCB, "--pxrd", "not crystalline")
    lab("record", 8, 500, "--pxrd", "see file 12")
    lab("record", 9, 300)
    assert made() == [("", BUTANOL, 1), ("", None, None)]
    assert [one.reason for one in snapshot().live if hasattr(one, "grade")] == [
        "not crystalline",
        "see file 12",
    ]
    assert (lab.values()[0], lab.json("status")["failed"]) == (("COF-7", 800), 0)
    lab.refused("record", 10, 5, "--recipe", "DMF, 1200 °C")

    retried = lab.json("retry", 7, "--n", 3)
    assert (retried["state"], retried["rate"], len(retried["screen"])) == ("measured", 800, 3)
    assert USUAL in [one["recipe"]["solvents"] for one in retried["screen"]]
    assert lab.error("retry", 9).fields == ["pxrd"]
    lab("record", 7, "--sample", "7-r1", "--pxrd", "sharp")
    lab.refused("retry", 7)


def test_house_recipes(lab):
    lab("recipes", "--linkage", "imine", "--set", DCB)
    lab("recipes", "--linkage", "imine", "--linkage", "azine", "--name", "Cold", "--set", COLD)
    listed = lab.json("recipes", "--linkage", "imine")["recipes"]
    assert [(one["name"], one["starting"]) for one in listed] == [
        ("usual", True),
        ("Cold", False),
        ("", False),
    ]
    shown = [lab.json("show", number) for number in (1, 2)]  # An imine, and a β-ketoenamine.
    assert [(one["recipe"]["solvents"], one["recipe_source"]) for one in shown] == [
        (BUTANOL, "house recipe"), (USUAL, "usual practice"),
    ]  # fmt: skip
    assert lab.json("linkages")["linkages"][0]["recipe"]["solvents"] == BUTANOL
    lab("record", 1, 10, "--recipe", "usual", "--sample", "a")
    lab("record", 2, 10, "--recipe", "as usual")
    lab("fail", 3, "--reason", "amorphous", "--recipe", "cold, but 5 d")
    assert made() == [("a", BUTANOL, None), ("", USUAL, None), ("", "acetonitrile", "failed")]
    assert (snapshot().live[-1].recipe.celsius, snapshot().live[-1].recipe.hours) == (25, 120)

    lab("recipes", "--linkage", "imine", "--remove")
    assert lab.json("show", 4)["recipe"]["solvents"] == "acetonitrile"
    lab.refused("record", 1, 10, "--recipe", "usual", "--sample", "a")  # For that sample it is unchanged.
    lab("recipes", "--linkage", "β-ketoenamine", "--set", DCB)
    lab("record", 2, 20, "--recipe", "usual")
    assert made()[-1] == ("", BUTANOL, None)
    lab("recipes", "--linkage", "imine", "--linkage", "azine", "--name", "cold", "--remove")
    assert lab.json("show", 4)["recipe_source"] == "usual practice"
    lab.refused("record", 4, 10, "--recipe", "cold")
    for words in (
        ["--set", DCB], ["--linkage", "imine", "--remove"], ["--linkage", "imine", "--set", "the good one"],
        ["--linkage", "imine", "--name", "DMF", "--set", DCB],
        ["--linkage", "imine", "--set", DCB, "--remove"],
    ):  # fmt: skip
        lab.refused("recipes", *words)


def test_a_screen_is_stored_and_its_samples_take_their_recipes(lab):
    lab("fail", 7, "--reason", "amorphous", "--sample", "7-r1")
    dry = lab.json("retry", 7, "--dry-run")
    assert (dry["state"], snapshot().tasks) == ("failed", [])
    retried = lab.json("retry", 7)
    screen = retried["screen"]
    assert (retried["state"], screen, lab.json("status")["pending"]) == ("open", dry["screen"], 0)
    assert [one["sample"] for one in screen] == ["7-r2", "7-r3", "7-r4", "7-r5"]
    assert len({one["recipe"]["solvents"] for one in screen} - {USUAL}) == 4
    assert [one["chance"] for one in screen] == [None] * 4

    lab("fail", 7, "--reason", "no solid", "--sample", "7-R2")
    lab("record", 7, 900, "--sample", "7-r3")
    lab("record", 7, "--sample", "7-r3", "--pxrd", "broad")
    lab("record", 7, 700, "--sample", "7-r3", "--cycle", 2)
    lab("record", 7, 400, "--sample", "7-r4", "--recipe", "THF, 60 °C")
    lab("record", 7, "--sample", "7-r4", "--pxrd", "broad")
    first, second = (one["recipe"]["solvents"] for one in screen[:2])
    assert made() == [
        ("7-r1", None, "failed"), ("7-R2", first, "failed"), ("7-r3", second, None), ("7-r3", second, 2),
        ("7-r4", "THF", None), ("7-r4", None, 2),
    ]  # fmt: skip
    again = lab.json("retry", 7)["screen"]
    assert [one["sample"] for one in again] == ["7-r5", "7-r6", "7-r7", "7-r8"]
    assert not any(one["recipe"] == old["recipe"] for one in again for old in screen[:2])


def test_every_linkage_has_a_screen_or_says_why_not(lab):
    for linkage, count in (("thiazole", 3), ("amide", 1), ("oxazole", 0)):
        id = lab.json("add", "TAPB", "TFB", "--linkage", linkage)["id"]
        lab("fail", id, "--reason", "decomposed", "--recipe", "usual" if count else "")
        retried = lab.json("retry", id)
        assert len(retried["screen"]) == count
        assert any("lab recipes" in note for note in retried["notes"])


def test_the_campaign_learns_which_recipe_suits_which_monomer(lab):
    campaign = Campaign.open("lab.db")
    for first, good, bad in ((1, DCB, COLD), (7, COLD, DCB)):  # With TAPB, and with TAPT.
        for number in (first, first + 2, first + 3):
            campaign.record(number, recipe=good, pxrd="sharp", sample="a")
            campaign.fail(number, "amorphous", recipe=bad, sample="b")
            campaign.fail(number, "amorphous", recipe="usual", sample="c")
    for number, solvents in ((5, BUTANOL), (11, "acetonitrile")):
        picked = lab.json("show", number)
        assert (picked["recipe"]["solvents"], picked["recipe_source"]) == (solvents, "worked here")
        lab("fail", number, "--reason", "amorphous", "--recipe", "usual")
        best = lab.json("retry", number, "--dry-run")["screen"][0]
        assert best["recipe"]["solvents"] == solvents and 0 < best["chance"] < 1
    tallies = {
        one["name"]: (one["crystalline"], one["tried"])
        for one in lab.json("recipes", "--linkage", "imine")["recipes"]
    }
    assert tallies == {"usual": (0, 8), "record 1": (3, 6), "record 2": (3, 6)}
    lab("record", 6, 100, "--recipe", "record 1")
    assert made()[-1] == ("", BUTANOL, None)
    lab.refused("record", 12, 100, "--recipe", "record 999")


def test_a_recipe_with_unknown_solvents_is_not_taken_for_the_usual_one(lab):
    lab("fail", 1, "--reason", "amorphous", "--recipe", "Cyrene, 6 M AcOH, 120 °C, 3 d")
    assert [one["tried"] for one in lab.json("recipes", "--linkage", "imine")["recipes"]] == [0, 1]


def test_a_recipe_that_is_stated_again_is_the_same_synthesis(lab):
    lab("record", 1, 500, "--recipe", COLD)
    lab("record", 1, 520, "--recipe", COLD, "--pxrd", "crystalline")
    lab("record", 1, 480, "--recipe", DCB)
    assert len(attempts(snapshot())) == 2


def test_a_failure_is_shared_between_the_recipe_and_the_monomers(lab):
    lab("stock", "set", *AMINES, *ALDEHYDES, "--status", "shelf")
    campaign = Campaign.open("lab.db")

    def availability():
        return campaign.show(5).typed.availability  # TAPB + DMTP

    def fail_and_undo(recipe):
        record = campaign.fail(1, "amorphous", recipe=recipe).typed.entry.record
        found = availability()
        campaign.retract(record=record)
        return found

    for number in (9, 16, 24):  # None has a monomer of COF-1 or COF-5.
        campaign.fail(number, "amorphous", recipe=COLD)
    before, by_poor, by_other = availability(), fail_and_undo(COLD), fail_and_undo(DCB)
    assert before > by_poor > by_other
    campaign.fail(1, "amorphous", recipe=DCB)
    for one in campaign.retry(1).typed.plan.screen:
        campaign.fail(1, "amorphous", sample=one.sample)
    assert availability() == by_other
    campaign.record(1, 500, recipe="THF, 60 °C", sample="last")
    assert availability() > before


def test_the_sheet_gives_volumes_and_a_screen_imports_back(lab):
    lab("pick", 25)
    lab("fail", 7, "--reason", "amorphous")
    screen = lab.json("retry", 7, "--n", 2)["screen"]
    Campaign.open("lab.db").add_objective("BET")
    lab("sheet", "--scale", "54.06 mg")  # 0.1 mmol of COF-LZU1, from 64.9 mg of monomers: 3.24 mL.
    book, rows = sheet_rows("round-1.xlsx")
    start = [row["starting point of the synthesis"].value for row in rows]
    assert all(
        one in start[0]
        for one in ("1.6 mL mesitylene", "1.6 mL 1,4-dioxane", "0.32 mL 6 M", "Usual practice")
    )
    assert all(one["recipe"]["solvents"] in words for one, words in zip(screen, start[1:], strict=True))
    assert [row["sample"].value for row in rows] == [None, "7-r1", "7-r2"]
    assert {"recipe used", "PXRD", "BET (m²/g)"} <= rows[0].keys()
    assert (lab.json("import", "round-1.xlsx")["added"], len(snapshot().pending_tasks)) == (0, 2)

    rows[0]["rate (µmol/h/g)"].value, rows[1]["failed? why"].value = 800, "no solid"
    book.save("round-1.xlsx")
    lab("import", "round-1.xlsx")
    assert [task.sample for task in snapshot().pending_tasks] == ["7-r2"]
    assert not any(one.sample.candidate == 25 and hasattr(one, "recipe") for one in snapshot().live)
    assert lab.json("sheet")["path"] == "round-1-2.xlsx"


def test_assays_go_on_the_sheet_and_import_back(lab):
    lab("record", 10, 6000, "--sample", "a")
    asked = [
        ("conditions", Conditions("ethanol", 0.1, 0.21, 3.0, "Xe, >420 nm", 0.5), "10% ethanol"),
        ("conditions", Conditions("ascorbic acid", None, 0.0, 7.0, agent_molarity=0.1), "under N2"),
        ("repeat", PURE_WATER, "control"),
        ("cycling", PURE_WATER, "in the dark about its stability"),
    ]
    campaign = Campaign.open("lab.db")
    with campaign.transactions.write() as (_, store):
        change = campaign.transactions.log(store, "propose", "assays")
        for at, (kind, conditions, why) in enumerate(asked, 1):
            store.append([Task(at, 0, 10, "a", kind, conditions, None, None, None, None, why, change)])
    assert lab.json("sheet", "s.xlsx")["assays"] == 4
    assert lab.json("import", "s.xlsx")["added"] == 0
    book, rows = sheet_rows("s.xlsx")
    assert [row["agent"].value for row in rows[:2]] == ["10% ethanol", "0.1 M ascorbic acid"]
    for at, row in enumerate(rows):
        row["rate (µmol/h/g)"].value = 5000 - 100 * at
    book.save("s.xlsx")
    lab("import", "s.xlsx")
    runs = [(one.sample.name, one.conditions, one.cycle) for one in snapshot().of_kind(Measurement)[1:]]
    assert runs == [("a", one, 1) for _, one, _ in asked] + [("a", PURE_WATER, at) for at in (2, 3, 4, 5)]
    assert snapshot().pending_tasks == []
    lab.refused("sheet")


@pytest.mark.parametrize("words", [["recipes"], ["record", "R1", 1, "--recipe", DCB]])
def test_a_users_pool_has_no_recipes(empty, words):
    empty("init", "--pool", write("pool.csv", "smiles", "CO", "CCO"))
    empty.refused(*words)
    empty("fail", "R1", "--outcome", "failed")
    assert "screen" not in empty.json("retry", "R1")


def test_a_pools_words_go_on_the_sheet(empty, monkeypatch):
    empty("init", "--pool", write("pool.csv", "smiles,heat", "CO,20", "CCO,30"), "--numeric", "heat")
    empty("pick", "R1")
    campaign = Campaign.open("lab.db")
    plain = campaign.transactions.pool.candidate(1)
    worded = replace(plain, components=(*plain.components, Component("base", "K3PO4")))
    monkeypatch.setattr(campaign.transactions.pool, "candidate", lambda number: worded)
    _, (row,) = sheet_rows(campaign.sheet().typed.path)
    assert (row["which heat"].value, row["which base"].value) == ("20", "K3PO4")
    assert "recipe used" not in row


def test_amounts_of_solids_follow_the_linking_groups():
    recipe = parse_recipe("mesitylene/dioxane 1:4, 2 mol% Sc(OTf)3, 3 eq aniline")
    # 0.02 × 0.5 mmol × 492.2 g/mol, and 3 × 0.5 × 93.1.
    expected = ["1.0 mL mesitylene", "4.0 mL 1,4-dioxane", "4.9 mg Sc(OTf)3", "140 mg aniline"]
    assert amounts(recipe, mg=100, groups=0.5) == expected
    assert amounts(parse_recipe("3 mL dioxane, 6 M AcOH"), mg=100, groups=0.5) == []


def test_a_filled_sheet_closes_its_screen_and_assays(lab):
    lab("pick", 25)
    lab("fail", 7, "--reason", "amorphous")
    screen = lab.json("retry", 7, "--n", 2)["screen"]
    lab("objectives", "add", "BET")
    lab("record", 10, 6000, "--sample", "a")
    lab("conditions", "vary", "cocatalyst", "3 wt% Pt")
    lab("propose", "--assays", 1)
    lab("sheet")
    book, rows = sheet_rows("round-1.xlsx")
    rate = "rate (µmol/h/g)"
    filled = [
        {rate: 800, "recipe used": "usual", "PXRD": "amorphous", "BET (m²/g)": 300},
        {"failed? why": "amorphous"},
        {rate: 500, "PXRD": "sharp"},
        {rate: 7000},
    ]
    for row, cells in zip(rows, filled, strict=True):
        for heading, value in cells.items():
            row[heading].value = value
    book.save("round-1.xlsx")
    assert [lab.json("import", "round-1.xlsx")["added"] for _ in range(2)] == [4, 0]
    first, second = ((one["sample"], one["recipe"]["solvents"]) for one in screen)
    assert set(made()) == {("", None, "failed"), ("", USUAL, 1), (*first, "failed"), (*second, 3)}
    assert (snapshot().pending_tasks, lab.json("status")["best"]["value"]) == ([], 6000)


def test_a_cof_is_judged_and_assayed_by_the_sample_that_came_out_best(trained):
    trained(
        "record", 10, 3500, "--sample", "S1", "--pxrd", "amorphous", "--recipe", "usual", "--also", "BET=40"
    )
    trained("record", 10, 3400, "--sample", "S1")
    trained("retry", 10, "--n", 2)
    trained("record", 10, "--sample", "10-r1", "--pxrd", "sharp")
    trained("record", 10, "--sample", "10-r1", "--pxrd", "amorphous")
    trained("record", 10, 9000, "--sample", "10-r2", "--pxrd", "sharp", "--also", "BET=900")
    trained("record", 8, "--pxrd", "sharp", "--also", "BET=700")
    trained("objectives", "add", "crystallinity", "--at-least", 3)
    trained("objectives", "add", "BET", "--at-least", 500)
    (member,) = trained.json("status")["trade_off"]["members"]
    assert member["values"] == {"rate": 5300, "crystallinity": 3, "BET": 900}
    trained("conditions", "vary", "ph", 3)
    assert {one["sample"] for one in trained.json("propose", "--assays", 3) if one["id"] == "COF-10"} == {
        "10-r2"
    }


@pytest.mark.parametrize("order", [1, -1])
def test_a_screen_that_works_clears_the_cof_and_asks_for_an_assay(lab, order):
    lab("fail", 10, "--outcome", "amorphous", "--recipe", "usual")
    lab("retry", 10, "--n", 2)
    failure = ["fail", 10, "--sample", "10-r2", "--outcome", "no solid"]
    for words in [["record", 10, "--sample", "10-r1", "--pxrd", "sharp"], failure][::order]:
        assert lab.json(*words)["record"]
    assert (lab.json("show", 10)["state"], lab.json("status")["failed"]) == ("open", 0)
    lab.refused(*failure)
    assert "10-r1" in lab.error("retry", 10).cause
    assert [(one["sample"], one["kind"]) for one in lab.json("propose", "--assays", 3)] == [
        ("10-r1", "first")
    ]
    lab("record", 10, 9000, "--sample", "10-r1")
    assert lab.json("status")["pending"] == 0
    lab("fail", 10, "--outcome", "amorphous", "--sample", "scale-up")
    assert len(lab.json("retry", 10, "--n", 2)["screen"]) == 2


def test_excluded_work_is_named_and_left_off_the_sheet(lab):
    lab("fail", 12, "--outcome", "amorphous")
    lab("retry", 12, "--n", 2)
    note = lab.json("exclude", 12)["notes"][-1]
    assert all(one in note for one in ("12-r1", "12-r2"))
    assert "12-r1" in lab.error("sheet").cause
    lab("pick", 7)
    assert lab.json("sheet")["ids"] == ["COF-7"]
    lab("exclude", 12, "--lift")
    assert lab.json("sheet")["ids"] == ["COF-7", "COF-12", "COF-12"]


def test_status_and_cancel_name_each_piece_of_work(lab):
    lab("record", 11, 900, "--sample", "a", "--pxrd", "amorphous")
    lab("retry", 11, "--n", 2)
    lab("propose", "--assays", 1)
    assert [one["sample"] for one in lab.json("status")["screens"]] == ["11-r1", "11-r2"]
    assert "11-r2" in lab("status")
    assert "2 screen samples and 1 assay" in lab("cancel", 11)
    lab("retry", 11, "--n", 1)
    assert [(one["kind"], one["sample"]) for one in lab.json("cancel", 11)] == [("recipe", "11-r3")]


@pytest.mark.parametrize("words", ["see snapshot p. 12", "as in Fig. S3, ref. 4", "ask Dr. Lee"])
def test_a_full_stop_in_a_recipes_text_stays(lab, words):
    lab("record", 7, "--recipe", f"THF, 60 °C. {words}")
    assert snapshot().live[0].recipe.text == words
