"""Other reactions, absorbances and quantum yields, through the command. Every reading is made up."""

import pytest
from bench import write, write_monomers
from pytest import approx

from coflab.domain.conditions import Conditions
from coflab.domain.reactions import read_reaction
from coflab.domain.records import Measurement, Sample
from coflab.loop.training.observations import evidence_for
from coflab.pool.cofs.cof_encoding import ConditionColumns
from coflab.sheets.values.assay_conditions import parse_conditions

H2 = read_reaction("h2")
STANDARDS = "--standards", "0 50 100 150", "--absorbance", "0.01 0.41 0.81 1.21"  # A = 0.008 c + 0.01
VESSEL = "--volume", 20, "--mass", 5


def start(empty, reaction):
    empty("init", "--monomers", write_monomers(), "--reaction", reaction)
    return empty


def test_a_sheet_of_hydrogen(empty):
    lab = start(empty, "h2")
    head = "id,H2O2 rate (umol/h/g),H2 rate (mmol/h/g),Pt (wt%),ascorbic acid (mM),gas"
    lab(
        "import",
        write("s.csv", head, "1,5,9,3,,", "2,5,12,8,100,", "3,5,0.1,0,,", "4,5,2,,50,N2", "5,5,3,,,Ar"),
        *("--answer", "blank under Pt (wt%)=none", "--answer", "blank under ascorbic acid (mM)=none"),
        *("--map", "id=id"),
    )
    assert [(one["value"], one["conditions"], one["standard"]) for one in lab.json("history")] == [
        (9000, "0.1 M ascorbic acid, no O2, 3 wt% Pt", True),
        (12000, "0.1 M ascorbic acid, no O2, 8 wt% Pt", False),
        (100, "0.1 M ascorbic acid, no O2, no cocatalyst", False),
        (2000, "0.05 M ascorbic acid, no O2, 3 wt% Pt", False),
        (3000, "0.1 M ascorbic acid, no O2, 3 wt% Pt", True),
    ]
    assert (lab.json("status")["best"]["id"], lab.json("history", "--controls")) == ("COF-1", [])
    lab("export", "e.csv")
    assert lab.json("import", "e.csv")["unchanged"] == 5


@pytest.mark.parametrize(
    ("reaction", "ours", "others"),
    [
        ("h2o2", "H2O2 rate", "H2 rate"),
        ("h2", "HER", "H2O2 rate"),
        ("h2", "Hydrogen evolution rate", "Hydrogen peroxide rate"),
        ("co2", "CO", "CH4"),
        ("co2:CH4", "methane yield", "CO rate"),
        ("ammonia", "Ammonia rate", "H2 rate"),
    ],
)
def test_only_the_campaigns_product_is_the_result(empty, reaction, ours, others):
    lab = start(empty, reaction)
    lab.refused("import", write("s.csv", f"id,{others} (umol/h/g),BET", "1,70,600"))
    lab("import", write("s.csv", f"id,{others} (umol/h/g),{ours} (umol/h/g)", "1,70,900"))
    assert lab.values() == [("COF-1", 900)]


def test_nitrogen_is_a_control_of_co2_reduction(empty):
    lab = start(empty, "co2")
    lab("import", write("s.csv", "id,rate,conditions", "1,90,under CO2", "1,2,under N2"))
    assert [one["value"] for one in lab.json("history", "--controls")] == [2]
    couples = lab.json("show", 1)["bands"]["couples"]
    assert {one["name"]: round(one["potential"], 2) for one in couples} == {
        "CO2/CO": -0.53,
        "H⁺/H2": -0.41,
        "O2/H2O": 0.82,
    }


def test_the_papers_trends_play_no_part(empty):
    lab = start(empty, "h2")
    reasons = " ".join(one["reason"] for one in lab.json("propose", "--n", 28, "--dry-run"))
    assert not [word for word in ("donor", "disparity", "logP") if word in reasons]


def test_an_amount_of_gas_over_time(empty):
    lab = start(empty, "h2")
    lab("record", 1, "--times", "0 60 120", "--made", "0 45 90 µmol", *VESSEL)
    lab("import", write("s.csv", "id,time (h),H2 (µmol),volume (mL),catalyst (mg)", "2,2,30,20,5"))
    assert lab.values() == [("COF-1", 9000), ("COF-2", 3000)]
    lab.refused("record", 3, "--times", 60, "--h2o2", 500, *VESSEL)


@pytest.mark.parametrize(
    ("asked", "enough"),
    [
        ({"cocatalyst": "5 wt% Pt"}, True),
        ({"cocatalyst": "12 wt% Pt"}, False),
        ({"cocatalyst": "3 wt% Pd"}, False),
        ({"agent_fraction": "0.15 M"}, True),
        ({"agent_fraction": "0.15 M", "cocatalyst": "5 wt% Pt"}, True),
        ({"agent_fraction": "1 M"}, False),
        ({"gas": "CO2"}, False),
    ],
)
def test_evidence_for_amounts_between_those_tried(asked, enough):
    tried = [{}, {"cocatalyst": "8 wt% Pt"}, {"agent_fraction": "0.2 M"}]
    under = [parse_conditions(**one).over(H2.standard) for one in [*tried, asked]]
    records = [Measurement(sample=Sample(1), value=1, conditions=one) for one in under[:-1]]
    assert evidence_for(under[-1], H2.standard, records, H2).enough == enough


def test_the_models_columns_tell_none_from_not_stated():
    bare = parse_conditions(agent="10% TEOA", cocatalyst="none").over(H2.standard)
    columns = ConditionColumns([H2.standard], [bare])
    standard, other, silent = columns([H2.standard, bare, Conditions()]).tolist()
    assert (standard, other) == ([1, 0, 0, 0, 1, 0.1, 0.3], [0, 1, 0.1, 0, 0, 0, 0])
    assert not [value for value in silent if value == value]


