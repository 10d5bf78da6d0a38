"""What stands beside a number can change its meaning: it is used, or asked about. All numbers are made up."""
# ruff: noqa: E501

import re
import shlex
import shutil
import sqlite3
from contextlib import closing

import pytest
from bench import write

from coflab import Campaign, LabError


def sheet(text, name="a.csv"):
    return write(name, *text.split(" // "))


def stored(lab):
    """Each value, with whatever sets it apart from a fresh run under the usual conditions."""
    found = []
    for entry in lab.json("history"):
        parts = [part for part in entry["conditions"].split(", ") if part not in ("pure water", "O2", "pH 7")]
        if entry["cycle"] > 1:
            parts.append(f"cycle {entry['cycle']}")
        found.append(" ".join([f"{entry['value']:g}", *parts]))
    return "; ".join(found)


def offered(refusal):
    """The options that a refusal offers, as they would be typed, with ethanol in place of any dots."""
    options = re.findall(
        r'--(?:answer|map) "[^"]*"|--unit (?:"[^"]*"|[^ ,]+[^ .,])', " ".join(refusal.split())
    )
    return [shlex.split(option.replace("…", "10% ethanol")) for option in options]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("COF;Rate (mmol/g/h) under visible light // 2;0,85", "850 visible light"),
        ("COF,450 nm LED: mmol g-1 h-1 H2O2 // 2,1.2", "1200 450 nm LED"),
        ("COF,Rate / 10^3 µmol h-1 g-1 // 2,1.25", "1250"),
        ("COF,rate in seawater,rate in DI water // 2,500,900", "500 seawater; 900"),
        ("Scavenger,5% MeOH // Operator,AB // COF,rate // 2,4100", "4100 5% methanol"),
        ("Wavelength (nm),550 // Ethanol (%),10 // COF,rate // 2,410", "410 10% ethanol 550 nm"),
        ("pH,3 // COF,rate // 2,410", "410 pH 3"),
        ("COF,rate // 2,410 // Conditions:,10% IPA,air", "410 10% isopropanol air"),
        ("COF,rate // 2,410 // 3,4100* // * in 10% ethanol", "410; 4100 10% ethanol"),
        ("Run 1 (air) // COF,rate // 2,410 // Run 2 (pH 3) // 3,500", "410 air; 500 pH 3"),
        ("COF,Water type,rate // 2,Milli-Q,900 // 2,sea,400 // 2,Lake Biwa,500", "900; 400 seawater; 500 lake biwa"),
        ("COF,EtOH (vol%),rate // 2,0,400 // 2,20,3000", "400; 3000 20% ethanol"),
        ("COF,reuse number,rate // 2,1,900 // 2,2,700", "900; 700 cycle 2"),
        ("COF,rate,note // 2,900, // 2,700,3rd cycle", "900; 700 cycle 3"),
        ("COF,run,rate // 2,1,900 // ,2,950 // 3,1,400 // ,2,420", "900; 950; 400; 420"),
        ("COF,agent,rate // 2,10% EtOH,900 // 3,ditto,950", "900 10% ethanol; 950 10% ethanol"),
        ("COF,rate (µmol/h/g) // 2,900 // COF,note,rate (mmol/h/g) // 3,red,0.4", "900; 400"),
        ("COF,rate 1,rate 2 // 2,900,4100* // * in 10% ethanol", "900; 4100 10% ethanol"),
        ("COF,O2 (µmol/h/g),air (µmol/h/g) // 2,900,700", "900; 700 air"),
        # Nothing here needs a question.
        ("COF,rate,vial,R2,Fume hood // 2,900,V1,0.99,left // 2,950,V2,0.97,left // 3,400,V3,1,right", "900; 950; 400"),
        ("COF,rate,note // 2,900,Ana's powder // 2,950,rinsed with MeOH", "900; 950"),
        ("COF,rate,note // 2,900,stirred 30 min in the dark before the lamp went on", "900"),
        ("COF,gas,rate // 2,O2,900 // 3,,950", "900; 950"),
    ],
    ids=lambda text: text[:60],
)  # fmt: skip
def test_what_is_clear_is_used(lab, text, expected):
    lab("import", sheet(text))
    assert stored(lab) == expected


