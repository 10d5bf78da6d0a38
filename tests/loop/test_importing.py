"""Sheets in and out, and in again."""

import csv
from pathlib import Path

import openpyxl
import pytest
from bench import ALDEHYDES, AMINES, dump, figures, numbers, write, write_monomers


def test_a_german_excel_file(lab):
    lines = ["Messreihe 2;", ";", "COF;H2O2 Rate (µmol/h/g);Abzug", "COF-7;11.250,5;3", ";", "cof 2;42;3"]
    Path("excel.csv").write_bytes("\r\n".join(lines).encode("cp1252"))
    assert lab.json("import", "excel.csv")["ignored"] == ["Abzug"]
    assert lab.values() == [("COF-7", 11250.5), ("COF-2", 42)]


def test_every_bad_row_is_listed_and_nothing_is_stored(lab):
    file = write("bad.csv", "id,rate", "1,10", "99,10", "2,-5", "3,#DIV/0!", "4,300 µM/h")
    assert list(lab.bad_rows("import", file)) == [3, 4, 5, 6]


def test_a_dry_run_stores_nothing(lab):
    before = dump()
    assert lab.json("import", write("a.csv", "id,rate", "1,10"), "--dry-run")["added"] == 1
    assert dump() == before


def test_a_growing_sheet(lab):
    lab("import", write("log.csv", "id,rate", "1,100", "1,100", "2,"))
    before = dump()
    assert lab.json("import", "log.csv")["unchanged"] == 2
    assert dump() == before
    write("log.csv", "id,rate,note", "3,300,", "1,110,", "1,100,BET 900", "1,100,", "2,200,")
    result = lab.json("import", "log.csv")
    assert (result["added"], result["amended"], result["unchanged"]) == (3, 1, 1)
    assert sorted(lab.values()) == [
        ("COF-1", 100),
        ("COF-1", 100),
        ("COF-1", 110),
        ("COF-2", 200),
        ("COF-3", 300),
    ]
    assert lab.json("history")[0]["note"] == "BET 900"


@pytest.mark.parametrize("name", ["log.csv", "log (final).csv"])
def test_a_changed_value_needs_amend_even_under_a_new_name(lab, name):
    lab("import", write("log.csv", "id,rate", "1,100", "2,200"))
    write(name, "id,rate", "1,100", "2,250", "3,300")
    assert lab.bad_rows("import", name) == {3: [2, 200, 250]}
    assert lab.error("import", name).fields == ["skip_row", "amend", "replicate"]
    lab("import", name, "--amend")
    assert lab.values() == [("COF-1", 100), ("COF-2", 250), ("COF-3", 300)]
    write(name, "id,rate", "1,100", "2,200", "3,300")
    assert lab.bad_rows("import", name) == {3: [2, 250, 200]}
    lab("import", name, "--replicate")
    assert lab.values() == [("COF-1", 100), ("COF-2", 250), ("COF-3", 300), ("COF-2", 200)]
    assert lab.json("import", name)["added"] == 0


def test_another_file_adds_a_repeat(lab):
    lab("import", write("monday.csv", "id,rate", "1,100", "2,200"))
    assert [*map(figures, lab.json("import", write("friday.csv", "id,rate", "1,120"))["notes"])] == [[2]]
    assert lab.values() == [("COF-1", 100), ("COF-2", 200), ("COF-1", 120)]


def test_corrections_survive_the_sheet_coming_again(lab):
    lab("record", 4, 400)
    lab("import", write("log.csv", "id,rate", "COF-1,100", "COF-2,200", "COF-3,300", "COF-4,400"))
    lab("retract", 1)
    lab("amend", 2, 2000)
    lab("amend", 3, "--move-to", 5)
    lab("conditions", "--gas", "air")
    printed = lab("import", "log.csv", "--amend")
    assert "stay retracted" in printed
    assert "amendments stand" in printed
    assert lab.values() == [("COF-4", 400), ("COF-2", 2000), ("COF-5", 300)]


def test_a_row_that_vanishes_is_pointed_out_and_kept(lab):
    lab("import", write("log.csv", "id,rate", "1,100", "2,200"))
    assert "record 2" in lab("import", write("log.csv", "id,rate", "1,100"))
    assert len(lab.values()) == 2


