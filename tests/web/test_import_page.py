"""Settling a file on the import page, in Chromium. All rates are made up."""

import openpyxl
import pytest
from bench import write
from browser import next_page, press, watched
from playwright.sync_api import expect
from web.visitors import in_process


@pytest.fixture
def send(lab, browser):
    """Sends a file from a page, and gives the tab with its preview."""
    with in_process() as link:
        tab = watched(browser)
        tab.goto(link)

        def sent(file, page="import"):
            tab.goto(link.split("?")[0] + page)
            with next_page(tab):
                tab.locator("input[type=file]").first.set_input_files(file)
            expect(tab.locator("h1")).to_contain_text("was read")
            return tab

        yield sent
        assert [problem for problem in tab.problems if "status of 422" not in problem] == []
        tab.close()


def test_a_refused_file_has_a_menu_for_each_column_and_its_rows_can_be_skipped(lab, send):
    rows = ["COF-1;400,5;a, b, c, d", "COF-2;6o0;", "COF-3;700;"]
    tab = send(write("runs.csv", "Which;;Said", *rows))
    alert = tab.get_by_role("alert")
    expect(alert).to_contain_text("by choosing “rate” under “Columns”")
    expect(tab.locator("#columns label")).to_have_text(["Which", "column 2", "Said"])
    tab.get_by_label("Which").select_option("id")
    tab.get_by_label("column 2").select_option("rate")
    tab.get_by_label("Said").select_option("ignore")
    press(tab, "Read it again")
    tab.get_by_label("Skip line 3").check()
    press(tab, "Read it again")
    tab.get_by_label("Skip line 4").check()
    expect(tab.get_by_role("button", name="Confirm the import")).to_be_disabled()
    press(tab, "Read it again")
    expect(tab.locator("h2").first).to_have_text("1 to add, 2 skipped")
    tab.get_by_label("Skip line 4").uncheck()
    press(tab, "Read it again")
    press(tab, "Confirm the import")
    expect(tab.get_by_role("status")).to_contain_text("Skipped 1 row")
    assert lab.values() == [("COF-1", 400.5), ("COF-3", 700)]

    # The sheet comes again, longer and with its rows moved. What was said of it holds, and can be dropped.
    tab = send(write("runs.csv", "Which;;Said", "COF-4;90;", *rows))
    expect(tab.locator("h2").first).to_have_text("1 to add, 2 stored already, 1 skipped")
    expect(tab.get_by_label("column 2")).to_contain_text("✓ rate")
    tab.get_by_label("Forget the earlier answers").check()
    press(tab, "Read it again")
    expect(alert).to_contain_text("no column that is recognised as the result")


def test_names_are_taught_and_taken_back_without_losing_other_answers(lab, send):
    lab("name", "TDA", "the thiophene")  # A monomer's name is listed after any COF's.
    tab = send(write("a.csv", "id,rate,QC", "JW-7,400,ok", "JW-8,600,ok", "JW-9,800,ok", "COF-4,5,FAIL"))
    tab.get_by_label("“JW-7” means").fill("TAPB+Tp")
    tab.get_by_label("“JW-8” means").fill("TAPB+nothing")
    tab.get_by_label("“JW-9” means").fill("TAPB+BDA")
    tab.get_by_label("“FAIL” means").fill("rubbish")
    tab.get_by_label("Unit").fill("mmol/h/g")
    press(tab, "Remember these")
    expect(tab.get_by_role("status")).to_contain_text("JW-7 now means TAPB + Tp. JW-9 now means TAPB + BDA.")
    expect(tab.get_by_role("alert").first).to_contain_text('"rubbish" is not understood')
    expect(tab.get_by_label("“JW-8” means")).to_have_value("TAPB+nothing")
    expect(tab.locator("[aria-invalid]")).to_have_count(1)
    expect(tab.get_by_label("Unit")).to_have_value("mmol/h/g")
    tab.get_by_label("Unit").clear()
    tab.get_by_label("“FAIL” means").fill("skip")
    tab.get_by_label("“JW-8” means").fill("TAPT+Tp")
    press(tab, "Forget JW-7")
    expect(tab.get_by_role("status")).to_contain_text("JW-7 is forgotten. JW-8 now means TAPT + Tp.")
    tab.get_by_label("“JW-7” means").fill("TAPB+TFB")
    with next_page(tab):
        tab.keyboard.press("Enter")
    press(tab, "Confirm the import")
    assert lab.values() == [("COF-1", 400), ("COF-8", 600), ("COF-3", 800)]


def test_the_worksheets_that_are_read_are_ticked(lab, send):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, number in [("Round 1", 1), ("Round 2", 2), ("Old", 3)]:
        sheet = book.create_sheet(title)
        for row in (["id", "rate"], [f"COF-{number}", 100 * number], [f"COF-{number + 6}", 50]):
            sheet.append(row)
    book.save("book.xlsx")
    tab = send("book.xlsx")
    ticked = tab.locator("#worksheets label:has(:checked)")
    expect(ticked).to_have_text(["Round 1", "Round 2"])
    expect(tab.locator("#columns select")).to_have_count(2)
    tab.get_by_label("Skip line Round 2:3").check()
    press(tab, "Read it again")
    expect(tab.get_by_text("To read it, choose it under “Worksheets”")).to_be_visible()
    tab.get_by_label("Round 1", exact=True).uncheck()
    press(tab, "Read it again")
    expect(ticked).to_have_text(["Round 2"])
    press(tab, "Confirm the import")
    assert lab.values() == [("COF-2", 200)]


def test_an_inventory_is_sent_again_from_the_page_that_it_came_from(lab, send):
    tab = send(write("shelf.csv", "name,status", "TAPB,shelf", "acetone,shelf"), "settings/shelf")
    expect(tab.get_by_role("alert")).to_contain_text("ticking “Skip unknown chemicals”")
    expect(tab.get_by_role("link", name="send it again")).to_have_attribute("href", "/settings")
    tab.get_by_label("Skip line 3").check()
    press(tab, "Read it again")
    press(tab, "Confirm the import")
    expect(tab.get_by_role("status")).to_contain_text("1 monomer. Skipped 1 row.")
