"""Properties, goals, thresholds and the front. All values are made up."""

import pandas as pd
import pytest
from bench import FRAMEWORKS, figures, numbers, rate, write

from coflab import Campaign, LabError


def kept(number):
    """The thiophene aldehyde, which gives the best rates, does not last."""
    amine, aldehyde = divmod(number - 1, 6)
    return [70, 95, 65, 15, 75, 60][aldehyde] - amine


def goals(lab):
    return [(one["name"], one["unit"], one["goal"]) for one in lab.json("objectives")]


def with_retention(lab, *rows):
    for number, value, retention in rows:
        lab("record", number, value, *["--also", f"retention={retention}"] * (retention is not None))


def test_a_best_that_decays_says_so_with_one_objective(lab):
    lab("record", 10, 3200)
    lab("record", 10, 1500, "--cycle", 3)
    lab("record", 10, 400, "--cycle", 5)
    status = lab.json("status")
    assert (status["best"]["value"], figures(status["best"]["decay"])) == (3200, [400, 5, 12.5])
    assert status["front"] == ["COF-10"]
    assert all("12.5%" in lab(command) for command in ("status", "report"))
    lab("record", 9, 4000, "--also", "retention=93%")
    assert lab.json("status")["best"]["decay"] is None


def test_retention_compares_a_sample_with_itself_under_the_same_conditions(lab):
    for words in (
        "1000 --sample a",
        "4000 --sample b",
        "9000 --sample a --agent ethanol --agent-fraction 0.1",
    ):
        lab("record", 10, *words.split())
    lab("record", 10, 900, "--sample", "a", "--cycle", 4)
    lab("objectives", "add", "retention")
    assert lab.json("status")["trade_off"]["members"][0]["values"] == {"rate": 2500, "retention": 90}


def test_objectives_are_added_changed_and_removed(lab):
    first = ("rate", "µmol h⁻¹ g⁻¹", "max")
    lab("objectives", "add", "Retention")
    lab("objectives", "add", "particle size", "--unit", "nm", "--minimize")
    assert goals(lab) == [first, ("Retention", "%", "max"), ("particle size", "nm", "min")]
    lab("objectives", "add", "retention", "--at-least", 80)
    lab("objectives", "remove", "Particle_Size")
    assert goals(lab) == [first, ("Retention", "%", "at least 80")]


@pytest.mark.parametrize(
    "words",
    [
        "remove rate", "remove retention", "add rate --minimize", "add rate --at-least 100", "add 12",
        "add x --at-least 5 --at-most 1", "add x --at-least nan", "add x --minimize --at-most 3",
        "add BET --unit kg",
    ],
)  # fmt: skip
def test_bad_objectives_are_refused(lab, words):
    lab.refused("objectives", *words.split())


@pytest.mark.parametrize(
    "pair",
    ["BET", "BET=", "=4", "BET=lots", "BET=-4", "BET=8 kg", "retention=nan", "rate=5", "AQY@42000=1e9"],
)
def test_a_bad_property_stores_nothing(lab, pair):
    lab.refused("record", 3, 900, "--also", pair)


def test_a_property_needs_no_rate_and_keeps_one_unit(lab):
    lab("pick", 3)
    lab(
        "record",
        3,
        "--also",
        "surface area=8500000 cm2/g",
        "--also",
        "size=40 nm",
        "--also",
        "aqe=4.5% at 420 nm",
    )
    found = [
        (one["property"], one["property_value"], one["property_unit"], one["wavelength"])
        for one in lab.json("show", 3)["records"]
    ]
    assert found == [("BET", 850, "m²/g", None), ("size", 40, "nm", None), ("AQY", 4.5, "%", 420)]
    assert (lab.values(), lab.json("status")["pending"]) == ([], 1)
    lab.refused("record", 4, "--also", "size=2 µm")


def test_the_front_leaves_out_the_beaten_and_the_unmeasured(lab):
    with_retention(
        lab, (1, 3200, 12), (2, 2000, 60), (3, 1900, 55), (4, 500, 97), (7, 4000, None), (8, 300, None)
    )
    lab("objectives", "add", "retention")
    status = lab.json("status")
    assert status["front"] == ["COF-1", "COF-2", "COF-4"]
    assert numbers(status["trade_off"]["contenders"]) == [7]
    lab("objectives", "add", "retention", "--at-least", 50)
    assert lab.json("status")["front"] == ["COF-2"]


def test_an_aqy_is_compared_at_one_wavelength(lab):
    for number, aqy in ((1, "AQY at 420 nm=2"), (2, "AQY@420=3"), (3, "AQY at 365 nm=30")):
        lab("record", number, 1000 - number, "--also", aqy)
    lab("objectives", "add", "AQY")
    assert lab.json("status")["front"] == ["COF-1", "COF-2"]


