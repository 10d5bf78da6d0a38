"""Results as people save them: encodings, separators, titles and workbooks."""

import gzip
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from coflab import limits
from coflab.errors import LabError
from coflab.sheets.results.reader import read_results


def values(path):
    table = read_results(path)
    assert table.problems == []
    return [row.rate and row.rate.value for row in table.rows]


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
        ("cp1250", "µmol", "żółty proszek"),
        ("big5", "μmol", "結晶度很好"),
        ("cp949", "μmol", "노란색 분말"),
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
        ("id;rate\n1;3.100\n2;420", "ambiguous"),
        ("id\trate\n1\t3.100\n2\t420", "ambiguous"),
        ('id,rate\n1,"3,100"\n2,42', "ambiguous"),
        ("id;rate\n1;3.100\n2;400,5\n3;400.5", "ambiguous"),
        ("id,rate\n1,850,5\n2,42", "3 cells"),
        ("id,rate,sample\n1,850,5,\n2,42,", "4 cells"),
        ("id,rate,note,by\n1,850,5\n2,42", "cut in two at its comma"),
        ("id,rate,sample\n1,5,#REF!", "spreadsheet error"),
        ("id,rate,unit\n1,5,\n2,5,mmol/h/g", "unit column"),
        ("id,rate\n,5", "what was measured"),
        (f"id,rate,note\n1,5,{'x' * 10_001}", "characters long"),
    ],
    ids=lambda text: text[:30],
)
def test_a_doubtful_row_is_a_problem(text_file, text, cause):
    table = read_results(text_file(text))
    assert [(line.number, cause in said) for line, said, *_ in table.problems] == [(2, True)]
    assert 2 not in [row.line.number for row in table.rows]


def test_lines_are_those_of_the_file(text_file):
    table = read_results(text_file('Title\n\nid,rate,note,colour\n1,5,"two\nlines",red\n\n2,-1,,\n3,700,,\n'))
    assert [row.line.number for row in table.rows] == [4, 8]
    assert [problem.line.number for problem in table.problems] == [7]
    assert table.reading.ignored == ["colour"]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("", []),
        (",,\n,,\n", []),
        ("COF-1,5\nCOF-2,7", ["map", "column"]),
        ("id,XYZ\n1,5", ["column"]),
        ("id,status,XYZ\n1,done,5", ["column"]),
        ("id,value,yield\n1,5,6", ["column", "map"]),
        ("id,cof,rate\n1,5,6", ["map"]),
        ("ID,sample,rate\n7,COF-12,6", ["map"]),
        ("sample,rate\n1,6", []),
        ("id,rate,pH,pH\n1,5,6,7", ["map"]),
        ("id,rate ×10³ (µmol/h/g)\n1,5", ["unit"]),
        ("id,H2O2 (µM)\n1,5", ["column", "unit"]),
        ('id,rate,note\n1,5,"\n2,6,"\n', []),
        ('id,rate,note\n1,5,"open\n2,6,fine\n', []),
        ("campaign,id,rate\ncampaign-0123456789ab,1,5\ncampaign-0123456789ac,2,6", []),
        ("PK\x03\x04 and no more", []),
    ],
)
def test_whole_file_faults(text_file, text, fields):
    with pytest.raises(LabError) as refusal:
        read_results(text_file(text))
    assert "sheet.csv" in refusal.value.cause and refusal.value.fields == fields


def test_missing_files_folders_and_limits(text_file, tmp_path, monkeypatch):
    with pytest.raises(LabError, match="no file"):
        read_results(tmp_path / "absent.csv")
    with pytest.raises(LabError, match="folder"):
        read_results(tmp_path)
    monkeypatch.setattr(limits, "ROWS", 3)
    with pytest.raises(LabError, match="more than 3 rows"):
        read_results(text_file("id,rate\n" + "1,5\n" * 4))
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(LabError, match="over the limit"):
        read_results(text_file("id,rate\n1,5\n"))


def test_a_compressed_file(tmp_path, monkeypatch):
    packed = gzip.compress(b"id,rate\n" + b"1,50\n" * 100)
    (tmp_path / "sheet.csv.gz").write_bytes(packed)
    assert values(tmp_path / "sheet.csv.gz") == [50] * 100
    (tmp_path / "cut.csv.gz").write_bytes(packed[:-9])
    with pytest.raises(LabError, match="cut short"):
        read_results(tmp_path / "cut.csv.gz")
    monkeypatch.setattr(limits, "FILE_BYTES", 200)
    with pytest.raises(LabError, match="over the limit"):
        read_results(tmp_path / "sheet.csv.gz")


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
    "rate 2",
    "mean",
    "dilution",
    "conditions",
    "sample",
    "",
]
CELLS = [
    "",
    "1",
    "30",
    "2,5",
    "-1",
    "x",
    '"',
    "mmol/h/g",
    "failed",
    "NHE",
    "<5",
    "1e308",
    "(h)",
    "-",
    "mean",
    "dark",
    "blank",
]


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
