"""Stock, and the hard limits on buying."""

import itertools

import numpy as np
import pytest
from bench import ALDEHYDES, AMINES, FRAMEWORKS, figures, numbers, write
from hypothesis import given
from hypothesis import strategies as st

from coflab.acquisition.feasibility import Purchases


def monomers(batch):
    return {name for entry in batch for name in entry["title"].split(" + ")}


def test_stock_overrides_the_estimate(lab):
    estimated = lab.json("show", 3)["availability"]
    lab("stock", "set", "TAPB", ALDEHYDES["BDA"], "--status", "in stock")
    on_shelf = lab.json("show", 3)["availability"]
    lab("stock", "set", "b3", "--status", "buy", "--price", "€40", "--lead-time", "12 weeks")
    assert lab.json("show", 3)["availability"] < estimated < on_shelf
    lab("stock", "set", "BDA", "--status", "unavailable")
    assert lab.proposable() == FRAMEWORKS - {3, 9, 15, 21}
    assert [(e["id"], e["status"], e["price"], e["lead_days"]) for e in lab.json("stock")] == [
        ("A1", "shelf", None, None),
        ("B3", "unavailable", 40, 84),
    ]


def test_in_stock_only(lab):
    assert "--in-stock-only" in lab.refused("propose", "--in-stock-only")
    lab("stock", "set", "TAPB", "Pa", "TFB", "BDA", "--status", "shelf")
    notes = lab.run("propose", "--in-stock-only", "--dry-run", "--json").err
    assert [3, 8] in map(figures, notes.splitlines())
    assert sorted(numbers(lab.json("propose", "--in-stock-only"))) == [1, 3, 25]


@pytest.mark.parametrize(("limit", "fit"), [(2, 1), (4, 4), (5, 6), (6, 8)])
@pytest.mark.parametrize("seed", range(3))
def test_a_limit_on_new_monomers_is_hard_and_well_spent(lab, limit, fit, seed):
    batch = lab.json("propose", "--max-new-monomers", limit, "--seed", seed)
    assert len(monomers(batch)) <= limit
    assert len(batch) == fit


def test_monomers_already_used_are_not_new(lab):
    lab.measure(1, 9)  # TAPB + TFB, and TAPT + BDA
    assert sorted(numbers(lab.json("propose", "--max-new-monomers", 0, "--dry-run"))) == [3, 7]
    lab("stock", "set", "BDA", "--status", "buy")  # The bottle has run out since.
    assert numbers(lab.json("propose", "--max-new-monomers", 0)) == [7]


def test_a_budget_pays_for_each_monomer_once_and_never_guesses_a_price(lab):
    file = write(
        "stock.csv",
        "Monomer;Status;Price",
        "TAPB;shelf;",
        "TAPT;shelf;",
        "TAPA;shelf;",
        "TDA;buy;60,50",
        "BDA;buy;39,50",
        "Tp;buy;500,00",
    )
    lab("stock", "import", file)
    assert sorted(numbers(lab.json("propose", "--budget", 100, "--dry-run"))) == [3, 4, 9, 10, 15, 16]
    assert sorted(numbers(lab.json("propose", "--budget", 50, "--dry-run"))) == [3, 9, 15]
    assert [2, 100] in map(
        figures, lab.run("propose", "--budget", 100, "--dry-run", "--json").err.splitlines()
    )
    assert lab.error("propose", "--budget", 10).fields == ["budget"]


def test_a_stock_file_is_all_or_nothing(lab):
    file = write("stock.csv", "monomer,status", "TAPB,shelf", "acetone,shelf", f"{AMINES['TAPB']},perhaps")
    assert lab.bad_rows("stock", "import", file) == {3: [], 4: []}
    write(file, "monomer,status", "TAPB,shelf", "acetone,shelf")
    assert lab.json("stock", "import", file, "--skip-unknown", "--dry-run")["changed"] == 1
    assert lab.json("stock") == []


def test_the_cost_of_a_monomer_makes_batches_share(lab):
    lab.measure(1, 2, 7, 8)
    free, dear = (lab.json("propose", "--n", 4, "--dry-run", "--monomer-cost", cost) for cost in (0, 5))
    used = {"TAPB", "TAPT", "TFB", "Tp"}
    assert len(monomers(dear) - used) < len(monomers(free) - used)


def test_the_availability_weight_steers_the_batch(trained):
    def ease(weight):
        batch = trained.json("propose", "--n", 4, "--dry-run", "--availability-weight", weight)
        return sum(entry["availability"] for entry in batch)

    assert ease(50) > ease(0)


@given(st.integers(0, 10_000), st.integers(0, 8), st.integers(0, 300))
def test_the_roomiest_order_keeps_both_limits(seed, max_new, budget):
    random = np.random.default_rng(seed)
    members = np.array(list(itertools.product(range(5), range(4, 10))))
    prices = np.where(random.random(10) < 0.2, np.nan, random.integers(0, 100, 10))
    new = random.random(10) < 0.7
    rows = Purchases(members, new, prices, 0.3, max_new, budget).roomiest(8, random.random(len(members)))
    bought = [monomer for monomer in set(members[rows].ravel()) if new[monomer]]
    assert len(bought) <= max_new
    assert prices[bought].sum() <= budget
