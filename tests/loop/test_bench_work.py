"""Cycles, other people's claims and the bench sheet, by command and by method. All rates are made up."""

import openpyxl
import pytest
from bench import ALDEHYDES, AMINES, fill, write

from coflab import Campaign, LabError


def test_cycles_are_read_alike_from_every_interface(lab):
    assert "3 or 6 numbers" in lab.error("cycles", 1, 1, 500, 1, 480, 1, 390).cause
    assert "not a run" in lab.error("cycles", 1, "1500,5").cause
    assert "Cycle 2" in lab.error("cycles", 1, "1500\n\n1390").cause
    lab("cycles", 1, "1 500", "1 480", "1 390", "--recipe", "MeCN, RT, 3 d", "--pxrd", "sharp")
    lab("cycles", 2, 1.5, 1.48, 1.39, "mmol/g/h", "--also", "BET=850")
    campaign = Campaign.open("lab.db")
    campaign.record_cycles(3, "1 500\r\n1 480\r\n1 390\r\n")
    campaign.record_cycles(4, "1.500\t1.480,0\t1.390")
    with pytest.raises(LabError, match="3 or 6 numbers"):
        campaign.record_cycles(5, "1 500 1 480 1 390")
    assert [value for _, value in lab.values()] == [1500, 1480, 1390] * 4
    made, area = lab.json("history", "--properties")
    assert (made["recipe"]["solvents"], made["grade"]) == ("acetonitrile", "crystalline")
    assert area["property_value"] == 850


def test_anothers_claim_is_named_before_it_is_cancelled_or_taken(lab, monkeypatch):
    for number, owner in ((7, "Ana"), (8, "Cy"), (9, "Bo")):
        lab("pick", number)
        lab("claim", number, "--by", owner)
    error = lab.error("cancel", "--all", "--by", "bo")
    assert (error.cause, error.fields) == ("Ana has claimed COF-7. Cy has claimed COF-8.", ["force"])
    campaign = Campaign.open("lab.db", user="Bo")
    with pytest.raises(LabError, match="Ana"):
        campaign.cancel(7)
    campaign.cancel(7, force=True)
    assert "overruling Ana" in lab.json("history", "--all")[-1]["what"]

    answers = iter(["", "no", "yes"])
    monkeypatch.setattr("coflab.report.terminal.printing.is_watched", lambda: True)
    monkeypatch.setattr("builtins.input", lambda question: next(answers))
    for command in ("cancel", "claim"):
        declined = lab.run(command, 8, "--by", "Bo")
        assert declined.code and "Cy has claimed COF-8" in declined.out
    lab("claim", 8, "--by", "Bo")
    assert lab.json("status")["owners"] == {"COF-8": "Bo", "COF-9": "Bo"}


def test_the_sheet_names_every_monomer_and_starts_a_conversion_from_the_imine(empty):
    rows = [f"TAPB,{AMINES['TAPB']}", f",{ALDEHYDES['TFB']}", ",O=Cc1cc(Br)c(C=O)cc1F", ",Nc1cc(S)c(N)cc1S"]
    empty("init", "--monomers", write("monomers.csv", "name,smiles", *rows))
    empty("record", "A1+B2", "--recipe", "MeCN, 12 M AcOH, RT, 3 d", "--pxrd", "sharp")
    wanted = [("A1", "B1", "amide"), ("A1", "B2", "thiazole"), ("A2", "B1", "thiazole")]
    ids = [empty.json("add", *pair, "--linkage", linkage)["id"] for *pair, linkage in wanted]
    for id in ids:
        empty("pick", id)
    path = empty.json("sheet")["path"]
    headings, *cells = list(openpyxl.load_workbook(path).active.values)[6:]
    amide, thiazole, closed = (dict(zip(headings, row, strict=True)) for row in cells)

    first, second = amide["starting point of the synthesis"].split("Step 2")
    assert "mesitylene" in first and "6 M acetic acid" in first and "NaClO2" in second
    first, second = thiazole["starting point of the synthesis"].split("Step 2")
    assert "worked here" in first and "acetonitrile" in first and "S8" in second
    assert "imine" not in closed["starting point of the synthesis"]
    # C8H4BrFO2 is 231.02 g/mol.
    assert thiazole["which monomer 2"].startswith("B2 (no name, 231.02 g/mol): O=C")
    empty("import", fill(path, lambda row: 900))
    assert empty.values() == [(id, 900) for id in ids]


def test_a_second_run_keeps_a_cycle_that_equals_the_first_runs(lab):
    lab("cycles", 1, 310, 295, 280)
    lab("cycles", 1, 305, 290, 280)
    assert [value for _, value in lab.values()] == [310, 295, 280, 305, 290, 280]
    # A run that has only grown is still the same run.
    lab("cycles", 2, 500, 490)
    lab("cycles", 2, 500, 490, 470)
    assert [value for id, value in lab.values() if id == "COF-2"] == [500, 490, 470]


def test_a_note_gives_the_conditions_of_whatever_was_assayed(lab):
    beam = ["--times", "0 30 60", "--h2o2", "0 50 100", "--volume", 10, "--wavelength", 420, "--power", 10]
    lab("record", 1, *beam, "--note", "10% ethanol")
    lab("record", 2, "--also", "SCC=0.5", "--note", "10% ethanol")
    lab("record", 3, "--also", "SCC=0.5", "--note", "10% ethanol", "--plain-note")
    lab("record", 4, "--also", "BET=900", "--note", "washed with 10% ethanol")
    stored = {entry["id"]: entry["conditions"] for entry in lab.json("history", "--properties")}
    assert [id for id, conditions in stored.items() if "ethanol" in conditions] == ["COF-1", "COF-2"]
    assert len(stored) == 4


@pytest.mark.parametrize("finding", [["--also", "BET=300"], ["--pxrd", "amorphous"], ["--also", "SCC=0.1"]])
def test_a_used_powders_finding_is_not_taken_for_the_fresh_ones(lab, finding):
    assert "Only a rate can be of cycle 5" in lab.error("record", 1, *finding, "--cycle", 5).cause
    lab("record", 1, "--also", "retention=90", "--cycle", 5)
