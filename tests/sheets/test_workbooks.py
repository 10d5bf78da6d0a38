"""One workbook, as a spreadsheet program saves it in each format. All numbers are made up."""

import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from openpyxl.comments import Comment

from coflab.domain.units import Rate
from coflab.errors import LabError
from coflab.sheets.results.reader import read_results
from coflab.sheets.table.questions import Answers, ReadingOptions

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=["xlsx", "xls", "ods"])
def sheet(request):
    def read(title, **answers):
        return read_results(FIXTURES / f"kinds.{request.param}", ReadingOptions(Answers([title], **answers)))

    return read


def found(table):
    assert table.problems == []
    return [(row.id, row.rate and row.rate.value) for row in table.rows]


def left_out(table):
    return {row.line: row.reason for sheet in table.reading.worksheets for row in sheet.left_out}


def test_a_merged_id_or_agent_spans_its_rows_but_a_merged_rate_counts_once(sheet):
    table = sheet("merged")
    assert found(table) == [("COF-2", 8000), ("COF-2", 8100), ("COF-3", 9000), ("COF-4", 400)]
    assert [row.conditions.agent_fraction for row in table.rows] == [0.1, 0.1, 0.1, None]


def test_a_percentage_means_what_it_shows(sheet):
    rows = [(row.rate, row.conditions.agent_fraction) for row in sheet("percent").rows]
    assert rows == [(Rate(2000, 100), 0.1), (Rate(3000, 30), 0.1)]


def test_what_is_struck_through_or_hidden_is_no_result(sheet):
    table = sheet("marked")
    assert found(table) == [("COF-2", 800), ("COF-2", 810), ("COF-4", 400), ("COF-7", 850)]
    reasons = left_out(table)
    assert {line: reason.split(",")[0] for line, reason in reasons.items()} == {
        3: "struck through", 4: "hidden", 5: "struck through", 7: "struck through",
    }  # fmt: skip


def test_a_formula_over_empty_cells_is_pending_and_one_over_zero_is_zero(sheet):
    assert [value for _, value in found(sheet("formulas"))] == [
        2500,
        None,
        0,
        None,
        700,
        None,
        None,
        None,
        None,
        42,
    ]


def test_cells_that_cannot_be_trusted_are_never_blanks(sheet):
    problems = sheet("faults").problems
    assert [problem.line.number for problem in problems] == [2, 3, 4]
    assert "C2" in problems[0].cause and all(problem.fix for problem in problems)


def test_the_unit_that_a_format_shows_is_used_unless_overruled(sheet):
    assert [row.rate for row in sheet("formats").rows] == [
        Rate(12500),
        Rate(16900),
        Rate(50, bound="<"),
        Rate(1234.5),
    ]
    assert sheet("formats", unit="µmol/h/g").rows[0].rate == Rate(12.5)


def test_comments_give_the_unit_and_mark_a_control(sheet):
    assert [(row.rate.value, row.conditions.control) for row in sheet("commented").rows] == [
        (1500, ""),
        (2, "dark"),
    ]


def test_a_heading_merged_over_conditions(sheet):
    rows = [(row.rate.value, row.conditions.agent, row.note) for row in sheet("grouped").rows]
    assert rows == [(800, "none", "red"), (9400, "ethanol", "red")]


def test_a_hidden_worksheet_is_read_only_by_name(sheet, workbook):
    assert found(sheet("SECRET")) == [("COF-2", 1)]

    def hide(first):
        first.parent.copy_worksheet(first).sheet_state = "hidden"
        first["B2"] = 6

    assert found(read_results(workbook([["id", "rate"], [2, 5]], hide))) == [("2", 6)]


def test_numbers_and_text_keep_their_own_marks(workbook):
    rows = [[], [None, "id", "rate"], [None, 1, 3.125], [None, 2, "3.125"], [None, 3, "850,5"], [None, 4]]
    assert [value for _, value in found(read_results(workbook(rows)))] == [3.125, 3125, 850.5, None]


def test_a_formula_counts_only_once_worked_out(tmp_path, workbook):
    with xlsxwriter.Workbook(tmp_path / "lazy.xlsx") as book:
        page = book.add_worksheet()
        page.write_column(0, 0, ["id", 1, 2])
        page.write(0, 1, "rate")
        page.write_formula(1, 1, "=6*7", None, 42)
        page.write_formula(2, 1, "=6*7")  # Saved with a stand-in of 0.
    table = read_results(tmp_path / "lazy.xlsx")
    assert [row.rate.value for row in table.rows] == [42]
    assert [problem.line.number for problem in table.problems] == [3]
    unsaved = read_results(workbook([["id", "rate"], [1, "=6*7"]]))
    assert (unsaved.rows, [problem.line.number for problem in unsaved.problems]) == ([], [2])


