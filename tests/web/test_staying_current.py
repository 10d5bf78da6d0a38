"""A page is current or says that it is not, and the server keeps no more than it needs."""

from threading import Event

import pytest
from browser import chromium
from playwright.sync_api import expect
from web.test_exploring_and_serving import opened, visit

from coflab import Campaign
from coflab.surrogate import ensemble
from coflab.web.jobs import Jobs


@pytest.fixture
def browser():
    with chromium() as found:
        yield found


@pytest.fixture
def fitting(monkeypatch):
    """A model is fitted only while this event is set."""
    event, fit = Event(), ensemble.fit
    event.set()
    monkeypatch.setattr(ensemble, "fit", lambda *some, **more: event.wait(60) and fit(*some, **more))
    yield event
    event.set()


def test_the_old_list_gives_way_to_the_new_and_leaves_what_is_being_typed(trained, link, browser, fitting):
    tab = opened(browser, link)
    visit(tab, "/explore")
    first = tab.locator(".list td:first-child b a").first
    expect(first).not_to_have_text("COF-10")
    fitting.clear()
    trained("record", "COF-10", 6000)
    tab.goto("/explore")
    expect(tab.get_by_role("status")).to_contain_text("before the latest change")
    with tab.expect_response(lambda response: "at=" in response.url):
        tab.get_by_label("Name", exact=True).fill("half a na")
    expect(first).not_to_have_text("COF-10")
    fitting.set()
    expect(first).to_have_text("COF-10", timeout=30_000)
    expect(tab.get_by_role("status")).to_have_count(0)
    expect(tab.get_by_label("Name", exact=True)).to_have_value("half a na")
    assert tab.problems == []
    tab.close()


def test_a_page_that_was_overtaken_by_a_result_says_so(trained, ana):
    revision = Campaign.open("lab.db").transactions.revision
    ana.open("/cof", id=10)
    trained("record", "COF-10", 6000)
    overtaken = ana.open("/cof", id=10, at=revision)  # As a page that had been waiting asks.
    assert "6,000" not in overtaken.text and "may lack the latest" in overtaken.text
    current = overtaken.follow("Look again")
    assert "6,000" in current.text and "may lack the latest" not in current.text


def test_the_served_report_has_links_and_the_saved_one_has_commands(lab, ana):
    revision = Campaign.open("lab.db").transactions.revision
    served = ana.open("/report")
    assert not served.tree.xpath("//code[starts-with(., 'lab ')]") and "`" not in served.text
    assert (
        "Open the round on the Next batch page." in served.text
        and "Out of date" not in served.texts("//nav")[0]
    )
    assert served.tree.xpath("//*[@id='best']//a/@href") == ["/bench/entry"]
    saved = served.follow("Save the report")
    assert "lab propose --n 8" in saved.texts("//code") and not saved.tree.xpath(
        "//a[starts-with(@href, '/')]"
    )
    lab("record", "COF-1", 500)
    assert "Out of date" in ana.open("/report", at=revision).texts("//nav")[0]


def test_only_the_last_two_results_of_the_same_work_are_kept():
    jobs = Jobs()

    def result(revision, awaited):
        return jobs.finished("work", revision, awaited, lambda _: revision).future.result()

    assert [result(revision, revision) for revision in (1, 2, 3)] == [1, 2, 3]
    assert [result(3, awaited) for awaited in (1, 2, 3)] == [3, 2, 3]
