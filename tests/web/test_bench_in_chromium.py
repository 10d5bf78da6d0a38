"""The bench and the entry form, where nothing that is typed may be lost. All rates are made up."""

import pytest
from browser import PHONE, held, next_page, press, settle, watched
from playwright.sync_api import expect
from web.visitors import Visitor, in_process

READINGS = {"times": "0 30 60", "made": "0 50 100", "volume": "20", "mass": "5"}


@pytest.fixture
def tab(lab, link, browser):
    """Ana's phone."""
    page = watched(browser, base_url=link, permissions=["clipboard-read", "clipboard-write"], **PHONE)
    page.goto(link.replace("?", "who?"))
    page.get_by_label("Your name").fill("Ana")
    press(page, "Save")
    yield page
    page.close()  # Before its server stops, or it would report the requests that were cut off.
    assert [problem for problem in page.problems if "Failed to load resource" not in problem] == []


def paste(tab, field, text):
    tab.evaluate("text => navigator.clipboard.writeText(text)", text)
    tab.locator(f"#entry-{field}").clear()
    tab.keyboard.press("Control+V")


def test_what_is_typed_lasts_until_it_is_stored(lab, tab):
    def holds(typed):
        for name, value in typed.items():
            expect(tab.locator(f"#entry-{name}")).to_have_value(value)
            expect(tab.locator(f"#entry-{name}")).to_be_visible()

    typed = READINGS | {"recipe": "MeCN, RT, 3 d", "cycle": "x"}
    tab.goto("/bench/entry?for=COF-1")
    tab.get_by_label("Raw assay").tap()
    tab.get_by_text("other properties and notes").tap()
    for name, value in typed.items():
        tab.locator(f"#entry-{name}").fill(value)
    tab.reload()
    settle(tab)
    holds(typed)
    expect(tab.locator(".restored")).to_contain_text("not stored yet")
    expect(tab.locator("#fit")).to_contain_text("400")

    tab.goto("/bench/entry?for=COF-2")
    expect(tab.get_by_label("Raw assay")).not_to_be_checked()
    tab.go_back()
    holds(typed)

    expect(tab.locator("#fit canvas")).to_be_visible()
    tab.context.set_offline(offline=True)
    with tab.expect_event("requestfailed"):
        tab.get_by_role("button", name="Record it").click()
    tab.wait_for_url("chrome-error://*/")
    tab.context.set_offline(offline=False)
    tab.goto("/bench/entry?for=COF-1")
    holds(typed)

    press(tab, "Record it")
    expect(tab.locator("#entry-cycle[aria-invalid]")).to_be_visible()
    tab.locator("#entry-cycle").fill("")
    tab.locator("#entry-mass").fill("4")
    tab.goto("/bench/entry?for=COF-1")
    holds(typed | {"mass": "4", "cycle": ""})
    press(tab, "Record it")
    expect(tab.get_by_role("status")).to_contain_text("500")
    tab.go_back()
    expect(tab.locator("#entry-times")).to_have_value("")
    assert tab.evaluate("localStorage.length") == 0
    assert lab.values() == [("COF-1", pytest.approx(500))]


def test_what_is_typed_before_the_scripts_have_loaded_is_fitted_and_kept(lab, tab):
    with held(tab, "**/static/site.js"):
        tab.goto("/bench/entry?for=COF-1", wait_until="commit")
        tab.get_by_label("Raw assay").tap()
        for name, value in READINGS.items():
            tab.locator(f"#entry-{name}").fill(value)
    expect(tab.locator("#fit .value")).to_have_text("400")
    tab.reload()
    expect(tab.locator("#entry-made")).to_have_value(READINGS["made"])


def test_a_late_line_does_not_undo_a_tick(lab, tab):
    tab.goto("/bench/entry?for=COF-1")
    tab.get_by_label("Raw assay").tap()
    for name, value in (READINGS | {"times": "0 30 60 90", "made": "0 50 100 160"}).items():
        tab.locator(f"#entry-{name}").fill(value)
    expect(tick := tab.locator("[name=leave_out][value='4']")).not_to_be_checked()
    with held(tab, "**/bench/fit") as wait_until_asked:
        tab.locator("#entry-mass").fill("4")
        wait_until_asked()
        tick.check()
    expect(tab.locator("#fit .value")).to_have_text("500")
    expect(tick).to_be_checked()


