"""Drafts of a batch, Progress and the full report, in Chromium. All values are made up."""

from itertools import combinations
from pathlib import Path
from urllib.parse import urljoin

from bench import write
from browser import PHONE, next_page, press, settle, watched
from playwright.sync_api import expect
from web.visitors import Visitor, in_process

from coflab import Campaign
from coflab.report import descriptions
from coflab.report.figures import sections

CHART = "echarts.getInstanceByDom(document.querySelector('.chart'))"
# The box of every text that the chart drew, with the text.
TEXTS = f"""{CHART}.getZr().storage.getDisplayList(true)
.filter(shape => shape.type === "tspan").map(shape => {{
    const box = shape.getBoundingRect().clone();
    box.applyTransform(shape.getComputedTransform());
    return [shape.style.text, box.x, box.y, box.x + box.width, box.y + box.height];
}})"""


def visit(browser, link, address, name=None, **options):
    tab = watched(browser, **options)
    tab.goto(link.replace("?", "who?"))
    if name:
        tab.get_by_label("Your name").fill(name)
        with next_page(tab):
            tab.keyboard.press("Enter")
    tab.goto(urljoin(link, address))
    settle(tab)
    return tab


def titles(tab):
    expect(tab.locator(".made-of").first).to_be_visible()
    return tab.locator(".made-of").all_inner_texts()


def limit(tab, n=None, linkage=None):
    tab.locator("details.folded").evaluate("details => details.open = true")
    if n:
        tab.get_by_label("How many").fill(n)
    if linkage:
        tab.get_by_label("Linkage").select_option(linkage)
    press(tab, "Preview again")


def test_pins_and_swaps_go_by_structure_and_outlive_a_typo(lab, browser):
    with in_process() as link:
        tab = visit(browser, link, "/batch?n=3&linkage=thiazole")
        first, second, last = titles(tab)
        press(tab, f"Pin {last}")
        press(tab, f"Swap out {first}")
        assert titles(tab)[1:] == [second, last] and first not in titles(tab)
        press(tab, "New thiazole")
        expect(tab.get_by_role("row", name="Linkage and net")).to_contain_text("thiazole")
        tab.go_back()
        settle(tab)
        limit(tab, n="thre")
        expect(tab.get_by_label("How many")).to_have_attribute("aria-invalid", "true")
        expect(tab.locator("#adjusted")).to_contain_text("1 pinned and 1 swapped out")
        limit(tab, n="3", linkage="amide")
        assert titles(tab)[0] == last and all("(amide)" in title for title in titles(tab)[1:])
        expect(tab.get_by_role("button", name=f"Unpin {last}")).to_be_visible()
        shown = titles(tab)
        press(tab, "Accept these 3")
        assert [problem for problem in tab.problems if "status of 422" not in problem] == []
    assert [entry["title"] for entry in lab.json("status")["waiting"]] == shown


def test_a_late_accept_says_who_changed_what_and_keeps_the_draft(trained, browser):
    with in_process() as link:
        ana = visit(browser, link, "/batch?n=3", "Ana")
        bo = visit(browser, link, "/batch?n=1", "Bo", **PHONE)
        hers, (his,) = titles(ana), titles(bo)
        assert his == hers[0]
        press(ana, f"Pin {ana.locator('.card h3').last.inner_text()}")
        press(bo, "Accept these 1")
        press(ana, "Accept these 3")
        expect(ana.get_by_role("alert")).to_contain_text("Bo proposed round 1")
        expect(ana.locator("h1")).to_contain_text("Round 2")
        expect(ana.get_by_text("has left the batch")).to_contain_text(his)
        kept = titles(ana)
        assert kept[:2] == hers[1:] and his not in kept and ana.locator(".card.leads").count() == 1

        trained("record", "COF-1", 450, "--by", "Cy")
        press(ana, "Accept these 3")
        expect(ana.get_by_role("alert")).to_contain_text("Cy recorded COF-1: 450")
        assert titles(ana) == kept and trained.json("status")["rounds"] == 1
        shown = [float(text.replace(",", "")) for text in ana.locator(".expected b").all_inner_texts()]
        press(ana, "Accept these 3")
        expect(ana.get_by_role("status")).to_contain_text("Round 2 is open")
    stored = trained.json("report", "--round", 2)["rounds"][0]["entries"]
    assert [entry["title"] for entry in stored] == kept
    assert [float(f"{entry['predicted']:.3g}") for entry in stored] == shown


