"""Several people, and the command line, at one campaign."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from threading import Barrier, Event

from bench import FRAMEWORKS, dump
from web.visitors import Visitor, command

from coflab.loop.propose import propose
from coflab.loop.state.transactions import start
from coflab.pool.loading import library_draft
from coflab.surrogate import ensemble


def test_a_form_that_is_sent_twice_is_stored_once(lab, ana):
    page = ana.entry("COF-1")
    with ThreadPoolExecutor(4) as clicks:
        seen = [*clicks.map(lambda _: page.send("entry", value=500, replicate=1), range(4))]
    assert [page.status for page in seen] == [200] * 4
    assert lab.values() == [("COF-1", 500)]


def test_a_form_that_is_gone_back_to_and_changed_is_stored_too(lab, ana):
    page = ana.open("/bench/entry")
    page.send("entry", id="COF-1", value=500)
    page.send("entry", id="COF-2", value=600)
    assert lab.values() == [("COF-1", 500), ("COF-2", 600)]


def test_a_batch_is_accepted_once_and_as_it_was_shown(trained, ana):
    page, theirs = ana.open("/batch", n=3), Visitor(ana.link, "Bo").open("/batch", n=3)
    assert page.send("accept").cards == page.send("accept").cards == page.cards
    assert theirs.send("accept").status == 409
    assert trained.json("status")["rounds"] == 1


def test_a_batch_whose_ids_may_have_moved_is_not_accepted(trained, ana):
    page = ana.open("/batch", linkage="thiazole")
    trained("monomers", "add", "Nc1cc(F)c(N)cc1")
    assert page.send("accept").status == 409


def test_the_second_of_two_editors_gets_a_conflict(lab, ana):
    lab("record", "COF-1", 100)
    hers, his = ana.open("/record/1"), Visitor(ana.link, "Bo").open("/record/1")
    hers.send("amend", value=110)
    assert his.send("retract", reason="a slip").status == 409
    seen = his.send("amend", value=120)
    assert seen.status == 409 and "Ana" in seen.errors[0] and "110" in seen.errors[0]
    assert lab.values() == [("COF-1", 110)]
    assert seen.send("amend").texts("//main//tr/td[2]")[1:] == ["Ana", "Bo"]
    assert lab.values() == [("COF-1", 120)]


def test_claims_are_shared_with_the_command_line(lab, ana, monkeypatch):
    first, second = (pick["id"] for pick in lab.json("propose", "--n", 2))
    stale = ana.open("/bench")
    monkeypatch.setenv("LAB_USER", "Bo")
    lab("claim", first)
    assert stale.send("claim", 0).status == 409
    assert stale.send("claim", 1).texts("//article/header/span") == ["Bo", "Ana"]
    assert ana.open("/bench").follow("Mine").cards == [second]
    assert "Ana" in lab.refused("claim", second)


def test_the_model_is_kept_until_the_data_changes(trained, ana, monkeypatch):
    fits, fit = [], ensemble.fit
    monkeypatch.setattr(ensemble, "fit", lambda *some, **more: fits.append(1) or fit(*some, **more))
    for address in ("/batch", "/batch?n=3", "/explore", "/cof?id=10", "/explore/heat-map"):
        ana.open(address)
    assert len(fits) == 1
    trained("record", "COF-10", 6000)
    assert ana.open("/explore").listed[0] == "COF-10" not in ana.open("/batch").cards
    assert len(fits) == 2


def test_slow_work_shows_its_progress_and_holds_up_no_record(trained, ana, monkeypatch):
    go, choose = Event(), propose.choose
    monkeypatch.setattr(propose, "choose", lambda *some: go.wait(60) and choose(*some))
    waiting = ana.ask("/batch")
    assert waiting.status == 202 and waiting.tree.xpath("//progress")
    assert Visitor(ana.link, "Bo").entry("COF-2").send("entry", value=600).status == 200
    polled = ana.ask(waiting.tree.xpath("//@hx-get")[0])
    go.set()
    assert "at=" in polled.url and polled.tree.xpath("//a[.='Look again']/@href") == ["/batch?"]
    assert len(waiting.follow("Look again").cards) == 8


def test_the_list_stays_in_use_and_says_so_while_it_is_ranked_afresh(trained, ana, monkeypatch):
    before, go, fit = ana.open("/explore").listed, Event(), ensemble.fit
    monkeypatch.setattr(ensemble, "fit", lambda *some, **more: go.wait(60) and fit(*some, **more))
    trained("record", "COF-10", 50)
    meanwhile = ana.ask("/explore")
    assert meanwhile.listed == before and meanwhile.texts("//*[@role='status']")
    go.set()
    ana.open("/explore/heat-map")
    assert ana.open("/explore").listed != before


def test_twenty_people_at_once_lose_nothing_and_nor_does_a_kill(lab):
    ids, gate, acknowledged, enough = sorted(FRAMEWORKS)[:20], Barrier(20), [], Event()

    def record(number):
        visitor = Visitor(link, f"student {number}")
        page = visitor.entry(f"COF-{number}")
        gate.wait()
        with suppress(OSError, HTTPException):
            for value in range(100, 200):
                assert page.send("entry", value=value).status == 200
                acknowledged.append((f"COF-{number}", value, f"student {number}"))
                if len({id for id, *_ in acknowledged}) == 20:
                    enough.set()

    with command() as (link, process), ThreadPoolExecutor(20) as people:
        assert link.startswith("http://127.0.0.1:")
        work = [people.submit(record, number) for number in ids]
        assert enough.wait(90)
        process.kill()
    assert [task.result() for task in work] == [None] * 20
    stored = [(entry["id"], entry["value"], entry["by"]) for entry in lab.json("history")]
    assert set(acknowledged) <= set(stored) and len(set(stored)) == len(stored) <= len(acknowledged) + 20


def test_a_form_from_the_demo_never_reaches_the_real_campaign(lab, ana):
    start(Path("demo.db"), library_draft([Path("monomers.csv")]), None, simulated=True)
    before, demo = dump(), ana.open("/start").send("demo")
    page = ana.entry("COF-1")
    assert page.texts("//title")[0].startswith("SIMULATED") and page.send("entry", value=5).status == 422
    assert "SIMULATED" not in demo.send("leave").texts("//title")[0]
    assert page.send("entry", value=5).status == 409
    assert dump() == before