def test_rows_by_structure_and_ids_that_disagree(lab):
    header = "id,amine SMILES,aldehyde SMILES,rate"
    lab("import", write("a.csv", header, ",C1=CC(N)=CC=C1N,c1c(C=O)cc(C=O)cc1C=O,50"))
    assert lab.values() == [("COF-25", 50)]
    wrong = write("b.csv", header, f"1,{AMINES['TAPT']},{ALDEHYDES['TFB']},60")
    assert list(lab.bad_rows("import", wrong)) == [2]


def test_the_bench_sheet_has_the_right_amounts_and_imports_as_it_is(lab):
    lab("stock", "set", "Pa", "--price", 20)
    for number in (25, 3, 10):
        lab("pick", number)
    lab("sheet", "--scale", "54.06 mg")  # 0.1 mmol of COF-LZU1, C36H24N6
    book = openpyxl.load_workbook("round-1.xlsx")
    bench, shopping = book.worksheets[:2]
    grid = list(bench.iter_rows())
    header = next(row for row in grid if row[0].value == "id")
    rows = {row[0].value: row for row in grid}
    amounts = [cell.value for cell in rows["COF-25"] if isinstance(cell.value, float)]
    for expected in (0.3, 0.3 * 108.14, 0.2, 0.2 * 162.14):  # 3 of the diamine to 2 of the trialdehyde
        assert pytest.approx(expected, rel=2e-3) in amounts
    assert len(bench._images) == 6
    assert any(AMINES["Pa"] in row and 20 in row for row in shopping.values)

    def fill(label, heading, value):
        place = next(i for i, cell in enumerate(header) if str(cell.value).lower().startswith(heading))
        rows[label][place].value = value

    fill("COF-25", "rate", 812.5)
    fill("COF-3", "fail", "amorphous")
    book.save("round-1.xlsx")
    assert lab.json("import", "round-1.xlsx")["blank"] == 1
    assert lab.values() == [("COF-25", 812.5)]
    status = lab.json("status")
    assert (status["failed"], numbers(status["waiting"])) == (1, [10])
    lab("retry", 3)
    assert lab.json("import", "round-1.xlsx")["added"] == 0

    lab("init", "--db", "other.db", "--monomers", write_monomers())
    assert lab.error("import", "round-1.xlsx", "--db", "other.db").fields == ["source"]


@pytest.mark.parametrize("name", ["all.xlsx", "all.csv"])
def test_an_export_holds_everything_as_text_and_reads_back_unchanged(lab, name):
    formula = '=HYPERLINK("x")'
    lab("propose", "--n", 2)
    lab("record", 1, "3.125", "--note", formula, "--sample", "+1")
    lab("record", 2, "<50", "--agent", "ethanol", "--agent-fraction", "10%", "--gas", "air", "--light", "LED")
    lab("record", 3, "1360 ± 30", "--cycle", 2)
    lab("record", 4, "--times", "0 20 40", "--h2o2", "0 10 21", "--volume", 30, "--mass", 7)
    lab("fail", 5, "--reason", "@amorphous")
    lab("bands", 1, "--gap", 2.4)
    lab("export", name)
    if name.endswith("xlsx"):
        book = openpyxl.load_workbook(name)
        cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
        assert not [cell for cell in cells if cell.data_type == "f"]
        texts = [cell.value for cell in cells]
        assert {formula, "@amorphous", 2.4, 21} <= set(texts)
    else:
        files = [file.read_text("utf-8-sig").splitlines() for file in Path().glob("all*.csv")]
        texts = [cell for lines in files for row in csv.reader(lines) for cell in row]
        assert not [text for text in texts if text.startswith(("=", "+", "@"))]
        assert {f"'{formula}", "'@amorphous", "2.4", "21.0"} <= set(texts)
    result = lab.json("import", name)
    assert (result["added"], result["amended"], result["unchanged"]) == (0, 0, 6)


def test_an_export_never_replaces_the_campaign(lab):
    Path("link.csv").symlink_to("lab.db")
    assert "database" in lab.refused("export", "link.csv")
