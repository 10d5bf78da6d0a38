"""Grids in the shapes that plate readers and spreadsheets give them. The readings are made up."""

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coflab.domain.raw_assay import parse_absorbance
from coflab.errors import LabError
from coflab.sheets.quick_results import read_quick_file
from coflab.sheets.table.questions import Answers

ROWS = "ABCD"
PLATE = [[round(0.1 * (row + 1) + 0.001 * (column + 1), 3) for column in range(6)] for row in range(4)]
WELLS = {f"{ROWS[row]}{column + 1}": PLATE[row][column] for row in range(4) for column in range(6)}
NUMBERS = list(range(1, 7))
LABELLED = [["", *NUMBERS], *([row, *cells] for row, cells in zip(ROWS, PLATE, strict=True))]
PREAMBLE = [["Software Version", "3.11"], ["Plate Number", "Plate 1"], ["Read", "Absorbance Endpoint"]]
LAYOUT = [["", *NUMBERS], *([row, *(f"SPL{column}" for column in NUMBERS)] for row in ROWS)]
SHAPES = {
    "labelled": LABELLED,
    "a preamble, a map and a label": [
        *[*PREAMBLE, [], ["Layout"], *LAYOUT, [], ["Results"]],
        *[["", *LABELLED[0]], *(["", *row, 350] for row in LABELLED[1:]), [], ["End Time", "10:12"]],
    ],
    "a corner mark": [["<>", *(f"0{column}" for column in NUMBERS)], *LABELLED[1:]],
    "a temperature and no letters": [
        ["", "Temperature(°C)", *NUMBERS],
        *(["", "" if row else 24.5, *cells] for row, cells in enumerate(PLATE)),
        ["~End"],
    ],
    "letters alone": LABELLED[1:],
    "bare": PLATE,
    "on its side": [list(line) for line in zip(*LABELLED, strict=True)],
    "a list": [
        ["Well", "Content", "Raw Data (350)"],
        *([well[0] + "0" + well[1], "X", WELLS[well]] for well in WELLS),
    ],
    "a list by row and column": [["Row", "Column", "A350"], *([*well, WELLS[well]] for well in WELLS)],
    "a list with no header": [[well, WELLS[well]] for well in WELLS],
}


def read(path, grid=None):
    return read_quick_file(path, Answers(), ["rate"], grid)


def readings(path, grid=None):
    return {row.well: parse_absorbance(row.text) for row in read(path, grid).rows if row.text}


def saved(folder, rows, separator="\t", mark=".", encoding="utf-8"):
    lines = [separator.join(str(cell).replace(".", mark) for cell in row) for row in rows]
    (folder / "plate.txt").write_bytes("\r\n".join(lines).encode(encoding))
    return folder / "plate.txt"


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_wells(tmp_path, shape):
    for how in [("\t", ".", "utf-16"), (",", "."), (";", ",", "cp1252"), ("\t", ",")]:
        assert readings(saved(tmp_path, SHAPES[shape], *how)) == WELLS, how
    book = openpyxl.Workbook()
    for row in SHAPES[shape]:
        book.active.append([cell if cell != "" else None for cell in row])
    book.save(tmp_path / "plate.xlsx")
    assert readings(tmp_path / "plate.xlsx") == WELLS


def test_a_grid_may_be_spaced_out_and_may_be_part_of_a_plate(tmp_path):
    assert readings(saved(tmp_path, LABELLED, "   ")) == WELLS
    assert readings(saved(tmp_path, LABELLED, " ", ",")) == WELLS
    part = [["", 3, 4], ["B", 0.203, 0.204], ["C", "", 0.304]]
    assert readings(saved(tmp_path, part)) == {"B3": 0.203, "B4": 0.204, "C4": 0.304}


def test_the_preamble_says_what_was_measured(tmp_path):
    found = read(saved(tmp_path, SHAPES["a preamble, a map and a label"]))
    assert (found.wavelength, found.rows[0].is_absorbance) == (350, True)
    assert not read(saved(tmp_path, LABELLED)).rows[0].is_absorbance


def test_of_several_grids_none_is_guessed(tmp_path):
    halved = [[cell / 2 for cell in cells] for cells in PLATE]
    between = [LABELLED[0]]
    for row, first, second in zip(ROWS, PLATE, halved, strict=True):
        between += [[row, *first, 350], ["", *second, 600]]
    below = [
        *LABELLED,
        [],
        ["Read 2"],
        LABELLED[0],
        *([row, *cells] for row, cells in zip(ROWS, halved, strict=True)),
    ]
    for rows in (between, below):
        with pytest.raises(LabError, match=r"2 grids.*--grid N"):
            read(saved(tmp_path, rows))
        assert readings(saved(tmp_path, rows), 1) == WELLS
        assert readings(saved(tmp_path, rows), 2) == {well: value / 2 for well, value in WELLS.items()}


@pytest.mark.parametrize(
    ("rows", "how"),
    [(LABELLED, (",", ",")), ([*LABELLED[:2], ["B", "", *PLATE[1][1:]], *LABELLED[3:]], (" ", "."))],
)
def test_cells_that_cannot_be_told_apart_are_refused(tmp_path, rows, how):
    with pytest.raises(LabError, match="one cell for each column"):
        read(saved(tmp_path, rows, *how))


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(st.sampled_from(["", "A", "B", "1", "2", "0,5", "OVER", "id", '"']), max_size=5), max_size=6
    )
)
def test_any_file_is_read_or_refused(tmp_path_factory, rows):
    try:
        found = read(saved(tmp_path_factory.mktemp("grid"), rows))
    except LabError as refusal:
        assert refusal.fix
    else:
        assert all(row.line.number <= len(rows) for row in found.rows)
