"""One short demo, and its page in a real browser."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from bench import Lab, write, write_monomers
from browser import chromium, watched
from report.pages import Page, table

from coflab.loop.state.transactions import start
from coflab.pool.loading import library_draft

FIGURES = {
    *("progress", "predicted-against-measured", "intervals", "heat-map", "map", "mean-against-deviation"),
    *("shap-summary", "contributions-1", "contributions-2", "contributions-3", "bands", "trends"),
}
RATE = " (µmol h⁻¹ g⁻¹)"
# The centres of a figure's markers, as the browser drew them, with their colours.
MARKERS = """figure => [...figure.querySelectorAll("svg use, svg g > path")].flatMap(shape => {
    const box = shape.getBoundingClientRect(), fill = getComputedStyle(shape).fill;
    const marker = box.width > 4 && box.width < 14 && Math.abs(box.width - box.height) < 2;
    return marker ? [{x: box.x + box.width / 2, y: box.y + box.height / 2, fill}] : [];
})"""
BLUE, VERMILION, ORANGE, YELLOW = (
    "rgb(0, 114, 178)",
    "rgb(213, 94, 0)",
    "rgb(230, 159, 0)",
    "rgb(253, 231, 37)",
)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Run beside a real campaign that $LAB_DB names, and over an earlier demo."""
    folder, lab = tmp_path_factory.mktemp("demo"), Lab()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        lab("init", "--monomers", write_monomers())
        start(Path("demo.db"), library_draft([Path("monomers.csv")]), None, simulated=True)
        real = Path("lab.db").read_bytes()
        patch.setenv("LAB_DB", "lab.db")
        result = lab.json("demo", "--rounds", 2)
        lab("report", "--db", "demo.db", "--figures", "figures")

    def ask(*words):
        return lab.json(*words, "--db", folder / "demo.db")

    return SimpleNamespace(folder=folder, result=result, real=real, ask=ask, page=Page(folder / "demo.html"))


@pytest.fixture(scope="module")
def tab(demo):
    with chromium() as browser:
        page = watched(browser, viewport={"width": 1280, "height": 1000})
        page.goto((demo.folder / "demo.html").as_uri())
        yield page
        browser.close()


def place(row):
    return complex(float(row["t-SNE 1"]), float(row["t-SNE 2"]))


def in_view(tab, name):
    figure = tab.locator(f"#{name} .plot")
    figure.evaluate("plot => plot.scrollIntoView({block: 'center'})")
    return figure


def pointed_at(tab, x, y):
    tab.mouse.move(x, y)
    assert tab.is_visible("#tip")
    assert tab.problems == []
    return tab.inner_text("#tip .id")


def topmost(tab, name, colours):
    """Whom the hover names at the highest marker of these colours."""
    markers = [marker for marker in in_view(tab, name).evaluate(MARKERS) if marker["fill"] in colours]
    top = min(markers, key=lambda marker: marker["y"])
    return pointed_at(tab, top["x"], top["y"])


def test_the_demo_keeps_to_its_own_files(demo):
    assert (demo.folder / "lab.db").read_bytes() == demo.real
    assert {path.name for path in demo.folder.iterdir()} == {
        *("lab.db", "monomers.csv", "demo.db", "demo.html", "figures")
    }
    assert demo.result["written"] == ["demo.html", "demo.db"]
    status = demo.ask("status")
    assert (status["simulated"], status["library"], status["rounds"], status["pending"]) == (
        True,
        "built-in",
        3,
        8,
    )


def test_the_simulated_lab_has_a_failure_a_limit_and_noise(demo):
    entries = [entry for past in demo.result["rounds"][:2] for entry in past["entries"]]
    assert "failed" in {entry["outcome"] for entry in entries}
    assert ("<", 50) in {(entry["bound"], entry["value"]) for entry in entries}
    assert all(note.startswith("Simulated") for entry in entries for note in entry["notes"] or [""])
    repeated = next(entry["id"] for entry in entries if entry["count"] == 2)
    assert len({entry["value"] for entry in demo.ask("history", repeated)[:2]}) == 2


def test_the_demo_takes_no_real_result(demo, empty):
    assert "simulated campaign" in empty.refused("record", 343, 100, "--db", demo.folder / "demo.db")


def test_the_demo_replaces_nothing_else(empty):
    empty("init", "--monomers", write_monomers(), "--db", "demo.db")
    assert "not from an earlier demo" in empty.refused("demo")
    write("demo.db", "my notes")
    assert "not from an earlier demo" in empty.refused("demo")
    assert "is a file" in empty.refused("demo", "--folder", "monomers.csv")
    assert "from 1 to 30" in empty.refused("demo", "--rounds", 0)
    assert not Path("demo.html").exists()


def test_everything_says_that_it_is_simulated(demo):
    page, folder = demo.page, demo.folder / "figures"
    assert page.figures == FIGURES | {"front"}
    assert all("SIMULATED" in page[name] for name in page.figures)
    assert all("simulated" in part.partition("</caption>")[0] for part in page.source.split("<table>")[1:])
    assert page["methods"].startswith("Methods The data are simulated")
    for name in FIGURES | {"top-amines", "top-aldehydes"}:
        assert "SIMULATED" in (folder / f"{name}.svg").read_text("utf-8")
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert {row["simulated"] for row in table(folder / f"{name}.csv")} == {"yes"}


