"""The stored `Problem`, and nothing else, says what a campaign optimises. All values are made up."""

from dataclasses import replace

from bench import write_monomers

from coflab.db.rows import Objective
from coflab.pool.cofs import numbering


def test_a_library_can_be_searched_for_the_lowest_of_something_else(empty, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            numbering, "COFS", replace(numbering.COFS, objectives=(Objective("onset", "mV", False),))
        )
        empty("init", "--monomers", write_monomers())
    for number, value in {1: 30, 3: 25, 4: 28, 7: -40, 8: -55, 9: -35, 13: 20}.items():
        empty("record", number, value)
    status = empty.json("status")
    assert (status["unit"], status["maximize"], status["best"]["id"]) == ("mV", False, "COF-8")
    ranked = empty.json("screen", "--top", 99, "--model", "gp")
    assert ranked["top_monomers"]["amine"][0]["name"] == "TAPT"
    assert ranked["candidates"][0]["predicted"] < 0 < ranked["candidates"][-1]["predicted"]
