"""Exports and bench sheets: how they are written, and that they read back."""

import csv
import io
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from coflab.domain.conditions import Conditions
from coflab.domain.units import Rate
from coflab.errors import LabError, Line
from coflab.sheets.bench_sheet import BenchRow, BenchSheet, Portion, ShoppingRow, write_bench_sheet
from coflab.sheets.results.fields import PoolColumns
from coflab.sheets.results.reader import read_results
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.stock_list import StockRow, read_stock
from coflab.sheets.values.outcomes import Failure
from coflab.sheets.writing import replacing, write_tables

RISKY = ["=1+1", "+1", "-5", "@A1", "'=1", "{=1}", "<r>x</r>", "#N/A", "_x000D_", 'a,"b"\nc', "5", "http://a"]
NOTES = st.sampled_from(RISKY) | st.text("ab'=-\",;\n µ5", max_size=8).map(str.strip)
RATES = st.floats(0, 1e7) | st.sampled_from([3.125, 0.1 + 0.2, 850])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(value=RATES, note=NOTES, bound=st.sampled_from([None, "<"]))
def test_measurements_read_back_unchanged(tmp_path, suffix, value, note, bound):
    measurement = {
        "campaign": "campaign-0000000012e4", "id": "COF-7", "amine SMILES": "NN", "aldehyde SMILES": "O=CC=O",
        "rate (µmol/h/g)": value, "error": 1.125, "bound": bound, "sample": "007", "cycle": 2,
        "agent": "ethanol", "agent fraction": 0.125, "O2 fraction": 1.0, "pH": 7.125, "light": ">420 nm",
        "loading (g/L)": 1, "note": note, "by": "@ann", "round": 1, "recorded": "2026-03-04T10:00:00",
    }  # fmt: skip
    [path] = write_tables(tmp_path / f"all.{suffix}", {"measurements": [measurement]})
    table = read_results(path)
    conditions = Conditions("ethanol", 0.125, 1, 7.125, ">420 nm", 1)
    rate = Rate(value, 1.125, bound)
    expected = ResultRow(
        Line(2),
        "COF-7",
        "NN",
        "O=CC=O",
        places=(2, 3),
        rate=rate,
        conditions=conditions,
        sample="007",
        note=note,
        cycle=2,
        by="@ann",
    )
    assert (table.rows, table.campaign, table.reading.ignored) == (
        [expected],
        "campaign-0000000012e4",
        ["round", "recorded"],
    )


def test_text_is_never_a_formula(tmp_path):
    tables = {"notes": [{"=text": text, "number": -5} for text in [*RISKY, "\t=1", "\0=1", "x" * 40_000]]}
    write_tables(tmp_path / "all.xlsx", tables)
    sheet = openpyxl.load_workbook(tmp_path / "all.xlsx").active
    assert {(text.data_type, number.value) for text, number in sheet.iter_rows(min_row=2)} == {("s", -5)}
    write_tables(tmp_path / "all.csv", tables)
    rows = list(csv.reader(io.StringIO((tmp_path / "all.csv").read_text("utf-8-sig"))))
    assert not any(text[0] in "=+-@\t" for text, _ in rows)
    assert {number for _, number in rows[1:]} == {"-5"}


def test_each_table_gets_a_file_or_a_worksheet(tmp_path):
    tables = {"first": [], "a/b": [{"x": 1}], "a?b": [{"x": 2}], "history": []}
    written = write_tables(tmp_path / "all.csv", tables, columns={"first": ["id", "rate"]})
    assert [path.name for path in written] == ["all.csv", "all-a-b.csv", "all-a-b-2.csv"]
    assert written[0].read_bytes() == b"\xef\xbb\xbfid,rate\r\n"
    write_tables(tmp_path / "all.xlsx", tables)
    assert openpyxl.load_workbook(tmp_path / "all.xlsx").sheetnames == [
        "first",
        "a b",
        "a b 2",
        "history log",
    ]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(LabError, match="No space"), replacing(path, force=True) as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.parametrize(
    ("name", "cause"), [("absent/a.csv", "no folder"), ("a.pdf", "format"), ("lab.csv", "database")]
)
def test_refused_destinations(tmp_path, name, cause):
    (tmp_path / "lab.csv").write_bytes(b"SQLite format 3\0")
    with pytest.raises(LabError, match=cause):
        write_tables(tmp_path / name, {"first": []})