@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        ("COF,rate,QC // 2,900,pass // 3,8700,FAIL", ["900", "900; 8700"]),
        ("COF,rate,usable // 2,900,yes // 3,8700,no", ["900", "900; 8700"]),
        ("COF,agent,rate // 2,5% EtOH,900 // 3,,950", ["900 5% ethanol; 950 5% ethanol", "900 5% ethanol; 950"]),
        ("COF,rate // 2,900 // ,950", ["900; 950"]),
        ("COF,T (°C),rate // 2,25,900 // 2,45,1200", ["900 t: 25 °C; 1200 t: 45 °C", "900; 1200"]),
        ("COF,rate,note // 2,900, // 2,90,benzoquinone", ["900; 90 variant: benzoquinone", "900; 90"]),
        ("COF,rate // COF-2,900 // COF-3,500 // COF-3 was run under air", ["900; 500 air", "900; 500"]),
        ("COF,run,rate // 2,standard,900 // 2,unstirred,400", ["900; 400 variant: unstirred", "900; 400"]),
        ("COF,Solvent,rate // 2,water,900 // 3,MeCN,4000",
         ["900; 4000 10% ethanol", "900; 4000 solvent: MeCN", "900; 4000"]),
        ("COF,rate // 2,1.25 // 3,6.9", ["1250; 6900", "1.25; 6.9"]),
    ],
    ids=lambda text: str(text)[:60],
)  # fmt: skip
def test_each_answer_that_a_question_offers_does_what_it_says(lab, text, outcomes):
    options = offered(lab.refused("import", sheet(text)))
    shutil.copy("lab.db", "empty.db")
    found = []
    for option in options:
        shutil.copy("empty.db", "lab.db")
        lab("import", "a.csv", *option)
        found.append(stored(lab))
        assert lab.json("import", "a.csv")["added"] == 0
    assert found == outcomes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("COF,Rate ×10³ (µmol/h/g) // 2,1.2", "size of its numbers"),
        ("COF,rate (?mol/h/g) // 2,120", "no unit of rate"),
        ("COF,rate (µmol/h/m2) // 2,120", '"m2"'),
        ("COF,rate at 40 °C (µmol/h/g) // 2,120", '"at 40 °C"'),
        ("COF,rate,note // 2,850,fine // 3,12,978", '"12,978"'),
        ("COF,rate // 10% EtOH // 2,900 // lamp changed // 3,950", "follow those in 10% ethanol"),
        ("COF,mass (mg),rate // 2,2,900 // 2,20,300", '"mass (mg)"'),
        ("Solvent,acetonitrile // COF,rate // 2,900", "acetonitrile"),
        ("COF,rate,note // 2,9000,higher than before with 10% EtOH", "may give the conditions"),
        ("COF,gas,rate // 2,O2,900 // 3,,800 // 2,Ar,20 // 3,,15", 'line 5 is blank under "gas"'),
        ("ID,rate // 1,850 // 2,900 // 3,400", "row numbers"),
        ("COF,time (min),H2O2 (µM),V (mL),mass (mg),filter // 2,30,50,20,5,blue // 2,30,20,20,5,green", "filter"),
    ],
    ids=lambda text: text[:60],
)  # fmt: skip
def test_a_question_names_its_cause(lab, text, cause):
    assert cause in " ".join(lab.refused("import", sheet(text)).split())


def test_answers_in_python(lab):
    campaign = Campaign.open("lab.db")
    file = sheet("COF,rate (µmol/h/g) x 100,note // 2,12,oxalate as scavenger")
    with pytest.raises(LabError, match="is not understood"):
        campaign.import_file(file, unit="10^2 µmol/h/g", answers={"oxalate as scavenger": "…"})
    campaign.import_file(file, unit="10^2 µmol/h/g", answers={"oxalate as scavenger": "0.1 M oxalate"})
    assert stored(lab) == "1200 0.1 M oxalate"


def test_a_series_of_lights_is_not_averaged(lab):
    said = lab.json("import", sheet("COF,wavelength (nm),rate // 2,420,1200 // 2,550,300 // 3,420,700"))
    assert "best so far: line 3." in said["notes"][-1]
    assert (lab.json("status")["best"]["value"], stored(lab)) == (1200, "1200 420 nm; 300 550 nm; 700 420 nm")
    lab("conditions", "--light", "550 nm")
    assert lab.json("status")["best"]["value"] == 300


