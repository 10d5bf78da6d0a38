"""What the columns of a results sheet mean."""

import pytest

from coflab.domain.conditions import Conditions
from coflab.domain.properties import Named, Quantity
from coflab.domain.raw_assay import Assay
from coflab.domain.units import Rate
from coflab.errors import LabError, Line
from coflab.sheets.results.fields import PoolColumns
from coflab.sheets.results.reader import read_results
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.questions import Answers, ReadingOptions
from coflab.sheets.values.potentials import Bands

RAW = "id,sample,agent,time (min),H2O2 (µM),volume (mL),catalyst (mg)\n"


@pytest.fixture
def rows(text_file):
    def read(text, value_column=None, **options):
        asked = ReadingOptions(Answers(columns={value_column: "rate"} if value_column else {}))
        table = read_results(text_file(text), asked, **options)
        assert table.problems == []
        return table.rows

    return read


def test_a_full_row(rows):
    text = (
        "COF ID;Batch;Rate (mmol/h/g);SD;Scavenger;Agent (vol%);O2 (%);pH;Light;Cycle;"
        "PXRD;BET (m²/g);Notes;By\n"
        "cof-7;7b;1,36;0,03;BA;10;21;3;455 nm LED;2;sharp;1200;red;Ann"
    )
    assert rows(text) == [
        ResultRow(
            line=Line(2),
            id="cof-7",
            rate=Rate(1360, 30),
            conditions=Conditions("benzyl alcohol", 0.1, 0.21, 3, "455 nm LED"),
            sample="7b",
            note="red",
            properties=(Quantity(Named("BET"), Rate(1200), "m²/g"),),
            pxrd="sharp",
            cycle=2,
            by="Ann",
        )
    ]


def test_every_column_of_notes_is_kept(rows):
    assert rows("id,rate,note,Remarks\n1,5,red,checked")[0].note == "red; checked"


def test_a_column_of_liquids_gives_the_conditions(rows):
    assert rows("id,rate,Solvent,colour\n1,5,seawater,red")[0].conditions.water == "seawater"


def test_blanks_stay_pending_and_failures_have_no_rate(rows):
    text = (
        "id,rate,status,failed,reason\n1,,pending,,\n2,-,,no,\n3,amorphous,,,\n4,,Failed,,no solid\n"
        "5,,,x,\n6,,,vial cracked,\n7,0,ok,,\n8,5,repeat,FALSE,"
    )
    assert [(row.rate, row.failure.reason if row.failure else "") for row in rows(text)] == [
        (None, ""), (None, ""), (None, "amorphous"), (None, "no solid"), (None, "failed"),
        (None, "vial cracked"), (Rate(0), ""), (Rate(5), ""),
    ]  # fmt: skip


def test_contradictory_outcomes_are_problems(text_file):
    table = read_results(text_file("id,rate,status\n1,0,failed\n2,5,retracted\n3,,hmm"))
    assert (table.rows, [problem.line.number for problem in table.problems]) == ([], [2, 3, 4])


def test_the_vessel_converts_a_rate_and_gives_the_loading(rows):
    [row] = rows("id,rate (µM/h),error,volume (mL),catalyst (mg)\n1,500,10,25,5")
    assert (row.rate, row.conditions.loading) == (Rate(2500, 50), 0.2)


def test_the_column_of_ids_is_told_from_row_numbers(rows):
    assert rows("ID,COF,rate\n1,COF-12,5")[0].id == "COF-12"
    assert rows("ID,sample,rate\n1,COF-12,5")[0].id == "COF-12"
    assert rows("Sample,rate\nCOF-12,5")[0].id == "COF-12"


@pytest.mark.parametrize("heading", ["HPR (mmol/h/g)", "hpr_mmol_h_g"])
def test_a_named_column_keeps_its_unit(rows, heading):
    assert rows(f"id,rate,{heading}\n1,9,2", value_column=heading.upper())[0].rate == Rate(2000)
    with pytest.raises(LabError, match="HRP"):
        rows(f"id,rate,{heading}\n1,9,2", value_column="HRP")


def test_a_raw_assay_is_one_row(rows):
    [row] = rows(RAW + "COF-1,a,EtOH,0,10,25,5\n,,,15,135\ncof 1,,,30,260,,")
    assert row.assay == Assay((0, 15, 30), (10, 135, 260), 25, 5)
    assert (row.line.number, row.rate, row.sample) == (2, Rate(2500), "a")
    assert row.conditions == Conditions(agent="ethanol", loading=0.2)


