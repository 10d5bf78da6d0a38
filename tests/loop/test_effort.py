"""`lab propose --effort`, through real campaigns. All values are made up."""

import numpy as np
import pandas as pd
import pytest
from bench import numbers, rate, write
from toy_pool import ALDEHYDES, AMINES, PARTS, RATES

from coflab import Campaign, LabError

POOL = pd.DataFrame(
    {
        "id": [f"R{row}" for row in range(len(PARTS))],
        "amine": np.array(AMINES)[PARTS[:, 0]],
        "aldehyde": np.array(ALDEHYDES)[PARTS[:, 1]],
    }
)


def run(quick_values, rounds=4):
    campaign = Campaign.create("lab.db", pool=POOL, smiles=["amine", "aldehyde"])
    campaign.plan(8 * rounds)
    campaign.add_tier("plate", cost=0.2)
    batches = []
    for _ in range(rounds):
        batch = campaign.propose(effort=8, seed=0, model="gp")
        assert batch.tier.isna().sum() + 0.2 * batch.tier.notna().sum() == pytest.approx(8)
        for id, tier in zip(batch.id, batch.tier, strict=True):
            values = quick_values if tier else RATES
            campaign.record(id, values[int(id[1:])], tier=tier, confirm=not tier)
        batches.append(batch)
    return campaign, batches


def test_a_good_test_leads_to_the_best_and_the_last_round_is_all_full(empty):
    noise = np.random.default_rng(0).lognormal(0, 0.2, len(RATES))
    campaign, (first, *_, last) = run(100 * RATES * noise)
    assert set(first.id[first.tier.isna()]) < set(first.id[first.tier.notna()])
    assert first.predicted.isna().all()
    assert last.tier.isna().all()
    best = campaign.status()["best"]
    assert best["value"] == RATES[int(best["id"][1:])] >= np.sort(RATES)[-3]
    assert campaign.tiers().agreement[0] > 0.7
    assert campaign.plan()["left"] == 0


def test_a_useless_test_stops_being_paid_for(empty):
    campaign, batches = run(np.random.default_rng(0).permutation(RATES), rounds=5)
    assert batches[3].tier.isna().all()
    assert abs(campaign.tiers().agreement[0]) < 0.2


def test_a_new_tier_is_first_tried_on_what_was_measured(lab):
    lab.measure(1, 2, 7, 10, 15, 20)
    lab("tiers", "add", "plate", "--cost", 0.1)
    batch = lab.json("propose", "--effort", 4, "--model", "gp")
    tests = [row for row in batch if row["tier"]]
    assert {1, 2, 7, 10, 15, 20} <= set(numbers(tests))
    assert len(batch) - 0.9 * len(tests) <= 4 + 1e-9
    again = lab.json("propose", "--effort", 2, "--model", "gp", "--dry-run")
    assert not set(numbers(tests)) & set(numbers(row for row in again if row["tier"]))
    assert {row["tier"] for row in lab.json("propose", "--n", 3, "--model", "gp")} == {None}


def test_tests_and_syntheses_share_one_limit_on_bottles(lab):
    lab("stock", "import", write("shelf.csv", "name", "TAPB", "TAPT", "TFB", "BDA", "Tp"))
    lab("tiers", "add", "plate", "--cost", 0.1)
    batch = lab.json("propose", "--effort", 3, "--max-new-monomers", 1)
    used = {name for row in batch for name in row["title"].split(" + ")}
    assert len(used - {"TAPB", "TAPT", "TFB", "BDA", "Tp"}) <= 1
    assert sum(row["tier"] == "plate" for row in batch) >= 6


def test_quick_values_alone_guide_a_batch_but_give_no_prediction(lab):
    lab("tiers", "add", "plate", "--cost", 0.1)
    for number in range(1, 25):
        lab("record", number, rate(number) / 100, "--tier", "plate")
    batch = lab.json("propose", "--n", 3)
    assert 10 in numbers(batch)
    assert {row["predicted"] for row in batch} == {None}
    assert lab.json("status")["best"] is None


def test_points_of_a_range_can_be_tested(empty):
    campaign = Campaign.create("lab.db", ranges={"temperature": (20, 120)})
    campaign.add_tier("plate", cost=0.25)
    batch = campaign.propose(effort=4)
    assert campaign.status()["candidates"] == batch.id.nunique() < len(batch)


@pytest.mark.parametrize("options", [{"effort": 0.01}, {"effort": -1}, {"effort": 8, "n": 3}])
def test_an_effort_that_makes_no_sense_is_refused(lab, options):
    lab("tiers", "add", "plate", "--cost", 0.1)
    with pytest.raises(LabError):
        Campaign.open("lab.db").propose(**options)
    assert lab.json("status")["rounds"] == 0


def test_pins_and_swaps_hold_for_quick_tests_too(lab):
    lab.measure(1, 2, 7)
    lab("tiers", "add", "plate", "--cost", 0.1)
    assert lab.refused("propose", "--effort", 0.5, "--keep", 10)
    tested = numbers(lab.json("propose", "--effort", 4, "--without", 2, "--dry-run"))
    assert 1 in tested and 2 not in tested
