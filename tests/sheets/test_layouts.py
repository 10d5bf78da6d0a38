"""The layouts that people give a sheet, and the clues in it. All numbers are made up."""
# ruff: noqa: E501

import shlex

import pytest

from coflab.domain.conditions import Conditions
from coflab.errors import LabError, refuse_rows
from coflab.sheets.results.reader import read_results
from coflab.sheets.table.questions import Answers, ReadingOptions, parse_answers
from coflab.sheets.values.free_text import parse_phrase, read_note, read_title


@pytest.fixture
def read(text_file):
    def rows(text, **answers):
        table = read_results(text_file(text.replace(" // ", "\n")), ReadingOptions(Answers(**answers)))
        refuse_rows(table.name, table.problems)
        return table.rows

    return rows


def said(row):
    error = f"±{row.rate.error:g}" if row.rate.error else ""
    cycle = f"cycle {row.cycle}" if (row.cycle or 1) > 1 else ""
    conditions = str(row.conditions) if row.conditions != Conditions() else ""
    return " ".join(filter(None, [row.control, f"{row.rate.value:g}{error}", conditions, cycle]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # Replicates, and their mean.
        ("id,Rate 1,Rate 2,Rate 3,Average rate,SD // 2,800,850,900,850,50", "800; 850; 900"),
        ("id,rep1,rep2,mean (mmol/h/g),sd // 2,0.8,0.9,0.85,0.07 // 3,,,2,0.1", "800; 900; 2000±100"),
        ("id,Run 1 (mmol/h/g),Run 2,Run 3 // 2,0.8,-,0.9", "800; 900"),
        ("id,rate,rate.1,rate.2 // 2,800,860,900", "800; 860; 900"),
        ("id,rate_a,rate_b,SD // 2,800,900,70", "800; 900"),
        ("id,R1,R2,rate (µmol/h/g) // 2,800,900,850", "800; 900"),
        ("id,R1,R2,rate // 2,OMe,H,850", "850"),
        ("id,rate (µmol/h/g) #1,rate (µmol/h/g) #2,yield // 2,800,900,85", "800; 900"),
        ("id,rate,mean rate // 2,800,850 // 2,900,", "800; 900"),
        # A column for each set of conditions, or each cycle.
        ("id,rate,rate (dark),rate under N2 // 2,850,2,20", "850; 2 dark; 20 no O2"),
        ("id,rate in water,SD,rate in 10% EtOH,SD // 2,850,30,9400,200", "850±30 pure water; 9400±200 10% ethanol"),
        ("id,cycle 1,cycle 2 // 2,850,700", "850; 700 cycle 2"),
        ("Rates (mmol/h/g),, // COF,Pure water,Seawater // COF-2,0.85,0.4", "850 pure water; 400 seawater"),
        # Columns that are known by their cells.
        ("Nr,Muestra,Velocidad de H2O2 (mmol/h/g) // 1,COF-7,0.85 // 2,COF-9,0.4", "850; 400"),
        ("样品,H2O2产率 (mmol/h/g) // COF-7,0.85", "850"),
        ("sample,Measurement,Value,Unit // COF-7,H2O2 production rate,0.85,mmol/h/g // COF-7,BET,900,m2/g", "850"),
        ("Linkers,rate // TAPB+TFB,850", "850"),
        ("id,Medium,rate // 7,10% MeOH,850 // 9,〃,400", "850 10% methanol; 400 10% methanol"),
        # A rate for a stated portion of catalyst: 4 µmol/h from 0.005 g.
        ("id,H2O2 (µmol/h per 5 mg catalyst) // 7,4", "800"),
        # Headings with more words than they need.
        ("id,Mass-normalised H2O2 rate (mmol/g/h) // 7,0.85", "850"),
        ("id,v0 (nmol/mg/min) // 7,10", "600"),
        ("id,H2O2 / µmol g-1 h-1 (s.d.) // 7,850 (30)", "850±30"),
        ("Образец;Скорость, ммоль/(г·ч) // COF-7;0,85", "850"),
        ("Monomer (NH2),Monomer (CHO),rate // TAPB,TFB,850", "850"),
        ("Polymer,rate (mmol/h/g), // ,vial A,vial B // COF-7,0.8,0.9", "800; 900"),
        ("Long Name,Specimen,rate // Units,,mmol/h/g // Comments,,Fig. 2 // 1,COF-7,0.85", "850"),
        ("id,scavenger,vol %,purged with,rate // 7,EtOH,5,air,850", "850 5% ethanol, air"),
        # Words in and around the table.
        ("Ambient air, // id,rate // 7,850", "850 air"),
        ('"Assay: DPD, 551 nm", // id,rate // 7,850', "850"),
        ("When,id,rate // 3 Feb,7,850 // 5 Feb,7,900", "850; 900"),
        ("id,rate // COF-7 (fresh),850 // COF-7 (2nd use),700", "850; 700 cycle 2"),
        ("id,rate,Log // 7,850,in seawater // 9,400,it took a long time to filter", "850 seawater; 400"),
        # Two header rows.
        (",H2O2 rate (mmol/h/g), // id,mean,sd // 2,0.85,0.03", "850±30"),
        ("id,rate (mmol/h/g),,note // ,mean,std, // 2,0.85,0.03,red", "850±30"),
        ("id,rate,rate // ,mean,std // 2,850,30", "850±30"),
        ("id,rate (mmol/h/g),, // ,1,2,3 // 2,0.8,0.85,0.9", "800; 850; 900"),
        ("Material,Conditions,,Result // id,agent,gas,rate // 2,none,air,850", "850 pure water, air"),
        (",Predicted,Measured // id,rate,rate // 2,700,850", "850"),
        (",Sacrificial agent,, // id,name,fraction,rate // 2,EtOH,10%,850", "850 10% ethanol"),
        ("Operator,A. N. Other // id,rate (mmol/h/g) // 2,0.85", "850"),
        # Sections, summaries and comments.
        ("id,rate // Round 1, // 2,800 // Mean,800 // Round 2 // 3,900 // Std. dev.,70 // n,2", "800; 900"),
        ("id,sample,rate // 2,1,800 // 2,2,900 // 2,mean,850 // 2,SD,70 // 3,SD,5", "800; 900; 5"),
        ("id,replicate,rate // 2,1,800 // 2,2,900 // ,Average (n=2),850", "800; 900"),
        ("id,rate // COF-2,800 // COF-2,900 // COF-2 mean,850", "800; 900"),
        ("id,sample,rate // 2,mean,850 // 2,SD,70", "850"),
        ("id,rate // 2,800 // #COF-2,8000 // # lamp changed, again // 3,900", "800; 900"),
        ("id,rate // pure water // 2,850 // 10% EtOH // 2,9400 // Dark controls // 2,3", "850 pure water; 9400 10% ethanol; 3 dark"),
        ("H2O2 production in 10% ethanol under air // id,rate // 2,9400", "9400 10% ethanol, air"),
        ("Synthesised under N2 // id,rate // 2,850", "850"),
        ("Rates (no activity in the dark) // id,rate // 2,850", "850"),
        # Controls.
        ("id,rate // 2,850 // blank,3 // g-C3N4,120 // no catalyst,n.d. // TiO2 (P25),40", "850; blank 3; g-C3N4 120; TiO2 (P25) 40"),
        ("id,rate // COF-2 (dark),3 // COF-2 N2,20", "3 dark; 20 no O2"),
        ("id,sample,rate // 2,S1,850 // 2,blank,3 // 2,dark,2 // 2,N2,800", "850; blank for 2 3; 2 dark; 800"),
        ("id,rate,note // 2,850,dark red powder // 2,3,dark control // 2,20,under Ar", "850; 3 dark; 20 no O2"),
        ("id,rate,note // 2,850,no activity in the dark // 3,800,washed with EtOH", "850; 800"),
        ('id,rate,conditions // 2,850,"pure water, O2" // 2,9400,10% BA // 2,20,N2', "850 pure water, O2; 9400 10% benzyl alcohol; 20 no O2"),
        ("id,rate,Solvent // 2,850,water // 2,9400,H2O/EtOH 9:1", "850 pure water; 9400 10% ethanol"),
        ('id,rate,conditions,colour // 2,850,"dioxane, 120 °C",dark', "850"),
        # The best-fitting column, and its unit.
        ("id,Yield,HPR (µmol/h/g) // 2,85,1700", "1700"),
        ("id,yield,k (mmol/h/g) // 2,85,1.7", "1700"),
        ("id,rate,yield // 2,1700,85", "1700"),
        ("id,rate,H2 evolution (µmol/h/g),lit. value (µmol/h/g) // 2,850,9,7", "850"),
        ("id,rate (µmol/h/g),rate (mmol/h/g) // 2,852,0.85", "852"),
        ("id,rate,AQY,SD // 2,850,3.2,0.1", "850"),
        ("# rates in mmol/h/g // id,rate // 2,12.85", "12850"),
        ("id,rate // 2,12.85 // Note: all values in mmol g-1 h-1.", "12850"),
        ("Units,mmol/h/g //  // id,rate // 2,12.85", "12850"),
        ("id,rate, // 2,12.85,mmol/h/g // 3,900,µmol/h/g", "12850; 900"),
        ("id,rate,note // 2,12.85,in mmol/h/g // 3,0.9,mmol/h/g", "12850; 900"),
        ("id,rate,note // 2,1150,lit. 1.2 mmol/g/h // 3,900,0.3 mmol scale", "1150; 900"),
        ("id,rate (mmol/g/h),AQY,TON // 2,1.254,3.2,4 // 3,2.406,n.d.,6", "1254; 2406"),
        ("id,rate // 2,800 // 2,900 // Averages // 2,850", "800; 900"),
        ("id,rate,note // 2,800, // 2,900, // 2,850,average of the two above // 3,50,mean of 3", "800; 900; 50"),
        ("id,variable,value // 2,rate,850 // 2,BET,1200", "850"),
        ("id,rate,status // 2,0,pending // 3,0,ok // 4,NaN,", "0"),
        ("id,rate (mmol g$^{-1}$ h\\+(-1))a,O2 rate (µmol/h/g) // 2,0.85,7", "850"),
        ("id,1st run,2nd run,SD // 2,800,,#DIV/0!", "800"),
        ("id,rate,,mass (mg),5 // 2,850,,vol (mL),25", "850"),
        ("Conditions: 5 mg catalyst; 25 mL water/BA (9:1) // id,rate // 2,9400", "9400 10% benzyl alcohol"),
        ("id,rate,light // 2,3,dark 1 h // 2,850,30 min dark then Xe", "3 dark 1 h; 850 30 min dark then Xe"),
        ("# time in h; H2O2 in mM // id,time,H2O2,volume,mass // 2,1,0.5,25,5", "2500 0.2 g/L"),
        ("id,time,H2O2,volume,catalyst // ,h,µM,mL,mg // 2,1,500,25,5", "2500 0.2 g/L"),
        # Errors.
        ("id,rate // 2,850 ± 30 (n=3) // 2,850(30) // 2,6.94(20) mmol/h/g // 2,850 (SD 30) // 2,8.5 (0.3)", "850±30; 850±30; 6940±200; 850±30; 8.5±0.3"),
    ],
    ids=lambda text: text[:50],
)  # fmt: skip
def test_read_as_meant(read, text, expected):
    assert "; ".join(said(row) for row in read(text) if row.rate) == expected