@pytest.fixture
def bench():
    png = io.BytesIO()
    Image.new("RGB", (40, 30)).save(png, "PNG")
    portions = [
        Portion("amine", "=hydrazine", "NN", png.getvalue(), 0.15, 4.8),
        Portion("aldehyde", "TFB", "O=Cc1cc(C=O)cc(C=O)c1", png.getvalue(), 0.1, 16.2),
    ]
    rows = [BenchRow(f"COF-{n}", "azine", "hcb", "easy", "1,200 mmol/h/g", portions) for n in (1, 2, 3)]
    shopping = [ShoppingRow("A1", "hydrazine", "NN", 14.4, "buy", 30, 7, "COF-1")]
    return BenchSheet(
        campaign="ab12",
        round=2,
        scale="For 0.3 mmol of links.",
        conditions="Pure water, O2.",
        simulated=False,
        rows=rows,
        shopping=shopping,
    )


def fill(path, entries):
    book = openpyxl.load_workbook(path)
    lines = {row[0].value: row for row in book.active.iter_rows()}
    headings = [cell.value for cell in lines["id"]]
    for (identity, heading), value in entries.items():
        lines[identity][headings.index(heading)].value = value
    book.save(path)
    return book.active


@pytest.mark.parametrize("as_csv", [False, True])
def test_a_filled_bench_sheet_imports_as_it_is(tmp_path, bench, as_csv):
    path = tmp_path / "bench.xlsx"
    write_bench_sheet(path, bench)
    entries = {
        ("COF-1", "rate (µmol/h/g)"): 850.5,
        ("COF-1", "agent"): "EtOH",
        ("COF-1", "agent fraction (%)"): 10,
        ("COF-2", "failed? why"): "no solid",
    }
    sheet = fill(path, entries)
    if as_csv:
        path = tmp_path / "bench.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(sheet.values)
    table = read_results(path)
    assert (table.campaign, table.problems, table.warnings) == ("ab12", [], [])
    assert [(row.id, row.amine, row.rate, row.failure, row.conditions) for row in table.rows] == [
        ("COF-1", "NN", Rate(850.5), None, Conditions("ethanol", 0.1)),
        ("COF-2", "NN", None, Failure("no solid", chemical=True), Conditions()),
        ("COF-3", "NN", None, None, Conditions()),
    ]


def test_a_bench_sheet_shows_drawings_amounts_and_what_to_buy(tmp_path, bench):
    write_bench_sheet(tmp_path / "bench.xlsx", replace(bench, simulated=True))
    book = openpyxl.load_workbook(tmp_path / "bench.xlsx")
    assert ["SIMULATED" in sheet["A1"].value for sheet in book] == [True, True]
    assert len(book.active._images) == 6
    assert [(cell.value, cell.data_type) for cell in book.active[8][1:4]] == [
        ("=hydrazine", "s"), (4.8, "n"), (0.15, "n"),
    ]  # fmt: skip
    assert read_stock(tmp_path / "bench.xlsx").rows == [
        StockRow(Line(8), ("NN", "hydrazine", "A1"), "buy", 30, 7, called="hydrazine")
    ]


def test_a_pools_components_are_never_taken_for_results(tmp_path, bench):
    portions = [Portion("yield", "ligand", "CP(C)C"), Portion("sample", "90", "")]
    sheet = replace(bench, pool=True, rows=[BenchRow("r1", "", "", "", "", portions)], shopping=[])
    write_bench_sheet(tmp_path / "bench.xlsx", sheet)
    fill(tmp_path / "bench.xlsx", {("r1", "value"): -2})
    assert read_results(tmp_path / "bench.xlsx", pool=PoolColumns()).rows == [
        ResultRow(Line(8), "r1", rate=Rate(-2))
    ]
