"""Restoring a backup, by the command and in Python. All values are made up."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from bench import dump

from coflab import Campaign, LabError
from coflab.loop.state.transactions import start
from coflab.pool.loading import library_draft

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def backed_up(lab):
    """A campaign of two values, whose backup has the first."""
    lab("record", 1, 400)
    lab("backup", "monday.db")
    lab("record", 2, 600)
    return lab


def test_the_file_as_it_was_is_kept_and_the_advice_brings_its_results_back(backed_up):
    lab = backed_up
    lab("backup", "lab-tuesday.db")
    before, backup = dump(), Path("monday.db").read_bytes()
    assert "COF-2: 600" in lab("restore", "monday.db", "--dry-run") and dump() == before
    kept = lab.json("restore", "monday.db")["kept"]
    assert dump(kept) == before and Path("monday.db").read_bytes() == backup
    assert lab.values() == [("COF-1", 400)] and lab.run("status").err == ""
    lab("export", "merge.xlsx", "--db", kept)
    lab("import", "merge.xlsx")
    assert lab.values() == [("COF-1", 400), ("COF-2", 600)]


def test_others_are_told_once_and_an_open_campaign_goes_on(backed_up, monkeypatch, tmp_path):
    lab = backed_up
    campaign = Campaign.open("lab.db")
    campaign.name("COF-2", "Blue")
    campaign.show("Blue")
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("LAB_LEDGER", str(tmp_path / "ana"))
        lab("restore", "monday.db", "--by", "Ana")
        lab("name", "COF-5", "Blue")  # As many names as before, with another meaning.
    assert "Ana restored a backup" in lab.run("history").err and lab.run("history").err == ""
    assert campaign.record("Blue", 500)["id"] == "COF-5"
    shutil.copy("monday.db", "lab.db")  # This is still an accident.
    with pytest.raises(LabError, match="has been replaced"):
        campaign.status()


def test_no_value_that_is_recorded_during_a_restore_is_lost(backed_up):
    campaign = Campaign.open("lab.db")
    values = range(401, 413)
    with ThreadPoolExecutor(3) as threads:
        writes = [threads.submit(campaign.record, 3, value) for value in values]
        writes[2].result()
        kept = Campaign.restore("lab.db", backup="monday.db")["kept"]
    assert [write.exception() for write in writes] == [None] * len(values)
    found = [row["value"] for path in ("lab.db", kept) for row in backed_up.json("history", 3, "--db", path)]
    assert sorted(found) == list(values)


def test_what_is_no_backup_of_this_campaign_is_refused(backed_up):
    lab = backed_up
    whole = Path("monday.db").read_bytes()
    Path("cut.db").write_bytes(whole[: len(whole) // 2 + 7])
    Path("newer.db").write_bytes(whole)
    with closing(sqlite3.connect("newer.db")) as newer, closing(sqlite3.connect("foreign.db")) as foreign:
        newer.execute("PRAGMA user_version = 99")
        foreign.execute("CREATE TABLE songs (title)")
    lab("init", "--monomers", "monomers.csv", "--db", "other.db")
    start(Path("demo.db"), library_draft([Path("monomers.csv")]), None, simulated=True)
    for name, words in {
        "monomers.csv": "not a backup",
        "foreign.db": "not a backup",
        "cut.db": "damaged",
        "newer.db": "newer coflab",
        "demo.db": "simulated",
        "other.db": "another campaign",
        "lab.db": "itself",
        "missing.db": "no file",
    }.items():
        assert words in str(lab.error("restore", name)), name
    for target in ("foreign.db", "newer.db", "demo.db"):
        lab.refused("restore", "monday.db", "--db", target)
    lab("restore", "monday.db", "--db", "other.db")  # Nothing has been done in that one.
    assert len(lab.json("history", "--db", "other.db")) == 1


@pytest.mark.parametrize("length", [0, 10_000])
def test_a_file_that_is_cut_short_is_kept_as_it_is(backed_up, length):
    remains = Path("lab.db").read_bytes()[:length]
    Path("lab.db").write_bytes(remains)
    assert "lab restore" in str(backed_up.error("status"))
    assert Path(backed_up.json("restore", "monday.db")["kept"]).read_bytes() == remains
    assert backed_up.values() == [("COF-1", 400)]


def test_a_backup_of_the_oldest_format_is_restored_into_an_empty_folder(empty):
    Path("old").mkdir()
    backup = Path(shutil.copy(FIXTURES / "format-1.db", "old"))
    assert empty.json("restore", backup)["kept"] is None
    assert backup.read_bytes() == (FIXTURES / "format-1.db").read_bytes()
    assert sorted(path.name for path in Path().rglob("*.db")) == ["format-1.db", "lab.db"]
    assert empty.json("history") == empty.json("history", "--db", backup) != []
