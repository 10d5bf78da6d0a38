"""Search, a COF's page, a phone, a restart and TLS, in Chromium."""

import re
from pathlib import Path
from threading import Event
from urllib.parse import urlencode, urljoin
from zipfile import ZipFile

import openpyxl
import pytest
from bench import write
from browser import PATIENCE, PHONE, next_page, press, visit, watched
from playwright.sync_api import expect
from web.nginx import documented, nginx, reserved_port
from web.visitors import TOKEN, Visitor, command, in_process

from coflab.chem import catalogue
from coflab.loop.browse import candidate_search
from coflab.web.pages import settings

PHONE_FAULTS = (Path(__file__).parent / "phone_faults.js").read_text("utf-8")


def opened(browser, link, **options):
    tab = watched(browser, base_url=urljoin(link, "/"), **options)
    tab.goto(link.replace("/?", "/who?"))
    return tab


def test_search_takes_monomers_in_any_order_and_tells_an_id_from_a_published_name(built_in, link, browser):
    ana = Visitor(link)
    tapb_tfb = built_in.json("show", "TAPB+TFB")["id"]
    for typed in (
        "TAPB TFB", "tfb tapb", "TFB, TAPB", "TAPB-TFB", "TAPB–TFB COF", "TAPB/TFB", "TAPB_TFB",
        "TAPB and TFB (imine)", "TAPB 1,3,5-triformylbenzene",
        "benzene-1,3,5-tricarbaldehyde, 1,3,5-tris(4-aminophenyl)benzene",
        "1,3,5-Tris(4-aminophenyl) benzene 1,3,5-benzenetricarboxaldehyde",
    ):  # fmt: skip
        assert ana.open("/explore", q=typed).listed == [tapb_tfb], typed
    assert ana.open("/explore", q="TAPB nonesuch").listed == []
    assert ana.open("/explore", q="HHTP 1,4-BDBA").follow("Open HHTP + 1,4-BDBA").status == 200
    cof_300 = built_in.json("show", "tetrakis(4-aminophenyl)methane+terephthalaldehyde")["id"]
    assert set(ana.open("/explore", q="COF-300").listed) == {"COF-300", cof_300}

    tab = opened(browser, link)
    visit(tab, "/explore")
    tab.get_by_label("Name").fill("TAPB")
    tab.get_by_label("Substructure").fill("c1ccccc1N=Cc1cc(C=N)cc(C=N)c1")
    with next_page(tab):
        tab.keyboard.press("Enter")
    expect(tab.locator(".list")).to_contain_text("TAPB + TFB")
    assert not any("+ Tp\n" in row for row in tab.locator(".list td:first-child").all_inner_texts())

    visit(tab, f"/explore?{urlencode({'q': 'cof 5'})}")
    expect(tab.locator(".namesake")).to_contain_text("COF-5 is not the published COF-5")
    expect(tab.locator(".list")).to_contain_text("Not the published COF-5")
    press(tab, "The published one is")
    expect(tab.locator("h1")).to_have_text(built_in.json("show", "HHTP+1,4-BDBA")["id"])


def test_a_published_namesake_that_the_library_lacks_can_be_added(lab, ana):
    for name in catalogue.published_names():
        if re.fullmatch(r"COF-\d+", name):
            assert f"is not the published {name}" in ana.open("/explore", q=name).text
    page = ana.open("/explore", q="COF-5").follow("Open the published one")
    assert "Published as COF-5" in " ".join(page.texts("//th | //td"))
    page.send("cof")
    added = lab.json("show", "HHTP+1,4-BDBA")["id"]
    assert f"The published one is {added} here" in ana.open("/explore", q="COF-5").text


@pytest.fixture
def cycled(trained):
    """COF-10's sample JW-1 keeps 20% of its rate, and COF-2 gave less than could be detected."""
    for cycle, value in enumerate([6000, 3000, 1200], 1):
        trained("record", 10, value, "--sample", "JW-1", "--cycle", cycle)
    trained("record", 10, 5000, "--sample", "JW-2")
    trained("record", 2, "<50")
    trained("import", write("kept.csv", "id,retention (%)", "1,90", "3,85", "7,60", "8,40", "9,70"))
    trained("objectives", "add", "retention")
    return trained


def test_a_cofs_page_and_every_other_on_a_phone(cycled, link, browser):
    tab = opened(browser, link, **PHONE)
    visit(tab, "/cof?id=10")
    rate, retention = (tab.locator(".results tbody tr").nth(row).locator("td") for row in (0, 1))
    expect(rate).to_have_text([re.compile(r"\d–\d"), re.compile(r"5,500\s+mean of 2")])
    expect(retention).to_have_text([re.compile(r"\d–\d"), "20.0"])
    expect(tab.locator(".cycles b")).to_have_text(["6,000", "3,000", "1,200"])
    expect(tab.locator(".recycling")).to_contain_text(re.compile(r"kept 20(\.0)?% of its rate\s+by cycle 3"))
    expect(tab.locator(".samples th")).to_have_text(["JW-1", "JW-2"])
    assert "verdict" not in tab.locator("main").inner_text()
    with next_page(tab):
        tab.get_by_role("link", name="JW-2").tap()
    expect(tab.locator("h1")).to_contain_text("JW-2")
    visit(tab, "/cof?id=2")
    expect(rate.last).to_contain_text("<50")
    visit(tab, "/explore?q=COF-2")
    predicted, measured, _ = tab.locator(".list td.number").all_inner_texts()
    assert re.search(r"retention [\d.]+ \([\d.]+–[\d.]+\) %", predicted) and measured == "<50"

    cycled("pick", 11)
    faults = {}
    for address in (
        "/start", "/start/shelf", "/start/results", "/who", "/batch?n=2", "/bench", "/bench/entry?for=10",
        "/bench/sheet?as=page", "/history", "/record/13", "/import", "/explore?q=TDA", "/explore/front",
        "/cof?id=10", "/cof/why?id=10", "/monomer?monomer=TDA", "/new", "/progress", "/paper", "/nowhere",
        *(f"/settings/{part}" for part in settings.PARTS),
    ):  # fmt: skip
        visit(tab, address)
        if found := tab.evaluate(PHONE_FAULTS):
            faults[address] = found
    assert faults == {}
    tab.evaluate("""document.querySelector("main").innerHTML = `<p class="tiny">A <a href="/">new</a> page</p>
        <style>.tiny { font-size: 9px }</style>`""")
    assert tab.evaluate(PHONE_FAULTS) == []
    tab.evaluate("""document.querySelector("[href$='site.css']").disabled = true""")
    assert len(tab.evaluate(PHONE_FAULTS)) > 1


