"""Slips of unit or decimal point, through the command. All values are made up."""

from pathlib import Path

import pytest
from bench import ALDEHYDES, AMINES, numbers, rate, write

OTHERS = (1, 3, 4, 7, 8, 9, 14, 16, 18, 19, 22, 25)  # The fixture's twelve, from 200 to 3000.


def warnings(lab):
    """Those of `propose`, which prints its notes apart from the JSON."""
    outcome = lab.run("propose", "--dry-run", "--model", "gp", "--json")
    assert outcome.code == 0
    return " ".join(outcome.err.split())


@pytest.mark.parametrize("model", ["ensemble", "gp", "nets"])
def test_a_slip_changes_no_prediction(trained, model):
    before = trained.json("predict", 10, "--model", model)
    trained("record", 13, 700_000)
    after = trained.json("predict", 10, "--model", model)
    assert [after[key] for key in ("predicted", "low", "high")] == pytest.approx(
        [before[key] for key in ("predicted", "low", "high")]
    )
    assert "700000 for COF-13 (record 13)" in after["notes"][0]
    assert ("COF-13", 700_000) in trained.values()


def test_propose_names_the_slip_and_its_advice_works(trained):
    trained("record", 13, 700_000)
    assert "`lab amend COF-13 VALUE --record 13`. If it is real, repeat the assay" in warnings(trained)
    batch = trained.json("propose", "--n", 30, "--dry-run")
    assert 13 not in numbers(batch)
    assert "beat the best" in batch[0]["reason"]
    assert not [entry for entry in batch if "COF-13" in entry["reason"]]
    trained("amend", "COF-13", 700, "--record", 13)
    assert "Warning" not in warnings(trained)


def test_every_command_that_fits_the_model_says_so(trained):
    trained("record", 13, 0.7)
    for words in (["screen"], ["explain", 10], ["validate"], ["pick", 10]):
        assert "0.7 for COF-13 (record 13)" in " ".join(trained(*words).split()), words
    trained("report", "--html", "report.html")
    assert "0.7 for COF-13 (record 13) is 290 times smaller" in Path("report.html").read_text("utf-8")


def test_a_tenfold_winner_leads_the_search(trained):
    def leader():
        return numbers(trained.json("screen")["candidates"])[0]

    assert leader() not in (31, 32)  # The two frameworks of hydrazine, which is untried.
    trained("record", 32, 30_000)
    assert "Warning" not in warnings(trained)
    assert leader() == 32
    assert numbers(trained.json("propose", "--dry-run"))[0] == 31


def test_only_an_independent_repeat_confirms_a_value(trained):
    trained("import", write("twice.csv", "id,rate", "13,200000", "13,210000"))
    assert warnings(trained).count("Warning") == 2
    trained("record", 13, 180_000)
    assert "Warning" not in warnings(trained)
    assert trained.json("predict", 13)["predicted"] > 50_000


def test_a_repeat_that_disagrees_is_believed_instead(trained):
    trained("record", 13, 700_000)
    trained("record", 13, 690)
    assert "record 13" in warnings(trained)
    assert trained.json("predict", 13)["predicted"] == pytest.approx(690, rel=0.3)


def test_a_slip_does_not_count_towards_a_first_model(lab):
    lab.measure(1, 3, 4)
    lab("record", 13, 700_000)
    assert lab.json("propose", "--dry-run")[0]["predicted"] is None
    assert "700000 for COF-13 (record 4)" in warnings(lab)


def test_a_sheet_in_the_wrong_unit_is_named_whole(trained):
    wrong = (2, 5, 6, 11, 13, 15)
    trained("import", write("mmol.csv", "id,rate", *(f"{n},{rate(n) / 1000}" for n in wrong)))
    said = warnings(trained)
    assert [n for n in (*wrong, *OTHERS) if f"COF-{n} (record" in said] == list(wrong)


def test_a_slip_in_a_paper(trained):
    aldehydes = [ALDEHYDES["TFB"], ALDEHYDES["Tp"], "O=Cc1ccc(C=O)nc1"]
    rows = (f"{AMINES['TAPA']},{one},{value}" for one, value in zip(aldehydes, (30, 45, 40_000), strict=True))
    trained("import", write("paper.csv", "amine,aldehyde,rate", *rows), "--source", "survey")
    said = warnings(trained)
    assert "from survey (record 15)" in said
    assert "`lab retract --record 15`" in said
    trained("retract", "--record", 15)
    assert "Warning" not in warnings(trained)


def test_a_minimised_negative_target(empty):
    pool = write("pool.csv", "id,heat", *(f"r{n},{n}" for n in range(20)))
    empty("init", "--pool", pool, "--numeric", "heat", "--minimize")
    empty("import", write("r.csv", "id,value", *(f"r{n},{-2 - n / 4}" for n in range(0, 20, 3))))
    empty("record", "r1", "-2250")
    assert "-2250 for r1 (record 8)" in warnings(empty)
    assert empty.json("predict", "r2")["predicted"] == pytest.approx(-2.5, abs=0.5)