def test_a_new_browser_is_told_whose_name_signs_its_changes(lab, link, browser, monkeypatch):
    monkeypatch.setenv("LAB_USER", "labpc")
    tab = watched(browser, base_url=link, **PHONE)
    tab.goto(link.replace("?", "history?"))
    expect(tab.locator(".signing")).to_be_hidden()  # This page changes nothing.
    tab.goto("/bench/entry?for=COF-1")
    expect(tab.get_by_text("Your changes are signed “labpc”")).to_be_in_viewport()
    tab.locator("#entry-value").fill("700")
    press(tab, "Sign as yourself")
    tab.get_by_label("Your name").fill("Bo")
    press(tab, "Save")
    expect(tab.locator("#entry-value")).to_have_value("700")
    expect(tab.locator(".signing")).to_have_count(0)
    press(tab, "Record it")
    assert [(entry["value"], entry["by"]) for entry in lab.json("history")] == [(700, "Bo")]


@pytest.mark.parametrize(
    "back", ["//localhost:9/", "/\\localhost:9/", "/\t/localhost:9/", "http://localhost:9/"]
)
def test_giving_a_name_leads_back_only_to_this_site(lab, ana, back):
    assert ana.open("/who", back=back).send("who", who="Bo").url == ana.link.partition("?")[0]


def test_any_form_keeps_a_draft_and_says_what_changed_under_it(lab, tab):
    tab.goto("/settings/plan")
    tab.get_by_label("Experiments in all").fill("40")
    lab("plan", 60)
    tab.reload()
    settle(tab)
    expect(tab.get_by_label("Experiments in all")).to_have_value("40")
    expect(tab.locator(".restored")).to_contain_text("changed to “60”")
    tab.get_by_role("button", name="Discard it").tap()
    expect(tab.get_by_label("Experiments in all")).to_have_value("60")
    assert tab.evaluate("localStorage.length") == 0


def test_a_reading_that_was_left_out_stays_out_after_a_reload(lab, tab):
    tab.goto("/bench/entry?for=COF-1&sample=A")
    tab.locator("#entry-sample").fill("B")
    tab.get_by_label("Raw assay").tap()
    paste(tab, "times", "0\n30\n60\n90\n")
    paste(tab, "made", "0\t50\t100\t160")
    tab.locator("#entry-volume").fill("20")
    tab.locator("#entry-mass").fill("5")
    tab.locator("[name=leave_out][value='4']").check()
    tab.reload()
    settle(tab)
    expect(tab.locator("[name=leave_out][value='4']")).to_be_checked()
    press(tab, "Record it")
    assert [(entry["sample"], entry["value"]) for entry in lab.json("history")] == [("B", pytest.approx(400))]


def test_two_tabs_never_mix_their_results(lab, tab):
    tab.goto("/bench/entry")
    with tab.expect_popup() as opened:
        tab.evaluate("open('/bench/entry')")
    opened.value.wait_for_load_state()
    tab.locator("#entry-id").fill("COF-1")
    opened.value.locator("#entry-id").fill("COF-2")
    tab.locator("#entry-value").fill("700")
    tab.reload()
    settle(tab)
    expect(tab.locator("#entry-value")).to_have_value("700")
    expect(tab.locator("#entry-id")).to_have_value("COF-1")


def test_pasted_cycles_keep_their_recipe_and_a_hidden_value_is_asked_about(lab, tab):
    tab.goto("/bench/entry?for=COF-1")
    tab.locator("#entry-value").fill("999")
    tab.get_by_text("other properties and notes").tap()
    tab.locator("#entry-recipe").fill("MeCN, RT, 3 d")
    tab.locator("#entry-pxrd").select_option("crystalline")
    tab.get_by_label("Recycling run").tap()
    expect(tab.locator("#entry-recipe")).to_be_visible()
    tab.locator("#entry-cycles").fill("1 500 1 480 1 390")
    press(tab, "Record it")
    expect(tab.get_by_role("alert")).to_contain_text('the value "999"')
    tab.get_by_label("Store it without").check()
    press(tab, "Record it")
    expect(tab.get_by_role("alert")).to_contain_text("3 or 6 numbers")
    paste(tab, "cycles", "1\t500\n2\t480\n")
    press(tab, "Record it")
    expect(tab.get_by_role("alert")).to_contain_text("one column")
    assert lab.values() == []
    paste(tab, "cycles", "1 500\r\n1 480\r\n1 390\r\n")
    press(tab, "Record it")
    assert lab.values() == [("COF-1", 1500), ("COF-1", 1480), ("COF-1", 1390)]
    (made,) = lab.json("history", "--properties")
    assert (made["recipe"]["solvents"], made["grade"]) == ("acetonitrile", "crystalline")