@pytest.mark.parametrize(
    ("text", "option", "answers", "expected"),
    [
        ("id;rate (mmol/h/g) // 2;1,234", "decimal", {"decimal": ","}, "1234"),
        ("id,rate (µmol/h/g) // in mmol/h/g from here // 2,1.2", "unit", {"unit": "mmol/h/g"}, "1200"),
        ("id,rate // 2,800 // Round 2 (mmol/h/g) // 3,900", "unit", {"unit": "µmol/h/g"}, "800; 900"),
        ("id,rate,note // 2,1.2,mmol/h/g! // 3,0.9,", "unit", {"unit": "mmol/h/g"}, "1200; 900"),
        ("Target: 5 mmol/g/h // id,rate // 2,3.2", "unit", {"unit": "mmol/g/h"}, "3200"),
        ("All values ×1000 // id,rate // 2,3.2", "unit", {"unit": "mmol/g/h"}, "3200"),
        ("id,rate,SD (mmol/h/g) // 2,0.85,0.03", "unit", {"unit": "mmol/h/g"}, "850±30"),
        ("id,rate // 2,0.85 mmol/h/g // 3,0.9", "unit", {"unit": "mmol/h/g"}, "850; 900"),
        ("H2 evolution // id,rate // 2,850", "column", {"columns": {"rate": "rate"}}, "850"),
        ("id,rate,,x // 2,800,850,", "map", {"columns": {"column 3": "ignore"}}, "800"),
        ("id,rate,exclude // 2,800, // 3,9,x", "answer", {"words": {"exclude: x": "skip"}}, "800"),
        ("id,rate,note // 2,9400,IPA as hole scavenger", "answer", {"words": {"IPA as hole scavenger": "5% IPA"}}, "9400 5% isopropanol"),
        ("id,rate,rate // 2,800,900", "map", {"columns": {"rate": "rate"}}, "800; 900"),
        ("id,rate,k (mmol/h/g) // 2,800,0.9", "column", {"columns": {"k": "rate"}}, "900"),
        ("id,rate,corrected rate (µmol/h/g),net rate // 2,9,8,7", "column", {"columns": {"column 4": "rate"}}, "7"),
        ("id,run 1,run 2,rate // 2,0.31,0.33,850", "column", {"columns": {"rate": "rate"}}, "850"),
        ("Probe,Wert // 2,0.85", "map", {"columns": {"Probe": "id", "Wert": "rate (mmol/h/g)"}}, "850"),
        ("id,rate,DF // 2,85,10", "map", {"columns": {"DF": "dilution"}}, "850"),
        ("id,rate,DF // 2,850,10", "map", {"columns": {"DF": "ignore"}}, "850"),
        ("id,rate,type // 2,850,light // 2,3,dark", "map", {"columns": {"type": "conditions"}}, "850; 3 dark"),
        ("id,rate,dark? // 2,850,no // 2,3,yes", "map", {"columns": {"dark?": "condition"}}, "850; 3 dark"),
        ("id,rate,conditions // 2,850,stirred", "map", {"columns": {"conditions": "note"}}, "850"),
        ("id,rate,note // 2,850,5 // 3,42,fine", "map", {"columns": {"note": "note"}}, "850; 42"),
        ("id,rate,note // 2,850,dark", "answer", {"words": {"dark": "note"}}, "850"),
        ("id,rate,note // 2,850,lamp flickered: do not use", "answer", {"words": {"lamp flickered: do not use": "note"}}, "850"),
    ],
    ids=lambda text: str(text)[:50],
)  # fmt: skip
def test_a_doubt_is_a_question_that_its_option_settles(read, text, option, answers, expected):
    with pytest.raises(LabError) as refusal:
        read(text)
    assert option in refusal.value.fields
    assert "; ".join(map(said, read(text, **answers))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "id,rate // 2,800 // Literature values // 3,900",
        "id,rate,gas,note // 2,20,O2,under N2",
        "id,rate // 2,800 // ,900",
        "id,rate // 2,800 // BET surface area (m2/g) // 2,1200",
        "id,rate,,COF,activity // 2,850,,3,900",
        "id,rate // Round 1 (µmol/h/g) // 2,850 // Round 2 (mmol/h/g) // 3,0.9",
        "id,time (h),H2O2 (µM),volume,mass,note // 2,1,50,25,5,diluted 10x",
    ],
)
def test_rows_that_need_mending(read, text):
    with pytest.raises(LabError):
        read(text)


