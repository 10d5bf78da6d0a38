"""Lists of numbers, typed on a line or pasted from a spreadsheet."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coflab.domain.lists import split_numbers
from coflab.domain.raw_assay import parse_assay
from coflab.domain.spelling import parse_number
from coflab.errors import LabError


@pytest.mark.parametrize(
    "text",
    [
        "0 100 200 300",
        "0 15 30 60 120",
        "0 60 120",
        "0 10 100",
        "1 10 100 1000",
        "98 102 97 101",
        "950 900 850",
        "0 100 20 300 400",
        "0 -1 5",
    ],
)
def test_an_everyday_list_is_not_asked_about(text):
    assert split_numbers(text) == text.split()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("1 500 1 480 1 390", "1500; 1480; 1390"),
        ("1\u202f500 1\u202f480", "1500; 1480"),
        ("1,500,1,480", "1500; 1480"),
        ("12 500 11 900 9 800", "12500; 11900; 9800"),
        ("0 500 1 000 1 500", "0; 500; 1000; 1500"),
        ("1 050 980 940", "1050; 980; 940"),
        ("1 200 95 110", "1200; 95; 110"),
        ("1 500,5 1 480,2", "1500,5; 1480,2"),
        ("1 500\n2 480\n3 390", "1500; 2480; 3390"),
    ],
)
def test_a_doubtful_list_is_refused_with_a_spelling_that_is_taken(text, meant):
    with pytest.raises(LabError) as refusal:
        split_numbers(text)
    assert f'"{meant}"' in refusal.value.fix
    assert split_numbers(meant) == meant.split("; ")


@pytest.mark.parametrize("text", ["1\t500\n2\t480", "1\t500; 2\t480", "1 1500\n2 1480", "0;10\n15;20"])
def test_two_columns_are_refused(text):
    with pytest.raises(LabError, match="one column"):
        split_numbers(text)


def test_errors_limits_and_units_stay_with_their_numbers():
    text = "1500 ± 30 1.4 mmol g -1 h -1 1.3 x 10^3 < 50"
    assert split_numbers(text) == ["1500 ± 30", "1.4 mmol g -1 h -1", "1.3 x 10^3", "< 50"]


@given(
    rates=st.lists(st.integers(100, 30_000), min_size=2, max_size=8),
    mark=st.sampled_from(["", " ", "\u00a0", "\u202f"]),
    separator=st.sampled_from(["\n", "\r\n", "\t", ";", "; ", ", "]),
)
def test_a_column_or_a_row_is_read_whatever_groups_its_digits(rates, mark, separator):
    cells = [f"{rate:,}".replace(",", mark) for rate in [5000, *rates]]
    assert [parse_number(item) for item in split_numbers(separator.join(cells) + separator)] == [5000, *rates]


@given(first=st.integers(1000, 30_000), kept=st.lists(st.floats(0.4, 1.1), min_size=1, max_size=6))
def test_cycles_with_spaces_for_thousands_are_never_split(first, kept):
    rates = [first, *(round(first * share) for share in kept)]
    with pytest.raises(LabError, match="could be"):
        split_numbers(" ".join(f"{rate:,}".replace(",", " ") for rate in rates))


def test_times_and_readings_are_lists_like_any_other():
    assay = parse_assay("0\n600\n1 200 s\n", "0\t500\t1 000", "20", "5")
    assert (assay.minutes, assay.micromolar) == ((0, 10, 20), (0, 500, 1000))
    with pytest.raises(LabError, match="3 or 4 numbers"):
        parse_assay("0 600 1 200 s", "0 500 1 000", "20", "5")