def test_a_cofs_name_changes_only_if_it_was_edited(lab, ana):
    def name():
        return lab.json("show", 1)["name"]

    lab("name", 1, "Blue")
    stale = ana.open("/cof", id=1)
    lab("name", 1, "Green")
    assert "Nothing was changed" in stale.send("name").text and name() == "Green"
    conflict = stale.send("name", name="Red")
    assert "named it 'Green'" in conflict.errors[0] and name() == "Green"
    renamed = conflict.send("name")
    assert name() == "Red"
    assert renamed.send("name", name="123").invalid == {"name": "123"}
    assert "earlier name, Green" in renamed.send("name", name="").text and name() == "Green"


def test_the_couples_are_judged_once_a_band_is_measured(lab, ana):
    assert "V at pH" not in ana.open("/cof", id=1).text and "verdict" not in lab("show", 1)
    lab("bands", 1, "--cb", "-0.9 V vs NHE", "--vb", "2.0 V vs NHE")
    assert "CB: can drive it" in ana.open("/cof", id=1).text and "can drive it" in lab("show", 1)


@pytest.fixture
def ranked(monkeypatch):
    """The list of candidates keeps its page waiting until this event is set."""
    event, rank = Event(), candidate_search.Ranking
    monkeypatch.setattr(candidate_search, "Ranking", lambda *given: event.wait(PATIENCE) and rank(*given))
    yield event
    event.set()


@pytest.fixture
def ports():
    with reserved_port() as first, reserved_port() as second:
        yield first, second


def test_a_waiting_page_outlasts_a_restart(lab, browser, ranked, ports):
    port, _ = ports
    with in_process(port=port) as link:
        tab = opened(browser, link)
        tab.goto("/explore")
        expect(tab.get_by_role("progressbar")).to_be_visible()
    expect(tab.locator("h1")).to_contain_text("coflab does not answer")
    ranked.set()
    with in_process(port=port, token="the-token-after-a-restart") as link:
        expect(tab.locator("h1")).to_have_text("coflab has a new link")
        tab.request.get(link)  # As another tab would, with the same cookies.
        expect(tab.locator(".list")).to_contain_text("COF-1")


def test_the_manuals_tls_set_up_behind_nginx(lab, browser, ranked, ports):
    # Chromium takes any name under localhost for the loopback address.
    outside, inside = ports
    options, config = documented("lab.localhost", outside, inside)
    book = openpyxl.Workbook()
    for row in (["id", "rate (µmol/h/g)"], ["COF-3", 320]):
        book.active.append(row)
    book.save("large.xlsx")
    with ZipFile("large.xlsx", "a") as archive:  # Past nginx's own limit of 1 MB.
        archive.writestr("xl/media/photo.bin", bytes(2_000_000))

    with nginx(config, outside):
        with command(*options, port=inside, LAB_TOKEN=TOKEN) as (link, _):
            assert link.startswith(f"https://lab.localhost:{outside}/?token=")
            tab = opened(browser, link, ignore_https_errors=True)
            tab.goto("/bench/entry?for=COF-1")
            tab.get_by_label("Your name", exact=True).fill("Ana")
            tab.locator("#entry-value").fill("410")
            with next_page(tab):
                tab.keyboard.press("Enter")
            expect(tab.get_by_role("status")).to_contain_text("410")
            tab.goto("/import")
            with next_page(tab):
                tab.get_by_label("A CSV file or a workbook").set_input_files("large.xlsx")
            press(tab, "Confirm the import")
            expect(tab.get_by_role("status")).to_contain_text("1 added")
            assert [cookie["secure"] for cookie in tab.context.cookies()] == [True, True, True]
            assert all(address.startswith(("https://lab.localhost", "data:")) for address in tab.requested)
            assert [(entry["value"], entry["by"]) for entry in lab.json("history")] == [
                (410, "Ana"),
                (320, "Ana"),
            ]
        with in_process(port=inside, hosts=["lab.localhost"]):
            tab.goto("/explore")
        # Only nginx's own error page answers now.
        expect(tab.locator("h1")).to_have_text("coflab does not answer")
        ranked.set()
        with in_process(port=inside, hosts=["lab.localhost"]):
            expect(tab.locator(".list")).to_contain_text("COF-1")
