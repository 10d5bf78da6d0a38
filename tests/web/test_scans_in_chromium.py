"""A pattern and a spectrum on a sample's page, in Chromium. Both are simulated."""

from importlib.util import find_spec
from pathlib import Path

from browser import next_page, press, watched
from playwright.sync_api import expect
from scans import pattern, saved, spectrum
from web.visitors import in_process

DRAWN = "images => Promise.all(images.map(image => image.decode().then(() => image.naturalWidth > 0)))"


def test_from_a_dropped_file_to_a_grade_and_a_gap(lab, browser):
    Path("bad.xrdml").write_text("<xrdMeasurements>")
    with in_process() as link:
        tab = watched(browser, viewport={"width": 360, "height": 740})
        tab.goto(link)
        tab.goto(link.split("?")[0] + "sample?id=COF-26&sample=S1")

        def drop(section, path):
            with next_page(tab):
                tab.locator(f"#{section} input[type=file]").set_input_files(path)

        drop("pxrd", "bad.xrdml")
        expect(tab.get_by_role("alert")).to_contain_text(
            "bad.xrdml is damaged" if find_spec("geddes") else "geddes"
        )
        drop("pxrd", saved("co.xy", pattern((5.4, 4000, 0.5))))
        expect(tab.locator("#pxrd .big")).to_have_text("Other phase")
        tab.locator("#wavelength-1-wavelength").fill("Co")
        press(tab, "Use this wavelength")
        expect(tab.locator("#pxrd .big")).to_have_text("Match")
        press(tab, "Confirm, and grade the sample")
        expect(tab.locator("#synthesis")).to_contain_text("PXRD: crystalline")

        drop("uvvis", saved("drs.csv", spectrum(2.1), "nm,%R", "{},{}"))
        tab.get_by_label("Range to fit").fill("2,3-2,6")
        press(tab, "Fit it again")
        expect(tab.locator("#uvvis")).to_contain_text("Fitted from 2.3 to 2.6 eV, as you chose")
        press(tab, "Record the gap")
        expect(tab.locator("#bands")).to_contain_text("gap 2.1 eV")
        assert tab.locator("#pxrd img, #uvvis img").evaluate_all(DRAWN) == [True] * 2
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360

        press(tab, "Edit record 1")
        tab.locator("#retract-reason").fill("another powder")
        tab.get_by_role("checkbox", name="crystalline (record 2)").check()
        press(tab, "Retract")
        assert [problem for problem in tab.problems if "status of 422" not in problem] == []
    records = lab.json("show", 26)["records"]
    assert [(entry["kind"], entry["sample"]) for entry in records] == [("uvvis", "S1"), ("bands", "S1")]
