"""Settings, starting and restoring, as two people meet them in Chromium. All values are made up."""

from pathlib import Path
from urllib.parse import urljoin

import pytest
from bench import dump, write
from browser import PHONE, held, next_page, settle, watched
from browser import press as press_any
from playwright.sync_api import expect
from web.visitors import in_process

PASTE = """(box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def people(empty, browser):
    """Ana and Bo, at the server of this folder. Bo is on a phone."""
    with in_process() as link:
        tabs = watched(browser), watched(browser, **PHONE)
        for tab, name in zip(tabs, ("Ana", "Bo"), strict=True):
            # Drawing the molecules would take most of the time.
            tab.route("**/structure.svg*", lambda route: route.fulfill(status=204))
            tab.home = link.split("?")[0]
            tab.goto(link.replace("?", "who?"))
            tab.get_by_label("Your name").fill(name)
            press(tab, "Save")
        yield tabs
        # A tab that outlived its server would report the requests that were cut off.
        for tab in tabs:
            tab.close()
    for tab in tabs:
        assert [problem for problem in tab.problems if "status of 4" not in problem] == []


def visit(address, *tabs):
    for tab in tabs:
        tab.goto(tab.home + address)
        settle(tab)


def press(tab, name):
    press_any(tab, name, exact=True)


def fill(tab, **fields):
    for name, value in fields.items():
        tab.locator(f"main [name={name}]:not([type=hidden])").first.fill(value)


def said(tab, role="status"):
    return " ".join(tab.get_by_role(role).inner_text().split())


def fits(tab):
    return tab.evaluate("document.documentElement.scrollWidth") == tab.viewport_size["width"]


def stock(lab):
    return {row["abbreviation"] or row["name"]: (row["status"], row["price"]) for row in lab.json("stock")}


def test_two_people_edit_the_stock_and_neither_undoes_the_other(lab, people):
    ana, bo = people
    lab("stock", "set", "TAPB", "TFB", "--status", "buy")
    visit("settings/shelf", ana, bo)
    fill(ana, monomer="TFB", price="€500")
    press(ana, "Save")
    assert stock(lab)["TFB"] == ("buy", 500)

    press(ana, "Edit TFB")
    press(bo, "Edit TFB")
    ana.get_by_label("Status").select_option("shelf")
    press(ana, "Save")
    fill(bo, price="60")
    press(bo, "Save")
    assert stock(lab)["TFB"] == ("shelf", 60)
    assert "is now shelf" in said(bo) and fits(bo)

    visit("monomer?monomer=TFB", ana)
    expect(ana.get_by_label("Price")).to_have_value("60")
    lab("stock", "set", "TFB", "--price", 70, "--note", "Acme", "--by", "Cy")
    fill(ana, price="")
    press(ana, "Save")
    assert "is now 70" in said(ana, "alert") and "Cy" in said(ana, "alert")
    expect(ana.get_by_label("Note")).to_have_value("Acme")
    press(ana, "Save")
    expect(ana.locator("h1")).to_have_text("TFB")
    assert stock(lab)["TFB"] == ("shelf", None) and lab.json("stock")[1]["note"] == "Acme"

    press(bo, "Remove TFB")  # Its row has changed since this page was drawn.
    assert "TFB" in stock(lab) and "Acme" in said(bo, "alert")
    press(bo, "Remove TFB")
    assert stock(lab) == {"TAPB": ("buy", None)}


def test_a_change_of_standard_is_spelt_out_and_asked_about(lab, people):
    ana, bo = people
    lab("conditions", "--light", "Xe")
    lab("record", 1, 400)
    lab("record", 2, 900, "--light", "LED")
    visit("settings/conditions", ana, bo)
    fill(ana, ph="15")
    press(ana, "Change the standard")
    expect(ana.locator("[aria-invalid]")).to_have_value("15")

    before = dump()
    fill(ana, ph="7", light="none")
    press(ana, "Change the standard")
    assert "brings 1 value into" in said(ana, "alert") and dump() == before
    lab("record", 3, 950, "--light", "LED")
    press(ana, "Yes, change the standard")
    assert "brings 2 values into" in said(ana, "alert") and "at 950" in said(ana, "alert")
    press(ana, "Yes, change the standard")
    assert lab.json("conditions")["light"] is None and lab.json("status")["best"]["id"] == "COF-3"

    fill(bo, ph="3")  # This form still shows the light.
    press(bo, "Change the standard")
    assert "3 of 3 values out" in said(bo, "alert") and "to nothing" in said(bo, "alert") and fits(bo)
    press(bo, "Yes, change the standard")
    assert lab.json("conditions")["conditions"] == "pure water, O2, pH 3"

    fill(ana, values="none, ethanol")
    ana.get_by_label("Values 2").evaluate(PASTE, "1,4-dioxane\r\nethanol\r\n")
    expect(ana.get_by_label("Values 3")).to_have_value("ethanol")
    press(ana, "Let it vary")
    visit("settings/conditions", bo)
    ana.get_by_label("Sacrificial agent to try 4").fill("methanol")
    press(ana, "Save the list: Sacrificial agent")
    bo.get_by_label("Take this one out").nth(1).tap()
    press(bo, "Save the list: Sacrificial agent")
    assert lab.json("conditions", "vary")["vary"][0]["values"] == ["none", "1,4-dioxane", "methanol"]


def test_a_second_start_is_told_and_bottles_are_typed_found_and_unticked(empty, people):
    ana, bo = people
    bo.get_by_label("What should the catalyst make?").select_option("h2")
    press(ana, "Start the campaign")
    press(bo, "Start the campaign")
    assert "Ana started" in said(bo, "alert") and "for H2O2" in said(bo, "alert")
    press(bo, "Go to it")
    assert fits(bo)

    fill(ana, names="1,3,5-tris(4-aminophenyl)benzene, Tp\nethanol")
    ana.get_by_label("Or search").fill("thiophene 2,5 dicarbaldehyde")
    ana.get_by_role("checkbox", name="TDA thiophene-2,5-dicarbaldehyde").first.check()
    press(ana, "Save and go on")
    assert "line 2" in said(ana, "alert") and stock(empty) == {}
    ana.get_by_label("Skip unknown").check()
    press(ana, "Save and go on")
    assert set(stock(empty)) == {"TAPB", "Tp", "TDA"}

    visit("start/shelf", ana)
    fill(bo, names="benzidine")  # This page was drawn when the shelf was empty.
    press(bo, "Save and go on")
    ana.locator(".bottles label", has_text="thiophene-2,5").locator(":checked").uncheck()
    press(ana, "Save and go on")
    assert "3 monomers on the shelf" in said(ana) and len(stock(empty)) == 3 and "TDA" not in stock(empty)

    visit("start/shelf", ana)
    with next_page(ana):
        ana.get_by_label("An inventory").set_input_files(write("bottles.csv", "Bottle 7"))
    press_any(ana, "send it again")
    expect(ana.locator("h1")).to_have_text("What is on your shelf?")
    expect(ana.get_by_text("An inventory, with a column")).to_be_visible()


def test_a_file_chosen_before_the_script_has_loaded_is_still_sent(lab, people):
    ana, _ = people
    with held(ana, "**/static/site.js"):
        ana.goto(urljoin(ana.url, "/settings/copies"), wait_until="commit")
        ana.get_by_label("A backup to restore").set_input_files("monomers.csv")
    expect(ana.get_by_role("alert")).to_contain_text("monomers.csv is not a backup")


def test_a_backup_is_restored_while_another_person_is_typing(lab, people):
    ana, bo = people
    lab("record", 1, 400)
    visit("settings/copies", ana)
    with ana.expect_download() as download:
        ana.get_by_role("link", name="Download a backup").click()
    download.value.save_as("saved/monday.db")
    lab("record", 2, 600, "--by", "Bo")
    visit("bench/entry?for=COF-3", bo)
    bo.locator("#entry-value").fill("700")

    with next_page(ana):
        ana.get_by_label("A backup to restore").set_input_files("monomers.csv")
    expect(ana.get_by_role("alert")).to_contain_text("monomers.csv is not a backup")
    with next_page(ana):
        ana.get_by_label("A backup to restore").set_input_files("saved/monday.db")
    expect(ana.get_by_role("row", name="COF-2")).to_contain_text("Bo")
    press(ana, "Restore this backup")
    (kept,) = Path().glob("lab-before-restore-*.db")
    assert kept.name in said(ana) and lab.values() == [("COF-1", 400)]
    expect(ana.locator("#restored")).to_have_count(0)

    press(bo, "Record it")
    assert "Ana restored a backup" in said(bo, "alert") and lab.values() == [("COF-1", 400)] and fits(bo)
    bo.get_by_role("button", name="Got it").tap()
    expect(bo.locator("#restored")).to_have_count(0)
    press(bo, "Record it")
    assert lab.values() == [("COF-1", 400), ("COF-3", 700)]
    expect(bo.locator("#restored")).to_have_count(0)

    press(ana, kept.name)
    press(ana, "Restore this backup")
    assert lab.values() == [("COF-1", 400), ("COF-2", 600)]
