"""The built-in library stands in for a huge one, with the size from which it is searched turned down."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bench import write, write_monomers
from web.visitors import Visitor, in_process

from coflab import Campaign, limits
from coflab.acquisition import shortlist
from coflab.chem.monomers import read_monomer
from coflab.loop.predict import ranking
from coflab.loop.propose import selection
from coflab.pool.cofs import numbering

SEARCHED = "a better one may have been missed"


@pytest.fixture
def measured(built_in):
    """Made-up rates, in which what a monomer is worth depends on its partner."""
    random = np.random.default_rng(0)
    left, right = random.normal(size=(2, 30))
    rates = 500 * np.exp(np.outer(left, right + 0.5))
    lines = {f"A{a + 1}+B{b + 1},{rates[a, b]:.1f}" for a, b in random.integers(30, size=(40, 2))}
    built_in("import", write("r.csv", "id,rate", *sorted(lines)))
    return built_in


@pytest.fixture
def search(monkeypatch):
    def turn_on():
        monkeypatch.setattr(shortlist, "EXACT_UP_TO", 2000)
        monkeypatch.setattr(shortlist, "FEWEST_A_STEP", 600)
        monkeypatch.setattr(selection, "SEARCH_SHORTLIST", 300)
        monkeypatch.setattr(ranking, "HOPEFUL_MONOMERS", 30)

    return turn_on


def test_a_searched_screen_finds_the_exact_top_and_says_that_it_searched(measured, search):
    exact = measured.json("screen", "--top", 10)
    search()
    found = measured.json("screen", "--top", 10)
    assert [(one["exhaustive"], SEARCHED in str(one["notes"])) for one in (exact, found)] == [
        (True, False),
        (False, True),
    ]
    assert found["screened"] == exact["screened"] > 10_000
    pd.testing.assert_frame_equal(*(pd.DataFrame(one["candidates"]) for one in (found, exact)))
    for role, top in exact["top_monomers"].items():
        pd.testing.assert_frame_equal(pd.DataFrame(found["top_monomers"][role]), pd.DataFrame(top))


def test_a_written_screen_has_every_row_in_order(measured, search, monkeypatch):
    search()
    monkeypatch.setattr("coflab.loop.predict.ranking.CHUNK", 1000)
    found = measured.json("screen", "--substructure", "s", "--csv", "all.csv")
    table = pd.read_csv("all.csv")
    assert found["exhaustive"] and table["id"].nunique() == found["screened"] > 2000
    assert table["rank"].tolist() == list(range(1, len(table) + 1))
    assert table["predicted"].is_monotonic_decreasing


@pytest.mark.parametrize("limit", [{}, {"max_new_monomers": 1}])
def test_a_searched_batch_is_the_exact_one_and_says_that_it_searched(measured, search, limit):
    campaign = Campaign.open("lab.db")
    exact = campaign.propose(4, dry_run=True, **limit)
    search()
    found = campaign.propose(4, dry_run=True, **limit)
    assert found["id"].tolist() == exact["id"].tolist()
    assert [SEARCHED in str(one.attrs["notes"]) for one in (exact, found)] == [False, True]


def test_the_report_and_the_list_say_that_they_searched(measured, search):
    (best,) = measured.json("screen", "--top", 1)["candidates"]
    search()
    measured("report", "--html", "r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    for words in (SEARCHED, "Not every COF was scored", "picked from a sample", "estimated from a sample"):
        assert words in page
    with in_process() as link:
        listed = Visitor(link).open("/explore")
    assert listed.listed[0] == best["id"] and SEARCHED in listed.text


def test_a_long_list_read_ahead_gives_the_same_monomers_and_refusals(empty, monkeypatch):
    good = ["c1(N)c(Br)cc(N)c(I)c1", "C(=O)c1c(I)cc(C=O)c(Br)c1C=O"]
    fields = [astuple(read_monomer.__wrapped__(one)) for one in good]
    monkeypatch.setattr(numbering, "WORTH_WORKERS", 1)
    assert list(empty.bad_rows("init", "--monomers", write("m.csv", "smiles", *good, "Nc1ccccc1"))) == [4]
    monkeypatch.setattr("coflab.chem.monomers.in_canonical_order", None)
    assert [astuple(read_monomer.__wrapped__(one)) for one in good] == fields


def test_too_many_pairs_are_refused_before_the_monomers_are_read(empty, monkeypatch):
    monkeypatch.setattr(limits, "CANDIDATES", 35)
    monkeypatch.setattr(numbering, "new_monomer", None)
    assert "limit of 35" in empty.refused("init", "--monomers", write_monomers())
    assert not Path("lab.db").exists()


def test_a_library_at_the_limit_is_taken_and_its_monomers_are_not_counted_twice(empty, monkeypatch):
    monkeypatch.setattr(limits, "CANDIDATES", 36)
    empty("init", "--monomers", write_monomers())
    empty("monomers", "add", "--file", "monomers.csv")
    assert "limit of 36" in empty.refused("monomers", "add", "Nc1cccc(N)c1")
    assert empty.json("status")["candidates"] == 36
