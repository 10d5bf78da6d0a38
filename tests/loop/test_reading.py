"""What an import says of how it read a file, and how that is overruled and remembered."""

from pathlib import Path

import openpyxl
import pytest
from bench import ALDEHYDES, AMINES, write

from coflab import Campaign


def test_a_dry_run_returns_the_whole_reading(lab):
    lines = ["Raten in mmol/h/g", "COF;Rate;Abzug", "COF-2;0,85;3", "Mittelwert;0,85;"]
    Path("a.csv").write_bytes("\r\n".join(lines).encode("utf-16"))
    reading = lab.json("import", "a.csv", "--dry-run")["reading"]
    assert (reading["format"], reading["encoding"], reading["separator"]) == ("text", "utf-16", ";")
    [sheet] = reading["worksheets"]
    assert (sheet["header_rows"], sheet["rows"], [row["line"] for row in sheet["left_out"]]) == ([2], 1, [4])
    assert [(c["meaning"], c["unit"], c["unit_from"], c["decimal"]) for c in sheet["columns"]] == [
        ("id", "", "", None), ("rate", "mmol/h/g", "line 1", ","), (None, "", "", None),
    ]  # fmt: skip
    printed = lab("import", "a.csv")
    assert [word in printed for word in ("utf-16", "decimal comma", "mmol/h/g", "Mittelwert")] == [True] * 4
    assert lab.values() == [("COF-2", 850)]


def test_answers_are_remembered_for_that_file_alone(lab):
    options = ["--map", "Probe=id", "--column", "Wert", "--unit", "mmol/h/g", "--decimal", "comma"]
    lab("import", write("log.csv", "Probe;Wert", "2;1,234"), *options, "--dry-run")
    assert "--map" in lab.refused("import", "log.csv")
    lab("import", "log.csv", *options)
    assert "remembered" in lab("import", write("log.csv", "Probe;Wert;note", "2;1,234;", "3;2,345;"))
    assert lab.values() == [("COF-2", 1234), ("COF-3", 2345)]
    assert "--map" in lab.refused("import", write("other.csv", "Probe;Wert", "4;1,234"))
    assert "--map" in lab.refused("import", "log.csv", "--forget")


def test_a_remembered_answer_lapses_when_the_file_says_something_new(lab):
    Path("a.csv").write_bytes("id,rate,by\n2,1.2,Ωμέγα\n".encode("cp1253"))
    lab("import", "a.csv", "--unit", "mmol/h/g", "--encoding", "cp1253")
    lab("import", write("a.csv", "id,rate (µmol/h/g),by", "2,1200,", "3,900,Ωμέγα"))
    assert [(one["value"], one["by"]) for one in lab.json("history")] == [(1200, "Ωμέγα"), (900, "Ωμέγα")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--map", "rate"], "heading and a field"),
        (["--map", "rate=speed"], "not a field"),
        (["--map", "speed=rate"], 'no column "speed"'),
        (["--unit", "furlongs"], "not a unit"),
        (["--unit", "mL"], "no unit of rate"),
        (["--decimal", ";"], "not a decimal mark"),
        (["--encoding", "rot13"], "no encoding"),
        (["--encoding", "ascii"], "not in ascii"),
        (["--sheet", "May"], "no worksheets"),
        (["--source", "a", "--source", "b"], "twice"),
    ],
)
def test_answers_that_make_no_sense(lab, options, cause):
    assert cause in lab.refused("import", write("a.csv", "id,rate", "2,850 ± 3"), *options)


def test_the_same_answers_serve_monomers_stock_and_python(empty):
    file = write("m.csv", "Struktur", AMINES["TAPB"], ALDEHYDES["BDA"])
    empty("init", "--monomers", file, "--map", "Struktur=smiles")
    empty(
        "stock",
        "import",
        write("s.csv", "Stoff;price", "A1;1.200"),
        "--map",
        "Stoff=monomer",
        "--decimal",
        ",",
    )
    assert empty.json("stock", "import", "s.csv")["stock"][0]["price"] == 1200
    Campaign.open("lab.db").import_file(write("r.csv", "P,rate", "1,2"), columns={"P": "id"}, unit="mmol/h/g")
    assert empty.values() == [("COF-1", 2000)]


