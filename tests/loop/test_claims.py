"""Sharing out the work, and steering a batch by hand. All rates are made up."""

import pytest
from bench import FRAMEWORKS, numbers, write


def owners(lab):
    return lab.json("status")["owners"]


@pytest.fixture
def claimed(lab):
    lab("propose", "--n", 2, "--keep", 7, "--keep", 8)
    assert [(one["id"], one["owner"]) for one in lab.json("claim", 7, "--by", "ann")] == [("COF-7", "ann")]
    return lab


def test_a_claim_is_shown_until_it_is_released(claimed):
    assert (owners(claimed), "ann" in claimed("status")) == ({"COF-7": "ann"}, True)
    claimed("claim", 7, "--release", "--by", "Ann")
    assert owners(claimed) == {}


@pytest.mark.parametrize(("flags", "after"), [([], {"COF-7": "bo", "COF-8": "bo"}), (["--release"], {})])
def test_a_clash_stores_nothing_unless_forced(claimed, flags, after):
    error = claimed.error("claim", 8, 7, *flags, "--by", "bo")
    assert ("ann" in error.cause, error.fields) == (True, ["force"])
    claimed("claim", 8, 7, *flags, "--force", "--by", "bo")
    assert owners(claimed) == after


def test_only_pending_work_is_claimed_and_a_claim_lapses_with_it(claimed):
    claimed.refused("claim", 9)
    claimed("record", 7, 2000)
    claimed("propose", "--assays", 1)
    assert owners(claimed) == {}
    claimed("claim", 7, "--by", "bo")
    assert owners(claimed) == {"COF-7": "bo"}


@pytest.mark.parametrize("campaign", ["lab", "trained"])
def test_a_batch_keeps_and_leaves_out_what_is_named(request, campaign):
    lab = request.getfixturevalue(campaign)
    usual = numbers(lab.json("propose", "--n", 3, "--dry-run"))
    kept = max(FRAMEWORKS - {*usual})
    batch = numbers(lab.json("propose", "--n", 3, "--keep", kept, "--without", usual[0]))
    assert (len({*batch}), kept in batch, usual[0] in batch) == (3, True, False)
    assert lab.json("show", usual[0])["state"] == "open"


@pytest.mark.parametrize(
    "words", ["--keep 7", "--keep 27", "--keep 99", "--keep 1 --without 1", "--n 1 --keep 1 --keep 2"]
)
def test_what_cannot_be_kept_is_refused(lab, words):
    lab("import", write("r.csv", "id,rate", "7,2000"))
    lab.refused("propose", *words.split())
