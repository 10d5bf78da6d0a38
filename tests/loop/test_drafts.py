"""A preview is a draft of structures, which is stored as shown or not at all. All values are made up."""

import re

import pytest
from bench import dump, write

from coflab import Campaign, LabError
from coflab.chem.linkages import ROUTES
from coflab.loop.propose import propose
from coflab.loop.propose.drafts import StaleDraft

SHOWN = ["id", "title", "predicted", "low", "high", "reason", "score"]


def test_a_draft_is_stored_as_shown_whatever_was_named_meanwhile(trained):
    draft = Campaign.open("lab.db").propose(3, dry_run=True, model="gp")
    trained("name", "COF-1", "JW-7")
    stored = Campaign.open("lab.db").propose(3, model="gp", accept=draft.attrs["draft"])
    assert stored[SHOWN].equals(draft[SHOWN])
    assert [entry["predicted"] for entry in trained.json("status")["waiting"]] == draft["predicted"].tolist()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("record COF-2 900", "Bo recorded COF-2: 900"),
        ("propose --n 1 --keep COF-9", "Bo proposed round 1: COF-9"),
        ("stock set TAPB --status shelf", "Bo changed the stock: TAPB"),
        ("objectives add BET", "Bo changed the objective: BET"),
    ],
)
def test_the_command_says_who_changed_what(lab, words, said):
    (code,) = re.findall(r"--accept\s+(\S+)", lab("propose", "--n", 2, "--dry-run"))
    lab(*words.split(), "--by", "Bo")
    assert said in lab.refused("propose", "--n", 2, "--accept", code)


def test_other_limits_or_a_mangled_code_store_nothing(lab):
    (code,) = re.findall(r"--accept (\S+)", lab.run("propose", "--n", 2, "--dry-run", "--json").err)
    assert "not the batch that was previewed" in lab.refused("propose", "--n", 3, "--accept", code)
    for mangled in (code[:-1], ""):
        assert "not the code" in lab.refused("propose", "--n", 2, "--accept", mangled)
    assert len(lab.json("propose", "--n", 2, "--accept", f" {code.upper()} ")) == 2


def test_a_result_that_comes_while_the_batch_is_chosen_is_noticed(lab, monkeypatch):
    ana, bo = (Campaign.open("lab.db", user=name) for name in ("Ana", "Bo"))
    code, choose = ana.propose(2, dry_run=True).attrs["draft"], propose.choose
    monkeypatch.setattr(propose, "choose", lambda *given: bo.record("COF-2", 900) and choose(*given))
    with pytest.raises(StaleDraft, match="Bo recorded COF-2"):
        ana.propose(2, accept=code)
    assert ana.status()["rounds"] == 0


def test_a_cof_is_kept_by_its_structure_and_never_by_an_id_that_is_not_stored(trained):
    options = ["propose", "--n", 2, "--model", "gp", "--linkage", "amide"]
    before = dump()
    assert "not stored yet" in trained.refused(*options, "--keep", "COF-37")
    assert dump() == before
    kept, other = trained.json(*options, "--keep", "TAPT + TFB (thiazole)", "--without", "TMT + TFB")
    assert (kept["linkage"], other["linkage"]) == ("thiazole", "amide") and kept["predicted"] > 0
    assert trained.json("show", kept["id"])["title"] == "TAPT + TFB (thiazole)"


def test_the_structure_of_every_route_is_found_again_in_a_pool_that_lacks_it(built_in):
    pool = Campaign.open("lab.db").transactions.pool
    grown = pool.grown(pool.growing.with_linkages(ROUTES))
    examples = {block.route: block.first for block in grown.blocks.blocks}
    assert examples.keys() == ROUTES.keys()
    for number in examples.values():
        assert pool.naming.cof(grown.in_full(number)).identity == grown.spec(number).identity


def test_a_point_of_a_range_can_be_kept_or_left_out(empty):
    empty("init", "--pool", write("p.csv", "id,solvent", "w,water", "d,DMF"), "--range", "heat=20..80")
    (kept, _) = empty.json("propose", "--n", 2, "--keep", "d, heat=33.3", "--without", "w, heat=20")
    assert (kept["solvent"], kept["heat"]) == ("DMF", 33.3)
    assert empty.json("show", kept["id"])["heat"] == 33.3
    with pytest.raises(LabError, match="outside its range"):
        Campaign.open("lab.db").propose(1, keep=["d, heat=99"])


def test_a_result_that_comes_during_a_dry_run_is_learned_from(trained, monkeypatch):
    ana, bo = (Campaign.open("lab.db", user=name) for name in ("Ana", "Bo"))
    choose = propose.choose

    def interrupted(*given):
        monkeypatch.setattr(propose, "choose", choose)
        bo.record("COF-10", 6000)
        return choose(*given)

    monkeypatch.setattr(propose, "choose", interrupted)
    shown = ana.propose(2, dry_run=True)
    stored = bo.propose(2, accept=shown.attrs["draft"])
    assert stored["predicted"].tolist() == shown["predicted"].tolist()
