"""Slips of unit or decimal point, through the command. All values are made up."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from bench import ALDEHYDES, AMINES, PROCESS, numbers, rate, write

from coflab import Campaign, LabError

OTHERS = (1, 3, 4, 7, 8, 9, 14, 16, 18, 19, 22, 25)  # The fixture's twelve, from 200 to 3000.


@pytest.fixture
def three(lab):
    for number, value in [(1, 180), (2, 210), (3, 150)]:
        lab("record", number, value)
    return lab


def best(lab):
    found = lab.json("status")["best"]
    return found and found["value"]


def waiting(lab):
    return {entry["value"]: entry["slip"] for entry in lab.json("status")["unconfirmed"]}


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
    trained("record", 13, 700_000)
    for words in (["screen"], ["explain", 10], ["validate"], ["pick", 10]):
        assert "700000 for COF-13 (record 13)" in " ".join(trained(*words).split()), words
    trained("report", "--html", "report.html")
    assert "700000 for COF-13 (record 13) is 230 times larger" in Path("report.html").read_text("utf-8")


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
    trained("import", write("mmol.csv", "id,rate (µmol/h/g)", *(f"{n},{rate(n) / 1000}" for n in wrong)))
    said = warnings(trained)
    assert [n for n in (*wrong, *OTHERS) if f"COF-{n} (record" in said] == list(wrong)
    assert set(waiting(trained).values()) == {"believed"}


def test_a_high_slip_is_best_nowhere_until_it_is_confirmed(three):
    stored = three.json("record", 4, 250_000)
    assert (stored["slip"], stored["best"]["value"]) == ("held", 210)
    assert "lab confirm --record 4" in stored["notes"][0]
    assert (best(three), waiting(three)) == (210, {250_000: "held"})
    report = three.json("report")
    assert report["best"]["value"] == report["rounds"][0]["best"]["value"] == 210
    assert [entry["outcome"] for entry in report["rounds"][0]["entries"]] == ["measured"] * 3 + [
        "unconfirmed"
    ]
    assert "left out until confirmed" in three("history") and "250000" in three("status")
    assert 4 not in three.proposable()
    assert three.json("propose", "--assays", 1, "--dry-run")[0]["id"] == "COF-4"

    three("confirm", "COF-4", "--by", "Ana")
    assert (best(three), waiting(three)) == (250_000, {})
    last = three.json("history", "--all")[-1]
    assert (last["who"], last["action"]) == ("Ana", "confirm")
    assert "No such value" in three.refused("confirm", "COF-4")
    three("amend", 4, 9_000_000)  # The confirmation was of the old value.
    assert best(three) == 210


def test_the_very_first_value_is_judged(lab):
    assert "for 250?" in lab("record", 1, 250_000)
    assert best(lab) is None
    lab("report", "--html", "report.html")
    assert "for 6940?" in lab("record", 2, 6.94)
    assert "Warning" not in lab("record", 3, "6.5 µmol/h/g") + lab("record", 4, 12978.7)
    assert (best(lab), waiting(lab)) == (12978.7, {250_000: "held", 6.94: "believed"})


def test_a_dud_trains_the_model(lab):
    rows = ["1,1790", "8,1807", "33,19", "15,715", "22,773"]
    assert "Warning" not in lab("import", write("first.csv", "id,rate", *rows))
    assert lab.json("predict", 33)["predicted"] < 400
    lab("record", 26, 0.9)
    assert lab.json("predict", 26)["predicted"] < 400


def test_a_slip_in_a_later_cycle_gives_no_retention(three):
    three("objectives", "add", "retention")
    assert "its first cycle" in three("record", 1, 1700, "--cycle", 2)
    assert three.json("status")["front"] == []
    three("amend", 1, 170, "--record", 4)
    assert three.json("status")["front"] == ["COF-1"]


def test_an_import_holds_its_slips_unless_told(three):
    sheet = write("more.csv", "id,rate", "4,300", "5,250000", "6,410000")
    assert "250000 for COF-5" in three("import", sheet, "--dry-run")
    three("import", sheet)
    assert best(three) == 300
    assert "--record" in three.refused("confirm") and "No such" in three.refused("confirm", "--record", 4)
    three("confirm", "--all")
    assert best(three) == 410_000
    assert "Warning" not in three("import", write("last.csv", "id,rate", "7,9000000"), "--confirm")
    assert best(three) == 9_000_000


def test_confirming_from_python(three):
    campaign = Campaign.open("lab.db")
    assert campaign.record("COF-4", 250_000)["best"]["value"] == 210
    assert campaign.confirm("COF-4")["best"]["value"] == 250_000
    assert campaign.record("COF-5", 9e6, confirm=True)["best"]["value"] == 9e6
    with pytest.raises(LabError):
        campaign.confirm(all=True)


@pytest.mark.skipif(os.name == "nt", reason="It needs a pseudo-terminal.")
@pytest.mark.parametrize(
    ("typed", "code", "count", "leader"),
    [("what?\ny\n", 0, 4, 250_000), ("\n", 1, 3, 210), ("later\n", 0, 4, 210)],
)
def test_a_terminal_asks_before_it_saves(three, typed, code, count, leader):
    ours, theirs = os.openpty()
    os.write(ours, typed.encode())
    done = subprocess.run([*PROCESS, "record", "4", "250000"], stdin=theirs, stdout=theirs, stderr=theirs)
    shown = " ".join(re.sub(r"\x1b\[[0-9;]*m", "", os.read(ours, 10_000).decode()).split())
    os.close(ours), os.close(theirs)
    assert "250000 for COF-4 is 1200 times larger" in shown
    assert (done.returncode, len(three.values()), best(three)) == (code, count, leader)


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
