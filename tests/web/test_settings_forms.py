"""The settings' forms, sent by two people who each opened them first. All values are made up."""

from pathlib import Path

from bench import dump, write
from web.visitors import Visitor


def test_an_objective_is_edited_by_field_and_never_replaced_unasked(lab, ana):
    added = ana.open("/settings/objectives").send("objective", name="retention", at_least="80%")
    stale = added.follow("Edit retention")
    added.follow("Edit retention").send("aim", at_most="99 %")
    stale.send("aim", at_least="85%")
    assert added.send("objective", name="retention").status == 409
    added.send("objective", name="BET, AQY")
    assert [(goal["name"], goal["at_least"], goal["at_most"]) for goal in lab.json("objectives")[1:]] == [
        ("retention", 85, 99),
        ("BET", None, None),
        ("AQY", None, None),
    ]


def test_a_stale_plan_recipe_or_curve_does_not_overwrite_a_newer_one(lab, ana):
    plan, recipes, curve = (ana.open(f"/settings/{part}") for part in ("plan", "recipes", "calibration"))
    lab("plan", 40)
    lab("recipes", "--linkage", "imine", "--set", "MeCN, 12 M AcOH, RT, 3 d")
    lab("calibration", "--slope", 0.01)
    before = dump()
    assert "Nothing was changed" in plan.send("plan").text
    refused = [
        plan.send("plan", experiments=50),
        recipes.send("recipe", set="dioxane, 120 °C"),
        curve.send("curve", standards="0, 50, 100", absorbance="0, 1, 2"),
    ]
    assert [page.status for page in refused] == [409] * 3 and dump() == before
    refused[0].send("plan")
    refused[1].follow("Edit").send("house", set="dioxane, 120 °C")
    refused[2].send("curve")
    assert (
        lab.json("plan")["planned"] == 50
        and "MeCN" not in lab("recipes", "--linkage", "imine").split("usual practice")[0]
    )
    assert lab.json("calibration")["curves"][0]["slope"] == 0.02


def test_the_standards_form_means_what_it_shows(lab, ana):
    lab("conditions", "--agent", "10% ethanol", "--other", "temperature: 40 °C; stirring: 600 rpm")
    page = ana.open("/settings/conditions").send("standard", agent="methanol", other="stirring: 600 rpm")
    assert lab.json("conditions")["conditions"] == "10% methanol, O2, pH 7, stirring: 600 rpm"
    assert [*page.send("standard", agent="none, ethanol, methanol").invalid] == ["agent"]
    page.send("standard", agent="", ph="", other="")
    assert lab.json("conditions")["conditions"] == "pure water, O2"
    lab("record", 1, 400)
    ana.open("/settings/conditions").send("reset").send("reset")
    assert lab.json("conditions")["conditions"] == "pure water, O2, pH 7"


def test_a_pools_results_are_a_list_and_a_second_click_on_start_is_no_conflict(empty, ana):
    page = ana.open("/")
    file = Path(write("pool.csv", 'id,"temperature, °C",time', "a,20,1", "b,40,2"))
    for _ in range(2):
        sent = page.send(
            "start",
            library="pool",
            file=file,
            objective="yield, selectivity",
            numeric="temperature, °C, time",
        )
        assert "The campaign is started" in sent.text
    assert [goal["name"] for goal in empty.json("objectives")] == ["yield", "selectivity"]


def test_a_budget_may_have_its_currency(lab, ana):
    lab("stock", "set", "TAPB", "TFB", "--price", 200)
    lab("stock", "set", "TAPT, TAPA, TAM, Pa, Hz, Tp, BDA, TDA, DMTP, F4", "--price", "€900")
    assert ana.open("/batch", n=1, budget="€500").cards == ["COF-1"]
    assert [pick["id"] for pick in lab.json("propose", "--n", 1, "--budget", "€500")] == ["COF-1"]


def test_a_damaged_campaign_is_restored_under_the_running_server(lab, link):
    ana = Visitor(link, "Ana")
    lab("record", 1, 400)
    backup = Path(lab.json("backup")["path"])
    ana.open("/history")
    Path("lab.db").write_bytes(b"\xff" * 5000)
    page = ana.open("/history").follow("Settings › Restore a backup").follow(backup.name)
    assert "is damaged" in page.text
    for _ in range(2):
        assert "Restored" in page.send("restore").text
    (kept,) = Path().glob("lab-before-restore-*")
    assert kept.read_bytes() == b"\xff" * 5000 and "400" in ana.open("/history").text
    assert ana.open("/restore/preview", copy="monomers.csv").status == 422
