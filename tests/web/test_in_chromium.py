"""The main jobs, by mouse and keyboard, against the real command."""

import re
from pathlib import Path
from threading import Event

import openpyxl
import pytest
from bench import rate, write, write_monomers
from browser import PATIENCE, PHONE, next_page, press, settle, visit, watched
from playwright.sync_api import expect
from web.visitors import command, in_process

from coflab.loop.state.transactions import start
from coflab.pool.loading import library_draft

CHART = "echarts.getInstanceByDom(document.querySelector('.chart'))"


def click_point(tab, id):
    """Where the chart drew that candidate."""
    expect(tab.locator(".chart canvas")).to_be_visible()
    x, y = tab.evaluate(
        f"""id => {CHART}.convertToPixel("grid", {CHART}.getOption().series
            .flatMap(one => one.data).find(one => one.point?.[3] === id).value)""",
        id,
    )
    with next_page(tab):
        tab.locator(".chart").click(position={"x": x, "y": y})
    expect(tab.locator("h1")).to_have_text(id)


def is_clean(tab, link):
    """No script failed or was blocked, and nothing came from elsewhere."""
    assert [problem for problem in tab.problems if "status of 422" not in problem] == []
    assert all(address.startswith((link.split("?")[0], "data:", "blob:")) for address in tab.requested)


def test_a_likely_slip_is_asked_about_before_it_is_saved(lab, browser):
    lab("record", 1, 180)
    with in_process() as link:
        tab = watched(browser)
        tab.goto(link)
        visit(tab, link.split("?")[0] + "bench/entry?for=COF-2")
        tab.locator("#entry-value").fill("250000")
        press(tab, "Record it")
        expect(tab.get_by_role("alert")).to_contain_text("for 250?")
        assert len(lab.values()) == 1
        tab.get_by_label("I have checked it").check()
        press(tab, "Record it")
        expect(tab.get_by_role("status")).to_contain_text("It is the best so far")
        is_clean(tab, link)


def test_a_sheets_questions_are_answered_in_the_page(lab, browser):
    rows = ["COF-2;5% EtOH;0,9;pass", "COF-3;;1,2;pass", "COF-4;;8,7;FAIL"]
    file = write("a.csv", "Autumn, round 2;;;", "Our label;agent;rate (mmol/h/g);QC", *rows)
    with in_process() as link:
        tab = watched(browser)
        tab.goto(link)
        visit(tab, link.split("?")[0] + "import")
        with next_page(tab):
            tab.get_by_label("A CSV file or a workbook").set_input_files(file)
        tab.get_by_label("Our label").select_option("id")
        press(tab, "Read it again")
        tab.get_by_label("“blank under agent” means").select_option("same")
        press(tab, "Answer")
        tab.get_by_label("“FAIL” means").fill("skip")
        press(tab, "Answer")
        press(tab, "Confirm the import")
        expect(tab.get_by_role("status")).to_contain_text("2 added")
        visit(tab, link.split("?")[0] + "bench/entry?for=COF-5")
        tab.locator("#entry-value").fill("1500")
        tab.get_by_text("other properties and notes").click()
        tab.locator("#entry-note").fill("in seawater")
        press(tab, "Record it")
        expect(tab.get_by_role("status")).to_contain_text("Recorded")
        is_clean(tab, link)
    assert [(entry["value"], entry["agent"], entry["water"]) for entry in lab.json("history")] == [
        (900, "ethanol", None),
        (1200, "ethanol", None),
        (1500, "none", "seawater"),
    ]