def test_a_pin_whose_monomer_is_not_stored_outlives_its_linkage(trained, ana):
    page, made_of = ana.open("/batch", n=1, linkage="vinylene"), "//p[@class='made-of']"
    assert "vinylene" in page.follow("New vinylene").text
    (key,) = page.tree.xpath("//button[@name='toggle']/@value")
    page = ana.open("/batch", n=2, pin=key)
    assert page.send("accept").texts(made_of) == page.texts(made_of)
    assert [entry["linkage"] for entry in trained.json("status")["waiting"]].count("vinylene") == 1


def test_a_draft_of_assays_or_of_points_is_checked_too(lab):
    lab("record", 1, 400, "--sample", "A")
    with in_process(is_shared=True) as link:
        page = Visitor(link).open("/batch/assays", assays=1)
        assert page.send("accept").invalid == {"who": ""}
        lab("record", 2, 900, "--by", "Bo")
        again = page.send("accept", who="Ana")
        assert again.status == 409 and "Bo recorded COF-2" in again.errors[0]
        assert again.send("accept").cards == again.cards == page.cards == ["COF-1"]
    Path("lab.db").unlink()
    lab("init", "--pool", write("p.csv", "solvent", "water", "DMF"), "--range", "heat=20..80")
    with in_process() as link:
        page, made_of = Visitor(link).open("/batch", n=3), "//p[@class='made-of']"
        assert page.follow("New point").status == 200
        lab("plan", 30)
        again = page.send("accept")
        assert again.status == 409 and again.send("accept").texts(made_of) == page.texts(made_of)


def test_progress_and_the_report_lead_with_what_meets_the_threshold(lab, browser, monkeypatch):
    no_figures = {part: [] for part in ("front", "progress", "landscape", "why")}
    monkeypatch.setattr(sections, "charts_of", lambda _: no_figures)
    monkeypatch.setattr("coflab.loop.report_data.assembly.chemical_map", lambda *_: "Tested elsewhere.")
    lab("objectives", "add", "retention", "--at-least", 80)
    lab("cycles", 8, 3000, 2850, 2700)
    lab("cycles", 10, 5600, 3000, 1120)
    lab("record", 9, "<3000")
    with in_process() as link:
        tab = visit(browser, link, "/bench/entry?for=COF-10")
        tab.locator("#entry-value").fill("5800")
        press(tab, "Record it")
        expect(tab.get_by_role("status")).to_contain_text("It has the highest rate so far (retention 20%")
        press(tab, "Progress")
        expect(tab.locator(".card", has_text="COF-9").locator(".value")).to_have_text("<3,000")
        expect(tab.locator(".chart canvas")).to_be_visible()
        series = {series["name"]: series["data"] for series in tab.evaluate(f"{CHART}.getOption().series")}
        drawn = [item["value"][:2] for item in series["measured"]]
        report = Campaign.open("lab.db").report().typed
        described = descriptions.progress(report.about, report.rounds, report.assays)
        assert drawn == [[spot.x, spot.y] for spot in described.series["measured"]]
        assert [y for _, y in drawn] == [5800, 5600, 3000]
        for onward in ("The full report", "Back to Progress", "The full report"):
            expect(tab.locator("#best .headline")).to_contain_text("COF-8")
            expect(tab.locator("#highest")).to_contain_text("Highest rate so far: COF-10")
            expect(tab.locator(".cycles").filter(has_text="20.0% retained")).to_contain_text("3: 1,120")
            press(tab, onward)
        expect(tab.locator("#answers")).to_be_visible()

        lab("record", 8, 3400)
        with tab.expect_download() as download:
            tab.get_by_role("link", name="Save the report").click()
        saved = Path(download.value.path()).read_text("utf-8")
        assert "3,200" not in saved and "Back to Progress" not in saved and "20.0% retained" in saved
        tab.reload()
        expect(tab.locator("#answers .headline")).to_contain_text("3,200")
        assert tab.problems == []


def test_the_fronts_labels_do_not_overlap_on_a_phone(lab, browser):
    rows = [f"COF-{at + 1},{10_000 + 90 * at * at},{99 - at * at / 2}" for at in range(10)]
    lab("import", write("a.csv", "id,rate,retention (%)", *rows))
    lab("objectives", "add", "retention")
    with in_process() as link:
        tab = visit(browser, link, "/explore/front", **PHONE)
        expect(tab.locator(".chart canvas")).to_be_visible()
        tab.wait_for_function(f"() => {TEXTS}.some(([text]) => text.startsWith('COF-'))")
        texts = tab.evaluate(TEXTS)
    assert sum(text.startswith("COF-") for text, *_ in texts) >= 3
    for (first, left, top, right, bottom), (second, *box) in combinations(texts, 2):
        assert min(right - box[0], box[2] - left, bottom - box[1], box[3] - top) <= 0, (first, second)
