"""Results as people save them: encodings, separators, titles and workbooks."""

import datetime
import zipfile
from contextlib import suppress

import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from coflab import limits
from coflab.errors import LabError
from coflab.tables import workbook as workbooks
from coflab.tables.results import read_results


def values(path):
    table = read_results(path)
    assert table.problems == []
    return [row.rate and row.rate.value for row in table.rows]


def causes(path):
    return dict(read_results(path).problems)


@pytest.mark.parametrize(
    "text",
    [
        "id,rate\nCOF-1,1234.5\nCOF-2,3100",
        'ID,Rate\r\nCOF-1,"1,234.5"\r\n\r\nCOF-2,"3,100"\r\n,\r\n',
        "Messreihe 4;\n;\nCOF;H2O2 Rate (µmol/h/g)\nCOF-1;1.234,5\nCOF-2;3.100\n",
        "sep=;\nid;rate\nCOF-1;1234,5\nCOF-2;3100\n",
        "rate\tid\r1234.5\tCOF-1\r3100\tCOF-2\r",
        "\ufeffid, rate [mmol g⁻¹ h⁻¹]\nCOF-1, 1.2345\nCOF-2, 3.100\n",
        "cof_id,rate_mmol_per_h_per_g\n1,1.2345\n2,3.1\n",
        "cofId,rateMmolHG\n1,1.2345\n2,3.1\n",
        "ID,RATE (ΜMOL/H/G)\n1,1234.5\n2,3100\n",
        "id,Rate / mmol h-1 g-1\n1,1.2345\n2,3100 µmol/h/g\n",
        'id,"Rate (mmol/h/g, mean ± SD, n = 3)"\n1,1.2345\n2,3.1\n',
        "id,rate\n,mmol/h/g\n1,1.2345\n2,3.1\n",
        "id,rate,unit\n1,1.2345,mmol/h/g\n2,3100,µmol/h/g\n",
        "id,rate\n1,1234.5\nID,Rate\n2,3100\n",
        ",id,,rate,\n,1,,1234.5,\n,2,,3100,\n",
        "id,rate\n1,1234.5,\n2,3100,\n",
        "id,rate (µmol/h/g),pH\n,µmol/h/g,-\n1,1234.5,7\n-,-,-\n2,3100,7\nTotal,4334.5,14\n",
        "id,rate,result\n1,1234.5,ok\n2,3100,ok\n",
        "```\n| id | rate |\n|---|---|\n| 1 | 1234.5 |\n| 2 | 3100 |\n```\n",
        "id,yield (%),rate,predicted rate\n1,85,1234.5,9\n2,70,3100,9\n",
    ],
)
def test_the_same_results_however_saved(text_file, text):
    assert values(text_file(text)) == [1234.5, 3100]


@pytest.mark.parametrize(
    ("encoding", "heading", "note"),
    [
        ("cp1252", "µmol", "Müller – ±"),
        ("utf-16", "µmol", "結晶"),
        ("gbk", "μmol", "结晶度很好"),
        ("cp932", "μmol", "結晶性が高い"),
        ("cp1251", "umol", "хорошая кристалличность"),
    ],
)
def test_encodings(text_file, encoding, heading, note):
    [row] = read_results(text_file(f"id;rate ({heading}/h/g);note\nCOF-1;5;{note}\n", encoding)).rows
    assert (row.rate.value, row.note) == (5, note)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id;rate\n1;3.100\n2;42", "ambiguous"),
        ("id\trate\n1\t3.100\n2\t42", "ambiguous"),
        ('id,rate\n1,"3,100"\n2,42', "ambiguous"),
        ("id;rate\n1;3.100\n2;4,5\n3;4.5", "ambiguous"),
        ("id,rate\n1,850,5\n2,42", "3 cells"),
        ("id,rate,sample\n1,850,5,\n2,42,", "4 cells"),
        ("id,rate,note\n1,850,5\n2,42,fine", "cut at its comma"),
        ("id,rate,note\n1,12,978.7", "cut at its comma"),
        ("id,rate,error\n1,850,5\n2,42", "cut at its comma"),
        ("id,rate,date\n1,850,5\n2,42,2026-01-05", "cut at its comma"),
        ("id,rate,\n1,850,5\n2,42,", "cut at its comma"),
        ("id,rate,sample\n1,5,#REF!", "spreadsheet error"),
        ("id,rate,unit\n1,5,\n2,5,mmol/h/g", "unit column"),
        ("id,rate\n,5", "what was measured"),
        (f"id,rate,note\n1,5,{'x' * 10_001}", "characters long"),
    ],
    ids=lambda text: text[:30],
)
def test_a_doubtful_row_is_a_problem(text_file, text, cause):
    table = read_results(text_file(text))
    assert [(line, cause in said) for line, said in table.problems] == [(2, True)]
    assert 2 not in [row.line for row in table.rows]