def test_from_the_literature_template_to_a_first_batch(lab, browser):
    with in_process() as link:
        tab = watched(browser)
        tab.goto(link)
        visit(tab, link.split("?")[0] + "import")
        with tab.expect_download() as download:
            tab.get_by_role("link", name="Download the template").click()
        download.value.save_as("papers.xlsx")
        book = openpyxl.load_workbook("papers.xlsx")
        for paper, (name, value) in enumerate(
            {"TpPa-1": 390, "COF-LZU1": 200, "TpTta": 900, "TAPT+TDA": 4000}.items()
        ):
            book.active.append([name, None, None, None, value, *[None] * 6, f"10.5555/{paper}"])
        book.save("papers.xlsx")
        with next_page(tab):
            tab.get_by_label("A table of published rates").set_input_files("papers.xlsx")
        press(tab, "Confirm the import")
        expect(tab.get_by_role("status")).to_contain_text("4 added")
        assert (lab.values(), lab.json("status")["literature"]) == ([], 4)
        visit(tab, link.split("?")[0] + "batch")
        expect(tab.locator(".card").first).to_contain_text("to follow the outside data")
        is_clean(tab, link)


def test_a_cofs_page_says_why_it_is_ruled_out_and_leads_to_the_switch(lab, browser):
    id = lab.json("add", "ethane-1,2-diamine", "TFB")["id"]
    with in_process() as link:
        tab = watched(browser)
        tab.goto(link)
        visit(tab, link.split("?")[0] + f"cof?id={id}")
        expect(tab.get_by_role("row", name="Can work")).to_contain_text("no conjugated path")
        press(tab, "saturated-link")
        press(tab, "Switch off saturated-link")
        expect(tab.locator("#saturated-link")).to_contain_text("switched off")
        assert [objection["rule"] for objection in lab.json("show", id)["objections"]] == ["flexible-linker"]
        is_clean(tab, link)


def test_from_an_empty_folder_to_a_corrected_result(empty, browser):
    with command() as (link, _):
        tab = watched(browser)
        tab.goto(link)
        tab.get_by_label("Your name").fill("Ana")
        tab.get_by_label("Candidates").select_option("monomers")
        tab.get_by_label("File").set_input_files(write_monomers())
        press(tab, "Start the campaign")
        for bottle in ("TAPT", "TDA"):
            tab.get_by_role("checkbox", name=bottle).check()
        press(tab, "Save and go on")
        expect(tab.locator("h1")).to_contain_text("measured any")
        known = (1, 3, 4, 7, 8, 9, 14, 16)
        sheet = write("old.csv", "COF;rate (mmol/g/h)", *(f"COF-{n};{rate(n) / 1000:.2f}" for n in known))
        with next_page(tab):
            tab.get_by_label("A CSV file or a workbook").set_input_files(sheet)
        expect(tab.get_by_role("row", name="COF-8")).to_contain_text("3000")
        assert empty.values() == []
        press(tab, "Confirm the import")
        press(tab, "Choose the first batch")
        expect(cards := tab.locator(".card h3")).to_have_count(8)
        assert tab.locator(".card img").first.evaluate(
            "image => image.decode().then(() => image.naturalWidth)"
        )
        press(tab, f"Swap out {(swapped := cards.last.inner_text())}")
        expect(tab.get_by_text("Undo pins and swaps")).to_be_visible()
        expect(cards).to_have_count(8)
        shown = cards.all_inner_texts()
        tab.get_by_role("button", name="Accept these 8").dblclick()
        expect(tab.locator("h1")).to_have_text("The bench")
        settle(tab)
        assert swapped not in shown and sorted(cards.all_inner_texts()) == sorted(shown)
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Download the workbook").click()
        assert Path(download.value.path()).read_bytes().startswith(b"PK")

        press(tab, "Enter a result for COF-10")
        tab.get_by_role("textbox", name="Rate").fill("60o0")
        with next_page(tab):
            tab.keyboard.press("Enter")
        expect(field := tab.locator("[aria-invalid]")).to_be_focused()
        field.fill("600")
        with next_page(tab):
            tab.keyboard.press("Enter")
        expect(tab.get_by_role("status")).to_contain_text("600")
        tab.reload()
        press(tab, "Correct it")
        tab.get_by_label("The right value").fill("6000")
        press(tab, "Save the correction")
        expect(tab.get_by_role("status")).to_contain_text("6000")
        press(tab, "Progress")
        expect(tab.locator("#best")).to_contain_text("COF-10")
        is_clean(tab, link)
    assert empty.values()[len(known) :] == [("COF-10", 6000)] and empty.json("status")["rounds"] == 1


