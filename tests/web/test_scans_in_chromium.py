"""A pattern and a spectrum on a sample's page, in Chromium. Both are simulated."""

from importlib.util import find_spec
from pathlib import Path

from browser import chromium, watched
from playwright.sync_api import expect
from scans import pattern, saved, spectrum
from web.visitors import in_process

expect.set_options(timeout=60_000)


def test_from_a_dropped_file_to_a_grade_and_a_gap(lab):
    Path("bad.xrdml").write_text("<xrdMeasurements>")
    with chromium() as browser, in_process() as link:
        tab = watched(browser, viewport={"width": 360, "height": 740})
        tab.set_default_timeout(60_000)
        tab.goto(link)
        tab.goto(link.split("?")[0] + "sample?id=COF-26&sample=S1")

        def drop(section, path):
            with tab.expect_navigation():
                tab.locator(f"#{section} input[type=file]").set_input_files(path)

        def press(name):
            with tab.expect_navigation():
                tab.get_by_role("button", name=name).click()

        drop("pxrd", "bad.xrdml")
        expect(tab.get_by_role("alert")).to_contain_text(
            "bad.xrdml is damaged" if find_spec("geddes") else "geddes"
        )
        drop("pxrd", saved("co.xy", pattern((5.4, 4000, 0.5))))
        expect(tab.locator("#pxrd .big")).to_have_text("Other phase")
        tab.locator("#wavelength-1-wavelength").fill("Co")
        press("Use this wavelength")
        expect(tab.locator("#pxrd .big")).to_have_text("Match")
        press("Confirm, and grade the sample")
        expect(tab.locator("#synthesis")).to_contain_text("PXRD: crystalline")

        drop("uvvis", saved("drs.csv", spectrum(2.1), "nm,%R", "{},{}"))
        tab.get_by_label("Range to fit").fill("2,3-2,6")
        press("Fit it again")
        expect(tab.locator("#uvvis")).to_contain_text("Fitted from 2.3 to 2.6 eV, as you chose")
        press("Record the gap")
        expect(tab.locator("#bands")).to_contain_text("gap 2.1 eV")
        assert (
            tab.locator("#pxrd img, #uvvis img").evaluate_all("all => all.map(img => img.naturalWidth > 0)")
            == [True] * 2
        )
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360

        tab.get_by_role("link", name="Edit record 1").click()
        tab.locator("#retract-reason").fill("another powder")
        tab.get_by_role("checkbox", name="crystalline (record 2)").check()
        press("Retract")
        assert [problem for problem in tab.problems if "status of 422" not in problem] == []
    records = lab.json("show", 26)["records"]
    assert [(entry["kind"], entry["sample"]) for entry in records] == [("uvvis", "S1"), ("bands", "S1")]
