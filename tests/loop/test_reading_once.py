"""An open campaign decodes each stored row once, and must still never show a stale one."""

import pickle
import shutil

import pytest

from coflab import Campaign, LabError
from coflab.errors import Unconfirmed


def values(campaign):
    return [run.value for run in campaign.transactions.read().measurements]


@pytest.fixture
def campaign(lab):
    opened = Campaign.open("lab.db")
    for number, rate in enumerate((400, 500, 600), 1):
        opened.record(number, rate)
    return opened


def test_earlier_records_are_shared_and_those_of_others_are_seen(campaign):
    first = campaign.transactions.read().measurements[0]
    other = Campaign.open("lab.db")
    other.record(4, 700)
    other.amend(2, 550)
    other.retract(3)
    assert values(campaign) == [400, 550, 700]
    assert campaign.transactions.read().measurements[0] is first


def test_a_write_that_was_undone_leaves_nothing_behind(campaign):
    campaign.transactions.asks = True
    with pytest.raises(Unconfirmed):  # By then the record is written, and has been read back.
        campaign.record(4, 900_000, sample="slip")
    campaign.record(5, 800)
    snapshot = campaign.transactions.read()
    assert [(run.sample[:2], run.value) for run in snapshot.measurements[3:]] == [((5, ""), 800)]
    assert snapshot.changes[len(snapshot.changes)].what == "COF-5: 800"


def test_a_restore_replaces_what_was_read_even_if_the_file_grows_as_long_again(campaign):
    backup = campaign.backup()
    campaign.record(4, 700)
    assert values(campaign) == [400, 500, 600, 700]
    Campaign.restore("lab.db", backup=backup)
    Campaign.open("lab.db", warn=False).record(5, 800)
    assert values(campaign) == [400, 500, 600, 800]


def test_an_older_copy_is_refused_and_not_answered_from_memory(campaign):
    shutil.copy("lab.db", "older.bak")
    campaign.record(4, 700)
    values(campaign)
    shutil.copy("older.bak", "lab.db")
    with pytest.raises(LabError, match="older copy"):
        values(campaign)


def test_another_process_is_sent_no_records(campaign):
    campaign.record(4, 700, note="the first of the notes")
    campaign.record(5, 800)
    sent = pickle.dumps(campaign)
    assert b"the first of the notes" not in sent
    assert values(pickle.loads(sent)) == [400, 500, 600, 700, 800]
