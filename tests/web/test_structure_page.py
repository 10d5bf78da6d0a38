"""The structure on a COF's page, in Chromium."""

import gemmi
from browser import visit, watched
from playwright.sync_api import expect


def test_the_structure_loads_turns_and_downloads(lab, link, browser):
    lab("propose", "--n", "1", "--keep", "Pa+Tp")
    home = link.split("?")[0]
    tab = watched(browser)
    tab.goto(link)
    visit(tab, home + "cof?id=Pa%2BTp")
    panel = tab.locator("#structure")
    expect(panel).to_contain_text("hcb, AA stacking")
    panel.get_by_role("button", name="Staggered").click()
    expect(panel).to_contain_text("hcb, AB stacking")
    for picture in panel.locator("img").all():
        assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300
    with tab.expect_download() as download:
        panel.get_by_role("link", name="Download the CIF").click()
    assert download.value.suggested_filename == "COF-26_hcb_AB.cif"
    assert len(gemmi.read_small_structure(str(download.value.path())).sites) == 144
    visit(tab, home + "cof?id=TAM%2BBDA")
    expect(panel).to_contain_text("three-dimensional")
    visit(tab, home + "explore?min_pore=2,8")
    expect(tab.locator(".list")).to_contain_text("TAPB")
    expect(tab.locator(".list")).not_to_contain_text("TFB")
    assert tab.problems == []