@pytest.mark.parametrize(
    "lines",
    [
        ["ID,Sample,Rate", "1,TpPa-1,850", "2,TpBD,400"],
        ["ID,name,Rate", "1,orange one,850", "2,red one,400"],
        ["ID,material,Rate", "14,TAPT-TFB,850", "31,TAPB-PDA,400"],
        ["ID,rate", "COF-300,25", "COF-42,1000", "COF-77,3"],
    ],
)
def test_row_numbers_and_published_names_are_not_taken_for_ids(built_in, lines):
    assert '--map "ID=id"' in built_in.refused("import", write("a.csv", *lines))
    assert built_in.json("import", "a.csv", "--map", "ID=id")["added"] == len(lines) - 1


def test_ids_that_are_ours_pass(built_in):
    built_in("import", write("a.csv", "id,sample,rate", "1,S1,850", "2,KL-204,400"))
    built_in("record", 42, 900)
    assert "A published COF" in built_in("import", write("b.csv", "id,rate", "COF-300,25", "COF-42,1000"))


def test_a_linkage_that_the_monomers_do_not_give(lab):
    lab("import", write("a.csv", "id,linkage,rate", "1,Imine,800", "2,β-ketoenamine,900", "8,imine,700"))
    file = write(
        "b.csv", "id,linkage,rate", "7,thiazole,5000", "9,hydrazone,50", "13,imine-derived quinoline,9"
    )
    assert len(lab.bad_rows("import", file)) == 3
    outside = write("c.csv", "amine,aldehyde,linkage,rate", "TAPT,TFB,thiazole,5000")
    lab("import", outside, "--source", "paper")
    (row,) = lab.json("history", "--source", "paper")
    assert (row["id"], row["repeat_unit"].count("s")) == (None, 3)


def test_abbreviations_are_echoed_in_full(built_in):
    name = "1,3,5-tris(4-aminophenyl)benzene"
    assert name in built_in("import", write("a.csv", "amine,aldehyde,rate", "tapb,TFB,850"))
    assert name in built_in("stock", "set", "TAPB", "--status", "shelf").replace("\n", "")
    assert name in built_in("exclude", "--monomer", "TAPB")


def test_controls_are_kept_but_train_nothing_and_are_never_best(trained):
    before = trained.json("predict", 10)["predicted"]
    trained("pick", 13)
    rows = ["8,2,dark,", "13,3,No light,", "13,9000,-,Ar", "blank,3,-,-", "g-C3N4,99000,,"]
    assert trained.json("import", write("a.csv", "id,rate,light,gas", *rows))["added"] == 5
    assert "control" in trained("record", 8, 1, "--light", "off")
    status = trained.json("status")
    assert (status["best"]["value"], status["controls"], status["pending"]) == (3000, 6, 1)
    assert [one["control"] for one in trained.json("history", "--controls")] == [
        "dark", "dark", "no O2", "not a candidate", "not a candidate", "dark",
    ]  # fmt: skip
    assert None not in [one["id"] for one in trained.json("history")]
    assert trained.json("predict", 10)["predicted"] == before
    assert trained.json("import", "a.csv")["added"] == 0
    trained("amend", "--record", 16, "--note", "no catalyst")
    trained("retract", "--record", 17)
    assert "blank" in trained("history", "--controls")


def test_import_warns_of_a_slip_as_record_does(lab):
    assert "factor-of-1000" in lab("import", write("a.csv", "id,rate", "2,12", "2,12000"))
    lab("record", 3, 15)
    assert "factor-of-1000" in lab("import", write("b.csv", "id,rate", "3,15000"))
    assert "Warning" not in lab("import", write("c.csv", "id,rate,light", "4,9000,", "4,2,dark"))


@pytest.mark.parametrize(
    ("words", "kind", "outcome"),
    [
        ("crystallinity dropped after activation, amorphous", "failure", "amorphous"),
        ("amorphous, wrong phase by PXRD", "failure", "amorphous"),
        ("wrong phase", "failure", "wrong phase"),
        ("tube cracked, and no precipitate anyway", "failure", "no solid"),
        ("yield dropped", "failure", "failed"),
        ("brown mess", "failure", "failed"),
        ("monomer did not arrive", "mishap", "not attempted"),
        ("Not attempted", "mishap", "not attempted"),
        ("oil bath broke", "mishap", "mishap"),
        ("not amorphous, but I dropped the vial", "mishap", "mishap"),
    ],
)
def test_words_give_the_same_outcome_typed_or_in_a_sheet(lab, words, kind, outcome):
    typed = lab.json("fail", 2, "--reason", words)
    assert (typed["kind"], typed["outcome"]) == (kind, outcome)
    lab("import", write("a.csv", "id,failed", f'3,"{words}"'))
    assert lab.json("status")["failed"] == 2 * (kind == "failure")


