"""An open campaign refits only what a change bears on, and still answers as a newly opened one does."""

import gc
import weakref

import pytest
from bench import rate

from coflab import Campaign
from coflab.loop.training.forecast import forecast_for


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
