"""Rates from the raw readings of an assay."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coflab.domain.raw_assay import Assay, assay_rate, parse_assay
from coflab.domain.units import Rate
from coflab.errors import LabError


def rate_of(minutes, micromolar):
    return assay_rate(Assay(tuple(minutes), tuple(micromolar), 25, 5))


def test_one_point_is_a_line_from_zero():
    assert rate_of([30], [250]) == (Rate(2500), [])


def test_the_intercept_and_the_plateau_are_left_out():
    rate, warnings = rate_of([0, 10, 20, 30, 40, 60, 90], [30, 130, 230, 330, 350, 356, 357])
    assert rate == Rate(3000)
    assert "levels off after 30 min" in warnings[0]


def test_the_error_is_the_slopes_standard_error():
    # Residuals of -2, 4, -2 about 10 µM/min: the error is sqrt(24 / 1 / 200) µM/min.
    rate, _ = rate_of([0, 10, 20], [0, 106, 200])
    assert (rate.value, rate.error) == pytest.approx((3000, 300 * math.sqrt(24 / 200)))


@pytest.mark.parametrize("count", [3, 4, 5, 7, 13, 40])
def test_a_noisy_line_is_seldom_taken_for_a_plateau(count):
    noise = random.Random(count)
    minutes = [60 * step / (count - 1) for step in range(count)]
    results = [rate_of(minutes, [t * 500 / 60 + noise.gauss(0, 25) for t in minutes]) for _ in range(300)]
    assert sum("levels off" in "".join(warnings) for _, warnings in results) <= 6
    assert sum(rate.value for rate, _ in results) / 300 == pytest.approx(2500, rel=0.02)


@pytest.mark.parametrize("step", [10, 30, 45, 60])
def test_a_smooth_saturation_is_read_from_its_start(step):
    minutes = range(0, 181, step)
    rate, warnings = rate_of(minutes, [500 * (1 - math.exp(-t / 60)) for t in minutes])
    assert 1500 < rate.value < 2500  # The tangent at zero gives 2500, and one line through all under 800.
    assert "levels off" in warnings[0]


def test_a_falling_concentration_is_a_rate_of_zero():
    rate, warnings = rate_of([0, 30, 60], [20, 15, 10])
    assert rate.value == 0
    assert "falls by 10 µM/h" in warnings[0]


@given(st.sets(st.integers(0, 600), min_size=2, max_size=12), st.integers(0, 500), st.integers(0, 100))
def test_any_straight_line_gives_its_slope(minutes, slope, blank):
    rate, warnings = rate_of(minutes, [blank + slope / 10 * time for time in minutes])
    assert (rate.value, warnings) == (pytest.approx(30 * slope), [])


@pytest.mark.parametrize(
    "typed",
    [
        ("0,15,30 min", "0 125 250 µM", "25 mL", "5 mg"),
        ("0, 15, 30", "0,125,250", "25", "5"),
        ("0 0,25 0,5 h", "0; 0.125; 0.25 mM", "0.025 L", "0.005 g"),
        ("0 min, 900 s, 0.5 h", "0 3.125 6.25 µmol", "25 cm3", "5mg"),
        ("0 15 30", "0 125 250 µmol L-1", "25", "5"),
    ],
)
def test_typed_assays(typed):
    assert parse_assay(*typed) == Assay((0, 15, 30), (0, 125, 250), 25, 5)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (("0,15", "0,125,250", "25", "5"), "one concentration"),
        (("0", "10", "25", "5"), "time 0"),
        (("15", "10", "0", "5"), "zero"),
        (("15", "10", "25 mg", "5"), "not a unit of volume"),
        (("0:15", "10", "25", "5"), "clock"),
    ],
)
def test_refused_assays(typed, cause):
    with pytest.raises(LabError, match=cause):
        parse_assay(*typed)
