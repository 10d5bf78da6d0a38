"""Leaving rows of a file out by their lines, and rounding what is shown. All rates are made up."""

import openpyxl
import pytest
from bench import write

from coflab import Campaign, LabError
from coflab.report import words
from coflab.wording import shown, with_error


def test_a_skipped_row_stays_skipped_until_it_is_edited(lab):
    rows = ["1,400", "2,6o0", "3,700,too,many", "4,<5", "4,<5"]
    file = write("a.csv", "id,rate", *rows)
    assert "--skip-row" in lab.refused("import", file)
    said = lab("import", file, "--skip-row", 3, "--skip-row", 4, "--skip-row", 6)
    assert "Left out line 3 (2, 6o0)" in said
    assert lab.values() == [("COF-1", 400), ("COF-4", 5)]
    again = lab.json("import", write("a.csv", "id,rate", "7,90", *rows))
    assert (again["added"], again["unchanged"], again["reading"]["remembered"]) == (1, 2, True)
    lab("import", write("a.csv", "id,rate", "7,90", "1,400", "2,600", *rows[2:]))
    assert lab.values()[2:] == [("COF-7", 90), ("COF-2", 600)]
    assert set(lab.bad_rows("import", "a.csv", "--forget")) == {5}


@pytest.mark.parametrize("row", ["1", "9", "-2", "two", "Other:2"])
def test_only_a_row_of_data_can_be_skipped(lab, row):
    assert row.split(":")[-1] in lab.refused(
        "import", write("a.csv", "id,rate", "1,4", "2,6"), f"--skip-row={row}"
    )


def test_among_several_worksheets_a_line_needs_its_worksheet(lab):
    book = openpyxl.Workbook()
    for sheet, number in [(book.active, 1), (book.create_sheet("Round 2"), 2)]:
        for row in (["id", "rate"], [f"COF-{number}", 100 * number]):
            sheet.append(row)
    book.save("book.xlsx")
    campaign = Campaign.open("lab.db")
    with pytest.raises(LabError, match="could be on any"):
        campaign.import_file("book.xlsx", skip_rows=[2])
    campaign.import_file("book.xlsx", skip_rows=["round 2:2"])
    assert lab.values() == [("COF-1", 100)]


def test_a_blank_under_a_skipped_row_still_means_that_row(lab):
    file = write("a.csv", "id,rate,agent", "COF-1,400,10% methanol", "COF-2,9x,10% ethanol", ",600,")
    answers = ["--answer", "blank under agent=same", "--answer", "blank under id=same"]
    lab("import", file, "--skip-row", 3, *answers)
    assert [(entry["id"], entry["agent"]) for entry in lab.json("history")][1:] == [("COF-2", "ethanol")]


def test_a_reading_can_be_skipped_unless_others_rely_on_its_row(lab):
    heading = "id,time (min),H2O2 (µM),volume (mL),catalyst (mg)"
    file = write("a.csv", heading, "COF-1,0,0,20,5", ",15,1000,,", ",30,200,,", ",60,400,,")
    assert "rely on it" in lab.refused("import", file, "--skip-row", 2)
    lab("import", file, "--skip-row", 3)
    assert lab.values() == [("COF-1", pytest.approx(1600))]


def test_a_worked_out_rate_is_shown_rounded_and_kept_whole(lab):
    said = lab("record", 1, "--times", "0 10 20 30", "--made", "0 101 198 303", "--volume", 20, "--mass", 7)
    # The slope is 10.06 µM/min, with a standard error of 0.1039.
    assert "1724.57" not in said and lab.values() == [
        ("COF-1", pytest.approx(10.06 * 60 * 20 / 7, rel=1e-11))
    ]
    assert "1725 ± 18" in lab("history")
    assert words.plus_minus(4500, 68.313) == "4,500 ± 68"
    assert with_error(0.52468, 0.01234) == "0.525 ± 0.012"
    assert with_error(12978.7, 251.2) == "12979 ± 251"
    assert with_error(400, 1e-13) == "400"
    assert [shown(value) for value in (12978.75, 1 / 3, 123456789.25)] == ["12978.75", "0.33333", "123456789"]