@pytest.mark.parametrize(
    ("dilutions", "rate"),
    [(("10", "10", "10"), 2400), (("1:10", "", ""), 2400), (("1", "5x", "5-fold"), 1200)],
)
def test_readings_are_multiplied_by_their_dilution(read, dilutions, rate):
    text = "id,time (min),H2O2 (µM),dilution,volume (mL),catalyst (mg) // 2,0,0,{},20,5 // 2,30,30,{} // 2,60,60,{}"
    assert read(text.format(*dilutions))[0].rate.value == rate
    with pytest.raises(LabError) as refusal:
        read(text.format("", "10", ""))
    assert [row.line.number for row in refusal.value.rows] == [2]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("id,rate,Assay conditions // 2,850,stirred", 850),
        ("id,rate,$type // 2,850,dark", 850),
        (f"id,rate,{'kind of run ' * 6} // 2,850,dark", 850),
    ],
)
def test_the_mapping_that_a_refusal_offers_can_be_typed_back(read, text, value):
    with pytest.raises(LabError) as refusal:
        read(text)
    heading, meaning = shlex.split(str(refusal.value).rpartition("map")[2].rstrip("."))[0].split("=")
    assert refusal.value.fields == ["map"]
    assert [row.rate.value for row in read(text, columns={heading: meaning})] == [value]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10% EtOH in water, air, pH 3", Conditions("ethanol", 0.1, 0.21, 3)),
        ("H2O/BA (9:1); O2-saturated", Conditions("benzyl alcohol", 0.1, 1)),
        ("water + 10 vol% IPA", Conditions("isopropanol", 0.1)),
        ("water, 10% MeOH", Conditions("methanol", 0.1)),
        ("5% O2 in N2", Conditions(o2_fraction=0.05)),
        ("no sacrificial agent, without O2", Conditions("none", 0, 0)),
        (
            "pure water, 455 nm LED, 0.2 g/L",
            Conditions("none", 0, light="455 nm LED", loading=0.2, water="pure water"),
        ),
        ("standard", Conditions()),
    ],
)
def test_conditions_as_a_phrase(text, expected):
    assert parse_phrase(text) == expected