def test_an_objective_with_too_few_values_has_no_prediction_and_changes_no_batch(trained):
    before = trained.json("propose", "--dry-run")
    trained("objectives", "add", "retention")
    trained("record", 1, "--also", "retention=50")
    after = trained.json("propose", "--dry-run")
    assert numbers(after) == numbers(before)
    assert after[0]["objectives"]["retention"] == {"predicted": None, "low": None, "high": None}
    assert after[0]["objectives"]["rate"]["predicted"] == after[0]["predicted"]


@pytest.fixture
def cycled(trained):
    """Eight of the twelve have a retention."""
    for number in (1, 3, 4, 8, 14, 16, 22, 18):
        trained("record", number, "--also", f"retention={kept(number)}")
    return trained


def test_a_threshold_steers_away_from_what_will_not_last(cycled):
    def picks():
        return numbers(cycled.json("propose", "--n", 2, "--dry-run", "--monomer-cost", 0))

    assert 10 in picks()
    cycled("objectives", "add", "retention", "--at-least", 55)
    assert all(kept(number) >= 55 for number in picks())


def test_a_batch_for_two_goals_keeps_the_limits_and_pending_work(cycled):
    cycled("objectives", "add", "retention")
    first = cycled.json("propose", "--n", 3)
    assert all(
        one["objectives"]["retention"]["low"] < one["objectives"]["retention"]["high"] <= 100 for one in first
    )
    cycled("stock", "set", "TAM", "Hz", "TFB", "Tp", "--status", "shelf")
    rest = numbers(cycled.json("propose", "--in-stock-only"))
    assert set(rest) == {20, 31, 32} - set(numbers(first))
    assert cycled.json("report")["rounds"][-1]["settings"]["acquisition"] == "hypervolume"


def test_the_price_of_the_monomers_is_known_and_not_modelled(trained):
    prices = {
        "TAPB": 10,
        "TAPT": 300,
        "TAPA": 20,
        "TAM": 90,
        "Pa": 1,
        "Hz": 1,
        "TFB": 30,
        "Tp": 200,
        "BDA": 2,
        "TDA": 15,
        "DMTP": 40,
        "F4": 90,
    }
    trained(
        "stock",
        "import",
        write("s.csv", "monomer,status,price", *(f"{n},buy,{p}" for n, p in prices.items())),
    )
    trained("objectives", "add", "cost", "--minimize")
    for one in trained.json("propose", "--n", 4):
        assert set(one["objectives"]["cost"].values()) == {
            sum(prices[name] for name in one["title"].split(" + "))
        }
    # These cost 500, 35, 25 and 12, and give 3000, 2100, 1200 and 320.
    assert trained.json("status")["front"] == ["COF-8", "COF-16", "COF-4", "COF-3"]


@pytest.mark.parametrize("several", [False, True])
def test_the_screen_scores_the_first_pick_highest(cycled, several):
    if several:
        cycled("objectives", "add", "retention")
    pick = cycled.json("propose", "--dry-run")[0]
    top = next(
        one for one in cycled.json("screen", "--sort", "score")["candidates"] if one["state"] == "open"
    )
    assert (top["id"], top["score"]) == (pick["id"], pytest.approx(pick["score"], abs=0.01))


def test_a_pool_finds_its_front_sooner_than_chance(tmp_path):
    grid = pd.DataFrame([(x / 14, y / 14) for x in range(15) for y in range(15)], columns=["x", "y"])
    grid["id"] = [f"R{row}" for row in grid.index]
    truth = {
        row.id: {"up": row.x - (row.y - 0.5) ** 2, "down": row.x**2 + (row.y - 0.5) ** 2}
        for row in grid.itertuples()
    }
    campaign = Campaign.create(
        tmp_path / "a.db", pool=grid, numeric=["x", "y"], objectives={"up": "max", "down": "min"}
    )
    for id in grid.sample(16, random_state=0)["id"]:
        campaign.record(id, truth[id])
    batch = campaign.propose(6)
    # The front is the line y = 0.5, which is 0.27 from a random row.
    assert (batch["y"] - 0.5).abs().mean() < 0.1
    assert batch["x"].nunique() >= 4
    with pytest.raises(LabError):
        campaign.record("R1", {"up": float("inf")})


def test_the_page_draws_the_front(cycled):
    cycled("objectives", "add", "retention")
    cycled("record", 8, 300, "--cycle", 5)
    cycled("report", "--html", "a.html", "--figures", "figures")
    table = pd.read_csv("figures/front.csv")
    assert list(table[table["on the front"] == "yes"]["id"]) == cycled.json("status")["front"] == ["COF-8"]
    assert set(table["id"]) <= {f"COF-{number}" for number in FRAMEWORKS}
    assert table.iloc[0, 2:4].tolist() == [rate(8), kept(8)]


