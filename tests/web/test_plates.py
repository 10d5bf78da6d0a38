"""Quick tests in the pages: from declaring a tier to its chart. All values are made up."""

from pathlib import Path

from bench import write
from browser import press, watched
from plates import ask_for, grid, number_of
from playwright.sync_api import expect


def test_a_tier_is_declared_and_a_plate_is_laid_out_read_and_discarded(lab, ana):
    settings = ana.open("/settings/tiers")
    assert settings.send("tier", name="<b>plate", cost="2").invalid == {"cost": "2"}
    assert "<b>plate" in settings.send("tier", name="<b>plate", cost="10%", unit="µM").text
    ask_for(2, 3, tier="<b>plate")
    plates = ana.open("/bench").follow("Lay out a plate")
    assert plates.send("lay-1", scale="lots").invalid == {"scale": "lots"}
    plate = plates.send("lay-1", format="24", reference="TAPB+TFB")
    assert sorted(plate.texts("//td[contains(@class, 'of-test')]/b")) == ["COF-2", "COF-3"]
    assert "100 µL TAPB" in plate.send("rescale", concentration="100").text
    assert plate.follow("Download the workbook").body.startswith(b"PK")

    (laid,) = lab.json("plate")["plates"]
    file = write("a.csv", *grid(laid, lambda well: 10 * number_of(well) if well["id"] else 0, ","))
    preview = plate.follow("Enter its results").send("upload", file=Path(file))
    assert "4 to add" in preview.text
    assert lab.json("tiers")[0]["tested"] == 0
    assert "4 added" in preview.send("confirm").text
    preview.send("confirm")
    assert len(lab.json("history", "--tier", "<b>plate")) == 4
    assert "no solid" in ana.open("/record/1").send("amend", value="no solid").text
    assert "retracted 4 results" in ana.open("/bench/plates/1").send("discard", reason="spilt").text
    assert "Cancelled 2 quick tests" in ana.open("/bench/plates").send("cancel").text


def test_a_pasted_grid_reaches_the_chart(lab, link, browser):
    lab.measure(1, 3, 7)
    lab("tiers", "add", "plate", "--cost", 0.1)
    lab("calibration", "--slope", 0.004)
    (plate,) = lab.json("plate", "--add", 1, "--add", 3, "--add", 4)["plates"]
    lines = grid(plate, lambda well: round(0.05 + 0.1 * number_of(well), 2) if well["id"] else 0.05)
    empty = next(well["well"] for well in plate["wells"] if well["id"] == "COF-4")
    tab = watched(browser)
    tab.goto(link)
    tab.goto(link.split("?")[0] + "bench/tests")
    tab.get_by_label("Or paste them").fill("\n".join(lines))
    press(tab, "Read it")
    expect(tab.get_by_role("alert")).to_contain_text("could be absorbances")
    tab.get_by_label("Unit").fill("absorbance")
    tab.get_by_label("No solid").fill(empty)
    press(tab, "Read it again")
    press(tab, "Store 6 results")
    expect(tab.get_by_role("status")).to_contain_text("kept in µM")
    press(tab, "Progress")
    expect(tab.locator("#quick-tests canvas")).to_be_visible()
    chart = tab.locator("#quick-tests .chart")
    points = chart.evaluate("chart => echarts.getInstanceByDom(chart).getOption().series[0].data")
    assert sorted(point["value"][:2] for point in points) == [[25, 400], [75, 320], [175, 2000]]
    expect(tab.locator("#quick-tests")).to_contain_text(lab.json("tiers")[0]["verdict"])
    assert tab.problems == []
