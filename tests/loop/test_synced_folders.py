"""What a sync client does to a campaign between two commands. All values are made up."""

import shutil
from pathlib import Path

import pytest
from web.visitors import Visitor, in_process

from coflab import Campaign


@pytest.fixture
def swapped(lab):
    """The campaign as it was before its second value. The newer file is in another folder."""
    lab("record", 1, 500)
    Path("elsewhere").mkdir()
    shutil.copy("lab.db", "elsewhere/older.db")
    lab("record", 2, 850)
    shutil.copy("lab.db", "elsewhere/newer.db")
    shutil.copy("elsewhere/older.db", "lab.db")
    return lab


def warned(lab, *words):
    outcome = lab.run(*words or ["history"])
    assert outcome.code == 0
    return " ".join(outcome.err.split())


def test_a_campaign_that_has_gone_back_is_noticed_until_the_newer_file_returns(swapped):
    for _ in range(2):
        assert "gone back in time" in warned(swapped) and "COF-2: 850" in warned(swapped)
    assert len(swapped.json("status")["warnings"]) == 1
    with pytest.warns(UserWarning, match="COF-2: 850"):
        Campaign.open("lab.db")
    with in_process() as link:
        assert "gone back in time" in Visitor(link).open("/progress").text
    shutil.copy("elsewhere/newer.db", "lab.db")
    assert warned(swapped) == ""


def test_going_on_with_the_older_file_notes_the_loss(swapped):
    assert "gone back in time" in warned(swapped, "record", 3, 700)
    assert warned(swapped) == ""
    assert "COF-2: 850" in swapped.json("history", "--all")[-1]["what"]


def test_a_second_loss_does_not_quote_the_note_of_the_first(swapped):
    swapped("record", 3, 700)
    shutil.copy("elsewhere/older.db", "lab.db")
    assert "(one made at 20" in warned(swapped) and "lacked at least" not in warned(swapped)


def test_a_file_that_went_on_elsewhere_is_noticed_though_it_is_longer(swapped):
    for number in (3, 4):
        swapped("record", number, 700, "--db", "elsewhere/older.db")
    shutil.copy("elsewhere/older.db", "lab.db")
    assert "COF-2: 850" in warned(swapped)


def test_backups_and_new_campaigns_draw_no_warning(lab):
    lab("backup", "lab-monday.db")
    lab("record", 1, 500)
    lab("backup")
    Path("lab (1).db").write_text("not a campaign")
    assert warned(lab) == ""
    Path("lab.db").unlink()
    lab("init", "--monomers", "monomers.csv")
    assert warned(lab) == ""


@pytest.mark.parametrize(
    "name",
    ["lab (Ana's conflicted copy 2026-05-04).db", "lab.sync-conflict-20260504-101010-AB.db", "lab-LAPTOP.db"],
)
def test_a_conflicted_copy_is_named_and_the_advice_brings_its_results_in(lab, name):
    lab("record", 1, 500)
    shutil.copy("lab.db", name)
    assert (name in warned(lab)) == ("conflict" in name)
    lab("record", 2, 850, "--db", name)
    lab("record", 3, 700)
    assert name in warned(lab) and "COF-2: 850" in warned(lab)
    lab("export", "merge.xlsx", "--db", name)
    lab("import", "merge.xlsx")
    assert sorted(lab.values()) == [("COF-1", 500), ("COF-2", 850), ("COF-3", 700)]
    Path(name).unlink()
    assert warned(lab) == ""
