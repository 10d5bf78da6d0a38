"""Monomers, stock and pools."""

import pytest

from coflab.domain.inventory import parse_lead_time, parse_price, parse_status
from coflab.errors import LabError, Line
from coflab.sheets.monomer_list import MonomerRow, read_monomers
from coflab.sheets.pool_file import CandidateRow, Columns, read_pool
from coflab.sheets.stock_list import StockRow, read_stock


def test_monomers(text_file):
    table = read_monomers(
        text_file("SMILES of our monomers\nName;Abbr.;SMILES;CAS\n1,4-diamine;Pa;NCCCCN;\n;;;1")
    )
    assert table.rows == [MonomerRow(Line(3), "NCCCCN", "1,4-diamine", "Pa")]
    assert ([problem.line.number for problem in table.problems], table.reading.ignored) == ([4], ["CAS"])


def test_no_monomer_is_taken_for_a_title_or_a_unit(text_file):
    table = read_monomers(text_file("smiles\nCC\nNN\nsmiles,name\nNCCN,en"))
    assert [row.smiles for row in table.rows] == ["CC", "NN"]
    assert [problem.line.number for problem in table.problems] == [5]


def test_stock(text_file):
    text = (
        "Monomer;SMILES;In stock;Price;Lead time (weeks);Notes\nA3;;yes;;;top shelf\n"
        "Hz;NN;no;1.250,50 €;2;\nB9;;discontinued;;;\nB10;;;EUR 45;3 days;\n"
    )
    assert read_stock(text_file(text)).rows == [
        StockRow(Line(2), ("A3",), "shelf", note="top shelf", called="A3"),
        StockRow(Line(3), ("NN", "Hz"), "empty", 1250.5, 14, called="Hz"),
        StockRow(Line(4), ("B9",), "unavailable", called="B9"),
        StockRow(Line(5), ("B10",), "buy", 45, 3, called="B10"),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("A1,buy,$5", "mixes currencies"), ("A1,perhaps,", "not known"), ("A1,buy,-5", "negative"),
     ("A1,buy,5 per g", "not a price"), (",buy,5", "names no monomer")],
)  # fmt: skip
def test_doubtful_stock(text_file, row, cause):
    table = read_stock(text_file(f"monomer,status,price (€)\n{row}"))
    assert cause in [*table.problems, *(bottle.fault for bottle in table.rows)][0].cause


def test_typed_stock():
    assert list(map(parse_status, ["In-Stock", "order", "not available"])) == ["shelf", "buy", "unavailable"]
    assert list(map(parse_price, ["$1,200.50", "45,- €", "0"])) == [1200.5, 45, 0]
    assert list(map(parse_lead_time, ["10", "2 weeks", "2–3 wk", "5 working days"])) == [10, 14, 21, 7]


def test_a_pool_by_its_smiles_headings(text_file):
    path = text_file("a_smiles;B SMILES;Temp (°C);Availability;Yield\nCC;CO;90,5;50%;-2\nCC;CN;80;;")
    table, _ = read_pool(path, None, Columns(numeric=["temp"], results=["yield"]))
    assert table.rows == [
        CandidateRow(Line(2), "", {"a_smiles": "CC", "B SMILES": "CO"}, {"temp": 90.5}, 0.5, {"yield": -2}),
        CandidateRow(Line(3), "", {"a_smiles": "CC", "B SMILES": "CN"}, {"temp": 80}, None, {}),
    ]


def test_a_pool_by_named_columns(text_file):
    path = text_file("ID,Base,t,product smiles\nx,CC,1,C\n,CC,2,C\ny,?,3,C\nz,CC,,C\nw,CC,1 h,C")
    table, _ = read_pool(path, None, Columns(["base"], ["T"]))
    assert table.rows == [CandidateRow(Line(2), "x", {"base": "CC"}, {"T": 1})]
    assert ([problem.line.number for problem in table.problems], table.reading.ignored) == (
        [3, 4, 5, 6],
        ["product smiles"],
    )
    with pytest.raises(LabError, match='no column "ligand"'):
        read_pool(path, None, Columns(["ligand"]))


@pytest.mark.parametrize("header", ["", "SMILES Name\n"])
def test_a_smi_file(text_file, header):
    path = text_file(
        f"{header}# our list\nNN hydrazine, anhydrous\nC[C@H](N)CN |&1:1|\tracemic\nNCCN\n", name="a.smi"
    )
    assert [(row.smiles, row.name) for row in read_monomers(path).rows] == [
        ("NN", "hydrazine, anhydrous"), ("C[C@H](N)CN |&1:1|", "racemic"), ("NCCN", ""),
    ]  # fmt: skip
    assert [row.id for row in read_pool(text_file("CC a\nCO b", name="b.smi"))[0].rows] == ["a", "b"]
    assert [row.id for row in read_pool(text_file("CC\nCO", name="c.smi"))[0].rows] == ["", ""]


def test_subtitles_in_a_list_of_monomers(text_file):
    table = read_monomers(text_file("name,smiles\nAmines,\nHz,NN\nAldehydes\nglyoxal,O=CC=O\nTFB,"))
    assert ([row.name for row in table.rows], len(table.problems)) == (["Hz", "glyoxal"], 1)
