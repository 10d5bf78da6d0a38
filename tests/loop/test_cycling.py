"""Retention from recycling runs, and the warning of decay. All rates are made up."""

import pytest
from bench import figures, fill, write


def retention(lab):
    lab("objectives", "add", "retention")
    return lab.json("status")["trade_off"]["members"][0]["values"]["retention"]


def enter(lab, runs):
    for words in runs.split(";"):
        lab("record", 8, *words.split())


def test_a_proposed_cycling_test_is_judged_by_its_own_first_cycle(trained):
    trained("propose", "--assays", 2)
    rates = {None: 2800, 1: 1500, 2: 1500, 3: 1480, 4: 1490, 5: 1470}
    trained("import", fill(trained.json("sheet")["path"], lambda row: rates[row["cycle"]]))
    assert trained.json("status")["best"]["decay"] is None
    assert retention(trained) == pytest.approx(98)


@pytest.mark.parametrize(
    ("runs", "percent"),
    [
        ("1000; 3000 --cycle 1; 1500 --cycle 5", 50),
        ("3000; 1500 --cycle 5; 1000", 50),
        ("1500 --cycle 5; 3000; 1000", 50),
        ("3000; 2000 --cycle 2; 1000; 1500 --cycle 3", 50),
        ("3000; 2700 --cycle 5; 1000; 500 --cycle 5", 70),
        ("3000; 2700 --cycle 5; 1000; 990 --cycle 2", 90),
        ("1000; 3000; 1600 --cycle 5; 1400 --cycle 5", 50),
        ("3000; 1500 --cycle 5; --also retention=10 --agent ethanol", 50),
    ],
)
def test_each_series_has_its_own_first_cycle(lab, runs, percent):
    enter(lab, runs)
    assert retention(lab) == pytest.approx(percent)


def test_vials_that_were_cycled_side_by_side(lab):
    lab("import", write("c.csv", "id,cycle,rate", "8,1,9000", "8,1,1000", "8,1,3000", "8,5,500", "8,5,1500"))
    assert retention(lab) == pytest.approx(50)


def test_the_warning_prefers_the_standard_and_names_other_conditions(lab):
    def warning(runs):
        enter(lab, runs)
        return lab.json("status")["best"]["decay"]

    assert warning("3000; 200 --gas N2; 20 --gas N2 --cycle 2; --also retention=5 --gas N2") is None
    other = warning("9000 --agent ethanol; 900 --agent ethanol --cycle 3")
    assert (figures(other)[:3], "ethanol" in other) == ([900, 3, 10], True)
    assert warning("2900 --cycle 2") is None
    assert figures(warning("1500 --cycle 3")) == [1500, 3, 50]
