"""The planned number of experiments. All rates are made up."""

import pytest


def weight(lab, *options):
    lab("propose", "--n", 2, *options)
    used = lab.json("report")["rounds"][-1]["settings"]
    lab("cancel", "--all")
    return used["explore"], used["experiments_left"]


def test_a_plan_counts_what_is_measured_failed_or_pending(trained):
    assert trained.json("plan") == {"planned": None, "started": 12, "left": None, "in_tests": 0}
    trained("plan", 20)
    trained("fail", "COF-2", "--outcome", "amorphous")
    trained("record", "COF-1", 410, "--replicate")
    trained("propose", "--n", 3)
    assert trained.json("status")["plan"] == {"planned": 20, "started": 16, "left": 4, "in_tests": 0}
    assert "20, with 16 started and 4 left" in trained("status")
    assert trained.json("plan", "--clear")["planned"] is None
    assert trained.json("plan")["left"] is None


def test_a_long_plan_explores_more_and_its_last_batch_least(trained):
    usual, unset = weight(trained)
    trained("plan", 300)
    long, left = weight(trained)
    assert (unset, left) == (None, 288)
    assert weight(trained, "--experiments-left", 2)[1] == 2
    trained("plan", 14)
    assert "last batch" in trained("propose", "--n", 2, "--dry-run")
    assert long > usual > 2 * weight(trained)[0] > 0


def test_a_plan_that_is_used_up_says_so_and_holds_nothing_back(trained):
    trained("plan", 13)
    trained.measure(1, 3, 4, 7, 8, 9, 14, 16, 18, 19, 22, 25, 2, 5)
    assert "All 13 planned" in trained("propose", "--n", 2, "--dry-run")
    spent = weight(trained)
    trained("plan", "--clear")
    assert spent == weight(trained)


@pytest.mark.parametrize(
    ("words", "said"), [([8], "give 20"), ([0], "from 1"), ([40, "--clear"], "both"), (["many"], "valid int")]
)
def test_a_plan_that_cannot_be_meant_is_refused(trained, words, said):
    assert said in trained.refused("plan", *words)