def test_what_is_for_a_paper_says_that_it_is_simulated(demo):
    folder = demo.folder / "figures"
    captions = [row for row in table(folder / "captions.csv") if row["figure"].startswith("paper-")]
    written = {row["figure"]: row["caption"] for row in captions if row["written"] == "yes"}
    assert {"paper-cycling", "paper-cofs"} <= written.keys()
    for name, caption in written.items():
        assert caption.startswith("SIMULATED")
        assert {row["simulated"] for row in table(folder / f"{name}.csv")} == {"yes"}
    assert all("SIMULATED" in path.read_text("utf-8") for path in folder.glob("paper-*.svg"))


def test_the_page_is_small_and_draws_each_molecule_once(demo):
    page = demo.page
    assert len(page.source.encode()) < 10_000_000
    ids = [attrs["id"] for _, attrs in page.tags if "id" in attrs and attrs["id"][0] == "m"]
    assert len(ids) == len(set(ids))
    assert len(page.named("symbol")) == sum(monomer["id"][0] in "AB" for monomer in demo.ask("monomers"))
    assert {row["scale"] for row in table(demo.folder / "figures" / "bands.csv")} == {"DFT"}
    assert "DFT scale" in page["bands"]


def test_the_map_puts_a_cof_beside_its_kin(demo):
    rows = table(demo.folder / "figures" / "map.csv")
    library = [row for row in rows if row["group"] == "library"]

    def has_kin(row):
        near = sorted(library, key=lambda other: abs(place(other) - place(row)))[:5]
        return any(set(row["made of"].split(" + ")) & set(other["made of"].split(" + ")) for other in near)

    kin = [has_kin(row) for row in rows if row["group"] != "library"]
    assert sum(kin) > len(kin) / 2  # By chance it would be one in ten.


def test_the_page_loads_cleanly_and_asks_for_nothing(demo, tab):
    assert tab.problems == []
    assert [url for url in tab.requested if not url.startswith("data:")] == [
        (demo.folder / "demo.html").as_uri()
    ]
    assert tab.evaluate("document.documentElement.scrollWidth") <= 1280
    assert tab.is_hidden("#tip")


def test_hovering_over_a_cell_names_its_cof_and_draws_its_monomers(demo, tab):
    cells = table(demo.folder / "figures" / "heat-map.csv")
    rows, columns = int(cells[-1]["row rank"]), int(cells[-1]["column rank"])
    box = in_view(tab, "heat-map").locator("image").first.bounding_box()
    for cell in (cells[0], cells[5000], cells[-1]):
        x = box["x"] + box["width"] * (int(cell["column rank"]) - 0.5) / columns
        y = box["y"] + box["height"] * (int(cell["row rank"]) - 0.5) / rows
        assert pointed_at(tab, x, y) == cell["id"]
    shown = demo.ask("show", cell["id"])
    assert tab.locator("#tip .molecules span").all_inner_texts() == shown["title"].split(" + ")
    assert [use.bounding_box()["width"] > 20 for use in tab.locator("#tip use").all()] == [True, True]
    tab.mouse.move(2, 500)
    assert tab.is_hidden("#tip")


def test_hovering_over_a_point_names_its_cof(demo, tab):
    status = demo.ask("status")
    rates = [entry for entry in demo.ask("history") if entry["kind"] == "rate" and entry["standard"]]
    predicted = [entry for entry in demo.result["rounds"][1]["entries"] if entry["value"]]
    spread = table(demo.folder / "figures" / "mean-against-deviation.csv")
    pending = [row for row in spread if row["state"] == "pending"]
    highest = {
        "progress": ([BLUE], max(rates, key=lambda entry: entry["value"])),
        "predicted-against-measured": ([BLUE, VERMILION], max(predicted, key=lambda entry: entry["value"])),
        "mean-against-deviation": ([ORANGE], max(pending, key=lambda row: float(row["deviation" + RATE]))),
        "trends": ([BLUE], status["best"]),
    }
    for name, (colours, expected) in highest.items():
        assert topmost(tab, name, colours) == expected["id"], name
    # On the map, close kin can share a pixel.
    places = {row["id"]: place(row) for row in table(demo.folder / "figures" / "map.csv")}
    apart = abs(places[topmost(tab, "map", [YELLOW])] - places[status["best"]["id"]])
    assert apart < 0.01 * max(map(abs, places.values()))


def test_every_printed_page_is_stamped(tab):
    stamp = tab.locator(".margin-stamp")
    assert stamp.is_hidden()
    tab.emulate_media(media="print")
    printed = stamp.is_visible(), stamp.evaluate("stamp => getComputedStyle(stamp).position")
    tab.emulate_media(media="screen")
    assert printed == (True, "fixed")  # Which print repeats on each page.
    assert "SIMULATED" in stamp.text_content()