def test_a_named_outcome_leaves_free_text_to_the_note(lab):
    entry = lab.json("fail", 2, "--outcome", "no-solid", "--reason", "the stirrer broke")
    assert (entry["kind"], entry["finding"], entry["note"]) == (
        "failure",
        "failed: no solid",
        "the stirrer broke",
    )
    assert lab.json("fail", 3, "--reason", "amorphous, as the oven failed", "--mishap")["kind"] == "mishap"
    assert "amorphous" in lab.refused("fail", 4, "--outcome", "sad")
    assert "--outcome" in lab.refused("fail", 4)


def test_a_list_of_monomers_adds_the_new_and_reports_the_known(lab):
    file = write("more.csv", "smiles", AMINES["Pa"], "O=Cc1ccc(C=O)o1", "c1cc(C=O)oc1C=O")
    result = lab.json("monomers", "add", "--file", file)
    assert ([m["id"] for m in result["added"]], [m["id"] for m in result["known"]]) == (["B7"], ["A5"])
    assert lab.json("monomers", "add", file)["added"] == []
    assert lab.json("status")["candidates"] == 42


def test_every_file_of_monomers_counts(empty):
    amines, aldehydes = write("a.csv", "smiles", *AMINES.values()), write("b.smi", *ALDEHYDES.values())
    assert empty.json("init", "--monomers", amines, "--monomers", aldehydes)["candidates"] == 36


def test_a_new_library_takes_no_file_with_a_gap(empty):
    book = openpyxl.Workbook()
    for smiles in ["smiles", *AMINES.values(), *ALDEHYDES.values()]:
        book.active.append([smiles])
    book.active.row_dimensions[3].hidden = True
    book.save("m.xlsx")
    assert "shift every later id" in empty.refused("init", "--monomers", "m.xlsx")


@pytest.mark.parametrize(
    ("before", "options", "after", "values"),
    [
        (["id,rate", "2,1.2"], ["--unit", "mmol/h/g"], ["# in µmol/h/g", "id,rate", "3,700"], [1200, 700]),
        (["id,a,b", "2,800,1"], ["--map", "column 2=rate"], ["id,BET,rate", "3,1500,900"], [800, 900]),
        (["id;rate", "2;1.850"], ["--decimal", "comma"], ["id,rate", "3,212.125"], [1850, 212.125]),
    ],
)
def test_the_file_wins_over_what_is_remembered(lab, before, options, after, values):
    lab("import", write("a.csv", *before), *options)
    lab("import", write("a.csv", *after))
    assert [value for _, value in lab.values()] == values


def test_a_worksheet_added_after_a_choice_is_read(lab):
    book = openpyxl.Workbook()
    for title, number, options in (("trial", 2, None), ("May", 3, ["--sheet", "may"]), ("June", 4, [])):
        page = book.create_sheet(title)
        page.append(["id", "rate"])
        page.append([number, 800])
        book.save("a.xlsx")
        if options is not None:
            lab("import", "a.xlsx", *options)
    assert lab.values() == [("COF-3", 800), ("COF-4", 800)]


def test_a_bare_failure_takes_its_cause_from_the_note(lab):
    lab("import", write("a.csv", "id,status,note", "2,failed,monomer did not arrive", "3,mishap,amorphous"))
    assert [lab.json("show", number)["state"] for number in (2, 3)] == ["open", "failed"]


def test_a_name_that_its_smiles_or_the_literature_contradicts(built_in):
    file = write("s.csv", "monomer,smiles,status", f"TFB,{ALDEHYDES['BDA']},shelf")
    assert list(built_in.bad_rows("stock", "import", file)) == [2]
    assert "pyridine" in built_in.refused("predict", "TAPPy", "TFB")


def test_the_date_of_a_sheet_is_shown_and_exported(lab):
    lab("import", write("log.csv", "id,rate,date", "COF-3,400,", "COF-2,850,2024-03-05"))
    assert "2024-03-05" in lab("history")
    assert [entry["measured_on"] for entry in lab.json("history")] == ["", "2024-03-05"]
    lab("export", "all.csv")
    assert "2024-03-05" in Path("all.csv").read_text(encoding="utf-8-sig")
    assert lab.json("import", "all.csv")["added"] == 0