def test_lines_are_those_of_the_file(text_file):
    table = read_results(text_file('Title\n\nid,rate,note,colour\n1,5,"two\nlines",red\n\n2,-1,,\n3,7,,\n'))
    assert [row.line for row in table.rows] == [4, 8]
    assert [problem.line for problem in table.problems] == [7]
    assert table.ignored == ["colour"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (",,\n,,\n", "empty"),
        ("COF-1,5\nCOF-2,7", "no header"),
        ("id,HPR\n1,5", "--column"),
        ("id,status,HPR\n1,done,5", "--column"),
        ("id,rate,yield\n1,5,6", "two columns that could be the result"),
        ("id,rate 1,rate 2\n1,5,6", "two columns that could be the result"),
        ("id,cof,rate\n1,5,6", "could be the id"),
        ("ID,sample,rate\n1,COF-12,6", "could be the id"),
        ("sample,rate\n1,6", "what was measured"),
        ("id,rate,pH,pH\n1,5,6,7", "same meaning"),
        ("id,rate (10³ µmol/h/g)\n1,5", "no unit of rate"),
        ("Rates in mmol/g/h from March\nid,rate\n1,5", "title"),
        ("id,H2O2 (µM)\n1,5", "no times"),
        ('id,rate,note\n1,5,"\n2,6,"\n', "quotation mark"),
        ('id,rate,note\n1,5,"open\n2,6,fine\n', "quotation mark"),
        ("campaign,id,rate\nab,1,5\ncd,2,6", "different campaigns"),
        ("PK\x03\x04 and no more", "damaged"),
    ],
)
def test_whole_file_faults(text_file, text, cause):
    with pytest.raises(LabError, match=cause):
        read_results(text_file(text))


def test_missing_files_folders_and_limits(text_file, workbook, tmp_path, monkeypatch):
    with pytest.raises(LabError, match="no file"):
        read_results(tmp_path / "absent.csv")
    with pytest.raises(LabError, match="folder"):
        read_results(tmp_path)
    with pytest.raises(LabError, match="stray"):
        read_results(workbook([["id", "rate"]], lambda sheet: sheet.cell(1_000_000, 16_000, "x")))
    monkeypatch.setattr(workbooks, "UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2_000_000)
    with pytest.raises(LabError, match="unpacks"):
        read_results(tmp_path / "big.xlsx")
    monkeypatch.setattr(limits, "ROWS", 3)
    with pytest.raises(LabError, match="more than 3 rows"):
        read_results(text_file("id,rate\n" + "1,5\n" * 4))
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(LabError, match="over the limit"):
        read_results(text_file("id,rate\n1,5\n"))


def test_a_workbooks_numbers_and_text_keep_their_own_marks(workbook):
    rows = [[], [None, "id", "rate"], [None, 1, 3.125], [None, 2, "3.125"], [None, 3, "850,5"], [None, 4]]
    assert values(workbook(rows)) == [3.125, 3125, 850.5, None]


def test_a_workbooks_broken_cells_are_never_blanks(workbook):
    found = causes(workbook([["id", "rate"], [1, "#DIV/0!"], [2, "=B5*2"], [3, datetime.date(2026, 5, 3)]]))
    assert "spreadsheet error" in found[2]
    assert "no saved value" in found[3]
    assert "date" in found[4]


def test_a_formula_counts_only_once_worked_out(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "sheet.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", 1, 2])
        sheet.write(0, 1, "rate")
        sheet.write_formula(1, 1, "=6*7", None, 42)
        sheet.write_formula(2, 1, "=6*7")  # Saved with a stand-in of 0.
    table = read_results(tmp_path / "sheet.xlsx")
    assert [row.rate.value for row in table.rows] == [42]
    assert [problem.line for problem in table.problems] == [3]


def test_a_percent_cell_means_what_it_shows(workbook):
    rows = [["id", "rate", "agent", "agent fraction (%)"], [1, 5, "EtOH", 0.1], [2, 5, "EtOH", 10]]
    path = workbook(rows, lambda sheet: setattr(sheet["D2"], "number_format", "0.0%"))
    assert [row.conditions.agent_fraction for row in read_results(path).rows] == [0.1, 0.1]


def test_a_merged_id_spans_its_rows_but_a_merged_rate_counts_once(workbook):
    def merge(sheet):
        for cells in ("A2:A3", "A4:A5", "B4:B5"):
            sheet.merge_cells(cells)

    table = read_results(workbook([["id", "rate"], [1, 5], [None, 6], [2, 7], [None, None]], merge))
    assert [(row.id, row.rate.value) for row in table.rows] == [("1", 5), ("1", 6), ("2", 7)]


def test_other_worksheets_are_named(workbook):
    def add(sheet):
        sheet.parent.create_sheet("Read me", 0).append(["Ask Ann"])
        later = sheet.parent.create_sheet("April")
        later.append(["id", "rate"])
        later.append([2, 6])

    table = read_results(workbook([["id", "rate"], [1, 5]], add))
    assert [row.id for row in table.rows] == ["1"]
    assert table.ignored == ['worksheet "Read me"', 'worksheet "April"']
    assert '"April" holds a table too' in table.warnings[0]


HEADINGS = [
    "id",
    "rate",
    "time",
    "H2O2",
    "volume",
    "mass",
    "error",
    "unit",
    "CB",
    "ref",
    "status",
    "note",
    "COF",
    "",
]
CELLS = ["", "1", "30", "2,5", "-1", "x", '"', "mmol/h/g", "failed", "NHE", "<5", "1e308", "(h)", "-"]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(HEADINGS), max_size=7),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=8), max_size=4),
    st.sampled_from(",;"),
)
def test_any_table_is_read_or_refused(text_file, headings, rows, separator):
    with suppress(LabError):
        table = read_results(text_file("\n".join(map(separator.join, [["id", *headings], *rows]))))
        assert not {row.line for row in table.rows} & {problem.line for problem in table.problems}