def test_a_formula_in_an_excel_table_goes_by_heading(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as book:
        page = book.add_worksheet()
        for line, row in enumerate([["id", "slope", "rate"], [1, 500], [2, None]]):
            page.write_row(line, 0, row)
        for line, value in ((1, 2600), (2, 100)):
            page.write_formula(line, 2, "=Runs[[#This Row],[slope]]*5+100", None, value)
    assert found(read_results(tmp_path / "table.xlsx")) == [("1", 2600), ("2", None)]


def book_of(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title.replace("_", " "))
        for row in rows:
            page.append(row)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


ROUND = [["id", "rate"], ["COF-2", 800], ["COF-2", 900]]


@pytest.mark.parametrize(
    ("others", "more", "ignored"),
    [
        ({"Round_2": [["COF", "H2O2 rate (µmol/h/g)"], ["COF-3", 5]]}, [("COF-3", 5)], []),
        ({"So_far": [*ROUND, ["COF-3", 5]]}, [("COF-3", 5)], []),
        ({"Read_me": [["Ask in the office"]]}, [], ["Read me"]),
        ({"Summary": [["id", "rate"], ["COF-2", 850]]}, [], ["Summary"]),
        ({"Synthesis": [["id", "yield"], ["COF-2", 85]]}, [], ["Synthesis"]),
    ],
)
def test_each_worksheet_of_results_is_read_once(tmp_path, others, more, ignored):
    table = read_results(book_of(tmp_path, Round_1=ROUND, **others))
    assert found(table) == [("COF-2", 800), ("COF-2", 900), *more]
    assert table.reading.ignored == [f'worksheet "{title}"' for title in ignored]


@pytest.mark.parametrize(
    ("others", "option"),
    [
        ({"For_the_paper": [["id", "rate"], ["COF-2", 850]]}, "sheet"),
        ({"Notes": [["All rates are in mmol/h/g"]]}, "unit"),
        ({"Round_2": [["id", "rate (mmol/h/g)"], ["COF-3", 5]]}, "unit"),
    ],
)
def test_worksheets_that_cast_doubt_on_each_other(tmp_path, others, option):
    with pytest.raises(LabError) as refusal:
        read_results(book_of(tmp_path, Round_1=ROUND, **others))
    assert refusal.value.fields == [option]


def test_equal_rates_of_different_repeat_units_are_no_copies(tmp_path):
    sheets = {
        name: [["repeat unit", "rate"], [unit, 50]] for name, unit in (("A", "*C=NC*"), ("B", "*C=CC*"))
    }
    assert [row.unit for row in read_results(book_of(tmp_path, **sheets)).rows] == ["*C=NC*", "*C=CC*"]


def test_bands_beside_a_copied_rate_are_kept(tmp_path):
    book = book_of(tmp_path, A=[["id", "rate"], [2, 50]], B=[["id", "rate", "gap (eV)"], [2, 50, 2.1]])
    rows = read_results(book).rows
    assert [(row.rate, row.bands and row.bands.gap) for row in rows] == [(Rate(50), None), (None, 2.1)]


def test_a_worksheet_named_for_its_conditions(tmp_path):
    table = read_results(book_of(tmp_path, Light=ROUND, Dark=[["id", "rate"], ["COF-2", 3]]))
    assert [row.conditions.control for row in table.rows] == ["", "", "dark"]


def test_a_bad_row_names_its_worksheet(tmp_path):
    [problem] = read_results(book_of(tmp_path, May=ROUND, June=[["id", "rate"], ["COF-3", -5]])).problems
    assert problem.line == (2, "June")


@pytest.mark.parametrize(
    ("code", "value", "expected"),
    [
        ('[<50]"<50";0', 12, Rate(50, bound="<")),
        ('[<50]"<50";0', 850.25, Rate(850.25)),
        ('"≤"0', 50, Rate(50, bound="<")),
        ('0;-0;"not run"', 0, None),
        ("#,##0.0,", 1_250_400, Rate(1250.4)),
        ('General" mmol/h/g"', 1.5, Rate(1500)),
        ('_(* #,##0_);_(* \\(#,##0\\);_(* "-"_);_(@_)', 1234.5, Rate(1234.5)),
        ("[Red][>1000]0.00E+00;# ##0", 999, Rate(999)),
    ],
)
def test_a_number_is_what_its_format_shows(workbook, code, value, expected):
    def formatted(page):
        page["B2"].number_format = code

    table = read_results(workbook([["id", "rate (µmol/h/g)"], [2, value]], formatted))
    assert ([row.rate for row in table.rows], table.problems) == ([expected], [])


def test_raised_marks_the_symbol_font_and_conditional_formats(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        page, raised = book.add_worksheet(), book.add_format({"font_script": 1})
        page.write_column(0, 0, ["id", 2, 3, 4, 5, "a) in 10% ethanol"])
        page.write_rich_string(0, 1, "rate (", book.add_format({"font_name": "Symbol"}), "m", "mol/h/g)")
        page.write_rich_string(1, 1, "850", raised, "a")
        page.write_rich_string(2, 1, "2×10", raised, "3")
        page.write_rich_string(3, 1, "850", raised, "1")
        page.write(4, 1, 12)
        limit = book.add_format({"num_format": '"<50"'})
        page.conditional_format("B5", {"type": "cell", "criteria": "<", "value": 50, "format": limit})
    table = read_results(tmp_path / "a.xlsx")
    assert [(row.rate.value, row.conditions.agent) for row in table.rows] == [(850, "ethanol"), (2000, None)]
    assert [problem.line.number for problem in table.problems] == [4, 5]


def test_a_comment_on_one_of_several_results_holds_for_that_one(workbook):
    def commented(page):
        page["C1"].comment = Comment("under air", "AB")
        page["B3"].comment = Comment("AB:\n10% EtOH", "AB")

    table = read_results(workbook([["id", "rate 1", "rate 2"], [2, 900, 700], [3, 5000, 400]], commented))
    assert [str(row.conditions) for row in table.rows] == ["not stated", "air", "10% ethanol", "air"]


def test_an_ods_cell_is_what_it_shows_too(tmp_path):
    styles = """
    <number:number-style style:name="low"><number:text>&lt;50</number:text></number:number-style>
    <number:number-style style:name="limit"><number:number/>
      <style:map style:condition="value()&lt;50" style:apply-style-name="low"/></number:number-style>
    <style:style style:name="cell" style:family="table-cell" style:data-style-name="limit"/>
    <style:style style:name="up" style:family="text">
      <style:text-properties style:text-position="super 58%"/></style:style>
    <style:style style:name="greek" style:family="text">
      <style:text-properties style:font-name="Symbol"/></style:style>"""
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell table:style-name="cell" office:value-type="float" office:value="{}"/>'.format
    rows = [
        text("id") + text('rate (<text:span text:style-name="greek">m</text:span>mol/h/g)'),
        text("2") + number(12),
        text("3") + number(850),
        text("4") + text('2×10<text:span text:style-name="up">3</text:span>'),
    ]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(FIXTURES / "kinds.ods") as source, zipfile.ZipFile(tmp_path / "a.ods", "w") as copy:
        for name in source.namelist():
            data = source.read(name)
            if name == "content.xml":
                opening = re.search(r"<office:document-content[^>]*>", data.decode())[0]
                data = (
                    f"{opening}<office:automatic-styles>{styles}</office:automatic-styles><office:body>"
                    f'<office:spreadsheet><table:table table:name="a">{table}</table:table>'
                    "</office:spreadsheet></office:body></office:document-content>"
                )
            copy.writestr(name, data)
    rates = [row.rate for row in read_results(tmp_path / "a.ods").rows]
    assert rates == [Rate(50, bound="<"), Rate(850), Rate(2000)]


def test_limits(workbook, tmp_path, monkeypatch):
    def strays(page):
        for line in range(2, 1000):
            page.cell(line * 1000, 16_000, "x")

    with pytest.raises(LabError, match="stray"):
        read_results(workbook([["id", "rate"]], strays))
    monkeypatch.setattr("coflab.sheets.formats.workbook.UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2_000_000)
    with pytest.raises(LabError, match="unpacks"):
        read_results(tmp_path / "big.xlsx")


def test_a_mean_by_formula_and_a_hidden_column_are_no_results(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        page = book.add_worksheet()
        for line, row in enumerate([["id", "rate", "rate (µmol/h/g)"], [2, 800, 1], [2, 900, 2], [2]]):
            page.write_row(line, 0, row)
        page.write_formula(3, 1, "=AVERAGE(B2:B3)", None, 850)
        page.set_column(2, 2, options={"hidden": True})
    assert found(read_results(tmp_path / "a.xlsx")) == [("2", 800), ("2", 900), ("2", None)]
