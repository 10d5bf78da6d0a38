"""Which values look like slips. All are made up."""

import numpy as np
import pytest

from coflab.loop.state.likely_slips import Value, among_numbers, among_rates

USUAL = (10.0, 20_000.0)
SIX = [1200, 400, 2300, 900, 1700, 600]


def entered(values, together=False, **columns):
    """Each of its own material and in an entry of its own, unless `columns` say otherwise."""
    return [
        Value(row, float(value), row, 0 if together else row)._replace(
            **{name: cells[row] for name, cells in columns.items()}
        )
        for row, value in enumerate(values)
    ]


def verdicts(values, slips):
    return {values[row]: "held" if slip.is_held else "asked" for row, slip in slips.items()}


def of_rates(values, **how):
    return verdicts(values, among_rates(entered(values, **how), USUAL))


def of_numbers(values, maximize=True):
    return verdicts(values, among_numbers(entered(values), maximize=maximize))


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([250_000], {250_000: "held"}),
        ([180, 250_000], {250_000: "held"}),
        ([180, 210, 150, 250_000], {250_000: "held"}),
        ([180, 210, 150, 12_978.7, 250_000], {250_000: "held"}),
        ([180, 210, 150, 25_000], {25_000: "held"}),
        ([50_000, 40, 60, 45], {50_000: "held"}),
        ([190_000, 250_000, 310_000], dict.fromkeys([190_000, 250_000, 310_000], "held")),
        ([6.94], {6.94: "asked"}),
        ([12.98], {12.98: "asked"}),
        ([180, 210, 150, 6.94], {6.94: "asked"}),
        ([3000, 9000, 5000, 12.98], {12.98: "asked"}),
        ([6.94, 12_978.7], {6.94: "asked"}),
        ([1.25, 6.94, 3.2, 0.8, 2500], dict.fromkeys([1.25, 6.94, 3.2, 0.8], "asked")),
        ([12_978.7], {}),
        ([180, 210, 150, 12_978.7], {}),
        ([25, 12_978.7], {}),
        ([12_978.7, 850.5, 3100, 42], {}),
        ([1790, 1807, 19, 715, 773], {}),
        ([*SIX, 23_000], {}),
        ([0, 0, 0, 120, 0], {}),
        ([30, 22, 8, 14, 6], {}),
        ([9000, 35_000, 140_000], {}),
    ],
)
def test_rates(values, expected, together):
    assert of_rates(values, together=together) == expected


def test_a_later_value_neither_lets_a_slip_in_nor_puts_an_ordinary_rate_out():
    assert of_rates([180, 210, 150, 25_000, 4000]) == {25_000: "held"}
    assert of_rates([12_978.7, 25, 30, 22, 28]) == {}


def test_a_repeat_is_judged_by_the_same_material():
    wide, material = [30, 150, 900, 4000, 12_000], [0, 1, 2, 3, 4, 5, 5, 5]
    assert of_rates([*wide, 50, 55, 5200], material=material) == {5200: "held"}
    assert of_rates([*wide, 5000, 55, 5200], material=material) == {55: "asked"}
    assert of_rates([*wide, 50, 55, 400], material=material) == {}


@pytest.mark.parametrize(
    ("later", "expected"), [(14_800, "held"), (1_480_000, "held"), (1.48, "asked"), (1600, None), (12, None)]
)
def test_a_later_cycle_is_judged_by_its_first(later, expected):
    assert of_rates([1500, later], material=[0, 0], cycle=[1, 2]).get(later) == expected


def test_each_setting_is_its_own_yardstick():
    two = [0] * 6 + [1] * 6
    assert of_rates([*SIX, *(25 * value for value in SIX)], setting=two) == {}
    assert of_rates([*(8 * value for value in SIX), 40, 60, 45, 50_000], setting=two) == {50_000: "held"}


@pytest.mark.parametrize("maximize", [True, False])
@pytest.mark.parametrize(
    "values",
    [
        [1e-6, 3e-5, 1e-4, 2e-3, 0.01, 0.3, 2, 150],
        [0, 0, 0, 0, 0.002, 0.01, 0.05, 9],
        [-3.1, -0.8, 0.0004, 0.5, 1.2, 2.6],
        [*SIX, 70_000],
        [0, 0, 0],
        [7],
        [],
    ],
)
def test_no_value_of_a_target_that_spans_decades_or_crosses_zero_is_held(values, maximize):
    assert "held" not in of_numbers(values, maximize).values()


def test_skewed_targets_are_all_but_never_held():
    random = np.random.default_rng(0)
    draws = [random.lognormal(0, sd, size) for sd in (1, 2, 3) for size in (8, 16, 64) for _ in range(200)]
    assert sum("held" in of_numbers(draw.tolist()).values() for draw in draws) <= 2


def test_a_target_without_a_unit():
    assert of_numbers([180, 210, 150, 250_000]) == {250_000: "held"}
    assert of_numbers([0.2, 3, 45, 1.5, 20, 9000]) == {9000: "asked"}
    yields = [32, 35, 40, 55, 70, 90, 0.04]
    assert of_numbers(yields) == {}
    assert of_numbers(yields, maximize=False) == {0.04: "held"}