def test_a_raw_assay_on_a_phone(lab, browser):
    id = lab.json("propose", "--n", 2)[0]["id"]
    with in_process() as link:
        tab = watched(browser, **PHONE)
        tab.goto(link)
        assert "token" not in tab.evaluate("location.href")
        with next_page(tab):
            tab.get_by_role("button", name="Claim").first.tap()
        expect(tab.get_by_role("button", name="Release")).to_be_visible()
        tab.get_by_role("link", name=f"Enter a result for {id}").tap()
        tab.get_by_label("Raw assay").tap()
        for label, typed in {
            "Times": "0 30 60",
            "Concentrations": "0 50 100",
            "Volume": "20",
            "mass": "5",
        }.items():
            tab.get_by_label(label).fill(typed)
        expect(tab.locator("#fit .value")).to_have_text("400")
        expect(tab.locator("#fit canvas")).to_be_visible()
        assert tab.evaluate(f"{CHART}.getOption().series.at(-1).data.flat()") == pytest.approx(
            [0, 0, 60, 100]
        )
        assert lab.values() == []
        with next_page(tab):
            tab.get_by_role("button", name="Record it").tap()
        expect(tab.get_by_role("status")).to_contain_text("400")
        for address in (
            "bench",
            "bench/entry",
            "history",
            "progress",
            "settings/names",
            "explore",
            "cof?id=1",
        ):
            visit(tab, link.split("?")[0] + address)
            assert tab.evaluate("document.documentElement.scrollWidth") == 360, address
        is_clean(tab, link)
    assert lab.values() == [(id, pytest.approx(400))]


def test_drawing_and_clicking_through_the_charts(trained, browser):
    trained("import", write("bet.csv", "id,BET (m2/g)", "1,900", "8,400", "9,100"))
    trained("objectives", "add", "BET")
    with in_process() as link:
        tab = watched(browser, viewport={"width": 1280, "height": 1100})
        tab.goto(link)
        for chart, id in [("Heat map", "COF-10"), ("Map", "COF-8"), ("Trade-off front", "COF-1")]:
            press(tab, "Explore")
            press(tab, chart, exact=True)
            click_point(tab, id)

        press(tab, "Explore")
        tab.get_by_text("Draw it").click()
        expect(tools := tab.locator(".canvas canvas").first).to_be_visible()
        paper = tab.locator(".canvas canvas").last
        tools.click(position={"x": 11, "y": 305})  # Fluorine.
        paper.click(position={"x": 200, "y": 150})
        expect(tab.get_by_label("Substructure")).to_have_value(re.compile("F"))
        press(tab, "Search")
        expect(tab.locator(".list b a")).to_have_count(4)
        assert set(tab.locator(".list b a").all_inner_texts()) == {"COF-6", "COF-12", "COF-18", "COF-24"}
        is_clean(tab, link)


def test_what_was_waited_for_opens_as_a_whole_page(trained, browser, monkeypatch):
    def run_demo(folder, rounds, seed, track, quick_tests):
        for _ in track([1], "Simulating"):
            shown.wait(PATIENCE)
            start(folder / "demo.db", library_draft([Path("monomers.csv")]), None, simulated=True)

    shown = Event()
    monkeypatch.setattr("coflab.simulation.demo.run_demo", run_demo)
    with in_process() as link:
        tab = watched(browser)
        tab.goto(link.replace("?", "start?"))
        tab.get_by_role("button", name="Open the simulated demo").click()
        expect(tab.get_by_role("progressbar", name="Simulating")).to_be_visible()
        shown.set()
        expect(tab.locator(".demo")).to_contain_text("SIMULATED")
        settle(tab)
        press(tab, "Leave the demo")
        press(tab, "The full report")
        expect(tab.locator("#answers #best")).to_contain_text("COF-8")
        is_clean(tab, link)
