"""A sample's page and its corrections, by two people in Chromium. All values are made up."""

import pytest
from browser import PHONE, next_page, press, settle, watched
from playwright.sync_api import expect
from web.visitors import in_process


@pytest.fixture
def visit(lab, browser):
    """Opens a tab for a person at an address of this campaign."""
    tabs = []
    with in_process() as link:

        def opened(name, address, **options):
            tab = watched(browser, **options)
            tabs.append(tab)
            tab.goto(link.replace("?", "who?"))
            tab.get_by_label("Your name").fill(name)
            with next_page(tab):
                tab.keyboard.press("Enter")
            tab.goto(link.split("?")[0] + address)
            settle(tab)
            return tab

        yield opened
        for tab in tabs:
            assert [problem for problem in tab.problems if "status of 4" not in problem] == []
            tab.close()


def save(tab, button="Save the correction", **fields):
    for name, typed in fields.items():
        tab.locator(f"#amend-{name}").fill(typed)
    press(tab, button)


def tap(tab, role, name):
    with next_page(tab):
        tab.get_by_role(role, name=name).tap()


def stored(lab, *keys):
    return tuple(lab.json("history")[0][key] for key in keys)


def test_two_people_correct_one_record_and_lose_nothing(lab, visit):
    lab("record", 1, 100)
    ana, bo = visit("Ana", "record/1"), visit("Bo", "record/1", **PHONE)
    save(bo, value="12o")  # A refused form must not forget which version it was filled in from.
    save(ana, sample="A1", note="dried", cycle="2")
    save(bo, value="12p")
    save(bo, value="120")
    expect(bo.get_by_role("status")).to_contain_text("Ana has changed record 1 meanwhile: sample (none) → A1")
    assert stored(lab, "value", "sample", "note", "cycle") == (120, "A1", "dried", 2)

    for tab in (ana, bo):
        tab.goto(tab.url.split("sample?")[0] + "record/1")
    save(ana, value="130", note="dried twice", cycle="1")
    save(bo, value="140", note="wet", sample="B1")
    expect(bo.get_by_role("alert")).to_be_in_viewport()
    expect(bo.get_by_role("group", name="You both changed")).to_have_count(2)
    expect(bo.locator("#amend-cycle")).to_have_value("1")
    bo.get_by_label("Theirs: dried twice").check()
    save(bo)
    assert stored(lab, "value", "sample", "note", "cycle") == (140, "B1", "dried twice", 1)

    press(bo, "Correct record 1")
    expect(bo.locator("#amend-value")).to_have_value("140")
    expect(bo.locator("#amend-note")).to_have_value("dried twice")  # What was stored is no draft any more.
    expect(bo.locator(".restored")).to_have_count(0)
    lab("retract", 1, "--by", "Ana", "--reason", "lamp off")
    save(bo, value="150", reason="misread")
    expect(bo.get_by_role("alert")).to_contain_text("lamp off")
    expect(bo.locator("#amend-reason")).to_have_value("misread")
    assert lab.values() == []
    save(bo, "Bring it back")
    assert lab.values() == [("COF-1", 150)]


def test_a_raw_assay_from_its_entry_to_its_retraction_on_a_phone(lab, visit):
    tab = visit("Ana", "bench/entry?for=COF-1&sample=A1", **PHONE)
    tab.get_by_label("Raw assay").tap()
    for name, typed in {
        "times": "0 15 30 45 60",
        "made": "0 1000 200 300 400",
        "volume": "20",
        "mass": "50",
    }.items():
        tab.locator(f"#entry-{name}").fill(typed)
    rate, tick = tab.locator("#fit .value"), tab.get_by_label("Leave out reading 2")
    expect(rate).to_have_text("160")
    expect(tab.locator("#fit tr", has_text="off the line")).to_contain_text("1,000")
    tick.uncheck()
    expect(rate).to_have_text("16 ± 220")
    tab.locator("#entry-volume").fill("")
    expect(tab.locator("#fit")).to_contain_text("No line yet")
    tab.locator("#entry-volume").fill("200")
    expect(rate).to_have_text("160 ± 2,200")
    expect(tick).not_to_be_checked()
    tap(tab, "button", "Record it")
    tap(tab, "link", "Correct it")
    assert stored(lab, "value", "sample", "loading") == (160, "A1", 0.25)

    tick.check()
    expect(rate).to_have_text("1,600")
    save(tab, mass="40")
    assert stored(lab, "value", "loading") == (2000, 0.2)
    lab("record", 1, 1500, "--cycle", 2, "--sample", "A1", "--pxrd", "sharp peaks", "--recipe", "usual")
    lab("record", 1, "--also", "BET=850", "--sample", "a1")
    lab("bands", 1, "--cb", -0.5, "--gap", 2.4, "--reference", "NHE", "--sample", "A1")
    tab.reload()
    shown = {"synthesis": "120 °C", "rates": "40 mg", "cycles": "75.0% retained", "history": "mass 50 → 40"}
    for section, words in shown.items():
        expect(tab.locator(f"#{section}")).to_contain_text(words)
    expect(tab.locator("#rates canvas")).to_be_visible()
    for number, field, typed, section in [(4, "value", "950", "properties"), (5, "cb", "-0.7", "bands")]:
        tap(tab, "link", f"Correct record {number}")
        save(tab, **{field: typed})
        expect(tab.locator(f"#{section}")).to_contain_text(typed)

    tap(tab, "link", "Correct record 1")
    tab.get_by_label("Or withdraw it").fill("wrong vial")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    tab.get_by_label("cycle 2: 1500").check()
    tap(tab, "button", "Retract")
    expect(tab.get_by_role("status")).to_contain_text("still counted: crystalline")
    assert lab.values() == []


def test_a_failure_is_corrected_and_found_in_the_history(lab, visit):
    note = "The tube was opened early. " * 30 + "Ask Noor."
    lab("fail", 7, "--outcome", "amorphous", "--recipe", "dioxane, 90 °C", "--sample", "JW-4", "--note", note)
    lab("record", 1, 300)
    lab("record", 13, 400)
    tab = visit("Ana", "sample?id=COF-7&sample=JW-4")
    expect(tab.locator("#synthesis")).to_contain_text("90 °C")
    press(tab, "Correct record 1")
    tab.get_by_label("What happened?").select_option("mishap")
    save(tab, reason="the oven tripped")
    assert lab.json("show", 7)["state"] == "open"

    tab.goto(tab.url.split("sample?")[0] + "history")
    for words, count in {"oven": 1, "COF-1": 1, "TFB": 4, "jw-4": 2, "tapt+tfb": 2, "noor": 2}.items():
        tab.get_by_label("Find").fill(words)
        with next_page(tab):
            tab.keyboard.press("Enter")
        assert tab.locator(".changes td.when").count() == count, words
    expect(tab.locator(".changes")).to_contain_text(note)
    expect(tab.locator(".changes .chip")).to_have_text(["correction", "failed synthesis"])
    tab.get_by_label("Find").fill("correction")
    press(tab, "Search")
    expect(tab.locator(".changes .chip")).to_have_text(["correction"])
