"""An open campaign refits only what a change bears on, and still answers as a newly opened one does."""

import gc
import weakref

import pytest
from bench import rate, write

from coflab import Campaign
from coflab.arrays import is_same
from coflab.loop.training.forecast import forecast_for
from coflab.pool.cofs import cof_encoding


def forecast(campaign):
    return forecast_for(campaign.transactions, campaign.transactions.read())


def batch(campaign):
    return campaign.propose(3, dry_run=True)[["id", "predicted", "low", "high"]].to_numpy().tolist()


@pytest.fixture
def campaign(trained):
    return Campaign.open("lab.db")


def test_a_model_outlasts_a_new_round_but_not_a_corrected_value_or_another_seed(campaign):
    model = forecast(campaign).model
    campaign.propose(2)
    assert forecast(campaign).model is model
    assert forecast_for(campaign.transactions, campaign.transactions.read(), seed=1).model is not model
    model = forecast(campaign).model
    campaign.amend(3, 333)
    assert forecast(campaign).model is not model
    assert batch(campaign) == batch(Campaign.open("lab.db"))


def test_the_model_of_a_tier_outlasts_a_full_result_but_not_a_quick_one(campaign):
    def of_tier():
        return forecast(campaign).model.trend._tiers["plate"].process

    campaign.add_tier("plate", cost=0.1)
    for number in (1, 3, 5, 8, 11, 13):
        campaign.record(number, rate(number), tier="plate")
    first = of_tier()
    campaign.record(10, rate(10))
    assert of_tier() is first
    assert batch(campaign) == batch(Campaign.open("lab.db"))
    campaign.record(15, rate(15), tier="plate")
    assert of_tier() is not first


def test_a_replaced_forecast_and_its_model_go_without_waiting_for_the_collector(campaign):
    gc.disable()
    try:
        batch(campaign)
        replaced = [weakref.ref(forecast(campaign)), weakref.ref(forecast(campaign).model)]
        campaign.record(10, rate(10))
        batch(campaign)
        assert [reference() for reference in replaced] == [None, None]
    finally:
        gc.enable()


def test_a_new_forecast_shares_the_space_that_the_last_model_scaled(campaign):
    space = forecast(campaign).model.space
    campaign.record(10, rate(10))
    assert forecast(campaign).encoding.space is space


def test_an_old_snapshot_is_not_kept_for_its_recipes(campaign):
    campaign.show(10)
    old = weakref.ref(campaign.transactions.read())
    campaign.record(11, rate(11))
    campaign.show(10)
    gc.collect()
    assert old() is None


def test_features_outlast_a_result_but_not_another_labs_new_structure(campaign):
    features = forecast(campaign).encoding.features
    campaign.record(10, rate(10))
    assert forecast(campaign).encoding.features is features
    sheet = write("papers.csv", "amine,aldehyde,rate", "Nc1ccc(N)c(CCF)c1,O=Cc1cc(C=O)cc(C=O)c1,700")
    campaign.import_file(sheet, source="a paper")
    assert forecast(campaign).encoding.features is not features
    assert batch(campaign) == batch(Campaign.open("lab.db"))


def test_a_mixture_keeps_its_one_row_from_result_to_result(empty):
    campaign = Campaign.create("lab.db")
    mixture = campaign.add("TAPB", "terephthalaldehyde", "DMTP")["id"]
    for number, name in enumerate([mixture, "TAPT+TFB", "TAPA+TFB", "TAPB+BTT", "TAPT+BTT"], 3):
        campaign.record(name, 100 * number)
        kept = forecast(campaign).encoding.space
    assert is_same(kept, forecast(Campaign.open("lab.db")).encoding.space)


def test_very_many_structures_get_no_cuts(campaign, monkeypatch):
    structures = len(forecast(campaign).model.data)
    monkeypatch.setattr(cof_encoding, "MOST_AUGMENTED", structures)
    assert forecast(Campaign.open("lab.db")).model.summary.cuts >= 3 * structures
    campaign.record(10, rate(10))
    assert forecast(campaign).model.summary.cuts == 0
    assert "augmentation plays no part" in campaign.validate(ablation=True)["notes"][-1]
