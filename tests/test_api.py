"""What programs written against a release rely on, beyond names and keys. All values are made up."""

import inspect
import pickle

import pandas as pd
import pytest

from coflab import Campaign, LabError
from coflab.loop.round_settings import Settings


@pytest.fixture
def campaign(empty):
    pool = pd.DataFrame({"id": ["a", "b"], "source": [1, 2], "linkage": [3, 4], "campaign": [5, 6]})
    campaign = Campaign.create("pool.db", pool, numeric=["source", "linkage", "campaign"])
    campaign.record("b", 120, sample="$one")
    return campaign


def test_a_pools_column_keeps_its_name_wherever_that_is_free(campaign):
    results = [campaign.history().iloc[0], campaign.show("b"), campaign.status()["best"]]
    assert [(one["source"], one["linkage"], one["pool_source"]) for one in results] == [(2, 4, 2)] * 3
    campaign.export("out.xlsx")
    exported = pd.read_excel("out.xlsx", "pool")
    assert exported["pool_campaign"].tolist() == [5, 6]
    assert set(exported["campaign"]) == {campaign.status()["campaign"]}


def test_a_campaign_and_its_methods_can_be_sent_to_another_process(campaign):
    assert pickle.loads(pickle.dumps(campaign.status))()["best"]["value"] == 120
    for method in (Campaign.replay, Campaign.propose, Campaign.screen, Campaign.open):
        assert pickle.loads(pickle.dumps(method)) == method


def test_a_dollar_in_a_users_text_is_not_taken_for_an_input(campaign):
    campaign.record("b", 130, sample="US$two")
    with pytest.raises(LabError) as refusal:
        campaign.amend("b", 7)
    assert refusal.value.fields == ["record"]
    assert "$one" in str(refusal.value) and "US$two" in str(refusal.value)
    assert str(LabError()) == ""


def test_a_result_is_saved_as_an_ordinary_dict(campaign):
    status = campaign.status()
    saved = pickle.loads(pickle.dumps(status))
    assert type(saved) is dict and saved == status


def test_propose_takes_every_setting_with_its_default():
    _, *parameters = inspect.signature(Campaign.propose).parameters.values()
    assert {parameter.name: parameter.default for parameter in parameters} == vars(Settings())


def test_a_recycling_run_is_stored_whole_by_the_command_and_the_method(lab):
    lab("cycles", "COF-1", 1500, 1480, 1390, "--sample", "A")
    campaign = Campaign.open("lab.db")
    campaign.record_cycles("COF-2", [1500, 1480.0, "1390"], sample="A")
    for id in ("COF-1", "COF-2"):
        stored = campaign.history(id)[["cycle", "value", "sample"]].to_numpy().tolist()
        assert stored == [[1, 1500, "A"], [2, 1480, "A"], [3, 1390, "A"]]
    assert "not a run of cycles" in lab.refused("cycles", "COF-3", 1500)
    lab.refused("cycles", "COF-3", 1500, "1o00")