@pytest.mark.parametrize(
    "text", ["0", "no", "stable in air", "BET, N2, 77 K", "O2, N2", "round 2", "Ar-H", "x" * 400]
)
def test_other_words_are_no_conditions(text):
    assert read_note(text).conditions == Conditions()


def test_a_title_that_compares_conditions_sets_none():
    assert read_title("Rates in water vs in 10% ethanol").conditions == Conditions()


def test_ids_are_found_by_their_cells_only_where_one_column_has_them(read):
    assert [row.id for row in read("ID,Framework,rate // 1,COF-7,850 // 2,COF-9,400")] == ["COF-7", "COF-9"]
    with pytest.raises(LabError, match="--map HEADING=id"):
        read("Probe,Parent,rate // COF-7,COF-9,850")


def test_monomers_headed_as_linkers_beat_a_batch_code(read):
    [row] = read("Batch,Aldehyde linker,Amine linker,rate // AO-1,TFB,TAPB,850")
    assert (row.amine, row.aldehyde, row.sample) == ("TAPB", "TFB", "AO-1")


def test_a_missing_mass_is_asked_for_once_and_can_be_given_with_the_unit(read):
    sheet = "id,rate (µmol/h) // 7,4 // 9,6"
    with pytest.raises(LabError, match='--unit "µmol/h per … mg"'):
        read(sheet)
    assert [row.rate.value for row in read(sheet, unit="µmol/h per 10 mg")] == [400, 600]


