"""Rounds, and what may be proposed."""

import json
from pathlib import Path

import pytest
from bench import FRAMEWORKS, dump, figures, numbers, rate, write

from coflab.surrogate import ensemble


def test_the_loop_finds_the_best_and_predicts_in_real_units(trained):
    batch = trained.json("propose", "--n", 3, "--acquisition", "greedy")
    assert numbers(batch)[0] == 10
    for entry in batch:
        assert 0 <= entry["low"] <= entry["predicted"] <= entry["high"]
        assert 0 < entry["availability"] <= 1
        assert entry["reason"]
    best = batch[0]
    assert best["predicted"] > 1500
    assert best["high"] > 3000  # The best value seen.


@pytest.mark.parametrize(
    "options",
    [
        ("--model", "nets"),
        ("--model", "gp"),
        *(("--acquisition", r) for r in ("logei", "thompson", "greedy")),
    ],
)
def test_the_same_file_and_seed_give_the_same_batch(trained, options):
    before = dump()
    rehearsed = trained.json("propose", "--n", 4, "--seed", 3, "--dry-run", *options)
    assert dump() == before
    assert trained.json("propose", "--n", 4, "--seed", 3, *options) == rehearsed
    stored = trained.json("report", "--round", 1)["rounds"][0]
    assert stored["seed"] == 3
    assert stored["settings"][options[0].lstrip("-")] == options[1]
    assert {"coflab", "rdkit", "torch"} <= stored["versions"].keys()


def test_every_framework_is_proposed_once_and_no_chain_ever(lab):
    lab("record", 27, 10)  # A chain keeps its id and can be recorded.
    lab("record", 1, 10)
    proposed = numbers(lab.json("propose", "--n", 20))
    last = lab.run("propose", "--n", 20, "--json")
    assert len(json.loads(last.out)) == 7
    assert [7, 20] in map(figures, last.err.splitlines())
    assert [20] in map(figures, last.err.splitlines())  # Still pending.
    waiting = numbers(lab.json("status")["waiting"])
    assert waiting[:20] == proposed
    assert sorted(waiting) == sorted(FRAMEWORKS - {1})
    assert "No COF is left" in lab.refused("propose")


@pytest.mark.parametrize("values", [[500], [0] * 6, [70] * 6, ["<50"] * 6])
def test_too_little_information_gives_no_number(lab, values):
    for number, value in enumerate(values, start=1):
        lab("record", number, value)
    assert [entry["predicted"] for entry in lab.json("propose")] == [None] * 8
    assert lab.json("predict", 10)["predicted"] is None
    assert lab.json("validate")["trusted"] is False
    assert "no prediction yet" in lab.refused("explain")


