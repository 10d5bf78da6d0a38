"""Properties, recipes and PXRD in sheets, exports and corrections. Every value is made up."""

import csv
from pathlib import Path

import pytest
from bench import write

from coflab import Campaign


def kept(lab, *words):
    entries = lab.json("history", "--properties", *words)
    return [(one["id"], one["finding"]) for one in entries if one["kind"] == "property"]


def made(lab):
    return [one for one in lab.json("history", "--properties") if one["kind"] == "synthesis"]


def counts(lab, *words):
    result = lab.json("import", *words)
    return result["added"], result["amended"], result["unchanged"]


@pytest.mark.parametrize(
    ("headings", "cells", "finding"),
    [
        ("BET (m²/g)", "850", "BET 850 m²/g"),
        ("S_BET / m2 g-1", "850 ± 20", "BET 850 m²/g"),
        ("BET_m2_g", "850", "BET 850 m²/g"),
        ("AQY at 420 nm (%)", "4.5", "AQY at 420 nm 4.5%"),
        ("AQY (%) @ 420 nm", "4.5", "AQY at 420 nm 4.5%"),
        ('"AQE (420 nm, %)"', "4.5", "AQY at 420 nm 4.5%"),
        ("AQY420", "4.5%", "AQY at 420 nm 4.5%"),
        ("AQY", "4.5% at 450 nm", "AQY at 450 nm 4.5%"),
        ("AQY (%),wavelength (nm)", "4.5,500", "AQY at 500 nm 4.5%"),
        ("AQY (%),AQY wavelength", "4.5,500", "AQY at 500 nm 4.5%"),
        ("Solar-to-chemical efficiency (%)", "0.4", "SCC 0.4%"),
        ("Retention after 5 cycles (%)", "91", "retention 91%"),
        ("crystallinity (%)", "85", "crystallinity 85%"),
        ("property,value,unit", "BET,850,m2/g", "BET 850 m²/g"),
    ],
)
def test_a_property_alone_is_no_rate(lab, headings, cells, finding):
    lab("pick", 1)
    assert counts(lab, write("s.csv", f"id,{headings}", f"1,{cells}")) == (1, 0, 0)
    assert (kept(lab), lab.values(), lab.json("status")["pending"]) == ([("COF-1", finding)], [], 1)


def test_a_sheet_comes_again(lab):
    lines = ["id,rate,cycle,BET", "1,800,1,620", "1,820,1,620", "1,700,2,620", "2,500,1,"]
    assert counts(lab, write("s.csv", *lines)) == (4, 0, 0)
    assert counts(lab, write("s.csv", *lines[:-1], "2,500,1,900")) == (0, 1, 3)
    assert kept(lab) == [("COF-1", "BET 620 m²/g"), ("COF-2", "BET 900 m²/g")]
    assert lab.bad_rows("import", write("s.csv", *lines[:-1], "2,500,1,950")) == {5: [2, 900, 950]}
    assert counts(lab, "s.csv", "--amend") == (0, 1, 3)
    lab("retract", 1, "--property", "BET")
    assert counts(lab, "s.csv") == (0, 0, 4)
    assert kept(lab) == [("COF-2", "BET 950 m²/g")]


def test_new_rates_beside_old_properties_are_repeats(lab):
    lab("import", write("a.csv", "id,rate,BET,SCC", "1,800,620,0.4"))
    assert counts(lab, write("b.csv", "id,rate,BET,SCC", "1,900,620,0.4")) == (1, 0, 0)
    assert (len(lab.values()), len(kept(lab))) == (2, 2)


def test_a_note_of_an_earlier_release_stays(lab):
    lab("import", write("s.csv", "id,rate,note", "1,800,orange; PXRD: sharp; BET: 620 m²/g"))
    before = lab.json("history")
    lab("import", write("s.csv", "id,rate,note,PXRD,BET (m2/g),AQY", "1,800,orange,sharp,620,n.d."))
    assert (lab.json("history"), kept(lab)) == (before, [("COF-1", "BET 620 m²/g")])


def test_a_remark_under_bet_blocks_nothing_but_a_wrong_retention_does(lab):
    lab("import", write("s.csv", "id,rate,BET,AQY", "1,800,600-700,n.d.", "2,500,n/a,"))
    assert [one["note"] for one in lab.json("history")] == ["BET: 600-700", ""]
    assert kept(lab) == []
    assert list(lab.bad_rows("import", write("t.csv", "id,rate,retention", "3,800,-5"))) == [2]


