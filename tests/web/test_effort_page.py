"""The next batch in a campaign that has quick tests, and drafts of assays. All values are made up."""

from pathlib import Path

from bench import write

from coflab.loop.state.transactions import start
from coflab.pool.loading import library_draft

TESTS = "//section[@class='tests']//li/a"


def test_a_batch_with_tests_is_adjusted_accepted_and_led_on_to_its_plate(lab, ana):
    assert not ana.open("/batch").tree.xpath("//input[@name='effort']")
    lab("tiers", "add", "<b>plate", "--cost", 0.2)
    page = ana.open("/batch")
    assert len(page.cards) + 0.2 * len(page.texts(TESTS)) <= 8 and "<b>plate tests" in page.text
    assert page.send("limits", effort="lots").invalid == {"effort": "lots"}
    assert page.send("limits", effort=0.1).invalid == {"effort": "0.1"}
    plain = page.send("limits", effort=3, full_only=1)
    assert len(plain.cards) == 3 and not plain.texts(TESTS)
    assert ana.open("/batch", n=3).send("limits").cards == plain.cards

    page = page.send("limits", effort=5)
    first, *others = page.cards
    page = ana.open(f"/batch/adjust?effort=5&swap={first}&keep=" + "&keep=".join(page.cards))
    assert first not in page.cards + page.texts(TESTS) and set(others) <= set(page.cards)
    lab("plan", 40, "--by", "Bo")
    again = page.send("accept")
    assert again.status == 409 and again.cards[: len(page.cards)] == page.cards
    plates = again.send("accept")
    assert f"Lay out {len(again.texts(TESTS))} tests" in plates.text
    assert [entry["id"] for entry in lab.json("status")["waiting"]] == again.cards
    assert set(plates.send("lay-1").texts("//td[contains(@class, 'of-test')]/b")) == set(again.texts(TESTS))
    assert f"{len(again.texts(TESTS))} pending" in ana.open("/progress").text


def test_points_of_a_range_get_their_tests_too(empty, ana):
    empty("init", "--pool", write("p.csv", "solvent", "water", "DMF"), "--range", "heat=20..80")
    empty("tiers", "add", "vial", "--cost", 0.25)
    page = ana.open("/batch", effort=3)
    assert page.follow("New").status == 200
    assert f"Lay out {len(page.texts(TESTS))} tests" in page.send("accept").text


def test_a_refused_draft_keeps_the_assays_that_are_still_to_do(trained, ana):
    trained("conditions", "vary", "ph", "3", "10")
    page = ana.open("/batch/assays", assays=4)
    what = "//article//h3 | //article/p[not(@class)]"
    shown = page.texts(what)
    assert {"repeat", "cycling", "conditions"} <= set(page.texts("//article/header/span"))
    trained("record", "COF-10", 6000, "--by", "Bo")
    again = page.send("accept")
    assert again.status == 409 and again.texts(what) == shown
    assert "COF-10" in again.follow("Choose afresh").cards

    kinds = again.texts("//article/header/span")
    trained("record", again.cards[kinds.index("repeat")], 3100)
    last = again.send("accept")
    assert "1 assay has left the draft" in last.text
    assert last.cards[:3] == [card for at, card in enumerate(again.cards) if at != kinds.index("repeat")]
    last.send("accept")
    assert [assay["id"] for assay in trained.json("status")["assays"]] == last.cards


def test_each_demo_has_a_file_of_its_own(lab, ana):
    for name in ("demo.db", "demo-quick.db"):
        start(Path(name), library_draft([Path("monomers.csv")]), None, simulated=True)
    lab("tiers", "add", "plate", "--cost", 0.1, "--db", "demo-quick.db")
    usual = ana.open("/start").send("demo")
    settings = ana.open("/settings/tiers")
    assert "no quick tests" in ana.open("/bench/plates").text
    usual.send("demo")
    assert "0 tests pending" in ana.open("/bench/plates").text
    assert settings.send("tier", name="vial", cost=0.5).status == 409
