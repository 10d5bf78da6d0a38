"""The figures and tables for a paper, and the report's properties. All values are made up."""

import re
import shutil
from contextlib import chdir
from io import BytesIO
from itertools import combinations
from pathlib import Path
from urllib.parse import urljoin
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from bench import Lab, write
from browser import chromium, watched
from matplotlib.text import Text
from playwright.sync_api import expect
from report.pages import Page, table
from report.studied import TIMES, studied
from web.visitors import Visitor, in_process

from coflab import Campaign
from coflab.loop.report_data import paper
from coflab.report.figures import sections
from coflab.report.figures.chart import Chart, styled
from coflab.report.html import paper_files
from coflab.report.paper import journal_style, tables

RATE = "rate (µmol h⁻¹ g⁻¹)"
FIGURES = ("time-course", "cycling", "aqy", "controls", "pxrd", "bands")
NASTY = "=<b>$x^$"


def skip_the_models_figures(patch):
    """Other tests draw those, and they take most of the time."""
    patch.setattr(
        sections, "charts_of", lambda _: {part: [] for part in ("front", "progress", "landscape", "why")}
    )
    patch.setattr("coflab.loop.report_data.assembly.chemical_map", lambda *_: "Tested elsewhere.")
    patch.setattr("coflab.loop.report_data.assembly._why_no_model", lambda _: "Tested elsewhere.")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A folder with the campaign, its report, and the figures of three of its COFs in `out`."""
    folder = tmp_path_factory.mktemp("paper")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        skip_the_models_figures(patch)
        studied()
        Lab()(
            "report", "--html", "report.html", "--figures", "out", "--cof", "TAPT+TDA", "--cof", 8, "--cof", 2
        )
    return folder


@pytest.fixture
def copy(written, empty, monkeypatch):
    """The `lab` command, on a copy of that campaign."""
    skip_the_models_figures(monkeypatch)
    shutil.copy(written / "lab.db", "lab.db")
    return empty


def rows_of(written, name, id):
    return [row for row in table(written / "out" / f"paper-{name}.csv") if row["id"] == id]


def caption_of(written, name):
    return next(
        row["caption"] for row in table(written / "out/captions.csv") if row["figure"] == f"paper-{name}"
    )


def texts_of(written, name):
    return " ".join(
        " ".join(ElementTree.parse(written / "out" / f"paper-{name}.svg").getroot().itertext()).split()
    )


def data_of(*ids):
    transactions = Campaign.open("lab.db").transactions
    snapshot = transactions.read()
    return paper.gather_paper(transactions, snapshot, paper.choose(snapshot, ids))


def test_each_figure_is_a_vector_file_of_one_column_whose_text_is_text(written):
    for name in FIGURES:
        svg, pdf = ((written / "out" / f"paper-{name}.{kind}").read_bytes() for kind in ("svg", "pdf"))
        assert b'width="234pt"' in svg and b"<image" not in svg and "COF-8" in texts_of(written, name)
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"/Subtype /Image" not in pdf
        assert "COF-8: TAPT + Tp" in caption_of(written, name)
        assert "SIMULATED" not in caption_of(written, name)


def test_the_time_course_is_per_gram_with_the_spread_of_its_runs(written):
    last = rows_of(written, "time-course", "COF-10")[-1]
    # 540, 600 and 660 µM in 25 mL are 13.5, 15 and 16.5 µmol, from 5 mg.
    assert [float(last[key]) for key in ("time (min)", "H2O2 (µmol g⁻¹)", "standard deviation", "n")] == (
        pytest.approx([60, 3000, 300, 3])
    )
    assert "standard deviation about the mean of n = 3" in caption_of(written, "time-course")


def test_other_conditions_are_named_wherever_they_are_drawn(written):
    assert "COF-8 (10% ethanol, 0.4 g/L)" in texts_of(written, "time-course")
    assert "COF-8 (10% methanol)" in texts_of(written, "cycling")
    assert "AQY (10% ethanol)" in texts_of(written, "aqy")
    assert all(
        "except where a label" in caption_of(written, name) for name in ("time-course", "cycling", "aqy")
    )


def test_the_controls_are_each_labelled_with_what_was_changed(written):
    found = {
        row["changed"]: (row["kind"], row["bound"] + row[RATE])
        for row in rows_of(written, "controls", "COF-10")
    }
    # The run at pH 3 is neither, and the one in ethanol does not borrow the loading of COF-8's.
    assert found == {
        "": ("standard", "2950.0"),
        "dark": ("control", "<5.0"),
        "no O2": ("control", "150.0"),
        "0.001 M benzoquinone": ("scavenger or agent", "600.0"),
        "10% ethanol": ("scavenger or agent", "7000.0"),
    }
    assert all(text in texts_of(written, "controls") for text in ("<5", "<2", "blank", "g-C3N4", "1 mM"))


def test_the_spectrum_is_behind_the_aqy_of_its_own_cof(written):
    spectrum = {
        float(row["wavelength (nm)"]): float(row["normalised absorption"])
        for row in rows_of(written, "aqy", "COF-10")
        if row["series"] == "absorption"
    }
    assert (spectrum[350], spectrum[520]) == pytest.approx((1, 0.5), abs=0.001)
    assert {row["series"] for row in rows_of(written, "aqy", "COF-8")} == {"AQY"}


def test_patterns_are_on_one_scale_over_their_idealised_models(written):
    def strongest(id, curve):
        rows = [row for row in rows_of(written, "pxrd", id) if row["curve"].startswith(curve)]
        return float(max(rows, key=lambda row: float(row["intensity"]))["2θ (°)"])

    # 9.0° with Co Kα is a spacing of 11.40 Å, which reflects Cu Kα at 7.75°.
    assert strongest("COF-2", "measured") == pytest.approx(7.75, abs=0.05)
    assert strongest("COF-2", "idealised model") == pytest.approx(5.7, abs=0.3)
    assert texts_of(written, "pxrd").count("idealised model") == 2
    assert "COF-2 was converted from Co Kα" in caption_of(written, "pxrd")
    assert caption_of(written, "pxrd").count("not shown to match") == 1
    none, matching, other = (row["first peak, 2θ (°)"] for row in table(written / "out/paper-cofs.csv"))
    assert (none, float(matching)) == ("–", pytest.approx(5.7, abs=0.02))
    assert other.startswith("7.7") and "idealised model" in other


def test_measured_and_estimated_bands_are_told_apart(written):
    (measured,), (estimated,) = (rows_of(written, "bands", id) for id in ("COF-10", "COF-8"))
    assert (float(measured["vb (V)"]), measured["cb origin"]) == (pytest.approx(1.7), "measured")
    assert estimated["cb origin"] == "estimated"
    assert re.findall(r"(≈?)\d\.\d\d eV", texts_of(written, "bands")) == ["", "≈", "≈"]


def test_the_table_has_a_row_for_each_cof_and_keeps_limits(written):
    best, second, poor = table(written / "out/paper-cofs.csv")
    # 2700, 3000, 3300 and 2800 deviate from 2950 by √(210,000 / 3) = 264.6.
    assert (best[RATE], best["n"], best["BET (m² g⁻¹)"], best["gap (eV)"]) == (
        "2950 ± 265",
        "4",
        "1200",
        "2.40",
    )
    assert best["AQY (%)"] == "4.5 ± 0.71 (420 nm; n = 2); 2 (500 nm); <0.1 (600 nm)"
    assert best["retention (%)"] == "90 (cycle 3)" and "120 °C" in best["recipe"]
    assert (second[RATE], second["recipe"]) == ("1500 ± 40", "not recorded")
    assert second["retention (%)"] == "<7 (cycle 3; 10% methanol)"  # 100 of 1600 is 6.25%.
    assert second["gap (eV)"].endswith("(estimated)") and poor[RATE] == "<50"


def test_the_literature_is_grouped_by_how_its_conditions_compare(written):
    rows = table(written / "out/paper-literature.csv")
    assert [(row["catalyst"], row[RATE], row["against the first row"].split(":")[0]) for row in rows] == [
        ("COF-10", "2950 ± 265 (n = 4)", "–"),
        ("COF-10", "7000", "different"),
        ("Made-up-1", "900", "same where stated"),
        ("Made-up-2", "8000", "different"),
        ("Made-up-3", "<400", "unknown"),
    ]
    assert [row["DOI"] for row in rows[2:]] == ["10.0000/made-up.1", "10.0000/made-up.2", "not given"]
    assert rows[2]["AQY (%)"] == "1.5 (420 nm)"


def test_the_report_lists_the_properties(written):
    properties = Page(written / "report.html")["properties"]
    assert all(
        text in properties for text in ("BET (m²/g)", "1200", "<0.1 (600 nm)", "9 (420 nm; 10% ethanol)")
    )


def test_slips_retractions_and_poor_samples_stay_out(copy):
    campaign = Campaign.open("lab.db")
    campaign.record(10, sample="B", pxrd="poorly crystalline", also={"BET": 90})
    campaign.retract(record=campaign.record(10, 2000)["record"])
    campaign.import_file(write("slip.csv", "id,rate", "10,2950000"))
    data = data_of(10)
    (row,) = tables.cofs(data).rows
    assert (row[RATE], row["BET (m² g⁻¹)"], data.unconfirmed) == ("2950 ± 265", "1200", 1)


def test_a_band_that_another_lab_measured_says_so(copy):
    copy("import", write("gaps.csv", "amine,aldehyde,band gap (eV)", "TAPT,Tp,2.2"), "--source", "others")
    assert tables.cofs(data_of(8)).rows[0]["gap (eV)"] == "2.20 (another lab)"


def test_the_default_is_the_best_four_and_any_that_were_studied(copy):
    copy("import", write("more.csv", "id,rate", "1,2000", "3,1900", "4,1800", "7,1700"))
    assert paper.choose(Campaign.open("lab.db").transactions.read(), []) == [10, 1, 3, 4, 8, 2]


def test_a_figure_with_no_data_is_left_out_and_an_old_one_removed(copy, written):
    shutil.copytree(written / "out", "out")
    campaign = Campaign.open("lab.db")
    found = campaign.report(figures="out", cofs="COF-2")["paper"]
    assert [cof["id"] for cof in found["cofs"]] == ["COF-2"]
    assert all(
        any(command in line for line in found["left_out"]) for command in ("lab cycles", "--times", "AQY")
    )
    assert sorted(path.name for path in Path("out").glob("*.svg")) == ["paper-controls.svg", "paper-pxrd.svg"]
    assert Page("out/paper.html").waiting >= {"paper-cycling", "paper-aqy", "paper-bands", "paper-literature"}
    write("out/paper-controls.svg", "retouched")
    assert "paper-controls.svg already exists" in copy.refused("report", "--figures", "out")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--figures", "out", "--cof", "nonesuch"], "nonesuch"),
        (["--figures", "out", "--cof", 5], "recorded nothing for COF-5"),
        (["--figures", "out", *(f"--cof={number}" for number in range(1, 14))], "at most 12"),
        (["--cof", 10], "--figures"),
        (["--figures", ".", "--html", "paper.html"], "another name"),
    ],
)
def test_a_bad_choice_is_refused_with_nothing_written(copy, options, said):
    assert said in copy.refused("report", *options)
    assert [path.name for path in Path().iterdir()] == ["lab.db"]


def test_eight_cofs_with_long_names_fit_a_page_and_no_text_overlaps(copy):
    campaign = Campaign.open("lab.db")
    numbers = [1, 3, 4, 7, 9, 14, 10, 8]
    for number in numbers[:6]:
        campaign.name(number, f"{NASTY} sulfone-bridged heptazine {number}")
        campaign.record(number, times=TIMES, made=[(5 + number) * time for time in TIMES], volume=25, mass=5)
        campaign.record_cycles(number, [2000 - 50 * cycle for cycle in range(2 + number)])
        campaign.record(number, "<5", light="dark")
        campaign.record(number, also={"AQY at 420 nm": number})
    data = data_of(*numbers)
    for draw in paper_files.FIGURES:
        with styled(journal_style.STYLE):
            chart = draw(data)
            assert isinstance(chart, Chart)
            chart.figure.draw_without_rendering()
            assert chart.figure.get_figheight() <= journal_style.PAGE_HEIGHT
            texts = drawn_texts(chart.figure)
        assert min(size for _, size, _ in texts) >= 7
        page = chart.figure.bbox.padded(1)
        assert [
            text for text, _, box in texts if not (page.contains(*box.min) and page.contains(*box.max))
        ] == []
        assert [(a[0], b[0]) for a, b in combinations(texts, 2) if a[2].overlaps(b[2])] == []


def drawn_texts(figure):
    """The words, size and box of each text that is really drawn, which leaves out ticks beyond the axes."""
    found = []
    draw = Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            found.append(
                (text.get_text(), text.get_fontsize(), text.get_window_extent(renderer).padded(-0.5))
            )

    figure.set_layout_engine("none")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", noting)
        figure.draw_without_rendering()
    return found


def test_the_page_gives_the_same_files_as_the_command(copy, written):
    with in_process() as link:
        page = Visitor(link).open("/progress").follow("For the paper")
        assert page.texts("//*[@id='paper-cofs']//td[1]") == ["COF-10", "COF-8", "COF-2"]
        assert page.follow("paper-aqy.pdf").body == (written / "out/paper-aqy.pdf").read_bytes()
        bundle = ZipFile(BytesIO(page.follow("Download them all").body))
        expected = {path.name: path.read_bytes() for path in (written / "out").glob("paper*")}
        assert {name: bundle.read(name) for name in bundle.namelist() if name != "captions.csv"} == expected
        assert page.send("paper", more="COF-5").invalid == {"more": "COF-5"}
        poor = page.send("paper", cof=[], more="TAPB+Tp")
        assert poor.texts("//*[@id='paper-cofs']//td[1]") == ["COF-2"]
        assert "in the form for a result" in poor.texts("//*[@id='paper-cycling']")[0]


def test_the_text_in_a_pages_chart_is_at_least_13_px_on_a_phone(copy):
    sizes = """() => echarts.getInstanceByDom(document.querySelector(".chart")).getZr().storage
        .getDisplayList(true).filter((part) => part.type === "tspan")
        .map((part) => parseFloat(part.style.font.match(/([\\d.]+)px/)[1]))"""
    with in_process() as link, chromium() as browser:
        tab = watched(browser, viewport={"width": 360, "height": 740})
        tab.goto(link.replace("/?", "/who?"))
        tab.goto(urljoin(link, "/progress"))
        expect(tab.locator(".chart canvas")).to_be_visible(timeout=60_000)
        assert min(tab.evaluate(sizes)) >= 13