def test_a_failure_stays_on_the_bench_and_leads_to_other_recipes(lab, tab):
    lab("pick", 7)
    tab.goto("/bench/entry?for=COF-7")
    tab.get_by_label("It failed").tap()
    tab.get_by_label("What happened?").select_option("amorphous")
    tab.get_by_text("other properties and notes").tap()
    tab.locator("#entry-recipe").fill("THF, 60 °C")
    press(tab, "Record it")
    expect(tab.locator("#next-try")).to_contain_text("amorphous; made by THF, 60 °C")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    with next_page(tab):
        tab.get_by_role("link", name="Not now").tap()
    expect(tab.locator("#setbacks .card")).to_contain_text("THF, 60 °C")
    with next_page(tab):
        tab.get_by_role("link", name="Other recipes: COF-7").tap()
    expect(recipes := tab.locator("#next-try p > b")).to_have_count(4)
    offered = recipes.all_inner_texts()
    press(tab, "Put 4 recipes on the bench")
    expect(tab.locator(".card")).to_contain_text(offered)


def test_anothers_work_is_asked_about_on_its_own_card(lab, tab):
    for number in (7, 8):
        lab("pick", number)
    tab.goto("/bench")
    lab("claim", 7, 8, "--by", "Bo")
    card = tab.locator(".card", has_text="COF-8")
    press(card, "Claim")
    expect(tab.get_by_role("alert")).to_have_count(1)
    expect(card.get_by_role("alert")).to_contain_text("Bo has claimed COF-8")
    expect(card.get_by_role("alert")).to_be_in_viewport()
    lab("claim", 8, "--by", "Cy", "--force")
    press(card, "Yes, take it over")
    expect(card.get_by_role("alert")).to_contain_text("Cy has claimed COF-8")
    press(card, "Yes, take it over")
    tab.goto("/bench/entry?for=COF-7")
    press(tab, "Cancel all")
    expect(tab.get_by_role("alert")).to_contain_text("Bo has claimed COF-7")
    assert lab.json("status")["owners"] == {"COF-7": "Bo", "COF-8": "Ana"}
    press(tab, "Yes, cancel it")
    assert lab.json("status")["pending"] == 1


def test_only_a_stored_form_is_said_to_be_stored(lab, ana):
    stored = ana.entry("COF-1").send("entry", kind="limit", limit="≤ 50", pxrd="amorphous")
    assert "<50" in stored.text and "Put 4 recipes" in stored.text
    with in_process() as restarted:
        visitor = Visitor(restarted)
        said = visitor.open("/bench?" + stored.url.partition("?")[2]).texts("//*[@role='status']")
        assert said == ["Stored."]
        assert visitor.open("/bench", done="x").texts("//*[@role='status']") == []
    assert "<50" in ana.entry("COF-1").text


@pytest.mark.parametrize("typed", [{"pxrd": "crystalline"}, {"gas": "air"}, {"times": "0 30"}])
def test_a_failure_drops_nothing_in_silence(lab, ana, typed):
    asked = ana.entry("COF-1").send("entry", kind="failure", outcome="no solid", **typed)
    assert all(value in asked.errors[0] for value in typed.values())
    assert lab.json("status")["failed"] == 0


def test_a_pasted_row_keeps_its_empty_first_cell(lab, tab):
    tab.goto("/bench/entry?for=COF-1")
    tab.get_by_label("Recycling run", exact=True).tap()
    paste(tab, "cycles", "\t900\t800\r\n")
    press(tab, "Record it")
    expect(tab.get_by_role("alert")).to_contain_text("Cycle 1 has no rate")
    assert lab.values() == []
