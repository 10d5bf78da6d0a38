"""An export comes back whole, into a copy of its campaign or into a new one. All values are made up."""

import shutil
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from bench import write
from plates import ask_for, grid
from scans import pattern, saved, spectrum

from coflab import Campaign, LabError
from coflab.domain.records import Scan
from coflab.loop.characterisation.scans import curve_of
from coflab.loop.state.quick_tests import quick_values

OURS = {"columns": {"campaign": "ignore"}}
ADDED = "TAPB + TFB (thiazole)"  # It has no id until it is used.
RUN = {"times": "0 15 30 45 60", "volume": "20", "mass": "5"}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A folder with a campaign that has one of everything, its exports, and a copy from before any result."""
    folder = tmp_path_factory.mktemp("exported")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        campaign = Campaign.create("lab.db")
        shutil.copy("lab.db", "early.db")
        campaign.record(1, "900 ± 30", note="=first", agent="10% ethanol")
        campaign.record(1, 700, sample="S1", recipe="dioxane/mesitylene 1:1, 6 M AcOH, 120 °C, 3 d")
        campaign.record(2, made="0 30 200 90 120", **RUN)  # One reading is off the line.
        campaign.record(3, made="0 30 66 90 120", leave_out="2", **RUN)
        campaign.calibration("KI", slope=0.002)
        campaign.record(4, absorbance="0.01 0.1 0.2 0.3 0.4", **RUN)
        campaign.record_cycles(5, [480, 465, 440], sample="used")
        campaign.record(7, "<50", also={"BET": 1200})
        campaign.import_file(write("blank.csv", "id,rate", "blank,3"))
        campaign.fail(8, outcome="amorphous")
        campaign.bands(1, cb=-0.6, vb=1.9, reference="NHE")
        campaign.pxrd("Pa+Tp", saved("a.xy", pattern((4.7, 4000, 0.5))), sample="S2", verdict="match")
        campaign.uvvis(ADDED, saved("a.txt", spectrum(2.1)), fit="2.2-2.5")
        campaign.uvvis(1, saved("b.txt", spectrum(2.4)), confirm=True)
        campaign.add_tier("plate", 0.1, unit="µM")
        campaign.record(9, "<5", tier="plate")
        campaign.record(10, "no solid", tier="plate")
        for gain, candidates in [(1, (11, 12)), (4, (13, 14))]:
            ask_for(*candidates)
            (plate,) = campaign.plate()["plates"]
            levels = {"blank": 0, "reference": 100.5 * gain, "test": 20.25 * gain}
            wells = grid(plate, lambda well, levels=levels: levels[well["role"]])
            campaign.import_file(write("plate.txt", *wells))
        campaign.export("all.xlsx")
        campaign.export("all.csv")
    return folder


def contents(path):
    """All that a campaign has found out, without the numbers that depend on when it was stored."""
    transactions = Campaign.open(path).transactions
    snapshot = transactions.read()
    title = {record.number: str(record) for record in snapshot.live}
    records = []
    for record in snapshot.live:
        by = record.made_by or snapshot.changes[record.change].who
        unplaced = replace(record, number=0, change=0, made_by=by)
        if isinstance(record, Scan):
            points = [axis.tolist() for axis in curve_of(transactions, record)]
            unplaced = replace(unplaced, result=None), title.get(record.result), points
        records.append(repr(unplaced))
    return {
        "records": sorted(records),
        "tiers": [tier._replace(change=0) for tier in snapshot.tiers.values()],
        "plates": [plate._replace(change=0) for plate in snapshot.plates.values()],
        "wells": [well._replace(proposal=None) for well in snapshot.wells],
        "readings": {at: (title.get(read.record), *read[3:]) for at, read in snapshot.readings.items()},
        "corrected for drift": quick_values(snapshot, "plate"),
        "retentions": [retention.percent for retention in snapshot.retentions(5)],
    }


@pytest.mark.parametrize("file", ["all.xlsx", "all.csv"])
@pytest.mark.parametrize("into", ["a copy", "a new campaign"])
def test_everything_comes_back_once(exported, tmp_path, file, into):
    path = tmp_path / "lab.db"
    if into == "a copy":
        campaign, how = Campaign.open(shutil.copy(exported / "early.db", path)), {}
    else:
        campaign, how = Campaign.create(path), OURS
        with pytest.raises(LabError, match=r"another campaign.*campaign=ignore"):
            campaign.import_file(exported / file)
    tried = campaign.import_file(exported / file, dry_run=True, **how)
    first = campaign.import_file(exported / file, **how)
    assert contents(path) == contents(exported / "lab.db")
    assert first["added"] == tried["added"] > 20
    assert "`lab backup`" in first["notes"][-1] and "rounds" in first["notes"][-1]
    again = campaign.import_file(exported / file, **how)
    assert (again["added"], again["amended"], again["unchanged"]) == (0, 0, first["added"])
    assert contents(path) == contents(exported / "lab.db")


def test_as_outside_data_it_names_what_is_not_kept(exported, tmp_path):
    found = Campaign.create(tmp_path / "lab.db").import_file(exported / "all.xlsx", source="next door")
    assert any("PXRD patterns and spectra are not kept" in note for note in found["notes"])
    assert 'worksheet "scans"' in found["ignored"]


def edited(exported, folder, change):
    book = openpyxl.load_workbook(exported / "all.xlsx")
    change(book)
    book.save(folder / "edited.xlsx")
    return folder / "edited.xlsx"


def test_edits_and_retractions_are_respected(exported, tmp_path):
    campaign = Campaign.open(shutil.copy(exported / "lab.db", tmp_path))
    scan = campaign.transactions.read().of_kind(Scan)[1]
    campaign.retract(record=scan.number)

    def change(book):  # Saving it also rounds the curves' points.
        column = [cell.value for cell in book["quick tests"][1]].index("quick result")
        book["quick tests"][2][column].value = 7.5

    file = edited(exported, tmp_path, change)
    with pytest.raises(LabError, match=r"has <5 .* the file says 7\.5"):
        campaign.import_file(file)
    found = campaign.import_file(file, amend=True)
    assert (found["added"], found["amended"]) == (0, 1)
    assert quick_values(campaign.transactions.read(), "plate")[0] == (9, 7.5)


def test_a_damaged_curve_stops_the_import(exported, tmp_path):
    campaign = Campaign.open(shutil.copy(exported / "early.db", tmp_path))
    with pytest.raises(LabError, match="table of patterns lacks the points"):
        campaign.import_file(edited(exported, tmp_path, lambda book: book.remove(book["patterns"])))
    assert campaign.status()["measurements"] == 0


def test_a_csv_export_keeps_no_scan_that_was_retracted_since(lab):
    lab("uvvis", 2, saved("a.txt", spectrum(2.1)))
    assert "does not bring back rounds" in lab("export", "all.csv")
    lab("retract", "--record", 1)
    lab("export", "all.csv")
    assert "a.txt" not in Path("all-scans.csv").read_text("utf-8")


def test_a_table_with_a_changed_header_is_named(lab):
    lab("record", 2, 850)
    lab("fail", 3, "--outcome", "amorphous")
    lab("export", "all.csv")
    failures = Path("all-failures.csv")
    failures.write_text(failures.read_text("utf-8").replace("campaign,", "ours,"), "utf-8")
    assert 'table "failures" was not read' in " ".join(lab.json("import", "all.csv")["notes"])


@pytest.fixture
def ours(tmp_path, monkeypatch):
    """A campaign with a tier, which each of the tests below copies and then merges with that copy."""
    monkeypatch.chdir(tmp_path)
    campaign = Campaign.create("lab.db")
    campaign.add_tier("plate", 0.1, unit="µM")
    return campaign


def copy_of(campaign):
    return Campaign.open(shutil.copy(campaign.path, "copy.db"))


def merge(copy, campaign, file="merge.csv", **how):
    copy.export(file, force=True)
    return campaign.import_file(file, **how)


def counts(found):
    return found["added"], found["amended"], found["unchanged"]


def live(campaign):
    return campaign.transactions.read().live


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_run_does_not_gain_what_has_joined_the_standard_since(ours, is_copy):
    theirs, how = (copy_of(ours), {}) if is_copy else (Campaign.create("other.db"), OURS)
    theirs.record(1, 900, also={"AQY at 420 nm": "3%"})
    ours.conditions(cocatalyst="3 wt% Pt")
    merge(theirs, ours, **how)
    assert [str(record.conditions) for record in live(ours)] == ["pure water, O2, pH 7"] * 2
    assert ours.status()["measured"] == 0
    assert counts(merge(theirs, ours, **how)) == (0, 0, 2)


def test_an_amended_rate_brings_its_readings(ours):
    ours.record(1, made="0 30 60 90 120", **RUN)
    theirs = copy_of(ours)
    theirs.amend(1, made="0 40 80 120 160")
    assert counts(merge(theirs, ours, amend=True)) == (0, 1, 0)
    assert live(ours)[0].assay.micromolar == (0, 40, 80, 120, 160)


def test_a_record_that_was_moved_in_the_copy_is_named(ours):
    ours.record(1, 912)
    ours.record(2, 17.5, tier="plate")
    ours.uvvis(3, saved("a.txt", spectrum(2.1)))
    theirs = copy_of(ours)
    for number in (1, 2, 3):
        theirs.amend(record=number, move_to=number + 10)
    notes = " ".join(merge(theirs, ours)["notes"])
    for number in (1, 2, 3):
        assert f"gives COF-1{number} the very result that COF-{number} has" in notes
        assert f"lab retract --record {number}" in notes


@pytest.mark.parametrize("file", ["merge.csv", "merge.xlsx"])
def test_a_scan_that_was_refitted_and_renamed_stays_one_scan(ours, file):
    ours.uvvis(3, saved("a.txt", spectrum(2.1)))
    theirs = copy_of(ours)
    theirs.uvvis(3, fit="2.2-2.5", confirm=True)
    theirs.amend(record=1, sample="S1", note="ground again")
    with pytest.raises(LabError, match=r"the file says .*2\.2 to 2\.5 eV"):
        merge(theirs, ours, file)
    assert counts(merge(theirs, ours, file, amend=True, dry_run=True)) == (1, 1, 0)
    assert counts(merge(theirs, ours, file, amend=True)) == (1, 1, 0)
    assert contents(ours.path) == contents(theirs.path)
    ours.uvvis(3, fit="2.2-2.6")
    assert counts(merge(theirs, ours, file)) == (0, 0, 2)
    assert live(ours)[0].fit.high == 2.6


def test_a_quick_test_is_known_again_under_another_number(ours):
    theirs = copy_of(ours)
    ours.record(1, 900)
    theirs.record(2, 17.5, tier="plate")
    merge(theirs, ours)
    theirs.amend(2, 71.5)
    with pytest.raises(LabError, match=r"has 17\.5 .* the file says 71\.5"):
        merge(theirs, ours)
    assert counts(merge(theirs, ours, amend=True)) == (0, 1, 0)
    theirs.amend(2, sample="S1")
    theirs.record(2, 30, tier="plate")
    assert counts(merge(theirs, ours)) == (1, 1, 0)
    assert quick_values(ours.transactions.read(), "plate") == [(2, 71.5), (2, 30)]
    ours.retract(record=2)
    again = merge(theirs, ours)
    assert counts(again) == (0, 0, 2) and "stay retracted" in " ".join(again["notes"])


def test_the_tests_of_a_removed_tier_keep_their_unit(ours):
    ours.record(2, 17.5, tier="plate")
    ours.remove_tier("plate")
    new = Campaign.create("new.db")
    new.add_tier("plate", 0.1, unit="mM")
    merge(ours, new, **OURS)
    assert live(new)[0].value == pytest.approx(0.0175)


def test_a_plate_or_a_tier_that_was_given_up_here_is_named(ours):
    ask_for(11, 12)
    (plate,) = ours.plate()["plates"]
    theirs = copy_of(ours)
    theirs.import_file(write("plate.txt", *grid(plate, lambda well: 0 if well["role"] == "blank" else 20.5)))
    ours.discard_plate(1)
    assert "no drift is allowed for" in " ".join(merge(theirs, ours, dry_run=True)["notes"])
    ours.remove_tier("plate")
    assert "their tier was removed here" in " ".join(merge(theirs, ours)["notes"])


def test_two_copies_that_gave_one_id_to_different_cofs(ours):
    theirs = copy_of(ours)
    mine = ours.record(ADDED, 500)["id"]
    assert theirs.record("TAPT + TFB (thiazole)", 700)["id"] == mine
    assert f"other ids here: {mine} is " in " ".join(merge(theirs, ours)["notes"])
    pool = ours.transactions.read().pool
    found = [(pool.candidate(record.sample.candidate).title, record.value) for record in live(ours)]
    assert found == [(ADDED, 500), ("TAPT + TFB (thiazole)", 700)]
    assert counts(merge(theirs, ours)) == (0, 0, 1)