def test_a_column_of_ones_own(lab):
    sheet = write("s.csv", "id,rate,pore size (nm),retention (min)", "1,800,2.1,3")
    assert '--map "pore size (nm)=property"' in lab.json("import", sheet)["notes"][-1]
    assert kept(lab) == []
    lab("import", sheet, "--map", "pore size (nm)=property")
    lab("import", write("t.csv", "id,Pore size", "2,3.4"))
    lab("import", write("u.csv", "id,Oberfläche", "3,700"), "--map", "Oberfläche=BET")
    assert [finding for _, finding in kept(lab)] == ["pore size 2.1 nm", "pore size 3.4 nm", "BET 700 m²/g"]
    assert list(lab.bad_rows("import", write("v.csv", "id,pore size (Å)", "4,21"))) == [2]


def test_a_pool_takes_its_objectives_by_name(empty):
    empty("init", "--pool", write("pool.csv", "id,x", "a,1", "b,2", "c,3"), "--numeric", "x")
    Campaign.open("lab.db").add_objective("yield")
    empty("import", write("s.csv", "id,value,Yield (%)", "a,-3,40", "b,,55"))
    assert (empty.values(), kept(empty)) == ([("a", -3)], [("a", "yield 40%"), ("b", "yield 55%")])
    empty("export", "e.csv")
    assert counts(empty, "e-properties.csv") == (0, 0, 2)


def test_an_amorphous_solid_keeps_its_rate(lab):
    lab("import", write("s.csv", "id,rate,status", "1,800,amorphous"))
    assert (lab.values(), [one["grade"] for one in made(lab)]) == ([("COF-1", 800)], ["amorphous"])
    rows = "2,0,amorphous", "3,800,no solid"
    assert list(lab.bad_rows("import", write("t.csv", "id,rate,status", *rows))) == [2, 3]


def test_later_findings_join_the_only_sample(lab):
    lab("record", 1, 800, "--sample", "S1")
    lab("import", write("s.csv", "id,BET,PXRD", "1,850,crystalline"))
    assert [one["sample"] for one in lab.json("history", "--properties")] == ["S1", "S1"]
    assert counts(lab, "s.csv") == (0, 0, 1)


def test_a_recipe_in_parts_is_the_typed_one_and_gains_its_pxrd(lab):
    lab("record", 2, "--recipe", "mesitylene/dioxane 1:1, 6 M AcOH, 120 °C, 72 h")
    head = "id,solvent,catalyst,temperature (°C),time (h),starting point,PXRD"
    row = "1,mesitylene/dioxane 1:1,6 M AcOH,120,72,10% ethanol,"
    lab("import", write("s.csv", head, row))
    assert counts(lab, write("s.csv", head, f"{row}crystalline")) == (0, 1, 0)
    typed, imported = made(lab)
    assert (imported["recipe"], imported["grade"]) == (typed["recipe"], "crystalline")
    assert list(lab.bad_rows("import", write("s.csv", head, f"{row}amorphous"))) == [2]


def test_failures_keep_their_recipes_when_the_sheet_is_sorted(lab):
    rows = [f'1,no solid,"dioxane, {celsius} °C, 72 h"' for celsius in (90, 120)]
    lab("import", write("s.csv", "id,status,recipe used", *rows))
    assert counts(lab, write("s.csv", "id,status,recipe used", *rows[::-1])) == (0, 0, 2)
    lab("export", "e.csv")
    with Path("e-failures.csv").open(encoding="utf-8-sig") as file:
        assert ["120" in row["recipe used"] for row in csv.DictReader(file)] == [False, True]
    assert counts(lab, "e-failures.csv") == (0, 0, 2)


def test_an_export_comes_back_without_doubling(lab):
    under = "--agent", "0.1 M ascorbic acid", "--gas", "15% CO2", "--cocatalyst", "3 wt% Pt"
    also = "AQY at 420 nm=4.5 ± 0.2", "BET=<50", "round=3", "zeta (surface)=-30 mV"
    extras = [word for one in also for word in ("--also", one)]
    lab("record", 1, 800, *under, *extras, "--pxrd", "crystalline", "--recipe", "dioxane, 120 °C, 72 h")
    lab("export", "e.csv")
    assert [counts(lab, f"e{table}.csv") for table in ("", "-properties", "-syntheses")] == [
        (0, 0, 6),
        (0, 0, 4),
        (0, 0, 1),
    ]


def test_corrections(lab):
    lab("record", 1, 800, "--also", "BET=620", "--pxrd", "amorphous")
    lab("amend", 1, 650, "--property", "surface area")
    lab("amend", 1, "--pxrd", "crystalline")
    lab("amend", 1, 810)
    assert (lab.values(), kept(lab)) == ([("COF-1", 810)], [("COF-1", "BET 650 m²/g")])
    assert [one["grade"] for one in made(lab)] == ["crystalline"]
    lab.refused("amend", 1, 3, "--property", "SCC")
    lab.refused("amend", 1, "--property", "BET", "--gas", "air")