def test_a_failed_fit_falls_back_and_says_so(trained, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("not positive definite")

    monkeypatch.setattr(ensemble, "Process", fail)
    outcome = trained.run("propose", "--json")
    assert "could not be fitted" in outcome.err
    assert trained.json("report")["rounds"][-1]["model"]["members"] == ["nets"]


def test_a_late_result_joins_its_round_and_old_predictions_stand(trained):
    first = trained.json("propose", "--n", 2)
    second = trained.json("propose", "--n", 2)
    late = numbers(first)[0]
    unproposed = min(trained.proposable())
    trained("record", late, first[0]["high"] * 2)
    assert "inside the 80% interval" in trained("record", first[1]["id"], first[1]["predicted"])
    trained("record", unproposed, rate(unproposed))
    trained("propose", "--n", 2)
    report = trained.json("report")
    zero, one, two, _ = report["rounds"]
    assert (zero["proposed"], zero["measured"], zero["best"]["id"]) == (0, 12, "COF-8")
    assert [(e["predicted"], e["low"], e["high"]) for e in one["entries"]] == [
        (e["predicted"], e["low"], e["high"]) for e in first
    ]
    assert [entry["held"] for entry in one["entries"]] == [False, True]
    assert [(e["id"], e["own"]) for e in two["entries"]] == [
        *((e["id"], False) for e in second),
        (f"COF-{unproposed}", True),
    ]
    assert report["intervals"] == {"held": 1, "checked": 2}
    assert figures(trained.refused("report", "--round", 4)) == [4, 0, 3]


def test_cancel_releases(lab):
    first = numbers(lab.json("propose", "--n", 3))
    second = numbers(lab.json("propose", "--n", 3))
    assert figures(lab.error("cancel", first[0], 27).cause) == [27]
    lab("cancel", first[0])
    lab("cancel", "--round", 2)
    assert lab.proposable() == FRAMEWORKS - set(first[1:])
    assert lab.json("record", second[0], 5)["round"] == 2
    lab("cancel", "--all")
    assert lab.json("status")["pending"] == 0


def test_exclusions(lab):
    lab("exclude", 1)
    lab("exclude", "--monomer", "tam")
    assert (
        lab.json("exclude", "--substructure", "c1ccsc1")["excluded"] == 1 + 6 + 5
    )  # COF-22 was out already.
    thiophenes = {4, 10, 16, 22}
    assert lab.proposable() == FRAMEWORKS - {1} - set(range(19, 25)) - thiophenes
    assert "exclude nothing" in lab.refused("exclude", "--substructure", "[Se]")
    assert "already excluded" in lab.refused("exclude", "--monomer", "A4")
    lab("exclude", "--monomer", "A4", "--lift")
    assert lab.proposable() == FRAMEWORKS - {1} - thiophenes


def test_a_chemists_own_pick_joins_the_round_with_a_prediction(trained):
    trained("propose", "--n", 2)
    number = min(trained.proposable())
    picked = trained.json("pick", number, "--reason", "a hunch")
    assert (picked["round"], picked["predicted"] is None) == (1, False)
    assert number not in trained.proposable()
    assert "already pending" in trained.refused("pick", number)
    entry = trained.json("report")["rounds"][-1]["entries"][-1]
    assert (entry["id"], entry["own"], entry["outcome"]) == (f"COF-{number}", True, "pending")


def test_added_monomers_move_no_id(trained):
    def pairs():
        return {entry["id"]: entry["title"] for entry in trained.json("screen", "--top", 99)["candidates"]}

    before = pairs()
    added = trained.json("monomers", "add", "O=Cc1ccc(C=O)nc1", "--abbreviation", "Py")
    assert (added["first_id"], added["last_id"]) == ("COF-37", "COF-42")
    trained("monomers", "add", write("more.csv", "smiles,name", "Nc1cc(N)cc(N)c1,TAB", "O=Cc1ccc(C=O)o1,Fu"))
    after = pairs()
    assert before.items() <= after.items()
    assert (after["COF-38"], after["COF-43"], after["COF-56"]) == ("TAPT + Py", "TAPB + Fu", "TAB + Fu")
    assert len(set(after.values())) == len(after)
    assert trained.json("status")["candidates"] == 7 * 8
    assert 56 in trained.proposable()


@pytest.mark.parametrize(
    ("smiles", "cause"),
    [
        ("C1=CC(N)=CC=C1N", "duplicate of A5"),
        ("OC=C1C(=O)C(=CO)C(=O)C(=CO)C1=O", "duplicate of B2"),
        ("Nc1cccc(N)c1.Cl.Cl", "free base"),
        ("O=Cc1ccccc1", "two"),
        ("C" * 3000, "limit"),
    ],
)
def test_bad_monomers_are_caught(lab, smiles, cause):
    assert cause in lab.refused("monomers", "add", smiles)


@pytest.mark.parametrize(
    "options",
    [
        ("--n", 0),
        ("--n", 10**9),
        ("--model", "forest"),
        ("--acquisition", "x"),
        ("--explore", "nan"),
        ("--seed", -1),
    ],
)
def test_bad_options_are_refused(lab, options):
    assert str(options[1]) in lab.refused("propose", *options)


def test_every_view_fits_80_columns_and_ends_with_a_next_step(trained):
    trained("record", 2, 640, "--note", "PXRD shows a sharp (100) reflection; " * 3, "--sample", "S1")
    for words in (
        "propose",
        "status",
        "report",
        "history",
        "history --all",
        "screen",
        "monomers",
        "validate",
    ):
        lines = trained(*words.split()).splitlines()
        assert lines[-1].startswith("Next: ")
        rules = [line for line in lines if line.startswith("──")]
        assert rules
        assert max(map(len, rules)) <= 80
        assert not any("…" in line or "\x1b" in line or line.endswith(" ") for line in lines)
    assert {path.name for path in Path().iterdir()} == {"lab.db", "monomers.csv", "measured.csv"}
