"""A page is current or says that it is not, and the server keeps no more than it needs."""

import weakref
from contextlib import suppress
from pathlib import Path
from threading import Event, Timer, current_thread

import pytest
from browser import PATIENCE, visit
from playwright.sync_api import expect
from web.test_exploring_and_serving import opened

from coflab import Campaign
from coflab.errors import LabError
from coflab.loop.outputs.model_outputs import Query
from coflab.surrogate import ensemble
from coflab.web.site import FIRST_WAIT, Busy, Job, Jobs, Site


@pytest.fixture
def fitting(monkeypatch):
    """A model is fitted only while this event is set."""
    event, fit = Event(), ensemble.fit
    event.set()
    monkeypatch.setattr(ensemble, "fit", lambda *some, **more: event.wait(PATIENCE) and fit(*some, **more))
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
    expect(first).to_have_text("COF-10")
    expect(tab.get_by_role("status")).to_have_count(0)
    expect(tab.get_by_label("Name", exact=True)).to_have_value("half a na")
    assert tab.problems == []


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


def test_a_refused_form_keeps_what_was_typed_though_its_page_is_slow(lab, ana, monkeypatch):
    form = ana.open("/settings/tiers")
    lab("record", "COF-1", 500)  # The page has to be worked out afresh.
    run = Job.run
    monkeypatch.setattr(Job, "run", lambda job: Timer(2 * FIRST_WAIT, run, [job]).start())
    refused = form.send("tier", name="plate", cost="2")
    assert refused.status == 422 and refused.invalid == {"cost": "2"}


def finished(jobs, *given, **options):
    """Ask for a job until it is done, as a progress page does."""
    while True:
        with suppress(Busy):
            return jobs.finished(*given, **options).future


def test_heavy_jobs_take_turns_on_one_thread_and_a_light_one_waits_for_none():
    jobs, may_end, threads = Jobs(), Event(), []

    def heavy(_):
        may_end.wait(PATIENCE)
        threads.append(current_thread())

    for key in ("report", "batch"):
        with pytest.raises(Busy) as busy:
            jobs.finished(key, 1, None, heavy)
    assert busy.value.job.stage == ("Waiting for the model", None)
    assert finished(jobs, "list", 1, None, lambda _: len(threads), is_light=True).result() == 0
    may_end.set()
    assert threads == [jobs.waited_for(current_thread)] * 2


def test_an_old_ranking_is_freed_before_the_next_work_even_after_a_refusal(lab):
    site = Site(Path("lab.db").absolute())
    campaign = site.opened(site.path)
    search = weakref.ref(site.waited_for(campaign, site.candidate_search))
    with pytest.raises(LabError) as kept:
        site.waited_for(campaign, lambda campaign: site.candidate_search(campaign).page(Query(sort="luck")))
    assert site.is_ranked(campaign) and site.candidate_search(campaign) is search()
    campaign.record(1, 400)
    assert site.waited_for(campaign, lambda _: search()) is None and "luck" in kept.value.cause


def test_only_the_last_two_results_of_the_same_work_are_kept():
    jobs = Jobs()

    def result(revision, awaited):
        return finished(jobs, "work", revision, awaited, lambda _: revision).result()

    assert [result(revision, revision) for revision in (1, 2, 3)] == [1, 2, 3]
    assert [result(3, awaited) for awaited in (1, 2, 3)] == [3, 2, 3]