@pytest.mark.parametrize(
    ("body", "rates"),
    [
        ("1,,,0,0,25,5\n1,,,30,250\n1,,,0,0\n1,,,30,100", [2500, 1000]),  # The clock restarts.
        ("1,a,,0,0,25,5\n1,b,,0,0\n1,a,,30,250\n1,b,,30,100", [2500, 1000]),  # Interleaved samples.
        ("1,,,0,0,25,5\n1,,BA,0,0\n1,,,30,250\n1,,BA,30,100", [2500, 1000]),
        ("1,,,30,250,25,5\n1,,,30,200,25,10", [2500, 1000]),  # Repeats of one point.
        ("1,,,0,0,25,5\n1,,,0,0\n1,,,30,250\n1,,,30,250", [2500]),  # Each reading taken twice.
        ("1,,,60,510,25,5\n1,,,30,260\n1,,,0,10", [2500]),  # Listed backwards.
        ("1,,BA,0,,25,5\n,,,30,250", [2500]),  # The first row has no reading.
        ("1,,,0,,25,5\n1,,,30,", [None]),
    ],
)
def test_readings_are_grouped_into_series(rows, body, rates):
    assert [row.rate and row.rate.value for row in rows(RAW + body)] == rates


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("1,,,30,250,25,", 2, "no catalyst mass"),
        ("1,,,0,0,25,5\n1,,,30,250,25,6", 2, "changes"),
        ("1,,,30,250,25,5\n1,,,,300,25,5", 3, "no time"),
        ("1,,,30,250,25,5\n2,,,30,250,20,4\n3,,,30,250,,", 4, "no volume"),
    ],
)
def test_incomplete_assays(text_file, body, line, cause):
    [problem] = read_results(text_file(RAW + body)).problems
    assert problem.line.number == line
    assert cause in problem.cause


def test_a_plateau_and_assumed_units_are_warned_of(text_file):
    text = "id,time,H2O2 (mM),volume (mL),mass (mg)\n1,0,0,25,5\n1,15,0.125\n1,30,0.25\n1,60,0.26\n1,90,0.26"
    table = read_results(text_file(text))
    assert table.rows[0].rate == Rate(2500)
    time = table.reading.worksheets[0].columns[1]
    assert (time.unit, time.unit_from, len(table.warnings)) == ("min", "assumed", 2)
    assert table.warnings[1].startswith("line 2 (1): The H2O2 levels off")


def test_a_rate_beside_raw_readings_needs_a_choice(rows):
    text = "id,time (h),H2O2 (µM),volume (mL),mass (mg),rate\n1,1,500,25,5,2400"
    with pytest.raises(LabError) as refusal:
        rows(text)
    assert "column" in refusal.value.fields
    assert rows(text, value_column="rate")[0].rate == Rate(2400)
    assert rows(text, value_column="H2O2")[0].rate == Rate(2500)


def test_literature_rows(rows):
    text = (
        "id,amine,amine SMILES,aldehyde SMILES,smiles,rate,CB,VB,Eg (eV),reference,pH,DOI\n"
        "TpPa,Pa,NN,O=CC=O,,5,-0.5,1.5,,RHE,0,https://doi.org/10.1000/ABC.\n"
        ",,,,*C=N*,,-3.44,,2.1,vacuum,,doi:10.1000/x\n"
    )
    pair, unit = rows(text, literature=True)
    assert (pair.amine, pair.bands, pair.doi) == ("NN", Bands(-0.5, 1.5, None, ph=0), "10.1000/abc")
    assert (unit.unit, unit.rate, unit.bands, unit.doi) == ("*C=N*", None, Bands(-1, None, 2.1), "10.1000/x")


def test_band_headings_carry_the_reference_and_the_method(rows, text_file):
    [row] = rows("id,cb_pbe_vs_vacuum_eV,DFT gap (eV)\n1,-3.44,2")
    assert row.bands == Bands(-1, None, 2, computed=True)
    unreferenced = read_results(text_file("id,CB (V)\n1,-0.5"))
    assert (unreferenced.rows, [problem.line.number for problem in unreferenced.problems]) == ([], [2])


def test_a_pools_results(rows):
    [row] = rows("id,light,yield (%),sd\nrun 7,on,−4.5,0.5", pool=PoolColumns())
    assert row == ResultRow(Line(2), "run 7", rate=Rate(-4.5, 0.5))