def facts(lab, number):
    return [(one["kind"], one["sample"]) for one in lab.json("show", number)["records"]]


def test_what_was_entered_with_a_rate_moves_with_it(lab):
    sheet = write("s.csv", "id,sample,rate,BET (m2/g),retention (%),PXRD", "COF-10,S1,3200,900,90,sharp")
    lab("import", sheet)
    lab("record", 10, "--sample", "S1", "--also", "SCC=1")
    moved = lab.json("amend", 10, "--move-to", 11)
    assert ([one["record"] for one in moved["also"]], "record 5" in moved["notes"][-1]) == ([2, 3, 4], True)
    lab("amend", 11, "--sample", "Y")
    assert facts(lab, 10) == [("property", "S1")]
    assert facts(lab, 11) == [(kind, "Y") for kind in ("rate", "property", "property", "synthesis")]
    lab("amend", 11, "--property", "BET", "--move-to", 12)
    assert (len(facts(lab, 11)), len(facts(lab, 12))) == (3, 1)


def test_facts_that_two_rates_share_stay_and_are_named(lab):
    lab("import", write("s.csv", "id,rate,BET (m2/g)", "COF-10,3200,900", "COF-10,3100,900"))
    moved = lab.json("amend", "--record", 1, "--move-to", 11)
    assert ("BET 900" in moved["notes"][-1], facts(lab, 11)) == (True, [("rate", "")])


@pytest.mark.parametrize(("name", "warnings"), [("cost", [1, 0, 2]), ("particle size", [0, 0, 1])])
def test_maximising_a_cost_or_what_was_minimised_draws_a_warning(lab, name, warnings):
    runs = [lab.run("objectives", "add", name, *flags, "--json") for flags in ([], ["--minimize"], [])]
    assert [one.err.count("Warning") for one in runs] == warnings
    assert goals(lab)[1] == (name, "", "max")


def test_a_unit_may_follow_a_name(lab):
    lab("objectives", "add", "pore size (nm)")
    lab.refused("record", 8, "--also", "pore size=25 Å")
    lab.refused("record", 8, "--also", "pore size (Å)=25")
    typed = ["pore size (nm)=2.5", "BET (cm2/g)=9000000", "AQY (420 nm)=2", "mass (crude)=7", "size (DLS)=80"]
    lab("record", 8, 3000, *(word for one in typed for word in ("--also", one)))
    lab("amend", 8, 2.6, "--property", "pore size (nm)")
    assert [one["finding"] for one in lab.json("show", 8)["records"][1:]] == [
        "pore size 2.6 nm", "BET 900 m²/g", "AQY at 420 nm 2%", "mass (crude) 7", "size (DLS) 80",
    ]  # fmt: skip
    assert lab.json("status")["trade_off"]["members"][0]["values"] == {"rate": 3000, "pore size": 2.6}
    assert len(lab.json("objectives", "remove", "pore size (nm)")) == 1


def test_an_objective_that_was_named_with_its_unit_keeps_that_name(empty):
    empty("init", "--range", "T=20..80", "--objective", "mass (g)", "--objective", "time (h):min")
    empty("record", "T=30", "--also", "mass (g)=4", "--also", "time (h)=2")
    assert empty.json("status")["trade_off"]["members"][0]["values"] == {"mass (g)": 4, "time (h)": 2}


def test_a_row_of_a_frame_is_a_result(empty):
    campaign = Campaign.create(
        "lab.db", pd.DataFrame({"base": [*"abc"]}), objectives={"yield": "max", "cost": "min"}
    )
    campaign.record("R1", pd.Series({"yield": 3, "cost": 2}))
    campaign.record("R2", 5, also=pd.Series({"cost": 4.5, "purity": None}))
    campaign.record("R3", pd.Series({"yield": 1, "cost": pd.NA}, dtype="Int64"))
    members = campaign.status()["trade_off"]["members"]
    assert [one["values"] for one in members] == [{"yield": 5, "cost": 4.5}, {"yield": 3, "cost": 2}]
    for value, also in [(pd.Series([1, 2]), None), (pd.DataFrame({"yield": [1, 2]}), None), (1, ["cost=1"])]:
        with pytest.raises(LabError):
            campaign.record("R1", value, also=also)


def test_an_explanation_gives_the_range_of_the_other_objectives(cycled):
    cycled("objectives", "add", "retention")
    found = cycled.json("predict", 10, "--model", "gp")["objectives"]["retention"]
    (line,) = (one for one in cycled("explain", 10, "--model", "gp").splitlines() if "retention" in one)
    assert figures(line) == pytest.approx([found["predicted"], 80, found["low"], found["high"]], rel=0.01)
