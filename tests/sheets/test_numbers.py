"""Numbers, units and ids as people type them."""

import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coflab.domain.inventory import parse_lead_time, parse_price
from coflab.domain.raw_assay import assay_rate, parse_assay
from coflab.domain.spelling import UNSETTLED, cof_number, infer_decimal, parse_number, unmistakable
from coflab.domain.units import Rate, parse_rate, parse_value
from coflab.errors import LabError
from coflab.sheets.values.assay_conditions import parse_conditions
from coflab.sheets.values.potentials import parse_bands


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("12,978.7", 12978.7), ("12.978,7", 12978.7), ("12 978,7", 12978.7), ("12\u2009978.7", 12978.7),
        ("12’978.7", 12978.7), ("3.100", 3.1), ("850,5", 850.5), ("0,125", 0.125), ("1234,567", 1234.567),
        ("1,234,567", 1234567), ("1.234.567", 1234567), ("−5", -5), ("–0.5", -0.5), ("+.5", 0.5),
        ("1.2e3", 1200), ("1,234E+03", 1234), ("1.2×10³", 1200), ("1.2 x 10^-3", 0.0012),
        ("5·10⁻²", 0.05), ("１２.５", 12.5),
    ],
)  # fmt: skip
def test_numbers_as_typed(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize(
    "text", ["12,978", "", "nan", "inf", "1e999", "1_000", "1,23,4", "12 34", "10³", "1.2×103", "1.2.3", "½"]
)
def test_what_is_not_surely_a_number_is_refused(text):
    with pytest.raises(LabError):
        parse_number(text)


@pytest.mark.parametrize(
    ("cells", "mark"),
    [
        (["3.100", "850,5"], ","),
        (["3.100", "0.125"], "."),
        (["3.100", "42"], UNSETTLED),
        (["1.5", "2,5"], UNSETTLED),
        (["1.360 ± 30,5"], ","),
        (["3.100", "12.03.2026"], UNSETTLED),
    ],
)
def test_a_column_proves_its_decimal_mark(cells, mark):
    assert infer_decimal(cells) == mark


@given(st.integers(0, 10**12), st.sampled_from([",.", ".,", " ,", " .", "'."]))
def test_grouped_numbers_read_back(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert parse_number(text) == parse_number(text, marks[1]) == hundredths / 100


@given(st.floats(allow_nan=False, allow_infinity=False) | st.integers(0, 10**6).map(lambda n: n / 1000))
def test_written_numbers_need_no_hint(value):
    assert parse_number(unmistakable(value), UNSETTLED) == value


@pytest.mark.parametrize("text", ["cof-343", "COF 343", "COF–343", "343", "343.0", "COF-0343", " COF_343 "])
def test_ids(text):
    assert cof_number(text) == 343


@pytest.mark.parametrize("text", ["", "COF-LZU1", "343.5", "-343", "COF-343a", "3 43", "9" * 5000, "3.000"])
def test_other_text_is_no_id(text):
    assert cof_number(text) is None


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("6.94 mmol g⁻¹ h⁻¹", Rate(6940)),
        ("12,978.7 μmol h−1 g−1", Rate(12978.7)),
        ("5 µmol/(g·h)", Rate(5)),
        ("5 µmol gcat-1 h-1", Rate(5)),
        ("5 umol g_cat^-1 hr^-1", Rate(5)),
        ("5 µmol·g⁻¹·min⁻¹", Rate(300)),
        ("5 µmol/mg/h", Rate(5000)),
        ("5 micromoles per gram per hour", Rate(5)),
        ("34.0147 mg H₂O₂ g-1 h-1", Rate(1000)),
        ("1360 ± 30", Rate(1360, 30)),
        ("1360+/-30 µmol/h/g", Rate(1360, 30)),
        ("1.36 mmol/h/g ± 0.03", Rate(1360, 30)),
        ("1360 (± 30)", Rate(1360, 30)),
        ("(1.36 ± 0.03) × 10³", Rate(1360, 30)),
        ("1360 ± 5%", Rate(1360, 68)),
        ("<50", Rate(50, None, "<")),
        ("≤ 0.05 mmol/g/h", Rate(50, None, "<")),
        ("~40", Rate(40)),
        ("0", Rate(0)),
    ],
)
def test_rates_as_papers_print_them(text, rate):
    assert parse_rate(text) == rate


def test_rates_that_need_the_vessel():
    assert parse_rate("500 µM/h", volume_ml=25, mass_mg=5) == Rate(2500)
    assert parse_rate("0.5", unit="mmol L-1 h-1", volume_ml=25, mass_mg=5) == Rate(2500)
    assert parse_rate("12.5 µmol/h", mass_mg=5) == Rate(2500)
    assert parse_rate("100 mM h-1 g-1", volume_ml=25) == Rate(2500)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("300 µM/h", "the volume and the catalyst mass"),
        ("300 µmol/h", "without the catalyst mass"),
        ("300 µmol/g", "not a unit of rate"),
        ("300 µmol m-2 h-1", "not a unit of rate"),
        ("−5", "negative"),
        ("11 mol/h/g", "limit"),
        (">500", "lower limit"),
        ("n.d.", "detection limit"),
        ("<0", "detection limit"),
        ("12,978", "ambiguous"),
        ("100-200", "not a number"),
        ("1.36 ± 0.03 × 10³", "brackets"),
        ("1 mmol/h/g ± 30 µmol/h/g", "two units"),
        ("03-Jan", "date"),
    ],
)
def test_refused_rates_name_the_cause(text, cause):
    with pytest.raises(LabError, match=cause):
        parse_rate(text)


def test_a_pools_value_may_be_negative_but_has_no_unit():
    assert parse_value("−3.5 ± 0.2") == Rate(-3.5, 0.2)
    with pytest.raises(LabError, match="no unit"):
        parse_value("3 mmol/h/g")


PIECES = [
    *"0159.,-±<%()/: ",
    "e308",
    "e-320",
    "×10³",
    "mmol",
    "µM",
    "/h",
    "/g",
    "water",
    "EtOH",
    "O2",
    "pH",
    "RHE",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=20))
def test_any_text_is_read_or_refused(text):
    for parse in [
        parse_rate,
        parse_value,
        parse_price,
        parse_lead_time,
        lambda text: parse_conditions(agent=text),
        lambda text: parse_conditions(gas=text),
        lambda text: parse_conditions(loading=text),
        lambda text: parse_bands(cb=text, reference="NHE"),
        lambda text: assay_rate(parse_assay(text, text, "25", "5")),
    ]:
        with suppress(LabError):
            shown = repr(parse(text))
            assert "=nan" not in shown
            assert "=inf" not in shown


def test_typed_values_need_only_the_standard_library():
    modules = "coflab.domain.raw_assay, coflab.domain.spelling, coflab.sheets.values.potentials"
    code = f"import sys; before = set(sys.modules); import {modules}; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {name.split(".")[0] for name in loaded.split()} - sys.stdlib_module_names == {"coflab"}