def test_a_curve_from_standards_a_file_or_a_slope(lab):
    # By hand: Sxy = 41, Sxx = 5000 and Syy = 0.33627 about the means of 50 and 0.40667.
    [curve] = lab.json("calibration", "--standards", "0 50 100", "--absorbance", "0 0.4 0.82")["curves"]
    assert [curve[key] for key in ("slope", "intercept", "r_squared")] == approx(
        [0.0082, -1 / 300, 41**2 / 5000 / 0.3362667]
    )
    lab("calibration", "--file", write("c.csv", "H2O2 (mM);A350", "0;0,010", "0,05;0,410", "0,15;1,210"))
    curves = lab.json("calibration", "default", "--slope", "26.4 /mM")["curves"]
    assert [(one["name"], one["slope"]) for one in curves] == [("default", 0.0264), ("350 nm", 0.008)]
    assert "$calibration" in lab.error("record", 1, "--times", 60, "--absorbance", 0.5, *VESSEL).fix


@pytest.mark.parametrize(
    "words",
    [
        ("--standards", "0 50", "--absorbance", "0.1"),
        ("--standards", "50 50", "--absorbance", "0.1 0.2"),
        ("--standards", "0 50", "--absorbance", "0.1 0.1"),
        ("--standards", "0 50", "--absorbance", "0 85"),
        ("--standards", "0 50"),
        ("--slope", "26400"),
        ("--intercept", "0.1"),
        ("--slope", "0.01", "--wavelength", "3"),
    ],
)
def test_a_bad_curve_is_refused(lab, words):
    lab.refused("calibration", *words)


def test_a_typed_absorbance(lab):
    words = "record", 3, "--times", 30, "--absorbance", 0.43, "--blank", 0.03, "--dilution", 10, *VESSEL
    assert "lab calibration" in lab.refused(*words)
    lab("calibration", *STANDARDS)
    # (0.43 − 0.03) / 0.008 = 50 µM, diluted from 500: 10 µmol in 20 mL, over 0.5 h and 5 mg.
    found = lab.json(*words)
    assert (found["value"], found["notes"]) == (approx(4000), [])
    assert [found["assay"][key] for key in ("absorbances", "blanks", "slope")] == [[0.43], [0.03], 0.008]
    assert "range" in lab.json("record", 2, "--times", 30, "--absorbance", 1.8, *VESSEL)["notes"][0]


def test_a_blank_beside_a_bare_intercept(lab):
    words = "--times", 30, "--absorbance", 0.5, "--blank", 0.1, *VESSEL
    lab("calibration", "--slope", 0.01, "--intercept", 0.1)
    found = lab.json("record", 3, *words)
    assert found["value"] == approx(240) and "intercept" in found["notes"][0]
    # A reagent that the product bleaches, from 0.9 to 0.5.
    lab("calibration", "--slope", -0.01, "--intercept", 1)
    assert lab.json("record", 4, *words[:5], 0.9, *VESSEL)["value"] == approx(320)


def test_imported_absorbances_keep_the_curve_of_their_day(lab):
    lines = ["id,time (min),A350,dilution,volume (mL),catalyst (mg)", "1,0,0.02,10,20,5", "1,30,0.42,10,,"]
    assert "lab calibration" in lab.refused("import", write("s.csv", *lines))
    lab("calibration", *STANDARDS, "--wavelength", 551)
    lab.refused("import", "s.csv")
    lab("calibration", *STANDARDS, "--wavelength", 350)
    lab("import", "s.csv")
    lab("calibration", "--slope", 0.016, "--wavelength", 350)
    lab("import", write("s.csv", *lines, "2,0,0.02,10,20,5", "2,30,0.42,10,,"))
    assert lab.values() == [("COF-1", 4000), ("COF-2", 2000)]
    lab("import", "s.csv", "--calibration", 350, "--amend")
    assert lab.values() == [("COF-1", 2000), ("COF-2", 2000)]


@pytest.mark.parametrize(
    ("words", "electrons"),
    [
        (("--times", 120, "--made", "20 µmol"), 2),
        (("--times", "0 30 60", "--h2o2", "0 250 500", *VESSEL), 2),
        ((2000, "--mass", 5), 2),
        (("10 µmol/h", "--electrons", 1), 1),
    ],
)
def test_a_quantum_yield_is_no_rate(lab, words, electrons):
    # 10 µmol/h is 1.673e15 molecules/s. 20 mW of photons of 4.730e-19 J is 4.229e16 a second: 3.956% each.
    found = lab.json("record", 1, *words, "--wavelength", 420, "--intensity", 10, "--area", 2)
    assert (found["property_value"], found["wavelength"]) == (approx(3.956 * electrons, rel=1e-4), 420)
    assert found["note"].startswith(f"{electrons} electron") and lab.values() == []


@pytest.mark.parametrize(
    "words",
    [
        (2000, "--wavelength", 420, "--power", 20),
        ("10 µmol/h", "--wavelength", 420),
        ("10 µmol/h", "--wavelength", 420, "--intensity", 10),
        ("10 µmol/h", "--wavelength", 420, "--power", 0),
        ("10 mmol/h", "--wavelength", 420, "--power", 20),
        ("--times", 60, "--h2o2", 500, "--wavelength", 420, "--power", 20),
        ("--wavelength", 420, "--power", 20),
    ],
)
def test_an_incomplete_or_impossible_quantum_yield_is_refused(lab, words):
    lab.refused("record", 1, *words)
