"""Telling a reading that is off the line from scatter, and from a plateau."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coflab.domain.raw_assay import Assay, fit_assay, parse_left_out


def fit(levels, minutes=None):
    minutes = minutes or [15 * step for step in range(len(levels))]
    return fit_assay(Assay(tuple(minutes), tuple(levels), 20, 5))


def flagged(found):
    return [point.number for point in found.points if point.is_off_line]


@given(st.integers(4, 12), st.data(), st.sampled_from([10, 100]))
def test_a_slipped_decimal_point_anywhere_leaves_the_rate_as_it_was(count, data, factor):
    levels = [100 * step for step in range(count)]
    slipped = data.draw(st.integers(1, count - 1))
    levels[slipped] *= factor
    found = fit(levels)
    assert (flagged(found), found.rate.value) == ([slipped + 1], pytest.approx(1600))


@pytest.mark.parametrize(
    ("levels", "stray"),
    [
        ([1000, 100, 200, 300, 400], [1]),
        ([0, 100, 20, 300, 400], [3]),
        ([0, 100, 200, 300, 40], [5]),
        ([0, 1000, 200, 250, 260], [2]),
        ([0, 100, 200, 300, 300], []),
        ([0, 400, 500, 600, 700], []),
        ([0, 100, 200, 300, 260], []),
    ],
)
def test_which_reading_is_off_the_line(levels, stray):
    assert flagged(fit(levels)) == stray


@pytest.mark.parametrize("levels", [[0, 1000, 200], [0, 1000, 200, 3000, 400, 500]])
def test_a_spike_that_cannot_be_singled_out_is_no_plateau(levels):
    (note,) = fit(levels).notes
    assert "far from a straight line" in note


@pytest.mark.parametrize("minutes", [[0, 10, 60, 70], [0, 5, 10, 20, 120], [0, 15, 30, 45, 60, 75]])
@pytest.mark.parametrize("lifetime", [5, 20, 60, 1000])
def test_a_noisy_curve_seldom_loses_a_reading(minutes, lifetime):
    noise = random.Random(lifetime)
    curve = [1 - math.exp(-time / lifetime) for time in minutes]
    fits = [
        fit([500 * level / curve[-1] + noise.gauss(0, 15) for level in curve], minutes) for _ in range(100)
    ]
    assert sum(bool(flagged(found)) for found in fits) <= 2


@pytest.mark.parametrize("typed", ["2 5", "5,2", " 2; 5; 2 ", "2.0; 5.0", "２\t５"])
def test_the_readings_to_leave_out_as_they_are_typed(typed):
    assert parse_left_out(typed) == (2, 5)