@pytest.mark.parametrize(
    ("meaning", "expected"), [("<0.05", [(850, None), (50, "<")]), ("skip", [(850, None)])]
)
def test_not_detected_is_a_question_with_two_answers(text_file, meaning, expected):
    path = text_file("id,rate (mmol/h/g)\n7,0.85\n9,n.d.")
    [problem] = read_results(path).problems
    assert "n.d.=skip" in problem.fix
    table = read_results(path, ReadingOptions(parse_answers(answers={"n.d.": meaning})))
    assert not table.problems
    assert [(row.rate.value, row.rate.bound) for row in table.rows if row.rate] == expected


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("id,rate (µmol/h/g) // 7,2.5 // these are really mmol", "--unit"),
        ("Beakers left standing with air above, // id,rate // 7,850", "may give the conditions"),
        ('"Leuco dye method, 590 nm", // id,rate // 7,850', "may give the conditions"),
        ("id,rate,note // 7,850,the correct value is 425", "the right numbers"),
        ("id,H2O2 rate ×10^-2 (µmol/h/g) // 7,8.5", "--unit"),
        ("Material,COF-7,COF-9 // rate,850,400", "transpose"),
        ("id,rate // 7,850 / 900", "several numbers"),
    ],
)
def test_words_that_may_change_a_result_are_asked_about(read, text, asked):
    with pytest.raises(LabError, match=asked):
        read(text)


def test_the_codes_of_liquids_can_be_spelt_out(read):
    sheet = "id,Medium,rate // 7,A,850 // 7,B,4000"
    with pytest.raises(LabError, match="A under Medium="):
        read(sheet)
    rows = read(sheet, words={"A under Medium": "pure water", "B under Medium": "10% ethanol"})
    assert [said(row) for row in rows] == ["850 pure water", "4000 10% ethanol"]