def test_water_and_a_groups_own_conditions(lab):
    lab("record", 2, 500)
    lab("record", 2, 900, "--water", "seawater")
    lab("record", 3, 2000, "--other", "Temperature: 40 °C")
    assert lab.json("status")["best"]["value"] == 500
    lab("export", "all.csv")
    assert lab.json("import", "all.csv")["unchanged"] == 3
    lab("conditions", "--other", "temperature = 40 °C")
    assert [entry["standard"] for entry in lab.json("history")] == [True, False, True]
    lab("conditions", "--reset", "--water", "sea")
    lab("record", 4, 3000, "--water", "pure")
    assert lab.json("status")["best"]["value"] == 900


def test_a_typed_note_goes_through_the_same_parser(lab):
    lab("record", 2, 850, "--note", "orange; washed with EtOH")
    assert "taken from the note" in lab("record", 3, 9100, "--note", "10% EtOH")
    assert "--agent" in lab.refused("record", 4, 7000, "--note", "with some IPA in it")
    assert "disagrees" in lab.refused("record", 4, 700, "--note", "under air", "--gas", "O2")
    lab("record", 4, 7000, "--note", "with some IPA in it", "--agent", "5% IPA")
    lab("record", 5, 600, "--note", "the IPA bottle is empty", "--plain-note")
    lab("amend", 5, "--note", "pH 3")
    assert stored(lab) == "850; 9100 10% ethanol; 7000 5% isopropanol; 600 pH 3"
    assert lab.json("status")["best"]["value"] == 850


def test_a_sheet_is_known_by_its_rows_and_not_by_its_name(lab):
    lab("import", sheet("id,rate // 2,1.2 // 3,0.8"), "--unit", "mmol/h/g")
    assert "no longer" not in lab("import", sheet("id,rate // 4,450 // 5,200"))
    lab("import", sheet("note,id,rate // red,3,0.8 // ,2,1.2 // ,7,0.5", "renamed.csv"))
    assert stored(lab) == "1200; 800; 450; 200; 500"
    assert "no longer" not in lab("import", sheet("id,rate // 4,450 // 5,200"))


def test_answers_kept_with_no_rows_hold_only_for_the_rows_that_they_were_given_for(lab):
    lab("import", sheet("id,rate (mmol/h/g) // 2,12"))
    with closing(sqlite3.connect("lab.db")) as connection, connection:
        answers = '{"unit": "mmol/h/g", "given_for": {"unit": ["rate"]}}'
        connection.execute("INSERT INTO sheet_answers (sheet, answers) VALUES ('/a.csv', ?)", [answers])
    assert "--forget" in lab.refused("import", sheet("id,rate // 4,45"))
    lab("import", sheet("id,rate // 2,12 // 3,9"))
    assert stored(lab) == "12000; 9000"


@pytest.mark.parametrize("heading", ["rate", "rate under blue LED"])
def test_a_heading_that_changes_its_unit_and_its_lamp_is_a_correction(lab, heading):
    lab("import", sheet(f"id,{heading} // 2,12"))
    assert "--amend" in lab.refused("import", sheet("id,rate (mmol/h/g) at 420 nm // 2,12"))
    lab("import", "a.csv", "--amend")
    assert stored(lab) == "12000 420 nm"


def test_another_date_or_person_is_another_assay(lab):
    lab("import", sheet("id,rate,by,date // 2,1200,Ana,2026-01-04", "january.csv"))
    lab("import", sheet("id,rate,by,date // 2,1200,Ana,2026-06-04", "june.csv"))
    lab("import", sheet("id,rate,by,date // 2,1200,Ben,2026-06-04", "ben.csv"))
    assert "line 2 (record 1)" in lab("import", sheet("id,rate,by,date // 2,1200,ana,04/01/2026", "copy.csv"))
    lab("import", sheet("id,rate,by,date // 2,1200,Ana,2026-01-05", "january.csv"))
    assert stored(lab) == "1200; 1200; 1200"
