"""The layout of the terminal's tables."""

import io
import re

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from coflab.report.terminal.printing import Column, print_table, stacked

COLUMNS = [Column(Text(name), name == "rate") for name in ("id", "monomers", "rate")]


def printed(rows, width, *, spaced=False, **options):
    console = Console(file=io.StringIO(), width=width, **options)
    print_table(console, COLUMNS, rows, spaced=spaced)
    return console.file.getvalue()


def test_only_text_wraps_and_numbers_line_up():
    rows = [
        [Text("COF-1"), stacked("TAPB + TFB", "made again last week"), Text("12.5")],
        [Text("COF-22"), Text("汉字 [nH]"), Text("10000")],
    ]
    assert printed(rows, 27, spaced=True).splitlines() == [
        "id      monomers       rate",
        "───────────────────────────",
        "COF-1   TAPB + TFB     12.5",
        "        made again",
        "        last week",
        "",
        "COF-22  汉字 [nH]     10000",
    ]


def test_a_screen_gets_bold_headings_and_dim_details():
    rows = [[Text("1"), stacked("TAPB", "a note"), Text("5", style="bold")]]
    shown = printed(rows, 80, force_terminal=True, color_system="standard", _environ={})
    styled = re.findall(r"\x1b\[(\d)m([^\x1b]+)", shown.replace("\x1b[0m", "\x1b"))
    assert styled == [("1", "id"), ("1", "monomers"), ("1", "rate"), ("1", "5"), ("2", "a note")]


@given(
    st.lists(
        st.tuples(st.text("XY", max_size=30), st.text("Q汉 \n", max_size=90), st.text("7", max_size=25)),
        max_size=4,
    ),
    st.integers(12, 100),
)
def test_nothing_is_cut_off_or_wider_than_the_window(rows, width):
    shown = printed([[Text(cell) for cell in row] for row in rows], width)
    assert max(map(cell_len, shown.splitlines())) <= width
    typed = "".join(cell for row in rows for cell in row)
    assert [shown.count(letter) for letter in "XYQ汉7"] == [typed.count(letter) for letter in "XYQ汉7"]
